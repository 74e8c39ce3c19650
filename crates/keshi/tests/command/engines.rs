//! The regex engines that perl does not have, and so cannot record cases for.

use crate::root;
use std::fs;
use std::path::Path;

fn output(directory: &Path, arguments: &[&str]) -> String {
    let output = crate::keshi().args(arguments).current_dir(directory).env("KESHI_PERL_LIB", "").output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn perl6_patterns_match_what_rakudo_does() {
    let directory = root().join("tests/perl6");
    let table = fs::read_to_string(directory.join("table.tsv")).unwrap();
    let rows = table.lines().filter(|line| !line.starts_with("##")).count();
    assert!(rows >= 200);
    assert_eq!(output(&directory, &["check.pl"]), format!("{rows} rows\n"));
}

#[test]
fn engines_work_in_every_operator() {
    for program in ["custom.pl", "perl6.pl", "linear.pl"] {
        assert_eq!(output(&root().join("tests/engines"), &[program]), "", "{program}");
    }
}

#[test]
fn the_engine_in_the_manual_works() {
    let manual = fs::read_to_string(root().join("docs/regex-engines.md")).unwrap();
    let mut examples = manual.split("```perl\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let (module, program) = (examples.next().unwrap(), examples.next().unwrap());
    let program = format!("BEGIN {{ {module}; $INC{{'Regexp/Wildcard.pm'}} = 1 }} {program}");
    assert_eq!(output(&root(), &["-e", &program]), "colour is green\n[a] [b]");
}
