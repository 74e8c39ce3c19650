//! Where C's magic meets Keshi's: ties that C makes or finds, and scalars whose reads and writes call C.

use super::prelude::*;
use crate::annex::Magic;
use keshi_runtime::{Header, Holder};
use keshi_vm::{Body, ForeignMagic, ScalarMagic};
use std::rc::Rc;

/// In `mg_private`, of magic that only shows C what Keshi keeps in another form.
const SHOWN: u16 = 0x4b53;

/// Beside the flags of C's magic: a container's watcher has stepped aside.
pub(crate) const SUSPENDED: u32 = 1;

/// The functions of a table, by their places.
#[derive(Clone, Copy)]
pub(crate) enum Function {
    Set = 1,
    Length = 2,
    Clear = 3,
    Copy = 5,
}

impl Function {
    pub(crate) fn is_in(self, magic: &Magic) -> bool {
        // SAFETY: a table has eight functions, and outlasts the magic that has it.
        unsafe { magic.table.get().cast::<[usize; 8]>().as_ref() }.is_some_and(|table| table[self as usize] != 0)
    }
}

/// `struct event`, in `magic.c`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Event {
    pub object: Sv,
    pub key: Option<Sv>,
    pub element: Option<Sv>,
    pub number: i64,
}

unsafe extern "C" {
    fn keshi_run_get_magic(perl: *const c_void, scalar: *const c_void);
    pub(crate) fn keshi_run_set_magic(perl: *const c_void, object: *const c_void);
    fn keshi_run_local_magic(perl: *const c_void, event: *const c_void);
}

/// Calls the functions of C's magic, around those of any magic that the scalar had before.
struct Bridge {
    earlier: Option<Rc<dyn Holder>>,
}

keshi_runtime::travellers! { Bridge { earlier } }

impl Bridge {
    /// While its magic runs, a scalar is an ordinary one.
    fn run(&self, vm: &mut Vm, scalar: &Scalar, function: Xsub) -> Result<()> {
        scalar.clear_flag(flag::MAGIC);
        let result = Perl::of(vm).enter_with(vm, function, scalar);
        scalar.set_flag_to(flag::MAGIC, scalar.dormant_magic().is_some());
        result
    }

    fn with_earlier(&self, scalar: &Scalar, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(earlier) = self.earlier.clone() else { return Ok(()) };
        let own = scalar.dormant_magic();
        scalar.set_magic(Some(earlier));
        let result = work();
        scalar.set_magic(own);
        result
    }
}

impl ScalarMagic for Bridge {
    fn get(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        self.with_earlier(scalar, || vm.get_scalar(scalar).map(|value| scalar.replace(value).discard()))?;
        if own_flags(scalar) & sv::GET_MAGIC != 0 {
            self.run(vm, scalar, keshi_run_get_magic)?;
        }
        Ok(scalar.get())
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        if !scalar.has(flag::WEAK)
            || value.referent().map(|it| it.address()) != scalar.get().referent().map(|it| it.address())
        {
            scalar.set(value);
        }
        if own_flags(scalar) & sv::SET_MAGIC != 0 {
            self.run(vm, scalar, keshi_run_set_magic)?;
        }
        self.with_earlier(scalar, || vm.set_scalar(scalar, scalar.get()))
    }

    fn hidden(&self) -> Option<Rc<dyn Holder>> {
        self.earlier.clone()
    }

    fn is_watcher(&self) -> bool {
        self.earlier.is_none()
    }
}

pub(crate) const HOOKS: ForeignMagic = ForeignMagic { retied: update, assigned: notify, saving, replaced };

/// Makes the VM call the object's magic, or stop doing so, as its flags and its chain say.
fn update(vm: &Vm, object: &Header) {
    let object = Sv::of(object);
    let Some(scalar) = object.scalar() else {
        return if matches!(object.kind(), Kind::Array | Kind::Hash) {
            crate::watcher::update(vm, &object)
        };
    };
    let bridge = vm.dormant_scalar_magic(scalar).and_then(|magic| keshi_runtime::downcast::<Bridge>(magic));
    match (bridge, own_flags(scalar) & (sv::GET_MAGIC | sv::SET_MAGIC) != 0) {
        (None, true) => vm.add_scalar_magic(scalar, Bridge { earlier: scalar.dormant_magic() }),
        (Some(bridge), false) => scalar.set_magic(bridge.earlier.clone()),
        _ => {}
    }
}

