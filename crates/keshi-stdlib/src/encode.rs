//! The native half of Encode: its conversion functions, and the methods of its encoding objects.

use keshi_runtime::encoding::{Encoding, Problem};
use keshi_runtime::{Scalar, Str, Value, flag};
use keshi_vm::{Arguments, Category, Context, LIST, Result, Vm};

const DIE_ON_ERR: i64 = 1;
const WARN_ON_ERR: i64 = 2;
const RETURN_ON_ERR: i64 = 4;
const LEAVE_SRC: i64 = 8;
const ONLY_PRAGMA_WARNINGS: i64 = 0x10;
const PERLQQ: i64 = 0x100;
const HTMLCREF: i64 = 0x200;
const XMLCREF: i64 = 0x400;
const STOP_AT_PARTIAL: i64 = 0x800;

pub fn install(vm: &mut Vm) -> Result<()> {
    let constants = [
        ("DIE_ON_ERR", DIE_ON_ERR),
        ("WARN_ON_ERR", WARN_ON_ERR),
        ("RETURN_ON_ERR", RETURN_ON_ERR),
        ("LEAVE_SRC", LEAVE_SRC),
        ("ONLY_PRAGMA_WARNINGS", ONLY_PRAGMA_WARNINGS),
        ("PERLQQ", PERLQQ),
        ("HTMLCREF", HTMLCREF),
        ("XMLCREF", XMLCREF),
        ("STOP_AT_PARTIAL", STOP_AT_PARTIAL),
        ("FB_DEFAULT", 0),
        ("FB_CROAK", DIE_ON_ERR),
        ("FB_QUIET", RETURN_ON_ERR),
        ("FB_WARN", RETURN_ON_ERR | WARN_ON_ERR),
        ("FB_PERLQQ", PERLQQ | LEAVE_SRC),
        ("FB_HTMLCREF", HTMLCREF | LEAVE_SRC),
        ("FB_XMLCREF", XMLCREF | LEAVE_SRC),
    ];
    crate::define_constants(vm, "Encode", &constants);
    vm.define_aliasing_natives(
        "Encode",
        &[
            ("encode $$;$", |vm, arguments, _| by_name(vm, arguments, "encode")),
            ("str2bytes $$;$", |vm, arguments, _| by_name(vm, arguments, "encode")),
            ("decode $$;$", |vm, arguments, _| by_name(vm, arguments, "decode")),
            ("bytes2str $$;$", |vm, arguments, _| by_name(vm, arguments, "decode")),
            ("decode_utf8 $;$", |vm, arguments, _| by_name(vm, &[&["utf8".into()], arguments].concat(), "decode")),
            ("from_to $$$;$", from_to),
            ("_utf8_on $", |vm, arguments, _| set_flag(vm, arguments.at(0), true)),
            ("_utf8_off $", |vm, arguments, _| set_flag(vm, arguments.at(0), false)),
        ],
    );
    vm.define_natives(
        "Encode",
        &[
            ("encode_utf8 $", |vm, arguments, _| {
                let Some(text) = arguments.defined(0) else { return Ok(Value::Undef) };
                let mut text = vm.to_str(text)?;
                text.upgrade();
                text.set_utf8(false);
                Ok(text.into())
            }),
            ("is_utf8 $;$", |_, arguments, _| {
                let is_sound =
                    |text: &Str| !arguments.at(1).plain_truth() || keshi_runtime::utf8::is_valid(text.bytes());
                let text =
                    if let Value::Rich(rich) = arguments.at(0) { Some(&rich.text) } else { arguments.at(0).as_str() };
                Ok(text.is_some_and(|text| text.is_utf8() && is_sound(text)).into())
            }),
            ("onBOOT ", |vm, _, _| {
                define_encodings(vm, ["ascii", "ascii-ctrl", "cp1252", "iso-8859-1", "null"]).map(|()| LIST)
            }),
        ],
    );
    vm.define_natives(
        "Encode::XS",
        &[
            ("name", |vm, arguments, _| Ok(encoding_of(vm, arguments.at(0))?.name().into())),
            ("renew", |_, arguments, _| Ok(arguments.at(0).clone())),
            ("renewed", |_, _, _| Ok(0.into())),
            ("needs_lines", |_, _, _| Ok(Value::False)),
            ("perlio_ok", |_, _, _| Ok(Value::True)),
        ],
    );
    define_methods(vm, "Encode::XS");
    define_methods(vm, "Encode::utf8");
    Ok(())
}

