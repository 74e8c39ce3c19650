//! Expressions in any context, and those that choose or jump.

use super::*;
use keshi_ops::Gives;
use keshi_syntax::tree::{LogicalOp, LoopOp, VariableIndex};

/// The name of a jump that would leave the block, if it has one.
fn escaping_jump(block: &Sub) -> Option<&'static str> {
    let chunk = lower(block, Context::Void).ok()?;
    let is_return = |index: usize| matches!(block.node(chunk.origins[index].node).kind, Kind::Return(_));
    chunk.code.iter().enumerate().find_map(|(index, op)| match op.instruction {
        Ins::LoopControl { op, .. } => Some(op.symbol),
        Ins::Goto { .. } if chunk.labels.is_empty() => Some("goto"),
        Ins::ReturnList { .. } if is_return(index) => Some("return"),
        _ => None,
    })
}

impl<'a> Lowerer<'a> {
    pub(super) fn produce(&mut self, node: NodeId, want: Want) {
        self.at(node, |this| match (this.kind(node), want) {
            // A block's variables end before the list does, so no pointer can stand for them.
            (Kind::Block(statements), Want::List(Passing::Arguments(_))) => {
                this.block(statements, Want::List(Passing::Values))
            }
            (
                Kind::Loop(_) | Kind::Foreach(_) | Kind::If { .. } | Kind::Try { .. },
                Want::List(Passing::Arguments(_)),
            ) => this.produce(node, Want::List(Passing::Values)),
            (Kind::Block(statements), _) => this.block(statements, want),
            (Kind::Do(block), Want::List(passing))
                if passing != Passing::Values
                    && let Some(only) = this.sole_place(*block) =>
            {
                this.push(only, passing)
            }
            (Kind::Do(block), _) => this.produce(*block, want),
            (Kind::If { condition, .. }, _) => {
                let scope = this.enter(
                    std::iter::empty(),
                    if this.localises(*condition) { Restores::Always } else { Restores::Nothing },
                );
                this.choice(node, want);
                this.leave(scope);
            }
            (Kind::Conditional { .. }, _) => this.choice(node, want),
            (Kind::Logical(op, left, right), _) => this.logical(*op, *left, *right, want),
            (Kind::Loop(looping), _) => this.while_loop(looping, &[], want),
            (Kind::Foreach(foreach), _) => this.foreach(foreach, &[], want),
            (Kind::Try { body, catch, finally }, _) => this.try_block(*body, *catch, *finally, want),
            (Kind::Return(value), _) => this.return_value(*value),
            (Kind::LoopControl(op, label), _) => this.loop_control(*op, *label),
            (Kind::Goto(destination), _) => this.goto(*destination),
            (Kind::Defer(block), _) => {
                this.defer(*block, "defer");
                this.deliver_nothing(want);
            }
            (Kind::List(items), _) if items.is_empty() => this.deliver_nothing(want),
            (Kind::List(items), _) if items.len() == 1 => this.produce(items[0], want),
            (_, Want::Return) => this.tail(node),
            (Kind::EvalBlock(block), _) => this.eval_block(*block, want),
            (_, Want::Void) => this.void(node),
            (_, Want::Scalar(dst)) => this.scalar_to(node, dst),
            (_, Want::List(passing)) => this.push(node, passing),
        });
    }

    /// Whether [`Self::produce`] has its own way to lower the node.
    pub(super) fn is_control(&self, node: NodeId) -> bool {
        use Kind::*;
        let kind = self.kind(node);
        matches!(
            kind,
            Block(_) | Do(_) | If { .. } | Conditional { .. } | Logical(..) | Loop(_) | Foreach(_) | Try { .. }
        ) || matches!(kind, Return(_) | LoopControl(..) | Goto(_) | Defer(_) | EvalBlock(_))
    }

