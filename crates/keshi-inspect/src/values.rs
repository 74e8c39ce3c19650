//! What `B` tells about values, globs and subs, in perl's terms.

use crate::objects::{self, Subject};
use crate::quote;
use keshi_runtime::{Code, Detail, Glob, Number, Ptr, Str, Value, flag};
use keshi_syntax::tree::{Kind, Sub, SubKind};
use keshi_vm::native::FromValue;
use keshi_vm::{Body, Result, Vm, native};
use std::rc::Rc;

const INTEGER: i64 = 0x1100;
const FLOAT: i64 = 0x2200;
const STRING: i64 = 0x4400;
const PRIVATE: i64 = 0x7000;

pub fn install(vm: &mut Vm) {
    vm.define_subs(
        "B",
        &[SVREF_2OBJECT, WRITTEN_VERSION, HAS_SCALAR, SUB_GENERATION, PERLSTRING, CSTRING, CCHAR, HASH],
    );
    vm.define_subs("B::SV", &[OBJECT_2SVREF, SV_FLAGS, SV_COUNT]);
    vm.define_subs("B::IO", &[IO_FLAGS]);
    vm.define_subs("B::HV", &[HV_NAME]);
    vm.define_subs("B::GV", &[GV_NAME, GV_STASH, GV_EFFECTIVE, GV_FLAGS, GV_FILE, GV_LINE]);
    vm.define_subs("B::CV", &[CV_GLOB, CV_FLAGS, CV_DEPTH, CV_FILE, CV_STASH, CV_XSUB]);
}

/// An object of any class under `B::SV`.
struct Sv(Rc<Subject>);

impl FromValue for Sv {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Sv> {
        objects::owned_by(vm, object, "B::SV").map(Sv)
    }
}

/// A `B::GV`.
struct Gv {
    glob: Ptr<Glob>,
    subject: Rc<Subject>,
}

impl FromValue for Gv {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Gv> {
        let Sv(subject) = Sv::from_value(vm, object)?;
        match subject.reference.clone() {
            Value::GlobRef(glob) => Ok(Gv { glob, subject }),
            Value::ScalarRef(scalar) if let Value::Glob(glob) = scalar.get() => Ok(Gv { glob, subject }),
            _ => Err(vm.error("Argument is not a B::GV object")),
        }
    }
}

/// A `B::CV`.
pub struct Cv(pub Ptr<Code>);

impl FromValue for Cv {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Cv> {
        match &Sv::from_value(vm, object)?.0.reference {
            Value::CodeRef(code) => Ok(Cv(code.clone())),
            _ => Err(vm.error("Argument is not a B::CV object")),
        }
    }
}

#[native]
fn svref_2object(vm: &mut Vm, reference: Value) -> Result<Value> {
    if reference.is_reference() { object(vm, reference) } else { Err(vm.error("argument is not a reference")) }
}

#[native(name = "_written_version")]
fn written_version(Sv(subject): Sv) -> Value {
    if let Value::ScalarRef(scalar) = &subject.reference
        && let Value::Rich(rich) = scalar.get()
        && let Detail::Version(written) = &rich.detail
    {
        return written.clone().into();
    }
    Value::Undef
}

#[native(name = "_has_scalar")]
fn has_scalar(Gv { glob, .. }: Gv) -> bool {
    glob.existing_scalar().is_some()
}

#[native]
fn sub_generation(vm: &mut Vm) -> Value {
    vm.world.revision.get().into()
}

#[native]
fn perlstring(text: Option<Str>) -> String {
    text.map_or("0".into(), |text| quote::for_perl(&text))
}

#[native]
fn cstring(text: Option<Str>) -> String {
    text.map_or("0".into(), |text| quote::for_c(text.bytes(), '"'))
}

#[native]
fn cchar(text: Option<Str>) -> String {
    text.map_or("0".into(), |text| quote::for_c(text.bytes().get(..1).unwrap_or(b"\0"), '\''))
}

#[native]
fn hash(text: Str) -> String {
    format!("{:#x}", text.hash_code())
}

#[native]
fn object_2svref(Sv(subject): Sv) -> Value {
    subject.reference.clone()
}

#[native(name = "FLAGS")]
fn sv_flags(Sv(subject): Sv) -> i64 {
    flags(&subject.reference)
}

/// The object's own reference is left out.
#[native(name = "REFCNT")]
fn sv_count(Sv(subject): Sv) -> Value {
    subject.reference.referent().map(|it| it.count() - 1).into()
}

#[native(name = "IoFLAGS")]
fn io_flags(vm: &mut Vm, Sv(subject): Sv) -> Result<i64> {
    let Value::IoRef(io) = &subject.reference else { return Err(vm.error("Argument is not a B::IO object")) };
    let handle = io.handle.borrow();
    Ok(i64::from(handle.autoflush) << 2 | i64::from(handle.is_trusted) << 4)
}

