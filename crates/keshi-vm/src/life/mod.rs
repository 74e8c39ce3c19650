//! An interpreter's life: putting its parts together, cloning it, the work that waits between instructions, and taking it apart.
//!
//! It owns no state, and is the only module that knows all the others.

mod cloning;
mod teardown;

pub use cloning::Seed;

use crate::base::{Builtins, Globs, Result, Stack, Vm};
use crate::io::Files;
use crate::symbols::Symbols;
use keshi_runtime::World;
use std::rc::Rc;
use std::sync::atomic::Ordering;

impl Vm {
    pub fn new(builtins: &'static Builtins) -> Box<Vm> {
        let mut vm = Vm::bare(builtins, [Stack::reserve(), Stack::reserve()]);
        crate::compile::register(&mut vm);
        crate::io::register(&mut vm);
        crate::patterns::register(&mut vm);
        crate::process::register(&mut vm);
        vm
    }

    /// One with no variables but those that it cannot be without.
    fn bare(builtins: &'static Builtins, [stack, registers]: [Stack; 2]) -> Box<Vm> {
        let world = Rc::new(World::default());
        let symbols = Symbols::new(&world);
        let globs = Globs::new(&symbols);
        Box::new(Vm {
            files: Files::new(&globs.topic),
            world,
            globs,
            options: Default::default(),
            stack,
            registers,
            frame: std::ptr::null_mut(),
            native_limit: 0,
            native_stack: None,
            last_match: 0,
            taint: Default::default(),
            guards_natives: false,
            strings: Default::default(),
            builtins,
            functions: builtins,
            shortcuts: |_| None,
            extensions: Vec::new(),
            extension_types: Vec::new(),
            reports: Default::default(),
            symbols,
            undo: Default::default(),
            objects: Default::default(),
            process: Default::default(),
            patterns: Default::default(),
            execution: Default::default(),
            compiler: Default::default(),
            recorder: None,
            debugger: None,
        })
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn attend(&mut self) -> Result<()> {
        self.world.attention.store(false, Ordering::Relaxed);
        self.take_sample();
        self.interrupt(|vm| {
            vm.run_destructors()?;
            vm.warn_of_lost_output()?;
            vm.obey_interruption()?;
            vm.run_signal_handlers()
        })
    }
}
