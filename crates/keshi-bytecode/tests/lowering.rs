//! A small sub in, its bytecode out. Each test shows one decision of lowering.
//!
//! An instruction's fields are in the order of the table in `src/instruction.rs`. `r1` and `t1` are the same
//! register, as a variable and as a temporary. `c0` is a captured variable, and `-` is no operand.

use insta::assert_snapshot;
use keshi_bytecode::Context::{self, List, Scalar, Void};
use keshi_bytecode::{Chunk, Options, RegionKind, disassemble, lower, lower_with};
use keshi_syntax::inert::InertHost;
use keshi_syntax::tree::Sub;
use keshi_syntax::{Source, SourceKind, parse};
use std::rc::Rc;

fn sub(body: &str) -> Rc<Sub> {
    let (code, mut host) = (format!("sub f {{ {body} }}"), InertHost::default());
    if let Err(failure) = parse(Source::new(SourceKind::File, b"t", code.as_str().into()), &mut host) {
        panic!("{}", failure.messages.to_unicode());
    }
    host.definitions.pop().unwrap()
}

fn chunk(context: Context, body: &str) -> Chunk {
    lower(&sub(body), context).unwrap()
}

fn code(context: Context, body: &str) -> String {
    listing(&sub(body), context, Options::default())
}

fn code_with_taint(context: Context, body: &str) -> String {
    listing(&sub(body), context, Options { is_tainting: true, ..Options::default() })
}

/// The instructions, and then the regions, innermost first.
fn listing(sub: &Sub, context: Context, options: Options) -> String {
    let chunk = lower_with(sub, context, options).unwrap();
    let code = chunk
        .code
        .iter()
        .enumerate()
        .map(|(index, op)| format!("{index:<3} {}\n", chunk.describe(sub, &op.instruction)));
    let regions = chunk.regions.iter().map(|region| {
        let kind = match &region.kind {
            RegionKind::Scope(saved) => format!("scope saved in {saved:?}"),
            RegionKind::List(mark) => format!("list above {mark:?}"),
            RegionKind::Loop(to) => {
                format!("loop, next -> {}, last -> {}, redo -> {}", to.next.0, to.last.0, to.redo.0)
            }
            RegionKind::Catch { handler, .. } => format!("catch -> {}", handler.0),
        };
        format!("region {}..{}: {kind}\n", region.start, region.end)
    });
    code.chain(regions).collect()
}

#[test]
fn a_sub_that_gives_one_scalar_is_shared_between_contexts() {
    assert!(chunk(List, "$_[0] + 1").ignores_context);
    assert!(!chunk(List, "my @a; @a").ignores_context);
}

#[test]
fn a_sub_that_copies_its_arguments_is_known_only_to_read_them() {
    assert!(chunk(Void, "my ($x) = @_; $x++").only_reads_arguments);
    assert!(!chunk(Void, "$_[0]++").only_reads_arguments);
}

