//! The native half of `re::engine::Plugin`: a regex engine whose work is done by Perl subs.

use keshi_regex::Input;
use keshi_runtime::{Str, Value};
use keshi_vm::patterns::{CustomPattern, Found, Modifiers, Pattern, Program, RegexEngine};
use keshi_vm::{Context, Result, Vm, native};
use std::any::Any;
use std::rc::Rc;

const CLASS: &str = "re::engine::Plugin";

pub(crate) fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs(CLASS, &[REGISTER, STATE]);
    Ok(())
}

#[native(name = "_register")]
fn register(vm: &mut Vm) -> Value {
    vm.add_regex_engine(Rc::new(Engine)).into()
}

/// The object behind a `qr`. Callbacks are given that object itself.
#[native(name = "_state")]
fn state(given: Value) -> Value {
    match Pattern::of(&given).as_deref() {
        Some(Pattern { program: Program::Custom(custom), .. })
            if let Some(Plugged(object)) = (&**custom as &dyn Any).downcast_ref() =>
        {
            object.clone()
        }
        _ => given,
    }
}

fn call(vm: &mut Vm, name: &str, arguments: &[Value]) -> Result<Value> {
    let glob = vm.glob(&format!("{CLASS}::{name}"));
    let code = vm.glob_code(&glob);
    vm.call(&code, arguments, Context::Scalar)
}

struct Engine;

keshi_runtime::travellers! { Engine {} }

impl RegexEngine for Engine {
    fn compile(&self, vm: &mut Vm, source: &Str, Modifiers { flags, preserve, .. }: Modifiers) -> Result<Program> {
        let switches = [flags.multiline, flags.single_line, flags.ignore_case, flags.extended, preserve];
        let letters: String = "msixp".chars().zip(switches).filter_map(|(letter, on)| on.then_some(letter)).collect();
        Ok(Program::Custom(Rc::new(Plugged(call(vm, "_compile", &[source.clone().into(), letters.into()])?))))
    }

    /// Each pattern has a stash and callbacks of its own.
    fn is_cacheable(&self) -> bool {
        false
    }
}

struct Plugged(Value);

keshi_runtime::travellers! { Plugged { 0 } }

impl CustomPattern for Plugged {
    /// A callback says only whether the string matches, so a match is taken to be all the rest of it.
    fn search(&self, vm: &mut Vm, subject: &Str, input: &Input<'_>) -> Result<Option<Found>> {
        if input.min_end > subject.len() || input.start > 0 && input.start == subject.len() {
            return Ok(None);
        }
        let matches = call(vm, "_execute", &[self.0.clone(), subject.clone().into()])?;
        Ok(vm.is_true(&matches)?.then(|| Found { offsets: vec![input.start, subject.len()], names: Vec::new() }))
    }

    fn can_be_embedded(&self) -> bool {
        false
    }

    fn capture(&self, vm: &mut Vm, group: usize) -> Result<Option<Value>> {
        call(vm, "_fetch", &[self.0.clone(), group.into()]).map(Some)
    }

    fn set_capture(&self, vm: &mut Vm, group: usize, value: Value) -> Result<()> {
        call(vm, "_store", &[self.0.clone(), group.into(), value]).map(drop)
    }

    fn class(&self) -> &str {
        CLASS
    }
}
