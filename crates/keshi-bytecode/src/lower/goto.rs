//! `goto`. One that leads to a label of a block around it is an ordinary jump; the VM looks for any other.

use super::*;
use keshi_syntax::tree::{BinaryOp, Statement};

/// A computed label is compared with up to this many.
const MOST_COMPARED: usize = 12;

/// The labels of the blocks that are being lowered, if no other statement of the sub has the same name.
#[derive(Default)]
pub(super) struct Landings {
    counts: std::collections::HashMap<Name, u32, foldhash::fast::RandomState>,
    open: std::collections::BTreeMap<Name, Landing>,
}

#[derive(Clone, Copy)]
struct Landing {
    target: Label,
    /// How many regions are open there.
    depth: usize,
    live: u32,
    is_behind: bool,
}

impl Lowerer<'_> {
    /// Called as the statements of a block start, which share one scope.
    pub(super) fn open_landings(&mut self, statements: &[Statement]) {
        if self.landings.counts.is_empty() {
            for node in &self.sub.nodes {
                let Kind::Block(statements) = &node.kind else { continue };
                for name in statements.iter().flat_map(|statement| &statement.labels) {
                    *self.landings.counts.entry(name.clone()).or_default() += 1;
                }
            }
        }
        for name in statements.iter().flat_map(|statement| &statement.labels) {
            if self.landings.counts.get(name) == Some(&1) {
                let landing =
                    Landing { target: self.label(), depth: self.open.len(), live: self.live(), is_behind: false };
                self.landings.open.insert(name.clone(), landing);
            }
        }
    }

    pub(super) fn close_landings(&mut self, statements: &[Statement]) {
        statements.iter().flat_map(|statement| &statement.labels).for_each(|name| _ = self.landings.open.remove(name));
    }

    /// Binds the label of the statement that starts here.
    pub(super) fn land(&mut self, name: &Name, mark: Operand) {
        let known = self.landings.open.get_mut(name).map(|landing| {
            landing.is_behind = true;
            landing.target
        });
        let goto = GotoTarget { target: known.unwrap_or_else(|| self.label()), live: self.live(), mark };
        self.bind(goto.target);
        self.chunk.labels.entry(name.clone()).or_default().push(goto);
    }

    pub(super) fn goto(&mut self, destination: NodeId) {
        let destination = match self.kind(self.unwrapped(destination)) {
            Kind::String(name)
                if let Ok(name) = str::from_utf8(&name.bytes)
                    && let Some(landing) = self.landings.open.get(name) =>
            {
                return self.jump_to_landing(*landing);
            }
            Kind::String(_) | Kind::Reference(_) => self.scalar(destination),
            _ if !(1..=MOST_COMPARED).contains(&self.landings.open.len()) => self.scalar(destination),
            _ => self.compare_with_landings(destination),
        };
        self.emit(Ins::Goto { destination, live: self.statement_start });
    }

    /// Jumps if the node's value is the name of an open landing, and otherwise returns that value.
    fn compare_with_landings(&mut self, node: NodeId) -> Operand {
        let (name, unknown) = (self.temporary(), self.label());
        self.scalar_to(node, name);
        // Comparing anything but a plain value could warn, or run code.
        self.emit(Ins::JumpDefined { when: false, value: name.shared(), target: unknown });
        let value = self.emit_to(NONE, |dst| Ins::Unary { function: Function::Ref, dst, src: name.shared() });
        self.emit(Ins::JumpIf { when: true, value, target: unknown });
        for (label, landing) in self.landings.open.clone() {
            let (right, target) = (self.string(&label), self.label());
            self.emit(Ins::JumpEqual { op: BinaryOp::StringEqual, when: false, left: name.shared(), right, target });
            self.jump_to_landing(landing);
            self.bind(target);
        }
        self.bind(unknown);
        name
    }

    fn jump_to_landing(&mut self, Landing { target, depth, live, is_behind }: Landing) {
        self.unwind(depth, live, NONE);
        self.emit(if is_behind { Ins::Repeat { target } } else { Ins::Jump { target } });
    }
}
