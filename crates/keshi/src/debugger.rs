//! Starting the debugger, for `-d`.

use crate::switches::Debugging;
use keshi_runtime::Value;
use keshi_vm::Vm;
use std::os::unix::ffi::OsStringExt;

/// `$^P`: all that perlvar lists but for addresses, `goto`, and the lines of `eval` strings that leave no sub.
const USUAL_FLAGS: i64 = 0x73f;

/// Puts the code that loads the debugger in the prologue.
pub(crate) fn start(vm: &mut Vm, debugging: &Debugging, prologue: &mut Vec<u8>) -> Result<(), String> {
    if crate::command::runs_for_another_user() {
        return Err("No -d allowed while running setuid".into());
    }
    vm.glob("\x10").scalar().set(Value::Int(USUAL_FLAGS));
    if debugging.has_threads {
        crate::command::export(vm, "PERL5DB_THREADED", b"1")?;
    }
    if let Some(loader) = &debugging.loader {
        crate::command::export(vm, "PERL5DB", loader)?;
    }
    let chosen = debugging.loader.clone().or_else(|| std::env::var_os("PERL5DB").map(OsStringExt::into_vec));
    let code = chosen.unwrap_or_else(|| b"BEGIN { require 'perl5db.pl' }".into());
    // Its lines must not count among the program's.
    let ending: &[u8] = if code.contains(&b'\n') { b"\n#line 0\n;" } else { b";" };
    prologue.splice(debugging.position..debugging.position, [&code, ending].concat());
    Ok(())
}
