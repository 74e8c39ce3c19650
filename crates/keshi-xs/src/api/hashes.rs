//! Hashes. An `HE *` is a hash's own entry, or for a tied hash that of a mortal one.

use super::arrays::bind_to_element;
use super::prelude::*;
use crate::watcher::{self, Action};
use keshi_runtime::Hash;
use keshi_vm::Creation;

/// With whether it has been interned.
pub type KeptKey = Option<(Str, bool)>;

pub type Buckets = keshi_runtime::HashMap<[usize; 4], Box<[Option<He>]>>;

pub fn newHV(_perl: &Perl) -> Hv {
    hand_over(Hash::new(), Hv::of)
}

/// A negative length means UTF-8.
#[inline]
fn key_of(perl: &Perl, text: Chars, length: i32) -> Str {
    kept_key(perl, text.bytes(length.unsigned_abs() as usize), length < 0)
}

#[inline]
pub(crate) fn kept_key(perl: &Perl, bytes: &[u8], is_utf8: bool) -> Str {
    const LONGEST_KEPT: usize = 40;
    let ([first, ..], [.., last], ..=LONGEST_KEPT) = (bytes, bytes, bytes.len()) else {
        return Str::for_c(bytes, is_utf8);
    };
    let sample =
        u32::from_le_bytes([*first, bytes[bytes.len() / 2], *last, bytes.len() as u8 ^ bytes[bytes.len() * 3 / 4]]);
    let kept = &mut perl.keys.borrow_mut()[(sample.wrapping_mul(0x9e37_79b1) >> 24) as usize];
    match kept {
        Some((key, is_interned)) if key.has_bytes(bytes) && key.is_utf8() == is_utf8 => {
            // One that comes again becomes the very string that Perl code has for it.
            if !std::mem::replace(is_interned, true) && !is_utf8 {
                *key = perl.ask(|vm| vm.intern(bytes));
            }
            key.clone()
        }
        _ => kept.insert((Str::for_c(bytes, is_utf8), false)).0.clone(),
    }
}

/// A tied hash gets a reference as it is.
fn key_in(perl: &Perl, hash: Hv, key: Sv) -> Result<Value> {
    if hash.has(flag::MAGIC) { key.fetch(perl) } else { key.text(perl, sv::WITH_GET_MAGIC).map(Value::from) }
}

/// Whether `tie` has tied it. Hashes such as `%ENV` have ties too, but to C they are to seem ordinary.
fn is_tied(perl: &Perl, hash: Hv) -> bool {
    perl.ask(|vm| vm.tie_of(&hash)).is_some_and(|tie| tie.holder().is_some())
}

#[inline]
fn entry_at(hash: &Hash, position: usize) -> Option<He> {
    // SAFETY: callers have just found a key there.
    hash.entry(position).map(|entry| unsafe { He::of(entry, hash.has(flag::WATCHED)) })
}

fn lone_entry(perl: &Perl, key: &Value, slot: Value) -> Option<He> {
    let holder = Hash::new();
    holder.add(key.plain_str(), slot);
    entry_at(&holder, 0).inspect(|_| _ = perl.mortal(holder.into()))
}

/// Lets `work` reach a hash that only has C's magic, with the key that the magic chooses.
fn past_watcher<T>(
    perl: &Perl,
    hash: Hv,
    key: &Value,
    action: Action,
    work: impl FnOnce(Str) -> Result<T>,
) -> Option<Result<T>> {
    let watcher = watcher::of(perl, &hash)?;
    Some(watcher.for_c(perl, || work(perl.run(|vm| watcher.key(vm, key, action).and_then(|key| vm.to_str(&key)))?)))
}

#[cold]
fn magical_entry(perl: &Perl, hash: Hv, key: &Value, creates: bool) -> Result<Option<He>> {
    let action = if creates { Action::Reach } else { Action::Fetch };
    if let Some(entry) = past_watcher(perl, hash, key, action, |key| fetch(perl, hash, key, creates)) {
        return entry;
    }
    let (container, is_tied) = (hash.reference(), is_tied(perl, hash));
    if !is_tied && !creates && !perl.run(|vm| vm.element_exists(&container, key))? {
        return Ok(None);
    }
    let cell = perl.run(|vm| vm.element_cell(&container, key, Creation::Now))?;
    if !is_tied {
        Sv::of(&cell).run_get_magic(perl)?;
    }
    Ok(lone_entry(perl, key, Value::Cell(cell)))
}

#[inline]
fn fetch(perl: &Perl, hash: Hv, key: Str, creates: bool) -> Result<Option<He>> {
    if hash.has(flag::MAGIC) {
        return magical_entry(perl, hash, &key.into(), creates);
    }
    match hash.position_of_same(&key).or_else(|| hash.position(&key)) {
        Some(position) => {
            hash.lend();
            Ok(entry_at(&hash, position))
        }
        None if creates => store(perl, hash, key, Some(Sv::new(Value::Undef))).inspect(|_| hash.lend()),
        None if hash.has(flag::READ_ONLY) => perl.run(|vm| vm.hash_fetch(&hash, &key)).map(|_| None),
        None => Ok(None),
    }
}

