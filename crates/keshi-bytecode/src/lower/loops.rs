//! `while`, `foreach`, bare blocks, `map` and `grep`.

use super::*;
use keshi_syntax::tree::{Foreach, IterateOp, Loop, LoopKind};

/// A loop over a list, which has been evaluated.
struct Iteration {
    state: Operand,
    through: Through,
    /// The array was made for this loop, so nothing else can see its elements.
    private: bool,
}

#[derive(Clone, Copy)]
enum Through {
    Range,
    Array,
    ReversedArray,
}

/// What kind of loop a region is.
#[derive(Clone, Copy, PartialEq)]
enum Looping {
    Foreach,
    Other,
}

impl<'a> Lowerer<'a> {
    fn open_loop(&mut self, labels: &[Name], looping: Looping) -> LoopRegion {
        let is_foreach = looping == Looping::Foreach;
        let [next, last, redo] = [(); 3].map(|()| self.label());
        let targets = LoopRegion { labels: labels.to_vec(), next, last, redo, live: self.live(), is_foreach };
        self.open(RegionKind::Loop(targets.clone()));
        targets
    }

    fn statement_part(&mut self, node: Option<NodeId>) {
        if let Some(node) = node {
            self.with_temporaries(|this| this.produce(node, Want::Void));
        }
    }

    /// Leaves the loop if the condition is false. Its temporaries are cleared on both paths.
    fn loop_condition(&mut self, condition: Option<NodeId>, exit: Label) {
        if let Some(condition) = condition {
            self.outermost = self.unwrapped(condition);
            let first = self.live();
            self.branch_unless(condition, exit);
            self.clear_from(first);
        }
    }

    /// The same, but leaves a false condition in `kept`, unless that is `NONE`.
    fn kept_condition(&mut self, condition: Option<NodeId>, exit: Label, kept: Operand) {
        let Some(node) = condition.filter(|_| !kept.is_none()) else { return self.loop_condition(condition, exit) };
        self.outermost = self.unwrapped(node);
        // The value of `until` is that of its own condition, which is then true.
        let (tested, when) = match self.kind(self.unwrapped(node)) {
            Kind::Unary(tree::UnaryOp::Not, inner) => (self.unwrapped(*inner), true),
            _ => (self.unwrapped(node), false),
        };
        if !self.is_truth(tested)
            && !matches!(self.kind(tested), Kind::Logical(..) | Kind::Match { .. } | Kind::Integer(1..))
        {
            self.with_temporaries(|this| this.scalar_to(tested, kept));
            self.emit(Ins::JumpIf { when, value: kept, target: exit });
            return self.copy(kept, undef());
        }
        let (first, passed) = (self.live(), self.label());
        self.branch_if(node, passed);
        self.copy(kept, boolean(when));
        self.jump(exit);
        self.bind(passed);
        self.clear_from(first);
    }

    /// A loop that ends because its condition is false has that condition as its value.
    pub(super) fn while_loop(&mut self, looping: &'a Loop, labels: &[Name], want: Want) {
        if looping.kind == LoopKind::Bare {
            return self.bare_block(looping, labels, want);
        }
        let (head, kept) = (self.label(), self.loop_value(want));
        if looping.kind == LoopKind::While {
            let header = [looping.init, looping.condition, looping.step].into_iter().flatten();
            let scope = self.enter(header, self.loop_restores(looping.body));
            self.statement_part(looping.init);
            let targets = self.open_loop(labels, Looping::Other);
            self.bind(head);
            self.kept_condition(looping.condition, targets.last, kept);
            self.bind(targets.redo);
            self.loop_body(looping.body);
            self.bind(targets.next);
            self.statement_part(looping.step);
            self.emit(Ins::Repeat { target: head });
            self.close();
            self.bind(targets.last);
            self.leave(scope);
        } else {
            let (end, tests_first) = (self.label(), looping.kind == LoopKind::Modifier);
            self.bind(head);
            match looping.condition.filter(|_| tests_first) {
                // No statement starts between the two, so what the condition's calls return outlasts the body.
                Some(condition) if kept.is_none() => {
                    self.outermost = self.unwrapped(condition);
                    let (first, start) = (self.live(), self.here());
                    self.branch_unless(condition, end);
                    self.clear_condition(first, start..self.here());
                    self.statement_part(Some(looping.body));
                    self.clear_from(first);
                }
                condition => {
                    self.kept_condition(condition, end, kept);
                    self.statement_part(Some(looping.body));
                }
            }
            self.kept_condition(looping.condition.filter(|_| !tests_first), end, kept);
            self.emit(Ins::Repeat { target: head });
            self.bind(end);
        }
        self.deliver_kept(kept, want);
    }

