//! Variables along the flow of control: statements, branches and loops.

use super::conditions::Fact;
use super::*;
use tree::{Foreach, LogicalOp, Loop, LoopKind};

/// An `eval` with no more statements than this is taken for a test of whether they work.
const LONGEST_PROBE: usize = 3;

/// What a branch did to the variables.
pub(super) struct Outcome {
    pub changes: Vec<(VariableIndex, Type)>,
    pub is_dead: bool,
}

/// How often the code of a region may run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passes {
    One,
    Many,
}

impl<'a> Inference<'a> {
    fn id(&self, variable: VariableIndex) -> VariableId {
        self.identity(self.frame.sub.variable(variable))
    }

    pub(super) fn is_volatile(&self, variable: VariableIndex) -> bool {
        self.frame.jumps || self.known.volatile.contains(&self.id(variable))
    }

    /// Whether a statement that was left out may change a variable. An editor would rather have a guess.
    pub(super) fn is_in_skipped_code(&self, variable: &tree::Variable) -> bool {
        self.reading.skipped_words.contains(&variable.name[1..]) && self.seen.is_none()
    }

    fn all_values(&self, variable: VariableIndex) -> Type {
        self.known.values.get(&self.id(variable)).cloned().unwrap_or_default()
    }

    pub(super) fn read(&self, variable: VariableIndex) -> Type {
        let (value, declared) = (&self.frame.variables[variable.0 as usize], self.frame.sub.variable(variable));
        if self.is_in_skipped_code(declared) && value.parameter != Some(0) {
            return Type::unknown();
        }
        if value.kinds != 0 && !self.is_volatile(variable) {
            return value.clone();
        }
        let mut value = self.all_values(variable);
        value
            .class
            .iter_mut()
            .filter(|class| class.binding == Binding::Invocant)
            .for_each(|class| class.binding = Binding::Derived);
        if value.kinds == 0 { Type::unknown() } else { value }
    }

    /// Changes what is known of a variable on this path, without that being an assignment.
    pub(super) fn refine(&mut self, variable: VariableIndex, value: Type) {
        let old = std::mem::replace(&mut self.frame.variables[variable.0 as usize], value);
        if self.frame.branches > 0 {
            self.frame.trail.push((variable, old));
        }
    }

    pub(super) fn initialize(&mut self, variable: VariableIndex, value: Type) {
        let declared = self.frame.sub.variable(variable);
        if declared.origin != Origin::My || self.known.fields.contains_key(&declared.id) {
            let is_new = self.known.volatile.insert(self.id(variable));
            self.learn(is_new);
            self.known.heap.share(&value);
        }
        let all = self.known.heap.widen(self.all_values(variable), value.clone());
        self.known.values.insert(self.id(variable), all);
        self.refine(variable, value);
    }

    pub(super) fn write(&mut self, variable: VariableIndex, value: Type) {
        let mut is_new = self.known.rewritten.insert(self.id(variable));
        for &region in &self.frame.regions {
            is_new |= self.known.written_in.entry((self.frame.sub, region)).or_default().insert(variable);
        }
        self.learn(is_new);
        self.initialize(variable, value);
    }

    /// Gives up on a variable for good, since something else can reach it.
    pub(super) fn pin(&mut self, variable: VariableIndex) {
        if self.frame.sub.variable(variable).sigil != Sigil::Scalar {
            let container = self.container_variable(variable);
            self.known.heap.escape(&container);
        }
        let is_new = self.known.volatile.insert(self.id(variable));
        self.learn(is_new);
        self.write(variable, Type::unknown());
    }

    /// Follows code that may not run, where these facts hold, and then undoes what it did to the variables.
    pub(super) fn branch<T>(&mut self, facts: &[Fact], follow: impl FnOnce(&mut Self) -> T) -> (T, Outcome) {
        let (mark, was_dead) = (self.frame.trail.len(), self.frame.is_dead);
        self.frame.branches += 1;
        self.assume(facts);
        let result = follow(self);
        self.frame.branches -= 1;
        let mut changes = Vec::new();
        for (variable, old) in self.frame.trail.split_off(mark).into_iter().rev() {
            changes.push((variable, std::mem::replace(&mut self.frame.variables[variable.0 as usize], old)));
        }
        changes.sort_by_key(|change| change.0.0);
        changes.dedup_by_key(|change| change.0);
        (result, Outcome { changes, is_dead: std::mem::replace(&mut self.frame.is_dead, was_dead) })
    }

    /// The same for code that depends on a test.
    pub(super) fn guarded<T>(&mut self, facts: &[Fact], follow: impl FnOnce(&mut Self) -> T) -> (T, Outcome) {
        self.frame.guards += 1;
        let result = self.branch(facts, follow);
        self.frame.guards -= 1;
        result
    }

