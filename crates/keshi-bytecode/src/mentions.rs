//! Which of the variables in sight the text of an `eval` may use.

/// A set of the codes of names. Most text has few of them, and is spared setting up the other variables.
pub struct Mentions([u64; 4]);

impl Mentions {
    pub const ALL: Mentions = Mentions([u64::MAX; 4]);

    pub fn of(code: &[u8]) -> Mentions {
        let mut bits = [1, 0, 0, 0];
        for word in code.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty()) {
            // These can lead to code that is not in the text: `s///ee`, `eval`, and whatever changes the pragmas.
            let has_modifiers = word.len() < 12
                && word.iter().filter(|byte| **byte == b'e').count() > 1
                && word.iter().all(|byte| b"msixpodualngcer".contains(byte));
            if has_modifiers || matches!(word, b"eval" | b"evalbytes" | b"use" | b"no" | b"BEGIN") {
                return Mentions::ALL;
            }
            let code = Mentions::code(word);
            bits[usize::from(code / 64)] |= 1 << (code % 64);
        }
        Mentions(bits)
    }

    /// The code of a name without its sigil. Every set has that of one beyond ASCII.
    pub(crate) fn code(word: &[u8]) -> u8 {
        let hash = word.iter().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add((*byte).into()));
        if word.is_ascii() { (hash.wrapping_mul(0x9e37_79b9) >> 24) as u8 } else { 0 }
    }

    #[inline]
    pub fn contains(&self, code: u8) -> bool {
        self.0[usize::from(code / 64)] >> (code % 64) & 1 != 0
    }
}
