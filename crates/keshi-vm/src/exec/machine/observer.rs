//! The tier between the interpreter and machine code. It runs the same handlers, and notes what each one meets.

use super::feedback::{Arrivals, Profile, Seen, Site, Types};
use super::handlers::{self, status};
use crate::base::{Body, Context, Result, Routine, Slot, Vm, Window};
use crate::exec::ops::{Flow, passed, plain_index, with_key};
use keshi_bytecode::{Access, Instruction, Label, Lvalue, Operand};
use keshi_runtime::{Code, Value, flag};
use keshi_syntax::tree::Sigil;

/// Runs from `start` until the routine returns, throws or comes round a loop that has machine code.
#[inline(never)]
pub(crate) fn observe(vm: &mut Vm, at: Window, start: Label) -> Result<Flow> {
    /// An instruction that has run this often is well known, and is looked at only now and then.
    const KNOWN: u32 = 24;
    /// After this many such in a row, whatever made machine code leave is behind.
    const CALM: u32 = 10;
    if vm.recorder.is_some() {
        return vm.follow(at, start);
    }
    let (routine, mut index) = (at.routine(), start.0 as usize);
    let (chunk, profile) = (&routine.chunk, routine.tiers.start_profile(&routine.chunk));
    let (mut calm, mut previous, mut is_first_pass) = (0, index, None);
    // A loop earns its machine code only by passes that are observed to their end.
    let is_earning = profile.sites[index].has(Site::HEAD) && routine.tiers.wants_code_at(start);
    loop {
        let (op, site) = (&chunk.code[index], &profile.sites[index]);
        if calm == CALM && !is_earning && routine.tiers.is_compiled() {
            return Ok(Flow::Jump(Label(index as u32)));
        }
        let (operands, written) = profile.visit(chunk, index);
        calm = if site.visits() > KNOWN { calm + 1 } else { 0 };
        let looks = calm <= CALM || profile.work.get() % 7 == 0;
        let mut is_news = false;
        if looks {
            is_news = site.has(Site::HEAD) && note_registers(at, profile, index, is_first_pass);
            for sighting in &mut profile.sightings.borrow_mut()[operands.clone()] {
                is_news |= sighting.before.add(Seen::of(at.raw(sighting.operand)));
            }
            is_news |= note_more(vm, at, profile, index);
        }
        // SAFETY: the frame is the innermost, and the instruction is one of its own.
        let ending = unsafe { handlers::of(&op.instruction)(vm, op) };
        if looks && ending <= status::JUMP {
            for sighting in &mut profile.sightings.borrow_mut()[operands][..written] {
                is_news |= sighting.after.add(Seen::of(at.raw(sighting.operand)));
            }
        }
        if is_news {
            vm.note_news(site);
            calm = 0;
        }
        let next = match ending {
            status::NEXT => index + 1,
            status::JUMP => op.instruction.target().map_or(index + 1, |target| target.0 as usize),
            status::RETURN => return Ok(Flow::Return),
            // SAFETY: any other status is a box.
            _ => return Err(unsafe { super::thrown(ending) }),
        };
        // A `foreach` is entered by a jump to its end.
        is_first_pass = Some(next > index || previous < next);
        if next <= index {
            profile.sites[next].flag(Site::HEAD);
            if vm.warm_loop(routine, Label(next as u32)) && (is_first_pass == Some(false) || !looks) {
                return Ok(Flow::Repeat(Label(next as u32)));
            }
        }
        if !op.instruction.follows_taint() {
            previous = index;
        }
        index = next;
    }
}

/// Where the observer has only just taken over, it cannot tell which pass this is.
fn note_registers(at: Window, profile: &Profile, index: usize, is_first_pass: Option<bool>) -> bool {
    let (mut heads, count) = (profile.heads.borrow_mut(), at.routine().chunk.register_count);
    let all = heads.entry(index as u32).or_insert_with(|| vec![Arrivals::default(); count as usize].into());
    all.iter_mut().zip(0..).fold(false, |news, (arrivals, register)| {
        let seen = Seen::of(at.raw(Operand::register(register)));
        let is_first = is_first_pass.unwrap_or(arrivals.first.0 & seen.0 == seen.0 && arrivals.first != arrivals.later);
        news | if is_first { arrivals.first.add(seen) } else { arrivals.later.add(seen) }
    })
}