    pub(super) fn deliver(&mut self, value: Operand, want: Want) {
        match want {
            Want::Void => {}
            Want::Scalar(dst) => self.copy(dst, value),
            Want::List(_) => {
                let items = self.operands(&[value]);
                self.emit(Ins::Push { items });
            }
            Want::Return => self.return_scalar(value),
        }
    }

    pub(super) fn deliver_nothing(&mut self, want: Want) {
        match want {
            Want::Scalar(dst) => self.copy(dst, undef()),
            Want::Return => {
                if self.sub.is_lvalue && self.calling_context() == Context::Scalar {
                    self.refuse_assignment("undef");
                }
                self.return_list(NONE, List::EMPTY)
            }
            Want::Void | Want::List(_) => {}
        }
    }

    pub(super) fn context_of(&mut self, want: Want) -> Context {
        match want {
            Want::Void => Context::Void,
            Want::Scalar(_) => Context::Scalar,
            Want::List(_) => Context::List,
            Want::Return => self.calling_context(),
        }
    }

    /// Dies if the caller of this lvalue sub means to assign to its result, which is `what`.
    fn refuse_assignment(&mut self, what: &str) {
        let what = self.string(what);
        self.native(Builtin::RefuseAssignment, &[what], Want::Void);
    }

    fn refuse_modification(&mut self, what: &str, context: Context) {
        let assignment = if context == Context::List { "list" } else { "scalar" };
        let what = self.string(&format!("{what} in {assignment} assignment"));
        self.native(Builtin::RefuseModification, &[what], Want::Void);
    }

    /// What an lvalue sub does in place of returning the node's value, if that is to be assigned to.
    fn assigned_tail(&mut self, node: NodeId) {
        let is_list = self.calling_context() == Context::List;
        match self.kind(node) {
            Kind::Builtin(Builtin::Undef, _) if !is_list => return self.refuse_assignment("undef"),
            Kind::Integer(_) | Kind::Float(_) | Kind::String(_) | Kind::Constant(_) => {
                return self.refuse_assignment("a readonly value");
            }
            Kind::Binary(..) | Kind::Interpolation(_) if self.is_scalar(node) => {
                return self.refuse_assignment("a temporary");
            }
            Kind::Builtin(builtin, _)
                if builtin.alias == Alias::Fresh
                    && matches!(builtin.gives, Gives::Number | Gives::Arithmetic | Gives::Text) =>
            {
                return self.refuse_assignment("a temporary");
            }

            Kind::Slice { container, pairs: true, .. } => {
                return match self.container_sigil(*container) {
                    Sigil::Hash => self.refuse_modification("key/value hash slice", self.context),
                    _ => self.refuse_modification("index/value array slice", Context::List),
                };
            }
            Kind::Builtin(Builtin::Keys, arguments) if is_list => {
                let is_hash = self.container_sigil(arguments[0]) == Sigil::Hash;
                return self.refuse_modification(if is_hash { "keys" } else { "keys on array" }, Context::List);
            }
            Kind::Builtin(Builtin::Keys, arguments) if self.container_sigil(arguments[0]) == Sigil::Hash => {}
            Kind::Lexical(_) if self.is_scalar(node) => {
                let cell = self.cell(node);
                self.native(Builtin::RefuseReadOnly, &[cell], Want::Void);
                return;
            }
            Kind::Call { arguments: None, callee } => {
                let (value, target) = (self.native_scalar(Builtin::ResultIsAssigned, &[], NONE), self.label());
                self.emit(Ins::JumpIf { when: false, value, target });
                let code = self.reference(*callee, NONE);
                self.native(Builtin::RefusePlainSub, &[code], Want::Void);
                return self.bind(target);
            }
            Kind::Global(Sigil::Glob, _) | Kind::Deref(Sigil::Glob, _) => {}
            Kind::Call { .. } | Kind::MethodCall { .. } => {}
            _ if self.is_container(node) => {}
            _ => return,
        }
        let (value, target) = (self.native_scalar(Builtin::ResultIsAssigned, &[], NONE), self.label());
        self.emit(Ins::JumpIf { when: false, value, target });
        if is_list && matches!(self.kind(node), Kind::Call { .. } | Kind::MethodCall { .. }) {
            let mark = self.open_list();
            self.call(node, Want::List(CELLS), Lvalue::Assign);
            self.return_list(mark, List::EMPTY);
            self.close();
        } else {
            let result = match self.kind(node) {
                _ if self.is_container(node) => self.container_reference(node),
                _ if self.sigil_of(node) == Some(Sigil::Glob) => {
                    let glob = self.glob_itself(node);
                    self.native_cell(Builtin::GlobCell, &[glob])
                }
                Kind::Builtin(_, arguments) => {
                    let hash = self.container_reference(arguments[0]);
                    self.native_cell(Builtin::KeysCell, &[hash])
                }
                _ => self.target(node),
            }
            .raw();
            let items = self.operands(&[result]);
            self.return_list(NONE, items);
        }
        self.bind(target);
    }

