//! The allocator under ordinary Rust code, and what freezing does outside the `keshi` command.

use keshi_image::{Allocator, Failure, Library, Recipe, Request};
use keshi_vm::{Contact, Program, Vm};
use std::cell::Cell;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Past the largest block that comes from a slab.
const SIZES: std::ops::Range<usize> = 1..1100;

fn blocks() -> Vec<Vec<u8>> {
    SIZES.map(|size| vec![size as u8; size]).collect()
}

fn are_intact(blocks: &[Vec<u8>]) -> bool {
    blocks.iter().all(|block| block.iter().all(|byte| *byte == block.len() as u8))
}

#[test]
fn live_blocks_do_not_overlap() {
    let mut first = blocks();
    first.retain(|block| block.len() % 2 == 0);
    let second = blocks();
    assert!(are_intact(&first) && are_intact(&second));
}

#[test]
fn a_block_keeps_its_contents_through_every_size() {
    let mut block = Vec::new();
    for size in SIZES {
        block.reserve_exact(1);
        block.push(size as u8);
    }
    while block.pop().is_some() {
        block.shrink_to_fit();
        assert!(block.iter().zip(SIZES).all(|(byte, size)| *byte == size as u8));
    }
}

#[test]
fn a_block_that_is_used_again_can_be_had_zeroed() {
    for size in SIZES {
        drop(std::hint::black_box(vec![0xff_u8; size]));
        assert!(std::hint::black_box(vec![0_u8; size]).iter().all(|byte| *byte == 0));
    }
}

#[test]
fn a_small_block_gets_a_large_alignment() {
    #[repr(align(256))]
    struct Aligned(u8);

    let boxes: Vec<_> = (0..50).map(|index| std::hint::black_box(Box::new(Aligned(index)))).collect();
    assert!(boxes.iter().all(|block| std::hint::black_box((&raw const block.0).addr()).is_multiple_of(256)));
}

#[test]
fn blocks_outlive_the_thread_that_made_them() {
    let kept = std::thread::spawn(blocks).join().unwrap();
    drop(std::thread::spawn(blocks).join().unwrap());
    assert!(are_intact(&blocks()) && are_intact(&kept));
}

#[test]
fn an_ordinary_executable_holds_no_program() {
    assert!(keshi_image::load().is_none());
}

/// It hands over an interpreter that was made before the build began.
struct Premade(Cell<Option<Box<Vm>>>, Program);

impl Recipe for Premade {
    fn start(&self, _: Vec<Vec<u8>>) -> Result<(Box<Vm>, Program), String> {
        Ok((self.0.take().unwrap(), Program::default()))
    }

    fn run(&self, _: Box<Vm>, _: Program) -> i32 {
        unreachable!()
    }

    fn copy(&self) -> Box<dyn Recipe> {
        unreachable!()
    }

    fn program(&self) -> &Program {
        &self.1
    }

    fn library(&self) -> &[Vec<u8>] {
        &[]
    }

    fn obstacle(&self) -> Option<&'static str> {
        None
    }
}

#[test]
fn an_interpreter_outside_the_image_is_not_frozen() {
    // Freezing forks, while the other tests allocate.
    keshi_image::guard_forks();
    let directory = tempfile::tempdir().unwrap();
    let request = Request { output: directory.path().join("frozen"), ..Request::default() };
    let library = Library { embedded: |_| None, native_modules: Vec::new(), contact: |_, _| Contact::None };
    let recipe = Premade(Some(keshi_builtins::new_vm()).into(), Program::default());
    assert!(matches!(keshi_image::freeze(&recipe, Vec::new(), &request, &library), Err(Failure::Status(2))));
    assert!(!request.output.exists());
}
