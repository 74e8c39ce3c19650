//! Turns pieces into a program.
//!
//! Each piece is emitted knowing what can follow it. That is what lets a repetition become
//! possessive and a choice go unsaved. The knowledge stops at the end of an atomic group, a
//! look-around or a called group, because a choice made there holds whatever follows.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::byte_set::{ByteSet, Needle};
use crate::flags::Rules;
use crate::longest::Tokens;
use crate::lower::{Kind, Lowering, Piece, Single, Wide, cover};
use crate::program::{Callee, Junction, Label, Op, Program, Rare, Register, Run, Test, start_of};
use crate::start::{Start, alphabet};
use crate::tree::{Assertion, Condition, MAX_UNROLLED, Node, Side, Tree, UNLIMITED, Verb, Width};
use crate::trie::Trie;
use crate::unicode::Posix;

/// From this many branches on, a table is quicker than a chain of forks.
const DISPATCH_BRANCHES: usize = 4;

/// Whether a program has the memory that `matcher/memory.rs` describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    Without,
    /// Only where an unlimited loop decides whether to go round again.
    AtLoops,
    With,
}

/// What happens when the body of a look-around does not match.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Otherwise {
    Backtrack,
    /// There is room for [`Emitter::land_fork`] to say where to go.
    Fork,
}

pub(crate) fn compile(tree: &Tree, utf8: bool, memory: Memory) -> Box<Program> {
    let remembers = memory == Memory::With;
    let lowering = Lowering::new(tree, utf8);
    let root = lowering.lower(&tree.root);
    let features = tree.features;
    let observed = features.references || features.recursion || features.accept || !tree.code_blocks.is_empty();
    let mut program = Box::<Program>::default();
    program.register_count = start_of(tree.group_count + 1);
    program.ops.reserve(12);
    program.start = Start::new(&root, lowering, observed);
    let (called, open, accepts, passes, firm) = Default::default();
    let unrolls = remembers && tree.root.unrolled_size() <= MAX_UNROLLED;
    let watches = memory == Memory::AtLoops;
    let mut emitter =
        Emitter { program, lowering, observed, called, open, accepts, remembers, watches, unrolls, passes, firm };
    if features.recursion {
        emitter.find_called_groups();
    }
    let place = Place {
        follow: ByteSet::ANYTHING,
        optional: false,
        repeated: false,
        memo: remembers || watches,
        exit: None,
        branch: None,
    };
    emitter.piece(&root, place);
    emitter.land_accepts(0);
    if features.recursion {
        emitter.rare(Rare::Return(0));
        emitter.program.callees[0].registers[0] = start_of(1)..emitter.program.register_count;
    }
    emitter.op(Op::Match);
    emitter.op(Op::Fail);
    emitter.program
}

struct Emitter<'t> {
    program: Box<Program>,
    lowering: Lowering<'t>,
    /// Whether anything can look at the captures before the match ends.
    observed: bool,
    /// For each group, whether a recursion calls it and it is yet to be emitted.
    called: Vec<bool>,
    /// The groups that an `(*ACCEPT)` here would close, each with its start and whether it is called.
    open: Vec<(u32, Register, bool)>,
    /// The jumps of `(*ACCEPT)` that have no target yet.
    accepts: Vec<Label>,
    remembers: bool,
    watches: bool,
    /// Whether counted loops are written out.
    unrolls: bool,
    /// See [`Junction::passes`].
    passes: Vec<Register>,
    /// What [`firm_runs`] has found in the loops around here.
    firm: Vec<(usize, ByteSet)>,
}

/// The surroundings of a piece.
#[derive(Clone, Copy)]
struct Place {
    follow: ByteSet,
    /// Whether a match can go round the piece.
    optional: bool,
    repeated: bool,
    /// Whether junctions are emitted here.
    memo: bool,
    /// See [`Junction::exit`].
    exit: Option<u32>,
    /// See [`Rare::Verb`].
    branch: Option<Register>,
}

