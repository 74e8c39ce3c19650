//! Everything that starts with `(`. See perlre, "Extended Patterns".

use super::{MAX_DEPTH, Numbering, Parsed, Parser};
use crate::flags::{Charset, Flags};
use crate::tree::{Condition, Node, Reference, Verb};
use crate::{text, unicode};

/// What the text after a `(` opens.
enum Opening {
    Capture(u32),
    /// In `(?|...)`, where its number is shared, a group that a name or a call picks out has a hidden one of its own.
    Twin(u32, u32),
    Plain,
    BranchReset,
    Atomic,
    Look {
        behind: bool,
        negated: bool,
    },
    ScriptRun {
        atomic: bool,
    },
    Conditional,
    Perl6,
    /// A construct with no body, read to its end.
    Whole(Node),
    /// `(?i)`, which lasts to the end of the enclosing group.
    Modifiers,
}

impl Parser<'_> {
    /// Parses from after a `(` to after its `)`.
    pub(super) fn group(&mut self) -> Parsed<Option<Node>> {
        let (start, flags, in_lookaround) = (self.at, self.flags, self.in_lookaround);
        self.descend()?;
        let opening = match self.opening()? {
            Opening::Capture(index) if self.hides_all && self.in_branch_reset => {
                Opening::Twin(index, self.hidden_group())
            }
            opening => opening,
        };
        if let Opening::Twin(index, hidden) = opening {
            self.twins.push((index, hidden));
        }
        self.in_lookaround |= matches!(opening, Opening::Look { .. });
        let body = match opening {
            Opening::Whole(_) | Opening::Modifiers => {
                self.depth -= 1;
                return Ok(if let Opening::Whole(node) = opening { Some(node) } else { None });
            }
            Opening::Conditional => self.conditional()?,
            Opening::Perl6 => self.perl6(&[])?,
            Opening::BranchReset => {
                self.tree.features.branch_reset = true;
                let outer = std::mem::replace(&mut self.in_branch_reset, true);
                self.alternation(Numbering::Reset).inspect(|_| self.in_branch_reset = outer)?
            }
            _ => self.alternation(Numbering::Onward)?,
        };
        if !self.eat(b')') {
            return match self.pattern.get(start) {
                Some(b'*') => self.fail("Unterminated '(*...' argument"),
                Some(b'?') if matches!(self.pattern[start + 1..], [b'=' | b'!' | b'>'] | [b'<', b'=' | b'!']) => {
                    self.fail([b"Sequence (", &self.pattern[start..], b"... not terminated"].concat())
                }
                _ => self.fail_at(start, "Unmatched ("),
            };
        }
        (self.flags, self.in_lookaround) = (flags, in_lookaround);
        self.depth -= 1;
        Ok(Some(match opening {
            Opening::Capture(index) => Node::Group { index, body: Box::new(body) },
            Opening::Twin(index, hidden) => {
                Node::Group { index, body: Box::new(Node::Group { index: hidden, body: Box::new(body) }) }
            }
            Opening::Atomic => Node::Atomic(Box::new(body)),
            Opening::Look { behind, negated } => {
                self.has_lookbehind |= behind;
                Node::Look { behind, negated, body: Box::new(body) }
            }
            Opening::ScriptRun { atomic: true } => Node::ScriptRun(Box::new(Node::Atomic(Box::new(body)))),
            Opening::ScriptRun { atomic: false } => Node::ScriptRun(Box::new(body)),
            _ => body,
        }))
    }

    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        let limit = match self.depth {
            1 => MAX_DEPTH,
            _ => *self.nesting_limit.get_or_insert_with(|| self.resolver.nesting_limit().unwrap_or(MAX_DEPTH)),
        };
        if self.depth >= limit.min(MAX_DEPTH) { self.fail("Too many nested open parens") } else { Ok(()) }
    }

    // Kept out of `group` so that the frames of nested groups stay small.
    #[inline(never)]
    fn opening(&mut self) -> Parsed<Opening> {
        if self.eat(b'*') {
            return self.starred();
        }
        if !self.eat(b'?') {
            self.skip_ignored()?;
            if self.eat(b'?') {
                return self.fail("In '(?...)', the '(' and '?' must be adjacent");
            } else if self.eat(b'*') {
                return self.fail(match self.peek() {
                    Some(b'A'..=b'Z') => "In '(*VERB...)', the '(' and '*' must be adjacent",
                    _ => "In '(*...)', the '(' and '*' must be adjacent",
                });
            }
            return Ok(if self.flags.no_capture { Opening::Plain } else { Opening::Capture(self.new_group()) });
        }
        let Some(kind) = self.peek() else { return self.fail("Sequence (? incomplete") };
        let start = self.at;
        self.at += 1;
        let is_digit_next = self.peek().is_some_and(|byte| byte.is_ascii_digit());
        Ok(match kind {
            b':' => Opening::Plain,
            b'|' => Opening::BranchReset,
            b'>' => Opening::Atomic,
            b'=' | b'!' => Opening::Look { behind: false, negated: kind == b'!' },
            b'<' if self.eat(b'=') => Opening::Look { behind: true, negated: false },
            b'<' if self.eat(b'!') => Opening::Look { behind: true, negated: true },
            b'<' => self.named_group(b'>', "(?<")?,
            b'\'' => self.named_group(b'\'', "(?'")?,
            b'P' if self.eat(b'<') => self.named_group(b'>', if self.rest().is_empty() { "(?P<" } else { "(?<" })?,
            b'P' if self.eat(b'=') => Opening::Whole(self.named_backreference(b')', "?P=")?),
            b'P' if self.eat(b'>') => self.named_call(if self.rest().is_empty() { "(?P>" } else { "(?&" })?,
            b'&' => self.named_call("(?&")?,
            b'P' => return self.fail_unrecognized(start),
            b'R' | b'0' if self.eat(b')') => self.call(Reference::Number(0)),
            b'R' | b'0' => return self.fail_unmarked("Sequence (?R) not terminated"),
            b'1'..=b'9' => {
                self.at = start;
                self.numbered_call(kind)?
            }
            b'+' | b'-' if is_digit_next && self.peek() != Some(b'0') => self.numbered_call(kind)?,
            b'+' => {
                self.pass_character();
                return self.fail("Illegal pattern");
            }
            b'{' => {
                self.tree.features.eager_code = true;
                Opening::Whole(Node::Code(self.code_block()?))
            }
            b'?' if self.eat(b'{') => Opening::Whole(Node::Postponed(self.code_block()?)),
            b'?' => return self.fail_unrecognized(start),
            b'(' => Opening::Conditional,
            b'[' => Opening::Whole(self.set_expression()?),
            b'$' | b'@' => return self.fail(format!("Sequence (?{}...) not implemented", char::from(kind))),
            b'^' if let Some(ignore_case) = self.perl6_opening(b"6") => {
                self.flags.ignore_case = ignore_case;
                if self.is_linear { self.refuse("A Perl 6 pattern")? } else { Opening::Perl6 }
            }
            _ => {
                self.at = start;
                self.modifiers()?
            }
        })
    }

    fn fail_unrecognized<T>(&mut self, start: usize) -> Parsed<T> {
        self.pass_character();
        self.fail([b"Sequence (?", &self.pattern[start..self.at], b"...) not recognized"].concat())
    }

    pub(super) fn new_group(&mut self) -> u32 {
        self.last_group += 1;
        self.tree.group_count = self.tree.group_count.max(self.last_group);
        self.last_group
    }

    pub(super) fn hidden_group(&mut self) -> u32 {
        self.tree.hidden_count += 1;
        self.last_visible_group + self.tree.hidden_count
    }

    fn named_group(&mut self, close: u8, sequence: &str) -> Parsed<Opening> {
        let name = self.group_name()?;
        self.terminate(close, sequence)?;
        let number = self.new_group();
        let index = if self.in_branch_reset { self.hidden_group() } else { number };
        self.tree.names.add(name, index);
        Ok(if self.in_branch_reset { Opening::Twin(number, index) } else { Opening::Capture(index) })
    }

    fn terminate(&mut self, close: u8, sequence: &str) -> Parsed<()> {
        if self.eat(close) { Ok(()) } else { self.fail(format!("Sequence {sequence}... not terminated")) }
    }

    fn group_name(&mut self) -> Parsed<Box<[u8]>> {
        let start = self.at;
        while self.at < self.pattern.len() {
            let (code, next) = text::decode(self.pattern, self.at, self.utf8);
            let is_readable = self.utf8 || code < 0x80;
            if self.at == start && !(is_readable && unicode::is_identifier_start(code)) {
                return self.fail_at(next, "Group name must start with a non-digit word character");
            } else if !(is_readable && unicode::is_identifier_continue(code)) {
                break;
            }
            self.at = next;
        }
        Ok(self.pattern[start..self.at].into())
    }

    fn name_reference(&mut self) -> Parsed<Reference> {
        let name = self.group_name()?;
        self.references.push((Reference::Name(name.clone()), self.at));
        Ok(Reference::Name(name))
    }

    pub(super) fn named_backreference(&mut self, close: u8, sequence: &str) -> Parsed<Node> {
        if close == b'}' {
            self.skip_blanks();
        }
        let target = self.name_reference()?;
        if close == b'}' {
            self.skip_blanks();
        }
        self.terminate(close, sequence)?;
        self.tree.features.references = true;
        Ok(Node::Backreference { target, fold: self.fold() })
    }

    fn named_call(&mut self, sequence: &str) -> Parsed<Opening> {
        let target = self.name_reference()?;
        self.terminate(b')', sequence)?;
        Ok(self.call(target))
    }

    fn numbered_call(&mut self, sign: u8) -> Parsed<Opening> {
        let number = self.number().unwrap_or(0);
        if number > i32::MAX as u32 {
            return self.fail("Invalid reference to group");
        } else if !self.eat(b')') {
            return self.fail("Expecting close bracket");
        }
        let number = match sign {
            b'+' if self.last_group + number > i32::MAX as u32 => return self.fail("Invalid reference to group"),
            b'+' => self.last_group + number,
            b'-' if number > self.last_group => return self.fail("Reference to nonexistent group"),
            b'-' => self.last_group + 1 - number,
            _ => number,
        };
        self.references.push((Reference::Number(number), self.at));
        self.tree.features.relative_call |= sign == b'-';
        let twin = self.twins.iter().rfind(|twin| twin.0 == number && sign == b'-');
        Ok(self.call(Reference::Number(twin.map_or(number, |twin| twin.1))))
    }

    fn call(&mut self, target: Reference) -> Opening {
        self.tree.features.recursion = true;
        Opening::Whole(Node::Recurse(target))
    }

    /// Parses from after the `{` to after the `)`.
    fn code_block(&mut self) -> Parsed<u32> {
        if self.tree.features.perl6 {
            return self.fail("Code in a Perl 6 pattern is not supported");
        }
        let start = self.at;
        let end = self.resolver.code_block_end(start).or_else(|| closing_brace(self.pattern, start));
        let Some(end) = end.filter(|&end| end >= start && self.pattern.get(end..end + 2) == Some(b"})")) else {
            return self.fail_unmarked("Sequence (?{...}) not terminated with ')'");
        };
        self.at = end + 2;
        self.tree.code_blocks.push(start..end);
        self.tree.block_flags.push(self.flags);
        Ok(self.tree.code_blocks.len() as u32 - 1)
    }

    /// Parses `(?^alupimnsx-imnsx)` and `(?^alupimnsx-imnsx:`, from after the `?`.
    fn modifiers(&mut self) -> Parsed<Opening> {
        let start = self.at;
        let caret = self.eat(b'^');
        if caret {
            let Flags { strict, utf8_locale, enhanced, .. } = self.flags;
            self.flags = Flags { strict, utf8_locale, enhanced, ..Flags::default() };
        }
        let (mut on, mut charset, mut extended) = (true, None, 0);
        let mut warned = Vec::new();
        loop {
            let Some(letter) = self.peek() else { return self.fail("Sequence (?... not terminated") };
            self.at += 1;
            if self.is_wildcard {
                self.check_wildcard_modifier(letter, on, charset)?;
            }
            match letter {
                b')' if self.flags.strict && self.at == start + 1 => {
                    self.warn("Empty (?) without any modifiers");
                    return Ok(Opening::Modifiers);
                }
                b':' => return Ok(Opening::Plain),
                b')' => return Ok(Opening::Modifiers),
                b'-' if on && !caret => on = false,
                b'i' => self.flags.ignore_case = on,
                b'm' => self.flags.multiline = on,
                b's' => self.flags.single_line = on,
                b'n' => self.flags.no_capture = on,
                b'x' => {
                    extended += 1;
                    (self.flags.extended, self.flags.extended_more) = (on, on && extended > 1);
                }
                b'p' if on => self.tree.features.preserve = true,
                b'p' => self.warn("Useless use of (?-p)"),
                b'o' | b'g' | b'c' if warned.contains(&(letter, on)) => {}
                b'o' | b'g' | b'c' => {
                    warned.extend([(letter, on), (if letter == b'c' { b'g' } else { letter }, on)]);
                    let (minus, dont) = if on { ("", "") } else { ("-", "don't ") };
                    let (g, letter) = (if letter == b'c' { "g" } else { "" }, char::from(letter));
                    self.warn(format!("Useless (?{minus}{letter}) - {dont}use /{g}{letter} modifier"));
                }
                b'a' | b'l' | b'u' | b'd' if !(caret && letter == b'd') => {
                    self.charset_modifier(char::from(letter), on, charset)?;
                    charset = Some(char::from(letter));
                }
                _ => {
                    self.at -= 1;
                    return self.fail_unrecognized(start);
                }
            }
        }
    }

    /// Names are matched one to a line and in ASCII, and a wildcard may not change that.
    fn check_wildcard_modifier(&self, letter: u8, on: bool, charset: Option<char>) -> Parsed<()> {
        let refused = match (letter, charset) {
            (b'm', _) if !on => "-m".into(),
            (b'g' | b'c' | b'o' | b'p' | b's', _) if on => char::from(letter).to_string(),
            (b')' | b':', Some(charset)) if self.flags.charset != Charset::StrictAscii => charset.to_string(),
            _ => return Ok(()),
        };
        self.refuse_in_wildcard(self.at, format!("modifier '{refused}'").as_bytes())
    }
    fn charset_modifier(&mut self, letter: char, on: bool, earlier: Option<char>) -> Parsed<()> {
        self.flags.charset = match (earlier, letter) {
            _ if !on => return self.fail(format!("Regexp modifier \"{letter}\" may not appear after the \"-\"")),
            (None, 'a') => Charset::Ascii,
            (None, 'l') => Charset::Locale,
            (None, 'u') => Charset::Unicode,
            (None, _) => Charset::Depends,
            (Some('a'), 'a') if self.flags.charset == Charset::Ascii => Charset::StrictAscii,
            (Some('a'), 'a') => return self.fail("Regexp modifier \"a\" may appear a maximum of twice"),
            (Some(earlier), _) if earlier == letter => {
                return self.fail(format!("Regexp modifier \"{letter}\" may not appear twice"));
            }
            (Some(earlier), _) => {
                return self.fail(format!("Regexp modifiers \"{earlier}\" and \"{letter}\" are mutually exclusive"));
            }
        };
        self.tree.features.locale |= letter == 'l';
        self.flags = self.flags.with_charset(self.flags.charset);
        Ok(())
    }

    /// Parses a verb or an alphabetic assertion, from after the `(*`.
    fn starred(&mut self) -> Parsed<Opening> {
        if self.eat(b'{') {
            return Ok(Opening::Whole(Node::Code(self.code_block()?)));
        }
        let name = &self.pattern[self.at..self.scan(self.at, |byte| !matches!(byte, b':' | b')'))];
        self.at += name.len();
        let has_argument = self.eat(b':');
        if let Some(opening) = alphabetic_assertion(name) {
            self.tree.features.script_run |= matches!(opening, Opening::ScriptRun { .. });
            if has_argument {
                return Ok(opening);
            } else if self.peek().is_some() {
                return self.fail([b"'(*", name, b"' requires a terminating ':'"].concat());
            }
        }
        let argument = &self.pattern[self.at..self.scan(self.at, |byte| byte != b')')];
        self.at += argument.len();
        let is_verb = name.is_empty() || name.iter().any(u8::is_ascii_uppercase);
        if !self.eat(b')') {
            return self.fail(match (is_verb, has_argument) {
                (true, true) => "Unterminated verb pattern argument",
                (true, false) => "Unterminated verb pattern",
                (false, true) => "Unterminated '(*...' argument",
                (false, false) => "Unterminated '(*...' construct",
            });
        }
        let verb = match name {
            b"ACCEPT" => Verb::Accept,
            b"COMMIT" => Verb::Commit,
            b"F" | b"FAIL" => Verb::Fail,
            b"MARK" | b"" if has_argument => Verb::Mark,
            b"MARK" => return self.fail_at(self.at - 1, "Verb pattern 'MARK' has a mandatory argument"),
            b"PRUNE" => Verb::Prune,
            b"SKIP" => Verb::Skip,
            b"THEN" => Verb::Then,
            _ if is_verb => return self.fail([b"Unknown verb pattern '", name, b"'"].concat()),
            _ => return self.fail([b"Unknown '(*...)' construct '", name, b"'"].concat()),
        };
        let features = &mut self.tree.features;
        features.verbs = true;
        features.accept |= verb == Verb::Accept;
        features.then |= verb == Verb::Then;
        Ok(Opening::Whole(Node::Verb(verb, has_argument.then(|| argument.into()))))
    }

    /// Parses `(?(condition)yes|no)`, from after the second `(` to before the last `)`.
    fn conditional(&mut self) -> Parsed<Node> {
        let condition = self.condition()?;
        let yes = self.sequence()?;
        let mut no = Node::Empty;
        if self.eat(b'|') {
            if matches!(condition, Condition::Define) {
                return self.fail("(?(DEFINE)....) does not allow branches");
            }
            no = self.sequence()?;
        }
        if self.eat(b'|') {
            return self.fail("Switch (?(condition)... contains too many branches");
        } else if self.peek().is_none() {
            return self.fail("Switch (?(condition)... not terminated");
        }
        Ok(Node::Conditional(Box::new((condition, yes, no))))
    }

    fn condition(&mut self) -> Parsed<Condition> {
        let start = self.at;
        let condition = match self.rest() {
            [b'?', b'=' | b'!' | b'<' | b'{', ..] | [b'*', ..] => {
                return match self.group()? {
                    Some(Node::Code(block)) => Ok(Condition::Code(block)),
                    Some(look @ Node::Look { .. }) => Ok(Condition::Look(look)),
                    _ => self.fail_at(start + 1, "Unknown switch condition (?(...))"),
                };
            }
            [open @ (b'<' | b'\''), ..] => {
                self.at += 1;
                let target = self.name_reference()?;
                self.terminate(if *open == b'<' { b'>' } else { b'\'' }, if *open == b'<' { "(?(<" } else { "(?('" })?;
                Condition::Captured(target)
            }
            [b'1'..=b'9', ..] => Condition::Captured(Reference::Number(self.number().unwrap_or(0))),
            _ if self.eat_all(b"DEFINE") => Condition::Define,
            _ if self.eat_all(b"R&") => Condition::Recursing(Some(self.name_reference()?)),
            _ if self.eat(b'R') => Condition::Recursing(self.number().map(Reference::Number)),
            _ => {
                self.pass_character();
                return self.fail("Unknown switch condition (?(...))");
            }
        };
        self.tree.features.references |= matches!(condition, Condition::Captured(_));
        if !self.eat(b')') {
            self.pass_character();
            return self.fail("Switch condition not recognized");
        }
        Ok(condition)
    }
}

