//! A safe face for the streams of zlib and bzip2.
//!
//! Invariant: a stream lives in a box, since its library keeps a pointer back to it, and its buffer pointers are used
//! only during the `step` that set them.

use super::LARGEST_STEP;
use bzip2_sys as bz;
use libz_sys as z;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

pub struct Zlib {
    raw: Box<z::z_stream>,
    deflates: bool,
}

/// The settings of `deflateInit2`.
#[derive(Clone, Copy)]
pub struct Settings {
    pub level: i32,
    pub method: i32,
    pub memory_level: i32,
    pub strategy: i32,
}

/// The libraries' memory comes from Rust's heap, where a frozen program finds it again. Each block starts with its
/// length. The rest is not cleared, since a short stream touches little of it.
extern "C" fn allocate(_: *mut c_void, count: u32, size: u32) -> *mut c_void {
    let length = 1 + (count as usize * size as usize).div_ceil(size_of::<u128>());
    let mut block = Box::<[u128]>::new_uninit_slice(length);
    block[0].write(length as u128);
    Box::into_raw(block).cast::<u128>().wrapping_add(1).cast()
}

unsafe extern "C" fn release(_: *mut c_void, block: *mut c_void) {
    // SAFETY: a library frees only what `allocate` gave it, which wrote the length.
    unsafe {
        let start = block.cast::<MaybeUninit<u128>>().sub(1);
        drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(start, (*start).assume_init() as usize)));
    }
}

pub fn zlib_version() -> &'static str {
    // SAFETY: the version is a constant that ends in a NUL.
    unsafe { CStr::from_ptr(z::zlibVersion()) }.to_str().unwrap_or_default()
}

pub fn zlib_flags() -> u64 {
    // SAFETY: no memory is passed.
    unsafe { z::zlibCompileFlags() }
}

pub fn crc32(sum: u64, bytes: &[u8]) -> u64 {
    // SAFETY: the pointer and length come from one slice.
    unsafe { z::crc32(sum, bytes.as_ptr(), bytes.len() as u32) }
}

pub fn adler32(sum: u64, bytes: &[u8]) -> u64 {
    // SAFETY: the pointer and length come from one slice.
    unsafe { z::adler32(sum, bytes.as_ptr(), bytes.len() as u32) }
}

/// The sum of two pieces of data, from the sum of each and the length of the second.
pub fn crc32_combine(first: u64, second: u64, length: i64) -> u64 {
    // SAFETY: no memory is passed.
    unsafe { z::crc32_combine(first, second, length.max(0)) }
}

pub fn adler32_combine(first: u64, second: u64, length: i64) -> u64 {
    // SAFETY: no memory is passed.
    unsafe { z::adler32_combine(first, second, length) }
}

impl Zlib {
    /// With no `settings` it inflates.
    pub fn new(settings: Option<Settings>, window_bits: i32) -> Result<Zlib, i32> {
        let none = std::ptr::null_mut::<c_void>();
        let mut raw = Box::new(z::z_stream {
            next_in: none.cast(),
            avail_in: 0,
            total_in: 0,
            next_out: none.cast(),
            avail_out: 0,
            total_out: 0,
            msg: none.cast(),
            state: none.cast(),
            zalloc: allocate,
            zfree: release,
            opaque: none,
            data_type: 0,
            adler: 0,
            reserved: 0,
        });
        let size = size_of::<z::z_stream>() as i32;
        // SAFETY: the stream has its allocator, and zlib checks the numbers.
        let code = unsafe {
            match settings {
                Some(Settings { level, method, memory_level, strategy, .. }) => z::deflateInit2_(
                    &mut *raw,
                    level,
                    method,
                    window_bits,
                    memory_level,
                    strategy,
                    z::zlibVersion(),
                    size,
                ),
                None => z::inflateInit2_(&mut *raw, window_bits, z::zlibVersion(), size),
            }
        };
        if code == z::Z_OK { Ok(Zlib { raw, deflates: settings.is_some() }) } else { Err(code) }
    }

    pub fn raw(&self) -> &z::z_stream {
        &self.raw
    }

    pub fn message(&self) -> Option<String> {
        // SAFETY: a message is a constant that ends in a NUL.
        (!self.raw.msg.is_null()).then(|| unsafe { CStr::from_ptr(self.raw.msg) }.to_string_lossy().into_owned())
    }

    /// Runs `call` with some of `input`, and `room` more bytes of `output`. Also says whether it filled them.
    fn step(
        &mut self,
        input: &mut &[u8],
        output: &mut Vec<u8>,
        room: usize,
        call: impl FnOnce(z::z_streamp) -> i32,
    ) -> (i32, bool) {
        let (offered, room) = (input.len().min(LARGEST_STEP), room.clamp(1, LARGEST_STEP));
        output.reserve(room);
        (self.raw.next_in, self.raw.avail_in) = (input.as_ptr().cast_mut(), offered as u32);
        (self.raw.next_out, self.raw.avail_out) = (output.spare_capacity_mut().as_mut_ptr().cast(), room as u32);
        let code = call(&mut *self.raw);
        *input = &input[offered - self.raw.avail_in as usize..];
        // SAFETY: zlib has written the part of the room that it no longer counts as available.
        unsafe { output.set_len(output.len() + room - self.raw.avail_out as usize) };
        let is_full = self.raw.avail_out == 0;
        (self.raw.avail_in, self.raw.avail_out) = (0, 0);
        (code, is_full)
    }

    pub fn run(&mut self, input: &mut &[u8], output: &mut Vec<u8>, room: usize, flush: i32) -> (i32, bool) {
        let call = if self.deflates { z::deflate } else { z::inflate };
        // SAFETY: `step` has set the buffers of this initialised stream.
        self.step(input, output, room, |raw| unsafe { call(raw, flush) })
    }

