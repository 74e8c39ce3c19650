//! Opcode, the native half of Safe and `use ops`.
//!
//! A set is a string with a bit for each op. The ops are those that the library's own `Opcode.pm` lists, since that
//! insists on knowing them all. One that it does not list is never permitted.

use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// The ops of later perls than the one whose op trees `B` shows.
const NEWER_OPS: &[(&str, &str)] = &[
    ("padsv_store", "padsv scalar assignment"),
    ("substr_left", "substr left"),
    ("aelemfastlex_store", "const lexical array element store"),
    ("emptyavhv", "empty anon hash/array"),
    ("anystart", "any"),
    ("allstart", "all"),
    ("anywhile", "any/all iterator"),
    ("is_tainted", "is_tainted"),
    ("helemexistsor", "hash element exists or"),
    ("methstart", "method start"),
    ("initfield", "initialise field"),
    ("classname", "class name"),
    ("multiparam", "signature processing"),
    ("paramtest", "signature argument value test"),
    ("paramstore", "signature parameter default expression"),
];

struct Ops {
    /// Names and descriptions.
    known: Vec<(&'static str, &'static str)>,
    tags: RefCell<HashMap<String, Vec<u8>>>,
    /// The ops that may not be compiled.
    mask: RefCell<Vec<u8>>,
}

fn has(set: &[u8], number: usize) -> bool {
    set[number / 8] >> (number % 8) & 1 == 1
}

impl Ops {
    fn set_of(&self, is_member: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut set = vec![0; self.known.len().div_ceil(8)];
        (0..self.known.len())
            .filter(|&number| is_member(number))
            .for_each(|number| set[number / 8] |= 1 << (number % 8));
        set
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.known.iter().position(|op| op.0 == name)
    }

    fn as_set(&self, value: &Value) -> Option<Vec<u8>> {
        value.as_str().map(|text| text.bytes().to_vec()).filter(|set| set.len() == self.known.len().div_ceil(8))
    }

    fn set(&self, vm: &mut Vm, value: &Value) -> Result<Vec<u8>> {
        self.as_set(value).ok_or_else(|| {
            vm.error(format!("Invalid opset: {}", if value.is_defined() { "wrong size" } else { "undefined" }))
        })
    }

    /// What a set, a tag or a name stands for.
    fn resolve(&self, vm: &mut Vm, value: &Value, name: &str) -> Result<Vec<u8>> {
        let named = || self.number(name).map(|wanted| self.set_of(|number| number == wanted));
        self.as_set(value).or_else(|| self.tags.borrow().get(name).cloned()).or_else(named).ok_or_else(|| {
            vm.error(match name.chars().next() {
                Some(':') => format!("Unknown operator tag \"{name}\""),
                Some(first) if !first.is_alphabetic() => {
                    format!("Unknown operator prefix character '{first}' \"{name}\"")
                }
                _ => format!("Unknown operator name \"{name}\""),
            })
        })
    }

    fn members<'a>(&'a self, set: &'a [u8]) -> impl Iterator<Item = &'a (&'static str, &'static str)> {
        self.known.iter().enumerate().filter(|(number, _)| has(set, *number)).map(|(_, op)| op)
    }

    /// Makes `mask` the one in force, and returns the last.
    fn enforce(self: &Rc<Self>, vm: &mut Vm, mask: Vec<u8>) -> Vec<u8> {
        let is_empty = mask.iter().all(|&byte| byte == 0);
        let (ops, old) = (self.clone(), self.mask.replace(mask));
        vm.set_compile_filter((!is_empty).then(|| {
            Rc::new(move |vm: &mut Vm, sub: &_| {
                let mut needed = Vec::new();
                keshi_inspect::ops_of(vm, sub, &mut needed);
                let is_trapped =
                    |(_, name): &(u32, &str)| ops.number(name).is_none_or(|number| has(&ops.mask.borrow(), number));
                let (line, name) = needed.into_iter().filter(is_trapped).min_by_key(|op| op.0)?;
                Some((
                    line,
                    format!(
                        "'{}' trapped by operation mask",
                        ops.number(name).map_or(name, |number| ops.known[number].1)
                    ),
                ))
            }) as keshi_vm::CompileFilter
        }));
        old
    }

    fn add_to_mask(self: &Rc<Self>, vm: &mut Vm, set: &Value) -> Result<Vec<u8>> {
        let set = self.set(vm, set)?;
        let mask = self.set_of(|number| has(&set, number) || has(&self.mask.borrow(), number));
        Ok(self.enforce(vm, mask))
    }
}

