//! Checks that the modules of `keshi-vm` point one way.

use anyhow::Result;
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The methods of `Vm` that a module may call although a later one defines them.
///
/// Perl code can run almost anywhere: a warning has a hook, a fetch may be tied, and a conversion may be overloaded.
/// These are the ways back up for that, and the notices that one part gives another.
const WAYS_UP: [&str; 5] = [
    // Running code.
    "attend call call_block call_builtin call_list call_method scalar_result",
    // Reading and writing values that may run code.
    "assign fetch get_scalar hash_fetch is_overloaded is_true object_matches read_number to_code to_glob to_int to_str \
     with_decimal_point",
    // Compiling and finding code.
    "add_core_sub changes_invocant compile_unscoped_block eval_string find_glob find_glob_in find_method load_module \
     require_file run_code_block",
    // Notices, and what goes into a message.
    "assign_entry check_ancestry flush_all forget_counts forget_method forget_method_in forget_methods input_position is_destructing is_pattern_block location \
     note_compiled note_opening note_tied_object refuse_taint save_counts set_walks_aside stash_changed write_error wrong_argument_count",
    // Recording a compile phase.
    "call_guarded follow note_obstacle reachable record_directory record_file",
];

/// The text of each Rust file under a folder, without its comments.
fn sources(folder: &Path, found: &mut Vec<(String, String)>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            sources(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs") {
            let text = fs::read_to_string(&path)?;
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            found.push((path.display().to_string(), code));
        }
    }
    Ok(())
}

/// What is wrong with the crate whose sources are in `folder`. Its `lib.rs` lists the modules from the lowest up.
fn faults(folder: &Path, ways_up: &str) -> Result<Vec<String>> {
    let (root, mut faults) = (fs::read_to_string(folder.join("lib.rs"))?, Vec::new());
    let declaration = Regex::new(r"(?m)^(?:pub )?mod (\w+);")?;
    let order: Vec<_> = declaration.captures_iter(&root).map(|found| found[1].to_string()).collect();
    let mut files = Vec::new();
    for (level, module) in order.iter().enumerate() {
        let heading = fs::read_to_string(folder.join(module).join("mod.rs"))?;
        if !heading.lines().take_while(|line| line.starts_with("//!")).any(|line| line.contains("It owns")) {
            faults.push(format!("{module} does not open with what it owns"));
        }
        let mut own = Vec::new();
        sources(&folder.join(module), &mut own)?;
        files.extend(own.into_iter().map(|(path, code)| (level, path, code)));
    }
    let (block, method) =
        (Regex::new(r"(?ms)^impl [\w:]*Vm \{$.*?^\}")?, Regex::new(r"(?m)^    pub\S* (?:unsafe )?fn (\w+)")?);
    let mut levels = BTreeMap::new();
    for (level, _, code) in &files {
        let methods = block.find_iter(code).flat_map(|block| method.captures_iter(block.as_str()));
        levels.extend(methods.map(|found| (found[1].to_string(), *level)));
    }
    let (import, call) = (Regex::new(r"\bcrate::(\w+|\{)")?, Regex::new(r"\b(?:vm|self)\s*\.(\w+)\(")?);
    let (allowed, mut used): (BTreeSet<_>, BTreeSet<_>) = (ways_up.split_whitespace().collect(), BTreeSet::new());
    for (level, path, code) in &files {
        for name in import.captures_iter(code).map(|found| found[1].to_string()) {
            if order.iter().position(|module| *module == name).is_none_or(|other| other > *level) {
                faults.push(format!("{path} imports crate::{name}, which is not a module below it"));
            }
        }
        // Outside `impl Vm`, `self` is something else.
        let in_vm = block.find_iter(code).flat_map(|block| call.captures_iter(block.as_str()));
        let called = in_vm.chain(call.captures_iter(code).filter(|found| found[0].starts_with("vm")));
        for name in
            called.map(|found| found[1].to_string()).filter(|name| levels.get(name).is_some_and(|it| it > level))
        {
            if !allowed.contains(name.as_str()) {
                faults.push(format!("{path} calls Vm::{name}, which is in {}", order[levels[&name]]));
            }
            used.insert(name);
        }
    }
    faults.extend(
        allowed.iter().filter(|name| !used.contains(**name)).map(|name| format!("{name} is no longer a way up")),
    );
    Ok(faults)
}

#[test]
fn the_modules_of_the_vm_point_one_way() -> Result<()> {
    let faults = faults(&crate::root().join("crates/keshi-vm/src"), &WAYS_UP.join(" "))?;
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

#[test]
fn an_import_or_a_call_that_runs_back_up_is_found() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    fs::write(scratch.path().join("lib.rs"), "mod low;\nmod high;\n")?;
    let low = "//! It owns nothing.\nuse crate::high::Thing;\nfn work(vm: &mut Vm) { vm.climb() }\n";
    for (module, text) in [("low", low), ("high", "use crate::low::Vm;\nimpl Vm {\n    pub fn climb(&self) {}\n}\n")] {
        fs::create_dir(scratch.path().join(module))?;
        fs::write(scratch.path().join(module).join("mod.rs"), text)?;
    }
    let found = faults(scratch.path(), "")?.join("\n");
    assert_eq!(found.lines().count(), 3, "{found}");
    assert!(
        ["high does not open", "imports crate::high", "calls Vm::climb"].iter().all(|it| found.contains(it)),
        "{found}"
    );
    assert_eq!(faults(scratch.path(), "climb")?.len(), 2);
    Ok(())
}
