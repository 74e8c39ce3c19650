//! Backslash sequences. See perlrebackslash.

use keshi_text::escape::{self, digits, short_digits, too_large};

use super::{Parsed, Parser, Within, is_blank};
use crate::class::{Class, Member};
use crate::host::WarningKind;
use crate::text::{self, CodePoint};
use crate::tree::{Assertion, Node, Reference};
use crate::unicode::{Boundary, Posix};

/// A sequence that means the same inside and outside brackets.
pub(super) enum Escape {
    Character(CodePoint),
    /// A `\N{...}` of several characters.
    String(Vec<CodePoint>),
    /// With whether it is negated.
    Member(Member, bool),
}

impl<'a> Parser<'a> {
    /// Parses from after a `\` outside brackets.
    pub(super) fn escape(&mut self) -> Parsed<Node> {
        let Some(letter) = self.peek() else { return self.fail_unmarked("Trailing \\") };
        self.at += 1;
        Ok(match letter {
            b'A' => Node::Assert(Assertion::Start),
            b'z' => Node::Assert(Assertion::End),
            b'Z' => Node::Assert(Assertion::EndOrFinalNewline),
            b'G' if self.is_wildcard => return self.refuse_in_wildcard(self.at, b"'\\G'"),
            b'G' => {
                self.tree.features.position = true;
                Node::Assert(Assertion::Position)
            }
            b'b' | b'B' => Node::Assert(self.boundary(letter)?),
            b'K' if self.in_lookaround => return self.fail("\\K not permitted in lookahead/lookbehind"),
            b'K' => Node::Keep,
            b'R' => Node::Linebreak,
            b'X' => Node::Grapheme,
            b'C' => return self.fail_at(self.at - 1, "\\C no longer supported"),
            b'N' if self.peek() != Some(b'{') || self.braces(self.at).is_some() => {
                let end = self.at;
                self.skip_ignored()?;
                if self.peek() == Some(b'{') && self.braces(self.at).is_none() {
                    return self.fail_at(end, "Missing braces on \\N{}");
                }
                Node::Any { newline: false }
            }
            b'k' if self.eat(b'<') => self.named_backreference(b'>', "\\k<")?,
            b'k' if self.eat(b'\'') => self.named_backreference(b'\'', "\\k'")?,
            b'k' if self.eat(b'{') => self.named_backreference(b'}', "\\k{")?,
            b'k' => return self.fail("Sequence \\k... not terminated"),
            b'g' => self.g_reference()?,
            b'1'..=b'9' if let Some(number) = self.digit_reference(letter) => self.backreference(number),
            _ => {
                self.at -= 1;
                match self.common_escape(Within::Pattern)? {
                    Escape::Character(code) => self.literal(&[code]),
                    Escape::String(codes) if codes.is_empty() => Node::Empty,
                    Escape::String(codes) => self.literal(&codes),
                    Escape::Member(Member::Posix(class), negated) => {
                        Node::Posix { class, negated, charset: self.flags.charset }
                    }
                    Escape::Member(member, negated) => {
                        let sequences = std::mem::take(&mut self.sequences);
                        self.class_with_strings(Class::perhaps_negated(member, negated, self.flags.charset), sequences)
                    }
                }
            }
        })
    }

    /// Reads the number after its first digit, unless it is an octal escape.
    fn digit_reference(&mut self, first: u8) -> Option<u32> {
        let after_first = self.at;
        self.at -= 1;
        let number = self.number().filter(|&number| number < 10 || number <= self.last_group || first > b'7');
        if number.is_none() {
            self.at = after_first;
        }
        number
    }

    fn backreference(&mut self, number: u32) -> Node {
        self.references.push((Reference::Number(number), self.at));
        self.tree.features.references = true;
        Node::Backreference { target: Reference::Number(number), fold: self.fold() }
    }

    fn g_reference(&mut self) -> Parsed<Node> {
        let braced = self.eat(b'{');
        if braced {
            self.skip_blanks();
        }
        let relative = matches!(self.rest(), [b'-', b'0'..=b'9', ..]) && self.eat(b'-');
        let digits = self.at;
        let number = match self.number() {
            None if braced => return self.named_backreference(b'}', "\\g{"),
            None => return self.fail("Unterminated \\g... pattern"),
            Some(0) => return self.fail_at(digits, "Reference to invalid group 0"),
            Some(0x8000_0000..) => return self.fail_at(digits, "Reference to nonexistent group"),
            Some(_) if self.pattern[digits] == b'0' => return self.fail("Reference to nonexistent group"),
            Some(number) if relative && number > self.last_group => {
                return self.fail_at(digits, "Reference to nonexistent or unclosed group");
            }
            Some(number) if relative => self.last_group + 1 - number,
            Some(number) => number,
        };
        if braced {
            self.skip_blanks();
            if !self.eat(b'}') {
                let is_closed = self.rest().contains(&b'}');
                return self.fail(if is_closed {
                    "Sequence \\g{... not terminated"
                } else {
                    "Unterminated \\g{...} pattern"
                });
            }
        }
        Ok(self.backreference(number))
    }

