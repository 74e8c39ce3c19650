//! What the JIT is given for hot code, what it makes of that, and the IR that it hands to Cranelift.
//!
//! Each program is interpreted until something is hot, so the feedback is the interpreter's own. Nothing is compiled.
//! `k3` is a constant, whose value the routine has taken over from the chunk.

use crate::analysis::{Analysis, Edge};
use crate::{Backend, translate};
use cranelift_codegen::ir::Function;
use insta::assert_snapshot;
use keshi_bytecode::{Op, seen};
use keshi_vm::machine::{Compiler, Job, Request, layout};
use keshi_vm::{JitMode, Program};
use regex_lite::{Captures, Regex};
use std::cell::OnceCell;
use std::rc::Rc;

type View = fn(&Analysis) -> String;

/// Keeps a view of the first request for the sub `hot` or a loop in it.
struct Recorder(View, Rc<OnceCell<String>>);

impl Compiler for Recorder {
    fn compile(&mut self, request: &Request) -> Option<Box<dyn Job>> {
        if request.routine.sub.name.as_deref() == Some("hot") {
            self.1.get_or_init(|| self.0(&Analysis::new(request).unwrap()));
        }
        None
    }

    fn stop_threads(&mut self) {}
}

fn record(view: View, code: &str) -> String {
    let (mut vm, text) = (keshi_builtins::new_vm(), Rc::new(OnceCell::new()));
    vm.options.jit_mode = JitMode::On;
    vm.set_compiler(Box::new(Recorder(view, text.clone())));
    let program = Program { name: "t".into(), text: code.into(), ..Program::default() };
    assert_eq!(vm.on_large_stack(|vm| vm.run_program(program)), 0);
    text.get().expect("something in `hot` gets hot").clone()
}

/// Each instruction with its feedback and what is assumed, and at the start of each block what the registers hold.
fn analysis(analysis: &Analysis) -> String {
    let (mut text, mut state) = (String::new(), Vec::new());
    for index in analysis.request.range.clone().map(|index| index as usize) {
        let op = &analysis.chunk.code[index];
        if let Some(start) = &analysis.starts[index] {
            state.clone_from(start);
            let types: Vec<_> = state.iter().enumerate().map(|(at, known)| format!("r{at}:{known:?}")).collect();
            text += &format!("[{}]\n", types.join(" "));
        }
        let mut notes = feedback(op);
        notes.extend(analysis.speculation(op, &state).map(|guess| format!("assumes {:?}", guess.operands)));
        let line = format!("{index:<3} {:<44} {}", analysis.chunk.describe(&op.instruction), notes.join(", "));
        text += &format!("{}\n", line.trim_end());
        analysis.transfer(op, &mut state, Edge::Next);
    }
    text
}

