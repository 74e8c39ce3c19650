//! File::Glob.

use keshi_builtins::Spaces;
use keshi_runtime::Value;
use keshi_runtime::io::wildcard::flag;
use keshi_vm::native::{Given, List};
use keshi_vm::{Context, Result, Vm, native};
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
    vm.define_subs_sharing("File::Glob", &Rc::default(), &[GLOB_ERROR, BSD_GLOB]);
    vm.define_subs("File::Glob", &[CSH_GLOB, BSD_GLOB_OVERRIDE]);
    Ok(())
}

#[native(name = "GLOB_ERROR")]
fn glob_error(#[shared] error: &Rc<Cell<i64>>) -> i64 {
    error.get()
}

#[native]
fn bsd_glob(vm: &mut Vm, #[shared] error: &Rc<Cell<i64>>, pattern: &Value, Given(flags): Given<u32>) -> Result<List> {
    let (flags, mut names) = (flags.map_or_else(|| default_flags(vm), Ok)?, Vec::new());
    if let Some(pattern) = vm.to_glob_pattern(pattern)? {
        let is_complete = keshi_builtins::expand_pattern(vm, pattern.to_bytes(), flags, &mut names);
        error.set(if is_complete { 0 } else { ABEND });
    }
    Ok(List(names.iter().map(|name| vm.tainted(name[..].into())).collect()))
}

#[native]
fn csh_glob(vm: &mut Vm, context: Context, patterns: Given<&Value>) -> Result<Value> {
    like_builtin(vm, patterns, Spaces::Separators, context)
}

#[native]
fn bsd_glob_override(vm: &mut Vm, context: Context, pattern: Given<&Value>) -> Result<Value> {
    like_builtin(vm, pattern, Spaces::Literal, context)
}

fn like_builtin(vm: &mut Vm, Given(pattern): Given<&Value>, spaces: Spaces, context: Context) -> Result<Value> {
    let pattern = pattern.cloned().unwrap_or_else(|| Value::Cell(vm.globs.topic.scalar()));
    let flags = default_flags(vm)?;
    keshi_builtins::glob_names(vm, &pattern, flags, spaces, context)
}

fn default_flags(vm: &mut Vm) -> Result<u32> {
    let flags = vm.glob("File::Glob::DEFAULT_FLAGS").scalar().get();
    Ok(vm.to_int(&flags)? as u32)
}

pub fn install_dos(vm: &mut Vm) -> Result<()> {
    vm.define_subs("File::DosGlob", &[CALL_SITE]);
    Ok(())
}

/// File::DosGlob keeps an iterator for each place that calls it.
#[native(name = "_callsite")]
fn call_site(vm: &mut Vm) -> String {
    let place = vm.caller(0).map_or_else(|| vm.place(), |caller| caller.place);
    format!("{:p}:{}", place.site, place.line)
}