    fn boundary(&mut self, letter: u8) -> Parsed<Assertion> {
        let negated = letter == b'B';
        if self.peek() != Some(b'{') {
            return Ok(Assertion::Word { negated, charset: self.flags.charset });
        }
        let name = self.braced(letter)?;
        let kind = match name {
            b"g" | b"gcb" => Boundary::Grapheme,
            b"lb" => Boundary::Line,
            b"sb" => Boundary::Sentence,
            b"wb" => Boundary::Word,
            b"" => return self.fail(format!("Empty \\{}{{}}", char::from(letter))),
            _ => {
                let end = self.pattern[..self.at - 1].trim_ascii_end().len();
                return self.fail_at(end, [b"'", name, b"' is an unknown bound type"].concat());
            }
        };
        if matches!(self.flags.charset, crate::Charset::Ascii | crate::Charset::StrictAscii) {
            let start = memchr::memrchr(b'\\', &self.pattern[..self.at]).unwrap_or(0);
            self.warn([b"Using /u for '", &self.pattern[start..self.at], b"' instead of /a"].concat());
        }
        self.tree.features.unicode = true;
        Ok(Assertion::Segment { negated, kind })
    }

    /// Reads the `{...}` of `\letter` and gives its contents, trimmed.
    pub(super) fn braced(&mut self, letter: u8) -> Parsed<&'a [u8]> {
        self.at += 1;
        let Some(length) = memchr::memchr(b'}', self.rest()) else {
            match letter {
                b'x' => self.at = self.scan(self.scan(self.at, is_blank), |byte| byte.is_ascii_hexdigit()),
                b'o' => self.at = self.scan(self.scan(self.at, is_blank), |byte| matches!(byte, b'0'..=b'7')),
                _ => {}
            }
            return self.fail(format!("Missing right brace on \\{}{{}}", char::from(letter)));
        };
        let contents = &self.rest()[..length];
        self.at += length + 1;
        Ok(contents.trim_ascii())
    }

    /// Parses from after a `\`, which is not the last character.
    pub(super) fn common_escape(&mut self, within: Within) -> Parsed<Escape> {
        let in_brackets = within == Within::Brackets;
        let code = self.next_character();
        let Ok(letter) = u8::try_from(code) else { return Ok(Escape::Character(code)) };
        let posix = |class| Ok(Escape::Member(Member::Posix(class), letter.is_ascii_uppercase()));
        Ok(Escape::Character(match letter {
            b'd' | b'D' => return posix(Posix::Digit),
            b'w' | b'W' => return posix(Posix::Word),
            b's' | b'S' => return posix(Posix::Space),
            b'h' | b'H' => return posix(Posix::Horizontal),
            b'v' | b'V' => return posix(Posix::Vertical),
            b'p' | b'P' => return self.property(letter),
            b'N' => return self.named_character(),
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'f' => 12,
            b'r' => 13,
            b'e' => 27,
            b'c' => self.control()?,
            b'x' if self.peek() == Some(b'{') => self.braced_number(letter, 16)?,
            b'x' => self.short_hex()?,
            b'o' if self.peek() == Some(b'{') => self.braced_number(letter, 8)?,
            b'o' => return self.fail("Missing braces on \\o{}"),
            b'0'..=b'7' => self.short_octal(in_brackets)?,
            _ => {
                let shown = char::from(letter);
                if !letter.is_ascii_alphanumeric() {
                } else if in_brackets && self.flags.strict {
                    return self.fail(format!("Unrecognized escape \\{shown} in character class"));
                } else if in_brackets {
                    self.warn(format!("Unrecognized escape \\{shown} in character class passed through"));
                } else if self.peek() != Some(b'{') {
                    self.warn(format!("Unrecognized escape \\{shown} passed through"));
                }
                code
            }
        }))
    }

    fn control(&mut self) -> Parsed<CodePoint> {
        let next = self.peek();
        self.pass_character();
        let (code, warning) = escape::control(next.unwrap_or(0)).or_else(|message| self.fail(message))?;
        if let Some(message) = warning {
            self.warn_as(WarningKind::Syntax, message);
        }
        Ok(code)
    }

    fn short_hex(&mut self) -> Parsed<CodePoint> {
        let length = self.rest().iter().take(3).take_while(|byte| byte.is_ascii_hexdigit()).count();
        if self.flags.strict && length != 2 {
            if self.rest().is_empty() {
                return self.fail("Empty \\x");
            }
            self.at += length.min(2);
            self.pass_character();
            return self.fail(if length > 2 {
                "Use \\x{...} for more than two hex characters"
            } else {
                "Non-hex character"
            });
        }
        let (code, length) = short_digits(self.rest(), 16, 2);
        self.at += length;
        if length < 2 && self.peek().is_some() {
            let bad = self.shown_character(self.rest());
            let tail = if bad.starts_with('\'') { bad.trim_matches('\'') } else { "" };
            let message = format!("Non-hex character {bad} terminates \\x early.  Resolved as \"\\x{code:02X}{tail}\"");
            self.warn_as(WarningKind::Digit, message);
        }
        Ok(code)
    }

    /// Parses from after the first digit.
    fn short_octal(&mut self, in_brackets: bool) -> Parsed<CodePoint> {
        self.at -= 1;
        let strict = self.flags.strict && in_brackets;
        let (code, length) = short_digits(self.rest(), 8, 3 + usize::from(strict));
        self.at += length;
        if strict && length != 3 {
            self.pass_character();
            return self.fail("Need exactly 3 octal digits");
        }
        if let (..3, Some(bad @ (b'8' | b'9'))) = (length, self.peek()) {
            let bad = char::from(bad);
            self.at += 1;
            self.warn(format!("Non-octal character '{bad}' terminates \\0 early.  Resolved as \"\\{code:03o}{bad}\""));
            self.at -= 1;
        }
        Ok(code)
    }

    fn braced_number(&mut self, letter: u8, radix: u32) -> Parsed<CodePoint> {
        let start = self.scan(self.at + 1, is_blank);
        let contents = self.braced(letter)?;
        let (kind, letter) = (if radix == 16 { "hex" } else { "octal" }, char::from(letter));
        if contents.is_empty() && (radix == 8 || self.flags.strict) {
            return self.fail(format!("Empty \\{letter}{{}}"));
        }
        let (code, length) = digits(contents, radix);
        let Some(code) = code else { return self.fail(too_large(&contents[..length], radix)) };
        if length < contents.len() {
            if self.flags.strict {
                return self
                    .fail_at(text::decode(self.pattern, start + length, self.utf8).1, format!("Non-{kind} character"));
            }
            let bad = self.shown_character(&contents[length..]);
            let width = if radix == 16 { 2 } else { 3 };
            let good = format!("{:0>width$}", contents[..length].escape_ascii().to_string());
            let message = format!(
                "Non-{kind} character {bad} terminates \\{letter} early.  Resolved as \"\\{letter}{{{good}}}\""
            );
            self.warn_as(WarningKind::Digit, message);
        }
        self.warn_if_unportable(code);
        Ok(code)
    }

    fn warn_if_unportable(&mut self, code: CodePoint) {
        if let Some(message) = escape::unportable(code) {
            self.warn_as(WarningKind::Portable, message);
        }
    }

    fn shown_character(&self, text: &[u8]) -> String {
        match text::decode(text, 0, self.utf8).0 {
            code @ 0x20..0x7F => format!("'{}'", char::from(code as u8)),
            code => format!("\\x{{{code:02x}}}"),
        }
    }

    fn named_character(&mut self) -> Parsed<Escape> {
        if self.peek() != Some(b'{') || self.braces(self.at).is_some() {
            return self.fail("\\N in a character class must be a named character: \\N{...}");
        }
        let start = self.scan(self.at + 1, is_blank);
        let name = self.braced(b'N')?;
        self.tree.features.unicode = true;
        let mut codes = Vec::new();
        if let Some(numbers) = name.strip_prefix(b"U+") {
            let mut at = start + 2;
            for number in numbers.split(|&byte| byte == b'.') {
                let (code, length) = if number.starts_with(b"_") { (Some(0), 0) } else { digits(number, 16) };
                at += length + 1;
                match code {
                    None => return self.fail_at(at - 1, too_large(&number[..length], 16)),
                    Some(code) if length > 0 && length == number.len() => codes.push(code),
                    Some(_) => {
                        let at = at - usize::from(number.is_empty() && !codes.is_empty());
                        return self.fail_at(at, "Invalid hexadecimal number in \\N{U+...}");
                    }
                }
            }
            codes.iter().for_each(|code| self.warn_if_unportable(*code));
        } else if name == b"_" {
            // What the compiler leaves for a name that stands for no characters.
            return Ok(Escape::String(codes));
        } else {
            match self.resolver.named_character(&self.to_string(name)) {
                Some(named) => codes = named,
                None => return self.fail_at(self.at - 1, [b"Unknown charname '", name, b"'"].concat()),
            }
        }
        match codes[..] {
            [code] => Ok(Escape::Character(code)),
            _ => Ok(Escape::String(codes)),
        }
    }

    pub(super) fn to_string(&self, part: &[u8]) -> String {
        text::characters(part, self.utf8).map(|code| text::to_char(code).unwrap_or('\u{FFFD}')).collect()
    }
}
