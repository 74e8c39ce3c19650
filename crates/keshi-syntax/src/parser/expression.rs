//! Operators, by precedence climbing. See perlop.

use super::*;

/// Precedence, from loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    LowOr,
    LowAnd,
    Comma,
    Assign,
    Conditional,
    Range,
    Or,
    And,
    BitOr,
    BitAnd,
    Equality,
    Relation,
    Isa,
    /// The operand of a named unary operator.
    Shift,
    Add,
    Multiply,
    Bind,
    Power,
}

impl Level {
    fn tighter(self) -> Level {
        use Level::*;
        const NEXT: [Level; 18] = [
            LowAnd,
            Comma,
            Assign,
            Conditional,
            Range,
            Or,
            And,
            BitOr,
            BitAnd,
            Equality,
            Relation,
            Isa,
            Shift,
            Add,
            Multiply,
            Bind,
            Power,
            Power,
        ];
        NEXT[self as usize]
    }
}

#[derive(Clone, Copy)]
enum Operator {
    Binary(BinaryOp),
    Logical(LogicalOp),
    Assign,
    BinaryAssign(BinaryOp),
    LogicalAssign(LogicalOp),
    Comma,
    Conditional,
    Range { deferred: bool },
    Bind { negated: bool },
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parse {
        self.operand(Level::LowOr)
    }

    /// Parses an expression with no operator looser than `least`.
    pub(super) fn operand(&mut self, least: Level) -> Parse {
        self.nested(|parser| {
            let left = parser.unary()?;
            parser.operators(left, least)
        })
    }

    /// Expects a closing bracket after an expression.
    pub(super) fn close(&mut self, closer: u8) -> Parse<()> {
        if self.eat(closer) { Ok(()) } else { self.operator_expected() }
    }

    /// Parses items separated by commas, which may be none.
    pub(super) fn list(&mut self) -> Parse<Vec<NodeId>> {
        let mut items = Vec::new();
        if self.starts_term() {
            items.push(self.operand(Level::Assign)?);
            self.more_items(&mut items)?;
        }
        Ok(items)
    }

    pub(super) fn more_items(&mut self, items: &mut Vec<NodeId>) -> Parse<()> {
        while self.eat_comma() {
            if self.starts_term() {
                items.push(self.operand(Level::Assign)?);
            }
        }
        Ok(())
    }

    pub(super) fn eat_comma(&mut self) -> bool {
        let length = match self.peek() {
            b',' => 1,
            b'=' if self.at(1) == b'>' => 2,
            _ => return false,
        };
        self.take(TokenKind::Punctuation, length);
        true
    }

    /// Parses the items inside brackets, and the closing one.
    pub(super) fn items_until(&mut self, closer: u8) -> Parse<Vec<NodeId>> {
        let items = self.list()?;
        self.close_items(items, closer)
    }

    /// Inside brackets, `and` and `or` may follow a list and take it as their left operand.
    pub(super) fn close_items(&mut self, mut items: Vec<NodeId>, closer: u8) -> Parse<Vec<NodeId>> {
        if self.peek() != closer && !items.is_empty() {
            let left = if let [only] = items[..] { only } else { self.wrap(Kind::List(items.clone()), items[0]) };
            items = vec![self.operators(left, Level::LowOr)?];
        }
        if items.is_empty() { self.expect(closer) } else { self.close(closer) }?;
        Ok(items)
    }

    /// Whether a term comes next, where one is optional.
    pub(super) fn starts_term(&mut self) -> bool {
        let first = self.peek();
        let second = self.at(1);
        match first {
            b'$' | b'@' | b'"' | b'\'' | b'`' | b'\\' | b'(' | b'[' | b'{' | b'0'..=b'9' | b'/' | b'+' => true,
            // Only after `undef` is a smart match likelier than a double complement.
            b'~' => {
                second != b'~' || !self.input.bytes[self.last_token.0..].starts_with(Builtin::Undef.name.as_bytes())
            }
            b'-' => second != b'>',
            b'!' => second != b'=' && second != b'~',
            b'&' => second != b'&',
            b'%' | b'*' => second != b'=' || self.starts_identifier(self.input.position + 2),
            b'<' => second != b'=' && (second != b' ' || self.at(2) == b'*'),
            b'.' => second.is_ascii_digit(),
            _ => self.word_at(self.input.position).is_some_and(|next| {
                let is_infix = match next.keyword {
                    Keyword::End | Keyword::Data => true,
                    Keyword::X => matches!(self.byte_after(next.end), b'0'..=b'9' | b'$'),
                    keyword => keyword.is_infix(),
                };
                !is_infix || self.is_arrow_after(next.end)
            }),
        }
    }

