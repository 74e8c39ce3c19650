//! `keshi --check`, on the programs in `tests/check`.

use serde_json::Value;
use std::fs;

/// The findings and the exit status.
pub fn check(source: &str) -> (Vec<Value>, i32) {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("naïve \"name\".pl"), source).unwrap();
    let mut command = crate::keshi();
    let output = command.args(["--check", "--format=json"]).arg(scratch.path()).output().unwrap();
    let lines = str::from_utf8(&output.stdout).unwrap().lines();
    (lines.map(|line| serde_json::from_str(line).unwrap()).collect(), output.status.code().unwrap())
}

fn programs(group: &str) -> impl Iterator<Item = (String, String)> {
    let paths = fs::read_dir(crate::root().join("tests/check").join(group)).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap()))
}

#[test]
fn clean_programs_have_no_findings() {
    for (name, source) in programs("clean") {
        assert_eq!(check(&source), (Vec::new(), 0), "{name}");
    }
}

#[test]
fn each_marked_fault_is_found_and_nothing_else() {
    for (name, source) in programs("faulty") {
        let marked: Vec<u64> = (1..).zip(source.lines()).filter(|it| it.1.contains("# fault")).map(|it| it.0).collect();
        let (findings, status) = check(&source);
        let touches = |finding: &Value, line: &u64| {
            finding["line"] == *line || finding["related"].as_array().unwrap().iter().any(|it| it["line"] == *line)
        };
        assert_eq!(status, 1, "{name}");
        for line in &marked {
            assert!(findings.iter().any(|finding| touches(finding, line)), "{name}: line {line} was missed");
        }
        for finding in &findings {
            assert!(marked.iter().any(|line| touches(finding, line)), "{name}: {finding}");
        }
    }
}

#[test]
fn a_comment_silences_only_its_own_code() {
    assert_eq!(check("my $r = []; $r->{a}; ## no check (wrong-dereference)\n").1, 0);
    assert_eq!(check("my $r = []; $r->{a}; ## no check (missing-sub)\n").1, 1);
}

#[test]
fn a_binary_file_is_reported() {
    assert_eq!(check("\0\0\x01\x02\0"), (Vec::new(), 2));
}
