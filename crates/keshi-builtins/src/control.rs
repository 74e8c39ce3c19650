//! Functions about the running program: `die`, `warn`, `exit`, `caller`, `reset`, `defer`, and what is known of subs.

use keshi_ops::keyword_prototype;
use keshi_runtime::{Code, Description, Ptr, Scalar, Str, Value, flag};
use keshi_syntax::{is_keyword, warnings};
use keshi_vm::{CallKind, Context, LIST, Result, ScalarMagic, Unwind, Vm};

pub(crate) fn die(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let Some(exception) = message_of(vm, arguments)? {
        return Err(vm.throw(exception));
    }
    let mut exception = pending_message(vm, "\t...propagated", "Died")?;
    if let Some(class) = exception.referent().and_then(|object| object.class())
        && let Some(method) = vm.find_method(&class, "PROPAGATE")?
    {
        let place = vm.place();
        let arguments = [exception, Str::from_bytes(&place.site.file).into(), i64::from(place.line).into()];
        exception = vm.call(&method, &arguments, Context::Scalar)?;
    }
    Err(vm.throw(exception))
}

pub(crate) fn warn(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let mut warning = match message_of(vm, arguments)? {
        Some(warning) => warning,
        None => pending_message(vm, "\t...caught", "Warning: something's wrong")?,
    };
    let has_hook = vm.hash_fetch(&vm.globs.signals.hash(), &"__WARN__".into())?.plain_truth();
    if warning.is_reference() && !has_hook {
        let text = vm.to_str(&warning)?;
        warning = with_location(vm, text);
    }
    vm.emit_warning(warning).map(|()| Value::True)
}

pub(crate) fn exit(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let status = arguments.first().map_or(Ok(0), |status| vm.to_int(status))?;
    Err(Box::new(Unwind::Exit(status as i32)))
}

pub(crate) fn dump(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Err(vm.not_implemented("dump"))
}

pub(crate) fn caller(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let level = arguments.first().map_or(Ok(0), |level| vm.to_int(level))?;
    let sets_arguments = context == Context::List && !arguments.is_empty() && &*vm.place().site.package == "DB";
    let find = |level| if sets_arguments { vm.caller_with_arguments(level) } else { vm.caller(level) };
    let Some(caller) = usize::try_from(level).ok().and_then(find) else {
        return Ok(LIST);
    };
    let (site, pragmas) = (&caller.place.site, &caller.place.site.pragmas);
    if context != Context::List {
        return Ok((&*site.package).into());
    }
    vm.list([Value::from(&*site.package), Str::from_bytes(&site.file).into(), i64::from(caller.place.line).into()])?;
    if arguments.is_empty() {
        return Ok(LIST);
    }
    let (name, text, is_require) = match caller.kind {
        CallKind::Sub(code) => (Some(reported_name(vm, &code)), Value::Undef, Value::Undef),
        CallKind::EvalBlock => (None, Value::Undef, Value::Undef),
        CallKind::EvalString(text) => (None, text.into(), Value::False),
        CallKind::Require(file) | CallKind::Do(file) => (None, file.into(), Value::True),
    };
    let has_arguments = if name.is_some() { caller.arguments.is_some().into() } else { Value::Int(0) };
    if let Some(passed) = caller.arguments.filter(|_| sets_arguments) {
        let array = vm.glob("DB::args").array();
        if array.has(flag::MAGIC) {
            return Err(vm.error("Cannot set tied @DB::args"));
        }
        array.clear();
        array.extend(passed.into_iter().map(|argument| uncounted(vm, argument)));
    }
    let all_warnings = || Str::from_bytes(&vec![0x55; warnings::NAMES.len().div_ceil(4)]);
    let warnings = pragmas.warnings.0.as_deref().map(Str::from_bytes);
    let warnings = warnings.or_else(|| vm.globs.warn_flag.scalar().get().plain_truth().then(all_warnings));
    vm.list([
        name.as_deref().unwrap_or("(eval)").into(),
        has_arguments,
        (caller.context != Context::Void).then_some(caller.context == Context::List).into(),
        text,
        is_require,
        i64::from(pragmas.hints).into(),
        warnings.into(),
        Vm::frozen_hint_hash(pragmas),
    ])
}

/// `__SUB__`.
pub(crate) fn current_sub(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(vm.current_sub().into())
}

pub(crate) fn prototype(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let code = match &arguments[0] {
        Value::Glob(glob) => glob.code(),
        value if value.is_reference() => Some(vm.to_code(value)?),
        name => {
            let name = vm.to_text(name)?;
            if let Some(keyword) = name.strip_prefix("CORE::").filter(|keyword| !keyword.contains(':')) {
                if !is_keyword(keyword) {
                    return Err(vm.error(format!("Can't find an opnumber for \"{keyword}\"")));
                }
                return Ok(keyword_prototype(keyword).into());
            }
            vm.find_symbolic_glob(&name).and_then(|glob| glob.code())
        }
    };
    Ok(code.and_then(|code| code.description().prototype.as_deref().map(Str::from)).into())
}