    /// A register for the value of a loop, which stays undefined if the loop is left early.
    fn loop_value(&mut self, want: Want) -> Operand {
        let kept = if want == Want::Void { NONE } else { self.variable_register() };
        if !kept.is_none() {
            self.copy(kept.temporary(), undef());
        }
        kept
    }

    fn deliver_kept(&mut self, kept: Operand, want: Want) {
        if kept.is_none() {
            return;
        }
        let (broken, end) = (self.label(), self.label());
        self.emit(Ins::JumpDefined { when: false, value: kept, target: broken });
        self.deliver(kept, want);
        self.jump(end);
        self.bind(broken);
        self.deliver_nothing(want);
        if want != Want::Return {
            self.bind(end);
        }
    }

    fn bare_block(&mut self, looping: &'a Loop, labels: &[Name], want: Want) {
        let (end, inner) = (self.label(), if looping.step.is_some() { Want::Void } else { want });
        let targets = self.open_loop(labels, Looping::Other);
        self.bind(targets.redo);
        self.produce(looping.body, inner);
        if inner != Want::Void {
            self.jump(end);
        }
        self.bind(targets.next);
        self.statement_part(looping.step);
        self.close();
        self.bind(targets.last);
        self.deliver_nothing(want);
        if want != Want::Return {
            self.bind(end);
        }
    }

    fn start_iteration(&mut self, items: &[NodeId], looping: Looping) -> Iteration {
        let state = self.variable_register();
        self.temporary();
        let only = if let [only] = items { Some(self.unwrapped(*only)) } else { None };
        if let Some(range) = only
            && let Kind::Range { from, to, .. } = self.kind(range)
        {
            let (from, to) = (self.scalar(*from), self.scalar(*to));
            self.at(range, |this| this.emit(Ins::StartRange { state, from, to }));
            return Iteration { state, through: Through::Range, private: true };
        }
        if let Some(Kind::Builtin(Builtin::Reverse, items)) = only.map(|only| self.kind(only))
            && let Some(array) = self.sole_array(items).filter(|_| looping == Looping::Foreach)
        {
            let array = self.container_reference(array);
            self.copy(state.temporary(), array);
            self.emit(Ins::ArrayLength { offset: 0, dst: state.following().temporary(), array: state.raw() });
            return Iteration { state, through: Through::ReversedArray, private: false };
        }
        let array = only.filter(|only| self.sigil_of(*only) == Some(Sigil::Array));
        if let Some(array) = array {
            // Only `foreach` refuses an undefined value that it cannot vivify.
            let array = if looping == Looping::Foreach {
                self.container_reference(array)
            } else {
                self.container_to_read(array)
            };
            self.copy(state.temporary(), array);
        } else {
            let list = self.list(items, CELLS);
            self.consume(list, |this, mark, items| this.emit(Ins::MakeArray { dst: state.temporary(), mark, items }));
        }
        let zero = self.integer(0);
        self.copy(state.following().temporary(), zero);
        Iteration { state, through: Through::Array, private: array.is_none() }
    }

