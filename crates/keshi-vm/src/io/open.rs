//! Opening a handle in each of the forms of `open`, and closing it.

use super::layers::NamedFile;
use super::{Direction, Target};
use crate::base::{Arguments, Category, Result, Slot, Visit, Vm};
use crate::process::Command;
use keshi_os::command::Redirection;
use keshi_os::descriptor::SEEK_END;
use keshi_os::errno;
use keshi_os::file::{O_ACCMODE, O_APPEND, O_CREAT, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
use keshi_runtime::io::{Access, Descriptor, Memory, Stream};
use keshi_runtime::{Glob, Ptr, Scalar, Str, Value, flag};
use std::io;
use std::rc::Rc;

const WIDE_IN_MEMORY: &str = "Strings with code points over 0xFF may not be mapped into in-memory file handles\n";

struct ScalarFile(Ptr<Scalar>);

fn invalid() -> io::Error {
    errno::error(errno::EINVAL)
}

keshi_runtime::travellers! { ScalarFile { 0 } }

impl Memory for ScalarFile {
    fn contents(&self) -> io::Result<Str> {
        let mut text = match Slot::inside(&self.0).peek() {
            Value::Str(text) => text.clone(),
            other => other.plain_str(),
        };
        if text.is_utf8() {
            text.downgrade().then_some(()).ok_or_else(invalid)?;
            // As in perl, the scalar is converted once and for all.
            if matches!(self.0.get(), Value::Str(_)) && !self.0.has(flag::SLOW_WRITE) {
                self.0.replace(text.clone().into());
            }
        }
        Ok(text)
    }

    fn write_at(&self, offset: Option<usize>, bytes: &[u8]) -> io::Result<usize> {
        if self.0.has(flag::READ_ONLY) {
            return Err(errno::error(errno::EACCES));
        }
        let mut text = match self.0.replace(Value::Undef) {
            Value::Str(mut text) if !text.is_utf8() && offset.is_none_or(|start| start <= text.len()) => {
                let start = offset.unwrap_or(text.len());
                let (inside, past) = bytes.split_at(bytes.len().min(text.len() - start));
                if !inside.is_empty() {
                    text.bytes_mut()[start..start + inside.len()].copy_from_slice(inside);
                }
                text.push_bytes(past);
                self.0.replace(text.into()).discard();
                return Ok(start + bytes.len());
            }
            other => other.plain_str(),
        };
        let start = offset.unwrap_or(text.len());
        let fits = start.saturating_add(bytes.len()) <= keshi_runtime::string::MAX_LENGTH && text.downgrade();
        if fits {
            let start = offset.unwrap_or(text.len());
            if start > text.len() {
                text.resize(start);
            }
            if start == text.len() {
                text.push_bytes(bytes);
            } else {
                text.splice(start, text.len().min(start + bytes.len()), bytes);
            }
        }
        let end = offset.map_or(text.len(), |start| start.saturating_add(bytes.len()));
        self.0.replace(text.into());
        if fits { Ok(end) } else { Err(invalid()) }
    }
}

#[derive(PartialEq)]
enum Source {
    File {
        truncates: bool,
    },
    Pipe,
    /// `&`, or with `shares` `&=`.
    Handle {
        shares: bool,
    },
}

/// Where `open` is told which handle to duplicate.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    InMode,
    Operand,
}

/// Reads the `<`, `+>>`, `>&=` or the like at the start of a mode, and returns the rest.
fn parse_mode(mode: &[u8]) -> Option<(Access, Source, &[u8])> {
    let (both, mode) = mode.strip_prefix(b"+").map_or((false, mode), |rest| (true, rest));
    let (access, rest) = match mode {
        [b'<', rest @ ..] => (Access::READ, rest),
        [b'>', b'>', rest @ ..] => (Access::APPEND, rest),
        [b'>', rest @ ..] => (Access::WRITE, rest),
        _ => return None,
    };
    let (source, rest) = match rest {
        [b'&', b'=', rest @ ..] => (Source::Handle { shares: true }, rest),
        [b'&', rest @ ..] => (Source::Handle { shares: false }, rest),
        _ => (Source::File { truncates: access == Access::WRITE }, rest),
    };
    Some((Access { read: access.read || both, write: access.write || both, ..access }, source, rest.trim_ascii()))
}

