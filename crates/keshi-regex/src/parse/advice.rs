//! Warnings about what is legal but was probably meant otherwise: a POSIX class that is not quite one, a doubtful
//! range, and a quantifier on nothing.

use super::{MAX_REPEAT, Parser, is_blank};
use crate::host::{Warning, WarningKind};
use crate::text::CodePoint;
use crate::tree::Node;
use crate::unicode::Posix;

const NAMES: [&str; 14] = [
    "alpha", "alnum", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

/// The longest text that might be a misspelt name.
const LONGEST_NAME: usize = 12;

const BLANKS: &str = "no blanks are allowed in one";
const SEMICOLON: &str = "a semi-colon was found instead of a colon";

/// Text that looks like an attempt at `[:name:]`.
pub(super) struct NearMiss {
    /// What is wrong with it, and where.
    faults: Vec<(usize, &'static str)>,
    pub end: usize,
}

/// One way to read the name and what closes it.
struct Ending {
    name: Vec<u8>,
    colon: Option<u8>,
    has_bracket: bool,
    has_blank: bool,
    end: usize,
}

impl Parser<'_> {
    /// Warns if an attempt at a POSIX class starts at `at`, which is after its `[` if it has one.
    pub(super) fn warn_of_near_posix(&mut self, at: usize) {
        if at < self.advised_to || self.pattern[at..].starts_with(b"[:") {
            return;
        }
        let Some(NearMiss { faults, end }) = self.near_posix(at) else { return };
        for (at, fault) in faults {
            self.warn_at(at, format!("Assuming NOT a POSIX class since {fault}"));
        }
        self.advised_to = end;
    }

    pub(super) fn near_posix(&self, mut at: usize) -> Option<NearMiss> {
        let (byte, mut faults) = (|at: usize| self.pattern.get(at).copied(), Vec::new());
        let pass_blanks = |at: &mut usize, faults: &mut Vec<_>| {
            let start = std::mem::replace(at, self.scan(*at, is_blank));
            faults.extend((*at > start).then_some((*at, BLANKS)));
        };
        let has_bracket = self.pattern[at - 1] == b'[';
        if !has_bracket {
            faults.push((at, "it doesn't start with a '['"));
        }
        pass_blanks(&mut at, &mut faults);
        let has_caret = byte(at)? == b'^';
        if has_caret {
            at += 1;
            faults.push((at, "the '^' must come after the colon"));
            pass_blanks(&mut at, &mut faults);
        }
        let has_colon = matches!(byte(at)?, b':' | b';');
        if has_colon {
            at += 1;
            faults.extend((byte(at - 1)? == b';').then_some((at, SEMICOLON)));
        } else {
            faults.push((at, "there must be a starting ':'"));
            at += usize::from(byte(at).is_some_and(|byte| byte.is_ascii_punctuation() && !b"^[]".contains(&byte)));
        }
        pass_blanks(&mut at, &mut faults);
        if byte(at)? == b'^' {
            (!has_caret).then_some(())?;
            at += 1;
            pass_blanks(&mut at, &mut faults);
        }
        let is_close = |ending: &Ending| {
            let is_framed = has_bracket && has_colon && ending.has_bracket && ending.colon.is_some();
            let name = ending.name.to_ascii_lowercase();
            name.len() >= 3 && NAMES.iter().any(|known| is_within(&name, known.as_bytes(), 1 + usize::from(is_framed)))
        };
        let ending = self.posix_endings(at).into_iter().find(is_close)?;
        let closing = [
            (ending.has_blank, BLANKS),
            (ending.name.iter().any(u8::is_ascii_uppercase), "the name must be all lowercase letters"),
            (ending.colon == Some(b';'), SEMICOLON),
            (ending.colon.is_none(), "there is no terminating ':'"),
            (ending.colon.is_some() && !ending.has_bracket, "there is no terminating ']'"),
        ];
        faults.extend(closing.iter().filter(|fault| fault.0).map(|fault| (ending.end, fault.1)));
        Some(NearMiss { faults, end: ending.end })
    }

    /// The end of `:name:]` at `at`, where marks in the name are all that is wrong with it.
    pub(super) fn misspelt_posix_end(&self, at: usize) -> Option<usize> {
        let start = at + 1 + usize::from(self.pattern.get(at + 1) == Some(&b'^'));
        let Ending { name, colon, has_bracket, has_blank, end } = self.posix_endings(start).into_iter().next()?;
        let is_plain = name.len() >= 3 && !has_blank && !name.iter().any(u8::is_ascii_uppercase);
        (has_bracket && colon == Some(b':') && is_plain).then_some(end)
    }
    /// Where a name that starts at `at` may end: at a `]`, or else at the first mark that could close it.
    fn posix_endings(&self, mut at: usize) -> Vec<Ending> {
        let (mut name, mut has_blank, mut marks, mut early) = (Vec::new(), false, 0, None);
        let (mut colon, mut has_bracket) = (None, false);
        while let Some(&byte) = self.pattern.get(at).filter(|_| name.len() < LONGEST_NAME) {
            if is_blank(byte) {
                (has_blank, at) = (true, at + 1);
                continue;
            }
            let is_colon = matches!(byte, b':' | b';');
            if byte.is_ascii_punctuation() {
                let next = self.scan(at + 1, is_blank);
                if is_colon && self.pattern.get(next) == Some(&b']') {
                    has_blank |= next > at + 1;
                    (colon, has_bracket, at) = (Some(byte), true, next + 1);
                    break;
                } else if b"][:;\\".contains(&byte) {
                    if early.is_some() {
                        break;
                    }
                    let (colon, end) = (is_colon.then_some(byte), at + usize::from(is_colon));
                    early = Some(Ending { name: name.clone(), colon, has_bracket: false, has_blank, end });
                }
                marks += 1;
                if marks > 2 {
                    break;
                }
            }
            name.push(byte);
            at = crate::text::next_boundary(self.pattern, at, self.utf8);
        }
        has_bracket
            .then_some(Ending { name, colon, has_bracket, has_blank, end: at })
            .into_iter()
            .chain(early)
            .collect()
    }

    /// Under `use re 'strict'`, checks a range or a single character. Each end comes with the offset of its text.
    pub(super) fn warn_of_doubtful_range(
        &mut self,
        (low, start): (CodePoint, usize),
        (high, last): (CodePoint, usize),
    ) {
        let is_named = |at: usize| self.pattern[at..].starts_with(b"\\N");
        let is_numeric = |(code, at): (CodePoint, usize)| {
            code < 0x100 && matches!(self.pattern[at..], [b'\\', b'x' | b'o' | b'c' | b'0'..=b'7', ..])
        };
        let by_number = is_numeric((low, start)) || is_numeric((high, last));
        let is_printable = |code: CodePoint| (0x20..0x7F).contains(&code);
        let is_among = |first: u8, last: u8| CodePoint::from(first) <= low && high <= last.into();
        let zero_of = |code: CodePoint| {
            let run = (0..=code).rev().take_while(|code| Posix::Digit.contains(*code)).count() as CodePoint;
            (run > 0).then(|| code - (run - 1) % 10)
        };
        if by_number && high < 0x100 && (is_named(start) || is_named(last)) {
            self.warn("Both or neither range ends should be Unicode");
        } else if low == high {
            let Some(plain) = u8::try_from(low).ok().filter(|_| by_number).and_then(plain_spelling) else { return };
            let written = &self.pattern[start..self.at];
            self.warn([b"\"", written, b"\" is more clearly written simply as \"", plain.as_bytes(), b"\""].concat());
        } else if is_printable(low) || is_printable(high) {
            if by_number || !(is_among(b'0', b'9') || is_among(b'A', b'Z') || is_among(b'a', b'z')) {
                self.warn("Ranges of ASCII printables should be some subset of \"0-9\", \"A-Z\", or \"a-z\"");
            }
        } else if low > 0xFF && zero_of(low) != zero_of(high) {
            self.warn("Ranges of digits should be from the same group of 10");
        }
    }

    /// Warns of a counted repetition of nothing that every match passes through.
    pub(super) fn warn_of_idle_quantifier(&mut self) {
        if self.is_idly_repeated(&self.tree.root) && !self.is_rereading {
            let text = self.unmarked(b"Quantifier unexpected on zero-length expression");
            self.resolver.warn(Warning { kind: WarningKind::Regexp, text });
        }
    }

    fn is_idly_repeated(&self, node: &Node) -> bool {
        match node {
            Node::Sequence(nodes) => nodes.iter().any(|node| self.is_idly_repeated(node)),
            Node::Group { body, .. } | Node::Atomic(body) => self.is_idly_repeated(body),
            Node::Repeat { body, min, max, .. } if *min > 0 || *max == 0 => {
                let is_idle = (*max <= MAX_REPEAT / 3 || *min == 1)
                    && self.tree.width(body).max == 0
                    && !body.has(|node| matches!(node, Node::Group { .. }));
                is_idle || *min > 0 && self.is_idly_repeated(body)
            }
            _ => false,
        }
    }
}

/// Whether the node can be seen to take nothing, without knowing the groups that it calls.
pub(super) fn takes_nothing(node: &Node) -> bool {
    match node {
        Node::Empty | Node::Assert(_) | Node::Look { .. } | Node::Keep | Node::Verb(..) | Node::Code(_) => true,
        Node::Sequence(nodes) | Node::Alternation(nodes) => nodes.iter().all(takes_nothing),
        Node::Repeat { max: 0, .. } => true,
        Node::Group { body, .. } | Node::Atomic(body) | Node::Repeat { body, .. } => takes_nothing(body),
        Node::Conditional(parts) => takes_nothing(&parts.1) && takes_nothing(&parts.2),
        _ => false,
    }
}

/// How to write a character in brackets without its number.
fn plain_spelling(byte: u8) -> Option<String> {
    match byte {
        b'-' | b'[' | b'\\' | b']' | b'^' => Some(format!("\\{}", char::from(byte))),
        b' '..=b'~' => Some(char::from(byte).into()),
        _ => b"\x07\x08\x1b\x0c\n\r\t"
            .iter()
            .zip("abefnrt".chars())
            .find(|pair| *pair.0 == byte)
            .map(|pair| format!("\\{}", pair.1)),
    }
}

/// Whether so many insertions, deletions, changes or swaps of neighbours make one word the other.
fn is_within(a: &[u8], b: &[u8], edits: usize) -> bool {
    match (a, b) {
        ([], rest) | (rest, []) => rest.len() <= edits,
        ([x, a @ ..], [y, b @ ..]) if x == y => is_within(a, b, edits),
        _ if edits == 0 => false,
        _ => {
            let is_swap = a.get(1) == b.first() && b.get(1) == a.first();
            [(1, 0), (0, 1), (1, 1)]
                .into_iter()
                .chain(is_swap.then_some((2, 2)))
                .any(|(i, j)| is_within(&a[i..], &b[j..], edits - 1))
        }
    }
}
