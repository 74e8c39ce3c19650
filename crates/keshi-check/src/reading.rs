//! Parsing a file with nothing run. Where that fails for want of what an `import` would have done, the parse is tried
//! again with a guess, or without the statement.

use crate::facts::{self, Runs};
use crate::files::{File, Place, is_word_byte, word_in};
use crate::host::{Guesses, ParseError, Reader};
use crate::library::Loader;
use crate::module::{Module, UnknownImports};
use crate::program::{Lookup, Program};
use crate::report::{Finding, code};
use foldhash::HashSet;
use keshi_syntax::tree::{Span, Sub};
use keshi_syntax::{Source, SourceKind};
use std::rc::Rc;
use std::sync::Arc;

const MOST_ATTEMPTS: usize = 64;
/// Leaving out a part of a statement makes more errors, so this is not tried for long.
const MOST_LEFT_OUT: usize = 12;
/// How many bytes before an error are searched for a sub that takes a block.
const LONGEST_BLOCK: usize = 1000;

pub struct Reading {
    pub program: Program,
    /// The top level of the file and then its definitions, or nothing if it did not parse.
    pub subs: Vec<Rc<Sub>>,
    pub notes: Vec<String>,
    /// The words in the statements that were left out.
    pub skipped_words: HashSet<String>,
    errors: Vec<ParseError>,
    /// Subs whose prototypes are not known.
    guessed: HashSet<String>,
}

pub fn read(file: &Arc<File>, loader: &mut Loader) -> Reading {
    let (mut text, mut guesses, mut notes, mut skipped_words) =
        (file.text.clone(), Guesses::default(), Vec::new(), HashSet::default());
    let (mut attempts, mut left_out) = (0, 0);
    loop {
        let mut reader = Reader::new(Module::new(file.clone()), loader, &guesses);
        let outcome = keshi_syntax::parse(Source::new(SourceKind::Program, b"-", text.clone()), &mut reader);
        let Reader { mut program, definitions, mut errors, guessed, unresolved, .. } = reader;
        let mut subs = Vec::new();
        match (outcome, errors.last()) {
            (Ok(_), _)
                if attempts < MOST_ATTEMPTS
                    && let Some(word) = errors.iter().find_map(|error| {
                        word_before_element(&text, error, &unresolved).filter(|word| !guesses.contains_key(*word))
                    }) =>
            {
                attempts += 1;
                guesses.insert(word.clone(), None);
                continue;
            }
            (Ok(parsed), _) => {
                facts::scan(&mut program.own, &parsed.unit, Runs::AtLoad);
                program.own.is_script = !file.is_module() && left_out == 0 && !facts::ends_as_library(&parsed.unit);
                subs.extend([parsed.unit].into_iter().chain(definitions));
            }
            (Err(_), None) => {}
            (Err(_), Some(error)) => {
                let span = locate(file, error);
                let (statement, place) = (
                    statement_around(&text, span.start as usize),
                    format!("{}:{}", file.name, file.line_of(span.start)),
                );
                let has_unknown_subs = program
                    .parts(&error.package)
                    .any(|part| part.is_open || part.unknown_imports != UnknownImports::None);
                let before = &text[statement.start..(span.end as usize + 1).clamp(statement.start, text.len())];
                let is_suspect = |word: &&String| {
                    (has_unknown_subs || guessed.contains(*word))
                        && stands_alone(&text, statement.start, before, word).is_some()
                };
                let mut suspects: Vec<&String> = unresolved.iter().rev().take(32).filter(is_suspect).collect();
                suspects.sort_by_key(|word| stands_alone(&text, statement.start, before, word) != Some(b'{'));
                // A block that is taken for a hash goes wrong some statements later.
                let earlier = statement.start.saturating_sub(LONGEST_BLOCK);
                let takes_block =
                    |word: &str| stands_alone(&text, earlier, &text[earlier..statement.start], word) == Some(b'{');
                suspects.extend(
                    unresolved
                        .iter()
                        .rev()
                        .take(32)
                        .filter(|word| has_unknown_subs && !guesses.contains_key(*word) && takes_block(word)),
                );
                let is_blank = text[statement.clone()].iter().all(u8::is_ascii_whitespace);
                attempts += 1;
                if suspects.is_empty() && !program.own.changes_language && skipped_words.is_empty() {
                    errors.drain(..errors.len() - 1);
                } else if attempts >= MOST_ATTEMPTS || left_out == MOST_LEFT_OUT || is_blank {
                    notes.truncate(1);
                    notes.push(format!(
                        "{place}: note: this can't be parsed without running code, so the file is not checked"
                    ));
                    errors.clear();
                } else {
                    match suspects.into_iter().find(|word| !guesses.contains_key(*word)) {
                        Some(word) => {
                            let reason = format!("what \"{word}\" is depends on code that would have to run");
                            notes.push(format!("{place}: note: {reason}; it is taken for a sub"));
                            guesses.insert(
                                word.clone(),
                                guess_prototype(
                                    word,
                                    stands_alone(&text, statement.start, before, word).or(Some(b'{')),
                                ),
                            );
                        }
                        None => {
                            notes.push(format!(
                                "{place}: note: this statement can't be parsed without running code, and is left out"
                            ));
                            left_out += 1;
                            let words = text[statement.clone()].split(|&byte| !is_word_byte(byte));
                            skipped_words.extend(words.map(|word| String::from_utf8_lossy(word).into_owned()));
                            text[statement].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                        }
                    }
                    continue;
                }
            }
        }
        // A bareword is a string in the tree, but no sign that a sub of its name is made.
        let barewords: Vec<&str> =
            errors.iter().filter_map(|error| error.message.strip_prefix("Bareword \"")?.split('"').next()).collect();
        for word in &barewords {
            if memchr::memmem::find_iter(&text, word).count() == barewords.iter().filter(|other| *other == word).count()
            {
                program.own.words.remove(*word);
            }
        }
        program.own.finish(subs.is_empty(), &skipped_words);
        let guessed = guessed.into_iter().chain(guesses.into_keys()).collect();
        return Reading { program, subs, notes, skipped_words, errors, guessed };
    }
}

