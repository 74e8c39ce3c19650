//! Arrays.

use super::prelude::*;
use crate::{shadow, watcher};
use keshi_runtime::Array;
use keshi_runtime::array::MAX_LENGTH;
use keshi_vm::Creation;

pub fn newAV(_perl: &Perl) -> Av {
    hand_over(Array::new(), Av::of)
}

/// `AvFILLp`.
pub fn keshi_av_fill(current: &Perl, array: Av) -> *mut isize {
    current.shadows.open(&array).fill.as_ptr()
}

/// `AvARRAY`.
pub fn keshi_av_items(current: &Perl, array: Av) -> *mut Option<Sv> {
    let items = current.shadows.open(&array).items(&array);
    current.last_array.set(Some(array));
    current.last_items.set(items);
    items
}

/// Runs a change that may move any element.
fn rearrange<T>(perl: &Perl, array: Av, change: impl FnOnce() -> T) -> Result<T> {
    perl.last_array.set(None);
    let shadow = shadow::of(&array);
    shadow.inspect(|shadow| _ = shadow.write_back());
    if array.has(flag::READ_ONLY | flag::WATCHED | flag::WALKED) {
        perl.run(|vm| vm.check_writable(&array))?;
    }
    let result = change();
    shadow.inspect(|shadow| shadow.read_all());
    if array.has(flag::WATCHED) {
        perl.run(|vm| vm.check_if_ancestry(&array))?;
    }
    Ok(result)
}

fn call_tie(perl: &Perl, array: Av, method: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let Some(tie) = array.has(flag::MAGIC).then(|| perl.ask(|vm| vm.tie_of(&array))).flatten() else { return Ok(None) };
    perl.run(|vm| vm.call_tie(&*tie, method, arguments)).map(Some)
}

pub fn av_count(perl: &Perl, array: Av) -> Result<usize> {
    shadow::of(&array).inspect(|shadow| shadow.write_one(usize::MAX));
    if array.has(flag::MAGIC) { perl.run(|vm| vm.array_len(&array)) } else { Ok(array.len()) }
}

#[inline]
fn position(perl: &Perl, array: Av, index: isize) -> Result<Option<usize>> {
    Ok(usize::try_from(if index < 0 { index + av_count(perl, array)? as isize } else { index }).ok())
}

/// A place for something that no container has.
fn lone_place(perl: &Perl, slot: Value) -> Place {
    let holder = Array::from_values([slot]);
    // SAFETY: the holder has that slot, and lasts as a mortal.
    let place = unsafe { Place::of(holder.slot_pointer(0).unwrap_or_default(), true) };
    perl.mortalize(hand_over(holder, |holder| Sv::of(holder)));
    place
}

pub fn av_fetch(perl: &Perl, array: Av, index: isize, creates: i32) -> Result<Option<Place>> {
    let Some(index) = position(perl, array, index)? else { return Ok(None) };
    if array.has(flag::MAGIC) {
        if let Some(watcher) = watcher::of(perl, &array) {
            let found = watcher.for_c(perl, || av_fetch(perl, array, index as isize, 0))?;
            let is_made = found.is_none() && creates != 0;
            return if is_made {
                av_store(perl, array, index as isize, Some(Sv::new(Value::Undef)))
            } else {
                Ok(found)
            };
        }
        let cell = perl.run(|vm| vm.element_cell(&array.reference(), &index.into(), Creation::Now))?;
        if creates == 0 {
            Sv::of(&cell).run_get_magic(perl)?;
        }
        return Ok(Some(lone_place(perl, Value::Cell(cell))));
    }
    shadow::of(&array).inspect(|shadow| shadow.write_one(index));
    // SAFETY: the slot is the array's own.
    match array.slot_pointer(index).filter(|slot| unsafe { exists(&**slot) }) {
        // SAFETY: and it is no hole.
        Some(slot) => Ok(Some(unsafe { Place::of(slot, false) })),
        None if creates == 0 => Ok(None),
        None => av_store(perl, array, index as isize, Some(Sv::new(Value::Undef))),
    }
}

#[inline]
fn exists(slot: &Value) -> bool {
    !matches!(slot, Value::Hole) && !matches!(slot, Value::Cell(cell) if cell.has(flag::ABSENT))
}

/// Makes a scalar stand for an element of a tied container, so that its set magic stores it.
pub(crate) fn bind_to_element(perl: &Perl, container: &Value, key: &Value, sv: Option<Sv>) -> Result<()> {
    let proxy = perl.run(|vm| vm.element_cell(container, key, Creation::Now))?;
    sv.filter(|sv| sv.scalar().is_some() && !perl.is_immortal(*sv)).inspect(|sv| sv.set_magic(proxy.magic()));
    Ok(())
}

