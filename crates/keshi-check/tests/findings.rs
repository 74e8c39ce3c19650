//! A small program in, what `--check` prints out.

use insta::assert_snapshot;
use keshi_check::Options;
use rustix::stdio::dup2_stdout;
use std::io::Write;
use std::os::fd::AsFd;

/// The exit status, and what was printed.
fn run(options: Options, code: &str) -> (i32, String) {
    let directory = tempfile::tempdir().unwrap();
    let (program, printed) = (directory.path().join("t.pl"), directory.path().join("printed"));
    std::fs::write(&program, code).unwrap();

    // The checker writes to standard output itself. The lock keeps other tests, and the harness, out of the file.
    let mut stdout = std::io::stdout().lock();
    stdout.flush().unwrap();
    let original = stdout.as_fd().try_clone_to_owned().unwrap();
    dup2_stdout(std::fs::File::create(&printed).unwrap()).unwrap();
    let status = std::panic::catch_unwind(|| keshi_check::run(&Options { paths: vec![program.clone()], ..options }));
    stdout.flush().unwrap();
    dup2_stdout(original).unwrap();

    (status.unwrap(), std::fs::read_to_string(printed).unwrap().replace(program.to_str().unwrap(), "t.pl"))
}

fn findings(code: &str) -> String {
    let (status, printed) = run(Options::default(), code);
    assert_eq!(status, i32::from(!printed.is_empty()));
    printed
}

#[test]
fn what_is_unknown_is_not_reported() {
    assert_eq!(findings("my $thing = shift;\nprint $thing->{name};"), "");
}

#[test]
fn a_test_of_ref_guards_its_branch() {
    assert_eq!(findings("my $list = [];\nprint $list->{name} if ref $list eq 'HASH';"), "");
}

#[test]
fn a_comment_silences_only_the_code_that_it_names() {
    let silenced = |code| findings(&format!("my $list = [];\n$list->(); ## no check ({code})")).is_empty();
    assert!(silenced("not-code"));
    assert!(!silenced("missing-sub"));
}

