//! The methods of `B`'s op classes, and the ways from a sub to its ops.

use crate::objects::{self, OpHandle, View, op_object};
use crate::ops::{Cop, PatternOp, Payload, Root, Tree, table};
use crate::values::{self, Cv};
use keshi_runtime::HashMap;
use keshi_runtime::{Array, Code, Hash, Holder, Scalar, Str, Value, Walk};
use keshi_syntax::tree::{Origin, Sigil, Sub, SubKind};
use keshi_vm::native::FromValue;
use keshi_vm::{Body, Result, Unit, Vm, from_opaque, native};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// An object of any class under `B::OP`.
pub struct OpObject(pub Rc<OpHandle>);

impl FromValue for OpObject {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<OpObject> {
        objects::owned_by(vm, object, "B::OP").map(OpObject)
    }
}

type Method = fn(&mut Vm, &OpHandle) -> Result<Value>;

#[derive(Clone)]
struct Accessor(Method);

keshi_runtime::plain_data!(Accessor);

/// By class.
const METHODS: &[(&str, &[(&str, Method)])] = &[
    (
        "B::OP",
        &[
            ("name", |_, it| Ok(it.op().name().into())),
            ("desc", |_, it| Ok(table::entry(it.op().name()).description.into())),
            ("type", |_, it| Ok(number(table::entry(it.op().name()).number))),
            ("targ", |_, it| Ok(number(if it.op().is_null { it.op().entry.number } else { it.op().target }))),
            ("flags", |_, it| Ok(number(it.op().flags.into()))),
            ("private", |_, it| Ok(number(it.op().private.into()))),
            ("folded", |_, it| Ok(number(it.op().is_folded.into()))),
            ("next", |vm, it| op_object(vm, &it.view, it.op().next)),
            ("sibling", |vm, it| op_object(vm, &it.view, it.op().sibling)),
            ("parent", |vm, it| op_object(vm, &it.view, it.op().parent)),
        ],
    ),
    ("B::UNOP", &[("first", |vm, it| op_object(vm, &it.view, it.op().kids.first().copied()))]),
    ("B::BINOP", &[("last", |vm, it| op_object(vm, &it.view, it.op().kids.last().copied()))]),
    ("B::LOGOP", &[("other", |vm, it| op_object(vm, &it.view, it.op().other))]),
    ("B::LISTOP", &[("children", |_, it| Ok(number(it.op().kids.len())))]),
    (
        "B::LOOP",
        &[
            ("redoop", |vm, it| loop_target(vm, it, 0)),
            ("nextop", |vm, it| loop_target(vm, it, 1)),
            ("lastop", |vm, it| loop_target(vm, it, 2)),
        ],
    ),
    ("B::SVOP", &[("sv", operand)]),
    ("B::METHOP", &[("meth_sv", operand)]),
    (
        "B::PADOP",
        &[
            ("sv", operand),
            ("padix", |_, it| Ok(number(if let Payload::Glob(_, slot) = it.op().payload { slot } else { 0 }))),
        ],
    ),
    ("B::PVOP", &[("pv", text)]),
    ("B::UNOP_AUX", &[("string", text)]),
    (
        "B::PMOP",
        &[
            ("precomp", |vm, it| Ok(pattern(vm, it)?.text.clone().into())),
            ("pmflags", |vm, it| Ok(pattern(vm, it)?.flags.into())),
            ("pmreplroot", |vm, it| pattern(vm, it).and_then(|pattern| op_object(vm, &it.view, pattern.replacement))),
            ("pmreplstart", |vm, it| op_object(vm, &it.view, it.op().other)),
        ],
    ),
    (
        "B::COP",
        &[
            ("line", |vm, it| Ok(cop(vm, it)?.line.into())),
            ("file", |_, it| Ok(Str::from_bytes(&it.op().site.file).into())),
            ("stashpv", |_, it| Ok((*it.op().site.package).into())),
            ("stash", |vm, it| values::stash(vm, &it.op().site.package)),
            ("label", |vm, it| Ok(cop(vm, it)?.label.as_deref().into())),
            ("hints", |vm, it| Ok(cop(vm, it)?.hints.into())),
            ("cop_seq", |vm, it| Ok(cop(vm, it)?.sequence.into())),
            ("_warning_bits", |_, it| Ok(it.op().site.pragmas.warnings.0.as_deref().map(Str::from_bytes).into())),
            ("_hint_hash", |_, it| Ok(it.op().site.pragmas.hint_hash.as_ref().map(from_opaque).into())),
        ],
    ),
];

