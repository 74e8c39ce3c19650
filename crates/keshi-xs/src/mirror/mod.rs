//! The fields that perl's scalars have, for the macros that C may assign to.
//!
//! A mirror is *open* from a macro's first use of it until Perl code next runs. It then stays attached until the call
//! into C ends, because C may have worked out a field's address before it ran that code. It stays longer only if it has
//! something that the scalar cannot hold, such as a buffer that is not the scalar's string.
//!
//! Invariant: `seen` is the view as it was when the scalar last had `words`. If the view differs, C has written to it,
//! and otherwise if the scalar does, Perl has. The view's referent has the scalar's own count, and no other.

mod copies;
mod lists;

pub use lists::{Mirrors, release};

use crate::handles::{Sv, peek};

use crate::sv::{self, COW, IOK, IS_UV, NOK, POK, ROK, UTF8};
use keshi_runtime::{Detail, Kind, Number, Scalar, Str, Value, flag, foreign};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::{self, NonNull};

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct View {
    pub flags: u32,
    pub iv: i64,
    /// The bits of a float.
    pub nv: u64,
    pub pv: *mut u8,
    pub cur: usize,
    pub len: usize,
    pub rv: Option<Sv>,
}

/// The words of no value.
const UNKNOWN: [u64; 2] = [u64::MAX; 2];

/// Up to `any` this is `struct keshi_mirror`, in `layout.h`.
#[repr(C)]
pub struct Mirror {
    head: foreign::Mirror,

    pub view: Cell<View>,
    pub any: Cell<*mut c_void>,
    seen: Cell<View>,
    words: Cell<[u64; 2]>,
    /// The string whose buffer the view has.
    buffer: RefCell<Option<Str>>,
    /// The scalar's value, if that is a string with another buffer, so that its address cannot be used again.
    held: Cell<Value>,
    /// Null in a spare one.
    scalar: Cell<*const Scalar>,
    /// The lists that it is in, while there are any.
    owner: Cell<*const Mirrors>,
    is_open: Cell<bool>,
    is_in_open: Cell<bool>,
    next_open: Cell<Link>,
    next_attached: Cell<Link>,
    next_spare: Cell<Link>,
}

/// A mirror lasts for as long as its scalar has it, or one of the lists does.
type Link = Option<NonNull<Mirror>>;

#[inline(always)]
fn live<'a>(mirror: NonNull<Mirror>) -> &'a Mirror {
    // SAFETY: every pointer to one comes from those, and is used before the call that read it ends.
    unsafe { mirror.as_ref() }
}

#[inline(always)]
fn words_of(scalar: &Scalar) -> [u64; 2] {
    let tag = peek(scalar, Value::tag);
    // SAFETY: from integers on, a value's second word is initialised.
    [tag, if tag < keshi_runtime::tag::INT { 0 } else { unsafe { scalar.slot().cast::<u64>().add(1).read() } }]
}

/// The C library's blocks are aligned, and the bytes of a string follow a header of 20.
fn is_from_malloc(pointer: *const u8) -> bool {
    pointer.addr().is_multiple_of(16)
}

/// The scalar's mirror, if it has one, with all that C has written there written back.
#[inline(always)]
pub fn sync(scalar: &Scalar) -> Option<&Mirror> {
    let mirror = live(scalar.mirror()?.cast());
    mirror.write_back(scalar);
    Some(mirror)
}

impl Mirror {
    /// One that belongs to no scalar.
    pub fn new() -> Mirror {
        Mirror {
            head: foreign::Mirror(&foreign::MirrorMethods { release, pack: copies::pack, unpack: copies::unpack }),
            is_open: false.into(),
            view: Cell::default(),
            any: Cell::default(),
            seen: Cell::default(),
            words: UNKNOWN.into(),
            buffer: None.into(),
            held: Cell::default(),
            scalar: Cell::default(),
            owner: Cell::default(),
            is_in_open: false.into(),
            next_open: None.into(),
            next_attached: None.into(),
            next_spare: None.into(),
        }
    }

