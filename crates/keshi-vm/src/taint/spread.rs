//! Passing the mark through a built-in function, as its row says.

use crate::base::{Builtin, Context, Mark, NativeFunction, Result, Vm, Window};
use keshi_bytecode::Instruction;
use keshi_ops::{Refuses, Taint};
use keshi_runtime::{Value, flag};

/// What `Native` instructions call under taint checks.
pub(super) static GUARDED: [NativeFunction; Builtin::COUNT] = [guarded; Builtin::COUNT];

fn guarded(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let Some(Instruction::Native { function, .. }) = vm.window().map(Window::instruction) else {
        return Err(vm.not_implemented("A built-in function outside a sub"));
    };
    vm.taint.start_instruction();
    let settled = if function.refuses == Refuses::Nothing { None } else { vm.check_function(function, arguments)? };
    let arguments = settled.as_deref().unwrap_or(arguments);
    let (hands_on, is_source) = match function.taint {
        Taint::Passes | Taint::Converts | Taint::User => (false, false),
        Taint::HandsOn => (true, false),
        Taint::HandsOnList => (context == Context::List, false),
        Taint::Source => (false, true),
        Taint::Reader => (false, !arguments.first().is_some_and(|handle| vm.is_trusted_handle(handle))),
    };
    if !hands_on && function.taint != Taint::Converts {
        vm.taint.in_statement |= arguments.iter().any(Value::is_tainted);
        vm.taint.is_seen |= is_source || vm.taint.in_statement;
    }
    let list = Mark::top(vm);
    let mut result = vm.builtins[function as usize](vm, arguments, context)?;
    if is_source && let Some(buffer @ Value::Cell(_)) = arguments.get(1) {
        vm.taint_slot(&mut buffer.clone());
    }
    if function.taint == Taint::User && context == Context::List {
        let fields = list.values(vm).iter_mut().enumerate();
        fields.filter(|(index, _)| matches!(index, 1 | 6 | 8)).for_each(|(_, field)| vm.taint_slot(field));
    }
    vm.taint.start_instruction();
    if vm.taint.in_statement && !hands_on {
        list.values(vm).iter_mut().chain([&mut result]).for_each(|value| vm.taint_slot(value));
    }
    Ok(result)
}

impl Vm {
    fn is_trusted_handle(&mut self, handle: &Value) -> bool {
        let io = self.as_handle(handle).and_then(|handle| handle.io);
        io.is_some_and(|io| io.handle.borrow().is_trusted || io.has(flag::MAGIC))
    }
}
