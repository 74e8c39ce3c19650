//! The native half of `threads`: its methods.

mod life;
pub mod shared;
mod thread;

use keshi_runtime::{Ptr, Value, flag};
use keshi_vm::native::{Given, List, ObjectState, Rest};
use keshi_vm::{Category, Context, Extension, Result, Vm, native};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use thread::{Claim, Settings, Thread};

/// `PTHREAD_STACK_MIN`.
const LEAST_STACK: usize = 16 << 10;

/// The thread that an interpreter runs on.
#[derive(Default)]
struct Current(Option<Arc<Thread>>);

keshi_runtime::holders! { Current {} }

impl Extension for Current {}

fn current(vm: &mut Vm) -> Arc<Thread> {
    vm.extension::<Current>().0.get_or_insert_with(Thread::first).clone()
}

/// What a thread's object carries.
struct Handle(Arc<Thread>);

keshi_runtime::travellers! { Handle { 0 } }

impl ObjectState for Handle {
    const CLASS: &'static str = "threads";
}

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("threads", &[CREATE, LIST, OWN_OBJECT, OBJECT, TID, HANDLE, EQUAL, JOIN, DETACH, KILL, ERROR]);
    vm.define_subs("threads", &[IS_RUNNING, IS_DETACHED, IS_JOINABLE, WANTARRAY, YIELD_NOW, DESTROY]);
    vm.define_subs("threads", &[GET_STACK_SIZE, SET_STACK_SIZE, SET_THREAD_EXIT_ONLY]);
    if !vm.options.is_thread {
        vm.options.allows_destruction = Some(life::allows_destruction);
        let mailbox = current(vm).mailbox.clone();
        vm.open_mailbox(mailbox);
    }
    Ok(())
}

fn thread_of(object: &Value) -> Option<Arc<Thread>> {
    Some(keshi_runtime::downcast::<Handle>(object.referent()?.magic()?)?.0.clone())
}

/// The thread that a method is about: the object's, or for the class the running one.
fn subject(vm: &mut Vm, invocant: &Value) -> Arc<Thread> {
    thread_of(invocant).unwrap_or_else(|| current(vm))
}

fn misuse<T>(vm: &mut Vm, usage: &str) -> Result<T> {
    Err(vm.error(format!("Usage: {usage}")))
}

/// The thread of a method that only objects have, and that takes nothing else.
fn only_object(vm: &mut Vm, arguments: &[Value], usage: &str) -> Result<Arc<Thread>> {
    arguments.first().filter(|_| arguments.len() == 1).and_then(thread_of).map_or_else(|| misuse(vm, usage), Ok)
}

fn only_class(vm: &mut Vm, invocant: &Value, usage: &str) -> Result<String> {
    if invocant.is_reference() { misuse(vm, usage) } else { vm.to_text(invocant) }
}

fn object_for(vm: &mut Vm, thread: Arc<Thread>, class: &str) -> Result<Value> {
    let address = Arc::as_ptr(&thread).addr();
    let object = vm.native_object(Handle(thread), class)?;
    if let Value::ScalarRef(holder) = &object {
        holder.replace(address.into());
        holder.set_flag(flag::READ_ONLY);
    }
    Ok(object)
}

/// Zero stands for the default.
fn usable_stack_size(vm: &mut Vm, asked: &Value) -> Result<usize> {
    Ok(match vm.to_int(asked)? {
        0 => current(vm).family.stack_size.load(Relaxed),
        size if size < LEAST_STACK as i64 => {
            vm.warn(Category::Threads, format!("Using minimum thread stack size of {LEAST_STACK}"))?;
            LEAST_STACK
        }
        size => (size as usize).next_multiple_of(keshi_os::memory::PAGE),
    })
}

fn apply_options(vm: &mut Vm, options: &Ptr<keshi_runtime::Hash>, settings: &mut Settings) -> Result<()> {
    let option = |vm: &mut Vm, name: &str| options.get_named(name).map(|value| vm.fetch(&value)).transpose();
    if let Some(size) = option(vm, "stack")?.or(option(vm, "stack_size")?) {
        settings.stack_size = usable_stack_size(vm, &size)?;
    }
    if let Some(exit) = option(vm, "exit")? {
        settings.exits_alone = vm.to_text(&exit)?.starts_with(['t', 'T']);
    }
    if let Some(name) = option(vm, "context")? {
        let name = vm.to_text(&name)?;
        settings.context = match name.bytes().next().map(|letter| letter.to_ascii_lowercase()) {
            Some(b'a' | b'l') => Context::List,
            Some(b's') => Context::Scalar,
            Some(b'v') => Context::Void,
            _ => return Err(vm.error(format!("Invalid context: {name}"))),
        };
        return Ok(());
    }
    let names =
        [("array", Context::List), ("list", Context::List), ("scalar", Context::Scalar), ("void", Context::Void)];
    for (name, context) in names {
        if let Some(is_chosen) = option(vm, name)? {
            settings.context = if vm.is_true(&is_chosen)? { context } else { settings.context };
            break;
        }
    }
    Ok(())
}

