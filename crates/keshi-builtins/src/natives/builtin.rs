//! The `builtin` namespace. See `perldoc builtin`.

use keshi_runtime::{Str, Value, flag, utf8};
use keshi_vm::native::Rest;
use keshi_vm::{Category, Context, LIST, Result, Vm, native};

pub(super) fn register(vm: &mut Vm) {
    let constants =
        [("true", Value::True), ("false", Value::False), ("inf", f64::INFINITY.into()), ("nan", f64::NAN.into())];
    for (name, value) in constants {
        vm.define_constant(&format!("builtin::{name}"), value);
    }
    vm.define_subs(
        "builtin",
        &[
            BLESSED,
            REFADDR,
            REFTYPE,
            CEIL,
            FLOOR,
            IS_BOOL,
            IS_TAINTED,
            STRINGIFY,
            CREATED_AS_NUMBER,
            CREATED_AS_STRING,
            TRIM,
            LOAD_MODULE,
            INDEXED,
            EXPORT_LEXICALLY,
            IMPORT,
            WEAKEN,
            UNWEAKEN,
            IS_WEAK,
        ],
    );
}

#[native(proto = "$", usage = "builtin::blessed(arg)", shortcut = |_, arguments| of_only(arguments, blessed))]
fn blessed(reference: &Value) -> Option<Str> {
    reference.referent().and_then(|it| it.class()).map(|class| class.name.clone())
}

#[native(proto = "$", usage = "builtin::refaddr(arg)", shortcut = |_, arguments| of_only(arguments, refaddr))]
fn refaddr(reference: &Value) -> Option<usize> {
    reference.referent().map(|object| object.address())
}

/// The shortcut of a function that only looks at its one argument.
#[inline(always)]
fn of_only<T: Into<Value>>(arguments: &[Value], function: impl Fn(&Value) -> Option<T>) -> Option<Value> {
    let [only] = arguments else { return None };
    Some(function(only).map_or(Value::Undef, T::into))
}

#[native(proto = "$", usage = "builtin::reftype(arg)")]
fn reftype(vm: &mut Vm, reference: &Value) -> Option<Str> {
    reference.reference_type().map(|name| vm.intern(name.as_bytes()))
}

#[native(proto = "$", usage = "builtin::ceil(arg)")]
fn ceil(number: f64) -> f64 {
    number.ceil()
}

#[native(proto = "$", usage = "builtin::floor(arg)")]
fn floor(number: f64) -> f64 {
    number.floor()
}

#[native(proto = "$", usage = "builtin::is_bool(arg)")]
fn is_bool(value: &Value) -> bool {
    matches!(value, Value::True | Value::False)
}

#[native(proto = "$", usage = "builtin::is_tainted(arg)")]
fn is_tainted(value: &Value) -> bool {
    value.is_tainted()
}

#[native(proto = "$", usage = "builtin::stringify(arg)")]
fn stringify(text: Str) -> Str {
    text
}

#[native(proto = "$", usage = "builtin::created_as_number(arg)")]
fn created_as_number(value: &Value) -> bool {
    value.is_number() || value.as_input().is_some_and(|input| input.peek().is_number())
}

#[native(proto = "$", usage = "builtin::created_as_string(arg)")]
fn created_as_string(value: &Value) -> bool {
    value.as_str().is_some() || matches!(value, Value::Rich(_)) && !created_as_number(value)
}

#[native(proto = "$", usage = "builtin::trim(arg)")]
fn trim(text: Str) -> Str {
    // The length of the space beyond ASCII that starts at a byte.
    let bytes = text.bytes();
    let wide_space = |at: usize| {
        let (code, length) = if text.is_utf8() { utf8::decode(&bytes[at..])? } else { (bytes[at].into(), 1) };
        char::from_u32(code.try_into().ok()?)?.is_whitespace().then_some(length)
    };
    let (mut start, mut end) = (0, bytes.len());
    while start < end {
        start += match bytes[start] {
            b' ' | b'\t'..=b'\r' => 1,
            0x80.. if let Some(length) = wide_space(start) => length,
            _ => break,
        };
    }
    while start < end {
        end = match bytes[end - 1] {
            b' ' | b'\t'..=b'\r' => end - 1,
            0x80..
                if let Some(last) = (start..end).rfind(|&at| !text.is_utf8() || !utf8::is_continuation(bytes[at]))
                    && wide_space(last) == Some(end - last) =>
            {
                last
            }
            _ => break,
        };
    }
    if end - start == text.len() { text } else { text.slice(start, end) }
}

#[native(proto = "$", usage = "builtin::weaken(arg)", aliases)]
fn weaken(vm: &mut Vm, reference: &Value) -> Result<()> {
    set_strength(vm, reference, Strength::Weak)
}

#[native(proto = "$", usage = "builtin::unweaken(arg)", aliases)]
fn unweaken(vm: &mut Vm, reference: &Value) -> Result<()> {
    set_strength(vm, reference, Strength::Strong)
}

