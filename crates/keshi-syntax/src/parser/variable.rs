//! Variables and prefix dereferences, in code and in strings. See perldata and perlref.

use super::interpolate::Quoting;
use super::term::After;
use super::*;

/// What follows a sigil.
#[derive(Clone, Copy)]
enum Head {
    Name(Word),
    /// `${name}`, which in a string takes no subscript.
    Braced(Word),
    /// `${name[0]}`: the closing brace comes after the subscripts.
    Open(Word),
    Reference(NodeId),
}

/// How a name follows its sigil.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    Bare,
    /// As in `${name}`.
    Braced,
}

impl Parser<'_> {
    /// Parses a variable with its first subscript. In a string, it parses all the subscripts.
    pub(super) fn variable(&mut self, quoting: Quoting) -> Parse {
        let mark = self.mark_here();
        let start = self.input.position;
        if self.looking_at("$#") && (self.starts_name(start + 2) || matches!(self.at(2), b'{' | b'$' | b'+' | b'-')) {
            let head = self.head_after(2)?;
            let array = self.variable_of(Sigil::Array, head, mark)?;
            return Ok(self.node(Kind::LastIndex(array), mark));
        }
        let sigil = Sigil::from_byte(self.at(0)).unwrap_or(Sigil::Scalar);
        let head = self.head_after(1)?;
        let (next, inner) = match head {
            Head::Open(_) => (self.peek(), Quoting::Code),
            _ if quoting == Quoting::Code => (self.peek(), quoting),
            Head::Braced(word) => return self.interpolated_variable(sigil, word, mark),
            _ => (if self.continues_variable(quoting) { self.at(0) } else { 0 }, quoting),
        };
        let mut node = match (sigil, next, head) {
            (Sigil::Glob, b'{', _) => {
                let glob = self.variable_of(sigil, head, mark)?;
                let slot = self.key()?;
                self.node(Kind::GlobSlot { glob, slot }, mark)
            }
            (Sigil::Scalar | Sigil::Array | Sigil::Hash, b'[' | b'{', _) => {
                if sigil == Sigil::Scalar && matches!(head, Head::Name(_)) && quoting == Quoting::Code {
                    self.check_subscript_text(start);
                }
                let open = self.input.position;
                let container = self.variable_of(if next == b'[' { Sigil::Array } else { Sigil::Hash }, head, mark)?;
                let kind = match (sigil, next) {
                    (Sigil::Scalar, b'[') => Kind::ArrayElement { array: container, index: self.index()? },
                    (Sigil::Scalar, _) => Kind::HashElement { hash: container, key: self.key()? },
                    _ => Kind::Slice { container, keys: self.slice_keys(next)?, pairs: sigil == Sigil::Hash },
                };
                let node = self.node(kind, mark);
                self.check_slice(node, open);
                self.check_field(node)?;
                node
            }
            (_, _, Head::Name(word)) if quoting != Quoting::Code => self.interpolated_variable(sigil, word, mark)?,
            _ => self.variable_of(sigil, head, mark)?,
        };
        if sigil == Sigil::Scalar && (inner != Quoting::Code || matches!(head, Head::Open(_))) {
            let after = if self.is_element(node) { After::Subscript } else { After::Other };
            node = self.postfix(node, after, inner)?;
        }
        if let Head::Open(_) = head {
            self.close(b'}')?;
        }
        Ok(node)
    }

    fn interpolated_variable(&mut self, sigil: Sigil, word: Word, mark: Mark) -> Parse {
        if sigil == Sigil::Array && self.binding(sigil, word).is_none() && self.warns(Category::Ambiguous) {
            let (name, full) = (self.name(word), self.qualify(word));
            if !scope::is_always_in_main(&name) && !self.host.has_variable(&self.words[full].name, sigil) {
                self.warn(Category::Ambiguous, &format!("Possible unintended interpolation of @{name} in string"));
            }
        }
        self.resolve(sigil, word, mark)
    }

    /// Parses a variable without any subscript.
    pub(super) fn plain_variable(&mut self) -> Parse {
        let mark = self.mark();
        let Some(sigil) = Sigil::from_byte(self.at(0)) else { return self.syntax_error() };
        match self.head_after(1)? {
            Head::Open(_) => {
                self.input.position = (mark.offset - self.input.base) as usize;
                self.open_brackets -= 1;
                if sigil != Sigil::Code {
                    return self.variable(Quoting::Code);
                }
                self.input.position += 1;
                let reference = self.block_value()?;
                Ok(self.node(Kind::Deref(sigil, reference), mark))
            }
            head => self.variable_of(sigil, head, mark),
        }
    }

    fn variable_of(&mut self, sigil: Sigil, head: Head, mark: Mark) -> Parse {
        match head {
            Head::Name(word) | Head::Braced(word) | Head::Open(word) => {
                if sigil == Sigil::Scalar
                    && let name @ ("#" | "*") = &*self.words[word].name
                {
                    let message = format!("${name} is no longer supported as of Perl 5.30");
                    return self.fatal(&message);
                }
                self.resolve(sigil, word, mark)
            }
            Head::Reference(reference) => Ok(self.node(Kind::Deref(sigil, reference), mark)),
        }
    }

    /// Reads a sigil of this length and what follows it.
    fn head_after(&mut self, length: usize) -> Parse<Head> {
        let start = self.input.position;
        let mut position = start + length;
        if input::is_space(self.byte(position)) || self.input.bytes.get(position) == Some(&0) {
            position = self.token_after(position);
        }
        let is_reference = |parser: &Self| {
            parser.starts_name(position + 1) || matches!(parser.byte(position + 1), b'$' | b'{' | b'0'..=b'9')
        };
        match self.byte(position) {
            b'$' if is_reference(self) => {
                self.take_to(TokenKind::Sigil, position);
                self.nested(Self::plain_variable).map(Head::Reference)
            }
            b'{' => {
                let inside = self.run_end(position + 1, input::is_space);
                if let Some((word, end)) = self.simple_name(inside, Spelling::Braced)? {
                    let after = self.run_end(end, input::is_space);
                    if self.starts_name(inside)
                        && self.byte(after) == b'#'
                        && self.token_after(after) >= self.input.bytes.len()
                    {
                        self.input.position = self.input.bytes.len();
                        self.open_brackets += 1;
                        return self.syntax_error();
                    }
                    let is_word = self.starts_name(inside) || self.byte(inside) == b'^' && end > inside + 1;
                    match self.byte(after) {
                        b'}' => {
                            self.take_to(TokenKind::Variable, after + 1);
                            self.check_braced_name(
                                start,
                                if length == 2 { b'@' } else { self.byte(start) },
                                word,
                                None,
                            );
                            return Ok(Head::Braced(word));
                        }
                        b'[' | b'{' if is_word && self.words[word].keyword != Keyword::Sub => {
                            self.take_to(TokenKind::Variable, end);
                            self.open_brackets += 1;
                            self.check_braced_name(start, self.byte(start), word, Some(self.byte(after)));
                            return Ok(Head::Open(word));
                        }
                        _ => {}
                    }
                }
                self.take_to(TokenKind::Sigil, position);
                if self.byte(inside) == b'}' && !self.outer_inputs.is_empty() {
                    self.error_near("syntax error", self.last_token, inside, inside + 1);
                    return self.abort();
                }
                self.block_value().map(Head::Reference)
            }
            _ => match self.simple_name(position, Spelling::Bare)? {
                Some((word, end)) => {
                    self.take_to(TokenKind::Variable, end);
                    Ok(Head::Name(word))
                }
                // Perl ends every file with a semicolon of its own.
                None if position >= self.input.bytes.len()
                    && self.outer_inputs.is_empty()
                    && self.kind != SourceKind::Eval =>
                {
                    self.take_to(TokenKind::Variable, position);
                    Ok(Head::Name(self.words.intern(";")))
                }
                None => {
                    self.take(TokenKind::Sigil, length);
                    if !self.outer_inputs.is_empty() && !self.is_at_end() {
                        self.error("syntax error");
                        return self.abort();
                    }
                    self.syntax_error()
                }
            },
        }
    }

    /// The name of a variable that starts here, and its end.
    pub(super) fn simple_name(&mut self, start: usize, spelling: Spelling) -> Parse<Option<(Word, usize)>> {
        let is_braced = spelling == Spelling::Braced;
        let (first, second) = (self.byte(start), self.byte(start + 1));
        if self.starts_name(start)
            || first == b'\'' && self.starts_identifier(start + 1) && self.has(Feature::Apostrophe)
        {
            return Ok(Some(self.name_at(start)));
        }
        let end = match first {
            b'0'..=b'9' => {
                let end = self.run_end(start, |byte| byte.is_ascii_digit());
                if first == b'0' && end > start + 1 && (!is_braced || self.byte(end) == b'}') {
                    return self.fatal("Numeric variables with more than one digit may not start with '0'");
                }
                end
            }
            b'^' if second.is_ascii_uppercase() || b"[\\]^_?".contains(&second) => {
                let end = if is_braced { self.run_end(start + 2, input::is_word_byte) } else { start + 2 };
                let rest = String::from_utf8_lossy(&self.input.bytes[start + 2..end]);
                let name = format!("{}{rest}", char::from(second ^ 64));
                return Ok(Some((self.words.intern(&name), end)));
            }
            0xa1..=0xac | 0xae.. if !self.is_utf8() => {
                return Ok(Some((self.words.intern(&char::from(first).to_string()), start + 1)));
            }
            b'{' if is_braced => return Ok(None),
            _ if first.is_ascii_punctuation() => start + 1,
            _ => return Ok(None),
        };
        Ok(Some((self.intern_range(start, end), end)))
    }

    /// Parses a block that stands for one value, as in `@{ ... }` and `print { ... }`.
    pub(super) fn block_value(&mut self) -> Parse {
        let (line, variables) = (self.statement_line, self.function.variables.len());
        let block = self.expression_block()?;
        if !self.outer_inputs.is_empty() {
            self.statement_line = line;
        }
        let declares = self.function.variables[variables..].iter().any(|variable| variable.origin == Origin::My);
        // In a string of several lines, `caller` tells the line of the block.
        let shows_line = |node, own_line| {
            !self.outer_inputs.is_empty()
                && own_line > line
                && matches!(self.kind(node), Kind::Call { .. } | Kind::MethodCall { .. })
        };
        if let Kind::Block(statements) = self.kind(block)
            && let [Statement { node: Some(node), labels, line: own_line, .. }] = &statements[..]
            && !shows_line(*node, *own_line)
            && labels.is_empty()
            && !declares
            && !self.site.is_debugged(debug::STATEMENTS)
            && !matches!(self.kind(*node), Kind::If { .. } | Kind::Loop(_) | Kind::Foreach(_) | Kind::Try { .. })
        {
            return Ok(*node);
        }
        Ok(self.wrap(Kind::Do(block), block))
    }

    /// Parses a block in which a brace at the very start opens a hash.
    pub(super) fn expression_block(&mut self) -> Parse {
        self.peek();
        let first = self.token_after(self.input.position + 1);
        if self.byte(first) != b'{' {
            let block = self.block()?;
            self.statement_line = self.first_line_of(block);
            return Ok(block);
        }
        self.scoped(|parser| {
            let mark = parser.mark();
            parser.expect(b'{')?;
            let first = parser.expression()?;
            let first = parser.modifier(first)?;
            parser.end_statement()?;
            let mut statements = vec![Statement { is_written: true, ..parser.implied_statement(first) }];
            statements.extend(parser.statements()?);
            parser.expect(b'}')?;
            parser.statement_line = parser.mark_of(first).line;
            Ok(parser.node(Kind::Block(statements), mark))
        })
    }

    pub(super) fn first_line_of(&self, block: NodeId) -> u32 {
        match self.kind(block) {
            Kind::Block(statements) => {
                self.mark_of(statements.first().and_then(|first| first.node).unwrap_or(block)).line
            }
            _ => self.mark_of(block).line,
        }
    }
}
