//! Patterns. A `REGEXP *` is the scalar that a `qr` refers to.

use super::prelude::*;
use keshi_vm::patterns::Pattern;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The modifiers with one bit each, as in `regexp.h`. The character set comes after them.
const LETTERS: [&str; 7] = ["m", "s", "i", "x", "xx", "n", "p"];
const CHARACTER_SETS: [&str; 5] = ["d", "l", "u", "a", "aa"];

/// Up to `owned` this is `struct regexp`, in `regexp.h`.
#[repr(C)]
pub struct Regexp {
    flags: u32,
    group_count: Cell<u32>,
    offsets: Cell<*mut [isize; 2]>,
    source: *mut u8,
    source_length: usize,
    owned: (Str, RefCell<Vec<[isize; 2]>>),
}

keshi_runtime::holders! { Regexp {} }

fn describe(sv: Sv) -> Option<Rc<Regexp>> {
    let pattern = Pattern::of(&sv.reference())?;
    let made = Annex::reach(&sv).structure.get_or_init(|| {
        let (letters, mut source) = (pattern.letters(), pattern.source.clone());
        source.make_room(source.len() + 1);
        source.terminated();
        let set = CHARACTER_SETS.iter().rposition(|set| letters.contains(set)).unwrap_or(0) as u32;
        let bits = LETTERS.iter().enumerate().filter(|(_, letter)| letters.contains(*letter));
        let mut offsets = vec![[-1; 2]];
        Rc::new(Regexp {
            flags: bits.fold(set << LETTERS.len(), |flags, (bit, _)| flags | 1 << bit),
            group_count: pattern.regex().map_or(0, |regex| regex.group_count()).into(),
            offsets: offsets.as_mut_ptr().into(),
            source: source.first_byte(),
            source_length: source.len(),
            owned: (source, offsets.into()),
        })
    });
    keshi_runtime::downcast(made.clone())
}

pub fn keshi_regexp(_current: &Perl, sv: ConstSv) -> *mut Regexp {
    describe(sv).map_or(std::ptr::null_mut(), |regexp| Rc::as_ptr(&regexp).cast_mut())
}

pub fn keshi_compile_pattern(perl: &Perl, source: Sv, flags: u32) -> Result<Sv> {
    let letters = LETTERS.iter().enumerate().filter(|(bit, _)| flags >> bit & 1 != 0).map(|(_, letter)| &letter[..1]);
    let set = CHARACTER_SETS.get((flags >> LETTERS.len() & 7) as usize).filter(|set| **set != "d").unwrap_or(&"");
    let letters: String = letters.chain([*set]).collect();
    let source = source.text(perl, sv::WITH_GET_MAGIC)?;
    let object = perl.call_helper(&format!("qr/$_[0]/{letters}"), &[source.into()])?.pop().unwrap_or_default();
    Ok(Sv::new(if let Value::ScalarRef(pattern) = object { pattern.get() } else { Value::Undef }))
}

/// Matches from the offset `start` of the bytes, and leaves the groups' offsets in the pattern's structure.
pub fn keshi_match(perl: &Perl, pattern: Sv, text: Chars, length: usize, start: usize, is_utf8: bool) -> Result<bool> {
    let Some(regexp) = describe(pattern) else { return Err(perl.error("pregexec was given no pattern")) };
    let subject = Str::new(text.bytes(length), is_utf8);
    let from = if is_utf8 { subject.char_offset(start.min(length)) } else { start };
    let search = "my $text = $_[1]; pos $text = $_[2]; $text =~ /$_[0]/g ? map(($-[$_], $+[$_]), 0 .. $#+) : ()";
    let found = perl.call_helper(search, &[pattern.reference(), subject.clone().into(), from.into()])?;
    let in_bytes = |offset: &Value| match offset.plain_number().clamped() as usize {
        _ if !offset.is_defined() => -1,
        offset if is_utf8 => keshi_text::utf8::offset(subject.bytes(), offset) as isize,
        offset => offset as isize,
    };
    if !found.is_empty() {
        let offsets = &mut *regexp.owned.1.borrow_mut();
        *offsets = found.as_chunks().0.iter().map(|pair: &[Value; 2]| pair.each_ref().map(in_bytes)).collect();
        regexp.offsets.set(offsets.as_mut_ptr());
        regexp.group_count.set(offsets.len() as u32 - 1);
    }
    Ok(!found.is_empty())
}