/// Notes what the operands alone do not show, and returns whether any of it is news.
#[inline(always)]
fn note_more(vm: &Vm, at: Window, profile: &Profile, index: usize) -> bool {
    use Instruction::*;
    const READING: u16 = flag::SLOW_READ;
    const WRITING: u16 = flag::SLOW_WRITE;
    let (site, hint) = (&profile.sites[index], &at.routine().chunk.code[index].note);
    let unless = |is_usual: bool| !is_usual && site.flag(Site::UNUSUAL);
    let element = |sigil, flags, container, key| {
        let position = hint.get();
        note_slot(site, find_element(at, hint, sigil, flags, container, key))
            | (position != hint.get() && site.visits() > 1 && site.flag(Site::MOVED))
    };
    match at.routine().chunk.code[index].instruction {
        ArrayGet { array, index, .. } => element(Sigil::Array, READING, array, index),
        HashGet { hash, key, .. } | FieldGet { hash, key, .. } => element(Sigil::Hash, READING, hash, key),
        HashSet { hash, key, .. } | FieldSet { hash, key, .. } => element(Sigil::Hash, WRITING, hash, key),
        ArraySet { array, index, .. } => element(Sigil::Array, WRITING, array, index),
        Element { sigil, access: Access::Exists, container, key, .. } => element(sigil, READING, container, key),
        Update { sigil, container, key, .. }
        | Element { sigil, container, key, .. }
        | ElementArgument { sigil, container, key, .. } => element(sigil, WRITING, container, key),
        ArrayLength { array, .. } => unless(at.array(array, READING).is_some()),
        ArrayPush { array, .. } => unless(at.array(array, WRITING).is_some()),
        ArrayRemove { front, array, .. } => {
            note_slot(site, at.array(array, WRITING).map(|array| Slot::indexed(array, if front { 0 } else { -1 })))
        }
        UnpackArray { array, targets } => {
            let slot = |index| at.array(array, READING).map(|array| Slot::element(array, index));
            (0..at.list(targets).len()).fold(false, |news, index| news | note_slot(site, slot(index)))
        }
        NextElement { state, .. } | PreviousElement { state, .. } => {
            let index = plain_index(at.raw(state.following())).unwrap_or(0) as usize;
            note_slot(site, at.array(state, flag::MAGIC).map(|array| Slot::element(array, index)))
        }
        NextInRange { state, .. } => unless(matches!(at.raw(state), Value::Int(_))),
        GlobalValue { glob, .. } | GlobalScalar { glob, .. } => match at.existing_cell(glob) {
            Some(scalar) => site.meet(&Value::Cell(keshi_runtime::Ptr::to(scalar))),
            None => false,
        },
        ShiftArgument { .. } => note_arguments(at, site, 0..1),
        Argument { index, .. } | ArgumentAlias { index, .. } => {
            note_arguments(at, site, index as usize..index as usize + 1)
        }
        UnpackArguments { skip, targets } => {
            note_arguments(at, site, skip as usize..skip as usize + at.list(targets).len())
        }
        ArgumentCount { .. } | CheckSignature { .. } => note_arguments(at, site, 0..0),
        LeaveScope { saved } => {
            unless(matches!(at.raw(saved), Value::Int(record) if (*record >> 32) as usize >= vm.undo.len()))
        }
        NoteTaint { .. } | SpreadTaint { .. } => unless(!vm.taint.is_seen && !vm.taint.in_statement),
        ReturnList { mark, items, .. } if !mark.is_none() => {
            let is_one = matches!(at.base().values(vm), [only] if Types::PLAIN.meets(Types::of(only.tag())));
            unless(is_one && at.mark(vm, mark) == at.base() && items.range().is_empty())
        }
        JumpMatch { site: pattern, subject, .. } | JumpMatchGlobal { site: pattern, subject, .. } => {
            // That is no news, since machine code that does without is as good as it was.
            _ = crate::exec::ops::is_ruled_out(at, pattern, subject) && site.flag(Site::SCREENED);
            false
        }
        Call { context, lvalue, callee, .. } => match at.peek(callee) {
            Value::Glob(glob) if let Some(code) = glob.code() => note_callee(profile, index, &code, context, lvalue),
            Value::CodeRef(code) => note_callee(profile, index, code, context, lvalue),
            _ => unless(false),
        },
        CallMethod { context, lvalue, mark, items, .. } => {
            let invocant = at
                .mark(vm, mark)
                .values(vm)
                .first_mut()
                .map(Slot::behind)
                .or_else(|| Some(Slot::behind(at.raw(*at.list(items).first()?))));
            let cache = at.routine().method_cache(at.routine().chunk.code[index].note.get());
            // SAFETY: the cache keeps the code alive.
            let code = invocant.and_then(|invocant| unsafe { cache.find(vm, invocant.peek()).as_ref() });
            code.is_some_and(|code| note_callee(profile, index, code, context, lvalue))
        }
        _ => false,
    }
}