    fn advance(&mut self, iteration: &Iteration, variable: Operand, target: Label) {
        let Iteration { state, through, private } = *iteration;
        self.emit(match through {
            Through::Range => Ins::NextInRange { state, variable, target },
            Through::Array => Ins::NextElement { private, state, variable, target },
            Through::ReversedArray => Ins::PreviousElement { state, variable, target },
        });
    }

    /// The array, if that is all that the list has.
    fn sole_array(&self, items: &[NodeId]) -> Option<NodeId> {
        let [only] = items else { return None };
        Some(self.unwrapped(*only)).filter(|only| self.sigil_of(*only) == Some(Sigil::Array))
    }

    /// The array of `for my ($index, $item) (builtin::indexed @array)`, which perl too goes through in place.
    fn indexed_array(&self, foreach: &Foreach) -> Option<NodeId> {
        let is_declared = |node: &NodeId| matches!(self.kind(*node), Kind::Declare(_));
        let Kind::Call { callee, arguments: Some(arguments) } = self.kind(self.unwrapped(foreach.items)) else {
            return None;
        };
        let Kind::Global(Sigil::Code, symbol) = self.kind(*callee) else { return None };
        let array = self
            .sole_array(arguments)
            .filter(|_| foreach.variables.len() == 2 && foreach.variables.iter().all(is_declared))?;
        self.options.is_indexed?(&self.sub.symbol(*symbol).glob).then_some(array)
    }

    pub(super) fn foreach(&mut self, foreach: &'a Foreach, labels: &[Name], want: Want) {
        let kept = self.loop_value(want);
        let indexed = self.indexed_array(foreach);
        let iteration = self.start_iteration(&[indexed.unwrap_or(foreach.items)], Looping::Foreach);
        let unreferenced = |node: NodeId| if let Kind::Reference(inner) = self.kind(node) { *inner } else { node };
        let named: Vec<_> = foreach.variables.iter().map(|node| unreferenced(*node)).collect();
        let has_global = named.iter().any(|node| matches!(self.kind(*node), Kind::Global(..)));
        let restores = if has_global { Restores::Always } else { self.loop_restores(foreach.body) };
        let scope = self.enter(std::iter::empty(), restores);
        if let Some(open) = self.open.last_mut().filter(|_| has_global) {
            open.undoes = true;
        }
        let mut shadowed = Vec::new();
        let mut variables = Vec::new();
        for (node, named) in foreach.variables.iter().zip(&named) {
            let slot = match self.kind(*named) {
                Kind::Declare(index) => self.allocate(*index),
                Kind::Lexical(index) => {
                    shadowed.push((*index, self.variable(*index)));
                    let slot = self.allocate(*index);
                    self.chunk.loop_aliases.push((foreach.body, index.0, slot));
                    slot
                }
                Kind::Global(Sigil::Scalar, symbol) => {
                    let glob = self.glob(*symbol);
                    self.emit(Ins::SaveScalar { glob });
                    glob
                }
                _ => self.localize(*named, NewValue::Assigned),
            };
            variables.push(if node == named { slot } else { self.variable_register() });
        }
        let (body, test) = (self.label(), self.label());
        self.jump(test);
        let targets = self.open_loop(labels, Looping::Foreach);
        self.bind(body);
        if indexed.is_some() {
            let (dst, left, right) = (variables.remove(0).temporary(), iteration.state.following(), self.integer(1));
            self.emit(Ins::Subtract { mode: Mode::PLAIN, dst, left, right });
        }
        for variable in &variables[1..] {
            let assigned = self.label();
            self.advance(&iteration, *variable, assigned);
            self.emit(Ins::Promote { dst: variable.temporary(), variable: undef() });
            self.bind(assigned);
        }
        for ((node, named), variable) in foreach.variables.iter().zip(&named).zip(&variables) {
            if node != named {
                self.with_temporaries(|this| this.alias(*named, *variable));
            }
        }
        self.bind(targets.redo);
        self.loop_body(foreach.body);
        self.bind(targets.next);
        self.statement_part(foreach.step);
        self.bind(test);
        self.advance(&iteration, variables[0], body);
        self.close();
        if !kept.is_none() {
            self.copy(kept, boolean(false));
        }
        self.bind(targets.last);
        self.leave(scope);
        for (index, slot) in shadowed {
            self.chunk.variables[index.0 as usize] = slot;
        }
        self.deliver_kept(kept, want);
    }

