//! The body of a sub in, and out each node with its context and its role. `Caller` is the context of the sub's call.

use insta::assert_snapshot;
use keshi_syntax::inert::InertHost;
use keshi_syntax::tree::{NodeId, Sub};
use keshi_syntax::{Source, SourceKind, parse, print, usage};

fn usages(body: &str) -> String {
    let (code, mut host) = (format!("sub f {{ {body} }}"), InertHost::default());
    assert!(parse(Source::new(SourceKind::File, b"t", code.as_str().into()), &mut host).is_ok());
    let sub = host.definitions.pop().unwrap();
    usage::operands(&*sub, sub.body).into_iter().map(|statement| lines(&sub, statement, 0)).collect()
}

fn lines(sub: &Sub, node: NodeId, depth: usize) -> String {
    let usage::Usage { context, role, .. } = sub.usage(node);
    let context = context.map_or("Caller".into(), |context| format!("{context:?}"));
    let own =
        format!("{context:<7}{:<10}{}{}\n", format!("{role:?}"), "  ".repeat(depth), print::expression(sub, node));
    usage::operands(sub, node).into_iter().fold(own, |text, operand| text + &lines(sub, operand, depth + 1))
}

#[test]
fn an_assignment_takes_its_context_from_its_target() {
    assert_snapshot!(usages("$x = g(); ($y) = g()"), @"
    Void   Read      (Assign $main::x (Call &main::g))
    Scalar Assigned    $main::x
    Scalar Read        (Call &main::g)
    Scalar Read          &main::g
    Caller Read      (Assign (List $main::y) (Call &main::g))
    List   Assigned    (List $main::y)
    List   Assigned      $main::y
    List   Read        (Call &main::g)
    Scalar Read          &main::g
    ");
}

#[test]
fn a_comma_in_scalar_context_drops_all_but_its_last_item() {
    assert_snapshot!(usages("$x = ($y, $z)"), @"
    Caller Read      (Assign $main::x (List $main::y $main::z))
    Scalar Assigned    $main::x
    Scalar Read        (List $main::y $main::z)
    Void   Read          $main::y
    Scalar Read          $main::z
    ");
}

#[test]
fn the_branches_of_a_choice_share_its_role() {
    assert_snapshot!(usages("($c ? $x : $h{key}) += 1"), @r#"
    Caller Read      (AddAssign (List (Conditional $main::c $main::x (HashElement %main::h "key"))) 1)
    Scalar Updated     (List (Conditional $main::c $main::x (HashElement %main::h "key")))
    Scalar Updated       (Conditional $main::c $main::x (HashElement %main::h "key"))
    Scalar Read            $main::c
    Scalar Updated         $main::x
    Scalar Updated         (HashElement %main::h "key")
    List   Container         %main::h
    Scalar Read              "key"
    Scalar Read        1
    "#);
}

#[test]
fn arguments_items_and_referents_may_be_changed_elsewhere() {
    assert_snapshot!(usages(r"g($x, \@a); 1 for @b"), @"
    Void   Read      (Call &main::g $main::x (Reference @main::a))
    Scalar Read        &main::g
    List   Argument    $main::x
    List   Argument    (Reference @main::a)
    List   Referred      @main::a
    Caller Read      (Foreach $main::_ @main::b 1)
    Scalar Localized   $main::_
    List   Aliased     @main::b
    Void   Read        1
    ");
}

#[test]
fn a_function_uses_its_arguments_as_its_row_says() {
    assert_snapshot!(usages("push @a, $x; chomp $y; substr($z, 1) = 2"), @"
    Void   Read      (push @main::a $main::x)
    List   Container   @main::a
    List   Read        $main::x
    Void   Read      (chomp $main::y)
    List   Updated     $main::y
    Caller Read      (Assign (substr $main::z 1) 2)
    Scalar Assigned    (substr $main::z 1)
    Scalar Updated       $main::z
    Scalar Read          1
    Scalar Read        2
    ");
}

#[test]
fn return_in_an_eval_takes_the_context_of_the_eval() {
    assert_snapshot!(usages("$x = eval { return g() }; return h()"), @"
    Void   Read      (Assign $main::x (EvalBlock (Block (Return (Call &main::g)))))
    Scalar Assigned    $main::x
    Scalar Read        (EvalBlock (Block (Return (Call &main::g))))
    Scalar Read          (Block (Return (Call &main::g)))
    Scalar Read            (Return (Call &main::g))
    Scalar Read              (Call &main::g)
    Scalar Read                &main::g
    Caller Read      (Return (Call &main::h))
    Caller Read        (Call &main::h)
    Scalar Read          &main::h
    ");
}
