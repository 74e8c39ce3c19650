//! Matching, substitution, transliteration, `qr` and `split`.
//!
//! A pattern that has parts is handed to its site by `PreparePattern`, as the last thing before it is used.

use super::*;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::Pattern;
use std::rc::Rc;

impl<'a> Lowerer<'a> {
    /// For `Want::Scalar(hint)`, returns where the value is; the hint may be none. A list is pushed.
    pub(super) fn pattern(&mut self, node: NodeId, want: Want) -> Operand {
        let hint = if let Want::Scalar(hint) = want { hint } else { NONE };
        let is_list = matches!(want, Want::List(_));
        match self.kind(node) {
            Kind::Match { target, pattern } => {
                let (subject, site) = self.match_operands(*target, pattern);
                let instruction = |dst| match pattern.modifiers.contains('g') {
                    true => Ins::MatchGlobal { dst, site, subject },
                    false => Ins::Match { dst, site, subject },
                };
                if is_list { self.emit_list(instruction(NONE)) } else { self.emit_number(hint, instruction) }
            }
            Kind::Substitute { target, pattern, replacement } => {
                self.substitution(*target, pattern, *replacement, hint)
            }
            Kind::Transliterate { target, table } => {
                let target = if table.changes_target() { self.lvalue(*target) } else { self.scalar(*target).shared() };
                self.chunk.transliterations.push(table.clone());
                let table = self.chunk.transliterations.len() as u32 - 1;
                self.emit_to(hint, |dst| Ins::Transliterate { dst, table, target })
            }
            Kind::QuoteRegex(pattern) => {
                let site = self.site(pattern, PatternSite::default(), |_| ()).0;
                self.emit_to(hint, |dst| Ins::QuoteRegex { dst, site })
            }
            Kind::Split { pattern, text, limit } => {
                let operands = |this: &mut Self| (this.scalar(*text), limit.map_or(NONE, |limit| this.scalar(limit)));
                let (site, (text, limit)) =
                    self.site(pattern, PatternSite { is_split: true, ..Default::default() }, operands);
                let instruction = |dst| Ins::Split { dst, site, text, limit };
                if is_list { self.emit_list(instruction(NONE)) } else { self.emit_number(hint, instruction) }
            }
            _ => self.fail("Not a pattern operator"),
        }
    }

    fn emit_list(&mut self, instruction: Instruction) -> Operand {
        self.emit(instruction);
        NONE
    }

    /// Jumps to `target` if whether the pattern matches is `when`.
    pub(super) fn branch_on_match(&mut self, subject: NodeId, pattern: &'a Pattern, when: bool, target: Label) {
        let (subject, site) = self.match_operands(subject, pattern);
        self.emit(match pattern.modifiers.contains('g') {
            true => Ins::JumpMatchGlobal { when, site, subject, target },
            false => Ins::JumpMatch { when, site, subject, target },
        });
    }

    fn match_operands(&mut self, target: NodeId, pattern: &'a Pattern) -> (Operand, u32) {
        let mentions_position = |part: &NodeId| match self.kind(*part) {
            Kind::String(text) => text.bytes.windows(2).any(|pair| pair == b"\\G"),
            _ => false,
        };
        let is_global = pattern.modifiers.contains('g');
        let keeps_cell = is_global || !pattern.code_blocks.is_empty();
        let needs_cell = keeps_cell || pattern.parts.iter().any(mentions_position);
        let target = self.unwrapped(target);
        let subject = match self.kind(target) {
            Kind::ArrayElement { .. } | Kind::HashElement { .. } if needs_cell => {
                self.at(target, |this| this.access(target, Access::Deferred, NONE))
            }
            Kind::Conditional { .. } | Kind::Call { .. } | Kind::MethodCall { .. } if needs_cell => self.lvalue(target),
            _ if needs_cell && self.is_place(target) => self.lvalue(target),
            _ => self.lasting(target),
        };
        (if keeps_cell { subject.shared() } else { subject }, self.site(pattern, PatternSite::default(), |_| ()).0)
    }