pub fn install_unicode(vm: &mut Vm) -> Result<()> {
    define_methods(vm, "Encode::Unicode");
    Ok(())
}

/// For Encode::Byte, Encode::JP and the like: defines the encodings that Encode expects of the loading package.
pub fn install_tables(vm: &mut Vm) -> Result<()> {
    let (package, owners) = (vm.place().site.package.clone(), vm.glob("Encode::ExtModule").hash());
    let is_owned = |name: &&str| owners.get_named(name).is_some_and(|owner| owner.plain_str().text() == *package);
    define_encodings(vm, Encoding::table_names().filter(is_owned))
}

fn define_methods(vm: &mut Vm, class: &str) {
    vm.define_aliasing_natives(
        class,
        &[
            ("encode", |vm, arguments, _| convert(vm, arguments, encode)),
            ("decode", |vm, arguments, _| convert(vm, arguments, decode)),
        ],
    );
}

fn define_encodings(vm: &mut Vm, names: impl IntoIterator<Item = &'static str>) -> Result<()> {
    let define = vm.to_code(&"Encode::define_encoding".into())?;
    for name in names {
        let object = crate::blessed(vm, Value::ScalarRef(Scalar::new(name.into())), "Encode::XS")?;
        vm.call(&define, &[object, name.into()], Context::Void)?;
    }
    Ok(())
}

fn encoding_of(vm: &mut Vm, object: &Value) -> Result<Encoding> {
    let name = match vm.fetch(object)? {
        Value::ScalarRef(name) => name.get(),
        Value::HashRef(fields) => fields.get_named("Name").unwrap_or_default(),
        _ => Value::Undef,
    };
    Encoding::find(name.plain_str().bytes()).ok_or_else(|| vm.error("Not an XS version of Encode"))
}

fn find_object(vm: &mut Vm, name: &Value) -> Result<Value> {
    let name = vm.fetch(name)?;
    if !name.is_defined() {
        return Err(vm.error("Encoding name should not be undef"));
    }
    // The commonest name is an alias, which the library would look up in Perl on every call.
    let key = name
        .as_str()
        .map(|name| if name.bytes().eq_ignore_ascii_case(b"utf-8") { "utf-8-strict".into() } else { name.clone() });
    let object = match key.and_then(|key| vm.glob("Encode::Encoding").hash().get(&key)) {
        Some(object) => object,
        None => vm.call_method("getEncoding", &["Encode".into(), name.clone()], Context::Scalar)?,
    };
    if object.is_defined() { Ok(object) } else { Err(vm.error(format!("Unknown encoding '{}'", name.plain_str()))) }
}

/// The flags of a CHECK argument, and the sub that supplies substitutes, if it is one.
struct Check {
    flags: i64,
    fallback: Value,
}

impl Check {
    fn new(vm: &mut Vm, check: &Value) -> Result<Check> {
        Ok(match vm.fetch(check)? {
            fallback if fallback.is_reference() => Check { flags: PERLQQ | LEAVE_SRC, fallback },
            flags => Check { flags: flags.plain_number().clamped(), fallback: Value::Undef },
        })
    }

    fn changes_source(&self) -> bool {
        self.flags != 0 && self.flags & LEAVE_SRC == 0
    }

