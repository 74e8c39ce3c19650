//! Parsing a file with nothing run. Where a statement fails for want of what an `import` would have done, the parse is
//! tried again with a guess.

use crate::facts::{self, Runs};
use crate::files::{File, is_word_byte, word_in};
use crate::host::{Guesses, ParseError, Reader};
use crate::library::Loader;
use crate::module::{Module, UnknownImports, path_of, split_name};
use crate::program::Program;
use crate::report::Finding;
use foldhash::HashSet;
use keshi_syntax::host::Field;
use keshi_syntax::outline::Outline;
use keshi_syntax::tree::{Kind, Span, Sub};
use keshi_syntax::{Source, SourceKind};
use std::rc::Rc;
use std::sync::Arc;

const MOST_ATTEMPTS: usize = 64;

/// How many bytes before an error are searched for a sub that takes a block.
const LONGEST_BLOCK: usize = 1000;

/// Words that are keywords only where a feature makes them so.
const FEATURE_WORDS: &str = "any all try catch finally class field method defer given when default break isa";

pub struct Reading {
    pub program: Program,
    /// The top level of the file and then its definitions, or nothing if it did not parse.
    pub subs: Vec<Rc<Sub>>,
    pub outline: Box<Outline>,
    pub fields: Vec<Field>,
    pub notes: Vec<String>,
    /// The statements that were left out, and the words in them.
    pub skipped: Vec<Span>,
    pub skipped_words: HashSet<String>,
    pub changes_patterns: bool,
    /// About its imports.
    pub findings: Vec<Finding>,
    /// Those that code which would have to run can explain are not here.
    pub errors: Vec<ParseError>,
    /// Subs whose prototypes are not known.
    pub guessed: HashSet<String>,
}

