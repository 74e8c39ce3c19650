//! Reading and writing an I/O object's stream: the functions of the layer that `c/stream_layer.c` shows to C.

use super::prelude::*;
use crate::port::target;
use keshi_runtime::io::Stream;

fn with_stream<T>(io: Io, work: impl FnOnce(&mut Stream) -> T) -> Option<T> {
    io.handle.borrow_mut().with_stream(work)
}

fn use_stream<T>(perl: &Perl, io: Io, work: impl FnMut(&mut Stream) -> std::io::Result<T>) -> Result<Option<T>> {
    perl.run(|vm| vm.use_stream(&target(io), work))
}

pub fn keshi_io_read(perl: &Perl, io: Io, buffer: Out<u8>, count: usize) -> Result<isize> {
    let from_buffer = |stream: &mut Stream| {
        let unread = stream.buffered();
        buffer.fill(unread.get(..count)?);
        stream.leave_unread(unread.len() - count);
        Some(count as isize)
    };
    if let Some(count) = with_stream(io, from_buffer).flatten() {
        return Ok(count);
    }
    let mut bytes = perl.ask(Vm::take_buffer);
    let is_read = use_stream(perl, io, |stream| stream.read_bytes(count, &mut bytes))?.is_some();
    let result = if is_read || !bytes.is_empty() { bytes.len() as isize } else { -1 };
    buffer.fill(&bytes);
    perl.ask(|vm| vm.recycle(bytes));
    Ok(result)
}

pub fn keshi_io_unread(_perl: &Perl, io: Io, bytes: Chars, count: usize) -> bool {
    // They may be in the buffer itself.
    let bytes = bytes.bytes(count).to_vec();
    with_stream(io, |stream| stream.unread(&bytes)).is_some()
}

pub fn keshi_io_write(perl: &Perl, io: Io, bytes: Chars, count: usize) -> Result<bool> {
    let is_unbuffered = io.handle.borrow().is_unbuffered;
    if !is_unbuffered && with_stream(io, |stream| stream.append([bytes.bytes(count)])).flatten().is_some() {
        return Ok(true);
    }
    let target = target(io);
    perl.run(|vm| {
        // The scalar behind a file in memory may be the one that has the bytes.
        let copy = target.descriptor().is_none().then(|| bytes.bytes(count).to_vec());
        vm.set_errno(if target.is_open() { vm.errno() } else { libc::EBADF });
        Ok(vm.write_bytes(&target, copy.as_deref().unwrap_or(bytes.bytes(count)))?
            && (!is_unbuffered || vm.flush(&target)?))
    })
}

/// Writes characters as `print` does.
pub fn keshi_io_print(perl: &Perl, io: Io, sv: Sv) -> Result<bool> {
    let (text, target) = (sv.text(perl, sv::WITH_GET_MAGIC)?, target(io));
    let is_unbuffered = io.handle.borrow().is_unbuffered;
    perl.run(|vm| Ok(vm.write_text(&target, &text, "print")? && (!is_unbuffered || vm.flush(&target)?)))
}

/// Sets the scalar to the next record, as `$/` defines it, without counting it as a line.
pub fn keshi_io_read_record(perl: &Perl, io: Io, sv: Sv) -> Result<bool> {
    let target = target(io);
    let record = perl.run(|vm| {
        let counted = io.handle.borrow().line_number;
        let record = vm.read_record(&target, &vm.record_separator(), false);
        io.handle.borrow_mut().line_number = counted;
        record
    })?;
    let is_read = record.is_some();
    sv.store(perl, record.unwrap_or_default().into()).map(|()| is_read)
}

pub fn keshi_io_seek(perl: &Perl, io: Io, offset: i64, whence: c_int) -> Result<bool> {
    let target = target(io);
    perl.run(|vm| match vm.ask_driver(&target, "seek", &[offset.into(), i64::from(whence).into()])? {
        Some(result) => Ok(target.with_stream(Stream::discard_input).is_some() && result.plain_truth()),
        None => Ok(vm.use_stream(&target, |stream| stream.seek(offset, whence))?.is_some()),
    })
}

pub fn keshi_io_tell(perl: &Perl, io: Io) -> Result<i64> {
    let target = target(io);
    perl.run(|vm| match vm.ask_driver(&target, "tell", &[])? {
        Some(position) => {
            let ahead = target.with_stream(|stream| stream.buffered().len()).unwrap_or(0);
            Ok((position.plain_number().clamped() - ahead as i64).max(-1))
        }
        None => Ok(vm.use_stream(&target, Stream::tell)?.unwrap_or(-1)),
    })
}

/// Null stands for all handles.
pub fn keshi_io_flush(perl: &Perl, io: Option<Io>) -> Result<bool> {
    perl.run(|vm| match io {
        Some(io) => vm.flush(&target(io)),
        None => {
            vm.flush_all();
            Ok(true)
        }
    })
}

pub fn keshi_io_fill(perl: &Perl, io: Io) -> Result<bool> {
    Ok(use_stream(perl, io, Stream::fill_buffer)? == Some(true))
}

pub fn keshi_io_fileno(perl: &Perl, io: Io) -> Result<c_int> {
    let target = target(io);
    if target.with_stream(|stream| stream.relay().is_some()) != Some(true) {
        return Ok(target.descriptor().map_or(-1, |file| file.number()));
    }
    let number = perl.run(|vm| vm.ask_driver(&target, "fileno", &[]))?.filter(Value::is_defined);
    Ok(number.map_or(-1, |number| number.plain_number().clamped() as c_int))
}

pub fn keshi_io_has_error(perl: &Perl, io: Io) -> Result<bool> {
    let has_failed = perl.run(|vm| vm.ask_foreign_layer(&target(io), "error"))?;
    Ok(has_failed || with_stream(io, |stream| stream.has_error()).unwrap_or(true))
}

pub fn keshi_io_clear_error(perl: &Perl, io: Io) -> Result<()> {
    perl.run(|vm| vm.ask_foreign_layer(&target(io), "clearerr"))?;
    with_stream(io, Stream::clear_error);
    Ok(())
}

/// The start of the input buffer, its length, and how much of it has been read.
pub fn keshi_io_buffer(_perl: &Perl, io: Io, length: Out<usize>, consumed: Out<usize>) -> *mut c_char {
    let found = with_stream(io, |stream| {
        let (buffer, used) = stream.input_buffer();
        (buffer.as_mut_ptr(), buffer.len(), used)
    });
    let found = found.unwrap_or_default();
    length.set(found.1);
    consumed.set(found.2);
    found.0.cast()
}

pub fn keshi_io_leave_unread(_perl: &Perl, io: Io, count: usize) {
    with_stream(io, |stream| stream.leave_unread(count));
}
