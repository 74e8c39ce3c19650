//! `stat`, `lstat` and the file tests.

use crate::io::Target;
use crate::{Arguments, Category, Context, LIST, Result, Vm};
use keshi_runtime::io::{Descriptor, check};
use keshi_runtime::{Value, utf8};
use std::ffi::CString;
use std::io;

/// What the handle `_` remembers.
#[derive(Default)]
pub(crate) struct LastStatus {
    status: Option<libc::stat>,
    was_lstat: bool,
    /// The name or handle that was examined.
    path: Option<CString>,
    descriptor: Option<i32>,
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
        let Some(target) = self.as_handle(subject) else {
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
            let what = if operation == "lstat" { "lstat() on" } else { "Use of -l on" };
            self.warn(Category::Io, format!("{what} filehandle{}", target.spaced_name()))?;
        }
        let descriptor = target.any_descriptor();
        if descriptor.is_none() {
            self.check_open(&target, operation)?;
        }
        // SAFETY: `ask` gives room for the result.
        let status = self.outcome(ask(|status| unsafe { libc::fstat(descriptor.unwrap_or(-1), status) }));
        self.files.last_status = LastStatus { status, descriptor, ..LastStatus::default() };
        Ok(status)
    }

    /// With `precisely`, the times have fractions.
    pub fn stat(&mut self, subject: &Value, is_lstat: bool, precisely: bool, context: Context) -> Result<Value> {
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
        && let Some(method) = vm.overload_method(&subject, "-X")?
    {
        let result = vm.call(&method, &[subject.clone(), operation[1..].into(), Value::False], Context::Scalar);
        vm.files.last_status.object = subject;
        return result;
    }
    if letter == b't' {
        let number = match vm.as_handle(&subject) {
            None if subject.plain_str().bytes().iter().all(u8::is_ascii_digit) => Some(vm.to_int(&subject)? as i32),
            _ => vm.to_handle(&subject)?.any_descriptor(),
        };
        // SAFETY: no memory is passed.
        return Ok(
            number.map_or_else(|| vm.fail_with(libc::EBADF), |number| (unsafe { libc::isatty(number) } == 1).into())
        );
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
        b'T' | b'B' if is(libc::S_IFDIR) => letter == b'B',
        b'T' | b'B' => match first_block(vm, &subject)? {
            Some(block) => block.is_empty() || is_text(&block) == (letter == b'T'),
            None => return Ok(Value::Undef),
        },
        b'A' | b'C' | b'M' => {
            let time = [status.st_atime, status.st_ctime, status.st_mtime]
                [(letter > b'A') as usize + (letter > b'C') as usize];
            let start = Value::Cell(vm.glob("\x14").scalar());
            return Ok(((vm.to_float(&start)? - time as f64) / 86_400.0).into());
        }
        _ => true,
    }))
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

fn first_block(vm: &mut Vm, subject: &Value) -> Result<Option<Vec<u8>>> {
    let mut block = Vec::new();
    if let Some(target) = vm.as_handle(subject).filter(|target| !is_underscore(target)) {
        return vm.use_stream(&target, |stream| {
            stream.peek().map(|_| stream.buffered().iter().copied().take(512).collect())
        });
    }
    let file = match &vm.files.last_status {
        LastStatus { path: Some(path), .. } => Descriptor::open(path, libc::O_RDONLY, 0),
        LastStatus { descriptor, .. } => Descriptor::duplicate(descriptor.unwrap_or(-1)),
    };
    Ok(vm.outcome(file.and_then(|file| file.read(&mut block, 512))).map(|_| block))
}

/// Valid UTF-8, or no NUL and at most a third of odd bytes.
fn is_text(block: &[u8]) -> bool {
    let is_utf8 = || (0..4).any(|cut| utf8::is_valid(&block[..block.len().saturating_sub(cut * (block.len() / 512))]));
    let odd = block.iter().filter(|byte| !matches!(byte, 8..=10 | 12 | 13 | 27 | 32..127)).count();
    !block.is_ascii() && is_utf8() || !block.contains(&0) && odd * 3 <= block.len()
}
