//! The native half of Moose: the readers of its metaobjects, and a few questions about subs and globs.

use keshi_runtime::{Hash, Str, Value};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};

/// Classes under `Class::MOP`, and their readers. One whose key has another name is `READER=KEY`.
const READERS: [(&str, &str); 10] = [
    ("Attribute", "associated_class associated_methods"),
    ("Class", "constructor_class constructor_name destructor_class immutable_trait instance_metaclass"),
    ("Instance", "associated_metaclass"),
    ("Method", "body name package_name"),
    ("Method::Generated", "definition_context is_inline"),
    ("Method::Inlined", "_expected_method_class"),
    (
        "Mixin::AttributeCore",
        "accessor builder clearer definition_context init_arg initializer insertion_order name predicate reader writer",
    ),
    ("Mixin::HasAttributes", "_attribute_map=attributes attribute_metaclass"),
    ("Mixin::HasMethods", "method_metaclass wrapped_method_metaclass"),
    ("Package", "name=package"),
];

/// Holds the sub that each re-exported glob was given. A glob that has since been given another is no re-export.
const REEXPORTS: &str = "Moose::Exporter::_reexports";

pub fn install(vm: &mut Vm) -> Result<()> {
    for (class, reader) in
        READERS.iter().flat_map(|(class, readers)| readers.split(' ').map(move |reader| (class, reader)))
    {
        let (name, key) = reader.split_once('=').unwrap_or((reader, reader));
        let key = vm.intern(key.as_bytes());
        crate::define_closure(vm, &format!("Class::MOP::{class}::{name}"), move |vm, arguments, _| {
            read(vm, arguments, name, &key)
        });
    }
    vm.define_natives(
        "Class::MOP",
        &[("get_code_info $", |vm, arguments, _| {
            let Value::CodeRef(code) = arguments.at(0) else { return Ok(LIST) };
            vm.list([code.description().package.clone(), code.description().name.clone()])
        })],
    );
    vm.define_natives("Class::MOP::Mixin::HasMethods", &[("_method_map", method_map)]);
    vm.define_natives("Moose::Exporter", &[
        ("_flag_as_reexport", |vm, arguments, _| {
            let glob = vm.to_glob(arguments.at(0))?;
            vm.glob(REEXPORTS).hash().insert(&glob.full_name().into(), glob.code().into());
            Ok(LIST)
        }),
        ("_export_is_flagged", |vm, arguments, _| {
            let glob = vm.to_glob(arguments.at(0))?;
            Ok(matches!(vm.glob(REEXPORTS).hash().get_named(&glob.full_name()), Some(Value::CodeRef(code)) if Some(&code) == glob.code().as_ref()).into())
        }),
    ]);
    vm.define_natives(
        "Moose::Util::TypeConstraints::Builtins",
        &[("_RegexpRef", |vm, arguments, _| {
            let value = arguments.first().cloned().map_or_else(|| vm.get_scalar(&vm.globs.topic.scalar()), Ok)?;
            Ok((value.reference_type() == Some("REGEXP")).into())
        })],
    );
    // Overloading belongs to the class here, so the other references to a reblessed object need no change.
    vm.define_natives("Moose::Meta::Role::Application::ToInstance", &[("_reset_amagic", |_, _, _| Ok(LIST))]);
    Ok(())
}

fn read(vm: &mut Vm, arguments: &[Value], name: &str, key: &Str) -> Result<Value> {
    match arguments {
        [Value::HashRef(fields)] => vm.hash_fetch(fields, key),
        [other] if other.is_reference() => Err(vm.error("object is not a hashref")),
        [_] => Err(vm.error(format!("can't call {name} as a class method"))),
        _ => Err(vm.error("expected exactly one argument")),
    }
}

/// The cache of a package's method objects, less those whose subs have been replaced.
fn method_map(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let fields = vm.to_hash(arguments.at(0))?;
    let Some(package) = vm.find_package(&fields.get_named("package").unwrap_or_default().plain_str().text()) else {
        return Ok(Hash::new().into());
    };
    let methods = if let Some(Value::HashRef(methods)) = fields.get_named("methods") { methods } else { Hash::new() };
    vm.hash_store(&fields, &"methods".into(), methods.clone().into())?;
    let generation = vm.world.generation.get();
    if fields.get_named("_package_cache_flag").is_none_or(|flag| flag.plain_number().to_unsigned() != generation) {
        for (name, method) in vm.hash_entries(&methods)? {
            let body = if let Value::HashRef(_) = method {
                vm.call_method("body", &[method], Context::Scalar)?
            } else {
                method
            };
            let current = vm.find_glob_in(&package, &name.text()).and_then(|glob| glob.code());
            if body.referent().is_some_and(|body| current.is_none_or(|current| current.address() != body.address())) {
                methods.remove(&name);
            }
        }
        vm.hash_store(&fields, &"_package_cache_flag".into(), generation.into())?;
    }
    Ok(methods.into())
}