/// Each sub's ops are made once, so that two objects for one op have one address.
#[derive(Default)]
struct Trees(RefCell<HashMap<*const Sub, Made>>);

type Made = (Weak<Sub>, Rc<Tree>);

impl Holder for Trees {
    fn visit(&self, walk: &mut Walk) {
        self.0.try_borrow().iter().flat_map(|trees| trees.values()).for_each(|(_, tree)| tree.visit(walk));
    }

    fn unpack_from(_: &mut keshi_runtime::Unpacker) -> Option<Trees> {
        Some(Trees::default())
    }
}

impl Trees {
    /// What `ask` finds in a sub's ops, or a `B::NULL` if it has none.
    fn answer(&self, vm: &mut Vm, code: &Code, ask: impl FnOnce(&mut Vm, &View) -> Result<Value>) -> Result<Value> {
        match self.view(vm, code) {
            Some(view) => ask(vm, &view),
            None => objects::make(vm, "NULL", 0, None),
        }
    }

    fn view(&self, vm: &mut Vm, code: &Code) -> Option<View> {
        let body = Body::of(code)?;
        let Body::Perl(function) = &*body else { return None };
        let (sub, source) = (function.sub.clone(), function.unit.source.clone());
        let known = self.0.borrow().get(&Rc::as_ptr(&sub)).map(|known| known.1.clone());
        let tree = known.unwrap_or_else(|| {
            let tree = Rc::new(Tree::new(vm, &sub, if sub.kind == SubKind::Unit { Root::Program } else { Root::Sub }));
            let mut trees = self.0.borrow_mut();
            if trees.len() == trees.capacity() {
                trees.retain(|_, (sub, _)| sub.strong_count() > 0);
            }
            trees.insert(Rc::as_ptr(&sub), (Rc::downgrade(&sub), tree.clone()));
            tree
        });
        Some(View { tree, sub, source })
    }
}

pub fn install(vm: &mut Vm) {
    for (class, methods) in METHODS {
        vm.define_family(class, &ACCESS, methods.iter().map(|&(name, method)| (name, Accessor(method))));
    }
    vm.define_subs_sharing("B::CV", &Rc::default(), &[ROOT, START, SLOTS]);
    vm.define_subs("B", &[MAIN_CV, OPNUMBER, PPNAME, MINUS_C, SAVE_BEGINS]);
}

#[native]
fn access(vm: &mut Vm, #[shared] Accessor(method): &Accessor, OpObject(op): OpObject) -> Result<Value> {
    method(vm, &op)
}

#[native(name = "ROOT")]
fn root(vm: &mut Vm, #[shared] trees: &Rc<Trees>, Cv(code): Cv) -> Result<Value> {
    trees.answer(vm, &code, |vm, view| op_object(vm, view, Some(view.tree.root)))
}

#[native(name = "START")]
fn start(vm: &mut Vm, #[shared] trees: &Rc<Trees>, Cv(code): Cv) -> Result<Value> {
    trees.answer(vm, &code, |vm, view| op_object(vm, view, Some(view.tree.start)))
}

#[native(name = "_pad")]
fn slots(vm: &mut Vm, #[shared] trees: &Rc<Trees>, Cv(code): Cv) -> Result<Value> {
    trees.answer(vm, &code, |vm, view| pad(vm, &code, view))
}

#[native]
fn main_cv(vm: &mut Vm) -> Result<Value> {
    match vm.provenance().main.clone() {
        Some(main) => values::object(vm, main.code.clone().into()),
        None => objects::make(vm, "SPECIAL", 0, None),
    }
}

#[native]
fn opnumber(name: String) -> i64 {
    table::find(name.strip_prefix("pp_").unwrap_or(&name)).map_or(-1, |entry| entry.number as i64)
}

