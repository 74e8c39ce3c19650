//! Tests of the `keshi` command, in one binary so that they link once.

mod cases;
mod engines;
mod freezing;
mod generated;
mod switches;

use std::process::{Command, Stdio};

/// The command, in an environment that cannot change what it prints.
fn keshi() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keshi"));
    for name in ["PERL5OPT", "PERL5LIB", "PERL_UNICODE", "PERLIO", "PERL_USE_UNSAFE_INC", "KESHI_JIT"] {
        command.env_remove(name);
    }
    command.env("LC_ALL", "C").env("TZ", "UTC").stdin(Stdio::null());
    command
}
