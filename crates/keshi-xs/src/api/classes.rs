//! Objects, methods and overloading.

use super::globs::package_of;
use super::prelude::*;
use keshi_runtime::{Array, Package};
use std::rc::Rc;

const SUPER: u32 = 0x1000;

pub fn sv_bless(perl: &Perl, sv: Sv, stash: Hv) -> Result<Sv> {
    let (reference, class) = (sv.fetch(perl)?, package_of(perl, stash)?);
    match reference.referent() {
        Some(object) if !object.has(flag::READ_ONLY) && class.cache.borrow().blessing.is_some() => {
            perl.ask(|vm| vm.bless(&reference, &class))
        }
        _ => perl.run(|vm| vm.bless(&reference, &class)),
    }
    .map(|()| sv)
}

/// `SvSTASH`.
pub fn keshi_stash_of(_current: &Perl, sv: ConstSv) -> Option<Hv> {
    sv.class().map(|class| Hv::of(&class.stash))
}

/// `SvSTASH_set` and `SvOBJECT_off`.
pub fn keshi_set_stash(current: &Perl, sv: Sv, stash: Option<Hv>) -> Result<()> {
    let Some(stash) = stash else {
        sv.remove_class();
        return Ok(());
    };
    let class = package_of(current, stash)?;
    current.run(|vm| vm.bless(&sv.reference(), &class))
}

pub fn sv_reftype(perl: &Perl, sv: ConstSv, prefers_class: c_int) -> Chars {
    if let Some(class) = sv.class().filter(|_| prefers_class != 0) {
        return Chars::of(perl.name_chars(&class.name));
    }
    sv.value();
    let kind = sv.reference().reference_type().unwrap_or_default();
    let kinds =
        [c"SCALAR", c"ARRAY", c"HASH", c"CODE", c"REF", c"GLOB", c"LVALUE", c"REGEXP", c"VSTRING", c"IO", c"FORMAT"];
    Chars::fixed(kinds.into_iter().find(|name| name.to_bytes() == kind.as_bytes()).unwrap_or(c"OBJECT"))
}

pub fn sv_derived_from_pvn(perl: &Perl, sv: Sv, name: Chars, length: usize, flags: u32) -> Result<bool> {
    let value = sv.fetch(perl)?;
    let class = value.referent().and_then(|object| object.class());
    let is_own = class.as_ref().is_some_and(|class| !class.name.is_utf8() && class.name.has_bytes(name.bytes(length)));
    if is_own || value.reference_type().is_some_and(|kind| kind.as_bytes() == name.bytes(length)) {
        return Ok(true);
    }
    if value.is_reference() && class.is_none() {
        return Ok(false);
    }
    let name = name.text(length, flags);
    perl.run(|vm| {
        let class = class.or_else(|| vm.find_package(&value.plain_str().text()).filter(|_| value.is_defined()));
        let universal = vm.package("UNIVERSAL");
        Ok(class.map_or(Ok(false), |class| vm.inherits(&class, &name))? || vm.inherits(&universal, &name)?)
    })
}

fn find(vm: &mut Vm, class: &Package, name: &str, skip: usize) -> Result<Option<Gv>> {
    if skip == 0 && vm.find_method(class, name)?.is_none() {
        return Ok(None);
    }
    Ok(vm.find_method_glob(class, name, skip)?.map(|glob| Gv::of(&glob)))
}

fn class_or_universal(perl: &Perl, stash: Option<Hv>) -> Result<Rc<Package>> {
    stash.map_or_else(|| Ok(perl.ask(|vm| vm.package("UNIVERSAL"))), |stash| package_of(perl, stash))
}

pub fn gv_fetchmeth_pvn(
    perl: &Perl,
    stash: Option<Hv>,
    name: Chars,
    length: usize,
    _level: i32,
    flags: u32,
) -> Result<Option<Gv>> {
    let (class, name) = (class_or_universal(perl, stash)?, name.text(length, flags));
    perl.run(|vm| find(vm, &class, &name.text(), (flags & SUPER != 0).into()))
}

pub fn gv_autoload_pvn(perl: &Perl, stash: Option<Hv>, name: Chars, length: usize, flags: u32) -> Result<Option<Gv>> {
    let (class, name) = (class_or_universal(perl, stash)?, name.text(length, flags));
    perl.run(|vm| {
        let found = find(vm, &class, "AUTOLOAD", (flags & SUPER != 0).into())?.filter(|_| name.bytes() != b"AUTOLOAD");
        let Some(code) = found.and_then(|gv| gv.glob().code()).filter(|code| code.is_defined()) else {
            return Ok(None);
        };
        vm.set_autoload_name(&code, format!("{}::{name}", class.name)).map(|()| found)
    })
}

pub fn mro_get_linear_isa(perl: &Perl, stash: Hv) -> Result<Av> {
    let class = package_of(perl, stash)?;
    let order = perl.run(|vm| vm.linearization(&class))?;
    let proxy = &Annex::reach(&stash).proxy;
    let is_current = |old: &Array| old.to_vec().iter().map(Value::plain_str).eq(order.iter().cloned());
    let array = match proxy.take() {
        Value::ArrayRef(old) if is_current(&old) => old,
        _ => Array::from_values(order.iter().cloned().map(Value::from)),
    };
    proxy.replace(array.clone().into());
    Ok(Av::of(&array))
}

pub fn mro_method_changed_in(perl: &Perl, _stash: Hv) {
    perl.ask(Vm::forget_methods);
}

/// `SvAMAGIC`.
pub fn keshi_is_overloaded(current: &Perl, sv: ConstSv) -> bool {
    let value = sv.value();
    value.is_blessed() && current.ask(|vm| vm.is_overloaded(&value))
}

/// The result of an operator's method, as a mortal, or null if neither operand has one.
pub fn keshi_overload(perl: &Perl, operator: Chars, left: Sv, right: Option<Sv>, assigns: bool) -> Result<Option<Sv>> {
    let operator = String::from_utf8_lossy(operator.until_nul().unwrap_or_default());
    let (left, right) = (left.value(), right.map(Sv::value));
    let result = perl.run(|vm| match (&*operator, &right) {
        (_, Some(right)) => {
            vm.overloaded_binary(&operator, &left, right, keshi_vm::OperatorForm::assignment_if(assigns))
        }
        _ if !vm.is_overloaded(&left) => Ok(None),
        ("\"\"" | "0+" | "bool", _) => vm.overloaded_conversion(&operator, &left),
        ("${}" | "@{}" | "%{}" | "&{}" | "*{}" | "qr", _) => {
            vm.overloaded_call(&operator, &left, Value::Undef, Context::Scalar)
        }
        _ => vm.overloaded_unary(&operator, &left),
    })?;
    Ok(result.map(|result| perl.mortal(result)))
}