    /// Dies or warns as asked, and says whether to stop converting.
    fn complain(&self, vm: &mut Vm, message: impl FnOnce() -> String) -> Result<bool> {
        if self.flags & DIE_ON_ERR != 0 {
            return Err(vm.error(message()));
        } else if self.flags & WARN_ON_ERR != 0 && (self.flags & ONLY_PRAGMA_WARNINGS == 0 || vm.warns(Category::Utf8))
        {
            let message = message() + &vm.location();
            vm.emit_warning(message.into())?;
        }
        Ok(self.flags & RETURN_ON_ERR != 0)
    }

    fn ask(&self, vm: &mut Vm, codes: &[Value]) -> Result<Option<Str>> {
        let Value::CodeRef(fallback) = &self.fallback else { return Ok(None) };
        vm.call(fallback, codes, Context::Scalar).map(|text| Some(text.plain_str()))
    }
}

fn by_name(vm: &mut Vm, arguments: &[Value], method: &str) -> Result<Value> {
    let (object, check) = (find_object(vm, arguments.at(0))?, vm.fetch(arguments.at(2))?);
    let source = Scalar::new(vm.fetch(arguments.at(1))?);
    if !source.get().is_defined() {
        return Ok(Value::Undef);
    }
    let changes_source = Check::new(vm, &check)?.changes_source();
    let check = if check.is_defined() { check } else { Value::False };
    let result = vm.call_method(method, &[object, Value::Cell(source.clone()), check], Context::Scalar)?;
    if changes_source {
        store_rest(vm, arguments.at(1), source.get())?;
    }
    Ok(result)
}

fn store_rest(vm: &mut Vm, source: &Value, rest: Value) -> Result<()> {
    if matches!(source, Value::Cell(cell) if !cell.has(flag::READ_ONLY)) { vm.assign(source, rest) } else { Ok(()) }
}

fn from_to(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (from, to) = (find_object(vm, arguments.at(1))?, find_object(vm, arguments.at(2))?);
    let (octets, check) = (vm.fetch(arguments.at(0))?, vm.fetch(arguments.at(3))?);
    let text = Scalar::new(vm.call_method("decode", &[from, octets], Context::Scalar)?);
    let result = vm.call_method("encode", &[to, Value::Cell(text.clone()), check.clone()], Context::Scalar)?;
    let is_complete = !Check::new(vm, &check)?.changes_source() || text.get().plain_str().is_empty();
    let length = (is_complete && result.is_defined()).then(|| result.plain_str().len());
    vm.assign(arguments.at(0), result).map(|()| length.into())
}

fn set_flag(vm: &mut Vm, variable: &Value, utf8: bool) -> Result<Value> {
    let Some(mut text) = vm.fetch(variable)?.as_str().cloned() else { return Ok(Value::Undef) };
    let was_utf8 = text.is_utf8();
    text.set_utf8(utf8);
    store_rest(vm, variable, text.into())?;
    Ok(was_utf8.into())
}

/// Gives the result, and the part of the source that is left.
type Conversion = fn(&mut Vm, &Encoding, Str, &Check) -> Result<(Str, Str)>;

fn convert(vm: &mut Vm, arguments: &[Value], conversion: Conversion) -> Result<Value> {
    let (encoding, source, check) =
        (encoding_of(vm, arguments.at(0))?, vm.fetch(arguments.at(1))?, Check::new(vm, arguments.at(2))?);
    if !source.is_defined() {
        return Ok(Value::Undef);
    }
    let (is_tainted, source) = (source.is_tainted(), vm.to_str(&source)?);
    let (result, rest) = conversion(vm, &encoding, source, &check)?;
    if check.changes_source() {
        store_rest(vm, arguments.at(1), rest.into())?;
    }
    Ok(if is_tainted { vm.tainted(result.into()) } else { result.into() })
}