/// Calls the set magic of an object that has been changed by other means.
fn notify(vm: &mut Vm, object: &Header) -> Result<()> {
    if own_flags(object) & (sv::SET_MAGIC | SUSPENDED) != sv::SET_MAGIC {
        return Ok(());
    }
    let (flags, had_magic) = (&Annex::reach(object).fields.magic_flags, object.has(flag::MAGIC));
    flags.update(|flags| flags | SUSPENDED);
    object.clear_flag(flag::MAGIC);
    let result = Perl::of(vm).enter_with(vm, keshi_run_set_magic, object);
    flags.update(|flags| flags & !SUSPENDED);
    object.set_flag_to(flag::MAGIC, had_magic && object.dormant_magic().is_some());
    update(vm, object);
    result
}

/// Runs `work` with `PL_localizing` set, to 1 as `local` starts and to 2 as it is undone.
fn localizing<T>(vm: &mut Vm, stage: u8, work: impl FnOnce(&mut Vm) -> T) -> T {
    unsafe extern "C" {
        fn keshi_swap_localizing(perl: *const c_void, stage: u8) -> u8;
    }
    let perl = Perl::of(vm);
    // SAFETY: it only changes a field of the interpreter.
    let swap = |stage| unsafe { keshi_swap_localizing(perl.address(), stage) };
    let outer = swap(stage);
    let result = work(vm);
    swap(outer);
    result
}

/// Tells a variable's magic when `local` has put it back.
struct Restorer(Value);

keshi_runtime::holders! { Restorer { 0 } }

impl ScalarMagic for Restorer {
    fn get(&self, _: &mut Vm, _: &Scalar) -> Result<Value> {
        Ok(Value::Undef)
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, _: Value) -> Result<()> {
        self.0.referent().map_or(Ok(()), |variable| localizing(vm, 2, |vm| notify(vm, variable)))
    }
}

fn saving(vm: &mut Vm, old: &Header) -> Result<Option<Ptr<Scalar>>> {
    if let Some(scalar) = Sv::of(old).scalar() {
        localizing(vm, 1, |vm| vm.get_scalar(scalar))?;
    }
    Ok((own_flags(old) & sv::SET_MAGIC != 0).then(|| vm.magic_scalar(Restorer(old.reference()))))
}

fn replaced(vm: &mut Vm, old: &Header, new: &Header) -> Result<()> {
    if own_flags(old) == 0 {
        return Ok(());
    }
    let event = Event { object: Sv::of(old), key: None, element: Some(Sv::of(new)), number: 0 };
    Perl::of(vm).enter(vm, (keshi_run_local_magic, (&raw const event).cast()), || {}, || Ok(()))?;
    localizing(vm, 1, |vm| notify(vm, new))
}

/// Whether a sub is what the closures of a `sub {...}` are to be made from.
pub fn keshi_is_closure_prototype(_current: &Perl, code: Cv) -> bool {
    Body::with(&code, |body| matches!(body, Body::Perl(it) if code.capture_count() < it.sub.capture_slots()))
}

pub(crate) fn own_flags(object: &Header) -> u32 {
    Annex::of(object).map_or(0, |annex| annex.fields.magic_flags.get())
}

fn bridge_of(perl: &Perl, scalar: &Scalar) -> Option<Rc<Bridge>> {
    keshi_runtime::downcast(perl.ask(|vm| vm.dormant_scalar_magic(scalar))?)
}

