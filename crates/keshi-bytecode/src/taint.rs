//! Adds to a finished chunk the instructions that follow taint, so that code without `-T` has no trace of it.
//!
//! As in perl, reading a tainted value taints the rest of its statement, until an assignment, a match or the return
//! of a sub clears that. Which instructions go around each of the others follows from its [`Spread`].

use crate::Instruction::*;
use crate::*;
use keshi_ops::{Builtin, Taint};

/// What an instruction does with taint: the last column of the table.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Spread {
    /// All that it writes is tainted if an operand is, or its statement. This is the default.
    Computes,
    /// The same for what it changes in place, but its statement does not count.
    Steps,
    /// Each value keeps its own mark.
    Moves,
    /// The same, but a tainted operand, such as a key or a condition, taints the statement.
    Selects,
    /// It moves values, and clears the statement.
    Assigns,
    /// The statement is then tainted only if the result is.
    Calls,
    /// Its handler has rules of its own.
    Own,
    /// The same, and it clears the statement.
    Matches,
}

/// What a `NoteTaint` says of the instruction after it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Noting {
    /// A tainted operand taints only the statement.
    Statement,
    /// It also taints the instruction, which otherwise starts clean.
    Operands,
    /// The instruction is tainted if its statement is.
    Both,
}

impl Instruction {
    /// Its column of the table, unless the row of its operator says otherwise.
    pub fn spread(&self) -> Spread {
        match *self {
            Update { mode, .. } if mode.has(Mode::STEP) => Spread::Steps,
            Binary { op, .. } if op.taint == Taint::HandsOn => Spread::Moves,
            _ => self.listed_spread(),
        }
    }

    pub fn follows_taint(&self) -> bool {
        matches!(self, NoteTaint { .. } | SpreadTaint { .. } | ForgetTaint {})
    }

    /// Whether it neither looks at taint nor fails, so that a statement may as well start after it.
    fn is_tidying(&self) -> bool {
        matches!(self, Clear { .. } | LeaveScope { .. } | Jump { .. } | Repeat { .. })
    }
}

/// At each instruction, the registers below its entry in `first_temporaries` are variables.
pub(crate) fn follow_taint(chunk: &mut Chunk, first_temporaries: &[u32]) {
    let starts = statement_starts(chunk);
    let is_needed = statement_taint_needs(chunk, &starts);
    let (code, origins) = (std::mem::take(&mut chunk.code), std::mem::take(&mut chunk.origins));
    // Where the instructions for each old one start, and where it is itself.
    let (mut firsts, mut moved) = (Vec::new(), Vec::new());
    for (index, (op, origin)) in code.iter().zip(origins).enumerate() {
        let mut instruction = op.instruction;
        if let ReadLine { dst, handle } = instruction {
            let (function, items) = (Builtin::Readline, add_list(chunk, &[handle]));
            instruction = Native { context: Context::Scalar, function, dst, mark: Operand::NONE, items };
        }
        let matters = successors(&code, index).any(|next| is_needed[next]);
        let mut group = Vec::from_iter(starts[index].then_some(ForgetTaint {}));
        group.extend(before(chunk, &instruction, matters));
        firsts.push(chunk.code.len() as u32);
        moved.push((chunk.code.len() + group.len()) as u32);
        group.push(instruction);
        let writes = operands(chunk, &instruction, |field| matches!(field, Field::Out(_)));
        let is_assigned =
            |it: &Operand| !it.is_temporary() || it.as_register().is_some_and(|it| it < first_temporaries[index]);
        match instruction.spread() {
            spread @ (Spread::Computes | Spread::Steps) => {
                let results = operands(chunk, &instruction, |field| {
                    matches!(field, Field::Mut(_)) || spread == Spread::Computes && matches!(field, Field::Out(_))
                });
                assert!(instruction.target().is_none(), "an instruction that jumps must say what it does with taint");
                group.push(SpreadTaint { results: add_list(chunk, &results) });
            }
            spread if matters && (spread == Spread::Calls || writes.iter().any(is_assigned)) => {
                group.extend([
                    ForgetTaint {},
                    NoteTaint { noting: Noting::Statement, operands: add_list(chunk, &writes) },
                ]);
            }
            _ => {}
        }
        chunk.origins.extend(group.iter().map(|_| origin));
        chunk.code.extend(group.into_iter().map(|instruction| Op { instruction, note: 0.into() }));
    }
    firsts.push(chunk.code.len() as u32);
    chunk.for_each_label(|label| label.0 = firsts[label.0 as usize]);
    for region in &mut chunk.regions {
        (region.start, region.end) = (firsts[region.start as usize], firsts[region.end as usize]);
    }
    chunk.void_operators.iter_mut().for_each(|index| *index = moved[*index as usize]);
}

