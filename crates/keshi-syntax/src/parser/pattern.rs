//! `m//`, `qr//`, `s///`, and their binding to a target with `=~`.

use super::interpolate::Quoting;
use super::quote::Quoted;
use super::*;

impl Parser<'_> {
    pub(super) fn match_operator(&mut self, is_quote: bool, start: usize, mark: Mark) -> Parse {
        let Some(quoted) = self.delimited(Contents::Pattern) else {
            return self.fatal_at("Search pattern not terminated", mark.line);
        };
        let mut modifiers = self.modifiers(if is_quote { "msixnpodlua" } else { "msixnpodluagc" }, start);
        self.finish_token(TokenKind::Quote, start);
        if modifiers.contains('c') && !modifiers.contains('g') {
            self.warn(Category::Regexp, "Use of /c modifier is meaningless without /g");
        }
        if quoted.open == b'?' && !is_quote {
            modifiers.push('?');
        }
        let pattern = self.pattern(quoted, &modifiers)?;
        if is_quote {
            // The code of a `qr` object shows to `caller` as an anonymous sub.
            for block in &pattern.code_blocks {
                if let Kind::Closure(sub) = self.kind_mut(*block)
                    && let Some(sub) = Rc::get_mut(sub)
                {
                    sub.kind = SubKind::Anonymous;
                }
            }
        }
        let kind = if is_quote {
            Kind::QuoteRegex(pattern)
        } else {
            Kind::Match { target: self.unbound_target(mark), pattern }
        };
        Ok(self.node(kind, mark))
    }

    /// Reads both parts of `s///` or `tr///`.
    pub(super) fn two_parts(&mut self, operation: &str, contents: Contents, mark: Mark) -> Parse<(Quoted, Quoted)> {
        let width = self.wide_character(self.input.position).map_or(1, char::len_utf8);
        let Some(first) = self.delimited(contents) else {
            return self.fatal_at(&format!("{operation} pattern not terminated"), mark.line);
        };
        if first.is_bracketed {
            self.find_delimiter();
        } else {
            self.input.position -= width;
        }
        match self.delimited(Contents::String) {
            Some(second) => Ok((first, second)),
            None => self.fatal_at(&format!("{operation} replacement not terminated"), mark.line),
        }
    }

    pub(super) fn substitution(&mut self, start: usize, mark: Mark) -> Parse {
        let (first, second) = self.two_parts("Substitution", Contents::Pattern, mark)?;
        let modifiers = self.modifiers("msixnpodluagcer", start);
        self.finish_token(TokenKind::Quote, start);
        if modifiers.contains('c') {
            self.warn(Category::Regexp, "Use of /c modifier is meaningless in s///");
        }
        let pattern = self.pattern(first, &modifiers.replace('e', ""))?;
        let (inner, evaluations) = (second.mark, modifiers.matches('e').count());
        let mut replacement = match (evaluations, second.open) {
            (0, b'\'') => self.single_quoted(second, inner),
            (0, _) => self.interpolated(second, Quoting::Replacement, inner),
            _ => self.replacement_code(second),
        }?;
        for _ in 1..evaluations {
            let scope = self.eval_scope();
            replacement = self.node(Kind::EvalString { code: replacement, bytes: false, scope }, inner);
        }
        let target = self.unbound_target(mark);
        Ok(self.node(Kind::Substitute { target, pattern, replacement }, mark))
    }

    fn replacement_code(&mut self, quoted: Quoted) -> Parse {
        let (mark, line) = (quoted.mark, self.statement_line);
        let statements = self.within(quoted.into_input(), |parser| {
            let statements = parser.scoped(Self::statements)?;
            match parser.peek() {
                _ if parser.is_at_end() => Ok(statements),
                b'}' => parser.fatal("Bad evalled substitution pattern"),
                _ => parser.syntax_error(),
            }
        })?;
        self.statement_line = line;

        let block = self.node(Kind::Block(statements), mark);
        Ok(self.node(Kind::Do(block), mark))
    }

    fn modifiers(&mut self, allowed: &str, start: usize) -> String {
        let mut modifiers = String::new();
        while self.at(0).is_ascii_alphanumeric() {
            let letter = char::from(self.at(0));
            self.input.position += 1;
            let character_set =
                modifiers.chars().find(|other| "dlua".contains(*other)).filter(|_| "dlua".contains(letter));
            let problem = match character_set {
                _ if !allowed.contains(letter) => format!("Unknown regexp modifier \"/{letter}\""),
                Some(other) if other != letter => {
                    format!("Regexp modifiers \"/{other}\" and \"/{letter}\" are mutually exclusive")
                }
                Some('a') if modifiers.matches('a').count() > 1 => {
                    "Regexp modifier \"/a\" may appear a maximum of twice".into()
                }
                Some('d' | 'l' | 'u') => format!("Regexp modifier \"/{letter}\" may not appear twice"),
                _ => {
                    modifiers.push(letter);
                    continue;
                }
            };
            self.error_before(&problem, start);
        }
        modifiers
    }

    fn pattern(&mut self, quoted: Quoted, modifiers: &str) -> Parse<Box<Pattern>> {
        let quoting = Quoting::Pattern { is_extended: modifiers.contains('x'), is_raw: quoted.open == b'\'' };
        let pieces = self.pieces(quoted, quoting)?;
        let line = self.line();
        if let [only] = pieces.parts[..]
            && let Kind::String(text) = &self.function.nodes[only.0 as usize].kind
        {
            self.host.check_pattern(text, modifiers, Place { site: &self.site, line })?;
        }
        let modifiers = self.words.intern(modifiers);
        let modifiers = self.name(modifiers);
        let (parts, code_blocks) = (pieces.parts, pieces.code_blocks);
        let is_constant = parts.iter().all(|part| matches!(self.kind(*part), Kind::String(_)));
        let scope = if is_constant { None } else { self.pattern_scope() };
        Ok(Box::new(Pattern { parts, code_blocks, modifiers, is_expression: false, scope }))
    }

    fn pattern_scope(&mut self) -> Option<Rc<EvalScope>> {
        self.has_hint(crate::pragmas::hint::RE_EVAL).then(|| self.eval_scope())
    }

    /// `$_`, with an empty span by which `=~` knows that it may replace it.
    pub(super) fn unbound_target(&mut self, mark: Mark) -> NodeId {
        let topic = self.topic(mark);
        self.function.nodes[topic.0 as usize].span.end = mark.offset;
        topic
    }

    pub(super) fn is_unbound(&self, id: NodeId) -> bool {
        let (Kind::Match { target, .. } | Kind::Substitute { target, .. } | Kind::Transliterate { target, .. }) =
            self.kind(id)
        else {
            return false;
        };
        let span = self.function.nodes[target.0 as usize].span;
        span.start == span.end && matches!(self.kind(*target), Kind::Global(..))
    }

    /// The pattern of a literal match, or else the expression as a pattern.
    pub(super) fn take_pattern(&mut self, id: NodeId) -> Box<Pattern> {
        if self.is_unbound(id)
            && matches!(self.kind(id), Kind::Match { .. })
            && let Kind::Match { pattern, .. } = std::mem::replace(self.kind_mut(id), Kind::List(Vec::new()))
        {
            return pattern;
        }
        let scope = self.pattern_scope();
        Box::new(Pattern { parts: vec![id], code_blocks: Vec::new(), modifiers: "".into(), is_expression: true, scope })
    }

    /// Parses the right side of `=~` or `!~`.
    pub(super) fn bind_pattern(&mut self, left: NodeId, negated: bool) -> Parse {
        let right = self.operand(Level::Power)?;
        let mut kind = match self.is_unbound(right) {
            true => std::mem::replace(self.kind_mut(right), Kind::List(Vec::new())),
            false => Kind::Match { target: left, pattern: self.take_pattern(right) },
        };
        let (modifies, copies) = match &kind {
            Kind::Substitute { pattern, .. } => (true, pattern.modifiers.contains('r').then_some("s///r")),
            Kind::Transliterate { table, .. } => (!table.only_counts(), table.returns_copy.then_some("tr///r")),
            _ => (false, None),
        };
        if let Kind::Match { target, .. } | Kind::Substitute { target, .. } | Kind::Transliterate { target, .. } =
            &mut kind
        {
            *target = left;
        }
        let node = self.wrap(kind, left);
        let operation = self.describe(node);
        self.check_bound(left, operation);
        match copies {
            Some(form) if negated => self.error(&format!("Using !~ with {form} doesn't make sense")),
            None if modifies => self.check_scalar_target(left, operation),
            _ => {}
        }
        Ok(if negated { self.negated(node) } else { node })
    }
}