    /// Returns the node's value from the sub.
    fn tail(&mut self, node: NodeId) {
        let passing = if self.sub.is_lvalue { DEFERRED } else { Passing::Values };
        let is_scalar = self.is_scalar(node);
        if self.sub.is_lvalue {
            self.assigned_tail(node);
        }
        let is_changed =
            matches!(self.kind(node), Kind::Assign { .. } | Kind::BinaryAssign(..) | Kind::Substitute { .. });
        if is_scalar && !self.sub.is_lvalue && !is_changed {
            let value = self.scalar(node);
            return self.deliver(value, Want::Return);
        }
        let is_call = matches!(self.kind(node), Kind::Call { .. } | Kind::MethodCall { .. });
        match self.calling_context() {
            Context::Void => {
                self.produce(node, Want::Void);
                self.deliver_nothing(Want::Return);
            }
            Context::Scalar if self.sub.is_lvalue && is_call => {
                let cell = self.lvalue(node).raw();
                let items = self.operands(&[cell]);
                self.return_list(NONE, items);
            }
            context if (is_scalar && self.sub.is_lvalue) || (context == Context::List && !is_scalar) => {
                let list = self.list(&[node], passing);
                self.consume(list, Self::return_list);
            }
            _ => {
                let last = if self.sub.kind == tree::SubKind::Unit { None } else { self.last_present(node) };
                let value = last.unwrap_or_else(|| self.scalar(node));
                self.deliver(value, Want::Return);
            }
        }
    }

    /// `if`, `unless` or `?:`. Without an `else`, the value is the condition's.
    fn choice(&mut self, node: NodeId, want: Want) {
        let (condition, negated, then, otherwise) = match *self.kind(node) {
            Kind::If { condition, negated, then, otherwise } => (condition, negated, then, otherwise),
            Kind::Conditional { condition, then, otherwise } => (condition, false, then, Some(otherwise)),
            _ => return,
        };
        let is_statement = matches!(self.kind(node), Kind::If { .. });
        let (skip, end, first, start) = (self.label(), self.label(), self.live(), self.here());
        if is_statement {
            self.outermost = self.unwrapped(condition);
        }
        let mut value = NONE;
        if otherwise.is_none() && want != Want::Void {
            value = self.temporary();
            self.scalar_to(condition, value);
            self.counted((PointKind::Branch, condition), negated, skip, |this, target| {
                this.emit(Ins::JumpIf { when: negated, value: value.shared(), target })
            });
        } else {
            self.counted_branch(PointKind::Branch, condition, negated, skip);
        }
        let tests = start..self.here();
        if is_statement {
            self.clear_condition(first, tests.clone());
        }
        self.produce(then, want);
        if otherwise.is_some() || want != Want::Void {
            self.jump(end);
        }
        self.bind(skip);
        match otherwise {
            Some(otherwise) => {
                if is_statement {
                    self.clear_condition(first, tests);
                }
                let outer = self.origin.place;
                // An `elsif` has a line of its own.
                if matches!(self.kind(otherwise), Kind::If { .. }) && is_statement {
                    self.origin.place = self.chunk.places.len() as u32;
                    self.chunk.places.push(Place {
                        line: self.sub.node(otherwise).line,
                        ..self.chunk.places[outer as usize].clone()
                    });
                }
                self.produce(otherwise, want);
                self.origin.place = outer;
            }
            None => self.deliver(value.shared(), want),
        }
        if want != Want::Return {
            self.bind(end);
        }
    }

