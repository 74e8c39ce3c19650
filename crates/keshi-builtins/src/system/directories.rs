//! Directory handles and `glob`.

use super::databases::home_directory;
use keshi_ops::Builtin;
use keshi_os::errno;
use keshi_runtime::io::{Directory, wildcard};
use keshi_runtime::{HashMap, Value};
use keshi_syntax::tree::Text;
use keshi_vm::io::Target;
use keshi_vm::{Arguments, Category, Context, Extension, LIST, Result, Vm};
use std::sync::{Arc, OnceLock, Weak};

pub(crate) fn opendir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = vm.to_glob(arguments.at(0))?;
    if Target::of(glob.clone()).is_open() {
        return Err(vm.error(format!("Cannot open {} as a dirhandle: it is already open as a filehandle", glob.name)));
    }
    let directory = vm.to_path(arguments.at(1), "opendir")?.map(|path| vm.open_directory(&path)).transpose()?.flatten();
    let result = directory.is_some().then_some(true).into();
    let io = vm.glob_io(&glob);
    io.handle.borrow_mut().directory = directory;
    vm.note_opening(&io, &glob.name);
    Ok(result)
}

pub(crate) fn readdir(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let limit = if context == Context::List { usize::MAX } else { 1 };
    let read = |directory: &mut Directory| {
        std::iter::from_fn(|| directory.read().map(Value::from)).take(limit).collect::<Vec<_>>()
    };
    let names = with_directory(vm, arguments, Builtin::Readdir, read)?;
    vm.list(names.unwrap_or_default())
}

pub(crate) fn telldir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(with_directory(vm, arguments, Builtin::Telldir, Directory::tell)?.into())
}

pub(crate) fn seekdir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let position = vm.to_int(arguments.at(1))?;
    Ok(with_directory(vm, arguments, Builtin::Seekdir, |directory| directory.seek(position))?.map(|()| true).into())
}

pub(crate) fn rewinddir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(with_directory(vm, arguments, Builtin::Rewinddir, Directory::rewind)?.map(|()| true).into())
}

pub(crate) fn closedir(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let was_open = with_directory(vm, arguments, Builtin::Closedir, |_| true)?;
    vm.to_handle(arguments.at(0))?.io.inspect(|io| io.handle.borrow_mut().directory = None);
    Ok(was_open.into())
}

pub(crate) fn glob(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let patterns = arguments.at(0);
    if vm.is_overloaded(patterns)
        && let Some(method) = vm.overload_method(patterns, "<>")?
    {
        return vm.call(&method, &[patterns.clone(), Value::Undef, Value::False], context);
    }
    // Programs count on `glob` to load this.
    if !std::mem::replace(&mut vm.extension::<Globbing>().has_started, true) {
        vm.load_quietly("File/Glob.pm")?;
    }
    let chosen = vm.find_glob("File::Glob::DEFAULT_FLAGS").map(|glob| glob.scalar().get()).filter(Value::is_defined);
    glob_names(
        vm,
        patterns,
        chosen.map_or(wildcard::flag::CSH, |flags| flags.plain_number().clamped() as u32),
        Spaces::Separators,
        context,
    )
}

/// Works on the directory handle that is the first argument. `None`, after a warning, if that is not open.
fn with_directory<T>(
    vm: &mut Vm,
    arguments: &[Value],
    builtin: Builtin,
    work: impl FnOnce(&mut Directory) -> T,
) -> Result<Option<T>> {
    if !arguments.at(0).is_defined() {
        return Err(vm.error("Bad symbol for dirhandle"));
    }
    let target = vm.to_handle(arguments.at(0))?;
    let result = target.io.as_ref().and_then(|io| io.handle.borrow_mut().directory.as_mut().map(work));
    if result.is_none() {
        vm.set_errno(errno::EBADF);
        let name = builtin.name;
        let message = match target.is_open() {
            true => format!("{name}() attempted on handle {} opened with open()", target.name()),
            false => format!("{name}() attempted on invalid dirhandle {}", target.name()),
        };
        vm.warn(Category::Io, message)?;
        vm.set_errno(errno::EBADF);
    }
    Ok(result)
}

type Listing = (Weak<OnceLock<Text>>, Names);

#[derive(Clone, Default)]
struct Globbing {
    has_started: bool,
    /// What each `glob` in scalar context has still to give, last first, by its source, its sub's span and its node.
    pending: HashMap<(usize, [u32; 3]), Listing>,
}

type Names = Vec<Vec<u8>>;

keshi_runtime::plain_data!(Globbing);

impl Extension for Globbing {
    fn unpacker(&self) -> Option<keshi_vm::ExtensionUnpacker> {
        Some(keshi_vm::inherit_extension::<Globbing>)
    }
}

/// Adds the names that one pattern matches, given File::Glob's flags. False if that fails, which sets `$!`.
pub fn expand_pattern(vm: &mut Vm, pattern: &[u8], flags: u32, names: &mut Vec<Vec<u8>>) -> bool {
    let outcome = wildcard::expand(pattern, flags, &Places(vm), names);
    vm.outcome(outcome).is_some()
}

struct Places<'a>(&'a Vm);

impl wildcard::Places for Places<'_> {
    fn home(&self, user: &[u8]) -> Option<Vec<u8>> {
        home_directory(user)
    }

    fn packed(&self, path: &[u8]) -> Option<Option<Vec<Vec<u8>>>> {
        self.0.note_visit(keshi_vm::Visit::Listed, path);
        self.0.pack()?.find(path).map(|packed| packed.names())
    }
}

/// What white space in a pattern is.
#[derive(Clone, Copy, PartialEq)]
pub enum Spaces {
    Separators,
    Literal,
}

/// `glob`. In scalar context, each place in the program works through its own list.
pub fn glob_names(vm: &mut Vm, patterns: &Value, flags: u32, spaces: Spaces, context: Context) -> Result<Value> {
    let key =
        |at: keshi_vm::Position| (Arc::downgrade(&at.unit.source), [at.sub.span.start, at.sub.span.end, at.node.0]);
    let (source, node) = vm.running_position().map(key).unwrap_or_default();
    let place = (source.as_ptr() as usize, node);
    let mut names = match vm.extension::<Globbing>().pending.remove(&place) {
        Some((_, names)) => names,
        None => {
            let mut names = Vec::new();
            let text = vm.to_glob_pattern(patterns)?.unwrap_or_default().into_bytes();
            for pattern in if spaces == Spaces::Separators { wildcard::split_patterns(&text) } else { vec![text] } {
                expand_pattern(vm, &pattern, flags, &mut names);
            }
            names.reverse();
            names
        }
    };
    if context == Context::List {
        return vm.list(names.iter().rev().map(|name| &name[..]));
    }
    let Some(name) = names.pop() else { return Ok(LIST) };
    let pending = &mut vm.extension::<Globbing>().pending;
    if pending.len() == pending.capacity() {
        pending.retain(|_, (source, _)| source.strong_count() > 0);
        pending.reserve(pending.len());
    }
    pending.insert(place, (source, names));
    Ok(name[..].into())
}
