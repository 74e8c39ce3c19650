//! Hashes: entries in the order of insertion, and an index once there are too many to scan.
//! These methods ignore ties and locks, which the VM honours.
//!
//! Invariant: deleting moves no entry, so it is safe during `each`. Keys are equal if their characters are.

use crate::object::{Header, Kind, Ptr, Reaper, flag};
use crate::secret::{self, Secret};
use crate::string::BYTES;
use crate::{Scalar, Str, Value, out_of_memory};
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::{self, NonNull};

const SCAN_LIMIT: usize = 8;
const MAX_CAPACITY: usize = 1 << 30;

/// Set in the cursor once a key has been added since `each` began.
const DISTURBED: u32 = 1 << 31;
/// A bucket whose key has been deleted. A search goes past it, and a new key may take it.
const VACATED: u32 = u32::MAX;

/// What the few hashes that need to remember of their past.
#[derive(Default)]
pub(crate) struct History {
    /// Where the keys start that were added since `each` began. It does not visit those, so it always ends.
    end_of_walk: usize,
    /// A key has been added since the last `each`.
    is_newly_disturbed: bool,
    has_lost_wide_key: bool,
    /// See [`Hash::claim_buckets`].
    buckets: usize,
    /// The last blocks of a hash that is lent, newest first.
    retired: Option<Box<[Option<Retired>; 2]>>,
}

/// A block that C may still read through a pointer to an entry. It owns no entries.
struct Retired(*mut Entry, Layout);

impl Drop for Retired {
    fn drop(&mut self) {
        // SAFETY: this is the block's layout, and no hash has it any more.
        unsafe { alloc::dealloc(self.0.cast(), self.1) };
    }
}

#[repr(C)]
pub struct Entry {
    /// `None` once it has been deleted.
    pub key: Option<Str>,
    pub slot: Value,
}

/// Open addressing, at most half full. The buckets follow. One that is neither zero nor [`VACATED`] has an entry's
/// position plus one under the mask, and the rest of its key's hash above that. No more than `used` are not zero.
#[repr(C)]
struct Index {
    /// Of the [`Secret`] that it was made with. In a frozen program that is another process's, until a key is added.
    seed: u64,
}

/// Invariant: one block has room for `capacity` entries, of which `used` are initialised, and then an `Index` if the
/// capacity is above `SCAN_LIMIT`.
#[repr(C, align(16))]
pub struct Hash {
    pub(crate) header: Header,
    first: Cell<*mut Entry>,
    used: Cell<u32>,
    capacity: Cell<u32>,
    live: Cell<u32>,
    /// Where `each` has got to.
    pub cursor: Cell<u32>,
}

#[inline]
fn bucket_count(capacity: usize) -> usize {
    2 << (capacity * 2 - 1).ilog2()
}

#[inline]
fn layout(capacity: usize) -> Layout {
    let index = if capacity > SCAN_LIMIT { size_of::<Index>() + bucket_count(capacity) * size_of::<u32>() } else { 0 };
    // SAFETY: the alignment is a type's, and capacities are at most `MAX_CAPACITY`.
    unsafe { Layout::from_size_align_unchecked(capacity * size_of::<Entry>() + index, align_of::<Entry>()) }
}

impl Hash {
    pub const FIRST_OFFSET: usize = std::mem::offset_of!(Hash, first);
    pub const USED_OFFSET: usize = std::mem::offset_of!(Hash, used);
    pub const ENTRY_SIZE: usize = size_of::<Entry>();
    pub const SLOT_OFFSET: usize = std::mem::offset_of!(Entry, slot);

    #[inline]
    pub fn new() -> Ptr<Hash> {
        Ptr::new(Hash {
            header: Header::new(Kind::Hash),
            first: Cell::new(NonNull::dangling().as_ptr()),
            used: Cell::new(0),
            capacity: Cell::new(0),
            live: Cell::new(0),
            cursor: Cell::new(0),
        })
    }

