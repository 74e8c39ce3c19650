//! Calling and evaluating Perl from C.

use super::prelude::*;
use keshi_runtime::Code;
use keshi_vm::{Builtin, EvalRequest, Unwind};

// Flags, as in `cop.h`.
pub(crate) const DISCARD: i32 = 0x4;
const EVAL: i32 = 0x8;
const NO_ARGUMENTS: i32 = 0x10;
const KEEP_ERROR: i32 = 0x20;
const METHOD: i32 = 0x80 | 0x1000;
const RETHROW: i32 = 0x2000;

fn context_of(flags: i32) -> Context {
    match flags & 3 {
        1 => Context::Void,
        3 => Context::List,
        _ => Context::Scalar,
    }
}

#[inline]
fn argument(sv: Sv) -> Value {
    sv.scalar().map_or_else(|| sv.value(), |scalar| Value::Cell(Ptr::to(scalar)))
}

/// Runs something that returns as a sub does, and adds what it returns to `results`.
#[inline]
fn collect(
    vm: &mut Vm,
    context: Context,
    results: &mut Vec<Value>,
    work: impl FnOnce(&mut Vm, &[Value]) -> Result<Value>,
) -> Result<()> {
    match context {
        Context::List => *results = vm.list_result(|vm| work(vm, results))?,
        _ => {
            let result = vm.scalar_result(|vm| work(vm, results))?;
            results.clear();
            results.extend((context == Context::Scalar).then_some(result));
        }
    }
    Ok(())
}

fn deliver(perl: &Perl, mut results: Vec<Value>, flags: i32) -> isize {
    let count = if flags & DISCARD != 0 { 0 } else { results.len() };
    results.drain(..).take(count).for_each(|value| perl.push(perl.mortal(value)));
    perl.arguments.set(results);
    count as isize
}

/// Does with an exception what the flags ask.
fn note_failure(vm: &mut Vm, exception: Value, flags: i32, results: &mut Vec<Value>) -> Result<()> {
    results.clear();
    results.extend((context_of(flags) != Context::List).then_some(Value::Undef));
    vm.run_destructors()?;
    if flags & KEEP_ERROR == 0 {
        vm.set_error(exception);
        return Ok(());
    }
    let text = vm.to_str(&exception)?;
    vm.catch(|vm| vm.warn(keshi_vm::Category::Misc, format!("\t(in cleanup) {text}"))).map(drop)
}

fn target_code(vm: &mut Vm, target: &Value, invocant: Option<&Value>, flags: i32) -> Result<Ptr<Code>> {
    match target {
        Value::CodeRef(code) if !code.has(flag::OPAQUE) => Ok(code.clone()),
        _ if flags & METHOD != 0 => {
            let name = vm.to_str(target)?;
            let Some(invocant) = invocant else {
                return Err(vm.error(format!("Can't call method \"{name}\" without a package or object reference")));
            };
            let invocant = vm.fetch(invocant)?;
            Ok(vm.resolve_method(&invocant, &name.text())?.0)
        }
        Value::Glob(glob) => Ok(vm.glob_code(glob)),
        Value::Undef => Err(vm.error("Can't use an undefined value as a subroutine reference")),
        _ if target.is_reference() => vm.to_code(target),
        _ => {
            let glob = vm.glob(&vm.qualify(&target.plain_str().text()));
            Ok(vm.glob_code(&glob))
        }
    }
}

fn call(perl: &Perl, target: impl FnOnce() -> Result<Value>, flags: i32) -> Result<isize> {
    let (mut values, context) = (perl.arguments.take(), context_of(flags));
    values.extend(perl.pop_marked().map(argument));
    let target = target()?;
    let call = |vm: &mut Vm, values: &mut Vec<Value>| {
        let code = target_code(vm, &target, values.first(), flags)?;
        if let Some(invocant) = values.first_mut().filter(|_| flags & METHOD != 0) {
            vm.invocant_handle(&invocant.read()).into_iter().for_each(|handle| *invocant = handle);
        }
        collect(vm, context, values, |vm, arguments| {
            if flags & NO_ARGUMENTS == 0 || !arguments.is_empty() {
                return vm.call(&code, arguments, context);
            }
            vm.real_arguments();
            vm.call_block(&code, context)
        })
    };
    perl.run(|vm| {
        if flags & EVAL == 0 {
            return call(vm, &mut values);
        }
        let clear_error = |vm: &mut Vm| (flags & KEEP_ERROR == 0).then(|| vm.set_error(vm.empty_string().into()));
        clear_error(vm);
        match vm.catch(|vm| call(vm, &mut values))? {
            Ok(()) => vm.run_destructors().map(|()| _ = clear_error(vm)),
            Err(exception) => note_failure(vm, exception, flags, &mut values),
        }
    })?;
    perl.tainted.set(false);
    Ok(deliver(perl, values, flags))
}

pub fn call_sv(perl: &Perl, target: Sv, flags: i32) -> Result<isize> {
    call(perl, || target.fetch(perl), flags)
}

pub fn call_pv(perl: &Perl, name: Chars, flags: i32) -> Result<isize> {
    call(perl, || Ok(name.until_nul().into()), flags)
}

pub fn call_method(perl: &Perl, name: Chars, flags: i32) -> Result<isize> {
    let name = name.until_nul().unwrap_or_default();
    call(perl, || Ok(super::hashes::kept_key(perl, name, false).into()), flags | METHOD)
}

/// `MULTICALL`, on a stack of its own, which it leaves with only the results.
pub fn keshi_multicall(perl: &Perl, code: Cv, gimme: i32) -> Result<()> {
    // Perl leaves the last value on the stack even in void context, and extensions read it there.
    let context = Some(context_of(gimme)).filter(|context| *context != Context::Void).unwrap_or(Context::Scalar);
    let mut values = perl.arguments.take();
    drop(perl.pop_above(0));
    perl.free_temporaries();
    perl.run(|vm| collect(vm, context, &mut values, |vm, _| vm.call_block(&code, context)))?;
    deliver(perl, values, 0);
    Ok(())
}

pub fn eval_sv(perl: &Perl, source: Sv, flags: i32) -> Result<isize> {
    let (code, context, mut values) = (source.text(perl, sv::WITH_GET_MAGIC)?, context_of(flags), Vec::new());
    perl.run(|vm| {
        let before = vm.globs.error.scalar().get();
        let request = EvalRequest { code, bytes: false, context, lexicals: Vec::new(), scope: &Default::default() };
        collect(vm, context, &mut values, |vm, _| vm.eval_string(request))?;
        let error = vm.globs.error.scalar().get();
        if flags & KEEP_ERROR != 0 {
            vm.set_error(before);
        }
        match error.is_reference() || error.plain_truth() {
            true if flags & RETHROW != 0 => Err(vm.throw(error)),
            true => note_failure(vm, error, flags, &mut values),
            false => Ok(()),
        }
    })?;
    Ok(deliver(perl, values, flags))
}

/// `require`, for the name of a file.
pub fn keshi_require(perl: &Perl, file: Sv) -> Result<()> {
    let file = file.fetch(perl)?;
    perl.run(|vm| vm.call_builtin(Builtin::Require, &[file])).map(drop)
}

pub fn keshi_exit(_perl: &Perl, status: i32) -> Result<()> {
    Err(Box::new(Unwind::Exit(status)))
}

/// `PERL_ASYNC_CHECK`.
pub fn despatch_signals(perl: &Perl) -> Result<()> {
    if perl.world.attention.load(std::sync::atomic::Ordering::Relaxed) { perl.run(Vm::poll) } else { Ok(()) }
}
