//! The native frame, and the Perl frames in it.
//!
//! A Perl frame is *linked*, which completes it and makes it the VM's innermost, only when something is about to need it.

use super::registers::members;
use crate::prelude::*;
use crate::survey;
use keshi_runtime::Code;
use keshi_vm::machine::{self, SAVED_WORDS, WARNED_DEPTH, Words, handlers};

/// A longer routine is linked at once, because each of its paths would repeat the code for that.
const LONGEST_UNLINKED: usize = 40;
/// The frames of inlined calls lie above this much of the native stack.
const MOST_SCRATCH: usize = crate::ops::MOST_ITEMS * VALUE;

impl<'a> Translator<'a> {
    /// RBP points to the outermost frame, which may be the interpreter's.
    pub fn frame_at(&self, depth: usize) -> Memory {
        if depth == 0 { RBP.at(0) } else { RSP.at(MOST_SCRATCH + (depth - 1) * layout::FRAME_SIZE) }
    }

    pub fn frame(&self) -> Memory {
        self.frame_at(self.callers.len())
    }

    pub fn is_linked(&self) -> bool {
        usize::from(self.state.linked) > self.callers.len()
    }

    pub fn start_frame(&mut self) {
        if !self.loop_ends.is_empty() || self.request.is_untried || self.level.profile.reached() > LONGEST_UNLINKED {
            self.link();
        }
    }

    pub fn load_captures(&mut self, depth: usize, to: Gpr) {
        if usize::from(self.state.linked) > depth {
            return self.asm.load(to, self.frame_at(depth).at(layout::CAPTURES));
        }
        self.asm.load(to, self.frame_at(depth).at(layout::CODE));
        self.asm.load(to, to.at(Code::CAPTURES_OFFSET));
    }

    /// The context and the arguments of the call that an inlined level stands for.
    pub fn call_of(&self, depth: usize) -> (Context, &'a [Operand]) {
        let caller = self.level_at(depth - 1);
        match caller.routine.chunk.code[caller.index].instruction {
            Instruction::Call { context, items, .. } | Instruction::CallMethod { context, items, .. } => {
                (context, caller.routine.chunk.list(items))
            }
            _ => unreachable!("only calls are inlined"),
        }
    }

