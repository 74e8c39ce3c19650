//! Subs: making XSUBs and constants, and what C asks about any sub.

use super::contexts::Cop;
use super::prelude::*;
use keshi_runtime::Code;
use keshi_vm::Body;

// `CvFLAGS`, as in `cv.h`.
const METHOD: u32 = 0x1;
const LVALUE: u32 = 0x2;
const CONSTANT: u32 = 0x4;
const NATIVE: u32 = 0x8;
const CLOSURE: u32 = 0x40;
const ANONYMOUS: u32 = 0x80;
const LEXICAL: u32 = 0x1_0000;

fn install(vm: &mut Vm, name: Option<&Str>, prototype: Option<&str>, body: Body) -> Result<Ptr<Code>> {
    let Some(name) = name else {
        let code = vm.new_code(&format!("{}::__ANON__", vm.place().site.package), body);
        prototype.inspect(|prototype| code.describe(|it| it.prototype = Some((*prototype).into())));
        return Ok(code);
    };
    let name = vm.qualify(&name.text()).into_owned();
    if vm.glob(&name).code().is_some_and(|old| old.is_defined() && old.description().package.bytes() != b"autouse") {
        vm.warn(keshi_vm::Category::Redefine, format!("Subroutine {name} redefined"))?;
    }
    Ok(vm.define(&name, prototype, body))
}

pub(crate) fn define(
    vm: &mut Vm,
    name: Option<&Str>,
    function: Xsub,
    file: *mut c_char,
    prototype: Option<&str>,
) -> Result<Ptr<Code>> {
    let (body, holder) = crate::entry::body(vm);
    let code = install(vm, name, prototype, body)?;
    holder.set(code.clone().into());
    holder.weaken();
    let fields = &Annex::reach(&code).fields;
    fields.function.set(Some(function));
    fields.file.set(file);
    Ok(code)
}

/// A named sub is its glob's, and one without a name is C's.
fn returned(code: Ptr<Code>, name: Chars) -> Cv {
    if name.is_null() { hand_over(code, Cv::of) } else { Cv::of(&code) }
}

pub fn newXS_flags(perl: &Perl, name: Chars, function: Xsub, file: Chars, prototype: Chars, flags: u32) -> Result<Cv> {
    let text = name.until_nul().map(|name| Str::new(name, flags & sv::UTF8 != 0));
    let file = perl.lasting_chars(file.until_nul().unwrap_or_default());
    let prototype = prototype.until_nul().map(String::from_utf8_lossy);
    Ok(returned(perl.run(|vm| define(vm, text.as_ref(), function, file, prototype.as_deref()))?, name))
}

/// A constant's scalar stays alive, and one that C has yet to fill is read at each call.
pub fn newCONSTSUB_flags(
    perl: &Perl,
    stash: Option<Hv>,
    name: Chars,
    length: usize,
    flags: u32,
    sv: Option<Sv>,
) -> Result<Cv> {
    let own_name = name.text(length, flags);
    let full_name = match stash.and_then(|stash| stash.stash_package()) {
        Some(package) if !own_name.bytes().contains(&b':') => format!("{}::{own_name}", package.name).into(),
        _ => own_name,
    };
    let (value, held) = (sv.map(Sv::value), sv.map(Sv::adopt));
    let body = match (&held, value) {
        (Some(Value::ArrayRef(array)), _) => Body::Constant { values: array.to_vec(), is_list: true },
        (Some(Value::ScalarRef(cell)), Some(value))
            if cell.has(flag::MAGIC) || !value.is_defined() && !cell.has(flag::READ_ONLY) =>
        {
            Body::native(cell.clone(), |vm, _, _, cell| vm.get_scalar(cell))
        }
        (_, value) => Body::Constant { is_list: value.is_none(), values: value.into_iter().collect() },
    };
    let code = perl.run(|vm| install(vm, (!name.is_null()).then_some(&full_name), Some(""), body))?;
    held.into_iter().for_each(|held| code.add_companion(held));
    Ok(returned(code, name))
}

pub fn cv_const_sv(current: &Perl, code: Option<Cv>) -> Option<Sv> {
    match Body::of(&*code?).as_deref()? {
        Body::Constant { values, is_list: false } => Some(current.mortal(values.first()?.clone())),
        _ => None,
    }
}

/// Declares the sub if the glob has none.
pub fn keshi_glob_code(perl: &Perl, gv: Gv) -> Cv {
    Cv::of(&perl.ask(|vm| vm.glob_code(&gv.glob())))
}

pub fn cv_undef(perl: &Perl, code: Cv) -> Result<()> {
    perl.run(|vm| vm.call_builtin(keshi_vm::Builtin::Undef, &[code.reference()])).map(drop)
}

