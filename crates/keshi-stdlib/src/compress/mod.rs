//! Compress::Raw::Zlib and Compress::Raw::Bzip2, and the buffer arguments that they share.
//!
//! Invariant: a stream is borrowed only between reading its arguments and storing its results, as both can run Perl code.

pub mod bzip2;
mod engine;
pub mod zlib;

use keshi_runtime::{Detail, Number, Str, Value, flag};
use keshi_vm::native::{FromValue, ObjectState};
use keshi_vm::{Context, Result, Vm};
use std::cell::RefCell;
use std::fmt::Display;

/// The most that one call of a library may take or give, since they count in 32 bits.
const LARGEST_STEP: usize = 1 << 30;

/// An argument for a C `int`. These modules take undef for zero without a warning.
#[derive(Clone, Copy)]
struct Int(i32);

impl FromValue for Int {
    fn from_value(vm: &mut Vm, value: &Value) -> Result<Int> {
        Ok(Int(Option::from_value(vm, value)?.unwrap_or(0)))
    }
}

/// An argument that is a string, or a reference to one.
struct Buffer {
    variable: Value,
    bytes: Str,
    was_utf8: bool,
}

impl Buffer {
    /// `name` is the method's, and `place` says in full where a wide character is.
    fn input(vm: &mut Vm, argument: &Value, name: &str, place: impl Display) -> Result<Buffer> {
        let (variable, value) = match vm.fetch(argument)? {
            Value::ScalarRef(scalar) => (Value::Cell(scalar.clone()), vm.get_scalar(&scalar)?),
            other if other.is_reference() => {
                return Err(vm.error(format!("{name}: buffer parameter is not a SCALAR reference")));
            }
            value => (argument.clone(), value),
        };
        if value.is_reference() {
            return Err(vm.error(format!("{name}: buffer parameter is a reference to a reference")));
        }
        let mut bytes = value.plain_str();
        let was_utf8 = bytes.is_utf8();
        if !bytes.downgrade() {
            return Err(vm.error(format!("Wide character in {place}")));
        }
        Ok(Buffer { variable, bytes, was_utf8 })
    }

    fn output(vm: &mut Vm, argument: &Value, name: &str) -> Result<Buffer> {
        let buffer = Buffer::input(vm, argument, name, "subroutine entry")?;
        if buffer.is_read_only() {
            return Err(vm.error(format!("{name}: buffer parameter is read-only")));
        }
        Ok(Buffer { was_utf8: false, ..buffer })
    }

    fn is_read_only(&self) -> bool {
        !matches!(&self.variable, Value::Cell(cell) if !cell.has(flag::READ_ONLY))
    }

    /// With the variable's own copy gone, the bytes can change without being copied.
    fn release_variable(&self) {
        if let Value::Cell(cell) = &self.variable
            && !cell.has(flag::MAGIC | flag::READ_ONLY)
        {
            cell.replace(Value::Undef);
        }
    }

    fn store(mut self, vm: &mut Vm, produced: &[u8], appends: bool) -> Result<()> {
        self.release_variable();
        if appends {
            self.bytes.push_bytes(produced)
        } else {
            self.bytes = Str::from_bytes(produced)
        }
        if self.was_utf8 {
            self.bytes.upgrade();
        }
        vm.assign(&self.variable, self.bytes.into())
    }

    /// Leaves only the last `left` bytes in the variable.
    fn keep_last(mut self, vm: &mut Vm, left: usize) -> Result<()> {
        if self.is_read_only() {
            return Ok(());
        }
        self.release_variable();
        self.bytes.splice(0, self.bytes.len() - left, b"");
        vm.assign(&self.variable, self.bytes.into())
    }
}

fn status(code: i32, text: &str) -> Value {
    Value::rich(text.into(), Detail::Number(Number::Int(code.into())))
}

/// A new stream, or the library's code for why there is none.
type Opened<S> = std::result::Result<S, i32>;

/// What a constructor returns: the object, and in list context the status too.
fn constructed(
    vm: &mut Vm,
    context: Context,
    stream: Opened<impl ObjectState>,
    class: &str,
    status: fn(i32) -> Value,
) -> Result<Value> {
    let (object, code) = match stream {
        Ok(stream) => (vm.native_object(RefCell::new(stream), class)?, 0),
        Err(code) => (Value::Undef, code),
    };
    vm.push(object);
    vm.list((context == Context::List).then(|| status(code)))
}
