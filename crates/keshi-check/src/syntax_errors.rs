//! The parser's errors, as findings.

use crate::files::{File, Place, words_in};
use crate::host::ParseError;
use crate::module::{UnknownImports, path_of, split_name};
use crate::program::Lookup;
use crate::reading::Reading;
use crate::report::{Finding, code, nearest};
use keshi_syntax::tree::Span;

/// The message without its place, and the line that it names.
fn split_message(message: &str) -> (String, Option<usize>) {
    let message = message.trim_end().trim_end_matches('.');
    let Some((text, rest)) = message.split_once(" at - line ") else {
        return (message.lines().next().unwrap_or_default().into(), None);
    };
    let (line, detail) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let detail = detail.split_once('\n').map_or(detail.into(), |(first, _)| format!("{first}\""));
    (format!("{text}{detail}"), line.parse().ok())
}

/// Some errors are found only after the line that they are about.
pub fn locate(file: &File, error: &ParseError) -> Span {
    match split_message(&error.message).1 {
        Some(line)
            if line != file.line_of(error.span.start) && memchr::memmem::find(&file.text, b"#line").is_none() =>
        {
            let line = file.line(line);
            Span { start: line.end - file.slice(line).trim_ascii_start().len() as u32, ..line }
        }
        _ => error.span,
    }
}

pub fn find(reading: &Reading) -> Vec<Finding> {
    let file = &reading.program.own.file;
    let mut failures = reading.errors.iter().filter(|error| error.skipped.is_some());
    if reading.subs.is_empty() {
        return Vec::from_iter(failures.next().or(reading.errors.last()).and_then(|error| finding(reading, error)));
    }
    // A statement that fails straight after another is likely to be the rest of that one.
    let (mut findings, mut last_end) = (Vec::<Finding>::new(), None);
    for (error, statement) in failures.filter_map(|error| Some((error, error.skipped?))) {
        let is_empty = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#', ..] | b";");
        let between = last_end.replace(statement.end).map(|start| file.slice(Span { start, end: statement.start }));
        if !between.is_some_and(|text| text.split(|&byte| byte == b'\n').all(is_empty)) {
            let excuse = findings.first().and_then(|first| first.unless_defined.clone());
            findings.extend(
                finding(reading, error)
                    .map(|it| Finding { unless_defined: excuse.or(it.unless_defined.clone()), ..it }),
            );
        }
    }
    let is_in_failure = |error: &ParseError| {
        let line = file.line_of(locate(file, error).start);
        reading
            .skipped
            .iter()
            .any(|it| (file.line_of(it.start)..=file.line_of(it.end.saturating_sub(1).max(it.start))).contains(&line))
    };
    let others = reading.errors.iter().filter(|error| error.skipped.is_none() && !is_in_failure(error));
    findings.extend(others.filter_map(|error| finding(reading, error)));
    findings
}

fn finding(reading: &Reading, error: &ParseError) -> Option<Finding> {
    let (program, message) = (&reading.program, split_message(&error.message).0);
    let place = Place { file: program.own.file.clone(), span: locate(&program.own.file, error) };
    let quoted = message.split('"').nth(1).unwrap_or_default();
    if error.skipped.is_some() || reading.subs.is_empty() {
        // Another file may load this one, and have the sub that it seems to call.
        let word = quoted.split(' ').next().filter(|word| {
            crate::files::is_identifier(word) && !keshi_syntax::is_keyword(word) && quoted.contains(' ')
        });
        let unless_defined = word.map(|word| format!("{}::{word}", error.package));
        return Some(Finding { unless_defined, ..Finding::new(code::SYNTAX, place, message) });
    }
    if program.own.changes_language || reading.skipped_words.contains(quoted.trim_start_matches(['$', '@', '%'])) {
        return None;
    }
    if message.starts_with("Global symbol") {
        return undeclared(reading, error, place, quoted);
    }
    if message.starts_with("Bareword \"") {
        let full = if quoted.contains("::") { quoted.into() } else { format!("{}::{quoted}", error.package) };
        let Lookup::Missing(nearest) = program.function(&full) else { return None };
        let span = place.file.find_word(place.file.line(place.line()), quoted).unwrap_or(place.span);
        let finding =
            Finding::new(code::MISSING_SUB, Place { span, ..place }, format!("there is no sub or constant {quoted}"));
        return Some(finding.suggesting(split_name(&full).1, nearest).unless_defined(&full));
    }
    let is_doubtful =
        program.parts(&error.package).any(|part| part.is_open || part.unknown_imports != UnknownImports::None);
    match message.split_once(" arguments for ").map(|(_, rest)| rest.split([',', ' ']).next().unwrap_or_default()) {
        Some(name) if reading.guessed.contains(split_name(name).1) => None,
        Some(name) if name.contains("::") || !is_doubtful => Some(Finding::new(code::ARGUMENT_COUNT, place, message)),
        _ => (!is_doubtful && reading.guessed.is_empty() && !message.starts_with("No such class"))
            .then(|| Finding::new(code::SYNTAX, place, message)),
    }
}

fn undeclared(reading: &Reading, error: &ParseError, place: Place, variable: &str) -> Option<Finding> {
    let (program, (sigil, name)) = (&reading.program, variable.split_at_checked(1)?);
    // The rest of its package may be in a file that loads this one, and a stray quote may have hidden its declaration.
    let is_declared = program.parts(&error.package).any(|part| part.variables.contains(variable) || part.is_native)
        || program.own.absent.contains(&path_of(&error.package))
        || !reading.skipped.is_empty() && words_in(&place.file.text, name).nth(1).is_some();
    if is_declared {
        return None;
    }
    let visible = reading.outline.visible_at(place.span.start).filter_map(|declared| declared.name.strip_prefix(sigil));
    let meant = nearest(name, visible).filter(|_| name.len() > 2);
    let line = place.file.line(place.line());
    let span =
        Some(place.span).filter(|&it| place.file.find_word(it, name).is_some()).or(place.file.find_word(line, name));
    let finding = Finding::new(
        code::UNDECLARED_VARIABLE,
        Place { span: span.unwrap_or(place.span), ..place },
        format!("{variable} is not declared"),
    );
    let mut finding = finding.suggesting(name, meant);
    finding.message = finding.message.replace("did you mean ", &format!("did you mean {sigil}"));
    Some(finding)
}