pub fn install(vm: &mut Vm) -> Result<()> {
    let path = Str::from_bytes(&vm.place().site.file).to_string();
    let text = std::fs::read_to_string(&path).map_err(|error| vm.error(format!("Can't read {path}: {error}")))?;
    let listed: HashSet<&str> = text.split_whitespace().collect();
    let known = keshi_inspect::all_ops().chain(NEWER_OPS.iter().copied()).filter(|op| listed.contains(op.0)).collect();
    let ops = Rc::new(Ops { known, tags: RefCell::default(), mask: RefCell::default() });
    ops.mask.replace(ops.set_of(|_| false));
    ops.tags.borrow_mut().extend([(":all".into(), ops.set_of(|_| true)), (":none".into(), ops.set_of(|_| false))]);
    type Function = fn(&mut Vm, &Rc<Ops>, &[Value], Context) -> Result<Value>;
    let functions: [(&str, Function); 14] = [
        ("opset ;@", opset),
        ("empty_opset ", |_, ops, _, _| Ok(ops.set_of(|_| false)[..].into())),
        ("full_opset ", |_, ops, _, _| Ok(ops.set_of(|_| true)[..].into())),
        ("opmask ", |_, ops, _, _| Ok(ops.mask.borrow()[..].into())),
        ("opset_len ", |_, ops, _, _| Ok(ops.known.len().div_ceil(8).into())),
        ("opcodes ", |vm, ops, _, context| {
            if context == Context::List {
                Err(vm.error("opcodes in list context not yet implemented"))
            } else {
                Ok(ops.known.len().into())
            }
        }),
        ("invert_opset $", |vm, ops, arguments, _| {
            ops.set(vm, arguments.at(0)).map(|set| ops.set_of(|number| !has(&set, number))[..].into())
        }),
        ("verify_opset $;$", |vm, ops, arguments, _| {
            if arguments.at(1).plain_truth() {
                ops.set(vm, arguments.at(0)).map(|_| 1.into())
            } else {
                Ok(i64::from(ops.as_set(arguments.at(0)).is_some()).into())
            }
        }),
        ("opset_to_ops $;$", |vm, ops, arguments, _| {
            ops.set(vm, arguments.at(0)).and_then(|set| vm.list(ops.members(&set).map(|op| op.0)))
        }),
        ("opdesc @", |vm, ops, arguments, _| {
            for argument in arguments {
                let set = ops.resolve(vm, argument, &argument.plain_str().text())?;
                vm.list(ops.members(&set).map(|op| op.1))?;
            }
            Ok(LIST)
        }),
        ("define_optag $$", |vm, ops, arguments, _| {
            let (name, set) = (vm.to_text(arguments.at(0))?, ops.set(vm, arguments.at(1))?);
            if ops.tags.borrow().contains_key(&name) {
                return Err(vm.error(format!("Opcode tag \"{name}\" already defined")));
            }
            ops.tags.borrow_mut().insert(name, set);
            Ok(Value::True)
        }),
        ("opmask_add $", |vm, ops, arguments, _| ops.add_to_mask(vm, arguments.at(0)).map(|_| LIST)),
        ("_safe_pkg_prep $", |vm, _, arguments, _| {
            vm.to_text(arguments.at(0)).map(|root| vm.with_root(&root, |_| LIST))
        }),
        ("_safe_call_sv $$$", call_in_compartment),
    ];
    for (name, function) in functions {
        let ops = ops.clone();
        crate::define_closure(vm, &format!("Opcode::{name}"), move |vm, arguments, context| {
            function(vm, &ops, arguments, context)
        });
    }
    Ok(())
}

fn opset(vm: &mut Vm, ops: &Rc<Ops>, arguments: &[Value], _: Context) -> Result<Value> {
    let mut result = ops.set_of(|_| false);
    for argument in arguments {
        let name = argument.plain_str().to_string();
        let removed = name.strip_prefix('!').filter(|_| ops.as_set(argument).is_none());
        let set = ops.resolve(vm, argument, removed.unwrap_or(&name))?;
        result = ops.set_of(|number| if has(&set, number) { removed.is_none() } else { has(&result, number) });
    }
    Ok(result[..].into())
}

/// An exception that leaves the code goes to `$@`.
fn call_in_compartment(vm: &mut Vm, ops: &Rc<Ops>, arguments: &[Value], context: Context) -> Result<Value> {
    let (root, code) = (vm.to_text(arguments.at(0))?, vm.to_code(arguments.at(2))?);
    let outer = ops.add_to_mask(vm, arguments.at(1))?;
    let outcome = vm.with_root(&root, |vm| vm.catch(|vm| vm.call(&code, &[], context)));
    ops.enforce(vm, outer);
    Ok(outcome?.unwrap_or_else(|exception| {
        vm.set_error(exception);
        LIST
    }))
}
