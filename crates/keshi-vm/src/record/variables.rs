//! The special variables that tell of the process. While there is a recorder, each has magic that makes steps.

use super::steps::Action;
use super::{Question, Topic, peek};
use crate::base::{Arguments, Builtin, Context, Result, Vm};
use crate::magic::{ScalarMagic, Tie};
use keshi_runtime::{Array, Header, Holder, Ptr, Scalar, Value};
use std::rc::Rc;

const SCALARS: [(&str, &str, Topic); 8] = [
    ("0", "$0", Topic::ProgramName),
    ("$", "$$", Topic::Volatile),
    ("\x14", "$^T", Topic::Volatile),
    ("\x18", "$^X", Topic::Other),
    ("<", "$<", Topic::Other),
    (">", "$>", Topic::Other),
    ("(", "$(", Topic::Other),
    (")", "$)", Topic::Other),
];

/// A variable whose own magic has been set aside.
pub(super) struct Watch {
    variable: Value,
    name: &'static str,
    own: Option<Rc<dyn Holder>>,
    /// What is there in its place.
    address: usize,
}

struct Special {
    name: &'static str,
    topic: Topic,
    own: Option<Rc<dyn ScalarMagic>>,
}

keshi_runtime::holders! { Special { own } }

impl Special {
    fn is_id(&self) -> bool {
        matches!(self.name, "$<" | "$>" | "$(" | "$)")
    }
}

impl ScalarMagic for Special {
    fn get(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        match vm.record_one(Action::Variable(Ptr::to(scalar)), &[], Question::about(self.topic, self.name)) {
            Some(value) => Ok(value),
            None => self.own.as_ref().map_or_else(|| Ok(scalar.get()), |own| own.get(vm, scalar)),
        }
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        if self.is_id() {
            vm.note_obstacle(&format!("sets {}", self.name))?;
        } else if vm
            .record_one(Action::Variable(Ptr::to(scalar)), std::slice::from_ref(&value), Question::unnamed())
            .is_some()
        {
            return Ok(());
        }
        match &self.own {
            Some(own) => own.set(vm, scalar, value),
            None => {
                scalar.replace(value).discard();
                Ok(())
            }
        }
    }

    fn localized(&self) -> Option<Value> {
        self.own.as_ref().map_or(Some(Value::Undef), |own| own.localized())
    }

    fn is_pure(&self) -> bool {
        true
    }
}

/// `$!`, which tells why the last question got no answer.
struct Errno(Rc<dyn ScalarMagic>);

keshi_runtime::holders! { Errno { 0 } }

impl ScalarMagic for Errno {
    fn get(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        if let Some(recorder) = vm.recording()
            && let Some(last) = recorder.last_question
        {
            recorder.steps[last].0.checks_errno = true;
        }
        self.0.get(vm, scalar)
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        self.0.set(vm, scalar, value)
    }

    fn save(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        self.0.save(vm, scalar)
    }
}

struct Environment(Rc<dyn Tie>);

keshi_runtime::holders! { Environment { 0 } }

impl Tie for Environment {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        let mut arguments = arguments.to_vec();
        for argument in arguments.iter_mut().filter(|argument| argument.is_reference()) {
            *argument = vm.to_str(argument)?.into();
        }
        let name = match method {
            "FETCH" | "EXISTS" | "DELETE" => Some(format!("$ENV{{{}}}", peek(arguments.at(0)).plain_str())),
            "FIRSTKEY" | "SCALAR" => Some("all of %ENV".into()),
            _ => None,
        };
        let question = Some(Question { topic: Topic::Environment, name });
        match vm.record_one(Action::Environment(self.0.clone(), method.into()), &arguments, question) {
            Some(value) => Ok(value),
            None => self.0.call(vm, method, &arguments, context),
        }
    }
}

/// `@ARGV`, for as long as the program only counts it and reads its elements.
struct Untouched;

keshi_runtime::holders! { Untouched {} }

fn count(_: &mut Vm, arguments: &[Value]) -> Result<Value> {
    Ok(if let Value::ArrayRef(given) = &arguments[0] { given.len().into() } else { Value::Undef })
}

fn element(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    vm.element_fetch(&arguments[0], &arguments[1])
}