    /// Adds a site. What `others` evaluates comes after the pattern's parts, and before the site takes them.
    fn site<T>(&mut self, pattern: &'a Pattern, site: PatternSite, others: impl FnOnce(&mut Self) -> T) -> (u32, T) {
        let text_of = |part: &NodeId| if let Kind::String(text) = self.kind(*part) { Some(text) } else { None };
        let constant = match &pattern.parts[..] {
            [] => Some(Text::default()),
            [only] if pattern.code_blocks.is_empty() && pattern.scope.is_none() => text_of(only).cloned(),
            _ => None,
        };
        let (is_constant, is_expression) = (constant.is_some(), pattern.is_expression);
        let literal_parts = pattern.parts.iter().map(|part| !is_expression && text_of(part).is_some()).collect();
        let modifiers = pattern.modifiers.clone();
        let eval_site = pattern.scope.as_ref().map(|scope| self.add_eval(self.eval_site(scope)));
        let origin = std::ptr::from_ref(pattern).addr();
        let in_bytes = self.place().site.pragmas.has(hint::BYTES);
        let keeps_taint = self.options.is_tainting && self.place().site.pragmas.has(hint::RE_TAINT);
        let site = PatternSite { in_bytes, keeps_taint, ..site };
        let site = PatternSite { constant, origin, modifiers, literal_parts, is_expression, eval_site, ..site };
        self.chunk.patterns.push(Rc::new(site));
        let site = self.chunk.patterns.len() as u32 - 1;
        if is_constant {
            return (site, others(self));
        }
        let nodes = pattern.parts.iter().chain(&pattern.code_blocks);
        if pattern.modifiers.contains('o') || pattern.parts.len() + pattern.code_blocks.len() > List::MAX_LENGTH {
            let target = self.label();
            self.emit(Ins::JumpPrepared { site, target });
            let mark = self.open_list();
            for node in nodes {
                let item = self.pattern_part(*node, is_expression);
                let items = self.operands(&[item]);
                self.emit(Ins::Push { items });
            }
            self.emit(Ins::PreparePattern { site, mark, items: List::EMPTY });
            self.close();
            self.bind(target);
            return (site, others(self));
        }
        let is_literal = !self.chunk.patterns[site as usize].literal_parts.contains(&false) && pattern.scope.is_none();
        if is_literal && !pattern.code_blocks.is_empty() && !self.options.is_tainting {
            self.prepare_with_blocks(site, pattern);
            return (site, others(self));
        }
        let parts: Vec<_> = nodes.map(|node| self.pattern_part(*node, is_expression)).collect();
        let (result, items) = (others(self), self.operands(&parts));
        self.emit(Ins::PreparePattern { site, mark: NONE, items });
        (site, result)
    }

    /// Makes the closures of a literal pattern only when the last ones will not do.
    fn prepare_with_blocks(&mut self, site: u32, pattern: &'a Pattern) {
        let (target, start, first) = (self.label(), self.chunk.code.len(), self.chunk.closures.len());
        self.emit(Ins::JumpPrepared { site, target });
        let parts: Vec<_> = pattern.parts.iter().chain(&pattern.code_blocks).map(|node| self.scalar(*node)).collect();
        let items = self.operands(&parts);
        self.emit(Ins::PreparePattern { site, mark: NONE, items });
        self.bind(target);
        let variables = || self.chunk.closures[first..].iter().flat_map(|closure| &closure.sub.variables);
        let is_reusable = !self.chunk.code[start..].iter().any(|op| matches!(op.instruction, Ins::Arguments { .. }))
            && variables().all(|variable| matches!(variable.origin, tree::Origin::My | tree::Origin::Captured));
        if let Some(site) = Rc::get_mut(&mut self.chunk.patterns[site as usize]).filter(|_| is_reusable) {
            site.closures = first..self.chunk.closures.len();
        }
    }

