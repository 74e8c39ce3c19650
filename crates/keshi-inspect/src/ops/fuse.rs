//! The subtrees that perl's optimiser replaces with one op.

use super::*;
use crate::quote;

/// `multiconcat` takes no more operands than this.
const MOST_PARTS: usize = 64;

impl Builder<'_> {
    pub(super) fn fuse(&mut self, op: OpId) {
        match self.name(op) {
            "aelem" | "helem" => self.fuse_elements(op, None),
            "exists" | "delete" if matches!(self.name(self.kid(op, 0)), "aelem" | "helem") => {
                let element = self.kid(op, 0);
                self.fuse_elements(element, Some(op));
                self.nulled(element);
            }
            "sassign" | "concat" | "stringify" | "sprintf" => {
                self.fuse_concatenation(op);
                self.fuse_substring(op);
            }
            "rv2sv" if self.name(self.kid(op, 0)) == "gv" && self[op].private & private::VIVIFY == 0 => {
                let glob = self.kid(op, 0);
                self.rename(glob, "gvsv");
                self[glob].private = self[op].private & (private::INTRODUCE | private::OUR);
                self.nulled(op);
            }
            "keys" if matches!(self[op].flags & (flag::WANT | flag::MOD), flag::VOID | flag::SCALAR) => {
                self.marked(self.kid(op, 0), 0, 1);
                self.nulled(op);
            }
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" | "i_eq" | "i_ne" | "i_lt" | "i_le" | "i_gt" | "i_ge" => {
                self.fuse_search(op)
            }
            "reverse" => self.fuse_reversal(op),
            "entersub" => self.fuse_builtin(op),
            "aassign" => self.fuse_in_place(op),
            _ => {}
        }
        let mut kids = self[op].kids.clone();
        if let Payload::Pattern(details) = &self[op].payload {
            kids.extend(details.replacement);
        }
        kids.into_iter().for_each(|kid| self.fuse(kid));
    }

    fn variable_name(&self, op: OpId) -> Option<String> {
        match (self.name(op), self[op].kids.first().map(|&kid| &self[kid].payload)) {
            ("padsv" | "padav" | "padhv", _) if self[op].private & private::INTRODUCE == 0 => {
                Some(format!("${}", &self.sub.variable(self.tree.pad[self[op].target].variable?).name[1..]))
            }
            ("rv2sv" | "rv2av" | "rv2hv", Some(Payload::Glob(glob, _)))
                if self[op].private & private::INTRODUCE == 0 =>
            {
                Some(format!("${}", glob.full_name().trim_start_matches("main::")))
            }
            _ => None,
        }
    }

    /// An element's subscript as `multideref` shows it, if it is a constant or a variable.
    fn simple_subscript(&self, element: OpId) -> Option<String> {
        let (index, is_hash) = (self.kid(element, 1), self.name(element) == "helem");
        let text = match self.value_of(index) {
            Some(Value::Int(number)) if !is_hash => number.to_string(),
            Some(value) if is_hash && value.is_defined() && !value.is_reference() => {
                quote::for_perl(&value.plain_str())
            }
            _ if self[index].entry.has('s') && self[index].flags & flag::PARENS == 0 => self.variable_name(index)?,
            _ => return None,
        };
        Some(if is_hash { format!("{{{text}}}") } else { format!("[{text}]") })
    }

    /// Replaces each run of simple subscripts in the chain that ends at `last`. `user` is its `exists` or `delete`.
    fn fuse_elements(&mut self, last: OpId, user: Option<OpId>) {
        let mut chain = vec![last];
        while let [inner] = self[self.kid(chain[chain.len() - 1], 0)].kids[..]
            && matches!(self.name(inner), "aelem" | "helem")
            && self[inner].private & private::INTRODUCE == 0
        {
            chain.push(inner);
        }
        chain.reverse();
        if chain.len() == 1 && user.is_none() && self.fuse_fast_element(last) {
            return;
        }
        let subscripts: Vec<Option<String>> = chain.iter().map(|&element| self.simple_subscript(element)).collect();
        let mut first = 0;
        while first < chain.len() {
            let end = first + subscripts[first..].iter().take_while(|subscript| subscript.is_some()).count();
            let is_abandoned = end == chain.len() && self[last].private & private::VIVIFY != 0;
            if end > first && !is_abandoned {
                let text: String = subscripts[first..end].iter().flatten().map(String::as_str).collect();
                self.fuse_run(&chain[first..end], chain.get(end).copied(), &text, user);
            }
            first = end + 1;
        }
    }

    fn fuse_run(&mut self, run: &[OpId], following: Option<OpId>, subscripts: &str, user: Option<OpId>) {
        let (container, last) = (self.kid(run[0], 0), run[run.len() - 1]);
        let reference = self[container].kids.first().copied();
        let (start, operand) = match (self.variable_name(container), reference.filter(|&it| self[it].entry.has('s'))) {
            (Some(name), _) => (name, None),
            (_, Some(reference)) if let Some(name) = self.variable_name(reference) => (name + "->", None),
            _ => ("->".into(), reference),
        };
        self[container].kids = Vec::from_iter(operand);
        self.nulled(container);
        self.node = self[last].node;
        let op = self.op("multideref", vec![container]);
        self[op].payload = Payload::Text(format!("{start}{subscripts}{}", if following.is_some() { "->" } else { "" }));
        let nodes: Vec<NodeId> = run.iter().map(|&element| self[element].node).collect();
        self.tree.fused_elements.extend(nodes);
        if let Some(following) = following {
            let container = self.nulled(self.kid(following, 0));
            return self[container].kids = vec![op];
        }
        (self[op].flags, self[op].private) =
            (self[last].flags, self[last].private & (private::INTRODUCE | private::DEFER));
        self[last].kids = vec![op];
        self.nulled(last);
        if let Some(user) = user {
            self.marked(op, 0, if self.name(user) == "exists" { 16 } else { 32 });
            self.nulled(user);
        }
    }

    fn fuse_fast_element(&mut self, element: OpId) -> bool {
        let (array, index) = (self.kid(element, 0), self.kid(element, 1));
        let Some(&Value::Int(position @ -128..=127)) = self.value_of(index) else { return false };
        if self.name(element) != "aelem" || self[element].private != 2 || self.variable_name(array).is_none() {
            return false;
        }
        let (op, name) = self[array].kids.first().map_or((array, "aelemfast_lex"), |&glob| (glob, "aelemfast"));
        [element, array, index].into_iter().filter(|&other| other != op).for_each(|other| _ = self.nulled(other));
        self.rename(op, name);
        self[op].flags |= self[element].flags & flag::MOD;
        self[op].private = position as u8;
        true
    }

    /// The operands of a chain of concatenations, or of a `sprintf` that has nothing but `%s`.
    fn parts_of(&mut self, mut op: OpId) -> Option<Vec<OpId>> {
        if self.name(op) == "sprintf" {
            let format = self.value_of(self.kid(op, 1))?.as_str()?.text().replace("%%", "\0");
            let mut operands = self[op].kids.clone().into_iter().skip(2);
            let pieces: Vec<&str> = format.split("%s").collect();
            let is_simple = pieces.len() == operands.len() + 1 && !pieces.iter().any(|piece| piece.contains('%'));
            if !is_simple || operands.clone().any(|operand| self[operand].flags & flag::WANT != flag::SCALAR) {
                return None;
            }
            let part = |piece: &&str| [Some(self.constant(piece.replace('\0', "%").into())), operands.next()];
            return Some(pieces.iter().flat_map(part).flatten().collect());
        }
        let mut parts = Vec::new();
        while self.is_plain_concatenation(op) && parts.len() < MOST_PARTS
            || parts.is_empty() && self.name(op) == "concat" && self[op].flags & flag::STACKED == 0
        {
            parts.push(self.kid(op, 1));
            op = self.kid(op, 0);
        }
        parts.push(op);
        parts.reverse();
        Some(parts)
    }

    fn is_plain_concatenation(&self, op: OpId) -> bool {
        self.name(op) == "concat"
            && self[op].flags & flag::STACKED == 0
            && self[op].private & private::TARGET_IS_LEXICAL == 0
    }

    fn fuse_concatenation(&mut self, op: OpId) {
        let appends = self.name(op) == "concat" && self[op].flags & flag::STACKED != 0;
        let (target, mut source) = match (self.name(op), &self[op].kids[..]) {
            ("sassign", &[value, target]) => (Some(target), value),
            ("sassign", _) => return,
            (_, &[target, value]) if appends => (Some(target), value),
            _ => (None, op),
        };
        if source != op && self[source].entry.has('l') && self[source].private & private::TARGET_IS_LEXICAL != 0 {
            return;
        }
        let (is_string, is_format) = (self.name(source) == "stringify", self.name(source) == "sprintf");
        if is_string {
            source = self.kid(source, 1);
        }
        let Some(parts) = self.parts_of(source).filter(|_| is_format || self.name(source) != "sprintf") else { return };
        let constant = |builder: &Self, part: OpId| {
            builder.value_of(part).filter(|it| it.is_defined() && !it.is_reference()).map(Value::plain_str)
        };
        let has_constant = parts.iter().any(|&part| constant(self, part).is_some());
        let is_lexical = target
            .is_some_and(|target| self.name(target) == "padsv" && self[target].private & !private::INTRODUCE == 0);
        let steps = parts.len() - 1 + usize::from(target.is_some()) + usize::from(is_string);
        let stores_itself = self[op].entry.has('l')
            && self[op].private & private::TARGET_IS_LEXICAL != 0
            && self[parts[0]].target != self[op].target;
        let is_worthwhile = steps > 1 || has_constant || is_lexical || is_format || stores_itself;
        if !is_worthwhile || parts.len() == 1 && !appends && !is_format {
            return;
        }
        let (mut text, mut lengths, mut kids) = (Str::default(), vec![-1], Vec::new());
        for part in parts {
            match (constant(self, part), lengths.last_mut()) {
                (Some(piece), Some(length @ -1)) => {
                    *length = piece.len() as i64;
                    text.push(&piece);
                }
                _ => {
                    lengths.push(-1);
                    kids.push(part);
                }
            }
        }
        let mut bits = if source == op || is_string && target.is_none() {
            self[op].private & private::TARGET_IS_LEXICAL
        } else {
            0
        };
        self[op].flags &= !flag::STACKED;
        match target {
            Some(target) if is_lexical => {
                self[op].target = self[target].target;
                bits |= private::TARGET_IS_LEXICAL | self[target].private;
            }
            Some(target) => {
                kids.insert(if appends { 0 } else { kids.len() }, target);
                self[op].flags |= flag::STACKED;
            }
            None => {}
        }
        self.rename(op, "multiconcat");
        let lengths: String = lengths.iter().map(|length| format!(",{length}")).collect();
        self[op].private = bits | u8::from(appends) << 6 | u8::from(is_format) << 5 | u8::from(is_string) << 3;
        (self[op].kids, self[op].payload) = (kids, Payload::Text(quote::for_perl(&text) + &lengths));
    }

    /// `substr(...) = VALUE` in void context passes the value to `substr`.
    fn fuse_substring(&mut self, op: OpId) {
        if let ("sassign", &[value, target]) = (self.name(op), &self[op].kids[..])
            && self[op].flags & flag::WANT == flag::VOID
            && self.name(target) == "substr"
            && self[target].kids.len() < 5
        {
            self[target].kids.insert(1, value);
            self[op].kids.remove(0);
            self.nulled(op);
        }
    }

    /// `index(...) == -1` and its kin.
    fn fuse_search(&mut self, op: OpId) {
        let (search, limit) = (self.kid(op, 0), self.kid(op, 1));
        let wanted = if self.name(op).ends_with("lt") || self.name(op).ends_with("ge") { 0 } else { -1 };
        if matches!(self.name(search), "index" | "rindex")
            && matches!(self.value_of(limit), Some(&Value::Int(it)) if it == wanted)
        {
            self.nulled(op);
            self.nulled(limit);
        }
    }

    /// A call of a function of `builtin` that has an op.
    fn fuse_builtin(&mut self, op: OpId) {
        if let [_, operand, code] = self[self.kid(op, 0)].kids[..]
            && let Some(Payload::Glob(glob, _)) = self[code].kids.first().map(|&kid| &self[kid].payload)
            && let Some(entry) = glob.code().and_then(|code| table::find(code.full_name().strip_prefix("builtin::")?))
        {
            (self[op].entry, self[op].kids, self[op].private) = (entry, vec![operand], 1);
        }
    }

    fn fuse_reversal(&mut self, op: OpId) {
        if let [mark, sort] = self[op].kids[..]
            && self.name(sort) == "sort"
            && self[op].flags & flag::WANT == flag::LIST
        {
            self.marked(sort, 0, 4);
            self.nulled(mark);
            self.nulled(op);
        }
    }

    /// `@a = sort @a` and `@a = reverse @a`.
    fn fuse_in_place(&mut self, op: OpId) {
        let (right, left) = (self.kid(op, 0), self.kid(op, 1));
        let (&[mark, reorder], &[_, target]) = (&self[right].kids[..], &self[left].kids[..]) else { return };
        let count = 2 + usize::from(self[reorder].flags & flag::STACKED != 0);
        if matches!(self.name(reorder), "sort" | "reverse")
            && self[op].flags & flag::WANT == flag::VOID
            && self[reorder].kids.len() == count
            && matches!(self.name(target), "padav" | "rv2av")
            && self.name(self.kid(reorder, count - 1)) == self.name(target)
            && self.variable_name(target).is_some()
            && self.variable_name(target) == self.variable_name(self.kid(reorder, count - 1))
        {
            self.marked(reorder, 0, 8);
            self[left].kids.clear();
            self.nulled(mark);
            self.nulled(op);
        }
    }
}