#[cold]
fn store_with_magic(perl: &Perl, hash: Hv, key: &Value, sv: Option<Sv>) -> Result<Option<He>> {
    if let Some(entry) = past_watcher(perl, hash, key, Action::Store, |key| store(perl, hash, key, sv)) {
        return entry;
    }
    if is_tied(perl, hash) {
        return bind_to_element(perl, &hash.reference(), key, sv).map(|()| None);
    }
    let sv = sv.unwrap_or(perl.undef());
    perl.run(|vm| vm.element_store(&hash.reference(), key, sv.value()))?;
    Ok(lone_entry(perl, key, sv.into_slot(false)))
}

#[cold]
fn check_change(perl: &Perl, hash: Hv, key: &Str) -> Result<()> {
    if hash.has(flag::WATCHED) {
        perl.ask(|vm| vm.stash_changed(key));
    }
    match hash.slot(key) {
        _ if !hash.has(flag::READ_ONLY) => Ok(()),
        Some(Value::Cell(cell)) if cell.has(flag::READ_ONLY) => {
            Err(perl.error(format!("Attempt to modify readonly key '{key}' from a restricted hash")))
        }
        _ => perl.run(|vm| vm.hash_fetch(&hash, key)).map(drop),
    }
}

#[inline]
fn store(perl: &Perl, hash: Hv, key: Str, sv: Option<Sv>) -> Result<Option<He>> {
    if hash.has(flag::MAGIC) {
        return store_with_magic(perl, hash, &key.into(), sv);
    }
    if hash.has(flag::WATCHED | flag::READ_ONLY) {
        check_change(perl, hash, &key)?;
    }
    let is_stash = hash.has(flag::WATCHED);
    let slot = hash.reach(&key);
    // SAFETY: the slot is the hash's own, in an entry. Dropping its old value changes no hash that is still held.
    unsafe {
        (*slot).overwrite(sv.map_or(Value::Undef, |sv| sv.into_slot(is_stash)));
        Ok(Some(He::of(slot.byte_sub(Hash::SLOT_OFFSET).cast(), is_stash)))
    }
}

fn delete(perl: &Perl, hash: Hv, key: Value, flags: i32) -> Result<Option<Sv>> {
    let old = if hash.has(flag::MAGIC) {
        Some(perl.run(|vm| vm.element_delete(&hash.reference(), &key))?)
    } else if hash.has(flag::WATCHED | flag::READ_ONLY) {
        let old = hash.slot(&key.plain_str());
        perl.run(|vm| vm.hash_delete(&hash, &key.plain_str()))?;
        old
    } else {
        hash.remove(&key.plain_str())
    };
    Ok(old.filter(|_| flags & super::calls::DISCARD == 0).map(|old| perl.mortal_slot(old)))
}

fn exists(perl: &Perl, hash: Hv, key: Value) -> Result<bool> {
    match key.as_str() {
        Some(key) if !hash.has(flag::MAGIC) => Ok(hash.contains(key)),
        _ => perl.run(|vm| vm.element_exists(&hash.reference(), &key)),
    }
}

pub fn hv_fetch(perl: &Perl, hash: Option<Hv>, key: Chars, length: i32, creates: i32) -> Result<Option<Place>> {
    let Some(hash) = hash else { return Ok(None) };
    Ok(fetch(perl, hash, key_of(perl, key, length), creates != 0)?.map(He::place))
}

/// For `hv_common`, which gives the entry whatever the kind of its key.
pub fn keshi_key(perl: &Perl, key: Chars, length: i32) -> Sv {
    perl.mortal(key_of(perl, key, length).into())
}

pub fn hv_fetch_ent(perl: &Perl, hash: Option<Hv>, key: Sv, creates: i32, _code: u32) -> Result<Option<He>> {
    let Some(hash) = hash else { return Ok(None) };
    match key_in(perl, hash, key)? {
        Value::Str(key) => fetch(perl, hash, key, creates != 0),
        key => magical_entry(perl, hash, &key, creates != 0),
    }
}

pub fn hv_store(
    perl: &Perl,
    hash: Option<Hv>,
    key: Chars,
    length: i32,
    sv: Option<Sv>,
    _code: u32,
) -> Result<Option<Place>> {
    let Some(hash) = hash else { return Ok(None) };
    Ok(store(perl, hash, key_of(perl, key, length), sv)?.map(He::place))
}

/// The key is copied, since C goes on to use its buffer.
pub fn hv_store_ent(perl: &Perl, hash: Option<Hv>, key: Sv, sv: Option<Sv>, _code: u32) -> Result<Option<He>> {
    let Some(hash) = hash else { return Ok(None) };
    match key_in(perl, hash, key)? {
        Value::Str(text) if key.has(flag::FOREIGN) => store(perl, hash, Str::for_c(text.bytes(), text.is_utf8()), sv),
        Value::Str(key) => store(perl, hash, key, sv),
        key => store_with_magic(perl, hash, &key, sv),
    }
}

