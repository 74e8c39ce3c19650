//! The subs of the `CORE` package, such as `&CORE::lc`. See CORE.
//!
//! A call compiles the built-in function with the caller's pragmas and place, so it behaves exactly as if written
//! there.

use super::Origin;
use crate::base::{Body, Context, Frame, Place, Result, Unit, Vm};
use keshi_bytecode::{Instruction, Lvalue};
use keshi_ops::{Alias, Builtin};
use keshi_runtime::{Array, Code, Glob, Ptr, Value, flag};
use keshi_syntax::tree::VariableId;
use keshi_syntax::{Source, SourceKind};
use std::cell::RefCell;
use std::rc::Rc;

/// How many compiled calls each sub keeps.
const MOST_CALLS: usize = 16;

struct CoreSub {
    name: String,
    prototype: String,
    /// The latest first.
    calls: RefCell<Vec<Call>>,
}

/// The code for so many arguments at one place. It finds them in `given`.
struct Call {
    place: Place,
    count: usize,
    code: Ptr<Code>,
    given: Ptr<Array>,
}

keshi_runtime::travellers! { CoreSub { name, prototype; calls } }
keshi_runtime::holders! { Call { code, given } }

/// Whether the keyword can be aliased, but not called through a reference.
fn is_only_inlined(name: &str) -> bool {
    Builtin::named(name).map_or(matches!(name, "__CLASS__" | "split"), |builtin| !builtin.has_core_sub)
}

fn is_lvalue(builtin: Option<Builtin>) -> bool {
    builtin.is_some_and(|it| matches!(it.alias, Alias::Part | Alias::Target) || it == Builtin::Lock)
}

/// The parameters in a prototype, and how many of them are required.
fn parameters_of(mut prototype: &str) -> (Vec<&str>, usize) {
    let (mut parameters, mut required) = (Vec::new(), None);
    while let Some(letter) = prototype.chars().next() {
        let length = match letter {
            '\\' if prototype.starts_with("\\[") => prototype.find(']').unwrap_or(1) + 1,
            '\\' => 2,
            _ => 1,
        };
        let parameter;
        (parameter, prototype) = prototype.split_at(length);
        if matches!(letter, ';' | '_' | '@') {
            required.get_or_insert(parameters.len());
        }
        parameters.extend(Some(parameter).filter(|_| letter != ';'));
    }
    let required = required.unwrap_or(parameters.len());
    (parameters, required)
}

impl Vm {
    /// Gives a new glob of `CORE` its sub, if the name is that of a function with a prototype.
    pub(crate) fn add_core_sub(&mut self, glob: &Glob, name: &str) -> Option<()> {
        let builtin = Builtin::named(name);
        let known = keshi_ops::keyword_prototype(name)
            .filter(|_| builtin != Some(Builtin::Dump) && !matches!(name, "any" | "all"));
        let prototype = match builtin {
            Some(Builtin::Select) => ";*$$$".into(),
            _ if is_only_inlined(name) => String::new(),
            _ => known.clone()?,
        };
        let sub = CoreSub { name: name.into(), prototype, calls: RefCell::default() };
        let body = Body::aliasing_native(sub, |vm, arguments, context, sub| vm.call_core(sub, arguments, context));
        let code = self.new_code(&glob.full_name(), body);
        let is_lvalue = is_lvalue(builtin);
        code.describe(|description| (description.prototype, description.is_lvalue) = (known.map(Rc::from), is_lvalue));
        code.set_flag_to(flag::LVALUE, is_lvalue);
        glob.replace_code(Some(code));
        Some(())
    }

