//! `given`, `when` and `default`, spelled out as conditions and jumps to labels that no program can name.

use super::*;

const STRAY_CONTINUE: &str = "Can't \"continue\" outside a when block";

/// A `given` or `foreach` that a `when` can be in.
pub(super) struct Topicalizer {
    /// The label after a `given`.
    end: Option<Name>,
    /// The label after each open `when`, once a `continue` has needed it.
    continuations: Vec<Option<Name>>,
    is_left: bool,
}

impl Parser<'_> {
    pub(super) fn open_topicalizer(&mut self, end: Option<Name>) {
        self.function.topicalizers.push(Topicalizer { end, continuations: Vec::new(), is_left: false });
    }

    fn new_label(&mut self) -> Name {
        self.label_count += 1;
        format!("switch {}", self.label_count).into()
    }

    fn block_with_label_at_end(&mut self, nodes: &[NodeId], label: Option<Name>, mark: Mark) -> NodeId {
        let mut statements: Vec<Statement> = nodes.iter().map(|&node| self.implied_statement(node)).collect();
        statements.extend(label.map(|label| Statement {
            labels: vec![label],
            node: None,
            line: mark.line,
            site: self.site.clone(),
            is_written: false,
        }));
        self.node(Kind::Block(statements), mark)
    }

    /// Whether a node from `first` on is a call with `&`, which may be `&CORE::break` or `&CORE::continue` and
    /// so need a label.
    fn may_call_core_sub(&self, first: usize) -> bool {
        self.function.nodes[first..].iter().any(|node| {
            matches!(node.kind, Kind::Call { .. })
                && self.byte(node.span.start.wrapping_sub(self.input.base) as usize) == b'&'
        })
    }

    pub(super) fn given(&mut self, mark: Mark) -> Parse {
        let value = self.head()?;
        let (end, first) = (format!("{}_given", self.new_label()), self.function.nodes.len());
        let end = Name::from(end);
        self.open_topicalizer(Some(end.clone()));
        let body = self.block()?;
        let is_left = self.function.topicalizers.pop().is_some_and(|given| given.is_left);
        let needs_label = self.chain_cases(body, &end) || is_left || self.may_call_core_sub(first);
        let (topic, value) = (self.topic(mark), self.smartmatch_operand(value));
        let (target, value) = (self.node(Kind::Local(topic), mark), self.in_scalar_context(self.unwrapped(value)));
        let (target, value) = (self.reference(target), self.reference(value));
        let nodes = [self.assign(target, value), self.node(Kind::Do(body), mark)];
        let block = self.block_with_label_at_end(&nodes, needs_label.then_some(end), mark);
        Ok(self.node(Kind::Do(block), mark))
    }

    /// Turns each `when` at the top of a block into an `if` with the rest as its `else`, so that the block has the
    /// value of the case that ran. Returns whether jumps to the end are left elsewhere.
    fn chain_cases(&mut self, block: NodeId, end: &str) -> bool {
        let is_jump = |parser: &Self, id: NodeId| match *parser.kind(id) {
            Kind::Goto(label) => parser.is_string_of(label, end),
            _ => false,
        };
        let Kind::Block(statements) = self.kind_mut(block) else { return true };
        let mut statements = std::mem::take(statements);
        for position in (0..statements.len()).rev() {
            let Some(case) = statements[position].node else { continue };
            let &Kind::If { condition, negated: false, then, otherwise: Some(nothing) } = self.kind(case) else {
                continue;
            };
            if !matches!(self.kind(nothing), Kind::Block(none) if none.is_empty()) {
                continue;
            }
            let Kind::Block(inner) = self.kind(then) else { continue };
            let Some(jump) = inner.last().and_then(|last| last.node).filter(|&last| is_jump(self, last)) else {
                continue;
            };
            *self.kind_mut(jump) = Kind::List(Vec::new());
            if let Kind::Block(inner) = self.kind_mut(then) {
                inner.pop();
            }
            let rest = Kind::Block(statements.split_off(position + 1));
            let otherwise = Some(self.wrap(rest, case));
            *self.kind_mut(case) = Kind::If { condition, negated: false, then, otherwise };
        }
        *self.kind_mut(block) = Kind::Block(statements);
        (block.0..self.function.nodes.len() as u32)
            .chain(
                (0..block.0)
                    .rev()
                    .take_while(|&id| self.function.nodes[id as usize].span.start >= self.mark_of(block).offset),
            )
            .any(|id| is_jump(self, NodeId(id)))
    }

    pub(super) fn when(&mut self, has_test: bool, mark: Mark) -> Parse {
        let test = if has_test { Some(self.head()?) } else { None };
        if let Some(topicalizer) = self.function.topicalizers.last_mut() {
            topicalizer.continuations.push(None);
        }
        let (first, block) = (self.function.nodes.len(), self.block()?);
        let continuation =
            self.function.topicalizers.last_mut().and_then(|topicalizer| topicalizer.continuations.pop());
        let continuation = continuation.flatten().or_else(|| self.may_call_core_sub(first).then(|| self.new_label()));
        let body = self.node(Kind::Do(block), mark);
        Ok(self.case(test, body, continuation, mark))
    }

    pub(super) fn when_modifier(&mut self, body: NodeId, mark: Mark) -> Parse {
        let test = self.expression()?;
        let label = self.new_label();
        // A `continue` in the body was parsed before this `when` was known to be around it.
        let (mut continues, mut declared) = (false, Vec::new());
        for id in (0..=body.0).rev().map(NodeId) {
            if self.mark_of(id).offset < mark.offset {
                break;
            }
            if let Kind::Declare(index) = *self.kind(id)
                && self.function.variables[index.0 as usize].origin == Origin::My
            {
                declared.push(index);
            }
            if let Kind::Builtin(Builtin::Die, arguments) = self.kind(id)
                && matches!(arguments[..], [only] if self.is_string_of(only, STRAY_CONTINUE))
            {
                let target = self.string(&label, mark);
                (*self.kind_mut(id), continues) = (Kind::Goto(target), true);
            }
        }
        let case = self.case(Some(test), body, continues.then_some(label), mark);
        if !continues || declared.is_empty() {
            return Ok(case);
        }
        // The body's variables end with it, although their names go on.
        let mut nodes = vec![case];
        for index in declared {
            let (variable, nothing) = (self.node(Kind::Declare(index), mark), self.node(Kind::List(Vec::new()), mark));
            nodes.push(self.assign(variable, nothing));
        }
        Ok(self.node(Kind::List(nodes), mark))
    }

    /// A `continue` in the body jumps to the `continuation`.
    fn case(&mut self, test: Option<NodeId>, body: NodeId, continuation: Option<Name>, mark: Mark) -> NodeId {
        let condition = match test {
            Some(test) if self.is_boolean(test) => test,
            Some(test) => {
                let (topic, test) = (self.topic(mark), self.smartmatch_operand(test));
                self.node(Kind::Binary(BinaryOp::Smartmatch, topic, test), mark)
            }
            None => self.integer(1, mark),
        };
        let leave = match self.function.topicalizers.last().map(|topicalizer| topicalizer.end.clone()) {
            Some(Some(end)) => self.jump(&end, mark),
            Some(None) => self.node(Kind::LoopControl(LoopOp::Next, None), mark),
            None => self.failure(
                &format!("Can't \"{}\" outside a topicalizer", if test.is_some() { "when" } else { "default" }),
                mark,
            ),
        };
        let then = self.block_with_label_at_end(&[body, leave], continuation, mark);
        let otherwise = Some(self.implied_block(&[], mark));
        self.node(Kind::If { condition, negated: false, then, otherwise }, mark)
    }

    fn jump(&mut self, label: &str, mark: Mark) -> NodeId {
        let label = self.string(label, mark);
        self.node(Kind::Goto(label), mark)
    }

    fn failure(&mut self, message: &str, mark: Mark) -> NodeId {
        let message = self.string(message, mark);
        self.call_builtin(Builtin::Die, vec![message], mark)
    }

    /// `break`, or `continue`.
    pub(super) fn leave_when(&mut self, is_break: bool, mark: Mark) -> NodeId {
        let fresh = self.new_label();
        let label = match self.function.topicalizers.last_mut() {
            Some(Topicalizer { end: Some(end), is_left, .. }) if is_break => {
                *is_left = true;
                Ok(end.clone())
            }
            Some(_) if is_break => Err("Can't \"break\" in a loop topicalizer"),
            None if is_break => Err("Can't \"break\" outside a given block"),
            _ => match self.function.topicalizers.iter_mut().rev().find_map(|open| open.continuations.last_mut()) {
                Some(continuation) => Ok(continuation.get_or_insert(fresh).clone()),
                None => Err(STRAY_CONTINUE),
            },
        };
        match label {
            Ok(label) => self.jump(&label, mark),
            Err(message) => self.failure(message, mark),
        }
    }

    /// Whether `when` takes this as a condition, and not as something to match against.
    fn is_boolean(&self, id: NodeId) -> bool {
        let id = self.unwrapped(id);
        match *self.kind(id) {
            Kind::Logical(LogicalOp::And, left, right) => self.is_boolean(left) && self.is_boolean(right),
            Kind::Logical(_, left, _) => self.is_boolean(left),
            Kind::Binary(op, ..) => op.gives == keshi_ops::Gives::Truth || op == BinaryOp::Smartmatch,
            Kind::FileTest(letter, _) => !b"sMAC".contains(&letter),
            Kind::Call { .. } | Kind::MethodCall { .. } | Kind::Match { .. } | Kind::Chain(..) | Kind::Range { .. } => {
                true
            }
            Kind::Unary(UnaryOp::Not, _) | Kind::Iterate { op: IterateOp::Grep, .. } => true,
            _ => self.is_call_of(id, &[Builtin::Defined, Builtin::Exists, Builtin::Eof]),
        }
    }

    /// Smart matching takes arrays and hashes by reference, and a match as its pattern.
    pub(super) fn smartmatch_operand(&mut self, id: NodeId) -> NodeId {
        let inner = self.unwrapped(id);
        match self.kind(inner) {
            Kind::Match { .. } if self.is_unbound(inner) => {
                let pattern = self.take_pattern(inner);
                self.wrap(Kind::QuoteRegex(pattern), inner)
            }
            Kind::Slice { .. } => self.wrap(Kind::AnonymousArray(vec![inner]), inner),
            _ if self.is_container(inner) => self.reference(inner),
            _ => id,
        }
    }
}
