//! Compress::Raw::Zlib. It uses zlib itself, so that it writes the same bytes as perl does.

use super::engine::{self, Settings, Zlib};
use super::{Buffer, constructed};
use crate::object;
use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use libz_sys::*;
use std::cell::RefCell;
use std::rc::Rc;

const PACKAGE: &str = "Compress::Raw::Zlib";
const DEFLATER: &str = "Compress::Raw::Zlib::deflateStream";
const INFLATER: &str = "Compress::Raw::Zlib::inflateStream";
const SCANNER: &str = "Compress::Raw::Zlib::inflateScanStream";

const APPENDS: i32 = 1;
const KEEPS_CRC: i32 = 2;
const KEEPS_ADLER: i32 = 4;
const CONSUMES: i32 = 8;
const LIMITS_OUTPUT: i32 = 16;

const WINDOW_SIZE: usize = 32768;

struct Stream {
    engine: Zlib,
    settings: Settings,
    flags: i32,
    buffer_size: usize,
    dictionary: Str,
    dictionary_sum: u64,
    tally: Tally,
    /// Output that a change of level flushed, for the next call to hand over.
    held: Vec<u8>,
    scan: Scan,
}

/// What a reset forgets.
#[derive(Default)]
struct Tally {
    status: i32,
    crc: u64,
    adler: u64,
    compressed: usize,
    uncompressed: usize,
    last_count: usize,
}

/// What it takes to go on writing where a scanned stream ends.
#[derive(Default)]
struct Scan {
    window: Vec<u8>,
    last_byte: u8,
    /// The input before the header of the last block, and how many of those bits belong to that header.
    last_block: (u64, i32),
    unused_bits: i32,
    end: u64,
    end_in_buffer: i64,
}

fn status(code: i32) -> Value {
    let texts = [
        "need dictionary",
        "stream end",
        "",
        "file error",
        "stream error",
        "data error",
        "insufficient memory",
        "buffer error",
    ];
    super::status(code, texts.get((2 - code) as usize).unwrap_or(&"incompatible version"))
}

fn stream(vm: &mut Vm, arguments: &[Value]) -> Result<Rc<RefCell<Stream>>> {
    object::state(vm, arguments.at(0), PACKAGE)
}

fn numbers<const COUNT: usize>(vm: &mut Vm, arguments: &[Value]) -> Result<[i32; COUNT]> {
    let mut numbers = [0; COUNT];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = vm.fetch(arguments.at(index))?.plain_number().clamped() as i32;
    }
    Ok(numbers)
}

macro_rules! getters {
    ($vm:ident, $class:expr, |$it:ident| $($name:literal $value:expr;)*) => {
        $vm.define_natives($class, &[$(($name, |vm, arguments, _| {
            let stream = stream(vm, arguments)?;
            let $it = stream.borrow();
            Ok($value.into())
        })),*])
    };
}

