//! The slow paths of the macros that read and assign an object's fields.

use super::prelude::*;
use crate::annex::Fields;
use crate::mirror::{self, Mirror, View};

// As `svtype`, in `layout.h`.
const NULL: u32 = 0;
const INTEGER: u32 = 1;
const FLOAT: u32 = 2;
const STRING: u32 = 3;
const STRING_AND_INTEGER: u32 = 5;
const STRING_AND_FLOAT: u32 = 6;
const MAGICAL: u32 = 7;
const PATTERN: u32 = 8;
const GLOB: u32 = 9;
const LVALUE: u32 = 10;
const ARRAY: u32 = 11;
const HASH: u32 = 12;
const CODE: u32 = 13;
const FORMAT: u32 = 14;
const IO: u32 = 15;
const OBJECT: u32 = 16;

/// Any other kind of object gets a copy, which a sub's prototype is the string of.
pub fn keshi_open(current: &Perl, sv: ConstSv) -> *mut Mirror {
    if let Some(scalar) = sv.scalar() {
        return std::ptr::from_ref(current.mirrors.open(scalar)).cast_mut();
    }
    let mut view = View { flags: keshi_flags_of(current, sv), ..View::default() };
    if let Value::CodeRef(code) = sv.reference()
        && let Some(prototype) = &code.description().prototype
    {
        (view.pv, view.cur) = (current.lasting_chars(prototype.as_bytes()).cast(), prototype.len());
    }
    let copy = &current.variables.stand_in;
    copy.settle(view);
    std::ptr::from_ref(copy).cast_mut()
}

/// The flags that say what the value is.
pub fn keshi_flags_of(_current: &Perl, sv: ConstSv) -> u32 {
    match sv.scalar() {
        Some(scalar) => {
            let own = mirror::sync(scalar).and_then(|mirror| mirror.flags_if_current(scalar));
            own.unwrap_or_else(|| peek(scalar, sv::flags_of))
        }
        None => match sv.kind() {
            Kind::Glob => sv::GLOB,
            Kind::Code if matches!(sv.reference(), Value::CodeRef(code) if code.description().prototype.is_some()) => {
                sv::POK
            }
            _ => 0,
        },
    }
}

/// `SvFLAGS`, with all its bits.
pub fn keshi_all_flags(current: &Perl, sv: ConstSv) -> *mut u32 {
    let (kind, magic) = (keshi_type_of(current, sv), super::magic::keshi_magic_flags(current, sv));
    let object = if sv.is_blessed() { sv::OBJECT } else { 0 };
    let read_only = if sv.has(flag::READ_ONLY) { sv::READ_ONLY } else { 0 };
    keshi_open(current, sv);
    let mirror = sv.scalar().and_then(mirror::sync).unwrap_or(&current.variables.stand_in);
    let view = mirror.view.get();
    mirror.settle(View { flags: view.flags & (sv::VALUE | sv::COW) | kind | magic | object | read_only, ..view });
    mirror.view.as_ptr().cast()
}

pub fn keshi_type_of(current: &Perl, sv: ConstSv) -> u32 {
    let Some(scalar) = sv.scalar() else {
        return match sv.kind() {
            Kind::Array if sv.has(flag::INSTANCE) => OBJECT,
            Kind::Array => ARRAY,
            Kind::Hash => HASH,
            Kind::Code if sv.has(flag::FORMAT) => FORMAT,
            Kind::Code => CODE,
            Kind::Io => IO,
            _ => GLOB,
        };
    };
    let view = mirror::sync(scalar).map(|mirror| mirror.view.get()).unwrap_or_default();
    let flags = keshi_flags_of(current, sv) | if view.pv.is_null() { 0 } else { sv::POK };
    let is_lvalue = sv.has(flag::LVALUE) || Annex::of(&sv).is_some_and(|it| it.fields.is_upgraded_lvalue.get());
    let has_magic = sv.has(flag::MAGIC) || Annex::of(&sv).is_some_and(|annex| annex.chain().next().is_some());
    let least = peek(scalar, |value| match value {
        Value::Glob(_) => GLOB,
        Value::Rich(rich) if matches!(rich.detail, Detail::Pattern(_)) => PATTERN,
        _ if is_lvalue => LVALUE,
        Value::Rich(rich) if !matches!(rich.detail, Detail::Number(_) | Detail::Input(_)) => MAGICAL,
        _ if sv.is_blessed() || has_magic => MAGICAL,
        _ if flags & sv::POK != 0 && flags & sv::NOK != 0 => STRING_AND_FLOAT,
        _ if flags & sv::POK != 0 && flags & sv::IOK != 0 => STRING_AND_INTEGER,
        _ if flags & sv::POK != 0 => STRING,
        _ if flags & sv::NOK != 0 => FLOAT,
        _ if flags & (sv::IOK | sv::ROK) != 0 => INTEGER,
        _ => NULL,
    });
    least.max((view.flags & sv::TYPE).min(MAGICAL))
}

