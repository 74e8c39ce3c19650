//! The native half of Moose: the readers of its metaobjects, and a few questions about subs and globs.

use keshi_runtime::{Hash, Ptr, Str, Value};
use keshi_vm::native::{Given, List, Rest};
use keshi_vm::{Context, Result, Vm, native};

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
        vm.define_family(&format!("Class::MOP::{class}"), &READ, [(name, Reader { name, key })]);
    }
    vm.define_subs("Class::MOP", &[GET_CODE_INFO]);
    vm.define_subs("Class::MOP::Mixin::HasMethods", &[METHOD_MAP]);
    vm.define_subs("Moose::Exporter", &[FLAG_AS_REEXPORT, IS_REEXPORT]);
    vm.define_subs("Moose::Util::TypeConstraints::Builtins", &[IS_REGEXP]);
    vm.define_subs("Moose::Meta::Role::Application::ToInstance", &[RESET_OVERLOADING]);
    Ok(())
}

#[native(proto = "$")]
fn get_code_info(code: &Value) -> List<Vec<Str>> {
    let Value::CodeRef(code) = code else { return List(Vec::new()) };
    List(vec![code.description().package.clone(), code.description().name.clone()])
}

#[native(name = "_flag_as_reexport")]
fn flag_as_reexport(vm: &mut Vm, glob: &Value) -> Result<()> {
    let glob = vm.to_glob(glob)?;
    vm.glob(REEXPORTS).hash().insert(&glob.full_name().into(), glob.code().into());
    Ok(())
}

#[native(name = "_export_is_flagged")]
fn is_reexport(vm: &mut Vm, glob: &Value) -> Result<bool> {
    let glob = vm.to_glob(glob)?;
    let flagged = vm.glob(REEXPORTS).hash().get_named(&glob.full_name());
    Ok(matches!(flagged, Some(Value::CodeRef(code)) if Some(&code) == glob.code().as_ref()))
}

#[native(name = "_RegexpRef")]
fn is_regexp(vm: &mut Vm, Given(value): Given<Value>) -> Result<bool> {
    let value = value.map_or_else(|| vm.get_scalar(&vm.globs.topic.scalar()), Ok)?;
    Ok(value.reference_type() == Some("REGEXP"))
}

/// Overloading belongs to the class here, so the other references to a reblessed object need no change.
#[native(name = "_reset_amagic")]
fn reset_overloading() {}

struct Reader {
    name: &'static str,
    key: Str,
}

keshi_runtime::holders! { Reader {} }

#[native]
fn read(vm: &mut Vm, #[shared] Reader { name, key }: &Reader, arguments: Rest<'_>) -> Result<Value> {
    match arguments {
        [Value::HashRef(fields)] => vm.hash_fetch(fields, key),
        [other] if other.is_reference() => Err(vm.error("object is not a hashref")),
        [_] => Err(vm.error(format!("can't call {name} as a class method"))),
        _ => Err(vm.error("expected exactly one argument")),
    }
}

/// The cache of a package's method objects, less those whose subs have been replaced.
#[native(name = "_method_map")]
fn method_map(vm: &mut Vm, fields: Ptr<Hash>) -> Result<Ptr<Hash>> {
    let Some(package) = vm.find_package(&fields.get_named("package").unwrap_or_default().plain_str().text()) else {
        return Ok(Hash::new());
    };
    let methods = if let Some(Value::HashRef(methods)) = fields.get_named("methods") { methods } else { Hash::new() };
    vm.hash_store(&fields, &"methods".into(), methods.clone().into())?;
    let generation = vm.world.revision.get();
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
    Ok(methods)
}