/// An instruction that has never run cannot be told from one that has met only integers.
fn feedback(op: &Op) -> Vec<String> {
    let names = |bits: &[(u32, &'static str)]| -> Vec<_> {
        bits.iter().filter(|(bit, _)| op.note.get() & bit != 0).map(|(_, name)| *name).collect()
    };
    let mut notes = Vec::new();
    if op.instruction.records_types() {
        let types = names(&[(seen::FLOAT, "floats"), (seen::CELL, "cells"), (seen::OTHER, "others")]);
        notes.push(format!("met {}", if types.is_empty() { "integers".into() } else { types.join(" and ") }));
    }
    if op.instruction.records_jumps() {
        notes.extend(names(&[(seen::JUMP, "jumped"), (seen::NO_JUMP, "fell through")]).into_iter().map(String::from));
    }
    notes
}

/// The analysis and then the IR, with names for what changes from one run, build or processor to the next.
fn ir(analysis: &Analysis) -> String {
    let (Backend { isa, mut builder, .. }, mut function) = (Backend::new().unwrap(), Function::new());
    translate::translate(analysis, &*isa, &mut function, &mut builder);
    let replace = |text: &str, pattern: &str, with: &dyn Fn(&Captures) -> String| {
        Regex::new(pattern).unwrap().replace_all(text, with).into_owned()
    };
    // The signatures are always the same, and the comments only repeat constants.
    let text =
        replace(&function.display().to_string(), r"(?s)\A.*?\n\n|(?-s) +;.*| notrap aligned", &|_| String::new());
    let text = replace(&text, r"iconst.i64 0x([0-9a-f_]+)", &|found| {
        let number = u64::from_str_radix(&found[1].replace('_', ""), 16).unwrap() as usize;
        match analysis.chunk.code.iter().position(|op| std::ptr::from_ref(op).addr() == number) {
            Some(index) => format!("iconst.i64 <instruction {index}>"),
            None if number == analysis.request.attention.addr() => "iconst.i64 <attention>".into(),
            None if (1 << 32..1 << 48).contains(&number) => "iconst.i64 <address>".into(),
            None => found[0].into(),
        }
    });
    let text = replace(&text, &format!(r"(?m) v1(\+{})?$", layout::REGISTERS), &|_| " frame.registers".into());
    format!("{}\n{}", self::analysis(analysis), text.trim_end_matches(['}', '\n']))
}

#[test]
fn integers_keep_the_arithmetic_in_integers() {
    assert_snapshot!(record(analysis, "sub hot { my $n = shift; $n * $n + 1 } $x = hot($_) for 1 .. 5000"), @"
    [r0:Plain r1:Plain r2:Plain]
    0   ShiftArgument    t0
    1   Multiply         Mode(0) t1 r0 r0            met integers, assumes Int
    2   Add              Mode(0) t2 t1 k3            met integers, assumes Int
    3   Return           t2 3
    4   ReturnList       - () 0
    ");
}

#[test]
fn floats_make_the_arithmetic_float() {
    assert_snapshot!(record(analysis, "sub hot { my $n = shift; $n * $n + 1 } $x = hot($_ + 0.5) for 1 .. 5000"), @"
    [r0:Plain r1:Plain r2:Plain]
    0   ShiftArgument    t0
    1   Multiply         Mode(0) t1 r0 r0            met floats, assumes Float
    2   Add              Mode(0) t2 t1 k3            met floats, assumes Float
    3   Return           t2 3
    4   ReturnList       - () 0
    ");
}

#[test]
fn numeric_strings_are_left_to_the_interpreter() {
    assert_snapshot!(record(analysis, r#"sub hot { my $n = shift; $n * 2 } $x = hot("$_") for 1 .. 5000"#), @"
    [r0:Plain r1:Plain]
    0   ShiftArgument    t0
    1   Multiply         Mode(0) t1 r0 k3            met others
    2   Return           t1 2
    3   ReturnList       - () 0
    ");
}

#[test]
fn a_captured_variable_is_met_behind_its_cell() {
    assert_snapshot!(record(analysis, "my $n = 1; sub hot { $n + 1 } $x = hot() for 1 .. 5000"), @"
    [r0:Plain]
    0   Add              Mode(0) t0 c0 k3            met cells, assumes Int
    1   Return           t0 1
    2   ReturnList       - () 0
    ");
}

#[test]
fn a_branch_that_never_ran_is_known_by_its_jump() {
    assert_snapshot!(record(analysis, "sub hot { my $n = shift; $n < 0 ? -$n : $n } $x = hot($_) for 1 .. 5000"), @"
    [r0:Plain r1:Plain]
    0   ShiftArgument    t0
    1   JumpCompare      Less false r0 k3 -> 4       met integers, jumped, assumes Int
    [r0:Int r1:Plain]
    2   Unary            Negate t1 r0                met integers, assumes Int
    3   Return           t1 2
    [r0:Int r1:Plain]
    4   Return           r0 2
    5   ReturnList       - () 0
    ");
}

#[test]
fn a_running_loop_starts_from_the_types_that_it_has() {
    assert_snapshot!(record(analysis, "sub hot { my $sum = 0.5; for my $i (1 .. 5000) { $sum += $i } } hot()"), @"
    [r0:Float r1:Any r2:Int r3:Int r4:Int]
    4   Add              Mode(1) r0 r0 r4            met floats, assumes Float
    5   NextInRange      r2 r4 -> 4
    ");
}

#[test]
fn an_integer_and_a_float_join_as_a_number() {
    let program = "sub hot { my $n = shift; my $x = $n % 2 ? 1 : 0.5; $x * 2 } $x = hot($_) for 1 .. 9000";
    assert_snapshot!(record(analysis, program), @"
    [r0:Plain r1:Plain r2:Plain]
    0   ShiftArgument    t0
    1   Modulo           Mode(0) t2 r0 k3            met integers, assumes Int
    2   JumpIf           false t2 -> 5               jumped, fell through
    [r0:Int r1:Plain r2:Plain]
    3   Copy             t1 k4
    4   Jump             -> 6
    [r0:Int r1:Plain r2:Plain]
    5   Copy             t1 k5
    [r0:Int r1:Number r2:Plain]
    6   Multiply         Mode(0) t2 r1 k6            met floats, assumes Float
    7   Return           t2 3
    8   ReturnList       - () 0
    ");
}

#[test]
fn an_integer_loop_leaves_on_overflow() {
    let code = "sub hot { my $n = 0; while ($n < 5000) { $n += 2 } } hot()";
    assert_snapshot!(record(ir, code));
}

#[test]
fn a_float_loop_stays_unboxed() {
    let code = "sub hot { my $x = 1.5; while ($x < 5000.5) { $x += 0.5 } } hot()";
    assert_snapshot!(record(ir, code));
}

#[test]
fn string_work_calls_the_handler() {
    let code = r#"sub hot { my $s = ""; for my $i (1 .. 9000) { $s .= "x" } } hot()"#;
    assert_snapshot!(record(ir, code));
}
