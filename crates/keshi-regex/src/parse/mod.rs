//! The pattern parser: alternations, sequences and quantifiers, and the checks that need the whole
//! pattern. Diagnostics have perl's wording, and mark the place that perl marks.

mod advice;
mod bracket;
mod escape;
mod group;
mod linear;
mod perl6;
mod property;
mod set_expression;

use crate::flags::{Charset, Flags};
use crate::host::{Diagnostic, Resolver, Warning, WarningKind};
use crate::text::{self, CodePoint};
use crate::tree::{Assertion, Features, Node, Reference, Tree, UNLIMITED};
use crate::{Dialect, NoHost, unicode};

type Parsed<T> = Result<T, Diagnostic>;

/// The limit on nested groups, which bounds every recursion over the tree.
const MAX_DEPTH: u32 = 1000;
const MAX_REPEAT: u32 = i32::MAX as u32 - 1;
const MAX_LOOKBEHIND: usize = 255;

/// Where an escape or a comment stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Pattern,
    Brackets,
}

/// How the groups of each branch are numbered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Numbering {
    Onward,
    /// From the same number, as in `(?|...)`.
    Reset,
}

struct Parser<'a> {
    pattern: &'a [u8],
    utf8: bool,
    at: usize,
    flags: Flags,
    resolver: &'a mut dyn Resolver,
    tree: Tree,
    /// The number of the last group opened, which `(?|` winds back.
    last_group: u32,
    depth: u32,
    in_lookaround: bool,
    in_branch_reset: bool,
    in_set_expression: bool,
    /// How many `(` are open inside it.
    set_brackets: u32,
    /// This is the second reading, which gives no warnings.
    is_rereading: bool,
    /// Every group in `(?|...)` has a hidden one too, for relative calls.
    hides_all: bool,
    /// The number and the hidden number of each such group so far.
    twins: Vec<(u32, u32)>,
    nesting_limit: Option<u32>,
    /// The text before this has been warned of as a near miss at a POSIX class.
    advised_to: usize,
    has_idle_repeat: bool,
    /// The named sequences that the last wildcard matched, for whoever parses around it to take.
    sequences: Vec<Vec<CodePoint>>,
    /// This is the pattern in `\p{name=/pattern/}`.
    is_wildcard: bool,
    has_lookbehind: bool,
    /// Each reference to a group, with the place to blame if there turns out to be no such group.
    references: Vec<(Reference, usize)>,
    is_linear: bool,
    perl6: perl6::State<'a>,
    /// How many `<` are open since the last bracket of another kind.
    open_angles: u32,
    /// Hidden groups are numbered after this.
    last_visible_group: u32,
}

pub(crate) fn parse(
    pattern: &[u8],
    utf8: bool,
    flags: Flags,
    dialect: Dialect<'_>,
    resolver: &mut dyn Resolver,
) -> Parsed<Tree> {
    if pattern.len() > 1 << 28 {
        return Err(Diagnostic(b"Regexp out of space".into()));
    }
    let mut tree = Parser::new(pattern, utf8, flags, resolver).whole(dialect)?;
    let hides_all = tree.features.relative_call && tree.features.branch_reset;
    if tree.hidden_count > 0 || hides_all {
        // Their numbers come last, so they can be given only once the others have been counted.
        tree = Parser {
            last_visible_group: tree.group_count,
            is_rereading: true,
            hides_all,
            ..Parser::new(pattern, utf8, flags, resolver)
        }
        .whole(dialect)?;
        tree.group_count += tree.hidden_count;
    }
    Ok(tree)
}

pub(crate) fn check_rules(declarations: &[u8], utf8: bool) -> Parsed<()> {
    Parser::new(b"", utf8, Flags::default(), &mut NoHost).check_rules(declarations)
}

/// The bounds of a `{n,m}` as ranges of digits, and the offset after it.
struct Braces {
    min: std::ops::Range<usize>,
    max: std::ops::Range<usize>,
    end: usize,
}

