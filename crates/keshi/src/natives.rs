//! Tells the checker what Keshi's own native modules define, by loading each in an interpreter of its own.

use crate::Interpreter;
use keshi_check::Native;

type Answer = (Vec<(String, Option<String>)>, Vec<String>, Vec<String>, Vec<(String, Vec<String>)>);

pub fn describe(module: &str) -> Option<Native> {
    let is_embedded = keshi_stdlib::embedded(&format!("{}.pm", module.replace("::", "/"))).is_some();
    let has_native_half = keshi_stdlib::native_modules().any(|native| native == module);
    if !is_embedded && !has_native_half && !module.is_empty() {
        return None;
    }
    // With nothing else in `@INC`, no code but Keshi's can run.
    let mut perl = Interpreter::around(crate::bare_interpreter(None, &[keshi_vm::EMBEDDED_DIRECTORY.into()]));
    let (answer, _) = perl.capture(|perl| {
        let describe: crate::Handle = perl.eval(include_str!("natives.pl"))?;
        perl.call::<Answer>(&describe, (module, is_embedded, has_native_half))
    });
    let (subs, default_exports, optional_exports, tags) = answer.ok()?;
    Some(Native { subs, default_exports, optional_exports, tags })
}
