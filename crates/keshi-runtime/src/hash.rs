//! Hashes: entries in the order of insertion, and an index once there are too many to scan.
//! These methods ignore ties and locks, which the VM honours.
//!
//! Invariant: deleting moves no entry, so it is safe during `each`. Keys are equal if their characters are.

use crate::object::{Header, Kind, Reaper};
use crate::string::hash_bytes;
use crate::{Ptr, Scalar, Str, Value, utf8};
use std::cell::{Cell, UnsafeCell};

const SCAN_LIMIT: usize = 8;
const VACANT: u32 = u32::MAX;

#[repr(C)]
pub struct Entry {
    /// `None` once it has been deleted.
    key: Option<Str>,
    hash: u32,
    slot: Value,
}

#[derive(Default)]
struct Table {
    entries: Vec<Entry>,
    /// Open addressing, at most half full. Empty while the entries can be scanned.
    index: Box<[u32]>,
}

#[repr(C)]
pub struct Hash {
    pub(crate) header: Header,
    /// Copies of the entry vector's pointer and length, at offsets that machine code can rely on.
    first: Cell<*mut Entry>,
    used: Cell<u32>,
    live: Cell<u32>,
    /// Where `each` has got to.
    pub cursor: Cell<u32>,
    table: UnsafeCell<Table>,
}

/// The same for a string in either encoding.
#[inline]
fn hash_key(key: &Str) -> u32 {
    if key.is_utf8()
        && !key.bytes().is_ascii()
        && let Some(bytes) = utf8::downgrade(key.bytes())
    {
        return hash_bytes(&bytes);
    }
    key.hash_code()
}

impl Table {
    #[inline]
    fn find(&self, hash: u32, is_key: impl Fn(&Str) -> bool) -> Option<usize> {
        let matches = |entry: &Entry| entry.hash == hash && entry.key.as_ref().is_some_and(&is_key);
        if self.index.is_empty() {
            return self.entries.iter().position(matches);
        }
        let mask = self.index.len() - 1;
        let mut bucket = hash as usize & mask;
        loop {
            let position = self.index[bucket] as usize;
            if matches(self.entries.get(position)?) {
                return Some(position);
            }
            bucket = (bucket + 1) & mask;
        }
    }

    #[inline]
    fn link(&mut self, hash: u32, position: usize) {
        let mask = self.index.len() - 1;
        let mut bucket = hash as usize & mask;
        while self.index[bucket] != VACANT {
            bucket = (bucket + 1) & mask;
        }
        self.index[bucket] = position as u32;
    }

