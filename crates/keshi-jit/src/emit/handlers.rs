//! Calling Rust: plain functions, which leave the state as it is, and the interpreter's handlers, which need it flushed.

use super::registers::members;
use crate::prelude::*;
use crate::survey;
use keshi_bytecode::{Field, Lvalue};
use keshi_vm::machine::handlers::{self, status};

/// The address of a function.
macro_rules! function {
    ($path:path) => {
        $path as *const () as usize
    };
}
pub(crate) use function;

#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    Number(u64),
    Load(Location),
    Address(Memory),
}

impl From<Gpr> for Argument {
    fn from(register: Gpr) -> Argument {
        Argument::Load(register.into())
    }
}

impl Argument {
    pub fn pointer<T: ?Sized>(to: &T) -> Argument {
        Argument::Number(std::ptr::from_ref(to).expose_provenance() as u64)
    }

    /// The one register that it is made from.
    fn source(&mut self) -> Option<&mut Gpr> {
        match self {
            Argument::Number(_) => None,
            Argument::Load(Location::Gpr(register)) => Some(register),
            Argument::Load(Location::Memory(memory)) | Argument::Address(memory) => Some(&mut memory.base),
        }
    }

    fn uses(mut self, register: Gpr) -> bool {
        self.source().is_some_and(|source| *source == register)
    }
}

