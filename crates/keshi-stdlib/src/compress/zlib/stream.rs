//! The state of a zlib stream, and the work on it that needs no Perl.

use crate::compress::Opened;
use crate::compress::engine::{self, Settings, Zlib};
use keshi_runtime::Str;
use libz_sys::*;

pub const APPENDS: i32 = 1;
const KEEPS_CRC: i32 = 2;
const KEEPS_ADLER: i32 = 4;
pub const CONSUMES: i32 = 8;
pub const LIMITS_OUTPUT: i32 = 16;

const WINDOW_SIZE: usize = 32768;

pub struct Stream {
    pub engine: Zlib,
    pub settings: Settings,
    pub flags: i32,
    pub buffer_size: usize,
    dictionary: Str,
    pub dictionary_sum: u64,
    pub tally: Tally,
    /// Output that a change of level flushed, for the next call to hand over.
    held: Vec<u8>,
    pub scan: Scan,
}

keshi_runtime::holders! { Stream {} }

/// What a reset forgets.
#[derive(Default)]
pub struct Tally {
    pub status: i32,
    pub crc: u64,
    pub adler: u64,
    pub compressed: usize,
    pub uncompressed: usize,
    pub last_count: usize,
}

/// What it takes to go on writing where a scanned stream ends.
#[derive(Default)]
pub struct Scan {
    window: Vec<u8>,
    last_byte: u8,
    /// The input before the header of the last block, and how many of those bits belong to that header.
    pub last_block: (u64, i32),
    unused_bits: i32,
    pub end: u64,
    pub end_in_buffer: i64,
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

    pub fn inflater(flags: i32, window_bits: i32, buffer_size: i32, dictionary: Str) -> Opened<Stream> {
        let mut engine = Zlib::new(None, window_bits)?;
        // A raw stream never asks for its dictionary.
        if window_bits < 0 && !dictionary.is_empty() {
            engine.set_dictionary(dictionary.bytes());
        }
        let settings = Settings { level: 0, method: 0, memory_level: 0, strategy: 0 };
        Ok(Stream { dictionary, ..Stream::new(engine, settings, flags, buffer_size) })
    }

    pub fn deflater(
        flags: i32,
        settings: Settings,
        window_bits: i32,
        buffer_size: i32,
        dictionary: &[u8],
    ) -> Opened<Stream> {
        let mut stream = Stream::new(Zlib::new(Some(settings), window_bits)?, settings, flags, buffer_size);
        if !dictionary.is_empty() {
            match stream.engine.set_dictionary(dictionary) {
                Z_OK => stream.dictionary_sum = stream.engine.raw().adler,
                code => return Err(code),
            }
        }
        Ok(stream)
    }

    /// A deflater that goes on writing where this scanned stream ends.
    pub fn continuation(&self, flags: i32, settings: Settings, window_bits: i32, buffer_size: i32) -> Opened<Stream> {
        let Stream { scan, tally, .. } = self;
        let mut deflater = Stream::deflater(flags, settings, window_bits, buffer_size, &scan.window)?;
        (deflater.tally.crc, deflater.tally.adler) = (tally.crc, tally.adler);
        if scan.unused_bits != 0 {
            deflater.engine.prime(8 - scan.unused_bits, scan.last_byte.into());
        }
        Ok(deflater)
    }

    pub fn reset(&mut self) -> i32 {
        self.tally = Stream::fresh_tally(self.flags);
        self.engine.reset()
    }

    /// Puts a changed level or strategy into effect.
    pub fn apply_settings(&mut self) -> i32 {
        loop {
            match self.engine.change(&mut self.held, self.settings.level, self.settings.strategy) {
                (Z_BUF_ERROR, true) => {}
                (code, _) => return code,
            }
        }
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
    pub fn compress(&mut self, plain: &[u8], flush: i32) -> (i32, Vec<u8>, bool) {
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

    pub fn decompress(&mut self, input: &mut &[u8]) -> Vec<u8> {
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
    pub fn scan(&mut self, whole: &[u8]) -> usize {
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
