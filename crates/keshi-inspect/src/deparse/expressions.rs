//! Terms and operators.

use super::*;
use crate::ops::Payload;

fn level_of(op: BinaryOp) -> Level {
    use BinaryOp::*;
    match op {
        Power => level::POWER,
        Multiply | Divide | Modulo | Repeat => level::MULTIPLY,
        Add | Subtract | Concat => level::ADD,
        ShiftLeft | ShiftRight => level::SHIFT,
        Isa => level::ISA,
        Less | Greater | LessEqual | GreaterEqual | StringLess | StringGreater | StringLessEqual
        | StringGreaterEqual => level::RELATION,
        Equal | NotEqual | Compare | StringEqual | StringNotEqual | StringCompare | Smartmatch => level::EQUALITY,
        BitAnd | NumericAnd | StringAnd => level::BIT_AND,
        BitOr | BitXor | NumericOr | NumericXor | StringOr | StringXor => level::BIT_OR,
        Xor => level::LOW_OR,
    }
}

fn opposite(op: LogicalOp) -> LogicalOp {
    if op == LogicalOp::And { LogicalOp::Or } else { LogicalOp::And }
}

/// An operand of a logical operator, or a condition.
#[derive(Clone, Copy)]
pub(super) enum Test {
    AsWritten(NodeId),
    /// A negation, of which only what it negates is shown.
    Negated(NodeId),
}

impl Test {
    pub(super) fn new(node: NodeId, is_negated: bool) -> Test {
        if is_negated { Test::Negated(node) } else { Test::AsWritten(node) }
    }
}

impl Writer<'_, '_> {
    /// The items of a list in list context, where parentheses around them all say nothing.
    pub(super) fn flattened(&mut self, nodes: &[NodeId]) -> String {
        match *nodes {
            [only] if !self.declares(only) => self.items(&self.spread(only)),
            _ => self.items(nodes),
        }
    }

    pub(super) fn items(&mut self, nodes: &[NodeId]) -> String {
        nodes.iter().map(|&node| self.expression(node, level::COMMA)).collect::<Vec<_>>().join(", ")
    }

    fn constant(&mut self, node: NodeId, level: Level) -> Option<String> {
        let (value, op) = (self.ops.constant_of(node)?, self.ops.op_of(node)?);
        if op.is_null && self.is_void(node) {
            return Some(self.out.useless());
        }
        // A copy of a reference would be another reference, so it keeps its name.
        let written = (value.is_reference() && matches!(self.at(op.node), Kind::Constant(_)))
            .then(|| self.out.verbatim(self.span(op.node)))
            .flatten();
        Some(written.unwrap_or_else(|| literals::value(value, level)))
    }

    pub(super) fn truth(&self, node: NodeId) -> Option<bool> {
        self.ops.constant_of(node).filter(|value| !value.is_blessed()).map(Value::plain_truth)
    }

