//! Finding where an exception or a far jump lands, and undoing the regions on the way.

use crate::base::{Builtin, CallKind, Category, Frame, Result, Unwind, Vm, Window};
use crate::exec::ops;
use keshi_bytecode::{Chunk, GotoTarget, Instruction, Label, Region, RegionKind};
use keshi_runtime::{Str, Value};
use keshi_syntax::tree::{LoopOp, SubKind};

fn is_loop(region: &Region, label: &Option<Str>) -> bool {
    let RegionKind::Loop(targets) = &region.kind else { return false };
    label.as_ref().is_none_or(|label| targets.labels.iter().any(|name| **name == *label.text()))
}

/// Of labels with one name, the one that shares the most regions with the jump, and then the nearest.
fn find_label(chunk: &Chunk, name: &Str, from: usize) -> Option<GotoTarget> {
    let distance = |goto: &&GotoTarget| {
        let to = goto.target.0 as usize;
        (chunk.regions_at(from).filter(|region| !region.contains(to)).count(), to.abs_diff(from))
    };
    match &chunk.labels.get(&*name.text())?[..] {
        [only] => Some(*only),
        all => all.iter().min_by_key(distance).copied(),
    }
}

/// How many of the regions around an instruction a jump has already left, when undoing a scope on its way throws.
fn regions_left(chunk: &Chunk, index: usize) -> usize {
    let Instruction::LeaveScope { saved } = chunk.code[index].instruction else { return 0 };
    let is_that_scope = |region: &Region| matches!(region.kind, RegionKind::Scope(it) if it == saved);
    chunk.regions_at(index).position(is_that_scope).map_or(0, |position| position + 1)
}

/// False if the frame is waiting for code that it did not call itself, such as a tie's method or a `sort` routine.
fn lets_jumps_through(frame: &Frame) -> bool {
    use keshi_bytecode::Instruction::*;
    frame.routine().is_none_or(|routine| match routine.chunk.code[frame.index()].instruction {
        Native { function, .. } => matches!(function, Builtin::DoFile | Builtin::Require | Builtin::Write),
        other => matches!(other, Call { .. } | CallMethod { .. } | CallShared { .. } | EvalString { .. } | Goto { .. }),
    })
}

/// Whether the label is in a `defer` block of the frame's sub.
fn defers_label(frame: &Frame, name: &str) -> bool {
    use keshi_syntax::tree::{Kind, Node};
    let Some(sub) = frame.routine().map(|routine| &routine.sub) else { return false };
    let has_label = |node: &Node| {
        let Kind::Block(statements) = &node.kind else { return false };
        statements.iter().flat_map(|statement| &statement.labels).any(|label| &**label == name)
    };
    sub.nodes.iter().any(|node| {
        let Kind::Defer(block) = node.kind else { return false };
        matches!(&sub.node(block).kind, Kind::Closure(block) if block.nodes.iter().any(has_label))
    })
}

pub(crate) fn is_sorting(frame: &Frame) -> bool {
    frame.routine().is_some_and(|routine| {
        matches!(
            routine.sub.node(routine.chunk.origins[frame.index()].node).kind,
            keshi_syntax::tree::Kind::Sort { .. }
        )
    })
}

impl Vm {
    /// Returns where the frame goes on, or empties its registers and passes the unwinding on.
    #[inline(never)]
    pub(crate) fn recover(&mut self, at: Window, unwind: Box<Unwind>) -> Result<Label> {
        self.stop_waiting();
        match *unwind {
            Unwind::Resume => Ok(Label(at.frame().index() as u32 + 1)),
            _ => self.interrupt(|vm| vm.find_landing(at, unwind)),
        }
    }