    fn scalar(&self) -> Option<&Scalar> {
        // SAFETY: a scalar releases its mirror before it is freed.
        unsafe { self.scalar.get().as_ref() }
    }

    fn owner(&self) -> Option<&Mirrors> {
        // SAFETY: it is set only during a call into C, which keeps the interpreter alive.
        unsafe { self.owner.get().as_ref() }
    }

    /// Changes the view, as something that the scalar already agrees with.
    #[inline]
    pub fn settle(&self, view: View) {
        self.view.set(view);
        self.seen.set(view);
    }

    /// For after the API has changed the scalar.
    #[inline]
    pub fn close(&self) {
        self.set_open(false);
        self.words.set(UNKNOWN);
    }

    /// A weak reference can become undefined at any time, so its macros always ask.
    #[inline]
    fn set_open(&self, is_open: bool) {
        self.is_open.set(is_open);
        self.scalar().inspect(|scalar| scalar.set_open(is_open && !scalar.has(flag::WEAK)));
    }

    /// Lets go of all strings, so that the scalar's can be changed in place. Returns a buffer that is not the scalar's.
    pub fn give_up_buffer(&self, scalar: &Scalar) -> Option<Str> {
        let mut view = self.view.get();
        let spare = if self.is_lending(scalar) { None } else { self.buffer.borrow().clone() };
        self.drop_buffer(&mut view);
        self.held.take().discard();
        self.settle(view);
        self.close();
        spare.filter(|spare| !spare.is_shared())
    }

    #[inline]
    fn drop_buffer(&self, view: &mut View) {
        if self.buffer.take().is_none() && view.len != 0 && is_from_malloc(view.pv) {
            // SAFETY: a buffer with a size that is not a string's is one that C allocated and gave to the scalar.
            unsafe { libc::free(view.pv.cast()) };
        }
        (view.pv, view.cur, view.len) = (ptr::null_mut(), 0, 0);
    }

    fn lend(&self, view: &mut View, text: Str) {
        self.drop_buffer(view);
        (view.pv, view.cur, view.len) = (text.first_byte(), text.len(), text.room());
        self.buffer.replace(Some(text));
    }

    /// Whether the buffer is the scalar's own string.
    #[inline]
    fn is_lending(&self, scalar: &Scalar) -> bool {
        let buffer = self.buffer.borrow();
        peek(scalar, |value| value.as_str().zip(buffer.as_ref()).is_some_and(|(own, buffer)| own.same(buffer)))
    }

    #[inline]
    fn is_shared(&self, scalar: &Scalar) -> bool {
        let own = 1 + u32::from(self.is_lending(scalar));
        self.buffer.borrow().as_ref().is_some_and(|buffer| buffer.handle_count() > own)
    }

    #[inline]
    fn note_sharing(&self, scalar: &Scalar) {
        let view = self.view.get();
        if !view.pv.is_null() && (view.flags & COW != 0) != self.is_shared(scalar) {
            self.settle(View { flags: view.flags ^ COW, ..view });
        }
    }

    /// Whether C may come back for something that the scalar does not have.
    #[inline]
    fn has_more_than(&self, scalar: &Scalar) -> bool {
        let view = self.view.get();
        let has_hidden_number = view.flags & (IOK | NOK) == 0 && (view.iv != 0 || view.nv != 0);
        // What C keeps past the end of a string would be lost to the NUL that ends it.
        // SAFETY: that byte is in the buffer.
        let has_more_bytes = || view.cur < view.len && unsafe { view.pv.add(view.cur).read() } != 0;
        let is_truth = peek(scalar, |value| matches!(value, Value::False | Value::True));
        let has_other_buffer = !view.pv.is_null() && !is_truth && (!self.is_lending(scalar) || has_more_bytes());
        self.words.get() == words_of(scalar) && (has_hidden_number || has_other_buffer)
    }

