//! Globs and stashes.

use super::prelude::*;
use keshi_runtime::{Glob, Package};
use std::rc::Rc;

// Flags and types, as in `gv.h` and `layout.h`.
const MAY_ADD: i32 = 0x01 | 0x02 | 0x04 | 0x10;
const SCALAR_TYPES: std::ops::RangeInclusive<u32> = 1..=7;
const ARRAY: u32 = 11;
const HASH: u32 = 12;
const IO: u32 = 15;

pub(crate) fn package_of(perl: &Perl, stash: Hv) -> Result<Rc<Package>> {
    stash.stash_package().ok_or_else(|| perl.error("Can't use anonymous symbol table for method lookup"))
}

pub fn gv_fetchpvn_flags(perl: &Perl, name: Chars, length: usize, flags: i32, kind: u32) -> Option<Gv> {
    let name = name.text(length, flags as u32);
    let glob = perl.ask(|vm| {
        let name = name.text();
        (flags & MAY_ADD != 0 || vm.has_glob(&name)).then(|| vm.glob(&vm.qualify(&name)))
    })?;
    if flags & MAY_ADD != 0 || SCALAR_TYPES.contains(&kind) {
        gv_add_by_type(perl, Gv::of(&glob), kind);
    }
    Some(Gv::of(&glob))
}

pub fn gv_add_by_type(perl: &Perl, gv: Gv, kind: u32) -> Gv {
    let glob = gv.glob();
    match kind {
        ARRAY => drop(perl.ask(|vm| vm.glob_array(&glob))),
        HASH => drop(glob.hash()),
        IO => drop(perl.ask(|vm| vm.glob_io(&glob))),
        _ if kind == 0 || SCALAR_TYPES.contains(&kind) => drop(glob.scalar()),
        _ => {}
    }
    gv
}

/// A stash's own entry becomes the stash's glob. Any other scalar gets a new one, which only has its name from there.
pub fn gv_init_pvn(perl: &Perl, gv: Gv, stash: Option<Hv>, name: Chars, length: usize, flags: u32) {
    let (name, sv) = (name.text(length, flags), Sv::of(&gv));
    let glob = match stash.and_then(|stash| stash.stash_package()) {
        Some(package) if matches!(package.stash.slot(&name), Some(Value::Cell(cell)) if Sv::of(&cell) == sv) => {
            sv.value();
            perl.ask(|vm| vm.glob_in(&package, &name.text()))
        }
        Some(package) => Glob::of(package.name.share(), name),
        None => Glob::new("__ANON__".into(), name),
    };
    sv.overwrite(perl, Value::Glob(glob));
}

pub fn keshi_glob_name(_current: &Perl, gv: Gv) -> Name {
    Name::of(&gv.glob().name)
}

/// Names stay in the encoding that they have.
pub fn keshi_name_chars(current: &Perl, name: Option<Name>) -> *mut c_char {
    name.map_or(std::ptr::null_mut(), |name| current.name_chars(name.text()))
}

pub fn keshi_glob_stash(current: &Perl, gv: Gv) -> Option<Hv> {
    let glob = gv.glob();
    let stash = match glob.package.stash() {
        Some(stash) => stash.hash()?,
        None => current.ask(|vm| vm.find_package(&glob.package.text()))?.stash.clone(),
    };
    Some(Hv::of(&stash))
}

/// `GvEGV`.
pub fn keshi_effective_glob(current: &Perl, gv: Gv) -> Gv {
    let glob = gv.glob();
    let (package, name) = glob.origin();
    let package = package.stash().and_then(|stash| stash.package());
    let origin = package.and_then(|package| current.ask(|vm| vm.find_glob_in(&package, &name.text())));
    origin.filter(|origin| Rc::ptr_eq(&origin.slots(), &glob.slots())).map_or(gv, |origin| Gv::of(&origin))
}

