//! `keshi --check`, on the programs in `tests/check`.

use serde_json::Value;
use std::fs;
use std::io::Write;
use std::process::Stdio;

/// The findings and the exit status.
pub fn check(source: &str) -> (Vec<Value>, i32) {
    check_files(&[("naïve \"name\".pl", source.as_bytes())])
}

pub fn directory_of(files: &[(&str, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::create_dir_all(scratch.path().join(name).parent().unwrap()).unwrap();
        fs::write(scratch.path().join(name), text).unwrap();
    }
    scratch
}

fn check_files(files: &[(&str, impl AsRef<[u8]>)]) -> (Vec<Value>, i32) {
    let (scratch, mut command) = (directory_of(files), crate::keshi());
    let output = command.args(["--check", "--format=json"]).arg(scratch.path()).output().unwrap();
    let lines = str::from_utf8(&output.stdout).unwrap().lines();
    (lines.map(|line| serde_json::from_str(line).unwrap()).collect(), output.status.code().unwrap())
}

fn messages(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<String> {
    check_files(files).0.iter().map(|finding| finding["message"].as_str().unwrap().into()).collect()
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

#[test]
fn types_and_keys_come_from_other_files() {
    let store = "package Store; use v5.36; sub settings { { depth => 1 } } sub items { [Item->new] } \
        sub parser { require Parser; Parser->new } package Item; sub new { bless {}, shift } sub price { 1 } 1;";
    let parser = "package Parser; sub new { bless {}, shift } sub parse { 1 } 1;";
    let script = "use v5.36; use Store; say Store::settings()->{dept}; $_->prise for Store::items()->@*; Store::parser()->pares;";
    assert_eq!(
        messages(&[("lib/Store.pm", store), ("lib/Parser.pm", parser), ("run.pl", script)]),
        [
            "this hash never has the key dept; did you mean depth?",
            "Item has no method prise; did you mean price?",
            "Parser has no method pares; did you mean parse?"
        ]
    );
}

#[test]
fn an_import_is_missing_only_from_a_list_that_is_all_known() {
    let module =
        |list: &str| format!("package Tools; use Exporter 'import'; our %EXPORT_TAGS = (all => ['saw']); {list}; 1;");
    let said = |list| messages(&[("lib/Tools.pm", &*module(list)), ("run.pl", "use Tools qw(saw drill);")]);
    assert_eq!(said("our @EXPORT_OK = (@{ $EXPORT_TAGS{all} }, 'hammer')"), ["Tools does not export drill"]);
    assert!(said("our @EXPORT_OK = map lc, qw(SAW DRILL)").is_empty());
    assert!(said("our @EXPORT_OK; fill(\\@EXPORT_OK); sub fill {}").is_empty());
}

#[test]
fn an_import_that_another_module_makes_may_define_anything() {
    let maker = "package Maker; sub import { my $to = caller; *{\"${to}::import\"} = sub {} } 1;";
    let fixer = "package Fixer; use Maker -setup; sub fix(\\$@) {} 1;";
    let script = "use strict; use Fixer; fix my $table => {}; print $table->{key}, fix($table);";
    assert!(messages(&[("lib/Maker.pm", maker), ("lib/Fixer.pm", fixer), ("run.pl", script)]).is_empty());
}

#[test]
fn c_may_define_subs_in_the_packages_that_it_names() {
    let said = |object: &[u8]| {
        let loader = &b"package Engine; XSLoader::load('Engine'); package Wheel; sub size { 1 } 1;"[..];
        messages(&[
            ("lib/Engine.pm", loader),
            ("lib/auto/Engine/Engine.so", object),
            ("run.pl", b"use Engine; Wheel::turn();"),
        ])
    };
    assert!(said(b"\0Wheel::turn\0Wheel::stop\0").is_empty());
    assert_eq!(said(b"\0Engine::start\0"), ["there is no sub Wheel::turn"]);
}

#[test]
fn a_method_of_an_unknown_object_is_misspelt_only_if_it_is_no_word() {
    let letters = || 'a'..='w';
    let words: String =
        letters().flat_map(|a| letters().flat_map(move |b| letters().map(move |c| format!("z{a}{b}{c} ")))).collect();
    let manual = format!("=pod\n\n{words} gadget gadgets\n\n=cut\n");
    let script = "sub show { my $it = shift; $it->first_gadget; $it->first_gadgets; $it->first_gadgte }";
    let said = messages(&[("words.pod", &*manual), ("run.pl", script)]);
    assert_eq!(said, ["no class has a method first_gadgte; did you mean first_gadget?"]);
}

#[test]
fn utf16_and_nul_bytes_are_read_as_they_are_run() {
    let source = "\u{feff}my $\u{e9} = [];\r\nprint $\u{e9}->{key};";
    let little: Vec<u8> = source.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = source.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for text in [&little[..], &big, b"my $e = [];\0\0 '\0';\nprint $e->{key};"] {
        let (findings, status) = check_files(&[("run.pl", text)]);
        assert_eq!((status, &findings[0]["line"], &findings[0]["column"]), (1, &2.into(), &7.into()));
    }
}

#[test]
fn standard_input_can_be_reported_on_in_sarif() {
    let mut command = crate::keshi();
    command.args(["--check", "--format=sarif", "-", "no such [file]"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all("sub total {}\nprint '\u{1f42a}', totl();".as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let run = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["runs"][0];
    assert_eq!(output.status.code(), Some(2));
    let failure = run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].as_str().unwrap();
    assert!(failure.starts_with("no such \\[file\\]: can't be read"), "{failure}");
    assert_eq!(run["results"][0]["ruleId"], "missing-sub");
    assert_eq!(
        run["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0],
        serde_json::json!({
            "deletedRegion": { "startLine": 2, "startColumn": 12, "endLine": 2, "endColumn": 16 },
            "insertedContent": { "text": "total" },
        })
    );
}

#[test]
fn a_program_that_runs_plug_ins_excuses_only_the_subs_that_it_gives_them() {
    let host = "*{ shift() . '::complain' } = sub {}; my $usage = 'print'; eval shift;";
    let said = |plug_in| messages(&[("host.pl", host), ("plug_in.pl", plug_in)]).len();
    assert_eq!([said("complain 'no';"), said("grumble 'no';"), said("my print 'no';")], [0, 1, 1]);
}

#[test]
fn a_module_that_a_build_writes_or_that_is_beside_its_user_is_not_missing() {
    let generated = |program| messages(&[("Makefile.PL", program), ("t/run.t", "use Made::Later;")]).len();
    assert_eq!([generated("print 'package Made::Later; 1;'"), generated("print 'other'")], [0, 1]);
    let user = "package Tool::Process; use Tool::Helpers; 1;";
    assert!(messages(&[("bin/Tool/Process_Unix.pm", user), ("bin/Tool/Helpers.pm", "1;")]).is_empty());
}

#[test]
fn a_bare_package_in_a_module_may_be_given_parents_by_its_loader() {
    let said = |more| {
        let driver = format!("package Driver; sub start {{ Driver::Part->install }} package Driver::Part; {more} 1;");
        messages(&[("lib/Driver.pm", driver)]).len()
    };
    assert_eq!([said("sub size {}"), said("sub new { bless {}, shift }")], [0, 1]);
}

#[test]
fn a_keyword_that_a_module_adds_reaches_into_other_packages() {
    let adder = "package Adder; sub import { $^H{adder} = 1 } 1;";
    let script = "use Adder; package Other; my %table = (show => method ($x) { 1 },\n);";
    assert!(messages(&[("lib/Adder.pm", adder), ("run.pl", script)]).is_empty());
}