/// The `NoteTaint` that an instruction needs. `matters` says whether the rest of its statement looks at taint.
fn before(chunk: &mut Chunk, instruction: &Instruction, matters: bool) -> Option<Instruction> {
    let mut read = operands(chunk, instruction, |it| matches!(it, Field::Take(_) | Field::Mut(_) | Field::Items(_)));
    let noting = match instruction.spread() {
        Spread::Computes => Noting::Both,
        Spread::Steps | Spread::Calls => Noting::Operands,
        Spread::Selects if matters && !read.is_empty() => Noting::Statement,
        // A built-in function is called through a wrapper, which knows its row.
        Spread::Own | Spread::Matches if !matches!(instruction, Native { .. }) => {
            read.clear();
            Noting::Operands
        }
        _ => return None,
    };
    Some(NoteTaint { noting, operands: add_list(chunk, &read) })
}

/// The operands in the fields that `is_wanted` picks, but for the constants that cannot be tainted.
fn operands(chunk: &Chunk, instruction: &Instruction, is_wanted: impl Fn(&Field) -> bool) -> Vec<Operand> {
    let mut found = Vec::new();
    instruction.for_each_field(|field| found.extend(chunk.operands_of(&field).iter().filter(|_| is_wanted(&field))));
    found.retain(|operand: &Operand| match operand.is_constant() {
        true => matches!(chunk.constants[operand.index() as usize], Constant::Value(_)),
        false => !operand.is_none(),
    });
    found
}

fn add_list(chunk: &mut Chunk, operands: &[Operand]) -> List {
    // Only `Append` can have more, and its parts are converted, which notes their taint too.
    let operands = &operands[..operands.len().min(List::MAX_LENGTH)];
    chunk.operands.extend_from_slice(operands);
    List::new(chunk.operands.len() - operands.len(), operands.len())
}

fn successors(code: &[Op], index: usize) -> impl Iterator<Item = usize> {
    let instruction = code[index].instruction;
    instruction.target().map(|it| it.0 as usize).into_iter().chain(instruction.falls_through().then_some(index + 1))
}

/// For each instruction, whether the statement's taint is cleared before it.
fn statement_starts(chunk: &mut Chunk) -> Vec<bool> {
    let mut starts = vec![false; chunk.code.len()];
    starts[0] = true;
    chunk.for_each_landing(|label| starts[label.0 as usize] = true);
    for (index, op) in chunk.code.iter().enumerate() {
        let clears = matches!(op.instruction.spread(), Spread::Assigns | Spread::Matches);
        for next in successors(&chunk.code, index) {
            starts[next] |= clears || next <= index || chunk.origins[next].place != chunk.origins[index].place;
        }
    }
    for (index, op) in chunk.code.iter().enumerate() {
        if op.instruction.is_tidying() && starts[index] && successors(&chunk.code, index).all(|next| next > index) {
            starts[index] = false;
            successors(&chunk.code, index).for_each(|next| starts[next] = true);
        }
    }
    starts
}

/// For each instruction, whether it or the rest of its statement depends on the taint that the statement has so far.
fn statement_taint_needs(chunk: &Chunk, starts: &[bool]) -> Vec<bool> {
    let mut is_needed = vec![false; chunk.code.len()];
    // A jump backwards always starts a statement, so one pass is enough.
    for (index, op) in chunk.code.iter().enumerate().rev() {
        let looks =
            op.instruction.spread() == Spread::Computes || matches!(op.instruction, Native { .. } | EvalString { .. });
        is_needed[index] = !starts[index] && (looks || successors(&chunk.code, index).any(|next| is_needed[next]));
    }
    is_needed
}
