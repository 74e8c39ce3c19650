//! What a program can arrange to happen as code is loaded: `%{^HOOK}`, and a limit on nesting.

use crate::base::{Context, Result, Vm};
use crate::process::Mirror;
use keshi_runtime::{Glob, Hash, Ptr, Scalar, Str, Value};

const HOOKS: &str = "\x08OOK";
const NESTING_LIMIT: &str = "\rAX_NESTED_EVAL_BEGIN_BLOCKS";
const USUAL_NESTING_LIMIT: i64 = 1000;

pub(super) fn register(vm: &mut Vm) {
    vm.add_special_variables(|vm, glob: &Glob, name| {
        vm.compiler.has_wishes |= name == "\x10";
        vm.compiler.has_controls |= name == HOOKS || name == NESTING_LIMIT;
        if name == HOOKS {
            vm.add_tie(&glob.hash(), Mirror { contents: Hash::new(), prepare: |_, _| {}, apply: check_hook });
        } else if name == NESTING_LIMIT {
            glob.scalar().set(USUAL_NESTING_LIMIT.into());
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
        let Some(hooks) = self.control_glob(HOOKS).map(|glob| glob.hash()) else { return load(self, name) };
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

    pub(super) fn nesting_limit(&mut self) -> i64 {
        let limit = self.control_glob(NESTING_LIMIT).map(|glob| glob.scalar().get()).filter(Value::is_defined);
        limit.map_or(USUAL_NESTING_LIMIT, |limit| limit.plain_number().to_int())
    }

    fn control_glob(&mut self, name: &str) -> Option<Ptr<Glob>> {
        if self.compiler.has_controls { self.find_glob(name) } else { None }
    }
}