fn decode(vm: &mut Vm, named: &Encoding, mut source: Str, check: &Check) -> Result<(Str, Str)> {
    if !source.downgrade() {
        return Err(vm.error("Wide character"));
    }
    let (encoding, mark) = named.settle_byte_order(source.bytes());
    let (mut rest, mut output) = (&source.bytes()[mark..], Vec::with_capacity(source.len()));
    loop {
        let (used, problem) = encoding.decode(rest, &mut output);
        rest = &rest[used..];
        let bad = match problem {
            Some(Problem::Malformed(length)) => &rest[..length],
            // Encodings that work from a table drop an incomplete last character without a word.
            Some(Problem::Incomplete) if check.flags & STOP_AT_PARTIAL == 0 && encoding.is_unicode() => rest,
            Some(Problem::Incomplete) if encoding.is_wide() => &rest[..1],
            _ => break,
        };
        if encoding.is_wide() {
            // These go on whatever the check says, and leave only a last incomplete unit.
            let width = encoding.unit_width();
            let is_unpaired = bad.len() == 2 && rest.len() >= 4;
            check.complain(vm, || encoding.decoding_complaint(if is_unpaired { &rest[..4] } else { bad }))?;
            if bad.len() < width {
                break;
            }
            output.extend_from_slice("\u{fffd}".as_bytes());
            rest = &rest[bad.len() / width * width..];
            continue;
        }
        let spelled = |spell: fn(&u8) -> String| Str::from(bad.iter().map(spell).collect::<String>());
        if check.complain(vm, || encoding.decoding_complaint(bad))? {
            break;
        }
        let mut substitute = match check.ask(vm, &bad.iter().map(|&byte| i64::from(byte).into()).collect::<Vec<_>>())? {
            Some(text) => text,
            None if check.flags & HTMLCREF != 0 && encoding.is_unicode() => spelled(|byte| format!("&#{byte};")),
            None if check.flags & XMLCREF != 0 && encoding.is_unicode() => spelled(|byte| format!("&#x{byte:02X};")),
            None if check.flags & (PERLQQ | HTMLCREF | XMLCREF) != 0 => spelled(|byte| format!("\\x{byte:02X}")),
            None => "\u{fffd}".into(),
        };
        substitute.upgrade();
        output.extend_from_slice(substitute.bytes());
        rest = &rest[bad.len()..];
    }
    Ok((Str::new(&output, true), Str::from_bytes(rest)))
}

fn encode(vm: &mut Vm, named: &Encoding, mut source: Str, check: &Check) -> Result<(Str, Str)> {
    let leaves_bytes = !source.is_utf8() && named.is_unicode() && !named.is_wide();
    source.upgrade();
    let (encoding, mut rest) = (named.settle_byte_order(b"").0, source.bytes());
    let mut output = Vec::with_capacity(rest.len());
    output.extend_from_slice(named.byte_order_mark());
    loop {
        let (used, problem) = encoding.encode(rest, &mut output);
        rest = &rest[used..];
        let Some((code, length)) = problem else { break };
        if check.complain(vm, || encoding.encoding_complaint(code))? && !encoding.is_wide() {
            break;
        }
        rest = &rest[length..];
        if encoding.is_wide() {
            encoding.write_substitute(&mut output);
            continue;
        } else if let Some(mut substitute) = check.ask(vm, &[code.into()])? {
            if !substitute.downgrade() {
                return Err(vm.error("Wide character"));
            }
            output.extend_from_slice(substitute.bytes());
            continue;
        }
        let substitute = match check.flags {
            flags if flags & PERLQQ != 0 && encoding.is_unicode() => format!("\\x{{{code:04X}}}"),
            flags if flags & PERLQQ != 0 => format!("\\x{{{code:04x}}}"),
            flags if flags & HTMLCREF != 0 => format!("&#{code};"),
            flags if flags & XMLCREF != 0 => format!("&#x{code:x};"),
            _ => {
                encoding.write_substitute(&mut output);
                continue;
            }
        };
        encoding.encode(substitute.as_bytes(), &mut output);
    }
    Ok((Str::from_bytes(&output), Str::new(rest, !leaves_bytes || !rest.is_empty())))
}