pub fn is_unfinished(file: &Arc<File>, loader: &mut Loader) -> bool {
    let guesses = Guesses::default();
    let mut reader = Reader::new(Module::new(file.clone()), loader, &guesses);
    let has_failed =
        keshi_syntax::parse(Source::new(SourceKind::Program, b"-", file.text.clone()), &mut reader).is_err();
    let is_at_end = |error: &ParseError| {
        ["at EOF", "before EOF", "not terminated", "Missing right curly"]
            .iter()
            .any(|sign| error.message.contains(sign))
    };
    has_failed && reader.errors.iter().any(is_at_end)
}

/// If the word stands in `part` as a sub without parentheses would, the byte after it. `part` starts at `start`.
fn stands_alone(text: &[u8], start: usize, part: &[u8], word: &str) -> Option<u8> {
    let mut from = 0;
    loop {
        let position = from + word_in(&part[from..], word)?;
        from = position + word.len();
        let after = text[start + from..].trim_ascii_start();
        if !matches!(part[..position].last(), Some(b'$' | b'@' | b'%' | b'>'))
            && !after.starts_with(b"(")
            && !after.starts_with(b"=>")
            && !after.starts_with(b"->")
        {
            return after.first().copied();
        }
    }
}

/// `word $list[0]` reads as a method call on `$list` unless the word is known to be a sub.
fn word_before_element<'a>(text: &[u8], error: &ParseError, unresolved: &'a [String]) -> Option<&'a String> {
    let is_element = error.message.starts_with("Global symbol \"$")
        && matches!(text.get(error.span.end as usize), Some(b'[' | b'{'));
    let before = text.get(..error.span.start as usize).filter(|_| is_element)?.trim_ascii_end();
    let word = before.rsplit(|&byte| !is_word_byte(byte)).next()?;
    unresolved.iter().find(|name| name.as_bytes() == word)
}

fn guess_prototype(word: &str, next: Option<u8>) -> Option<String> {
    match next {
        Some(b'{') => Some("&@".into()),
        Some(b'/' | b'<' | b'?' | b'*' | b'%' | b'&' | b'-' | b'+') if !word.contains(char::is_lowercase) => {
            Some(String::new())
        }
        _ => None,
    }
}