/// Moves a stream, and each that is below it, to another descriptor.
fn move_through_relays(stream: &mut Stream, target: Rc<Descriptor>) -> io::Result<()> {
    if let Some(Value::HashRef(driver)) = stream.relay().map(|relay| &relay.driver)
        && let Some(Value::GlobRef(lower)) = driver.get_named("lower")
    {
        Target::of(lower).with_stream(|lower| move_through_relays(lower, target.clone())).transpose()?;
    }
    stream.move_to(target)
}

impl Vm {
    /// `open`, given the mode and what follows it.
    pub fn open_glob(&mut self, glob: &Ptr<Glob>, arguments: &[Value]) -> Result<Value> {
        let text = self.to_str(arguments.at(0))?;
        let (mode, mut operands) = (text.bytes().trim_ascii(), arguments.rest(1).to_vec());
        let has_operands = !operands.is_empty();
        let (access, mut source, rest) = match (parse_mode(mode), mode) {
            (Some(parsed), _) => parsed,
            (_, [b'|', b'-', rest @ ..]) if has_operands => (Access::WRITE, Source::Pipe, rest.trim_ascii()),
            (_, [b'-', b'|', rest @ ..]) if has_operands => (Access::READ, Source::Pipe, rest.trim_ascii()),
            _ if has_operands => return Err(self.error(format!("Unknown open() mode '{text}'"))),
            (_, [b'|', rest @ .., b'|']) => {
                self.warn(Category::Pipe, "Can't open bidirectional pipe")?;
                (Access::WRITE, Source::Pipe, rest.trim_ascii())
            }
            (_, [b'|', rest @ ..]) => (Access::WRITE, Source::Pipe, rest.trim_ascii()),
            (_, [rest @ .., b'|']) => (Access::READ, Source::Pipe, rest.trim_ascii()),
            _ => (Access::READ, Source::File { truncates: false }, mode),
        };
        let is_dash = !has_operands && rest == b"-" && matches!(source, Source::File { .. });
        if has_operands && !matches!(rest, [] | [b':' | b'_' | b'a'..=b'z' | b'A'..=b'Z', ..]) {
            self.layers(rest)?;
            return Err(self.error(format!("Unknown open() mode '{text}'")));
        } else if operands.len() > 1 && source != Source::Pipe {
            return Err(self.error("More than one argument to open(,':perlio')"));
        } else if is_dash {
            source = Source::Handle { shares: true };
            operands.push(Value::Glob(self.glob(if access.write { "STDOUT" } else { "STDIN" })));
        } else if !has_operands {
            operands.push(Str::new(rest, text.is_utf8()).into());
        }
        if source == Source::Pipe {
            self.note_obstacle("opens a pipe")?;
        }
        let standard = self.prepare_to_open(glob)?;
        let direction = if access.write { Direction::Output } else { Direction::Input };
        if is_dash && standard.is_none() && self.lend_standard(glob, direction) {
            return Ok(1.into());
        }
        let layers = match source {
            _ if has_operands && !rest.is_empty() => self.layers(rest)?,
            Source::Handle { .. } => Some(Vec::new()),
            _ => Some(self.default_layers(!access.read)?),
        };
        let Some(layers) = layers else { return Ok(Value::Undef) };
        let (mut is_child, mut child, mut standard) = (false, None, standard);
        let file = match source {
            Source::File { truncates } => Some(NamedFile { path: &operands[0], truncates }),
            _ => None,
        };
        let stream = self.open_layered(&layers, access, file, &mut |vm| {
            let stream = match source {
                Source::Handle { shares } => {
                    // A standard descriptor will keep the pipe open, so closing the original must not wait for its
                    // child.
                    if let Some(original) = vm.as_handle(&operands[0]).filter(|_| shares && standard.is_some()) {
                        original.with_stream(|stream| stream.child = None);
                    }
                    let naming = if has_operands { Naming::Operand } else { Naming::InMode };
                    vm.duplicate(&operands[0], access, shares, naming)?
                }
                Source::File { truncates } => {
                    vm.open_file(&operands[0], access, truncates, text.bytes().ends_with(b"\n"))?
                }
                Source::Pipe if operands.len() == 1 && operands[0].as_str().is_some_and(|it| it.bytes() == b"-") => {
                    let stream = vm.fork_with_pipe(access)?;
                    is_child = matches!(stream, Some(None));
                    stream.flatten()
                }
                Source::Pipe => vm.open_pipe(&operands, access)?,
            };
            child = stream.as_ref().and_then(|stream| stream.child);
            Ok(stream.and_then(|stream| vm.take_over(stream, standard.take())))
        })?;
        let Some(stream) = stream else { return Ok(is_child.then_some(0).into()) };
        let result = child.unwrap_or(1);
        if child.is_none() && stream.descriptor().is_some() && glob.name.bytes() != b"DATA" {
            // Perl asks here whether the file is a terminal, which a later `die` shows in its exit status.
            self.set_errno(errno::ENOTTY);
        }
        Ok(self.finish_opening(glob, stream, standard)?.then_some(result).into())
    }

