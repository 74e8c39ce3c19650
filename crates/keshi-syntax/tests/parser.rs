//! Source in, a one-line tree out. Whole trees and messages are in `snapshots.rs`.

use keshi_syntax::inert::InertHost;
use keshi_syntax::tree::Kind;
use keshi_syntax::{NESTING_LIMIT, Parsed, Source, SourceKind, parse, print};

fn run(code: &str) -> Result<Parsed, String> {
    let result = parse(Source::new(SourceKind::File, b"t", code.into()), &mut InertHost::default());
    result.map_err(|failure| failure.messages.to_unicode())
}

/// The tree of the last statement, or the errors.
fn tree(code: &str) -> String {
    run(code).map_or_else(
        |errors| errors,
        |Parsed { unit, .. }| {
            let last = keshi_syntax::usage::operands(&*unit, unit.body).pop().unwrap();
            print::expression(&unit, last).replace("main::", "")
        },
    )
}

fn check(pairs: &[(&str, &str)]) {
    for (code, expected) in pairs {
        assert_eq!(tree(code), *expected, "for {code}");
    }
}

#[test]
fn operators_bind_as_perlop_says() {
    check(&[
        ("-$x ** 2", "(Negate (Power $x 2))"),
        ("2 ** 3 ** 4", "(Power 2 (Power 3 4))"),
        ("1 - 2 - 3 * 4", "(Subtract (Subtract 1 2) (Multiply 3 4))"),
        ("$a ? $b : $c = 1", "(Assign (Conditional $a $b $c) 1)"),
        ("not $a || $b and $c", "(And (Not (Or $a $b)) $c)"),
        ("1 < $a <= 3", "(Chain:Less:LessEqual 1 $a 3)"),
        ("length $a < 5", "(Less (length $a) 5)"),
        ("shift // 1", "(DefinedOr (shift @ARGV) 1)"),
        ("$a x= 3", "(RepeatAssign $a 3)"),
        ("-x (1, 2)[0]", "(-x (ListSlice (List 1 2) 0))"),
    ]);
}

#[test]
fn braces_and_words_are_guessed_as_perl_guesses() {
    check(&[
        ("map { $_ => 1 } @a", "(Map (Block (List $_ 1)) @a)"),
        ("map { a => 1 }, @a", "(Map (AnonymousHash \"a\" 1) @a)"),
        ("print $fh -1", "(print:object $fh -1)"),
        ("print $n - 1", "(print (Subtract $n 1))"),
        ("print STDERR", "(print:object *STDERR $_)"),
        ("new Box 1", "(MethodCall \"Box\" \"new\" 1)"),
        ("$h{y}{-s}", "(HashElement (Deref% (HashElement %h \"y\")) \"-s\")"),
        ("y => 1", "(List \"y\" 1)"),
        ("sort by_age @a", "(SortBy *by_age @a)"),
    ]);
}

#[test]
fn prototypes_change_calls() {
    check(&[
        ("sub f(\\@$); f @a, @b", "(Call &f (Reference @a) (scalar @b))"),
        ("sub f(_); f", "(Call &f $_)"),
        ("sub f($); f 1, 2", "(List (Call &f 1) 2)"),
        ("sub f(&@); f { 1 } 2", "(Call &f (Sub (Block 1)) 2)"),
        ("sub f(); f / 2", "(Divide (Call &f) 2)"),
    ]);
}

#[test]
fn quotes_interpolate() {
    check(&[
        (r#""$a[0]->{k} @b""#, r#"(Interpolation (HashElement (Deref% (ArrayElement @a 0)) "k") " " (join $\" @b))"#),
        (r#""${a}[0]""#, r#"(Interpolation $a "[0]")"#),
        (r#""\L\u$a\E!""#, r#"(Interpolation (ucfirst (Interpolation (lc $a) "!")))"#),
        (r"/$a[a-z]$b[1]$c{2}$/", r#"(Match $_ $a "[a-z]" (ArrayElement @b 1) $c "{2}$")"#),
        ("f(<<A, <<~'B')\n1\nA\n  $x\n  B\n", r#"(Call &f "1\n" "$x\n")"#),
        ("s/a/<<A/e\nb\nA\n", r#"(Substitute $_ "a" (Do (Block "b\n")))"#),
        ("tr/a-c//", "(Transliterate [(97, 99)] [] $_)"),
        ("(0x1p4, 0b11, 017, 1_0.5, 1.2.3)", "(List 16.0 3 15 10.5 1.2.3)"),
    ]);
}

#[test]
fn loops_and_assignments_get_what_they_imply() {
    check(&[
        ("1 while <F>", "(ModifierLoop (defined (Assign $_ (readline *F))) 1)"),
        ("($a, $b) = split", "(Assign (List $a $b) (Split \" \" $_ 3))"),
        ("my $x; my $x = $x", "(Assign my $x $x)"),
    ]);
}

#[test]
fn pod_a_byte_order_mark_and_crlf_keep_line_numbers() {
    let unit = run("\u{feff}1;\r\n\r\n=pod\r\n\r\n=cut\r\n2").unwrap().unit;
    let Kind::Block(statements) = &unit.node(unit.body).kind else { panic!("a unit's body is a block") };
    assert_eq!(statements.iter().map(|statement| statement.line).collect::<Vec<_>>(), [1, 6]);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let deep = || tree(&"(".repeat(NESTING_LIMIT as usize + 1));
    let message = std::thread::Builder::new().stack_size(1 << 30).spawn(deep).unwrap().join().unwrap();
    assert_eq!(message, format!("Code is nested more than {NESTING_LIMIT} levels deep at t line 1.\n"));
}

#[test]
fn scrambled_source_never_panics() {
    const PIECES: &str = "$ @ % & * { } [ ] ( ) < << <<~ > -> => , ; : ? = . ' \" ` / \\ # \n \\N \\x 0 0x 1 v1 a :: é ^ ~ - \
        my sub s tr qw q for if use format print sort map class field method given when default local __END__";
    let pieces: Vec<&str> = PIECES.split(' ').chain([" "; 8]).collect();
    let mut seed = 1u64;
    let mut next = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    for _ in 0..50_000 {
        let preamble = ["", "use utf8; use warnings;", "use feature ':all'; class A;"][next(3)];
        let code: String = [preamble]
            .into_iter()
            .chain((0..=next(12)).map(|_| pieces[next(pieces.len())]).collect::<Vec<_>>())
            .collect();
        let outcome = std::panic::catch_unwind(|| run(&code).err());
        assert!(outcome.is_ok_and(|errors| errors.is_none_or(|errors| errors.contains(" line "))), "for {code:?}");
    }
}
