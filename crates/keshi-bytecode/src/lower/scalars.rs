//! Expressions in scalar and void context.

use super::*;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{BinaryOp, IterateOp, SubKind, UnaryOp};
use std::rc::Rc;

impl<'a> Lowerer<'a> {
    /// Where the node's value is: a variable, a constant, or a temporary that may hold a cell.
    pub(super) fn scalar(&mut self, node: NodeId) -> Operand {
        self.value(node, NONE)
    }

    /// Like [`Self::scalar`], for a value that is used before anything else can run.
    pub(super) fn last_operand(&mut self, node: NodeId) -> Operand {
        self.note_string_use(node);
        match self.kind(node) {
            Kind::Global(Sigil::Scalar, symbol) if self.capture_group(node).is_none() => {
                let glob = self.glob(*symbol);
                self.emit_to(NONE, |dst| Ins::GlobalValue { dst, glob })
            }
            _ => self.lasting(node),
        }
    }

    /// Like [`Self::scalar`], for a value that is about to become a string. An object that a sub returns lasts until
    /// the end of the statement, since the string may name what the object owns, such as a temporary file.
    pub(super) fn lasting(&mut self, node: NodeId) -> Operand {
        let value = self.scalar(node);
        if self.may_give_away(node) { value.shared() } else { value }
    }

