//! When code moves up a tier, and when its machine code is made anew.
//!
//! Each step is taken once the slower tier has cost about as much as the step will.

use super::feedback::{Profile, Site, Types};
use super::{Compiler, Entry, LoopEntry, Request, Version};
use crate::base::parts::{self, Part};
use crate::base::{JitMode, Result, Routine, Vm, Window};
use crate::exec::call::interpret_call;
use crate::exec::ops::Flow;
use keshi_bytecode::{Chunk, Label, Operand};
use keshi_runtime::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

#[derive(Clone, Copy)]
pub(crate) struct Policy {
    /// The calls of a sub, and the passes of a loop, after which it is observed. A call gains more from machine code.
    cold_calls: u32,
    pub cold_passes: u32,
    /// And then compiled.
    calls: u32,
    passes: u32,
    /// For each different instruction, how many must have been observed before code is compiled, and compiled again.
    first_work: u64,
    more_work: u64,
}

impl Policy {
    pub const OFF: Policy = Policy { cold_calls: u32::MAX, cold_passes: u32::MAX, ..Policy::ON };
    const DIVERTED: Policy = Policy { cold_calls: 0, ..Policy::OFF };
    const ON: Policy =
        Policy { cold_calls: 1200, cold_passes: 3000, calls: 16, passes: 40, first_work: 8, more_work: 32 };
    const ALWAYS: Policy = Policy { cold_calls: 0, cold_passes: 0, calls: 0, passes: 1, first_work: 0, more_work: 0 };
    /// Whatever its length, compiling costs as much as this many more instructions would.
    const OVERHEAD: u64 = 40;

    fn has_paid(&self, profile: &Profile) -> bool {
        profile.work.get() >= self.first_work * (profile.reached() as u64 + Policy::OVERHEAD)
    }
}

/// A sub or a loop that may be compiled.
#[derive(Default)]
struct Target {
    /// For a loop, the newest that has a landing at its head, and which of them that is.
    version: RefCell<Option<(Rc<Version>, usize)>>,
    passes: Cell<u32>,
    attempts: Cell<u32>,
    is_refused: Cell<bool>,
}

impl Target {
    fn has_code(&self) -> bool {
        self.version.borrow().as_ref().is_some_and(|(version, _)| !version.is_discarded.get())
    }
}

pub(crate) struct Tiers {
    pub(crate) entry: Cell<Entry>,
    calls: Cell<u32>,
    warm: OnceCell<Box<Warm>>,
}

struct Warm {
    profile: Profile,
    whole: Target,
    /// By their heads.
    loops: RefCell<HashMap<u32, Rc<Target>>>,
    /// Code that was thrown away may still be running further up the stack, so all of it lasts as long as the routine.
    versions: RefCell<Vec<Rc<Version>>>,
    /// Its instructions have run as part of another routine's machine code.
    is_inlined: Cell<bool>,
}

impl Part for parts::Tiers {
    type State = Tiers;
}

impl Default for Tiers {
    fn default() -> Tiers {
        Tiers { entry: Cell::new(interpret_call), calls: 0.into(), warm: OnceCell::new() }
    }
}

impl Tiers {
    pub(crate) fn has_machine_code(&self) -> bool {
        self.warm.get().is_some_and(|warm| warm.is_inlined.get() || !warm.versions.borrow().is_empty())
    }

    pub(super) fn is_compiled(&self) -> bool {
        self.warm.get().is_some_and(|warm| warm.whole.has_code())
    }

    pub(super) fn wants_code_at(&self, head: Label) -> bool {
        self.warm
            .get()
            .map(|warm| warm.loop_at(head.0))
            .is_some_and(|target| !target.has_code() && !target.is_refused.get())
    }

    #[inline]
    fn make_warm(&self, chunk: &Chunk) -> &Warm {
        self.warm.get_or_init(|| {
            let (whole, loops, versions, is_inlined) = Default::default();
            Box::new(Warm { profile: Profile::new(chunk), whole, loops, versions, is_inlined })
        })
    }

    #[inline]
    pub(super) fn start_profile(&self, chunk: &Chunk) -> &Profile {
        &self.make_warm(chunk).profile
    }
}

impl Warm {
    fn loop_at(&self, head: u32) -> Rc<Target> {
        self.loops.borrow_mut().entry(head).or_default().clone()
    }
}

impl Routine {
    pub fn profile(&self) -> Option<&Profile> {
        self.tiers.warm.get().map(|warm| &warm.profile)
    }
}