/// `SvGMAGICAL`, `SvSMAGICAL` and `SvRMAGICAL`.
pub fn keshi_magic_flags(current: &Perl, sv: ConstSv) -> u32 {
    let keshi_flags = match sv.scalar() {
        Some(scalar) if scalar.has(flag::MAGIC) => {
            let is_own = bridge_of(current, scalar).is_some_and(|bridge| bridge.earlier.is_none());
            let runs_code = current.ask(|vm| vm.scalar_magic(scalar).is_some() || vm.tie_of(scalar).is_some());
            if runs_code && !is_own { sv::GET_MAGIC | sv::SET_MAGIC | sv::OTHER_MAGIC } else { 0 }
        }
        Some(scalar) => peek(scalar, |value| match value {
            Value::Rich(rich) if matches!(rich.detail, Detail::Version(_)) => sv::OTHER_MAGIC,
            Value::Rich(rich) if matches!(rich.detail, Detail::Tainted(_)) => sv::GET_MAGIC | sv::SET_MAGIC,
            _ => 0,
        }),
        // Behind C's magic, only what `tie` has made counts.
        None if Annex::of(&sv).is_some_and(|annex| shows_tie(annex, sv)) => sv::OTHER_MAGIC,
        None if sv.has(flag::MAGIC) && own_flags(&sv) != 0 => {
            let is_tied = current.ask(|vm| vm.tie_of(&sv)).is_some_and(|tie| tie.holder().is_some());
            if is_tied { sv::OTHER_MAGIC } else { 0 }
        }
        None if sv.has(flag::MAGIC) => sv::OTHER_MAGIC,
        None => 0,
    };
    let own = Some(own_flags(&sv)).filter(|flags| flags & SUSPENDED == 0).unwrap_or(0);
    keshi_flags | own | if shows_weak_holders(sv) { sv::OTHER_MAGIC } else { 0 }
}

/// Turns the flags of C's own magic on and off.
pub fn keshi_change_magic_flags(current: &Perl, sv: Sv, on: u32, off: u32) {
    let annex = Annex::reach(&sv);
    annex.world.get_or_init(|| current.world.clone());
    annex.fields.magic_flags.update(|flags| flags & !off | on);
    current.ask(|vm| update(vm, &sv));
}

/// A hash shows them in `HvAUX` instead.
fn shows_weak_holders(sv: Sv) -> bool {
    sv.kind() != Kind::Hash && sv.has_weak_holders()
}

/// What Keshi keeps in another form, as the kind, object and text of magic.
type Shown = (u8, Option<Sv>, Option<Str>);

fn shown_magic(perl: &Perl, sv: Sv) -> Option<Shown> {
    let tie = sv.has(flag::MAGIC).then(|| perl.ask(|vm| vm.dormant_tie(&sv))).flatten();
    if let Some(holder) = tie.as_ref().and_then(|tie| tie.holder()) {
        let kind = if matches!(sv.kind(), Kind::Array | Kind::Hash) { b'P' } else { b'q' };
        return Some((kind, Some(Sv::of(holder)), None));
    }
    match &peek(sv.scalar()?, |value| matches!(value, Value::Rich(_)).then(|| value.clone()))? {
        Value::Rich(rich) if let Detail::Version(text) = &rich.detail => Some((b'V', None, Some(text.clone()))),
        Value::Rich(rich) if let Detail::Tainted(_) = rich.detail => Some((b't', None, None)),
        _ => None,
    }
}

pub(crate) fn is_shown(magic: &Magic) -> bool {
    magic.private.get() == SHOWN && magic.table.get().is_null()
}

/// Makes the chain have this, and nothing else that is shown of those kinds.
#[inline(always)]
fn show(annex: &Annex, kinds: &[u8], shown: Option<Shown>) {
    let is_shown = |magic: &Magic| magic.private.get() == SHOWN && kinds.contains(&magic.kind.get());
    match (annex.chain().find(|magic| is_shown(magic)), shown) {
        (None, None) => {}
        (Some(magic), Some((kind, object, None))) if kind == magic.kind.get() => magic.object.set(object),
        (_, shown) => {
            annex.remove(is_shown);
            let Some((kind, object, text)) = shown else { return };
            let magic = annex.add(kind);
            magic.private.set(SHOWN);
            magic.object.set(object);
            magic.length.set((kind == b't').into());
            text.inspect(|text| magic.set_text(text.bytes()));
        }
    }
}

/// `SvMAGIC`, once the chain shows any tie, v-string, taint or weak references. Null if there is no chain, unless it
/// `creates` the place.
pub fn keshi_magic_chain(current: &Perl, sv: ConstSv, creates: bool) -> *mut *mut Magic {
    let is_rich = sv.scalar().is_some_and(|scalar| peek(scalar, |value| matches!(value, Value::Rich(_))));
    match Annex::of(&sv).filter(|annex| !is_rich && annex.world.get().is_some() && !shows_weak_holders(sv)) {
        Some(annex) if !sv.has(flag::MAGIC) && !annex.has_shown.get() || shows_tie(annex, sv) => {
            annex.fields.magic.as_ptr()
        }
        _ => renew_chain(current, sv, creates),
    }
}

