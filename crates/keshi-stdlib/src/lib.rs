//! Keshi's native modules and embedded Perl library.
//!
//! A module's native half is installed when its `.pm` file calls `XSLoader::load`, so an unused one costs nothing.

#![deny(unsafe_code)]

mod attributes;
mod collate;
#[allow(unsafe_code, reason = "zlib and bzip2 have the interfaces of C libraries")]
mod compress;
mod config;
mod contact;
mod cwd;
mod digest;
mod dumper;
mod dyna_loader;
mod encode;
mod errno;
mod fast_calc;
mod fcntl;
mod field_hash;
mod file_glob;
mod file_spec;
mod handles;
mod hash_util;
mod langinfo;
mod list_util;
mod mime;
mod normalize;
mod opcode;
mod peek;
mod posix;
mod regex_engines;
mod scalar_util;
mod sdbm;
mod socket;
mod storable;
mod sub_util;
mod syslog;
mod system;
mod sysv;
mod threads;
mod time_hires;
mod time_piece;

pub use contact::contact;

use keshi_runtime::{Str, Value};
use keshi_vm::native::List;
use keshi_vm::{Result, Vm, native};
use std::path::PathBuf;

/// The embedded library, by path and in order.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

type Installer = fn(&mut Vm) -> Result<()>;

/// For modules whose native half is part of the interpreter.
const BUILT_IN: Installer = |_| Ok(());

const MODULES: &[(&str, Installer)] = &[
    ("B", keshi_inspect::install_b),
    ("B::Deparse", keshi_inspect::install_deparse),
    ("Compress::Raw::Bzip2", compress::bzip2::install),
    ("Compress::Raw::Zlib", compress::zlib::install),
    ("Cwd", cwd::install),
    ("Data::Dumper", dumper::install),
    ("Devel::Peek", peek::install),
    ("Digest::MD5", digest::md5::install),
    ("Digest::SHA", digest::sha::install),
    ("Encode", encode::install),
    ("Encode::Byte", encode::install_tables),
    ("Encode::CN", encode::install_tables),
    ("Encode::EBCDIC", encode::install_tables),
    ("Encode::JP", encode::install_tables),
    ("Encode::KR", encode::install_tables),
    ("Encode::Symbol", encode::install_tables),
    ("Encode::TW", encode::install_tables),
    ("Encode::Unicode", encode::install_unicode),
    ("Errno", errno::install),
    ("Fcntl", fcntl::install),
    ("File::DosGlob", file_glob::install_dos),
    ("File::Glob", file_glob::install),
    ("Filter::Util::Call", |vm| {
        vm.install_source_filters();
        Ok(())
    }),
    ("Hash::Util", hash_util::install),
    ("Hash::Util::FieldHash", field_hash::install),
    ("I18N::Langinfo", langinfo::install),
    ("IO", handles::install),
    ("Keshi::Source", keshi_inspect::install_source),
    ("IPC::SysV", sysv::install),
    ("List::Util", list_util::install),
    ("MIME::Base64", mime::install),
    ("Math::BigInt::FastCalc", fast_calc::install),
    ("Opcode", opcode::install),
    ("POSIX", posix::install),
    ("PerlIO::encoding", |vm| vm.require_file("Encode.pm".into()).map(drop)),
    ("PerlIO::scalar", BUILT_IN),
    ("PerlIO::via", BUILT_IN),
    ("SDBM_File", sdbm::install),
    ("Socket", socket::install),
    ("Storable", storable::install),
    ("Sys::Hostname", |vm| {
        vm.define_subs("Sys::Hostname", &[HOST_NAME]);
        Ok(())
    }),
    ("Sys::Syslog", syslog::install),
    ("Tie::Hash::NamedCapture", BUILT_IN),
    ("Time::HiRes", time_hires::install),
    ("Time::Piece", time_piece::install),
    ("Unicode::Collate", collate::install),
    ("Unicode::Normalize", normalize::install),
    ("attributes", attributes::install),
    ("mro", keshi_builtins::load_mro),
    ("threads", threads::install),
    ("threads::shared", threads::shared::install),
    ("re::engine::Custom", regex_engines::custom::install),
    ("re::engine::Linear", regex_engines::install_linear),
    ("re::engine::Plugin", regex_engines::plugin::install),
    ("Regexp::Perl6", regex_engines::install_perl6),
];

