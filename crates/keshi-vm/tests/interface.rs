//! The interpreter as a Rust caller sees it, with no library installed.

use keshi_runtime::Value;
use keshi_vm::native::Rest;
use keshi_vm::{Context, Declarations, Program, Result, Session, Unwind, Vm, native};

fn with_vm(test: impl FnOnce(&mut Vm)) {
    keshi_builtins::new_vm().on_large_stack(test);
}

fn run_in(vm: &mut Vm, session: &mut Session, code: &str) -> Result<Value> {
    vm.scalar_result(|vm| vm.run_piece(session, "t", code.into(), Declarations::Kept, Context::Scalar))
}

fn run(vm: &mut Vm, code: &str) -> Result<Value> {
    run_in(vm, &mut Session::default(), code)
}

/// The value as text, or what the code died with.
fn shown(outcome: Result<Value>) -> String {
    match outcome.map_err(|unwind| *unwind) {
        Ok(value) => value.plain_str().to_string(),
        Err(Unwind::Die(exception)) => format!("died: {}", exception.plain_str()),
        Err(_) => panic!("the code neither returned nor died"),
    }
}

#[test]
fn a_sub_is_told_the_context_of_its_call() {
    with_vm(|vm| {
        shown(run(vm, "sub f { wantarray ? reverse @_ : 'scalar' }"));
        let (code, arguments) = (vm.glob("f").code().unwrap(), [Value::Int(1), Value::Int(2)]);
        assert_eq!(shown(vm.call(&code, &arguments, Context::Scalar)), "scalar");
        assert!(matches!(vm.call_list(&code, &arguments).as_deref(), Ok([Value::Int(2), Value::Int(1)])));
    });
}

#[native]
fn refuse(vm: &mut Vm, arguments: Rest<'_>) -> Result<()> {
    Err(vm.error(format!("Not {}", arguments.len())))
}

#[test]
fn a_native_sub_dies_at_the_line_that_called_it() {
    with_vm(|vm| {
        vm.define_subs("Host", &[REFUSE]);
        assert_eq!(shown(run(vm, "1;\nHost::refuse(7, 8)")), "died: Not 2 at t line 2.\n");
    });
}

#[test]
fn dying_undoes_local() {
    with_vm(|vm| {
        assert_eq!(shown(run(vm, r#"$x = 'outer'; sub f { local $x = 'inner'; die "$x\n" } f()"#)), "died: inner\n");
        assert_eq!(shown(run(vm, "$x")), "outer");
    });
}

#[test]
fn eval_does_not_catch_exit() {
    with_vm(|vm| assert!(matches!(run(vm, "eval { exit 3 }; 1").map_err(|unwind| *unwind), Err(Unwind::Exit(3)))));
}

#[test]
fn lexicals_last_as_long_as_their_session() {
    with_vm(|vm| {
        let mut session = Session::default();
        shown(run_in(vm, &mut session, "my $n = 41"));
        assert_eq!(shown(run_in(vm, &mut session, "$n + 1")), "42");
        assert_eq!(shown(run(vm, "$n // 'unset'")), "unset");
    });
}

#[test]
fn an_object_that_rust_drops_is_destroyed_at_the_next_poll() {
    with_vm(|vm| {
        shown(run(vm, "sub DESTROY { $gone++ } sub make { bless [] }"));
        let (make, gone) = (vm.glob("make").code().unwrap(), vm.glob("gone"));
        let is_gone = |vm: &mut Vm| vm.fetch(&Value::Cell(gone.scalar())).is_ok_and(|value| value.is_defined());
        drop(vm.call(&make, &[], Context::Scalar));
        assert!(!is_gone(vm));
        assert!(vm.poll().is_ok());
        assert!(is_gone(vm));
    });
}

#[test]
fn interpreters_share_nothing() {
    with_vm(|vm| {
        shown(run(vm, "$x = 'first'"));
        with_vm(|other| assert_eq!(shown(run(other, "$x // 'unset'")), "unset"));
        assert_eq!(shown(run(vm, "$x")), "first");
    });
}

#[test]
fn recursion_is_not_limited_by_the_stack_of_the_thread() {
    with_vm(|vm| assert_eq!(shown(run(vm, "sub depth { $_[0] && 1 + depth($_[0] - 1) } depth(5000)")), "5000"));
}

#[test]
fn an_end_block_can_change_the_exit_status() {
    let program = Program { name: "t".into(), text: "END { $? += 1 } exit 2".into(), ..Program::default() };
    with_vm(|vm| assert_eq!(vm.run_program(program), 3));
}

#[test]
fn a_nul_is_blamed_on_a_pattern_for_glob_and_on_a_pathname_otherwise() {
    with_vm(|vm| {
        shown(run(vm, "$^W = 1; $SIG{__WARN__} = sub { die @_ }"));
        assert!(shown(run(vm, r#"glob "a\0b""#)).contains("character in pattern for glob"));
        assert!(shown(run(vm, r#"stat "a\0b""#)).contains("character in pathname for stat"));
    });
}