/// Finds the runs, such as `\w+` in `(?:\w+\s*)*$`, that start a pass of an unlimited loop. To give characters back
/// for the same run to take in the next pass is in vain, so with the address of each goes what else can follow it.
fn firm_runs(body: &Piece<'_>, follow: ByteSet, found: &mut Vec<(usize, ByteSet)>) {
    fn ungrouped<'p, 't>(piece: &'p Piece<'t>) -> &'p Piece<'t> {
        if let Kind::Group(_, inner) = &piece.kind { ungrouped(inner) } else { piece }
    }
    let branches = match &ungrouped(body).kind {
        _ if body.passes => return,
        Kind::Alternation(branches) if branches.len() <= 16 => branches,
        _ => std::slice::from_ref(body),
    };
    for (index, branch) in branches.iter().enumerate() {
        let (first, rest) = match &ungrouped(branch).kind {
            Kind::Sequence(pieces) if let [first, rest @ ..] = &pieces[..] => (first, rest),
            _ => (branch, &[][..]),
        };
        let Kind::Repeat { body: character, min: 1.., max: UNLIMITED, greedy: true } = &ungrouped(first).kind else {
            continue;
        };
        let others = branches.iter().enumerate().filter(|other| other.0 != index);
        let next = others.fold(follow, |all, other| all | other.1.first);
        let next = rest.iter().rev().fold(next, |next, piece| piece.entry(next));
        found.push((std::ptr::from_ref(&**character).addr(), next));
    }
}

impl<'t> Emitter<'t> {
    fn find_called_groups(&mut self) {
        let tree = self.lowering.tree;
        self.called = vec![false; tree.group_count as usize + 1];
        self.program.callees = vec![Callee::default(); self.called.len()].into();
        tree.root.find(&mut |node| {
            if let Node::Recurse(target) = node {
                self.called[tree.groups(target)[0] as usize] = true;
            }
            None::<()>
        });
    }

    fn piece(&mut self, piece: &Piece<'t>, place: Place) {
        match &piece.kind {
            Kind::Sequence(pieces) => self.sequence(pieces, place),
            Kind::Alternation(branches) => self.alternation(branches, None, place),
            Kind::Words(trie, rests) => self.words(trie, rests, place),
            Kind::Longest(body, tokens) => match &body.kind {
                Kind::Alternation(branches) => self.alternation(branches, Some(tokens), place),
                _ => self.piece(body, place),
            },
            Kind::Group(index, body) => self.group(*index, body, place),
            Kind::Repeat { body, min, max, greedy } => self.repeat(body, *min, *max, *greedy, place),
            Kind::Atomic(body) => self.atomic(body, place),
            Kind::ScriptRun(body) => {
                let start = self.registers(1);
                self.op(Op::Save(start));
                self.piece(body, place);
                self.rare(Rare::ScriptRun(start));
            }
            Kind::Look { behind, negated, body } => self.look(body, *behind, *negated, place),
            Kind::Conditional { condition, look, branches } => {
                self.conditional(condition, look.as_deref(), branches, place)
            }
            Kind::Literal(bytes) => self.literal(bytes),
            Kind::Caseless(letters, rules) => {
                let (start, length) = (self.program.literals.len() as u32, letters.len() as u32);
                self.program.literals.extend(letters);
                self.op(Op::Caseless { start, length, rules: *rules });
            }
            Kind::Folded(codes, rules) => self.rare(Rare::Folded(codes.clone(), *rules)),
            Kind::Single(single) => self.single(single),
            Kind::Peek(set) => {
                let set = self.set(*set);
                self.op(Op::Peek(set));
            }
            Kind::Leaf(node) => self.leaf(node, place),
        }
    }

