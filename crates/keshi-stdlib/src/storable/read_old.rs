//! Reading the formats from before version 2, in which a thing's class follows it.

use super::mark;
use super::read::{Failure, Reader, Reading, Width};
use keshi_runtime::{Array, Hash, Str, Value};

const CLASS: u8 = b'b';
const LONG_CLASS: u8 = b'B';
const END: u8 = b'X';
/// In format 0 a letter comes before each part of a container. The capital stands for an undefined value.
const ELEMENT: u8 = b'i';
const ENTRY: u8 = b'v';
const KEY: u8 = b'k';

impl Reader<'_> {
    pub fn old_thing(&mut self) -> Reading<Value> {
        let tag = match (self.major, self.is_network) {
            (1.., _) => None,
            (_, true) => Some(u32::from_ne_bytes(self.array()?).into()),
            (_, false) => Some(u64::from_ne_bytes(self.array()?)),
        };
        let mark = self.byte()?;
        let thing = match (tag, mark) {
            (None, mark::SEEN) => return self.thing_after(mark, None),
            (None, _) => self.thing_after(mark, None)?,
            (Some(tag), mark::SEEN) => {
                return match self.tags.get(&tag) {
                    Some(&number) => self.numbered(number),
                    None => self.fail(format!("Old tag {tag:#x} should have been mapped already")),
                };
            }
            (Some(tag), _) => {
                self.tags.insert(tag, self.seen.len());
                self.tagged_thing(mark)?
            }
        };
        loop {
            let class = match self.byte()? {
                END => return Ok(thing),
                mark @ (CLASS | LONG_CLASS) => self.bytes(Width::long_if(mark == LONG_CLASS))?,
                _ => return Err(Failure::Truncated),
            };
            self.bless(&thing, Some(&class))?;
        }
    }

    pub fn old_slot(&mut self) -> Reading<Value> {
        if let Value::ScalarRef(cell) = self.old_thing()? { Ok(Value::Cell(cell)) } else { self.corrupt() }
    }

    fn tagged_thing(&mut self, mark: u8) -> Reading<Value> {
        self.vm.check_depth()?;
        match mark {
            mark::ARRAY => {
                let array = Array::new();
                let reference = self.add(array.clone().into(), None)?;
                for _ in 0..self.length(Width::Long)? {
                    array.push(self.lettered(ELEMENT)?.unwrap_or(Value::Hole));
                }
                Ok(reference)
            }
            mark::HASH => {
                let hash = Hash::new();
                let reference = self.add(hash.clone().into(), None)?;
                for _ in 0..self.length(Width::Long)? {
                    let slot = self.lettered(ENTRY)?.unwrap_or_default();
                    let key: Str = if self.byte()? == KEY { self.bytes(Width::Long)? } else { self.corrupt()? };
                    hash.insert(&key, slot);
                }
                Ok(reference)
            }
            ..=mark::TIED_SCALAR => self.thing_after(mark, None),
            _ => self.corrupt(),
        }
    }

    fn lettered(&mut self, letter: u8) -> Reading<Option<Value>> {
        match self.byte()? {
            found if found == letter => self.old_slot().map(Some),
            found if found == letter.to_ascii_uppercase() => Ok(None),
            _ => self.corrupt(),
        }
    }
}