    /// The registers that an inlined level can reach through its arguments, once it is linked.
    pub fn aliased(&self, depth: usize) -> impl Iterator<Item = Register> + use<'a> {
        let base = self.level_at(depth - 1).base;
        self.call_of(depth).1.iter().filter_map(move |item| Some(base + item.as_register()? as Register))
    }

    pub fn link(&mut self) {
        self.link_to(self.callers.len() + 1);
    }

    /// It changes only RAX and R11.
    pub fn link_to(&mut self, count: usize) {
        for depth in usize::from(self.state.linked)..count {
            let (frame, routine, base) =
                (self.frame_at(depth), self.level_at(depth).routine, self.level_at(depth).base);
            if depth == 0 {
                self.store_word(frame.at(layout::PARENT), VM.at(layout::FRAME).into());
            } else {
                self.push_inlined_arguments(depth);
                self.store_address(frame.at(layout::PARENT), self.frame_at(depth - 1));
            }
            self.asm.load(RAX, frame.at(layout::CODE));
            self.asm.add(W32, RAX.at(0), 1);
            self.asm.add(W32, RAX.at(Code::DEPTH_OFFSET), 1);
            if routine.sub.capture_slots() != 0 {
                self.store_word(frame.at(layout::CAPTURES), RAX.at(Code::CAPTURES_OFFSET).into());
            }
            self.store_address(frame.at(layout::REGISTERS), self.home(base));
            self.store_address(
                VM.at(layout::REGISTERS_TOP),
                self.home(base + routine.chunk.register_count as Register),
            );
            self.store_constant(frame.at(layout::CONSTANTS), routine.constants.as_ptr().expose_provenance() as u64);
            self.store_constant(frame.at(layout::ROUTINE), std::ptr::from_ref(routine).expose_provenance() as u64);
            self.store_constant(frame.at(layout::REAL_ARGUMENTS), 0);
            self.store_constant(frame.at(layout::RESULT), tag::UNDEF);
            self.save_dynamic_state(depth);
            self.store_address(VM.at(layout::FRAME), frame);
            self.state.linked += 1;
            self.state.shifted[depth] = 0;
        }
    }

    fn save_dynamic_state(&mut self, depth: usize) {
        const { assert!(layout::OUTER_UNDO_HEIGHT == layout::OUTER_MATCH + 4) };
        let frame = self.frame_at(depth);
        if !self.level_at(depth).has_dynamic_state {
            return self.store_constant(frame.at(layout::OUTER_MATCH), u64::MAX);
        }
        for (from, to) in [(layout::LAST_MATCH, layout::OUTER_MATCH), (layout::UNDO_HEIGHT, layout::OUTER_UNDO_HEIGHT)]
        {
            self.asm.load32(RAX, VM.at(from));
            self.asm.store_part(W32, frame.at(to), RAX);
        }
    }

    pub fn store_address(&mut self, to: Memory, of: Memory) {
        self.asm.address(R11, of);
        self.asm.store(to, R11);
    }

    /// Notes in the frame of a level which instruction it is at.
    pub fn store_place(&mut self, depth: usize) {
        let level = self.level_at(depth);
        let op = std::ptr::from_ref(&level.routine.chunk.code[level.index]);
        self.store_constant(self.frame_at(depth).at(layout::PC), op.expose_provenance() as u64);
    }

    fn push_inlined_arguments(&mut self, depth: usize) {
        let (frame, (context, items)) = (self.frame_at(depth), self.call_of(depth));
        self.pushes_unchecked = true;
        for register in self.aliased(depth) {
            self.settle(register);
            self.state.types[usize::from(register)] = Types::ALL;
        }
        self.store_place(depth - 1);
        self.asm.load(RAX, VM.at(layout::LIST_TOP));
        for (position, item) in items.iter().enumerate() {
            self.store_alias(RAX.at(position * VALUE), depth - 1, *item);
        }
        self.asm.store(frame.at(layout::FIRST_ARGUMENT), RAX);
        self.store_address(frame.at(layout::NEXT_ARGUMENT), RAX.at(usize::from(self.state.shifted[depth]) * VALUE));
        self.store_address(frame.at(layout::ARGUMENTS_END), RAX.at(items.len() * VALUE));
        self.asm.store(VM.at(layout::LIST_TOP), R11);
        self.asm.store_number(W8, frame.at(layout::CONTEXT), context as i32);
    }

    /// Writes an argument that stands for an operand of a level. It changes only R11.
    pub fn store_alias(&mut self, to: Memory, depth: usize, item: Operand) {
        let level = self.level_at(depth);
        match item.as_register() {
            Some(index) => self.store_address(to.at(8), self.home(level.base + index as Register)),
            None if item.is_constant() => {
                let constant = std::ptr::from_ref(&level.routine.constants[item.index() as usize]);
                self.store_constant(to.at(8), constant.expose_provenance() as u64);
            }
            None => {
                self.load_captures(depth, R11);
                self.store_address(to.at(8), R11.at(item.offset()));
            }
        }
        self.store_constant(to, if item.is_constant() { tag::LITERAL } else { tag::ALIAS });
    }

    /// Takes the innermost frame off the VM's, unless it has more to do at its end. It changes only RCX and R11.
    pub fn unlink(&mut self, unusual: Label) {
        let frame = self.frame();
        self.asm.compare_number(W64, frame.at(layout::REAL_ARGUMENTS), 0);
        self.asm.jump_if(NotEqual, unusual);
        if self.level.has_dynamic_state {
            self.asm.load32(RCX, frame.at(layout::OUTER_UNDO_HEIGHT));
            self.asm.compute_part(W32, Arithmetic::Compare, RCX, VM.at(layout::UNDO_HEIGHT).into());
            self.asm.jump_if(NotEqual, unusual);
        }
        self.asm.load(RCX, frame.at(layout::CODE));
        self.asm.compare_number(W32, RCX.at(0), 1);
        self.asm.jump_if(Equal, unusual);
        self.asm.add(W32, RCX.at(0), -1);
        self.asm.add(W32, RCX.at(Code::DEPTH_OFFSET), -1);
        self.store_word(VM.at(layout::FRAME), frame.at(layout::PARENT).into());
        self.store_address(VM.at(layout::REGISTERS_TOP), self.home(self.level.base));
        if self.level.has_dynamic_state {
            self.asm.load32(RCX, frame.at(layout::OUTER_MATCH));
            self.asm.store_part(W32, VM.at(layout::LAST_MATCH), RCX);
        }
    }

    /// Returns what is in RAX and RDX. The registers are empty.
    pub fn return_words(&mut self) {
        let has_own_list = matches!(self.op().instruction, Instruction::ReturnList { .. });
        if self.level.may_change_arguments || !has_own_list && survey::is_in_list(self.chunk(), self.level.index) {
            self.asm.compute_number(W32, Arithmetic::Or, RAX.into(), Words::UNUSUAL as i32);
        }
        if !self.is_linked() {
            return self.asm.jump(self.epilogue);
        }
        self.asm.set(RSI, self.level.index as u64);
        let end = *self.unlink.get_or_insert_with(|| self.asm.label());
        self.asm.jump(end);
    }

    /// Returns what a handler has left in the frame.
    pub fn return_from_frame(&mut self) {
        self.load_words(Val::slot(self.frame().at(layout::RESULT), Types::ALL), RAX, RDX);
        self.store_constant(self.frame().at(layout::RESULT), tag::UNDEF);
        self.asm.compare_number(W32, RAX, tag::HOLE as i32);
        self.unless(NotEqual, |this| this.asm.set(RAX, tag::HOLE | Words::UNUSUAL));
        self.return_words();
    }

    /// Emits all that surrounds the instructions, now that it is known what they need. Returns the entry for loops, and
    /// the offsets of the frames.
    pub fn finish_frame(&mut self) -> (Option<Label>, [usize; 2]) {
        let others = members(self.pool.used & 0xFFFF).map(Gpr).filter(|it| it.survives_calls());
        let saved: Vec<_> = [REGISTERS, VM, RBP].into_iter().chain(others).collect();
        let own_frame = if self.deepest > 0 {
            MOST_SCRATCH + self.deepest * layout::FRAME_SIZE
        } else {
            self.scratch_bytes.next_multiple_of(16)
        };
        let size = (own_frame + layout::FRAME_SIZE + if saved.len().is_multiple_of(2) { 8 } else { 0 }) as i32;
        self.state = State::default();
        if let Some(label) = self.unlink {
            self.asm.bind(label);
            self.leave_frame(own_frame);
        }
        self.asm.bind(self.epilogue);
        self.asm.add(W64, RSP, size);
        saved.iter().rev().for_each(|register| self.asm.pop(*register));
        self.asm.ret();
        self.emit_exits();

        let open = |this: &mut Self| {
            saved.iter().for_each(|register| this.asm.push(*register));
            this.asm.add(W64, RSP, -size);
            this.asm.load(VM, RDI);
            this.asm.address(REGISTERS, RAX.at(8 * VALUE));
        };
        let loop_entry = (!self.heads.is_empty()).then(|| {
            self.aside(|this| {
                this.asm.load(RAX, RSI.at(layout::REGISTERS));
                open(this);
                this.asm.load(RBP, RSI);
                this.asm.jump_through(RDX);
            })
        });
        if self.request.head.is_none() {
            let declined = self.aside(|this| {
                this.asm.set(RAX, handlers::INTERPRET as usize as u64);
                this.asm.jump_through(RAX);
            });
            self.asm.start_prologue();
            self.check_call(declined);
            open(self);
            self.asm.address(RBP, RSP.at(own_frame));
            self.asm.store(RBP.at(layout::CODE), RSI);
            self.asm.store(RBP.at(layout::FIRST_ARGUMENT), RDX);
            self.asm.store(RBP.at(layout::NEXT_ARGUMENT), RDX);
            self.asm.store_part(W8, RBP.at(layout::CONTEXT), RCX);
            self.store_word(RBP.at(layout::ARGUMENTS_END), RDI.at(layout::LIST_TOP).into());
        }
        (loop_entry, [own_frame, MOST_SCRATCH])
    }

    /// Leaves to the interpreter a call that needs more stack or a warning. RAX then has the first register.
    fn check_call(&mut self, declined: Label) {
        self.asm.load(RAX, RDI.at(layout::REGISTERS_TOP));
        self.asm.address(R11, RAX.at(self.register_count * VALUE));
        self.asm.compare(R11, RDI.at(layout::REGISTERS_END));
        self.asm.jump_if(Above, declined);
        self.asm.compare(RSP, RDI.at(layout::NATIVE_LIMIT));
        self.asm.jump_if(Below, declined);
        self.asm.compare_number(W32, RSI.at(Code::DEPTH_OFFSET), WARNED_DEPTH as i32);
        self.asm.jump_if(Equal, declined);
        if self.pushes_unchecked {
            self.asm.load(R11, RDI.at(layout::LIST_TOP));
            self.asm.compare(R11, RDI.at(layout::LIST_END));
            self.asm.jump_if(Above, declined);
        }
    }

    /// The end of a frame that is linked, from the instruction in RSI. The caller is told if a destructor or a signal handler is waiting.
    fn leave_frame(&mut self, own_frame: usize) {
        if !self.heads.is_empty() {
            // The interpreter ends a frame of its own.
            let handed_over = self.aside(|this| {
                this.asm.multiply_number(RSI, RSI, size_of::<keshi_bytecode::Op>() as i32);
                this.asm.set(RCX, this.chunk().code.as_ptr().expose_provenance() as u64);
                this.store_address(RBP.at(layout::PC), RCX.indexed(RSI, 1));
                this.asm.jump(this.epilogue);
            });
            self.asm.address(RCX, RSP.at(own_frame));
            self.asm.compare(RCX, RBP);
            self.asm.jump_if(NotEqual, handed_over);
        }
        let unusual = self.aside(|this| {
            this.asm.load(RCX, RDX);
            this.asm.load(RDX, RAX);
            this.asm.load(RDI, VM);
            this.asm.call(function!(handlers::leave_frame));
            this.asm.jump(this.epilogue);
        });
        self.unlink(unusual);
        self.test_attention(RCX);
        self.rarely(NotEqual, |this| this.asm.compute_number(W32, Arithmetic::Or, RAX.into(), Words::UNUSUAL as i32));
    }

    /// Each exit pushes its number, and then all save the registers for [`machine::leave`].
    fn emit_exits(&mut self) {
        let (common, labels) = (self.asm.label(), std::mem::take(&mut self.exit_labels));
        (0..3).for_each(|_| self.asm.step_aside());
        for same in labels.chunk_by(|one, other| one.1 == other.1) {
            same.iter().for_each(|(label, _)| self.asm.bind(*label));
            self.asm.push_number(same[0].1 as i32);
            self.asm.jump(common);
        }
        self.asm.bind(common);
        self.asm.add(W64, RSP, -8 * (SAVED_WORDS as i32 - 1));
        for number in members(self.pool.used | 1 << RAX.0 | 1 << REGISTERS.0 | 1 << RBP.0) {
            let slot = RSP.at(8 * usize::from(number));
            if number < 16 { self.asm.store(slot, Gpr(number)) } else { self.asm.store_float(slot, Xmm(number - 16)) }
        }
        self.pass(&[VM.into(), Argument::Number(self.request.version.expose_provenance() as u64), RSP.into()]);
        self.asm.call(function!(machine::leave));
        self.asm.add(W64, RSP, 8 * SAVED_WORDS as i32);
        self.asm.jump(self.epilogue);
        (0..3).for_each(|_| self.asm.step_back());
    }
}