#[native(name = "NAME")]
fn hv_name(Sv(subject): Sv) -> Option<Str> {
    subject.reference.referent().and_then(|it| it.stash_package()).map(|it| it.name.clone())
}

#[native(name = "NAME")]
fn gv_name(Gv { glob, .. }: Gv) -> Str {
    glob.name.clone()
}

#[native(name = "STASH")]
fn gv_stash(vm: &mut Vm, Gv { glob, .. }: Gv) -> Result<Value> {
    stash(vm, &glob.package.text())
}

#[native(name = "EGV")]
fn gv_effective(vm: &mut Vm, invocant: &Value) -> Result<Value> {
    let Gv { glob, .. } = Gv::from_value(vm, invocant)?;
    let name = glob.effective_name();
    match vm.find_glob(&name).filter(|_| name != glob.full_name()) {
        Some(original) => object(vm, Value::GlobRef(original)),
        None => Ok(invocant.clone()),
    }
}

#[native(name = "GvFLAGS")]
fn gv_flags(Gv { glob, .. }: Gv) -> i64 {
    i64::from(glob.imported.get() & 15) << 4
}

#[native(name = "FILE")]
fn gv_file(vm: &mut Vm, glob: Gv) -> Option<Str> {
    first_mention(vm, glob).map(|(file, _)| Str::from_bytes(&file))
}

#[native(name = "LINE")]
fn gv_line(vm: &mut Vm, glob: Gv) -> u32 {
    first_mention(vm, glob).map_or(0, |(_, line)| line)
}

#[native(name = "GV")]
fn cv_glob(vm: &mut Vm, Cv(code): Cv) -> Result<Value> {
    let glob = vm.glob_of_code(&code);
    wrap(vm, Subject { reference: Value::GlobRef(glob), code: Some(code) })
}

#[native(name = "CvFLAGS")]
fn cv_flags(Cv(code): Cv) -> i64 {
    code_flags(&code)
}

#[native(name = "DEPTH")]
fn cv_depth(Cv(code): Cv) -> Value {
    code.depth().into()
}

#[native(name = "FILE")]
fn cv_file(Cv(code): Cv) -> Option<Str> {
    let mention = code.description().mention.as_ref().map(|mention| mention.1.clone());
    tree_of(&code).map(|sub| Str::from_bytes(&sub.site.file)).or(mention)
}

#[native(name = "STASH")]
fn cv_stash(vm: &mut Vm, Cv(code): Cv) -> Result<Value> {
    let description = code.description();
    let mention = description.mention.as_ref().map_or(&description.package, |mention| &mention.0);
    let name = tree_of(&code).map_or_else(|| mention.to_string(), |sub| sub.site.package.to_string());
    if vm.find_package(&name).is_some() { stash(vm, &name) } else { objects::make(vm, "SPECIAL", 0, None) }
}

#[native(name = "XSUB")]
fn cv_xsub(Cv(code): Cv) -> i64 {
    if code.is_defined() && tree_of(&code).is_none() { code.body_pointer().addr() as i64 } else { 0 }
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

/// A glob does not record where it was made, so this is the earlier of its sub's end and its first mention at the top
/// level of the main program.
fn first_mention(vm: &Vm, Gv { glob, subject }: Gv) -> Option<(Rc<[u8]>, u32)> {
    let code = subject.code.clone().or_else(|| glob.code());
    let definition = code.and_then(|code| tree_of(&code)).map(|sub| (sub.site.file.clone(), sub.last_line));
    let name = glob.full_name();
    let mention = vm.provenance().main.as_ref().and_then(|main| tree_of(&main.code)).and_then(|main| {
        let is_mention = |kind: &Kind| matches!(*kind, Kind::Global(_, symbol) if *main.symbol(symbol).name == *name);
        Some((main.site.file.clone(), main.nodes.iter().find(|node| is_mention(&node.kind))?.line))
    });
    match (definition, mention) {
        (Some(definition), Some(mention)) if definition.0 == mention.0 => Some(definition.min(mention)),
        (definition, mention) => definition.or(mention),
    }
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
                Detail::Number(value) => ("PVNV", 6 | number(value) | string(&rich.text())),
                Detail::Version(_) | Detail::Tainted(_) => ("PVMG", 7 | string(&rich.text())),
                Detail::Pattern(_) => ("REGEXP", 8),
                Detail::Input(ref input) => match input.read() {
                    Value::Float(_) => ("NV", 2 | FLOAT),
                    whole if whole.is_number() => ("IV", 1 | number(whole.plain_number())),
                    text => ("PV", 3 | string(&text.plain_str())),
                },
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
