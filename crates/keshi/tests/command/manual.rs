//! Runs the examples of the README and `docs/`.
//!
//! A `perl` block that begins `# NAME` is a file. In a `console` block, each `$ ` line is a command, and the lines
//! after it are what it prints.

use std::fs;
use std::path::Path;

pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn console_examples_print_what_the_manual_shows() {
    let (root, directory) = (crate::root(), Path::new(env!("CARGO_BIN_EXE_keshi")).parent().unwrap());
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for path in pages.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let (page, scratch) = (fs::read_to_string(&path).unwrap(), tempfile::tempdir().unwrap());
        for block in blocks(&page, "perl") {
            if let Some(name) = block.lines().next().and_then(|line| line.strip_prefix("# ")) {
                fs::write(scratch.path().join(name), block).unwrap();
            }
        }
        for example in blocks(&page, "console").flat_map(|block| block["$ ".len()..].split("\n$ ")) {
            let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
            let mut shell = crate::command("sh");
            shell.args(["-c", &format!("PATH=\"$0:$PATH\"; exec 2>&1; {command}")]).arg(directory);
            let output = shell.current_dir(&scratch).env("KESHI_PERL_LIB", "").output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            assert_eq!(printed.trim_end(), expected.trim_end(), "{}: {command}", path.display());
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn each_example_of_a_finding_gets_its_code() {
    let page = fs::read_to_string(crate::root().join("docs/checking.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.strip_suffix("` |")?.split_once("` | `"));
    let rows: Vec<_> = rows.collect();
    assert!(!rows.is_empty());
    for (code, example) in rows {
        let (findings, _) = crate::checking::check(&format!("use v5.36;\n{example}\n"));
        assert_eq!(findings.iter().map(|finding| &finding["code"]).collect::<Vec<_>>(), [code], "{example}");
    }
}