    /// The operator that comes next, with its precedence and length.
    fn next_operator(&mut self) -> Option<(Operator, Level, usize)> {
        use BinaryOp::*;
        let first = self.peek();
        let second = self.at(1);
        let binary = |op, level, length| Some((Operator::Binary(op), level, length));
        let (op, level, length) = match (first, second) {
            (b';' | b')' | b'}' | b']', _) => return None,
            (b',', _) => return Some((Operator::Comma, Level::Comma, 0)),
            (b'=', b'>') => return Some((Operator::Comma, Level::Comma, 0)),
            (b'=', b'=') => return binary(Equal, Level::Equality, 2),
            (b'!', b'=') => return binary(NotEqual, Level::Equality, 2),
            (b'=' | b'!', b'~') => return Some((Operator::Bind { negated: first == b'!' }, Level::Bind, 2)),
            (b'=', _) => return Some((Operator::Assign, Level::Assign, 1)),
            (b'?', _) => return Some((Operator::Conditional, Level::Conditional, 1)),
            (b'~', b'~') if self.has(Feature::Smartmatch) => return binary(Smartmatch, Level::Equality, 2),
            (b'.', b'.') => {
                let deferred = self.at(2) == b'.';
                return Some((Operator::Range { deferred }, Level::Range, 2 + usize::from(deferred)));
            }
            (b'<', b'=') if self.at(2) == b'>' => return binary(Compare, Level::Equality, 3),
            (b'<', b'=') => return binary(LessEqual, Level::Relation, 2),
            (b'>', b'=') => return binary(GreaterEqual, Level::Relation, 2),
            (b'<', b'<') => (ShiftLeft, Level::Shift, 2),
            (b'>', b'>') => (ShiftRight, Level::Shift, 2),
            (b'<', _) => return binary(Less, Level::Relation, 1),
            (b'>', _) => return binary(Greater, Level::Relation, 1),
            (b'&', b'&') | (b'|', b'|') | (b'/', b'/') => {
                let (op, level) = match first {
                    b'&' => (LogicalOp::And, Level::And),
                    b'|' => (LogicalOp::Or, Level::Or),
                    _ => (LogicalOp::DefinedOr, Level::Or),
                };
                let is_assignment = self.at(2) == b'=';
                return Some(if is_assignment {
                    (Operator::LogicalAssign(op), Level::Assign, 3)
                } else {
                    (Operator::Logical(op), level, 2)
                });
            }
            (b'^', b'^') => (Xor, Level::Or, 2),
            (b'&' | b'|' | b'^', _) => {
                let (forms, level) = match first {
                    b'&' => ([BitAnd, NumericAnd, StringAnd], Level::BitAnd),
                    b'|' => ([BitOr, NumericOr, StringOr], Level::BitOr),
                    _ => ([BitXor, NumericXor, StringXor], Level::BitOr),
                };
                let form = if self.has(Feature::Bitwise) { 1 + usize::from(second == b'.') } else { 0 };
                (forms[form], level, form.max(1))
            }
            (b'*', b'*') => (Power, Level::Power, 2),
            (b'*', _) => (Multiply, Level::Multiply, 1),
            (b'/', _) => (Divide, Level::Multiply, 1),
            (b'%', _) => (Modulo, Level::Multiply, 1),
            (b'+', _) => (Add, Level::Add, 1),
            (b'-', _) => (Subtract, Level::Add, 1),
            (b'.', _) => (Concat, Level::Add, 1),
            (b'x', _) if second.is_ascii_digit() || !input::is_word_byte(second) => (Repeat, Level::Multiply, 1),
            _ => {
                let next = self.word_at(self.input.position)?;
                let length = next.end - self.input.position;
                return match next.keyword {
                    Keyword::And => Some((Operator::Logical(LogicalOp::And), Level::LowAnd, length)),
                    Keyword::Or => Some((Operator::Logical(LogicalOp::Or), Level::LowOr, length)),
                    Keyword::Xor => binary(Xor, Level::LowOr, length),
                    Keyword::Eq => binary(StringEqual, Level::Equality, length),
                    Keyword::Ne => binary(StringNotEqual, Level::Equality, length),
                    Keyword::Cmp => binary(StringCompare, Level::Equality, length),
                    Keyword::Lt => binary(StringLess, Level::Relation, length),
                    Keyword::Gt => binary(StringGreater, Level::Relation, length),
                    Keyword::Le => binary(StringLessEqual, Level::Relation, length),
                    Keyword::Ge => binary(StringGreaterEqual, Level::Relation, length),
                    Keyword::Isa => binary(Isa, Level::Isa, length),
                    Keyword::X => binary(Repeat, Level::Multiply, length),
                    _ => None,
                };
            }
        };
        if self.at(length) == b'=' {
            Some((Operator::BinaryAssign(op), Level::Assign, length + 1))
        } else {
            binary(op, level, length)
        }
    }