pub fn av_store(perl: &Perl, array: Av, index: isize, sv: Option<Sv>) -> Result<Option<Place>> {
    if let Some(sv) = sv.filter(|_| index as usize == array.len() && !array.has(flag::SLOW_WRITE | flag::FOREIGN)) {
        array.push(sv.into_slot(false));
        // SAFETY: the slot is the array's own, and is no hole.
        return Ok(array.slot_pointer(index as usize).map(|slot| unsafe { Place::of(slot, false) }));
    }
    let Some(index) = position(perl, array, index)? else { return Ok(None) };
    if array.has(flag::MAGIC) {
        if let Some(watcher) = watcher::of(perl, &array) {
            return watcher.for_c(perl, || {
                let place = av_store(perl, array, index as isize, sv)?;
                perl.run(|vm| watcher.changed(vm)).map(|()| place)
            });
        }
        return bind_to_element(perl, &array.reference(), &index.into(), sv).map(|()| None);
    }
    if index >= MAX_LENGTH {
        return Err(perl.error("Out of memory during array extend"));
    }
    let store = || array.replace(index, sv.map_or(Value::Hole, |sv| sv.into_slot(false))).discard();
    match shadow::of(&array) {
        Some(shadow) if shadow.is_alone() && !array.has(flag::READ_ONLY | flag::WATCHED) => {
            if index >= array.len() {
                perl.last_array.set(None);
            }
            shadow.write_one(index);
            store();
            shadow.read_one(index);
        }
        // The elements of a read-only array can be replaced, but none added.
        None if !array.has(flag::WATCHED | flag::WALKED) && (index < array.len() || !array.has(flag::READ_ONLY)) => {
            store()
        }
        _ => rearrange(perl, array, store)?,
    }
    // SAFETY: the slot is the array's own, and is no hole.
    Ok(sv.and(array.slot_pointer(index)).map(|slot| unsafe { Place::of(slot, false) }))
}

pub fn av_push(perl: &Perl, array: Av, sv: Option<Sv>) -> Result<()> {
    if !array.has(flag::SLOW_WRITE | flag::FOREIGN) {
        array.push(sv.map_or(Value::Hole, |sv| sv.into_slot(false)));
    } else if watcher::of(perl, &array).is_some() {
        shadow::of(&array).inspect(|shadow| shadow.write_one(usize::MAX));
        av_store(perl, array, array.len() as isize, sv)?;
    } else if !array.has(flag::MAGIC) {
        av_store(perl, array, av_count(perl, array)? as isize, sv)?;
    } else {
        // As in perl, the caller keeps its count.
        call_tie(perl, array, "PUSH", &[sv.unwrap_or(perl.undef()).value()])?;
    }
    Ok(())
}

/// What leaves an array, with a count that is C's.
fn taken(perl: &Perl, slot: Option<Value>) -> Sv {
    match slot {
        None | Some(Value::Hole) => perl.undef(),
        Some(Value::Cell(cell)) if !cell.is_lent() => hand_over(cell, |cell| Sv::of(cell)),
        Some(slot @ Value::Cell(_)) => {
            let sv = perl.mortal_slot(slot);
            std::mem::forget(sv.reference());
            sv
        }
        Some(value) => Sv::new(value),
    }
}

pub fn av_pop(perl: &Perl, array: Av) -> Result<Sv> {
    let tied = call_tie(perl, array, "POP", &[])?;
    Ok(taken(perl, if tied.is_some() { tied } else { rearrange(perl, array, || array.pop())? }))
}

pub fn av_shift(perl: &Perl, array: Av) -> Result<Sv> {
    let tied = call_tie(perl, array, "SHIFT", &[])?;
    Ok(taken(perl, if tied.is_some() { tied } else { rearrange(perl, array, || array.shift())? }))
}

pub fn av_unshift(perl: &Perl, array: Av, count: isize) -> Result<()> {
    if array.has(flag::MAGIC) && watcher::of(perl, &array).is_none() {
        return call_tie(perl, array, "UNSHIFT", &vec![Value::Undef; count.max(0) as usize]).map(drop);
    }
    rearrange(perl, array, || (0..count).for_each(|_| array.unshift(Value::Hole)))
}

pub fn av_extend(perl: &Perl, array: Av, last: isize) -> Result<()> {
    let length = last.saturating_add(1).max(0) as usize;
    let is_plain = watcher::of(perl, &array).is_some() || call_tie(perl, array, "EXTEND", &[length.into()])?.is_none();
    if is_plain && length > array.capacity() {
        if length >= MAX_LENGTH {
            return Err(perl.error("Out of memory during array extend"));
        }
        perl.last_array.set(None);
        array.reserve(length - array.len());
    }
    Ok(())
}

pub fn av_fill(perl: &Perl, array: Av, last: isize) -> Result<()> {
    let length = last.saturating_add(1).max(0) as usize;
    if call_tie(perl, array, "STORESIZE", &[length.into()])?.is_none() {
        av_extend(perl, array, last)?;
        rearrange(perl, array, || array.resize(length))?;
    }
    Ok(())
}

pub fn av_clear(perl: &Perl, array: Av) -> Result<()> {
    match call_tie(perl, array, "CLEAR", &[])? {
        Some(_) => Ok(()),
        None => rearrange(perl, array, || array.clear()),
    }
}

pub fn av_exists(perl: &Perl, array: Av, index: isize) -> Result<bool> {
    shadow::of(&array).inspect(|shadow| shadow.write_one(index as usize));
    perl.run(|vm| vm.array_exists(&array, index as i64))
}

pub fn av_delete(perl: &Perl, array: Av, index: isize, flags: i32) -> Result<Option<Sv>> {
    let Some(index) = position(perl, array, index)? else { return Ok(None) };
    let remove = || {
        let old = (index < array.len()).then(|| array.replace(index, Value::Hole));
        if index + 1 == array.len() {
            while !array.is_empty() && !exists(&array.slot(array.len() - 1)) {
                array.pop();
            }
        }
        old.filter(exists)
    };
    let tied = call_tie(perl, array, "DELETE", &[index.into()])?;
    let old = if tied.is_some() { tied } else { rearrange(perl, array, remove)? };
    Ok(old.filter(|_| flags & super::calls::DISCARD == 0).map(|old| perl.mortal_slot(old)))
}
