//! Freezes a compiled program, with the runtime, into one executable, and takes it up again there.
//!
//! Nothing is serialised. The interpreter is built in an arena at a fixed address, and the frozen program maps
//! those bytes at the same address, so it pays only for the pages that it touches. That holds for any state that hangs
//! from the `Vm` and points to nothing but the Rust heap and the executable's own code and constants.

mod allocator;
mod arena;
mod executable;
mod mentions;
mod packing;
mod pages;
mod slabs;

pub use allocator::{Allocator, live_blocks, offer_arenas};

use keshi_vm::{Program, Vm};
use std::path::PathBuf;

#[derive(Default)]
pub struct Request {
    pub output: PathBuf,
    /// Names of modules, perhaps with wildcards.
    pub modules: Vec<String>,
    /// Files and directories of data.
    pub files: Vec<PathBuf>,
    /// Their Perl halves are always packed.
    pub native_modules: Vec<&'static str>,
}

/// What a frozen program starts from.
struct Root {
    vm: Box<Vm>,
    /// Compiled patterns hold the search routines that suited the builder's processor.
    needs_avx2: bool,
}

fn has_avx2() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx2"),
        _ => false,
    }
}

/// Makes this thread allocate in the image from now on. False if it already does.
///
/// Nothing that was allocated earlier may become part of the interpreter.
pub fn start_building() -> bool {
    let is_new = !arena::is_open();
    if is_new {
        keshi_runtime::stop_caching_hashes();
        allocator::close_lists();
        arena::open();
    }
    is_new
}

/// Compiles the program and writes the executable. An error is a message, if none has been printed yet, and a status.
pub fn freeze(mut vm: Box<Vm>, program: Program, request: &Request) -> Result<String, (Option<String>, i32)> {
    let fail = |message: String| (Some(message), 2);
    if !arena::contains((&raw const *vm).cast()) {
        return Err(fail("Only the keshi command can freeze a program".into()));
    }
    let sources = vm.on_large_stack(|vm| vm.compile_for_freezing(program)).map_err(|status| match status {
        0 => fail("The program ended while it was being compiled, so there is nothing to freeze".into()),
        status => (None, status),
    })?;
    let loaded = vm.glob("INC").hash().len();
    let (pack, totals) = packing::pack(&mut vm, request, &sources).map_err(fail)?;
    drop(sources);
    let notes = vm.on_large_stack(|vm| vm.freeze(pack)).map_err(fail)?;
    let root = Box::into_raw(Box::new(Root { vm, needs_avx2: has_avx2() }));
    // SAFETY: the interpreter is never used again, and closing the arena ends all reuse of its blocks.
    let image = unsafe { arena::close() };
    let (name, megabytes) = (request.output.display(), |bytes: usize| format!("{:.1} MB", bytes as f64 / 1e6));
    let size = executable::write(&request.output, image, root as usize);
    let size = size.map_err(|error| fail(format!("Can't write {name}: {error}")))?;
    let (modules, data) = (totals.modules, totals.data);
    let rows = [
        ("the runtime".into(), size - image.len()),
        (format!("the compiled program, with {loaded} loaded files"), image.len() - modules.1 - data.1),
        (format!("{} modules packed for loading at run time", modules.0), modules.1),
        (format!("{} data files packed", data.0), data.1),
    ];
    let rows: String = rows.iter().map(|(what, bytes)| format!("{:>10}  {what}\n", megabytes(*bytes))).collect();
    Ok(format!("{}Wrote {name}, {}:\n{rows}", notes.concat(), megabytes(size)))
}

/// The interpreter that this executable holds, if it is a frozen program. It still needs [`Vm::thaw`].
pub fn load() -> Option<Result<Box<Vm>, &'static str>> {
    static IS_TAKEN: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    let size = executable::image_size().filter(|_| !IS_TAKEN.swap(true, std::sync::atomic::Ordering::Relaxed))?;
    let Some(root) = executable::root(size) else {
        return Some(Err("this executable has been cut short; copy it again"));
    };
    arena::adopt(size);
    // SAFETY: `freeze` gave this box up, the image is at the address where it was built, and it is taken only once.
    let root = unsafe { Box::from_raw(root as *mut Root) };
    if root.needs_avx2 && !has_avx2() {
        std::mem::forget(root);
        return Some(Err("this executable was frozen on a processor with AVX2, which this one lacks"));
    }
    Some(Ok(root.vm))
}