    /// Goes on from the ends of two branches, one of which ran.
    pub(super) fn meet(&mut self, one: Outcome, other: Outcome) {
        if one.is_dead != other.is_dead {
            let live = if one.is_dead { other } else { one };
            return live.changes.into_iter().for_each(|(variable, value)| self.refine(variable, value));
        }
        self.frame.is_dead |= one.is_dead;
        let mut variables: Vec<VariableIndex> =
            one.changes.iter().chain(&other.changes).map(|change| change.0).collect();
        variables.sort_by_key(|variable| variable.0);
        variables.dedup();
        for variable in variables {
            let [left, right] = [&one, &other].map(|outcome| {
                match outcome.changes.binary_search_by_key(&variable.0, |change| change.0.0) {
                    Ok(position) => outcome.changes[position].1.clone(),
                    Err(_) => self.frame.variables[variable.0 as usize].clone(),
                }
            });
            let value = if left.kinds == 0 || right.kinds == 0 { Type::default() } else { self.join(left, right) };
            self.refine(variable, value);
        }
    }

    pub(super) fn either<T>(
        &mut self,
        condition: NodeId,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> T,
    ) -> (T, T) {
        let test = self.condition(condition);
        let ((first, one), (second, other)) =
            (self.guarded(&test.if_true, then), self.guarded(&test.if_false, otherwise));
        self.meet(one, other);
        (first, second)
    }

    fn widen_written(&mut self, region: NodeId) {
        let written = Vec::from_iter(self.known.written_in.get(&self.key(region)).into_iter().flatten().copied());
        written.into_iter().for_each(|variable| self.refine(variable, Type::default()));
    }

    /// Follows code that can be left at any point. Afterwards what it assigns to may be anything that it is ever given.
    pub(super) fn region<T>(&mut self, node: NodeId, passes: Passes, follow: impl FnOnce(&mut Self) -> T) -> T {
        let repeats = passes == Passes::Many;
        if repeats {
            self.widen_written(node);
            let start = |node| self.frame.sub.node(node).span.start;
            let mut inside = (0..node.0).rev().map(NodeId).take_while(|&inner| start(inner) >= start(node));
            if self.frame.shifted.is_some() && inside.any(|inner| self.is_arguments(inner)) {
                self.frame.shifted = None;
            }
        }
        self.frame.regions.push(node);
        let had_skipped = self.frame.has_skipped;
        let (result, _) = self.branch(&[], follow);
        self.frame.has_skipped &= had_skipped || !repeats;
        self.frame.regions.pop();
        self.widen_written(node);
        result
    }

    pub(super) fn is_short(sub: &Sub, block: NodeId) -> bool {
        matches!(&sub.node(block).kind, Kind::Block(statements) if statements.len() <= LONGEST_PROBE)
    }

    pub(super) fn attempt(&mut self, block: NodeId) {
        let was_probing = self.is_probing;
        self.is_probing |= Self::is_short(self.frame.sub, block);
        self.region(block, Passes::One, |this| this.block(block, Self::discard));
        self.is_probing = was_probing;
    }

    /// Follows a block, and hands its last statement to `last`.
    pub(super) fn block<T: Default>(&mut self, node: NodeId, last: impl FnOnce(&mut Self, NodeId) -> T) -> T {
        let Kind::Block(statements) = self.at(node) else { return last(self, node) };
        let (outer, mut statements) = (self.frame.site, statements.iter().filter_map(|it| Some((it.node?, &*it.site))));
        let end = statements.next_back();
        for (node, site) in statements {
            self.frame.site = site;
            self.statement(node);
        }
        let result = end.map(|(node, site)| {
            self.frame.site = site;
            last(self, node)
        });
        self.frame.site = outer;
        result.unwrap_or_default()
    }

    /// Follows code whose value goes where it is not followed.
    pub(super) fn discard(&mut self, node: NodeId) {
        let values = self.list(node);
        self.escape_all(&values);
    }

    pub(super) fn statement(&mut self, node: NodeId) {
        self.deeper(|this| match this.at(node) {
            Kind::Block(_) => this.block(node, Self::statement),
            Kind::If { .. } => this.if_statement(node, Self::statement),
            &Kind::Logical(op, left, right) => {
                _ = this.logical(
                    op,
                    left,
                    |this| {
                        this.statement(right);
                        Type::default()
                    },
                    Context::Void,
                )
            }
            Kind::Loop(details) => this.while_loop(node, details),
            Kind::Foreach(details) => this.foreach(node, details),
            &Kind::Try { body, catch, finally } => {
                this.attempt(body);
                if let Some((variable, block)) = catch {
                    this.initialize(variable, Type::unknown());
                    this.region(block, Passes::One, |this| this.block(block, Self::discard));
                }
                finally.into_iter().for_each(|block| this.statement(block));
            }
            &Kind::Defer(block) => this.statement(block),
            Kind::List(items) => items.iter().for_each(|&item| this.statement(item)),
            _ => _ = this.scalar(node),
        });
    }

