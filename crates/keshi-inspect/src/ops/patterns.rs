//! Ops for matches, substitutions, `split` and `tr`.

use super::*;
use crate::syntax::Reading;
use keshi_syntax::tree::{Pattern, Transliteration};

fn flags_of(modifiers: &str) -> u32 {
    let bit = |letter| match letter {
        'm' => 1,
        's' => 2,
        'i' => 4,
        'x' => 8,
        'n' => 0x20,
        'p' => 0x40,
        '?' => 0x8_0000,
        'o' => 0x40_0000,
        'g' => 0x80_0000,
        'c' => 0x100_0000,
        'r' => 0x400_0000,
        _ => 0,
    };
    modifiers.chars().fold(0, |flags, letter| flags | bit(letter))
}

impl Builder<'_> {
    /// The op for the left side of `=~`, unless that is missing or is a lexical, whose slot is given instead.
    fn bound(&mut self, target: Option<NodeId>) -> (Option<OpId>, usize) {
        let Some(target) = target.filter(|&target| !self.sub.is_unbound(target)) else { return (None, 0) };
        let op = self.operand(target);
        if self.name(op) == "padsv" && self[op].private == 0 {
            return (None, self[op].target);
        }
        (Some(op), 0)
    }

    /// The pattern's text if it is constant, or else the op that compiles it.
    fn compiled(&mut self, pattern: &Pattern) -> Result<Str, OpId> {
        let mut parts: Vec<OpId> = Vec::new();
        for &part in &pattern.parts {
            // An array is interpolated by `regcomp` itself, and so is a string's every part.
            match self.kind(part) {
                Kind::Builtin(_, arguments) if self.sub.joined_array(part).is_some() => {
                    parts.push(self.one(arguments[1]))
                }
                _ => parts.push(self.one(part)),
            }
        }
        if parts.iter().all(|&part| self.value_of(part).is_some_and(|value| !value.is_reference())) {
            let mut text = Str::default();
            parts.iter().filter_map(|&part| self.value_of(part)).for_each(|value| text.push(&value.plain_str()));
            return Ok(text);
        }
        let mut source = if let [only] = parts[..] { only } else { self.listing("list", parts) };
        if self.name(source) == "list" {
            self.nulled(source);
        }
        if pattern.modifiers.contains('o') {
            source = self.counted("regcmaybe", &[source]);
        }
        Err(self.op("regcomp", vec![source]))
    }

    pub(super) fn pattern_op(
        &mut self,
        name: &str,
        target: Option<NodeId>,
        pattern: &Pattern,
        replacement: Option<NodeId>,
    ) -> OpId {
        let (target, slot) = self.bound(target);
        let compiled = self.compiled(pattern);
        let mut kids = Vec::from_iter(target);
        let mut details =
            PatternOp { text: compiled.clone().ok(), flags: flags_of(&pattern.modifiers), replacement: None };
        if let Some(node) = replacement {
            let mut op = self.one(node);
            if let Kind::Interpolation(_) = self.kind(node)
                && self.name(op) == "stringify"
            {
                op = self.kid(op, 1);
            }
            let has_pattern = details.text.as_ref().is_some_and(|text| !text.is_empty());
            if self.name(op) == "const" || has_pattern && self.is_plain_variable(op) {
                kids.push(op);
            } else {
                details.replacement = Some(self.counted("substcont", &[op]));
            }
        }
        kids.extend(compiled.err());
        self.needs_scope = true;
        let op = self.op(name, kids);
        (self[op].target, self[op].payload) = (slot, Payload::Pattern(Box::new(details)));
        self.marked(op, if target.is_some() { flag::STACKED } else { 0 }, 0)
    }

    fn is_plain_variable(&self, op: OpId) -> bool {
        self.name(op) == "padsv" || self.name(op) == "rv2sv" && self.name(self.kid(op, 0)) == "gv"
    }

    pub(super) fn transliteration(&mut self, target: NodeId, table: &Transliteration) -> OpId {
        let (target, slot) = self.bound(Some(target));
        let op = self.leaf(if table.returns_copy { "transr" } else { "trans" });
        self[op].target = slot;
        let Some(target) = target else { return op };
        self.marked(op, flag::STACKED, 0);
        self.counted("null", &[target, op])
    }

    pub(super) fn split(&mut self, pattern: &Pattern, text: NodeId, limit: Option<NodeId>) -> OpId {
        let compiled = self.compiled(pattern);
        let mut kids = Vec::from_iter(compiled.clone().err());
        kids.push(self.one(text));
        kids.push(match limit {
            Some(limit) => self.one(limit),
            None => self.constant(0.into()),
        });
        self.needs_scope = true;
        let op = self.op("split", kids);
        let details = PatternOp { text: compiled.ok(), flags: flags_of(&pattern.modifiers), replacement: None };
        self[op].payload = Payload::Pattern(Box::new(details));
        op
    }
}
