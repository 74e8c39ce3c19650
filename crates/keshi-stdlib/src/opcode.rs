//! Opcode, the native half of Safe and `use ops`.
//!
//! A set is a string with a bit for each op. The ops are those that the library's own `Opcode.pm` lists, since that
//! insists on knowing them all. One that it does not list is never permitted.

use keshi_runtime::{Code, HashMap, Ptr, Str, Value};
use keshi_vm::native::{List, Rest};
use keshi_vm::{Context, LIST, Result, Vm, native};
use std::cell::RefCell;
use std::collections::HashSet;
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
    numbers: HashMap<&'static str, usize>,
    tags: RefCell<HashMap<String, Vec<u8>>>,
    /// The ops that may not be compiled.
    mask: RefCell<Vec<u8>>,
}

keshi_runtime::travellers! { Ops { known, numbers, tags, mask } }

impl keshi_vm::CompileFilter for Ops {
    fn refusal(&self, vm: &mut Vm, sub: &keshi_syntax::tree::Sub) -> Option<(u32, String)> {
        let mut needed = Vec::new();
        keshi_inspect::ops_of(vm, sub, &mut needed);
        let is_trapped =
            |(_, name): &(u32, &str)| self.number(name).is_none_or(|number| has(&self.mask.borrow(), number));
        let (line, name) = needed.into_iter().filter(is_trapped).min_by_key(|op| op.0)?;
        let description = self.number(name).map_or(name, |number| self.known[number].1);
        Some((line, format!("'{description}' trapped by operation mask")))
    }
}

fn has(set: &[u8], number: usize) -> bool {
    set[number / 8] >> (number % 8) & 1 == 1
}

impl Ops {
    fn set_of(&self, is_member: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut set = self.empty();
        (0..self.known.len())
            .filter(|&number| is_member(number))
            .for_each(|number| set[number / 8] |= 1 << (number % 8));
        set
    }

    fn empty(&self) -> Vec<u8> {
        vec![0; self.known.len().div_ceil(8)]
    }

    /// Clears the bits that stand for no op.
    fn finish(&self, mut set: Vec<u8>) -> Str {
        if let Some(last) = set.last_mut() {
            *last &= 0xff >> (self.known.len().wrapping_neg() % 8);
        }
        Str::from_bytes(&set)
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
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
        let named = || {
            let (number, mut set) = (self.number(name)?, self.empty());
            set[number / 8] = 1 << (number % 8);
            Some(set)
        };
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
        vm.set_compile_filter((!is_empty).then(|| self.clone() as _));
        self.mask.replace(mask)
    }

    fn add_to_mask(self: &Rc<Self>, vm: &mut Vm, set: &Value) -> Result<Vec<u8>> {
        let set = self.set(vm, set)?;
        let mask = self.set_of(|number| has(&set, number) || has(&self.mask.borrow(), number));
        Ok(self.enforce(vm, mask))
    }
}

pub fn install(vm: &mut Vm) -> Result<()> {
    let path = Str::from_bytes(&vm.place().site.file);
    let bytes = vm.read_whole_file(path.bytes())?.map_err(|error| vm.error(format!("Can't read {path}: {error}")))?;
    let text = String::from_utf8_lossy(&bytes);
    let listed: HashSet<&str> = text.split_whitespace().collect();
    let known: Vec<_> =
        keshi_inspect::all_ops().chain(NEWER_OPS.iter().copied()).filter(|op| listed.contains(op.0)).collect();
    let numbers = known.iter().enumerate().rev().map(|(number, op)| (op.0, number)).collect();
    let ops = Rc::new(Ops { known, numbers, tags: RefCell::default(), mask: RefCell::default() });
    ops.mask.replace(ops.empty());
    ops.tags.borrow_mut().extend([(":all".into(), ops.set_of(|_| true)), (":none".into(), ops.empty())]);
    vm.define_subs_sharing("Opcode", &ops, &[OPSET, EMPTY_OPSET, FULL_OPSET, INVERT_OPSET, VERIFY_OPSET, OPSET_LEN]);
    vm.define_subs_sharing("Opcode", &ops, &[OPCODES, OPSET_TO_OPS, OPDESC, DEFINE_OPTAG]);
    vm.define_subs_sharing("Opcode", &ops, &[OPMASK, OPMASK_ADD, CALL_IN_COMPARTMENT]);
    vm.define_subs("Opcode", &[PREPARE_COMPARTMENT]);
    Ok(())
}

