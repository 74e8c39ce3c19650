//! Questions about a run of bytecode that must be answered before it is translated.

use crate::prelude::*;
use keshi_bytecode::{Access, Chunk, Field, RegionKind};
use keshi_vm::machine::Profile;
use std::collections::BTreeMap;

/// For the head of each loop that has come round, the last instruction that jumps back to it.
pub fn loops(chunk: &Chunk, is_reached: impl Fn(usize) -> bool) -> BTreeMap<usize, usize> {
    let jump_back = |index: usize| Some((chunk.code[index].instruction.target()?.0 as usize, index));
    let jumps = (0..chunk.code.len()).filter(|index| is_reached(*index)).filter_map(jump_back);
    jumps.filter(|(head, end)| head <= end).collect()
}

/// What a loop does with one register.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// How often it has been named.
    pub weight: u32,
    /// Its value at the head is wanted.
    pub is_live: bool,
    pub is_written: bool,
}

/// A captured variable, or the glob of a package scalar, that has always been of one kind.
pub struct Outside {
    pub operand: Operand,
    pub weight: u32,
    pub seen: Seen,
}

pub struct LoopUsage {
    pub registers: Vec<Usage>,
    pub outside: Vec<Outside>,
}

pub fn usage(chunk: &Chunk, profile: &Profile, range: std::ops::RangeInclusive<usize>) -> LoopUsage {
    LoopUsage {
        registers: register_usage(chunk, profile, range.clone()),
        outside: outside_usage(chunk, profile, range),
    }
}

fn outside_usage(chunk: &Chunk, profile: &Profile, range: std::ops::RangeInclusive<usize>) -> Vec<Outside> {
    let (mut all, passes) = (Vec::<Outside>::new(), profile.sites[*range.start()].visits());
    for (index, site) in range.map(|index| (index, &profile.sites[index])).filter(|(_, site)| site.visits() > 0) {
        let mut note =
            |operand: Operand, seen: Seen| match all.iter_mut().find(|known| known.operand.same_slot(operand)) {
                Some(known) => (known.weight, known.seen) = (known.weight + site.visits(), Seen(known.seen.0 | seen.0)),
                None => all.push(Outside { operand, weight: site.visits(), seen }),
            };
        match &chunk.code[index].instruction {
            Instruction::GlobalValue { glob, .. } | Instruction::GlobalScalar { glob, .. } => {
                note(*glob, site.element())
            }
            other => other.for_each_field(|field| {
                let captures = chunk
                    .operands_of(&field)
                    .iter()
                    .filter(|it| it.table() == keshi_bytecode::Table::Captures as usize);
                captures.for_each(|operand| note(*operand, profile.operand(index, *operand).0));
            }),
        }
    }
    all.retain(|it| 2 * it.weight > passes && [Types::CELL, Types::ARRAY, Types::HASH].contains(&it.seen.slot_types()));
    all
}

fn register_usage(chunk: &Chunk, profile: &Profile, range: std::ops::RangeInclusive<usize>) -> Vec<Usage> {
    let mut all = vec![Usage::default(); chunk.register_count as usize];
    for (index, visits) in range.map(|index| (index, profile.sites[index].visits())).filter(|(_, visits)| *visits > 0) {
        let mut note = |operand: Operand, reads: bool, writes: bool| {
            if let Some(usage) = operand.as_register().map(|register| &mut all[register as usize]) {
                usage.is_live |= reads && usage.weight == 0;
                usage.is_written |= writes;
                usage.weight += visits;
            }
        };
        let instruction = &chunk.code[index].instruction;
        match *instruction {
            Instruction::Clear { first, count } => {
                (first..first + count).for_each(|it| note(Operand::register(it), false, true))
            }
            Instruction::NextInRange { state, variable, .. } => {
                [(state, true, true), (variable, false, true)]
                    .into_iter()
                    .for_each(|(it, reads, writes)| note(it, reads, writes));
                // The end is only compared with, which can be done from memory.
                if let Some(end) = all.get_mut(state.index() as usize + 1).filter(|end| end.weight == 0) {
                    *end = Usage { weight: 1, is_live: true, is_written: false };
                }
            }
            Instruction::NextElement { private: false, state, variable, .. }
            | Instruction::PreviousElement { state, variable, .. } => {
                note(variable, false, true);
                // The step works on these in the frame.
                all[state.index() as usize..][..2].fill(Usage { weight: 1, is_live: true, is_written: true });
            }
            _ => [false, true].into_iter().for_each(|results| {
                instruction.for_each_field(|field| {
                    let is_result = matches!(field, Field::Out(_) | Field::Targets(_));
                    for &operand in chunk.operands_of(&field).iter().filter(|_| is_result == results) {
                        let starts = matches!(instruction, Instruction::StartRange { .. });
                        match field {
                            Field::Pair(_) => {
                                [operand, operand.following()].into_iter().for_each(|it| note(it, !starts, true))
                            }
                            Field::Mut(_) => note(operand, true, true),
                            _ => note(operand, !is_result || !operand.is_temporary(), is_result),
                        }
                    }
                })
            }),
        }
    }
    all
}

