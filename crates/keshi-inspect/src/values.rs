//! What `B` tells about values, globs and subs, in perl's terms.

use crate::objects::{self, Subject};
use crate::quote;
use keshi_runtime::{Code, Detail, Glob, Number, Ptr, Str, Value, flag};
use keshi_syntax::tree::{Kind, Sub, SubKind};
use keshi_vm::{Arguments, Body, Context, Result, Vm};
use std::rc::Rc;

const INTEGER: i64 = 0x1100;
const FLOAT: i64 = 0x2200;
const STRING: i64 = 0x4400;
const PRIVATE: i64 = 0x7000;

pub fn install(vm: &mut Vm) {
    vm.define_natives(
        "B",
        &[
            ("svref_2object", |vm, arguments, _| match arguments.at(0) {
                reference if reference.is_reference() => object(vm, reference.clone()),
                _ => Err(vm.error("argument is not a reference")),
            }),
            ("_written_version", |vm, arguments, _| {
                Ok(match reference(vm, arguments)? {
                    Value::ScalarRef(scalar)
                        if let Value::Rich(rich) = scalar.get()
                            && let Detail::Version(written) = &rich.detail =>
                    {
                        written.clone().into()
                    }
                    _ => Value::Undef,
                })
            }),
            ("_has_scalar", |vm, arguments, _| Ok(glob(vm, arguments)?.existing_scalar().is_some().into())),
            ("sub_generation", |vm, _, _| Ok(vm.world.generation.get().into())),
            ("perlstring", |vm, arguments, _| quoted(vm, arguments, quote::for_perl)),
            ("cstring", |vm, arguments, _| quoted(vm, arguments, |text| quote::for_c(text.bytes(), '"'))),
            ("cchar", |vm, arguments, _| {
                quoted(vm, arguments, |text| quote::for_c(text.bytes().get(..1).unwrap_or(b"\0"), '\''))
            }),
            ("hash", |vm, arguments, _| Ok(format!("{:#x}", vm.to_str(arguments.at(0))?.hash_code()).into())),
        ],
    );
    vm.define_natives(
        "B::SV",
        &[
            ("object_2svref", |vm, arguments, _| reference(vm, arguments)),
            ("FLAGS", |vm, arguments, _| Ok(flags(&reference(vm, arguments)?).into())),
            // The object's own reference is left out.
            ("REFCNT", |vm, arguments, _| {
                Ok(subject(vm, arguments)?.reference.referent().map(|it| it.count() - 1).into())
            }),
        ],
    );
    vm.define_natives(
        "B::IO",
        &[("IoFLAGS", |vm, arguments, _| {
            let Value::IoRef(io) = reference(vm, arguments)? else {
                return Err(vm.error("Argument is not a B::IO object"));
            };
            let handle = io.handle.borrow();
            Ok((i64::from(handle.autoflush) << 2 | i64::from(handle.is_trusted) << 4).into())
        })],
    );
    vm.define_natives(
        "B::HV",
        &[("NAME", |vm, arguments, _| {
            Ok(reference(vm, arguments)?.referent().and_then(|it| it.stash_package()).map(|it| it.name.clone()).into())
        })],
    );
    vm.define_natives(
        "B::GV",
        &[
            ("NAME", |vm, arguments, _| Ok(glob(vm, arguments)?.name.clone().into())),
            ("STASH", |vm, arguments, _| glob(vm, arguments).and_then(|glob| stash(vm, &glob.package.text()))),
            ("EGV", |vm, arguments, _| {
                let glob = glob(vm, arguments)?;
                let name = glob.effective_name();
                match vm.find_glob(&name).filter(|_| name != glob.full_name()) {
                    Some(original) => object(vm, Value::GlobRef(original)),
                    None => Ok(arguments.at(0).clone()),
                }
            }),
            ("GvFLAGS", |vm, arguments, _| Ok((i64::from(glob(vm, arguments)?.imported.get() & 15) << 4).into())),
            ("FILE", |vm, arguments, _| {
                Ok(first_mention(vm, arguments)?.map(|(file, _)| Str::from_bytes(&file)).into())
            }),
            ("LINE", |vm, arguments, _| Ok(first_mention(vm, arguments)?.map_or(0, |(_, line)| line).into())),
        ],
    );
    vm.define_natives(
        "B::CV",
        &[
            ("GV", glob_of_code),
            ("CvFLAGS", |vm, arguments, _| Ok(code_flags(&*code(vm, arguments)?).into())),
            ("DEPTH", |vm, arguments, _| Ok(code(vm, arguments)?.depth().into())),
            ("FILE", |vm, arguments, _| {
                let code = code(vm, arguments)?;
                let mention = code.description().mention.as_ref().map(|mention| mention.1.clone());
                Ok(tree_of(&code).map(|sub| Str::from_bytes(&sub.site.file)).or(mention).into())
            }),
            ("STASH", |vm, arguments, _| {
                let code = code(vm, arguments)?;
                let description = code.description();
                let mention = description.mention.as_ref().map_or(&description.package, |mention| &mention.0);
                let name = tree_of(&code).map_or_else(|| mention.to_string(), |sub| sub.site.package.to_string());
                if vm.find_package(&name).is_some() { stash(vm, &name) } else { objects::make(vm, "SPECIAL", 0, None) }
            }),
            ("XSUB", |vm, arguments, _| {
                let code = code(vm, arguments)?;
                Ok(Value::Int(if code.is_defined() && tree_of(&code).is_none() {
                    code.body_pointer().addr() as i64
                } else {
                    0
                }))
            }),
        ],
    );
}

