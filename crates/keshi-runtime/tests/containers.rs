//! Strings, arrays and hashes against the standard library's, under seeded changes. Miri runs these too.

use fastrand::Rng;
use keshi_runtime::{Array, Hash, Str, Value};
use std::cell::Cell;
use std::collections::VecDeque;

const SEEDS: u64 = if cfg!(miri) { 4 } else { 200 };
const STEPS: usize = 200;

fn characters(random: &mut Rng, most: usize) -> Vec<char> {
    let alphabet = &['a', 'b', '\u{e9}', '\u{263a}'][..random.usize(2..=4)];
    (0..random.usize(..=most)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

/// In either encoding, if both can hold it.
fn encoded(random: &mut Rng, characters: &[char]) -> Str {
    let mut text = Str::from_utf8(String::from_iter(characters).as_bytes());
    if random.bool() {
        text.downgrade();
    }
    text
}

/// A value of some kind that stands for `number`.
fn wrapped(random: &mut Rng, number: i64) -> Value {
    match random.u8(..4) {
        0 => number.into(),
        1 => number.to_string().into(),
        2 => Value::Cell(Value::from(number.to_string()).promote()),
        _ => Array::from_values([number.into()]).into(),
    }
}

fn unwrapped(slot: Value) -> Option<i64> {
    match slot.read() {
        Value::ArrayRef(array) => unwrapped(array.get(0)),
        value => value.is_defined().then(|| value.plain_number().to_int()),
    }
}

#[test]
fn strings_hold_what_vectors_do() {
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let (mut text, mut model) = (Str::default(), Vec::new());
        let mut shared = (text.clone(), model.clone());
        for _ in 0..STEPS {
            let end = random.usize(..=model.len());
            let start = if random.bool() { 0 } else { random.usize(..=end) };
            let bytes = text.byte_offset(start)..text.byte_offset(end);
            assert_eq!(text.char_offset(bytes.end), end, "seed {seed}");
            let more = characters(random, 30);
            match random.u8(..10) {
                0..3 => {
                    text.push(&encoded(random, &more));
                    model.extend(more);
                }
                3 => {
                    text.upgrade();
                    text.splice(text.byte_offset(start), text.byte_offset(end), String::from_iter(&more).as_bytes());
                    model.splice(start..end, more);
                }
                4 => {
                    text.splice(bytes.start, bytes.end, b"");
                    model.drain(start..end);
                }
                5 => {
                    text.resize(bytes.end);
                    text.resize(bytes.end + 3);
                    text.drop_last_byte();
                    model.splice(end.., ['\0'; 2]);
                }
                6 => assert_eq!(text.part(bytes), encoded(random, &model[start..end]), "seed {seed}"),
                7 => assert_eq!(text.downgrade(), !model.contains(&'\u{263a}'), "seed {seed}"),
                8 => assert_eq!(text.hash_code(), encoded(random, &model).hash_code(), "seed {seed}"),
                _ => {
                    assert_eq!(shared.0.to_string(), String::from_iter(shared.1), "seed {seed}");
                    shared = (text.clone(), model.clone());
                }
            }
            assert_eq!(text.to_string(), String::from_iter(&model), "seed {seed}");
            assert!(random.bool() || text.char_count() == model.len(), "seed {seed}");
        }
    }
}

#[test]
fn arrays_hold_what_deques_do() {
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let (array, mut model) = (Array::with_capacity(random.usize(..3)), VecDeque::new());
        for number in 0..STEPS as i64 {
            let (slot, index) = (wrapped(random, number), random.usize(..=model.len()));
            match random.u8(..12) {
                0..3 => (array.push(slot), model.push_back(Some(number))).0,
                3 | 4 => (array.unshift(slot), model.push_front(Some(number))).0,
                5 => assert_eq!(array.pop().map(unwrapped), model.pop_back(), "seed {seed}"),
                6 => assert_eq!(array.shift().map(unwrapped), model.pop_front(), "seed {seed}"),
                7 => (array.resize(index + 4), model.resize(index + 4, None)).0,
                8 => {
                    array.cell(index + 1).set(slot.read());
                    model.resize(model.len().max(index + 2), None);
                    model[index + 1] = Some(number);
                }
                9 => (array.extend_from(&mut [slot.clone(), slot]), model.extend([Some(number); 2])).0,
                _ => {
                    let (count, added) = (random.usize(..=model.len() - index).min(3), random.usize(..4));
                    array.splice(index, count, &vec![slot; added]);
                    model.drain(index..index + count);
                    (0..added).for_each(|_| model.insert(index, Some(number)));
                }
            }
            // Copies of one cell would be aliases, which the model has no way to show.
            (0..array.len()).for_each(|index| drop(array.replace(index, array.get(index))));
            assert_eq!(model, array.to_vec().into_iter().map(unwrapped).collect::<Vec<_>>(), "seed {seed}");
        }
    }
}

#[test]
fn hashes_hold_what_lists_of_pairs_do() {
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let (hash, hint) = (Hash::new(), Cell::new(0));
        let mut model: Vec<(Str, Option<i64>)> = Vec::new();
        for number in 0..STEPS as i64 {
            let name = characters(random, 1 + seed as usize % 4);
            let (key, slot) = (encoded(random, &name), wrapped(random, number));
            let place = model.iter().position(|(known, _)| *known == key);
            let known = place.map(|place| model[place].1);
            assert_eq!(hash.get_named(&String::from_iter(name)).map(unwrapped), known, "seed {seed}");
            assert_eq!(hash.hinted_slot_pointer(&key, &hint), hash.slot_pointer(&key), "seed {seed}");
            match random.u8(..100) {
                0 => (hash.clear(), model.clear()).0,
                1..5 => hash.reserve(random.usize(..20)),
                5..40 => {
                    assert_eq!(hash.remove(&key).map(unwrapped), known, "seed {seed}");
                    model.retain(|(known, _)| *known != key);
                }
                choice => {
                    if choice < 80 {
                        hash.insert(&key, slot)
                    } else {
                        hash.cell(&key).set(slot.read())
                    }
                    match place {
                        Some(place) => model[place].1 = Some(number),
                        None => model.push((key, Some(number))),
                    }
                }
            }
            assert_eq!(hash.len(), model.len(), "seed {seed}");
            assert_eq!(model, hash.iter().map(|(key, slot)| (key, unwrapped(slot))).collect::<Vec<_>>(), "seed {seed}");
        }
    }
}