fn alphabetic_assertion(name: &[u8]) -> Option<Opening> {
    Some(match name {
        b"pla" | b"positive_lookahead" => Opening::Look { behind: false, negated: false },
        b"nla" | b"negative_lookahead" => Opening::Look { behind: false, negated: true },
        b"plb" | b"positive_lookbehind" => Opening::Look { behind: true, negated: false },
        b"nlb" | b"negative_lookbehind" => Opening::Look { behind: true, negated: true },
        b"atomic" => Opening::Atomic,
        b"sr" | b"script_run" => Opening::ScriptRun { atomic: false },
        b"asr" | b"atomic_script_run" => Opening::ScriptRun { atomic: true },
        _ => return None,
    })
}

/// The `}` before a `)` that ends the code at `start`: the first where the braces balance, or, when
/// quoted braces upset the count, the first of all.
fn closing_brace(pattern: &[u8], start: usize) -> Option<usize> {
    let mut depth = 0;
    let ends = |at: &usize| pattern[*at..].starts_with(b"})");
    let balanced = (start..pattern.len()).find(|at| {
        if pattern[*at - 1] != b'\\' {
            depth += i32::from(pattern[*at] == b'{') - i32::from(pattern[*at] == b'}');
        }
        depth < 0 && ends(at)
    });
    balanced.or_else(|| (start..pattern.len()).find(ends))
}
