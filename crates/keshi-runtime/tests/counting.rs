//! Reference counts, weak references and freeing. Miri runs these too, and also finds what they leak.

use keshi_runtime::{Array, Code, Detail, Glob, Hash, Io, Number, Package, Ptr, Scalar, Value, World, flag};
use std::rc::Rc;

/// A reference to each kind of object that can hold `inner`.
const HOLDERS: [fn(Value) -> Value; 5] = [
    |inner| Value::ScalarRef(Scalar::new(inner)),
    |inner| Array::from_values([inner]).into(),
    |inner| {
        let hash = Hash::new();
        hash.insert(&"key".into(), inner);
        hash.into()
    },
    |inner| Code::new(Rc::default(), None, Box::new([Value::Cell(Scalar::new(inner))])).into(),
    |inner| {
        let glob = Glob::new("main".into(), "name".into());
        glob.scalar().set(inner);
        Value::GlobRef(glob)
    },
];

fn weak(target: &Value) -> Ptr<Scalar> {
    let holder = Scalar::new(target.clone());
    holder.weaken();
    holder
}

fn objects() -> impl Iterator<Item = Value> {
    HOLDERS.iter().map(|holder| holder("text".into())).chain([Value::IoRef(Io::new())])
}

#[test]
fn the_last_reference_frees_an_object_however_it_was_made() {
    for object in objects() {
        let (watcher, copy) = (weak(&object), object.referent().unwrap().reference());
        assert_eq!(object.referent().unwrap().count(), 2);
        drop(object);
        assert_eq!(watcher.get().reference_type(), copy.reference_type());
        copy.discard();
        assert!(!watcher.get().is_defined());
    }
    let glob = Ptr::to(&*Glob::new("main".into(), "name".into()));
    assert_eq!((glob.count(), glob.full_name().as_str()), (1, "main::name"));
}

#[test]
fn a_weak_reference_can_be_strengthened_changed_or_freed_first() {
    for object in objects() {
        let [strengthened, changed, freed, kept] = [(); 4].map(|()| weak(&object));
        strengthened.unweaken();
        changed.set(7.into());
        drop((freed, object));
        assert!(kept.get().is_reference());
        drop(strengthened);
        assert!(!kept.get().is_defined());
        assert_eq!(changed.get().plain_number(), Number::Int(7));
    }
}

#[test]
fn weakening_the_last_reference_frees_a_cycle() {
    let array = Array::new();
    let (cell, watcher) = (array.cell(0), weak(&array.clone().into()));
    cell.set(array.into());
    cell.weaken();
    assert!(!cell.get().is_defined() && !watcher.get().is_defined());
}

#[test]
fn a_long_chain_is_freed_to_its_end() {
    let end = Value::from(Array::new());
    let watcher = weak(&end);
    let links = if cfg!(miri) { 500 } else { 1_000_000 };
    drop(HOLDERS.iter().cycle().take(links).fold(end, |inner, holder| holder(inner)));
    assert!(!watcher.get().is_defined());
}

#[test]
fn a_blessed_object_waits_for_its_destructor() {
    let world = Rc::new(World::default());
    let class = Package::new("Class".into(), Hash::new(), world.clone());
    for object in objects() {
        let (header, watcher) = (object.referent().unwrap(), weak(&object));
        header.set_class(class.clone());
        class.list(header);
        assert_eq!(world.survivors().len(), 1);
        drop(object);
        let doomed = world.doomed.take();
        assert!(doomed.len() == 1 && watcher.get().is_blessed());
        doomed[0].referent().unwrap().set_flag(flag::DESTROYED);
        drop(doomed);
        assert!(!watcher.get().is_defined() && world.survivors().is_empty());
    }
    class.stash.detach();
}

#[test]
fn values_move_between_slots_and_cells() {
    let dual = Value::rich("five".into(), Detail::Number(Number::Int(5)));
    for value in [Value::Undef, true.into(), 1.into(), u64::MAX.into(), 0.5.into(), "text".into(), dual] {
        let mut slot = Value::from("old");
        slot.overwrite(value.clone());
        let cell = slot.promote();
        assert_eq!(slot.take().read().plain_str(), value.plain_str());
        assert!(!slot.is_defined() && cell.count() == 1);
        assert_eq!(cell.replace(Value::Undef).plain_number(), value.plain_number());
    }
}

#[test]
fn a_sub_lets_go_of_its_captures_with_its_body() {
    let captured = Value::from(Hash::new());
    let watcher = weak(&captured);
    let code = Code::new(Rc::default(), None, Box::new([captured]));
    // SAFETY: no frame runs it, here or below.
    unsafe { code.set_depth(1) };
    assert!(!code.set_body(None, Box::new([])) && code.captures().len() == 1);
    // SAFETY: as above.
    unsafe { code.set_depth(0) };
    assert!(code.set_body(None, Box::new([])) && !watcher.get().is_defined());
}