#[native]
fn create(vm: &mut Vm, context: Context, arguments: Rest<'_>) -> Result<Value> {
    let (invocant, options, call) = match arguments {
        [_, Value::HashRef(_)] => return misuse(vm, "threads->create(\\%specs, function, ...)"),
        [invocant, Value::HashRef(options), call @ ..] => (invocant, Some(options), call),
        [invocant, call @ ..] if !call.is_empty() => (invocant, None, call),
        _ => return misuse(vm, "threads->create(function, ...)"),
    };
    let (stack_size, exits_alone) = match thread_of(invocant) {
        Some(model) => (model.stack_size, model.exits_alone.load(Relaxed)),
        None => {
            let exits_alone = vm.glob("threads::thread_exit_only").scalar().get().plain_truth();
            (current(vm).family.stack_size.load(Relaxed), exits_alone)
        }
    };
    let mut settings = Settings { context, stack_size, exits_alone };
    options.map_or(Ok(()), |options| apply_options(vm, options, &mut settings))?;
    let class = invocant.referent().and_then(|object| object.class());
    let class = class.map_or_else(|| invocant.plain_str(), |class| class.name.clone());
    match life::start(vm, settings, call)? {
        Ok(thread) => object_for(vm, thread, &class.text()),
        Err(error) => {
            let errno = error.raw_os_error().unwrap_or(keshi_os::errno::EAGAIN);
            vm.warn_by_default(Category::Threads, format!("Thread creation failed: pthread_create returned {errno}"))?;
            Ok(vm.fail_with(errno))
        }
    }
}

#[native]
fn list(vm: &mut Vm, context: Context, class: &Value, wants_running: Given<bool>) -> Result<Value> {
    let class = only_class(vm, class, "threads->list(...)")?;
    let mut threads = current(vm).family.members();
    threads.retain(|thread| {
        let state = thread.state();
        state.claim.is_none() && wants_running.0.is_none_or(|wanted| wanted != state.is_finished)
    });
    if context != Context::List {
        return Ok(threads.len().into());
    }
    let objects: Result<Vec<_>> = threads.into_iter().map(|thread| object_for(vm, thread, &class)).collect();
    vm.list(objects?)
}

#[native(name = "self")]
fn own_object(vm: &mut Vm, arguments: Rest<'_>) -> Result<Value> {
    let [class] = arguments else { return misuse(vm, "threads->self()") };
    let (class, thread) = (only_class(vm, class, "threads->self()")?, current(vm));
    object_for(vm, thread, &class)
}

#[native]
fn object(vm: &mut Vm, class: &Value, id: Given<Option<i64>>) -> Result<Value> {
    let (class, own) = (only_class(vm, class, "threads->object($tid)")?, current(vm));
    let found = match id.or(Some(own.id).filter(|id| *id != 0)) {
        Some(id) if id == own.id => Some(own),
        id => id.and_then(|id| own.family.member(id)).filter(|thread| thread.state().claim.is_none()),
    };
    found.map_or(Ok(Value::Undef), |it| object_for(vm, it, &class))
}

#[native]
fn tid(vm: &mut Vm, invocant: &Value) -> i64 {
    subject(vm, invocant).id
}

#[native(name = "_handle")]
fn handle(vm: &mut Vm, invocant: &Value) -> Value {
    let thread = subject(vm, invocant);
    Value::ScalarRef(keshi_runtime::Scalar::new(thread.system_handle.as_ptr().expose_provenance().into()))
}

#[native]
fn equal(left: &Value, right: &Value) -> Value {
    let is_same = thread_of(left).zip(thread_of(right)).is_some_and(|(left, right)| left.id == right.id);
    if is_same { Value::True } else { 0.into() }
}

#[native]
fn join(vm: &mut Vm, arguments: Rest<'_>) -> Result<List> {
    let thread = only_object(vm, arguments, "$thr->join()")?;
    let problem = match (thread.id == current(vm).id, thread.state().claim) {
        (true, None) => Some("Cannot join self"),
        _ => None,
    };
    let problem = problem.or_else(|| match thread.claim(Claim::Joined)? {
        Claim::Joined => Some("Thread already joined"),
        Claim::Detached => Some("Cannot join a detached thread"),
    });
    match problem {
        Some(problem) => Err(vm.error(problem)),
        None => life::join(vm, &thread).map(List),
    }
}

