//! `sin`, `log`, `rand`, `hex` and the other functions of numbers.

use crate::{Category, Context, Result, Vm};
use keshi_runtime::{Number, Value};
use std::hash::BuildHasher;

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("sin", |vm, arguments, _| unary(vm, "sin", &arguments[0], f64::sin)),
        ("cos", |vm, arguments, _| unary(vm, "cos", &arguments[0], f64::cos)),
        ("exp", |vm, arguments, _| unary(vm, "exp", &arguments[0], f64::exp)),
        ("log", |vm, arguments, _| unary(vm, "log", &arguments[0], f64::ln)),
        ("atan2", atan2),
        ("rand", rand),
        ("srand", srand),
        ("hex", hex),
        ("oct", oct),
    ]);
}

#[inline]
fn unary(vm: &mut Vm, name: &str, value: &Value, function: impl Fn(f64) -> f64) -> Result<Value> {
    if value.is_blessed()
        && let Some(result) = vm.overloaded_unary(name, value)?
    {
        return Ok(result);
    }
    let number = vm.to_float(value)?;
    if name == "log" && number <= 0.0 {
        return Err(vm.error(format!("Can't take log of {}", Value::Float(number + 0.0).plain_str())));
    }
    Ok(function(number).into())
}

fn atan2(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let Some(result) = vm.overloaded_binary("atan2", &arguments[0], &arguments[1], false)? {
        return Ok(result);
    }
    let x = vm.to_float(&arguments[1])?;
    Ok(vm.to_float(&arguments[0])?.atan2(x).into())
}

/// A xorshift step, with these three shifts.
fn scrambled(seed: u64, [first, second, third]: [u32; 3]) -> u64 {
    let mut seed = seed as u32;
    seed ^= seed << first;
    seed ^= seed >> second;
    (seed ^ seed << third).into()
}

fn advanced(seeds: u64) -> u64 {
    scrambled(seeds >> 32, [13, 17, 5]) << 32 | seeds >> 32
}

/// The state of `drand48`, whose sequence programs that call `srand` rely on.
fn seeded(seed: u64) -> u64 {
    u64::from(seed as u32) << 16 | 0x330e
}

impl Vm {
    /// The seed for a program that has not chosen one. `PERL_RAND_SEED` makes the series of them repeatable.
    fn fresh_seed(&mut self) -> u64 {
        match self.next_seed() {
            0 => std::hash::RandomState::new().hash_one(std::process::id()) >> 32,
            seeds => {
                self.seed_series = Some(advanced(seeds));
                seeds & 0xffff_ffff
            }
        }
    }

    /// The next seed in the low half, and in the high half what those after it are made from.
    fn next_seed(&mut self) -> u64 {
        let chosen = || std::env::var("PERL_RAND_SEED").ok()?.trim().parse().ok();
        let is_trusted = !self.is_tainting();
        *self
            .seed_series
            .get_or_insert_with(|| chosen().filter(|_| is_trusted).map_or(0, |seed: u64| advanced(seed << 32)))
    }

    /// Under `PERL_RAND_SEED`, gives each side of a `fork` seeds of its own.
    pub(crate) fn split_seeds(&mut self, is_child: bool) {
        let seeds = self.next_seed();
        self.seed_series = Some(match is_child {
            true => advanced(scrambled(seeds >> 32, [5, 27, 8]) << 32),
            false => advanced(seeds) & !0xffff_ffff | seeds & 0xffff_ffff,
        });
        if is_child && seeds != 0 {
            self.random_state = None;
        }
    }

    /// The next number of `rand`, from 0 up to 1.
    pub fn random(&mut self) -> f64 {
        let state = match self.random_state {
            Some(state) => state,
            None => seeded(self.fresh_seed()),
        };
        let state = self.random_state.insert(state);
        *state = state.wrapping_mul(0x5_deec_e66d).wrapping_add(11) & ((1 << 48) - 1);
        *state as f64 / (1u64 << 48) as f64
    }
}

fn rand(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let limit = arguments.first().map_or(Ok(1.0), |limit| vm.to_float(limit))?;
    Ok((vm.random() * if limit == 0.0 { 1.0 } else { limit }).into())
}

fn srand(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let seed = match arguments.first().filter(|seed| seed.is_defined()) {
        None => vm.fresh_seed(),
        Some(seed) => match vm.to_number(seed)? {
            Number::Int(seed) => seed.unsigned_abs(),
            Number::Unsigned(seed) => seed,
            Number::Float(seed) => {
                if seed.abs() >= u64::MAX as f64 {
                    vm.warn_by_default(Category::Overflow, "Integer overflow in srand")?;
                }
                seed.abs() as u64
            }
        },
    };
    vm.random_state = Some(seeded(seed));
    Ok(if seed == 0 { "0 but true".into() } else { seed.into() })
}

fn hex(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let text = vm.to_bytes(&arguments[0])?;
    match text.bytes() {
        [b'0', b'x' | b'X', rest @ ..] | [b'x' | b'X', rest @ ..] | rest => digits(vm, rest, 16),
    }
}

fn oct(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let text = vm.to_bytes(&arguments[0])?;
    let text = text.bytes().trim_ascii_start();
    match text.strip_prefix(b"0").unwrap_or(text) {
        [b'x' | b'X', rest @ ..] => digits(vm, rest, 16),
        [b'b' | b'B', rest @ ..] => digits(vm, rest, 2),
        [b'o' | b'O', rest @ ..] => digits(vm, rest, 8),
        _ => digits(vm, text, 8),
    }
}

fn digits(vm: &mut Vm, mut text: &[u8], radix: u32) -> Result<Value> {
    let (name, title, largest) = match radix {
        2 => ("binary", "Binary", "0b11111111111111111111111111111111"),
        8 => ("octal", "Octal", "037777777777"),
        _ => ("hexadecimal", "Hexadecimal", "0xffffffff"),
    };
    let (mut exact, mut rough) = (Some(0u64), 0.0);
    while let [b'_', next, rest @ ..] | [next, rest @ ..] = text
        && let Some(digit) = char::from(*next).to_digit(radix)
    {
        exact = exact.and_then(|sum| sum.checked_mul(radix.into())).map(|sum| sum + u64::from(digit));
        rough = rough * f64::from(radix) + f64::from(digit);
        text = rest;
    }
    if exact.is_none() {
        vm.warn_by_default(Category::Overflow, format!("Integer overflow in {name} number"))?;
    }
    if let Some(bad) = text.first().filter(|bad| **bad != 0 && (radix != 8 || bad.is_ascii_digit())) {
        vm.warn(Category::Digit, format!("Illegal {name} digit '{}' ignored", char::from(*bad)))?;
    }
    if rough > u32::MAX.into() {
        vm.warn(Category::Portable, format!("{title} number > {largest} non-portable"))?;
    }
    Ok(exact.map_or(rough.into(), Value::from))
}