    /// Applies to `left` the operators that follow it, down to `least`.
    pub(super) fn operators(&mut self, mut left: NodeId, least: Level) -> Parse {
        while let Some((operator, level, length)) = self.next_operator().filter(|next| next.1 >= least) {
            if length > 0 {
                self.take(TokenKind::Operator, length);
                self.check_operator_text();
            }
            self.deepen()?;
            let mark = self.mark_of(left);
            let kind = match operator {
                Operator::Comma => {
                    let mut items = vec![left];
                    self.more_items(&mut items)?;
                    Kind::List(items)
                }
                Operator::Binary(op) if matches!(level, Level::Equality | Level::Relation) => {
                    self.comparison(left, op, level)?
                }
                Operator::Binary(op) => {
                    let right = self.operand(level.tighter())?;
                    if op == BinaryOp::Isa {
                        self.take_bareword(right);
                        if self.next_operator().is_some_and(|next| matches!(next.1, Level::Isa | Level::Relation)) {
                            return self.syntax_error();
                        }
                    }
                    self.check_binary(op, left, right);
                    Kind::Binary(op, left, right)
                }
                Operator::Logical(op) => {
                    self.check_control_flow_operand(left);
                    if op != LogicalOp::DefinedOr {
                        self.check_condition(left);
                    }
                    let rule = |parser: &mut Self| parser.operand(level.tighter());
                    let right = if op == LogicalOp::DefinedOr {
                        rule(self)
                    } else {
                        self.reached_if(left, op == LogicalOp::And, rule)
                    }?;
                    self.check_dead_declaration(op, left, right)?;
                    Kind::Logical(op, left, right)
                }
                Operator::Assign => {
                    if b"+-*/%.^&|<".contains(&self.at(0)) && input::is_space(self.at(1)) {
                        self.warn(Category::Syntax, &format!("Reversed {}= operator", char::from(self.at(0))));
                    }
                    // Parentheses around a choice between scalars do not make a list of it.
                    let inner = self.unwrapped(left);
                    if matches!(self.kind(inner), Kind::Conditional { .. }) {
                        left = inner;
                    }
                    let value = self.operand(Level::Assign)?;
                    self.check_assignment(left, value)?;
                    self.assignment_of(left, value)
                }
                Operator::BinaryAssign(op) => {
                    let value = self.operand(Level::Assign)?;
                    let repeats_array =
                        op == BinaryOp::Repeat && self.sigil_of(self.unwrapped(left)) == Some(Sigil::Array);
                    if !repeats_array {
                        self.check_scalar_target(left, op.description);
                    }
                    Kind::BinaryAssign(op, left, value)
                }
                Operator::LogicalAssign(op) => {
                    let value = self.operand(Level::Assign)?;
                    self.check_scalar_target(left, op.assignment().1);
                    // What `undef` gives can be assigned itself, which changes nothing.
                    if [left, value].into_iter().all(|it| self.is_call_of(it, &[Builtin::Undef])) {
                        Kind::Logical(op, left, value)
                    } else {
                        Kind::LogicalAssign(op, left, value)
                    }
                }
                Operator::Conditional => {
                    self.check_control_flow_operand(left);
                    self.check_condition(left);
                    let then = self.reached_if(left, true, |parser| parser.operand(Level::Assign))?;
                    self.close(b':')?;
                    Kind::Conditional {
                        condition: left,
                        then,
                        otherwise: self.reached_if(left, false, |parser| parser.operand(Level::Conditional))?,
                    }
                }
                Operator::Range { deferred } => {
                    let to = self.operand(level.tighter())?;
                    if self.next_operator().is_some_and(|next| next.1 == Level::Range) {
                        return self.syntax_error();
                    }
                    Kind::Range { from: left, to, deferred }
                }
                Operator::Bind { negated } => {
                    left = self.bind_pattern(left, negated)?;
                    continue;
                }
            };
            left = self.node(kind, mark);
        }
        Ok(left)
    }

