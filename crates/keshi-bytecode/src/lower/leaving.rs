//! Jumping and returning out of scopes.
//!
//! A scope's variables lie above its saved register, and are freed before its `local`s are undone. Those of the scopes
//! around it are freed afterwards.

use super::*;
use keshi_syntax::tree::SubKind;

/// A jump leaves this many scopes one by one and the rest together, so that code grows no faster than its source.
const MOST_STEPS: usize = 32;

impl Lowerer<'_> {
    /// Undoes the regions from `depth` inwards, for a jump out of them. Values above the mark `keep` stay.
    pub(super) fn unwind(&mut self, depth: usize, live: u32, keep: Operand) {
        let list = |open: &Open| if let RegionKind::List(mark) = open.kind { Some(mark) } else { None };
        if let Some(mark) = self.open[depth..].iter().find_map(list) {
            self.emit(Ins::DropList { mark, keep });
        }
        let outermost = self.scopes(depth).next().map(|(saved, _)| saved);
        let mut steps = self.undoing_scopes(depth);
        steps.extend(outermost.filter(|saved| steps.last() != Some(saved)));
        let end = self.leave_each(steps);
        self.clear_between(live, end);
    }

    pub(super) fn return_scalar(&mut self, mut value: Operand) {
        let steps = self.scopes_to_leave_first();
        if !steps.is_empty() {
            self.copy(self.returned, value);
            value = self.returned;
        }
        let live = self.leave_each(steps);
        self.emit(Ins::Return { value, live });
    }

    pub(super) fn return_list(&mut self, mut mark: Operand, mut items: List) {
        let steps = self.scopes_to_leave_first();
        if !steps.is_empty() && !items.range().is_empty() {
            if mark.is_none() {
                mark = self.emit_number(NONE, |dst| Ins::Mark { dst });
            }
            self.emit(Ins::Push { items: std::mem::replace(&mut items, List::EMPTY) });
        }
        let live = self.leave_each(steps);
        self.emit(Ins::ReturnList { mark, items, live });
    }

    /// The scalar value of a returned list that ends like `$x, $test ? $y : ()`, where the empty arm leaves `$x` last.
    pub(super) fn last_present(&mut self, node: NodeId) -> Option<Operand> {
        let Kind::List(items) = self.kind(self.unwrapped(node)) else { return None };
        let first = items.iter().rposition(|item| !self.may_vanish(*item)).unwrap_or(0);
        if first + 1 >= items.len() {
            return None;
        }
        let dst = self.temporary();
        items[..first].iter().for_each(|item| self.produce(*item, Want::Void));
        self.scalar_to(items[first], dst);
        items[first + 1..].iter().for_each(|item| self.replace_if_present(*item, dst));
        Some(dst)
    }

    /// Looks through a `do` block of one expression that needs no scope.
    fn without_do(&self, node: NodeId) -> NodeId {
        let node = self.unwrapped(node);
        if let Kind::Do(block) = self.kind(node)
            && let Kind::Block(statements) = self.kind(*block)
            && let [tree::Statement { node: Some(only), ref site, .. }] = statements[..]
            && std::rc::Rc::ptr_eq(site, &self.place().site)
            && self.survey([only].into_iter()).is_empty()
        {
            return self.unwrapped(only);
        }
        node
    }

    fn is_empty_list(&self, node: NodeId) -> bool {
        matches!(self.kind(self.unwrapped(node)), Kind::List(items) if items.is_empty())
    }

    fn may_vanish(&self, node: NodeId) -> bool {
        let Kind::Conditional { condition, then, otherwise } = *self.kind(self.without_do(node)) else { return false };
        if matches!(self.kind(self.unwrapped(condition)), Kind::Integer(_) | Kind::Constant(_)) {
            return false;
        }
        self.is_empty_list(then) != self.is_empty_list(otherwise) || self.may_vanish(then) || self.may_vanish(otherwise)
    }

    fn replace_if_present(&mut self, node: NodeId, dst: Operand) {
        self.at(node, |this| match *this.kind(this.without_do(node)) {
            Kind::Conditional { condition, then, otherwise } => {
                let (skip, end) = (this.label(), this.label());
                this.choose_arm(condition, skip);
                this.replace_if_present(then, dst);
                this.jump(end);
                this.bind(skip);
                this.replace_if_present(otherwise, dst);
                this.bind(end);
            }
            _ if this.is_empty_list(node) => {}
            _ => this.scalar_to(node, dst),
        })
    }

    /// The saved register of each open scope from `depth` inwards, and whether it undoes anything.
    fn scopes(&self, depth: usize) -> impl DoubleEndedIterator<Item = (Operand, bool)> {
        let scope =
            |open: &Open| if let RegionKind::Scope(saved) = open.kind { Some((saved, open.undoes)) } else { None };
        self.open[depth..].iter().filter_map(scope)
    }

    /// Innermost first.
    fn undoing_scopes(&self, depth: usize) -> Vec<Operand> {
        self.scopes(depth).rev().filter_map(|(saved, undoes)| undoes.then_some(saved)).take(MOST_STEPS).collect()
    }

    /// A return frees every variable and then undoes what is left, which is right unless a variable is the older.
    fn scopes_to_leave_first(&self) -> Vec<Operand> {
        // What a block in a pattern localises lasts until the match ends.
        if self.returned.is_none() || self.sub.kind == SubKind::Block {
            return Vec::new();
        }
        let oldest = self.dirty.iter().position(|dirty| *dirty).unwrap_or(usize::MAX);
        let mut steps = self.undoing_scopes(0);
        steps.retain(|saved| saved.index() as usize > oldest);
        steps
    }

    /// Returns the end of the registers that may still hold something.
    fn leave_each(&mut self, scopes: Vec<Operand>) -> u32 {
        scopes.into_iter().fold(self.live(), |end, saved| {
            self.clear_between(saved.index(), end);
            self.emit(Ins::LeaveScope { saved });
            saved.index()
        })
    }
}
