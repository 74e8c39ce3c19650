//! The `builtin` namespace. See `perldoc builtin`.

use keshi_runtime::{Value, flag};
use keshi_vm::{Arguments, Category, Context, LIST, Result, Vm};

/// A function of exactly one argument.
macro_rules! unary {
    ($name:literal, |$vm:pat_param, $value:ident| $result:expr) => {
        (concat!($name, " $"), |vm, arguments, _| {
            vm.check_usage(arguments, 1..=1, concat!("builtin::", $name, "(arg)"))?;
            let ($vm, $value) = (vm, &arguments[0]);
            Ok($result.into())
        })
    };
}

pub(super) fn register(vm: &mut Vm) {
    let constants =
        [("true", Value::True), ("false", Value::False), ("inf", f64::INFINITY.into()), ("nan", f64::NAN.into())];
    for (name, value) in constants {
        vm.define_constant(&format!("builtin::{name}"), value);
    }
    vm.define_natives(
        "builtin",
        &[
            unary!("blessed", |_, value| value.referent().and_then(|it| it.class()).map(|class| class.name.clone())),
            unary!("refaddr", |_, value| value.referent().map(|object| object.address())),
            unary!("reftype", |vm, value| value.reference_type().map(|name| vm.intern(name.as_bytes()))),
            unary!("ceil", |vm, value| vm.to_float(value)?.ceil()),
            unary!("floor", |vm, value| vm.to_float(value)?.floor()),
            unary!("is_bool", |_, value| matches!(value, Value::True | Value::False)),
            unary!("is_tainted", |_, value| value.is_tainted()),
            unary!("stringify", |vm, value| vm.to_str(value)?),
            unary!("created_as_number", |_, value| value.is_number()),
            unary!("created_as_string", |_, value| value.as_str().is_some() || matches!(value, Value::Rich(_))),
            unary!("trim", |vm, value| trim(vm, value)?),
            unary!("load_module", |vm, value| load_module(vm, value)?),
            ("indexed @", indexed),
            ("export_lexically", export_lexically),
            ("import", import),
        ],
    );
    vm.define_aliasing_natives(
        "builtin",
        &[
            unary!("weaken", |vm, value| set_weak(vm, value, true)?),
            unary!("unweaken", |vm, value| set_weak(vm, value, false)?),
            unary!("is_weak", |_, value| matches!(value, Value::Cell(cell) if cell.has(flag::WEAK))),
        ],
    );
}

fn trim(vm: &mut Vm, value: &Value) -> Result<Value> {
    let text = vm.to_str(value)?;
    let is_space = |code: &u32| char::from_u32(*code).is_some_and(char::is_whitespace);
    let start = text.chars().take_while(is_space).count();
    let end = text.chars().enumerate().filter(|(_, code)| !is_space(code)).last().map_or(start, |(at, _)| at + 1);
    Ok(text.slice(text.byte_offset(start), text.byte_offset(end)).into())
}

fn set_weak(vm: &mut Vm, value: &Value, is_weak: bool) -> Result<Value> {
    let Value::Cell(cell) = value else { return Ok(LIST) };
    match cell.get() {
        Value::Undef => return Ok(LIST),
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
    Ok(LIST)
}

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

fn indexed(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    match context {
        Context::List => vm.list(arguments.iter().enumerate().flat_map(|(index, value)| [index.into(), value.clone()])),
        Context::Void => vm.warn(Category::Void, "Useless use of builtin::indexed in void context").map(|()| LIST),
        Context::Scalar => {
            vm.warn(Category::Scalar, "Useless use of builtin::indexed in scalar context; use 2 * scalar(@_) instead")?;
            Ok((2 * arguments.len()).into())
        }
    }
}

fn export_lexically(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if arguments.len() % 2 == 1 {
        return Err(vm.error("Odd number of elements in export_lexically"));
    }
    for pair in arguments.chunks(2) {
        let name = vm.to_text(&pair[0])?;
        vm.export_lexically(&name, pair[1].clone())?;
    }
    Ok(LIST)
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

fn import(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    for request in arguments.rest(1) {
        let request = vm.to_text(request)?;
        let names = if let Some(version) = request.strip_prefix(':') { bundle(vm, version)? } else { &request };
        for name in names.split_whitespace() {
            let code =
                vm.find_glob(&format!("builtin::{name}")).and_then(|glob| glob.code()).filter(|_| name != "import");
            let code = code.ok_or_else(|| vm.error(format!("'{name}' is not recognised as a builtin function")))?;
            vm.export_lexically(name, code.into())?;
        }
    }
    Ok(LIST)
}
