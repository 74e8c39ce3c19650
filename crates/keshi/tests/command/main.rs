//! Tests of the `keshi` command, in one binary so that they link once.

mod api;
mod cases;
mod checking;
mod coverage;
mod editing;
mod embedding;
mod engines;
mod freezing;
mod generated;
mod installing;
#[cfg(all(feature = "jit", target_arch = "x86_64"))]
mod machine_code;
mod manual;
mod reliability;
mod switches;

use std::path::PathBuf;
use std::process::{Command, Stdio};

/// The top of the repository.
fn root() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn keshi() -> Command {
    command(env!("CARGO_BIN_EXE_keshi"))
}

/// A command, in an environment that cannot change what Keshi prints.
fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for name in ["PERL5OPT", "PERL5LIB", "PERL_UNICODE", "PERLIO", "PERL_USE_UNSAFE_INC", "KESHI_JIT"] {
        command.env_remove(name);
    }
    command.env("LC_ALL", "C").env("TZ", "UTC").stdin(Stdio::null());
    command
}
