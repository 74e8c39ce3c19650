//! Freezes a compiled program, with the runtime, into one executable, and takes it up again there.
//!
//! Nothing is serialised. An interpreter is built in an arena at a fixed address, and the frozen program maps those bytes
//! at the same address, so it pays only for the pages that it touches. That holds for any state that hangs from the `Vm`
//! and points to nothing but the Rust heap and the executable's own code and constants.
//!
//! Each image is built by a process of its own, after the last one in the arena. The [`Frozen`] comes last, with the
//! files from which the program is compiled again if no image is true for a run.

mod allocator;
mod apart;
mod arena;
mod building;
mod companions;
mod executable;
mod images;
mod libraries;
mod mentions;
mod packing;
mod pages;
mod slabs;
mod summary;

pub use allocator::{Allocator, guard_forks, live_blocks, offer_arenas};
pub use building::{Failure, freeze};
pub use executable::started_as;

use keshi_vm::{Contact, Pack, Program, Vm};
use std::cell::Cell;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Request {
    pub output: PathBuf,
    /// Names of modules, perhaps with wildcards.
    pub modules: Vec<String>,
    /// Files and directories of data.
    pub files: Vec<PathBuf>,
    /// The arguments for each run that shows what to pack, as a shell would take them.
    pub traces: Vec<Vec<u8>>,
    /// The image is used whatever its compile phase has read.
    pub bakes: bool,
}

/// How the program is started from its source. A frozen program keeps a copy.
pub trait Recipe {
    fn start(&self, arguments: Vec<Vec<u8>>) -> Result<(Box<Vm>, Program), String>;

    /// Runs it as the command would, and returns its exit status.
    fn run(&self, vm: Box<Vm>, program: Program) -> i32;

    /// The copy shares nothing.
    fn copy(&self) -> Box<dyn Recipe>;

    fn program(&self) -> &Program;

    /// `@INC`.
    fn library(&self) -> &[Vec<u8>];

    /// Why no image can serve, if its switches say so.
    fn obstacle(&self) -> Option<&'static str>;
}

/// What the builder needs to know of the standard library.
#[derive(Clone)]
pub struct Library {
    pub embedded: fn(&str) -> Option<&'static [u8]>,
    /// Their Perl halves are always packed.
    pub native_modules: Vec<&'static str>,
    pub contact: fn(&str, &str) -> Contact,
}

/// What a frozen program starts from.
pub struct Frozen {
    pub recipe: Box<dyn Recipe>,
    pub pack: Pack,
    /// The address of each image's interpreter, in the order in which they are tried.
    images: Cell<Vec<usize>>,
    pub is_baked: bool,
    /// Compiled patterns hold the search routines that suited the builder's processor.
    needs_avx2: bool,
}

fn has_avx2() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx2"),
        _ => false,
    }
}

impl Frozen {
    /// The interpreters that this processor can run, the first time that it is asked. Each still needs [`Vm::thaw`].
    pub fn images(&self) -> impl Iterator<Item = &'static mut Vm> + use<> {
        let images = if self.needs_avx2 && !has_avx2() { Vec::new() } else { self.images.take() };
        // SAFETY: each builder gave its interpreter up, at the address where it now is, and it is taken only once.
        images.into_iter().map(|address| unsafe { &mut *(address as *mut Vm) })
    }
}

/// What this executable holds, if it is a frozen program and this is the first time that it is asked.
pub fn load() -> Option<Result<&'static Frozen, &'static str>> {
    static IS_TAKEN: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    let size = executable::image_size().filter(|_| !IS_TAKEN.swap(true, std::sync::atomic::Ordering::Relaxed))?;
    let Some(root) = executable::root(size) else {
        return Some(Err("this executable has been cut short; copy it again"));
    };
    arena::adopt(size);
    // SAFETY: the builder gave this up, at the address where it now is.
    Some(Ok(unsafe { &*(root as *const Frozen) }))
}