    fn load(&self, scalar: &Scalar) {
        let mut view = self.view.get();
        sv::terminate(scalar);
        view.flags =
            view.flags & sv::TYPE | peek(scalar, sv::flags_of) | if scalar.has(flag::WEAK) { IS_UV } else { 0 };
        // C may have freed the referent already, and be about to put in another, so it is not touched.
        view.rv = peek(scalar, |value| value.referent().map(Sv::of));
        let value = if view.rv.is_some() { Value::Undef } else { scalar.get() };
        if view.flags & (IOK | NOK) != 0 {
            let number = value.plain_number();
            (view.iv, view.nv) = (number.to_int(), number.to_float().to_bits());
        }
        self.held.take().discard();
        match value {
            Value::Str(text) | Value::Numified(text) => self.lend(&mut view, text),
            Value::False | Value::True => {
                self.drop_buffer(&mut view);
                (view.pv, view.cur) = (sv::truth_text(value.plain_truth()).cast(), value.plain_truth().into());
            }
            _ if view.flags & POK != 0 => {
                let text = value.plain_str();
                self.lend(&mut view, Str::for_c(text.bytes(), text.is_utf8()));
                self.held.set(value);
            }
            _ if self.is_shared(scalar) => self.drop_buffer(&mut view),
            _ => {}
        }
        self.words.set(words_of(scalar));
        self.settle(view);
        self.note_sharing(scalar);
    }

    /// Gives a number's text to C, in a buffer that lasts as the scalar does.
    pub fn show(&self, text: Str) -> *mut u8 {
        let mut view = self.view.get();
        if self.buffer.borrow().is_none() || bytes_of(&view) != text.bytes() {
            let is_own = !text.is_shared() && text.terminated().is_some();
            self.lend(&mut view, if is_own { text } else { Str::for_c(text.bytes(), text.is_utf8()) });
            self.settle(view);
        }
        view.pv
    }

    /// The same for the commonest value, in a mirror that has nothing yet. False if it is another.
    #[inline(always)]
    fn load_string(&self, scalar: &Scalar) -> bool {
        peek(scalar, |value| {
            let Value::Str(text) = value else { return false };
            let Some(pv) = text.terminated() else { return false };
            let flags = POK | if text.is_utf8() { UTF8 } else { 0 } | if text.is_shared() { COW } else { 0 };
            self.settle(View { flags, pv, cur: text.len(), len: text.room(), ..View::default() });
            self.words.set([value.tag(), text.address() as u64]);
            self.buffer.replace(Some(text.clone()));
            true
        })
    }

    /// The same for an integer.
    #[inline(always)]
    fn load_integer(&self, scalar: &Scalar) -> bool {
        let Some(iv) = peek(scalar, |value| if let Value::Int(number) = value { Some(*number) } else { None }) else {
            return false;
        };
        self.settle(View { flags: IOK, iv, nv: (iv as f64).to_bits(), ..View::default() });
        self.words.set(words_of(scalar));
        true
    }

    /// Adds flags that say how a number has been read, and do not change it.
    pub fn note(&self, flags: u32) {
        self.settle(View { flags: self.view.get().flags | flags, ..self.view.get() });
    }

    /// The flags as C last left them, unless the scalar has changed since.
    pub fn flags_if_current(&self, scalar: &Scalar) -> Option<u32> {
        (self.words.get() == words_of(scalar)).then(|| self.view.get().flags)
    }

    /// Sets the UTF-8 flag of a scalar whose text is not its value.
    pub fn describe_text(&self, is_utf8: bool) {
        let view = self.view.get();
        self.settle(View { flags: view.flags & !UTF8 | if is_utf8 { UTF8 } else { 0 }, ..view });
    }

