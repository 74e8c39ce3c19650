//! A thread from its start to its end.
//!
//! As in perl, one that has finished keeps its interpreter until it is joined or detached. Only then do its `END` blocks
//! and destructors run, on its own system thread.

use super::thread::{Claim, Settings, Thread};
use super::{Current, current};
use keshi_os::signal::{self, SIG_BLOCK, SIG_SETMASK};
use keshi_runtime::{Receiver, Value};
use keshi_syntax::tree::Site;
use keshi_vm::{Category, Context, Place, Result, Unwind, Vm};
use std::io;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

/// Perl code runs on a stack of the interpreter's own, so the system's needs little.
const SYSTEM_STACK: usize = 256 << 10;

/// The statement that started a thread.
struct Origin {
    file: Vec<u8>,
    package: String,
    line: u32,
    warns: bool,
    process: u32,
}

impl Origin {
    fn new(vm: &Vm) -> Origin {
        let Place { site, line } = vm.place();
        let warns = site.pragmas.warnings.enabled(Category::Threads) != Some(false);
        Origin { file: site.file.to_vec(), package: site.package.to_string(), line, warns, process: std::process::id() }
    }

    fn place(&self) -> Place {
        let site = Site { file: self.file[..].into(), package: self.package[..].into(), pragmas: Rc::default() };
        Place { site: Rc::new(site), line: self.line }
    }
}

/// `call` is a sub or its name, and the arguments.
pub fn start(vm: &mut Vm, settings: Settings, call: &[Value]) -> Result<io::Result<Arc<Thread>>> {
    vm.load_locale();
    keshi_os::environment::expect_threads();
    let seed = match vm.seed(call)? {
        Ok(seed) => seed,
        Err(error) => return Ok(Err(error)),
    };
    let (thread, origin, must_wait) = (current(vm).family.add(settings), Origin::new(vm), seed.must_be_awaited);
    thread.mailbox.handled.store(vm.handled_signals(), Relaxed);
    let (own, (awake, awakening)) = (thread.clone(), mpsc::channel::<()>());
    let mask = signal::change_mask(SIG_BLOCK, 0).unwrap_or(0);
    let run = move || {
        keshi_os::delivery::set_apart();
        let _locale = keshi_os::locale::set_apart();
        seed.grow(|vm, call, awaken| {
            vm.extension::<Current>().0 = Some(own.clone());
            let outcome = vm.with_frame(origin.place(), None, Context::Void, |vm| {
                vm.catch(|vm| {
                    let awakened = awaken(vm);
                    drop(awake);
                    awakened?;
                    vm.open_mailbox(own.mailbox.clone());
                    drop(signal::change_mask(SIG_SETMASK, mask));
                    call_entry(vm, call, own.context)
                })
            });
            finish(vm, &own, &origin, outcome);
        });
    };
    // Whoever finds the thread in the list finds its runner too.
    let mut state = thread.state();
    let builder = std::thread::Builder::new().stack_size(thread.stack_size.max(SYSTEM_STACK));
    let runner = match signal::with_all_blocked(|| builder.spawn(run)) {
        Ok(runner) => state.runner.insert(runner),
        Err(error) => return Ok(Err(error)),
    };
    thread.system_handle.store(std::os::unix::thread::JoinHandleExt::as_pthread_t(runner) as usize, Relaxed);
    drop(state);
    if must_wait {
        _ = awakening.recv();
    }
    Ok(Ok(thread))
}

fn call_entry(vm: &mut Vm, call: &[Value], context: Context) -> Result<Vec<Value>> {
    let code = vm.to_code(&call[0])?;
    vm.set_error(vm.empty_string().into());
    match context {
        Context::List => vm.call_list(&code, &call[1..]),
        _ => Ok(vm
            .call(&code, &call[1..], context)
            .map(|result| (context == Context::Scalar).then_some(result))?
            .into_iter()
            .collect()),
    }
}

fn finish(vm: &mut Vm, thread: &Thread, origin: &Origin, outcome: Result<std::result::Result<Vec<Value>, Value>>) {
    // The process's signals are for the threads that are still at work.
    drop(signal::change_mask(SIG_BLOCK, u64::MAX));
    let (mut results, mut exception) = (Vec::new(), None);
    let outcome = outcome.and_then(|outcome| {
        match outcome {
            Ok(values) => results = values,
            Err(thrown) => {
                results.extend((thread.context == Context::Scalar).then_some(Value::Undef));
                exception = Some(Arc::new(vm.pack_values(std::slice::from_ref(&thrown), Receiver::Later)));
                vm.with_frame(origin.place(), None, Context::Void, |vm| report(vm, thread, origin, &thrown))?;
            }
        }
        vm.run_destructors()
    });
    vm.flush_all();
    // An embedded interpreter must leave the process to its host.
    if let Err(Unwind::Exit(status)) = outcome.map_err(|unwind| *unwind)
        && !thread.exits_alone.load(Relaxed)
        && !vm.options.has_own_environment
    {
        thread.state().is_finished = true;
        drop(vm.with_frame(origin.place(), None, Context::Void, allows_destruction));
        vm.flush_all();
        vm.save_counts();
        std::process::exit(status);
    }
    vm.stop_sampling();
    vm.save_counts();
    let parcel = vm.pack_values(&results, Receiver::Running);
    thread.change(|state| (state.is_finished, state.results, state.exception) = (true, Some(parcel), exception));
    // The child of a `fork` has no other thread to join this one.
    if origin.process == std::process::id() {
        let unwanted = thread.wait_until(|state| state.is_released).results.take();
        drop(unwanted);
    }
    drop(results);
    vm.end_program(Ok(()));
}

fn report(vm: &mut Vm, thread: &Thread, origin: &Origin, exception: &Value) -> Result<()> {
    if !origin.warns {
        return Ok(());
    }
    let mut message = keshi_runtime::Str::from(format!("Thread {} terminated abnormally: ", thread.id));
    message.push(&vm.to_str(exception)?);
    if !message.bytes().ends_with(b"\n") {
        message.push(&vm.location_text());
    }
    vm.emit_warning(message.into())
}

pub fn join(vm: &mut Vm, thread: &Thread) -> Result<Vec<Value>> {
    let parcel = thread.wait_until(|state| state.is_finished).results.take();
    let results = parcel.map_or(Ok(Vec::new()), |parcel| vm.unpack_values(&parcel));
    thread.release();
    thread.wait_for_end();
    results
}

/// Warns of the threads that nobody has waited for. As in perl, while there is any other, no object is destroyed.
pub fn allows_destruction(vm: &mut Vm) -> Result<bool> {
    let members = current(vm).family.members();
    let [mut running, mut finished, mut detached] = [0; 3];
    for thread in &members {
        let state = thread.state();
        match (state.claim, state.is_finished) {
            (Some(Claim::Detached), false) => detached += 1,
            (_, false) => running += 1,
            (None, true) => finished += 1,
            (Some(_), true) => {}
        }
    }
    if running + finished > 0 {
        let message = format!(
            "Perl exited with active threads:\n\t{running} running and unjoined\n\t{finished} finished and unjoined\n\
             \t{detached} running and detached\n"
        );
        vm.warn_by_default(Category::Threads, message)?;
    }
    Ok(members.is_empty())
}