    /// Callers let go of this before they change the hash.
    #[inline(always)]
    pub(crate) fn entries(&self) -> &[Entry] {
        // SAFETY: by the invariant.
        unsafe { std::slice::from_raw_parts(self.first.get(), self.used.get() as usize) }
    }

    #[inline(always)]
    fn index(&self) -> Option<(&Index, &[Cell<u32>])> {
        let capacity = self.capacity.get() as usize;
        // SAFETY: by the invariant; `rebuild` wrote the index and its buckets.
        (capacity > SCAN_LIMIT).then(|| unsafe {
            let index = self.first.get().add(capacity).cast::<Index>();
            (&*index, std::slice::from_raw_parts(index.add(1).cast(), bucket_count(capacity)))
        })
    }

    #[inline(always)]
    fn probe(&self, buckets: &[Cell<u32>], hash: u32, is_key: impl Fn(&Str) -> bool) -> Option<usize> {
        let mask = buckets.len() - 1;
        let mut at = hash as usize & mask;
        loop {
            let bucket = buckets[at].get() as usize;
            if bucket == 0 {
                return None;
            }
            let position = (bucket & mask) - 1;
            let key = || self.entries().get(position)?.key.as_ref();
            if bucket ^ hash as usize <= mask && key().is_some_and(&is_key) {
                return Some(position);
            }
            at = (at + 1) & mask;
        }
    }

    #[inline(always)]
    fn scan(&self, is_key: impl Fn(&Str) -> bool) -> Option<usize> {
        self.entries().iter().position(|entry| entry.key.as_ref().is_some_and(&is_key))
    }

    /// Drops deleted entries, and makes room for `capacity` in all, which is not below the number that are left.
    #[inline(never)]
    fn rebuild(&self, capacity: usize) {
        if capacity > MAX_CAPACITY {
            out_of_memory();
        }

        if self.cursor.get() != 0 && !self.has(flag::MAGIC) {
            self.move_cursor_over_gaps();
        }
        if self.marks.replace(0) != 0 && self.capacity.get() != 0 {
            self.retire_block();
        }
        // SAFETY: live entries move down over deleted ones, which own nothing. The block keeps them as it changes size,
        // and then gets its index.
        unsafe {
            let (first, mut kept) = (self.first.get(), 0);
            if self.used.get() != self.live.get() {
                for position in 0..self.used.replace(self.live.get()) as usize {
                    if (*first.add(position)).key.is_some() {
                        ptr::copy(first.add(position), first.add(kept), 1);
                        kept += 1;
                    }
                }
            }
            let block = match self.capacity.replace(capacity as u32) as usize {
                0 => alloc::alloc(layout(capacity)),
                old => alloc::realloc(first.cast(), layout(old), layout(capacity).size()),
            };
            self.first.set(NonNull::new(block).unwrap_or_else(|| out_of_memory()).cast().as_ptr());
            if capacity <= SCAN_LIMIT {
                return;
            }
            let (index, count) = (self.first.get().add(capacity).cast::<Index>(), bucket_count(capacity));
            index.write(Index { seed: secret::CURRENT.seed });
            index.add(1).cast::<u32>().write_bytes(0, count);
        }
        for (position, entry) in self.entries().iter().enumerate() {
            entry.key.iter().for_each(|key| self.link(key, position));
        }
    }

    /// Moves the entries to a new block, and keeps the old one as it is for a while.
    #[cold]
    fn retire_block(&self) {
        let layout = layout(self.capacity.get() as usize);
        // SAFETY: the layout is not empty, and is that of the old block.
        let old = unsafe {
            let block = NonNull::new(alloc::alloc(layout)).unwrap_or_else(|| out_of_memory());
            ptr::copy_nonoverlapping(self.first.get().cast(), block.as_ptr(), layout.size());
            Retired(self.first.replace(block.cast().as_ptr()), layout)
        };
        self.with_extra(|extra| {
            let retired = extra.history.retired.get_or_insert_default();
            retired[1] = retired[0].replace(old);
        });
    }

