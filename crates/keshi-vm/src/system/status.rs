//! `stat`, `lstat` and the file tests.

use crate::io::Target;
use crate::{Arguments, Category, Context, LIST, Result, Vm};
use keshi_runtime::io::check;
use keshi_runtime::{Ptr, Scalar, Value, utf8};
use std::ffi::CString;
use std::io;

/// The bit of `$^H` that `use filetest 'access'` sets.
const ACCESS_HINT: u32 = 0x40_0000;
/// What the handle `_` remembers.
#[derive(Default)]
pub(crate) struct LastStatus {
    status: Option<libc::stat>,
    was_lstat: bool,
    /// The name that was examined, or a weak reference to the handle.
    path: Option<CString>,
    handle: Option<Ptr<Scalar>>,
    /// The object whose overloaded test came last, for a stacked one.
    object: Value,
}

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("stat", |vm, arguments, context| vm.stat(arguments.at(0), false, false, context)),
        ("lstat", |vm, arguments, context| vm.stat(arguments.at(0), true, false, context)),
        ("file test", file_test),
    ]);
}

fn ask(call: impl FnOnce(*mut libc::stat) -> i32) -> io::Result<libc::stat> {
    // SAFETY: all zeros is a valid structure.
    let mut status = unsafe { std::mem::zeroed() };
    check(call(&mut status)).map(|_| status)
}

fn is_underscore(target: &Target) -> bool {
    target.glob.as_ref().is_some_and(|glob| glob.name.bytes() == b"_")
}

impl Vm {
    /// Examines a name or handle, and remembers the result. `operation` is as messages spell it.
    fn examine(&mut self, subject: &Value, is_lstat: bool, operation: &str) -> Result<Option<libc::stat>> {
        let mut handle = self.as_handle(subject);
        if let Some(target) =
            handle.as_ref().filter(|it| operation == "-l" && (subject.is_reference() || !is_underscore(it)))
        {
            self.files.last_status.status = None;
            self.warn(Category::Io, format!("Use of -l on filehandle{}", target.spaced_name()))?;
            if !subject.is_reference() {
                self.files.errno = libc::EBADF;
                return Ok(None);
            }
            handle = None;
        }
        let Some(target) = handle else {
            let path = self.to_path(subject, operation)?;
            let call = if is_lstat { libc::lstat } else { libc::stat };
            let status = path.as_ref().and_then(|path| match self.packed(path.to_bytes()) {
                Some(packed) => Some(packed.status()),
                // SAFETY: the name ends in a NUL, and `ask` gives room for the result.
                None => self.outcome(ask(|status| unsafe { call(path.as_ptr(), status) })),
            });
            if status.is_none() && path.as_ref().is_some_and(|path| path.to_bytes().ends_with(b"\n")) {
                self.warn_of_newline(if is_lstat && operation != "lstat" { "lstat" } else { "stat" })?;
            }
            self.files.last_status = LastStatus { status, was_lstat: is_lstat, path, ..LastStatus::default() };
            return Ok(status);
        };
        if is_underscore(&target) {
            if is_lstat && !self.files.last_status.was_lstat {
                let name = if operation == "lstat" { "lstat()" } else { "-l _" };
                return Err(self.error(format!("The stat preceding {name} wasn't an lstat")));
            }
            if self.files.last_status.status.is_none() {
                self.files.errno = libc::EBADF;
            }
            return Ok(self.files.last_status.status);
        }
        if is_lstat {
            self.warn(Category::Io, format!("lstat() on filehandle{}", target.spaced_name()))?;
        }
        let handle =
            target.glob.clone().map(Value::GlobRef).or(target.io.clone().map(Value::IoRef)).map(crate::io::weak);
        self.files.last_status = LastStatus { handle, ..LastStatus::default() };
        let descriptor = target.any_descriptor();
        if descriptor.is_none() {
            self.check_open(&target, operation)?;
        }
        // SAFETY: `ask` gives room for the result.
        let status = self.outcome(ask(|status| unsafe { libc::fstat(descriptor.unwrap_or(-1), status) }));
        self.files.last_status.status = status;
        Ok(status)
    }