pub fn install(vm: &mut Vm) -> Result<()> {
    macro_rules! named {
        ($($name:ident)*) => { vec![$((stringify!($name), Value::from($name))),*] };
    }
    let mut constants = named!(
        Z_ASCII Z_BEST_COMPRESSION Z_BEST_SPEED Z_BINARY Z_BLOCK Z_BUF_ERROR Z_DATA_ERROR Z_DEFAULT_COMPRESSION
        Z_DEFAULT_STRATEGY Z_DEFLATED Z_ERRNO Z_FILTERED Z_FIXED Z_FINISH Z_FULL_FLUSH Z_HUFFMAN_ONLY Z_MEM_ERROR Z_NEED_DICT
        Z_NO_COMPRESSION Z_NO_FLUSH Z_OK Z_PARTIAL_FLUSH Z_RLE Z_STREAM_END Z_STREAM_ERROR Z_SYNC_FLUSH Z_TREES Z_UNKNOWN
        Z_VERSION_ERROR
    );
    let parts = engine::zlib_version().split('.').chain(["0"; 2]).take(4);
    let version = parts.fold(0, |number, part| number << 4 | part.parse::<i32>().unwrap_or(0));
    let others = [("MAX_MEM_LEVEL", 9), ("MAX_WBITS", 15), ("DEF_WBITS", 15), ("OS_CODE", 3), ("Z_NULL", 0)];
    let absent =
        ["ZLIBNG_VERNUM", "ZLIBNG_VER_MAJOR", "ZLIBNG_VER_MINOR", "ZLIBNG_VER_REVISION", "ZLIBNG_VER_MODIFIED"];
    constants
        .extend(others.into_iter().chain(absent.map(|name| (name, 0))).map(|(name, number)| (name, number.into())));
    constants.extend([("ZLIB_VERSION", engine::zlib_version().into()), ("ZLIBNG_VERSION", "".into())]);
    crate::define_constant_table(vm, "Compress::Raw::Zlib::constant", "Zlib", constants);
    crate::define_closure(vm, "Compress::Raw::Zlib::ZLIB_VERNUM", move |_, _, _| Ok(version.into()));
    vm.glob("Compress::Raw::Zlib::gzip_os_code").scalar().set(3.into());
    vm.glob("Compress::Raw::Zlib::BUILD_ZLIB").scalar().set(1.into());
    vm.define_natives(
        PACKAGE,
        &[
            ("zlib_version", |_, _, _| Ok(engine::zlib_version().into())),
            ("zlibCompileFlags", |_, _, _| Ok(engine::zlib_flags().into())),
            ("zlibng_version", |_, _, _| Ok("".into())),
            ("ZLIBNG_VER_STATUS", |_, _, _| Ok("0".into())),
            ("is_zlib_native", |_, _, _| Ok(Value::True)),
            ("is_zlibng", |_, _, _| Ok(Value::False)),
            ("is_zlibng_native", |_, _, _| Ok(Value::False)),
            ("is_zlibng_compat", |_, _, _| Ok(Value::False)),
            ("haveScalarReadonly", |_, _, _| Ok(Value::True)),
            ("crc32", |vm, arguments, _| checksum(vm, arguments, "crc32", 0, engine::crc32)),
            ("adler32", |vm, arguments, _| checksum(vm, arguments, "adler32", 1, engine::adler32)),
            ("crc32_combine", |vm, arguments, _| combine(vm, arguments, true)),
            ("adler32_combine", |vm, arguments, _| combine(vm, arguments, false)),
            ("_deflateInit", |vm, arguments, context| {
                let dictionary = Buffer::input(
                    vm,
                    arguments.at(7),
                    "deflate",
                    "Compress::Raw::Zlib::Deflate::new dicrionary parameter",
                )?;
                let deflater = Stream::deflater(numbers(vm, arguments)?, dictionary.bytes.bytes());
                finish_new(vm, deflater, DEFLATER, context)
            }),
            ("_inflateInit", |vm, arguments, context| new_inflater(vm, arguments, INFLATER, context)),
            ("_inflateScanInit", |vm, arguments, context| new_inflater(vm, arguments, SCANNER, context)),
        ],
    );
    for class in [DEFLATER, INFLATER, SCANNER] {
        getters!(vm, class, |it|
            "status" it.tally.status;
            "crc32" it.tally.crc;
            "adler32" it.tally.adler;
            "compressedBytes" it.tally.compressed;
            "uncompressedBytes" it.tally.uncompressed;
            "inflateCount" it.tally.last_count;
            "dict_adler" it.dictionary_sum;
            "total_in" it.engine.raw().total_in;
            "total_out" it.engine.raw().total_out;
            "msg" it.engine.message();
            "get_Bufsize" it.buffer_size;
        );
        vm.define_natives(class, &[(if class == DEFLATER { "deflateReset" } else { "inflateReset" }, reset)]);
    }
    getters!(vm, DEFLATER, |it| "get_Level" it.settings.level; "get_Strategy" it.settings.strategy;);
    getters!(vm, INFLATER, |it| "get_Append" it.flags & APPENDS != 0;);
    getters!(vm, SCANNER, |it|
        "getEndOffset" it.scan.end;
        "getLastBlockOffset" it.scan.last_block.0.saturating_sub((it.scan.last_block.1 != 0).into());
        "getLastBufferOffset" it.scan.end_in_buffer;
    );
    vm.define_aliasing_natives(
        DEFLATER,
        &[
            ("deflate", deflate),
            ("flush", flush),
            ("_deflateParams", change_settings),
            ("deflateTune", |vm, arguments, _| {
                let limits = numbers(vm, arguments.rest(1))?;
                Ok(stream(vm, arguments)?.borrow_mut().engine.tune(limits).into())
            }),
        ],
    );
    vm.define_aliasing_natives(
        INFLATER,
        &[("inflate", inflate), ("inflateSync", synchronize), ("set_Append", set_append)],
    );
    vm.define_aliasing_natives(
        SCANNER,
        &[("scan", scan), ("resetLastBlockByte", reopen_block), ("_createDeflateStream", continue_scanned)],
    );
    Ok(())
}