    /// Drops deleted entries, and sizes the index for `room` live ones.
    #[inline(never)]
    fn rebuild(&mut self, room: usize) {
        self.entries.retain(|entry| entry.key.is_some());
        if room <= SCAN_LIMIT {
            self.index = Box::default();
            return;
        }
        self.index = vec![VACANT; (room * 3).next_power_of_two()].into();
        for position in 0..self.entries.len() {
            self.link(self.entries[position].hash, position);
        }
    }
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
            first: Cell::new(std::ptr::null_mut()),
            used: Cell::new(0),
            live: Cell::new(0),
            cursor: Cell::new(0),
            table: UnsafeCell::default(),
        })
    }

    #[inline(always)]
    fn read<T>(&self, work: impl FnOnce(&Table) -> T) -> T {
        // SAFETY: the closures in this file never come back to the hash.
        work(unsafe { &*self.table.get() })
    }

    #[inline(always)]
    fn change<T>(&self, work: impl FnOnce(&mut Table) -> T) -> T {
        // SAFETY: as in `read`.
        let table = unsafe { &mut *self.table.get() };
        let result = work(table);
        self.first.set(table.entries.as_mut_ptr());
        self.used.set(table.entries.len() as u32);
        result
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.live.get() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn reserve(&self, extra: usize) {
        self.change(|table| table.entries.reserve_exact(extra));
    }

    #[inline]
    pub fn position(&self, key: &Str) -> Option<usize> {
        let hash = hash_key(key);
        self.read(|table| table.find(hash, |known| known.same(key) || known == key))
    }

    #[inline(always)]
    fn entry(&self, position: usize) -> Option<*mut Entry> {
        // SAFETY: `first` and `used` mirror the vector.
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
        let hash = hash_key(key);
        self.change(|table| {
            let position = table.find(hash, |known| known.same(key) || known == key).unwrap_or_else(|| {
                if table.entries.len() >= (table.index.len() / 2).max(SCAN_LIMIT) {
                    table.rebuild(self.len() + 1);
                }
                let position = table.entries.len();
                table.entries.push(Entry { key: Some(key.clone()), hash, slot: Value::Undef });
                if !table.index.is_empty() {
                    table.link(hash, position);
                }
                self.live.set(self.live.get() + 1);
                position
            });
            &raw mut table.entries[position].slot
        })
    }

    pub fn contains(&self, key: &Str) -> bool {
        self.position(key).is_some()
    }

    /// A copy of the slot: a plain value or a cell.
    pub fn slot(&self, key: &Str) -> Option<Value> {
        // SAFETY: the slot is initialised, and the borrow ends here.
        self.slot_pointer(key).map(|slot| unsafe { (*slot).clone() })
    }

    /// The element's value, or its cell if that has magic.
    #[inline]
    pub fn get(&self, key: &Str) -> Option<Value> {
        // SAFETY: as in `slot`.
        self.slot_pointer(key).map(|slot| unsafe { (*slot).read() })
    }

    /// Like [`Hash::get`], without allocating a key.
    pub fn get_named(&self, name: &str) -> Option<Value> {
        if !name.is_ascii() {
            return self.get(&name.into());
        }
        let bytes = name.as_bytes();
        self.read(|table| Some(table.entries[table.find(hash_bytes(bytes), |key| key.bytes() == bytes)?].slot.read()))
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
        self.live.set(self.live.get() - 1);
        self.change(|table| {
            table.entries[position].key = None;
            Some(table.entries[position].slot.take())
        })
    }

    pub fn clear(&self) {
        self.live.set(0);
        self.cursor.set(0);
        if self.used.get() != 0 {
            drop(self.change(std::mem::take));
        }
    }

    /// Lets a locked hash have `key` although it does not have it now.
    pub fn reserve_key(&self, key: &Str) {
        self.with_extra(|extra| extra.reserved_keys.insert(key.clone()));
    }

    pub fn is_reserved(&self, key: &Str) -> bool {
        self.with_extra(|extra| extra.reserved_keys.contains(key))
    }

    pub fn take_reserved_keys(&self) -> Vec<Str> {
        self.with_extra(|extra| std::mem::take(&mut extra.reserved_keys)).into_iter().collect()
    }

    /// Where `each` has got to in a tied hash.
    pub fn replace_last_key(&self, key: Value) -> Value {
        self.with_extra(|extra| std::mem::replace(&mut extra.last_key, key))
    }

    /// The first key at or after `*position`, with its slot. Moves `*position` past it.
    #[inline]
    pub fn next(&self, position: &mut usize) -> Option<(Str, Value)> {
        self.read(|table| {
            loop {
                let entry = table.entries.get(*position)?;
                *position += 1;
                if let Some(key) = &entry.key {
                    return Some((key.clone(), entry.slot.clone()));
                }
            }
        })
    }

    /// Each key and slot. The hash may change along the way.
    pub fn iter(&self) -> impl Iterator<Item = (Str, Value)> {
        let mut position = 0;
        std::iter::from_fn(move || self.next(&mut position))
    }

    #[inline]
    pub(crate) fn release_children(&mut self, reaper: &mut Reaper) {
        for entry in self.table.get_mut().entries.drain(..) {
            reaper.release(entry.slot);
        }
    }
}
