//! Text segmentation for `\X` and `\b{...}`, and script runs.

use icu_properties::props::Script;
use icu_properties::script::ScriptWithExtensions;
use unicode_segmentation::{GraphemeCursor, UnicodeSegmentation};

use super::{Posix, is_space};
use crate::text::{self, CodePoint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boundary {
    Grapheme,
    Line,
    Sentence,
    Word,
}

/// How many bytes to each side are taken as context, so that a test takes constant time.
const CONTEXT: usize = 256;

/// The text within `before` and `after` bytes of `at` as a Rust string, and the place of `at` in it.
fn window(subject: &[u8], utf8: bool, at: usize, before: usize, after: usize) -> (String, usize) {
    let align = |offset: usize| if offset == 0 { 0 } else { text::next_boundary(subject, offset - 1, utf8) };
    let convert = |part| text::characters(part, utf8).map(|code| text::to_char(code).unwrap_or('\u{10FFFF}'));
    let start = if before == 0 { at } else { align(at.saturating_sub(before)).min(at) };
    let mut string: String = convert(&subject[start..at]).collect();
    let offset = string.len();
    string.extend(convert(&subject[at..align(subject.len().min(at + after)).max(at)]));
    (string, offset)
}

impl Boundary {
    pub(crate) fn is_at(self, subject: &[u8], utf8: bool, at: usize) -> bool {
        if at == 0 || at >= subject.len() {
            return !subject.is_empty() && (at > 0 || self != Self::Line);
        }
        let (string, offset) = window(subject, utf8, at, CONTEXT, CONTEXT);
        match self {
            Self::Grapheme => GraphemeCursor::new(offset, string.len(), true).is_boundary(&string, 0) == Ok(true),
            Self::Line => unicode_linebreak::linebreaks(&string).any(|(index, _)| index == offset),
            Self::Sentence => string.split_sentence_bound_indices().any(|(index, _)| index == offset),
            Self::Word => {
                // Perl keeps a run of white space whole, unless its last character carries a mark.
                let (before, after) = string.split_at(offset);
                let is_white = |character: Option<char>| character.is_some_and(|character| is_space(character.into()));
                if is_white(before.chars().next_back()) && is_white(after.chars().next()) {
                    return after.graphemes(true).next().is_some_and(|cluster| !is_white(cluster.chars().next_back()));
                }
                string.split_word_bound_indices().any(|(index, _)| index == offset)
            }
        }
    }
}

/// The end of the extended grapheme cluster at `at`, which must be inside `subject`.
pub(crate) fn grapheme_end(subject: &[u8], utf8: bool, at: usize) -> usize {
    if subject[at..].starts_with(b"\r\n") {
        return at + 2;
    }
    if !utf8 || subject[at] < 0x80 && subject.get(at + 1).is_none_or(|&next| next < 0x80) {
        return at + 1;
    }
    let mut size = 16;
    loop {
        let (string, _) = window(subject, utf8, at, 0, size);
        let cluster = string.graphemes(true).next().unwrap_or_default();
        if cluster.len() < string.len() || at + size >= subject.len() {
            return cluster.chars().fold(at, |end, _| text::decode(subject, end, utf8).1);
        }
        size *= 2;
    }
}

/// Whether `run` is all of one script, with digits from one set of ten. See perlre, "Script Runs".
pub(crate) fn is_script_run(run: &[u8], utf8: bool) -> bool {
    if !utf8 || text::characters(run, utf8).nth(1).is_none() {
        return true;
    }
    // Japanese, Korean and Chinese with Bopomofo each mix Han with other scripts.
    const MIXES: [&[Script]; 3] = [
        &[Script::Han, Script::Hiragana, Script::Katakana],
        &[Script::Han, Script::Hangul],
        &[Script::Han, Script::Bopomofo],
    ];
    let mut mixes = [true; 3];
    let mut shared: Option<Vec<Script>> = None;
    let mut zero = None;
    for code in text::characters(run, utf8) {
        let Some(character) = text::to_char(code) else { return false };
        let scripts = ScriptWithExtensions::new().get_script_extensions_val(character);
        if scripts.contains(&Script::Unknown) {
            return false;
        }
        if Posix::Digit.contains(code) && *zero.get_or_insert(zero_of(code)) != zero_of(code) {
            return false;
        }
        if scripts.contains(&Script::Common) || scripts.contains(&Script::Inherited) {
            continue;
        }
        shared.get_or_insert_with(|| scripts.iter().collect()).retain(|script| scripts.contains(script));
        for (possible, mix) in mixes.iter_mut().zip(MIXES) {
            *possible &= mix.iter().any(|script| scripts.contains(script));
        }
    }
    shared.is_none_or(|shared| !shared.is_empty()) || mixes.contains(&true)
}

/// Digits come in unbroken sets of ten, sometimes one after another.
fn zero_of(digit: CodePoint) -> CodePoint {
    let before = (0..digit).rev().take_while(|&code| Posix::Digit.contains(code)).count();
    digit - before as CodePoint % 10
}
