//! Instructions whose guards often fail. Those lead to the handler, and the code goes on from there.

use super::Edge;
use crate::prelude::*;

impl Translator<'_> {
    /// For the rest of this instruction's guards. `None` if it may jump back, or return.
    pub fn allow_fallback(&mut self) -> Option<()> {
        let instruction = self.op().instruction;
        let is_forward = instruction.target().is_none_or(|target| target.0 as usize > self.level.position);
        (is_forward && instruction.falls_through()).then(|| _ = self.level.fallback.get_or_insert_default())
    }

    /// Whether the label has been made to lead to the handler.
    pub fn falls_back(&mut self, label: Label) -> bool {
        let edges = self.level.fallback.as_mut().filter(|_| self.reason == Reason::Guard);
        edges.map(|edges| edges.push(Edge::new(label, &self.state))).is_some()
    }

    /// Emits the handler's path beside the one that has just been translated.
    pub fn fall_back(&mut self, edges: Vec<Edge>, index: usize) {
        let (state, next) = (self.state.clone(), self.next);
        self.aside(|this| {
            this.begin(index);
            this.next = Some(index + 1);
            this.merge(edges, false);
            this.call_handler();
            this.next.take().into_iter().for_each(|next| this.jump_to(next));
        });
        (self.state, self.next) = (state, next);
    }
}
