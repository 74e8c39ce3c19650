//! The crate's public API. Its documentation has more examples, which run as tests too.

use keshi::{Error, Interpreter};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[test]
fn data_comes_back_as_it_went_in() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Dot,
        Named { name: String, sides: Vec<f64>, tags: BTreeMap<String, Option<u64>> },
    }
    let tags = [("a".into(), None), ("ü".into(), Some(u64::MAX))].into();
    let shapes = vec![Shape::Dot, Shape::Named { name: "☺".into(), sides: vec![1.5, -2.0], tags }];
    let mut perl = Interpreter::new();
    perl.eval::<()>("sub same { @_ }").unwrap();
    assert_eq!(perl.call_list::<Vec<Shape>>("same", &shapes), Ok(shapes));
}

#[test]
fn the_interpreter_outlives_each_kind_of_failure() {
    let mut perl = Interpreter::new();
    let death = perl.eval::<()>("our $kept = 7;\ndie { code => 1 }");
    assert!(matches!(&death, Err(Error::Died { file, line: 2, .. }) if file == "(code 1)"), "{death:?}");
    assert_eq!(perl.eval::<()>("exit 3"), Err(Error::Exited(3)));
    assert!(matches!(perl.eval::<()>("1 +"), Err(Error::Died { .. })));
    assert!(matches!(perl.eval::<u8>("'word'"), Err(Error::Conversion(_))));
    assert!(matches!(perl.eval::<serde_json::Value>("my @a; $a[0] = \\@a"), Err(Error::Conversion(_))));
    assert_eq!(perl.eval::<u8>("$kept"), Ok(7));
}

#[test]
fn interpreters_on_several_threads_share_nothing() {
    let work = |number: u64| {
        let mut perl = Interpreter::new();
        perl.eval::<()>("sub total { $ENV{STEP} = shift; $sum += $ENV{STEP} for 1 .. 50_000; $sum }").unwrap();
        perl.call::<u64>("total", number).unwrap()
    };
    let totals = [1, 2, 3, 4].map(|number| std::thread::spawn(move || work(number))).map(|it| it.join().unwrap());
    assert_eq!(totals, [50_000, 100_000, 150_000, 200_000]);
}

#[test]
fn dropping_an_interpreter_runs_its_destructors_and_frees_its_subs() {
    let (mut perl, log) = (Interpreter::new(), std::rc::Rc::new(std::cell::Cell::new(0)));
    let shared = log.clone();
    perl.define("note", move |(number,): (u8,)| Ok::<_, String>(shared.replace(number)));
    perl.eval::<()>("sub DESTROY { note(5) } our $object = bless []").unwrap();
    drop(perl);
    assert_eq!((log.get(), std::rc::Rc::strong_count(&log)), (5, 1));
}
