//! The half of DynaLoader that opens shared objects.

use crate::handles::Xsub;
use keshi_runtime::{Code, Ptr, Str};
use keshi_vm::io::Packed;
use keshi_vm::native::{Bytes, List};
use keshi_vm::{Extension, Result, Visit, Vm, native};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};
use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

/// `perl.h` puts this in every object, followed by the version.
const STAMP: &[u8] = b"Keshi's C interface, version ";

#[derive(Clone, Default)]
struct Loaded {
    /// A library's reference is its place here, plus one. None is ever closed, since subs and magic point into them.
    libraries: Vec<Option<Arc<ManuallyDrop<Library>>>>,
    /// The addresses that have been found, which are all that may be called.
    symbols: Vec<Xsub>,
    /// Each packed object that has been opened, with its handle.
    unpacked: Vec<(&'static [u8], usize)>,
    error: String,
}

keshi_runtime::plain_data!(Loaded);

impl Extension for Loaded {
    fn unpacker(&self) -> Option<keshi_vm::ExtensionUnpacker> {
        Some(keshi_vm::inherit_extension::<Loaded>)
    }
}

pub fn install(vm: &mut Vm) {
    let natives = [DL_LOAD_FILE, DL_UNLOAD_FILE, DL_FIND_SYMBOL, DL_UNDEF_SYMBOLS, DL_INSTALL_XSUB, DL_ERROR];
    vm.define_subs("DynaLoader", &natives);
    vm.define_subs("DynaLoader", &[INTERFACE_OF]);
}

fn version_in(contents: &[u8]) -> Option<u32> {
    let rest = &contents[memchr::memmem::find(contents, STAMP)? + STAMP.len()..];
    str::from_utf8(&rest[..rest.iter().position(|byte| !byte.is_ascii_digit())?]).ok()?.parse().ok()
}

#[native(name = "_interface_of")]
fn interface_of(vm: &mut Vm, file: Bytes) -> Result<Option<u32>> {
    Ok(vm.read_whole_file(&file)?.ok().and_then(|contents| version_in(&contents)))
}

/// Whether a shared object was built for this Keshi.
pub fn is_loadable(contents: &[u8]) -> bool {
    version_in(contents) == Some(crate::INTERFACE_VERSION)
}

/// Opens a packed object, after the libraries that it needs.
fn open_packed(
    loaded: &mut Loaded,
    packed: &Packed,
    flags: i32,
    executable: &Path,
) -> std::result::Result<Library, String> {
    let mut open = |bytes: &'static [u8], flags| match loaded.unpacked.iter().find(|known| std::ptr::eq(known.0, bytes))
    {
        Some(known) => Ok(known.1),
        // SAFETY: running a library's code is what the program has asked for.
        None => unsafe { crate::unpack::open(bytes, flags, executable) }
            .map(|library| loaded.unpacked.push_mut((bytes, library.into_raw().expose_provenance())).1),
    };
    packed.needs.iter().try_for_each(|library| open(library, RTLD_NOW | RTLD_LOCAL).map(drop))?;
    // SAFETY: the handle came from `into_raw`, and no library is ever closed.
    open(packed.bytes().unwrap_or_default(), flags)
        .map(|handle| unsafe { Library::from_raw(std::ptr::with_exposed_provenance_mut(handle)) })
}

/// Every symbol is bound at once, so that a missing one is an error now and not a crash later. An object that was built
/// for perl or for another version of the interface is never opened, since its functions would be found by their names.
#[native]
fn dl_load_file(vm: &mut Vm, file: Bytes, flags: Option<i64>) -> Result<Option<usize>> {
    vm.note_visit(Visit::Linked, &file);
    let contents = vm.read_whole_file(&file)?.unwrap_or_default();
    let packed = vm.pack().and_then(|mount| Some((mount.find(&file)?, mount.executable.clone())));
    let (path, loaded) = (OsStr::from_bytes(&file), vm.extension::<Loaded>());
    let problem = match version_in(&contents) {
        Some(crate::INTERFACE_VERSION) => None,
        Some(_) => Some("another version of Keshi"),
        None => memchr::memmem::find(&contents, b"\0Perl_").map(|_| "perl"),
    };
    let scope = if flags.unwrap_or(0) & 1 != 0 { RTLD_GLOBAL } else { RTLD_LOCAL };
    let opened = match problem {
        Some(other) => Err(format!("{} was built for {other}", path.display())),
        None if let Some((packed, executable)) = packed => open_packed(loaded, packed, RTLD_NOW | scope, &executable),
        // SAFETY: running a library's code is what the program has asked for.
        None => unsafe { Library::open(Some(path), RTLD_NOW | scope) }.map_err(|error| error.to_string()),
    };
    let Ok(library) = opened.map_err(|error| loaded.error = error) else { return Ok(None) };
    loaded.libraries.push(Some(Arc::new(ManuallyDrop::new(library))));
    Ok(Some(loaded.libraries.len()))
}

#[native]
fn dl_unload_file(vm: &mut Vm, library: i64) -> i64 {
    let libraries = &mut vm.extension::<Loaded>().libraries;
    libraries.get_mut((library as usize).wrapping_sub(1)).and_then(Option::take).is_some().into()
}

#[native]
fn dl_find_symbol(vm: &mut Vm, library: i64, name: Bytes) -> Option<usize> {
    let loaded = vm.extension::<Loaded>();
    let library = loaded.libraries.get((library as usize).wrapping_sub(1))?.as_ref()?;
    // SAFETY: the address is called only if the program says that it is an XSUB's.
    let found = unsafe { library.get::<Option<Xsub>>(&name) }.map_err(|error| loaded.error = error.to_string());
    let function = (*found.ok()?)?;
    loaded.symbols.push(function);
    Some(function as usize)
}

#[native]
fn dl_undef_symbols() -> List {
    List(Vec::new())
}

#[native]
fn dl_install_xsub(vm: &mut Vm, name: Str, symbol: i64, file: Option<Bytes>) -> Result<Ptr<Code>> {
    let symbols = &vm.extension::<Loaded>().symbols;
    let Some(&function) = symbols.iter().find(|function| **function as usize == symbol as usize) else {
        return Err(vm.error(format!("Can't install {name}: its address did not come from dl_find_symbol")));
    };
    let file = crate::interpreter::Perl::of(vm).lasting_chars(file.as_ref().map_or(b"DynaLoader", |file| file));
    crate::api::subs::define(vm, Some(&name), function, file, None)
}

#[native]
fn dl_error(vm: &mut Vm) -> String {
    vm.extension::<Loaded>().error.clone()
}