    fn call_core(&mut self, sub: &CoreSub, arguments: &[Value], context: Context) -> Result<Value> {
        let place = self.place();
        let is_same = |call: &mut Call| {
            Rc::ptr_eq(&call.place.site, &place.site) && call.place.line == place.line && call.count == arguments.len()
        };
        // A call is out of the list while it runs, so one inside it is compiled afresh.
        let known = sub.calls.borrow_mut().extract_if(.., is_same).next();
        if let Some(call) = known {
            call.given.extend(arguments.iter().cloned());
            return self.run_core_call(sub, call, context);
        }
        let (name, prototype) = (&*sub.name, &*sub.prototype);
        if is_only_inlined(name) {
            return Err(self.error(format!("&CORE::{name} cannot be called directly")));
        }
        let builtin = Builtin::named(name);
        if matches!(name, "break" | "continue") && arguments.is_empty() {
            return Err(self.leave_case(name == "break"));
        }
        if builtin == Some(Builtin::Wantarray) && arguments.is_empty() {
            let context = self.caller(0).map_or(Context::Void, |caller| caller.context);
            return Ok((context != Context::Void).then_some(context == Context::List).into());
        }
        let (parameters, required) = parameters_of(prototype);
        let is_select_call = builtin == Some(Builtin::Select) && arguments.len() > 1;
        let described = match name {
            "evalbytes" => "eval \"string\"",
            _ if is_select_call => Builtin::SelectBits.description,
            _ => builtin.map_or(name, |builtin| builtin.description),
        };
        if arguments.len() < if is_select_call { 4 } else { required } {
            return Err(self.error(format!("Not enough arguments for {described}")));
        } else if arguments.len() > parameters.len() && parameters.last() != Some(&"@") {
            return Err(self.error(format!("Too many arguments for {described}")));
        }
        let mut written = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            written.push(match parameters.get(position) {
                Some(parameter) if parameter.starts_with('\\') => {
                    let sigil = self.reference_sigil(argument, parameter, position + 1, name)?;
                    format!("{sigil}{{$given[{position}]}}")
                }

                _ => format!("$given[{position}]"),
            });
        }
        if matches!(builtin, Some(Builtin::Shift | Builtin::Pop)) && written.is_empty() && self.current_sub().is_some()
        {
            written.push("@_".into());
        }
        if let (Some(Builtin::Select), [Value::Cell(handle)]) = (builtin, arguments)
            && !self.get_scalar(handle)?.is_defined()
        {
            self.set_scalar(handle, Value::GlobRef(Glob::new("main".into(), "_GEN_0".into())))?;
        }
        let wanted = self.wanted_lvalue();
        let is_aliased =
            is_lvalue(builtin) && (wanted != Lvalue::No || self.frames().next().is_some_and(Frame::wants_cells));
        let code = match (builtin, &written[..]) {
            (Some(Builtin::Keys), [hash]) if wanted == Lvalue::Assign && hash.starts_with('%') => {
                format!("\\sub :lvalue {{ CORE::keys({hash}) }}->()")
            }
            (Some(Builtin::Lock), [variable]) if !variable.starts_with('$') => {
                return self
                    .fetch(&arguments[0])
                    .map(|it| if let Value::GlobRef(glob) = it { Value::Glob(glob) } else { it });
            }
            (Some(Builtin::Lock), [variable]) if is_aliased => format!("\\{variable}"),
            (Some(Builtin::Keys), _) => format!("CORE::keys({})", written[0]),
            _ => format!("{}CORE::{name}({})", if is_aliased { "\\" } else { "" }, written.join(", ")),
        };
        let gives_reference = code.starts_with('\\');
        let (given, unit, names) =
            (Array::from_values(arguments.iter().cloned()), Rc::new(Unit::default()), ["@given".into()]);
        unit.statics.borrow_mut().insert(VariableId(0), given.clone().into());
        let source = Source {
            first_line: place.line,
            package: place.site.package.clone(),
            outer_variables: &names,
            ..Source::new(SourceKind::Eval, &place.site.file, code.into_bytes())
        };
        let compiled = self.compile(source, &place.site.pragmas, &unit, Origin::default())?;
        // The code of any other depends on more than the place and the count.
        if !is_lvalue(builtin)
            && !prototype.contains('\\')
            && builtin != Some(Builtin::Select)
            && self.compiler.filter.is_none()
        {
            return self.run_core_call(
                sub,
                Call { place, count: arguments.len(), code: compiled.code, given },
                context,
            );
        }
        if !gives_reference {
            self.real_arguments();
            return self.run_unit(&compiled.code, context);
        }
        match self.scalar_result(|vm| vm.run_unit(&compiled.code, Context::Scalar))? {
            Value::ScalarRef(cell) => self.list([Value::Cell(cell)]),
            Value::GlobRef(glob) => Ok(Value::Glob(glob)),
            other => Ok(other),
        }
    }

    fn run_core_call(&mut self, sub: &CoreSub, call: Call, context: Context) -> Result<Value> {
        let result = self.run_unit(&call.code, context);
        call.given.clear();
        let mut calls = sub.calls.borrow_mut();
        calls.truncate(MOST_CALLS - 1);
        calls.insert(0, call);
        result
    }

    fn wanted_lvalue(&self) -> Lvalue {
        let instruction =
            self.frames().next().and_then(|frame| Some(frame.routine()?.chunk.code[frame.index()].instruction));
        if let Some(Instruction::Call { lvalue, .. }) = instruction { lvalue } else { Lvalue::No }
    }

    /// The sigil that dereferences an argument, which must be one that its `parameter` allows.
    fn reference_sigil(&mut self, argument: &Value, parameter: &str, position: usize, name: &str) -> Result<char> {
        let sigil = match self.fetch(argument)? {
            Value::ScalarRef(_) => '$',
            Value::ArrayRef(_) => '@',
            Value::HashRef(_) => '%',
            Value::CodeRef(_) => '&',
            Value::GlobRef(_) => '*',
            _ => ' ',
        };
        let wanted = match &parameter[1..] {
            allowed if allowed.contains(sigil) => return Ok(sigil),
            "$" | "[$*]" => "scalar reference".into(),
            "@" => "array reference".into(),
            "%" => "hash reference".into(),
            "[%@]" => "hash or array reference".into(),
            allowed => format!("reference to one of {allowed}"),
        };
        Err(self.error(format!("Type of arg {position} to &CORE::{name} must be {wanted}")))
    }
}