/// `None` if the container or the key is not plain.
fn find_element(
    at: Window,
    hint: &std::cell::Cell<u32>,
    sigil: Sigil,
    flags: u16,
    container: Operand,
    key: Operand,
) -> Option<Option<Slot>> {
    match sigil {
        Sigil::Array => Some(Slot::indexed(at.array(container, flags)?, plain_index(at.peek(key))?)),
        _ if key.is_constant()
            && let Value::Str(name) = at.raw(key) =>
        {
            Some(Slot::field(at.hash(container, flags)?, name, hint))
        }
        _ => at.hash(container, flags).and_then(|hash| with_key(at.peek(key), |key| Slot::entry(hash, key))),
    }
}

fn note_slot(site: &Site, found: Option<Option<Slot>>) -> bool {
    match found {
        None => site.flag(Site::UNUSUAL),
        Some(None) => site.flag(Site::MISSING),
        Some(Some(slot)) => site.meet(slot.get()),
    }
}

/// An argument that was not a pointer counts as a hole.
fn note_arguments(at: Window, site: &Site, range: std::ops::Range<usize>) -> bool {
    let Some(passed) = passed(at) else { return site.flag(Site::UNUSUAL) };
    range.fold(false, |news, index| {
        news | match passed.get_mut(index) {
            None => site.flag(Site::MISSING),
            Some(Value::Hole) => site.flag(Site::UNUSUAL),
            Some(argument) => {
                let outer =
                    if Types::of(argument.tag()).is_within(Types::POINTER) { Types::POINTER } else { Types::HOLE };
                site.meet_all(Seen(outer.0 | Seen::of(Slot::behind(argument).get()).0))
            }
        }
    })
}

fn note_callee(profile: &Profile, index: usize, code: &Code, context: Context, lvalue: Lvalue) -> bool {
    /// A sub this short is observed as soon as its caller is, so that it can be inlined.
    const SHORT: usize = 80;
    let Some(routine) = Routine::of(code, context) else {
        let kind =
            super::plain::shortcut_of(code, lvalue != Lvalue::No).map_or(Site::NATIVE_CALLEES, |_| Site::SHORTCUTS);
        return Body::with(code, |body| !matches!(body, Body::Perl(_))) && profile.sites[index].flag(kind);
    };
    if routine.chunk.code.len() <= SHORT {
        routine.tiers.start_profile(&routine.chunk);
    }
    profile.note_callee(index, routine, || match &*Body::of(code)? {
        Body::Perl(function) => function.routines[context as usize].get().cloned(),
        _ => None,
    })
}
