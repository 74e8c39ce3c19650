//! Blocks, statements and loops.

use super::expressions::Test;
use super::*;

/// The parser's own labels, for `given` and `when`, have a space in them.
pub(super) fn label(name: &str) -> String {
    name.strip_prefix("switch ").map_or_else(|| name.into(), |number| format!("END_OF_CASE_{number}"))
}

/// The semicolon after a block's last statement.
#[derive(Clone, Copy, PartialEq)]
enum LastSemicolon {
    Written,
    Omitted,
}

impl Writer<'_, '_> {
    /// A block's statements and the definitions among them.
    pub(super) fn lines(&mut self, block: NodeId) -> Vec<String> {
        self.lines_with(block, LastSemicolon::Written)
    }

    fn lines_with(&mut self, block: NodeId, last_semicolon: LastSemicolon) -> Vec<String> {
        let ends_last = last_semicolon == LastSemicolon::Written;
        let Kind::Block(statements) = self.at(block) else { return vec![self.simple_statement(block, level::TOP)] };
        let mut statements: Vec<&Statement> = statements.iter().collect();
        // Lexical subs have been moved to the start of their block.
        if statements.iter().all(|statement| statement.node.is_some()) {
            statements.sort_by_key(|statement| statement.node.map(|node| self.span(node).start));
        }
        let mut lines = Vec::new();
        for (position, statement) in statements.iter().enumerate() {
            if let Some(node) = statement.node {
                self.out.define_before(self.span(node).start, &mut lines);
            }
            self.out.enter_site(&statement.site, statement.line, &mut lines);
            let labels: String = statement.labels.iter().map(|name| label(name) + ": ").collect();
            let semicolon = if ends_last || position + 1 < statements.len() { ";" } else { "" };
            lines.push(
                labels
                    + &match statement.node.map(|node| self.compound(node)) {
                        Some(Ok(text)) => text,
                        Some(Err(text)) => text + semicolon,
                        None => ";".into(),
                    },
            );
        }
        if self.out.pending.last().is_some_and(|next| definitions::start_of(next) < self.span(block).end) {
            if !ends_last && let Some(last) = lines.last_mut() {
                last.push(';');
            }
            self.out.define_before(self.span(block).end, &mut lines);
        }
        lines
    }

    pub(super) fn statements(&mut self, block: NodeId) -> String {
        self.scoped(|writer| writer.lines(block)).join("\n")
    }

    pub(super) fn block(&mut self, block: NodeId) -> String {
        braced(&self.statements(block))
    }

    pub(super) fn do_block(&mut self, block: NodeId) -> String {
        let lines = self.scoped(|writer| writer.lines_with(block, LastSemicolon::Omitted));
        format!("do {}", braced(&lines.join("\n")))
    }

    pub(super) fn simple_statement(&mut self, node: NodeId, level: Level) -> String {
        let text = self.expression(node, level);
        if text.starts_with('{') { format!("+{text}") } else { text }
    }

    /// A statement: `Ok` if it is complete, and `Err` if it still needs its semicolon.
    pub(super) fn compound(&mut self, node: NodeId) -> std::result::Result<String, String> {
        match self.at(node) {
            &Kind::If { condition, negated, then, otherwise } => {
                match self.truth(condition).map(|truth| truth != negated) {
                    Some(true) if !self.declares(condition) => Err(self.do_block(then)),
                    Some(false) if !self.declares(condition) => match otherwise {
                        Some(otherwise) => self.compound(otherwise),
                        None => Err(self.unreached(node, condition)),
                    },
                    _ => Ok(self.scoped(|writer| writer.if_statement(node, ""))),
                }
            }
            &Kind::Logical(op @ (LogicalOp::And | LogicalOp::Or), left, right)
                if let Kind::Do(block) = *self.at(right)
                    && self.truth(left).is_none()
                    && !self.declares(left) =>
            {
                Ok(self.one_way(node, op, left, block))
            }
            Kind::Loop(details) if self.is_modifier(node) => {
                let body = self.simple_statement(details.body, level::MODIFIER);
                let (word, condition) = self.loop_condition(details.condition);
                Err(format!("{body} {word} {condition}"))
            }
            Kind::Foreach(details) if self.is_modifier(node) => {
                let body = self.simple_statement(details.body, level::MODIFIER);
                Err(format!("{body} foreach ({})", self.expression(details.items, level::MODIFIER)))
            }
            Kind::Loop(details) => Ok(self.scoped(|writer| writer.while_loop(details))),
            Kind::Foreach(details) => Ok(self.scoped(|writer| writer.foreach(details))),
            &Kind::Try { body, catch, finally } => Ok(self.scoped(|writer| writer.try_statement(body, catch, finally))),
            &Kind::Defer(block) => Ok(format!("defer {}", self.closure_block(block))),
            &Kind::Assign { target, value } if self.is_lexical_sub(target) => Ok(self.lexical_sub(target, Some(value))),
            &Kind::LogicalAssign(_, target, _) if self.is_lexical_sub(target) => Err(self.lexical_sub(target, None)),
            _ => Err(self.simple_statement(node, level::STATEMENT)),
        }
    }

    /// An `if` that is never taken has the value of its condition.
    fn unreached(&mut self, node: NodeId, condition: NodeId) -> String {
        if self.is_void(node) { self.out.useless() } else { self.expression(condition, level::STATEMENT) }
    }

    pub(super) fn declares(&self, node: NodeId) -> bool {
        matches!(self.at(node), Kind::Declare(_))
            || keshi_syntax::usage::operands(self.sub, node).into_iter().any(|child| self.declares(child))
    }

    fn is_lexical_sub(&self, node: NodeId) -> bool {
        matches!(self.at(node), Kind::Declare(_) | Kind::Lexical(_)) && self.sigil_of(node) == Some(Sigil::Code)
    }

