//! The special variables of handles and errors.

use crate::base::{Builtin, Context, Result, Vm, as_glob};
use crate::magic::{ScalarMagic, Tie};
use keshi_runtime::io::{FormatName, Handle, Stream};
use keshi_runtime::{Detail, Glob, Number, Scalar, Str, Value};

/// A special scalar that has no value of its own.
#[derive(Clone)]
pub(crate) struct Accessor(pub fn(&mut Vm) -> Value, pub fn(&mut Vm, Value) -> Result<()>);

keshi_runtime::plain_data!(Accessor);

impl ScalarMagic for Accessor {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        Ok(self.0(vm))
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        self.1(vm, value)
    }
}

/// Undef counts as zero without a warning, because `local` stores it.
fn integer(vm: &mut Vm, value: Value) -> Result<i64> {
    if value.is_defined() { vm.to_int(&value) } else { Ok(0) }
}

fn selected<T>(vm: &mut Vm, work: impl FnOnce(&mut Handle) -> T) -> T {
    work(&mut vm.glob_io(&vm.files.selected.clone()).handle.borrow_mut())
}

macro_rules! page_number {
    ($field:ident) => {
        Accessor(
            |vm| selected(vm, |handle| handle.page.$field).into(),
            |vm, value| integer(vm, value).map(|number| selected(vm, |handle| handle.page.$field = number.max(0))),
        )
    };
}

/// `$~` or `$^`. `local` puts a name back from wherever its scope ends, so the handle's package is tried too.
macro_rules! format_name {
    ($field:ident, $suffix:literal) => {
        Accessor(
            |vm| {
                let name = selected(vm, |handle| handle.page.$field.clone()).map(|name| name.written.clone());
                name.unwrap_or_else(|| format!("{}{}", vm.files.selected.name, $suffix)).into()
            },
            |vm, value| {
                let name = value.is_defined().then(|| vm.to_text(&value)).transpose()?;
                let name = name.map(|written| FormatName { full: vm.qualify(&written).into_owned(), written }.into());
                selected(vm, |handle| handle.page.$field = name);
                Ok(())
            },
        )
    };
}

pub(super) fn install(vm: &mut Vm, glob: &Glob, name: &str) {
    let accessor = match name {
        "!" | "\x05" => Accessor(
            |vm| Value::rich(vm.error_message(vm.errno()), Detail::Number(Number::Int(vm.errno().into()))),
            |vm, value| integer(vm, value).map(|errno| vm.set_errno(errno as i32)),
        ),
        "\x03HILD_ERROR_NATIVE" => Accessor(|vm| vm.native_child_status().into(), |_, _| Ok(())),
        "?" => Accessor(
            |vm| vm.child_status().into(),
            |vm, value| integer(vm, value).map(|it| *vm.exit_status() = if it == -1 { -1 } else { it as i32 & 0xffff }),
        ),
        "|" => Accessor(
            |vm| (selected(vm, |handle| handle.autoflush) as i64).into(),
            |vm, value| {
                let is_on = integer(vm, value)? != 0;
                selected(vm, |handle| {
                    handle.autoflush = is_on;
                    is_on.then(|| handle.with_stream(Stream::flush_output))
                });
                Ok(())
            },
        ),
        "\x0cAST_FH" => Accessor(|vm| vm.last_read().map(Value::GlobRef).into(), |vm, _| Err(vm.read_only())),
        "\\" => Accessor(
            |vm| vm.files.output_separator.clone().into(),
            |vm, value| {
                vm.files.output_separator = value.is_defined().then(|| vm.to_str(&value)).transpose()?;
                Ok(())
            },
        ),
        "%" => page_number!(number),
        "=" => page_number!(length),
        "-" => page_number!(lines_left),
        "~" => format_name!(format_name, ""),
        "^" => format_name!(top_name, "_TOP"),
        "." => return vm.add_scalar_magic(&glob.scalar(), LineNumber),
        "/" => {
            glob.scalar().set("\n".into());
            return vm.add_scalar_magic(&glob.scalar(), RecordSeparator);
        }
        "\x01" => return glob.scalar().set("".into()),
        "\x06" => return glob.scalar().set(2.into()),
        "\x0c" => return glob.scalar().set("\x0c".into()),
        ":" => return glob.scalar().set(" \n-".into()),
        _ => return,
    };
    vm.add_scalar_magic(&glob.scalar(), accessor);
    if name == "!" {
        vm.add_tie(&glob.hash(), ErrorNames);
    }
}

/// `$.`, which keeps its last value when the handle goes away.
struct LineNumber;

keshi_runtime::travellers! { LineNumber {} }

impl ScalarMagic for LineNumber {
    fn get(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        if let Some(io) = vm.last_read().and_then(|glob| glob.io()) {
            scalar.replace(io.handle.borrow().line_number.into());
        }
        Ok(scalar.get())
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        if let Some(io) = vm.last_read().and_then(|glob| glob.io()).filter(|_| value.is_defined()) {
            let number = vm.to_int(&value)?;
            io.handle.borrow_mut().line_number = number;
        }
        scalar.replace(value);
        Ok(())
    }

    /// `local` saves which handle was read last, not its count.
    fn save(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        Ok(keshi_runtime::Array::from_values([vm.last_read().map(Value::GlobRef).into(), scalar.get()]).into())
    }

    fn restore(&self, vm: &mut Vm, scalar: &Scalar, saved: Value) -> Result<()> {
        let Value::ArrayRef(saved) = saved else { return Ok(()) };
        vm.note_read(as_glob(saved.slot(0)).as_ref());
        scalar.replace(saved.slot(1));
        Ok(())
    }
}

struct RecordSeparator;

keshi_runtime::travellers! { RecordSeparator {} }

impl ScalarMagic for RecordSeparator {
    fn get(&self, _: &mut Vm, scalar: &Scalar) -> Result<Value> {
        Ok(scalar.get())
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        let problem = match (&value, value.reference_type()) {
            (Value::ScalarRef(length), Some("SCALAR" | "LVALUE")) => match length.get().plain_number().clamped() {
                1.. => None,
                0 => Some("a reference to zero".into()),
                _ => Some("a reference to a negative integer".into()),
            },
            (_, kind) => {
                kind.map(|kind| format!("a{} {kind} reference", if kind.starts_with(['A', 'O']) { "n" } else { "" }))
            }
        };
        if let Some(problem) = problem {
            return Err(vm.error(format!("Setting $/ to {problem} is forbidden")));
        }
        vm.files.input_separator = value.clone();
        scalar.replace(value);
        Ok(())
    }
}

/// `%!`, which Errno implements once it is used.
struct ErrorNames;

keshi_runtime::travellers! { ErrorNames {} }

impl Tie for ErrorNames {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        if vm.find_glob("Errno::TIEHASH").and_then(|glob| glob.code()).is_none() {
            let (errno, error) = (vm.errno(), vm.globs.error.scalar().get());
            vm.call_builtin(Builtin::Require, &["Errno.pm".into()])?;
            vm.set_error(error);
            vm.set_errno(errno);
        }
        vm.call_method(method, &[&[Str::from("Errno").into()], arguments].concat(), context)
    }
}
