//! File handles: finding them, opening, reading and writing them.
//!
//! It owns the separators, the selected handle, the list of open handles and the files of a frozen program.
//!
//! Invariant: a handle is never borrowed while Perl code may run. Converting a value, warning and polling all can.

mod argv;
mod foreign;
mod format_scope;
mod input;
mod layers;
mod mount;
mod open;
mod output;
mod pack;
mod variables;

use crate::base::parts::{self, Part};
use crate::base::{Builtin, Category, Context, Result, Slot, Vm, as_glob};
use crate::magic::Tie;
use keshi_os::errno;
use keshi_runtime::io::{Access, Descriptor, LayerName, Stream};
use keshi_runtime::{Glob, Io, Ptr, Scalar, Str, Value, flag};
use keshi_runtime::{Packer, Unpacker};
use keshi_syntax::pragmas::hint;
use std::ffi::CString;
use std::io;
use std::rc::Rc;

pub use crate::process::error_text;
pub use argv::ArgvWords;
pub use mount::Mount;
pub use pack::{Pack, Packed, normalized};
pub(crate) use variables::Accessor;

pub(crate) struct Files {
    selected: Ptr<Glob>,
    /// A weak reference to the glob that `$.` describes.
    last_read: Ptr<Scalar>,
    /// Weak references to the handles that have had a descriptor, so that `fork` and `exit` can flush them.
    opened: Vec<Ptr<Scalar>>,
    /// `*,`
    field_separator: Ptr<Glob>,
    /// What was last assigned to `$\` and `$/`. Making those names aliases of other scalars changes nothing.
    output_separator: Option<Str>,
    input_separator: Value,
    is_in_error_tie: bool,
    /// Whether a layer's module is being loaded, and then whether that has needed the module itself.
    layer_loading: Option<bool>,
    /// What `PERLIO` puts in place of the usual layers of a file.
    base_layers: Vec<LayerName>,
    /// The names of the layers that extensions have defined.
    foreign_layers: Vec<Str>,
    /// The handle to select again when each `<>` that edits in place has ended.
    selected_before_edits: Vec<Ptr<Glob>>,
    /// An empty buffer, kept for its capacity.
    scratch: Vec<u8>,
    formats: format_scope::Formats,
    /// Set in a frozen program.
    mount: Option<Box<Mount>>,
}

impl Part for parts::Files {
    type State = Files;
}

impl Files {
    /// The globs are placeholders until [`register`] runs.
    pub(crate) fn new(placeholder: &Ptr<Glob>) -> Files {
        Files {
            selected: placeholder.clone(),
            last_read: Scalar::new(Value::Undef),
            opened: Vec::new(),
            field_separator: placeholder.clone(),
            output_separator: None,
            input_separator: "\n".into(),
            layer_loading: None,
            is_in_error_tie: false,
            base_layers: Vec::new(),
            foreign_layers: Vec::new(),
            selected_before_edits: Vec::new(),
            scratch: Vec::new(),
            formats: Default::default(),
            mount: None,
        }
    }
}

keshi_runtime::holders! {
    Files { selected, last_read, opened, field_separator, input_separator, selected_before_edits, formats }
}

pub(crate) fn register(vm: &mut Vm) {
    vm.add_special_variables(variables::install);
    vm.files.field_separator = vm.glob(",");
    for (number, name) in ["STDIN", "STDOUT", "STDERR"].into_iter().enumerate() {
        let glob = vm.glob(name);
        let io = vm.glob_io(&glob);
        let access = if number == 0 { Access::READ } else { Access::WRITE };
        vm.attach(&io, Stream::on_descriptor(Rc::new(Descriptor::new(number as i32)), access));
        io.handle.borrow_mut().is_unbuffered = number == 2;
        vm.glob(&name.to_lowercase()).replace_io(Some(io));
    }
    vm.files.selected = vm.glob("STDOUT");
    let arguments = vm.glob("ARGV");
    vm.glob_io(&arguments);
    vm.glob("IO::File::ISA").array().extend(["IO::Handle", "IO::Seekable", "Exporter"].map(Value::from));
}