    /// Whether its value may be the last reference to an object.
    fn may_give_away(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::List(items) => items.iter().any(|item| self.may_give_away(*item)),
            Kind::Conditional { then: one, otherwise: other, .. } | Kind::Logical(_, one, other) => {
                self.may_give_away(*other) || self.may_give_away(*one)
            }
            Kind::Builtin(Builtin::Shift, arguments) => !arguments.iter().any(|array| self.is_arguments(*array)),
            Kind::Builtin(function, _) => {
                matches!(function, Builtin::Bless | Builtin::Pop | Builtin::Delete | Builtin::Splice)
            }
            kind => matches!(
                kind,
                Kind::Call { .. }
                    | Kind::MethodCall { .. }
                    | Kind::Do(_)
                    | Kind::EvalBlock(_)
                    | Kind::EvalString { .. }
            ),
        }
    }

    pub(super) fn both_operands(&mut self, left: NodeId, right: NodeId) -> (Operand, Operand) {
        let is_harmless = self.is_inert(right) || matches!(self.kind(right), Kind::Global(Sigil::Scalar, _));
        let mut operand = |node| if is_harmless { self.last_operand(node) } else { self.lasting(node) };
        (operand(left), operand(right))
    }

    pub(super) fn scalar_to(&mut self, node: NodeId, dst: Operand) {
        let src = self.value(node, dst);
        self.copy(dst, src);
    }

    pub(super) fn void(&mut self, node: NodeId) {
        match self.kind(node) {
            Kind::List(items) => items.iter().for_each(|item| self.produce(*item, Want::Void)),
            Kind::Declare(index) => _ = self.declare(*index),
            Kind::Local(inner) => self.localize_all(*inner),
            Kind::Assign { target, value } => _ = self.assign(*target, *value, Context::Void),
            Kind::BinaryAssign(op, target, value) => _ = self.binary_assign(*op, *target, *value, Context::Void),
            Kind::Unary(op, target) if op.family() == Family::Step => {
                self.step(*op, *target, Context::Void);
                self.note_void();
            }
            Kind::Call { .. } | Kind::MethodCall { .. } | Kind::EvalString { .. } => {
                self.call(node, Want::Void, Lvalue::No);
            }
            Kind::Builtin(builtin, arguments) => {
                self.builtin(*builtin, arguments, Want::Void);
                if builtin.gives == keshi_ops::Gives::Arithmetic {
                    self.note_void();
                }
            }
            Kind::Iterate { op: IterateOp::Map, body, items } => self.map_for_effect(*body, items),
            Kind::Match { .. } | Kind::Substitute { .. } | Kind::Transliterate { .. } => {
                self.pattern(node, Want::Void);
            }
            Kind::Lexical(_) | Kind::Global(..) | Kind::Integer(_) | Kind::String(_) | Kind::Constant(_) => {}
            Kind::Binary(_, list, count) if self.repeats_list(node) && self.sub.usage(*list).is_returned => {
                self.produce(*list, Want::Void);
                self.scalar(*count);
            }
            Kind::Binary(..) | Kind::Unary(..) => {
                self.scalar(node);
                self.note_void();
            }
            _ => _ = self.scalar(node),
        }
    }

    fn before_comma(&mut self, item: NodeId) {
        if !self.is_inert(item) && self.sub.usage(item).is_returned {
            self.scalar(item);
        } else {
            self.produce(item, Want::Void);
        }
    }

    fn note_void(&mut self) {
        self.chunk.void_operators.extend(self.here().checked_sub(1));
    }

    /// Like [`Self::scalar`], but the last instruction may write a plain value straight to `hint`.
    pub(super) fn value(&mut self, node: NodeId, hint: Operand) -> Operand {
        self.note_string_use(node);
        self.at(node, |this| this.value_of_kind(node, hint))
    }

    fn value_of_kind(&mut self, node: NodeId, hint: Operand) -> Operand {
        let want = Want::Scalar(hint);
        match self.kind(node) {
            Kind::Integer(number) => self.integer(*number),
            Kind::Unsigned(number) => self.constant(Constant::Unsigned(*number)),
            Kind::Float(number) => self.constant(Constant::Float(*number)),
            Kind::String(_) => self.constant(Constant::Quoted(node)),
            Kind::Version(text, literal) => self.constant(Constant::Version(text.clone(), literal.clone())),
            Kind::Constant(value) => self.constant(Constant::Value(value.clone())),
            Kind::Interpolation(_) | Kind::Binary(BinaryOp::Concat, ..) => self.concatenation(node, hint),
            Kind::Lexical(_) | Kind::Declare(_) | Kind::Global(..) | Kind::Deref(..) | Kind::Local(_) => {
                self.variable_value(node, hint)
            }
            Kind::HashElement { hash, key }
                if self.is_named_captures(*hash) && matches!(self.kind(*key), Kind::String(_)) =>
            {
                let name = self.scalar(*key);
                self.native_scalar(Builtin::NamedCapture, &[name], hint)
            }
            Kind::ArrayElement { .. } | Kind::HashElement { .. } => self.element_value(node, Vivify::No, hint),
            Kind::LastIndex(array) if self.is_arguments(*array) => {
                let (left, right) = (self.emit_number(NONE, |dst| Ins::ArgumentCount { dst }), self.integer(1));
                self.emit_number(hint, |dst| Ins::Subtract { mode: Mode::PLAIN, dst, left, right })
            }
            Kind::LastIndex(array) => {
                let array = self.container(*array, IfUndefined::Vivify);
                self.emit_number(hint, |dst| Ins::ArrayLength { offset: -1, dst, array })
            }
            Kind::GlobSlot { glob, slot } => {
                let arguments = [self.glob_itself(*glob), self.scalar(*slot)];
                self.native_scalar(Builtin::GlobSlot, &arguments, hint)
            }
            Kind::List(items) => match items.split_last() {
                None => undef(),
                Some((last, rest)) => {
                    rest.iter().for_each(|item| self.before_comma(*item));
                    self.value(*last, hint)
                }
            },
            Kind::Reference(inner) if self.is_scalar(node) => self.reference(*inner, hint),
            Kind::AnonymousArray(items) => self.make_array(items, hint),
            Kind::AnonymousHash(items) => {
                let list = self.list(items, Passing::Values);
                self.consume(list, |this, mark, items| this.emit_to(hint, |dst| Ins::MakeHash { dst, mark, items }))
            }
            Kind::Closure(sub) => self.closure(node, sub, hint),
            Kind::Unary(op, operand) => self.unary(*op, *operand, hint),
            Kind::Binary(op, left, right) => {
                let (left, right) = self.both_operands(*left, *right);
                if self.has_hint(hint::LOCALE)
                    && matches!(
                        op,
                        BinaryOp::StringLess
                            | BinaryOp::StringGreater
                            | BinaryOp::StringLessEqual
                            | BinaryOp::StringGreaterEqual
                            | BinaryOp::StringCompare
                    )
                {
                    let arguments = [self.integer(*op as i64 - BinaryOp::StringLess as i64), left, right];
                    return self.native_scalar(Builtin::Collate, &arguments, hint);
                }
                self.arithmetic(*op, Mode::PLAIN, hint, left, right)
            }
            Kind::Chain(first, rest) => self.chain(*first, rest),
            Kind::Range { from, to, deferred } => self.flip_flop(*from, *to, *deferred),
            Kind::Assign { target, value } => self.assign(*target, *value, Context::Scalar),
            Kind::BinaryAssign(op, target, value) => self.binary_assign(*op, *target, *value, Context::Scalar),
            Kind::LogicalAssign(op, target, value) => self.logical_assign(*op, *target, *value),
            Kind::Call { .. } | Kind::MethodCall { .. } | Kind::EvalString { .. } => self.call(node, want, Lvalue::No),
            Kind::Builtin(builtin, arguments) => self.builtin(*builtin, arguments, want),
            Kind::Indirect { builtin, object, arguments } => self.indirect(*builtin, *object, arguments, want),
            Kind::FileTest(letter, operand) => self.file_test(*letter, *operand, hint),
            Kind::Iterate { op, body, items } if *op != IterateOp::Map => self.test_items(*op, *body, items),
            Kind::Match { .. }
            | Kind::Substitute { .. }
            | Kind::Transliterate { .. }
            | Kind::QuoteRegex(_)
            | Kind::Split { .. } => self.pattern(node, want),
            Kind::Sort { comparison, items } => self.sort(*comparison, items, Want::Scalar(hint)),
            Kind::Iterate { .. } => self.reduce_list(node, hint, |dst, mark| Ins::PopCount { dst, mark }),
            Kind::Slice { .. } | Kind::ListSlice { .. } | Kind::Reference(_) => {
                self.reduce_list(node, hint, |dst, mark| Ins::PopLast { dst, mark })
            }
            _ => {
                // A variable gets its value only after any scope inside has ended.
                let is_direct =
                    !hint.is_none() && (hint.is_temporary() || matches!(self.kind(node), Kind::Conditional { .. }));
                let dst = if is_direct { hint } else { self.temporary() };
                self.produce(node, Want::Scalar(dst));
                dst
            }
        }
    }

    pub(super) fn reduce_list(
        &mut self,
        node: NodeId,
        hint: Operand,
        pop: fn(Operand, Operand) -> Instruction,
    ) -> Operand {
        let mark = self.open_list();
        self.push(node, Passing::Values);
        let result = self.emit_to(hint, |dst| pop(dst, mark));
        self.close();
        result
    }

    fn variable_value(&mut self, node: NodeId, hint: Operand) -> Operand {
        match self.sigil_of(node) {
            Some(Sigil::Array) if self.is_arguments(node) => self.emit_number(hint, |dst| Ins::ArgumentCount { dst }),
            Some(Sigil::Array) => {
                let array = self.container(node, IfUndefined::Leave);
                self.emit_number(hint, |dst| Ins::ArrayLength { offset: 0, dst, array })
            }
            Some(Sigil::Hash) => {
                let hash = self.container(node, IfUndefined::Leave);
                self.emit_to(hint, |dst| Ins::HashSize { dst, hash })
            }
            Some(Sigil::Glob) => {
                let glob = self.glob_itself(node);
                self.native_scalar(Builtin::GlobCopy, &[glob], hint)
            }
            Some(Sigil::Code) => self.reference(node, hint),
            _ if let Some(group) = self.capture_group(node) => self.emit_to(hint, |dst| Ins::Capture { dst, group }),
            _ => match self.kind(node) {
                Kind::Local(inner) if !self.is_scalar(*inner) => {
                    self.localize_all(*inner);
                    undef()
                }
                _ => self.scalar_variable(node, IfUndefined::Leave),
            },
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        mode: Mode,
        hint: Operand,
        left: Operand,
        right: Operand,
    ) -> Operand {
        let mode = if self.has_hint(hint::INTEGER) { mode.with(Mode::INTEGER) } else { mode };
        self.emit_to(hint, |dst| match op {
            _ if mode.has(Mode::INTEGER) => Ins::Binary { op, mode, dst, left, right },
            BinaryOp::Add => Ins::Add { mode, dst, left, right },
            BinaryOp::Subtract => Ins::Subtract { mode, dst, left, right },
            BinaryOp::Multiply => Ins::Multiply { mode, dst, left, right },
            BinaryOp::Divide => Ins::Divide { mode, dst, left, right },
            BinaryOp::Modulo => Ins::Modulo { mode, dst, left, right },
            _ => Ins::Binary { op, mode, dst, left, right },
        })
    }

    fn unary(&mut self, op: UnaryOp, operand: NodeId, hint: Operand) -> Operand {
        let is_integer = self.has_hint(hint::INTEGER);
        let function = match (op, self.kind(operand)) {
            (UnaryOp::Negate, Kind::Integer(number @ 1..)) => return self.integer(-number),
            (UnaryOp::PreIncrement | UnaryOp::PreDecrement | UnaryOp::PostIncrement | UnaryOp::PostDecrement, _) => {
                return self.step(op, operand, Context::Scalar);
            }
            (UnaryOp::Negate, _) if is_integer => Function::IntegerNegate,
            (UnaryOp::Negate, _) => Function::Negate,
            (UnaryOp::Not, _) if let Some(hash) = self.counted_hash(operand) => {
                let src = self.has_keys(hash);
                return self.emit_to(hint, |dst| Ins::Unary { function: Function::Not, dst, src });
            }
            (UnaryOp::Not, _) => Function::Not,
            (UnaryOp::StringComplement, _) => Function::StringComplement,
            (UnaryOp::Complement | UnaryOp::NumericComplement, _) if is_integer => Function::IntegerComplement,
            (UnaryOp::Complement, _) => Function::Complement,
            (UnaryOp::NumericComplement, _) => Function::NumericComplement,
        };
        self.apply(function, operand, hint)
    }

    pub(super) fn apply(&mut self, function: Function, operand: NodeId, hint: Operand) -> Operand {
        let src = self.last_operand(operand);
        self.emit_to(hint, |dst| Ins::Unary { function, dst, src })
    }

    /// The operands of a chain of `.`, from the left. There are few enough for one instruction.
    pub(super) fn concatenation_parts(&mut self, mut node: NodeId) -> Vec<Operand> {
        let mut nodes = Vec::new();
        while let Kind::Binary(BinaryOp::Concat, left, right) = self.kind(node) {
            nodes.push(*right);
            node = *left;
        }
        match self.kind(node) {
            Kind::Interpolation(parts) if parts.len() > 1 => nodes.extend(parts.iter().rev()),
            _ => nodes.push(node),
        }
        let mut operands = Vec::new();
        for node in nodes.into_iter().rev() {
            if operands.len() == List::MAX_LENGTH {
                let parts = self.operands(&operands);
                operands = vec![self.emit_to(NONE, |dst| Ins::Concat { dst, parts })];
            }
            operands.push(self.lasting(node));
        }
        operands
    }

    fn concatenation(&mut self, node: NodeId, hint: Operand) -> Operand {
        match self.kind(node) {
            Kind::Interpolation(parts) if parts.is_empty() => self.string(""),
            Kind::Interpolation(parts) if parts.len() == 1 => self.apply(Function::Stringify, parts[0], hint),
            _ => {
                let parts = self.concatenation_parts(node);
                let list = self.operands(&parts);
                self.emit_to(hint, |dst| Ins::Concat { dst, parts: list })
            }
        }
    }

    fn closure(&mut self, node: NodeId, sub: &Rc<Sub>, hint: Operand) -> Operand {
        let uses_arguments = |node| {
            sub.is_arguments(node)
                || matches!(sub.kind(node), Kind::Call { arguments: None, .. } | Kind::EvalString { .. })
        };
        if sub.kind == SubKind::Block && (0..sub.nodes.len() as u32).map(NodeId).any(uses_arguments) {
            self.emit_to(NONE, |dst| Ins::Arguments { dst });
        }
        if self.variable_indices.is_empty() {
            self.variable_indices = self.sub.variables.iter().map(|variable| variable.id).zip(0..).collect();
        }
        let slot = |variable: &tree::Variable| {
            self.variable_indices.get(&variable.id).map_or(NONE, |index| self.chunk.variables[*index])
        };
        let captures = sub.captures().map(slot).collect();
        let index = self.chunk.closures.len() as u32;
        self.chunk.closures.push(ClosureSite { node, sub: sub.clone(), captures });
        self.emit_to(hint, |dst| Ins::Closure { dst, index })
    }
}