#[native]
fn ppname(opnum: i64) -> Option<String> {
    Some(format!("pp_{}", table::ALL.get(usize::try_from(opnum).ok()?)?.name))
}

#[native]
fn minus_c(vm: &mut Vm) -> Value {
    vm.provenance_mut().stops_after_checks = true;
    vm.glob("\x03").scalar().set(Value::Int(1));
    Value::Undef
}

#[native(name = "save_BEGINs")]
fn save_begins(vm: &mut Vm) -> Value {
    vm.provenance_mut().keeps_definitions = true;
    Value::Undef
}

fn number(value: usize) -> Value {
    Value::Int(value as i64)
}

fn cop<'a>(vm: &mut Vm, handle: &'a OpHandle) -> Result<&'a Cop> {
    if let Payload::Statement(cop) = &handle.op().payload {
        Ok(cop)
    } else {
        Err(vm.error("Argument is not a B::COP object"))
    }
}

fn pattern<'a>(vm: &mut Vm, handle: &'a OpHandle) -> Result<&'a PatternOp> {
    if let Payload::Pattern(it) = &handle.op().payload {
        Ok(it)
    } else {
        Err(vm.error("Argument is not a B::PMOP object"))
    }
}

fn text(_: &mut Vm, handle: &OpHandle) -> Result<Value> {
    Ok(if let Payload::Text(text) = &handle.op().payload { text.as_str() } else { "" }.into())
}

fn loop_target(vm: &mut Vm, handle: &OpHandle, which: usize) -> Result<Value> {
    op_object(
        vm,
        &handle.view,
        if let Payload::Loop(targets) = handle.op().payload { Some(targets[which]) } else { None },
    )
}

/// An anonymous sub as it is before it has captured anything.
fn prototype(vm: &mut Vm, view: &View, sub: &Rc<Sub>) -> Value {
    let unit = Rc::new(Unit { source: view.source.clone(), ..Unit::default() });
    vm.instantiate(sub.clone(), &unit).into()
}

fn operand(vm: &mut Vm, handle: &OpHandle) -> Result<Value> {
    let reference = match &handle.op().payload {
        Payload::Glob(glob, _) => Some(Value::GlobRef(glob.clone())),
        Payload::Closure(sub) => Some(prototype(vm, &handle.view, sub)),
        _ => handle.view.tree.pad[handle.op().target].value.clone(),
    };
    match reference {
        Some(reference) => values::object(vm, reference),
        None => objects::make(vm, "SPECIAL", 0, None),
    }
}

/// For each slot, an array of a reference to its value and, if it has a name, that, its flags and its range.
fn pad(vm: &mut Vm, code: &Code, view: &View) -> Result<Value> {
    let captures: HashMap<_, _> = view.sub.captures().map(|variable| variable.id).zip(code.captures()).collect();
    let slots: Vec<_> = view
        .tree
        .pad
        .iter()
        .map(|slot| {
            let Some(variable) = slot.variable.map(|index| view.sub.variable(index)) else {
                return Array::from_values([slot.value.clone().into()]);
            };
            let value =
                match (captures.get(&variable.id).filter(|_| variable.origin == Origin::Captured), variable.sigil) {
                    (Some(Value::Cell(cell)), _) => Value::ScalarRef(cell.clone()),
                    (Some(container), _) if container.is_reference() => container.clone(),
                    (_, Sigil::Array) => Array::new().into(),
                    (_, Sigil::Hash) => Hash::new().into(),
                    _ => Value::ScalarRef(Scalar::new(Value::Undef)),
                };
            let flags = [0, 2, 0x100_0001, 0x100_0001][variable.origin as usize];
            Array::from_values([
                value,
                (*variable.name).into(),
                Value::Int(flags),
                slot.range.0.into(),
                slot.range.1.into(),
            ])
        })
        .collect();
    for op in &view.tree.ops {
        if let (Payload::Closure(sub), 1..) = (&op.payload, op.target) {
            slots[op.target].replace(0, prototype(vm, view, sub));
            slots[op.target].push("&".into());
        }
    }
    Ok(Array::from_values(slots.into_iter().map(Value::from)).into())
}
