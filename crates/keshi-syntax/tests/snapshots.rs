//! Source in, a whole tree or perl's messages out. Each line of a tree starts with its source line.

use insta::assert_snapshot;
use keshi_syntax::inert::InertHost;
use keshi_syntax::tree::SubKind;
use keshi_syntax::{Source, SourceKind, parse, print};

fn source(code: &str) -> Source<'_> {
    Source::new(SourceKind::File, b"t", code.into())
}

/// The tree of the last named sub, or else of the file.
fn tree(code: &str) -> String {
    let mut host = InertHost::default();
    let unit =
        parse(source(code), &mut host).unwrap_or_else(|failure| panic!("{}", failure.messages.to_unicode())).unit;
    let named = host.definitions.iter().rfind(|sub| sub.kind == SubKind::Named);
    print::tree(named.map_or(&unit, |sub| sub))
}

fn errors(code: &str) -> String {
    parse(source(code), &mut InertHost::default()).err().expect("it is not Perl").messages.to_unicode()
}

fn warnings(code: &str) -> String {
    let mut host = InertHost::default();
    assert!(parse(source(&format!("use warnings; {code}")), &mut host).is_ok());
    host.warnings.concat()
}

#[test]
fn each_branch_of_an_if_keeps_its_line() {
    assert_snapshot!(tree("if ($a) { 1 }\nelsif ($b) { 2 }\nelse { 3 }"), @"
    1  Unit t
    1    Block
    1      If
    1        $main::a
    1        Block
    1          1
    2        If
    2          $main::b
    2          Block
    2            2
    3          Block
    3            3
    ");
}

#[test]
fn unless_as_a_modifier_is_an_or() {
    assert_snapshot!(tree(r#"print "x" unless $quiet"#), @r#"
    1  Unit t
    1    Block
    1      Or
    1        $main::quiet
    1        print
    1          "x"
    "#);
}

#[test]
fn foreach_holds_its_variable_list_and_body() {
    assert_snapshot!(tree("for my $n (1 .. 3) {\nprint $n;\n}"), @"
    1  Unit t
    1    Block
    1      Foreach
    1        my $n
    1        Range
    1          1
    1          3
    1        Block
    2          print
    2            $n
    ");
}

#[test]
fn shift_in_a_sub_takes_from_the_arguments() {
    assert_snapshot!(tree("sub first { shift }"), @"
    1  Sub main::first
    1    Block
    1      shift
    1        @main::_
    ");
}

#[test]
fn a_signature_keeps_its_defaults() {
    assert_snapshot!(tree("use feature 'signatures';\nsub f($x, $y = $x + 1) { $y }"), @"
    2  Sub main::f ($x, $y=)
    2    Add
    2      $x
    2      1
    2    Block
    2      $y
    ");
}

#[test]
fn a_closure_is_inside_the_tree_of_its_maker() {
    assert_snapshot!(tree("my $n;\nmy $next = sub {\n$n++ };"), @"
    1  Unit t
    1    Block
    1      my $n
    2      Assign
    2        my $next
    2        Sub
    2          Block
    3            PostIncrement
    3              $n
    ");
}

#[test]
fn nested_subscripts_have_their_dereferences_written_out() {
    assert_snapshot!(tree("$rows->[0]{name}"), @r#"
    1  Unit t
    1    Block
    1      HashElement
    1        Deref%
    1          ArrayElement
    1            Deref@
    1              $main::rows
    1            0
    1        "name"
    "#);
}

#[test]
fn the_body_of_a_heredoc_is_counted_in_later_lines() {
    assert_snapshot!(tree("print <<END;\nHello, $name\nEND\nexit;"), @r#"
    1  Unit t
    1    Block
    1      print
    1        Interpolation
    2          "Hello, "
    2          $main::name
    2          "\n"
    4      exit
    "#);
}

#[test]
fn a_syntax_error_quotes_what_is_near() {
    assert_snapshot!(errors("1;\n$x = ;"), @r#"syntax error at t line 2, near "= ;""#);
}

#[test]
fn a_line_directive_moves_an_error() {
    assert_snapshot!(errors("# line 40 \"other\"\n1 = 2;"), @r#"Can't modify constant item in scalar assignment at other line 40, near "2;""#);
}

#[test]
fn an_open_string_is_blamed_where_it_starts() {
    assert_snapshot!(errors("\"open\n\n"), @r#"Can't find string terminator '"' anywhere before EOF at t line 1."#);
}

#[test]
fn strict_refuses_a_bareword() {
    assert_snapshot!(errors("use strict; Word;"), @r#"Bareword "Word" not allowed while "strict subs" in use at t line 1."#);
}

#[test]
fn an_open_brace_is_reported_at_the_end() {
    assert_snapshot!(errors("{\n"), @"
    Missing right curly or square bracket at t line 1, at end of line
    syntax error at t line 1, at EOF
    ");
}

#[test]
fn a_second_declaration_draws_a_warning() {
    assert_snapshot!(warnings("my $x; my $x;"), @r#""my" variable $x masks earlier declaration in same scope at t line 1."#);
}

#[test]
fn a_nested_named_sub_draws_a_warning() {
    assert_snapshot!(warnings("sub outer { my $y; sub inner { $y } }"), @r#"Variable "$y" will not stay shared at t line 1."#);
}

#[test]
fn an_unused_sum_draws_a_warning() {
    assert_snapshot!(warnings("my $x;\n$x + 1; 1"), @"Useless use of addition (+) in void context at t line 2.");
}
