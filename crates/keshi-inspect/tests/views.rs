//! A small sub in, what Deparse and `B` say of it out.

use insta::assert_snapshot;
use keshi_vm::{Context, Declarations, EMBEDDED_DIRECTORY, Session, Vm};

/// Follows `next`. Each branch that it passes gets a line of its own, which ends where it joins an earlier one.
const WALK: &str = r#"
    require B;
    my (%seen, @lines);
    my @waiting = ['start', B::svref_2object($code)->START];
    while (my $path = shift @waiting) {
        my ($from, $op, @names) = @$path;
        for (; $$op && !$seen{$$op}++; $op = $op->next) {
            push @names, $op->name;
            push @waiting, [$op->name, $op->other] if $op->isa('B::LOGOP');
        }
        push @lines, "$from: @names" . ($$op ? ' -> ' . $op->name : '');
    }
    join "\n", @lines
"#;

/// Runs `view` with the sub in `$code`.
fn show(body: &str, view: &str) -> String {
    let mut vm = keshi_builtins::new_vm();
    keshi_stdlib::install(&mut vm);
    vm.glob("INC").array().push(EMBEDDED_DIRECTORY.into());
    let code = format!("my $code = sub {{ {body} }}; {view}");
    vm.on_large_stack(|vm| {
        let run = |vm: &mut Vm| {
            vm.run_piece(&mut Session::default(), "t", code.as_str().into(), Declarations::Forgotten, Context::Scalar)
        };
        match vm.catch(|vm| vm.scalar_result(run)) {
            Ok(Ok(text)) => text.plain_str().to_string(),
            Ok(Err(exception)) => panic!("{}", exception.plain_str()),
            Err(_) => panic!("the code exited"),
        }
    })
}

fn deparse(body: &str) -> String {
    show(body, "require B::Deparse; B::Deparse->new->coderef2text($code)")
}

fn ops(body: &str) -> String {
    show(body, WALK)
}

#[test]
fn only_the_parentheses_that_matter_are_kept() {
    assert_snapshot!(deparse("my ($x, $y) = @_; (($x + $y) * $x) + ($y * 2)"), @"
    {
        my($x, $y) = @_;
        ($x + $y) * $x + $y * 2;
    }
    ");
}

#[test]
fn constants_are_folded() {
    assert_snapshot!(deparse("$x = 60 * 60"), @"
    {
        $x = 3600;
    }
    ");
}

#[test]
fn a_dead_branch_is_dropped() {
    assert_snapshot!(deparse("if (0) { f() } else { g() }"), @"
    {
        do {
            g()
        };
    }
    ");
}

#[test]
fn a_modifier_stays_a_modifier() {
    assert_snapshot!(deparse("f() if $x; g() unless $y; 1"), @"
    {
        f() if $x;
        g() unless $y;
        1;
    }
    ");
}

#[test]
fn elsif_stays_a_chain() {
    assert_snapshot!(deparse("if ($x) { f() } elsif ($y) { g() } else { h() }"), @"
    {
        if ($x) {
            f();
        }
        elsif ($y) {
            g();
        }
        else {
            h();
        }
    }
    ");
}

#[test]
fn a_loop_over_a_handle_shows_what_it_implies() {
    assert_snapshot!(deparse("while (<STDIN>) { chomp }"), @"
    {
        while (defined($_ = readline STDIN)) {
            chomp $_;
        }
    }
    ");
}

#[test]
fn foreach_keeps_its_label() {
    assert_snapshot!(deparse("ROW: for my $row (@rows) { next ROW }"), @"
    {
        ROW: foreach my $row (@rows) {
            next ROW;
        }
    }
    ");
}

#[test]
fn a_string_keeps_its_interpolation() {
    assert_snapshot!(deparse(r#""Hello, $name: @{$list}\n""#), @r#"
    {
        "Hello, ${name}: @{$list;}\n";
    }
    "#);
}

#[test]
fn a_substitution_keeps_its_modifiers() {
    assert_snapshot!(deparse(r"$x =~ s/(\d+)/<$1>/gi"), @r"
    {
        $x =~ s/(\d+)/<$1>/gi;
    }
    ");
}

#[test]
fn only_the_first_arrow_is_needed() {
    assert_snapshot!(deparse("$x->{rows}->[0]->{name}"), @"
    {
        $x->{'rows'}[0]{'name'};
    }
    ");
}

#[test]
fn every_parenthesis_is_shown_on_request() {
    assert_snapshot!(show("$x + $y * 2", "require B::Deparse; B::Deparse->new('-p')->coderef2text($code)"), @"
    {
        ($x + ($y * 2));
    }
    ");
}

#[test]
fn operands_come_before_their_operator() {
    assert_snapshot!(ops("my ($x, $y); $x * $y + 1"), @"start: nextstate padrange nextstate padsv padsv multiply const add leavesub");
}

#[test]
fn folded_constants_are_one_op() {
    assert_snapshot!(ops("return 2 * 3 + 4"), @"start: nextstate const leavesub");
}

#[test]
fn a_call_pushes_its_arguments_and_then_its_sub() {
    assert_snapshot!(ops("f(1, $x)"), @"start: nextstate pushmark const gvsv gv entersub leavesub");
}

#[test]
fn a_method_is_found_after_its_arguments() {
    assert_snapshot!(ops("$object->method(1)"), @"start: nextstate pushmark gvsv const method_named entersub leavesub");
}

#[test]
fn a_branch_hangs_from_its_test() {
    assert_snapshot!(ops("$x ? f() : 0"), @"
    start: nextstate gvsv cond_expr const leavesub
    cond_expr: pushmark gv entersub -> leavesub
    ");
}

#[test]
fn a_loop_goes_back_to_its_iterator() {
    assert_snapshot!(ops("for my $n (@list) { print $n }"), @"
    start: nextstate pushmark gv rv2av enteriter iter and leaveloop leavesub
    and: nextstate pushmark padsv print unstack -> iter
    ");
}

#[test]
fn a_chain_of_subscripts_is_one_op() {
    assert_snapshot!(ops("my $x; $x->{rows}[0]"), @"start: nextstate padsv nextstate multideref leavesub");
}

#[test]
fn a_constant_index_is_fused_with_its_array() {
    assert_snapshot!(ops("my @a; $a[1]"), @"start: nextstate padav nextstate aelemfast_lex leavesub");
}
