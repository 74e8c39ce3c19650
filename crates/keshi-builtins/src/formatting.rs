//! `sprintf`, `pack` and `unpack` on Perl values.

use crate::math::number_for_integer;
use crate::natives::version::version_parts;
use crate::strings::edit_string;
use keshi_ops::Builtin;
use keshi_runtime::operands::{Complaint, Operands, Output, Reporter};
use keshi_runtime::pack::{self, Item, Receiver};
use keshi_runtime::{Number, Str, Value, flag, sprintf};
use keshi_syntax::pragmas::hint;
use keshi_vm::{Arguments, Category, Context, LIST, Pushed, Result, Unwind, Vm};

pub(crate) fn sprintf(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(format_values(vm, arguments, Builtin::Sprintf)?.into())
}

pub(crate) fn pack(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let template = vm.to_str(arguments.at(0))?;
    let buffer = vm.take_buffer();
    let output = pack::pack(template.bytes(), &mut Values { vm, values: arguments.rest(1), held: None }, buffer)?;
    let text = vm.string(&output.bytes, output.utf8);
    vm.recycle(output.bytes);
    Ok(text.into())
}

pub(crate) fn unpack(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let (template, data) = (vm.to_str(arguments.at(0))?, vm.to_str(arguments.at(1))?);
    let utf8 = data.is_utf8() && !vm.has_hint(hint::BYTES);
    let mut receiver = Items(Pushed::new(vm));
    pack::unpack(template.bytes(), data.bytes(), utf8, context == Context::Scalar, &mut receiver)?;
    Ok(LIST)
}

/// Formats the values after the first. Messages blame `builtin`.
pub(crate) fn format_values(vm: &mut Vm, arguments: &[Value], builtin: Builtin) -> Result<Str> {
    let format = vm.to_str(arguments.at(0))?;
    if let [_, Value::Str(text)] = arguments
        && format.has_bytes(b"%s")
        && !format.is_utf8()
    {
        return Ok(vm.as_characters(text.clone()));
    }
    let mut output = Output { bytes: vm.take_buffer(), utf8: false };
    let mut values = Values { vm, values: arguments.rest(1), held: None };
    sprintf::format(format.bytes(), format.is_utf8(), &mut values, builtin.name, &mut output)?;
    let text = Str::new(&output.bytes, output.utf8);
    vm.recycle(output.bytes);
    Ok(text)
}

/// The arguments of `sprintf` or `pack`, converted as the template asks for them.
struct Values<'a> {
    vm: &'a mut Vm,
    values: &'a [Value],
    /// Keeps the latest conversion alive while its bytes are borrowed.
    held: Option<Str>,
}

impl Reporter for Values<'_> {
    type Error = Box<Unwind>;

    fn warn(&mut self, complaint: Complaint, message: String) -> Result<()> {
        complain(self.vm, complaint, message)
    }

    fn error(&mut self, message: String) -> Box<Unwind> {
        self.vm.error(message)
    }
}