    /// Jumps if `value` settles the operator without its right side.
    pub(super) fn short_circuit(&mut self, op: LogicalOp, value: Operand, target: Label) {
        self.emit(match op {
            LogicalOp::DefinedOr => Ins::JumpDefined { when: true, value, target },
            _ => Ins::JumpIf { when: op == LogicalOp::Or, value, target },
        });
    }

    fn logical(&mut self, op: LogicalOp, left: NodeId, right: NodeId, want: Want) {
        let (settled, end) = (self.label(), self.label());
        if want == Want::Return && self.sub.is_lvalue && self.is_place(left) {
            let cell = self.cell(left).shared();
            self.settle_on(op, left, cell.cooked(), settled);
            self.produce(right, want);
            self.bind(settled);
            let items = self.operands(&[cell]);
            return self.return_list(NONE, items);
        }
        if let Want::List(passing) = want
            && passing != Passing::Values
        {
            self.counted(self.left_point(op, left), op != LogicalOp::And, end, |this, end| {
                this.push_if_settling(op, left, passing, end)
            });
            // Perl creates no element on either side.
            self.produce(right, Want::List(if passing == CELLS { DEFERRED } else { passing }));
            return self.bind(end);
        }
        if want == Want::Return && self.sub.is_lvalue && self.is_container(self.unwrapped(left)) {
            // The count of a container is a temporary.
            let count = self.scalar(left).shared();
            self.settle_on(op, left, count, settled);
            self.produce(right, want);
            self.bind(settled);
            if let Kind::Lexical(_) = self.kind(self.unwrapped(left)) {
                self.native(Builtin::WarnOfTemporary, &[], Want::Void);
            } else {
                self.refuse_assignment("a temporary");
            }
            return self.deliver(count, want);
        }
        let mut value = NONE;
        if want == Want::Void && op != LogicalOp::DefinedOr {
            self.counted_branch(self.left_point(op, left).0, left, op == LogicalOp::Or, settled);
        } else {
            value = match want {
                // A variable's register may still be read by the right side.
                Want::Scalar(dst) if dst.is_temporary() && dst.index() >= self.statement_start => dst,
                _ => self.temporary(),
            };
            self.scalar_to(left, value);
            self.settle_on(op, left, value.shared(), settled);
        }
        self.produce(right, want);
        if want != Want::Void && want != Want::Scalar(value) {
            self.jump(end);
        }
        self.bind(settled);
        self.deliver(value.shared(), want);
        if want != Want::Return {
            self.bind(end);
        }
    }

    fn eval_block(&mut self, block: NodeId, want: Want) {
        let (handler, finished, end) = (self.label(), self.label(), self.label());
        let inner = match want {
            Want::Scalar(_) => Want::Scalar(self.variable_register().temporary()),
            Want::List(_) => Want::List(Passing::Values),
            other => other,
        };
        let context = self.context_of(inner);
        // The mark lets an exception drop the part of a list that has been pushed.
        let mark = if context == Context::List { self.emit_number(NONE, |dst| Ins::Mark { dst }) } else { NONE };
        let kind = RegionKind::Catch { handler, live: self.live(), variable: None, context };
        self.open.push(Open { start: self.here(), kind, exit: Some((inner, finished)), undoes: false });
        self.emit(Ins::ClearError {});
        self.produce(block, inner);
        self.close();
        self.bind(finished);
        self.emit(Ins::ClearError {});
        if want != Want::Void {
            self.jump(end);
        }
        self.bind(handler);
        self.deliver_nothing(inner);
        if !mark.is_none() {
            self.emit(Ins::DropList { mark, keep: NONE });
        }
        self.bind(end);
        if let Want::Scalar(value) = inner {
            self.deliver(value, want);
        }
    }