    /// Keeps `each` at the same key as deleted entries are dropped.
    #[cold]
    fn move_cursor_over_gaps(&self) {
        let live_before = |position| self.entries().iter().take(position).filter(|entry| entry.key.is_some()).count();
        let cursor = self.cursor.get();
        self.cursor.set(live_before((cursor & !DISTURBED) as usize) as u32 | cursor & DISTURBED);
        if cursor & DISTURBED != 0 {
            self.with_extra(|extra| extra.history.end_of_walk = live_before(extra.history.end_of_walk));
        }
    }

    #[cold]
    fn disturb_walk(&self) {
        if !self.has(flag::MAGIC) {
            let is_first = self.cursor.replace(self.cursor.get() | DISTURBED) & DISTURBED == 0;
            self.with_extra(|extra| {
                extra.history.is_newly_disturbed = true;
                if is_first {
                    extra.history.end_of_walk = self.used.get() as usize;
                }
            });
        }
    }

    /// The next key for `each`, and whether a key has been added since the last one. After `None` it starts again.
    #[inline]
    pub fn advance(&self) -> (Option<Str>, bool) {
        let cursor = self.cursor.get();
        let (end, is_disturbed) = match cursor & DISTURBED {
            0 => (usize::MAX, false),
            _ => self
                .with_extra(|extra| (extra.history.end_of_walk, std::mem::take(&mut extra.history.is_newly_disturbed))),
        };
        let mut position = (cursor & !DISTURBED) as usize;
        let key = self.next(&mut position).filter(|_| position <= end).map(|(key, _)| key);
        self.cursor.set(if key.is_some() { position as u32 | cursor & DISTURBED } else { 0 });
        (key, is_disturbed)
    }

    /// The same, but gives the entry itself, which is good until a key is next added or removed.
    #[inline]
    pub fn advance_to_entry(&self) -> Option<*mut Entry> {
        self.advance().0?;
        self.entry((self.cursor.get() & !DISTURBED) as usize - 1)
    }

    /// How many buckets perl would have, with room for at least `least`. As in perl, the answer never goes down.
    pub fn claim_buckets(&self, least: usize) -> usize {
        let needed = (self.len() + self.len() / 2).max(least).clamp(8, MAX_CAPACITY).next_power_of_two();
        self.with_extra(|extra| {
            extra.history.buckets = extra.history.buckets.max(needed);
            extra.history.buckets
        })
    }

    /// For `undef`, after which the answer of [`Hash::claim_buckets`] starts afresh.
    pub fn forget_buckets(&self) {
        if self.has_extra() {
            self.with_extra(|extra| extra.history.buckets = 0);
        }
    }

    /// Whether a UTF-8 key has been deleted since the hash was last empty.
    pub fn has_lost_wide_key(&self) -> bool {
        self.has_extra() && self.with_extra(|extra| extra.history.has_lost_wide_key)
    }

    #[cold]
    fn set_lost_wide_key(&self, has_lost: bool) {
        if has_lost || self.has_extra() {
            self.with_extra(|extra| extra.history.has_lost_wide_key = has_lost);
        }
    }

    /// Enters a key that is not there yet in the index, if there is one.
    #[inline(always)]
    fn link(&self, key: &Str, position: usize) {
        let Some((_, buckets)) = self.index() else { return };
        let (hash, mask) = (key.hash_code(), (buckets.len() - 1) as u32);
        let mut at = hash & mask;
        while !matches!(buckets[at as usize].get(), 0 | VACATED) {
            at = (at + 1) & mask;
        }
        buckets[at as usize].set(hash & !mask | (position as u32 + 1));
    }

    /// Takes an entry out of the index. False if that leaves its bucket [`VACATED`].
    #[inline]
    fn unlink(&self, key: &Str, position: usize) -> bool {
        let Some((index, buckets)) = self.index() else { return true };
        let mask = buckets.len() - 1;
        let mut at = index.hash(key) as usize & mask;
        while buckets[at].get() as usize & mask != position + 1 {
            at = (at + 1) & mask;
        }
        let is_last = buckets[(at + 1) & mask].get() == 0;
        buckets[at].set(if is_last { 0 } else { VACATED });
        is_last
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.live.get() as usize
    }