    fn sequence(&mut self, pieces: &[Piece<'t>], place: Place) {
        let mut follows = Vec::with_capacity(pieces.len());
        pieces.iter().rev().fold(place.follow, |follow, piece| {
            follows.push(follow);
            piece.entry(follow)
        });
        for (piece, &follow) in pieces.iter().zip(follows.iter().rev()) {
            self.piece(piece, Place { follow, ..place });
        }
    }

    fn literal(&mut self, bytes: &[u8]) {
        if bytes.len() <= 2 {
            self.program.ops.extend(bytes.iter().map(|&byte| Op::Byte(byte)));
        } else {
            self.op(Op::Literal { start: self.program.literals.len() as u32, length: bytes.len() as u32 });
            self.program.literals.extend(bytes);
        }
    }

    #[inline(never)]
    fn single(&mut self, single: &Single) {
        let op = match (&single.wide, Needle::new(single.bytes)) {
            (Wide::None, Needle::One(byte)) => Op::Byte(byte),
            (Wide::None, Needle::Two(a, b)) => Op::EitherByte(a, b),
            (Wide::None, _) => Op::Set(self.set(single.bytes)),
            _ => Op::Character(self.run(single.clone(), 1, 1, ByteSet::ANYTHING)),
        };
        self.op(op);
    }

    fn alternation(&mut self, branches: &[Piece<'t>], tokens: Option<&Arc<Tokens>>, place: Place) {
        let guards: Vec<ByteSet> = branches.iter().map(|branch| branch.entry(place.follow)).collect();
        // Tokens have nothing to decide if the next byte leaves only one branch.
        let overlap =
            || guards.iter().try_fold(ByteSet::EMPTY, |all, &guard| all.is_disjoint(guard).then_some(all | guard));
        let tokens = tokens.filter(|_| overlap().is_none());
        let dispatch = (branches.len() >= DISPATCH_BRANCHES || tokens.is_some()).then(|| self.op(Op::Fail));
        let branch = self.lowering.tree.features.then.then(|| self.registers(2));
        let (mut labels, mut exits, mut earlier_groups) = (Vec::new(), Vec::new(), 0..0);
        for (index, piece) in branches.iter().enumerate() {
            let is_last = index + 1 == branches.len();
            let fork = (dispatch.is_none() && !is_last).then(|| self.op(Op::Fail));
            labels.push(self.here());
            if place.repeated && !earlier_groups.is_empty() && !self.lowering.tree.features.keeps_captures {
                self.clear_failed_branches(&branches[..index], piece, earlier_groups.clone());
            }
            earlier_groups = cover(&earlier_groups, &piece.groups);
            if let Some(branch) = branch {
                self.enter_undoably(branch);
            }
            self.piece(piece, Place { optional: true, branch, ..place });
            if !is_last {
                exits.push(self.op(Op::Fail));
            }
            if let Some(fork) = fork {
                let rest = guards[index + 1..].iter().fold(ByteSet::EMPTY, |rest, &guard| rest | guard);
                self.program.ops[fork as usize] = self.fork((fork + 1, guards[index]), (self.here(), rest));
            }
        }
        exits.into_iter().for_each(|exit| self.land(exit));
        if let Some(dispatch) = dispatch {
            self.program.ops[dispatch as usize] = match tokens {
                Some(tokens) => self.rare_op(Rare::Longest(tokens.clone(), labels)),
                None => self.dispatch(&guards, &labels),
            };
        }
        self.junction(place);
    }

    fn words(&mut self, trie: &Rc<Trie>, rests: &[Piece<'t>], place: Place) {
        let (head, mut exits) = (self.op(Op::Fail), Vec::new());
        let mut emit_rest = |rest: &Piece<'t>| {
            let label = self.here();
            self.piece(rest, Place { optional: true, ..place });
            (self.here() > label).then(|| exits.push(self.op(Op::Fail))).map(|()| label)
        };
        let labels: Vec<Option<Label>> = rests.iter().map(&mut emit_rest).collect();
        exits.into_iter().for_each(|exit| self.land(exit));
        let labels = labels.into_iter().map(|label| label.unwrap_or(self.here())).collect();
        self.program.ops[head as usize] = self.rare_op(Rare::Words(trie.clone(), labels));
        self.junction(place);
    }

    /// A branch that fails loses what its groups captured in earlier passes of a loop. Perl never
    /// tries, and so does not clear, a literal branch that is ruled out by a literal neighbour.
    fn clear_failed_branches(&mut self, earlier: &[Piece<'t>], current: &Piece<'t>, groups: Range<u32>) {
        fn is_literal(piece: &Piece<'_>) -> bool {
            match &piece.kind {
                Kind::Sequence(pieces) => pieces.first().is_some_and(is_literal),
                kind => matches!(kind, Kind::Literal(_)),
            }
        }
        let is_skipped = |piece: &Piece<'_>| is_literal(piece) && piece.first != current.first;
        if !(is_literal(current) && earlier.iter().all(|piece| piece.groups.is_empty() || is_skipped(piece))) {
            // Hidden groups stretch a range over groups that are not in it.
            if self.lowering.tree.hidden_count == 0 {
                self.op(Op::Clear { first: groups.start, end: groups.end });
            }
        }
    }

    #[inline(never)]
    fn dispatch(&mut self, guards: &[ByteSet], labels: &[Label]) -> Op {
        let slots = |guard: &ByteSet| guard.bytes().map(usize::from).chain(guard.has_end().then_some(256));
        // A counting sort: each entry first marks the end of its list, and moves down as that fills.
        let mut table = Box::new([0; 258]);
        guards.iter().flat_map(slots).for_each(|slot| table[slot] += 1);
        let mut total = self.program.targets.len() as u32;
        for entry in table.iter_mut() {
            total += *entry;
            *entry = total;
        }
        self.program.targets.resize(total as usize, 0);
        for (guard, &label) in guards.iter().zip(labels).rev() {
            for slot in slots(guard) {
                table[slot] -= 1;
                self.program.targets[table[slot] as usize] = label;
            }
        }
        self.program.dispatches.push(table);
        Op::Dispatch(self.program.dispatches.len() as u32 - 1)
    }

    fn group(&mut self, index: u32, body: &Piece<'t>, place: Place) {
        if !self.observed {
            let is_repeated = place.repeated || self.lowering.tree.features.keeps_captures;
            self.op(if is_repeated { Op::Save(start_of(index)) } else { Op::Store(start_of(index)) });
            self.piece(body, place);
            self.op(if place.optional { Op::Close(index) } else { Op::CloseForGood(index) });
            return;
        }
        let is_called = self.called.get_mut(index as usize).is_some_and(std::mem::take);
        let (entry, start) = (self.here(), self.registers(1));
        self.op(Op::Save(start));
        self.open.push((index, start, is_called));
        self.piece(body, if is_called { Place { follow: ByteSet::ANYTHING, ..place } } else { place });
        self.open.pop();
        self.close(index, start, is_called);
        if is_called {
            let groups = cover(&body.groups, &(index..index + 1));
            let registers = [start_of(groups.start)..start_of(groups.end), start..self.program.register_count];
            self.program.callees[index as usize] = Callee { entry, registers };
        }
    }

    fn close(&mut self, group: u32, start: Register, is_called: bool) {
        self.op(Op::CloseFrom { group, start });
        if is_called {
            self.rare(Rare::Return(group));
        }
    }

    fn repeat(&mut self, body: &Piece<'t>, min: u32, max: u32, greedy: bool, place: Place) {
        // As in perl, what can only be empty is tried once.
        let (min, max) = if body.width.max == 0 { (min.min(1), max.min(1)) } else { (min, max) };
        if (min, max) == (1, 1) {
            return self.piece(body, place);
        } else if let Some(single) = body.as_single() {
            if place.memo && self.remembers && max == UNLIMITED {
                let run = self.run(single, min, min, ByteSet::ANYTHING);
                self.op(Op::Possessive(run));
                return self.repeat_many(body, 0, max, greedy, place);
            }
            let firm = self.firm.iter().rfind(|firm| firm.0 == std::ptr::from_ref(body).addr());
            let follow = firm.map_or(place.follow, |firm| firm.1);
            let gives_back_in_vain = greedy && body.first.is_disjoint(follow);
            let op = if min == max || gives_back_in_vain {
                Op::Possessive
            } else if greedy {
                Op::Greedy
            } else {
                Op::Lazy
            };
            let run = self.run(single, min, max, follow);
            self.op(op(run));
            return self.junction(place);
        }
        // Perl unsets a simple group of fixed length that is repeated no times.
        if let Kind::Group(index, inner) = &body.kind
            && (min == 0 && place.repeated && inner.groups.is_empty() && !self.lowering.tree.features.keeps_captures)
            && (inner.width.min > 0 && (inner.width.min == inner.width.max || inner.as_single().is_some()))
        {
            self.op(Op::Clear { first: *index, end: index + 1 });
        }
        if max > 1 && place.memo && self.unrolls && (min > 1 || max != UNLIMITED) {
            return self.unroll(body, min, max, greedy, place);
        } else if max > 1 {
            return self.repeat_many(body, min, max, greedy, place);
        }
        let head = self.op(Op::Fail);
        self.piece(body, Place { optional: true, ..place });
        let (enter, skip) = ((head + 1, body.entry(place.follow)), (self.here(), place.follow));
        self.program.ops[head as usize] = match (max, greedy) {
            (0, _) => Op::Jump(skip.0),
            (_, true) => self.fork(enter, skip),
            (_, false) => self.fork(skip, enter),
        };
        self.junction(place);
    }

    fn repeat_many(&mut self, body: &Piece<'t>, min: u32, max: u32, greedy: bool, place: Place) {
        let counter = (min > 1 || max != UNLIMITED).then(|| self.registers(1));
        self.program.ops.extend(counter.map(Op::Reset));
        let head = (min == 0).then(|| self.op(Op::Fail));
        let (top, follow) = (self.here(), body.first | place.follow);
        let (outer, tree) = (self.firm.len(), self.lowering.tree);
        if counter.is_none() && tree.code_blocks.is_empty() && (!self.observed || body.groups.is_empty()) {
            firm_runs(body, place.follow, &mut self.firm);
        }
        let pass_start = self.pass(body, Place { memo: place.memo && counter.is_none(), ..place });
        self.firm.truncate(outer);

        let remembers = place.memo && max == UNLIMITED;
        let decision = self.here() + 2 * u32::from(counter.is_some()) + u32::from(pass_start.is_some());
        let exit = decision + u32::from(remembers) + 1;
        if let Some(counter) = counter {
            self.op(Op::CountUpTo { counter, limit: min, to: top });
            self.op(Op::JumpIfCounted { counter, limit: max, to: exit });
        }
        self.program.ops.extend(pass_start.map(|start| Op::JumpIfEmpty { start, to: exit }));
        if remembers && self.watches {
            self.program.watched_loops += u32::from(body.width.min != body.width.max);
            let junction = self.new_junction(place);
            self.rare(Rare::Watch(junction));
        }
        self.junction(Place { memo: remembers, ..place });
        let (again, leave) = ((top, body.entry(follow)), (exit, place.follow));
        let fork = if greedy { self.fork(again, leave) } else { self.fork(leave, again) };
        self.op(fork);
        if let Some(head) = head {
            self.program.ops[head as usize] = if remembers { Op::Jump(decision) } else { fork };
        }
        if pass_start.is_some() || counter.is_some() {
            self.junction(place);
        }
    }

    /// Emits one pass of a loop. If that can take nothing, gives the register that has its start.
    fn pass(&mut self, body: &Piece<'t>, place: Place) -> Option<Register> {
        let (start, outer) = ((body.width.min == 0).then(|| self.registers(1)), self.passes.len());
        self.program.ops.extend(start.map(Op::Save));
        self.passes.extend(start.filter(|_| place.memo));
        self.piece(body, Place { follow: body.first | place.follow, optional: true, repeated: true, ..place });
        self.passes.truncate(outer);
        start
    }

    /// Writes a counted loop out, so that no count is part of a state.
    fn unroll(&mut self, body: &Piece<'t>, min: u32, max: u32, greedy: bool, place: Place) {
        let (mut forks, mut breaks) = (Vec::new(), Vec::new());
        for count in 1..=if max == UNLIMITED { min - 1 } else { max } {
            forks.extend((count > min).then(|| self.op(Op::Fail)));
            let start = self.pass(body, place).filter(|_| count >= min);
            breaks.extend(start.map(|start| (start, self.op(Op::Fail))));
        }
        if max == UNLIMITED {
            return self.repeat_many(body, 1, max, greedy, place);
        }
        let (needs, leave) = (body.entry(body.first | place.follow), (self.here(), place.follow));
        for fork in forks {
            let again = (fork + 1, needs);
            self.program.ops[fork as usize] = if greedy { self.fork(again, leave) } else { self.fork(leave, again) };
        }
        for (start, label) in breaks {
            self.program.ops[label as usize] = Op::JumpIfEmpty { start, to: leave.0 };
        }
        self.junction(place);
    }

    fn junction(&mut self, place: Place) {
        if place.memo && self.remembers {
            let junction = self.new_junction(place);
            self.rare(Rare::Remember(junction));
        }
    }

    fn new_junction(&mut self, place: Place) -> Junction {
        let slot = self.program.junction_slots;
        self.program.junction_slots +=
            (self.passes.len() as u32 + 1) << u8::from(self.lowering.tree.features.recursion);
        Junction { slot, passes: self.passes.clone(), exit: place.exit }
    }

    fn run(&mut self, mut single: Single, min: u32, max: u32, mut follow: ByteSet) -> u32 {
        if self.lowering.utf8 {
            follow = follow & ByteSet::BOUNDARIES;
        }
        // With no count to keep, a set that has every wide character can be scanned as bytes.
        if matches!(single.wide, Wide::All) && min <= 1 && max == UNLIMITED {
            single = Single { bytes: single.bytes | ByteSet::HIGH, wide: Wide::None };
        }
        // They are large, and a program may hold thousands of patterns.
        if self.program.runs.len() < 4 {
            self.program.runs.reserve_exact(1);
        }
        self.program.runs.push(Run {
            bytewise: matches!(single.wide, Wide::None),
            stop: if max > 8 { Needle::new(single.bytes.complement()) } else { Needle::Many },
            single,
            min: min as usize,
            max: if max == UNLIMITED { usize::MAX } else { max as usize },
            follow,
            follow_byte: follow.only_byte(),
        });
        self.program.runs.len() as u32 - 1
    }

    fn atomic(&mut self, body: &Piece<'t>, place: Place) {
        if let Kind::Repeat { body, min, max, greedy: true } = &body.kind
            && let Some(single) = body.as_single()
            && !self.remembers
        {
            let run = self.run(single, *min, *max, ByteSet::ANYTHING);
            self.op(Op::Possessive(run));
            return;
        }
        let entered = self.registers(2);
        self.enter(entered);
        self.sealed(body, entered, Side::Ahead, place);
        self.op(Op::Cut { entered, rewind: false });
        self.junction(place);
    }

    /// Emits a body that succeeds or fails by itself, and that `(*ACCEPT)` only leaves.
    fn sealed(&mut self, body: &Piece<'t>, entered: Register, side: Side, place: Place) {
        let is_behind = side == Side::Behind;
        let (open, accepts) = (std::mem::take(&mut self.open), self.accepts.len());
        let (passes, memo) = (std::mem::take(&mut self.passes), (self.remembers || self.watches) && !is_behind);
        // Skipping to the end would lose whatever the body records on the way.
        let exit = (memo && self.remembers && body.groups.is_empty() && !body.has_keep()).then(|| {
            self.program.targets.push(0);
            self.program.targets.len() as u32 - 1
        });
        self.piece(body, Place { follow: ByteSet::ANYTHING, memo, exit, ..place });
        if is_behind {
            self.rare(Rare::At(entered + 1));
        } else if let Some(exit) = exit {
            self.program.targets[exit as usize] = self.here();
            self.rare(Rare::Succeed(entered));
        }
        self.land_accepts(accepts);
        (self.open, self.passes) = (open, passes);
    }

    fn enter(&mut self, entered: Register) {
        if self.lowering.tree.features.recursion {
            return self.enter_undoably(entered);
        }
        // The registers are dead by the time that anything writes them again.
        self.op(Op::Enter(entered));
    }

    /// For what can be entered again while backtracking may still return to the last time.
    fn enter_undoably(&mut self, entered: Register) {
        self.op(Op::Save(entered));
        self.op(Op::Save(entered + 1));
        self.op(Op::Enter(entered));
    }

    fn look(&mut self, body: &Piece<'t>, behind: Option<Width>, negated: bool, place: Place) {
        if let (Some(_), Some(Single { bytes, wide: Wide::None })) = (behind, body.as_single()) {
            let set = self.set(if negated { bytes.complement() | ByteSet::END } else { bytes });
            self.op(Op::PeekBehind(set));
        } else if negated {
            let (fork, guard) = self.try_look(body, behind, Otherwise::Fork, place);
            self.op(Op::Fail);
            self.land_fork(fork, guard);
        } else {
            self.try_look(body, behind, Otherwise::Backtrack, place);
        }
    }

    /// Emits a look-around that falls through if its body matches.
    fn try_look(
        &mut self,
        body: &Piece<'t>,
        behind: Option<Width>,
        otherwise: Otherwise,
        place: Place,
    ) -> (Label, ByteSet) {
        let entered = self.registers(2);
        self.enter(entered);
        let fork = if otherwise == Otherwise::Fork { self.op(Op::Fail) } else { 0 };
        if let Some(Width { min, max }) = behind {
            let alphabet = if min == max { ByteSet::BYTES } else { alphabet(body) };
            self.rare(Rare::StepBack { min, max, alphabet });
        }
        let side = if behind.is_some() { Side::Behind } else { Side::Ahead };
        self.sealed(body, entered, side, Place { optional: true, branch: None, ..place });
        self.op(Op::Cut { entered, rewind: true });
        (fork, if behind.is_some() { ByteSet::ANYTHING } else { body.entry(ByteSet::ANYTHING) })
    }

    fn land_fork(&mut self, fork: Label, guard: ByteSet) {
        self.program.ops[fork as usize] = self.fork((fork + 1, guard), (self.here(), ByteSet::ANYTHING));
    }

    #[inline(never)]
    fn conditional(
        &mut self,
        condition: &Condition,
        look: Option<&Piece<'t>>,
        branches: &[Piece<'t>; 2],
        place: Place,
    ) {
        let tree = self.lowering.tree;
        let (mut first, mut second, mut guard) = (&branches[0], &branches[1], None);
        let other_way = if let Some(look) = look {
            // A look at one character has already been turned into a positive test.
            let (body, behind, negated) = match &look.kind {
                Kind::Look { body, behind, negated } => (&**body, *behind, *negated),
                _ => (look, None, false),
            };
            if negated {
                (first, second) = (second, first);
            }
            let (fork, needs) = self.try_look(body, behind, Otherwise::Fork, place);
            guard = Some(needs);
            fork
        } else {
            match condition {
                Condition::Captured(target) => self.rare(Rare::SkipIf(Test::Captured(tree.groups(target).into()))),
                Condition::Recursing(target) => {
                    self.rare(Rare::SkipIf(Test::Recursing(target.as_ref().map(|target| tree.groups(target)[0]))));
                }
                Condition::Code(block) => self.rare(Rare::SkipIf(Test::Code(*block))),
                Condition::Define | Condition::Look(_) => {}
            }
            self.op(Op::Fail)
        };
        self.piece(first, Place { optional: true, ..place });
        let exit = self.op(Op::Fail);
        match guard {
            Some(guard) => self.land_fork(other_way, guard),
            None => self.land(other_way),
        }
        self.piece(second, Place { optional: true, ..place });
        self.land(exit);
        self.junction(place);
    }

    #[inline(never)]
    fn leaf(&mut self, node: &Node, place: Place) {
        let tree = self.lowering.tree;
        match node {
            Node::Assert(assertion) => self.assertion(*assertion),
            Node::Keep => self.program.ops.push(Op::Save(start_of(0))),
            Node::Grapheme => self.rare(Rare::Grapheme),
            Node::Backreference { target, fold } => {
                let fold = fold.map(|charset| self.lowering.rules(charset));
                self.rare(Rare::Backreference { groups: tree.groups(target).into(), fold });
            }
            Node::Recurse(target) => self.rare(Rare::Call(tree.groups(target)[0])),
            Node::Code(block) => self.rare(Rare::Code(*block)),
            Node::Postponed(block) => self.rare(Rare::Postponed(*block)),
            Node::Verb(verb, name) => {
                self.rare(Rare::Verb { verb: *verb, name: name.clone(), branch: place.branch });
                if *verb == Verb::Accept {
                    for (group, start, is_called) in self.open.clone().into_iter().rev() {
                        self.close(group, start, is_called);
                    }
                    let jump = self.op(Op::Fail);
                    self.accepts.push(jump);
                }
            }
            _ => unreachable!("every other node has a piece of its own"),
        }
    }

    fn assertion(&mut self, assertion: Assertion) {
        let op = match assertion {
            Assertion::Start | Assertion::Caret => Op::Start,
            Assertion::LineStart => Op::LineStart,
            Assertion::End => Op::Peek(self.set(ByteSet::END)),
            Assertion::LineEnd => Op::Peek(self.set(ByteSet::END.with(b'\n'))),
            Assertion::EndOrFinalNewline => Op::EndOrFinalNewline,
            Assertion::Position => Op::Position,
            Assertion::Word { negated, charset } => match (self.lowering.rules(charset), self.lowering.utf8) {
                (rules @ (Rules::Unicode | Rules::Locale), true) => {
                    Op::WideWordBoundary { word: self.set(Posix::Word.bitmap(Rules::Native)), negated, rules }
                }
                (rules, _) => Op::WordBoundary { word: self.set(Posix::Word.bitmap(rules)), negated },
            },
            Assertion::Segment { negated, kind } => return self.rare(Rare::Segment { kind, negated }),
        };
        self.op(op);
    }

    fn fork(&mut self, first: (Label, ByteSet), second: (Label, ByteSet)) -> Op {
        let guards = self.set(first.1);
        self.set(second.1);
        Op::Fork { first: first.0, second: second.0, guards }
    }

    fn here(&self) -> Label {
        self.program.ops.len() as Label
    }

    fn op(&mut self, op: Op) -> Label {
        self.program.ops.push(op);
        self.here() - 1
    }

    /// Makes the placeholder at `from` a jump to here.
    fn land(&mut self, from: Label) {
        self.program.ops[from as usize] = Op::Jump(self.here());
    }

    fn land_accepts(&mut self, from: usize) {
        self.accepts.split_off(from).into_iter().for_each(|jump| self.land(jump));
    }

    fn rare(&mut self, op: Rare) {
        let op = self.rare_op(op);
        self.op(op);
    }

    fn rare_op(&mut self, op: Rare) -> Op {
        self.program.rare.push(op);
        Op::Rare(self.program.rare.len() as u32 - 1)
    }

    fn set(&mut self, set: ByteSet) -> u32 {
        self.program.sets.push(set);
        self.program.sets.len() as u32 - 1
    }

    fn registers(&mut self, count: u32) -> Register {
        self.program.register_count += count;
        self.program.register_count - count
    }
}