#[native(proto = "$", usage = "builtin::is_weak(arg)", aliases)]
fn is_weak(reference: &Value) -> bool {
    matches!(reference, Value::Cell(cell) if cell.has(flag::WEAK))
}

#[derive(PartialEq)]
enum Strength {
    Weak,
    Strong,
}

fn set_strength(vm: &mut Vm, value: &Value, strength: Strength) -> Result<()> {
    let is_weak = strength == Strength::Weak;
    let Value::Cell(cell) = value else { return Ok(()) };
    match cell.get() {
        Value::Undef => return Ok(()),
        value if !value.is_reference() => {
            return Err(vm.error(format!("Can't {}weaken a nonreference", if is_weak { "" } else { "un" })));
        }
        _ => {}
    }
    if cell.has(flag::WEAK) == is_weak {
        vm.warn(Category::Misc, if is_weak { "Reference is already weak" } else { "Reference is not weak" })?;
    } else if cell.has(flag::READ_ONLY) {
        return Err(vm.read_only());
    } else if is_weak {
        cell.weaken();
    } else {
        cell.unweaken();
    }
    Ok(())
}

#[native(proto = "$", usage = "builtin::load_module(arg)")]
fn load_module(vm: &mut Vm, name: &Value) -> Result<Value> {
    if !name.is_defined() || name.is_reference() {
        return Err(vm.error("Usage: builtin::load_module(defined string)"));
    }
    let module = vm.to_text(name)?;
    if module.is_empty() {
        return Err(vm.error("Bareword in require maps to empty filename"));
    } else if module.starts_with("::") {
        return Err(vm.error(format!("Bareword in require must not start with a double-colon: \"{module}\"\n")));
    } else if module.starts_with(['.', '/']) {
        return Err(vm.error(format!("Bareword in require maps to disallowed filename \"{module}.pm\"")));
    } else if let Some(part) = ["/.", "\0"].into_iter().find(|part| module.replace("::", "/").contains(part)) {
        return Err(vm.error(format!("Bareword in require contains \"{}\"", part.escape_debug())));
    }
    let path = module.replace("::", "/") + ".pm";
    vm.require_file(path.into()).map(|_| name.clone())
}

#[native(proto = "@")]
fn indexed(vm: &mut Vm, context: Context, items: Rest<'_>) -> Result<Value> {
    match context {
        Context::List => vm.list(items.iter().enumerate().flat_map(|(index, value)| [index.into(), value.clone()])),
        Context::Void => vm.warn(Category::Void, "Useless use of builtin::indexed in void context").map(|()| LIST),
        Context::Scalar => {
            vm.warn(Category::Scalar, "Useless use of builtin::indexed in scalar context; use 2 * scalar(@_) instead")?;
            Ok((2 * items.len()).into())
        }
    }
}

#[native]
fn export_lexically(vm: &mut Vm, pairs: Rest<'_>) -> Result<()> {
    if pairs.len() % 2 == 1 {
        return Err(vm.error("Odd number of elements in export_lexically"));
    }
    for pair in pairs.chunks(2) {
        let name = vm.to_text(&pair[0])?;
        vm.export_lexically(&name, pair[1].clone())?;
    }
    Ok(())
}

/// The functions of a version such as `5.40`.
fn bundle(vm: &mut Vm, version: &str) -> Result<&'static str> {
    let number = |part: &str| part.parse::<u8>().ok().filter(|_| !part.starts_with('+'));
    let parts: Option<Vec<_>> = version.split('.').map(number).collect();
    let Some(&[major, minor] | &[major, minor, _]) = parts.as_deref() else {
        return Err(vm.error(format!("Invalid version bundle \":{}\"", version.replace('\0', "\\0"))));
    };
    let newest = keshi_syntax::version::MINOR;
    if (major, minor.into()) > (5, newest) {
        let message = format!("Builtin version bundle \"{version}\" is not supported by Perl 5.{newest}.0");
        return Err(vm.error(format!("{message} (maximum supported bundle is \"5.{newest}\")")));
    }
    Ok(if (major, minor) < (5, 39) { "" } else { keshi_ops::BUNDLE })
}

#[native]
fn import(vm: &mut Vm, _class: &Value, requests: Rest<'_>) -> Result<()> {
    for request in requests {
        let request = vm.to_text(request)?;
        let names = if let Some(version) = request.strip_prefix(':') { bundle(vm, version)? } else { &request };
        for name in names.split_whitespace() {
            let code =
                vm.find_glob(&format!("builtin::{name}")).and_then(|glob| glob.code()).filter(|_| name != "import");
            let code = code.ok_or_else(|| vm.error(format!("'{name}' is not recognised as a builtin function")))?;
            vm.export_lexically(name, code.into())?;
        }
    }
    Ok(())
}
