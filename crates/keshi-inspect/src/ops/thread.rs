//! The order of execution: each op's `next` and `other`.

use super::*;
use keshi_syntax::tree::LoopKind;

impl Builder<'_> {
    pub(super) fn finish(&mut self, root: OpId) {
        let start = self.thread_kids(root);
        let mut reachable = Vec::new();
        self.adopt(root, &mut reachable);
        self.skip_return(root);
        for &op in &reachable {
            self.skip_idle_ops(op);
        }
        // A block's kids come in the order of execution, so a run of declarations is met at its start.
        for &op in &reachable {
            match self.name(op) {
                "pushmark" => self.fuse_lexicals(op),
                "nextstate" => self.fuse_declarations(op),
                "and" | "or" | "dor" => self.shorten_branch(op),
                _ => {}
            }
        }
        (self.tree.root, self.tree.start) = (root, self.working(start));
    }

    fn adopt(&mut self, op: OpId, reachable: &mut Vec<OpId>) {
        reachable.push(op);
        let kids = self[op].kids.clone();
        self[op].flags |= if kids.is_empty() { 0 } else { flag::KIDS };
        for (position, &kid) in kids.iter().enumerate() {
            (self[kid].parent, self[kid].sibling) = (Some(op), kids.get(position + 1).copied());
            self.adopt(kid, reachable);
        }
        match &self[op].payload {
            Payload::Pattern(details) => details.replacement.into_iter().for_each(|root| self.adopt(root, reachable)),
            Payload::Constant(value) => {
                let value = Value::ScalarRef(keshi_runtime::Scalar::read_only(value.clone()));
                self[op].target = self.add_slot(Some(value));
            }
            _ => {}
        }
    }

    /// Makes these ops run in turn and then `next`. Returns the first op to run.
    fn thread_all(&mut self, ops: &[OpId], next: OpId) -> OpId {
        ops.iter().rev().fold(next, |next, &op| self.thread(op, next))
    }

    fn thread_kids(&mut self, op: OpId) -> OpId {
        self.thread_all(&self[op].kids.clone(), op)
    }

    fn thread(&mut self, op: OpId, next: OpId) -> OpId {
        self[op].next = Some(next);
        let kids = self[op].kids.clone();
        match (self.name(op), &kids[..]) {
            ("and" | "or" | "dor" | "andassign" | "orassign" | "dorassign" | "cmpchain_and", &[test, right]) => {
                self[op].other = Some(self.thread(right, next));
                self.thread(test, op)
            }
            ("cond_expr" | "once", &[test, then, otherwise]) => {
                self[op].other = Some(self.thread(then, next));
                self[op].next = Some(self.thread(otherwise, next));
                self.thread(test, op)
            }
            ("argdefelem" | "catch", &[inside]) => {
                self[op].other = Some(self.thread(inside, next));
                op
            }
            ("regcmaybe", &[pattern]) => {
                self[op].next = Some(self.thread(pattern, next));
                op
            }
            ("flop", &[flip]) => {
                let range = self.kid(flip, 0);
                self[flip].next = Some(next);
                self[range].next = Some(self.thread(self.kid(range, 0), flip));
                self[range].other = Some(self.thread(self.kid(range, 1), op));
                range
            }
            ("mapwhile" | "grepwhile", &[start]) => {
                let mut operands = self[start].kids.clone();
                let body = operands.remove(1);
                self[op].other = Some(self.thread(body, op));
                self[start].next = Some(op);
                self.thread_all(&operands, start)
            }
            ("leavetry", _) => {
                self[kids[0]].other = Some(op);
                self.thread_kids(op)
            }
            ("leavetrycatch", &[enter, body, ref catch @ ..]) => {
                self[enter].other = Some(self.thread_all(catch, op));
                self.thread_all(&[enter, body], op)
            }
            ("leaveloop", &[enter, inside]) => {
                let top = self.thread(inside, op);
                let (redo, again) = self.close_loop(inside, top).unwrap_or((top, op));
                self[enter].payload = Payload::Loop([redo, again, op]);
                self.thread(enter, top)
            }
            ("leave", &[enter, inside]) if self[op].flags & flag::SPECIAL != 0 => {
                let top = self.thread(inside, op);
                let body = self.close_loop(inside, top).map_or(top, |(body, _)| body);
                let tests_last = matches!(self.kind(self[op].node), Kind::Loop(it) if it.kind == LoopKind::DoModifier);
                self.thread(enter, if tests_last { body } else { top })
            }
            _ => {
                match &self[op].payload {
                    Payload::Pattern(details) if let Some(root) = details.replacement => {
                        self[op].other = Some(self.thread_kids(root));
                        self[root].other = Some(op);
                    }
                    _ if self.name(op) == "regcomp" => self[op].other = Some(next),
                    _ => {}
                }
                self.thread_kids(op)
            }
        }
    }

    /// Leads the end of a loop's body back to `top`. Returns where the body starts and where `next` goes.
    fn close_loop(&mut self, inside: OpId, top: OpId) -> Option<(OpId, OpId)> {
        let (passes, body) = match self.name(inside) {
            "lineseq" => (inside, top),
            _ => (self.kid(self.kid(inside, 0), 1), self[self.kid(inside, 0)].other?),
        };
        let unstack = self[passes].kids.last().copied().filter(|&last| self.name(last) == "unstack")?;
        self[unstack].next = Some(top);
        let first = self.kid(passes, 0);
        let has_step = self[passes].kids.len() == 3 && matches!(self.name(first), "scope" | "leave");
        Some((body, if has_step { self[first].next? } else { unstack }))
    }

    fn is_idle(&self, op: OpId) -> bool {
        match self.name(op) {
            "null" | "scalar" | "scope" | "lineseq" => true,
            "stub" => self[op].flags & flag::WANT == flag::LIST,
            "nextstate" => {
                let has_label = matches!(&self[op].payload, Payload::Statement(cop) if cop.label.is_some());
                let mut after = self[op].next;
                while let Some(idle) = after.filter(|&after| matches!(self.name(after), "null" | "scope" | "lineseq")) {
                    after = self[idle].next;
                }
                !has_label && after.is_some_and(|after| self.name(after) == "nextstate")
            }
            _ => false,
        }
    }

    /// The first op from here on that does something.
    fn working(&self, mut op: OpId) -> OpId {
        while let Some(next) = self[op].next.filter(|_| self.is_idle(op)) {
            op = next;
        }
        op
    }

    fn skip_idle_ops(&mut self, op: OpId) {
        if matches!(self.name(op), "null" | "scope" | "lineseq") {
            return;
        }
        (self[op].next, self[op].other) =
            (self[op].next.map(|it| self.working(it)), self[op].other.map(|it| self.working(it)));
        if let Payload::Loop(targets) = self[op].payload {
            self[op].payload = Payload::Loop(targets.map(|target| self.working(target)));
        }
    }

    /// A sub's last statement needs no `return`.
    fn skip_return(&mut self, root: OpId) {
        let body = self.kid(root, 0);
        let [.., statement, last] = self[body].kids[..] else { return };
        if self.name(root) == "leavesub" && self.name(last) == "return" && self[last].kids.len() > 1 {
            let operands = self[last].kids[1..].to_vec();
            self[statement].next = Some(self.thread_all(&operands, root));
        }
    }

    fn shorten_branch(&mut self, op: OpId) {
        while let Some(next) = self[op].next.filter(|&next| self.name(next) == self.name(op)) {
            self[op].next = self[next].next;
        }
        if let Some(next) = self[op].next
            && matches!((self.name(op), self.name(next)), ("and", "or") | ("or", "and"))
            && self[next].flags & flag::WANT == flag::VOID
        {
            self[op].next = self[next].other;
        }
    }

    /// The ops that run after this one.
    fn following(&self, op: OpId) -> impl Iterator<Item = OpId> {
        std::iter::successors(self[op].next, |&op| self[op].next)
    }

    fn is_lexical(&self, op: OpId) -> bool {
        matches!(self.name(op), "padsv" | "padav" | "padhv") && self[op].private & !private::INTRODUCE == 0
    }

    /// A mark and the neighbouring lexicals after it become a `padrange`, which can take in `= @_` too.
    fn fuse_lexicals(&mut self, mark: OpId) {
        let ahead: Vec<OpId> = self.following(mark).take(3).collect();
        let copies_arguments = match ahead[..] {
            [glob, array, second] => {
                matches!(&self[glob].payload, Payload::Glob(glob, _) if glob.name.bytes() == b"_")
                    && self.name(glob) == "gv"
                    && self.name(array) == "rv2av"
                    && self[array].flags & (flag::REF | flag::MOD | flag::WANT) == flag::LIST
                    && self.name(second) == "pushmark"
            }
            _ => false,
        };
        let before = if copies_arguments { ahead[2] } else { mark };
        let Some(first) = self[before].next else { return };
        let is_void = |op: OpId| self[op].flags & flag::WANT == flag::VOID;
        let belongs = |&(position, op): &(usize, OpId)| {
            self.is_lexical(op)
                && (self[op].target, self[op].private) == (self[first].target + position, self[first].private)
                && is_void(op) == is_void(first)
                && (self.name(op) == "padsv" || is_void(op) || self[op].flags & flag::REF != 0)
        };
        let Some((last_position, last)) = self.following(before).take(127).enumerate().take_while(belongs).last()
        else {
            return;
        };
        if last_position == 0 && !copies_arguments {
            return;
        }
        let mut next = self[last].next;
        if is_void(first) {
            next = next.filter(|&list| self.name(list) == "list").map_or(next, |list| self[list].next);
        }
        let flags = if copies_arguments { flag::SPECIAL } else { u8::from(is_void(first)) };
        self.rename(mark, "padrange");
        (self[mark].flags, self[mark].private) = (flags, self[first].private | (last_position + 1) as u8);
        (self[mark].target, self[mark].next) = (self[first].target, next);
        if flags == flag::VOID {
            self.absorb_declarations(mark);
        }
    }

    /// The bare `my` that is the whole statement after this `nextstate`, if another statement follows.
    fn declaration_after(&self, statement: OpId) -> Option<OpId> {
        let op = self[statement].next.filter(|_| self.name(statement) == "nextstate")?;
        let is_bare = self.is_lexical(op) && self[op].private == private::INTRODUCE;
        Some(op).filter(|_| is_bare && self[op].next.is_some_and(|next| self.name(next) == "nextstate"))
    }

    /// `my $x; my $y;` is `my ($x, $y);`.
    fn fuse_declarations(&mut self, statement: OpId) {
        if let Some(first) = self.declaration_after(statement)
            && self[first].next.and_then(|next| self.declaration_after(next)).is_some()
        {
            self.rename(first, "padrange");
            self[first].private |= 1;
            self.absorb_declarations(first);
        }
    }

    fn absorb_declarations(&mut self, range: OpId) {
        while let Some(statement) = self[range].next
            && let Some(op) = self.declaration_after(statement)
            && self[range].private & 127 < 127
            && self[op].target == self[range].target + usize::from(self[range].private & 127)
        {
            self[range].private += 1;
            self[range].next = self[op].next;
            self.nulled(statement);
        }
    }
}
