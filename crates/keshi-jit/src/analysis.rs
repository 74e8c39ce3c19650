//! What each register is known to hold, and which instructions are compiled on the strength of their feedback.

use keshi_bytecode::{Chunk, Field, Function, Instruction, Mode, Op, Operand, seen};
use keshi_ops::{Builtin, Family};
use keshi_runtime::{Value, tag};
use keshi_vm::BinaryOp;
use keshi_vm::machine::Request;

/// Cranelift's time grows faster than the code does, and so does the size of the states here.
const MOST_INSTRUCTIONS: usize = 2000;
const MOST_REGISTERS: u32 = 1000;
const TINY: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Type {
    Int,
    Float,
    /// Either of those. Its float variable holds it too, or NaN if that cannot do so exactly.
    Number,
    /// Anything that holds no count, and so can be overwritten.
    Plain,
    Any,
}

impl Type {
    fn join(self, other: Type) -> Type {
        match (self, other) {
            _ if self == other => self,
            (Type::Any, _) | (_, Type::Any) => Type::Any,
            (Type::Plain, _) | (_, Type::Plain) => Type::Plain,
            _ => Type::Number,
        }
    }

    fn of_tag(tag: u64) -> Type {
        match tag {
            tag::INT => Type::Int,
            tag::FLOAT => Type::Float,
            ..tag::STR => Type::Plain,
            _ => Type::Any,
        }
    }
}

pub type State = Vec<Type>;

/// The way by which control leaves an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    Next,
    Jump,
}

/// What is done with an operand whose slot holds a cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Cells {
    Leave,
    LookInside,
}

impl Cells {
    /// For an operand that is likely to have a cell only if it is a variable.
    pub fn of_variable(operand: Operand) -> Cells {
        if operand.is_temporary() { Cells::Leave } else { Cells::LookInside }
    }
}

/// How a guarded instruction takes its operands, and what it yields.
#[derive(Clone, Copy)]
pub struct Speculation {
    /// `Int`, or `Float` for either kind of number.
    pub operands: Type,
    pub result: Type,
    pub cells: Cells,
}

pub struct Analysis<'a> {
    pub request: &'a Request<'a>,
    pub chunk: &'a Chunk,
    /// What a loop's code checks when it is entered. A whole sub starts with plain registers.
    pub entry: State,
    /// For each instruction that starts a reachable block, the state there.
    pub starts: Vec<Option<State>>,
    is_start: Vec<bool>,
    /// Registers that are pushed as arguments some time before their call.
    escaped: Vec<Operand>,
}

