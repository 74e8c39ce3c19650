//! The interpreter as a host program sees it.

mod error;
mod from_perl;
mod handle;
mod interrupter;
mod to_perl;

pub use error::Error;
pub use handle::Handle;
pub use interrupter::Interrupter;

use error::Failure;
use from_perl::Reader;
use handle::Handles;
use keshi_runtime::{Array, Glob, Holder, Scalar, Str, Value, Walk};
use keshi_syntax::tree::Text;
use keshi_vm::{Body, Context, Declarations, Session, Vm};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use to_perl::Writer;

/// How deeply data may nest on its way in or out.
const DEEPEST: usize = 1000;

/// A Perl interpreter. It stays on the thread that made it, and any number can run at once.
///
/// Dropping it runs its `END` blocks and destructors, and frees its memory, except for reference cycles that the
/// program made and then let go of.
pub struct Interpreter {
    vm: Box<Vm>,
    handles: Handles,
    interrupter: Interrupter,
    evaluations: u64,
}

/// What Perl code printed, from [`Interpreter::capture`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// What it wrote to `STDOUT`.
    pub stdout: Vec<u8>,
    /// What it wrote to `STDERR`, with its warnings.
    pub stderr: Vec<u8>,
}

/// The state of a sub from [`Interpreter::define`]. The host's closure can keep Perl values only through handles.
struct HostSub<F> {
    closure: RefCell<F>,
    handles: Handles,
    title: String,
}

impl<F: 'static> Holder for HostSub<F> {
    fn visit(&self, walk: &mut Walk) {
        self.handles.visit(walk);
    }
}

impl Interpreter {
    /// An interpreter that finds modules as the `keshi` command does, but ignores `PERL5LIB` and `PERL5OPT`.
    pub fn new() -> Interpreter {
        #[cfg_attr(not(feature = "jit"), allow(unused_mut))]
        let mut interpreter = Interpreter::around(crate::interpreter_with(None));
        #[cfg(feature = "jit")]
        keshi_jit::install(&mut interpreter.vm);
        interpreter
    }

    pub(crate) fn around(mut vm: Box<Vm>) -> Interpreter {
        vm.options.has_own_environment = true;
        Interpreter { interrupter: Interrupter::new(&mut vm), vm, handles: Handles::default(), evaluations: 0 }
    }

    /// Puts a directory at the front of `@INC`, as `-I` does.
    pub fn include(&mut self, directory: impl AsRef<Path>) {
        self.vm.glob("INC").array().unshift(directory.as_ref().as_os_str().as_encoded_bytes().into());
    }

    /// Runs code as `eval` does in scalar context, and gives its value. Subs and package variables last from one call
    /// to the next; `my` variables and pragmas do not. String literals are read as characters, as under `use utf8`.
    ///
    /// ```
    /// let squares: Vec<u32> = keshi::Interpreter::new().eval("[map { $_**2 } 1 .. 3]")?;
    /// assert_eq!(squares, [1, 4, 9]);
    /// # Ok::<(), keshi::Error>(())
    /// ```
    pub fn eval<T: DeserializeOwned>(&mut self, code: &str) -> Result<T, Error> {
        self.evaluations += 1;
        let (name, code) =
            (format!("(code {})", self.evaluations), Text { bytes: code.into(), utf8: !code.is_ascii() });
        self.enter(|vm, _| {
            Ok(vm.scalar_result(|vm| {
                vm.run_piece(&mut Session::default(), &name, code, Declarations::Forgotten, Context::Scalar)
            })?)
        })
    }

    /// Runs a file as `require` does, and so only once. It must end with a true value.
    pub fn require(&mut self, file: impl AsRef<Path>) -> Result<(), Error> {
        let file = Path::new(".").join(file);
        self.enter(|vm, _| Ok(vm.require_file(Str::from_bytes(file.as_os_str().as_encoded_bytes()))?))
    }

    /// Calls a sub in scalar context. `sub` is its name or its [`Handle`].
    ///
    /// The items of a tuple or a sequence are the arguments, and `()` is none. Anything else is the only argument.
    pub fn call<T: DeserializeOwned>(&mut self, sub: impl Serialize, arguments: impl Serialize) -> Result<T, Error> {
        self.invoke(sub, None, arguments, Context::Scalar)
    }

    /// Calls a sub in list context, and reads its results as a sequence or a tuple.
    pub fn call_list<T: DeserializeOwned>(
        &mut self,
        sub: impl Serialize,
        arguments: impl Serialize,
    ) -> Result<T, Error> {
        self.invoke(sub, None, arguments, Context::List)
    }

    /// Calls a method in scalar context. `invocant` is the name of a class or the [`Handle`] of an object.
    ///
    /// ```
    /// let mut perl = keshi::Interpreter::new();
    /// perl.eval::<()>("package Counter; sub new { bless [$_[1]] } sub next { ++$_[0][0] }")?;
    /// let counter: keshi::Handle = perl.call_method("Counter", "new", 41)?;
    /// assert_eq!(perl.call_method::<i32>(counter, "next", ())?, 42);
    /// perl.release(counter);
    /// # Ok::<(), keshi::Error>(())
    /// ```
    pub fn call_method<T: DeserializeOwned>(
        &mut self,
        invocant: impl Serialize,
        method: &str,
        arguments: impl Serialize,
    ) -> Result<T, Error> {
        self.invoke(invocant, Some(method), arguments, Context::Scalar)
    }