impl Vm {
    /// Turns the JIT on, as far as [`crate::base::Options::jit_mode`] asks for it.
    ///
    /// # Safety
    /// The compiler keeps the promise that its type describes.
    pub unsafe fn set_compiler(&mut self, compiler: Compiler) {
        self.execution.machine_compiler = Some(compiler);
        self.execution.policy = match self.options.jit_mode {
            _ if self.debugger.is_some() => Policy::DIVERTED,
            JitMode::Off => Policy::OFF,
            JitMode::On => Policy::ON,
            JitMode::Always | JitMode::Stress => Policy::ALWAYS,
        };
    }

    /// Makes every call go to the recorder or the debugger, in place of the JIT, or none.
    pub(crate) fn divert_calls(&mut self, diverts: bool) {
        self.execution.policy = if diverts || self.debugger.is_some() { Policy::DIVERTED } else { Policy::OFF };
    }

    /// Counts a call that has no machine code, and says whether it is cold.
    #[inline(always)]
    pub(crate) fn is_cold(&self, routine: &Routine) -> bool {
        let tiers = &routine.tiers;
        tiers.warm.get().is_none()
            && tiers.calls.replace(tiers.calls.get().wrapping_add(1)) < self.execution.policy.cold_calls
    }

    /// For a call that is not cold: compiles the routine if it is time, and says how to start if that gives no code.
    #[inline(never)]
    pub(crate) fn warm_routine(&mut self, routine: &Routine) -> Option<Flow> {
        if self.recorder.is_some() {
            return Some(Flow::Observe(Label(0)));
        } else if self.debugger.is_some() {
            return Some(Flow::Jump(Label(0)));
        }
        let (warm, policy) = (routine.tiers.make_warm(&routine.chunk), self.execution.policy);
        let profile = &warm.profile;
        // With a version, this is a call that it has declined.
        if warm.whole.is_refused.get() || warm.whole.has_code() {
            return Some(Flow::Jump(Label(0)));
        }
        let is_due =
            profile.calls.replace(profile.calls.get().saturating_add(1)) >= policy.calls && policy.has_paid(profile);
        (!is_due || !self.make_version(routine, None)).then_some(Flow::Observe(Label(0)))
    }

    /// Counts a pass of a loop that is observed, and says whether it has machine code.
    pub(super) fn warm_loop(&mut self, routine: &Routine, head: Label) -> bool {
        /// A routine that has been observed from its start this often is compiled whole.
        const FEW_CALLS: u32 = 3;
        let (warm, policy) = (routine.tiers.make_warm(&routine.chunk), self.execution.policy);
        let target = warm.loop_at(head.0);
        if target.has_code() || target.is_refused.get() {
            return true;
        }
        let is_whole = warm.profile.calls.get() >= FEW_CALLS && !warm.whole.has_code() && !warm.whole.is_refused.get();
        let needed = policy.passes * if is_whole { 4 } else { 1 };
        if target.passes.replace(target.passes.get().saturating_add(1)) < needed
            || is_whole && !policy.has_paid(&warm.profile)
        {
            return false;
        }
        let last = target.version.take().map(|(version, _)| version.head);
        self.make_version(
            routine,
            if is_whole || last == Some(None) && !warm.whole.has_code() {
                None
            } else {
                last.flatten().or(Some(head.0))
            },
        );
        target.has_code()
    }

    /// Called when a loop that is not cold is about to go on at `head`.
    pub(crate) fn enter_loop(&mut self, at: Window, head: Label) -> Result<Flow> {
        let (routine, index) = (at.routine(), at.frame().index());
        // A `foreach` steps forward to each of its variables but the last, and so does a `redo` in a condition.
        if head.0 as usize > index || self.execution.policy.cold_passes == u32::MAX {
            return Ok(Flow::Jump(head));
        }
        let warm = routine.tiers.make_warm(&routine.chunk);
        let target = warm.loop_at(head.0);
        warm.profile.sites[head.0 as usize].flag(Site::HEAD);
        let Some((version, landing)) = target.version.borrow().clone().filter(|_| target.has_code()) else {
            let op = &routine.chunk.code[index];
            if target.is_refused.get() && op.instruction.counts_passes() {
                op.note.set(0);
            }
            return Ok(if target.is_refused.get() { Flow::Jump(head) } else { Flow::Observe(head) });
        };
        let (translation, landing) = (version.translation(), &version.translation().landings[landing]);
        let fits = |&(register, types): &(u16, Types)| {
            types.meets(Types::of(at.raw(Operand::register(register.into())).tag()))
        };
        if !landing.types.iter().all(fits) {
            version
                .is_outdated
                .update(|was| was || warm.profile.sites[head.0 as usize].learned_at.get() >= version.epoch);
            self.note_fault(routine, &version);
            return Ok(Flow::Observe(head));
        }
        let registers = at.frame().tables[0].wrapping_add(translation.register_count);
        if registers > self.registers.end {
            return Ok(Flow::Jump(head));
        }
        // SAFETY: the compiler made both addresses for this, and the frame is the innermost.
        unsafe {
            std::mem::transmute::<usize, LoopEntry>(translation.loop_entry)(self, at.frame(), landing.address).flow(at)
        }
    }

