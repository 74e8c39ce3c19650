//! What a program can arrange to happen as code is loaded: `%{^HOOK}`, and the lines that `$^P` keeps.

use crate::base::{Context, Result, Vm};
use crate::process::Mirror;
use keshi_runtime::{Array, Glob, Hash, Ptr, Scalar, Str, Value};
use keshi_syntax::tree::{Name, Sub};
use std::rc::Rc;

const HOOKS: &str = "\x08OOK";
const NESTING_LIMIT: &str = "\rAX_NESTED_EVAL_BEGIN_BLOCKS";
const USUAL_NESTING_LIMIT: i64 = 1000;

/// Bits of `$^P`. See perlvar.
mod wish {
    pub const LINES: i64 = 0x402;
    pub const SUB_PLACES: i64 = 0x10;
    pub const EVAL_NAMES: i64 = 0x100;
    pub const ANONYMOUS_NAMES: i64 = 0x200;
    pub const PLAIN_EVALS: i64 = 0x800;
    pub const FAILED_EVALS: i64 = 0x1000;
}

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

    fn wishes(&mut self, bits: i64) -> bool {
        self.compiler.has_wishes
            && self.find_glob("\x10").is_some_and(|flags| flags.scalar().get().plain_number().to_int() & bits != 0)
    }

    /// The name of the file that the next `eval` string counts as.
    pub(super) fn next_eval_name(&mut self) -> Rc<[u8]> {
        self.compiler.eval_count += 1;
        let mut name = [b"(eval ", itoa::Buffer::new().format(self.compiler.eval_count).as_bytes(), b")"].concat();
        if self.wishes(wish::EVAL_NAMES) {
            let place = self.place();
            name.extend([b"[", &*place.site.file, format!(":{}]", place.line).as_bytes()].concat());
        }
        name.into()
    }

    pub(super) fn placed_name(&mut self, sub: &Sub) -> Option<Name> {
        self.wishes(wish::ANONYMOUS_NAMES)
            .then(|| format!("__ANON__[{}:{}]", Str::from_bytes(&sub.site.file), sub.last_line).into())
    }

    /// Notes in `%DB::sub` where a sub is.
    pub(super) fn record_sub(&mut self, sub: &Sub, name: impl FnOnce() -> String) {
        if self.wishes(wish::SUB_PLACES) {
            let place = format!("{}:{}-{}", Str::from_bytes(&sub.site.file), sub.line, sub.last_line);
            self.glob("DB::sub").hash().insert(&name().into(), place.into());
        }
    }

    fn kept_lines(&mut self, file: &Str) -> Ptr<Array> {
        let main = self.package("main");
        let glob = self.glob_in(&main, &format!("_<{file}"));
        glob.scalar().set(file.clone().into());
        glob.array()
    }

    /// Fills `@{"_<FILE"}` if `$^P` asks for that, and the same for each file that a `#line` in an `eval` names.
    pub(super) fn keep_lines(&mut self, file: &Str, text: &[u8], is_eval: bool) {
        if !self.wishes(wish::LINES) {
            return;
        }
        let text = [text, if is_eval { b"\n;" } else { b"" }].concat();
        let (lines, mut renamed) = (self.kept_lines(file), None);
        lines.clear();
        lines.push(Value::Hole);
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            lines.push(line.into());
            if let Some((number, name)) =
                keshi_syntax::line_directive(line).filter(|(_, name)| is_eval && !name.is_empty())
            {
                renamed = Some((self.kept_lines(&Str::from_bytes(name)), number as usize)).filter(|_| number < 1 << 24);
            } else if let Some((lines, number)) = &mut renamed {
                lines.cell(*number).set(line.into());
                *number += 1;
            }
        }
    }

    /// Forgets the lines of an `eval` that has left no sub for them to describe.
    pub(super) fn release_lines(&mut self, file: &[u8], has_compiled: bool) {
        if self.wishes(wish::LINES) && !self.wishes(if has_compiled { wish::PLAIN_EVALS } else { wish::FAILED_EVALS }) {
            self.package("main").stash.remove(&format!("_<{}", Str::from_bytes(file)).into());
        }
    }
}
