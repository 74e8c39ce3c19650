//! Ops for calls of subs, methods and built-in functions.

use super::*;
use crate::syntax::Reading;
use keshi_ops::{Builtin, Form, Parameter};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{IterateOp, Sigil};

impl Builder<'_> {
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
        let mut kids = self.operands(arguments.unwrap_or_default());
        kids.push(code);
        let list = self.listing("list", kids);
        self.nulled(list);
        let op = self.entersub(vec![list], if arguments.is_some() { flag::STACKED } else { 0 });
        self.marked(op, 0, if self.sub.has_ampersand(self.node) { private::AMPERSAND } else { 0 })
    }

    pub(super) fn method_call(&mut self, invocant: NodeId, method: NodeId, arguments: &[NodeId]) -> OpId {
        let mut kids = vec![self.leaf("pushmark"), self.operand(invocant)];
        kids.extend(self.operands(arguments));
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

    pub(super) fn builtin(&mut self, function: Builtin, arguments: &[NodeId]) -> OpId {
        let mut name = table::entry(function.op).name;
        self.needs_scope |= matches!(
            function,
            Builtin::Die | Builtin::Warn | Builtin::Formline | Builtin::FormlineRepeat | Builtin::Dbmopen
        );
        let first_sigil = arguments.first().and_then(|&first| self.sub.sigil_of(self.sub.unwrapped(first)));
        match (function, arguments) {
            (Builtin::Shift | Builtin::Pop, &[array])
                if self.sub.is_implied(array, self.node) && self.sub.is_arguments(array) =>
            {
                let op = self.leaf(name);
                return self.marked(op, flag::SPECIAL, 0);
            }
            (Builtin::Stat | Builtin::Lstat, &[operand]) => return self.file_test(name, operand),
            (Builtin::Keys, _) if first_sigil == Some(Sigil::Array) => name = "akeys",
            (Builtin::Values, _) if first_sigil == Some(Sigil::Array) => name = "avalues",
            (Builtin::Each, _) if first_sigil == Some(Sigil::Array) => name = "aeach",
            (Builtin::Pos, &[topic]) if self.sub.is_implied(topic, self.node) => return self.leaf(name),
            _ => {}
        }
        let typed = arguments.iter().zip(function.parameters.for_arguments());
        let mut kids: Vec<_> =
            typed.map(|(&argument, parameter)| self.argument(function, parameter, argument)).collect();
        if let Some(folded) = self.fold_function(function, &kids) {
            return folded;
        }
        let is_scalar = |builder: &Self, op: OpId| builder[op].entry.has('s') && !builder[op].is_null;
        match (function, &kids[..]) {
            (Builtin::Chomp, &[only]) if is_scalar(self, only) => name = "schomp",
            (Builtin::Chop, &[only]) if is_scalar(self, only) => name = "schop",
            (Builtin::Join, &[separator, only])
                if is_scalar(self, only) && matches!(self.name(separator), "const" | "padsv") =>
            {
                (name, kids) = ("stringify", vec![only]);
            }
            (Builtin::Delete | Builtin::Exists, &[only])
                if matches!(self.name(only), "aslice" | "hslice" | "kvhslice" | "rv2cv") =>
            {
                self.nulled(only);
            }
            (Builtin::Glob, _) => {
                let glob = Glob::new("main".into(), "_GEN_0".into());
                let slot = self.add_slot(Some(Value::GlobRef(glob.clone())));
                kids.push(self.carrying("gv", Payload::Glob(glob, slot)));
            }
            _ => {}
        }
        let count = kids.len().min(function.parameters.iter().count()).min(15) as u8;
        let entry = table::entry(name);
        let op = if entry.class == '@' || entry.has('m') { self.listing(name, kids) } else { self.op(name, kids) };
        self.marked(op, 0, count)
    }

    fn argument(&mut self, function: Builtin, parameter: Parameter, node: NodeId) -> OpId {
        let takes_name = matches!(function, Builtin::Chdir | Builtin::Truncate | Builtin::Readline);
        let op = match parameter {
            _ if parameter.is_handle() && (!takes_name || self.sub.is_bareword(node)) => return self.handle(node),
            Parameter::Named | Parameter::Variable if self.sub.is_container(self.sub.unwrapped(node)) => {
                let op = self.container(node);
                self.list(op)
            }
            _ if function == Builtin::Pos => self.operand(node),
            _ => return self.operand(node),
        };
        // Perl asks for these as variables, though it may only read them.
        self.change(op, Role::Updated)
    }

    pub(super) fn indirect(&mut self, function: Builtin, object: Option<NodeId>, arguments: &[NodeId]) -> OpId {
        let mut kids = Vec::new();
        if let Some(object) = object {
            let op = match *self.kind(object) {
                Kind::Global(Sigil::Glob, symbol) if self.sub.is_bareword(object) => self.glob(symbol),
                _ => self.one(object),
            };
            let is_program = function.form == Form::WithProgram;
            let op = if is_program { op } else { self.dereference(Sigil::Glob, op) };
            kids.push(self.marked(op, flag::REF, 0));
        }
        kids.extend(self.operands(arguments));
        let op = self.listing(function.op, kids);
        self.marked(op, if object.is_some() { flag::STACKED } else { 0 }, 0)
    }

    pub(super) fn sort(&mut self, comparison: Option<NodeId>, items: &[NodeId]) -> OpId {
        let order = comparison.and_then(|comparison| self.sub.order_of(comparison));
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
        self.marked(op, flags, order.map_or(0, |order| u8::from(order.is_numeric) | u8::from(order.descends) << 4))
    }

    pub(super) fn iterate(&mut self, op: IterateOp, body: NodeId, items: &[NodeId]) -> OpId {
        let start = if op == IterateOp::Map { "mapstart" } else { "grepstart" };
        let mut code = self.expression(body);
        if matches!(self.kind(body), Kind::Block(_)) {
            code = self.counted("null", &[code]);
        }
        let code = self.counted("null", &[code]);
        let mut kids = vec![if op == IterateOp::Map { self.list(code) } else { self.scalar(code) }];
        kids.extend(self.operands(items));
        let start = self.listing(start, kids);
        self.op(op.op, vec![start])
    }
}