/// Roughly the statement that holds an offset: whole lines, from the end of the last one until brackets balance.
fn statement_around(text: &[u8], offset: usize) -> std::ops::Range<usize> {
    let code = |line: &'_ [u8]| {
        line.windows(2)
            .position(|pair| pair == b" #")
            .map_or(line.len(), |comment| comment)
            .min(if line.starts_with(b"#") { 0 } else { line.len() })
    };
    let ends_statement =
        |line: &[u8]| matches!(line[..code(line)].trim_ascii_end().last(), None | Some(b';' | b'{' | b'}'));
    let offset = offset.min(text.len());
    let mut start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |newline| newline + 1);
    for line in text[..start].split_inclusive(|&byte| byte == b'\n').rev() {
        // A line that closes a block is part of the statement that opened it.
        let closes = |part: &[u8]| {
            part.iter().filter(|byte| b"})]".contains(byte)).count()
                > part.iter().filter(|byte| b"{([".contains(byte)).count()
        };
        if ends_statement(line) && !closes(&text[start..offset]) || offset - start > 100_000 {
            break;
        }
        start -= line.len();
    }
    let (mut end, mut depth) = (start, 0);
    for line in text[start..].split_inclusive(|&byte| byte == b'\n') {
        depth += line[..code(line)]
            .iter()
            .map(|byte| i32::from(b"{([".contains(byte)) - i32::from(b"})]".contains(byte)))
            .sum::<i32>();
        if depth < 0 && end > offset {
            break;
        }
        end += line.len();
        if depth <= 0 && end > offset && ends_statement(line) {
            break;
        }
    }
    start..end
}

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
fn locate(file: &File, error: &ParseError) -> Span {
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

impl Reading {
    /// What the parser itself found.
    pub fn parse_findings(&self) -> Vec<Finding> {
        self.errors.iter().filter_map(|error| self.finding(error)).collect()
    }

    fn finding(&self, error: &ParseError) -> Option<Finding> {
        let (file, message) = (&self.program.own.file, split_message(&error.message).0);
        let mut place = Place { file: file.clone(), span: locate(file, error) };
        let quoted = message.split('"').nth(1).unwrap_or_default();
        let is_doubtful =
            self.program.parts(&error.package).any(|part| part.is_open || part.unknown_imports != UnknownImports::None);
        if self.subs.is_empty() {
            return Some(Finding::new(code::SYNTAX, place, message));
        }
        if self.program.own.changes_language || self.skipped_words.contains(quoted.trim_start_matches(['$', '@', '%']))
        {
            return None;
        }
        if message.starts_with("Global symbol") {
            // The rest of its package may be in a file that loads this one.
            let is_declared = self.program.parts(&error.package).any(|part| part.variables.contains(quoted));
            return (!is_declared)
                .then(|| Finding::new(code::UNDECLARED_VARIABLE, place, format!("{quoted} is not declared")));
        }
        if message.starts_with("Bareword \"") {
            let full = if quoted.contains("::") { quoted.into() } else { format!("{}::{quoted}", error.package) };
            let Lookup::Missing(nearest) = self.program.function(&full) else { return None };
            let line = file.line(place.line());
            if let Some(start) = word_in(file.slice(line), quoted) {
                place.span = Span { start: line.start + start as u32, end: line.start + (start + quoted.len()) as u32 };
            }
            return Some(Finding::missing(
                code::MISSING_SUB,
                place,
                format!("there is no sub or constant {quoted}"),
                nearest,
                full,
            ));
        }
        match message.split_once(" arguments for ").map(|(_, rest)| rest.split([',', ' ']).next().unwrap_or_default()) {
            Some(name) if self.guessed.contains(crate::module::split_name(name).1) => None,
            Some(name) if name.contains("::") || !is_doubtful => {
                Some(Finding::new(code::ARGUMENT_COUNT, place, message))
            }
            _ => (!is_doubtful && self.guessed.is_empty() && !message.starts_with("No such class"))
                .then(|| Finding::new(code::SYNTAX, place, message)),
        }
    }
}
