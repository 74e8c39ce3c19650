//! What a program can arrange to happen as code is loaded: `%{^HOOK}`, and the lines that `$^P` keeps.

use keshi_runtime::{Glob, Hash, Scalar, Str, Value};

use crate::system::environment::Mirror;
use crate::{Context, Result, Vm};

const HOOKS: &str = "\x08OOK";
/// The bits of `$^P` that ask for source lines to be kept.
const KEEPS_LINES: i64 = 0x402;

pub(super) fn register(vm: &mut Vm) {
    vm.add_special_variables(|vm, glob: &Glob, name| {
        if name == HOOKS {
            vm.add_tie(&glob.hash(), Mirror { contents: Hash::new(), prepare: |_, _| {}, apply: check_hook });
        }
    });
}

fn check_hook(vm: &mut Vm, name: &Str, hook: Option<Value>) -> Result<Value> {
    match hook.unwrap_or_default() {
        _ if !matches!(name.bytes(), b"require__before" | b"require__after") => {
            Err(vm.error(format!("Attempt to set unknown hook \"{name}\" in %{{^HOOK}}")))
        }
        hook @ (Value::Undef | Value::CodeRef(_)) => Ok(hook),
        _ => Err(vm.error(format!("${{^HOOK}}{{{name}}} may only be a CODE reference or undef"))),
    }
}

impl Vm {
    /// Runs `load` on the file's name, which `require__before` may change, between the hooks.
    pub(super) fn with_require_hooks(&mut self, name: Str, load: fn(&mut Vm, Str) -> Result<Value>) -> Result<Value> {
        let Some(hooks) = self.find_glob(HOOKS).map(|glob| glob.hash()) else { return load(self, name) };
        let (name, mut closing) = (Scalar::new(name.into()), Vec::new());
        if let Value::CodeRef(before) = self.hash_fetch(&hooks, &"require__before".into())? {
            closing.push(self.call(&before, &[Value::Cell(name.clone())], Context::Scalar)?);
        }
        closing.push(self.hash_fetch(&hooks, &"require__after".into())?);
        let name = self.to_str(&name.get())?;
        let result = load(self, name.clone());
        for hook in closing.iter().rev() {
            if let Value::CodeRef(hook) = hook {
                self.call(hook, &[name.clone().into()], Context::Void)?;
            }
        }
        result
    }

    /// Fills `@{"_<FILE"}` if `$^P` asks for that.
    pub(super) fn keep_lines(&mut self, file: &Str, text: &[u8], is_eval: bool) {
        if self.find_glob("\x10").is_none_or(|flags| flags.scalar().get().plain_number().to_int() & KEEPS_LINES == 0) {
            return;
        }
        let main = self.package("main");
        let glob = self.glob_in(&main, &format!("_<{file}"));
        glob.scalar().set(file.clone().into());
        let text = [text, if is_eval { b"\n;" } else { b"" }].concat();
        let lines = glob.array();
        lines.clear();
        lines.push(Value::Hole);
        lines.extend(text.split_inclusive(|&byte| byte == b'\n').map(Value::from));
    }
}
