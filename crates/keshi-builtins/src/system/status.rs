//! `stat`, `lstat` and the file tests.

use keshi_ops::Builtin;
use keshi_os::file::{File, O_RDONLY, Timespec};
use keshi_os::identity::{self, Role};
use keshi_os::status::{FileType, Permission, S_ISGID, S_ISUID, S_ISVTX, Status, check_access};
use keshi_os::{descriptor, errno};
use keshi_runtime::io::Stream;
use keshi_runtime::{Ptr, Scalar, Value};
use keshi_text::utf8;
use keshi_vm::io::{Target, weak, weak_glob};
use keshi_vm::{Arguments, Category, Context, Extension, LIST, Result, Vm, as_glob};
use std::ffi::CString;

/// The bit of `$^H` that `use filetest 'access'` sets.
const ACCESS_HINT: u32 = 0x40_0000;

pub(crate) fn stat(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    stat_list(vm, arguments.at(0), Link::Followed, Precision::Seconds, context)
}

pub(crate) fn lstat(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    stat_list(vm, arguments.at(0), Link::Itself, Precision::Seconds, context)
}

/// Takes the test's letter, its operand, and whether that is the result of another test on which it is stacked.
pub(crate) fn file_test(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (letter, mut subject) = (vm.to_int(arguments.at(0))? as u8, arguments.at(1).clone());
    if let (Value::Glob(glob), Value::False | Value::Int(0)) = (&subject, arguments.at(2))
        && glob.name.bytes() == b"_"
        && let Some(status) = &vm.extension::<LastStatus>().status
        && let Some(answer) = plain_test(status, letter).filter(|_| letter != b'l')
    {
        return Ok(answer);
    }
    let inquiry = Inquiry::Test(letter);
    let operation = inquiry.name();
    if arguments.at(2).plain_truth() {
        if !vm.is_true(&subject)? {
            return Ok(subject);
        }
        subject = Some(vm.extension::<LastStatus>().object.take())
            .filter(Value::is_defined)
            .unwrap_or(Value::Glob(vm.globs.topic.clone()));
    }
    if vm.is_overloaded(&subject)
        && let Some(result) = vm.overloaded_call("-X", &subject, operation[1..].into(), Context::Scalar)?
    {
        vm.extension::<LastStatus>().object = subject;
        return Ok(result);
    }
    if letter != b'l' {
        vm.fetch_referred_glob(&subject)?;
    }
    if matches!(letter, b'T' | b'B') {
        let block = first_block(vm, subject, inquiry, operation)?;
        return Ok(block.map(|block| block.is_empty() || is_text(&block) == (letter == b'T')).into());
    } else if letter == b't' {
        let number = match as_glob(subject.clone()) {
            Some(glob) => Target::of(glob).descriptor().map(|file| file.number()),
            None => {
                let name = vm.to_text(&subject)?;
                let file = vm.find_glob(&vm.qualify(&name)).and_then(|glob| Target::of(glob).descriptor());
                file.map(|file| file.number()).or(name.parse().ok().filter(|_| name.starts_with(char::is_numeric)))
            }
        };
        let Some(number) = number else { return Ok(vm.fail_with(errno::EBADF)) };
        return Ok(vm.outcome(descriptor::check_terminal(number)).is_some().into());
    }
    if b"rwxRWX".contains(&letter) && vm.has_hint(ACCESS_HINT) && vm.as_handle(&subject).is_none() {
        return ask_access(vm, &subject, letter, operation);
    }

    let Some(status) = examine(vm, &subject, inquiry, operation)? else { return Ok(Value::Undef) };
    Ok(Value::from(match letter {
        b'o' => status.user == identity::user(Role::Effective),
        b'O' => status.user == identity::user(Role::Real),
        b'r' | b'w' | b'x' | b'R' | b'W' | b'X' => permits(vm, &status, letter),
        b'A' => return age(vm, status.accessed),
        b'C' => return age(vm, status.changed),
        b'M' => return age(vm, status.modified),
        _ => return Ok(plain_test(&status, letter).unwrap_or(Value::True)),
    }))
}

/// The result of a test that needs only the file's status.
#[inline]
fn plain_test(status: &Status, letter: u8) -> Option<Value> {
    Some(Value::from(match letter {
        b'e' => true,
        b'z' => status.size == 0,
        b's' => return Some(status.size.into()),
        b'f' => status.is(FileType::RegularFile),
        b'd' => status.is(FileType::Directory),
        b'l' => status.is(FileType::Symlink),
        b'p' => status.is(FileType::Fifo),
        b'S' => status.is(FileType::Socket),
        b'b' => status.is(FileType::BlockDevice),
        b'c' => status.is(FileType::CharacterDevice),
        b'u' => status.mode & S_ISUID != 0,
        b'g' => status.mode & S_ISGID != 0,
        b'k' => status.mode & S_ISVTX != 0,
        _ => return None,
    }))
}