    /// With `precisely`, the times have fractions.
    pub fn stat(&mut self, subject: &Value, is_lstat: bool, precisely: bool, context: Context) -> Result<Value> {
        self.fetch_referred_glob(subject)?;
        let status = self.examine(subject, is_lstat, if is_lstat { "lstat" } else { "stat" })?;
        if context != Context::List {
            return Ok(status.is_some().into());
        }
        let Some(it) = status else { return Ok(LIST) };
        self.list([
            it.st_dev,
            it.st_ino,
            it.st_mode.into(),
            it.st_nlink,
            it.st_uid.into(),
            it.st_gid.into(),
            it.st_rdev,
        ])?;
        self.push(it.st_size);
        for (seconds, part) in
            [(it.st_atime, it.st_atime_nsec), (it.st_mtime, it.st_mtime_nsec), (it.st_ctime, it.st_ctime_nsec)]
        {
            self.push(if precisely { Value::Float(seconds as f64 + part as f64 / 1e9) } else { seconds.into() });
        }
        self.list([it.st_blksize, it.st_blocks])
    }
}

fn file_test(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (letter, mut subject) = (vm.to_int(arguments.at(0))? as u8, arguments.at(1).clone());
    let operation = format!("-{}", letter as char);
    if arguments.at(2).plain_truth() {
        if !vm.is_true(&subject)? {
            return Ok(subject);
        }
        subject = Some(vm.files.last_status.object.take())
            .filter(Value::is_defined)
            .unwrap_or(Value::Glob(vm.globs.topic.clone()));
    }
    if vm.is_overloaded(&subject)
        && let Some(result) = vm.overloaded_call("-X", &subject, operation[1..].into(), Context::Scalar)?
    {
        vm.files.last_status.object = subject;
        return Ok(result);
    }
    if letter != b'l' {
        vm.fetch_referred_glob(&subject)?;
    }
    if matches!(letter, b'T' | b'B') {
        let block = first_block(vm, subject, &operation)?;
        return Ok(block.map(|block| block.is_empty() || is_text(&block) == (letter == b'T')).into());
    } else if letter == b't' {
        let number = match crate::deref::as_glob(subject.clone()) {
            Some(glob) => Target::of(glob).descriptor().map(|file| file.number()),
            None => {
                let name = vm.to_text(&subject)?;
                let file = vm.find_glob(&vm.qualify(&name)).and_then(|glob| Target::of(glob).descriptor());
                file.map(|file| file.number()).or(name.parse().ok().filter(|_| name.starts_with(char::is_numeric)))
            }
        };
        let Some(number) = number else { return Ok(vm.fail_with(libc::EBADF)) };
        // SAFETY: no memory is passed.
        let is_terminal = unsafe { libc::isatty(number) } == 1;
        return Ok(vm.outcome(is_terminal.then_some(()).ok_or_else(io::Error::last_os_error)).is_some().into());
    }
    if b"rwxRWX".contains(&letter) && vm.has_hint(ACCESS_HINT) && vm.as_handle(&subject).is_none() {
        return ask_access(vm, &subject, letter, &operation);
    }
    let Some(status) = vm.examine(&subject, letter == b'l', &operation)? else { return Ok(Value::Undef) };
    let is = |kind| status.st_mode & libc::S_IFMT == kind;
    // SAFETY: these calls take no memory.
    let (real, effective) =
        (|| unsafe { (libc::getuid(), libc::getgid()) }, || unsafe { (libc::geteuid(), libc::getegid()) });
    Ok(Value::from(match letter {
        b'z' => status.st_size == 0,
        b's' => return Ok(status.st_size.into()),
        b'f' => is(libc::S_IFREG),
        b'd' => is(libc::S_IFDIR),
        b'l' => is(libc::S_IFLNK),
        b'p' => is(libc::S_IFIFO),
        b'S' => is(libc::S_IFSOCK),
        b'b' => is(libc::S_IFBLK),
        b'c' => is(libc::S_IFCHR),
        b'u' => status.st_mode & libc::S_ISUID != 0,
        b'g' => status.st_mode & libc::S_ISGID != 0,
        b'k' => status.st_mode & libc::S_ISVTX != 0,
        b'o' => status.st_uid == effective().0,
        b'O' => status.st_uid == real().0,
        b'r' | b'w' | b'x' => permits(vm, &status, letter, effective()),
        b'R' | b'W' | b'X' => permits(vm, &status, letter.to_ascii_lowercase(), real()),

        b'A' | b'C' | b'M' => {
            let time = [status.st_atime, status.st_ctime, status.st_mtime]
                [(letter > b'A') as usize + (letter > b'C') as usize];
            let start = Value::Cell(vm.glob("\x14").scalar());
            return Ok(((vm.to_float(&start)? - time as f64) / 86_400.0).into());
        }
        _ => true,
    }))
}

