//! Blocks, statements and the lexical variables that they declare.

use super::shape::Runs;
use super::*;
use keshi_syntax::tree::{Statement, VariableIndex};

/// A scope that has been entered.
pub(super) struct Scope {
    first: u32,
    /// Set if it saves the undo log's height and the last match.
    saved: Operand,
}

/// What makes a scope save the undo log's height and the last match.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Restores {
    Nothing,
    Locals,
    /// Matches, and `local`s too.
    Matches,
    Always,
}

fn is_match(kind: &Kind) -> bool {
    matches!(kind, Kind::Match { .. } | Kind::Substitute { .. } | Kind::Binary(tree::BinaryOp::Smartmatch, ..))
}

#[inline(always)]
fn is_leaf(kind: &Kind) -> bool {
    matches!(kind, Kind::Lexical(_) | Kind::String(_) | Kind::Integer(_) | Kind::Global(..) | Kind::Constant(_))
}

fn is_undone(kind: &Kind) -> bool {
    matches!(kind, Kind::Local(_) | Kind::Defer(_) | Kind::Builtin(tree::Builtin::Lock, _))
}

impl<'a> Lowerer<'a> {
    /// Gives registers to the variables that `nodes` declare, and arranges to undo what they do of `restores`.
    pub(super) fn enter(&mut self, nodes: impl Iterator<Item = NodeId>, restores: Restores) -> Scope {
        let (first, found) = (self.live(), self.survey(nodes));
        let has = |test: fn(&Kind) -> bool| found.iter().any(|(node, _)| test(self.kind(*node)));
        let undoes = match restores {
            Restores::Nothing => false,
            Restores::Locals | Restores::Matches => has(is_undone),
            Restores::Always => self.has_undo,
        };
        let mut saved = NONE;
        if undoes || restores == Restores::Always || (restores == Restores::Matches && has(is_match)) {
            saved = self.emit_number(NONE, |dst| Ins::EnterScope { dst }).shared();
            self.open.push(Open { start: self.here(), kind: RegionKind::Scope(saved), exit: None, undoes });
        }
        for (node, is_conditional) in found {
            if let Kind::Declare(index) = self.kind(node)
                && self.sub.variable(*index).origin == tree::Origin::My
            {
                self.allocate(*index);
                // The variable is in scope even if its declaration is passed over.
                if is_conditional && self.sub.variable(*index).captured_early {
                    self.hoist(*index);
                } else if is_conditional {
                    self.declare(*index);
                }
            }
        }
        Scope { first, saved }
    }