impl Translator<'_> {
    /// Fills registers as if all at once.
    pub fn shuffle(&mut self, mut moves: Vec<(Gpr, Argument)>) {
        moves.retain(|(to, from)| *from != (*to).into());
        while let Some(&(blocked, _)) = moves.first() {
            let is_ready = |(to, _): &(Gpr, Argument)| moves.iter().all(|other| other.0 == *to || !other.1.uses(*to));
            let Some(ready) = moves.iter().position(is_ready) else {
                self.asm.load(RAX, blocked);
                moves.iter_mut().filter_map(|it| it.1.source()).filter(|it| **it == blocked).for_each(|it| *it = RAX);
                continue;
            };
            match moves.remove(ready) {
                (to, Argument::Number(number)) => self.asm.set(to, number),
                (to, Argument::Load(from)) => self.asm.load(to, from),
                (to, Argument::Address(of)) => self.asm.address(to, of),
            }
        }
    }

    /// No argument is in RAX.
    pub fn pass(&mut self, arguments: &[Argument]) {
        self.shuffle(ARGUMENTS.into_iter().zip(arguments.iter().copied()).collect());
    }

    /// Calls a function that runs no Perl code. Whatever is held or locked survives.
    pub fn call_plain(&mut self, function: usize, arguments: &[Argument]) {
        let busy = self.busy();
        let (gprs, floats) = (members(busy & 0xFFFF).map(Gpr), members(busy >> 16).map(Xmm));
        let pushed = 8 * gprs.clone().count() as i32;
        let room = (pushed as u32 + 8 * floats.clone().count() as u32).next_multiple_of(16) as i32 - pushed;
        let saved = || floats.clone().zip((0..).step_by(8).map(|offset| RSP.plus(offset)));
        gprs.clone().for_each(|gpr| self.asm.push(gpr));
        if room != 0 {
            self.asm.add(W64, RSP, -room);
        }
        saved().for_each(|(xmm, slot)| self.asm.store_float(slot, xmm));
        let moved = |argument: &Argument| match *argument {
            Argument::Address(memory) if memory.base == RSP => Argument::Address(memory.plus(pushed + room)),
            other => other,
        };
        self.shuffle(ARGUMENTS.into_iter().zip(arguments.iter().map(moved)).collect());
        self.asm.call(function);
        saved().for_each(|(xmm, slot)| self.asm.load_float(xmm, slot));
        if room != 0 {
            self.asm.add(W64, RSP, room);
        }
        members((busy as u16).reverse_bits().into()).for_each(|from_top| self.asm.pop(Gpr(15 - from_top)));
    }

    /// The same, where the instruction has no more use for what it has locked, but for its target.
    pub fn call_for(&mut self, target: Target, function: usize, arguments: &[Argument]) {
        self.pool.locked &= if let Target::Slot(memory, _) = target { 1 << memory.base.0 } else { 0 };
        self.call_plain(function, arguments);
    }

    /// Memory on the native stack, for this instruction.
    pub fn scratch(&mut self, bytes: usize) -> Memory {
        self.scratch_bytes = self.scratch_bytes.max(bytes);
        RSP.at(0)
    }

    /// The exit for what a handler throws, once the state is flushed.
    pub fn thrown(&mut self) -> Label {
        self.level.thrown.unwrap_or_else(|| {
            let label = self.asm.label();
            self.bind_exit(label, Reason::Thrown, 0);
            *self.level.thrown.insert(label)
        })
    }

    /// Has the interpreter's handler run the instruction.
    pub fn call_handler(&mut self) {
        let (op, instruction) = (self.op(), self.op().instruction);
        let returns = matches!(instruction, Instruction::Return { .. } | Instruction::ReturnList { .. });
        if returns && !self.callers.is_empty() {
            return self.fail();
        }
        self.handled.push(instruction.name());
        self.flush();
        self.pass(&[VM.into(), Argument::pointer(op)]);
        self.asm.call(handlers::of(&instruction) as usize);
        let thrown = self.thrown();
        self.note_effects();
        match instruction.target() {
            _ if returns => {
                self.asm.compare_number(W64, RAX, status::RETURN as i32);
                self.asm.jump_if(NotEqual, thrown);
                self.return_from_frame();
            }
            Some(target) => {
                self.asm.compare_number(W64, RAX, status::JUMP as i32);
                self.asm.jump_if(Above, thrown);
                match instruction.falls_through() {
                    true => self.decide(Outlet::Jump(true, target.0 as usize), &[], |this, test| {
                        test.end(&mut this.asm, Equal)
                    }),
                    false => self.next = Some(target.0 as usize),
                }
            }
            None if instruction.falls_through() => {
                self.asm.test(RAX);
                self.asm.jump_if(NotEqual, thrown);
            }
            None => self.asm.jump(thrown),
        }
    }

    /// Forgets what any Perl code might have changed.
    pub fn note_code_run(&mut self) {
        self.state.is_untainted = false;
        // Using a string as a number marks it, wherever it came from.
        const { assert!(tag::NUMIFIED == tag::STR + 1) };
        self.state.types.iter_mut().for_each(|types| types.0 |= (types.0 & Types::STR.0) << 1);
    }

    pub fn set_types(&mut self, operand: Operand, change: impl FnOnce(Types) -> Types) {
        if let Some(register) = self.register(operand) {
            self.state.types[usize::from(register)] = change(self.state.types(register));
        }
    }

    /// Changes the state as the instruction's handler may have.
    fn note_effects(&mut self) {
        use Instruction::*;
        let (chunk, instruction) = (self.chunk(), self.op().instruction);
        self.note_code_run();
        let mut may_free = false;
        instruction.for_each_field(|field| {
            for &operand in chunk.operands_of(&field) {
                // An overloaded operator whose method assigns to `$_[0]` gives the variable a cell.
                let is_read = matches!(field, Field::Take(_) | Field::Items(_) | Field::In(_))
                    && !operand.is_raw()
                    && !operand.is_temporary();
                self.set_types(
                    operand,
                    |old| if is_read && old.meets(Types::REFERENCE) { old | Types::CELL } else { old },
                );
                self.set_types(operand, |old| match field {
                    Field::Take(_) | Field::Items(_) if operand.is_temporary() => {
                        may_free |= old.meets(Types::OBJECT);
                        let is_kept =
                            operand.keeps_reference() && matches!(instruction, JumpIf { .. } | JumpDefined { .. });
                        if is_kept { old | Types::UNDEF } else { Types::UNCOUNTED }
                    }
                    Field::Take(_) | Field::Items(_) if old.meets(Types::INT) => old | Types::of(tag::FLOATED),
                    Field::Take(_) | Field::Items(_) | Field::Out(_) | Field::Targets(_) => old,
                    Field::Slots(_) if !matches!(instruction, SpreadTaint { .. }) => old,
                    // An undefined variable may be vivified, and a raw mark keeps objects.
                    Field::In(_)
                        if old.is_within(Types::REFERENCE) && operand.is_raw()
                            || !operand.is_raw() && !old.meets(Types::UNDEF) =>
                    {
                        old
                    }
                    _ => Types::ALL,
                });
            }
            if let Field::Pair(first) = field {
                self.set_types(first.following(), |_| Types::ALL);
            }
        });
        let is_plain = match instruction {
            Call { lvalue, .. } | CallMethod { lvalue, .. } => lvalue == Lvalue::No,
            Concat { .. }
            | Substring { .. }
            | Unary { .. }
            | Match { .. }
            | MakeArray { .. }
            | MakeHash { .. }
            | Capture { .. } => true,
            _ => false,
        };
        instruction.for_each_field(|field| {
            for &operand in
                chunk.operands_of(&field).iter().filter(|_| matches!(field, Field::Out(_) | Field::Targets(_)))
            {
                self.set_types(operand, |old| match field {
                    Field::Targets(_) if operand.is_raw() => old,
                    _ if is_plain && (operand.is_temporary() || !old.meets(Types::CELL)) => Types::PLAIN,
                    _ => Types::ALL,
                });
            }
        });
        let mut forget = |operand: Operand| self.set_types(operand, |_| Types::ALL);
        let everything = (0..chunk.register_count).map(Operand::register);
        match instruction {
            Closure { index, .. } => chunk.closures[index as usize].captures.iter().copied().for_each(forget),
            // Under `use re 'eval'`, a block in the pattern's text may capture any variable.
            PreparePattern { site, .. } if chunk.patterns[site as usize].eval_site.is_some() => {
                everything.for_each(forget)
            }
            EvalString { .. } => everything.for_each(forget),
            Call { mark, .. } | CallMethod { mark, .. } if !mark.is_none() => {
                forget(mark);
                let pushed = survey::pushed_aliases(chunk, self.level.index, mark);
                pushed.for_each(|operand| self.set_types(operand, |_| Types::ALL));
            }
            // `%n` assigns to its argument.
            Native { function: keshi_vm::Builtin::Sprintf | keshi_vm::Builtin::Printf, items, .. } => {
                chunk.list(items).iter().for_each(|item| self.set_types(*item, |old| old | Types::INT))
            }
            Clear { first, count } => {
                (first..first + count).for_each(|it| self.set_types(Operand::register(it), |_| Types::UNCOUNTED))
            }
            _ => {}
        }
        let polls =
            matches!(instruction, Call { .. } | CallMethod { .. } | Native { .. } | Clear { .. } | Repeat { .. });
        self.state.may_be_due = !polls && (self.state.may_be_due || may_free || survey::may_free_unseen(&instruction));
    }
}
