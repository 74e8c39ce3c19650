//! The methods of `B`'s op classes, and the ways from a sub to its ops.

use crate::objects::{self, OpHandle, View, op_object};
use crate::ops::{Cop, PatternOp, Payload, Root, Tree, table};
use crate::values;
use keshi_runtime::HashMap;
use keshi_runtime::{Array, Code, Hash, Scalar, Str, Value};
use keshi_syntax::tree::{Origin, Sigil, Sub, SubKind};
use keshi_vm::{Arguments, Body, Result, Unit, Vm, from_opaque};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

type Method = fn(&mut Vm, &OpHandle) -> Result<Value>;

const METHODS: &[(&str, Method)] = &[
    ("OP::name", |_, it| Ok(it.op().name().into())),
    ("OP::desc", |_, it| Ok(table::entry(it.op().name()).description.into())),
    ("OP::type", |_, it| Ok(number(table::entry(it.op().name()).number))),
    ("OP::targ", |_, it| Ok(number(if it.op().is_null { it.op().entry.number } else { it.op().target }))),
    ("OP::flags", |_, it| Ok(number(it.op().flags.into()))),
    ("OP::private", |_, it| Ok(number(it.op().private.into()))),
    ("OP::folded", |_, it| Ok(number(it.op().is_folded.into()))),
    ("OP::next", |vm, it| op_object(vm, &it.view, it.op().next)),
    ("OP::sibling", |vm, it| op_object(vm, &it.view, it.op().sibling)),
    ("OP::parent", |vm, it| op_object(vm, &it.view, it.op().parent)),
    ("UNOP::first", |vm, it| op_object(vm, &it.view, it.op().kids.first().copied())),
    ("BINOP::last", |vm, it| op_object(vm, &it.view, it.op().kids.last().copied())),
    ("LOGOP::other", |vm, it| op_object(vm, &it.view, it.op().other)),
    ("LISTOP::children", |_, it| Ok(number(it.op().kids.len()))),
    ("LOOP::redoop", |vm, it| loop_target(vm, it, 0)),
    ("LOOP::nextop", |vm, it| loop_target(vm, it, 1)),
    ("LOOP::lastop", |vm, it| loop_target(vm, it, 2)),
    ("SVOP::sv", operand),
    ("METHOP::meth_sv", operand),
    ("PADOP::sv", operand),
    ("PADOP::padix", |_, it| Ok(number(if let Payload::Glob(_, slot) = it.op().payload { slot } else { 0 }))),
    ("PVOP::pv", text),
    ("UNOP_AUX::string", text),
    ("PMOP::precomp", |vm, it| Ok(pattern(vm, it)?.text.clone().into())),
    ("PMOP::pmflags", |vm, it| Ok(pattern(vm, it)?.flags.into())),
    ("PMOP::pmreplroot", |vm, it| pattern(vm, it).and_then(|pattern| op_object(vm, &it.view, pattern.replacement))),
    ("PMOP::pmreplstart", |vm, it| op_object(vm, &it.view, it.op().other)),
    ("COP::line", |vm, it| Ok(cop(vm, it)?.line.into())),
    ("COP::file", |_, it| Ok(Str::from_bytes(&it.op().site.file).into())),
    ("COP::stashpv", |_, it| Ok((*it.op().site.package).into())),
    ("COP::stash", |vm, it| values::stash(vm, &it.op().site.package)),
    ("COP::label", |vm, it| Ok(cop(vm, it)?.label.as_deref().into())),
    ("COP::hints", |vm, it| Ok(cop(vm, it)?.hints.into())),
    ("COP::cop_seq", |vm, it| Ok(cop(vm, it)?.sequence.into())),
    ("COP::_warning_bits", |_, it| Ok(it.op().site.pragmas.warnings.0.as_deref().map(Str::from_bytes).into())),
    ("COP::_hint_hash", |_, it| Ok(it.op().site.pragmas.hint_hash.as_ref().map(from_opaque).into())),
];

/// Each sub's ops are made once, so that two objects for one op have one address.
#[derive(Default)]
struct Trees(RefCell<HashMap<*const Sub, Made>>);

type Made = (Weak<Sub>, Rc<Tree>);

impl Trees {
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
    fn define(vm: &mut Vm, name: &str, function: impl Fn(&mut Vm, &[Value]) -> Result<Value> + 'static) {
        let function = Box::new(move |vm: &mut Vm, arguments: &[Value], _| function(vm, arguments));
        vm.define(&["B::", name].concat(), None, Body::Native { function, aliases: false });
    }
    for &(name, method) in METHODS {
        define(vm, name, move |vm, arguments| {
            let handle = objects::owned_by(vm, arguments.at(0), "B::OP")?;
            method(vm, &handle)
        });
    }
    type FromCode = fn(&mut Vm, &Code, &View) -> Result<Value>;
    let ways: [(&str, FromCode); 3] = [
        ("CV::ROOT", |vm, _, view| op_object(vm, view, Some(view.tree.root))),
        ("CV::START", |vm, _, view| op_object(vm, view, Some(view.tree.start))),
        ("CV::_pad", pad),
    ];
    let trees = Rc::new(Trees::default());
    for (name, way) in ways {
        let trees = trees.clone();
        define(vm, name, move |vm, arguments| {
            let code = values::code(vm, arguments)?;
            match trees.view(vm, &code) {
                Some(view) => way(vm, &code, &view),
                None => objects::make(vm, "NULL", 0, None),
            }
        });
    }
    vm.define_natives(
        "B",
        &[
            ("main_cv", |vm, _, _| match vm.provenance().main.clone() {
                Some(main) => values::object(vm, main.code.clone().into()),
                None => objects::make(vm, "SPECIAL", 0, None),
            }),
            ("opnumber", |vm, arguments, _| {
                let name = vm.to_text(arguments.at(0))?;
                Ok(table::find(name.strip_prefix("pp_").unwrap_or(&name))
                    .map_or(Value::Int(-1), |entry| number(entry.number)))
            }),
            ("ppname", |vm, arguments, _| {
                let entry = usize::try_from(vm.to_int(arguments.at(0))?).ok().and_then(|number| table::ALL.get(number));
                Ok(entry.map(|entry| format!("pp_{}", entry.name)).into())
            }),
            ("minus_c", |vm, _, _| {
                vm.provenance_mut().stops_after_checks = true;
                vm.glob("\x03").scalar().set(Value::Int(1));
                Ok(Value::Undef)
            }),
            ("save_BEGINs", |vm, _, _| {
                vm.provenance_mut().keeps_definitions = true;
                Ok(Value::Undef)
            }),
        ],
    );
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
