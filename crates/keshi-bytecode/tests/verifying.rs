//! Each test damages a sound chunk in one way, and reads why `Chunk::verify` refuses it.

use keshi_bytecode::Instruction::{self, *};
use keshi_bytecode::{Chunk, Context, Label, List, Lvalue, Operand, Region, RegionKind, Table, Vivify, lower};
use keshi_syntax::inert::InertHost;
use keshi_syntax::tree::{NodeId, Sub};
use keshi_syntax::{Source, SourceKind, parse};
use std::rc::Rc;

const NONE: Operand = Operand::NONE;
const SUM: &str = "my ($x, $y) = @_; $x + $y";
const LOOP: &str = "my $n = shift; while ($n) { $n-- } return";

fn sub(body: &str) -> Rc<Sub> {
    let (code, mut host) = (format!("sub f {{ {body} }}"), InertHost::default());
    assert!(parse(Source::new(SourceKind::File, b"t", code.as_str().into()), &mut host).is_ok());
    host.definitions.pop().unwrap()
}

#[track_caller]
fn refuses(body: &str, fault: &str, damage: impl FnOnce(&mut Chunk)) {
    let sub = sub(body);
    let mut chunk = lower(&sub, Context::Scalar).unwrap();
    assert_eq!(chunk.verify(&sub, Context::Scalar), Ok(()));
    damage(&mut chunk);
    let message = chunk.verify(&sub, Context::Scalar).expect_err("the damage went unseen");
    assert!(message.contains(fault), "{message}");
}

/// The damage is to put `instruction` first in a chunk that has three registers and three constants.
#[track_caller]
fn refuses_instruction(instruction: Instruction, fault: &str) {
    refuses(SUM, fault, |chunk| chunk.code[0].instruction = instruction);
}

fn register(index: u32) -> Operand {
    Operand::register(index)
}

fn constant(index: u32) -> Operand {
    Operand::new(Table::Constants, index)
}

fn scope(start: u32, end: u32) -> Region {
    Region { start, end, kind: RegionKind::Scope(register(0)) }
}

#[test]
fn an_operand_must_be_inside_its_table() {
    let fault = "an operand is outside its table";
    for src in [register(3), constant(3), Operand::new(Table::Captures, 0)] {
        refuses_instruction(Copy { dst: register(0), src }, fault);
    }
    refuses(SUM, fault, |chunk| chunk.variables[0] = register(3));
    refuses("my $x; sub { $x }", fault, |chunk| chunk.closures[0].captures[0] = register(99));
    refuses("my $x; eval '$x'", fault, |chunk| chunk.evals[0].variables.push(register(99)));
    refuses(SUM, fault, |chunk| chunk.regions.push(Region { kind: RegionKind::List(register(3)), ..scope(0, 1) }));
}

#[test]
fn a_run_of_registers_must_be_inside_the_frame() {
    let (fault, from, to) = ("more registers are named than there are", constant(0), constant(0));
    refuses_instruction(Clear { first: 2, count: 2 }, fault);
    refuses_instruction(Return { value: register(0), live: 4 }, fault);
    refuses_instruction(StartRange { state: register(2), from, to }, fault);
    refuses_instruction(StartRange { state: constant(0), from, to }, "a pair is not of registers");
}

#[test]
fn a_list_must_be_inside_the_operands_and_whole() {
    refuses(SUM, "a list is outside the operands", |chunk| chunk.operands.truncate(1));
    refuses("[1, 2]", "an item is missing", |chunk| chunk.operands[0] = NONE);
}

#[test]
fn a_label_must_be_inside_the_code() {
    let fault = "a label is outside the code";
    refuses(SUM, fault, |chunk| chunk.code[0].instruction = Jump { target: Label(chunk.code.len() as u32) });
    refuses("HERE: g(); goto HERE", fault, |chunk| {
        chunk.labels.values_mut().flatten().for_each(|goto| goto.target = Label(99))
    });
    for body in [LOOP, "eval { g() }"] {
        refuses(body, fault, |chunk| match &mut chunk.regions[0].kind {
            RegionKind::Loop(targets) => targets.redo = Label(99),
            RegionKind::Catch { handler, .. } => *handler = Label(99),
            _ => panic!("the region has no label"),
        });
    }
}

#[test]
fn an_index_must_be_inside_its_table() {
    let fault = "an index is outside its table";
    refuses("sub { 1 }", fault, |chunk| chunk.closures.clear());
    refuses("/a/", fault, |chunk| chunk.patterns.clear());
    refuses("tr/a/b/", fault, |chunk| chunk.transliterations.clear());
    refuses("eval '1'", fault, |chunk| chunk.evals.clear());
}

#[test]
fn each_instruction_must_have_an_origin() {
    refuses(SUM, "an instruction has no origin", |chunk| chunk.origins.truncate(1));
    refuses(SUM, "a place is outside its table", |chunk| chunk.origins[0].place = 99);
    refuses(SUM, "a node is outside the tree", |chunk| chunk.origins[0].node = NodeId(999));
}

#[test]
fn control_must_not_run_off_the_end() {
    refuses(SUM, "control runs off the end", |chunk| chunk.code.last_mut().unwrap().instruction = ClearError {});
    refuses(SUM, "control runs off the end", |chunk| chunk.code.clear());
}

#[test]
fn a_constant_must_not_be_written() {
    refuses_instruction(Copy { dst: constant(0), src: register(0) }, "a constant is written");
    refuses(SUM, "a constant is written", |chunk| chunk.operands[0] = constant(0));
}

#[test]
fn the_key_of_a_field_must_be_constant() {
    let get = FieldGet { vivify: Vivify::No, dst: register(0), hash: register(1), key: register(2) };
    refuses_instruction(get, "a field's key is not constant");
}

#[test]
fn a_mark_must_be_written_by_mark_alone() {
    refuses_instruction(Resolve { mark: register(0) }, "has no mark");
    refuses("[g(), h()]", "has no mark", |chunk| {
        let Mark { dst } = chunk.code[0].instruction else { panic!("the list starts with no mark") };
        chunk.code[1].instruction = Copy { dst, src: constant(0) };
    });
}

#[test]
fn a_method_must_have_an_invocant() {
    let (context, lvalue, dst, method) = (Context::Scalar, Lvalue::No, register(0), constant(0));
    refuses_instruction(CallMethod { context, lvalue, dst, method, mark: NONE, items: List::EMPTY }, "no invocant");
}

#[test]
fn regions_must_nest_with_the_inner_ones_first() {
    refuses(SUM, "a region is inside out", |chunk| chunk.regions = vec![scope(2, 1)]);
    refuses(SUM, "a region is inside out", |chunk| chunk.regions = vec![scope(0, 99)]);
    refuses(SUM, "regions are out of order", |chunk| chunk.regions = vec![scope(0, 3), scope(1, 2)]);
    refuses(SUM, "regions overlap", |chunk| chunk.regions = vec![scope(0, 2), scope(1, 3)]);
}

#[test]
fn a_call_must_be_in_the_context_that_the_tree_has_settled() {
    let to_list = |chunk: &mut Chunk| {
        for op in &mut chunk.code {
            if let Call { context, .. } | CallMethod { context, .. } | EvalString { context, .. } = &mut op.instruction
            {
                *context = Context::List;
            }
        }
    };
    refuses("g(); 1", "the tree has settled on Void context for line 1", to_list);
    refuses("main->g + 1", "the tree has settled on Scalar context for line 1", to_list);
    refuses("eval '1'", "the tree has settled on Scalar context for line 1", to_list);
}
