//! Compiles hot bytecode to machine code, with Cranelift.
//!
//! `analysis` works out what each register holds at each instruction, trusting the interpreter's feedback. The
//! translation then keeps known numbers unboxed, guards what it trusted, puts the common cases of a few instructions
//! inline, and calls the interpreter's own handler for everything else.

mod analysis;
mod calls;
mod conditions;
mod coverage;
mod division;
mod elements;
mod globals;
mod inline;
mod memory;
mod moves;
mod numbers;
mod slots;
mod taint;
#[cfg(test)]
mod tests;
mod translate;
mod worker;

use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use keshi_vm::machine::{Compiler, Entry, Job, Request};
use keshi_vm::{Routine, Vm};
use std::cell::OnceCell;
use std::rc::Weak;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use worker::Worker;

/// Gives the interpreter its JIT. Cranelift is not set up until something is hot.
pub fn install(vm: &mut Vm) {
    vm.set_compiler(Box::new(Jit(None)));
}

struct Jit(Option<Backend>);

struct Backend {
    isa: OwnedTargetIsa,
    builder: FunctionBuilderContext,
    worker: OnceCell<Option<Worker>>,
}

impl Backend {
    /// `None` on a processor that Cranelift does not support.
    fn new() -> Option<Backend> {
        let mut flags = settings::builder();
        flags.set("opt_level", "none").ok()?;
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags.set("unwind_info", "false").ok()?;

        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Backend { isa, builder: FunctionBuilderContext::new(), worker: OnceCell::new() })
    }
}

impl Compiler for Jit {
    fn compile(&mut self, request: &Request) -> Option<Box<dyn Job>> {
        let analysis = analysis::Analysis::new(request)?;
        if self.0.is_none() {
            self.0 = Backend::new();
        }
        let Backend { isa, builder, worker } = self.0.as_mut()?;
        // Kept between uses, this would hold on to megabytes.
        let mut context = Box::new(Context::new());
        let inlined = translate::translate(&analysis, &**isa, &mut context.func, builder);
        let (isa, code) = (isa.clone(), Arc::new(OnceLock::new()));
        let outcome = Arc::downgrade(&code);
        let mut task = move || {
            // The routine may have been freed while this waited.
            let Some(outcome) = outcome.upgrade() else { return };
            let compiled = context.compile(&*isa, &mut Default::default()).map_err(|error| error.inner);
            debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
            // Every address is a constant in the code, so there is nothing to relocate.
            let compiled = compiled.ok().filter(|compiled| compiled.buffer.relocs().is_empty());
            outcome.get_or_init(|| compiled.map(|compiled| compiled.code_buffer().to_vec()));
        };
        match (!request.is_urgent).then(|| worker.get_or_init(Worker::start).as_ref()).flatten() {
            Some(worker) => worker.add(Box::new(task)),
            None => task(),
        }
        Some(Box::new(Compilation { code, _inlined: inlined, memory: None }))
    }

    fn stop_threads(&mut self) {
        self.0.iter_mut().for_each(|backend| drop(backend.worker.take()));
    }
}

struct Compilation {
    code: Arc<OnceLock<Option<Vec<u8>>>>,
    /// Keeps the addresses of the routines that the code compares with from being used again.
    _inlined: Vec<Weak<Routine>>,
    memory: Option<memory::Executable>,
}

// SAFETY: the code is a translation of the request, and `memory` keeps it mapped.
unsafe impl Job for Compilation {
    fn poll(&mut self) -> Poll<Option<Entry>> {
        let Some(code) = self.code.get() else { return Poll::Pending };
        self.memory = code.as_deref().and_then(memory::Executable::new);
        self.code = Arc::default();
        Poll::Ready(self.memory.as_ref().map(memory::Executable::entry))
    }
}
