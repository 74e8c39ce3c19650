//! The way back from machine code.
//!
//! Machine code keeps values in the processor's registers, leaves out counts, and builds no frame until something needs
//! one. Each exit has a map of all that it owes. [`leave`] makes the frames as the interpreter would have had them, and
//! runs them to their ends.

use super::{Translation, Words, layout, thrown, tiers::describe};
use crate::base::{Context, Frame, Result, Routine, Vm, Window};
use crate::exec::ops::{self, Flow};
use keshi_asm::{Gpr, RAX, RBP, RBX, Xmm};
use keshi_bytecode::{Instruction, Label};
use keshi_runtime::{Value, tag};
use std::cell::{Cell, OnceCell};
use std::rc::Weak;
use std::time::Instant;

/// A routine, and the calls inlined in it one inside another.
pub const MOST_LEVELS: usize = 4;
/// An exit saves the general registers, then the float registers, a word of padding and its own number.
pub const SAVED_WORDS: usize = 34;

/// Where the payload of a register is.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Place {
    /// With its tag.
    Frame,
    Constant(u64),
    Gpr(Gpr),
    /// An integer without sign, whose top bit decides its tag.
    Bits(Gpr),
    Xmm(Xmm),
    /// A float, or an integer in the form of one. The frame has the tag.
    Mixed(Xmm),
}

/// What must be done to one register.
#[derive(Clone, Copy, PartialEq)]
pub struct Fix {
    pub register: u16,
    pub place: Place,
    /// Where the place does not tell.
    pub tag: u8,
    /// It is not counted yet.
    pub is_borrowed: bool,
}

pub struct Level {
    /// It is alive while its guard holds. Empty for the outermost.
    pub routine: Weak<Routine>,
    /// Its first register, counted from that of the outermost.
    pub base: u16,
    /// The level of the caller, and the instruction there.
    pub caller: Option<(u16, u32)>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Reason {
    /// The instruction is yet to run, and something that its code takes for granted does not hold.
    Guard,
    /// The instruction had never run.
    Untried,
    /// The instruction is outside the loop.
    Outside,
    /// It has run, and left a destructor waiting. The frame goes on at the other one.
    Destructor(u32),
    /// The same at a routine test for signals.
    Poll(u32),
    /// Its handler has thrown what is in RAX.
    Thrown,
    /// An inlined call has ended, and its result is in this register.
    Result(u16),
    /// The frame has returned that, and its other registers are empty.
    Returned(u16),
    /// The same for the empty list.
    ReturnedNothing,
}

#[derive(Clone, PartialEq)]
pub struct Exit {
    pub reason: Reason,
    pub level: u16,
    pub index: u32,
    /// How many of the levels have frames.
    pub linked: u8,
    /// For each inlined level that has none, how many arguments it has shifted.
    pub shifted: [u8; MOST_LEVELS],
    pub fixes: std::ops::Range<u32>,
}

/// One compilation of a routine or a loop.
pub struct Version {
    pub(super) head: Option<u32>,
    pub(super) epoch: u32,
    pub(super) attempt: u32,
    /// That of the profile, when it was compiled.
    pub(super) work: u64,
    pub(super) birth: Instant,
    pub(super) faults: Cell<u32>,
    /// It has left at an instruction of which more is known by now.
    pub(super) is_outdated: Cell<bool>,
    pub(super) is_discarded: Cell<bool>,
    translation: OnceCell<Translation>,
}

impl Version {
    pub(super) fn new(head: Option<u32>, epoch: u32, attempt: u32, work: u64) -> Version {
        let (faults, is_outdated, is_discarded, translation) = Default::default();
        Version { head, epoch, attempt, work, birth: Instant::now(), faults, is_outdated, is_discarded, translation }
    }

    pub(super) fn complete(&self, mut translation: Translation) {
        translation.handled = Vec::new();
        translation.exits.shrink_to_fit();
        translation.fixes.shrink_to_fit();
        self.translation.get_or_init(|| translation);
    }

    pub(super) fn translation(&self) -> &Translation {
        self.translation.get().expect("a version is complete before it is used")
    }
}

impl Words {
    const INTERPRET: u64 = Words::THROWN - 1;
    const OBSERVE: u64 = Words::THROWN - 2;

    /// What a `LoopEntry` returns after an exit. Otherwise it returns as an `Entry` does.
    fn going_on(at: Window, outcome: Result<Flow>) -> Words {
        match outcome {
            Ok(Flow::Observe(label)) => Words::new(Words::OBSERVE, label.0 as usize),
            Ok(Flow::Jump(label) | Flow::Repeat(label)) => Words::new(Words::INTERPRET, label.0 as usize),
            other => Words::ending(other.map(|_| at.result().get().take())),
        }
    }

