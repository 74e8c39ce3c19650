//! Ops for calls of subs, methods and built-in functions.

use super::context::Change;
use super::*;
use crate::syntax::Reading;
use keshi_syntax::builtins::Builtin;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{IterateOp, Sigil};

impl Builder<'_> {
    fn arguments(&mut self, nodes: &[NodeId]) -> Vec<OpId> {
        let ops = self.many(nodes);
        ops.into_iter().map(|op| self.change(op, Change::Argument)).collect()
    }

    fn entersub(&mut self, kids: Vec<OpId>, flags: u8) -> OpId {
        let op = self.op("entersub", kids);
        self[op].target = self.add_slot(None);
        let strict = if self.site.pragmas.has(hint::STRICT_REFS) { private::STRICT } else { 0 };
        self.marked(op, flags, private::HAS_TARGET | strict)
    }

    pub(super) fn call(&mut self, callee: NodeId, arguments: Option<&[NodeId]>) -> OpId {
        let code = self.one(callee);
        if self.name(code) == "rv2cv" {
            self.nulled(code);
        }
        let mut kids = self.arguments(arguments.unwrap_or_default());
        kids.push(code);
        let list = self.listing("list", kids);
        self.nulled(list);
        let op = self.entersub(vec![list], if arguments.is_some() { flag::STACKED } else { 0 });
        self.marked(op, 0, if self.sub.has_ampersand(self.node) { private::AMPERSAND } else { 0 })
    }

    pub(super) fn method_call(&mut self, invocant: NodeId, method: NodeId, arguments: &[NodeId]) -> OpId {
        let mut kids = vec![self.leaf("pushmark"), self.one(invocant)];
        self.change(kids[1], Change::Argument);
        kids.extend(self.arguments(arguments));
        kids.push(match self.kind(method) {
            Kind::String(text) => {
                let written = text.to_unicode();
                let (name, method) = match written.rsplit_once("::") {
                    None => ("method_named", &*written),
                    Some(("SUPER", method)) => ("method_super", method),
                    Some((class, method)) if class.ends_with("::SUPER") => ("method_redir_super", method),
                    Some((_, method)) => ("method_redir", method),
                };
                let op = self.carrying(name, Payload::Constant(method.into()));
                self[op].node = self.node;
                op
            }
            _ => {
                let kids = [self.one(method)];
                self.counted("method", &kids)
            }
        });
        self.entersub(kids, flag::STACKED | flag::REF)
    }

    /// A bareword is the glob itself, and anything else is dereferenced.
    fn handle(&mut self, node: NodeId) -> OpId {
        match *self.kind(node) {
            Kind::Global(Sigil::Glob, symbol) if self.sub.is_bareword(node) => self.glob(symbol),
            Kind::Global(Sigil::Glob, _) | Kind::Deref(Sigil::Glob, _) => self.one(node),
            _ => {
                let reference = self.one(node);
                let op = self.dereference(Sigil::Glob, reference);
                self.marked(op, flag::SPECIAL, 0)
            }
        }
    }

    pub(super) fn file_test(&mut self, name: &str, operand: NodeId) -> OpId {
        if let Kind::Global(Sigil::Glob, symbol) = *self.kind(operand)
            && self.sub.is_bareword(operand)
        {
            let op = self.glob(symbol);
            self.rename(op, name);
            return self.marked(op, flag::REF, 0);
        }
        let kids = [self.one(operand)];
        self.counted(name, &kids)
    }

    pub(super) fn builtin(&mut self, function: &Builtin, arguments: &[NodeId]) -> OpId {
        let mut name = table::function(function.name).name;
        self.needs_scope |= matches!(name, "die" | "warn" | "formline" | "dbmopen");
        let first_sigil = arguments.first().and_then(|&first| self.sub.sigil_of(self.sub.unwrapped(first)));
        match (name, arguments) {
            ("shift" | "pop", &[array])
                if self.sub.is_implied(array, self.node) && self.sub.is_global(array, "main::_") =>
            {
                let op = self.leaf(name);
                return self.marked(op, flag::SPECIAL, 0);
            }
            ("stat" | "lstat", &[operand]) => return self.file_test(name, operand),

            ("keys", _) if first_sigil == Some(Sigil::Array) => name = "akeys",
            ("values", _) if first_sigil == Some(Sigil::Array) => name = "avalues",
            ("each", _) if first_sigil == Some(Sigil::Array) => name = "aeach",
            ("pos", &[topic]) if self.sub.is_implied(topic, self.node) => return self.leaf(name),
            _ => {}
        }
        let mut letters = function.parameters.bytes().filter(|&letter| letter != b';');
        let (mut kids, mut letter) = (Vec::new(), b'@');
        for &argument in arguments {
            letter = letters.next().unwrap_or(letter);
            kids.push(self.operand(name, letter, argument));
        }
        if let Some(folded) = self.fold_function(function.name, &kids) {
            return folded;
        }
        let is_scalar = |builder: &Self, op: OpId| builder[op].entry.has('s') && !builder[op].is_null;
        match (name, &kids[..]) {
            ("chomp", &[only]) if is_scalar(self, only) => name = "schomp",
            ("chop", &[only]) if is_scalar(self, only) => name = "schop",
            ("join", &[separator, only])
                if is_scalar(self, only) && matches!(self.name(separator), "const" | "padsv") =>
            {
                (name, kids) = ("stringify", vec![only]);
            }
            ("delete" | "exists", &[only]) if matches!(self.name(only), "aslice" | "hslice" | "kvhslice" | "rv2cv") => {
                self.nulled(only);
            }
            ("glob", _) => {
                let glob = Glob::new("main".into(), "_GEN_0".into());
                let slot = self.add_slot(Some(Value::GlobRef(glob.clone())));
                kids.push(self.carrying("gv", Payload::Glob(glob, slot)));
            }
            _ => {}
        }
        let (entry, count) = (table::entry(name), kids.len().min(function.parameters.len()).min(15) as u8);
        let op = if entry.class == '@' || entry.has('m') { self.listing(name, kids) } else { self.op(name, kids) };
        self.marked(op, 0, count)
    }

    /// One argument of a built-in function, by its letter in [`Builtin::parameters`].
    fn operand(&mut self, function: &str, letter: u8, node: NodeId) -> OpId {
        let is_container = matches!(self.sub.sigil_of(self.sub.unwrapped(node)), Some(Sigil::Array | Sigil::Hash));
        let op = match letter {
            b'*' if matches!(function, "chdir" | "truncate" | "readline") && !self.sub.is_bareword(node) => {
                self.one(node)
            }
            b'*' | b'H' => self.handle(node),
            b'@' | b'M' => self.many(&[node])[0],
            b'?' | b'\\' if is_container => {
                let op = self.container(node);
                self.list(op)
            }
            _ => self.one(node),
        };
        let is_changed = matches!(letter, b'L' | b'M' | b'\\') || letter == b'?' && is_container;
        if is_changed || matches!(function, "undef" | "pos") { self.change(op, Change::Update) } else { op }
    }

    pub(super) fn indirect(&mut self, function: &str, object: Option<NodeId>, arguments: &[NodeId]) -> OpId {
        let mut kids = Vec::new();
        if let Some(object) = object {
            let op = match *self.kind(object) {
                Kind::Global(Sigil::Glob, symbol) if self.sub.is_bareword(object) => self.glob(symbol),
                _ => self.one(object),
            };
            let is_program = matches!(function, "system" | "exec");
            let op = if is_program { op } else { self.dereference(Sigil::Glob, op) };
            kids.push(self.marked(op, flag::REF, 0));
        }
        kids.extend(self.many(arguments));
        let op = self.listing(table::function(function).name, kids);
        self.marked(op, if object.is_some() { flag::STACKED } else { 0 }, 0)
    }

    pub(super) fn sort(&mut self, comparison: Option<NodeId>, items: &[NodeId]) -> OpId {
        let order = comparison.and_then(|comparison| self.sub.simple_order(comparison));
        let mut kids = Vec::new();
        if let Some(comparison) = comparison.filter(|_| order.is_none()) {
            let op = match self.kind(comparison) {
                // The block has a tree of its own.
                Kind::Closure(block) => self.carrying("null", Payload::Closure(block.clone())),
                &Kind::Global(Sigil::Glob, symbol) => self.constant((*self.sub.symbol(symbol).name).into()),
                _ => self.one(comparison),
            };
            kids.push(self.counted("null", &[op]));
        }
        let flags = if kids.is_empty() { 0 } else { flag::STACKED };
        kids.extend(self.many(items));
        let op = self.listing("sort", kids);
        self.marked(op, flags, order.map_or(0, |(is_numeric, descends)| u8::from(is_numeric) | u8::from(descends) << 4))
    }

    pub(super) fn iterate(&mut self, op: IterateOp, body: NodeId, items: &[NodeId]) -> OpId {
        let [start, repeat] = if op == IterateOp::Map { ["mapstart", "mapwhile"] } else { ["grepstart", "grepwhile"] };
        let mut code = self.expression(body);
        if matches!(self.kind(body), Kind::Block(_)) {
            code = self.counted("null", &[code]);
        }
        let code = self.counted("null", &[code]);
        let mut kids = vec![if op == IterateOp::Map { self.list(code) } else { self.scalar(code) }];
        for item in self.many(items) {
            kids.push(self.change(item, Change::Alias));
        }
        let start = self.listing(start, kids);
        self.op(repeat, vec![start])
    }
}