fn checksum(vm: &mut Vm, arguments: &[Value], name: &str, initial: u64, add: fn(u64, &[u8]) -> u64) -> Result<Value> {
    let data = Buffer::input(vm, arguments.at(0), name, &format!("{PACKAGE}::{name}"))?.bytes;
    let Some(bytes) = data.bytes().get(arguments.at(2).plain_number().clamped() as usize..) else {
        return Err(vm.error(format!("Offset out of range in {PACKAGE}::{name}")));
    };
    Ok(add(arguments.defined(1).map_or(initial, |sum| sum.plain_number().to_unsigned()), bytes).into())
}

fn combine(vm: &mut Vm, arguments: &[Value], is_crc: bool) -> Result<Value> {
    let (first, second) = (vm.to_int(arguments.at(0))? as u64, vm.to_int(arguments.at(1))? as u64);
    Ok(engine::combine(is_crc, first, second, vm.to_int(arguments.at(2))?).into())
}

impl Stream {
    fn new(engine: Zlib, settings: Settings, flags: i32, buffer_size: i32) -> Stream {
        let (dictionary, dictionary_sum, held, scan) = Default::default();
        let (tally, buffer_size) = (Stream::fresh_tally(flags), buffer_size as u32 as usize);
        Stream { engine, settings, flags, buffer_size, dictionary, dictionary_sum, tally, held, scan }
    }

    fn fresh_tally(flags: i32) -> Tally {
        Tally { adler: (flags & KEEPS_ADLER != 0).into(), ..Tally::default() }
    }

    fn deflater(numbers: [i32; 7], dictionary: &[u8]) -> std::result::Result<Stream, i32> {
        let [flags, level, method, window_bits, memory_level, strategy, buffer_size] = numbers;
        let settings = Settings { level, method, memory_level, strategy };
        let mut stream = Stream::new(Zlib::new(Some(settings), window_bits)?, settings, flags, buffer_size);
        if !dictionary.is_empty() {
            match stream.engine.set_dictionary(dictionary) {
                Z_OK => stream.dictionary_sum = stream.engine.raw().adler,
                code => return Err(code),
            }
        }
        Ok(stream)
    }

    fn count(&mut self, compressed: usize, plain: &[u8]) {
        let tally = &mut self.tally;
        tally.compressed += compressed;
        tally.uncompressed += plain.len();
        if self.flags & KEEPS_CRC != 0 {
            tally.crc = engine::crc32(tally.crc, plain);
        }
        if self.flags & KEEPS_ADLER != 0 {
            tally.adler = engine::adler32(tally.adler, plain);
        }
    }

    /// Gives the output, and whether it is to be appended.
    fn compress(&mut self, plain: &[u8], flush: i32) -> (i32, Vec<u8>, bool) {
        let (mut rest, mut output, mut code) = (plain, std::mem::take(&mut self.held), Z_OK);
        let mut goes_on = !rest.is_empty() || flush != Z_NO_FLUSH;
        while goes_on {
            let is_full;
            let room = output.len().max(1 << 14);
            (code, is_full) = self.engine.run(&mut rest, &mut output, room, flush);
            goes_on = code == Z_OK && if flush == Z_NO_FLUSH { !rest.is_empty() } else { is_full };
        }
        // Having nothing more to flush is no failure.
        self.tally.status = if matches!(code, Z_STREAM_END | Z_BUF_ERROR) && flush != Z_NO_FLUSH { Z_OK } else { code };
        self.count(output.len(), plain);
        (self.tally.status, output, self.flags & APPENDS != 0)
    }