/// Perl skips to the second `#!` line of a shell script that starts it with `-x`.
fn without_shell_part(file: &File) -> Vec<u8> {
    let is_perl_line = |line: &[u8]| line.starts_with(b"#!") && word_in(line, "perl").is_some();
    let mut text = file.text.clone();
    if text.starts_with(b"#!") && file.slice(file.line(1)).ends_with(b"sh") {
        let lines = file.text.split_inclusive(|&byte| byte == b'\n');
        let length: usize = lines.take_while(|line| !is_perl_line(line)).map(<[u8]>::len).sum();
        text.iter_mut().take(length % file.text.len()).filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    text
}

pub fn read(file: &Arc<File>, loader: &mut Loader) -> Reading {
    let (text, mut guesses, mut notes) = (without_shell_part(file), Guesses::default(), Vec::new());
    loop {
        let mut reader = Reader::new(Module::new(file.clone()), loader, &guesses);
        let mut source = Source { is_examined: true, ..Source::new(SourceKind::Program, b"-", text.clone()) };
        source.text.utf8 = file.is_characters;
        let outcome = keshi_syntax::parse(source, &mut reader);
        let Reader {
            mut program,
            definitions,
            mut errors,
            guessed,
            unresolved,
            findings,
            changes_patterns,
            fields,
            ..
        } = reader;
        let (mut subs, mut outline) = (Vec::new(), Box::<Outline>::default());
        if let Ok(parsed) = outcome {
            facts::scan(&mut program.own, &parsed.unit, Runs::AtLoad);
            program.own.is_library |= facts::ends_as_library(&parsed.unit);
            subs.extend([parsed.unit].into_iter().chain(definitions));
            outline = parsed.outline.unwrap_or_default();
            program.own.headings.clone_from(&outline.packages);
            for error in &mut errors {
                error.package = outline.package_at(crate::syntax_errors::locate(file, error).start).into();
            }
        }

        let inquiry =
            Inquiry { text: &text, program: &program, guessed: &guessed, guesses: &guesses, unresolved: &unresolved };
        let untried =
            |error| inquiry.suspects(error).into_iter().find(|it| !guesses.contains_key(it.0)).map(|it| (error, it));
        if let Some((error, (name, prototype))) =
            errors.iter().find_map(untried).filter(|_| guesses.len() < MOST_ATTEMPTS)
        {
            if error.skipped.is_some() && !guessed.contains(split_name(name).1) {
                let reason = format!("what \"{}\" is depends on code that would have to run", split_name(name).1);
                notes.push(format!("{}: note: {reason}; it is taken for a sub", place_of(file, error)));
            }
            guesses.insert(name.into(), prototype);
            continue;
        }

        // Once a statement is beyond the parser, so may be any after it.
        let is_excused = |error: &ParseError| {
            error.skipped.is_some() && (program.own.changes_language || !inquiry.suspects(error).is_empty())
        };
        let excused = errors.iter().position(is_excused).unwrap_or(errors.len());
        let skipped: Vec<Span> = errors.iter().filter_map(|error| error.skipped).collect();
        let mut left_out = errors.extract_if(excused.., |error| error.skipped.is_some() || subs.is_empty()).peekable();
        if let Some(first) = left_out.peek().filter(|_| subs.is_empty()) {
            notes = vec![format!(
                "{}: note: this can't be parsed without running code, so the file is not checked",
                place_of(file, first)
            )];
        }
        let note = |error| {
            format!(
                "{}: note: this statement can't be parsed without running code, and is left out",
                place_of(file, &error)
            )
        };
        notes.extend(left_out.map(note).filter(|_| !subs.is_empty()));

        let words = skipped.iter().flat_map(|&span| file.slice(span).split(|&byte| !is_word_byte(byte)));
        let skipped_words = words.map(|word| String::from_utf8_lossy(word).into_owned()).collect();
        forget_barewords(&mut program.own, &errors);
        program.own.is_script = !program.own.is_library && skipped.is_empty() && !subs.is_empty();
        load_parents(&mut program, loader);
        program.own.finish(subs.is_empty(), &skipped_words);
        let guessed = guessed.into_iter().chain(guesses.keys().map(|full| split_name(full).1.into())).collect();
        let changes_patterns = changes_patterns || crate::imports::changes_patterns(file);
        return Reading {
            program,
            subs,
            outline,
            fields,
            notes,
            skipped,
            skipped_words,
            changes_patterns,
            findings,
            errors,
            guessed,
        };
    }
}

/// Those that `extends` and `with` name are loaded only as the file runs, but its subs return what theirs do.
fn load_parents(program: &mut Program, loader: &mut Loader) {
    let parents: HashSet<&String> = program.own.packages.values().flat_map(|package| &package.parents).collect();
    let named = program.own.loaded_by_name.iter().map(|load| &load.0).filter(|name| parents.contains(name));
    for parent in Vec::from_iter(named.filter(|parent| !program.is_declared(parent)).cloned()) {
        if let Some(module) = loader.load(&path_of(&parent), &program.own.directories) {
            program.add(&module);
            program.own.used.push(module);
        }
    }
}

fn place_of(file: &File, error: &ParseError) -> String {
    format!("{}:{}", file.name, file.line_of(crate::syntax_errors::locate(file, error).start))
}

/// A bareword is a string in the tree, but no sign that a sub of its name is made.
fn forget_barewords(module: &mut Module, errors: &[ParseError]) {
    let barewords: Vec<&str> =
        errors.iter().filter_map(|error| error.message.strip_prefix("Bareword \"")?.split('"').next()).collect();
    for word in &barewords {
        if memchr::memmem::find_iter(&module.file.text, word).count()
            == barewords.iter().filter(|other| *other == word).count()
        {
            module.words.remove(*word);
        }
    }
}

/// Looks for a word that would explain an error by being a sub.
struct Inquiry<'a> {
    text: &'a [u8],
    program: &'a Program,
    guessed: &'a HashSet<String>,
    guesses: &'a Guesses,
    unresolved: &'a HashSet<String>,
}

impl<'a> Inquiry<'a> {
    /// Full names, the likeliest first, each with the prototype that it would need.
    fn suspects(&self, error: &ParseError) -> Vec<(&'a str, Option<String>)> {
        let full_name = |word: &[u8]| {
            let word = str::from_utf8(word).ok()?;
            let full = if word.contains("::") { word.into() } else { format!("{}::{word}", error.package) };
            self.unresolved.get(&full).map(String::as_str)
        };
        let Some(statement) = error.skipped else {
            return Vec::from_iter(self.word_before_element(error).and_then(full_name).map(|full| (full, None)));
        };
        let start = statement.start as usize;
        let standing = |part: std::ops::Range<usize>| {
            let words = lone_words(self.text, part).filter_map(|(word, after)| Some((full_name(word)?, word, after)));
            let words = words.filter(|&(full, word, _)| self.may_be_sub(full, word.contains(&b':')));
            words.map(|(full, _, after)| (full, after)).collect::<Vec<_>>().into_iter().rev()
        };
        let takes_block = |suspect: &(&str, &[u8])| suspect.1.starts_with(b"{");
        let mut suspects: Vec<_> =
            standing(start..(error.span.end as usize + 1).clamp(start, self.text.len())).collect();
        suspects.sort_by_key(|suspect| !takes_block(suspect));
        // A block that is taken for a hash, or a here-document for a shift, goes wrong some statements later.
        let earlier = standing(start.saturating_sub(LONGEST_BLOCK)..start)
            .filter(|it| takes_block(it) || it.1.starts_with(b"<<"));
        suspects.extend(earlier.filter(|suspect| !self.guesses.contains_key(suspect.0)));
        suspects.into_iter().map(|(full, after)| (full, guess_prototype(split_name(full).1, after))).collect()
    }

