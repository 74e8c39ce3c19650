//! Matching, substitution, `qr`, `split` and `tr`.

use super::*;
use crate::patterns::{Site, Translation, resume};
use keshi_regex::Input;
use keshi_runtime::{Position, Ptr, Scalar, Str};

#[inline(always)]
fn site_at<'a>(at: Window, index: u32) -> &'a Site {
    &at.routine().patterns[index as usize]
}

/// The operand's string, and its `pos` for `\G`.
#[inline(always)]
fn subject_of(vm: &mut Vm, at: Window, operand: Operand) -> Result<(Str, usize)> {
    let position = match at.raw(operand) {
        Value::Cell(cell) if cell.has(flag::MAGIC) => return magical_subject(vm, at, operand, cell.clone()),
        Value::Cell(cell) => cell.position(),
        _ => None,
    };
    let subject = at.take(vm, operand).and_then(|value| vm.take_characters(value))?;
    let position = position.map_or(0, |position| position.offset.min(subject.len()));
    Ok((subject, position))
}

#[inline(never)]
fn magical_subject(vm: &mut Vm, at: Window, operand: Operand, cell: Ptr<Scalar>) -> Result<(Str, usize)> {
    let position = vm.position_holder(&cell).position();
    let subject = vm.get_subject(&cell).and_then(|value| vm.take_characters(value))?;
    at.release(operand);
    let position = position.map_or(0, |position| position.offset.min(subject.len()));
    Ok((subject, position))
}

#[inline(never)]
pub(crate) fn prepare_pattern(vm: &mut Vm, at: Window, _: &Op, site: u32, mark: Operand, items: List) -> Result<()> {
    let site = site_at(at, site);
    if mark.is_none() && vm.reuse_pattern(site, at.list(items).iter().map(|item| at.peek(*item))) {
        at.list(items).iter().for_each(|item| at.release(*item));
        return Ok(());
    }
    let evaluate = |vm: &mut Vm, code| match site.eval_site() {
        Some(index) => vm.run_code_block(eval_request(at, index, code, Context::Scalar)),
        None => vm.compile_unscoped_block(code),
    };
    at.with_list(vm, mark, items, |vm, values| vm.prepare_pattern(site, values, &evaluate))
}

#[inline(always)]
pub(crate) fn jump_prepared(vm: &mut Vm, at: Window, _: &Op, site: u32, target: Label) -> Result<Flow> {
    let site = site_at(at, site);
    let is_current = |index: usize, block: &keshi_runtime::Code| {
        let mut captures = at.routine().chunk.closures[index].captures.iter().enumerate();
        captures.all(|(index, operand)| !operand.is_none() && block.has_capture(index, at.raw(*operand)))
    };
    Ok(jump_when(vm.is_fixed(site) || site.has_blocks(is_current), target))
}

#[inline(always)]
fn position_of(at: Window, subject: Operand) -> Position {
    if let Value::Cell(cell) = at.raw(subject) { cell.position() } else { None }.unwrap_or_default()
}

#[inline(always)]
pub(crate) fn is_ruled_out(at: Window, site: u32, subject: Operand) -> bool {
    matches!(at.peek(subject), Value::Str(text) if site_at(at, site).rules_out(text, position_of(at, subject).offset))
}

#[inline(never)]
fn test_pattern(vm: &mut Vm, at: Window, site: u32, subject: Operand) -> Result<bool> {
    if !subject.is_temporary() && is_ruled_out(at, site, subject) {
        Ok(false)
    } else {
        test_quickly(vm, at, site, subject)
    }
}

#[inline(never)]
fn test_quickly(vm: &mut Vm, at: Window, site: u32, subject: Operand) -> Result<bool> {
    if let Value::Str(text) = at.peek(subject) {
        let position = position_of(at, subject).offset.min(text.len());
        let input = Input { position, ..Input::new(text.bytes(), text.is_utf8()) };
        let site = site_at(at, site);
        let found = if site.rules_out(text, position) { Some(None) } else { vm.find_quickly(site, text, &input) };
        if let Some(found) = found {
            at.release(subject);
            return Ok(found.is_some());
        }
    }
    run_pattern(vm, at, site, subject)
}

#[inline(never)]
fn run_pattern(vm: &mut Vm, at: Window, site: u32, subject: Operand) -> Result<bool> {
    let (subject, position) = subject_of(vm, at, subject)?;
    vm.test_pattern(site_at(at, site), &subject, position)
}