/// `CvGV`. A sub whose name leads to no glob keeps the one that is made for it.
pub fn keshi_code_glob(current: &Perl, code: Cv) -> Gv {
    // Only a sub that C knows already is worth an annex.
    let (naming, revision) = (Annex::of(&code).map(|annex| &annex.naming), current.world.revision.get());
    if let Some(naming) = naming
        && let Some((description, known, gv)) = &*naming.borrow()
        && *known == revision
        && std::rc::Rc::ptr_eq(description, &code.description())
    {
        return *gv;
    }
    let glob = current.ask(|vm| vm.glob_of_code(&code));
    if glob.count() > 1 {
        naming.inspect(|naming| {
            drop(naming.replace(Some((code.description(), current.world.revision.get(), Gv::of(&glob)))))
        });
        return Gv::of(&glob);
    }
    let proxy = &Annex::reach(&code).proxy;
    let glob = match proxy.take() {
        Value::Glob(old) if old.name == glob.name && *old.package == *glob.package => old,
        _ => glob,
    };
    proxy.replace(Value::Glob(glob.clone()));
    Gv::of(&glob)
}

pub fn cvgv_set(_perl: &Perl, code: Cv, gv: Option<Gv>) {
    let Some(glob) = gv.map(Gv::glob) else { return code.describe(|it| it.name = "__ANON__".into()) };
    let home = glob.package.stash().cloned();
    let package = home.as_ref().map_or(&*glob.package, |home| &home.given_name).clone();
    code.describe(|it| (it.package, it.name, it.home, it.is_lexical) = (package, glob.name.clone(), home, false));
}

/// `CvSTASH`: where a sub in Perl was compiled.
pub fn keshi_code_stash(current: &Perl, code: Cv) -> Option<Hv> {
    let body = Body::of(&code)?;
    let Body::Perl(function) = &*body else { return None };
    current.ask(|vm| vm.find_package(&function.sub.package)).map(|package| Hv::of(&package.stash))
}

pub fn keshi_code_file(current: &Perl, code: Cv) -> *mut *mut c_char {
    let file = &Annex::reach(&code).fields.file;
    if let Some(Body::Perl(function)) = Body::of(&code).as_deref() {
        file.set(current.lasting_chars(&function.sub.site.file));
    }
    file.as_ptr()
}

/// The place of the first statement of a sub in Perl, which is all of `CvSTART` and `CvROOT` that there is.
pub fn keshi_code_start(current: &Perl, code: Cv) -> *mut Cop {
    use keshi_syntax::tree::Kind;
    let body = Body::of(&code);
    let Some(Body::Perl(function)) = body.as_deref() else { return std::ptr::null_mut() };
    let first = if let Kind::Block(all) = &function.sub.node(function.sub.body).kind { all.first() } else { None };
    let (site, line) = first.map_or((&function.sub.site, function.sub.line), |first| (&first.site, first.line));
    super::contexts::cop_at(current, &keshi_vm::Place { site: site.clone(), line })
}

pub fn keshi_code_flags(_current: &Perl, code: Cv) -> u32 {
    let description = code.description();
    let flags = [
        (METHOD, description.is_method),
        (LVALUE, description.is_lvalue),
        (CONSTANT, Body::with(&code, |body| matches!(body, Body::Constant { .. }))),
        (NATIVE, Body::with(&code, |body| !matches!(body, Body::Perl(_)))),
        (CLOSURE, description.name.bytes() == b"__ANON__" && code.capture_count() > 0),
        (ANONYMOUS, description.name.bytes() == b"__ANON__"),
        (LEXICAL, description.is_lexical),
    ];
    let others = Annex::of(&code).map_or(0, |annex| annex.fields.code_flags.get());
    flags.into_iter().filter(|flag| flag.1).fold(others, |all, flag| all | flag.0)
}

/// Whether a sub is anonymous follows from its name, and whether it is constant or native from its body.
pub fn keshi_set_code_flag(_current: &Perl, code: Cv, flag: u32, is_on: bool) {
    let fields = &Annex::reach(&code).fields;
    match flag {
        METHOD => code.describe(|it| it.is_method = is_on),
        LVALUE => code.describe(|it| it.is_lvalue = is_on),
        CONSTANT | NATIVE | ANONYMOUS => {}
        _ => fields.code_flags.update(|flags| if is_on { flags | flag } else { flags & !flag }),
    }
}

pub fn keshi_has_body(_current: &Perl, code: Cv) -> bool {
    code.is_defined()
}

/// `CvISXSUB`.
pub fn keshi_is_native(_current: &Perl, code: Cv) -> bool {
    Body::with(&code, |body| !matches!(body, Body::Perl(_)))
}