    #[cold]
    fn make_version(&mut self, routine: &Routine, head: Option<u32>) -> bool {
        let warm = routine.tiers.make_warm(&routine.chunk);
        let in_loop = head.map(|head| warm.loop_at(head));
        let target = in_loop.as_deref().unwrap_or(&warm.whole);
        let attempt = target.attempts.replace(target.attempts.get() + 1);
        self.execution.epoch = self.execution.epoch.wrapping_add(1);
        let version = Rc::new(Version::new(head, self.execution.epoch, attempt, warm.profile.work.get()));
        let request = Request {
            routine,
            head,
            version: Rc::as_ptr(&version),
            world: &self.world,
            shortcuts: self.shortcuts,
            is_sampled: self.execution.samples.is_some(),
            is_untried: warm.profile.work.get() == 0,
            is_stressed: self.options.jit_mode == JitMode::Stress,
        };
        let Some(translation) = self.execution.machine_compiler.and_then(|compiler| compiler(&request)) else {
            target.is_refused.set(true);
            return false;
        };
        let inlined = translation.levels[1..].iter().filter_map(|level| level.routine.upgrade());
        inlined.for_each(|callee| callee.tiers.make_warm(&callee.chunk).is_inlined.set(true));
        if self.options.is_tracing {
            let what = if head.is_some() { "a loop in " } else { "" };
            self.trace(format_args!(
                "JIT compiled {what}{}: {} instructions, {} calls inlined, {} bytes, handlers: {}",
                describe(routine, head.unwrap_or(0) as usize),
                translation.instruction_count,
                translation.levels.len() - 1,
                translation.code.size(),
                if translation.handled.is_empty() { "none".into() } else { translation.handled.join(" ") },
            ));
        }
        for (position, landing) in translation.landings.iter().enumerate() {
            warm.loop_at(landing.head).version.replace(Some((version.clone(), position)));
        }
        if head.is_none() {
            // SAFETY: that is what the compiler makes for a request without a head.
            routine.tiers.entry.set(unsafe { std::mem::transmute::<*const u8, Entry>(translation.code.start()) });
            target.version.replace(Some((version.clone(), 0)));
        }
        version.complete(translation);
        warm.versions.borrow_mut().push(version);
        true
    }

    #[inline]
    pub(super) fn note_news(&self, site: &Site) {
        site.learned_at.set(self.execution.epoch);
        site.failures.set(0);
    }

    /// Counts an exit that better code would not have taken, and throws the version away once those have cost enough.
    pub(super) fn note_fault(&mut self, routine: &Routine, version: &Version) {
        /// An exit takes as long as observing this many instructions, and each of those so many nanoseconds.
        const EXIT_WORK: u64 = 10;
        const NANOSECONDS: u128 = 15;
        let Some(warm) = routine.tiers.warm.get() else { return };
        let faults = u64::from(version.faults.replace(version.faults.get().saturating_add(1))) + 1;
        let size = version.translation().instruction_count as u64 + Policy::OVERHEAD;
        // The rest of the call is interpreted, and not all of that is observed.
        let work = warm.profile.work.get() - version.work + (EXIT_WORK + size / 32) * faults;
        let patience = 1 << version.attempt.min(30);
        if faults < patience || work < self.execution.policy.more_work * size * patience {
            return;
        }
        // With nothing new to go on, the next version could only give up on an instruction. That is for common faults.
        if !version.is_outdated.get() && u128::from(work) * NANOSECONDS * 100 < version.birth.elapsed().as_nanos() {
            return;
        }
        if !version.is_discarded.replace(true) && version.head.is_none() {
            routine.tiers.entry.set(interpret_call);
        }
    }
}

pub(super) fn describe(routine: &Routine, index: usize) -> String {
    let (sub, place) = (&routine.sub, routine.chunk.place(index));
    let name = match (sub.kind, &sub.name) {
        (keshi_syntax::tree::SubKind::Unit, _) => "the top level".into(),
        (_, name) => format!("{}::{}", sub.package, name.as_deref().unwrap_or("__ANON__")),
    };
    format!("{name} at {} line {}", String::from_utf8_lossy(&place.site.file), place.line)
}
