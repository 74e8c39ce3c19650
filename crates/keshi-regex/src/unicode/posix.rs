//! The classes behind `\w`, `\d`, `\s`, `\h`, `\v` and `[:name:]`. See perlrecharclass.

use icu_properties::props::{Alphabetic, Cased, GeneralCategoryGroup as Group, HexDigit, Lowercase, Uppercase};

use super::has;
use super::property::in_category;
use crate::byte_set::ByteSet;
use crate::flags::Rules;
use crate::text::CodePoint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Posix {
    Alpha,
    Alphanumeric,
    Ascii,
    Blank,
    /// What `[:upper:]` and `[:lower:]` mean under `/i`.
    Cased,
    Control,
    Digit,
    Graph,
    HexDigit,
    /// `\h`: a blank, whatever the rules.
    Horizontal,
    Lower,
    Print,
    Punctuation,
    Space,
    Upper,
    /// `\v`
    Vertical,
    Word,
}

/// Builds a set from pairs of first and last bytes.
const fn ranges(pairs: &[u8]) -> ByteSet {
    match pairs {
        [low, high, rest @ ..] => ranges(rest).with_range(*low, *high),
        _ => ByteSet::EMPTY,
    }
}

impl Posix {
    pub(crate) fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"alpha" => Self::Alpha,
            b"alnum" => Self::Alphanumeric,
            b"ascii" => Self::Ascii,
            b"blank" => Self::Blank,
            b"cntrl" => Self::Control,
            b"digit" => Self::Digit,
            b"graph" => Self::Graph,
            b"lower" => Self::Lower,
            b"print" => Self::Print,
            b"punct" => Self::Punctuation,
            b"space" => Self::Space,
            b"upper" => Self::Upper,
            b"word" => Self::Word,
            b"xdigit" => Self::HexDigit,
            _ => return None,
        })
    }

    pub(crate) fn ignoring_case(self, ignore_case: bool) -> Self {
        if ignore_case && matches!(self, Self::Lower | Self::Upper) { Self::Cased } else { self }
    }

    /// The members up to 255 under Unicode rules.
    #[inline]
    fn latin1(self) -> &'static ByteSet {
        match self {
            Self::Alpha | Self::Cased => const { &ranges(b"AZaz\xAA\xAA\xB5\xB5\xBA\xBA\xC0\xD6\xD8\xF6\xF8\xFF") },
            Self::Alphanumeric => const { &ranges(b"09AZaz\xAA\xAA\xB5\xB5\xBA\xBA\xC0\xD6\xD8\xF6\xF8\xFF") },
            Self::Word => const { &ranges(b"09AZ__az\xAA\xAA\xB5\xB5\xBA\xBA\xC0\xD6\xD8\xF6\xF8\xFF") },
            Self::Ascii => &ByteSet::ASCII,
            Self::Blank | Self::Horizontal => const { &ranges(b"\t\t  \xA0\xA0") },
            Self::Control => const { &ranges(b"\0\x1F\x7F\x9F") },
            Self::Digit => const { &ranges(b"09") },
            Self::Graph => const { &ranges(b"!~\xA1\xFF") },
            Self::HexDigit => const { &ranges(b"09AFaf") },
            Self::Lower => const { &ranges(b"az\xAA\xAA\xB5\xB5\xBA\xBA\xDF\xF6\xF8\xFF") },
            Self::Print => const { &ranges(b" ~\xA0\xFF") },
            Self::Punctuation => const { &ranges(b"!/:@[`{~\xA1\xA1\xA7\xA7\xAB\xAB\xB6\xB7\xBB\xBB\xBF\xBF") },
            Self::Space => const { &ranges(b"\t\r  \x85\x85\xA0\xA0") },
            Self::Upper => const { &ranges(b"AZ\xC0\xD6\xD8\xDE") },
            Self::Vertical => const { &ranges(b"\n\r\x85\x85") },
        }
    }

    /// Membership under Unicode rules.
    #[inline]
    pub fn contains(self, code: CodePoint) -> bool {
        match u8::try_from(code) {
            Ok(byte) => self.latin1().contains(byte),
            Err(_) => self.contains_wide(code),
        }
    }

    fn contains_wide(self, code: CodePoint) -> bool {
        let is_alpha = || in_category(code, Group::Letter) || has::<Alphabetic>(code);
        let is_blank = matches!(code, 0x1680 | 0x2000..=0x200A | 0x202F | 0x205F | 0x3000);
        let is_vertical = matches!(code, 0x2028 | 0x2029);
        let is_printable = || !is_vertical && !in_category(code, Group::Surrogate.union(Group::Unassigned));
        match self {
            Self::Alpha => is_alpha(),
            Self::Alphanumeric => is_alpha() || in_category(code, Group::DecimalNumber),
            // The commonest ideographs.
            Self::Word if (0x4E00..=0x9FFF).contains(&code) => true,
            Self::Word => {
                let others = Group::Mark.union(Group::DecimalNumber).union(Group::ConnectorPunctuation);
                in_category(code, others.union(Group::Letter))
                    || has::<Alphabetic>(code)
                    || matches!(code, 0x200C | 0x200D)
            }
            Self::Ascii | Self::Control => false,
            Self::Blank | Self::Horizontal => is_blank,
            Self::Cased => has::<Cased>(code),
            Self::Digit => in_category(code, Group::DecimalNumber),
            Self::Graph => !is_blank && is_printable(),
            Self::HexDigit => has::<HexDigit>(code),
            Self::Lower => has::<Lowercase>(code),
            Self::Print => is_printable(),
            Self::Punctuation => in_category(code, Group::Punctuation),
            Self::Space => is_blank || is_vertical,
            Self::Upper => has::<Uppercase>(code),
            Self::Vertical => is_vertical,
        }
    }

    fn effective(self, rules: Rules) -> Rules {
        if matches!(self, Self::Horizontal | Self::Vertical) { Rules::Unicode } else { rules }
    }

    pub(crate) fn is_ascii_under(self, rules: Rules) -> bool {
        self == Self::Ascii || !matches!(self.effective(rules), Rules::Unicode | Rules::Locale)
    }

    pub(crate) fn contains_under(self, code: CodePoint, rules: Rules) -> bool {
        let applies = match self.effective(rules) {
            Rules::Unicode => true,
            Rules::Locale => !(0x80..0x100).contains(&code),
            _ => code < 0x80,
        };
        applies && self.contains(code)
    }

    pub(crate) fn bitmap(self, rules: Rules) -> ByteSet {
        if self.effective(rules) == Rules::Unicode { *self.latin1() } else { *self.latin1() & ByteSet::ASCII }
    }
}
