//! The run-time half of the `class` feature. An object is an opaque array of references to its fields.

use crate::base::{Body, Category, Context, Place, Result, Unit, Vm};
use keshi_runtime::{Array, Code, Hash, Package, Ptr, Scalar, Str, Value, flag};
use keshi_runtime::{Packer, Unpacker};
use keshi_syntax::host::ClassEvent;
use keshi_syntax::tree::{LogicalOp, Sigil};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A class's fields and `ADJUST` blocks, after those of its parent.
#[derive(Default)]
struct Definition {
    fields: RefCell<Vec<Rc<Field>>>,
    adjust_blocks: RefCell<Vec<Ptr<Code>>>,
    is_complete: Cell<bool>,
}

struct Field {
    class: Str,
    sigil: Sigil,
    parameter: Option<Str>,
    default: Option<(Option<LogicalOp>, Ptr<Code>)>,
}

keshi_runtime::travellers! { Definition { fields, adjust_blocks, is_complete } }

impl keshi_runtime::Holder for Field {
    fn visit(&self, walk: &mut keshi_runtime::Walk) {
        self.default.iter().for_each(|(_, code)| code.visit(walk));
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.class);
        packer.put(&self.parameter);
        packer.list(self.default.iter().map(|default| &default.1));
        packer.plain((self.sigil, self.default.as_ref().and_then(|default| default.0)));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let (class, parameter, code) = (unpacker.take()?, unpacker.take()?, unpacker.take::<Option<_>>()?);
        let (sigil, operator) = unpacker.plain()?;
        Some(Field { class, sigil, parameter, default: code.map(|code| (operator, code)) })
    }
}

fn definition(package: &Package) -> Option<Rc<Definition>> {
    keshi_runtime::downcast(package.definition.borrow().clone()?)
}

impl Vm {
    pub(crate) fn define_class(&mut self, name: &str, event: ClassEvent, unit: &Rc<Unit>) -> Result<u32> {
        let package = self.package(name);
        let class = definition(&package).unwrap_or_default();
        match event {
            ClassEvent::Open { parent } => {
                if definition(&package).is_some() {
                    return Err(self.error(format!("Cannot reopen existing class \"{name}\"")));
                }
                if !self.glob_in(&package, "ISA").array().is_empty() {
                    return Err(self.error(format!("Cannot create class {name} as it already has a non-empty @ISA")));
                }
                if let Some((parent, version)) = parent {
                    self.inherit_class(&package, &class, &parent, version.as_deref())?;
                }
                self.glob_in(&package, "ISA").array().set_flag(flag::READ_ONLY);
                package.definition.replace(Some(class.clone()));
                let body = Body::native(package, |vm, arguments, _, package| vm.construct(package, arguments));
                self.define(&format!("{name}::new"), None, body);
            }
            ClassEvent::Field(field) => {
                let parameter = field.parameter.as_deref().map(Str::from);
                if let Some(parameter) = &parameter
                    && class.fields.borrow().iter().any(|other| other.parameter.as_ref() == Some(parameter))
                {
                    return Err(self.error(format!(
                        "Cannot assign :param({parameter}) to field {} because that name is already in use",
                        field.name
                    )));
                }
                let default = field.default.map(|(operator, sub)| (operator, self.instantiate(sub, unit)));
                class.fields.borrow_mut().push(Rc::new(Field {
                    class: package.name.clone(),
                    sigil: field.sigil,
                    parameter,
                    default,
                }));
            }
            ClassEvent::Adjust(block) => class.adjust_blocks.borrow_mut().push(self.instantiate(block, unit)),
            ClassEvent::Close => class.is_complete.set(true),
        }
        Ok(class.fields.borrow().len() as u32)
    }

    fn inherit_class(
        &mut self,
        package: &Package,
        class: &Definition,
        parent: &str,
        version: Option<&str>,
    ) -> Result<()> {
        if self.find_package(parent).is_none_or(|known| definition(&known).is_none()) {
            self.load_module(parent)?;
        }
        let Some(inherited) = definition(&self.package(parent)) else {
            return Err(self.error(format!(":isa attribute requires a class but \"{parent}\" is not one")));
        };
        if !inherited.is_complete.get() {
            return Err(self.error(format!("Cannot inherit from incomplete class \"{parent}\"")));
        }
        if let Some(version) = version {
            self.call_method("VERSION", &[parent.into(), version.into()], Context::Void)?;
        }
        class.fields.replace(inherited.fields.borrow().clone());
        class.adjust_blocks.replace(inherited.adjust_blocks.borrow().clone());
        let parents = self.glob_in(package, "ISA").array();
        self.array_push(&parents, &[parent.into()])
    }