impl Tie for Untouched {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        match method {
            "FETCHSIZE" => return Ok(vm.ask_arguments(count, &[])),
            "FETCH" => return Ok(vm.ask_arguments(element, arguments)),
            _ => {}
        }
        let Some(array) = vm.recorder.as_mut().and_then(|recorder| recorder.untouched_arguments.take()) else {
            return Ok(Value::Undef);
        };
        vm.remove_tie(&array);
        let length = if method == "CLEAR" { 0 } else { vm.ask_arguments(count, &[]).plain_number().to_int() };
        array.extend((0..length).map(|index| vm.ask_arguments(element, &[index.into()])).collect::<Vec<_>>());
        let index = || arguments.at(0).plain_number().to_int();
        match method {
            "STORE" => vm.array_store(&array, index(), arguments.at(1).clone())?,
            "STORESIZE" => vm.array_resize(&array, index())?,
            "PUSH" => vm.array_push(&array, arguments)?,
            "UNSHIFT" => array.splice(0, 0, arguments),
            "SHIFT" => return vm.array_shift(&array),
            "POP" => return vm.array_pop(&array),
            "EXISTS" => return vm.array_exists(&array, index()).map(Value::from),
            "DELETE" => return vm.array_delete(&array, index()),
            "SPLICE" => return vm.call_builtin_in(Builtin::Splice, &[&[array.into()], arguments].concat(), context),
            _ => {}
        }
        Ok(array.len().into())
    }
}

impl Vm {
    pub(super) fn watch_variables(&mut self) {
        for (glob, name, topic) in SCALARS {
            let scalar = self.glob(glob).scalar();
            let own = self.scalar_magic(&scalar);
            self.watch(&scalar, name, |vm| vm.add_scalar_magic(&scalar, Special { name, topic, own }));
        }
        let errno = self.glob("!").scalar();
        if let Some(own) = self.scalar_magic(&errno) {
            self.watch(&errno, "$!", |vm| vm.add_scalar_magic(&errno, Errno(own)));
        }
        let environment = self.glob("ENV").hash();
        if let Some(own) = self.tie_of(&environment) {
            self.watch(&environment, "%ENV", |vm| vm.add_tie(&environment, Environment(own)));
        }
        let array = self.glob("ARGV").array();
        let given: Vec<_> = array.to_vec().into_iter().map(|argument| self.tainted(argument)).collect();
        array.clear();
        self.watch(&array, "@ARGV", |vm| vm.add_tie(&array, Untouched));
        if let Some(recorder) = &mut self.recorder {
            recorder.arguments.extend(given);
            recorder.untouched_arguments = Some(array);
        }
    }

    /// What `__FILE__` is in the main file of a frozen program.
    pub(crate) fn own_file_name(&mut self) -> Option<Value> {
        let name = self.options.own_name.clone()?;
        let own = |vm: &mut Vm, _: &[Value]| Ok(vm.options.own_name.clone().into());
        self.record_one(Action::Function(own), &[], Question::about(Topic::ProgramName, "__FILE__"))
            .or(Some(name.into()))
    }

    fn watch(&mut self, variable: &Header, name: &'static str, add_magic: impl FnOnce(&mut Vm)) {
        let own = variable.magic();
        add_magic(self);
        let watch = Watch { variable: variable.reference(), name, own, address: variable.magic_address() };
        self.recorder.iter_mut().zip([watch]).for_each(|(recorder, watch)| recorder.watched.push(watch));
    }

    /// Gives each variable its own magic back. The error names one that the program has tied or untied.
    pub(super) fn unwatch_variables(&mut self) -> std::result::Result<(), &'static str> {
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        let is_touched = recorder.untouched_arguments.is_none();
        for Watch { variable, name, own, address } in recorder.watched.drain(..) {
            match variable.referent() {
                _ if name == "@ARGV" && is_touched => {}
                Some(variable) if variable.magic_address() == address => variable.set_magic(own),
                _ => return Err(name),
            }
        }
        Ok(())
    }

    /// Whether a reference is to `%ENV`, or to `@ARGV` while that makes steps.
    pub(super) fn is_watched(&self, reference: &Value) -> bool {
        let address = reference.referent().map_or(0, Header::magic_address);
        self.recorder.iter().flat_map(|recorder| &recorder.watched).any(|watch| watch.address == address)
    }

    /// The length of an array as an input, if it is `@ARGV`.
    pub(super) fn argument_count(&mut self, array: Option<&Array>) -> Option<Value> {
        self.is_watched(&array?.reference()).then(|| self.ask_arguments(count, &[]))
    }

    fn ask_arguments(&mut self, function: super::steps::Function, rest: &[Value]) -> Value {
        let given = self.recorder.as_ref().map(|recorder| recorder.arguments.clone());
        let arguments = [&[given.into()], rest].concat();
        let answer =
            self.record_one(Action::Function(function), &arguments, Question::about(Topic::Arguments, "@ARGV"));
        answer.unwrap_or_else(|| function(self, &arguments).unwrap_or_default())
    }
}