impl Operands for Values<'_> {
    #[inline]
    fn count(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn number(&mut self, index: usize) -> Result<Number> {
        self.vm.to_number(&self.values[index])
    }

    #[inline(always)]
    fn integer(&mut self, index: usize) -> Result<Number> {
        match &self.values[index] {
            Value::Int(number) => Ok(Number::Int(*number)),
            other => number_for_integer(self.vm, other),
        }
    }

    fn float(&mut self, index: usize) -> Result<f64> {
        self.vm.float_argument(&self.values[index]);
        self.vm.to_float(&self.values[index])
    }

    #[inline(always)]
    fn text(&mut self, index: usize) -> Result<(&[u8], bool)> {
        let text = match &self.values[index] {
            Value::Str(text) => text,
            other => self.held.insert(self.vm.to_str(other)?),
        };
        Ok((text.bytes(), text.is_utf8() && !self.vm.has_hint(hint::BYTES)))
    }

    #[inline(always)]
    fn string(&mut self, index: usize) -> Result<Str> {
        self.vm.to_characters(&self.values[index])
    }

    fn vector(&mut self, index: usize) -> Result<(&[u8], bool)> {
        let Some(parts) = version_parts(self.vm, &self.values[index])? else {
            return self.text(index);
        };
        let text = self.held.insert(Str::default());
        parts.into_iter().for_each(|part| text.push_char(part as u32));
        Ok((text.bytes(), text.is_utf8()))
    }

    fn decimal_point(&self) -> Option<Str> {
        self.vm.decimal_point()
    }

    fn address(&mut self, index: usize) -> usize {
        std::ptr::from_ref(&self.values[index]) as usize
    }

    fn store(&mut self, index: usize, count: usize) -> Result<()> {
        match &self.values[index] {
            Value::Cell(cell) => self.vm.set_scalar(cell, count.into()),
            argument if self.vm.store_behind(argument, count.into()) => Ok(()),
            _ => Err(self.vm.error("Use of \"%n\" in printf format not supported")),
        }
    }

    fn is_text(&mut self, index: usize) -> bool {
        !self.values[index].read().is_number()
    }

    /// A variable gives its own bytes, which the system may write to. Anything else gives a copy that is never freed,
    /// since nothing tells when the program has finished with the pointer.
    fn text_address(&mut self, index: usize) -> Result<usize> {
        if !self.values[index].read().is_defined() {
            return Ok(0);
        }
        let is_temporary = match &self.values[index] {
            Value::Cell(cell) if cell.has(flag::MAGIC | flag::READ_ONLY) => false,
            Value::Cell(cell) if cell.count() > 1 && cell.get().as_str().is_some() => {
                return edit_string(self.vm, cell, Str::terminated_address);
            }
            Value::Cell(cell) => cell.count() == 1,
            text @ Value::Str(_) if let Some(address) = self.vm.address_behind(text) => return Ok(address),
            other => other.as_str().is_some_and(|text| !text.is_shared()),
        };
        if is_temporary {
            self.vm.warn(Category::Pack, "Attempt to pack pointer to temporary value")?;
        }
        Ok([self.text(index)?.0, b"\0"].concat().leak().as_ptr() as usize)
    }
}

fn complain(vm: &mut Vm, complaint: Complaint, message: String) -> Result<()> {
    let category = match complaint {
        Complaint::Printf => Category::Printf,
        Complaint::Missing => Category::Missing,
        Complaint::Redundant => Category::Redundant,
        Complaint::Pack => Category::Pack,
        Complaint::Unpack => Category::Unpack,
        Complaint::Utf8 => Category::Utf8,
        Complaint::Malformed => return vm.warn_by_default(Category::Utf8, message),
    };
    vm.warn(category, message)
}

/// The items of `unpack`, which go straight to the list stack.
struct Items<'a>(Pushed<'a>);

impl Reporter for Items<'_> {
    type Error = Box<Unwind>;

    fn warn(&mut self, complaint: Complaint, message: String) -> Result<()> {
        complain(self.0.vm(), complaint, message)
    }

    fn error(&mut self, message: String) -> Box<Unwind> {
        self.0.vm().error(message)
    }
}

impl Receiver for Items<'_> {
    #[inline(always)]
    fn push(&mut self, item: Item) {
        let vm = self.0.vm();
        let value: Value = match item {
            Item::Number(Number::Unsigned(number)) => number.into(),
            Item::Number(number) => number.into(),
            Item::Text(bytes @ [_, _, ..], utf8) => Str::new_inline(bytes, utf8).into(),
            Item::Text(bytes, utf8) => vm.string(bytes, utf8).into(),
            Item::Made(text) => text.into(),
            Item::Undefined => Value::Undef,
        };
        vm.push(value);
    }

    fn pop_integer(&mut self) -> Result<i64> {
        let count = self.0.pop().unwrap_or_default();
        self.0.vm().to_int(&count)
    }
}
