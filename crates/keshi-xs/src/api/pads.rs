//! Pads, made from the tree and the frames when C asks. They last until the call into C ends.

use super::prelude::*;
use keshi_runtime::{Array, Code, HashMap};
use keshi_syntax::tree::{Origin, Sub, SubKind};
use keshi_vm::{Body, CallKind, Extent, Meaning, Position, Sigil, Unit};
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::{from_ref, null_mut};
use std::rc::Rc;

/// `PADNAME`, in `pad.h`.
#[repr(C)]
struct Padname {
    text: *mut c_char,
    stash: Option<Hv>,
    /// The statements that see it have numbers above the first, and up to the second.
    range: [u32; 2],
    length: u8,
    flags: u8,
}

const OUTER: u8 = 1;
const STATE: u8 = 2;
const OUR: u8 = 16;

/// `PADNAMELIST`.
#[repr(C)]
struct Padnames {
    last: isize,
    first: *mut *mut Padname,
}

/// Up to `last` this is `PADLIST`.
#[repr(C)]
pub struct Padlist {
    names: *mut Padnames,
    last: isize,
    code: Ptr<Code>,
    /// Held so that no other body can get its address.
    body: Rc<Body>,
    /// For each item of a pad but the first, which in perl is `@_`.
    extents: Vec<Extent>,
    /// Each pad, and what it was filled with.
    pads: OnceCell<Vec<(Ptr<Array>, Vec<Value>)>>,
    /// What `PadlistARRAY` gives.
    array: Cell<*mut *mut c_void>,
}

/// What one call into C has been shown.
#[derive(Default)]
pub struct Pads {
    /// By the addresses of the code and its body.
    lists: RefCell<HashMap<(usize, usize), Rc<Padlist>>>,
    /// The files and strings that have been numbered, and the last number of each.
    units: RefCell<Vec<(Rc<Unit>, u32)>>,
    nothing: OnceCell<Ptr<Code>>,
}

fn pads(perl: &Perl) -> &Pads {
    perl.level().pads.get_or_init(Box::default)
}

/// `cop_seq` for an offset in a file or string. No two of those share a number, and none has zero.
fn number(perl: &Perl, unit: &Rc<Unit>, offset: u32) -> u32 {
    const UNFINISHED_LENGTH: u32 = 1 << 24;
    let mut units = pads(perl).units.borrow_mut();
    let index = units.iter().position(|known| Rc::ptr_eq(&known.0, unit)).unwrap_or(units.len());
    let first = index.checked_sub(1).map_or(1, |before| units[before].1.saturating_add(1));
    if index == units.len() {
        let length = unit.source.get().map_or(UNFINISHED_LENGTH, |text| text.bytes.len() as u32 + 1);
        units.push((unit.clone(), first.saturating_add(length)));
    }
    first.saturating_add(offset).min(units[index].1)
}

pub(crate) fn sequence_number(perl: &Perl, position: &Position) -> u32 {
    number(perl, &position.unit, position.sub.node(position.node).span.start).saturating_add(1)
}

/// Code with no variables, for a file or string that is not running yet or any more.
pub(crate) fn nothing(perl: &Perl) -> Cv {
    let body = || Body::Constant { values: Vec::new(), is_list: true };
    Cv::of(pads(perl).nothing.get_or_init(|| perl.ask(|vm| vm.new_code("main::__ANON__", body()))))
}

fn padname(perl: &Perl, sub: &Sub, unit: &Rc<Unit>, extent: &Extent) -> Padname {
    let (stash, flags) = match &extent.meaning {
        Meaning::Our(package) => (Some(Hv::of(&perl.ask(|vm| vm.package(package)).stash)), OUR),
        Meaning::Lexical(index) => match sub.variable(*index).origin {
            Origin::My => (None, 0),
            Origin::State => (None, STATE),
            _ => (None, OUTER),
        },
    };
    Padname {
        text: perl.lasting_chars(extent.name.as_bytes()),
        stash,
        range: [extent.text.start, extent.text.end].map(|offset| number(perl, unit, offset)),
        length: extent.name.len().min(u8::MAX.into()) as u8,
        flags,
    }
}