    /// `sv_grow`.
    pub fn grow(&self, scalar: &Scalar, room: usize) -> *mut u8 {
        let (mut view, is_lending) = (self.view.get(), self.is_lending(scalar));
        let own = is_lending.then(|| scalar.replace(Value::Undef));
        let wrap: fn(Str) -> Value = if let Some(Value::Numified(_)) = own { Value::Numified } else { Value::Str };
        drop(own);
        let buffer = self.buffer.take();
        if buffer.is_none() && view.len >= room.max(1) {
            return view.pv;
        }
        let mut text = buffer.unwrap_or_else(|| {
            let mut text = Str::with_room(room.max(view.cur + 1), view.flags & UTF8 != 0);
            text.push_bytes(bytes_of(&view));
            text.terminated();
            self.drop_buffer(&mut view.clone());
            text
        });
        if text.is_shared() && !is_lending || text.first_byte() != view.pv {
            text = Str::for_c(bytes_of(&view), text.is_utf8());
        }
        text.make_room(room);
        (view.pv, view.len, view.flags) = (text.first_byte(), text.room(), view.flags & !COW);
        if is_lending {
            scalar.replace(wrap(text.clone()));
        }
        self.buffer.replace(Some(text));
        self.words.set(words_of(scalar));
        self.settle(view);
        view.pv
    }

    /// Gives the scalar whatever C has written.
    #[inline]
    pub fn write_back(&self, scalar: &Scalar) {
        let view = self.view.get();
        if view != self.seen.get() || self.words.get() == words_of(scalar) && self.has_changed_within(scalar, &view) {
            self.store(scalar, view);
        }
    }

    /// C can also change the bytes in the buffer, and turn a new referent into an array or a hash.
    #[inline]
    fn has_changed_within(&self, scalar: &Scalar, view: &View) -> bool {
        if view.flags & ROK != 0 {
            return self.words.get()[0] == keshi_runtime::tag::SCALAR_REF
                && view.rv.is_some_and(|rv| matches!(rv.kind(), Kind::Array | Kind::Hash));
        }
        if view.flags & POK == 0 || !self.is_open.get() {
            return false;
        }
        if !self.is_lending(scalar) {
            return scalar.get().plain_str().bytes() != bytes_of(view);
        }
        if view.flags & COW == 0 {
            // SAFETY: the length is the one that it has.
            self.buffer.borrow().as_ref().inspect(|text| unsafe { text.accept(text.len(), text.is_utf8()) });
        }
        false
    }

    #[inline(never)]
    fn store(&self, scalar: &Scalar, mut view: View) {
        let seen = self.seen.get();
        // Most often C has only filled the scalar's own string.
        if view == (View { cur: view.cur, flags: seen.flags & !UTF8 | view.flags & UTF8, ..seen })
            && seen.flags & (sv::VALUE & !UTF8) == POK
            && let Some(own) = &*self.buffer.borrow()
            && own.handle_count() == 2
            && own.first_byte() == view.pv
            && words_of(scalar) == [keshi_runtime::tag::STR, own.address() as u64]
        {
            // SAFETY: C has filled that much, and the only other handle is the scalar's.
            unsafe { own.accept(view.cur, view.flags & UTF8 != 0) };
            return self.seen.set(view);
        }
        if (view.flags ^ seen.flags) & sv::READ_ONLY != 0 {
            scalar.set_flag_to(flag::READ_ONLY, view.flags & sv::READ_ONLY != 0);
        }
        if view.pv != seen.pv {
            self.replace_buffer(&mut view);
        }
        let is_same_value = View { flags: view.flags & sv::VALUE, len: 0, ..view }
            == View { flags: seen.flags & sv::VALUE, len: 0, ..seen };
        let has_new_referent = view.flags & (ROK | sv::NEW_REFERENT) == ROK | sv::NEW_REFERENT;
        view.flags &= !sv::NEW_REFERENT;
        if !is_same_value || has_new_referent || self.has_changed_within(scalar, &view) {
            let value = self.value_of(scalar, &view);
            self.held.set(
                if !value.is_reference()
                    && !self
                        .buffer
                        .borrow()
                        .as_ref()
                        .zip(value.as_str())
                        .is_some_and(|(buffer, text)| buffer.same(text))
                {
                    value.clone()
                } else {
                    Value::Undef
                },
            );
            // C has given up the count of the old referent, or kept it for itself.
            let was_weak = scalar.has(flag::WEAK);
            let old = scalar.replace(value);
            if seen.flags & ROK != 0 && old.is_reference() && !was_weak {
                std::mem::forget(old)
            } else {
                drop(old)
            }
            self.words.set(words_of(scalar));
        }
        self.settle(view);
    }