/// What the handle `_` remembers.
#[derive(Default)]
struct LastStatus {
    status: Option<Status>,
    was_lstat: bool,
    /// The name that was examined, or a weak reference to the handle.
    path: Option<CString>,
    handle: Option<Ptr<Scalar>>,
    /// The object whose overloaded test came last, for a stacked one.
    object: Value,
}

keshi_runtime::holders! { LastStatus { handle, object } }

impl Extension for LastStatus {
    fn forget_process(&mut self) {
        *self = LastStatus::default();
    }
}

/// What asks for a file's status.
#[derive(Clone, Copy, PartialEq)]
enum Inquiry {
    Stat,
    Lstat,
    /// The file test of this letter.
    Test(u8),
}

impl Inquiry {
    const LINK_TEST: Inquiry = Inquiry::Test(b'l');

    /// As messages spell it.
    fn name(self) -> &'static str {
        match self {
            Inquiry::Stat => Builtin::Stat.name,
            Inquiry::Lstat => Builtin::Lstat.name,
            Inquiry::Test(letter) => {
                let names = "-e-f-d-s-r-w-x-l-z-M-A-C-T-B-R-W-X-o-O-p-S-b-c-t-u-g-k";
                names
                    .as_bytes()
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .position(|name| name[1] == letter)
                    .map_or("-X", |at| &names[2 * at..2 * at + 2])
            }
        }
    }
}

fn is_underscore(target: &Target) -> bool {
    target.glob.as_ref().is_some_and(|glob| glob.name.bytes() == b"_")
}

/// Examines a name or handle, and remembers the result. `operation` is the inquiry's name.
fn examine(vm: &mut Vm, subject: &Value, inquiry: Inquiry, operation: &str) -> Result<Option<Status>> {
    let (mut handle, is_lstat) = (vm.as_handle(subject), matches!(inquiry, Inquiry::Lstat | Inquiry::LINK_TEST));
    if let Some(target) =
        handle.as_ref().filter(|it| inquiry == Inquiry::LINK_TEST && (subject.is_reference() || !is_underscore(it)))
    {
        vm.extension::<LastStatus>().status = None;
        vm.warn(Category::Io, format!("Use of -l on filehandle{}", target.spaced_name()))?;
        if !subject.is_reference() {
            vm.set_errno(errno::EBADF);
            return Ok(None);
        }
        handle = None;
    }
    let Some(target) = handle else {
        let path = vm.to_path(subject, operation)?;
        let packed = path.as_ref().map(|path| vm.packed(path.to_bytes())).transpose()?.flatten();
        let status = path.as_ref().and_then(|path| match packed {
            Some(packed) => Some(packed.status()),
            None if is_lstat => vm.outcome(Status::of_link(path)),
            None => vm.outcome(Status::of(File::Named(path))),
        });
        if status.is_none() && path.as_ref().is_some_and(|path| path.to_bytes().ends_with(b"\n")) {
            vm.warn_of_newline(if inquiry == Inquiry::LINK_TEST { "lstat" } else { "stat" })?;
        }
        *vm.extension() = LastStatus { status, was_lstat: is_lstat, path, ..LastStatus::default() };
        return Ok(status);
    };
    if is_underscore(&target) {
        if is_lstat && !vm.extension::<LastStatus>().was_lstat {
            let name = if inquiry == Inquiry::Lstat { "lstat()" } else { "-l _" };
            return Err(vm.error(format!("The stat preceding {name} wasn't an lstat")));
        }
        let status = vm.extension::<LastStatus>().status;
        if status.is_none() {
            vm.set_errno(errno::EBADF);
        }
        return Ok(status);
    }
    if is_lstat {
        vm.warn(Category::Io, format!("lstat() on filehandle{}", target.spaced_name()))?;
    }
    let handle = target.glob.as_ref().map(weak_glob).or_else(|| target.io.clone().map(Value::IoRef).map(weak));
    *vm.extension() = LastStatus { handle, ..LastStatus::default() };
    let descriptor = target.any_descriptor();
    if descriptor.is_none() {
        vm.check_open(&target, operation)?;
    }
    let status = vm.outcome(Status::of(File::Open(descriptor.unwrap_or(-1))));
    vm.extension::<LastStatus>().status = status;
    Ok(status)
}

/// What to examine if a name is that of a symbolic link.
#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Followed,
    Itself,
}

