//! The encodings that are tables of byte sequences and characters.
//!
//! The web's tables differ from Encode's in many rows and lack most of its encodings, so `data/encodings.txt` records
//! Encode's. Each line starts with a mark, and its numbers are in hex:
//!
//! | Line | Meaning |
//! |---|---|
//! | `@ NAME BYTES` | starts an encoding, with what it writes for a character that it lacks |
//! | `: BYTES TEXT` | consecutive byte sequences, one for each character |
//! | `+ BYTES CODE COUNT` | consecutive byte sequences for consecutive code points |
//! | `= BYTES CODE...` | one sequence; with `<` it is only decoded, and with `>` only encoded |

use super::Problem;
use crate::HashMap;
use keshi_text::utf8;
use std::sync::{LazyLock, OnceLock};

static SOURCE: &str = include_str!("../../data/encodings.txt");

/// Each is read when it is first used.
static TABLES: LazyLock<Vec<Table>> = LazyLock::new(|| {
    let starts = memchr::memmem::find_iter(SOURCE.as_bytes(), "\n@ ").map(|at| at + 1);
    let table = |start: usize| {
        let (name, source) = SOURCE[start + 2..].split_once(' ')?;
        Some(Table { name, source, maps: OnceLock::new() })
    };
    [0].into_iter().chain(starts).filter_map(table).collect()
});

pub struct Table {
    pub name: &'static str,
    source: &'static str,
    maps: OnceLock<Maps>,
}

/// Up to three bytes, after a one that shows where they start.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sequence(u32);

enum Meaning {
    Character(u32),
    Characters(Box<[u32]>),
    /// More bytes must follow.
    Start,
}

#[derive(Default)]
struct Maps {
    meanings: HashMap<Sequence, Meaning>,
    sequences: HashMap<u32, Sequence>,
    /// By first character, longest first: the text in UTF-8, and its bytes.
    combinations: HashMap<u32, Vec<(Vec<u8>, Sequence)>>,
    keeps_ascii: bool,
}

fn hex(digits: &str) -> u32 {
    u32::from_str_radix(digits, 16).unwrap_or(0)
}

impl Sequence {
    fn parse(digits: &str) -> Sequence {
        Sequence(1 << (4 * digits.len()) | hex(digits))
    }

    fn write(self, output: &mut Vec<u8>) {
        output.extend_from_slice(&self.0.to_be_bytes()[4 - self.0.ilog2() as usize / 8..]);
    }
}

impl Maps {
    fn add(&mut self, mark: &str, sequence: Sequence, codes: &[u32]) {
        if mark != ">" {
            let meaning =
                if let [code] = codes { Meaning::Character(*code) } else { Meaning::Characters(codes.into()) };
            self.meanings.insert(sequence, meaning);
            let starts = [sequence.0 >> 8, sequence.0 >> 16].into_iter().filter(|&start| start > 1);
            self.meanings.extend(starts.map(|start| (Sequence(start), Meaning::Start)));
        }
        match codes {
            _ if mark == "<" => {}
            [code] => drop(self.sequences.insert(*code, sequence)),
            _ => {
                let (mut text, known) = (Vec::new(), self.combinations.entry(codes[0]).or_default());
                codes.iter().for_each(|&code| utf8::encode(code.into(), &mut text));
                known.insert(known.partition_point(|other| other.0.len() > text.len()), (text, sequence));
            }
        }
    }

    fn parse(source: &str) -> Maps {
        let mut maps = Maps::default();
        for line in source.lines().skip(1).take_while(|line| !line.starts_with('@')) {
            let Some((mark, (first, rest))) = line.split_once(' ').and_then(|it| Some((it.0, it.1.split_once(' ')?)))
            else {
                continue;
            };
            let first = Sequence::parse(first);
            let codes: Vec<u32> =
                if mark == ":" { rest.chars().map(u32::from).collect() } else { rest.split(' ').map(hex).collect() };
            let run = match (mark, &codes[..]) {
                (":", _) => codes,
                ("+", &[code, count]) => (code..code + count).collect(),
                _ => {
                    maps.add(mark, first, &codes);
                    continue;
                }
            };
            (first.0..).zip(run).for_each(|(sequence, code)| maps.add("=", Sequence(sequence), &[code]));
        }
        maps.keeps_ascii = (0..0x80).all(|code| {
            let is_decoded =
                matches!(maps.meanings.get(&Sequence(0x100 | code)), Some(Meaning::Character(it)) if *it == code);
            is_decoded
                && maps.sequences.get(&code) == Some(&Sequence(0x100 | code))
                && !maps.combinations.contains_key(&code)
        });
        maps
    }
}

impl Table {
    pub fn all() -> &'static [Table] {
        &TABLES
    }

    fn maps(&self) -> &Maps {
        self.maps.get_or_init(|| Maps::parse(self.source))
    }

    pub fn write_substitute(&self, output: &mut Vec<u8>) {
        Sequence::parse(self.source.lines().next().unwrap_or_default()).write(output);
    }

    pub fn decode(&self, input: &[u8], output: &mut Vec<u8>) -> (usize, Option<Problem>) {
        let (maps, mut used, mut sequence) = (self.maps(), 0, 1);
        for (index, &byte) in input.iter().enumerate() {
            sequence = sequence << 8 | u32::from(byte);
            if sequence < 0x180 && maps.keeps_ascii {
                output.push(byte);
            } else {
                match maps.meanings.get(&Sequence(sequence)) {
                    Some(Meaning::Character(code)) => utf8::encode((*code).into(), output),
                    Some(Meaning::Characters(codes)) => {
                        codes.iter().for_each(|&code| utf8::encode(code.into(), output))
                    }
                    Some(Meaning::Start) => continue,
                    None => return (used, Some(Problem::Malformed(1))),
                }
            }
            (used, sequence) = (index + 1, 1);
        }
        (used, (used < input.len()).then_some(Problem::Incomplete))
    }

    /// Returns how much of the input was used.
    pub fn encode(&self, input: &[u8], output: &mut Vec<u8>) -> usize {
        let (maps, mut used) = (self.maps(), 0);
        while let Some((code, length)) = utf8::decode_lossily(&input[used..]) {
            let code = u32::try_from(code).unwrap_or(u32::MAX);
            if code < 0x80 && maps.keeps_ascii {
                output.push(code as u8);
                used += 1;
                continue;
            }
            let combination =
                maps.combinations.get(&code).and_then(|all| all.iter().find(|it| input[used..].starts_with(&it.0)));
            let found = combination
                .map(|(text, sequence)| (*sequence, text.len()))
                .or_else(|| Some((*maps.sequences.get(&code)?, length)));
            let Some((sequence, length)) = found else { break };
            sequence.write(output);
            used += length;
        }
        used
    }
}