    pub(super) fn expression(&mut self, node: NodeId, level: Level) -> String {
        if let Some(text) = self.constant(node, level) {
            return text;
        }
        match self.at(node) {
            // These are constants, unless the op tree had no use for them.
            &Kind::Integer(number) => literals::value(&number.into(), level),
            &Kind::Unsigned(number) => number.to_string(),
            &Kind::Float(number) => literals::value(&Value::Float(number), level),
            Kind::String(text) => literals::string(&keshi_vm::text_to_str(text)),
            Kind::Version(_, written) => written.to_string(),
            Kind::Constant(value) => literals::value(&keshi_vm::from_opaque(value).read(), level),
            Kind::Interpolation(parts) => self.interpolation(parts, level),
            Kind::Lexical(_) | Kind::Declare(_) | Kind::Global(..) | Kind::Deref(..) => self.variable(node, level),
            &Kind::Local(inner) => self.local(inner, level),
            &Kind::ArrayElement { array: container, index } | &Kind::HashElement { hash: container, key: index } => {
                self.element(node, container, index, level)
            }
            &Kind::Slice { container, keys, pairs } => {
                [if pairs { "%" } else { "@" }, &self.after_sigil(container), &self.subscript(container, keys)].concat()
            }
            &Kind::ListSlice { list, indices } => {
                let items = if let Kind::List(items) = self.at(list) { self.items(items) } else { self.items(&[list]) };
                format!("({items})[{}]", self.expression(indices, level::MODIFIER))
            }
            &Kind::LastIndex(array) => self.last_index(array, level),
            &Kind::GlobSlot { glob, slot } => format!("*{}{}", self.after_sigil(glob), self.subscript(glob, slot)),
            Kind::List(items) => match items[..] {
                [] => "()".into(),
                [only] => self.expression(only, level),
                _ => self.declaration_list(items).unwrap_or_else(|| {
                    let text = self.items(items);
                    self.grouped(text, level, level::COMMA)
                }),
            },
            &Kind::Reference(inner)
                if self.is_implied(inner, node)
                    && self.sigil_of(inner) != Some(Sigil::Code)
                    && level == level::EQUALITY =>
            {
                self.expression(inner, level)
            }
            &Kind::Reference(inner) => {
                let operand = if let Kind::List(_) = self.at(inner) {
                    self.target(inner)
                } else {
                    self.expression(inner, level::PREFIX)
                };
                self.grouped(format!("\\{operand}"), level, level::PREFIX)
            }
            Kind::AnonymousArray(items) => format!("[{}]", self.flattened(items)),
            Kind::AnonymousHash(items) => format!("{{{}}}", self.items(items)),
            Kind::Closure(sub) => format!("{}\n", self.out.with_sub(sub, |writer| writer.anonymous_sub())),
            &Kind::Unary(op, operand) => self.unary(op, operand, self.is_void(node), level),
            &Kind::Binary(op, left, right) => self.binary(op, left, right, level),
            &Kind::Logical(op, left, right) => self.logical(node, op, left, right, level),
            Kind::Chain(first, links) => {
                let own = links.first().map_or(level::RELATION, |link| level_of(link.0));
                let mut text = self.expression(*first, own);
                for &(op, operand) in links {
                    text += &format!(" {} {}", op.symbol, self.expression(operand, own));
                }
                self.grouped(text, level, own)
            }
            &Kind::Range { from, to, deferred } => self.range(node, from, to, deferred, level),
            &Kind::Conditional { condition, then, otherwise } => {
                if let Some(truth) = self.truth(condition) {
                    return self.expression(if truth { then } else { otherwise }, level);
                }
                let (condition, then) =
                    (self.expression(condition, level::CONDITIONAL), self.expression(then, level::COMMA));
                let text = format!("{condition} ? {then} : {}", self.expression(otherwise, level::CONDITIONAL));
                self.grouped(text, level, level::CONDITIONAL)
            }
            &Kind::Assign { target, value } => self.assignment(target, "", value, level),
            &Kind::BinaryAssign(BinaryOp::Xor, target, value) => self.assignment(target, "^^", value, level),
            &Kind::BinaryAssign(op, target, value) => self.assignment(target, op.symbol, value, level),
            &Kind::LogicalAssign(op, target, value) => self.assignment(target, logical_sign(op), value, level),
            Kind::Call { callee, arguments } => self.call(node, *callee, arguments.as_deref(), level),
            Kind::MethodCall { invocant, method, arguments } => self.method_call(*invocant, *method, arguments),
            Kind::Builtin(function, arguments) => self.builtin(node, *function, arguments, level),
            Kind::Indirect { builtin, object, arguments } => self.indirect(*builtin, *object, arguments, level),
            &Kind::FileTest(letter, operand) => {
                let operand = self.handle(operand, level::NAMED_UNARY);
                let text = format!("-{}", char::from(letter))
                    + &if operand.starts_with('(') { format!("({operand})") } else { format!(" {operand}") };
                self.grouped(text, level, level::NAMED_UNARY)
            }
            Kind::Sort { comparison, items } => self.sort(*comparison, items, level),
            Kind::Iterate { op, body, items } => self.iterate(*op, *body, items, level),
            Kind::Match { target, pattern } => {
                self.bound(*target, level, |writer| writer.match_operand(pattern, level::BIND))
            }
            Kind::Substitute { target, pattern, replacement } => {
                self.bound(*target, level, |writer| writer.pattern("s", pattern, Some(*replacement)))
            }
            Kind::Transliterate { target, table } => self.bound(*target, level, |_| quoting::transliteration(table)),
            Kind::QuoteRegex(pattern) => self.pattern("qr", pattern, None),
            Kind::Split { .. } => self.split(node, 0),
            &Kind::Do(block) => self.do_block(block),
            Kind::Block(_) => self.do_block(node),
            &Kind::EvalBlock(block) if level == level::TOP => format!("eval {}", self.block(block)),
            &Kind::EvalBlock(block) => format!("eval {}", braced(&self.do_block(block))),
            &Kind::EvalString { code, bytes, .. } => {
                self.named_unary(if bytes { "evalbytes" } else { "eval" }, code, level)
            }
            Kind::Return(value) => {
                let items = self.items(&value.map_or(Vec::new(), |value| self.spread(value)));
                self.grouped(
                    if items.is_empty() { "return".into() } else { format!("return {items}") },
                    level,
                    level::LIST_OPERATOR,
                )
            }
            &Kind::LoopControl(op, label) => self.jump(op.symbol, label, level),
            &Kind::Goto(label) => self.jump("goto", Some(label), level),
            Kind::If { .. } | Kind::Loop(_) | Kind::Foreach(_) | Kind::Try { .. } | Kind::Defer(_) => {
                let text = self.compound(node).unwrap_or_else(|text| text);
                if level <= level::STATEMENT { text } else { format!("do {}", braced(&text)) }
            }
        }
    }

