//! Giving a module its compiled half: Keshi's own, or a shared object.
//!
//! The C API is set up only when DynaLoader.pm is loaded or a shared object is met, so other programs pay nothing.

use crate::Installer;
use keshi_runtime::{Str, Value};
use keshi_vm::native::{List, Rest};
use keshi_vm::{Context, EMBEDDED_DIRECTORY, Result, Vm, native};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn install(vm: &mut Vm) {
    vm.define_subs("XSLoader", &[LOAD]);
    vm.define_subs("DynaLoader", &[BOOT, BOOTSTRAP]);
}

#[native(name = "boot_DynaLoader")]
fn boot(vm: &mut Vm) -> bool {
    if !is_defined(vm, "DynaLoader::dl_error") {
        keshi_xs::install(vm);
    }
    true
}

#[native]
fn load(vm: &mut Vm, arguments: Rest<'_>) -> Result<List> {
    let own_package = [vm.place().site.package.to_string().into()];
    let arguments = if arguments.is_empty() { &own_package[..] } else { arguments };
    let module = vm.to_str(&arguments[0])?.to_string();
    let booter = format!("{module}::bootstrap");
    if native_half(&module).is_none() && is_defined(vm, &booter) {
        let booter = vm.to_code(&booter.into())?;
        return vm.call_list(&booter, arguments).map(List);
    }
    bootstrap(vm, arguments)
}

/// The arguments are the module's name, and what its boot function is to check, such as a version.
#[native(name = "_bootstrap")]
fn bootstrap(vm: &mut Vm, arguments: Rest<'_>) -> Result<List> {
    let module = vm.to_str(arguments.first().unwrap_or(&Value::Undef))?.to_string();
    let (native, home) = (native_half(&module), caller_directory(vm));
    // A release from CPAN of a standard module brings the C that suits it. The standard library's does not.
    let is_standard = |home: &Path| home == Path::new(EMBEDDED_DIRECTORY) || home.join("Config.pm").is_file();
    let found = match native {
        Some(_) if home.as_deref().is_some_and(is_standard) => Found::Nothing,
        _ => search(vm, &module, home)?,
    };
    let reason = match (found, native) {
        (Found::Usable(file), _) => return boot_file(vm, &module, &file, arguments).map(List),
        (_, Some(install)) => {
            install(vm)?;
            vm.define_family(&module, &BOOTSTRAP, [("bootstrap", ())]);
            vm.glob("DynaLoader::dl_modules").array().push(module.into());
            return Ok(List(vec![Value::True]));
        }
        (Found::Foreign(file, maker), None) => format!(
            "{} was built for {maker}; to build it for this Keshi, run: keshi -S cpanm --reinstall {module}",
            file.display()
        ),
        (Found::Nothing, None) => {
            let entries = vm.glob("INC").array().to_vec();
            let entries: Vec<_> = entries.iter().map(|entry| entry.plain_str().to_string()).collect();
            format!("@INC entries checked: {}", entries.join(" "))
        }
    };
    // Modules look for these words before they fall back to pure Perl.
    Err(vm.error(format!("Can't locate loadable object for module {module} in @INC ({reason})")))
}

fn native_half(module: &str) -> Option<Installer> {
    crate::MODULES.iter().find(|entry| entry.0 == module).map(|entry| entry.1)
}

/// The library directory that holds the calling module. A relative one could be anywhere by now.
fn caller_directory(vm: &mut Vm) -> Option<PathBuf> {
    let site = vm.place().site.clone();
    let name = format!("/{}.pm", site.package.replace("::", "/"));
    let embedded = EMBEDDED_DIRECTORY.as_bytes();
    let directory = if site.file.starts_with(embedded) { embedded } else { site.file.strip_suffix(name.as_bytes())? };
    directory.starts_with(b"/").then(|| OsStr::from_bytes(directory).into())
}

