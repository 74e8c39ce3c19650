//! Digest::MD5 and Digest::SHA.
//!
//! Both let a program save a digest half way, and SHA takes single bits, so only the compression functions come from
//! libraries. An object refers to its state, packed as Digest::SHA's `_getstate` gives it, after the algorithm.

use base64::Engine;
use keshi_runtime::{Scalar, Str, Value};
use keshi_vm::{Arguments, Category, Context, LIST, Result, Vm};

/// Digest::SHA's numbers for its algorithms, with one more.
const MD5: u32 = 5;
const ALGORITHMS: [u32; 7] = [1, 224, 256, 384, 512, 512_224, 512_256];

#[derive(Clone)]
struct State {
    algorithm: u32,
    words: [u64; 8],
    block: [u8; 128],
    bit_count: u128,
}

type Spelling = fn(&[u8]) -> Str;

const SPELLINGS: [(&str, &str, Spelling); 3] = [
    ("", "digest", Str::from_bytes),
    ("_hex", "hexdigest", |bytes| {
        bytes
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .flat_map(|digit| char::from_digit(digit.into(), 16))
            .collect::<String>()
            .into()
    }),
    ("_base64", "b64digest", |bytes| base64::engine::general_purpose::STANDARD_NO_PAD.encode(bytes).into()),
];