    fn range(&mut self, node: NodeId, from: NodeId, to: NodeId, deferred: bool, level: Level) -> String {
        if let Some(op) = self.ops.op_of(node).filter(|op| op.name() == "rv2av")
            && let Payload::Constant(Value::ArrayRef(items)) = &self.ops.ops[op.kids[0]].payload
        {
            let items: Vec<String> = items.to_vec().iter().map(|item| literals::value(item, level::COMMA)).collect();
            return match &items[..] {
                [first, _, .., last] if !first.starts_with('\'') => {
                    self.grouped(format!("{first}..{last}"), level, level::RANGE)
                }
                _ => format!("({})", items.join(", ")),
            };
        }
        let (from, dots) = (self.expression(from, level::RANGE), if deferred { "..." } else { ".." });
        let text = format!("{from} {dots} {}", self.expression(to, level::RANGE));
        self.grouped(text, level, level::RANGE)
    }

    fn assignment(&mut self, target: NodeId, operator: &str, value: NodeId, level: Level) -> String {
        // The value comes first, since it does not see what the target declares.
        let value = match (self.at(target), self.at(self.unwrapped(value))) {
            (Kind::List(items), Kind::Split { .. }) if !items.iter().any(|&item| self.is_list_target(item)) => {
                self.split(self.unwrapped(value), items.len() + 1)
            }
            (_, &Kind::Assign { target: inner, .. }) if self.is_list_target(inner) != self.is_list_target(target) => {
                self.expression(value, level::ASSIGN)
            }
            _ => self.expression(value, level::ASSIGN - 1),
        };
        let text = format!("{} {operator}= {value}", self.target(target));
        self.grouped(text, level, level::ASSIGN)
    }

    fn unary(&mut self, op: UnaryOp, operand: NodeId, is_void: bool, level: Level) -> String {
        let sign = op.symbol;
        let (text, own) = match op {
            UnaryOp::Not => return self.not(level, |writer, level| writer.expression(operand, level)),
            UnaryOp::PostIncrement | UnaryOp::PostDecrement if !is_void => {
                (self.expression(operand, level::INCREMENT) + sign, level::INCREMENT)
            }
            _ if sign.len() == 2 && sign != "~." => {
                (sign.to_string() + &self.expression(operand, level::INCREMENT), level::INCREMENT)
            }
            _ => match self.expression(operand, level::PREFIX) {
                text if text.starts_with(|first: char| first.is_alphabetic() || sign.starts_with(first)) => {
                    (format!("{sign}({text})"), level::PREFIX)
                }
                text => (sign.to_string() + &text, level::PREFIX),
            },
        };
        self.grouped(text, level, own)
    }

    fn not(&mut self, level: Level, operand: impl FnOnce(&mut Self, Level) -> String) -> String {
        if level > level::LOW_NOT {
            let text = format!("!{}", operand(self, level::PREFIX));
            return self.grouped(text, level, level::PREFIX);
        }
        let operand = operand(self, level::COMMA);
        self.list_operator("not", &operand, level)
    }