    /// Whether code that is not seen could have made this a sub, or given it a prototype.
    fn may_be_sub(&self, full: &str, is_qualified: bool) -> bool {
        let ((package, name), program) = (split_name(full), self.program);
        let is_unknown = match is_qualified {
            true => program.is_open(package) && program.parts(full).next().is_none(),
            false => {
                (!keshi_syntax::is_keyword(name) || crate::pragmas::among(FEATURE_WORDS, name))
                    && (package == "main" && (program.own.is_library || program.own.loads_anything)
                        || program
                            .parts(package)
                            .any(|part| part.is_open || part.unknown_imports != UnknownImports::None))
            }
        };
        // A module adds a keyword to a scope, whatever packages are in that.
        let may_be_keyword = !is_qualified
            && crate::pragmas::among(FEATURE_WORDS, name)
            && program.own.packages.values().any(|part| part.unknown_imports != UnknownImports::None);
        is_unknown || may_be_keyword || self.guessed.contains(name) || program.has_unknown_prototype(full)
    }

    /// `word $list[0]` reads as a method call on `$list` unless the word is known to be a sub.
    fn word_before_element(&self, error: &ParseError) -> Option<&'a [u8]> {
        let is_element = error.message.starts_with("Global symbol \"$")
            && matches!(self.text.get(error.span.end as usize), Some(b'[' | b'{'));
        let before = self.text.get(..error.span.start as usize).filter(|_| is_element)?.trim_ascii_end();
        before
            .rsplit(|&byte| !is_word_byte(byte))
            .next()
            .filter(|word| !str::from_utf8(word).is_ok_and(keshi_syntax::is_keyword))
    }
}

impl Reading {
    /// Every sub of the file, with those inside others.
    pub fn all_subs(&self) -> impl Iterator<Item = &Sub> {
        let mut waiting: Vec<&Sub> = self.subs.iter().rev().map(|sub| &**sub).collect();
        std::iter::from_fn(move || {
            let sub = waiting.pop()?;
            let inner = sub
                .nodes
                .iter()
                .rev()
                .filter_map(|it| if let Kind::Closure(inner) = &it.kind { Some(&**inner) } else { None });
            waiting.extend(inner);
            Some(sub)
        })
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

/// The words in a part of a text that stand as a sub without parentheses would, each with the text after it.
fn lone_words(text: &[u8], part: std::ops::Range<usize>) -> impl Iterator<Item = (&[u8], &[u8])> {
    let is_part = |byte: &u8| is_word_byte(*byte) || *byte == b':';
    let mut end = part.start;
    text[part].chunk_by(move |left, right| is_part(left) == is_part(right)).filter_map(move |word| {
        let before = text[..end].last();
        end += word.len();
        let after = text[end..].trim_ascii_start();
        let is_lone = is_word_byte(word[0])
            && !matches!(before, Some(b'$' | b'@' | b'%' | b'>'))
            && match after {
                [b'-', b'>', next, ..] => b"{[(".contains(next),
                // No call is followed by a block, but a keyword that a module adds may be.
                [b'(', rest @ ..] => {
                    memchr::memchr(b')', rest).is_some_and(|end| rest[end + 1..].trim_ascii_start().starts_with(b"{"))
                }
                _ => !after.starts_with(b"=>"),
            };
        is_lone.then_some((word, after))
    })
}

fn guess_prototype(word: &str, after: &[u8]) -> Option<String> {
    match after {
        [b'{', ..] => Some("&@".into()),
        [b'-', b'>', ..] => Some(String::new()),
        [b'<', b'<', next, ..] if *next != b' ' => None,
        [b'/' | b'<' | b'?' | b'*' | b'%' | b'&' | b'-' | b'+', next, ..]
            if *next == b' ' || !word.contains(char::is_lowercase) =>
        {
            Some(String::new())
        }
        _ => None,
    }
}