impl<'a> Parser<'a> {
    fn new(pattern: &'a [u8], utf8: bool, flags: Flags, resolver: &'a mut dyn Resolver) -> Self {
        let tree = Tree {
            root: Node::Empty,
            characters: Vec::new(),
            group_count: 0,
            hidden_count: 0,
            preamble: Vec::new(),
            names: Default::default(),
            code_blocks: Vec::new(),
            block_flags: Vec::new(),
            non_unicode: false,
            other_cases: None,
            features: Features { unicode: utf8, locale: flags.charset == Charset::Locale, ..Features::default() },
        };
        Parser {
            pattern,
            utf8,
            at: 0,
            flags: flags.with_charset(flags.charset),
            resolver,
            tree,
            last_group: 0,
            depth: 0,
            in_lookaround: false,
            in_branch_reset: false,
            in_set_expression: false,
            set_brackets: 0,
            is_rereading: false,
            hides_all: false,
            twins: Vec::new(),
            nesting_limit: None,
            advised_to: 0,
            has_idle_repeat: false,
            sequences: Vec::new(),
            is_wildcard: false,
            has_lookbehind: false,
            references: Vec::new(),
            is_linear: false,
            perl6: Default::default(),
            open_angles: 0,
            last_visible_group: 0,
        }
    }

    fn whole(mut self, dialect: Dialect<'a>) -> Parsed<Tree> {
        self.is_linear = matches!(dialect, Dialect::Linear);
        if self.flags.enhanced && self.flags.extended_more {
            self.warn_plainly(WarningKind::EnhancedExtended, "enhanced_xx is experimental");
        }
        self.tree.features.perl6 = matches!(dialect, Dialect::Perl6(_));
        self.tree.root =
            if let Dialect::Perl6(rules) = dialect { self.perl6(rules) } else { self.alternation(Numbering::Onward) }?;
        if let Some(bracket) = self.peek() {
            return self.fail_at(self.at + 1, format!("Unmatched {}", char::from(bracket)));
        } else if self.is_linear {
            self.check_linear(&self.tree.root)?;
        }
        self.check_references()?;
        if self.has_lookbehind {
            self.check_lookbehinds()?;
        }
        if self.has_idle_repeat {
            self.warn_of_idle_quantifier();
        }
        Ok(self.tree)
    }

    fn alternation(&mut self, numbering: Numbering) -> Parsed<Node> {
        let (first_group, mut highest_group) = (self.last_group, 0);
        let first = self.sequence()?;
        if self.peek() != Some(b'|') {
            return Ok(first);
        }
        let mut branches = vec![first];
        while self.eat(b'|') {
            if numbering == Numbering::Reset {
                highest_group = highest_group.max(self.last_group);
                self.last_group = first_group;
            }
            branches.push(self.sequence()?);
        }
        self.last_group = self.last_group.max(highest_group);
        Ok(Node::Alternation(branches))
    }

    fn sequence(&mut self) -> Parsed<Node> {
        // The newest node is held apart, so that a sequence of one needs no vector.
        let (mut nodes, mut last, mut after_atom) = (Vec::new(), Node::Empty, false);
        loop {
            self.skip_ignored()?;
            if matches!(self.peek(), None | Some(b'|' | b')')) {
                break;
            }
            let start = self.at;
            let atom = match self.plain_text() {
                Some(text) => text,
                None => match self.atom(std::mem::take(&mut after_atom), matches!(last, Node::Literal { .. }))? {
                    Some(atom) => atom,
                    None => continue,
                },
            };
            let end = self.at;
            let node = if self.is_linear {
                self.check_linear(&atom)?;
                self.quantified(atom, start).and_then(|node| self.check_linear(&node).map(|()| node))
            } else {
                self.quantified(atom, start)
            };
            after_atom = self.at == end && self.pattern[start] != b'^';
            match (&mut last, node?) {
                (_, Node::Empty) => {}
                (Node::Literal { characters, fold }, Node::Literal { characters: more, fold: same })
                    if characters.end == more.start && *fold == same =>
                {
                    characters.end = more.end;
                }
                (Node::Empty, node) => last = node,
                (_, node) => nodes.push(std::mem::replace(&mut last, node)),
            }
        }
        if nodes.is_empty() {
            return Ok(last);
        }
        nodes.push(last);
        Ok(Node::Sequence(nodes))
    }

    /// Reads at once a stretch of letters and the like, short of any that a quantifier may apply to.
    #[inline]
    fn plain_text(&mut self) -> Option<Node> {
        let end = self.scan(self.at, |byte| byte.is_ascii_alphanumeric() || b"_:=,;<>/-\"'!@%&".contains(&byte));
        let is_whole = matches!(self.pattern.get(end), None | Some(b'|' | b')' | b'\\' | b'[' | b'$' | b'.'));
        let text =
            self.pattern.get(self.at..end.checked_sub(usize::from(!is_whole))?).filter(|text| !text.is_empty())?;
        let start = self.tree.characters.len() as u32;
        self.tree.characters.extend(text.iter().map(|&byte| CodePoint::from(byte)));
        self.at += text.len();
        Some(Node::Literal { characters: start..start + text.len() as u32, fold: self.fold() })
    }