impl<'a> Analysis<'a> {
    pub fn new(request: &'a Request<'a>) -> Option<Analysis<'a>> {
        let (chunk, range) = (&request.routine.chunk, request.range.start as usize..request.range.end as usize);
        if range.len() > MOST_INSTRUCTIONS || chunk.register_count > MOST_REGISTERS {
            return None;
        }
        let mut is_start = vec![false; chunk.code.len() + 1];
        let (mut escaped, mut is_used) = (Vec::new(), vec![false; chunk.register_count as usize]);
        for index in range.clone() {
            let instruction = &chunk.code[index].instruction;
            if let Some(target) = instruction.target() {
                is_start[target.0 as usize] = true;
                is_start[index + 1] = true;
            }
            if let Instruction::PushAliases { items } = instruction {
                escaped.extend(chunk.list(*items));
            }
            for_each_operand(chunk, instruction, |_, operand| {
                operand.as_register().into_iter().for_each(|register| is_used[register as usize] = true);
            });
        }
        is_start[range.start] = true;
        let at_entry = |(tag, is_used): (&u64, bool)| match Type::of_tag(*tag) {
            _ if !is_used || request.attempt > 1 => Type::Any,
            Type::Int | Type::Float if request.attempt > 0 => Type::Plain,
            known => known,
        };
        let entry: State = match &request.tags {
            Some(tags) => tags.iter().zip(is_used).map(at_entry).collect(),
            None => vec![Type::Plain; chunk.register_count as usize],
        };
        let mut analysis = Analysis { request, chunk, entry, starts: vec![None; chunk.code.len()], is_start, escaped };
        analysis.solve();
        // Checking more than the code goes on to assume would only make guards fail.
        analysis.entry = analysis.starts[range.start].clone().unwrap_or_default();
        Some(analysis)
    }

    /// For each register, whether it is ever known only to be a number.
    pub fn mixed_registers(&self) -> Vec<bool> {
        let is_mixed = |register: usize| self.starts.iter().flatten().any(|state| state[register] == Type::Number);
        (0..self.entry.len()).map(is_mixed).collect()
    }

    /// For each register, whether it is likely to hold a cell. Only the layout of the code depends on this.
    pub fn registers_with_cells(&self) -> Vec<bool> {
        let tags = self.request.tags.as_deref().unwrap_or_default();
        let mut gets_cell: Vec<_> = (0..self.entry.len()).map(|index| tags.get(index) == Some(&tag::CELL)).collect();
        for op in &self.chunk.code[self.request.range.start as usize..self.request.range.end as usize] {
            let operands: &[Operand] = match &op.instruction {
                Instruction::NextElement { private: false, variable: dst, .. }
                | Instruction::PreviousElement { variable: dst, .. }
                | Instruction::BindField { dst, .. }
                | Instruction::GlobalScalar { dst, .. } => std::slice::from_ref(dst),
                Instruction::Closure { index, .. } => &self.chunk.closures[*index as usize].captures,
                _ => &[],
            };
            operands
                .iter()
                .filter_map(|operand| operand.as_register())
                .for_each(|index| gets_cell[index as usize] = true);
        }
        gets_cell
    }

    /// Short code repays more inline paths than long code does.
    pub fn is_tiny(&self) -> bool {
        let code = &self.chunk.code[self.request.range.start as usize..self.request.range.end as usize];
        code.iter().filter(|op| !op.instruction.follows_taint()).nth(TINY).is_none()
    }

    /// Changes `state` for the registers that a call may give cells through its marked list.
    pub fn forget_escaped(&self, state: &mut State) {
        self.escaped.iter().for_each(|operand| self.write(operand.temporary(), Type::Any, state));
    }

    /// Whether the instruction is a `NoteTaint` for the next one, which nothing else leads to.
    pub fn notes_next(&self, index: usize) -> bool {
        let [this, next] = [index, index + 1].map(|index| self.chunk.origins[index].node);
        matches!(self.chunk.code[index].instruction, Instruction::NoteTaint { .. })
            && this == next
            && !self.ends_block(index)
    }

    pub fn is_inside(&self, index: usize) -> bool {
        self.request.range.contains(&(index as u32))
    }

    pub fn ends_block(&self, index: usize) -> bool {
        self.is_start[index + 1] || !self.is_inside(index + 1) || !self.chunk.code[index].instruction.falls_through()
    }

    fn solve(&mut self) {
        let first = self.request.range.start as usize;
        self.starts[first] = Some(self.entry.clone());
        let mut waiting = std::collections::BTreeSet::from([first]);
        while let Some(mut index) = waiting.pop_first() {
            let mut state = self.starts[index].clone().unwrap_or_default();
            while !self.ends_block(index) {
                self.transfer(&self.chunk.code[index], &mut state, Edge::Next);
                index += 1;
            }
            let op = &self.chunk.code[index];
            let jump = op.instruction.target().map(|target| (target.0 as usize, Edge::Jump));
            let onward = op.instruction.falls_through().then_some((index + 1, Edge::Next));
            for (next, edge) in jump.into_iter().chain(onward) {
                let mut after = state.clone();
                self.transfer(op, &mut after, edge);
                if let Some(known) = self.starts.get(next).and_then(Option::as_ref) {
                    after.iter_mut().zip(known).for_each(|(new, old)| *new = new.join(*old));
                }
                if self.is_inside(next) && self.starts[next].as_ref() != Some(&after) {
                    self.starts[next] = Some(after);
                    waiting.insert(next);
                }
            }
        }
    }

    pub fn constant(&self, operand: Operand) -> Option<&'a Value> {
        operand.is_constant().then(|| &self.request.routine.constants[operand.index() as usize])
    }

    pub fn type_of(&self, operand: Operand, state: &State) -> Type {
        match (operand.as_register(), self.constant(operand)) {
            (Some(register), _) => state[register as usize],
            (_, Some(constant)) => Type::of_tag(constant.tag()),
            _ => Type::Any,
        }
    }

    pub fn speculation(&self, op: &Op, state: &State) -> Option<Speculation> {
        use {BinaryOp as B, Function as F, Instruction as I, Type::*};
        let note = op.note.get();
        if !op.instruction.records_types() || !self.request.speculates || note & seen::OTHER != 0 {
            return None;
        }
        let (mut has_float, mut cells, mut is_numeric) = (false, note & seen::CELL != 0, true);
        let mut is_known = true;
        op.instruction.for_each_field(|field| {
            if let Field::Take(operand) | Field::Mut(operand) = field {
                is_known &= matches!(self.type_of(operand, state), Int | Number);
                has_float |= self.type_of(operand, state) == Float;
                cells |= operand.as_register().is_none() && !operand.is_constant();
                is_numeric &=
                    self.constant(operand).is_none_or(|value| matches!(value, Value::Int(_) | Value::Float(_)));
            }
        });
        let floats = has_float || note & seen::FLOAT != 0;
        let either = if floats { Float } else { Int };
        // Integers give an integer even where the work is done in floats. That costs a test in every operation that
        // follows, so a first attempt expects a float among operands of which it knows nothing.
        let kept = if floats && !has_float && (is_known || self.request.attempt > 0) { Number } else { either };
        let (operands, result) = match op.instruction {
            _ if !is_numeric => return None,
            I::Add { .. } | I::Subtract { .. } | I::Multiply { .. } => (either, kept),
            I::Divide { .. } | I::Unary { function: F::Sqrt, .. } => (Float, Float),
            I::JumpCompare { .. } => (either, Plain),
            I::Unary { function: F::Negate | F::Abs, .. } => (either, kept),
            I::Unary { function: F::Int, .. } => (either, Int),
            I::Binary { op: B::Compare, mode, .. } if !mode.has(Mode::INTEGER) => (either, Int),
            _ if floats => return None,
            I::Modulo { .. } | I::Step { .. } => (Int, Int),
            I::Binary { op: B::Add | B::Subtract | B::Multiply | B::Divide | B::Modulo, mode, .. }
                if mode.has(Mode::INTEGER) =>
            {
                (Int, Int)
            }
            I::Binary {
                op: B::BitAnd | B::BitOr | B::BitXor | B::NumericAnd | B::NumericOr | B::NumericXor, ..
            } => (Int, Int),
            I::Binary { op: B::ShiftLeft | B::ShiftRight | B::Compare, .. } => (Int, Int),
            _ => return None,
        };
        Some(Speculation { operands, result, cells: if cells { Cells::LookInside } else { Cells::Leave } })
    }

    /// Whether a range is compiled as a count through integers.
    pub fn counts(&self, instruction: &Instruction) -> bool {
        matches!(instruction, Instruction::NextInRange { variable, .. } if !variable.is_constant())
            && self.request.attempt < 2
    }

    /// What a passed guard says of an operand.
    pub fn refine(&self, operand: Operand, speculation: Speculation, state: &mut State) {
        let Some(known) = operand.as_register().map(|register| &mut state[register as usize]) else { return };
        *known = match *known {
            _ if operand.is_temporary() => Type::Plain,
            Type::Any if speculation.cells == Cells::LookInside => Type::Any,
            _ if speculation.operands == Type::Int => Type::Int,
            Type::Any => Type::Plain,
            other => other,
        };
    }

    /// A variable that may have a cell keeps it, whatever is assigned.
    pub fn write(&self, dst: Operand, value: Type, state: &mut State) {
        if let Some(known) = dst.as_register().map(|register| &mut state[register as usize])
            && (dst.is_temporary() || *known != Type::Any)
        {
            *known = value;
        }
    }

    /// Whether the instruction's handler may turn an integer operand into a [`Value::Floated`].
    fn may_float(&self, op: &Op) -> bool {
        use Instruction as I;
        match op.instruction {
            I::Add { .. } | I::Subtract { .. } | I::Multiply { .. } | I::Divide { .. } | I::JumpCompare { .. } => true,
            I::Binary { op, mode, .. } | I::Update { op, mode, .. } => {
                let is_comparison = op.family() == Family::NumericOrder;
                !mode.has(Mode::INTEGER) && (op.family() == Family::Arithmetic || is_comparison)
            }
            I::Unary { function, .. } => function == Function::Sqrt,
            I::Native { function, .. } => matches!(function, Builtin::Printf | Builtin::Sprintf),
            _ => false,
        }
    }

    /// Changes `state` as the instruction does, when it is left by `edge`.
    pub fn transfer(&self, op: &Op, state: &mut State, edge: Edge) {
        let speculation = self.speculation(op, state);
        let result = match op.instruction {
            Instruction::Clear { first, count } => return state[first as usize..][..count as usize].fill(Type::Plain),
            Instruction::NextInRange { state: counter, variable, .. } if self.counts(&op.instruction) => {
                state[counter.index() as usize..][..2].fill(Type::Int);
                return if edge == Edge::Jump {
                    self.write(variable.temporary(), Type::Int, state)
                };
            }
            Instruction::JumpIf { value, .. } | Instruction::JumpDefined { value, .. } if value.keeps_reference() => {
                return;
            }
            Instruction::Copy { src, .. } => self.type_of(src, state),
            Instruction::ArrayLength { .. } | Instruction::ArgumentCount { .. } => Type::Int,
            Instruction::Mark { .. } | Instruction::EnterScope { .. } => Type::Plain,
            Instruction::Unary { function: Function::Defined, .. } => Type::Plain,
            _ => speculation.map_or(Type::Any, |speculation| speculation.result),
        };
        let forget = |operand: Operand, state: &mut State| self.write(operand.temporary(), Type::Any, state);
        for_each_operand(self.chunk, &op.instruction, |role, operand| match (role, speculation) {
            (Role::Take | Role::Change, Some(speculation)) => self.refine(operand, speculation, state),
            (Role::Take, None) if operand.is_temporary() => self.write(operand, Type::Plain, state),
            (Role::Take, None)
                if matches!(self.type_of(operand, state), Type::Int | Type::Number) && self.may_float(op) =>
            {
                self.write(operand, Type::Plain, state)
            }
            // An undefined variable may be vivified.
            (Role::Read, _) if operand.is_raw() || self.type_of(operand, state) == Type::Plain => {
                forget(operand, state)
            }
            (Role::Change, None) => forget(operand, state),
            _ => {}
        });
        match op.instruction {
            Instruction::Call { mark, .. } | Instruction::CallMethod { mark, .. } if !mark.is_none() => {
                self.forget_escaped(state);
            }
            Instruction::Closure { index, .. } => {
                self.chunk.closures[index as usize].captures.iter().for_each(|operand| forget(*operand, state));
            }
            Instruction::EvalString { .. } => state.fill(Type::Any),
            // Under `use re 'eval'`, a block in the pattern's text may capture any variable.
            Instruction::PreparePattern { site, .. } if self.chunk.patterns[site as usize].eval_site.is_some() => {
                state.fill(Type::Any)
            }
            _ => {}
        }
        for_each_operand(self.chunk, &op.instruction, |role, operand| {
            if role == Role::Write {
                self.write(operand, result, state);
            }
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Read,
    Take,
    Change,
    Write,
}

fn for_each_operand(chunk: &Chunk, instruction: &Instruction, mut visit: impl FnMut(Role, Operand)) {
    instruction.for_each_field(|field| {
        let (role, operands) = match &field {
            Field::In(operand) => (Role::Read, std::slice::from_ref(operand)),
            Field::Take(operand) => (Role::Take, std::slice::from_ref(operand)),
            Field::Mut(operand) => (Role::Change, std::slice::from_ref(operand)),
            Field::Out(operand) => (Role::Write, std::slice::from_ref(operand)),
            Field::Pair(operand) => (Role::Change, &[*operand, operand.following()][..]),
            Field::Items(list) => (Role::Take, chunk.list(*list)),
            Field::Aliases(list) => (Role::Change, chunk.list(*list)),
            Field::Targets(list) => (Role::Write, chunk.list(*list)),
            // Marking a result changes no type that is known.
            Field::Slots(_) | Field::Label(_) | Field::Other(_) => return,
        };
        operands.iter().filter(|operand| !operand.is_none()).for_each(|operand| visit(role, *operand));
    });
}