pub(crate) fn reset(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(letters) = arguments.first() else {
        vm.reset_searches();
        return Ok(Value::Int(1));
    };
    let letters = vm.to_str(letters)?;
    let is_named = |first: &u8| {
        let in_range = |range: &[u8]| range[1] == b'-' && (range[0]..=range[2]).contains(first);
        letters.bytes().contains(first) || letters.bytes().windows(3).any(in_range)
    };
    let package = vm.package(&vm.place().site.package);
    let is_reset = |name: &Str| name.bytes().first().is_some_and(is_named) && !name.bytes().ends_with(b"::");
    for (_, entry) in package.stash.iter().filter(|(name, _)| is_reset(name)).collect::<Vec<_>>() {
        if let Value::Glob(glob) = entry.read() {
            glob.existing_scalar()
                .filter(|scalar| !scalar.has(flag::READ_ONLY))
                .map_or(Ok(()), |scalar| vm.set_scalar(&scalar, Value::Undef))?;
            glob.existing_array().map_or(Ok(()), |array| vm.array_resize(&array, 0))?;
            glob.existing_hash().map_or(Ok(()), |hash| vm.hash_clear(&hash))?;
        }
    }
    Ok(Value::Int(1))
}

pub(crate) fn defer(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let block = vm.to_code(&arguments[0])?;
    vm.defer(block);
    Ok(Value::Undef)
}

/// Takes a package, a reference and the attributes, and returns the reference.
pub(crate) fn attributes_apply(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match arguments {
        [_, variable, only] if only.plain_str().has_bytes(b"shared") && !matches!(variable, Value::CodeRef(_)) => {
            vm.options.sharing.map_or(Ok(()), |hooks| (hooks.share)(vm, variable))?
        }
        _ => vm.apply_attributes(arguments[0].clone(), arguments[1].clone(), arguments[2..].iter().cloned())?,
    }
    Ok(arguments[1].clone())
}

/// A lexical sub that has no body, from its name and any prototype.
pub(crate) fn sub_declared(_: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (name, prototype) = (arguments[0].plain_str(), arguments.get(1).map(|text| text.plain_str().text().into()));
    let description = Description { name, prototype, is_lexical: true, is_declared: true, ..Default::default() };
    Ok(Code::new(description.into(), None, Box::default()).into())
}

/// A constant operand of a flip-flop, which is compared with `$.`.
pub(crate) fn line_number_is(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let line = Value::Cell(vm.glob(".").scalar());
    Ok((vm.to_int(&arguments[0])? == vm.to_int(&line)?).into())
}

/// The message of `die` or `warn`: one reference as it is, or everything joined. `None` if that is empty.
fn message_of(vm: &mut Vm, arguments: &[Value]) -> Result<Option<Value>> {
    if let [only] = arguments
        && only.is_reference()
    {
        return Ok(Some(only.clone()));
    }
    let mut text = Str::default();
    for argument in arguments {
        text.push(&vm.to_str(argument)?);
    }
    Ok((!text.is_empty()).then(|| with_location(vm, text)))
}

/// What stands in for an empty message: `$@` with a note, or a default.
fn pending_message(vm: &mut Vm, note: &str, default: &str) -> Result<Value> {
    let pending = vm.get_scalar(&vm.globs.error.scalar())?;
    let mut text = pending.plain_str();
    text.push(&if text.is_empty() { default } else { note }.into());
    Ok(if pending.is_reference() { pending } else { with_location(vm, text) })
}

fn with_location(vm: &mut Vm, mut text: Str) -> Value {
    if !text.bytes().ends_with(b"\n") {
        text.push(&vm.location_text());
    }
    text.into()
}

/// A sub's name for `caller`. `local *__ANON__ = 'name'` names the anonymous subs of a package.
fn reported_name(vm: &mut Vm, code: &Code) -> String {
    let description = code.description();
    if description.name.bytes() != b"__ANON__" || description.is_lexical {
        return code.full_name();
    }
    let name = format!("{}::__ANON__", vm.package_of_code(code));
    vm.find_glob(&name).map_or(name, |glob| glob.effective_name())
}

/// `@DB::args` outlasts the call, and must not keep its objects alive.
fn uncounted(vm: &Vm, argument: Value) -> Value {
    let weak = |reference| {
        let holder = Scalar::new(reference);
        holder.weaken();
        holder
    };
    match argument {
        Value::Cell(cell) if cell.get().is_reference() => {
            Value::Cell(vm.magic_scalar(UncountedAlias(weak(Value::ScalarRef(cell)))))
        }
        reference if reference.is_reference() => Value::Cell(weak(reference)),
        other => other,
    }
}

/// An argument in `@DB::args` that is a variable.
struct UncountedAlias(Ptr<Scalar>);

keshi_runtime::travellers! { UncountedAlias { 0 } }

impl ScalarMagic for UncountedAlias {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        if let Value::ScalarRef(variable) = self.0.get() { vm.get_scalar(&variable) } else { Ok(Value::Undef) }
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        if let Value::ScalarRef(variable) = self.0.get() { vm.set_scalar(&variable, value) } else { Ok(()) }
    }
}
