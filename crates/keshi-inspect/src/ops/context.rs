//! Telling ops what is wanted of them: one value, a list or nothing; a variable to change; a reference to fill in.

use super::*;

impl Builder<'_> {
    pub(super) fn scalar(&mut self, op: OpId) -> OpId {
        self.want(op, flag::SCALAR)
    }

    pub(super) fn list(&mut self, op: OpId) -> OpId {
        self.want(op, flag::LIST)
    }

    fn want(&mut self, op: OpId, want: u8) -> OpId {
        if self[op].flags & flag::WANT != 0 || self.name(op) == "return" {
            return op;
        }
        self[op].flags |= want;
        let kids = self[op].kids.clone();
        match self.name(op) {
            "list" if want == flag::LIST => {
                self.drop_mark(op);
                kids.iter().for_each(|&kid| _ = self.list(kid));
            }
            "list" | "lineseq" | "scope" | "leave" | "leavetry" => {
                for (position, &kid) in kids.iter().enumerate() {
                    match self.name(kid) {
                        "enter" | "entertry" => self[kid].flags |= want,
                        "pushmark" => {}
                        _ if position + 1 == kids.len() => _ = self.want(kid, want),
                        _ => self.void(kid),
                    }
                }
            }
            "null" if want == flag::LIST && self.fold_range(op) => {}
            "repeat" if want == flag::SCALAR => self.repeat_one_item(op),
            "entersub" | "sort" => {}
            _ => kids.iter().for_each(|&kid| _ = self.want(kid, want)),
        }
        op
    }

    fn repeat_one_item(&mut self, op: OpId) {
        let items = self.kid(op, 0);
        if let [mark, _] = self[items].kids[..]
            && self.name(mark) == "pushmark"
        {
            self.nulled(mark);
        }
    }

    /// A list inside a list needs no mark of its own.
    pub(super) fn drop_mark(&mut self, op: OpId) {
        if self.name(op) == "list" {
            self.nulled(op);
            self.nulled(self.kid(op, 0));
        }
    }

    pub(super) fn void(&mut self, op: OpId) {
        if !matches!(self[op].flags & flag::WANT, 0 | flag::SCALAR) || self.name(op) == "return" {
            return;
        }
        if self[op].entry.has('l') && self[op].private & private::TARGET_IS_LEXICAL != 0 {
            return;
        }
        self[op].flags = self[op].flags & !flag::WANT | flag::VOID;
        let kids = self[op].kids.clone();
        match self.name(op) {
            "const" => _ = self.nulled(op),
            name @ ("postinc" | "postdec" | "i_postinc" | "i_postdec") => self.rename(op, &name.replace("post", "pre")),
            name @ ("and" | "or" | "dor" | "cond_expr") => {
                if matches!(name, "and" | "or") && self.name(kids[0]) == "not" {
                    self.rename(op, if name == "and" { "or" } else { "and" });
                    self.nulled(kids[0]);
                }
                kids[1..].iter().for_each(|&kid| self.void(kid));
            }
            "list" => {
                if !kids.get(1).is_some_and(|&first| self.name(first).starts_with("pad")) {
                    self.drop_mark(op);
                }
                kids.iter().for_each(|&kid| self.void(kid));
            }
            "null" | "scope" | "leave" | "leavetry" | "leaveloop" | "lineseq" | "leavetrycatch" | "poptry" => {
                kids.iter().for_each(|&kid| self.void(kid));
            }
            _ => {}
        }
    }

    pub(super) fn change(&mut self, op: OpId, change: Role) -> OpId {
        let (name, kids) = (self.name(op), self[op].kids.clone());
        match name {
            "list" | "null" => kids.iter().for_each(|&kid| _ = self.change(kid, change)),
            "cond_expr" => kids[1..].iter().for_each(|&kid| _ = self.change(kid, change)),
            "rv2sv" | "rv2av" | "rv2hv" | "rv2gv" => {
                self.needs_scope |= name == "rv2sv" || self.name(kids[0]) == "gv" && name == "rv2gv";
                self.vivify(kids[0], name);
            }
            "av2arylen" => self.needs_scope = true,
            "aelem" | "helem" if change == Role::Argument => self[op].private |= private::DEFER,
            "substr" | "vec" => _ = self.change(kids[1], change),
            _ => {}
        }
        if matches!(name, "padav" | "padhv" | "rv2av" | "rv2hv") && change == Role::Assigned {
            self.list(op);
        }
        match change {
            Role::Assigned => self.marked(op, flag::MOD | flag::REF | flag::SPECIAL, 0),
            Role::Updated => self.marked(op, flag::MOD | flag::REF, 0),
            Role::Localized if !matches!(name, "list" | "null" | "pushmark" | "undef") => {
                self.needs_scope = true;
                self.marked(op, flag::MOD, private::INTRODUCE)
            }
            _ => self.marked(op, flag::MOD, 0),
        }
    }

    /// Makes an op that is dereferenced by `user` create what is missing.
    pub(super) fn vivify(&mut self, op: OpId, user: &str) {
        let bits = match user {
            "rv2av" => private::VIVIFY_ARRAY,
            "rv2hv" => private::VIVIFY_HASH,
            "rv2sv" => private::VIVIFY,
            _ => return,
        };
        let kids = self[op].kids.clone();
        match self.name(op) {
            "padsv" | "aelem" | "helem" | "entersub" => _ = self.marked(op, flag::MOD, bits),
            "rv2sv" => {
                self.marked(op, flag::MOD, bits);
                self.vivify(kids[0], "rv2sv");
            }
            "cond_expr" => kids[1..].iter().for_each(|&kid| self.vivify(kid, user)),
            "null" | "scope" | "leave" | "list" => kids.last().into_iter().for_each(|&kid| self.vivify(kid, user)),
            _ => {}
        }
    }

    /// Asks for an array or hash itself, and not for its contents.
    pub(super) fn container(&mut self, node: NodeId) -> OpId {
        let op = self.expression(node);
        if let name @ ("rv2av" | "rv2hv") = self.name(op) {
            self.vivify(self.kid(op, 0), name);
        }
        self.marked(op, flag::REF, 0)
    }
}