/// Whether it may leave something in the undo log for the end of the call to undo.
pub fn may_localise(instruction: &Instruction) -> bool {
    use Instruction::*;
    match instruction {
        Native { function, .. } => function.effects == keshi_ops::Effects::Scope,
        Element { access, .. } | Slice { access, .. } => matches!(access, Access::Local | Access::DeleteLocal),
        _ => matches!(instruction, LocalGlobal { .. } | SaveScalar { .. } | StartWalk { .. }),
    }
}

/// Whether it may put something counted in an argument's place on the list stack.
pub fn may_change_arguments(instruction: &Instruction) -> bool {
    use Instruction::*;
    matches!(instruction, ArgumentCell { .. } | ArgumentAlias { .. } | PushArguments { alias: true })
}

/// Whether a list is being built, which would be left on the list stack by a return from here.
pub fn is_in_list(chunk: &Chunk, index: usize) -> bool {
    chunk.regions_at(index).any(|region| matches!(region.kind, RegionKind::List(_)))
}

/// For an instruction that returns, whether that is with at most one value, and no list left behind.
pub fn is_simple_return(chunk: &Chunk, index: usize) -> Option<bool> {
    match chunk.code[index].instruction {
        Instruction::Return { .. } => Some(!is_in_list(chunk, index)),
        Instruction::ReturnList { mark, items, .. } => {
            Some(mark.is_none() && items.range().len() <= 1 && !is_in_list(chunk, index))
        }
        _ => None,
    }
}

/// The registers that were pushed as arguments, before the call that has this mark.
pub fn pushed_aliases(chunk: &Chunk, index: usize, mark: Operand) -> impl Iterator<Item = Operand> {
    let region = chunk.regions_at(index).find(|it| matches!(it.kind, RegionKind::List(own) if own.same_slot(mark)));
    chunk.code[region.map_or(0, |region| region.start as usize)..index].iter().flat_map(|op| match op.instruction {
        Instruction::PushAliases { items } => chunk.list(items).iter().copied(),
        _ => [].iter().copied(),
    })
}

/// A guess at whether it will be compiled without its handler. Calls are left to the caller to judge.
pub fn is_light(instruction: &Instruction, site: &Site) -> bool {
    use Instruction::*;
    let is_light = match instruction {
        Copy { .. } | Bind { .. } | Clear { .. } | NewContainer { .. } | GlobalScalar { .. } | GlobalValue { .. } => {
            true
        }
        Deref { .. }
        | BindField { .. }
        | Add { .. }
        | Subtract { .. }
        | Multiply { .. }
        | Divide { .. }
        | Modulo { .. } => true,
        Binary { .. }
        | Unary { .. }
        | Step { .. }
        | Concat { .. }
        | Append { .. }
        | Substring { .. }
        | Vacate { .. } => true,
        Jump { .. } | JumpIf { .. } | JumpDefined { .. } | JumpCompare { .. } | JumpEqual { .. } | Repeat { .. } => {
            true
        }
        StartRange { .. } | NextInRange { .. } | NextElement { .. } | PreviousElement { .. } => true,
        ArrayGet { .. } | HashGet { .. } | FieldGet { .. } | ArraySet { .. } | HashSet { .. } | FieldSet { .. } => true,
        Update { .. } | ElementArgument { .. } | ArrayLength { .. } | ArrayRemove { .. } | UnpackArray { .. } => true,
        Argument { .. }
        | ArgumentCount { .. }
        | ShiftArgument { .. }
        | UnpackArguments { .. }
        | CheckSignature { .. } => true,
        Capture { .. } | Promote { .. } | Return { .. } | EnterScope { .. } | LeaveScope { .. } => true,
        Element { access, .. } => *access == Access::Exists,
        ArrayPush { mark, .. } | MakeArray { mark, .. } | MakeHash { mark, .. } | ReturnList { mark, .. } => {
            mark.is_none()
        }
        _ => instruction.follows_taint(),
    };
    is_light && !site.has(Site::UNUSUAL) && !site.is_unruly()
}

/// Whether its handler may free an object that is no operand of its own, and leave the poll to a later instruction.
pub fn may_free_unseen(instruction: &Instruction) -> bool {
    use Instruction::*;
    matches!(
        instruction,
        Unpack { .. } | UnpackArguments { .. } | UnpackArray { .. } | AssignList { .. } | MakeHash { .. }
    ) || matches!(instruction, PopLast { .. } | ListSlice { .. } | Slice { .. } | Element { .. } | ArrayRemove { .. })
        || matches!(
            instruction,
            NextElement { .. } | PreviousElement { .. } | ShiftArgument { .. } | PreparePattern { .. }
        )
}

/// Whether a call of it may end with another last match, or with more in the undo log.
pub fn has_dynamic_state(chunk: &Chunk) -> bool {
    let matches = |instruction: &Instruction| {
        matches!(instruction, Instruction::Binary { op: BinaryOp::Smartmatch, .. } | Instruction::EvalString { .. })
    };
    !chunk.patterns.is_empty() || chunk.code.iter().any(|op| may_localise(&op.instruction) || matches(&op.instruction))
}