    fn pattern_part(&mut self, node: NodeId, is_expression: bool) -> Operand {
        match self.kind(node) {
            Kind::Builtin(Builtin::Join, arguments) if !is_expression => {
                self.by_parameters(Builtin::PatternList, Builtin::PatternList.parameters, arguments, Want::Scalar(NONE))
            }
            _ => self.scalar(node),
        }
    }

    fn substitution(&mut self, target: NodeId, pattern: &'a Pattern, replacement: NodeId, hint: Operand) -> Operand {
        let subject = if pattern.modifiers.contains('r') { self.scalar(target).shared() } else { self.lvalue(target) };
        if let Some(template) = self.template(replacement) {
            let site = self.site(pattern, PatternSite { template, ..Default::default() }, |_| ()).0;
            return self.emit_to(hint, |dst| Ins::Substitute { dst, site, subject });
        }
        let site = self.site(pattern, PatternSite::default(), |_| ()).0;
        let (state, value) = (self.variable_register(), self.temporary());
        let (again, done) = (self.label(), self.label());
        self.emit(Ins::StartSubstitution { state, site, subject, target: done });
        self.bind(again);
        // The substitution makes a string of it anyway.
        let replacement = match self.kind(replacement) {
            Kind::Interpolation(parts) if let [only] = parts[..] => only,
            _ => replacement,
        };
        let start = self.chunk.code.len();
        self.with_temporaries(|this| this.scalar_to(replacement, value));
        if let Some(site) = Rc::get_mut(&mut self.chunk.patterns[site as usize]) {
            let is_position = |op: &Op| match op.instruction {
                Ins::Native { function, .. } => matches!(function, Builtin::Pos | Builtin::PosCell),
                other => matches!(other, Ins::MatchGlobal { .. } | Ins::JumpMatchGlobal { .. }),
            };
            site.sets_position = self.chunk.code[start..].iter().any(is_position);
            let is_call =
                |op: &Op| matches!(op.instruction, Ins::Call { .. } | Ins::CallMethod { .. } | Ins::EvalString { .. });
            site.calls_out = self.chunk.code[start..].iter().any(is_call);
        }
        self.emit(Ins::ContinueSubstitution { state, site, value, target: again });
        self.emit(Ins::FinishSubstitution { state, site, subject });
        self.bind(done);
        state
    }

    /// The replacement as text and groups, if it is nothing else.
    fn template(&self, replacement: NodeId) -> Option<Vec<TemplatePart>> {
        let parts = match self.kind(replacement) {
            Kind::Interpolation(parts) => &parts[..],
            Kind::String(text) if text.bytes.is_empty() => &[],
            _ => &[replacement],
        };
        let part = |node: &NodeId| match self.kind(*node) {
            Kind::String(text) => Some(TemplatePart::Text(text.clone())),
            _ => self.capture_group(*node).map(TemplatePart::Group),
        };
        parts.iter().map(part).collect()
    }

    /// Whether a literal format needs its variables themselves: for `%n` in `sprintf`, or a pointer in `pack`.
    pub(super) fn takes_variables(&self, function: Builtin, format: NodeId) -> bool {
        let Kind::String(format) = self.kind(format) else { return false };
        let conversion =
            |directive: &[u8]| directive.iter().copied().find(|byte| !b"0123456789$hlqLVztj".contains(byte));
        match function {
            Builtin::Pack => format.bytes.iter().any(|byte| matches!(byte, b'p' | b'P')),
            _ => format.bytes.split(|byte| *byte == b'%').skip(1).any(|directive| conversion(directive) == Some(b'n')),
        }
    }

    /// Whether the node is `%+`.
    pub(super) fn is_named_captures(&self, node: NodeId) -> bool {
        self.global_name(node, Sigil::Hash) == Some("main::+")
    }

    /// `N` if the node is `$N`, and 0 if it is `$&`.
    pub(super) fn capture_group(&self, node: NodeId) -> Option<u32> {
        match self.global_name(node, Sigil::Scalar)?.strip_prefix("main::")? {
            "&" => Some(0),
            name if name.starts_with(['0', '+']) => None,
            name => name.parse().ok(),
        }
    }
}