/// `CvPADLIST`. A sub that is not in Perl has one with no names.
pub fn keshi_padlist_of(current: &Perl, code: Cv) -> *mut Padlist {
    let Some(body) = Body::of(&code) else { return null_mut() };
    let (level, key) = (current.level(), (code.address(), Rc::as_ptr(&body).addr()));
    let make = || {
        let mut names = vec![Padname { text: null_mut(), stash: None, range: [0; 2], length: 0, flags: 0 }];
        let mut extents = Vec::new();
        if let Body::Perl(function) = &*body {
            extents = keshi_vm::extents(&function.sub);
            names.extend(extents.iter().map(|extent| padname(current, &function.sub, &function.unit, extent)));
        }
        let mut pointers: Vec<_> = names.iter_mut().map(std::ptr::from_mut).collect();
        let list = level.keep(Padnames { last: extents.len() as isize, first: pointers.as_mut_ptr() });
        level.keep((names, pointers));
        let (last, code, body) = (code.depth().max(1) as isize, Ptr::to(&*code), body.clone());
        Rc::new(Padlist { names: list, last, code, body, extents, pads: OnceCell::new(), array: Cell::default() })
    };
    Rc::as_ptr(pads(current).lists.borrow_mut().entry(key).or_insert_with(make)).cast_mut()
}

fn sigil_of(extent: &Extent) -> Option<Sigil> {
    extent.name.bytes().next().and_then(Sigil::from_byte)
}

/// A pad's slot for a variable. One that does not exist now is shown as a new one.
fn item(extent: &Extent, variable: Option<Value>) -> Value {
    let object = match (sigil_of(extent), variable) {
        (Some(Sigil::Code), Some(Value::Cell(cell))) if cell.get().is_reference() => cell.get(),
        (_, Some(Value::Cell(cell))) => Value::ScalarRef(cell),
        (_, Some(container)) => container,
        (Some(Sigil::Array), None) => Array::new().into(),
        (Some(Sigil::Hash), None) => keshi_runtime::Hash::new().into(),
        (_, None) => Value::ScalarRef(Scalar::new(Value::Undef)),
    };
    let object = std::mem::ManuallyDrop::new(object);
    object.referent().map_or(Value::Hole, |object| Sv::of(object).into_slot(false))
}

/// The other way round.
fn variable(extent: &Extent, item: Value) -> Value {
    match item {
        Value::Cell(cell) if cell.is_lent() && sigil_of(extent) == Some(Sigil::Code) => {
            Value::Cell(Scalar::new(cell.get()))
        }
        Value::Cell(cell) if cell.is_lent() => cell.get(),
        other => other,
    }
}

impl Padlist {
    fn is_current(&self) -> bool {
        Body::of(&self.code).is_some_and(|body| Rc::ptr_eq(&body, &self.body))
    }

    fn pads(&self, perl: &Perl) -> &[(Ptr<Array>, Vec<Value>)] {
        let pad = |items: &mut dyn Iterator<Item = Value>| {
            let items: Vec<_> = [Value::Hole].into_iter().chain(items).collect();
            (Array::from_values(items.iter().cloned()), items)
        };
        self.pads.get_or_init(|| {
            let mut all = Vec::new();
            let fill = |variables: &mut keshi_vm::Variables| {
                all.push(pad(&mut self.extents.iter().map(|extent| item(extent, variables.get(extent)))))
            };
            if self.is_current() {
                perl.ask(|vm| vm.visit_variables(&self.code, fill));
            }
            all.resize_with(self.last as usize, || pad(&mut self.extents.iter().map(|extent| item(extent, None))));
            all
        })
    }