    pub fn change(&mut self, output: &mut Vec<u8>, level: i32, strategy: i32) -> (i32, bool) {
        // SAFETY: as in `run`; zlib refuses a stream of the other kind, here and below.
        self.step(&mut &[][..], output, 1 << 16, |raw| unsafe { z::deflateParams(raw, level, strategy) })
    }

    pub fn synchronize(&mut self, input: &mut &[u8]) -> i32 {
        // SAFETY: as in `run`.
        self.step(input, &mut Vec::new(), 1, |raw| unsafe { z::inflateSync(raw) }).0
    }

    pub fn set_dictionary(&mut self, bytes: &[u8]) -> i32 {
        let call = if self.deflates { z::deflateSetDictionary } else { z::inflateSetDictionary };
        // SAFETY: the stream is initialised, and the pointer and length come from one slice.
        unsafe { call(&mut *self.raw, bytes.as_ptr(), bytes.len() as u32) }
    }

    pub fn reset(&mut self) -> i32 {
        // SAFETY: the stream is initialised.
        unsafe { if self.deflates { z::deflateReset(&mut *self.raw) } else { z::inflateReset(&mut *self.raw) } }
    }

    pub fn tune(&mut self, [good, lazy, nice, chain]: [i32; 4]) -> i32 {
        // SAFETY: the stream is initialised, and the lengths are within those of a match.
        unsafe {
            z::deflateTune(&mut *self.raw, good.clamp(0, 258), lazy.clamp(0, 258), nice.clamp(0, 258), chain.max(4))
        }
    }

    /// Starts the output with the low `count` bits of `bits`.
    pub fn prime(&mut self, count: i32, bits: i32) -> i32 {
        // SAFETY: the stream is initialised.
        unsafe { z::deflatePrime(&mut *self.raw, count, bits) }
    }
}

impl Drop for Zlib {
    fn drop(&mut self) {
        // SAFETY: the stream is initialised, and is not used again.
        unsafe { if self.deflates { z::deflateEnd(&mut *self.raw) } else { z::inflateEnd(&mut *self.raw) } };
    }
}

pub enum Bzip2Job {
    Compress { block_size: i32, work_factor: i32 },
    Decompress { saves_memory: bool },
}

pub struct Bzip2 {
    raw: Box<bz::bz_stream>,
    compresses: bool,
}

pub fn bzip2_version() -> &'static str {
    unsafe extern "C" {
        fn BZ2_bzlibVersion() -> *const c_char;
    }
    // SAFETY: the version is a constant that ends in a NUL.
    unsafe { CStr::from_ptr(BZ2_bzlibVersion()) }.to_str().unwrap_or_default()
}

impl Bzip2 {
    pub fn new(job: Bzip2Job) -> Result<Bzip2, i32> {
        extern "C" fn allocate_signed(opaque: *mut c_void, count: i32, size: i32) -> *mut c_void {
            allocate(opaque, count as u32, size as u32)
        }
        extern "C" fn release_own(opaque: *mut c_void, block: *mut c_void) {
            // SAFETY: only the library calls this, with its own blocks.
            unsafe { release(opaque, block) }
        }
        // SAFETY: all zeros is a valid stream, whose fields are numbers, pointers and optional functions.
        let blank = unsafe { std::mem::zeroed() };
        let mut raw = Box::new(bz::bz_stream { bzalloc: Some(allocate_signed), bzfree: Some(release_own), ..blank });
        // SAFETY: the stream has its allocator, and the library checks the numbers.
        let code = unsafe {
            match job {
                Bzip2Job::Compress { block_size, work_factor } => {
                    bz::BZ2_bzCompressInit(&mut *raw, block_size, 0, work_factor)
                }
                Bzip2Job::Decompress { saves_memory } => bz::BZ2_bzDecompressInit(&mut *raw, 0, saves_memory.into()),
            }
        };
        let compresses = matches!(job, Bzip2Job::Compress { .. });
        if code == bz::BZ_OK { Ok(Bzip2 { raw, compresses }) } else { Err(code) }
    }

    /// Takes some of `input` and adds at most `room` bytes to `output`. Also says whether it filled them.
    pub fn run(&mut self, input: &mut &[u8], output: &mut Vec<u8>, room: usize, action: i32) -> (i32, bool) {
        let (offered, start, room) = (input.len().min(LARGEST_STEP), output.len(), room.min(LARGEST_STEP));
        output.reserve(room);
        (self.raw.next_in, self.raw.avail_in) = (input.as_ptr().cast_mut().cast(), offered as u32);
        (self.raw.next_out, self.raw.avail_out) = (output.spare_capacity_mut().as_mut_ptr().cast(), room as u32);
        // SAFETY: the stream is initialised, and its buffers have just been set.
        let code = unsafe {
            if self.compresses {
                bz::BZ2_bzCompress(&mut *self.raw, action)
            } else {
                bz::BZ2_bzDecompress(&mut *self.raw)
            }
        };
        *input = &input[offered - self.raw.avail_in as usize..];
        // SAFETY: the library has written the part of the room that it no longer counts as available.
        unsafe { output.set_len(start + room - self.raw.avail_out as usize) };
        (code, self.raw.avail_out == 0)
    }
}

impl Drop for Bzip2 {
    fn drop(&mut self) {
        // SAFETY: the stream is initialised, and is not used again.
        unsafe {
            if self.compresses {
                bz::BZ2_bzCompressEnd(&mut *self.raw)
            } else {
                bz::BZ2_bzDecompressEnd(&mut *self.raw)
            }
        };
    }
}
