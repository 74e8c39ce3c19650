//! Natives, called as Perl would call them.

use super::{Given, List, ObjectState, Rest};
use crate::base::{Context, Result, Vm};
use crate::native;
use keshi_runtime::{Scalar, Value};
use std::cell::Cell;
use std::rc::Rc;

#[native(name = ["describe", "show"], proto = "$;$$", usage = "T::describe(count, name, depth)")]
fn describe(count: i64, name: Option<String>, Given(depth): Given<i64>) -> String {
    format!("{count} {name:?} {depth:?}")
}

#[native]
fn rotate(first: &Value, others: Rest<'_>) -> List {
    List([others, std::slice::from_ref(first)].concat())
}

#[native(aliases)]
fn store(vm: &mut Vm, variable: &Value, value: Option<Value>) -> Result<()> {
    vm.assign(variable, value.unwrap_or("nothing".into()))
}

#[native]
fn count(#[shared] total: &Rc<Cell<i64>>, step: i64) -> i64 {
    total.replace(total.get() + step)
}

static NO_BUILTINS: crate::base::Builtins = [|vm, _, _| Err(vm.not_implemented("This")); crate::base::Builtin::COUNT];

struct Label(&'static str);

keshi_runtime::holders! { Label {} }

impl ObjectState for Label {
    const CLASS: &'static str = "T::Label";
}

#[native]
fn text(label: Rc<Label>) -> &'static str {
    label.0
}

fn interpreter() -> Box<Vm> {
    let mut vm = Vm::new(&NO_BUILTINS);
    vm.define_subs("T", &[DESCRIBE, ROTATE, STORE, TEXT]);
    vm.define_subs_sharing("T", &Rc::default(), &[COUNT]);
    vm.define_family("T", &COUNT, [("count_from_ten", Rc::new(10.into()))]);
    vm
}

/// The results, or the exception.
fn call(vm: &mut Vm, name: &str, arguments: &[Value]) -> Vec<String> {
    let code = vm.glob(&format!("T::{name}")).code().expect("the sub is defined");
    let call = |vm: &mut Vm| vm.list_result(|vm| vm.call(&code, arguments, Context::List));
    let Ok(outcome) = vm.catch(call) else { panic!("only exceptions leave these subs") };
    outcome.unwrap_or_else(|error| vec![error]).iter().map(|value| value.plain_str().to_string()).collect()
}

#[test]
fn missing_and_undefined_arguments_differ() {
    let vm = &mut interpreter();
    assert_eq!(call(vm, "describe", &["3".into()]), ["3 None None"]);
    assert_eq!(call(vm, "describe", &[3.into(), Value::Undef, Value::Undef]), ["3 None Some(0)"]);
    assert_eq!(call(vm, "show", &[3.into(), 4.into(), 5.into()]), ["3 Some(\"4\") Some(5)"]);
    assert_eq!(vm.glob("T::show").code().unwrap().description().prototype.as_deref(), Some("$;$$"));
}

#[test]
fn only_a_usage_makes_the_count_matter() {
    let vm = &mut interpreter();
    for count in [0, 4] {
        assert!(call(vm, "describe", &vec![1.into(); count])[0].starts_with("Usage: T::describe(count, name, depth)"));
    }
    assert_eq!(call(vm, "rotate", &[]), [""]);
    assert_eq!(call(vm, "rotate", &[1.into(), 2.into(), 3.into()]), ["2", "3", "1"]);
}

#[test]
fn an_alias_can_be_changed() {
    let (vm, variable) = (&mut interpreter(), Scalar::new(1.into()));
    assert!(call(vm, "store", &[Value::Cell(variable.clone()), Value::Undef]).is_empty());
    assert_eq!(variable.get().plain_str().bytes(), b"nothing");
}

#[test]
fn state_lasts_between_calls() {
    let vm = &mut interpreter();
    call(vm, "count", &[5.into()]);
    assert_eq!(call(vm, "count", &[1.into()]), ["5"]);
    assert_eq!(call(vm, "count_from_ten", &[1.into()]), ["10"]);
    let Ok(label) = vm.native_object(Label("fragile"), "T") else { panic!("a new scalar can be blessed") };
    assert_eq!(call(vm, "text", &[label]), ["fragile"]);
    assert!(call(vm, "text", &["T".into()])[0].starts_with("Expected an object of type T::Label"));
}

#[native]
fn kept(#[shared] value: &Value) -> Value {
    value.clone()
}

#[test]
fn a_walk_finds_shared_state() {
    let (vm, scalar) = (&mut interpreter(), Scalar::new(1.into()));
    let is_reached = |vm: &Vm| {
        vm.reachable(Vec::new()).iter().any(|found| found.referent().is_some_and(|it| it.address() == scalar.address()))
    };
    assert!(!is_reached(vm));
    vm.define_family("T", &KEPT, [("kept", Value::ScalarRef(scalar.clone()))]);
    assert!(is_reached(vm));
}