#[test]
fn the_disassembler_shows_lines_and_closures() {
    assert_snapshot!(disassemble(&sub("my $n = shift;\nsub { $n++ }")), @"
    sub main::f (2 registers)
        0  line 1     ShiftArgument    t0
        1  line 2     Closure          t1 0
        2  line 2     Return           t1 2
        3  line 1     ReturnList       - () 0

    sub main::__ANON__ (1 registers)
        0  line 2     Step             1 t0 c0
        1  line 2     Return           t0 1
        2  line 2     ReturnList       - () 0
    ");
}

#[test]
fn an_array_is_its_length_or_its_elements_by_context() {
    assert_snapshot!(code(Scalar, "my @a; @a"), @"
    0   NewContainer     Array t0
    1   ArrayLength      0 t1 r0
    2   Return           t1 2
    3   ReturnList       - () 0
    ");
    assert_snapshot!(code(List, "my @a; @a"), @"
    0   NewContainer     Array t0
    1   Mark             t1
    2   PushArray        false r0 -
    3   ReturnList       t1 () 2
    4   ReturnList       - () 0
    region 2..4: list above t1
    ");
}

#[test]
fn the_last_call_takes_the_context_of_the_sub() {
    assert_snapshot!(code(Scalar, "g(); h()"), @"
    0   Call             Void No t0 *main::g - ()
    1   Clear            0 1
    2   Call             Scalar No t0 *main::h - ()
    3   Return           t0 1
    4   ReturnList       - () 0
    ");
}

#[test]
fn wantarray_is_a_constant() {
    assert_snapshot!(code(List, "wantarray"), @"
    0   Return           true 0
    1   ReturnList       - () 0
    ");
}

#[test]
fn unpacking_the_arguments_makes_no_array() {
    assert_snapshot!(code(Scalar, "my ($x, $y) = @_; $x + $y"), @"
    0   UnpackArguments  0 (t0, t1)
    1   Add              Mode(0) t2 r0 r1
    2   Return           t2 3
    3   ReturnList       - () 0
    ");
}

#[test]
fn a_reference_to_the_arguments_makes_them_an_array() {
    assert_snapshot!(code(Scalar, r"\@_"), @"
    0   Arguments        t0
    1   Return           t0 1
    2   ReturnList       - () 0
    ");
}

#[test]
fn a_variable_is_passed_as_its_own_register() {
    assert_snapshot!(code(Void, "my $x = 1; g($x, $x + 1)"), @"
    0   Copy             t0 1
    1   Add              Mode(0) t2 r0 1
    2   Call             Void No t1 *main::g - (r0, t2)
    3   ReturnList       - () 3
    4   ReturnList       - () 0
    ");
}

#[test]
fn an_element_is_passed_as_the_callee_needs_it() {
    assert_snapshot!(code(Void, "my %h; g($h{key})"), @r#"
    0   NewContainer     Hash t0
    1   ElementArgument  Hash t2 r0 "key" *main::g
    2   Call             Void No t1 *main::g - (t2)
    3   ReturnList       - () 3
    4   ReturnList       - () 0
    "#);
}

#[test]
fn an_array_is_passed_by_alias_but_copied_by_value() {
    assert_snapshot!(code(Void, "my @a; g(@a)"), @"
    0   NewContainer     Array t0
    1   Mark             t2
    2   PushArray        true r0 *main::g
    3   Call             Void No t1 *main::g t2 ()
    4   ReturnList       - () 3
    5   ReturnList       - () 0
    region 2..4: list above t2
    ");
    assert_snapshot!(code(Scalar, "my @a; [@a, 1]"), @"
    0   NewContainer     Array t0
    1   Mark             t1
    2   PushArray        false r0 -
    3   MakeArray        t2 t1 (1)
    4   Return           t2 3
    5   ReturnList       - () 0
    region 2..4: list above t1
    ");
}

#[test]
fn a_method_call_is_one_instruction() {
    assert_snapshot!(code(Void, "my ($object, $x) = @_; $object->method($x)"), @r#"
    0   UnpackArguments  0 (t0, t1)
    1   CallMethod       Void No t2 "method" - (r0, r1)
    2   ReturnList       - () 3
    3   ReturnList       - () 0
    "#);
}

#[test]
fn a_range_loop_counts_without_a_list() {
    assert_snapshot!(code(Void, "my $sum; for my $i (1 .. 10) { $sum += $i } return"), @"
    0   Copy             t0 undef
    1   StartRange       r1 1 10
    2   Jump             -> 4
    3   Add              Mode(1) r0 r0 r3
    4   NextInRange      r1 r3 -> 3
    5   Clear            3 1
    6   Clear            1 1
    7   ReturnList       - () 1
    8   ReturnList       - () 0
    region 3..5: loop, next -> 4, last -> 5, redo -> 3
    ");
}

#[test]
fn foreach_walks_an_array_in_place() {
    assert_snapshot!(code(Void, "my @a; for my $x (@a) { $x++ } return"), @"
    0   NewContainer     Array t0
    1   Copy             t1 r0
    2   Copy             t2 0
    3   Jump             -> 5
    4   Step             1 - r3
    5   NextElement      false r1 r3 -> 4
    6   Clear            3 1
    7   Clear            1 2
    8   ReturnList       - () 1
    9   ReturnList       - () 0
    region 4..6: loop, next -> 5, last -> 6, redo -> 4
    ");
}

#[test]
fn foreach_over_the_topic_puts_it_back() {
    assert_snapshot!(code(Void, "my @a; g() for @a; return"), @"
    0   NewContainer     Array t1
    1   Copy             t2 r1
    2   Copy             t3 0
    3   EnterScope       t4
    4   SaveScalar       *main::_
    5   Jump             -> 8
    6   Call             Void No t5 *main::g - ()
    7   Clear            5 1
    8   NextElement      false r2 *main::_ -> 6
    9   LeaveScope       r4
    10  Clear            2 2
    11  ReturnList       - () 2
    12  ReturnList       - () 1
    region 6..9: loop, next -> 8, last -> 9, redo -> 6
    region 4..9: scope saved in r4
    ");
}

#[test]
fn a_comparison_in_a_condition_is_part_of_its_jump() {
    assert_snapshot!(code(Void, "my $n = shift; while ($n > 0) { $n-- } return"), @"
    0   ShiftArgument    t0
    1   JumpCompare      Greater false r0 0 -> 4
    2   Step             -1 - r0
    3   Repeat           -> 1
    4   ReturnList       - () 1
    5   ReturnList       - () 0
    region 1..4: loop, next -> 3, last -> 4, redo -> 2
    ");
}

#[test]
fn last_in_its_own_loop_is_a_jump() {
    assert_snapshot!(code(Void, "my $n; while (1) { last if $n++ } return"), @"
    0   Copy             t0 undef
    1   Step             1 t1 r0
    2   JumpIf           false t1 -> 4
    3   Jump             -> 5
    4   Repeat           -> 1
    5   ReturnList       - () 1
    6   ReturnList       - () 0
    region 1..5: loop, next -> 4, last -> 5, redo -> 1
    ");
}

#[test]
fn a_loop_that_ends_a_sub_keeps_a_value_to_return() {
    assert_snapshot!(code(Scalar, "my $n; $n-- while $n"), @"
    0   Copy             t0 undef
    1   Copy             t1 undef
    2   Copy             r1 r0
    3   JumpIf           false r1 -> 7
    4   Copy             r1 undef
    5   Step             -1 - r0
    6   Repeat           -> 2
    7   JumpDefined      false r1 -> 9
    8   Return           r1 2
    9   ReturnList       - () 2
    10  ReturnList       - () 0
    ");
}

#[test]
fn last_outside_any_loop_searches_at_run_time() {
    assert_snapshot!(code(Void, "last OUTER"), @r#"
    0   LoopControl      Last "OUTER"
    1   ReturnList       - () 0
    "#);
}

#[test]
fn local_in_a_block_gets_a_scope() {
    assert_snapshot!(code(Void, "if ($x) { local $y = 1; g() } h()"), @"
    0   GlobalValue      t1 *main::x
    1   JumpIf           false t1 -> 9
    2   EnterScope       t2
    3   LocalGlobal      Scalar true t3 *main::y
    4   Copy             r3 1
    5   Clear            3 1
    6   Call             Void No t3 *main::g - ()
    7   Clear            3 1
    8   LeaveScope       r2
    9   Call             Void No t1 *main::h - ()
    10  ReturnList       - () 2
    11  ReturnList       - () 1
    region 3..8: scope saved in r2
    ");
}

#[test]
fn local_on_an_element_is_a_kind_of_access() {
    assert_snapshot!(code(Void, "local $h{key} = 1; g()"), @r#"
    0   Element          Hash Local t1 *main::h "key"
    1   Copy             r1 1
    2   Clear            1 1
    3   Call             Void No t1 *main::g - ()
    4   ReturnList       - () 2
    5   ReturnList       - () 1
    "#);
}

#[test]
fn a_match_in_a_condition_is_part_of_its_jump() {
    assert_snapshot!(code(Scalar, r"my $s = shift; $s =~ /(\d)/ ? $1 : 0"), @"
    0   ShiftArgument    t0
    1   JumpMatch        false 0 r0 -> 4
    2   Capture          t1 1
    3   Return           t1 2
    4   Return           0 2
    5   ReturnList       - () 0
    ");
}

#[test]
fn an_interpolated_pattern_is_prepared_first() {
    assert_snapshot!(code(Scalar, "my ($s, $p) = @_; $s =~ /^$p/"), @r#"
    0   UnpackArguments  0 (t0, t1)
    1   PreparePattern   0 - ("^", r1)
    2   Match            t2 0 r0
    3   Return           t2 3
    4   ReturnList       - () 0
    "#);
}

#[test]
fn a_replacement_of_text_and_groups_needs_no_loop() {
    assert_snapshot!(code(Void, "my $s; $s =~ s/(a)/<$1>/g"), @"
    0   Copy             t0 undef
    1   Substitute       t1 0 r0
    2   ReturnList       - () 2
    3   ReturnList       - () 0
    ");
}

#[test]
fn a_computed_replacement_is_a_loop() {
    assert_snapshot!(code(Void, "my $s; $s =~ s/(a)/$1 + 1/ge"), @"
    0   Copy             t0 undef
    1   StartSubstitution r1 0 r0 -> 6
    2   Capture          t3 1
    3   Add              Mode(0) t2 t3 1
    4   ContinueSubstitution r1 0 t2 -> 2
    5   FinishSubstitution r1 0 r0
    6   ReturnList       - () 3
    7   ReturnList       - () 0
    ");
}

#[test]
fn eval_is_a_region_with_a_handler() {
    assert_snapshot!(code(Scalar, "eval { g() }"), @"
    0   ClearError
    1   Call             Scalar No t1 *main::g - ()
    2   ClearError
    3   Jump             -> 5
    4   Copy             t1 undef
    5   Copy             t0 t1
    6   Return           t0 2
    7   ReturnList       - () 0
    region 0..2: catch -> 4
    ");
}

#[test]
fn a_list_that_is_being_built_is_a_region() {
    assert_snapshot!(code(Scalar, "[g(), h()]"), @"
    0   Mark             t0
    1   Call             List No - *main::g - ()
    2   Call             List No - *main::h - ()
    3   MakeArray        t1 t0 ()
    4   Return           t1 2
    5   ReturnList       - () 0
    region 1..4: list above t0
    ");
}

#[test]
fn a_built_in_function_with_no_instruction_of_its_own_is_native() {
    assert_snapshot!(code(List, "my ($x, @a) = @_; lc $x, reverse @a"), @"
    0   NewContainer     Array t1
    1   UnpackArguments  0 (t0, r1)
    2   Native           Scalar <lc> t2 - (r0)
    3   Mark             t3
    4   Push             (t2)
    5   Mark             t4
    6   PushArray        false r1 -
    7   Native           List <reverse> - t4 ()
    8   ReturnList       t3 () 5
    9   ReturnList       - () 0
    region 6..8: list above t4
    region 4..9: list above t3
    ");
}

#[test]
fn taint_is_noted_before_a_computation_and_spread_after_it() {
    assert_snapshot!(code_with_taint(Scalar, "my ($x, $y) = @_; my $sum = $x + $y; $sum . 1"), @"
    0   ForgetTaint
    1   UnpackArguments  0 (t0, t1)
    2   ForgetTaint
    3   NoteTaint        Both (r0, r1)
    4   Add              Mode(0) t2 r0 r1
    5   SpreadTaint      (t2)
    6   ForgetTaint
    7   NoteTaint        Both (r2)
    8   Concat           t3 (r2, 1)
    9   SpreadTaint      (t3)
    10  Return           t3 4
    11  ReturnList       - () 0
    ");
}

#[test]
fn a_tainted_key_counts_only_if_its_statement_goes_on_to_compute() {
    assert_snapshot!(code_with_taint(Scalar, "my ($h, $k) = @_; my $x = $h->{$k}; $h->{$k} + 1"), @"
    0   ForgetTaint
    1   UnpackArguments  0 (t0, t1)
    2   ForgetTaint
    3   HashGet          No t2 r0 r1
    4   ForgetTaint
    5   NoteTaint        Statement (r1)
    6   HashGet          No t3 r0 r1
    7   NoteTaint        Both (t3)
    8   Add              Mode(0) t4 t3 1
    9   SpreadTaint      (t4)
    10  Return           t4 5
    11  ReturnList       - () 0
    ");
}

#[test]
fn following_taint_moves_labels_and_regions() {
    assert_snapshot!(code_with_taint(Void, "my $n = shift; while ($n) { $n = g($n) - 1 } return"), @"
    0   ForgetTaint
    1   ShiftArgument    t0
    2   ForgetTaint
    3   JumpIf           false r0 -> 15
    4   ForgetTaint
    5   NoteTaint        Operands ()
    6   Call             Scalar No t1 *main::g - (r0)
    7   ForgetTaint
    8   NoteTaint        Statement (t1)
    9   NoteTaint        Both (r1)
    10  Subtract         Mode(0) r0 r1 1
    11  SpreadTaint      (r0)
    12  Clear            1 1
    13  ForgetTaint
    14  Repeat           -> 2
    15  ForgetTaint
    16  ReturnList       - () 1
    17  ReturnList       - () 0
    region 2..15: loop, next -> 13, last -> 15, redo -> 4
    ");
}