/// `GvCV_set`, which leaves all counting to C.
pub fn keshi_set_glob_code(current: &Perl, gv: Gv, new: Option<Cv>) -> Option<Cv> {
    let glob = gv.glob();
    let code = new.and_then(|code| if let Value::CodeRef(code) = Sv::of(&code).adopt() { Some(code) } else { None });
    std::mem::forget(glob.replace_code(code));
    current.ask(|vm| vm.forget_method_in(&glob));
    new
}

/// The bits that say which of its variables were imported.
pub fn keshi_imported(_current: &Perl, gv: Gv) -> *mut u8 {
    gv.glob().imported.as_ptr()
}

pub fn gv_stashpvn(perl: &Perl, name: Chars, length: u32, flags: i32) -> Option<Hv> {
    let name = name.text(length as usize, flags as u32);
    let find =
        |vm: &mut Vm| if flags & MAY_ADD != 0 { Some(vm.package(&name.text())) } else { vm.find_package(&name.text()) };
    Some(Hv::of(&perl.ask(find)?.stash))
}

pub fn keshi_stash_name(_current: &Perl, hash: Option<Hv>) -> Option<Name> {
    hash?.stash_package().filter(|package| package.is_named.get()).map(|package| Name::of(&package.given_name))
}

/// `HvENAME_HEK`: null if the stash has been deleted.
pub fn keshi_effective_name(current: &Perl, hash: Hv) -> Option<Name> {
    let package = hash.stash_package()?;
    let name = current.ask(|vm| vm.effective_name(&package))?;
    if !name.same(&package.given_name) {
        current.mortal(name.clone().into());
    }
    Some(Name::of(&name))
}

/// Only a hash that has no name yet can be given one.
pub fn hv_name_set(perl: &Perl, hash: Hv, name: Chars, length: u32, flags: u32) -> Result<()> {
    let text = name.text(length as usize, flags);
    match hash.stash_package() {
        Some(package) if name.is_null() => package.is_named.set(false),
        Some(package) if package.given_name == text => package.is_named.set(true),
        Some(_) => return Err(perl.error("Renaming a stash is not implemented in Keshi")),
        None => drop(Package::new(text, Ptr::to(&*hash), perl.world.clone())),
    }
    Ok(())
}

/// Localises a glob's scalar, array or hash, or with any other sigil all of it, until `keshi_undo`.
pub fn keshi_localize(perl: &Perl, gv: Gv, sigil: c_char) -> Result<()> {
    use keshi_vm::{Localized, Sigil};
    perl.run(|vm| match sigil as u8 {
        b'$' => vm.local_scalar(&gv.glob(), Localized::Undefined).map(drop),
        b'@' => vm.local_slot(&gv.glob(), Sigil::Array).map(drop),
        b'%' => vm.local_slot(&gv.glob(), Sigil::Hash).map(drop),
        b'*' => vm.local_slot(&gv.glob(), Sigil::Glob).map(drop),
        // The new slots start with what the old ones have.
        _ => {
            let (glob, old) = (gv.glob(), gv.glob().copy());
            vm.local_slot(&glob, Sigil::Glob)?;
            drop((glob.replace_scalar(old.existing_scalar()), glob.replace_array(old.existing_array())));
            drop((glob.replace_hash(old.existing_hash()), glob.replace_code(old.code())));
            drop((glob.replace_io(old.io()), glob.replace_format(old.format())));
            vm.forget_method_in(&glob);
            Ok(())
        }
    })
}

pub fn keshi_localize_element(perl: &Perl, container: Sv, key: Sv) -> Result<()> {
    let key = key.fetch(perl)?;
    perl.run(|vm| vm.local_element(&container.reference(), &key))
}

pub fn keshi_undo_height(perl: &Perl) -> usize {
    perl.ask(|vm| vm.undo_height())
}

pub fn keshi_undo(perl: &Perl, height: usize) -> Result<()> {
    perl.run(|vm| vm.unwind_to(height))
}