    /// The declarations, `local`s and matches in the scope of `nodes`, each with whether it might not run.
    pub(super) fn survey(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<(NodeId, bool)> {
        let (mut found, mut waiting) = (Vec::new(), self.survey_stack.take());
        for node in nodes {
            waiting.push((node, false));
            while let Some((node, is_conditional)) = waiting.pop() {
                let kind = self.kind(node);
                if matches!(kind, Kind::Declare(_)) || is_undone(kind) || is_match(kind) {
                    found.push((node, is_conditional));
                }
                let start = waiting.len();
                self.for_each_part(node, |part, runs| {
                    if !is_leaf(self.kind(part)) {
                        waiting.push((part, is_conditional || runs == Runs::Maybe))
                    }
                });
                waiting[start..].reverse();
            }
        }
        self.survey_stack.set(waiting);
        found
    }

    pub(super) fn localises(&self, node: NodeId) -> bool {
        self.has_undo
            && self.survey([node].into_iter()).iter().any(|(node, _)| matches!(self.kind(*node), Kind::Local(_)))
    }

    /// What a loop must restore. A match in its body lasts from one pass to the next, so it is the loop's to undo.
    pub(super) fn loop_restores(&self, body: NodeId) -> Restores {
        let Kind::Block(statements) = self.kind(body) else { return Restores::Always };
        let found = self.survey(statements.iter().filter_map(|statement| statement.node));
        if found.iter().any(|(node, _)| is_match(self.kind(*node))) { Restores::Always } else { Restores::Matches }
    }

    pub(super) fn loop_body(&mut self, body: NodeId) {
        self.with_temporaries(|this| match this.kind(body) {
            Kind::Block(statements) => this.statements(statements, Want::Void, Restores::Locals),
            _ => this.produce(body, Want::Void),
        });
    }

    pub(super) fn leave(&mut self, scope: Scope) {
        self.release_from(scope.first);
        if !scope.saved.is_none() {
            self.close();
            if self.is_reachable() {
                self.emit(Ins::LeaveScope { saved: scope.saved });
            }
        }
    }

    pub(super) fn allocate(&mut self, index: VariableIndex) -> Operand {
        let register = self.variable_register();
        self.chunk.variables[index.0 as usize] = register;
        self.is_hoisted[index.0 as usize] = false;
        self.is_kept[index.0 as usize] = false;
        register
    }

    pub(super) fn variable(&mut self, index: VariableIndex) -> Operand {
        match self.chunk.variables[index.0 as usize] {
            NONE => self.fail(format!("Variable \"{}\" is not available", self.sub.variable(index).name)),
            operand => operand,
        }
    }

    /// Whether a first value can simply be written over the variable's register.
    pub(super) fn is_fresh(&self, index: VariableIndex) -> bool {
        let variable = self.sub.variable(index);
        variable.origin == tree::Origin::My
            && !variable.captured_early
            && variable.sigil != Sigil::Code
            && !self.is_hoisted[index.0 as usize]
            && !self.is_kept[index.0 as usize]
    }

    fn hoist(&mut self, index: VariableIndex) {
        self.declare(index);
        self.is_hoisted[index.0 as usize] = true;
    }

    /// Runs a declaration.
    pub(super) fn declare(&mut self, index: VariableIndex) -> Operand {
        let (variable, slot) = (self.sub.variable(index), self.variable(index));
        let (sigil, dst) = (variable.sigil, slot.temporary());
        match sigil {
            _ if variable.origin != tree::Origin::My || self.is_hoisted[index.0 as usize] => {}
            _ if variable.captured_early => self.emit(Ins::Adopt { sigil, dst, variable: variable.id.0 }),
            Sigil::Array | Sigil::Hash => self.emit(Ins::NewContainer { sigil, dst }),
            _ => self.emit(Ins::Copy { dst, src: undef() }),
        }
        if self.is_kept[index.0 as usize] {
            let variable = if matches!(sigil, Sigil::Array | Sigil::Hash) { slot } else { self.cell_of(slot).raw() };
            self.native(Builtin::KeepUntilUndone, &[variable], Want::Void);
        }
        slot
    }

    pub(super) fn block(&mut self, statements: &'a [Statement], want: Want) {
        // Returning undoes everything, so a block that ends the sub need not save anything, unless a jump leaves it.
        let ends_sub = want == Want::Return && self.open.is_empty();
        let restores = match ends_sub {
            // What the signature declared must outlast the block's `local`s.
            true if self.has_undo && self.dirty.contains(&true) => Restores::Locals,
            true => Restores::Nothing,
            false => Restores::Matches,
        };
        self.statements(statements, want, restores);
    }

    /// How many of the statements can share a scope. Perl frees variables and undoes `local`s in one reversed order,
    /// and a scope frees all its variables first. So a `local` after a declaration starts a scope of its own.
    /// A statement that has both is added to `mixed`.
    fn shared_length(&self, statements: &[Statement], mixed: &mut Vec<*const Statement>) -> usize {
        let mut has_declared = false;
        let starts_scope = |statement: &Statement| {
            let found = self.survey(statement.node.into_iter());
            let undoes = found.iter().any(|(node, _)| is_undone(self.kind(*node)));
            let declares = found.iter().any(|(node, _)| matches!(self.kind(*node), Kind::Declare(_)));
            if undoes && declares {
                mixed.push(statement);
            }
            let starts = has_declared && undoes;
            has_declared |= declares;
            starts
        };
        self.has_undo.then(|| statements.iter().position(starts_scope)).flatten().unwrap_or(statements.len())
    }

    /// Where a `local` cannot start a scope of its own, the variables beside it take their places in the undo log.
    fn keep_variables(&mut self, statements: &[Statement]) {
        let found = self.survey(statements.iter().filter_map(|statement| statement.node));
        if found.iter().any(|(node, _)| is_undone(self.kind(*node))) {
            for (node, _) in found {
                if let Kind::Declare(index) = self.kind(node)
                    && self.sub.variable(*index).origin == tree::Origin::My
                {
                    self.is_kept[index.0 as usize] = true;
                }
            }
        }
    }

    /// Whether the block has a `my sub name;`. Its body is made on entry, and may capture any variable of the block.
    fn declares_sub_ahead(&self, statements: &[Statement]) -> bool {
        // The parser puts the lexical subs first.
        let is_stub = |statement: &Statement| match *self.kind(statement.node?) {
            Kind::LogicalAssign(_, target, _) if self.sigil_of(target) == Some(Sigil::Code) => Some(true),
            Kind::Assign { target, .. } if self.sigil_of(target) == Some(Sigil::Code) => Some(false),
            _ => None,
        };
        statements.iter().map_while(is_stub).any(|is_stub| is_stub)
    }

    fn statements(&mut self, statements: &'a [Statement], want: Want, restores: Restores) {
        let place = self.origin.place;
        // A `goto` from one statement to another must leave no scope.
        let has_targets = self.has_goto && statements.iter().any(|statement| !statement.labels.is_empty());
        let hoists = has_targets || self.declares_sub_ahead(statements);
        let is_one_scope = hoists || self.sub.kind == tree::SubKind::Block;
        let mut mixed = Vec::new();
        let mut end = if is_one_scope { statements.len() } else { self.shared_length(statements, &mut mixed) };
        let mut scopes = vec![self.enter(statements[..end].iter().filter_map(|statement| statement.node), restores)];
        if hoists {
            for (node, _) in self.survey(statements.iter().filter_map(|statement| statement.node)) {
                if let Kind::Declare(index) = self.kind(node) {
                    self.hoist(*index);
                }
            }
        }
        if is_one_scope && self.has_undo {
            self.keep_variables(statements);
        }
        let is_listed = has_targets && matches!(want, Want::List(_));
        let mark = if is_listed { self.emit_number(NONE, |dst| Ins::Mark { dst }) } else { NONE };
        if has_targets && !is_listed {
            self.open_landings(statements);
        }
        // A label alone is an empty statement, unless the parser made it for the end of a `given` or `when`.
        let is_written = |statement: &Statement| {
            statement.node.is_some() || statement.labels.iter().any(|label| !label.contains(' '))
        };
        let last = statements.iter().rposition(is_written).filter(|&last| statements[last].node.is_some());
        for (index, statement) in statements.iter().enumerate() {
            if index == end {
                end += self.shared_length(&statements[index..], &mut mixed);
                let nodes = statements[index..end].iter().filter_map(|statement| statement.node);
                scopes.push(self.enter(nodes, if restores == Restores::Nothing { Restores::Locals } else { restores }));
            }
            if !is_one_scope && mixed.contains(&std::ptr::from_ref(statement)) {
                self.keep_variables(std::slice::from_ref(statement));
            }
            self.statement(statement, if Some(index) == last { want } else { Want::Void }, mark);
        }
        if has_targets {
            self.close_landings(statements);
        }
        if last.is_none() {
            self.deliver_nothing(want);
        }
        scopes.into_iter().rev().for_each(|scope| self.leave(scope));
        self.origin.place = place;
    }

    fn statement(&mut self, statement: &'a Statement, want: Want, mark: Operand) {
        self.chunk.places.push(Place { site: statement.site.clone(), line: statement.line });
        self.origin.place = self.chunk.places.len() as u32 - 1;
        statement.labels.iter().for_each(|name| self.land(name, mark));
        let Some(node) = statement.node else { return };
        (self.outermost, self.whole_statement) = (node, node);
        self.watch_statement(statement, node);
        self.with_temporaries(|this| match this.kind(node) {
            Kind::Loop(looping) => this.at(node, |this| this.while_loop(looping, &statement.labels, want)),
            Kind::Foreach(foreach) => this.at(node, |this| this.foreach(foreach, &statement.labels, want)),
            _ => this.produce(node, want),
        });
    }

    /// Clears the temporaries that `work` leaves, as the end of a statement does.
    pub(super) fn with_temporaries(&mut self, work: impl FnOnce(&mut Self)) {
        let first = self.live();
        let outer = std::mem::replace(&mut self.statement_start, first);
        work(self);
        self.release_from(first);
        self.statement_start = outer;
    }
}