    fn decompress(&mut self, input: &mut &[u8]) -> Vec<u8> {
        let (length, mut output, is_limited) = (input.len(), Vec::new(), self.flags & LIMITS_OUTPUT != 0);
        self.tally.status = loop {
            let room = if is_limited { self.buffer_size } else { output.len().max(1 << 14) };
            match self.engine.run(input, &mut output, room, Z_SYNC_FLUSH) {
                (Z_NEED_DICT, _) if !self.dictionary.is_empty() => {
                    self.dictionary_sum = self.engine.raw().adler;
                    match self.engine.set_dictionary(self.dictionary.bytes()) {
                        Z_OK => {}
                        code => break code,
                    }
                }
                (Z_OK | Z_BUF_ERROR, true) if is_limited => break Z_BUF_ERROR,
                (code, _) if is_limited => break code,
                (Z_OK | Z_BUF_ERROR, false) if input.is_empty() => break Z_OK,
                (Z_OK, _) | (Z_BUF_ERROR, true) => {}
                (code, _) => break code,
            }
        };
        self.tally.last_count = output.len();
        self.count(length - input.len(), &output);
        output
    }

    /// Inflates a block at a time, keeping only the window and the places of the last block's ends.
    fn scan(&mut self, whole: &[u8]) -> usize {
        let (mut rest, mut code, mut output) = (whole, Z_OK, Vec::new());
        self.tally.last_count = 0;
        let mut has_more = !rest.is_empty();
        while has_more {
            let is_full;
            let before = rest.len();
            output.clear();
            (code, is_full) = self.engine.run(&mut rest, &mut output, WINDOW_SIZE, Z_BLOCK);
            self.count(before - rest.len(), &output);
            self.tally.last_count += output.len();
            let (scan, raw) = (&mut self.scan, self.engine.raw());
            scan.last_byte = *whole[..whole.len() - rest.len()].last().unwrap_or(&scan.last_byte);
            scan.window.extend_from_slice(&output);
            scan.window.drain(..scan.window.len().saturating_sub(WINDOW_SIZE));
            // Bit 7 says that a block has just ended, bit 6 that it was the last, and the low bits how many are unread.
            match raw.data_type & 0xc0 {
                0xc0 => scan.unused_bits = raw.data_type & 7,
                0x80 => scan.last_block = (raw.total_in, raw.data_type & 7),
                _ => {}
            }
            has_more = code == Z_OK && (is_full || !rest.is_empty() || raw.data_type & 0xc0 == 0xc0);
        }
        self.tally.status = if code == Z_BUF_ERROR { Z_OK } else { code };
        if code == Z_STREAM_END {
            self.scan.end = self.engine.raw().total_in - u64::from(self.scan.unused_bits != 0);
        }
        self.scan.end_in_buffer = self.engine.raw().total_in as i64;
        rest.len()
    }
}

fn finish_new(vm: &mut Vm, stream: std::result::Result<Stream, i32>, class: &str, context: Context) -> Result<Value> {
    let code = *stream.as_ref().err().unwrap_or(&Z_OK);
    let object = stream.ok().map(|stream| object::new(vm, RefCell::new(stream), class)).transpose()?;
    constructed(vm, object, status(code), context)
}

fn new_inflater(vm: &mut Vm, arguments: &[Value], class: &str, context: Context) -> Result<Value> {
    let ([flags, window_bits, buffer_size], dictionary) = (numbers(vm, arguments)?, vm.to_bytes(arguments.at(3))?);
    let settings = Settings { level: 0, method: 0, memory_level: 0, strategy: 0 };
    let stream = Zlib::new(None, window_bits).map(|mut engine| {
        // A raw stream never asks for its dictionary.
        if window_bits < 0 && !dictionary.is_empty() {
            engine.set_dictionary(dictionary.bytes());
        }
        Stream { dictionary, ..Stream::new(engine, settings, flags, buffer_size) }
    });
    finish_new(vm, stream, class, context)
}

fn reset(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let stream = stream(vm, arguments)?;
    let mut stream = stream.borrow_mut();
    stream.tally = Stream::fresh_tally(stream.flags);
    Ok(status(stream.engine.reset()))
}

fn deflate(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let input = Buffer::input(vm, arguments.at(1), "deflate", "Compress::Raw::Zlib::Deflate::deflate input parameter")?;
    let target = Buffer::output(vm, arguments.at(2), "deflate")?;
    let (code, output, appends) = stream(vm, arguments)?.borrow_mut().compress(input.bytes.bytes(), Z_NO_FLUSH);
    target.store(vm, &output, appends).map(|()| status(code))
}

