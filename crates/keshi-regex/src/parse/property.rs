//! `\p{...}`, and the properties that a program defines for itself.

use keshi_text::escape::digits;

use super::escape::Escape;
use super::{Parsed, Parser};
use crate::class::{Class, Member, Operator};
use crate::host::{Diagnostic, WarningKind};
use crate::unicode::{self, Property};
use crate::{Dialect, Flags, NoHost};

impl Parser<'_> {
    /// Parses from after `\p` or `\P`.
    pub(super) fn property(&mut self, letter: u8) -> Parsed<Escape> {
        let shown = char::from(letter);
        let name = match self.peek() {
            None => return self.fail(format!("Empty \\{shown}")),
            Some(b'{') => self.braced(letter)?,
            Some(byte) => {
                self.pass_character();
                if !byte.is_ascii_alphabetic() {
                    return self.fail(format!(
                        "Character following \\{shown} must be '{{' or a single-character Unicode property name"
                    ));
                }
                &self.pattern[self.at - 1..self.at]
            }
        };
        let negated = (letter == b'P') != name.starts_with(b"^");
        let name = name.strip_prefix(b"^").unwrap_or(name).trim_ascii();
        if name.is_empty() {
            return self.fail_at(self.at - 1, format!("Empty \\{shown}{{}}"));
        }
        self.tree.features.unicode = true;
        if self.is_wildcard {
            let start = memchr::memrchr(b'\\', &self.pattern[..self.at]).unwrap_or(0);
            return self.refuse_in_wildcard(self.at, &[b"'", &self.pattern[start..self.at], b"'"].concat());
        } else if let Some(member) = self.wildcard(name)? {
            self.sequences.retain(|_| !negated);
            return Ok(Escape::Member(member, negated));
        } else if let Some(codes) = self.named_sequence(name).filter(|codes| !negated || codes.len() == 1) {
            if let [code] = codes[..] {
                let class = Class { ranges: vec![(code, code)], ..Class::default() };
                return Ok(Escape::Member(Member::Combination(vec![(Operator::Union, class)]), negated));
            }
            let refusal = "Unicode string properties are not implemented in (?[...])";
            return if self.in_set_expression { self.fail(refusal) } else { Ok(Escape::String(codes)) };
        }
        let message = match self.resolve_property(&self.to_string(name), &mut Vec::new()) {
            Ok(Member::Property(property)) if property.holds_past_unicode() => {
                self.tree.non_unicode = true;
                return Ok(Escape::Member(Member::Boundless(property), negated));
            }
            Ok(member) => return Ok(Escape::Member(member, negated)),
            Err(message) if self.utf8 => message.into_bytes(),
            Err(message) => message.chars().map(|character| character as u8).collect(),
        };
        if self.resolver.is_settling() { Err(Diagnostic(message)) } else { self.fail(message) }
    }

    /// The characters of `\p{name=...}`, if the name is not in the engine's own table.
    fn named_sequence(&mut self, text: &[u8]) -> Option<Vec<u64>> {
        let text = self.to_string(text);
        let name = text.split_once(['=', ':']).filter(|parts| is_name_property(parts.0))?.1.trim();
        unicode::character_named(name)
            .is_none()
            .then(|| self.resolver.named_sequence(name))?
            .filter(|codes| !codes.is_empty())
    }

    /// The members of `\p{property=/pattern/}`, if that is what `text` is. See perlunicode, "Wildcards in Property
    /// Values".
    fn wildcard(&mut self, text: &[u8]) -> Parsed<Option<Member>> {
        let Some(sign) = text.iter().position(|byte| b"=:".contains(byte)).filter(|at| !text[*at..].starts_with(b"::"))
        else {
            return Ok(None);
        };
        let value = text[sign + 1..].trim_ascii_start();
        let escapes = usize::from(matches!(value, [b'\\', next, ..] if next.is_ascii_punctuation()));
        let close = match value.get(escapes) {
            Some(b'(') => b')',
            Some(b'[') => b']',
            Some(b'<') => b'>',
            Some(&open) if open.is_ascii_punctuation() && !b"-+_{}\\".contains(&open) => open,
            _ => return Ok(None),
        };
        let Some(inside) = value[escapes + 1..].strip_suffix(&[b'\\', close][1 - escapes..]) else {
            return self.fail([b"Unicode property wildcard not terminated \"", text, b"\""].concat());
        };
        let checked = Parser { is_wildcard: true, ..Parser::new(inside, self.utf8, Flags::default(), &mut NoHost) }
            .whole(Dialect::Perl5)
            .map(drop);
        let name = self.to_string(text);
        let ranges = if checked.is_ok() && !self.is_linear { self.resolver.library_property(&name) } else { None };
        if checked.is_err() || ranges.is_some() {
            self.warn_plainly(WarningKind::Wildcard, "The Unicode property wildcards feature is experimental");
        }
        match checked.map(|()| ranges)? {
            None => Ok(None),
            Some(ranges) if ranges.is_empty() => {
                self.fail([b"No Unicode property value wildcard matches: \"", text, b"\""].concat())
            }
            Some(ranges) => {
                let codes = |line: &str| line.split(' ').filter_map(|code| digits(code.as_bytes(), 16).0).collect();
                self.sequences = ranges.lines().map_while(|line| line.strip_prefix('#')).map(codes).collect();
                if self.in_set_expression && !std::mem::take(&mut self.sequences).is_empty() {
                    self.warn("Using just the single character results returned by \\p{} in (?[...])");
                }
                self.user_property(&ranges, &mut Vec::new()).map(Some).or_else(|message| self.fail(message))
            }
        }
    }

    pub(super) fn refuse_in_wildcard<T>(&self, at: usize, what: &[u8]) -> Parsed<T> {
        self.fail_at(at, [b"Use of ", what, b" is not allowed in Unicode property wildcard subpatterns"].concat())
    }
    /// `expanding` has the user-defined properties that led here.
    fn resolve_property(&mut self, name: &str, expanding: &mut Vec<String>) -> Result<Member, String> {
        let base = name.rsplit("::").next().unwrap_or(name);
        let is_sub_name = name.chars().all(|character| character == ':' || unicode::is_word(character.into()));
        let may_be_user =
            is_sub_name && !self.is_linear && (base.starts_with("Is") || base.starts_with("In")) && !base.contains(':');
        let full_name = if may_be_user { self.resolver.full_property_name(name) } else { String::new() };
        let is_late = self.resolver.is_settling() && expanding.is_empty();
        let shown = if is_late { format!("\\p{{{full_name}}}") } else { format!("\"{name}\"") };
        if may_be_user && self.resolver.refuses_property(name) {
            return Err(format!("Insecure user-defined property {shown}"));
        }
        if may_be_user && let Some(definition) = self.resolver.user_property(name, self.flags.ignore_case) {
            if expanding.len() > 100 || expanding.contains(&full_name) {
                return Err(format!("Infinite recursion in user-defined property \"{name}\""));
            }
            expanding.push(full_name.clone());
            let member = definition.and_then(|definition| self.user_property(&definition, expanding));
            expanding.pop();
            let name = if is_late { &full_name } else { name };
            return member
                .map_err(|message| format!("{message} in expansion of {}", self.resolver.blamed_property(name)));
        }
        let official = name.strip_prefix("utf8::").unwrap_or(name);
        let may_wait = may_be_user && !self.in_set_expression && self.resolver.may_defer_properties();
        if let Some(property) = Property::named(official, self.flags.ignore_case) {
            if let Some(reason) = Property::deprecation(official) {
                let message = format!("Use of '{name}' in \\p{{}} or \\P{{}} is deprecated because: {reason}");
                self.warn_plainly(WarningKind::PropertyName, message);
            }
            // A sub that is defined before the first match takes the place of Unicode's property.
            self.tree.features.provisional |= may_wait && official == name;
            Ok(Member::Property(property))
        } else if may_wait {
            self.tree.features.provisional = true;
            Ok(Member::Combination(Vec::new()))
        } else if let Some(ranges) = (!self.is_linear).then(|| self.resolver.library_property(official)).flatten() {
            self.user_property(&ranges, expanding)
        } else if may_be_user {
            Err(format!("Unknown user-defined property name {shown}"))
        } else if name.contains("::") && !name.contains('=') {
            Err(format!("Illegal user-defined property name \"{name}\""))
        } else {
            Err(format!("Can't find Unicode property definition \"{name}\""))
        }
    }

    fn user_property(&mut self, definition: &str, expanding: &mut Vec<String>) -> Result<Member, String> {
        let mut steps: Vec<(Operator, Class)> = Vec::new();
        for written in definition.lines() {
            let line = written.split('#').next().unwrap_or(written).trim();
            let operator = match line.bytes().next() {
                None => continue,
                Some(b'-') => Operator::Difference,
                Some(b'&') => Operator::Intersection,
                Some(_) => Operator::Union,
            };
            let (operand, negated) = (line.trim_start_matches(['+', '-', '&', '!']), line.starts_with('!'));
            let hex =
                |word: &str| Some(digits(word.as_bytes(), 16)).filter(|read| read.1 == word.len()).map(|read| read.0);
            let range = match operand.split_ascii_whitespace().map(hex).collect::<Option<Vec<_>>>().as_deref() {
                Some(&[Some(code)]) => (code, code),
                Some(&[Some(low), Some(high)]) if low <= high => (low, high),
                Some(&[Some(_), Some(_)]) => return Err(format!("Illegal range in \"{written}\"")),
                Some(&[_] | &[_, _]) => return Err(format!("Code point too large in \"{written}\"")),
                _ => {
                    let member = self.resolve_property(operand, expanding)?;
                    steps.push((operator, Class::perhaps_negated(member, negated, self.flags.charset)));
                    continue;
                }
            };
            match steps.last_mut() {
                Some((Operator::Union, class)) if operator == Operator::Union && !negated && !class.negated => {
                    class.ranges.push(range);
                }
                _ => steps.push((operator, Class { ranges: vec![range], negated, ..Class::default() })),
            }
        }
        Ok(Member::Combination(steps.into_iter().map(|(operator, class)| (operator, class.finish())).collect()))
    }
}

fn is_name_property(name: &str) -> bool {
    ["na", "name"].iter().any(|known| name.trim().eq_ignore_ascii_case(known))
}
