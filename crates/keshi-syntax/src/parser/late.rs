//! What perl reports only once a sub or file is complete, at the line of the last statement that began before it.

use super::diagnostics::ByDefault;
use super::*;

/// A warning that waits for the end of its sub.
pub(super) struct LateWarning {
    pub offset: u32,
    pub category: Category,
    pub message: String,
}

/// Where each statement starts, in order. Perl forgets the only one of an `if` or `do` block that needs no scope.
fn statement_starts(nodes: &[Node]) -> Vec<(u32, u32, Rc<Site>)> {
    let is_global = |id: &NodeId| match &nodes[id.0 as usize].kind {
        Kind::List(items) => {
            items.iter().any(|item| matches!(nodes[item.0 as usize].kind, Kind::Global(Sigil::Scalar, _)))
        }
        kind => matches!(kind, Kind::Global(Sigil::Scalar, _)),
    };
    let needs_scope = |node: &&Node| match &node.kind {
        Kind::Declare(_) | Kind::Local(_) | Kind::Match { .. } | Kind::Substitute { .. } => true,
        Kind::EvalString { .. } => true,
        Kind::Block(statements) => statements.len() > 1,
        Kind::Assign { target, .. } | Kind::BinaryAssign(_, target, _) => is_global(target),
        Kind::Call { arguments: Some(arguments), .. } | Kind::MethodCall { arguments, .. } => {
            arguments.iter().any(is_global)
        }
        _ => false,
    };
    let mut scoping: Vec<u32> = nodes.iter().filter(needs_scope).map(|node| node.span.start).collect();
    scoping.sort_unstable();
    let mut is_light = vec![false; nodes.len()];
    for node in nodes {
        if let Kind::If { then: block, .. } | Kind::Do(block) = node.kind {
            let span = nodes[block.0 as usize].span;
            let next = scoping.get(scoping.partition_point(|&start| start < span.start));
            let is_compound = match &nodes[block.0 as usize].kind {
                Kind::Block(statements) if let [Statement { node: Some(only), .. }] = statements[..] => {
                    matches!(nodes[only.0 as usize].kind, Kind::If { .. } | Kind::Loop(_) | Kind::Foreach(_))
                }
                _ => false,
            };
            is_light[block.0 as usize] = is_compound || next.is_none_or(|&start| start >= span.end);
        }
    }
    let mut starts = Vec::new();
    for (node, is_light) in nodes.iter().zip(is_light) {
        let Kind::Block(statements) = &node.kind else { continue };
        starts.extend(statements.iter().skip(is_light.into()).filter_map(|statement| {
            Some((nodes[statement.node?.0 as usize].span.start, statement.line, statement.site.clone()))
        }));
    }
    starts.sort_by_key(|start| start.0);
    starts
}

impl Parser<'_> {
    pub(super) fn warn_late(&mut self, category: Category, message: String, offset: u32) {
        if !self.is_dead_code {
            self.function.late_warnings.push(LateWarning { offset, category, message });
        }
    }

    /// Reports on the sub whose body has just been parsed.
    pub(super) fn report_late(&mut self) {
        self.check_early_calls();
        self.check_argument_uses();
        self.settle_variable_subs();
        let mut warnings = std::mem::take(&mut self.function.late_warnings);
        let mut barewords = std::mem::take(&mut self.function.barewords);
        barewords.retain(|&(_, is_forbidden)| is_forbidden);
        if warnings.is_empty() && barewords.is_empty() {
            return;
        }
        let (starts, outer) = (statement_starts(&self.function.nodes), (self.site.clone(), self.last_token));
        let enter = |parser: &mut Self, offset: u32| {
            let last = starts[..starts.partition_point(|start| start.0 <= offset)].last();
            parser.site = last.map_or(&outer.0, |start| &start.2).clone();
            last.map_or_else(|| parser.line(), |start| start.1)
        };
        warnings.sort_by_key(|warning| warning.offset);
        for LateWarning { offset, category, message } in warnings {
            let line = enter(self, offset);
            if self.error_count == 0 {
                let by_default = match category {
                    Category::ExperimentalArgsArrayWithSignatures => ByDefault::On,
                    _ => ByDefault::Off,
                };
                self.warn_on_line(category, &message, line, by_default);
            }
        }
        for (id, _) in barewords {
            let Node { kind: Kind::String(text), span, .. } = &self.function.nodes[id.0 as usize] else { continue };
            let (message, span) =
                (format!("Bareword \"{}\" not allowed while \"strict subs\" in use", text.to_unicode()), *span);
            let line = enter(self, span.start);
            self.last_token =
                [span.start, span.end].map(|offset| offset.saturating_sub(self.input.base) as usize).into();
            self.error_at(&message, line);
        }
        (self.site, self.last_token) = outer;
    }

    /// Warns of calls of subs that have got a prototype since.
    fn check_early_calls(&mut self) {
        let calls = std::mem::take(&mut self.function.early_calls);
        for (word, offset) in calls {
            let name = self.name(word);
            let has_prototype = match self.function.kind {
                SubKind::Unit => self.host.find_sub(&name).is_some_and(|info| info.prototype.is_some()),
                _ => self.function.prototyped_name == Some(word),
            };
            if has_prototype {
                self.warn_late(Category::Prototype, format!("{name}() called too early to check prototype"), offset);
            }
        }
    }

    /// Warns of `@_` in a sub that has a signature.
    fn check_argument_uses(&mut self) {
        for id in std::mem::take(&mut self.function.argument_uses) {
            let nodes = &self.function.nodes;
            let Node { kind, span, .. } = &nodes[id.0 as usize];
            // A node is made after its parts.
            let holds = |node: &Node| {
                node.span.start <= span.start
                    && node.span.end >= span.end
                    && !matches!(
                        node.kind,
                        Kind::List(_)
                            | Kind::Logical(..)
                            | Kind::Block(_)
                            | Kind::Global(..)
                            | Kind::Lexical(_)
                            | Kind::String(_)
                    )
            };
            let user = (id.0 + 1..nodes.len() as u32).find(|&user| holds(&nodes[user as usize])).map(NodeId);
            let (opening, user) = match kind {
                Kind::Global(..) => ("Use", user.unwrap_or(id)),
                _ => ("Implicit use", id),
            };
            let name = self.describe(user);
            let takes_either = self.is_call_of(user, &[Builtin::Keys, Builtin::Values, Builtin::Each]);
            let suffix = if takes_either { " on array" } else { "" };
            let message = format!("{opening} of @_ in {name}{suffix} with signatured subroutine is experimental");
            self.warn_late(Category::ExperimentalArgsArrayWithSignatures, message, span.start);
        }
    }

    /// Notes a node that is `@_`, or that uses it without saying so.
    pub(super) fn note_argument_use(&mut self, id: NodeId) -> NodeId {
        if self.is_in_signatured_sub() {
            self.function.argument_uses.push(id);
        }
        id
    }

    pub(super) fn is_in_signatured_sub(&self) -> bool {
        self.functions().find(|function| function.kind != SubKind::Block).is_some_and(|sub| sub.has_signature)
    }
}