    /// Calls a method in list context, and reads its results as a sequence or a tuple.
    pub fn call_method_list<T: DeserializeOwned>(
        &mut self,
        invocant: impl Serialize,
        method: &str,
        arguments: impl Serialize,
    ) -> Result<T, Error> {
        self.invoke(invocant, Some(method), arguments, Context::List)
    }

    /// Makes a closure a Perl sub. Its arguments are read as a tuple or a sequence. An `Err` or a panic is a `die`.
    ///
    /// ```
    /// let mut perl = keshi::Interpreter::new();
    /// perl.define("Host::divide", |(a, b): (i64, i64)| a.checked_div(b).ok_or("no quotient"));
    /// assert_eq!(perl.eval::<i64>("Host::divide(84, 2)")?, 42);
    /// assert!(perl.eval::<String>("eval { Host::divide(1, 0) }; $@")?.starts_with("no quotient at "));
    /// # Ok::<(), keshi::Error>(())
    /// ```
    pub fn define<A: DeserializeOwned, R: Serialize, E: Display>(
        &mut self,
        name: &str,
        closure: impl FnMut(A) -> Result<R, E> + 'static,
    ) {
        let state = HostSub { closure: RefCell::new(closure), handles: self.handles.clone(), title: name.to_string() };
        let body = Body::native(state, |vm, arguments, _, HostSub { closure, handles, title }| {
            // A panic cannot unwind through machine code.
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let arguments =
                    A::deserialize(Reader::new(vm, handles, Array::from_values(arguments.iter().cloned()).into()))?;
                let result = closure.borrow_mut()(arguments);
                result.map_err(|error| Failure::Perl(vm.error(error)))?.serialize(Writer::new(handles))
            }));
            outcome.unwrap_or_else(|_| Err(Failure::Data("it panicked".into()))).map_err(|failure| match failure {
                Failure::Perl(unwind) => unwind,
                Failure::Data(message) => vm.error(format!("{title}: {message}")),
            })
        });
        self.vm.define(name, None, body);
    }

    /// Lets go of the value behind a handle, which runs its destructor if nothing else holds it.
    pub fn release(&mut self, handle: Handle) {
        self.handles.remove(handle);
        // A destructor's `die` is only a warning, and its `exit` has no call to end.
        drop(self.enter::<()>(|_, _| Ok(Value::Undef)));
    }

    /// Collects what Perl code writes to `STDOUT` and `STDERR` during `work`. Child processes still write to the
    /// host's.
    ///
    /// ```
    /// let (outcome, output) = keshi::Interpreter::new().capture(|perl| perl.eval::<()>("print 6 * 7"));
    /// assert_eq!((outcome, &output.stdout[..]), (Ok(()), &b"42"[..]));
    /// ```
    pub fn capture<T>(&mut self, work: impl FnOnce(&mut Interpreter) -> T) -> (T, Output) {
        let diversions = ["STDOUT", "STDERR"].map(|name| {
            let (buffer, handle) = (Scalar::new("".into()), Glob::new("main".into(), name.into()));
            // Opening a new handle on a plain string cannot fail.
            drop(self.vm.open_glob(&handle, &[">".into(), Value::ScalarRef(buffer.clone())]));
            let glob = self.vm.glob(name);
            (glob.replace_io(handle.io()), glob, buffer)
        });
        let result = work(self);
        let [stdout, stderr] = diversions.map(|(original, glob, buffer)| {
            glob.replace_io(original);
            buffer.get().plain_str().bytes().to_vec()
        });
        (result, Output { stdout, stderr })
    }

    /// Something that another thread can use to stop this interpreter's code.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    fn invoke<T: DeserializeOwned>(
        &mut self,
        target: impl Serialize,
        method: Option<&str>,
        arguments: impl Serialize,
        context: Context,
    ) -> Result<T, Error> {
        self.enter(|vm, handles| {
            let (target, mut arguments) =
                (target.serialize(Writer::new(handles))?, to_perl::arguments(handles, arguments)?);
            let call = |vm: &mut Vm| match method {
                Some(method) => {
                    arguments.insert(0, target);
                    vm.call_method(method, &arguments, context)
                }
                None => vm.to_code(&target).and_then(|code| vm.call(&code, &arguments, context)),
            };
            Ok(if context == Context::List {
                Array::from_values(vm.list_result(call)?).into()
            } else {
                vm.scalar_result(call)?
            })
        })
    }

    /// Runs Perl code, and reads its value.
    fn enter<T: DeserializeOwned>(
        &mut self,
        work: impl FnOnce(&mut Vm, &Handles) -> Result<Value, Failure>,
    ) -> Result<T, Error> {
        let (handles, interrupter) = (&self.handles, &self.interrupter);
        self.vm.on_large_stack(|vm| {
            let outcome = vm.with_frame(vm.place(), Some(keshi_vm::CallKind::EvalBlock), Context::Scalar, |vm| {
                vm.poll()?;
                let value = work(vm, handles)?;
                let result = T::deserialize(Reader::new(vm, handles, value))?;
                Ok(vm.poll().map(|()| result)?)
            });
            let outcome = outcome.map_err(|failure| Error::new(vm, failure, interrupter));
            // What a failure let go of is destroyed now, and the first failure is the one to report.
            if outcome.is_err() {
                drop(vm.run_destructors());
            }
            vm.flush_all();
            outcome
        })
    }
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        Interpreter::new()
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        self.interrupter.disconnect();
        self.vm.on_large_stack(|vm| vm.end_program(Ok(())));
        self.vm.tear_down(self.handles.take_all());
    }
}