    fn comparison(&mut self, left: NodeId, op: BinaryOp, level: Level) -> Parse<Kind> {
        let can_chain = |op| !matches!(op, BinaryOp::Compare | BinaryOp::StringCompare | BinaryOp::Smartmatch);
        let right = self.operand(level.tighter())?;
        let mut links = Vec::new();
        while let Some((Operator::Binary(next), _, length)) = self.next_operator().filter(|next| next.1 == level) {
            if !can_chain(op) || !can_chain(next) {
                return self.syntax_error();
            }
            self.take(TokenKind::Operator, length);
            links.push((next, self.operand(level.tighter())?));
        }
        let is_isa = |id: &NodeId| matches!(self.kind(*id), Kind::Binary(BinaryOp::Isa, ..));
        if level == Level::Relation && links.iter().map(|link| &link.1).chain([&right]).any(is_isa) {
            return self.syntax_error();
        }
        if op == BinaryOp::Smartmatch {
            return Ok(Kind::Binary(op, self.smartmatch_operand(left), self.smartmatch_operand(right)));
        }
        if links.is_empty() {
            self.check_binary(op, left, right);
            return Ok(Kind::Binary(op, left, right));
        }
        self.check_negated_operand(op, left, right);
        links.insert(0, (op, right));
        Ok(Kind::Chain(left, links))
    }

    /// Parses a term with its prefix and postfix operators.
    fn unary(&mut self) -> Parse {
        let mark = self.mark();
        let (first, second) = (self.at(0), self.at(1));
        let (op, length) = match first {
            b'+' if second == b'+' => (UnaryOp::PreIncrement, 2),
            b'-' if second == b'-' => (UnaryOp::PreDecrement, 2),
            b'-' if self.is_file_test() => return self.file_test(mark),
            b'-' => (UnaryOp::Negate, 1),
            b'!' => (UnaryOp::Not, 1),
            b'~' if !self.has(Feature::Bitwise) => (UnaryOp::Complement, 1),
            b'~' if second == b'.' => (UnaryOp::StringComplement, 2),
            b'~' => (UnaryOp::NumericComplement, 1),
            b'+' => {
                self.take(TokenKind::Operator, 1);
                return self.operand(Level::Power);
            }
            b'\\' => {
                self.take(TokenKind::Operator, 1);
                let operand = self.operand(Level::Power)?;
                self.name_subs_in(operand);
                return Ok(self.node(Kind::Reference(operand), mark));
            }
            _ => {
                let term = self.term(mark)?;
                return self.increment(term);
            }
        };
        self.take(TokenKind::Operator, length);
        if matches!(op, UnaryOp::PreIncrement | UnaryOp::PreDecrement) {
            let inner = self.mark();
            let operand =
                self.nested(|parser| if parser.at(0) == b'+' { parser.unary() } else { parser.term(inner) })?;
            self.check_scalar_target(operand, op.description);
            return Ok(self.node(Kind::Unary(op, operand), mark));
        }
        let operand = self.operand(Level::Power)?;
        let kind = match self.kind(operand) {
            _ if op != UnaryOp::Negate => Kind::Unary(op, operand),
            &Kind::Integer(value) if value > 0 => Kind::Integer(-value),
            _ => match self.take_bareword(operand) {
                Some(word) => Kind::String(Text::from(&*format!("-{}", self.name(word)))),
                None => Kind::Unary(op, operand),
            },
        };
        Ok(self.node(kind, mark))
    }

    fn increment(&mut self, term: NodeId) -> Parse {
        let op = match (self.peek(), self.at(1)) {
            (b'+', b'+') => UnaryOp::PostIncrement,
            (b'-', b'-') => UnaryOp::PostDecrement,
            _ => return Ok(term),
        };
        self.take(TokenKind::Operator, 2);
        self.check_scalar_target(term, op.description);
        Ok(self.wrap(Kind::Unary(op, term), term))
    }

    /// Turns `&name` from a call into the sub itself, as `\`, `defined` and their kin do.
    pub(super) fn name_subs_in(&mut self, id: NodeId) {
        match *self.kind(id) {
            Kind::Call { callee, arguments: None } => {
                self.function.argument_uses.pop_if(|last| *last == id);
                *self.kind_mut(id) = match *self.kind(callee) {
                    Kind::Global(sigil, symbol) => Kind::Global(sigil, symbol),
                    Kind::Lexical(index) => Kind::Lexical(index),
                    Kind::Deref(sigil, inner) => Kind::Deref(sigil, inner),
                    _ => return,
                };
            }
            Kind::List(ref items) => items.clone().into_iter().for_each(|item| self.name_subs_in(item)),
            Kind::Local(inner) => self.name_subs_in(inner),
            _ => {}
        }
    }
}