impl State {
    fn new(algorithm: u32) -> State {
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

    fn block_size(&self) -> usize {
        if self.algorithm > 256 { 128 } else { 64 }
    }

    fn digest_size(&self) -> usize {
        match self.algorithm {
            MD5 => 16,
            1 => 20,
            bits => bits as usize % 1000 / 8,
        }
    }

    fn pending_bits(&self) -> usize {
        self.bit_count as usize % (8 * self.block_size())
    }

    /// Takes whole blocks.
    fn compress(&mut self, blocks: &[u8]) {
        fn narrowly<const COUNT: usize>(
            words: &mut [u64; 8],
            blocks: &[u8],
            compress: fn(&mut [u32; COUNT], &[[u8; 64]]),
        ) {
            let mut narrow = std::array::from_fn(|index| words[index] as u32);
            compress(&mut narrow, blocks.as_chunks().0);
            words[..COUNT].copy_from_slice(&narrow.map(u64::from));
        }
        match self.algorithm {
            MD5 => narrowly(&mut self.words, blocks, md5::block_api::compress),
            1 => narrowly(&mut self.words, blocks, sha1::block_api::compress),
            224 | 256 => narrowly(&mut self.words, blocks, sha2::block_api::compress256),
            _ => sha2::block_api::compress512(&mut self.words, blocks.as_chunks().0),
        }
    }

    fn add(&mut self, mut bytes: &[u8]) {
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

    fn add_bits(&mut self, bytes: &[u8], count: usize) {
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

    fn word_bytes(&self) -> Vec<u8> {
        let width = self.block_size() / 16;
        let bytes = |word: u64| {
            if self.algorithm == MD5 { (word as u32).swap_bytes().into() } else { word }
                .to_be_bytes()
                .into_iter()
                .skip(8 - width)
        };
        self.words.into_iter().flat_map(bytes).collect()
    }

    fn finish(mut self) -> Vec<u8> {
        let (size, count) = (self.block_size(), self.bit_count);
        self.add_bits(&[0x80], 8 - count as usize % 8);
        self.add(&[0; 128][..(2 * size - size / 8 - self.pending_bits() / 8) % size]);
        if self.algorithm == MD5 {
            self.add(&count.to_le_bytes()[..8])
        } else {
            self.add(&count.to_be_bytes()[16 - size / 8..])
        }
        self.word_bytes()[..self.digest_size()].to_vec()
    }

    fn pack(&self) -> Vec<u8> {
        let (block, pending) = (&self.block[..self.block_size()], self.pending_bits() as u32);
        [&self.word_bytes()[..], block, &pending.to_be_bytes(), &self.bit_count.to_be_bytes()].concat()
    }

    fn unpack(algorithm: u32, bytes: &[u8]) -> Option<State> {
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

    fn load(vm: &mut Vm, object: &Value) -> Result<State> {
        let packed = if let Value::ScalarRef(state) = object { state.get().plain_str() } else { Str::default() };
        let state = packed.bytes().split_first_chunk().and_then(|(algorithm, rest)| {
            let algorithm = Some(u32::from_be_bytes(*algorithm)).filter(|it| *it == MD5 || ALGORITHMS.contains(it))?;
            State::unpack(algorithm, rest)
        });
        state.ok_or_else(|| vm.error("Not a reference to a Digest::MD5 object"))
    }

    fn store(&self, object: &Value) -> Result<Value> {
        if let Value::ScalarRef(state) = object {
            state.set([&self.algorithm.to_be_bytes()[..], &self.pack()].concat()[..].into());
        }
        Ok(object.clone())
    }

    fn into_object(self, vm: &mut Vm, invocant: &Value) -> Result<Value> {
        let class = invocant
            .referent()
            .and_then(|object| object.class())
            .map_or_else(|| invocant.plain_str(), |class| class.name.clone());
        self.store(&crate::blessed(vm, Value::ScalarRef(Scalar::new(Value::Undef)), &class.text())?)
    }

    fn add_values(mut self, vm: &mut Vm, values: &[Value]) -> Result<State> {
        for value in values {
            let mut text = vm.to_str(value)?;
            if !text.downgrade() {
                return Err(vm.error("Wide character in subroutine entry"));
            }
            self.add(text.bytes());
        }
        Ok(self)
    }
}

fn install_common(vm: &mut Vm, class: &str) {
    vm.define_natives(
        class,
        &[
            ("add", |vm, arguments, _| {
                State::load(vm, arguments.at(0))?.add_values(vm, arguments.rest(1))?.store(arguments.at(0))
            }),
            ("clone", |vm, arguments, _| State::load(vm, arguments.at(0))?.into_object(vm, arguments.at(0))),
        ],
    );
    for (_, method, spell) in SPELLINGS {
        crate::define_closure(vm, &format!("{class}::{method}"), move |vm, arguments, _| {
            let state = State::load(vm, arguments.at(0))?;
            State::new(state.algorithm).store(arguments.at(0))?;
            Ok(spell(&state.finish()).into())
        });
    }
}

pub fn install_md5(vm: &mut Vm) -> Result<()> {
    install_common(vm, "Digest::MD5");
    for (suffix, _, spell) in SPELLINGS {
        crate::define_closure(vm, &format!("Digest::MD5::md5{suffix}"), move |vm, arguments, _| {
            warn_of_method_call(vm, arguments, suffix)?;
            Ok(spell(&State::new(MD5).add_values(vm, arguments)?.finish()).into())
        });
    }
    vm.define_natives(
        "Digest::MD5",
        &[
            ("new", |vm, arguments, _| match arguments.at(0) {
                object if object.is_reference() => State::new(MD5).store(object),
                class => State::new(MD5).into_object(vm, class),
            }),
            ("addfile", |vm, arguments, _| add_file(vm, arguments, false)),
            ("context", context),
        ],
    );
    Ok(())
}

fn warn_of_method_call(vm: &mut Vm, arguments: &[Value], suffix: &str) -> Result<()> {
    let is_ours = |name: &Str| name.bytes() == b"Digest::MD5";
    let is_object =
        arguments.at(0).referent().and_then(|object| object.class()).is_some_and(|class| is_ours(&class.name));
    let problem = match arguments {
        [_] if is_object => "called as method",
        [only] if only.is_reference() => "called with reference argument",
        [_, _, ..] if is_object => "probably called as method",
        [Value::Str(class), _, ..] if is_ours(class) => "probably called as class method",
        _ => return Ok(()),
    };
    vm.warn(Category::Syntax, format!("&Digest::MD5::md5{suffix} function {problem}"))
}

pub fn install_sha(vm: &mut Vm) -> Result<()> {
    install_common(vm, "Digest::SHA");
    for (algorithm, (suffix, _, spell)) in
        ALGORITHMS.into_iter().flat_map(|algorithm| SPELLINGS.map(|it| (algorithm, it)))
    {
        crate::define_closure(vm, &format!("Digest::SHA::sha{algorithm}{suffix} ;@"), move |vm, arguments, _| {
            Ok(spell(&State::new(algorithm).add_values(vm, arguments)?.finish()).into())
        });
        crate::define_closure(vm, &format!("Digest::SHA::hmac_sha{algorithm}{suffix} ;@"), move |vm, arguments, _| {
            Ok(spell(&hmac(vm, algorithm, arguments)?).into())
        });
    }
    fn named(algorithm: &Value) -> Option<State> {
        ALGORITHMS.into_iter().find(|&known| i64::from(known) == algorithm.plain_number().clamped()).map(State::new)
    }
    vm.define_natives(
        "Digest::SHA",
        &[
            ("newSHA $$", |vm, arguments, _| {
                named(arguments.at(1)).map_or(Ok(Value::Undef), |it| it.into_object(vm, arguments.at(0)))
            }),
            ("shainit $$", |_, arguments, _| {
                named(arguments.at(1)).map_or(Ok(0.into()), |it| it.store(arguments.at(0)).map(|_| 1.into()))
            }),
            ("sharewind $", |vm, arguments, _| {
                State::new(State::load(vm, arguments.at(0))?.algorithm).store(arguments.at(0))
            }),
            ("algorithm $", |vm, arguments, _| Ok(State::load(vm, arguments.at(0))?.algorithm.into())),
            ("hashsize $", |vm, arguments, _| Ok((8 * State::load(vm, arguments.at(0))?.digest_size()).into())),
            ("shawrite $$$", |vm, arguments, _| {
                let (data, count, mut state) = (
                    vm.to_bytes(arguments.at(0))?,
                    vm.to_int(arguments.at(1))? as usize,
                    State::load(vm, arguments.at(2))?,
                );
                let (whole, rest) = data.bytes().split_at(data.len().min(count / 8));
                state.add(whole);
                state.add_bits(rest, count % 8);
                state.store(arguments.at(2)).map(|_| count.into())
            }),
            ("_getstate $", |vm, arguments, _| Ok(State::load(vm, arguments.at(0))?.pack()[..].into())),
            ("_putstate $$", |vm, arguments, _| {
                let state =
                    State::unpack(State::load(vm, arguments.at(0))?.algorithm, vm.to_bytes(arguments.at(1))?.bytes());
                state.map_or(Ok(Value::Undef), |state| state.store(arguments.at(0)))
            }),
            ("_addfilebin $$", |vm, arguments, _| add_file(vm, arguments, false)),
            ("_addfileuniv $$", |vm, arguments, _| add_file(vm, arguments, true)),
        ],
    );
    Ok(())
}

/// The key comes last.
fn hmac(vm: &mut Vm, algorithm: u32, arguments: &[Value]) -> Result<Vec<u8>> {
    let (key, data) = arguments.split_last().map_or((Value::False, arguments), |(key, data)| (key.clone(), data));
    let (fresh, mut key_bytes) = (State::new(algorithm), vm.to_bytes(&key)?.bytes().to_vec());
    if key_bytes.len() > fresh.block_size() {
        key_bytes = fresh.clone().add_values(vm, &[key])?.finish();
    }
    key_bytes.resize(fresh.block_size(), 0);
    let [inner, mut outer] = [0x36, 0x5c].map(|pad| {
        let mut state = fresh.clone();
        state.add(&key_bytes.iter().map(|byte| byte ^ pad).collect::<Vec<_>>());
        state
    });
    outer.add(&inner.add_values(vm, data)?.finish());
    Ok(outer.finish())
}

/// With `universal_newlines`, every kind of line ending counts as a line feed.
fn add_file(vm: &mut Vm, arguments: &[Value], universal_newlines: bool) -> Result<Value> {
    let (mut state, target) = (State::load(vm, arguments.at(0))?, vm.to_handle(arguments.at(1))?);
    if target.io.is_none() {
        return Err(vm.error(format!(
            "Bad filehandle: {}",
            if target.glob.is_some() { target.name() } else { arguments.at(1).plain_str().to_string() }
        )));
    } else if !target.is_open() {
        return Err(vm.error("No filehandle passed"));
    }
    let (mut bytes, mut was_return) = (Vec::new(), false);
    loop {
        bytes.clear();
        vm.use_stream(&target, |stream| stream.read(1 << 16, &mut bytes))?
            .ok_or_else(|| vm.error("Reading from filehandle failed"))?;
        if bytes.is_empty() {
            return state.store(arguments.at(0));
        }
        if universal_newlines {
            bytes.retain(|&byte| !(std::mem::replace(&mut was_return, byte == b'\r') && byte == b'\n'));
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        state.add(&bytes);
    }
}

/// Gives or takes the count of blocks, the state after them, and the bytes since.
fn context(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let state = State::load(vm, arguments.at(0))?;
    if arguments.len() < 3 {
        vm.list([Value::from((state.bit_count / 512) as u64), state.word_bytes()[..16].into()])?;
        return vm.list(Some(&state.block[..state.pending_bits() / 8]).filter(|rest| !rest.is_empty()));
    }
    let mut packed = vm.to_bytes(&arguments[2])?.bytes().to_vec();
    packed.resize(100, 0);
    packed.extend((vm.to_int(&arguments[1])? as u128).wrapping_mul(512).to_be_bytes());
    State::unpack(MD5, &packed).map_or(Ok(LIST), |state| state.add_values(vm, arguments.rest(3))?.store(&arguments[0]))
}