/// What a built-in's handle argument names.
#[derive(Clone)]
pub struct Target {
    pub glob: Option<Ptr<Glob>>,
    pub io: Option<Ptr<Io>>,
}

impl crate::native::FromValue for Target {
    #[inline]
    fn from_value(vm: &mut Vm, value: &Value) -> Result<Target> {
        vm.to_handle(value)
    }
}

impl Target {
    #[inline]
    pub fn of(glob: Ptr<Glob>) -> Target {
        Target { io: glob.io(), glob: Some(glob) }
    }

    pub fn name(&self) -> String {
        self.glob.as_ref().map(|glob| glob.name.to_string()).unwrap_or_default()
    }

    /// The name with a space in front, if there is one.
    pub fn spaced_name(&self) -> String {
        self.glob
            .as_ref()
            .map(|glob| format!(" {}", glob.name.text().replace("$__ANONIO__", "__ANONIO__")))
            .unwrap_or_default()
    }

    /// `work` must not run Perl code.
    #[inline(always)]
    pub fn with_stream<T>(&self, work: impl FnOnce(&mut Stream) -> T) -> Option<T> {
        self.io.as_ref()?.handle.borrow_mut().with_stream(work)
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.with_stream(|_| ()).is_some()
    }

    pub fn descriptor(&self) -> Option<Rc<Descriptor>> {
        self.with_stream(|stream| stream.descriptor().cloned())?
    }

    /// What runs the top layer, if that is written in Perl or C.
    fn driver(&self) -> Option<Value> {
        self.with_stream(|stream| stream.relay().map(|relay| relay.driver.clone()))?
    }

    /// The descriptor of the file, or else of the directory.
    pub fn any_descriptor(&self) -> Option<i32> {
        let directory = || Some(self.io.as_ref()?.handle.borrow().directory.as_ref()?.descriptor());
        self.descriptor().map(|file| file.number()).or_else(directory)
    }
}

/// Returns from a built-in with the result of the tie's method, if the target is tied.
#[macro_export]
macro_rules! delegate_to_tie {
    ($vm:ident, $target:expr, $method:expr, $arguments:expr, $context:expr) => {
        if let Some(tie) = $vm.handle_tie(&$target) {
            return tie.call($vm, $method, $arguments, $context);
        }
    };
}
pub use delegate_to_tie;

/// Which way a handle is used.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Input,
    Output,
}

/// A scalar that holds the reference weakly.
pub fn weak(reference: Value) -> Ptr<Scalar> {
    let holder = Scalar::new(reference);
    holder.weaken();
    holder
}

/// The same for a glob. Its handle keeps the scalar for next time, so nothing may be assigned to that.
pub fn weak_glob(glob: &Ptr<Glob>) -> Ptr<Scalar> {
    let Some(io) = glob.io() else { return weak(Value::GlobRef(glob.clone())) };
    match &mut io.handle.borrow_mut().weak_glob {
        Some(known) if matches!(Slot::inside(known).peek(), Value::GlobRef(own) if own == glob) => known.clone(),
        other => other.insert(weak(Value::GlobRef(glob.clone()))).clone(),
    }
}

impl Vm {
    /// The glob's I/O object, made if need be.
    pub fn glob_io(&mut self, glob: &Glob) -> Ptr<Io> {
        glob.io().unwrap_or_else(|| {
            let io = Io::new();
            io.set_class(self.package("IO::File"));
            io.owner.get_or_init(|| (self.world.clone(), glob.name.clone()));
            glob.replace_io(Some(io.clone()));
            io
        })
    }

    pub(crate) fn warn_of_lost_output(&mut self) -> Result<()> {
        if self.world.lost_output.borrow().is_empty() {
            return Ok(());
        }
        for (name, error) in self.world.lost_output.take() {
            let reason = error_text(error.raw_os_error().unwrap_or(0));
            self.warn_by_default(
                Category::Io,
                format!("Warning: unable to close filehandle {name} properly: {reason}"),
            )?;
        }
        Ok(())
    }

