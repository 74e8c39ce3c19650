//! File::Glob.

use keshi_runtime::Value;
use keshi_runtime::io::wildcard::flag;
use keshi_vm::{Arguments, Result, Vm};
use std::cell::Cell;
use std::rc::Rc;

const ABEND: i64 = -2;

pub fn install(vm: &mut Vm) -> Result<()> {
    let flags = [
        ("GLOB_ALPHASORT", flag::ALPHASORT),
        ("GLOB_ALTDIRFUNC", 0x40),
        ("GLOB_BRACE", flag::BRACE),
        ("GLOB_CSH", flag::CSH),
        ("GLOB_ERR", flag::ERR),
        ("GLOB_LIMIT", 0x4000),
        ("GLOB_MARK", flag::MARK),
        ("GLOB_NOCASE", flag::NOCASE),
        ("GLOB_NOCHECK", flag::NOCHECK),
        ("GLOB_NOMAGIC", flag::NOMAGIC),
        ("GLOB_NOSORT", flag::NOSORT),
        ("GLOB_QUOTE", flag::QUOTE),
        ("GLOB_TILDE", flag::TILDE),
    ];
    crate::define_constants(vm, "File::Glob", &flags.map(|(name, value)| (name, value.into())));
    crate::define_constants(vm, "File::Glob", &[("GLOB_ABEND", ABEND), ("GLOB_NOSPACE", -1)]);
    let error = Rc::new(Cell::new(0));
    let last_error = error.clone();
    crate::define_closure(vm, "File::Glob::GLOB_ERROR", move |_, _, _| Ok(last_error.get().into()));
    crate::define_closure(vm, "File::Glob::bsd_glob", move |vm, arguments, _| {
        let (flags, mut names) = (flags_or_default(vm, arguments.get(1))?, Vec::new());
        if let Some(pattern) = vm.to_glob_pattern(arguments.at(0))? {
            error.set(if keshi_builtins::expand_pattern(vm, pattern.to_bytes(), flags, &mut names) {
                0
            } else {
                ABEND
            });
        }
        let names: Vec<_> = names.iter().map(|name| vm.tainted(name[..].into())).collect();
        vm.list(names)
    });
    for (name, splits) in [("File::Glob::csh_glob", true), ("File::Glob::bsd_glob_override", false)] {
        crate::define_closure(vm, name, move |vm, arguments, context| {
            let pattern = arguments.first().cloned().unwrap_or_else(|| Value::Cell(vm.globs.topic.scalar()));
            flags_or_default(vm, None)
                .and_then(|flags| keshi_builtins::glob_names(vm, &pattern, flags, splits, context))
        });
    }
    Ok(())
}

fn flags_or_default(vm: &mut Vm, flags: Option<&Value>) -> Result<u32> {
    let default = vm.glob("File::Glob::DEFAULT_FLAGS").scalar().get();
    Ok(vm.to_int(flags.unwrap_or(&default))? as u32)
}

/// File::DosGlob keeps an iterator for each place that calls it.
pub fn install_dos(vm: &mut Vm) -> Result<()> {
    vm.define_natives(
        "File::DosGlob",
        &[("_callsite", |vm, _, _| {
            let place = vm.caller(0).map_or_else(|| vm.place(), |caller| caller.place);
            Ok(format!("{:p}:{}", place.site, place.line).into())
        })],
    );
    Ok(())
}