    /// Closes the handle, unless it is on a standard descriptor, which is returned for the new file to take over.
    pub fn prepare_to_open(&mut self, glob: &Ptr<Glob>) -> Result<Option<Rc<Descriptor>>> {
        let (io, target) = (self.glob_io(glob), Target::of(glob.clone()));
        io.handle.borrow_mut().lender = None;
        let standard = target.descriptor().filter(|file| file.number() <= 2 && !super::argv::is_argv(glob));
        if standard.is_some() {
            self.ask_foreign_layer(&target, "flush")?;
            target.with_stream(Stream::flush);
            return Ok(standard);
        }
        if target.foreign_driver().is_some() {
            self.close_handle_quietly(&io)?;
        }
        io.handle.borrow_mut().was_opened = true;
        let Some(mut stream) = io.handle.borrow_mut().stream.take() else { return Ok(None) };
        if self.outcome(stream.flush_output()).is_none() && self.errno() != errno::EINTR {
            self.write_error(&format!("Warning: unable to close filehandle {} properly.\n", glob.name).into())?;
        }
        Ok(None)
    }

    /// Moves a new stream to the standard descriptor that its handle had.
    fn take_over(&mut self, mut stream: Stream, standard: Option<Rc<Descriptor>>) -> Option<Stream> {
        let Some(standard) = standard else { return Some(stream) };
        let moved = match stream.descriptor() {
            Some(_) => move_through_relays(&mut stream, standard),
            None => Err(errno::error(errno::EBADF)),
        };
        self.outcome(moved).map(|()| stream)
    }

    pub fn finish_opening(&mut self, glob: &Glob, stream: Stream, standard: Option<Rc<Descriptor>>) -> Result<bool> {
        if let Some(file) = stream.descriptor() {
            let highest = self.find_glob("\x06").map_or(2, |glob| glob.scalar().get().plain_number().clamped());
            if file.number() as i64 <= highest {
                file.set_close_on_exec(false);
            }
            let problem = match (file.number(), stream.access()) {
                (0, Access { read: false, .. }) => Some(("STDIN", "output")),
                (1, Access::READ) => Some(("STDOUT", "input")),
                (2, Access::READ) => Some(("STDERR", "input")),
                _ => None,
            };
            if let Some((name, direction)) = problem {
                self.warn(Category::Io, format!("Filehandle {name} reopened as {} only for {direction}", glob.name))?;
            }
        }
        let Some(stream) = self.take_over(stream, standard) else { return Ok(false) };
        let io = self.glob_io(glob);
        io.handle.borrow_mut().is_unbuffered = stream.descriptor().is_some_and(|file| file.number() == 2);
        self.attach(&io, stream);
        self.note_opening(&io, &glob.name);
        Ok(true)
    }

    fn open_file(
        &mut self,
        name: &Value,
        access: Access,
        truncates: bool,
        had_newline: bool,
    ) -> Result<Option<Stream>> {
        let mut flags = match access {
            Access::READ => O_RDONLY,
            Access { read: true, .. } => O_RDWR,
            _ => O_WRONLY,
        };
        match name {
            Value::ScalarRef(scalar) if !self.is_overloaded(name) => {
                return self.open_scalar(scalar, access, truncates);
            }
            Value::Hole => {
                let file = self.outcome(Descriptor::temporary(access));
                return Ok(file.map(|file| Stream::on_descriptor(Rc::new(file), access)));
            }
            _ if truncates => flags |= O_CREAT | O_TRUNC,
            _ if access.append => flags |= O_CREAT | O_APPEND,
            _ => {}
        }
        let Some(path) = self.to_path(name, "open")? else { return Ok(None) };
        let Some(file) = self.open_path(&path, flags, 0o666)? else {
            if !access.write && (had_newline || path.to_bytes().ends_with(b"\n")) {
                self.warn_of_newline("open")?;
            }
            return Ok(None);
        };
        if access.append {
            drop(file.seek(0, SEEK_END));
        }
        Ok(Some(self.new_stream(file, access)))
    }