fn flush(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = Buffer::output(vm, arguments.at(1), "flush")?;
    let kind = arguments.get(2).map_or(Ok(Z_FINISH.into()), |kind| vm.to_int(kind))? as i32;
    let (code, output, appends) = stream(vm, arguments)?.borrow_mut().compress(b"", kind);
    target.store(vm, &output, appends).map(|()| status(code))
}

fn change_settings(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let ([given, level, strategy, buffer_size], stream) = (numbers(vm, arguments.rest(1))?, stream(vm, arguments)?);
    let Stream { engine, settings, held, buffer_size: size, .. } = &mut *stream.borrow_mut();
    settings.level = if given & 1 != 0 { level } else { settings.level };
    settings.strategy = if given & 2 != 0 { strategy } else { settings.strategy };
    *size = if given & 4 != 0 { buffer_size as u32 as usize } else { *size };
    loop {
        match engine.change(held, settings.level, settings.strategy) {
            (Z_BUF_ERROR, true) => {}
            (code, _) => return Ok(status(code)),
        }
    }
}

fn inflate(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let stream = stream(vm, arguments)?;
    let flags = stream.borrow().flags;
    let input = Buffer::input(vm, arguments.at(1), "inflate", "Compress::Raw::Zlib::Inflate::inflate input parameter")?;
    if flags & CONSUMES != 0 && input.is_read_only() {
        return Err(vm.error(
            "Compress::Raw::Zlib::Inflate::inflate input parameter cannot be read-only when ConsumeInput is specified",
        ));
    }
    let (target, mut rest) = (Buffer::output(vm, arguments.at(2), "inflate")?, input.bytes.bytes());
    let output = stream.borrow_mut().decompress(&mut rest);
    let (code, left) = (stream.borrow().tally.status, rest.len());
    target.store(vm, &output, flags & APPENDS != 0)?;
    if flags & (CONSUMES | LIMITS_OUTPUT) != 0 {
        input.keep_last(vm, left)?;
    }
    Ok(status(code))
}

fn synchronize(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let input = Buffer::input(vm, arguments.at(1), "inflateSync", "Compress::Raw::Zlib::Inflate::Sync")?;
    let (stream, mut rest) = (stream(vm, arguments)?, input.bytes.bytes());
    let (code, left) = (stream.borrow_mut().engine.synchronize(&mut rest), rest.len());
    stream.borrow_mut().tally.status = code;
    input.keep_last(vm, left).map(|()| status(code))
}

fn set_append(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (stream, appends) = (stream(vm, arguments)?, vm.is_true(arguments.at(1))?);
    let old = stream.borrow().flags;
    stream.borrow_mut().flags = old & !APPENDS | i32::from(appends);
    Ok((old & APPENDS != 0).into())
}

fn scan(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let input =
        Buffer::input(vm, arguments.at(1), "inflateScan", "Compress::Raw::Zlib::InflateScan::scan input parameter")?;
    let stream = stream(vm, arguments)?;
    let left = stream.borrow_mut().scan(input.bytes.bytes());
    let code = stream.borrow().tally.status;
    if code == Z_STREAM_END {
        input.keep_last(vm, left)?;
    }
    Ok(status(code))
}

/// Clears, in the byte that holds it, the bit that marks the last block as the last.
fn reopen_block(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let unread = stream(vm, arguments)?.borrow().scan.last_block.1;
    let mut text = vm.fetch(arguments.at(1))?.plain_str();
    let Some(byte) = text.bytes_mut().first_mut() else { return Ok(LIST) };
    *byte ^= 1 << ((8 - unread) & 7);
    vm.assign(arguments.at(1), text.into()).map(|()| LIST)
}

fn continue_scanned(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let (settings, scanned) = (numbers(vm, arguments.rest(1))?, stream(vm, arguments)?);
    let deflater = {
        let Stream { scan, tally, .. } = &*scanned.borrow();
        Stream::deflater(settings, &scan.window).map(|mut deflater| {
            (deflater.tally.crc, deflater.tally.adler) = (tally.crc, tally.adler);
            if scan.unused_bits != 0 {
                deflater.engine.prime(8 - scan.unused_bits, scan.last_byte.into());
            }
            deflater
        })
    };
    finish_new(vm, deflater, DEFLATER, context)
}