    fn construct(&mut self, package: &Rc<Package>, arguments: &[Value]) -> Result<Value> {
        let name = &package.name;
        let Some(class) = definition(package).filter(|class| class.is_complete.get()) else {
            return Err(self.error(format!("Cannot create an object of incomplete class \"{name}\"")));
        };
        let pairs = arguments.get(1..).unwrap_or_default();
        if pairs.len() % 2 == 1 {
            self.warn_by_default(Category::Misc, format!("Odd number of arguments passed to \"{name}\" constructor"))?;
        }
        let given = Hash::new();
        given.reserve(pairs.len().div_ceil(2));
        for pair in pairs.chunks(2) {
            given.insert(&self.to_str(&pair[0])?, pair.get(1).cloned().unwrap_or_default());
        }
        let fields = Array::with_capacity(class.fields.borrow().len());
        fields.set_flag(flag::INSTANCE);
        let object = [Value::from(fields.clone())];
        self.bless(&object[0], package)?;
        // No `last` or `goto` gets past this frame.
        self.with_frame(self.place().clone(), None, Context::Void, |vm| {
            for field in class.fields.borrow().iter() {
                let value = field.parameter.as_ref().and_then(|parameter| given.remove(parameter));
                fields.push(vm.initial_field(field, value, &object)?);
            }
            class.adjust_blocks.borrow().iter().try_for_each(|block| vm.call(block, &object, Context::Void).map(drop))
        })?;
        if !given.is_empty() {
            let mut unknown: Vec<String> = given.iter().map(|(key, _)| key.to_string()).collect();
            unknown.sort();
            return Err(
                self.error(format!("Unrecognized parameters for \"{name}\" constructor: {}", unknown.join(", ")))
            );
        }
        Ok(fields.into())
    }

    /// A reference to a new field.
    fn initial_field(&mut self, field: &Field, given: Option<Value>, object: &[Value]) -> Result<Value> {
        if field.sigil != Sigil::Scalar {
            let mut values = field.default.as_ref().map_or(Ok(Vec::new()), |(_, code)| self.call_list(code, object))?;
            if field.sigil == Sigil::Array {
                return Ok(Array::from_values(values).into());
            }
            let hash = Hash::new();
            if values.len() % 2 == 1
                && let Some((_, code)) = &field.default
                && let Some(Body::Perl(function)) = Body::of(code).as_deref()
            {
                let place = Place { site: function.sub.site.clone(), line: function.sub.line };
                self.with_frame(place, None, Context::Void, |vm| {
                    vm.warn(Category::Misc, "Odd number of elements in hash field initialization")
                })?;
                values.push(Value::Undef);
            }
            return self.hash_assign(&hash, &mut values).map(|()| hash.into());
        }
        let value = match (given, &field.default, &field.parameter) {
            (Some(value), Some((Some(LogicalOp::DefinedOr), _)), _) if value.is_defined() => value,
            (Some(value), Some((Some(LogicalOp::Or), _)), _) if self.is_true(&value)? => value,
            (Some(value), None | Some((None, _)), _) => value,
            (_, Some((_, code)), _) => self.call(code, object, Context::Scalar)?,
            (None, None, Some(parameter)) => {
                let class = &field.class;
                return Err(
                    self.error(format!("Required parameter '{parameter}' is missing for \"{class}\" constructor"))
                );
            }
            (None, None, None) => Value::Undef,
        };
        Ok(Value::ScalarRef(Scalar::new(value)))
    }
}

pub fn class_self(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (object, class, method) = (&arguments[0], arguments[1].plain_str(), &arguments[2]);
    let Some(actual) = object.referent().filter(|object| object.has(flag::INSTANCE)).and_then(|object| object.class())
    else {
        return Err(vm.error_at_call(format!("Cannot invoke method \"{}\" on a non-instance", method.plain_str())));
    };
    if actual.name != class && !vm.inherits(&actual, &class)? {
        return Err(
            vm.error_at_call(format!("Cannot invoke a method of \"{class}\" on an instance of \"{}\"", actual.name))
        );
    }
    Ok(object.clone())
}

pub fn class_name(_: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(arguments[0].referent().and_then(|object| object.class()).map(|class| class.name.clone()).into())
}