    pub fn open_path(&mut self, path: &std::ffi::CStr, flags: i32, permissions: u32) -> Result<Option<Descriptor>> {
        if self.recorder.is_some() {
            self.record_file(path.to_bytes(), flags)?;
        }
        let packed = if flags & O_ACCMODE == O_RDONLY {
            self.packed_contents(path.to_bytes())?
        } else {
            self.note_visit(Visit::Written, path.to_bytes());
            None
        };
        match packed {
            Some(packed) => Ok(self.outcome(packed.open())),
            None => self
                .interruptibly(|| Descriptor::open(path, flags, permissions))
                .and_then(|file| self.poll().map(|()| file)),
        }
    }

    fn open_scalar(&mut self, scalar: &Ptr<Scalar>, access: Access, truncates: bool) -> Result<Option<Stream>> {
        if access.write && scalar.has(flag::READ_ONLY) {
            self.warn(Category::Layer, "Modification of a read-only value attempted")?;
            self.set_errno(errno::EACCES);
            return Ok(None);
        }
        if access.write && scalar.has(flag::MAGIC) {
            return self.open_magic_scalar(scalar, access, truncates);
        }
        let value = self.get_scalar(scalar)?;
        let mut text = if truncates || !value.is_defined() { Str::default() } else { self.to_str(&value)? };
        let was_utf8 = text.is_utf8();
        if !text.downgrade() {
            self.warn(Category::Utf8, WIDE_IN_MEMORY)?;
            self.set_errno(errno::EINVAL);
            return Ok(None);
        }
        let mut scalar = scalar.clone();
        if truncates && value.is_defined() {
            self.set_scalar(&scalar, text.into())?;
        } else if !access.write && (scalar.has(flag::MAGIC) || value.is_reference()) {
            scalar = Scalar::new(text.into());
        } else if was_utf8 {
            scalar.replace(text.into());
        }
        Ok(Some(Stream::in_memory(Rc::new(ScalarFile(scalar)), access)))
    }

    /// Warns if a read or write failed because the scalar of an in-memory file has been given wide characters.
    #[cold]
    pub(super) fn explain_memory_failure(&mut self, target: &Target) -> Result<()> {
        if target.with_stream(|stream| stream.is_memory_unreadable()) == Some(true) {
            self.warn(Category::Utf8, WIDE_IN_MEMORY)?;
            self.set_errno(errno::EINVAL);
        }
        Ok(())
    }

    fn duplicate(&mut self, source: &Value, access: Access, shares: bool, naming: Naming) -> Result<Option<Stream>> {
        let text = if source.is_reference() { Str::default() } else { source.plain_str() };
        let number = text.to_string().parse::<i32>();
        let is_known =
            |number| self.opened_handles().filter_map(|it| it.descriptor()).any(|file| file.number() == number);
        if self.recorder.is_some() && number.clone().is_ok_and(|number| !is_known(number)) {
            self.note_obstacle(&format!("opens descriptor {text}"))?;
        }
        let copy = match number {
            Ok(number) if shares => Descriptor::duplicate(number).map(|_| self.shared_descriptor(number)),
            Ok(number) => Descriptor::duplicate(number).map(Rc::new).inspect(|copy| {
                let mut originals = self.opened_handles().filter_map(|target| target.descriptor());
                originals.find(|file| file.number() == number).inspect(|original| copy.take_origin_from(original));
            }),
            Err(_) => {
                if !source.is_defined() {
                    return Err(self.error("Can't use an undefined value as filehandle reference"));
                }
                let target = self.as_fetched_handle(source)?.filter(|_| matches!(source, Value::ScalarRef(_)));
                let target = target.map_or_else(|| self.to_handle(source), Ok)?;
                if target.io.is_none() && (source.is_reference() || naming == Naming::Operand) {
                    let name = if target.glob.is_some() { target.name() } else { text.to_string() };
                    return Err(self.error(format!("Bad filehandle: {name}")));
                }
                if target.foreign_driver().is_some() {
                    return self.duplicate_foreign(&target, shares);
                }
                if let (Some(Value::HashRef(driver)), Some(layer)) =
                    (target.driver(), self.ask_driver(&target, "layer", &[])?)
                {
                    let lower = driver.get_named("lower").unwrap_or_default();
                    let layers = self.layers(layer.plain_str().bytes())?.unwrap_or_default();
                    return self.open_layered(&layers, access, None, &mut |vm| {
                        vm.duplicate(&lower, access, shares, Naming::Operand)
                    });
                }
                let copy = target.with_stream(|stream| stream.duplicate(access, shares));
                let errno = if target.io.is_some() { errno::EBADF } else { errno::EINVAL };
                return Ok(self.outcome(copy.unwrap_or_else(|| Err(errno::error(errno)))));
            }
        };
        Ok(self.outcome(copy).map(|file| Stream::on_descriptor(file, access)))
    }

