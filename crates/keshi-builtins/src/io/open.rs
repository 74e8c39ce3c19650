//! `open`, `sysopen`, `pipe` and `close`.

use super::control::handle_or_selected;
use keshi_os::errno;
use keshi_os::file::{O_ACCMODE, O_APPEND, O_RDONLY, O_WRONLY};
use keshi_runtime::io::{Access, Descriptor};
use keshi_runtime::{Glob, Value, flag};
use keshi_vm::io::{Target, delegate_to_tie};
use keshi_vm::{Arguments, Context, Result, Vm};

pub(crate) fn open(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = vm.to_glob(arguments.at(0))?;
    delegate_to_tie!(vm, Target::of(glob.clone()), "OPEN", arguments.rest(1), Context::Scalar);
    if glob.io().is_some_and(|io| io.handle.borrow().directory.is_some()) {
        return Err(vm.error(format!("Cannot open {} as a filehandle: it is already open as a dirhandle", glob.name)));
    }
    if arguments.len() == 1 {
        return vm.get_scalar(&glob.scalar()).and_then(|name| vm.open_glob(&glob, &[name]));
    }
    // Only `undef` itself, which is passed on as a hole, asks for a temporary file. An undefined variable is an empty
    // name. A hole at the end says that the program wrote `undef`.
    let (arguments, wrote_undef) =
        if let [rest @ .., Value::Hole] = arguments { (rest, true) } else { (arguments, false) };
    let operand = |argument: &Value| match argument {
        Value::Cell(cell) if cell.has(flag::READ_ONLY) && !cell.get().is_defined() => Ok(Value::Hole),
        Value::Undef if wrote_undef => Ok(Value::Hole),
        _ => vm.fetch(argument),
    };
    let operands = arguments.rest(1).iter().map(operand).collect::<Result<Vec<_>>>()?;
    vm.open_glob(&glob, &operands)
}

pub(crate) fn sysopen(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let flags = vm.to_int(arguments.at(2))? as i32;
    let permissions = arguments.get(3).map_or(Ok(0o666), |permissions| vm.to_int(permissions))? as u32;
    let glob = vm.to_glob(arguments.at(0))?;
    vm.prepare_to_open(&glob)?;
    let Some(path) = vm.to_path(arguments.at(1), "sysopen")? else { return Ok(Value::Undef) };
    let Some(file) = vm.open_path(&path, flags, permissions)? else { return Ok(Value::Undef) };
    let direction = flags & O_ACCMODE;
    let (read, write) = (direction != O_WRONLY, direction != O_RDONLY);
    let access = Access { read, write, append: flags & O_APPEND != 0 };
    Ok(vm.open_descriptor(arguments.at(0), file, access)?.then_some(true).into())
}

pub(crate) fn pipe(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some((reader, writer)) = vm.outcome(Descriptor::pipe()) else { return Ok(Value::Undef) };
    vm.open_descriptor(arguments.at(0), reader, Access::READ)?;
    vm.open_descriptor(arguments.at(1), writer, Access::WRITE).map(Value::from)
}

pub(crate) fn close(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = handle_or_selected(vm, arguments)?;
    delegate_to_tie!(vm, target, "CLOSE", &[], Context::Scalar);
    let Some(io) = &target.io else {
        let named = if target.glob.is_some() {
            target
        } else {
            Target::of(Glob::new("main".into(), arguments.at(0).plain_str()))
        };
        if arguments.first().is_none_or(Value::is_defined) {
            vm.warn_of_closed(&named, "close", "filehandle")?;
        }
        vm.set_errno(errno::EBADF);
        return Ok(Value::False);
    };
    {
        let mut handle = io.handle.borrow_mut();
        (handle.line_number, handle.was_opened) = (0, true);
        (handle.page.number, handle.page.lines_left) = (0, handle.page.length);
    }
    match vm.finish_edit(io)? {
        Some(outcome) => Ok(outcome.is_ok().into()),
        None => vm.close_handle(io).map(Value::from),
    }
}
