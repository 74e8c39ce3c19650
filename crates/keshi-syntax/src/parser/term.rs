//! Terms, and the subscripts and arrows that follow them.

use super::interpolate::Quoting;
use super::*;

/// What a term ends with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum After {
    Subscript,
    Other,
}

impl Parser<'_> {
    pub(super) fn term(&mut self, mark: Mark) -> Parse {
        let first = self.at(0);
        let mut is_subscripted = false;
        let term = if let Some(word) = self.word_at(self.input.position) {
            is_subscripted = word.keyword == Keyword::Qw;
            self.word_term(word, mark)?
        } else {
            self.looked_ahead = 0;
            self.settle_line();
            match first {
                b'$' | b'@' | b'%' | b'*' => self.variable(Quoting::Code)?,
                b'&' if self.at(1) != b'&' => self.ampersand_call(mark)?,
                b'(' => {
                    is_subscripted = true;
                    self.eat(b'(');
                    let items = self.items_until(b')')?;
                    self.node(Kind::List(items), mark)
                }
                b'[' => {
                    self.eat(b'[');
                    let items = self.items_until(b']')?;
                    self.node(Kind::AnonymousArray(items), mark)
                }
                b'{' => {
                    self.eat(b'{');
                    let mut items = self.list()?;
                    self.eat(b';');
                    items = self.close_items(items, b'}')?;
                    self.node(Kind::AnonymousHash(items), mark)
                }
                b'0'..=b'9' => self.number(mark)?,
                b'.' if self.at(1).is_ascii_digit() => self.number(mark)?,
                b'"' => self.quote(Keyword::Qq, self.input.position, mark)?,
                b'\'' => self.quote(Keyword::Q, self.input.position, mark)?,
                b'`' => self.quote(Keyword::Qx, self.input.position, mark)?,
                b'/' => self.quote(Keyword::Match, self.input.position, mark)?,

                b'<' => self.angle_term(mark)?,
                _ => return self.syntax_error(),
            }
        };
        if is_subscripted && self.peek() == b'[' && matches!(self.kind(term), Kind::List(_)) {
            let indices = self.slice_keys(b'[')?;
            let slice = self.node(Kind::ListSlice { list: term, indices }, mark);
            return self.postfix(slice, After::Subscript, Quoting::Code);
        }
        let after = if first != b'(' && self.is_element(term) { After::Subscript } else { After::Other };
        self.postfix(term, after, Quoting::Code)
    }

    pub(super) fn is_element(&self, id: NodeId) -> bool {
        matches!(self.kind(id), Kind::ArrayElement { .. } | Kind::HashElement { .. } | Kind::GlobSlot { .. })
    }

    /// Parses arrows and subscripts. After a subscript, the arrow before another may be left out.
    pub(super) fn postfix(&mut self, mut term: NodeId, mut after: After, quoting: Quoting) -> Parse {
        loop {
            let next = if quoting == Quoting::Code { self.peek() } else { self.at(0) };
            let has_arrow = next == b'-' && self.at(1) == b'>';
            if quoting != Quoting::Code && !self.continues_variable(quoting) {
                return Ok(term);
            }
            if has_arrow {
                self.take(TokenKind::Operator, 2);
                self.check_arrow_operand(term)?;
                if self.at(0) != b'('
                    && let Some(word) = self.take_bareword(term)
                    && self.has_hint(crate::pragmas::hint::STRICT_REFS)
                    && let open @ (b'[' | b'{') = self.peek()
                {
                    let (name, kind) = (self.name(word), if open == b'[' { "an ARRAY" } else { "a HASH" });
                    return self
                        .fatal(&format!("Can't use bareword (\"{name}\") as {kind} ref while \"strict refs\" in use"));
                }
            } else if after != After::Subscript || !matches!(next, b'[' | b'{' | b'(') {
                return Ok(term);
            }
            self.deepen()?;
            after = After::Subscript;
            let kind = match self.peek() {
                b'[' => {
                    let array = self.arrow_target(Sigil::Array, term);
                    Kind::ArrayElement { array, index: self.index()? }
                }
                b'{' => {
                    let hash = self.arrow_target(Sigil::Hash, term);
                    Kind::HashElement { hash, key: self.key()? }
                }
                b'(' => {
                    // `use strict` lets a constant name a sub.
                    let callee = match self.kind(term) {
                        Kind::String(name)
                            if self.has_hint(hint::STRICT_REFS)
                                && name.bytes.first().is_some_and(u8::is_ascii_alphabetic) =>
                        {
                            self.named_global(Sigil::Code, &name.to_unicode(), self.mark_of(term))
                        }
                        _ => self.wrap(Kind::Deref(Sigil::Code, term), term),
                    };
                    Kind::Call { callee, arguments: Some(self.optional_arguments()?) }
                }
                _ => {
                    let kind = self.after_arrow(term)?;
                    after = if let Kind::GlobSlot { .. } = kind { After::Subscript } else { After::Other };
                    if quoting != Quoting::Code {
                        return Ok(self.wrap(kind, term));
                    }
                    kind
                }
            };
            term = self.wrap(kind, term);
            self.check_field(term)?;
        }
    }

    /// What an arrow reaches from `term`. A quoted name stands for the package variable, even under `strict refs`.
    fn dereference(&mut self, sigil: Sigil, term: NodeId) -> Kind {
        let is_bareword = self.function.barewords.iter().rev().take(4).any(|bareword| bareword.0 == term);
        let name = match self.kind(term) {
            Kind::String(text) if !is_bareword => text.to_unicode(),
            _ => return Kind::Deref(sigil, term),
        };
        if !name.starts_with(char::is_alphabetic) || name.contains('\'') {
            return Kind::Deref(sigil, term);
        }
        let (word, mark) = (self.words.intern(&name), self.mark_of(term));
        self.check_strict_variable(sigil, word, mark);
        let full = self.qualify(word);
        Kind::Global(sigil, self.symbol(sigil, full, Mention::Deliberate, mark))
    }

    fn arrow_target(&mut self, sigil: Sigil, term: NodeId) -> NodeId {
        let kind = self.dereference(sigil, term);
        self.wrap(kind, term)
    }

    /// Parses a method call or a postfix dereference.
    fn after_arrow(&mut self, term: NodeId) -> Parse<Kind> {
        let mark = self.mark();
        if self.looking_at("$#*") {
            self.take(TokenKind::Operator, 3);
            return Ok(Kind::LastIndex(self.arrow_target(Sigil::Array, term)));
        }
        match (Sigil::from_byte(self.at(0)), self.at(1)) {
            (Some(sigil), b'*') => {
                self.take(TokenKind::Operator, 2);
                if sigil != Sigil::Code {
                    return Ok(self.dereference(sigil, term));
                }
                return Ok(Kind::Call { callee: self.arrow_target(sigil, term), arguments: None });
            }
            (Some(sigil @ (Sigil::Array | Sigil::Hash)), open @ (b'[' | b'{')) => {
                self.take(TokenKind::Operator, 1);
                let container = self.arrow_target(if open == b'[' { Sigil::Array } else { Sigil::Hash }, term);
                return Ok(Kind::Slice { container, keys: self.slice_keys(open)?, pairs: sigil == Sigil::Hash });
            }
            (Some(Sigil::Glob), b'{') => {
                self.take(TokenKind::Operator, 1);
                let glob = self.arrow_target(Sigil::Glob, term);
                return Ok(Kind::GlobSlot { glob, slot: self.key()? });
            }
            (Some(Sigil::Code), _) => {
                self.take(TokenKind::Operator, 1);
                let name = self.expect_name()?;
                let callee = self.resolve(Sigil::Code, name, mark)?;
                let mut arguments = vec![self.in_scalar_context(term)];
                arguments.extend(self.optional_arguments()?);
                return Ok(Kind::Call { callee, arguments: Some(arguments) });
            }
            _ => {}
        }
        let method = if self.at(0) == b'$' {
            self.plain_variable()?
        } else {
            let name = self.expect_name()?;
            self.string(&self.name(name), mark)
        };
        Ok(Kind::MethodCall { invocant: term, method, arguments: self.optional_arguments()? })
    }

    /// Parses `(LIST)` if it comes next.
    pub(super) fn optional_arguments(&mut self) -> Parse<Vec<NodeId>> {
        if self.eat(b'(') { self.items_until(b')') } else { Ok(Vec::new()) }
    }

    /// Parses `[EXPR]`.
    pub(super) fn index(&mut self) -> Parse {
        self.expect(b'[')?;
        let index = self.expression()?;
        self.close(b']')?;
        Ok(index)
    }

    /// Parses `{EXPR}` for one element.
    pub(super) fn key(&mut self) -> Parse {
        let key = self.braced_keys()?;
        let Kind::List(parts) = self.kind(key) else { return Ok(key) };
        if parts.len() < 2 {
            return Ok(key);
        }
        let (parts, mark) = (parts.clone(), self.mark_of(key));
        if !self.has(Feature::Multidimensional) {
            self.error_behind("Multidimensional hash lookup is disabled");
        }
        let mut arguments = vec![self.named_global(Sigil::Scalar, ";", mark)];
        arguments.extend(parts);
        Ok(self.call_builtin(Builtin::Join, arguments, mark))
    }

    fn braced_keys(&mut self) -> Parse {
        self.expect(b'{')?;
        if self.outer_inputs.is_empty() {
            self.statement_line = u32::MAX;
        }
        let mark = self.mark();
        let start = self.input.position;
        let word = start + usize::from(self.at(0) == b'-');
        if self.starts_identifier(word) {
            let end = self.identifier_end(word);
            if self.byte(self.run_end(end, input::is_space)) == b'}' {
                self.take_to(TokenKind::Word, end);
                let text = self.source_text(self.input.bytes[start..end].to_vec());
                let key = self.node(Kind::String(text), mark);
                self.eat(b'}');
                return Ok(key);
            }
        }
        let key = self.expression()?;
        self.eat(b';');
        self.close(b'}')?;
        Ok(key)
    }

    pub(super) fn slice_keys(&mut self, open: u8) -> Parse {
        if open == b'{' {
            return self.braced_keys();
        }
        let mark = self.mark();
        self.expect(b'[')?;
        if self.peek() == b']' && Sigil::from_byte(self.byte(self.token_before)).is_some() {
            return self.syntax_error();
        }
        let items = self.items_until(b']')?;
        Ok(if let [only] = items[..] { only } else { self.node(Kind::List(items), mark) })
    }

    /// Parses `&name` or `&$code`, with or without arguments. No prototype applies.
    fn ampersand_call(&mut self, mark: Mark) -> Parse {
        let callee = self.plain_variable()?;
        let arguments = if self.peek() == b'(' { Some(self.optional_arguments()?) } else { None };
        let shares_arguments = arguments.is_none();
        let call = self.node(Kind::Call { callee, arguments }, mark);
        Ok(if shares_arguments { self.note_argument_use(call) } else { call })
    }
}
