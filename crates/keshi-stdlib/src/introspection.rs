//! What B tells about values and subs, in perl's terms.

use keshi_runtime::{Detail, Hash, Number, Str, Value, flag};
use keshi_vm::{Arguments, Body, Context, Result, Vm};

const INTEGER: i64 = 0x1100;
const FLOAT: i64 = 0x2200;
const STRING: i64 = 0x4400;

const CONSTANTS: &[(&str, i64)] = &[
    ("SVf_IOK", 0x100),
    ("SVf_NOK", 0x200),
    ("SVf_POK", 0x400),
    ("SVf_ROK", 0x800),
    ("SVp_IOK", 0x1000),
    ("SVp_NOK", 0x2000),
    ("SVp_POK", 0x4000),
    ("SVs_OBJECT", 0x10_0000),
    ("SVs_GMG", 0x20_0000),
    ("SVs_SMG", 0x40_0000),
    ("SVs_RMG", 0x80_0000),
    ("SVf_FAKE", 0x100_0000),
    ("SVf_READONLY", 0x800_0000),
    ("SVf_PROTECT", 0x1_0000),
    ("SVf_UTF8", 0x2000_0000),
    ("SVf_IVisUV", 0x8000_0000),
    ("SVTYPEMASK", 0xff),
    ("CVf_METHOD", 1),
    ("CVf_LVALUE", 2),
    ("CVf_ISXSUB", 8),
    ("CVf_ANON", 0x80),
    ("CVf_CONST", 0x100),
];

pub fn install(vm: &mut Vm) -> Result<()> {
    crate::define_constants(vm, "B", CONSTANTS);
    vm.glob("B::EXPORT_OK").array().extend(CONSTANTS.iter().map(|constant| constant.0.into()));
    vm.define_natives(
        "B",
        &[
            ("_class_of", |_, arguments, _| Ok(classify(arguments.at(0)).0.into())),
            ("_flags", |_, arguments, _| Ok(flags(arguments.at(0)).into())),
            ("_stash_name", |_, arguments, _| {
                Ok(arguments.at(0).referent().and_then(|it| it.stash_package()).map(|it| it.name.clone()).into())
            }),
            ("_describe_code", describe_code),
            ("sub_generation", |vm, _, _| Ok(vm.world.generation.get().into())),
        ],
    );
    Ok(())
}

/// The class of what a reference points to, and its flags with the number of its type.
fn classify(reference: &Value) -> (&'static str, i64) {
    let number = |number| match number {
        Number::Int(_) => INTEGER,
        Number::Unsigned(_) => INTEGER | 0x8000_0000,
        Number::Float(_) => FLOAT,
    };
    let string = |text: &Str| STRING | if text.is_utf8() { 0x2000_0000 } else { 0 };
    match reference {
        Value::ScalarRef(scalar) => match scalar.get() {
            Value::Undef => ("NULL", 0),
            Value::True | Value::False => ("PVNV", 6 | INTEGER | FLOAT | STRING),
            Value::Float(_) => ("NV", 2 | FLOAT),
            Value::Str(text) => ("PV", 3 | string(&text)),
            Value::Numified(text) => match keshi_runtime::number::parse(text.bytes()).0 {
                Number::Float(_) => ("PVNV", 6 | FLOAT | string(&text)),
                whole => ("PVIV", 5 | number(whole) | string(&text)),
            },
            Value::Rich(rich) => match rich.detail {
                Detail::Number(value) => ("PVNV", 6 | number(value) | string(&rich.text)),
                Detail::Version(_) => ("PVMG", 7 | string(&rich.text)),
                Detail::Pattern(_) => ("REGEXP", 8),
            },
            Value::Glob(_) => ("GV", 9),
            value if value.is_reference() => ("IV", 0x801),
            value => ("IV", 1 | number(value.plain_number())),
        },
        Value::GlobRef(_) => ("GV", 9),
        Value::ArrayRef(_) => ("AV", 11),
        Value::HashRef(_) => ("HV", 12),
        Value::CodeRef(code) if code.has(flag::FORMAT) => ("FM", 14),
        Value::CodeRef(_) => ("CV", 13),
        _ => ("IO", 15),
    }
}

fn flags(reference: &Value) -> i64 {
    let Some(object) = reference.referent() else { return 0 };
    let bit = |is_set, bit| if is_set { bit } else { 0 };
    classify(reference).1
        | bit(object.is_blessed(), 0x10_0000)
        | bit(object.has(flag::MAGIC), 0x60_0000)
        | bit(object.has(flag::READ_ONLY), 0x800_0000)
}

fn describe_code(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (code, facts) = (vm.to_code(arguments.at(0))?, Hash::new());
    let (description, body) = (code.description(), Body::of(&code));
    let add = |name: &str, value: Value| facts.insert(&name.into(), value);
    add("package", description.package.clone().into());
    add("home", description.package.clone().into());
    add("name", description.name.clone().into());
    let is_anonymous = description.name.bytes() == b"__ANON__";
    let mut flags = description.is_method as i64 | (description.is_lvalue as i64) << 1 | (is_anonymous as i64) << 7;
    match body.as_deref() {
        Some(Body::Perl(function)) => {
            let sub = &function.sub;
            add("home", (*sub.site.package).into());
            add("file", (*sub.site.file).into());
            add("first_line", sub.first_statement_line().into());
            add("last_line", sub.last_line.into());
        }
        Some(other) => {
            flags |= if matches!(other, Body::Constant { .. }) { 0x108 } else { 8 };
            add("native", Value::True);
        }
        None => {}
    }
    add("flags", flags.into());
    Ok(facts.into())
}