    fn find_landing(&mut self, at: Window, mut unwind: Box<Unwind>) -> Result<Label> {
        let (chunk, index) = (&at.routine().chunk, at.frame().index());
        *at.result().get() = Value::Undef;
        if let Unwind::TailCall(..) = *unwind {
            return Err(self.leave_frame(at, unwind));
        }
        loop {
            let goto = if let Unwind::Goto(name) = &*unwind { find_label(chunk, name, index) } else { None };
            let is_target = |region: &&Region| match &*unwind {
                Unwind::Die(_) => matches!(region.kind, RegionKind::Catch { .. }),
                Unwind::Loop(_, label) => is_loop(region, label),
                _ => goto.is_some_and(|goto| region.contains(goto.target.0 as usize)),
            };
            let region = chunk.regions_at(index).skip(regions_left(chunk, index)).find(is_target);
            let (target, live) = match (goto, region.map(|region| &region.kind), &*unwind) {
                (Some(goto), ..) => (goto.target, goto.live),
                (_, Some(RegionKind::Loop(targets)), Unwind::Loop(op, _)) => (targets.target(*op), targets.live),
                (_, Some(RegionKind::Catch { handler, live, .. }), _) => (*handler, *live),
                _ => return Err(self.leave_frame(at, unwind)),
            };
            // Destructors that run on the way to an `eval` see the exception too.
            if let (Unwind::Die(exception), Some(RegionKind::Catch { variable: None, .. })) =
                (&*unwind, region.map(|region| &region.kind))
            {
                self.set_error(exception.clone());
            }
            // A destructor that runs on the way may throw and catch exceptions of its own.
            let thrown = self.provenance().last_throw.clone();
            if let Err(newer) = self.leave_regions(at, region, live) {
                unwind = newer;
                continue;
            }
            match (*unwind, region.map(|region| &region.kind)) {
                (Unwind::Die(exception), Some(RegionKind::Catch { variable: Some(variable), .. })) => {
                    *at.raw(*variable) = exception;
                }
                (Unwind::Die(exception), _) => {
                    let block = region.and_then(|region| at.frame().excerpt_at(region.start as usize));
                    self.provenance_mut().last_catch = block.map(|block| (block, thrown));
                    self.set_error(exception);
                }
                (Unwind::Goto(_), _) => {
                    // What the statement had pushed so far onto a list that goes on is dropped.
                    if let Some(goto) = goto.filter(|goto| !goto.mark.is_none()) {
                        at.mark(self, goto.mark).truncate(self);
                    }
                    if let Err(newer) = self.enter_regions(at, target) {
                        unwind = newer;
                        continue;
                    }
                }
                _ => {}
            }
            return Ok(target);
        }
    }

    /// Frees the frame's variables and undoes its scopes, newest first. Returns the unwinding that is to go on.
    fn leave_frame(&mut self, at: Window, mut unwind: Box<Unwind>) -> Box<Unwind> {
        let chunk = &at.routine().chunk;
        let scopes = chunk.regions_at(at.frame().index()).filter_map(|region| match region.kind {
            RegionKind::Scope(saved) => Some(saved),
            _ => None,
        });
        let mut end = chunk.register_count;
        for saved in scopes.map(Some).chain([None]) {
            let first = saved.map_or(0, |saved| saved.index());
            at.clear(first, std::mem::replace(&mut end, first));
            if let Unwind::Die(exception) = &*unwind
                && !self.world.doomed.borrow().is_empty()
                && self.will_set_error()
            {
                self.set_error(exception.clone());
            }
            let freed = self.poll();
            let undone = saved.map_or(Ok(()), |saved| ops::restore_scope(self, at, saved));
            unwind = undone.and(freed).err().unwrap_or(unwind);
        }
        unwind
    }

    /// Whether the program's own `eval` is what catches an exception from here.
    fn will_set_error(&self) -> bool {
        let catcher = self.frames().find_map(|frame| match frame.routine() {
            Some(routine) => routine
                .chunk
                .regions_at(frame.index())
                .any(|it| matches!(it.kind, RegionKind::Catch { .. }))
                .then_some(true),
            None => frame.label_kind().map(|kind| !matches!(kind, CallKind::EvalBlock)),
        });
        catcher == Some(true)
    }

    /// Undoes the regions around the running instruction that lie inside `outer`.
    fn leave_regions(&mut self, at: Window, outer: Option<&Region>, live: u32) -> Result<()> {
        let chunk = &at.routine().chunk;
        let (mut outcome, mut end) = (Ok(()), chunk.register_count);
        let is_inner = |region: &&Region| outer.is_none_or(|outer| !std::ptr::eq(*region, outer));
        for region in chunk.regions_at(at.frame().index()).take_while(is_inner) {
            match region.kind {
                RegionKind::List(mark) => at.mark(self, mark).truncate(self),
                RegionKind::Scope(saved) => {
                    at.clear(saved.index(), std::mem::replace(&mut end, saved.index()));
                    outcome = self.poll().and(outcome);
                    outcome = ops::restore_scope(self, at, saved).and(outcome);
                }
                RegionKind::Loop(_) | RegionKind::Catch { .. } => {}
            }
        }
        at.clear(live, end);
        self.poll().and(outcome)
    }