pub fn hv_delete(perl: &Perl, hash: Option<Hv>, key: Chars, length: i32, flags: i32) -> Result<Option<Sv>> {
    hash.map_or(Ok(None), |hash| delete(perl, hash, key_of(perl, key, length).into(), flags))
}

pub fn hv_delete_ent(perl: &Perl, hash: Option<Hv>, key: Sv, flags: i32, _code: u32) -> Result<Option<Sv>> {
    hash.map_or(Ok(None), |hash| delete(perl, hash, key_in(perl, hash, key)?, flags))
}

pub fn hv_exists(perl: &Perl, hash: Option<Hv>, key: Chars, length: i32) -> Result<bool> {
    hash.map_or(Ok(false), |hash| exists(perl, hash, key_of(perl, key, length).into()))
}

pub fn hv_exists_ent(perl: &Perl, hash: Option<Hv>, key: Sv, _code: u32) -> Result<bool> {
    hash.map_or(Ok(false), |hash| exists(perl, hash, key_in(perl, hash, key)?))
}

pub fn hv_clear(perl: &Perl, hash: Option<Hv>) -> Result<()> {
    hash.map_or(Ok(()), |hash| perl.run(|vm| vm.hash_clear(&hash)))
}

pub fn hv_ksplit(_perl: &Perl, hash: Hv, count: i64) {
    const MOST: i64 = 1 << 24;
    hash.reserve((count.clamp(0, MOST) as usize).saturating_sub(hash.len()));
}

pub fn hv_scalar(perl: &Perl, hash: Hv) -> Result<Sv> {
    Ok(perl.mortal(perl.run(|vm| vm.hash_size(&hash))?))
}

/// `HvUSEDKEYS`, which does not ask a tie.
pub fn keshi_key_count(current: &Perl, hash: Hv) -> Result<usize> {
    if hash.has(flag::MAGIC) && !is_tied(current, hash) {
        current.run(|vm| vm.hash_key_count(&hash))
    } else {
        Ok(hash.len())
    }
}

pub fn hv_iterinit(perl: &Perl, hash: Hv) -> Result<i32> {
    hash.cursor.set(0);
    keshi_key_count(perl, hash).map(|count| count as i32)
}

pub fn hv_iternext_flags(perl: &Perl, hash: Hv, _flags: i32) -> Result<Option<He>> {
    if hash.has(flag::MAGIC) && watcher::of(perl, &hash).is_none() {
        let key = perl.run(|vm| vm.hash_next_key(&hash))?;
        return key.map_or(Ok(None), |key| magical_entry(perl, hash, &key, true));
    }
    hash.lend();
    // SAFETY: the entry has a key.
    Ok(hash.advance_to_entry().map(|entry| unsafe { He::of(entry, hash.has(flag::WATCHED)) }))
}

/// As perl keeps it: in Latin-1 if it can be. Gives the bytes, or with `needs_bytes` off only their number, which is
/// negative for UTF-8.
pub fn keshi_key_text(current: &Perl, key: Name, needs_bytes: bool, length: Out<i32>) -> *mut c_char {
    let text = key.text();
    let narrow = (text.is_utf8() && !text.bytes().is_ascii()).then(|| keshi_text::utf8::downgrade(text.bytes()));
    length.set(match &narrow {
        Some(Some(bytes)) => bytes.len() as i32,
        Some(None) => -(text.len() as i32),
        None => text.len() as i32,
    });
    match narrow.flatten() {
        _ if !needs_bytes => std::ptr::null_mut(),
        Some(bytes) => current.mortal_chars(&Str::from_bytes(&bytes)),
        None => text.terminated().map_or_else(|| current.mortal_chars(text), |start| start.cast()),
    }
}

pub fn newSVhek(_perl: &Perl, key: Option<Name>) -> Sv {
    Sv::new(key.map(|key| key.text().clone()).into())
}

/// `HvARRAY`: a bucket for each place that has had an entry.
pub fn keshi_buckets(current: &Perl, hash: Hv) -> *mut Option<He> {
    let count = hash.entry_count();
    let buckets = &mut *current.level().buckets.get_or_init(Box::default).borrow_mut();
    let identity = [hash.address(), hash.entry(0).map_or(0, |entry| entry.addr()), count, hash.len()];
    let known = buckets.entry(identity).or_insert_with(|| {
        // SAFETY: each is the hash's own entry, and is lent only if it has a key.
        let lend = |entry: *mut keshi_runtime::Entry| unsafe {
            (*entry).key.is_some().then(|| He::of(entry, hash.has(flag::WATCHED)))
        };
        (0..count.max(1)).map(|position| hash.entry(position).and_then(lend)).collect()
    });
    known.as_mut_ptr()
}
