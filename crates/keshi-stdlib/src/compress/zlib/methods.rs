//! The constructors and methods of zlib's streams.

use super::stream::{APPENDS, CONSUMES, LIMITS_OUTPUT, Stream};
use super::{PACKAGE, status};
use crate::compress::engine::Settings;
use crate::compress::{Buffer, Int, constructed};
use keshi_runtime::Value;
use keshi_vm::native::{Bytes, Given, ObjectState};
use keshi_vm::{Context, Result, Vm, native};
use libz_sys::*;
use std::cell::RefCell;
use std::rc::Rc;

const DEFLATER: &str = "Compress::Raw::Zlib::deflateStream";
const INFLATER: &str = "Compress::Raw::Zlib::inflateStream";
const SCANNER: &str = "Compress::Raw::Zlib::inflateScanStream";

type Handle = Rc<RefCell<Stream>>;

impl ObjectState for Stream {
    const CLASS: &'static str = PACKAGE;
}

type Getter = fn(&Stream) -> Value;

const COMMON_GETTERS: &[(&str, Getter)] = &[
    ("status", |it| it.tally.status.into()),
    ("crc32", |it| it.tally.crc.into()),
    ("adler32", |it| it.tally.adler.into()),
    ("compressedBytes", |it| it.tally.compressed.into()),
    ("uncompressedBytes", |it| it.tally.uncompressed.into()),
    ("inflateCount", |it| it.tally.last_count.into()),
    ("dict_adler", |it| it.dictionary_sum.into()),
    ("total_in", |it| it.engine.raw().total_in.into()),
    ("total_out", |it| it.engine.raw().total_out.into()),
    ("msg", |it| it.engine.message().into()),
    ("get_Bufsize", |it| it.buffer_size.into()),
];

const DEFLATER_GETTERS: &[(&str, Getter)] =
    &[("get_Level", |it| it.settings.level.into()), ("get_Strategy", |it| it.settings.strategy.into())];

const INFLATER_GETTERS: &[(&str, Getter)] = &[("get_Append", |it| (it.flags & APPENDS != 0).into())];

const SCANNER_GETTERS: &[(&str, Getter)] = &[
    ("getEndOffset", |it| it.scan.end.into()),
    ("getLastBlockOffset", |it| it.scan.last_block.0.saturating_sub((it.scan.last_block.1 != 0).into()).into()),
    ("getLastBufferOffset", |it| it.scan.end_in_buffer.into()),
];

pub fn install(vm: &mut Vm) {
    vm.define_subs(PACKAGE, &[NEW_DEFLATER, NEW_INFLATER, NEW_SCANNER]);
    vm.define_subs(DEFLATER, &[DEFLATE, FLUSH, CHANGE_SETTINGS, TUNE]);
    vm.define_subs(INFLATER, &[INFLATE, SYNCHRONIZE, SET_APPEND]);
    vm.define_subs(SCANNER, &[SCAN, REOPEN_BLOCK, CONTINUE_SCANNED]);
    for (class, reset, getters) in [
        (DEFLATER, "deflateReset", DEFLATER_GETTERS),
        (INFLATER, "inflateReset", INFLATER_GETTERS),
        (SCANNER, "inflateReset", SCANNER_GETTERS),
    ] {
        vm.define_family(class, &RESET, [(reset, ())]);
        vm.define_family(class, &GET, COMMON_GETTERS.iter().chain(getters).copied());
    }
}

#[native]
fn get(#[shared] getter: &Getter, stream: Handle) -> Value {
    getter(&stream.borrow())
}

#[native]
fn reset(stream: Handle) -> Value {
    status(stream.borrow_mut().reset())
}

#[native(name = "_deflateInit")]
#[expect(clippy::too_many_arguments, reason = "the Perl half passes them")]
fn new_deflater(
    vm: &mut Vm,
    context: Context,
    flags: Int,
    level: Int,
    method: Int,
    window_bits: Int,
    memory_level: Int,
    strategy: Int,
    buffer_size: Int,
    dictionary: &Value,
) -> Result<Value> {
    let place = "Compress::Raw::Zlib::Deflate::new dicrionary parameter";
    let dictionary = Buffer::input(vm, dictionary, "deflate", place)?.bytes;
    let settings = Settings { level: level.0, method: method.0, memory_level: memory_level.0, strategy: strategy.0 };
    let stream = Stream::deflater(flags.0, settings, window_bits.0, buffer_size.0, dictionary.bytes());
    constructed(vm, context, stream, DEFLATER, status)
}

#[native(name = "_inflateInit")]
fn new_inflater(
    vm: &mut Vm,
    context: Context,
    flags: Int,
    window_bits: Int,
    buffer_size: Int,
    dictionary: Bytes,
) -> Result<Value> {
    constructed(vm, context, Stream::inflater(flags.0, window_bits.0, buffer_size.0, dictionary.0), INFLATER, status)
}

#[native(name = "_inflateScanInit")]
fn new_scanner(
    vm: &mut Vm,
    context: Context,
    flags: Int,
    window_bits: Int,
    buffer_size: Int,
    dictionary: Bytes,
) -> Result<Value> {
    constructed(vm, context, Stream::inflater(flags.0, window_bits.0, buffer_size.0, dictionary.0), SCANNER, status)
}

