//! The native halves of the pragmas that choose a regex engine. Each `_register` returns a number for `$^H{regcomp}`.

pub(crate) mod custom;
pub(crate) mod plugin;

use keshi_regex::Dialect;
use keshi_runtime::{Str, Value};
use keshi_vm::patterns::{Modifiers, Program, RegexEngine};
use keshi_vm::{Result, Vm, native};
use std::rc::Rc;

pub(crate) fn install_linear(vm: &mut Vm) -> Result<()> {
    vm.define_subs("re::engine::Linear", &[REGISTER_LINEAR]);
    Ok(())
}

#[native(name = "_register")]
fn register_linear(vm: &mut Vm) -> Value {
    vm.add_regex_engine(Rc::new(Linear)).into()
}

struct Linear;

keshi_runtime::travellers! { Linear {} }

impl RegexEngine for Linear {
    fn compile(&self, vm: &mut Vm, source: &Str, modifiers: Modifiers) -> Result<Program> {
        vm.compile_dialect(source, modifiers, Dialect::Linear)
    }
}

pub(crate) fn install_perl6(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Regexp::Perl6", &[REGISTER_PERL6]);
    Ok(())
}

/// Takes the declarations of the rules. Returns what is wrong with them as a reference, if anything is.
#[native(name = "_register")]
fn register_perl6(vm: &mut Vm, mut rules: Str) -> Value {
    if rules.bytes().is_ascii() {
        rules.set_utf8(false)
    } else {
        rules.upgrade()
    }
    match keshi_regex::check_rules(rules.bytes(), rules.is_utf8()) {
        Ok(()) => vm.add_regex_engine(Rc::new(Perl6 { rules })).into(),
        Err(fault) => Value::ScalarRef(keshi_runtime::Scalar::new(Str::new(&fault.0, rules.is_utf8()).into())),
    }
}

struct Perl6 {
    /// In ASCII or UTF-8.
    rules: Str,
}

keshi_runtime::travellers! { Perl6 { rules } }

impl RegexEngine for Perl6 {
    fn compile(&self, vm: &mut Vm, source: &Str, modifiers: Modifiers) -> Result<Program> {
        let mut source = source.clone();
        if self.rules.is_utf8() {
            source.upgrade();
        }
        vm.compile_dialect(&source, modifiers, Dialect::Perl6(self.rules.bytes()))
    }

    fn has_perl6_syntax(&self) -> bool {
        true
    }
}