fn quoted(vm: &mut Vm, arguments: &[Value], quote: fn(&Str) -> String) -> Result<Value> {
    arguments.defined(0).map_or(Ok("0".into()), |text| Ok(quote(&vm.to_str(text)?).into()))
}

fn subject(vm: &mut Vm, arguments: &[Value]) -> Result<Rc<Subject>> {
    objects::owned_by(vm, arguments.at(0), "B::SV")
}

fn reference(vm: &mut Vm, arguments: &[Value]) -> Result<Value> {
    Ok(subject(vm, arguments)?.reference.clone())
}

fn glob(vm: &mut Vm, arguments: &[Value]) -> Result<Ptr<Glob>> {
    match reference(vm, arguments)? {
        Value::GlobRef(glob) => Ok(glob),
        Value::ScalarRef(scalar) if let Value::Glob(glob) = scalar.get() => Ok(glob),
        _ => Err(vm.error("Argument is not a B::GV object")),
    }
}

pub fn code(vm: &mut Vm, arguments: &[Value]) -> Result<Ptr<Code>> {
    match reference(vm, arguments)? {
        Value::CodeRef(code) => Ok(code),
        _ => Err(vm.error("Argument is not a B::CV object")),
    }
}

fn tree_of(code: &Code) -> Option<Rc<Sub>> {
    if let Body::Perl(function) = &*Body::of(code)? { Some(function.sub.clone()) } else { None }
}

/// The object for what a reference points to.
pub fn object(vm: &mut Vm, reference: Value) -> Result<Value> {
    if let Value::ScalarRef(scalar) = &reference
        && scalar.has(flag::READ_ONLY)
        && let Some(index) =
            [Value::Undef, Value::True, Value::False].iter().position(|it| it.tag() == scalar.get().tag())
    {
        return objects::make(vm, "SPECIAL", index + 1, None);
    }
    wrap(vm, Subject { reference, code: None })
}

fn wrap(vm: &mut Vm, subject: Subject) -> Result<Value> {
    let address = subject.reference.referent().map_or(0, |it| it.address());
    objects::make(vm, classify(&subject.reference).0, address, Some(Rc::new(subject)))
}

pub fn stash(vm: &mut Vm, name: &str) -> Result<Value> {
    let stash = vm.package(name).stash.clone();
    object(vm, stash.into())
}

fn glob_of_code(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let code = code(vm, arguments)?;
    let glob = vm.glob_of_code(&code);
    wrap(vm, Subject { reference: Value::GlobRef(glob), code: Some(code) })
}

/// A glob does not record where it was made, so this is the earlier of its sub's end and its first mention at the top
/// level of the main program.
fn first_mention(vm: &mut Vm, arguments: &[Value]) -> Result<Option<(Rc<[u8]>, u32)>> {
    let glob = glob(vm, arguments)?;
    let code = subject(vm, arguments)?.code.clone().or_else(|| glob.code());
    let definition = code.and_then(|code| tree_of(&code)).map(|sub| (sub.site.file.clone(), sub.last_line));
    let name = glob.full_name();
    let mention = vm.provenance().main.as_ref().and_then(|main| tree_of(&main.code)).and_then(|main| {
        let is_mention = |kind: &Kind| matches!(*kind, Kind::Global(_, symbol) if *main.symbol(symbol).name == *name);
        Some((main.site.file.clone(), main.nodes.iter().find(|node| is_mention(&node.kind))?.line))
    });
    Ok(match (definition, mention) {
        (Some(definition), Some(mention)) if definition.0 == mention.0 => Some(definition.min(mention)),
        (definition, mention) => definition.or(mention),
    })
}

fn code_flags(code: &Code) -> i64 {
    let description = code.description();
    let bit = |is_set, bit| if is_set { bit } else { 0 };
    let body = match Body::of(code).as_deref() {
        Some(Body::Perl(function)) => {
            let sub = &function.sub;
            bit(sub.kind == SubKind::Anonymous && sub.captures().next().is_some(), 0x40)
                | bit(sub.kind == SubKind::Unit, 0x100)
                | bit(sub.signature.is_some(), 0x4_0000)
        }
        Some(Body::Constant { .. }) => 8 | 4,
        Some(_) => 8,
        None => 0,
    };
    body | bit(description.is_method, 1)
        | bit(description.is_lvalue, 2)
        | bit(description.name.bytes() == b"__ANON__", 0x80)
        | bit(description.is_lexical, 0x1_8000)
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
            Value::Floated(_) => ("PVNV", 6 | INTEGER | FLOAT),
            Value::Stringified(_) => ("PVIV", 5 | INTEGER | STRING & PRIVATE),
            Value::Str(text) => ("PV", 3 | string(&text)),
            Value::Numified(text) => match keshi_runtime::number::parse(text.bytes()) {
                // A word has only the private flags of a number.
                (_, false) => ("PVNV", 6 | (INTEGER | FLOAT) & 0xF000 | string(&text)),
                (Number::Float(_), _) => ("PVNV", 6 | FLOAT | string(&text)),
                (whole, _) => ("PVIV", 5 | number(whole) | string(&text)),
            },
            Value::Rich(rich) => match rich.detail {
                Detail::Number(value) => ("PVNV", 6 | number(value) | string(&rich.text)),
                Detail::Version(_) | Detail::Tainted(_) => ("PVMG", 7 | string(&rich.text)),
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
