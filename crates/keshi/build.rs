//! Links the command for a fixed address, which `--compile` needs, with its most used functions side by side, and with
//! the C API exported.

use std::env;
use std::path::Path;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=link-order.txt");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    for prefix in ["Perl", "PL_"] {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={prefix}*");
    }
    // gold and mold do not take such a script.
    let has_own_linker = env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("-ld"));
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") && !has_own_linker {
        let script = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("order.ld");
        std::fs::write(&script, ordering_script(&std::fs::read_to_string("link-order.txt")?))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

/// `cargo xtask link-order` writes the names. A function's jump tables are in a section of `.rodata` with its name.
fn ordering_script(names: &str) -> String {
    let section = |kind: &str, prefixes: &[&str]| {
        let patterns = |name: &str| match name.strip_suffix(".cold") {
            // The rare part of a function, which the profile has split off.
            Some(function) => format!("{kind}.split.{function}"),
            None => prefixes.iter().map(|prefix| format!("{kind}{prefix}.{name} ")).collect(),
        };
        let inputs: String = names.lines().map(|name| format!("*({})\n", patterns(name))).collect();
        format!("SECTIONS {{ {kind}.used : {{\n{inputs}}} }} INSERT BEFORE {kind};\n")
    };
    section(".text", &["", ".hot", ".unlikely"]) + &section(".rodata", &["", ".hot"])
}
