//! `binmode`, and the functions of `PerlIO`, which exist without loading it.

use keshi_runtime::io::{LayerName, parse_layers};
use keshi_runtime::{Scalar, Str, Value};
use keshi_vm::native::{Given, Rest};
use keshi_vm::{Arguments, Context, LIST, Result, Vm, native};

pub(crate) fn register(vm: &mut Vm) {
    vm.define_subs("PerlIO", &[GET_LAYERS]);
    vm.define_subs("PerlIO::Layer", &[FIND, NO_WARNINGS]);
}

pub(crate) fn binmode(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = vm.to_handle(arguments.at(0))?;
    keshi_vm::delegate_to_tie!(vm, target, "BINMODE", arguments.rest(1), Context::Scalar);
    if !vm.check_open(&target, "binmode")? {
        return Ok(Value::Undef);
    }
    let text = arguments.get(1).map_or(Ok(":raw".into()), |layers| vm.to_str(layers))?;
    let Some(layers) = vm.layers(text.bytes())? else { return Ok(Value::Undef) };
    for layer in &layers {
        if !vm.push_layer(&target, layer)? {
            return Ok(Value::Undef);
        }
    }
    Ok(Value::True)
}

#[native(name = "NoWarnings")]
fn no_warnings() {}

#[native]
fn find(vm: &mut Vm, _class: &Value, Given(name): Given<Str>, loads: Option<bool>) -> Result<Value> {
    let name = name.ok_or_else(|| vm.error("Usage class->find(name[,load])"))?;
    let exists = match parse_layers(name.bytes()).as_deref() {
        Ok([LayerName::Foreign(name, _)]) if loads == Some(true) => vm.find_foreign_layer(name)?,
        Ok([LayerName::Foreign(name, _)]) => vm.has_foreign_layer(name),
        layers => layers.is_ok_and(|layers| layers.len() == 1),
    };
    if !exists {
        return Ok(Value::Undef);
    }
    let (layer, class) = (Value::ScalarRef(Scalar::new(name.into())), vm.package("PerlIO::Layer"));
    vm.bless(&layer, &class).map(|()| layer)
}

#[native(proto = "*;@")]
fn get_layers(vm: &mut Vm, Given(handle): Given<&Value>, options: Rest<'_>) -> Result<Value> {
    let Some(handle) = handle.filter(|_| options.len().is_multiple_of(2)) else {
        return Err(vm.error("Usage: PerlIO::get_layers(filehandle[,args])"));
    };
    let mut has_details = false;
    for pair in options.chunks(2) {
        match &*vm.to_text(&pair[0])? {
            "details" => has_details = vm.is_true(&pair[1])?,
            "input" | "output" => {}
            other => return Err(vm.error(format!("get_layers: unknown argument '{other}'"))),
        }
    }
    let handle = match handle {
        Value::ScalarRef(scalar) => vm.get_scalar(scalar)?,
        handle => handle.clone(),
    };
    let target = if handle.is_defined() { Some(vm.to_handle(&handle)?) } else { None };
    let layers = target.and_then(|target| target.with_stream(|stream| (stream.layers().to_vec(), stream.access())));
    let Some((layers, access)) = layers else { return Ok(LIST) };
    for layer in layers {
        if has_details {
            let flags = 0x20_0000 | (access.write as i64) << 9 | (access.read as i64) << 10 | (layer.utf8 as i64) << 15;
            let flags = flags | i64::from(layer.name().bytes() == b"crlf") << 14;
            vm.list([layer.name().into(), Value::from(layer.argument()), flags.into()])?;
        } else {
            vm.push(layer.argument().map_or(layer.name(), |argument| format!("{}({argument})", layer.name()).into()));
            vm.list(layer.utf8.then_some("utf8"))?;
        }
    }
    Ok(LIST)
}
