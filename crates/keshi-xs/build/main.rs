//! Compiles the C half of the API, and writes what follows from the two halves' signatures: `proto.h`, the functions
//! that C calls in Rust, and the shims that jump when one of those fails.

mod output;
mod signatures;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Headers that extensions include after `perl.h`, although that includes them.
const PARTS_OF_PERL_H: &str =
    "embed.h embedvar.h hv_func.h inline.h intrpvar.h iperlsys.h opcode.h overload.h perlapi.h thread.h util.h";

fn files(directory: &str) -> io::Result<Vec<PathBuf>> {
    println!("cargo::rerun-if-changed={directory}");
    let mut paths =
        fs::read_dir(directory)?.map(|entry| entry?.path().canonicalize()).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut sources = files("c")?;
    sources.retain(|path| name_of(path).ends_with(".c"));
    let (mut in_rust, mut in_c) = (Vec::new(), Vec::new());
    for path in files("src/api")?.iter().filter(|path| name_of(path) != "mod.rs") {
        in_rust.extend(signatures::of_rust(name_of(path).trim_end_matches(".rs"), &fs::read_to_string(path)?));
    }
    for path in &sources {
        in_c.extend(signatures::of_c(&fs::read_to_string(path)?));
    }
    let declared: Vec<_> = in_rust.iter().map(|function| &function.in_c).chain(&in_c).collect();
    fs::write(out.join("proto.h"), output::prototypes(&declared))?;
    fs::write(out.join("shims.c"), output::shims(&in_rust))?;
    fs::write(out.join("exports.rs"), output::exports(&in_rust))?;

    let mut headers = files("include")?;
    headers.push(out.join("proto.h"));
    for name in PARTS_OF_PERL_H.split(' ') {
        fs::write(headers.push_mut(out.join(name)), "/* perl.h has all that Keshi offers of this. */\n")?;
    }
    let entry = |path: &PathBuf| format!("({:?}, include_bytes!({path:?})),\n", name_of(path));
    fs::write(out.join("headers.rs"), format!("&[{}]", headers.iter().map(entry).collect::<String>()))?;

    cc::Build::new()
        .files(sources)
        .file(out.join("shims.c"))
        .includes([Path::new("include"), Path::new("c"), &out])
        .std("gnu11")
        .flags(["-fwrapv", "-fno-strict-aliasing", "-fno-semantic-interposition", "-U_FORTIFY_SOURCE"])
        .define("_GNU_SOURCE", None)
        .warnings_into_errors(true)
        // Nothing in the executable calls most of it.
        .link_lib_modifier("+whole-archive")
        .compile("keshi_api");
    Ok(())
}
