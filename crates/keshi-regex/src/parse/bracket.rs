//! Bracketed character classes. See perlrecharclass.

use std::sync::Arc;

use super::escape::Escape;
use super::{Parsed, Parser, Within};
use crate::class::{Class, Member};
use crate::flags::Depends;
use crate::host::WarningKind;
use crate::text::{self, CodePoint};
use crate::tree::Node;
use crate::unicode::{self, Posix};

impl<'a> Parser<'a> {
    /// Parses from after the `[`.
    pub(super) fn bracketed(&mut self) -> Parsed<Node> {
        self.warn_of_bare_posix();
        let mut strings = Vec::new();
        let class = self.class(Some(&mut strings))?;
        if let ([(low, high)], [], false, []) = (&class.ranges[..], &class.members[..], class.negated, &strings[..])
            && low == high
        {
            return Ok(self.literal(&[*low]));
        }
        Ok(self.class_with_strings(class, strings))
    }

    /// The longest string is tried first, and the class last.
    pub(super) fn class_with_strings(&mut self, class: Class, mut strings: Vec<Vec<CodePoint>>) -> Node {
        let class = Node::Class(Arc::new(class));
        if strings.is_empty() {
            return class;
        }
        strings.sort_by_key(|string| std::cmp::Reverse(string.len()));
        Node::Alternation(strings.iter().map(|string| self.literal(string)).chain([class]).collect())
    }

    fn warn_of_bare_posix(&mut self) {
        let start = self.at;
        if let Some((kind, name, end)) = self.posix_syntax(start) {
            let note = match kind {
                ':' if Posix::named(name.strip_prefix(b"^").unwrap_or(name)).is_some() => "",
                ':' => " (but this one isn't fully valid)",
                _ => " (but this one isn't implemented)",
            };
            self.warn_at(end, format!("POSIX syntax [{kind} {kind}] belongs inside character classes{note}"));
            self.advised_to = end;
        } else if matches!(self.peek(), Some(b':' | b';' | b'^'))
            && let Some(miss) =
                self.near_posix(start).filter(|_| self.peek() != Some(b'^') || self.rest().starts_with(b"^:"))
        {
            self.warn_at(
                miss.end,
                "POSIX syntax [: :] belongs inside character classes (but this one isn't fully valid)",
            );
            self.advised_to = miss.end;
        }
    }

    /// Parses from after the `[` to after the `]`. What stands for several characters goes to
    /// `strings`, where those are allowed.
    pub(super) fn class(&mut self, strings: Option<&mut Vec<Vec<CodePoint>>>) -> Parsed<Class> {
        let start = self.at;
        self.skip_class_blanks();
        let mut class = Class { negated: self.eat(b'^'), ..self.empty_class() };
        let mut strings = strings.filter(|_| !class.negated);
        self.skip_class_blanks();
        let first = self.at;
        while self.at == first || !self.eat(b']') {
            let item_start = self.at;
            let mut item = self.class_item(start)?;
            let sequences = std::mem::take(&mut self.sequences);
            if let Some(strings) = &mut strings {
                strings.extend(sequences);
            }
            if let Escape::String(codes) = &item {
                match &mut strings {
                    _ if codes.is_empty() && !self.flags.strict => {
                        self.warn("Ignoring zero length \\N{} in character class");
                        continue;
                    }
                    Some(strings) if !self.is_range_next() => {
                        strings.push(codes.clone());
                        continue;
                    }
                    _ => item = Escape::Character(self.first_of_string(codes)?),
                }
            }
            self.skip_class_blanks();
            if self.is_range_next() {
                self.at += 1;
                if let Escape::Character(low) = item {
                    self.range(&mut class, low, item_start, start)?;
                    self.skip_class_blanks();
                    continue;
                }
                self.false_range(&mut class, item_start)?;
                self.skip_class_blanks();
            } else if let (Escape::Character(code), true) = (&item, self.flags.strict) {
                self.warn_of_doubtful_range((*code, item_start), (*code, item_start));
            }
            if let (Escape::Character(code @ 0x80..), Some(strings), true) = (&item, &mut strings, class.ignore_case) {
                let folded = unicode::fold_under(*code, class.charset.rules(Depends::Unicode));
                if folded.len() > 1 && self.rest() == b"-" {
                    // Perl puts such a class inside a group, whose bracket then ends the range.
                    self.at += 1;
                    return self.fail([b"Invalid [] range \"", &self.pattern[item_start..], b")\""].concat());
                } else if folded.len() > 1 {
                    // The character stands for its fold, which it may not have under /d.
                    let at = if folded.len() < 3 { strings.len() } else { 0 };
                    strings.insert(at, vec![*code]);
                }
            }
            self.add_item(&mut class, item);
        }
        Ok(class.finish())
    }

    pub(super) fn empty_class(&self) -> Class {
        Class { ignore_case: self.flags.ignore_case, charset: self.flags.charset, ..Class::default() }
    }

    pub(super) fn add_item(&mut self, class: &mut Class, item: Escape) {
        match item {
            Escape::Character(code) => self.add_range(class, code, code),
            Escape::String(codes) => self.add_range(class, codes[0], codes[0]),
            Escape::Member(member, negated) => class.members.push((member, negated)),
        }
    }

    fn add_range(&mut self, class: &mut Class, low: CodePoint, high: CodePoint) {
        self.tree.features.unicode |= high > 0xFF;
        class.ranges.push((low, high));
    }