#[native(aliases)]
fn deflate(vm: &mut Vm, stream: Handle, input: &Value, output: &Value) -> Result<Value> {
    let input = Buffer::input(vm, input, "deflate", "Compress::Raw::Zlib::Deflate::deflate input parameter")?;
    let target = Buffer::output(vm, output, "deflate")?;
    let (code, output, appends) = stream.borrow_mut().compress(input.bytes.bytes(), Z_NO_FLUSH);
    target.store(vm, &output, appends).map(|()| status(code))
}

#[native(aliases)]
fn flush(vm: &mut Vm, stream: Handle, output: &Value, flush_type: Given<i32>) -> Result<Value> {
    let target = Buffer::output(vm, output, "flush")?;
    let (code, output, appends) = stream.borrow_mut().compress(b"", flush_type.or(Z_FINISH));
    target.store(vm, &output, appends).map(|()| status(code))
}

/// The low three bits of `given` say which of the others count.
#[native(name = "_deflateParams")]
fn change_settings(stream: Handle, Int(given): Int, level: Int, strategy: Int, buffer_size: Int) -> Value {
    let mut stream = stream.borrow_mut();
    if given & 1 != 0 {
        stream.settings.level = level.0;
    }
    if given & 2 != 0 {
        stream.settings.strategy = strategy.0;
    }
    if given & 4 != 0 {
        stream.buffer_size = buffer_size.0 as u32 as usize;
    }
    status(stream.apply_settings())
}

#[native(name = "deflateTune")]
fn tune(stream: Handle, good_length: Int, max_lazy: Int, nice_length: Int, max_chain: Int) -> i32 {
    stream.borrow_mut().engine.tune([good_length.0, max_lazy.0, nice_length.0, max_chain.0])
}

#[native(aliases)]
fn inflate(vm: &mut Vm, stream: Handle, input: &Value, output: &Value) -> Result<Value> {
    let flags = stream.borrow().flags;
    let input = Buffer::input(vm, input, "inflate", "Compress::Raw::Zlib::Inflate::inflate input parameter")?;
    if flags & CONSUMES != 0 && input.is_read_only() {
        return Err(vm.error(
            "Compress::Raw::Zlib::Inflate::inflate input parameter cannot be read-only when ConsumeInput is specified",
        ));
    }
    let (target, mut rest) = (Buffer::output(vm, output, "inflate")?, input.bytes.bytes());
    let output = stream.borrow_mut().decompress(&mut rest);
    let (code, left) = (stream.borrow().tally.status, rest.len());
    target.store(vm, &output, flags & APPENDS != 0)?;
    if flags & (CONSUMES | LIMITS_OUTPUT) != 0 {
        input.keep_last(vm, left)?;
    }
    Ok(status(code))
}

#[native(name = "inflateSync", aliases)]
fn synchronize(vm: &mut Vm, stream: Handle, input: &Value) -> Result<Value> {
    let input = Buffer::input(vm, input, "inflateSync", "Compress::Raw::Zlib::Inflate::Sync")?;
    let mut rest = input.bytes.bytes();
    let (code, left) = (stream.borrow_mut().engine.synchronize(&mut rest), rest.len());
    stream.borrow_mut().tally.status = code;
    input.keep_last(vm, left).map(|()| status(code))
}

#[native(name = "set_Append")]
fn set_append(stream: Handle, appends: bool) -> bool {
    let old = stream.borrow().flags;
    stream.borrow_mut().flags = old & !APPENDS | i32::from(appends);
    old & APPENDS != 0
}

#[native(aliases)]
fn scan(vm: &mut Vm, stream: Handle, input: &Value) -> Result<Value> {
    let input = Buffer::input(vm, input, "inflateScan", "Compress::Raw::Zlib::InflateScan::scan input parameter")?;
    let left = stream.borrow_mut().scan(input.bytes.bytes());
    let code = stream.borrow().tally.status;
    if code == Z_STREAM_END {
        input.keep_last(vm, left)?;
    }
    Ok(status(code))
}

/// Clears, in the byte that holds it, the bit that marks the last block as the last.
#[native(name = "resetLastBlockByte", aliases)]
fn reopen_block(vm: &mut Vm, stream: Handle, variable: &Value) -> Result<()> {
    let unread = stream.borrow().scan.last_block.1;
    let mut text = vm.fetch(variable)?.plain_str();
    let Some(byte) = text.bytes_mut().first_mut() else { return Ok(()) };
    *byte ^= 1 << ((8 - unread) & 7);
    vm.assign(variable, text.into())
}

#[native(name = "_createDeflateStream")]
#[expect(clippy::too_many_arguments, reason = "the Perl half passes them")]
fn continue_scanned(
    vm: &mut Vm,
    context: Context,
    scanned: Handle,
    flags: Int,
    level: Int,
    method: Int,
    window_bits: Int,
    memory_level: Int,
    strategy: Int,
    buffer_size: Int,
) -> Result<Value> {
    let settings = Settings { level: level.0, method: method.0, memory_level: memory_level.0, strategy: strategy.0 };
    let stream = scanned.borrow().continuation(flags.0, settings, window_bits.0, buffer_size.0);
    constructed(vm, context, stream, DEFLATER, status)
}