    fn try_block(&mut self, body: NodeId, catch: Option<(VariableIndex, NodeId)>, finally: Option<NodeId>, want: Want) {
        let scope =
            self.enter(std::iter::empty(), if finally.is_some() { Restores::Always } else { Restores::Nothing });
        if let Some(finally) = finally {
            self.with_temporaries(|this| this.defer(finally, "finally"));
        }
        if let Some((variable, block)) = catch {
            let (handler, end) = (self.label(), self.label());
            let variable = Some(self.allocate(variable));
            self.open(RegionKind::Catch { handler, live: self.live(), variable, context: Context::Void });
            self.produce(body, want);
            self.close();
            self.jump(end);
            self.bind(handler);
            self.produce(block, want);
            self.bind(end);
        } else {
            self.produce(body, want);
        }
        self.leave(scope);
    }

    fn defer(&mut self, block: NodeId, keyword: &str) {
        if let Kind::Closure(sub) = self.kind(block)
            && let Some(jump) = escaping_jump(sub)
        {
            self.fail(format!("Can't \"{jump}\" out of a \"{keyword}\" block"));
        }
        let code = self.scalar(block);
        self.native(Builtin::Defer, &[code], Want::Void);
    }

    /// What `wantarray` reports: the context of the innermost `eval` block, or of the sub.
    pub(super) fn return_context(&mut self) -> Context {
        let want = self.open.iter().rev().find_map(|open| open.exit).map_or(Want::Return, |(want, _)| want);
        self.context_of(want)
    }

    fn return_value(&mut self, value: Option<NodeId>) {
        let depth = self.open.iter().rposition(|open| open.exit.is_some());
        let exit = depth.and_then(|depth| self.open[depth].exit);
        let want = exit.map_or(Want::Return, |(want, _)| want);
        let keep = if let Want::List(_) = want { self.emit_number(NONE, |dst| Ins::Mark { dst }) } else { NONE };
        match value {
            Some(value)
                if matches!(want, Want::Scalar(_))
                    && let Some(last) = self.last_present(value) =>
            {
                self.deliver(last, want)
            }
            Some(value) => self.produce(value, want),
            None => self.deliver_nothing(want),
        }
        if let Some((depth, (_, finished))) = depth.zip(exit)
            && let RegionKind::Catch { live, .. } = self.open[depth].kind
        {
            self.unwind(depth + 1, live, keep);
            self.jump(finished);
        }
    }

    fn loop_control(&mut self, op: LoopOp, label: Option<NodeId>) {
        let is_target = |targets: &LoopRegion| match label.map(|label| self.kind(label)) {
            None => true,
            Some(Kind::String(name)) => targets.labels.iter().any(|label| label.as_bytes() == name.bytes),
            Some(_) => false,
        };
        let found = self.open.iter().enumerate().rev().find_map(|(depth, open)| match &open.kind {
            RegionKind::Loop(targets) if is_target(targets) => Some((depth, targets.target(op), targets.live)),
            _ => None,
        });
        let Some((depth, target, live)) = found else {
            let label = label.map_or(NONE, |label| self.scalar(label));
            return self.emit(Ins::LoopControl { op, label });
        };
        self.unwind(depth + 1, live, NONE);
        self.emit(if op == LoopOp::Redo { Ins::Repeat { target } } else { Ins::Jump { target } });
    }
}