/// Gives an interpreter the embedded library and the native modules.
pub fn install(vm: &mut Vm) {
    vm.options.embedded_library = Some(embedded);
    config::install(vm);
    dyna_loader::install(vm);
}

pub fn native_modules() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|module| module.0)
}

/// `$Config{archname}`. No perl has this one, so compiled modules for the two can share a tree.
pub const ARCHITECTURE: &str = "x86_64-linux-keshi";

/// Where modules and their programs are installed, in `lib` and `bin`.
pub fn site_directory() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let data = || variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
    variable("KESHI_SITE").or_else(|| Some(data()?.join("keshi")))
}

/// The source of a file of the embedded library, such as `List/Util.pm`.
pub fn embedded(path: &str) -> Option<&'static [u8]> {
    FILES.binary_search_by_key(&path, |file| file.0).ok().map(|index| FILES[index].1)
}

#[native(name = "ghname")]
fn host_name() -> Value {
    let [_, name, ..] = keshi_os::system::names();
    name[..].into()
}

fn define_constants(vm: &mut Vm, package: &str, constants: &[(&str, i64)]) {
    for &(name, value) in constants {
        vm.define_constant(&format!("{package}::{name}"), value.into());
    }
}

/// Declares constants that this system lacks, so that naming one compiles and only its use dies.
fn declare_missing<'a>(vm: &mut Vm, package: &str, names: impl IntoIterator<Item = &'a str>) {
    let package = vm.package(package);
    for name in names {
        let glob = vm.glob_in(&package, name);
        if glob.code().is_none_or(|code| !code.is_defined()) {
            vm.glob_code(&glob).describe(|it| (it.prototype, it.is_declared) = (Some("".into()), true));
        }
    }
}

/// The same for every name in capitals that the package exports.
fn declare_missing_exports(vm: &mut Vm, package: &str) {
    let lists = ["EXPORT", "EXPORT_OK"].map(|list| vm.glob(&format!("{package}::{list}")).array().to_vec());
    let names: Vec<_> = lists.iter().flatten().map(Value::plain_str).collect();
    let names = names.iter().filter(|name| !name.bytes().iter().any(u8::is_ascii_lowercase));
    declare_missing(vm, package, names.filter_map(|name| str::from_utf8(name.bytes()).ok()));
}

/// Defines the `constant` that a module's `AUTOLOAD` asks.
fn define_constant_table(vm: &mut Vm, function: &str, library: &'static str, constants: Vec<(&'static str, Value)>) {
    let (package, name) = function.rsplit_once("::").unwrap_or(("main", function));
    vm.define_family(package, &CONSTANT, [(name, ConstantTable { library, constants })]);
}

struct ConstantTable {
    library: &'static str,
    constants: Vec<(&'static str, Value)>,
}

keshi_runtime::travellers! { ConstantTable { library, constants } }

/// Gives an error, or undef and the value.
#[native]
fn constant(#[shared] table: &ConstantTable, name: String) -> List {
    List(match table.constants.iter().find(|constant| constant.0 == name) {
        Some((_, value)) => vec![Value::Undef, value.clone()],
        None => vec![format!("{name} is not a valid {} macro\n", table.library).into()],
    })
}

/// The source and the flags of a `qr`.
fn pattern_parts(vm: &mut Vm, pattern: &Value) -> Result<[Str; 2]> {
    let describe = vm.to_code(&"re::regexp_pattern".into())?;
    let mut parts = vm.call_list(&describe, std::slice::from_ref(pattern))?.into_iter();
    Ok(std::array::from_fn(|_| parts.next().unwrap_or_default().plain_str()))
}

fn blessed(vm: &mut Vm, reference: Value, class: &str) -> Result<Value> {
    let class = vm.package(class);
    vm.bless(&reference, &class).map(|()| reference)
}