#[test]
fn an_array_used_as_a_hash_points_to_its_origin() {
    assert_snapshot!(findings("my $list = [];\nprint $list->{name};"), @"
    error[wrong-dereference]: $list is used as a hash reference, but it is an array reference
     --> t.pl:2:7
      |
    2 | print $list->{name};
      |       ^^^^^^^^^^^^^
      |
    note: it is an array reference because of this
     --> t.pl:1:12
      |
    1 | my $list = [];
      |            --
    ");
}

#[test]
fn a_kind_is_followed_out_of_a_sub() {
    assert_snapshot!(findings("sub rows { return [] }\nprint rows()->{name};"), @"
    error[wrong-dereference]: rows() is used as a hash reference, but it is an array reference
     --> t.pl:2:7
      |
    2 | print rows()->{name};
      |       ^^^^^^^^^^^^^^
      |
    note: it is an array reference because of this
     --> t.pl:1:19
      |
    1 | sub rows { return [] }
      |                   --
    ");
}

#[test]
fn a_kind_is_followed_into_a_sub() {
    assert_snapshot!(findings("sub name { my ($user) = @_; $user->{name} }\nname([]);"), @"
    error[wrong-dereference]: argument 1 is used as a hash reference, but it is an array reference
     --> t.pl:2:1
      |
    2 | name([]);
      | ^^^^^^^^
      |
    note: the sub uses it here
     --> t.pl:1:29
      |
    1 | sub name { my ($user) = @_; $user->{name} }
      |                             -------------
    note: it is an array reference because of this
     --> t.pl:2:6
      |
    2 | name([]);
      |      --
    ");
}

#[test]
fn only_code_can_be_called() {
    assert_snapshot!(findings("my $table = {};\n$table->();"), @"
    error[not-code]: $table is called, but it is a hash reference
     --> t.pl:2:1
      |
    2 | $table->();
      | ^^^^^^^^^^
      |
    note: it is a hash reference because of this
     --> t.pl:1:13
      |
    1 | my $table = {};
      |             --
    ");
}

#[test]
fn undef_has_no_methods() {
    assert_snapshot!(findings("my $object;\n$object->run;"), @"
    error[method-on-undef]: the method run is called on $object, which is undef
     --> t.pl:2:1
      |
    2 | $object->run;
      | ^^^^^^^^^^^^
      |
    note: it is undef because of this
     --> t.pl:1:1
      |
    1 | my $object;
      | ----------
    ");
}

#[test]
fn an_unblessed_reference_has_no_methods() {
    assert_snapshot!(findings("my $object = {};\n$object->run;"), @"
    error[method-on-unblessed]: the method run is called on $object, which is a hash reference and not an object
     --> t.pl:2:1
      |
    2 | $object->run;
      | ^^^^^^^^^^^^
      |
    note: it is a hash reference because of this
     --> t.pl:1:14
      |
    1 | my $object = {};
      |              --
    ");
}

#[test]
fn a_missing_method_suggests_the_nearest() {
    assert_snapshot!(findings("package Dog;\nsub new { bless {}, shift }\nsub bark { 1 }\nDog->new->brak;"), @"
    error[missing-method]: Dog has no method brak; did you mean bark?
     --> t.pl:4:1
      |
    4 | Dog->new->brak;
      | ^^^^^^^^^^^^^^
    ");
}

#[test]
fn a_missing_sub_suggests_the_nearest() {
    assert_snapshot!(findings("sub greet { 1 }\ngret();"), @"
    error[missing-sub]: there is no sub gret; did you mean greet?
     --> t.pl:2:1
      |
    2 | gret();
      | ^^^^^^
    ");
}

#[test]
fn a_call_must_suit_the_signature() {
    assert_snapshot!(findings("use feature 'signatures';\nsub add($x, $y) { $x + $y }\nadd(1);"), @"
    error[argument-count]: this passes 1 argument, but the sub takes 2
     --> t.pl:3:1
      |
    3 | add(1);
      | ^^^^^^
      |
    note: the sub is defined here
     --> t.pl:2:1
      |
    2 | sub add($x, $y) { $x + $y }
      | ---------------------------
    ");
}

#[test]
fn a_reference_is_not_a_list_of_pairs() {
    assert_snapshot!(findings("my %ages = { ann => 30 };"), @"
    error[reference-in-hash]: { ann => 30 } is a hash reference, where a hash needs pairs of keys and values
     --> t.pl:1:12
      |
    1 | my %ages = { ann => 30 };
      |            ^^^^^^^^^^^^^
    ");
}

#[test]
fn a_word_is_not_a_number() {
    assert_snapshot!(findings("my $size = 'large';\nprint $size * 2;"), @"
    error[not-a-number]: $size is used as a number, but it is a word
     --> t.pl:2:7
      |
    2 | print $size * 2;
      |       ^^^^^^^^^
      |
    note: it is a string because of this
     --> t.pl:1:12
      |
    1 | my $size = 'large';
      |            -------
    ");
}

#[test]
fn strict_needs_variables_declared() {
    assert_snapshot!(findings("use strict;\nmy $count;\nprint $cuont;"), @"
    error[undeclared-variable]: $cuont is not declared; did you mean $count?
     --> t.pl:3:7
      |
    3 | print $cuont;
      |       ^^^^^^
    ");
}

#[test]
fn a_syntax_error_is_a_finding() {
    assert_snapshot!(findings("my $x = ;"), @r#"
    error[syntax]: syntax error, near "= ;"
     --> t.pl:1:7
      |
    1 | my $x = ;
      |       ^
    "#);
}

#[test]
fn json_has_a_finding_to_a_line() {
    assert_snapshot!(run(Options { format: keshi_check::Format::Json, ..Options::default() }, "my $object;\n$object->run;").1, @r#"{"code":"method-on-undef","column":1,"file":"t.pl","line":2,"message":"the method run is called on $object, which is undef","related":[{"column":1,"file":"t.pl","line":1,"message":"it is undef because of this"}]}"#);
}

#[test]
fn signatures_are_inferred_on_request() {
    assert_snapshot!(run(Options { shows_types: true, ..Options::default() }, "sub pair { my ($n) = @_; [$n + 1, 2] }").1, @"t.pl:1: main::pair($n: number) -> arrayref[number]");
}