enum Found {
    Usable(PathBuf),
    /// The first that is there, and what it was built for.
    Foreign(PathBuf, &'static str),
    Nothing,
}

/// Looks beside the module's Perl half, and then along `@INC`.
fn search(vm: &mut Vm, module: &str, home: Option<PathBuf>) -> Result<Found> {
    let last = module.rsplit("::").next().unwrap_or(module);
    let name = format!("auto/{}/{last}.so", module.replace("::", "/"));
    let mut directories = Vec::from_iter(home);
    for entry in vm.glob("INC").array().to_vec() {
        // A frozen program finds its extensions beside its modules, wherever its directories may be.
        let entry = entry.as_input().map_or(entry.clone(), |input| input.peek());
        directories.push(OsStr::from_bytes(vm.to_str(&entry)?.bytes()).into());
    }
    let mut found = Found::Nothing;
    for file in directories.iter().map(|directory| directory.join(&name)) {
        if !file.is_file() && vm.packed(file.as_os_str().as_bytes())?.is_none() {
            continue;
        }
        boot(vm);
        let interface = call(vm, "_interface_of", &[path_value(&file)])?;
        if interface.is_defined() && interface.plain_number().clamped() == i64::from(keshi_xs::INTERFACE_VERSION) {
            return Ok(Found::Usable(file));
        } else if matches!(found, Found::Nothing) {
            found = Found::Foreign(file, if interface.is_defined() { "another version of Keshi" } else { "perl" });
        }
    }
    Ok(found)
}

fn boot_file(vm: &mut Vm, module: &str, file: &Path, arguments: &[Value]) -> Result<Vec<Value>> {
    let symbol = format!("boot_{}", module.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
    let required = vm.glob("DynaLoader::dl_require_symbols").array();
    required.clear();
    required.push(symbol.as_str().into());
    let settings = file.with_extension("bs");
    if settings.metadata().is_ok_and(|settings| settings.len() > 0) {
        vm.require_file("DynaLoader.pm".into())?;
        call(vm, "_run_settings", &[path_value(&settings)])?;
    }
    let package = vm.package(module);
    let flags = match vm.find_method(&package, "dl_load_flags")? {
        Some(method) => vm.call(&method, &[module.into()], Context::Scalar)?,
        None => 0.into(),
    };
    let library = call(vm, "dl_load_file", &[path_value(file), flags])?;
    if !library.plain_truth() {
        let reason = call(vm, "dl_error", &[])?.plain_str();
        return Err(vm.error(format!("Can't load '{}' for module {module}: {reason}", file.display())));
    }
    vm.glob("DynaLoader::dl_librefs").array().push(library.clone());
    let address = call(vm, "dl_find_symbol", &[library, symbol.as_str().into()])?;
    if !address.plain_truth() {
        return Err(vm.error(format!("Can't find '{symbol}' symbol in {}", file.display())));
    }
    vm.glob("DynaLoader::dl_modules").array().push(module.into());
    let booter = call(vm, "dl_install_xsub", &[format!("{module}::bootstrap").into(), address, path_value(file)])?;
    vm.glob("DynaLoader::dl_shared_objects").array().push(path_value(file));
    let booter = vm.to_code(&booter)?;
    vm.call_list(&booter, arguments)
}

fn is_defined(vm: &mut Vm, sub: &str) -> bool {
    vm.find_glob(sub).and_then(|glob| glob.code()).is_some_and(|code| code.is_defined())
}

/// Calls by name, since packers and profilers wrap DynaLoader's functions.
fn call(vm: &mut Vm, function: &str, arguments: &[Value]) -> Result<Value> {
    let code = vm.to_code(&format!("DynaLoader::{function}").into())?;
    let result = vm.call(&code, arguments, Context::Scalar)?;
    vm.fetch(&result)
}

pub fn path_value(path: &Path) -> Value {
    Str::from_bytes(path.as_os_str().as_bytes()).into()
}