    /// # Safety
    /// A `LoopEntry` has returned them for this frame, and they are not used again.
    pub(super) unsafe fn flow(self, at: Window) -> Result<Flow> {
        // SAFETY: as the caller promises.
        unsafe {
            match self.tag {
                Words::INTERPRET => Ok(Flow::Jump(Label(self.payload.assume_init() as u32))),
                Words::OBSERVE => Ok(Flow::Observe(Label(self.payload.assume_init() as u32))),
                _ => self.outcome().map(|value| at.result().init(value)).map(|()| Flow::Return),
            }
        }
    }
}

impl Fix {
    /// # Safety
    /// The fix is true of the slot, and of the saved registers.
    unsafe fn apply(&self, slot: *mut Value, saved: &[u64; SAVED_WORDS]) {
        let (words, float) = (slot.cast::<[u64; 2]>(), |register: Xmm| saved[16 + usize::from(register.0)]);
        // SAFETY: as the caller promises. What the slot held has no count.
        unsafe {
            match self.place {
                Place::Frame => {}
                Place::Constant(payload) => words.write([self.tag.into(), payload]),
                Place::Gpr(register) => words.write([self.tag.into(), saved[usize::from(register.0)]]),
                Place::Bits(register) => slot.write(saved[usize::from(register.0)].into()),
                Place::Mixed(register) if (*words)[0] == tag::INT => {
                    slot.write(Value::Int(f64::from_bits(float(register)) as i64))
                }
                Place::Xmm(register) | Place::Mixed(register) => words.write([tag::FLOAT, float(register)]),
            }
            if self.is_borrowed {
                std::mem::forget((*slot).clone());
            }
        }
    }
}

/// Takes over from machine code, and returns what that is to return.
///
/// RBX points to the outermost routine's ninth register, and RBP to its frame, which may be the interpreter's. Each frame
/// has its code, and the outermost its arguments and context, even before it is linked.
///
/// # Safety
/// The version's code has just saved these registers at one of its exits.
pub unsafe extern "C" fn leave(vm: &mut Vm, version: &Version, saved: &[u64; SAVED_WORDS]) -> Words {
    let translation = version.translation();
    let exit = &translation.exits[saved[SAVED_WORDS - 1] as usize];
    let pointer =
        |register: Gpr| std::ptr::with_exposed_provenance_mut::<Value>(saved[usize::from(register.0)] as usize);
    let on_stack =
        |offset: usize| std::ptr::with_exposed_provenance_mut::<Frame>(saved.as_ptr_range().end.addr() + offset);
    let frame = |depth: usize| match depth {
        0 => pointer(RBP).cast::<Frame>(),
        _ => on_stack(translation.frame_offsets[1] + (depth - 1) * layout::FRAME_SIZE),
    };
    let outwards = || {
        let innermost = &translation.levels[usize::from(exit.level)];
        std::iter::successors(Some(innermost), |level| Some(&translation.levels[usize::from(level.caller?.0)]))
    };
    let (registers, count) = (pointer(RBX).wrapping_sub(8), outwards().count());
    // SAFETY: the map is true of the registers and the frames, and each guard that led here has held.
    unsafe {
        for fix in &translation.fixes[exit.fixes.start as usize..exit.fixes.end as usize] {
            fix.apply(registers.add(fix.register.into()), saved);
        }
        for depth in usize::from(exit.linked)..count {
            let level = outwards().nth(count - 1 - depth).unwrap_unchecked();
            let call = level.caller.map(|(_, index)| (index, exit.shifted[depth]));
            link(vm, frame(depth), registers.add(level.base.into()), call);
        }
        let at = Window::new(frame(count - 1));
        if exit.reason != Reason::Thrown {
            at.frame().pc = &at.routine().chunk.code[exit.index as usize];
        }
        let go_on = vm.judge(exit, version, at.routine(), &*(*frame(0)).routine);
        let next = Label(exit.index + 1);
        let mut outcome = match exit.reason {
            Reason::Guard | Reason::Untried | Reason::Outside => Ok(Flow::Observe(Label(exit.index))),
            Reason::Destructor(next) | Reason::Poll(next) => vm.poll().map(|()| go_on(Label(next))),
            Reason::Thrown => Err(thrown(pointer(RAX).expose_provenance())),
            Reason::Result(register) => {
                ops::deliver_result(vm, at, (*registers.add(register.into())).take()).map(|()| Flow::Observe(next))
            }
            Reason::ReturnedNothing => {
                at.result().init(if at.frame().context == Context::List { crate::base::LIST } else { Value::Undef });
                vm.poll().map(|()| Flow::Return)
            }
            Reason::Returned(register) => {
                at.result().init((*registers.add(register.into())).take());
                vm.poll().map(|()| Flow::Return)
            }
        };
        for depth in (1..count).rev() {
            let (callee, at) = (frame(depth), Window::new(frame(depth - 1)));
            let ending = vm.carry_on(Window::new(callee), outcome);
            let (code, arguments) = (held_code(callee), ((*callee).first_argument, (*callee).arguments_end));
            let result = vm.leave_routine(callee, ending);
            drop(code);
            outcome = ops::end_call(vm, at, arguments, result).map(|()| go_on(Label(at.frame().index() as u32 + 1)));
        }
        if frame(0) != on_stack(translation.frame_offsets[0]) {
            return Words::going_on(Window::new(frame(0)), outcome);
        }
        let ending = vm.carry_on(Window::new(frame(0)), outcome);
        let _code = held_code(frame(0));
        Words::ending(vm.leave_routine(frame(0), ending))
    }
}

/// The count that a frame of machine code has on its code.
///
/// # Safety
/// The frame is such a one, and is about to end.
pub(super) unsafe fn held_code(frame: *mut Frame) -> keshi_runtime::Ptr<keshi_runtime::Code> {
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute::<*const keshi_runtime::Code, keshi_runtime::Ptr<keshi_runtime::Code>>((*frame).code) }
}