    fn lexical_sub(&mut self, target: NodeId, value: Option<NodeId>) -> String {
        let name = self.after_sigil(target);
        let word = match *self.at(target) {
            Kind::Declare(index) if self.sub.variable(index).origin == Origin::State => self.keyword("state") + " ",
            Kind::Declare(_) => "my ".into(),
            _ => String::new(),
        };
        let closure = value.map(|value| {
            if let Kind::Builtin(_, arguments) = self.at(value) { arguments[arguments.len().min(2) - 1] } else { value }
        });
        let text = match closure.map(|closure| self.at(closure)) {
            Some(Kind::Closure(sub)) if definitions::is_spelled_out(sub) => {
                self.out.verbatim(sub.span).unwrap_or_default()
            }
            Some(Kind::Closure(sub)) => {
                format!("{word}sub {name} {}", self.out.with_sub(sub, |writer| writer.after_name()))
            }
            _ => format!("{word}sub {name}"),
        };
        self.out.declare(&format!("&{name}"), None);
        text
    }

    /// What comes between a closing brace and `else`, `continue` or their kin.
    fn joint(&self) -> &'static str {
        if self.out.options.cuddles { " " } else { "\n" }
    }

    fn one_way(&mut self, node: NodeId, op: LogicalOp, condition: NodeId, block: NodeId) -> String {
        let is_negated = self.is_void(node) && self.is_negation(condition);
        let word = if (op == LogicalOp::And) != is_negated { "if" } else { "unless" };
        format!("{word} ({}) {}", self.test(Test::new(condition, is_negated), level::MODIFIER), self.block(block))
    }

    /// `prefix` is `els` in a chain.
    fn if_statement(&mut self, node: NodeId, prefix: &str) -> String {
        let &Kind::If { condition, negated, then, otherwise } = self.at(node) else {
            return format!("else {}", self.block(node));
        };
        match otherwise {
            None if prefix.is_empty() => {
                self.one_way(node, if negated { LogicalOp::Or } else { LogicalOp::And }, condition, then)
            }
            Some(otherwise)
                if negated && matches!(self.at(otherwise), Kind::Block(_)) && self.out.pending.is_empty() =>
            {
                let head = format!("if ({}) {}", self.expression(condition, level::MODIFIER), self.block(otherwise));
                head + self.joint() + &self.if_statement(then, "els")
            }
            _ => {
                let (word, condition) =
                    (if negated { "unless" } else { "if" }, self.expression(condition, level::MODIFIER));
                let head = format!("{prefix}{word} ({condition}) {}", self.block(then));
                match otherwise {
                    Some(otherwise) => head + self.joint() + &self.if_statement(otherwise, "els"),
                    None => head,
                }
            }
        }
    }

    fn loop_condition(&mut self, condition: Option<NodeId>) -> (&'static str, String) {
        match condition {
            None => ("while", "1".into()),
            Some(condition) if self.is_negation(condition) => ("until", self.negated(condition, level::MODIFIER)),
            Some(condition)
                if let Kind::Builtin(Builtin::Defined, tested) = self.at(condition)
                    && self.is_implied(tested[0], condition) =>
            {
                ("while", format!("defined({})", self.expression(tested[0], level::MODIFIER)))
            }
            Some(condition) => ("while", self.expression(condition, level::MODIFIER)),
        }
    }

    fn continuation(&mut self, step: Option<NodeId>) -> String {
        step.map_or(String::new(), |step| format!("{}continue {}", self.joint(), self.block(step)))
    }

    fn while_loop(&mut self, details: &Loop) -> String {
        let &Loop { kind, init, condition, body, step } = details;
        if kind == LoopKind::Bare {
            let text = self.statements(body);
            let guard = if text.is_empty() || self.starts_with_list(body) { ";" } else { "" };
            return braced(&format!("{guard}{text}")) + &self.continuation(step);
        }
        if init.is_none() && step.is_none_or(|step| matches!(self.at(step), Kind::Block(_))) {
            let (word, condition) = self.loop_condition(condition);
            return format!("{word} ({condition}) {}", self.block(body)) + &self.continuation(step);
        }
        let [init, condition, step] = [init, condition, step]
            .map(|part| part.map_or(String::new(), |part| self.expression(part, level::MODIFIER)));
        format!("for ({init}; {condition}; {step}) {}", self.block(body))
    }

    fn foreach(&mut self, details: &Foreach) -> String {
        let items = self.expression(details.items, level::MODIFIER);
        let variables = match details.variables[..] {
            [only] if let Kind::Reference(inner) = *self.at(only) => {
                format!("\\{}", self.expression(inner, level::TOP))
            }
            [only] => self.expression(only, level::TOP),
            _ => self.declaration_list(&details.variables).unwrap_or_default().replacen('(', " (", 1),
        };
        format!("foreach {variables} ({items}) {}", self.block(details.body)) + &self.continuation(details.step)
    }

    fn closure_block(&mut self, node: NodeId) -> String {
        match self.at(node) {
            Kind::Closure(sub) => self.out.with_sub(sub, |writer| writer.block(sub.body)),
            _ => self.block(node),
        }
    }

    fn try_statement(
        &mut self,
        body: NodeId,
        catch: Option<(VariableIndex, NodeId)>,
        finally: Option<NodeId>,
    ) -> String {
        let mut text = format!("try {}", self.block(body));
        if let Some((variable, block)) = catch {
            let name = &self.sub.variable(variable).name;
            self.out.declare(name, None);
            text += &format!("{}catch({name}) {}", self.joint(), self.block(block));
        }
        if let Some(block) = finally {
            text += &format!("{}finally {}", self.joint(), self.closure_block(block));
        }
        text
    }
}
