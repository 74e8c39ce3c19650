//! The special variables that describe the interpreter and its process. See perlvar.

use crate::base::{Result, TaintMode, Vm};
use crate::magic::ScalarMagic;
use keshi_runtime::{Array, Detail, Glob, Hash, Number, Scalar, Str, Value, flag};
use keshi_syntax::version;
use std::os::unix::ffi::OsStrExt;

pub(super) fn register(vm: &mut Vm) {
    vm.add_special_variables(install);
    vm.note_start_time();
}

/// A read-only variable whose value is worked out each time.
#[derive(Clone)]
struct Computed(fn(&mut Vm) -> Value);

keshi_runtime::plain_data!(Computed);

impl ScalarMagic for Computed {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        Ok(self.0(vm))
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, _: Value) -> Result<()> {
        Err(vm.read_only())
    }

    fn localized(&self) -> Option<Value> {
        None
    }
}

/// `$$`, which keeps a value assigned to it until the next `fork`.
struct ProcessId(std::cell::Cell<u32>);

keshi_runtime::travellers! { ProcessId { 0 } }

impl ScalarMagic for ProcessId {
    fn get(&self, _: &mut Vm, scalar: &Scalar) -> Result<Value> {
        let id = std::process::id();
        Ok(if self.0.get() == id { scalar.get() } else { i64::from(id).into() })
    }

    fn set(&self, _: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        self.0.set(std::process::id());
        scalar.replace(value);
        Ok(())
    }
}

/// `$^O`, which modules trust to choose what they load.
struct SystemName;

keshi_runtime::travellers! { SystemName {} }

impl ScalarMagic for SystemName {
    fn get(&self, _: &mut Vm, scalar: &Scalar) -> Result<Value> {
        Ok(scalar.get())
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        if value.is_tainted() {
            vm.refuse_taint("assigning to $^O")?;
        }
        scalar.replace(value.is_defined().then(|| vm.to_str(&value)).transpose()?.into());
        Ok(())
    }
}

fn install(vm: &mut Vm, glob: &Glob, name: &str) {
    let computed = |vm: &mut Vm, compute| vm.add_scalar_magic(&glob.scalar(), Computed(compute));
    let value = match name {
        "$" => return vm.add_scalar_magic(&glob.scalar(), ProcessId(0.into())),
        "[" => {
            return vm.add_scalar_magic(
                &glob.scalar(),
                crate::io::Accessor(
                    |_| 0.into(),
                    |vm, base| match base.plain_number().to_int() {
                        0 => Ok(()),
                        _ => Err(vm.error("Assigning non-zero to $[ is no longer possible")),
                    },
                ),
            );
        }
        "\x05NCODING" => {
            return vm.add_scalar_magic(
                &glob.scalar(),
                crate::io::Accessor(
                    |_| Value::Undef,
                    |vm, encoding| match encoding {
                        Value::Undef => Ok(()),
                        _ => Err(vm.error("${^ENCODING} is no longer supported")),
                    },
                ),
            );
        }
        "\x13" => return computed(vm, |vm| (!vm.compiler.is_parsing).then(|| i64::from(vm.is_in_eval())).into()),
        "\x15TF8LOCALE" => return computed(vm, |vm| i64::from(vm.load_locale()).into()),
        "\x13AFE_LOCALES" => return computed(vm, |_| Value::Int(1)),
        "\x07LOBAL_PHASE" => return computed(vm, |vm| format!("{:?}", vm.compiler.phase).to_uppercase().into()),
        "]" => Value::rich(
            format!("5.{:03}000", version::MINOR).into(),
            Detail::Number(Number::Float(5.0 + f64::from(version::MINOR) / 1000.0)),
        ),
        "\x16" => vm.version_object(&format!("v5.{}.0", version::MINOR)),
        "\x0f" => {
            vm.add_scalar_magic(&glob.scalar(), SystemName);
            std::env::consts::OS.into()
        }
        "\x18" => std::env::current_exe().ok().map(|path| Str::from_bytes(path.as_os_str().as_bytes())).into(),
        "\x14AINT" => vm.options.taint_mode.map_or(0, |mode| if mode == TaintMode::Die { 1 } else { -1 }).into(),
        ";" => "\x1c".into(),
        "\"" => " ".into(),
        "\x03" | "\x04" | "\x10" | "\x15NICODE" => Value::Int(0),
        "\x15TF8CACHE" => Value::Int(1),
        _ => return,
    };
    glob.scalar().set(value);
    glob.scalar().set_flag_to(flag::READ_ONLY, matches!(name, "]" | "\x16" | "\x14AINT" | "\x15NICODE"));
}

impl Vm {
    /// Sets `$^T`.
    pub(crate) fn note_start_time(&mut self) {
        let now = std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
        self.glob("\x14").scalar().set(now.into());
    }

    /// The `version` object for text like `v1.2.3`.
    pub(crate) fn version_object(&mut self, text: &str) -> Value {
        let mut parts: Vec<Value> = text[1..].split('.').map(|part| part.parse().unwrap_or(0i64).into()).collect();
        parts.resize(parts.len().max(3), Value::Int(0));
        let object = Hash::new();
        object.insert(&"original".into(), text.into());
        object.insert(&"qv".into(), Value::Int(1));
        object.insert(&"version".into(), Array::from_values(parts).into());
        object.set_class(self.package("version"));
        object.into()
    }
}