    /// Runs `pass` with `$_` aliased to each item. It may jump to the label that it is given, to stop.
    fn for_each_topic(&mut self, items: &[NodeId], pass: impl FnOnce(&mut Self, Operand, Label)) {
        let iteration = self.start_iteration(items, Looping::Other);
        let scope = self.enter(std::iter::empty(), Restores::Always);
        let glob = self.constant(Constant::Topic);
        let [body, test, end] = [(); 3].map(|()| self.label());
        let start = self.here() as usize;
        self.emit(Ins::SaveScalar { glob });
        self.jump(test);
        self.bind(body);
        let first = self.live();
        pass(self, glob, end);
        if !iteration.private && self.chunk.code[start..].iter().any(|op| self.may_change_arrays(op.instruction)) {
            self.chunk.code[start].instruction = Ins::StartWalk { glob, state: iteration.state };
        }
        self.clear_from(first);
        self.bind(test);
        self.advance(&iteration, glob, body);
        self.bind(end);
        self.leave(scope);
    }

    fn may_change_arrays(&self, instruction: Instruction) -> bool {
        match instruction {
            Ins::Native { function, .. } => !function.effects.are_none(),
            Ins::Call { .. } | Ins::CallMethod { .. } | Ins::CallShared { .. } | Ins::EvalString { .. } => true,
            Ins::ArrayPush { .. } | Ins::ArrayRemove { .. } | Ins::ShiftArgument { .. } | Ins::ArraySet { .. } => true,
            Ins::Unpack { targets, .. } => self.chunk.list(targets).iter().any(|target| target.is_raw()),
            other => matches!(other, Ins::AssignList { .. } | Ins::AssignSlice { .. }),
        }
    }

    /// `map` in void context, which drops the results of each pass before the next.
    pub(super) fn map_for_effect(&mut self, body: NodeId, items: &[NodeId]) {
        self.for_each_topic(items, |this, _, _| {
            let mark = this.open_list();
            this.produce(body, Want::List(Passing::Values));
            this.emit(Ins::DropList { mark, keep: NONE });
            this.close();
        });
    }

    /// Pushes what `map` or `grep` yields.
    pub(super) fn push_iteration(&mut self, op: IterateOp, body: NodeId, items: &[NodeId], passing: Passing) {
        self.for_each_topic(items, |this, glob, _| {
            if op == IterateOp::Map {
                return this.produce(body, Want::List(Passing::Values));
            }
            let skip = this.label();
            this.branch_unless(body, skip);
            if passing == Passing::Values {
                let topic = this.emit_to(NONE, |dst| Ins::GlobalScalar { dst, glob });
                this.deliver(topic, Want::List(passing));
            } else {
                this.emit(Ins::PushTopic { glob, callee: passing.callee() });
            }
            this.bind(skip);
        });
    }

    /// `grep` for its count, `any` and `all`.
    pub(super) fn test_items(&mut self, op: IterateOp, body: NodeId, items: &[NodeId]) -> Operand {
        let result = self.temporary();
        let initial = if op == IterateOp::Grep { self.integer(0) } else { boolean(op == IterateOp::All) };
        self.copy(result, initial);
        self.for_each_topic(items, |this, _, end| {
            let skip = this.label();
            this.branch(body, op == IterateOp::All, skip);
            if op == IterateOp::Grep {
                this.emit(Ins::Step { delta: 1, old: NONE, target: result.shared() });
            } else {
                this.copy(result, boolean(op == IterateOp::Any));
                this.jump(end);
            }
            this.bind(skip);
        });
        result
    }
}