/// Completes a frame, and makes it the innermost. An inlined one comes with its call, and the arguments that it has shifted.
///
/// # Safety
/// As for [`leave`].
unsafe fn link(vm: &mut Vm, frame: *mut Frame, registers: *mut Value, call: Option<(u32, u8)>) {
    // SAFETY: as the caller promises. The code had this routine at the guard, and no Perl code has run since.
    unsafe {
        let code = &*(*frame).code;
        let (first, next, end, context): (_, _, _, Context) = match call {
            None => ((*frame).first_argument, (*frame).next_argument, (*frame).arguments_end, (*frame).context),
            Some((index, shifted)) => {
                let (at, first) = (Window::new(vm.frame), vm.stack.top);
                at.frame().pc = &at.routine().chunk.code[index as usize];
                let (Instruction::Call { context, items, .. } | Instruction::CallMethod { context, items, .. }) =
                    at.instruction()
                else {
                    unreachable!("only calls are inlined")
                };
                at.list(items).iter().for_each(|item| vm.stack.push(at.alias(*item)));
                (first, first.add(shifted.into()), vm.stack.top, context)
            }
        };
        let routine = Routine::of(code, context).unwrap_unchecked();
        frame.write(Frame {
            next_argument: next,
            arguments_end: end,
            ..Frame::calling(vm, code, routine, registers, first, context)
        });
        std::mem::forget(keshi_runtime::Ptr::to(code));
        vm.enter_frame(frame);
    }
}

impl Vm {
    /// Keeps the score of the instruction and of the version. Returns how the frames are to go on.
    fn judge(&mut self, exit: &Exit, version: &Version, routine: &Routine, outermost: &Routine) -> fn(Label) -> Flow {
        if self.execution.guards_left == 0 {
            self.execution.seed = self.execution.seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            self.execution.guards_left = 1 + (self.execution.seed >> 27 << (self.execution.seed >> 25 & 3));
            return Flow::Observe;
        }
        let site = &routine.tiers.start_profile(&routine.chunk).sites[exit.index as usize];
        match exit.reason {
            Reason::Outside => return Flow::Observe,
            Reason::Poll(_) | Reason::Thrown => return Flow::Jump,
            _ if exit.reason == Reason::Untried || site.learned_at.get() >= version.epoch => {
                version.is_outdated.set(true)
            }
            _ => site.failures.set(site.failures.get().saturating_add(1)),
        }
        if self.options.is_tracing && version.faults.get() < 20 {
            let (name, index) = (routine.chunk.code[exit.index as usize].instruction.name(), exit.index as usize);
            let what = if exit.reason == Reason::Untried { "new code" } else { "guard failed" };
            self.trace(format_args!("{what} at {name} in {}", describe(routine, index)));
        }
        self.note_fault(outermost, version);
        Flow::Observe
    }
}
