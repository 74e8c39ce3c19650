//! What only a scalar's mirror has, such as a structure in the buffer of an undefined one, for another thread.

use super::{View, lists, live, sync, words_of};
use crate::sv::{COW, UTF8};
use keshi_runtime::{Packer, Scalar, Str, Unpacker, Value};

/// The view's flags, numbers and length, and whether its buffer is the scalar's own string.
type Fields = (u32, i64, u64, usize, bool);

pub fn pack(scalar: &Scalar, packer: &mut Packer) {
    let mirror = sync(scalar).filter(|mirror| mirror.has_more_than(scalar) && !scalar.get().is_reference());
    let fields = |view: View, is_lending| (view.flags & !COW, view.iv, view.nv, view.cur, is_lending);
    packer.plain::<Option<Fields>>(mirror.map(|mirror| fields(mirror.view.get(), mirror.is_lending(scalar))));
    let Some(view) = mirror.map(|mirror| mirror.view.get()) else { return };
    let mut buffer = vec![0u8; if view.pv.is_null() { 0 } else { view.len.max(view.cur) }];
    if !buffer.is_empty() {
        // SAFETY: the scalar's buffer is that large. C may never have written all of it, so the C library copies it.
        unsafe { libc::memcpy(buffer.as_mut_ptr().cast(), view.pv.cast(), buffer.len()) };
    }
    packer.bytes(&buffer);
}

pub fn unpack(scalar: &Scalar, unpacker: &mut Unpacker) -> Option<()> {
    let Some((flags, iv, nv, length, is_lending)) = unpacker.plain::<Option<Fields>>()? else { return Some(()) };
    let (pointer, buffer, mut view) =
        (lists::new_mirror(), unpacker.bytes(), View { flags, iv, nv, ..View::default() });
    let mirror = live(pointer);
    if !buffer.is_empty() {
        let mut text = Str::with_room(buffer.len(), flags & UTF8 != 0);
        text.push_bytes(buffer);
        // SAFETY: that much has just been written, through the only handle.
        unsafe { text.accept(length, text.is_utf8()) };
        if is_lending {
            scalar.replace(Value::Str(text.clone())).discard();
        }
        mirror.lend(&mut view, text);
    }
    mirror.held.set(if is_lending { Value::Undef } else { scalar.get() });
    mirror.scalar.set(scalar.pointer().as_ptr().cast());
    mirror.words.set(words_of(scalar));
    mirror.settle(view);
    // SAFETY: it is freed only once it has been taken away again.
    unsafe { scalar.set_mirror(Some(pointer.cast())) };
    Some(())
}