    pub(super) fn first_of_string(&mut self, codes: &[CodePoint]) -> Parsed<CodePoint> {
        if codes.is_empty() {
            return self.fail("Zero length \\N{}");
        } else if self.flags.strict {
            return self.fail_at(self.at - 1, "\\N{} here is restricted to one character");
        }
        self.warn("Using just the first character returned by \\N{} in character class");
        Ok(codes[0])
    }

    fn skip_class_blanks(&mut self) {
        let end = self.after_class_blanks(self.at);
        while self.at < end {
            if self.peek() == Some(b'#') { self.skip_line_comment(Within::Brackets) } else { self.pass_character() }
        }
    }

    /// The offset after whatever brackets ignore at `at`.
    fn after_class_blanks(&self, mut at: usize) -> usize {
        while self.flags.extended_more && at < self.pattern.len() {
            at = match text::decode(self.pattern, at, self.utf8) {
                (0x09 | 0x20, next) => next,
                (0x23, _) if self.flags.enhanced => self.scan(at, |byte| byte != b'\n'),
                (code, next) if self.flags.enhanced && Posix::Vertical.contains(code) => next,
                _ => break,
            };
        }
        at
    }

    fn is_range_next(&self) -> bool {
        self.peek() == Some(b'-')
            && self.pattern.get(self.after_class_blanks(self.at + 1)).is_some_and(|&byte| byte != b']')
    }

    /// Parses from after the `-`.
    fn range(&mut self, class: &mut Class, low: CodePoint, range_start: usize, class_start: usize) -> Parsed<()> {
        self.skip_class_blanks();
        let high_start = self.at;
        let high = match self.class_item(class_start)? {
            Escape::Character(high) => high,
            Escape::String(codes) => self.first_of_string(&codes)?,
            member @ Escape::Member(..) => {
                self.add_range(class, low, low);
                self.add_item(class, member);
                return self.false_range(class, range_start);
            }
        };
        self.skip_class_blanks();
        if low > high {
            return self.fail([b"Invalid [] range \"", &self.pattern[range_start..self.at], b"\""].concat());
        }
        if self.flags.strict {
            self.warn_of_doubtful_range((low, range_start), (high, high_start));
        }
        self.add_range(class, low, high);
        Ok(())
    }

    fn false_range(&mut self, class: &mut Class, start: usize) -> Parsed<()> {
        let message = [b"False [] range \"", &self.pattern[start..self.at], b"\""].concat();
        if self.flags.strict {
            return self.fail(message);
        }
        self.warn(message);
        self.add_range(class, b'-'.into(), b'-'.into());
        Ok(())
    }

    fn class_item(&mut self, class_start: usize) -> Parsed<Escape> {
        match self.rest() {
            [] => self.fail_at(class_start, "Unmatched ["),
            [b'\\'] => self.fail_at(self.at + 1, "Unmatched ["),
            [b'\\', ..] => {
                self.at += 1;
                self.common_escape(Within::Brackets)
            }
            [b'[', ..] if let Some(item) = self.posix_class()? => Ok(item),
            _ => {
                let code = self.next_character();
                match u8::try_from(code) {
                    Ok(b'[') => self.warn_of_near_posix(self.at),
                    Ok(b':' | b';' | b'^') if self.at > class_start + 1 => self.warn_of_near_posix(self.at - 1),
                    _ if self.flags.strict && !self.flags.extended_more && Posix::Vertical.contains(code) => {
                        return self.fail("Literal vertical space in [] is illegal except under /x");
                    }
                    _ => {}
                }
                if self.flags.extended_more && (code == b'#'.into() || Posix::Vertical.contains(code)) {
                    let what = if code == b'#'.into() { "unescaped '#'" } else { "literal vertical space" };
                    self.warn_as(WarningKind::Deprecated, format!("Use of {what} in [] is deprecated under /xx"));
                }
                Ok(Escape::Character(code))
            }
        }
    }

    /// Parses `[:name:]`, if that is next.
    pub(super) fn posix_class(&mut self) -> Parsed<Option<Escape>> {
        let start = self.at + 1;
        let misspelt = || {
            let end = (self.pattern.get(start) == Some(&b':')).then(|| self.misspelt_posix_end(start))??;
            Some((':', &self.pattern[start + 1..end - 2], end))
        };
        let Some((kind, name, end)) = self.posix_syntax(start).or_else(misspelt) else { return Ok(None) };
        self.at = end;
        if kind != ':' {
            return self.fail(format!("POSIX syntax [{kind} {kind}] is reserved for future extensions"));
        }
        match Posix::named(name.strip_prefix(b"^").unwrap_or(name)) {
            Some(posix) => {
                let member = Member::Posix(posix.ignoring_case(self.flags.ignore_case));
                Ok(Some(Escape::Member(member, name.starts_with(b"^"))))
            }
            None => self.fail([b"POSIX class [:", name, b":] unknown"].concat()),
        }
    }

    /// Recognises `:name:]`, `=name=]` or `.name.]` at `at`, giving the punctuation, name and end.
    fn posix_syntax(&self, at: usize) -> Option<(char, &'a [u8], usize)> {
        let kind = *self.pattern.get(at).filter(|byte| matches!(byte, b':' | b'=' | b'.'))?;
        let closes = |end: usize| self.pattern.get(end..end + 2) == Some(&[kind, b']']);
        let end = if kind == b':' {
            let name = at + 1 + usize::from(self.pattern.get(at + 1) == Some(&b'^'));
            let end = self.scan(name, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
            Some(end).filter(|end| end - name >= 3)?
        } else if closes(at + 2) {
            at + 2
        } else {
            self.scan(at + 1, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
        };
        closes(end).then(|| (char::from(kind), &self.pattern[at + 1..end], end + 2))
    }
}
