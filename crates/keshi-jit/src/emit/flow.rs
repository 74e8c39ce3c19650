//! Where paths part and meet. A jump forward waits, with its state, until the pass gets to its target.

use crate::prelude::*;

pub struct Edge {
    label: Label,
    state: State,
}

impl Edge {
    pub fn new(label: Label, state: &State) -> Edge {
        Edge { label, state: state.clone() }
    }
}

impl Translator<'_> {
    /// Makes the label lead from the present state to an instruction.
    pub fn edge(&mut self, label: Label, index: usize) {
        if let Some(reason) = self.reason_to_leave(index) {
            self.bind_exit(label, reason, index);
        } else if let Some((_, edges)) =
            self.peeled.as_mut().filter(|(head, _)| *head == index && self.callers.is_empty())
        {
            edges.push(Edge::new(label, &self.state));
        } else if index <= self.level.position {
            let state = self.state.clone();
            self.aside(|this| {
                this.asm.bind(label);
                this.close_loop(index);
            });
            self.state = state;
        } else {
            self.level.edges.entry(index).or_default().push(Edge::new(label, &self.state));
        }
    }

    fn reason_to_leave(&self, index: usize) -> Option<Reason> {
        let is_known = index > self.level.position || self.heads.contains_key(&index) || self.is_peeled(index);
        if self.callers.is_empty() && !(self.range.contains(&index) && is_known) {
            return Some(Reason::Outside);
        }
        (!self.is_reached(index)).then_some(Reason::Untried)
    }

    fn is_peeled(&self, index: usize) -> bool {
        self.peeled.as_ref().is_some_and(|(head, _)| *head == index)
    }

    /// Ends the present path with a jump to an instruction.
    pub fn jump_to(&mut self, index: usize) {
        if index <= self.level.position && !self.is_peeled(index) && self.reason_to_leave(index).is_none() {
            return self.close_loop(index);
        }
        let label = self.asm.label();
        self.asm.jump(label);
        self.edge(label, index);
    }

    /// Moves on to the next instruction up to `last` that any path leads to, and joins those paths.
    pub fn arrive(&mut self, last: usize) -> Option<usize> {
        let awaited =
            |this: &Self| this.level.edges.first_key_value().map(|(index, _)| *index).filter(|index| *index <= last);
        let goes_on = self.next.take().filter(|&next| {
            let is_direct = (self.level.position + 1..=last).contains(&next)
                && awaited(self).is_none_or(|other| next <= other)
                && self.reason_to_leave(next).is_none();
            if !is_direct {
                self.jump_to(next);
            }
            is_direct
        });
        let index = goes_on.or(awaited(self))?;
        self.level.position = index;
        self.begin(index);
        if awaited(self) == Some(index) {
            let edges = self.level.edges.pop_first()?.1;
            self.merge(edges, goes_on.is_some());
        }
        Some(index)
    }

    /// Joins the edges, and the present path if that goes on.
    pub fn merge(&mut self, mut edges: Vec<Edge>, goes_on: bool) {
        if let Some(last) = edges.pop_if(|_| !goes_on) {
            self.asm.bind(last.label);
            self.state = last.state;
        }
        if edges.is_empty() {
            return;
        }
        let paths: Vec<_> = [&self.state].into_iter().chain(edges.iter().map(|edge| &edge.state)).collect();
        let mut joined = State::join(&paths, self.pool.usual);
        for register in
            (1..usize::from(joined.linked).min(self.callers.len() + 1)).flat_map(|depth| self.aliased(depth))
        {
            joined.remove(register);
            joined.types[usize::from(register)] = Types::ALL;
        }
        self.pool.used |= joined.occupied();
        self.conform(&joined);
        let here = self.asm.label_here();
        for Edge { label, state } in edges {
            self.state = state;
            self.asm.step_aside();
            self.asm.bind(label);
            self.conform(&joined);
            let is_direct = self.asm.is_at(label);
            if !is_direct {
                self.asm.jump(here);
            }
            self.asm.step_back();
            if is_direct {
                self.asm.bind(label);
            }
        }
        self.state = joined;
    }

    /// Brings the machine to a state whose types cover the present ones. The present state is of no use afterwards.
    pub fn conform(&mut self, wanted: &State) {
        self.link_to(wanted.linked.into());
        let mut position = 0;
        while let Some(&held) = self.state.held.get(position) {
            let count = self.state.held.len();
            match wanted.find(held.register) {
                Some(wanted) => self.prepare(held, wanted),
                None => self.settle(held.register),
            }
            // One that has been spilled is gone, or has moved to the end.
            let is_kept = self.state.held.len() == count && self.state.held[position].register == held.register;
            position += usize::from(is_kept);
        }
        let (mut gprs, mut floats) = (Vec::new(), Vec::new());
        for wanted in &wanted.held {
            let place = self.state.find(wanted.register).map_or(Place::Frame, |held| held.place);
            let payload = self.home(wanted.register).at(8);
            match (wanted.place, place) {
                (Place::Frame | Place::Constant(_), _) => {}
                (Place::Gpr(to) | Place::Bits(to), Place::Gpr(from) | Place::Bits(from)) => {
                    gprs.push((to, from.into()))
                }
                (Place::Gpr(to) | Place::Bits(to), Place::Constant(number)) => {
                    gprs.push((to, Argument::Number(number)))
                }
                (Place::Gpr(to) | Place::Bits(to), _) => gprs.push((to, Argument::Load(payload.into()))),
                (Place::Xmm(to) | Place::Mixed(to), _) => floats.push((to, place, payload)),
            }
        }
        for wanted in &wanted.cached {
            gprs.extend(
                self.state.cached.iter().find(|it| it.source == wanted.source).map(|it| (wanted.gpr, it.gpr.into())),
            );
        }
        self.shuffle(gprs);
        self.shuffle_floats(floats);
    }

    /// Does all for one register but move it.
    fn prepare(&mut self, held: Held, wanted: &Held) {
        let (register, types) = (held.register, self.state.types(held.register));
        if !wanted.is_borrowed {
            self.own(register);
        }
        let has_tag = held.frame_tags == types
            || !matches!(wanted.place, Place::Mixed(_)) && held.frame_tags.is_within(wanted.frame_tags);
        match types.only() {
            _ if wanted.place == Place::Frame && held.place == Place::Frame => {}
            _ if wanted.place == Place::Frame => self.spill(register),
            _ if wanted.is_stored => self.write_back(register),
            Some(tag) if !has_tag => {
                self.store_constant(self.home(register), tag);
                self.state.find_mut(register).into_iter().for_each(|held| held.frame_tags = types);
            }
            _ => {}
        }
    }

    fn shuffle_floats(&mut self, mut moves: Vec<(Xmm, Place, Memory)>) {
        const SPARE: Xmm = Xmm(15);
        let source = |place: Place| if let Place::Xmm(from) | Place::Mixed(from) = place { Some(from) } else { None };
        moves.retain(|(to, from, _)| source(*from) != Some(*to));
        while let Some(&(blocked, ..)) = moves.first() {
            let Some(ready) = moves.iter().position(|(to, ..)| moves.iter().all(|other| source(other.1) != Some(*to)))
            else {
                self.asm.copy_float(SPARE, blocked);
                moves.iter_mut().filter(|it| source(it.1) == Some(blocked)).for_each(|it| it.1 = Place::Xmm(SPARE));
                continue;
            };
            match moves.swap_remove(ready) {
                (to, Place::Xmm(from) | Place::Mixed(from), _) => self.asm.copy_float(to, from),
                (to, Place::Constant(bits), _) => self.set_float(to, bits),
                (to, _, payload) => self.asm.load_float(to, payload),
            }
        }
    }

    /// The processor registers that hold anything, and that a call would destroy.
    pub fn busy(&self) -> u32 {
        super::Pool::volatile(self.pool.locked | self.state.occupied())
    }
}