    /// Gives `None` for `(?i)` and the like, which nothing can quantify.
    fn atom(&mut self, after_atom: bool, after_literal: bool) -> Parsed<Option<Node>> {
        let code = self.next_character();
        let multiline = self.flags.multiline;
        Ok(Some(match u8::try_from(code) {
            Ok(b'(') => return self.group(),
            Ok(b'[') => self.bracketed()?,
            Ok(b'\\') => self.escape()?,
            Ok(b'.') => Node::Any { newline: self.flags.single_line },
            Ok(b'^') => Node::Assert(if multiline { Assertion::LineStart } else { Assertion::Caret }),
            Ok(b'$') => Node::Assert(if multiline { Assertion::LineEnd } else { Assertion::EndOrFinalNewline }),
            Ok(b'*' | b'+' | b'?') => return self.fail("Quantifier follows nothing"),
            Ok(b'{') => {
                let after_escape = matches!(self.pattern[..self.at - 1], [.., b'\\', letter] if letter.is_ascii_alphabetic())
                    && !self.pattern[..self.at - 2].ends_with(b"\\\\");
                if after_escape || (after_atom || after_literal) && self.flags.strict {
                    return self.fail("Unescaped left brace in regex is illegal here");
                } else if after_atom || after_literal {
                    self.warn("Unescaped left brace in regex is passed through");
                }
                self.literal(&[code])
            }
            Ok(byte @ (b']' | b'}')) if after_literal && self.flags.strict => {
                self.warn(format!("Unescaped literal '{}'", char::from(byte)));
                self.literal(&[code])
            }
            _ => self.literal(&[code]),
        }))
    }

    fn literal(&mut self, codes: &[CodePoint]) -> Node {
        let characters = &mut self.tree.characters;
        if characters.is_empty() {
            characters.reserve((self.pattern.len() - self.at + codes.len()).min(32));
        }
        let start = characters.len() as u32;
        characters.extend_from_slice(codes);
        self.tree.features.unicode |= codes.iter().any(|&code| code > 0xFF);
        Node::Literal { characters: start..characters.len() as u32, fold: self.fold() }
    }

    #[inline]
    fn fold(&self) -> Option<Charset> {
        self.flags.ignore_case.then_some(self.flags.charset)
    }

    /// Applies the quantifier, if one follows the atom that began at `start`.
    fn quantified(&mut self, atom: Node, start: usize) -> Parsed<Node> {
        self.skip_ignored()?;
        let (min, max) = match self.peek() {
            Some(b'*') if self.is_wildcard => return self.refuse_in_wildcard(self.at + 1, b"quantifier '*'"),
            Some(b'*') => (0, UNLIMITED),
            Some(b'+') => (1, UNLIMITED),
            Some(b'?') => (0, 1),
            Some(b'{') if let Some(braces) = self.braces(self.at) => {
                let bounds = (self.bound(braces.min)?.unwrap_or(0), self.bound(braces.max)?.unwrap_or(UNLIMITED));
                self.at = braces.end - 1;
                bounds
            }
            _ => return Ok(atom),
        };
        self.at += 1;
        self.skip_ignored()?;
        let is_idle = advice::takes_nothing(&atom);
        self.has_idle_repeat |= (is_idle || matches!(atom, Node::Recurse(_))) && min <= max;
        if min > max {
            self.warn("Quantifier {n,m} with n > m can't match");
        } else if max > MAX_REPEAT / 3 && is_idle {
            self.warn([&self.pattern[start..self.at], b" matches null string many times"].concat());
        }
        let lazy = self.eat(b'?');
        if lazy && min == max {
            self.warn("Useless use of greediness modifier '?'");
        }
        let possessive = !lazy && self.eat(b'+');
        self.skip_ignored()?;
        if matches!(self.peek(), Some(b'*' | b'+' | b'?')) || self.braces(self.at).is_some() {
            self.at += 1;
            return self.fail("Nested quantifiers");
        }
        let body = Box::new(atom);
        if min > max {
            // The body stays, since a recursion may still call a group in it.
            return Ok(Node::Sequence(vec![Node::Fail, Node::Repeat { body, min: 0, max: 0, greedy: true }]));
        }
        let repeat = Node::Repeat { body, min, max, greedy: !lazy };
        Ok(if possessive { Node::Atomic(Box::new(repeat)) } else { repeat })
    }