    /// Accepts a glob, a reference to one or to an I/O object, or a name.
    #[inline]
    pub fn to_handle(&mut self, value: &Value) -> Result<Target> {
        match value {
            Value::Glob(glob) => Ok(Target::of(glob.clone())),
            Value::GlobRef(glob) if !glob.has(flag::OPAQUE) => Ok(Target::of(glob.clone())),
            _ => self.unusual_handle(value),
        }
    }

    fn unusual_handle(&mut self, value: &Value) -> Result<Target> {
        if value.is_reference() || !value.is_defined() && self.has_hint(hint::STRICT_REFS) {
            return self.to_glob(value).map(Target::of);
        }
        let name = self.to_text(value)?;
        Ok(self.find_glob(&self.qualify(&name)).map_or(Target { glob: None, io: None }, Target::of))
    }

    /// [`Vm::as_handle`], after [`Vm::fetch_referred_glob`].
    pub fn as_fetched_handle(&mut self, value: &Value) -> Result<Option<Target>> {
        self.fetch_referred_glob(value).map(|()| self.as_handle(value))
    }

    /// A reference to a tied scalar that holds a glob is a handle, after a `FETCH`.
    pub fn fetch_referred_glob(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::ScalarRef(scalar) if scalar.has(flag::MAGIC) => self.get_scalar(scalar).map(drop),
            _ => Ok(()),
        }
    }

    /// The handle, if the value is one without being a name. Nothing is overloaded or fetched.
    pub fn as_handle(&mut self, value: &Value) -> Option<Target> {
        match value {
            Value::IoRef(io) => Some(Target { glob: None, io: Some(io.clone()) }),
            _ => as_glob(value.clone()).map(Target::of),
        }
    }

    #[inline]
    pub fn handle_tie(&self, target: &Target) -> Option<Rc<dyn Tie>> {
        self.tie_of(target.io.as_ref().filter(|io| io.has(flag::MAGIC))?)
    }

    /// Opens the handle on `stream`.
    pub fn attach(&mut self, io: &Ptr<Io>, stream: Stream) {
        let mut handle = io.handle.borrow_mut();
        (handle.stream, handle.was_opened, handle.has_read_record) = (Some(stream), true, false);
        handle.lender = None;
        drop(handle);
        self.list_handle(io);
    }

    /// Has the handle flushed along with the rest, if it is open on a descriptor.
    pub(crate) fn list_handle(&mut self, io: &Ptr<Io>) {
        let mut handle = io.handle.borrow_mut();
        if handle.stream.as_ref().is_some_and(|stream| stream.descriptor().is_some())
            && !std::mem::replace(&mut handle.is_listed, true)
        {
            let opened = &mut self.files.opened;
            if opened.len() == opened.capacity() {
                opened.retain(|holder| holder.get().is_defined());
                opened.reserve(opened.len());
            }
            opened.push(weak(Value::IoRef(io.clone())));
        }
    }

    /// Makes the handle share the stream, and so the buffer, of standard input or output. False if that is closed.
    pub(crate) fn lend_standard(&mut self, glob: &Glob, direction: Direction) -> bool {
        // `local *STDIN` does not move these.
        let lender = self.glob(if direction == Direction::Output { "stdout" } else { "stdin" }).io();
        let Some(lender) = lender.filter(|lender| lender.handle.borrow().stream.is_some()) else { return false };
        lender.handle.borrow_mut().with_stream(Stream::clear_error);
        let io = self.glob_io(glob);
        let handle = &mut *io.handle.borrow_mut();
        if handle.stream.is_none() {
            (handle.lender, handle.was_opened, handle.has_read_record) = (Some(lender), true, false);
            handle.is_unbuffered = false;
        }
        true
    }

    pub(crate) fn opened_handles(&self) -> impl Iterator<Item = Target> {
        self.files.opened.iter().filter_map(|holder| match holder.get() {
            Value::IoRef(io) => Some(Target { glob: None, io: Some(io) }),
            _ => None,
        })
    }

    /// Descriptor `number`, shared with any handle that is open on it.
    pub fn shared_descriptor(&self, number: i32) -> Rc<Descriptor> {
        let known = self.opened_handles().filter_map(|target| target.descriptor()).find(|file| file.number() == number);
        known.unwrap_or_else(|| Rc::new(Descriptor::new(number)))
    }

    /// Done before another process can see the files.
    pub fn flush_all(&mut self) {
        self.flush_foreign_layers();
        self.opened_handles().for_each(|target| drop(target.with_stream(Stream::flush)));
    }

    /// Ends the program's I/O, after its destructors. Returns the exit status, which a failure to write changes.
    pub(crate) fn finish_io(&mut self, status: i32) -> i32 {
        let (output, mut status) = (Target::of(self.glob("STDOUT")), status);
        let keeps_edits = status == 0;
        self.close_foreign_layers();
        if let Some(Err(error)) = output.with_stream(Stream::flush_output) {
            let message = format!("Unable to flush stdout: {}\n", error_text(error.raw_os_error().unwrap_or(0)));
            drop(self.write_error(&message.into()));
            status = status.max(1);
        }
        for io in self.opened_handles().filter_map(|target| target.io).collect::<Vec<_>>() {
            io.handle.borrow_mut().edit.take_if(|_| !keeps_edits);
            if let Ok(Some(Err(problem))) = self.finish_edit(&io) {
                drop(self.write_error(&format!("{problem} during global destruction.\n").into()));
                status = status.max(self.errno()).max(1);
            }
            let is_standard = |stream: &Stream| stream.descriptor().is_some_and(|file| file.number() <= 2);
            let lost =
                io.handle.borrow_mut().stream.as_mut().filter(|stream| !is_standard(stream)).map(Stream::deliver);
            if let Some(Err(error)) = lost {
                let reason = error_text(error.raw_os_error().unwrap_or(0));
                let message =
                    format!("Warning: unable to close filehandle properly: {reason} during global destruction.\n");
                drop(self.write_error(&message.into()));
            }
        }
        self.flush_all();
        // The other end of a pipe finishes before the program does.
        for io in self.opened_handles().filter_map(|target| target.io) {
            io.handle.borrow_mut().stream.take_if(|stream| stream.child.is_some());
        }
        status
    }

    /// The handle that `print` uses if it is given none.
    #[inline]
    pub fn selected(&self) -> Ptr<Glob> {
        self.files.selected.clone()
    }

    /// The selected handle's name, or a reference if no name leads to it.
    pub fn selected_name(&mut self) -> Value {
        let glob = self.selected();
        let entry = glob.package.stash().and_then(|stash| stash.hash()?.get(&glob.name));
        if entry.is_none() {
            return Value::GlobRef(glob);
        }
        let mut name = Str::with_byte_capacity(glob.package.len() + 2 + glob.name.len());
        name.push(&glob.package);
        name.push_bytes(b"::");
        name.push(&glob.name);
        let named = match entry {
            Some(Value::Glob(entry)) if !self.symbols.is_rearranged() && !self.symbols.is_confined() => Some(entry),
            _ => self.find_glob(&name.text()),
        };
        if named.is_some_and(|named| named.io() == glob.io()) { name.into() } else { Value::GlobRef(glob) }
    }

    /// Returns the one that was selected before.
    pub fn select(&mut self, glob: Ptr<Glob>) -> Ptr<Glob> {
        std::mem::replace(&mut self.files.selected, glob)
    }

    /// `$,`
    #[inline]
    pub fn field_separator(&self) -> Option<Ptr<Scalar>> {
        self.files.field_separator.existing_scalar()
    }

    /// `$\`
    #[inline]
    pub fn output_separator(&self) -> Option<Str> {
        self.files.output_separator.clone()
    }

    /// An empty buffer, which has room already if it has been given to [`Vm::recycle`].
    #[inline]
    pub fn take_buffer(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.files.scratch)
    }

    #[inline]
    pub fn recycle(&mut self, mut buffer: Vec<u8>) {
        if buffer.capacity() <= 1 << 16 {
            buffer.clear();
            self.files.scratch = buffer;
        }
    }

    /// Tries again after each signal, whose handler may close the stream. Issues the warnings of its layers.
    pub fn use_stream<T>(
        &mut self,
        target: &Target,
        mut attempt: impl FnMut(&mut Stream) -> io::Result<T>,
    ) -> Result<Option<T>> {
        let closed = || Err(errno::error(errno::EBADF));
        let result = loop {
            match target.with_stream(&mut attempt).unwrap_or_else(closed) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => self.poll()?,
                result => break self.outcome(result),
            }
            if !self.serve_relay(target)? {
                break None;
            }
        };
        if result.is_none() && self.errno() == errno::EINVAL && target.is_open() && target.descriptor().is_none() {
            self.explain_memory_failure(target)?;
        }
        if target.with_stream(|stream| stream.warnings.is_empty()) == Some(false) {
            self.warn_for_layers(target)?;
        }
        Ok(result)
    }

    #[cold]
    fn warn_for_layers(&mut self, target: &Target) -> Result<()> {
        let warnings = target.with_stream(|stream| std::mem::take(&mut stream.warnings)).unwrap_or_default();
        warnings.into_iter().try_for_each(|warning| self.warn(Category::Utf8, warning))
    }

    /// Whether the handle is open. If not, this warns and sets `$!`.
    pub fn check_open(&mut self, target: &Target, operation: &str) -> Result<bool> {
        if !target.is_open() {
            self.warn_of_closed(target, operation, "filehandle")?;
        }
        Ok(target.is_open())
    }

    #[cold]
    pub fn warn_of_closed(&mut self, target: &Target, operation: &str, kind: &str) -> Result<()> {
        let handle = target.io.as_ref().map(|io| io.handle.borrow());
        let (was_opened, is_directory) = handle.map_or((false, false), |it| (it.was_opened, it.directory.is_some()));
        let (category, state) =
            if was_opened { (Category::Closed, "closed") } else { (Category::Unopened, "unopened") };
        let (name, call) = (target.spaced_name(), if operation.starts_with('-') { "" } else { "()" });
        self.set_errno(errno::EBADF);
        self.warn(category, format!("{operation}{call} on {state} {kind}{name}"))?;
        if is_directory {
            self.warn(category, format!("\t(Are you trying to call {operation}{call} on dirhandle{name}?)\n"))?;
        }
        self.set_errno(errno::EBADF);
        Ok(())
    }

    /// The same as [`Vm::check_open`], for one direction.
    #[inline]
    pub fn check_access(&mut self, target: &Target, builtin: Builtin, direction: Direction) -> Result<bool> {
        let writes = direction == Direction::Output;
        match target.with_stream(|stream| if writes { stream.access().write } else { stream.access().read }) {
            Some(true) => return Ok(true),
            Some(false) => {
                let other = if writes { "input" } else { "output" };
                if !writes && builtin != Builtin::Sysread {
                    target.with_stream(Stream::refuse_reading);
                }
                self.warn(Category::Io, format!("Filehandle{} opened only for {other}", target.spaced_name()))?;
                self.set_errno(errno::EBADF);
            }
            None => self.warn_of_closed(target, builtin.name, "filehandle")?,
        }
        Ok(false)
    }

    /// The handle of `<>`.
    pub fn arguments_handle(&mut self) -> Target {
        Target::of(self.last_read().filter(|glob| argv::is_argv(glob)).unwrap_or_else(|| self.glob("ARGV")))
    }

    /// The glob that `$.` describes.
    #[inline]
    pub fn last_read(&self) -> Option<Ptr<Glob>> {
        if let Value::GlobRef(glob) = self.files.last_read.get() { Some(glob) } else { None }
    }

    #[inline(always)]
    pub fn note_read(&mut self, glob: Option<&Ptr<Glob>>) {
        let is_noted = match (Slot::inside(&self.files.last_read).peek(), glob) {
            (Value::GlobRef(last), Some(glob)) => last == glob,
            (last, glob) => glob.is_none() && !last.is_defined(),
        };
        if !is_noted {
            self.note_other_read(glob);
        }
    }

    #[inline(never)]
    fn note_other_read(&mut self, glob: Option<&Ptr<Glob>>) {
        self.files.last_read = glob.map_or_else(|| Scalar::new(Value::Undef), weak_glob);
    }

    /// The `, <FH> line N` of a message, if there is one.
    pub(crate) fn input_position(&self) -> String {
        let Some((glob, io)) = self.last_read().and_then(|glob| Some((glob.clone(), glob.io()?))) else {
            return String::new();
        };
        let line = io.handle.borrow().line_number;
        if line == 0 {
            return String::new();
        }
        let unit =
            if self.record_separator().as_str().is_some_and(|text| text.bytes() == b"\n") { "line" } else { "chunk" };
        format!(", <{}> {unit} {line}", if argv::is_argv(&glob) { Str::default() } else { glob.name.clone() })
    }

    /// `$/`
    #[inline]
    pub fn record_separator(&self) -> Value {
        self.files.input_separator.clone()
    }

    /// Calls a method of a handle's tie for one value.
    pub(crate) fn ask_tie(&mut self, target: &Target, method: &str, arguments: &[Value]) -> Result<Option<Value>> {
        let Some(tie) = self.handle_tie(target) else { return Ok(None) };
        self.scalar_result(|vm| tie.call(vm, method, arguments, Context::Scalar)).map(Some)
    }

    /// A file name for the system. One with a NUL inside gives a warning, `ENOENT` and `None`.
    pub fn to_path(&mut self, value: &Value, operation: &str) -> Result<Option<CString>> {
        self.system_name(value, "pathname", operation)
    }

    /// The same for a pattern of `glob`.
    pub fn to_glob_pattern(&mut self, value: &Value) -> Result<Option<CString>> {
        self.system_name(value, "pattern", Builtin::Glob.name)
    }

    /// `what` and `operation` are for the warning.
    fn system_name(&mut self, value: &Value, what: &str, operation: &str) -> Result<Option<CString>> {
        let text = self.to_str(value)?;
        let bytes = text.bytes().strip_suffix(b"\0").unwrap_or(text.bytes());
        if let Ok(path) = CString::new(bytes) {
            return Ok(Some(path));
        }
        let shown = text.to_string().split('\0').take(2).collect::<Vec<_>>().join("\\0");
        self.set_errno(errno::ENOENT);
        self.warn(Category::Syscalls, format!("Invalid \\0 character in {what} for {operation}: {shown}"))?;
        self.set_errno(errno::ENOENT);
        Ok(None)
    }

    pub fn warn_of_newline(&mut self, operation: &str) -> Result<()> {
        let errno = self.errno();
        self.warn(Category::Newline, format!("Unsuccessful {operation} on filename containing newline"))?;
        self.set_errno(errno);
        Ok(())
    }
}

