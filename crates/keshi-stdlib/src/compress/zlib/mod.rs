//! Compress::Raw::Zlib: its constants and checksums. It uses zlib itself, so that it writes the same bytes as perl does.

mod methods;
mod stream;

use super::{Buffer, engine};
use keshi_runtime::{Str, Value};
use keshi_vm::native::FromValue;
use keshi_vm::{Result, Vm, native};
use libz_sys::*;

const PACKAGE: &str = "Compress::Raw::Zlib";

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
    vm.glob("Compress::Raw::Zlib::gzip_os_code").scalar().set(3.into());
    vm.glob("Compress::Raw::Zlib::BUILD_ZLIB").scalar().set(1.into());
    let facts: [(&str, Value); 10] = [
        ("ZLIB_VERNUM", version.into()),
        ("zlib_version", engine::zlib_version().into()),
        ("zlibCompileFlags", engine::zlib_flags().into()),
        ("zlibng_version", "".into()),
        ("ZLIBNG_VER_STATUS", "0".into()),
        ("is_zlib_native", Value::True),
        ("is_zlibng", Value::False),
        ("is_zlibng_native", Value::False),
        ("is_zlibng_compat", Value::False),
        ("haveScalarReadonly", Value::True),
    ];
    vm.define_family(PACKAGE, &FACT, facts);
    vm.define_subs(PACKAGE, &[CRC, ADLER, COMBINE_CRCS, COMBINE_ADLERS]);
    methods::install(vm);
    Ok(())
}

/// Unlike a constant it has no prototype, which programs can tell.
#[native]
fn fact(#[shared] value: &Value) -> Value {
    value.clone()
}

#[native(name = "crc32")]
fn crc(vm: &mut Vm, buffer: &Value, crc: Option<&Value>, offset: Option<u64>) -> Result<u64> {
    let (data, start) = checked_part(vm, "crc32", buffer, offset)?;
    Ok(engine::crc32(crc.map_or(Ok(0), |crc| u64::from_value(vm, crc))?, &data.bytes()[start..]))
}

#[native(name = "adler32")]
fn adler(vm: &mut Vm, buffer: &Value, adler: Option<&Value>, offset: Option<u64>) -> Result<u64> {
    let (data, start) = checked_part(vm, "adler32", buffer, offset)?;
    Ok(engine::adler32(adler.map_or(Ok(1), |adler| u64::from_value(vm, adler))?, &data.bytes()[start..]))
}

/// The buffer's bytes, and where in them a checksum starts.
fn checked_part(vm: &mut Vm, name: &str, buffer: &Value, offset: Option<u64>) -> Result<(Str, usize)> {
    let data = Buffer::input(vm, buffer, name, format_args!("{PACKAGE}::{name}"))?.bytes;
    match offset.unwrap_or(0) as usize {
        start if start <= data.len() => Ok((data, start)),
        _ => Err(vm.error(format!("Offset out of range in {PACKAGE}::{name}"))),
    }
}

#[native(name = "crc32_combine")]
fn combine_crcs(first: u64, second: u64, second_length: i64) -> u64 {
    engine::crc32_combine(first, second, second_length)
}

#[native(name = "adler32_combine")]
fn combine_adlers(first: u64, second: u64, second_length: i64) -> u64 {
    engine::adler32_combine(first, second, second_length)
}
