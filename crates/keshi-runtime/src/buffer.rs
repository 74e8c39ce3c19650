//! Appending a few bytes to a vector, where calling the C library would cost more than the copy.

#[inline(always)]
fn make_room(buffer: &mut Vec<u8>, extra: usize) {
    if buffer.capacity() - buffer.len() < extra {
        buffer.reserve(extra);
    }
}

#[inline(always)]
pub fn append(buffer: &mut Vec<u8>, bytes: &[u8]) {
    make_room(buffer, bytes.len());
    // SAFETY: there is room for the bytes, which cannot lie in a vector that is borrowed mutably.
    unsafe {
        crate::string::copy_bytes(bytes, buffer.as_mut_ptr().add(buffer.len()));
        buffer.set_len(buffer.len() + bytes.len());
    }
}

/// Appends the first `length` bytes, or all if there are fewer, without branching on that.
#[inline(always)]
pub fn append_part<const SIZE: usize>(buffer: &mut Vec<u8>, bytes: [u8; SIZE], length: usize) {
    make_room(buffer, SIZE);
    // SAFETY: there is room for all the bytes, and no more than those are kept.
    unsafe {
        buffer.as_mut_ptr().add(buffer.len()).cast::<[u8; SIZE]>().write(bytes);
        buffer.set_len(buffer.len() + length.min(SIZE));
    }
}

/// Appends `count` copies of a byte.
#[inline(always)]
pub fn fill(buffer: &mut Vec<u8>, byte: u8, count: usize) {
    match count {
        0 => {}
        1..=32 => append_part(buffer, [byte; 32], count),
        _ => buffer.resize(buffer.len() + count, byte),
    }
}
