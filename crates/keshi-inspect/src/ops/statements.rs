//! Ops for blocks, statements and loops.

use super::*;
use crate::syntax::Reading;
use keshi_syntax::tree::{Foreach, Loop, LoopKind, Sigil, Signature};

/// The bit of `$^H` that says that a block needs a scope at run time.
const BLOCK_SCOPE: u32 = 0x100;

/// Whether a loop's condition declares a variable, which gives the body a scope of its own.
#[derive(Clone, Copy, PartialEq)]
enum Declares {
    Nothing,
    Variable,
}

impl Builder<'_> {
    pub(super) fn root(&mut self, root: Root) -> OpId {
        let mut kids = Vec::from_iter(self.sub.signature.as_ref().map(|signature| self.signature(signature)));
        kids.extend(self.statements(self.sub.body));
        self.close_slots(0);
        let root = if root == Root::Program {
            kids.insert(0, self.leaf("enter"));
            let root = self.op("leave", kids);
            self.void(root);
            self.marked(root, flag::PARENS, 0)
        } else {
            let body = if kids.is_empty() { self.leaf("stub") } else { self.op("lineseq", kids) };
            self.marked(body, if self.needs_scope { flag::PARENS } else { 0 }, 0);
            self.counted(if self.sub.is_lvalue { "leavesublv" } else { "leavesub" }, &[body])
        };
        self[root].target = 1;
        self.marked(root, 0, private::COUNTED)
    }

    fn signature(&mut self, signature: &Signature) -> OpId {
        let optional = signature.parameters.iter().filter(|parameter| parameter.optional).count();
        let slurpy = signature.slurpy.map_or(String::new(), |(sigil, _)| format!(",{}", sigil.character()));
        let counts = format!("{},{optional}{slurpy}", signature.parameters.len());
        let mut kids = vec![self.cop(self.sub.line, None), self.carrying("argcheck", Payload::Text(counts))];
        let named = signature.parameters.iter().map(|parameter| (parameter.variable, parameter.default));
        for (position, (variable, default)) in named.chain(signature.slurpy.map(|slurpy| (slurpy.1, None))).enumerate()
        {
            let Some(variable) = variable else { continue };
            kids.push(self.cop(self.sub.line, None));
            let op = self.carrying("argelem", Payload::Text(position.to_string()));
            self[op].target = self.slot_of(variable);
            if let Some((_, value)) = default {
                let value = self.one(value);
                let choice = self.op("argdefelem", vec![value]);
                self[op].kids.push(choice);
            }
            kids.push(op);
        }
        kids.push(self.cop(self.sub.line, None));
        let sequence = self.op("lineseq", kids);
        let op = self.counted("argcheck", &[sequence]);
        self.nulled(op)
    }

    fn cop(&mut self, line: u32, label: Option<Name>) -> OpId {
        self.sequence += 1;
        self.needs_scope |= label.is_some();
        let hints = self.site.pragmas.hints & !BLOCK_SCOPE | if self.needs_scope { BLOCK_SCOPE } else { 0 };
        let cop = Cop { line, label, hints, sequence: self.sequence };
        let op = self.carrying("nextstate", Payload::Statement(Box::new(cop)));
        self[op].flags = flag::VOID;
        op
    }

    fn close_slots(&mut self, first: usize) {
        for slot in self.open_slots.split_off(first) {
            self.tree.pad[slot].range.1 = self.sequence;
        }
    }

    /// A `nextstate` and an op for each statement of a block. Only the last is left without a context.
    fn statements(&mut self, block: NodeId) -> Vec<OpId> {
        let Kind::Block(statements) = self.kind(block) else { return vec![self.expression(block)] };
        let (outer_node, outer_site, mut ops) = (self.node, self.site.clone(), Vec::new());
        for statement in statements {
            let is_first = ops.is_empty();
            if let Some(&previous) = ops.last() {
                self.void(previous);
            }
            (self.site, self.node) = (statement.site.clone(), statement.node.unwrap_or(block));
            let op = statement.node.map(|node| self.expression(node));
            let labels = statement.labels.iter().cloned().map(Some);
            for label in labels.chain(statement.labels.is_empty().then_some(None)) {
                ops.push(self.cop(statement.line, label));
            }
            match op {
                // `for (;;)` leaves its first part and the loop side by side.
                Some(op) if self.name(op) == "lineseq" => ops.extend(self[op].kids.clone()),
                _ => ops.extend(op),
            }
            self.needs_scope |= !is_first || !Rc::ptr_eq(&outer_site.pragmas, &statement.site.pragmas);
        }
        (self.node, self.site) = (outer_node, outer_site);
        ops
    }

    /// Runs `build` as the inside of a block, and says whether that needs a scope at run time.
    fn in_block<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let (outer, first) = (std::mem::take(&mut self.needs_scope), self.open_slots.len());
        let result = build(self);
        let needs_scope = self.needs_scope;
        self.close_slots(first);
        self.needs_scope = needs_scope || outer;
        (result, needs_scope)
    }

    fn enclose(&mut self, mut kids: Vec<OpId>, needs_scope: bool) -> OpId {
        if kids.is_empty() {
            kids.push(self.leaf("stub"));
        }
        if needs_scope {
            return self.entered(kids);
        }
        if self.name(kids[0]) == "nextstate" {
            self.nulled(kids[0]);
        }
        self.op("scope", kids)
    }

    /// Puts ops between `enter` and `leave`.
    fn entered(&mut self, mut kids: Vec<OpId>) -> OpId {
        kids.insert(0, self.leaf("enter"));
        let op = self.op("leave", kids);
        self.marked(op, flag::PARENS, 0)
    }

    pub(super) fn scope(&mut self, block: NodeId) -> OpId {
        let (kids, needs_scope) = self.in_block(|builder| builder.statements(block));
        self.enclose(kids, needs_scope)
    }

    /// The block in `@{ ... }`, of which the parser keeps only the expression.
    pub(super) fn in_braces(&mut self, node: NodeId) -> OpId {
        if let Kind::Do(block) = *self.kind(node) {
            return self.expression(block);
        }
        let (kids, needs_scope) = self.in_block(|builder| {
            let op = builder.expression(node);
            vec![builder.cop(builder.sub.node(node).line, None), op]
        });
        self.enclose(kids, needs_scope)
    }

    fn sequence_of(&mut self, block: NodeId) -> Vec<OpId> {
        let (kids, _) = self.in_block(|builder| builder.statements(block));
        if kids.is_empty() { vec![self.leaf("stub")] } else { kids }
    }

    pub(super) fn eval_block(&mut self, block: NodeId) -> OpId {
        let mut kids = self.sequence_of(block);
        kids.insert(0, self.leaf("entertry"));
        self.needs_scope = true;
        let op = self.op("leavetry", kids);
        self.marked(op, flag::PARENS, 0)
    }

    pub(super) fn compound(&mut self, node: NodeId) -> OpId {
        let is_modifier = self.sub.is_modifier(node);
        let build = |builder: &mut Self| match builder.kind(node) {
            &Kind::If { condition, negated, then, otherwise } => {
                builder.if_statement(condition, negated, then, otherwise)
            }
            Kind::Loop(details) => builder.while_loop(details),
            Kind::Foreach(details) => builder.foreach(details),
            &Kind::Try { body, catch, finally } => builder.try_statement(body, catch, finally),
            &Kind::Defer(block) => builder.deferred(block),
            _ => builder.expression(node),
        };
        if is_modifier { build(self) } else { self.in_block(build).0 }
    }

    fn if_statement(&mut self, condition: NodeId, negated: bool, then: NodeId, otherwise: Option<NodeId>) -> OpId {
        let is_elsif = std::mem::take(&mut self.is_elsif);
        let mut condition = self.one(condition);
        if is_elsif && self.truth_of(condition).is_none() {
            let statement = self.cop(self.sub.node(self.node).line, None);
            let kids = vec![self.nulled(statement), condition];
            condition = self.op("lineseq", kids);
            self.scalar(condition);
        }
        let then = self.expression(then);
        let Some(otherwise) = otherwise else {
            return self.logical(if negated { "or" } else { "and" }, condition, then);
        };
        let otherwise = match self.kind(otherwise) {
            Kind::Block(_) => {
                let kids = self.sequence_of(otherwise);
                self.entered(kids)
            }
            _ => {
                self.needs_scope = true;
                self.is_elsif = true;
                self.expression(otherwise)
            }
        };
        self.conditional(if negated { [condition, otherwise, then] } else { [condition, then, otherwise] })
    }

    fn deferred(&mut self, block: NodeId) -> OpId {
        self.needs_scope = true;
        match self.kind(block) {
            Kind::Closure(sub) => self.carrying("pushdefer", Payload::Closure(sub.clone())),
            _ => self.leaf("pushdefer"),
        }
    }

    fn try_statement(&mut self, body: NodeId, catch: Option<(VariableIndex, NodeId)>, finally: Option<NodeId>) -> OpId {
        let body = self.sequence_of(body);
        let mut kids = vec![self.leaf("entertrycatch"), self.op("poptry", body)];
        if let Some((variable, block)) = catch {
            let (slot, handler) = (self.slot_of(variable), self.scope(block));
            let op = self.op("catch", vec![handler]);
            self[op].target = slot;
            kids.push(op);
        }
        let op = self.op("leavetrycatch", kids);
        let Some(finally) = finally else { return op };
        let deferred = self.deferred(finally);
        self.entered(vec![deferred, op])
    }

    /// The statements of a loop's body, what follows them on each pass, and the jump back.
    fn passes(&mut self, body: NodeId, step: Option<NodeId>, declares: Declares) -> OpId {
        let is_block = matches!(self.kind(body), Kind::Block(_));
        let mut kids = if is_block && (declares == Declares::Variable || step.is_some()) {
            vec![self.scope(body)]
        } else {
            self.sequence_of(body)
        };
        kids.extend(step.map(|step| self.expression(step)));
        kids.push(self.leaf("unstack"));
        kids.clone().into_iter().for_each(|kid| self.void(kid));
        self.op("lineseq", kids)
    }

    fn tested(&mut self, condition: Option<OpId>, passes: OpId) -> OpId {
        match condition {
            Some(condition) if self.truth_of(condition) != Some(true) => self.branch("and", vec![condition, passes]),
            _ => passes,
        }
    }

    fn while_loop(&mut self, details: &Loop) -> OpId {
        let &Loop { kind, init, condition, body, step } = details;
        let init = init.map(|init| self.expression(init));
        let declared = self.open_slots.len();
        let mut condition = condition.map(|condition| self.one(condition));
        let declares = self.open_slots[declared..].iter().any(|&slot| self.tree.pad[slot].range.0 > self.sequence);
        let inside = match kind {
            LoopKind::Bare => {
                let mut kids = self.sequence_of(body);
                kids.extend(step.map(|step| self.expression(step)));
                self.op("lineseq", kids)
            }
            LoopKind::While => {
                let passes = self.passes(body, step, if declares { Declares::Variable } else { Declares::Nothing });
                self.tested(condition, passes)
            }
            LoopKind::Modifier | LoopKind::DoModifier => {
                condition = condition.filter(|&condition| self.truth_of(condition) != Some(true));
                let passes = self.passes(body, None, Declares::Nothing);
                let test = self.tested(condition, passes);
                self.void(test);
                let op = self.entered(vec![test]);
                return self.marked(op, flag::SPECIAL, 0);
            }
        };
        let enter = self.leaf("enterloop");
        let op = self.counted("leaveloop", &[enter, inside]);
        let Some(init) = init else { return op };
        self.void(init);
        self.needs_scope = true;
        let unstack = self.leaf("unstack");
        self[unstack].flags = flag::VOID | flag::SPECIAL;
        let kids = vec![init, unstack, op];
        self.op("lineseq", kids)
    }

    fn foreach(&mut self, details: &Foreach) -> OpId {
        let (mut slot, mut bits, mut variable) = (0, 0, None);
        for &node in details.variables.iter().rev() {
            match *self.kind(node) {
                Kind::Declare(index) => (slot, bits) = (self.slot_of(index), private::INTRODUCE),
                Kind::Lexical(index) => slot = self.slot_of(index),
                Kind::Global(_, symbol) if self.sub.is_topic(node) => (variable, bits) = (Some(self.glob(symbol)), 8),
                Kind::Global(_, symbol) => {
                    let glob = self.glob(symbol);
                    variable = Some(self.dereference(Sigil::Glob, glob));
                }
                _ => variable = Some(self.one(node)),
            }
        }
        let (mut items, mut flags) = (self.sub.unwrapped(details.items), flag::STACKED);
        if let Kind::Builtin(function, arguments) = self.kind(items)
            && let (keshi_ops::Builtin::Reverse, &[only]) = (function, &arguments[..])
            && self.sub.sigil_of(only) == Some(Sigil::Array)
        {
            (items, bits) = (only, bits | 2);
        }
        let list = match *self.kind(items) {
            Kind::Range { from, to, .. } => {
                let ends = vec![self.one(from), self.one(to)];
                let list = self.listing("list", ends);
                self.nulled(list)
            }
            _ if self.sub.sigil_of(items) == Some(Sigil::Array) => {
                let array = self.container(items);
                self.scalar(array);
                let list = self.with_mark(array);
                self.change(list, Role::Aliased)
            }
            _ => {
                flags = 0;
                let list = self.marked_list(items);
                self.change(list, Role::Aliased)
            }
        };
        let kids = [self.list(list)].into_iter().chain(variable).collect();
        let enter = self.listing("enteriter", kids);
        self[enter].target = slot;
        self.marked(enter, flags, bits);
        let (next, passes) = (self.leaf("iter"), self.passes(details.body, details.step, Declares::Nothing));
        let test = self.branch("and", vec![next, passes]);
        self.counted("leaveloop", &[enter, test])
    }
}