    fn binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId, level: Level) -> String {
        let own = level_of(op);
        let groups_left = !matches!(own, level::POWER | level::ISA | level::RELATION | level::EQUALITY);
        let mut text = match self.at(left) {
            Kind::List(items) if op == BinaryOp::Repeat => format!("({})", self.items(items)),
            _ => self.expression(left, own - u8::from(groups_left)),
        };
        // Parentheses that were not there would repeat a list.
        if op == BinaryOp::Repeat
            && !matches!(self.at(left), Kind::List(_))
            && text.starts_with('(')
            && text.ends_with(')')
        {
            text.insert_str(0, "scalar(");
            text.push(')');
        }
        text += &format!(" {} {}", op.symbol, self.expression(right, own - u8::from(op == BinaryOp::Power)));
        self.grouped(text, level, own)
    }

    /// Whether it is `!a`, or `!a && !b`, which perl turns into `!(a || b)`.
    pub(super) fn is_negation(&self, node: NodeId) -> bool {
        self.ops.op_of(node).is_some_and(|op| op.entry.name == "not")
            && match *self.at(self.unwrapped(node)) {
                Kind::Unary(UnaryOp::Not, _) => true,
                Kind::Logical(_, left, right) => self.is_negation(right) && self.is_negation(left),
                _ => false,
            }
    }

    /// What a negation negates.
    pub(super) fn negated(&mut self, node: NodeId, level: Level) -> String {
        match *self.at(self.unwrapped(node)) {
            Kind::Unary(_, operand) => self.expression(operand, level),
            Kind::Logical(op, left, right) => self.junction(opposite(op), [left, right].map(Test::Negated), level),
            _ => self.expression(node, level),
        }
    }

    pub(super) fn test(&mut self, test: Test, level: Level) -> String {
        match test {
            Test::AsWritten(node) => self.expression(node, level),
            Test::Negated(node) => self.negated(node, level),
        }
    }

    fn junction(&mut self, op: LogicalOp, [left, right]: [Test; 2], level: Level) -> String {
        let (word, own) = match op {
            LogicalOp::And if level <= level::LOW_AND => ("and", level::LOW_AND),
            LogicalOp::Or if level <= level::LOW_OR => ("or", level::LOW_OR),
            LogicalOp::And => ("&&", level::AND),
            LogicalOp::Or => ("||", level::OR),
            LogicalOp::DefinedOr => ("//", level::OR),
        };
        let text = self.test(left, own - 1) + " " + word + " " + &self.test(right, own);
        self.grouped(text, level, own)
    }

    fn logical(&mut self, node: NodeId, mut op: LogicalOp, left: NodeId, right: NodeId, level: Level) -> String {
        if self.truth(left).is_some() {
            return self.expression(right, level);
        }
        if self.is_negation(node) {
            return self.not(level, |writer, level| writer.negated(node, level));
        }
        let is_negated = op != LogicalOp::DefinedOr && self.is_void(node) && self.is_negation(left);
        if is_negated {
            op = opposite(op);
        }
        // A modifier's declarations are no more visible to its statement than those of a left operand are.
        if level > level::STATEMENT || op == LogicalOp::DefinedOr || self.out.options.parentheses {
            return self.junction(op, [Test::new(left, is_negated), Test::AsWritten(right)], level);
        }
        let (word, statement) =
            (if op == LogicalOp::And { "if" } else { "unless" }, self.expression(right, level::MODIFIER));
        format!("{statement} {word} {}", self.test(Test::new(left, is_negated), level::MODIFIER))
    }

    fn jump(&mut self, word: &str, label: Option<NodeId>, level: Level) -> String {
        let is_name = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && !keshi_syntax::is_keyword(name)
                && name.chars().all(|it| it.is_alphanumeric() || it == '_')
        };
        let text = match label.map(|label| (label, self.at(label))) {
            None if level <= level::AND => return word.into(),
            None => word.into(),
            Some((_, Kind::String(text))) if is_name(&statements::label(&text.to_unicode())) => {
                format!("{word} {}", statements::label(&text.to_unicode()))
            }
            Some((label, _)) => format!("{word} {}", self.expression(label, level::ASSIGN)),
        };
        self.grouped(text, level, level::ASSIGN)
    }
}