    /// Recognises `{n}`, `{n,}`, `{,m}` or `{n,m}` at `at`.
    fn braces(&self, at: usize) -> Option<Braces> {
        let number = |at| {
            let start = self.scan(at, is_blank);
            let end = self.scan(start, |byte| byte.is_ascii_digit());
            (start..end, self.scan(end, is_blank))
        };
        if self.pattern.get(at) != Some(&b'{') {
            return None;
        }
        let (min, next) = number(at + 1);
        let (max, next) = if self.pattern.get(next) == Some(&b',') { number(next + 1) } else { (min.clone(), next) };
        let is_valid = self.pattern.get(next) == Some(&b'}') && !(min.is_empty() && max.is_empty());
        is_valid.then_some(Braces { min, max, end: next + 1 })
    }

    fn bound(&mut self, digits: std::ops::Range<usize>) -> Parsed<Option<u32>> {
        if digits.is_empty() {
            return Ok(None);
        }
        self.at = digits.start;
        match self.number() {
            _ if digits.len() > 1 && self.pattern[digits.start] == b'0' => self.fail("Invalid quantifier in {,}"),
            Some(number) if number <= MAX_REPEAT => Ok(Some(number)),
            _ => self.fail(format!("Quantifier in {{,}} bigger than {MAX_REPEAT}")),
        }
    }

    /// Skips `(?#...)`, and white space and comments under `/x`.
    #[inline(always)]
    fn skip_ignored(&mut self) -> Parsed<()> {
        if self.flags.extended || self.rest().starts_with(b"(?#") { self.skip_comments() } else { Ok(()) }
    }