#[native(proto = ";@")]
fn opset(vm: &mut Vm, #[shared] ops: &Rc<Ops>, names: Rest<'_>) -> Result<Str> {
    let mut result = ops.empty();
    for argument in names {
        let name = argument.plain_str();
        let name = name.text();
        let removed = name.strip_prefix('!').filter(|_| ops.as_set(argument).is_none());
        let set = ops.resolve(vm, argument, removed.unwrap_or(&name))?;
        for (bits, changed) in result.iter_mut().zip(set) {
            *bits = if removed.is_some() { *bits & !changed } else { *bits | changed };
        }
    }
    Ok(ops.finish(result))
}

#[native(proto = "")]
fn empty_opset(#[shared] ops: &Rc<Ops>) -> Str {
    Str::from_bytes(&ops.empty())
}

#[native(proto = "")]
fn full_opset(#[shared] ops: &Rc<Ops>) -> Str {
    ops.finish(vec![0xff; ops.known.len().div_ceil(8)])
}

#[native(proto = "$")]
fn invert_opset(vm: &mut Vm, #[shared] ops: &Rc<Ops>, opset: &Value) -> Result<Str> {
    let set = ops.set(vm, opset)?;
    Ok(ops.finish(set.into_iter().map(|bits| !bits).collect()))
}

#[native(proto = "$;$")]
fn verify_opset(vm: &mut Vm, #[shared] ops: &Rc<Ops>, opset: &Value, is_fatal: bool) -> Result<i64> {
    if is_fatal { ops.set(vm, opset).map(|_| 1) } else { Ok(ops.as_set(opset).is_some().into()) }
}

#[native(proto = "")]
fn opset_len(#[shared] ops: &Rc<Ops>) -> usize {
    ops.known.len().div_ceil(8)
}

#[native(proto = "")]
fn opcodes(vm: &mut Vm, context: Context, #[shared] ops: &Rc<Ops>) -> Result<usize> {
    if context == Context::List {
        Err(vm.error("opcodes in list context not yet implemented"))
    } else {
        Ok(ops.known.len())
    }
}

#[native(proto = "$;$")]
fn opset_to_ops(vm: &mut Vm, #[shared] ops: &Rc<Ops>, opset: &Value) -> Result<List<Vec<&'static str>>> {
    Ok(List(ops.members(&ops.set(vm, opset)?).map(|op| op.0).collect()))
}

#[native(proto = "@")]
fn opdesc(vm: &mut Vm, #[shared] ops: &Rc<Ops>, names: Rest<'_>) -> Result<List<Vec<&'static str>>> {
    let mut descriptions = Vec::new();
    for name in names {
        let text = name.plain_str();
        if let Some(number) = ops.number(&text.text()) {
            descriptions.push(ops.known[number].1);
            continue;
        }
        let set = ops.resolve(vm, name, &text.text())?;
        descriptions.extend(ops.members(&set).map(|op| op.1));
    }
    Ok(List(descriptions))
}

#[native(proto = "$$")]
fn define_optag(vm: &mut Vm, #[shared] ops: &Rc<Ops>, tag: String, opset: &Value) -> Result<bool> {
    let set = ops.set(vm, opset)?;
    if ops.tags.borrow().contains_key(&tag) {
        return Err(vm.error(format!("Opcode tag \"{tag}\" already defined")));
    }
    ops.tags.borrow_mut().insert(tag, set);
    Ok(true)
}

#[native(proto = "")]
fn opmask(#[shared] ops: &Rc<Ops>) -> Str {
    Str::from_bytes(&ops.mask.borrow())
}

#[native(proto = "$")]
fn opmask_add(vm: &mut Vm, #[shared] ops: &Rc<Ops>, opset: &Value) -> Result<()> {
    ops.add_to_mask(vm, opset).map(drop)
}

#[native(name = "_safe_pkg_prep", proto = "$")]
fn prepare_compartment(vm: &mut Vm, root: String) {
    vm.with_root(&root, |_| ());
}

/// An exception that leaves the code goes to `$@`.
#[native(name = "_safe_call_sv", proto = "$$$")]
fn call_in_compartment(
    vm: &mut Vm,
    context: Context,
    #[shared] ops: &Rc<Ops>,
    root: String,
    mask: &Value,
    code: Ptr<Code>,
) -> Result<Value> {
    let outer = ops.add_to_mask(vm, mask)?;
    let outcome = vm.with_root(&root, |vm| vm.catch(|vm| vm.call(&code, &[], context)));
    ops.enforce(vm, outer);
    Ok(outcome?.unwrap_or_else(|exception| {
        vm.set_error(exception);
        LIST
    }))
}