#[inline(never)]
pub(crate) fn match_pattern(vm: &mut Vm, at: Window, _: &Op, dst: Operand, site: u32, subject: Operand) -> Result<()> {
    let found = test_pattern(vm, at, site, subject)?;
    if !dst.is_none() {
        return at.set(vm, dst, found.into());
    } else if found {
        vm.push_groups();
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn jump_match(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    when: bool,
    site: u32,
    subject: Operand,
    target: Label,
) -> Result<Flow> {
    Ok(jump_when(test_pattern(vm, at, site, subject)? == when, target))
}

/// The scalar that keeps the `pos` of a subject.
#[inline(always)]
fn position_holder(vm: &mut Vm, at: Window, site: &Site, subject: Operand) -> Ptr<Scalar> {
    match at.raw(subject) {
        Value::Cell(cell) if cell.has(flag::MAGIC) => vm.position_holder(cell),
        Value::Cell(cell) => cell.clone(),
        value if subject.is_constant() => site.constant_subject(value),
        slot => slot.promote(),
    }
}

#[inline(never)]
fn next_match(vm: &mut Vm, at: Window, site: u32, subject: Operand) -> Result<bool> {
    if is_ruled_out(at, site, subject) {
        Ok(false)
    } else if site_at(at, site).is_simple() {
        advance_quickly(vm, at, site, subject)
    } else {
        run_global(vm, at, site, subject)
    }
}

#[inline(never)]
fn advance_quickly(vm: &mut Vm, at: Window, site: u32, subject: Operand) -> Result<bool> {
    if let (Value::Str(text), Value::Cell(cell)) = (at.peek(subject), at.raw(subject)) {
        let (site, input) = (site_at(at, site), resume(text, cell.position().unwrap_or_default()));
        if let Some(found) = vm.find_quickly(site, text, &input) {
            site.move_position(cell, &found, input.start);
            return Ok(found.is_some());
        }
    }
    run_global(vm, at, site, subject)
}

#[inline(never)]
fn run_global(vm: &mut Vm, at: Window, site: u32, subject: Operand) -> Result<bool> {
    let site = site_at(at, site);
    let holder = position_holder(vm, at, site, subject);
    vm.next_match(site, &holder)
}

#[inline(never)]
pub(crate) fn match_global(vm: &mut Vm, at: Window, _: &Op, dst: Operand, site: u32, subject: Operand) -> Result<()> {
    if dst.is_none() {
        let site = site_at(at, site);
        let holder = position_holder(vm, at, site, subject);
        return vm.all_matches(site, &holder);
    }
    let found = next_match(vm, at, site, subject)?;
    at.set(vm, dst, found.into())
}

#[inline(always)]
pub(crate) fn jump_match_global(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    when: bool,
    site: u32,
    subject: Operand,
    target: Label,
) -> Result<Flow> {
    Ok(jump_when(next_match(vm, at, site, subject)? == when, target))
}

#[inline(never)]
pub(crate) fn capture_group(vm: &mut Vm, at: Window, _: &Op, dst: Operand, group: u32) -> Result<()> {
    let value = vm.capture(group as usize)?;
    at.set(vm, dst, value)
}

/// Like [`subject_of`]. A constant is refused even if nothing in it would change.
#[inline(always)]
fn changing_subject(vm: &mut Vm, at: Window, site: &Site, subject: Operand) -> Result<(Str, usize)> {
    match at.raw(subject) {
        Value::Cell(cell) if cell.has(flag::READ_ONLY) && !site.returns_copy() => Err(vm.read_only()),
        _ => subject_of(vm, at, subject),
    }
}

/// Whether the operand is a package's own glob, and not a copy of one, which can become a string.
#[cold]
fn is_stash_entry(vm: &mut Vm, at: Window, operand: Operand) -> bool {
    let (Value::Cell(cell), Value::Glob(glob)) = (at.raw(operand), at.peek(operand)) else { return false };
    let stash = &vm.package(&glob.package.text()).stash;
    stash.iter().any(|(_, entry)| matches!(entry, Value::Cell(own) if own.address() == cell.address()))
}

/// The operator's value, after giving the subject its new one.
#[inline(always)]
fn conclude(
    vm: &mut Vm,
    at: Window,
    site: &Site,
    subject: Operand,
    (text, count): (Str, usize),
    has_tainted_replacement: bool,
) -> Result<Value> {
    match count {
        0 if site.returns_copy() && !matches!(at.peek(subject), Value::Cell(_)) => Ok(at.peek(subject).clone()),
        0 if site.returns_copy() => Ok(vm.taint_if_seen(text.into())),
        0 => Ok(Value::False),
        _ if vm.is_tainting() => {
            let [text, count] = vm.taint_substitution(site, (text, count), has_tainted_replacement);
            if site.returns_copy() { Ok(text) } else { at.set(vm, subject, text).map(|()| count) }
        }
        _ if site.returns_copy() => Ok(text.into()),
        _ => at.set(vm, subject, text.into()).map(|()| count.into()),
    }
}

#[inline(never)]
pub(crate) fn substitute_template(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    dst: Operand,
    site: u32,
    subject: Operand,
) -> Result<()> {
    let site = site_at(at, site);
    // Most substitutions find nothing, and that needs no hold on the subject.
    let mut found = None;
    if let Some(Value::Str(text)) = at.slot(subject).writable().map(Slot::get).filter(|_| !site.returns_copy()) {
        // A scalar with a `pos` is not writable in this way, so `\G` is at the start.
        let input = Input::new(text.bytes(), text.is_utf8());
        match if site.rules_out(text, 0) { Some(None) } else { vm.find_first_quickly(site, text, &input) } {
            Some(None) => return at.set(vm, dst, Value::False),
            first => found = first.flatten(),
        }
    }
    let (text, position) = changing_subject(vm, at, site, subject)?;
    let let_go = |text: &Str| match at.slot(subject).writable().map(Slot::get) {
        Some(slot) if slot.as_str().is_some_and(|own| own.same(text)) => slot.overwrite(Value::Undef),
        _ => {}
    };
    let outcome = vm.substitute(site, text, position, found, let_go)?;
    let result = conclude(vm, at, site, subject, outcome, false)?;
    at.set(vm, dst, result)
}

#[inline(never)]
pub(crate) fn start_substitution(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    state: Operand,
    site: u32,
    subject: Operand,
    target: Label,
) -> Result<Flow> {
    let site = site_at(at, site);
    let (text, position) = changing_subject(vm, at, site, subject)?;
    let is_reachable = site.calls_out() && matches!(at.raw(subject), Value::Cell(_));
    let is_watched = (site.sets_position() || is_reachable || vm.is_tainting()) && !site.returns_copy();
    let holder = is_watched.then(|| vm.position_holder(&at.cell(subject)));
    let (value, flow) = match vm.start_substitution(site, &text, position, holder)? {
        Some(started) => (started, Flow::Next),
        None => (conclude(vm, at, site, subject, (text, 0), false)?, Flow::Jump(target)),
    };
    at.raw(state).overwrite(value);
    Ok(flow)
}

#[inline(never)]
pub(crate) fn continue_substitution(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    state: Operand,
    site: u32,
    value: Operand,
    target: Label,
) -> Result<Flow> {
    let replacement = at.take(vm, value).and_then(|value| vm.take_characters(value))?;
    Ok(jump_when(vm.continue_substitution(site_at(at, site), &at.raw(state).clone(), &replacement)?, target))
}

#[inline(never)]
pub(crate) fn finish_substitution(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    state: Operand,
    site: u32,
    subject: Operand,
) -> Result<()> {
    let (outcome, has_tainted_replacement) = vm.finish_substitution(&at.raw(state).take())?;
    if matches!(at.peek(subject), Value::Glob(_))
        && !site_at(at, site).returns_copy()
        && is_stash_entry(vm, at, subject)
    {
        return Err(vm.read_only());
    }
    let result = conclude(vm, at, site_at(at, site), subject, outcome, has_tainted_replacement)?;
    at.raw(state).overwrite(result);
    Ok(())
}

#[inline(never)]
pub(crate) fn quote_regex(vm: &mut Vm, at: Window, _: &Op, dst: Operand, site: u32) -> Result<()> {
    let object = vm.quote_regex(site_at(at, site))?;
    at.set(vm, dst, object)
}

#[inline(never)]
pub(crate) fn split(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    dst: Operand,
    site: u32,
    text: Operand,
    limit: Operand,
) -> Result<()> {
    let limit = if limit.is_none() { 0 } else { at.take(vm, limit).and_then(|limit| vm.to_int(&limit))? };
    let ((text, position), mark) = (subject_of(vm, at, text)?, Mark::top(vm));
    if !dst.is_none()
        && limit == 0
        && let Some(count) = vm.count_fields(site_at(at, site), &text)?
    {
        return at.set(vm, dst, count.into());
    }
    let result = vm.split(site_at(at, site), &text, position, limit);
    if dst.is_none() {
        return result;
    }
    let count = mark.values(vm).len();
    mark.truncate(vm);
    result.and_then(|()| at.set(vm, dst, vm.taint_if_seen(count.into())))
}

#[inline(never)]
pub(crate) fn transliterate(vm: &mut Vm, at: Window, _: &Op, dst: Operand, table: u32, target: Operand) -> Result<()> {
    let (source, compiled) =
        (&at.routine().chunk.transliterations[table as usize], &at.routine().translations[table as usize]);
    let translation = compiled.get_or_init(|| Translation::new(source));
    let result = if source.returns_copy {
        let mut text = subject_of(vm, at, target)?.0;
        translation.apply(&mut text);
        text.into()
    } else if source.only_counts() {
        translation.count(&subject_of(vm, at, target)?.0).into()
    } else if let Some(Value::Str(text)) = at.slot(target).writable().map(Slot::get) {
        translation.apply(text).into()
    } else {
        if matches!(at.raw(target), Value::Cell(cell) if cell.has(flag::READ_ONLY)) {
            return Err(vm.read_only());
        }
        let mut text = at.take(vm, target).and_then(|value| vm.to_str(&value))?;
        let count = translation.apply(&mut text);
        if !text.is_empty() || count > 0 {
            at.set(vm, target, vm.taint_if_seen(text.into()))?;
        }
        count.into()
    };
    at.set(vm, dst, vm.taint_if_seen(result))
}
