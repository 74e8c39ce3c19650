//! Script runs.

use icu_properties::props::Script;
use icu_properties::script::ScriptWithExtensions;

use super::Posix;
use crate::text::{self, CodePoint};

/// Whether `run` is all of one script, with digits from one set of ten. See perlre, "Script Runs".
pub(crate) fn is_script_run(run: &[u8], utf8: bool) -> bool {
    if !utf8 || run.is_ascii() || text::characters(run, utf8).nth(1).is_none() {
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