fn renew_chain(current: &Perl, sv: Sv, creates: bool) -> *mut *mut Magic {
    let shown = shown_magic(current, sv);
    let holders = shows_weak_holders(sv).then(|| (b'<', sv_get_backrefs(current, sv), None));
    let annex = if creates || shown.is_some() || holders.is_some() { Some(Annex::reach(&sv)) } else { Annex::of(&sv) };
    let Some(annex) = annex else { return std::ptr::null_mut() };
    annex.world.get_or_init(|| current.world.clone());
    let has_shown = shown.is_some() || holders.is_some();
    show(annex, b"PqVt", shown);
    if holders.is_some() || sv.kind() != Kind::Hash {
        show(annex, b"<", holders);
    }
    annex.has_shown.set(has_shown);
    annex.shown_tie.replace(sv.magic().filter(|_| has_shown && sv.kind() == Kind::Hash).as_ref().map(Rc::downgrade));
    annex.fields.magic.as_ptr()
}

#[inline]
fn shows_tie(annex: &Annex, sv: Sv) -> bool {
    annex.shown_tie.borrow().as_ref().is_some_and(|tie| tie.as_ptr().addr() == sv.magic_address())
}

/// Ties a variable to whatever `holder` holds, or to itself, or with neither unties it.
pub fn keshi_tie(perl: &Perl, sv: Sv, holder: Option<Sv>, is_tied: bool) {
    let holder = match holder.map(|holder| holder.reference()) {
        _ if !is_tied => return perl.ask(|vm| vm.remove_tie(&sv)),
        Some(Value::ScalarRef(holder)) => holder,
        Some(other) => Scalar::new(other),
        None => keshi_vm::io::weak(sv.reference()),
    };
    if let Value::HashRef(hash) = sv.reference() {
        hash.cursor.set(0);
    }
    perl.ask(|vm| vm.tie_to_holder(&sv, holder));
}

pub fn keshi_make_vstring(perl: &Perl, sv: Sv, text: Chars, length: usize) {
    sv.overwrite(perl, Value::rich(sv.value().plain_str(), Detail::Version(text.text(length, 0))));
}

pub fn mg_get(perl: &Perl, sv: Sv) -> Result<c_int> {
    if sv.kind() != Kind::Scalar && own_flags(&sv) & (sv::GET_MAGIC | SUSPENDED) == sv::GET_MAGIC {
        perl.run(|vm| perl.enter_with(vm, keshi_run_get_magic, &sv))?;
    }
    sv.fetch(perl).map(|_| 0)
}

pub fn mg_set(perl: &Perl, sv: Sv) -> Result<c_int> {
    let value = sv.value();
    match sv.scalar() {
        Some(scalar) if scalar.has(flag::MAGIC) => {
            // The value is there already, even if the scalar is read-only.
            let is_read_only = scalar.has(flag::READ_ONLY);
            scalar.clear_flag(flag::READ_ONLY);
            let result = perl.run(|vm| vm.set_scalar(scalar, value));
            scalar.set_flag_to(flag::READ_ONLY, is_read_only);
            result?;
        }
        Some(scalar) => scalar.set_position(None),
        None if own_flags(&sv) & sv::SET_MAGIC != 0 => perl.run(|vm| notify(vm, &sv))?,
        None => {}
    }
    if sv.has(flag::WATCHED) {
        perl.world.invalidate_methods();
    }
    Ok(0)
}

/// The scalar that refers to it weakly, or a mortal array of them.
pub fn sv_get_backrefs(current: &Perl, sv: ConstSv) -> Option<Sv> {
    match &sv.weak_holders()[..] {
        [] => None,
        [only] => Some(Sv::of(only)),
        all => {
            Some(current.mortal_object(&keshi_runtime::Array::from_values(all.iter().cloned().map(Value::Cell)).into()))
        }
    }
}
