//! A program as text, for `use re 'debug'`.

use std::fmt::Write;

use crate::byte_set::ByteSet;
use crate::lower::Wide;
use crate::program::{Op, Program, Rare, Run, Test};

impl Program {
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for (label, op) in self.ops.iter().enumerate().take(self.ops.len() - 1) {
            let _ = writeln!(text, "{label:4}: {}", self.describe(*op));
        }
        text + &self.start.describe() + "\n"
    }

    fn describe(&self, op: Op) -> String {
        let (set, run) = (|index: u32| show_set(self.sets[index as usize]), |index: u32| &self.runs[index as usize]);
        match op {
            Op::Byte(byte) => format!("Literal \"{}\"", byte.escape_ascii()),
            Op::Literal { start, length } => {
                format!("Literal \"{}\"", self.literals[start as usize..][..length as usize].escape_ascii())
            }
            Op::Caseless { start, length, .. } => {
                format!("Caseless \"{}\"", self.literals[start as usize..][..length as usize].escape_ascii())
            }
            Op::EitherByte(a, b) => format!("Set {}", show_set(ByteSet::single(a).with(b))),
            Op::Set(index) => format!("Set {}", set(index)),
            Op::Peek(index) => format!("Peek {}", set(index)),
            Op::PeekBehind(index) => format!("PeekBehind {}", set(index)),
            Op::Character(index) | Op::Possessive(index) => format!("Possessive {}", show_run(run(index))),
            Op::Greedy(index) => format!("Greedy {}", show_run(run(index))),
            Op::Lazy(index) => format!("Lazy {}", show_run(run(index))),
            Op::Fork { first, second, guards } => format!("Fork to {first} on {}, then {second}", set(guards)),
            Op::Dispatch(index) => {
                let table = &self.dispatches[index as usize];
                let mut labels = self.targets[table[0] as usize..table[257] as usize].to_vec();
                labels.sort_unstable();
                labels.dedup();
                format!("Dispatch to {labels:?}")
            }
            Op::WordBoundary { negated, .. } | Op::WideWordBoundary { negated, .. } => {
                format!("{}WordBoundary", if negated { "Not" } else { "" })
            }
            Op::Rare(index) => describe_rare(&self.rare[index as usize]),
            _ => format!("{op:?}"),
        }
    }
}

fn describe_rare(op: &Rare) -> String {
    match op {
        Rare::Folded(codes, _) => format!("Folded {codes:x?}"),
        Rare::Grapheme => "Grapheme".into(),
        Rare::Segment { kind, negated } => format!("{}Boundary {kind:?}", if *negated { "Not" } else { "" }),
        Rare::Backreference { groups, .. } => format!("Backreference {groups:?}"),
        Rare::StepBack { min, max, .. } => format!("StepBack {min}..{max}"),
        Rare::At(register) => format!("At({register})"),
        Rare::ScriptRun(register) => format!("ScriptRun({register})"),
        Rare::SkipIf(Test::Captured(groups)) => format!("SkipIfCaptured {groups:?}"),
        Rare::SkipIf(Test::Recursing(group)) => format!("SkipIfRecursing {group:?}"),
        Rare::SkipIf(Test::Code(block)) => format!("SkipIfCode({block})"),
        Rare::Call(group) => format!("Call({group})"),
        Rare::Return(group) => format!("Return({group})"),
        Rare::Verb { verb, .. } => format!("{verb:?}"),
        Rare::Code(block) => format!("Code({block})"),
        Rare::Postponed(block) => format!("Postponed({block})"),
        Rare::Longest(_, labels) => format!("LongestToken of {labels:?}"),
        Rare::Words(_, labels) => format!("Trie of {} branches", labels.len()),
        Rare::Watch(junction) => format!("Watch({})", junction.slot),
        Rare::Remember(junction) => format!("Remember({})", junction.slot),
        Rare::Succeed(register) => format!("Succeed({register})"),
    }
}

fn show_run(run: &Run) -> String {
    let max = if run.max == usize::MAX { String::new() } else { run.max.to_string() };
    let wide = if matches!(run.single.wide, Wide::None) { "" } else { "+wide" };
    format!("{}{wide}{{{},{max}}}", show_set(run.single.bytes), run.min)
}

pub(crate) fn show_set(set: ByteSet) -> String {
    let is_negated = set.len() > 128;
    let bytes: Vec<u8> = if is_negated { set.complement() } else { set }.bytes().collect();
    let ranges = bytes.chunk_by(|a, b| a + 1 == *b).map(|range| match range {
        [first, _, .., last] => format!("{}-{}", first.escape_ascii(), last.escape_ascii()),
        few => few.escape_ascii().to_string(),
    });
    let (sign, end) = (if is_negated { "^" } else { "" }, if set.has_end() { " or the end" } else { "" });
    format!("[{sign}{}]{end}", ranges.collect::<String>())
}