#[native]
fn detach(vm: &mut Vm, invocant: &Value) -> Result<()> {
    let thread = subject(vm, invocant);
    match thread.claim(Claim::Detached) {
        Some(Claim::Detached) => return Err(vm.error("Thread already detached")),
        Some(Claim::Joined) => return Err(vm.error("Cannot detach a joined thread")),
        None => thread.release(),
    }
    // As in perl, the destructors of one that has finished have run when this returns.
    let has_finished = thread.state().is_finished;
    if has_finished {
        thread.wait_for_end();
    }
    Ok(())
}

#[native]
fn kill(vm: &mut Vm, arguments: Rest<'_>) -> Result<Value> {
    if vm.options.has_immediate_signals() {
        return Err(vm.error("Cannot signal threads without safe signals"));
    }
    let ([object, signal], Some(thread)) = (arguments, arguments.first().and_then(thread_of)) else {
        return misuse(vm, "$thr->kill('SIG...')");
    };
    let text = vm.to_text(signal)?;
    let name = text.strip_prefix("SIG").unwrap_or(&text);
    let number = match text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        true => keshi_vm::process::signal_number(name)
            .ok_or_else(|| vm.error(format!("Unrecognized signal name: {name}")))?,
        false => vm.to_int(signal)?.try_into().unwrap_or(0),
    };
    if thread.state().is_finished {
        return Ok(object.clone());
    }
    if !(1..=64).contains(&number) || thread.mailbox.handled.load(Relaxed) & keshi_os::signal::bit(number) == 0 {
        return Err(vm.error(format!("Signal {name} received in thread {}, but no signal handler set.", thread.id)));
    }
    thread.mailbox.post(number);
    Ok(object.clone())
}

#[native]
fn error(vm: &mut Vm, arguments: Rest<'_>) -> Result<Value> {
    let exception = only_object(vm, arguments, "$thr->err()")?.state().exception.clone();
    Ok(exception.map(|parcel| vm.unpack_values(&parcel)).transpose()?.and_then(|mut values| values.pop()).into())
}

#[native]
fn is_running(vm: &mut Vm, arguments: Rest<'_>) -> Result<bool> {
    Ok(!only_object(vm, arguments, "$thr->is_running()")?.state().is_finished)
}

#[native]
fn is_detached(vm: &mut Vm, invocant: &Value) -> bool {
    subject(vm, invocant).state().claim == Some(Claim::Detached)
}

#[native]
fn is_joinable(vm: &mut Vm, arguments: Rest<'_>) -> Result<bool> {
    let thread = only_object(vm, arguments, "$thr->is_joinable()")?;
    let state = thread.state();
    Ok(state.is_finished && state.claim.is_none())
}

#[native]
fn wantarray(vm: &mut Vm, invocant: &Value) -> Option<bool> {
    Some(subject(vm, invocant).context).filter(|context| *context != Context::Void).map(|it| it == Context::List)
}

#[native(name = "yield")]
fn yield_now() {
    std::thread::yield_now();
}

/// A subclass may pass its own call on to this. A thread's record goes with the last object that has it.
#[native(name = "DESTROY")]
fn destroy() {}

#[native]
fn get_stack_size(vm: &mut Vm, invocant: &Value) -> usize {
    thread_of(invocant).map_or_else(|| current(vm).family.stack_size.load(Relaxed), |thread| thread.stack_size)
}

#[native]
fn set_stack_size(vm: &mut Vm, arguments: Rest<'_>) -> Result<usize> {
    let [invocant, size] = arguments else { return misuse(vm, "threads->set_stack_size($size)") };
    if invocant.is_blessed() {
        return Err(vm.error("Cannot change stack size of an existing thread"));
    } else if !size.is_number() && !size.plain_str().number().1 {
        return Err(vm.error("Stack size must be numeric"));
    }
    let size = usable_stack_size(vm, size)?;
    Ok(current(vm).family.stack_size.swap(size, Relaxed))
}

#[native]
fn set_thread_exit_only(vm: &mut Vm, arguments: Rest<'_>) -> Result<()> {
    let [invocant, exits_alone] = arguments else { return misuse(vm, "->set_thread_exit_only(boolean)") };
    subject(vm, invocant).exits_alone.store(vm.is_true(exits_alone)?, Relaxed);
    Ok(())
}