    /// Gives the code the items that C has replaced. Returns the name of one that it cannot be given.
    fn write_back(&self, perl: &Perl) -> Option<&str> {
        let mut refused = None;
        let mut pads = self.pads.get().filter(|_| self.is_current())?.iter();
        let bind = |variables: &mut keshi_vm::Variables| {
            let Some((pad, items)) = pads.next() else { return };
            for (index, extent) in (1..).zip(&self.extents) {
                let item = pad.slot(index);
                let is_same = matches!((&item, &items[index]), (Value::Cell(new), Value::Cell(old)) if new == old);
                if !is_same && !variables.bind(extent, variable(extent, item)) {
                    refused = Some(&*extent.name);
                }
            }
        };
        perl.ask(|vm| vm.visit_variables(&self.code, bind));
        refused
    }
}

impl Pads {
    #[cold]
    pub fn write_back(&self, perl: &Perl) -> Result<()> {
        let refusals = self.lists.take().into_values().filter_map(|list| list.write_back(perl).map(String::from));
        refusals.max().map_or(Ok(()), |name| {
            let rule = "Keshi allows that only for a variable that exists now, and with one of the same kind";
            Err(perl.error(format!("An extension tried to replace {name} in a pad. {rule}")))
        })
    }
}

/// `PadlistARRAY`.
pub fn keshi_pads(current: &Perl, list: *mut Padlist) -> *mut *mut c_void {
    // SAFETY: C has it from `keshi_padlist_of`, in a call that has not ended.
    let list = unsafe { &*list };
    if list.array.get().is_null() {
        let pads = list.pads(current).iter().map(|(pad, _)| from_ref::<Array>(pad).cast_mut().cast());
        let mut array: Vec<*mut c_void> = [list.names.cast()].into_iter().chain(pads).collect();
        list.array.set(array.as_mut_ptr());
        current.level().keep(array);
    }
    list.array.get()
}

/// `CvOUTSIDE`. As in perl, a closure knows the code around it only if it has an `eval`.
pub fn keshi_code_around(current: &Perl, code: Cv) -> Option<Cv> {
    let body = Body::of(&code)?;
    let Body::Perl(function) = &*body else { return None };
    let has_eval =
        || function.sub.nodes.iter().any(|it| matches!(it.kind, keshi_syntax::tree::Kind::EvalString { .. }));
    if function.sub.kind == SubKind::Anonymous && code.capture_count() > 0 && !has_eval() {
        return None;
    }
    current.ask(|vm| vm.code_around(&code)).map(|around| Cv::of(&around))
}

/// `PL_main_cv`.
pub fn keshi_main_code(perl: &Perl) -> Cv {
    perl.ask(|vm| vm.provenance().main.as_ref().map(|main| Cv::of(&main.code))).unwrap_or_else(|| nothing(perl))
}

/// `PL_comppad`.
pub fn keshi_running_pad(perl: &Perl) -> Option<Av> {
    let code = perl.ask(|vm| vm.running_code().map(Cv::of)).unwrap_or_else(|| nothing(perl));
    // SAFETY: the call's level keeps it.
    unsafe { keshi_padlist_of(perl, code).as_ref() }?.pads(perl).last().map(|(pad, _)| Av::of(pad))
}

/// The innermost sub, file or string that is running. With a place for its statement, subs of `DB` are passed over.
pub fn find_runcv(perl: &Perl, sequence: *mut u32) -> Cv {
    let mut position = perl.ask(|vm| vm.running_position());
    let mut found = None;
    for call in perl.ask(|vm| vm.activations(super::contexts::DEEPEST)) {
        match (&call.kind, &call.code) {
            (CallKind::Sub(code), _) if !sequence.is_null() && code.description().package.bytes() == b"DB" => {
                position = call.position
            }
            (CallKind::EvalBlock, _) => {}
            (_, code) => {
                found = Some(code.as_deref().map_or_else(|| nothing(perl), Cv::of));
                break;
            }
        }
    }
    // SAFETY: C passes a place or null.
    if let Some(sequence) = unsafe { sequence.as_mut() } {
        *sequence = position.map_or(0, |position| sequence_number(perl, &position));
    }
    found.unwrap_or_else(|| keshi_main_code(perl))
}
