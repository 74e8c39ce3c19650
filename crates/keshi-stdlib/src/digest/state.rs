//! A digest in progress.
//!
//! Both modules let a program save a digest half way, and SHA takes single bits, so only the compression functions come
//! from libraries.

/// Digest::SHA's numbers for its algorithms, with one more.
pub const MD5: u32 = 5;
pub const ALGORITHMS: [u32; 7] = [1, 224, 256, 384, 512, 512_224, 512_256];

/// The first bytes of a state's words.
pub struct Digest {
    bytes: [u8; 64],
    length: usize,
}

impl std::ops::Deref for Digest {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

#[derive(Clone)]
pub struct State {
    pub algorithm: u32,
    words: [u64; 8],
    pub block: [u8; 128],
    pub bit_count: u128,
}

impl State {
    pub fn new(algorithm: u32) -> State {
        use sha2::digest::common::hazmat::SerializableState;
        let read = |bytes: &[u8], width: usize| {
            std::array::from_fn(|index| {
                bytes[index * width..][..width].iter().rev().fold(0, |word, &byte| word << 8 | byte as u64)
            })
        };
        let words = match algorithm {
            1 | MD5 => [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0, 0, 0, 0],
            224 => read(&sha2::Sha224::default().serialize(), 4),
            256 => read(&sha2::Sha256::default().serialize(), 4),
            384 => read(&sha2::Sha384::default().serialize(), 8),
            512 => read(&sha2::Sha512::default().serialize(), 8),
            512_224 => read(&sha2::Sha512_224::default().serialize(), 8),
            _ => read(&sha2::Sha512_256::default().serialize(), 8),
        };
        State { algorithm, words, block: [0; 128], bit_count: 0 }
    }

    pub fn block_size(&self) -> usize {
        if self.algorithm > 256 { 128 } else { 64 }
    }

    pub fn digest_size(&self) -> usize {
        match self.algorithm {
            MD5 => 16,
            1 => 20,
            bits => bits as usize % 1000 / 8,
        }
    }

    pub fn pending_bits(&self) -> usize {
        self.bit_count as usize & (8 * self.block_size() - 1)
    }

    /// Takes whole blocks.
    fn compress(&mut self, blocks: &[u8]) {
        fn narrowly<const COUNT: usize>(
            words: &mut [u64; 8],
            blocks: &[u8],
            compress: fn(&mut [u32; COUNT], &[[u8; 64]]),
        ) {
            let mut narrow = [0; COUNT];
            (0..COUNT).for_each(|index| narrow[index] = words[index] as u32);
            compress(&mut narrow, blocks.as_chunks().0);
            (0..COUNT).for_each(|index| words[index] = narrow[index].into());
        }
        match self.algorithm {
            MD5 => narrowly(&mut self.words, blocks, md5::block_api::compress),
            1 => narrowly(&mut self.words, blocks, sha1::block_api::compress),
            224 | 256 => narrowly(&mut self.words, blocks, sha2::block_api::compress256),
            _ => sha2::block_api::compress512(&mut self.words, blocks.as_chunks().0),
        }
    }

    pub fn add(&mut self, mut bytes: &[u8]) {
        if !self.bit_count.is_multiple_of(8) {
            return self.add_bits(bytes, 8 * bytes.len());
        }
        let size = self.block_size();
        while !bytes.is_empty() {
            let filled = self.pending_bits() / 8;
            let taken = if filled == 0 && bytes.len() >= size {
                bytes.len() / size * size
            } else {
                bytes.len().min(size - filled)
            };
            if taken >= size {
                self.compress(&bytes[..taken]);
            } else {
                self.block[filled..filled + taken].copy_from_slice(&bytes[..taken]);
                if filled + taken == size {
                    let block = self.block;
                    self.compress(&block[..size]);
                }
            }
            self.bit_count = self.bit_count.wrapping_add(8 * taken as u128);
            bytes = &bytes[taken..];
        }
    }

    pub fn add_bits(&mut self, bytes: &[u8], count: usize) {
        for index in 0..count.min(8 * bytes.len()) {
            let (at, bit) = (self.pending_bits(), bytes[index / 8] << (index % 8) & 0x80);
            self.block[at / 8] = self.block[at / 8] & !(0x80 >> (at % 8)) | bit >> (at % 8);
            self.bit_count = self.bit_count.wrapping_add(1);
            if self.pending_bits() == 0 {
                let block = self.block;
                self.compress(&block[..self.block_size()]);
            }
        }
    }

    pub fn word_bytes(&self) -> Digest {
        let mut bytes = [0; 64];
        for (index, &word) in self.words.iter().enumerate() {
            match self.algorithm {
                MD5 => bytes.as_chunks_mut().0[index] = (word as u32).to_le_bytes(),
                ..=256 => bytes.as_chunks_mut().0[index] = (word as u32).to_be_bytes(),
                _ => bytes.as_chunks_mut().0[index] = word.to_be_bytes(),
            }
        }
        Digest { bytes, length: self.block_size() / 2 }
    }

    pub fn finish(mut self) -> Digest {
        let (size, count) = (self.block_size(), self.bit_count);
        if count.is_multiple_of(8) {
            self.add(&[0x80])
        } else {
            self.add_bits(&[0x80], 8 - count as usize % 8)
        }
        self.add(&[0; 128][..(2 * size - size / 8 - self.pending_bits() / 8) % size]);
        if self.algorithm == MD5 {
            self.add(&count.to_le_bytes()[..8])
        } else {
            self.add(&count.to_be_bytes()[16 - size / 8..])
        }
        Digest { length: self.digest_size(), ..self.word_bytes() }
    }

    pub fn pack(&self) -> Vec<u8> {
        let (block, pending) = (&self.block[..self.block_size()], self.pending_bits() as u32);
        [&self.word_bytes()[..], block, &pending.to_be_bytes(), &self.bit_count.to_be_bytes()].concat()
    }

    pub fn unpack(algorithm: u32, bytes: &[u8]) -> Option<State> {
        let mut state = State { algorithm, words: [0; 8], block: [0; 128], bit_count: 0 };
        let size = state.block_size();
        let (words, rest) = bytes.split_at_checked(size / 2)?;
        for (word, bytes) in state.words.iter_mut().zip(words.chunks(size / 16)) {
            let big = bytes.iter().fold(0, |word, &byte| word << 8 | byte as u64);
            *word = if algorithm == MD5 { (big as u32).swap_bytes().into() } else { big };
        }
        state.block[..size].copy_from_slice(rest.get(..size)?);
        state.bit_count = u128::from_be_bytes(rest.get(size + 4..)?.try_into().ok()?);
        Some(state)
    }
}