    /// C has put in a buffer of its own, or another scalar's.
    #[cold]
    fn replace_buffer(&self, view: &mut View) {
        // C skips the start of a string by moving its pointer for a while.
        let is_inside = |buffer: &Str| view.pv.addr().wrapping_sub(buffer.first_byte().addr()) < buffer.room();
        if self.buffer.borrow().as_ref().is_some_and(is_inside) {
            return;
        }
        if let (Some(old), Some(owner)) = (self.buffer.take(), self.owner()) {
            owner.adopt_orphan(old);
        }
        if view.len != 0 && !is_from_malloc(view.pv) {
            let mut text = Str::for_c(bytes_of(view), view.flags & UTF8 != 0);
            text.make_room(view.len);
            self.lend(view, text);
        }
    }

    fn value_of(&self, scalar: &Scalar, view: &View) -> Value {
        if view.flags & ROK != 0 {
            return view.rv.map_or(Value::Undef, Sv::adopt);
        }
        let number = number_of(view);
        let text = (view.flags & POK != 0).then(|| self.text_of(scalar, view));
        let was_tainted = is_tainted(scalar);
        match (text, number) {
            (Some(text), _) if was_tainted => Value::rich(text, Detail::Tainted(number)),
            (None, Some(_)) if was_tainted => Value::rich(Value::from(number).plain_str(), Detail::Tainted(number)),
            (Some(text), None) => text.into(),
            (Some(text), Some(number)) if keshi_runtime::number::parse(text.bytes()) == (number, true) => {
                Value::Numified(text)
            }
            (Some(text), Some(number)) => Value::rich(Str::for_c(text.bytes(), text.is_utf8()), Detail::Number(number)),
            (None, number) => number.into(),
        }
    }

    fn text_of(&self, scalar: &Scalar, view: &View) -> Str {
        let (is_utf8, is_shared) = (view.flags & UTF8 != 0, self.is_shared(scalar));
        match self.buffer.borrow().as_ref().filter(|buffer| buffer.first_byte() == view.pv) {
            Some(buffer) if !is_shared && !is_tainted(scalar) => {
                // SAFETY: C has filled that much, and the only other handle is the scalar's.
                unsafe { buffer.accept(view.cur, is_utf8) };
                buffer.clone()
            }
            Some(buffer) if buffer.len() == view.cur && buffer.is_utf8() == is_utf8 && is_shared => buffer.clone(),
            _ => Str::for_c(bytes_of(view), is_utf8),
        }
    }
}

fn bytes_of(view: &View) -> &[u8] {
    // SAFETY: C keeps a scalar's buffer filled up to its length.
    if view.pv.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(view.pv, view.cur) } }
}

fn number_of(view: &View) -> Option<Number> {
    let whole = if view.flags & IS_UV != 0 { Number::from(view.iv as u64) } else { Number::Int(view.iv) };
    let float = f64::from_bits(view.nv);
    match (view.flags & IOK != 0, view.flags & NOK != 0) {
        (true, true) if view.flags & sv::PUBLIC_IOK == 0 || whole.to_float() != float => Some(Number::Float(float)),
        (true, _) => Some(whole),
        (false, is_float) => is_float.then_some(Number::Float(float)),
    }
}

fn is_tainted(scalar: &Scalar) -> bool {
    peek(scalar, |value| matches!(value, Value::Rich(_)) && value.is_tainted())
}