/// `use filetest 'access'` leaves the question to the system, which knows of access lists and read-only mounts.
fn ask_access(vm: &mut Vm, name: &Value, letter: u8, operation: &str) -> Result<Value> {
    let Some(path) = vm.to_path(name, operation)? else { return Ok(Value::Undef) };
    let mode = match letter.to_ascii_lowercase() {
        b'r' => libc::R_OK,
        b'w' => libc::W_OK,
        _ => libc::X_OK,
    };
    let flags = if letter.is_ascii_lowercase() { libc::AT_EACCESS } else { 0 };
    // SAFETY: the name ends in a NUL.
    Ok(vm.outcome(check(unsafe { libc::faccessat(libc::AT_FDCWD, path.as_ptr(), mode, flags) })).map(|_| true).into())
}
fn permits(vm: &mut Vm, status: &libc::stat, letter: u8, (user, group): (u32, u32)) -> bool {
    let bit = [4, 2, 1][(letter > b'r') as usize + (letter > b'w') as usize];
    if user == 0 {
        return letter != b'x' || status.st_mode & 0o111 != 0 || status.st_mode & libc::S_IFMT == libc::S_IFDIR;
    }
    let mut is_member = || {
        let groups = Value::Cell(vm.glob(")").scalar());
        vm.to_text(&groups).is_ok_and(|groups| groups.split(' ').skip(1).any(|word| word.parse() == Ok(status.st_gid)))
    };
    let shift = if status.st_uid == user { 6 } else { 3 * (status.st_gid == group || is_member()) as u32 };
    status.st_mode >> shift & bit != 0
}

/// What `-T` judges. A directory counts as binary.
fn first_block(vm: &mut Vm, mut subject: Value, operation: &str) -> Result<Option<Vec<u8>>> {
    let is_directory = |status: &libc::stat| status.st_mode & libc::S_IFMT == libc::S_IFDIR;
    let is_again = vm.as_handle(&subject).is_some_and(|target| is_underscore(&target));
    if is_again {
        let LastStatus { path, handle, .. } = &vm.files.last_status;
        let handle = handle.as_ref().map(|holder| holder.get()).filter(Value::is_defined);
        subject = handle.unwrap_or_else(|| path.as_deref().unwrap_or_default().to_bytes().into());
    }
    if let Some(target) = vm.as_handle(&subject).filter(|target| is_again || target.glob.is_some()) {
        let Some(status) = vm.examine(&subject, false, operation)? else { return Ok(None) };
        let start = |stream: &mut keshi_runtime::io::Stream| {
            stream.peek().map(|_| stream.buffered().iter().copied().take(512).collect())
        };
        return if is_directory(&status) { Ok(Some(vec![0])) } else { vm.use_stream(&target, start) };
    }
    let path = vm.to_path(&subject, operation)?;
    let file = path.as_ref().map(|path| vm.open_path(path, libc::O_RDONLY, 0)).transpose()?.flatten();
    let status = file.as_ref().and_then(|file| vm.outcome(file.status()));
    if status.is_none() && path.as_ref().is_some_and(|path| path.to_bytes().ends_with(b"\n")) {
        vm.warn_of_newline("open")?;
    }
    if status.is_some() || !is_again {
        vm.files.last_status = LastStatus { status, path, ..LastStatus::default() };
    }
    let (Some(file), Some(status), mut block) = (file, status, Vec::new()) else { return Ok(None) };
    Ok(if is_directory(&status) { Some(vec![0]) } else { vm.outcome(file.read(&mut block, 512)).map(|_| block) })
}

/// Valid UTF-8, or no NUL and at most a third of odd bytes.
fn is_text(block: &[u8]) -> bool {
    let is_utf8 = || (0..4).any(|cut| utf8::is_valid(&block[..block.len().saturating_sub(cut * (block.len() / 512))]));
    let odd = block.iter().filter(|byte| !matches!(byte, 8..=10 | 12 | 13 | 27 | 32..127)).count();
    !block.is_ascii() && is_utf8() || !block.contains(&0) && odd * 3 <= block.len()
}
