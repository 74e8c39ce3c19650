//! The switches that perl does not have, and those that Keshi refuses.

/// Standard output, standard error and the exit status.
fn run(arguments: &[&str]) -> (String, String, Option<i32>) {
    let output = crate::keshi().args(arguments).output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap(), output.status.code())
}

#[test]
fn tokenize_shows_each_token_with_its_line() {
    let (tokens, ..) = run(&["--tokenize", "-e", "print", "-e", "$x + 1"]);
    let rows: Vec<Vec<&str>> = tokens.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(
        rows,
        [["1", "Keyword", "print"], ["2", "Variable", "$x"], ["2", "Operator", "+"], ["2", "Number", "1"]]
    );
}

#[test]
fn parse_shows_the_tree_and_runs_nothing() {
    let (tree, _, status) = run(&["--parse", "-e", "exit 3"]);
    assert_eq!(tree, "    1  Unit -e\n    1    Block\n    1      exit\n    1        3\n");
    assert_eq!(status, Some(0));
}

#[test]
fn bad_switches_are_refused_with_a_reason() {
    for (switch, reason) in [
        ("--jit=sometimes", "Unknown JIT mode \"sometimes\": use off, on, always or stress.\n"),
        ("-q", "Unrecognized switch: -q  (-h will show valid options).\n"),
    ] {
        assert_eq!(run(&[switch, "-e1"]), (String::new(), reason.to_string(), Some(255)));
    }
}

#[test]
fn the_example_counts_words() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/word_count.pl");
    let (report, ..) = run(&[example, example]);
    assert_eq!(report.lines().next(), Some("    6  count"));
}

#[test]
fn the_profiler_names_the_hot_sub_and_keeps_its_name_text() {
    let picture = format!("{}/profile.svg", env!("CARGO_TARGET_TMPDIR"));
    let program = "use Sub::Util 'set_subname';
        set_subname('main::<hot&>', sub { select undef, undef, undef, 0.01 for 1 .. 10 })->(); exit 3";
    let (_, report, status) = run(&[&format!("--profile={picture}"), "-e", program]);
    assert!(report.contains("%  main::<hot&>\n") && report.contains("%  -e line 2\n"), "{report}");
    assert!(std::fs::read_to_string(picture).unwrap().contains("main::&lt;hot&amp;&gt;"));
    assert_eq!(status, Some(3));
}