    /// This process's end of a new pipe, the child's end, and the number that the child gives it.
    fn pipe_ends(&mut self, access: Access) -> Option<(Stream, Descriptor, i32)> {
        let (reader, writer) = self.outcome(Descriptor::pipe())?;
        let (ours, theirs) = if access.read { (reader, writer) } else { (writer, reader) };
        Some((self.new_stream(ours, access), theirs, access.read as i32))
    }

    pub fn open_pipe(&mut self, words: &[Value], access: Access) -> Result<Option<Stream>> {
        if matches!(words, [only] if only.plain_str().bytes().trim_ascii().is_empty()) {
            self.warn(Category::Pipe, "Missing command in piped open")?;
            self.set_errno(errno::EPIPE);
            return Ok(None);
        }
        let command = Command::new(self, &Value::Hole, words)?;
        let Some((mut stream, theirs, number)) = self.pipe_ends(access) else { return Ok(None) };
        stream.child = command.spawn(self, Some(Redirection { from: theirs.number(), to: number }))?;
        drop(theirs.close());
        Ok(stream.child.is_some().then_some(stream))
    }

    /// `None` on failure, and no stream in the child.
    fn fork_with_pipe(&mut self, access: Access) -> Result<Option<Option<Stream>>> {
        let Some((mut stream, theirs, number)) = self.pipe_ends(access) else { return Ok(None) };
        let Some(child) = self.fork_process() else { return Ok(None) };
        if child == 0 {
            drop(stream.close());
            theirs.set_close_on_exec(false);
            drop(theirs.copy_to(number));
            if number == 0 {
                let input = Target::of(self.glob("STDIN"));
                input.with_stream(Stream::discard_input);
                input.with_stream(Stream::clear_error);
            }
            return Ok(Some(None));
        }
        drop(theirs.close());
        stream.child = Some(child);
        Ok(Some(Some(stream)))
    }

    /// Opens a handle on a new descriptor, with the default layers.
    pub fn open_descriptor(&mut self, handle: &Value, file: Descriptor, access: Access) -> Result<bool> {
        let glob = self.to_glob(handle)?;
        let standard = self.prepare_to_open(&glob)?;
        let Some(stream) = self.with_default_layers(self.new_stream(file, access))? else {
            return Ok(false);
        };
        self.finish_opening(&glob, stream, standard)
    }
}

impl Vm {
    pub fn close_handle(&mut self, io: &keshi_runtime::Io) -> Result<bool> {
        if io.handle.borrow_mut().lender.take().is_some() {
            return Ok(true);
        }
        let Some(mut stream) = io.handle.borrow_mut().stream.take() else {
            self.set_errno(errno::EBADF);
            return Ok(false);
        };
        if let Some(driver) = stream.relay().map(|relay| relay.driver.clone()) {
            drop(stream);
            return Ok(self.drive(&driver, "close", &[])?.plain_truth());
        }
        // A handler may end the wait for a reader that never comes.
        if let Err(unwind) = self.patiently(|| stream.flush_output()) {
            stream.abandon();
            return Err(unwind);
        }
        let child = stream.child.take();
        // The child cannot end while another handle keeps the pipe open.
        let child = child.filter(|_| stream.descriptor().is_none_or(|file| Rc::strong_count(file) == 1));
        let is_closed = self.outcome(stream.close()).is_some();
        let Some(child) = child else { return Ok(is_closed) };
        let errno = self.errno();
        if self.wait_for(child, 0)? > 0 {
            self.set_errno(if is_closed { 0 } else { errno });
        }
        if !is_closed {
            self.set_child_status(-1);
        }
        Ok(self.child_status() == 0)
    }
}