    /// Starts the scopes that a `goto` jumps into.
    fn enter_regions(&mut self, at: Window, target: Label) -> Result<()> {
        let from = at.frame().index();
        for region in at.routine().chunk.regions_at(target.0 as usize).filter(|region| !region.contains(from)) {
            match &region.kind {
                RegionKind::Scope(saved) => *at.raw(*saved) = ops::scope_record(self),
                RegionKind::Loop(targets) if targets.is_foreach => {
                    return Err(self.error("Can't \"goto\" into the middle of a foreach loop"));
                }
                RegionKind::Loop(_) => {
                    return Err(self.error("Use of \"goto\" to jump into a construct is no longer permitted"));
                }
                _ => return Err(self.error("Can't \"goto\" into a binary or list expression")),
            }
        }
        Ok(())
    }

    /// What a jump would leave on its way to a frame that `has_target`, or `None` if there is no such frame.
    fn path_to(&self, has_target: impl Fn(&Chunk, usize) -> bool) -> Option<Vec<&'static str>> {
        let mut left = Vec::new();
        for (level, frame) in self.frames().enumerate() {
            if level > 0 && !lets_jumps_through(frame) {
                return None;
            }
            match frame.routine() {
                Some(routine) if has_target(&routine.chunk, frame.index()) => return Some(left),
                Some(routine) if routine.sub.kind == SubKind::Block || frame.is_callback() => return None,
                Some(routine) => left.push(if routine.sub.kind == SubKind::Unit { "eval" } else { "subroutine" }),
                None if matches!(
                    frame.label_kind(),
                    Some(CallKind::EvalString(_) | CallKind::Do(_) | CallKind::Require(_))
                ) => {}
                None => return None,
            }
        }
        None
    }

    /// Starts a `next`, `last` or `redo` whose loop lowering could not find.
    pub(crate) fn leave_for_loop(&mut self, op: LoopOp, label: Option<Str>) -> Result<Unwind> {
        let name = ["next", "last", "redo"][op as usize];
        let path = self.path_to(|chunk, index| chunk.regions_at(index).any(|region| is_loop(region, &label)));
        let Some(path) = path else {
            if self.frames().any(is_sorting) {
                self.warn(Category::Exiting, format!("Exiting pseudo-block via {name}"))?;
            }
            return Err(self.error(match label {
                Some(label) => format!("Label not found for \"{name} {label}\""),
                None => format!("Can't \"{name}\" outside a loop block"),
            }));
        };
        path.into_iter()
            .try_for_each(|kind| self.warn(Category::Exiting, format_args!("Exiting {kind} via {name}")))?;
        Ok(Unwind::Loop(op, label))
    }

    /// Starts a jump to the end of the innermost `given`, or else `when`, for `&CORE::break` and `&CORE::continue`.
    pub(crate) fn leave_case(&mut self, is_break: bool) -> Box<Unwind> {
        let label = self.frames().find_map(|frame| {
            let routine = frame.routine()?;
            let here = routine.sub.node(routine.chunk.origins[frame.index()].node).span;
            // A block's node comes after those inside it.
            routine.sub.nodes.iter().filter(|node| node.span.start <= here.start && here.end <= node.span.end).find_map(
                |node| {
                    let keshi_syntax::tree::Kind::Block(statements) = &node.kind else { return None };
                    statements
                        .last()?
                        .labels
                        .first()
                        .filter(|name| name.starts_with("switch ") && name.ends_with("_given") == is_break)
                        .cloned()
                },
            )
        });
        match label {
            Some(label) => Box::new(Unwind::Goto((*label).into())),
            None if is_break => self.error("Can't \"break\" outside a given block"),
            None => self.error("Can't \"continue\" outside a when block"),
        }
    }

    pub(crate) fn leave_for_label(&mut self, label: Str) -> Result<Unwind> {
        let name = label.text();
        match self.path_to(|chunk, _| chunk.labels.contains_key(&*name)) {
            Some(_) => Ok(Unwind::Goto(label.clone())),
            None if self.frames().any(|frame| defers_label(frame, &name)) => {
                Err(self.error("Can't \"goto\" into a \"defer\" block"))
            }
            None if self.is_in_pattern_block()
                || self.frames().any(|frame| is_sorting(frame) || frame.is_callback()) =>
            {
                Err(self.error("Can't \"goto\" out of a pseudo block"))
            }
            None if name.is_empty() => Err(self.error("goto must have label")),
            None => Err(self.error(format!("Can't find label {name}"))),
        }
    }
}