    pub fn capacity(&self) -> usize {
        self.capacity.get() as usize
    }

    /// How many entries `each` has passed.
    pub fn visited(&self) -> usize {
        (self.cursor.get() & !DISTURBED) as usize
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many entries there are, with those that have been deleted.
    pub fn entry_count(&self) -> usize {
        self.used.get() as usize
    }

    /// Where this very string is a key, in a hash that has no index.
    #[inline]
    pub fn position_of_same(&self, key: &Str) -> Option<usize> {
        (self.capacity.get() as usize <= SCAN_LIMIT).then(|| self.scan(|known| known.same(key)))?
    }

    #[inline]
    pub fn reserve(&self, extra: usize) {
        match self.capacity.get() {
            capacity if extra <= (capacity - self.used.get()) as usize => {}
            0 if extra <= SCAN_LIMIT => {
                // SAFETY: the layout is not empty, and the hash had no block.
                let block = NonNull::new(unsafe { alloc::alloc(layout(extra)) }).unwrap_or_else(|| out_of_memory());
                self.first.set(block.cast().as_ptr());
                self.capacity.set(extra as u32);
            }
            _ => self.rebuild(self.len().saturating_add(extra.max(self.len() / 2))),
        }
    }

    #[inline]
    pub fn position(&self, key: &Str) -> Option<usize> {
        let Some((index, buckets)) = self.index() else {
            // Only a key beyond ASCII can equal one of another length.
            let (length, is_plain) = (key.len(), key.is_short_ascii());
            return self.scan(|known| (known.len() == length || !is_plain) && known == key);
        };
        self.probe(buckets, index.hash(key), |known| known == key)
    }

    /// The entry at a position, which may have been deleted.
    #[inline(always)]
    pub fn entry(&self, position: usize) -> Option<*mut Entry> {
        // SAFETY: by the invariant.
        (position < self.used.get() as usize).then(|| unsafe { self.first.get().add(position) })
    }

    /// For fast paths. The pointer is good until a key is next added or removed.
    #[inline]
    pub fn slot_pointer(&self, key: &Str) -> Option<*mut Value> {
        // SAFETY: the entry exists.
        Some(unsafe { &raw mut (*self.entry(self.position(key)?)?).slot })
    }

    /// Like [`Hash::slot_pointer`] for an interned key, trying first the position that `hint` remembers.
    #[inline(always)]
    pub fn hinted_slot_pointer(&self, key: &Str, hint: &Cell<u32>) -> Option<*mut Value> {
        if let Some(entry) = self.entry(hint.get() as usize) {
            // SAFETY: the entry exists, and the borrow of its key ends here.
            unsafe {
                if (*entry).key.as_ref().is_some_and(|known| known.same(key)) {
                    return Some(&raw mut (*entry).slot);
                }
            }
        }
        self.find_and_hint(key, hint)
    }

    #[inline(never)]
    fn find_and_hint(&self, key: &Str, hint: &Cell<u32>) -> Option<*mut Value> {
        let position = self.position(key)?;
        hint.set(position as u32);
        // SAFETY: the entry exists, and nothing else borrows it.
        let entry = unsafe { &mut *self.entry(position)? };
        // Adopting the interned key lets the next look-up succeed on the pointer alone.
        if entry.key.as_ref().is_some_and(|known| !known.same(key) && known.is_utf8() == key.is_utf8()) {
            entry.key = Some(key.clone());
        }
        Some(&raw mut entry.slot)
    }

    /// Like [`Hash::slot_pointer`], but adds the key, with undef, if it is missing.
    #[inline]
    pub fn reach(&self, key: &Str) -> *mut Value {
        let Some(entry) = self.position(key).and_then(|position| self.entry(position)) else {
            return self.add(key.clone(), Value::Undef);
        };
        // SAFETY: the entry exists, and nothing else borrows it.
        let entry = unsafe { &mut *entry };
        // A key beyond ASCII has the encoding in which it was last stored.
        if let Some(known) = entry.key.as_mut().filter(|known| known.len() != key.len()) {
            *known = key.clone();
        }
        &raw mut entry.slot
    }

    /// Adds a key that the hash is known not to have.
    #[inline]
    pub fn add(&self, key: Str, slot: Value) -> *mut Value {
        if self.cursor.get() != 0 {
            self.disturb_walk();
        }
        let is_foreign = self.index().is_some_and(|(index, _)| index.seed != secret::CURRENT.seed);
        if self.used.get() == self.capacity.get() || is_foreign {
            self.rebuild((self.len() + 1 + self.len() / 3).next_power_of_two().max(4));
        }
        let position = self.used.replace(self.used.get() + 1) as usize;
        self.live.set(self.live.get() + 1);
        self.link(&key, position);
        // SAFETY: there is room for this entry.
        unsafe {
            let entry = self.first.get().add(position);
            (&raw mut (*entry).key).write(Some(key));
            slot.put(&raw mut (*entry).slot);
            &raw mut (*entry).slot
        }
    }

    pub fn contains(&self, key: &Str) -> bool {
        self.position(key).is_some()
    }

    /// A copy of the slot: a plain value or a cell.
    pub fn slot(&self, key: &Str) -> Option<Value> {
        self.position(key).map(|position| self.entries()[position].slot.clone())
    }

    /// The element's value, or its cell if that has magic.
    #[inline]
    pub fn get(&self, key: &Str) -> Option<Value> {
        self.position(key).map(|position| self.entries()[position].slot.read())
    }

    /// Like [`Hash::get`], without allocating a key.
    pub fn get_named(&self, name: &str) -> Option<Value> {
        let position = if name.is_ascii() { self.ascii_position(name) } else { self.position(&name.into()) };
        Some(self.entries()[position?].slot.read())
    }

    #[inline(always)]
    fn ascii_position(&self, name: &str) -> Option<usize> {
        let is_key = |key: &Str| key.has_bytes(name.as_bytes());
        match self.index() {
            None => self.scan(is_key),
            Some((index, buckets)) if index.seed == secret::CURRENT.seed => {
                self.probe(buckets, secret::CURRENT.hash(name.as_bytes(), BYTES), is_key)
            }
            Some(_) => self.position(&name.into()),
        }
    }

    /// Like [`Hash::slot_pointer`] for the digits of a number, without allocating them.
    #[inline]
    pub fn numbered_slot_pointer(&self, number: i64) -> Option<*mut Value> {
        let entry = self.entry(self.ascii_position(itoa::Buffer::new().format(number))?)?;
        // SAFETY: the entry exists.
        Some(unsafe { &raw mut (*entry).slot })
    }

    /// Replaces the slot, even if it is a cell.
    #[inline]
    pub fn insert(&self, key: &Str, slot: Value) {
        // SAFETY: `reach` returns an initialised slot.
        unsafe { (*self.reach(key)).overwrite(slot) };
    }

    /// The element's cell, made if need be.
    pub fn cell(&self, key: &Str) -> Ptr<Scalar> {
        // SAFETY: as in `insert`; promoting touches no hash.
        unsafe { (*self.reach(key)).promote() }
    }

    /// Returns the slot.
    pub fn remove(&self, key: &Str) -> Option<Value> {
        let position = self.position(key)?;
        let is_unlinked = self.unlink(key, position);
        // SAFETY: the entry exists, and nothing else borrows it.
        let entry = unsafe { &mut *self.entry(position)? };
        self.live.set(self.live.get() - 1);
        if position + 1 == self.used.get() as usize && is_unlinked {
            self.used.set(position as u32);
        }
        if entry.key.take().is_some_and(|key| key.is_utf8()) || self.is_empty() && self.has_extra() {
            self.set_lost_wide_key(!self.is_empty());
        }
        Some(entry.slot.take())
    }

    pub fn clear(&self) {
        self.cursor.set(0);
        if self.has_extra() {
            self.set_lost_wide_key(false);
        }
        self.empty(Value::discard);
    }

    /// Hands each slot to `release`, once the hash no longer has any.
    #[inline(always)]
    fn empty(&self, mut release: impl FnMut(Value)) {
        let (first, capacity) = (self.first.replace(NonNull::dangling().as_ptr()), self.capacity.replace(0) as usize);
        self.live.set(0);
        // SAFETY: the block has left the hash, and each entry is moved out of it once.
        unsafe {
            for position in 0..self.used.replace(0) as usize {
                drop((&raw const (*first.add(position)).key).read());
                release((&raw const (*first.add(position)).slot).read());
            }
            if capacity != 0 {
                alloc::dealloc(first.cast(), layout(capacity));
            }
        }
    }

    /// Lets a locked hash have `key` although it does not have it now.
    pub fn reserve_key(&self, key: &Str) {
        self.with_extra(|extra| extra.reserved_keys.get_or_insert_with(Hash::new).clone()).insert(key, Value::Undef);
    }

    pub fn is_reserved(&self, key: &Str) -> bool {
        self.with_extra(|extra| extra.reserved_keys.as_ref().is_some_and(|keys| keys.contains(key)))
    }

    pub fn reserved_keys(&self) -> Vec<Str> {
        let keys = self.has_extra().then(|| self.with_extra(|extra| extra.reserved_keys.clone())).flatten();
        keys.iter().flat_map(|keys| keys.iter()).map(|(key, _)| key).collect()
    }

    pub fn forget_reserved_keys(&self) {
        drop(self.with_extra(|extra| extra.reserved_keys.take()));
    }

    /// Where `each` has got to in a tied hash.
    pub fn replace_last_key(&self, key: Value) -> Value {
        self.with_extra(|extra| std::mem::replace(&mut extra.last_key, key))
    }

    /// The first key at or after `*position`, with its slot. Moves `*position` past it.
    #[inline]
    pub fn next(&self, position: &mut usize) -> Option<(Str, Value)> {
        if *position == 0 && self.live.get() != self.used.get() {
            *position = self.first_live();
        }
        loop {
            let entry = self.entries().get(*position)?;
            *position += 1;
            if let Some(key) = &entry.key {
                return Some((key.clone(), entry.slot.clone()));
            }
        }
    }

    /// A deleted first entry remembers the answer, so that taking the first key again and again stays linear.
    #[cold]
    fn first_live(&self) -> usize {
        let (Some(Entry { key: None, slot }), Some(_)) = (self.entries().first(), self.index()) else { return 0 };
        let known = if let Value::Int(known) = slot { *known as usize } else { 0 };
        let found = known + self.entries()[known..].iter().take_while(|entry| entry.key.is_none()).count();
        // SAFETY: the entry exists, its slot owns nothing, and the borrows above have ended.
        unsafe { (&raw mut (*self.first.get()).slot).write(Value::Int(found as i64)) };
        found
    }

    /// Each key and slot. The hash may change along the way.
    pub fn iter(&self) -> impl Iterator<Item = (Str, Value)> {
        let mut position = 0;
        std::iter::from_fn(move || self.next(&mut position))
    }

    #[inline]
    pub(crate) fn release_children(&self, reaper: &mut Reaper) {
        self.empty(|slot| reaper.release(slot));
    }
}

impl Index {
    #[inline(always)]
    fn hash(&self, key: &Str) -> u32 {
        if self.seed == secret::CURRENT.seed { key.hash_code() } else { foreign_hash(self, key) }
    }
}

#[cold]
fn foreign_hash(index: &Index, key: &Str) -> u32 {
    Secret::new(index.seed).hash(key.bytes(), key.is_utf8())
}
