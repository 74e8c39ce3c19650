//! Ops for terms and operators.

use super::*;
use crate::syntax::Reading;
use keshi_ops::Context;
use keshi_runtime::Detail;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{BinaryOp, Origin, Sigil, SymbolIndex, UnaryOp};
use keshi_vm::{from_opaque, text_to_str};

const DEREFERENCES: [&str; 5] = ["rv2sv", "rv2av", "rv2hv", "rv2cv", "rv2gv"];

impl Builder<'_> {
    pub(super) fn expression(&mut self, node: NodeId) -> OpId {
        let outer = std::mem::replace(&mut self.node, node);
        let op = self.translate(node);
        self.tree.translations[node.0 as usize] = Some(op);
        self.node = outer;
        op
    }

    /// The node's op, with the context and the role that the tree has settled for it.
    pub(super) fn operand(&mut self, node: NodeId) -> OpId {
        let (op, usage) = (self.expression(node), self.sub.usage(node));
        match usage.context {
            Some(Context::Scalar) => _ = self.scalar(op),
            Some(Context::List) => _ = self.list(op),
            Some(Context::Void) | None => {}
        }
        if usage.role == Role::Read { op } else { self.change(op, usage.role) }
    }

    pub(super) fn operands(&mut self, nodes: &[NodeId]) -> Vec<OpId> {
        nodes.iter().map(|&node| self.operand(node)).collect()
    }

    pub(super) fn one(&mut self, node: NodeId) -> OpId {
        let op = self.expression(node);
        self.scalar(op)
    }

    pub(super) fn many(&mut self, nodes: &[NodeId]) -> Vec<OpId> {
        let ops = self.items(nodes);
        ops.into_iter().map(|op| self.list(op)).collect()
    }

    /// The ops of a list's items, with no context yet.
    pub(super) fn items(&mut self, nodes: &[NodeId]) -> Vec<OpId> {
        nodes.iter().map(|&node| self.expression(node)).collect()
    }

    /// A list that keeps its mark, for the op above it.
    pub(super) fn with_mark(&mut self, op: OpId) -> OpId {
        let list = if self.name(op) == "list" { op } else { self.listing("list", vec![op]) };
        self.nulled(list)
    }

    pub(super) fn marked_list(&mut self, node: NodeId) -> OpId {
        let op = self.expression(node);
        let list = self.with_mark(op);
        self.list(list)
    }

    fn translate(&mut self, node: NodeId) -> OpId {
        match self.kind(node) {
            &Kind::Integer(number) => self.constant(number.into()),
            &Kind::Unsigned(number) => self.constant(number.into()),
            &Kind::Float(number) => self.constant(Value::Float(number)),
            Kind::String(text) => {
                let op = self.constant(text_to_str(text).into());
                self.marked(op, 0, if self.sub.is_bareword(node) { private::BARE } else { 0 })
            }
            Kind::Version(text, written) => {
                self.constant(Value::rich(text_to_str(text), Detail::Version(Str::from(&**written))))
            }
            Kind::Constant(value) => {
                let op = self.constant(from_opaque(value).read());
                self[op].is_folded = true;
                self.marked(op, flag::SPECIAL, 0)
            }
            Kind::Interpolation(parts) => self.interpolation(parts),
            &Kind::Lexical(variable) => self.lexical(variable),
            &Kind::Declare(variable) => self.declaration(variable),
            &Kind::Global(sigil, symbol) => {
                let glob = self.glob(symbol);
                let op = self.dereference(sigil, glob);
                self.marked(op, 0, if self.sub.is_our(node) { private::OUR } else { 0 })
            }
            &Kind::Deref(sigil, inner) => {
                let reference = if self.sub.has_braces(node) { self.in_braces(inner) } else { self.expression(inner) };
                self.scalar(reference);
                self.dereference(sigil, reference)
            }
            &Kind::Local(inner) => {
                let op = self.expression(inner);
                self.change(op, Role::Localized)
            }
            &Kind::ArrayElement { array, index } => self.element("aelem", array, index),
            &Kind::HashElement { hash, key } => self.element("helem", hash, key),
            &Kind::Slice { container, keys, pairs } => {
                let is_hash = self.sub.sigil_of(container) == Some(Sigil::Hash);
                let (container, mut kids) = (self.container(container), self.many(&[keys]));
                kids.push(self.scalar(container));
                self.listing(
                    ["aslice", "hslice", "kvaslice", "kvhslice"][usize::from(is_hash) + 2 * usize::from(pairs)],
                    kids,
                )
            }
            &Kind::ListSlice { list, indices } => {
                let (list, indices) = (self.marked_list(list), self.marked_list(indices));
                self.counted("lslice", &[indices, list])
            }
            &Kind::LastIndex(array) => {
                let array = self.container(array);
                self.scalar(array);
                self.counted("av2arylen", &[array])
            }
            &Kind::GlobSlot { glob, slot } => {
                let kids = [self.one(glob), self.one(slot)];
                self.counted("gelem", &kids)
            }
            Kind::List(items) => {
                let op = match self.items(items)[..] {
                    [] => self.leaf("stub"),
                    [only] => only,
                    ref items => self.listing("list", items.to_vec()),
                };
                self.marked(op, flag::PARENS, 0)
            }
            &Kind::Reference(inner) => {
                let op = self.expression(inner);
                self.fold_reference(op).unwrap_or_else(|| self.reference(op))
            }
            Kind::AnonymousArray(items) => self.constructor("anonlist", items),
            Kind::AnonymousHash(items) => self.constructor("anonhash", items),
            Kind::Closure(sub) => {
                let op = self.carrying("anoncode", Payload::Closure(sub.clone()));
                self[op].target = self.add_slot(None);
                self.reference(op)
            }
            &Kind::Unary(op, operand) => self.unary(op, operand),
            &Kind::Binary(op, left, right) => self.binary(op, left, right),
            &Kind::Logical(op, left, right) => {
                let (left, right) = if self.sub.is_modifier(node) {
                    let right = self.expression(right);
                    (self.one(left), right)
                } else {
                    (self.one(left), self.expression(right))
                };
                self.logical(op.op, left, right)
            }
            Kind::Chain(first, links) => {
                let first = self.one(*first);
                self.chain(first, links)
            }
            &Kind::Range { from, to, deferred } => {
                let ends = vec![self.one(from), self.one(to)];
                let range = self.op("range", ends);
                let flip = self.counted("flip", &[range]);
                self.marked(flip, if deferred { flag::SPECIAL } else { 0 }, 0);
                let flop = self.counted("flop", &[flip]);
                self.counted("null", &[flop])
            }
            &Kind::Conditional { condition, then, otherwise } => {
                let kids = [self.one(condition), self.expression(then), self.expression(otherwise)];
                self.conditional(kids)
            }
            &Kind::Assign { target, value } => self.assignment(target, value),
            &Kind::BinaryAssign(op, target, value) => self.update(op, target, value),
            &Kind::LogicalAssign(op, target, value) => self.logical_update(op, target, value),
            Kind::Call { callee, arguments } => self.call(*callee, arguments.as_deref()),
            Kind::MethodCall { invocant, method, arguments } => self.method_call(*invocant, *method, arguments),
            Kind::Builtin(function, arguments) => self.builtin(*function, arguments),
            Kind::Indirect { builtin, object, arguments } => self.indirect(*builtin, *object, arguments),
            &Kind::FileTest(letter, operand) => self.file_test(table::file_test(letter).name, operand),
            Kind::Sort { comparison, items } => self.sort(*comparison, items),
            Kind::Iterate { op, body, items } => self.iterate(*op, *body, items),
            Kind::Match { target, pattern } => self.pattern_op("match", Some(*target), pattern, None),
            Kind::Substitute { target, pattern, replacement } => {
                self.pattern_op("subst", Some(*target), pattern, Some(*replacement))
            }
            Kind::Transliterate { target, table } => self.transliteration(*target, table),
            Kind::QuoteRegex(pattern) => self.pattern_op("qr", None, pattern, None),
            Kind::Split { pattern, text, limit } => self.split(pattern, *text, *limit),
            &Kind::Do(block) => {
                let scope = self.expression(block);
                let op = self.counted("null", &[scope]);
                self.marked(op, flag::SPECIAL, 0)
            }
            &Kind::EvalBlock(block) => self.eval_block(block),
            &Kind::EvalString { code, .. } => {
                let mut kids = vec![self.one(code)];
                kids.extend(self.site.pragmas.hint_hash.is_some().then(|| self.leaf("hintseval")));
                self.needs_scope = true;
                self.counted("entereval", &kids)
            }
            Kind::Return(value) => {
                let kids = self.items(&value.map_or(Vec::new(), |value| self.sub.spread(value)));
                kids.iter().for_each(|&kid| self.drop_mark(kid));
                self.listing("return", kids)
            }
            &Kind::LoopControl(op, label) => self.jump(op.symbol, label),
            &Kind::Goto(label) => self.jump("goto", Some(label)),
            Kind::Block(_) => self.scope(node),
            Kind::If { .. } | Kind::Loop(_) | Kind::Foreach(_) | Kind::Try { .. } | Kind::Defer(_) => {
                self.compound(node)
            }
        }
    }

    pub(super) fn lexical(&mut self, variable: VariableIndex) -> OpId {
        let sigil = self.sub.variable(variable).sigil;
        let op = self.leaf(["padsv", "padav", "padhv", "padcv", "padany"][sigil as usize]);
        self[op].target = self.slot_of(variable);
        op
    }

    pub(super) fn declaration(&mut self, variable: VariableIndex) -> OpId {
        let op = self.lexical(variable);
        let state = if self.sub.variable(variable).origin == Origin::State { private::STATE } else { 0 };
        self.marked(op, flag::MOD, private::INTRODUCE | state)
    }

    pub(super) fn glob(&mut self, symbol: SymbolIndex) -> OpId {
        let glob = self.sub.glob(symbol);
        let slot = self.add_slot(Some(Value::GlobRef(glob.clone())));
        self.carrying("gv", Payload::Glob(glob, slot))
    }

    pub(super) fn dereference(&mut self, sigil: Sigil, reference: OpId) -> OpId {
        let op = self.counted(DEREFERENCES[sigil as usize], &[reference]);
        self.marked(op, 0, if self.site.pragmas.has(hint::STRICT_REFS) { private::STRICT } else { 0 })
    }

    fn element(&mut self, name: &str, container: NodeId, index: NodeId) -> OpId {
        let container = self.container(container);
        let kids = [self.scalar(container), self.one(index)];
        self.counted(name, &kids)
    }

    fn constructor(&mut self, name: &str, items: &[NodeId]) -> OpId {
        let kids = self.many(items);
        let count = u8::from(!kids.is_empty());
        let op = self.listing(name, kids);
        self.marked(op, flag::SPECIAL, count)
    }

    pub(super) fn reference(&mut self, op: OpId) -> OpId {
        let is_container = matches!(self.name(op), "padav" | "padhv" | "rv2av" | "rv2hv" | "rv2cv" | "padcv");
        let is_single =
            self[op].entry.has('s') && !self[op].is_null || is_container && self[op].flags & flag::PARENS == 0;
        let list = self.with_mark(op);
        self.list(list);
        self.change(list, Role::Aliased);
        if !is_single {
            return self.counted("refgen", &[list]);
        }
        self[list].kids.remove(0);
        self.marked(op, flag::REF, 0);
        self.marked(list, flag::REF, 0);
        self.counted("srefgen", &[list])
    }

    pub(super) fn concatenation(&mut self, left: OpId, right: OpId) -> OpId {
        self.fold_binary(BinaryOp::Concat, left, right).unwrap_or_else(|| self.counted("concat", &[left, right]))
    }

    fn interpolation(&mut self, parts: &[NodeId]) -> OpId {
        let parts: Vec<OpId> = parts.iter().map(|&part| self.one(part)).collect();
        let whole = parts.into_iter().reduce(|left, right| self.concatenation(left, right));
        let whole = whole.unwrap_or_else(|| self.constant("".into()));
        if matches!(self.name(whole), "const" | "join" | "quotemeta" | "lc" | "uc" | "lcfirst" | "ucfirst") {
            return whole;
        }
        let op = self.listing("stringify", vec![whole]);
        self.marked(op, 0, 1)
    }

    fn unary(&mut self, op: UnaryOp, operand: NodeId) -> OpId {
        let operand = self.operand(operand);
        self.fold_unary(op, operand).unwrap_or_else(|| self.counted(op.op, &[operand]))
    }

    fn binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> OpId {
        if self.sub.repeats_list(self.node) {
            let kids = [self.marked_list(left), self.one(right)];
            let op = self.counted("repeat", &kids);
            return self.marked(op, 0, 64);
        }
        let (left, right) = (self.one(left), self.one(right));
        self.fold_binary(op, left, right).unwrap_or_else(|| self.counted(op.op, &[left, right]))
    }

    /// `and`, `or` or `dor`, under the null op at which both ways meet.
    pub(super) fn logical(&mut self, name: &str, left: OpId, right: OpId) -> OpId {
        if let Some(truth) = self.truth_of(left) {
            let goes_on = if name == "dor" {
                !self.value_of(left).is_some_and(Value::is_defined)
            } else {
                truth == (name == "and")
            };
            let kept = if goes_on { right } else { left };
            self[kept].is_folded = true;
            return kept;
        }
        let negates_both = name != "dor" && self.name(left) == "not" && self.name(right) == "not";
        if negates_both {
            let (left, right) = (self.nulled(left), self.nulled(right));
            let inner = self.logical(if name == "and" { "or" } else { "and" }, left, right);
            self.scalar(inner);
            return self.counted("not", &[inner]);
        }
        self.branch(name, vec![left, right])
    }

    pub(super) fn branch(&mut self, name: &str, kids: Vec<OpId>) -> OpId {
        let op = self.op(name, kids);
        self.marked(op, 0, 1);
        self.counted("null", &[op])
    }

    pub(super) fn conditional(&mut self, kids: [OpId; 3]) -> OpId {
        let Some(truth) = self.truth_of(kids[0]) else { return self.branch("cond_expr", kids.to_vec()) };
        let kept = kids[if truth { 1 } else { 2 }];
        self[kept].is_folded = true;
        kept
    }

    fn chain(&mut self, left: OpId, links: &[(BinaryOp, NodeId)]) -> OpId {
        let [(op, right), rest @ ..] = links else { return left };
        let right = self.one(*right);
        if rest.is_empty() {
            return self.counted(op.op, &[left, right]);
        }
        let kept = self.counted("cmpchain_dup", &[right]);
        let (first, again) = (self.counted(op.op, &[left, kept]), self.leaf("null"));
        let rest = self.chain(again, rest);
        self.branch("cmpchain_and", vec![first, rest])
    }

    fn jump(&mut self, name: &str, label: Option<NodeId>) -> OpId {
        self.needs_scope = true;
        match label.map(|label| (label, self.kind(label))) {
            None => {
                let op = self.leaf(name);
                self.marked(op, flag::SPECIAL, 0)
            }
            Some((_, Kind::String(text))) => self.carrying(name, Payload::Text(text.to_unicode())),
            Some((label, _)) => {
                let kids = [self.one(label)];
                let op = self.counted(name, &kids);
                self.marked(op, flag::STACKED, 0)
            }
        }
    }
}