/// How finely a file's times are read or set.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Seconds,
    Fractions,
}

/// `stat` or `lstat`.
pub fn stat_list(vm: &mut Vm, subject: &Value, link: Link, precision: Precision, context: Context) -> Result<Value> {
    vm.fetch_referred_glob(subject)?;
    let inquiry = if link == Link::Itself { Inquiry::Lstat } else { Inquiry::Stat };
    let status = examine(vm, subject, inquiry, inquiry.name())?;
    if context != Context::List {
        return Ok(status.is_some().into());
    }
    let Some(it) = status else { return Ok(LIST) };
    vm.list([it.device, it.inode, it.mode.into(), it.links, it.user.into(), it.group.into(), it.special_device])?;
    vm.push(it.size);
    for Timespec { tv_sec: seconds, tv_nsec: part } in [it.accessed, it.modified, it.changed] {
        vm.push(if precision == Precision::Fractions {
            Value::Float(seconds as f64 + part as f64 / 1e9)
        } else {
            seconds.into()
        });
    }
    vm.list([it.block_size, it.blocks])
}

/// In days, when the program started.
fn age(vm: &mut Vm, time: Timespec) -> Result<Value> {
    let start = Value::Cell(vm.glob("\x14").scalar());
    Ok(((vm.to_float(&start)? - time.tv_sec as f64) / 86_400.0).into())
}

/// What one of `-r`, `-w`, `-x` and their capitals asks, and for whom.
fn question(letter: u8) -> (Permission, Role) {
    let permission = match letter.to_ascii_lowercase() {
        b'r' => Permission::Read,
        b'w' => Permission::Write,
        _ => Permission::Execute,
    };
    (permission, if letter.is_ascii_lowercase() { Role::Effective } else { Role::Real })
}

/// `use filetest 'access'` leaves the question to the system, which knows of access lists and read-only mounts.
fn ask_access(vm: &mut Vm, name: &Value, letter: u8, operation: &str) -> Result<Value> {
    let Some(path) = vm.to_path(name, operation)? else { return Ok(Value::Undef) };
    let (permission, role) = question(letter);
    if let Some(packed) = vm.packed(path.to_bytes())? {
        return Ok(permits(vm, &packed.status(), letter).then_some(true).into());
    }
    Ok(vm.outcome(check_access(&path, permission, role)).map(|()| true).into())
}

fn permits(vm: &mut Vm, status: &Status, letter: u8) -> bool {
    let (permission, role) = question(letter);
    let user = identity::user(role);
    if user == 0 {
        return permission != Permission::Execute || status.mode & 0o111 != 0 || status.is(FileType::Directory);
    }
    let mut is_member = || {
        let groups = Value::Cell(vm.glob(")").scalar());
        vm.to_text(&groups).is_ok_and(|groups| groups.split(' ').skip(1).any(|word| word.parse() == Ok(status.group)))
    };
    let shift = if status.user == user { 6 } else { 3 * (status.group == identity::group(role) || is_member()) as u32 };
    status.mode >> shift & permission as u32 != 0
}

/// What `-T` judges. A directory counts as binary.
fn first_block(vm: &mut Vm, mut subject: Value, inquiry: Inquiry, operation: &str) -> Result<Option<Vec<u8>>> {
    let is_directory = |status: &Status| status.is(FileType::Directory);
    let is_again = vm.as_handle(&subject).is_some_and(|target| is_underscore(&target));
    if is_again {
        let LastStatus { path, handle, .. } = vm.extension();
        let handle = handle.as_ref().map(|holder| holder.get()).filter(Value::is_defined);
        subject = handle.unwrap_or_else(|| path.as_deref().unwrap_or_default().to_bytes().into());
    }
    if let Some(target) = vm.as_handle(&subject).filter(|target| is_again || target.glob.is_some()) {
        let Some(status) = examine(vm, &subject, inquiry, operation)? else { return Ok(None) };
        let start = |stream: &mut Stream| stream.peek().map(|_| stream.buffered().iter().copied().take(512).collect());
        return if is_directory(&status) { Ok(Some(vec![0])) } else { vm.use_stream(&target, start) };
    }
    let path = vm.to_path(&subject, operation)?;
    let file = path.as_ref().map(|path| vm.open_path(path, O_RDONLY, 0)).transpose()?.flatten();
    let status = file.as_ref().and_then(|file| vm.outcome(file.status()));
    if status.is_none() && path.as_ref().is_some_and(|path| path.to_bytes().ends_with(b"\n")) {
        vm.warn_of_newline("open")?;
    }
    if status.is_some() || !is_again {
        *vm.extension() = LastStatus { status, path, ..LastStatus::default() };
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