    #[inline(never)]
    fn skip_comments(&mut self) -> Parsed<()> {
        while self.at < self.pattern.len() {
            let (code, next) = text::decode(self.pattern, self.at, self.utf8);
            if self.eat_all(b"(?#") {
                self.at = self.scan(self.at, |byte| byte != b')');
                if !self.eat(b')') {
                    return self.fail_unmarked("Sequence (?#... not terminated");
                }
            } else if self.flags.extended && self.peek() == Some(b'#') {
                self.skip_line_comment(Within::Pattern);
            } else if self.flags.extended && unicode::is_pattern_space(code) {
                self.at = next;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Skips from a `#` to after the end of its line.
    fn skip_line_comment(&mut self, within: Within) {
        let end = self.scan(self.at, |byte| byte != b'\n');
        if self.flags.enhanced {
            self.warn_of_doubtful_comment(end, within);
        }
        self.at = end;
        self.tree.features.ends_in_comment |= !self.eat(b'\n');
    }

    /// Looks for a sign that the `#` was meant literally.
    fn warn_of_doubtful_comment(&mut self, end: usize, within: Within) {
        let (pattern, start) = (self.pattern, self.at);
        let text = self.scan(start, |byte| byte == b'#');
        let stands_apart =
            (start == 0 || is_blank(pattern[start - 1])) && pattern.get(text).is_none_or(u8::is_ascii_whitespace);
        if text == start + 1 && !stands_apart {
            self.at = text;
            return self.warn(
                "Did you mean this to be a comment?\nIf so, to silence this message add blanks like so: \" # \"\n",
            );
        }
        let is_quoted = |at: usize| match pattern[at - 1] {
            quote @ (b'"' | b'\'') => pattern.get(at + 1) == Some(&quote),
            before => before == b'\\',
        };
        let in_brackets = within == Within::Brackets;
        let is_suspect = |at: &usize| (pattern[*at] == b'#' || in_brackets && pattern[*at] == b']') && !is_quoted(*at);
        if let Some(suspect) = (text..end).find(is_suspect) {
            self.at = suspect + 1;
            let what = if pattern[suspect] == b'#' { "second '#'" } else { "']'" };
            self.warn(format!(
                "Did you mean to have a {what} in your comment?\nIf so, escape with '\\' or quote with \" or ' to silence this message\n"
            ));
        }
    }
    fn check_references(&self) -> Parsed<()> {
        for (reference, at) in &self.references {
            match reference {
                Reference::Number(number) if *number > self.tree.group_count => {
                    return self.fail_at(*at, "Reference to nonexistent group");
                }
                Reference::Name(_) if self.tree.groups(reference).is_empty() => {
                    return self.fail_at(*at, "Reference to nonexistent named group");
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_lookbehinds(&mut self) -> Parsed<()> {
        let mut experimental = None;
        let too_long = self.tree.root.find(&mut |node| {
            let Node::Look { behind: true, negated, body } = node else { return None };
            let width = self.tree.width(body);
            if width.min != width.max && body.has(|node| matches!(node, Node::Group { .. })) {
                experimental = Some(if *negated { "negative" } else { "positive" });
            }
            (width.max > MAX_LOOKBEHIND).then_some(())
        });
        if too_long.is_some() {
            return self.fail_unmarked(format!("Lookbehind longer than {MAX_LOOKBEHIND} not implemented"));
        }
        if let Some(sign) = experimental {
            let message = format!("Variable length {sign} lookbehind with capturing is experimental");
            self.warn_as(WarningKind::VariableLookbehind, message);
        }
        Ok(())
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.pattern.get(self.at).copied()
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.pattern[self.at..]
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn eat_all(&mut self, bytes: &[u8]) -> bool {
        let found = self.rest().starts_with(bytes);
        self.at += if found { bytes.len() } else { 0 };
        found
    }

    /// There must be one.
    #[inline]
    fn next_character(&mut self) -> CodePoint {
        let code;
        (code, self.at) = text::decode(self.pattern, self.at, self.utf8);
        code
    }

    /// Steps over a character, if there is one, so that a diagnostic points after it.
    fn pass_character(&mut self) {
        if self.at < self.pattern.len() {
            self.next_character();
        }
    }

    /// The first offset from `at` whose byte fails `test`.
    fn scan(&self, at: usize, test: impl Fn(u8) -> bool) -> usize {
        at + self.pattern[at..].iter().take_while(|&&byte| test(byte)).count()
    }

    fn skip_blanks(&mut self) {
        self.at = self.scan(self.at, is_blank);
    }

    /// Reads decimal digits, saturating.
    fn number(&mut self) -> Option<u32> {
        let digits = &self.pattern[self.at..self.scan(self.at, |byte| byte.is_ascii_digit())];
        self.at += digits.len();
        digits
            .iter()
            .map(|digit| u32::from(digit - b'0'))
            .reduce(|sum, digit| sum.saturating_mul(10).saturating_add(digit))
    }

    fn marked(&self, at: usize, message: &[u8]) -> Diagnostic {
        let (before, after) = self.pattern.split_at(at);
        Diagnostic([message, b" in regex; marked by <-- HERE in m/", before, b" <-- HERE ", after, b"/"].concat())
    }

    fn fail<T>(&self, message: impl AsRef<[u8]>) -> Parsed<T> {
        self.fail_at(self.at, message)
    }

    fn fail_at<T>(&self, at: usize, message: impl AsRef<[u8]>) -> Parsed<T> {
        Err(self.marked(at, message.as_ref()))
    }

    fn unmarked(&self, message: &[u8]) -> Diagnostic {
        let (shown, more) = if self.pattern.len() > 127 { (&self.pattern[..117], "...") } else { (self.pattern, "") };
        Diagnostic([message, b" in regex m/", shown, more.as_bytes(), b"/"].concat())
    }

    fn fail_unmarked<T>(&self, message: impl AsRef<[u8]>) -> Parsed<T> {
        Err(self.unmarked(message.as_ref()))
    }

    fn warn_at(&mut self, at: usize, message: impl AsRef<[u8]>) {
        let here = std::mem::replace(&mut self.at, at);
        self.warn(message);
        self.at = here;
    }

    /// A warning that does not quote the pattern.
    fn warn_plainly(&mut self, kind: WarningKind, message: impl Into<Vec<u8>>) {
        if !self.is_rereading {
            self.resolver.warn(Warning { kind, text: Diagnostic(message.into()) });
        }
    }

    fn warn(&mut self, message: impl AsRef<[u8]>) {
        self.warn_as(WarningKind::Regexp, message);
    }

    fn warn_as(&mut self, kind: WarningKind, message: impl AsRef<[u8]>) {
        if !self.is_rereading && self.resolver.wants(kind) {
            let text = self.marked(self.at, message.as_ref());
            self.resolver.warn(Warning { kind, text });
        }
    }
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