/// How many system calls report success: a number that is true even when it is zero.
pub fn true_number(number: i64) -> Value {
    if number == 0 { "0 but true".into() } else { number.into() }
}

impl Files {
    /// Packs what a new thread starts with, for [`inherit`].
    pub(crate) fn bequeath(&self, packer: &mut Packer) {
        packer.put(&[self.selected.clone(), self.field_separator.clone()]);
        packer.put(&self.last_read);
        packer.put(&self.output_separator);
        packer.put(&self.input_separator);
        packer.bytes(self.base_layers.iter().map(LayerName::to_string).collect::<String>().as_bytes());
        packer.plain(self.mount.clone().map(mount::Visitor));
    }
}

pub(crate) fn inherit(unpacker: &mut Unpacker) -> Option<()> {
    let ([selected, field_separator], last_read) = (unpacker.take()?, unpacker.take()?);
    let separators = (unpacker.take()?, unpacker.take()?);
    let base_layers = keshi_runtime::io::parse_layers(unpacker.bytes()).ok()?;
    let mount = unpacker.plain::<Option<mount::Visitor>>()?.map(|visitor| visitor.0);
    let files = &mut unpacker.destination::<Vm>().files;
    (files.selected, files.field_separator, files.last_read) = (selected, field_separator, last_read);
    (files.output_separator, files.input_separator) = separators;
    (files.base_layers, files.mount) = (base_layers, mount);
    Some(())
}
