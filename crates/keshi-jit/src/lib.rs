//! Compiles hot bytecode to machine code, with Cranelift.
//!
//! [`analysis`] works out what each register holds at each instruction, trusting the interpreter's feedback. The
//! translation then keeps known numbers unboxed, guards what it trusted, puts the common cases of a few instructions
//! inline, and calls the interpreter's own handler for everything else.

mod analysis;
mod calls;
mod elements;
mod globals;
mod inline;
mod memory;
mod moves;
mod numbers;
mod slots;
mod translate;

use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use keshi_vm::Vm;
use keshi_vm::machine::{Compiler, Entry, Request};
use std::any::Any;

/// Gives the interpreter its JIT. Cranelift is not set up until something is hot.
pub fn install(vm: &mut Vm) {
    vm.set_compiler(Box::new(Jit(None)));
}

struct Jit(Option<Backend>);

struct Backend {
    isa: OwnedTargetIsa,
    builder: FunctionBuilderContext,
}

impl Backend {
    /// `None` on a processor that Cranelift does not support.
    fn new() -> Option<Backend> {
        let mut flags = settings::builder();
        flags.set("opt_level", "none").ok()?;
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags.set("unwind_info", "false").ok()?;

        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Backend { isa, builder: FunctionBuilderContext::new() })
    }
}

impl Compiler for Jit {
    fn compile(&mut self, request: &Request) -> Option<(Entry, Box<dyn Any>)> {
        let analysis = analysis::Analysis::new(request)?;
        if self.0.is_none() {
            self.0 = Backend::new();
        }
        let Backend { isa, builder } = self.0.as_mut()?;
        // Kept between uses, this would hold on to megabytes.
        let mut context = Context::new();
        let inlined = translate::translate(&analysis, &**isa, &mut context.func, builder);
        let compiled = context.compile(&**isa, &mut Default::default()).map_err(|error| error.inner);
        debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
        // Every address is a constant in the code, so there is nothing to relocate.
        let compiled = compiled.ok().filter(|compiled| compiled.buffer.relocs().is_empty())?;
        let memory = memory::Executable::new(compiled.code_buffer())?;
        Some((memory.entry(), Box::new((memory, inlined))))
    }
}
