//! Runs what is assembled.

use crate::Width::*;
use crate::*;

fn run(assembler: &Assembler, argument: u64) -> u64 {
    let code = assembler.finish(&[]).unwrap().0;
    // SAFETY: each test assembles a function of one integer.
    unsafe { std::mem::transmute::<*const u8, extern "C" fn(u64) -> u64>(code.start())(argument) }
}

#[test]
fn a_jump_reaches_its_label_at_any_distance() {
    for additions in 0..80 {
        let mut assembler = Assembler::default();
        let (end, head) = (assembler.label(), assembler.label());
        assembler.set(RAX, 0);
        assembler.bind(head);
        assembler.test(RDI);
        assembler.jump_if(Condition::Equal, end);
        (0..additions).for_each(|_| assembler.add(W64, RAX, 1));
        assembler.add(W64, RDI, -1);
        assembler.jump(head);
        assembler.bind(end);
        assembler.ret();
        assert_eq!(run(&assembler, 3), 3 * additions);
    }
}

#[test]
fn the_prologue_comes_first_and_rare_code_last() {
    extern "C" fn double(number: u64) -> u64 {
        2 * number
    }
    let mut assembler = Assembler::default();
    let (rare, back) = (assembler.label(), assembler.label());
    assembler.compare_number(W64, RDI, 10);
    assembler.jump_if(!Condition::Below, rare);
    assembler.step_aside();
    assembler.bind(rare);
    assembler.call(double as *const () as usize);
    assembler.jump(back);
    assembler.step_back();
    assembler.bind(back);
    assembler.pop(RCX);
    assembler.ret();
    assembler.start_prologue();
    assembler.push(RCX);
    assembler.set(RAX, u64::MAX);
    assert_eq!([9, 10].map(|number| run(&assembler, number)), [u64::MAX, 20]);
}

#[test]
fn earlier_code_still_runs_as_blocks_fill_up() {
    let constant = |number: u64| {
        let mut assembler = Assembler::default();
        (0..200).for_each(|_| assembler.set(RAX, number));
        assembler.ret();
        assembler.finish(&[]).unwrap().0
    };
    let all: Vec<Code> = (0..300).map(constant).collect();
    for (number, code) in (0..).zip(all) {
        // SAFETY: it takes nothing, and returns an integer.
        assert_eq!(unsafe { std::mem::transmute::<*const u8, extern "C" fn() -> u64>(code.start())() }, number);
    }
}

#[test]
fn low_memory_is_reached_without_a_register() {
    let page = keshi_os::memory::Mapping::low(4096).unwrap();
    let (word, mut assembler) = (Memory::absolute(page.start().expose_provenance()).unwrap(), Assembler::default());
    assembler.store_number(W64, word.at(8), 1000);
    assembler.compute(Arithmetic::Add, RDI, word.at(8));
    assembler.load(RAX, RDI);
    assembler.ret();
    assert_eq!(run(&assembler, 1), 1001);
    assert_eq!(Memory::absolute(1 << 31), None);
}