/// `SvANY`.
pub fn keshi_any(current: &Perl, sv: ConstSv) -> *mut *mut c_void {
    let (kind, mirror) = (keshi_type_of(current, sv), keshi_open(current, sv));
    let any = match kind {
        NULL => std::ptr::null_mut(),
        PATTERN => super::patterns::keshi_regexp(current, sv).cast(),
        _ => mirror.cast(),
    };
    let mirror = sv.scalar().and_then(mirror::sync).unwrap_or(&current.variables.stand_in);
    mirror.any.set(any);
    mirror.any.as_ptr()
}

pub fn keshi_fields_of(_current: &Perl, sv: ConstSv) -> *mut Fields {
    std::ptr::from_ref(&Annex::reach(&sv).fields).cast_mut()
}

pub fn sv_upgrade(perl: &Perl, sv: Sv, kind: u32) -> Result<()> {
    let old = keshi_type_of(perl, sv);
    let Some(scalar) = sv.scalar().filter(|_| kind > old) else { return Ok(()) };
    match kind {
        INTEGER | FLOAT | STRING | STRING_AND_INTEGER..=MAGICAL => {
            let mirror = perl.mirrors.open(scalar);
            mirror.settle(View { flags: mirror.view.get().flags & !sv::TYPE | kind, ..mirror.view.get() });
        }
        LVALUE => Annex::reach(&sv).fields.is_upgraded_lvalue.set(true),
        // `gv_init` makes it one.
        GLOB => {}
        _ => {
            mirror::release(scalar);
            let (class, new) = (scalar.pointer().cast(), if kind == ARRAY { Kind::Array } else { Kind::Hash });
            // SAFETY: C has said that it is a scalar no more, and whatever refers to it through C takes its kind anew.
            if !matches!(kind, ARRAY | HASH) || !unsafe { Scalar::turn_into(class, new) } {
                return Err(perl.error(format!("sv_upgrade from type {old} to {kind} is not implemented in Keshi")));
            }
        }
    }
    Ok(())
}

pub fn newSV_type(perl: &Perl, kind: u32) -> Result<Sv> {
    Ok(match kind {
        ARRAY => hand_over(keshi_runtime::Array::new(), |array| Sv::of(array)),
        HASH => hand_over(keshi_runtime::Hash::new(), |hash| Sv::of(hash)),
        CODE => {
            let description = keshi_runtime::Description::named("main".into(), "__ANON__".into(), None);
            hand_over(keshi_runtime::Code::new(description.into(), None, Box::default()), |code| Sv::of(code))
        }
        IO => {
            let glob = keshi_runtime::Glob::new("main".into(), "__ANONIO__".into());
            hand_over(perl.ask(|vm| vm.glob_io(&glob)), |io| Sv::of(io))
        }
        NULL | INTEGER | FLOAT => Sv::new(Value::Undef),
        _ => {
            let sv = Sv::new(Value::Undef);
            sv_upgrade(perl, sv, kind).inspect_err(|_| drop(sv.adopt()))?;
            sv
        }
    })
}

/// For `Renew`: how large the buffer is, if it is a string's.
pub fn keshi_room_at(current: &Perl, start: *mut c_void) -> usize {
    current.mirrors.room_at(start.cast()).unwrap_or(0)
}