    pub(super) fn if_statement(&mut self, node: NodeId, follow: fn(&mut Self, NodeId)) {
        let Kind::If { condition, negated, then, otherwise } = *self.at(node) else { return };
        let [first, second] = if negated { [otherwise, Some(then)] } else { [Some(then), otherwise] };
        let arm = |arm: Option<NodeId>| move |this: &mut Self| arm.into_iter().for_each(|arm| follow(this, arm));
        self.either(condition, arm(first), arm(second));
    }

    /// Follows a sub's last statement, whose value it returns.
    pub(super) fn last_statement(&mut self, node: NodeId) {
        self.deeper(|this| match *this.at(node) {
            Kind::Block(ref statements) if statements.iter().any(|it| it.node.is_some()) => {
                this.block(node, Self::last_statement)
            }
            Kind::If { otherwise: Some(_), .. } => this.if_statement(node, Self::last_statement),
            Kind::If { .. } => {
                this.if_statement(node, Self::last_statement);
                this.give(Returned::unknown());
            }
            Kind::Block(_) | Kind::Loop(_) | Kind::Foreach(_) | Kind::Try { .. } | Kind::Defer(_) => {
                this.statement(node);
                this.give(Returned::unknown());
            }
            _ => this.return_value(Some(node)),
        });
    }

    fn while_loop(&mut self, node: NodeId, details: &Loop) {
        details.init.into_iter().for_each(|init| self.statement(init));
        let is_bare = details.kind == LoopKind::Bare;
        self.region(node, if is_bare { Passes::One } else { Passes::Many }, |this| {
            let body = |this: &mut Self| {
                if is_bare { this.block(details.body, Self::discard) } else { this.statement(details.body) }
            };
            match details.condition {
                Some(condition) if details.kind != LoopKind::DoModifier => {
                    let test = this.condition(condition);
                    // Taking the next line or item rules nothing out.
                    let is_guard = !matches!(this.at(condition), Kind::Assign { .. } | Kind::Builtin(..));
                    let (_, one) =
                        if is_guard { this.guarded(&test.if_true, body) } else { this.branch(&test.if_true, body) };
                    let (_, other) = this.branch(&test.if_false, |_| ());
                    this.meet(one, other);
                }
                condition => {
                    this.branch(&[], body);
                    this.widen_written(node);
                    condition.map(|condition| this.condition(condition));
                }
            }
            this.step(node, details.step);
        });
    }

    fn step(&mut self, node: NodeId, step: Option<NodeId>) {
        if let Some(step) = step {
            self.widen_written(node);
            self.frame.is_dead = false;
            self.statement(step);
        }
    }

    /// Follows a loop's body with `$_` as each of the items.
    pub(super) fn over_topic<T>(
        &mut self,
        node: NodeId,
        items: &[NodeId],
        item: Type,
        follow: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let is_written = self.known.topic_written_in.contains(&self.key(node));
        if is_written {
            self.known.heap.escape(&item);
            items.iter().for_each(|&item| self.forget(item));
        }
        let topic = if is_written { Type::unknown() } else { item };
        let outer = (std::mem::replace(&mut self.frame.topic, topic), self.frame.topic_loop.replace(node));
        let result = self.region(node, Passes::Many, follow);
        (self.frame.topic, self.frame.topic_loop) = outer;
        result
    }

    fn foreach(&mut self, node: NodeId, details: &Foreach) {
        let items = self.list(details.items);
        let item = self.any_item(items);
        let body = |this: &mut Self| {
            this.branch(&[], |this| this.statement(details.body));
            this.step(node, details.step);
        };
        match (&details.variables[..], self.at(details.variables[0])) {
            (&[only], _) if self.is_global(only, Sigil::Scalar, "main::_") => {
                return self.over_topic(node, &[details.items], item, body);
            }
            ([_], &Kind::Declare(variable)) if !self.known.rewritten.contains(&self.id(variable)) => {
                self.initialize(variable, item)
            }
            (variables, _) => {
                self.known.heap.escape(&item);
                self.forget(details.items);
                variables.iter().for_each(|&variable| self.share(variable));
            }
        }
        self.region(node, Passes::Many, body);
    }

    /// The left side's own value can be the result, unless `context` is void.
    pub(super) fn logical(
        &mut self,
        op: LogicalOp,
        left: NodeId,
        right: impl FnOnce(&mut Self) -> Type,
        context: Context,
    ) -> Type {
        let test = if op == LogicalOp::DefinedOr { self.definedness(left) } else { self.condition(left) };
        let (goes_on, stops) =
            if op == LogicalOp::And { (&test.if_true, &test.if_false) } else { (&test.if_false, &test.if_true) };
        let ((value, one), ((), other)) = (self.guarded(goes_on, right), self.branch(stops, |_| ()));
        let value = if one.is_dead { Type::default() } else { value };
        self.meet(one, other);
        let kinds = match test.value.kinds {
            kinds if op != LogicalOp::And => kinds & !kind::UNDEFINED,
            _ if self.known.heap.blessedness(&test.value) == Blessed::No => test.value.kinds & !kind::REFERENCE,
            kinds => kinds,
        };
        if context == Context::Void { value } else { self.join(Type { kinds, ..test.value }, value) }
    }
}
