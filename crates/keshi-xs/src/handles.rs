//! The pointers that C passes and gets back, as safe types.
//!
//! Invariant: a handle that came from C points to a live object of its kind for as long as the call lasts, as perl's
//! manuals require of every extension. One that is made here points to an object that something else keeps alive.

use keshi_runtime::{Array, Code, Entry, Glob, Hash, Header, Kind, Object, Ptr, Scalar, Str, Value, tag};
use std::ffi::{CStr, c_char};
use std::ops::Deref;
use std::ptr::NonNull;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident: $target:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq)]
        #[repr(transparent)]
        pub struct $name(NonNull<$target>);

        impl $name {
            #[inline(always)]
            pub fn of(object: &$target) -> $name {
                $name(object.pointer().cast())
            }
        }

        impl Deref for $name {
            type Target = $target;

            #[inline(always)]
            fn deref(&self) -> &$target {
                // SAFETY: by the invariant.
                unsafe { self.0.as_ref() }
            }
        }
    )*};
}

handles! {
    /// An object of any kind.
    Sv: Header;
    Av: Array;
    Hv: Hash;
    Cv: Code;
    Io: keshi_runtime::Io;
    /// A glob, or a scalar that holds one.
    Gv: Header;
}

/// The same to Rust, but `const` to C.
pub type ConstSv = Sv;

/// The C function of a sub. The first parameter is the interpreter.
pub type Xsub = unsafe extern "C" fn(*const std::ffi::c_void, *const std::ffi::c_void);

/// Gives C the count that a pointer has.
#[inline(always)]
pub fn hand_over<T: Object, H>(object: Ptr<T>, handle: impl FnOnce(&T) -> H) -> H {
    handle(&std::mem::ManuallyDrop::new(object))
}

impl Sv {
    /// A new scalar, whose count is C's.
    #[inline(always)]
    pub fn new(value: Value) -> Sv {
        hand_over(Scalar::new(value), |scalar| Sv::of(scalar))
    }

    /// A reference to the object, which takes over one of C's counts.
    #[inline(always)]
    pub fn adopt(self) -> Value {
        let reference = self.reference();
        // SAFETY: the count that C has given up pays for the reference.
        unsafe { self.set_count(self.count().wrapping_sub(1)) };
        reference
    }

    #[inline(always)]
    pub fn scalar(&self) -> Option<&Scalar> {
        // SAFETY: the kind is the type.
        (self.kind() == Kind::Scalar).then(|| unsafe { self.0.cast().as_ref() })
    }

    pub fn glob(self) -> Option<Ptr<Glob>> {
        if let Value::Glob(glob) = self.value() { Some(glob) } else { None }
    }
}

impl Gv {
    /// A new, nameless one if C was wrong to take the scalar for a glob.
    pub fn glob(self) -> Ptr<Glob> {
        Sv(self.0).glob().unwrap_or_else(|| Glob::new("main".into(), "__ANON__".into()))
    }
}

/// Asks about a scalar's value without counting it. `ask` changes nothing.
#[inline(always)]
pub fn peek<T>(scalar: &Scalar, ask: impl FnOnce(&Value) -> T) -> T {
    // SAFETY: nothing changes the slot during the borrow.
    ask(unsafe { &*scalar.slot() })
}

/// Bytes that C owns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Chars(*const c_char);

impl Chars {
    pub fn of(text: *mut c_char) -> Chars {
        Chars(text)
    }

    pub const fn fixed(text: &'static CStr) -> Chars {
        Chars(text.as_ptr())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// `length` is the one that C passed with the pointer.
    #[inline(always)]
    pub fn bytes(&self, length: usize) -> &[u8] {
        // SAFETY: by the invariant.
        if self.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.0.cast(), length) } }
    }

    /// For a parameter that the API says ends with a NUL.
    pub fn until_nul(&self) -> Option<&[u8]> {
        // SAFETY: by the invariant.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn text(self, length: usize, flags: u32) -> Str {
        Str::new(self.bytes(length), flags & crate::sv::UTF8 != 0)
    }
}

/// Where C wants a result, if it does.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    pub const NOWHERE: Out<T> = Out(std::ptr::null_mut());

    #[inline(always)]
    pub fn set(&self, value: T) {
        // SAFETY: by the invariant.
        NonNull::new(self.0).inspect(|place| unsafe { place.write(value) });
    }

    /// For a buffer that the API says has room for them.
    pub fn fill(&self, values: &[T]) {
        // SAFETY: by the invariant.
        NonNull::new(self.0).inspect(|place| unsafe { place.as_ptr().copy_from(values.as_ptr(), values.len()) });
    }
}

/// An `SV **`: the word of a container's slot that points to the element.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Place(NonNull<Option<Sv>>);

impl Place {
    /// Gives the slot a cell, unless it is a stash's glob.
    ///
    /// # Safety
    /// The slot is live, and is not a hole.
    #[inline(always)]
    pub unsafe fn of(slot: *mut Value, is_in_stash: bool) -> Place {
        // SAFETY: as the caller promises. The second word of a cell, a glob or a reference is its object.
        unsafe {
            let word = |slot: *mut Value| Place(NonNull::new_unchecked(slot).cast().add(1));
            match &*slot {
                Value::Cell(cell) if cell.is_lent() && peek(cell, Value::tag) >= tag::GLOB => return word(cell.slot()),
                Value::Cell(cell) => cell.set_flag(keshi_runtime::flag::REFERENCED),
                Value::Glob(_) if is_in_stash => {}
                _ => (*slot).promote().set_flag(keshi_runtime::flag::REFERENCED),
            }
            word(slot)
        }
    }

    #[inline(always)]
    pub fn get(self) -> Option<Sv> {
        // SAFETY: by the invariant.
        unsafe { self.0.read() }
    }
}

/// An entry of a hash, whose slot has been through [`Place::of`].
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct He(NonNull<Entry>);

impl He {
    /// # Safety
    /// The entry is live, and has not been deleted.
    #[inline(always)]
    pub unsafe fn of(entry: *mut Entry, is_in_stash: bool) -> He {
        // SAFETY: as the caller promises.
        unsafe {
            Place::of(&raw mut (*entry).slot, is_in_stash);
            He(NonNull::new_unchecked(entry))
        }
    }

    #[inline(always)]
    pub fn place(self) -> Place {
        // SAFETY: by the invariant. A glob that is still there is a stash's.
        unsafe { Place::of(&raw mut (*self.0.as_ptr()).slot, true) }
    }
}

/// Some of C's pointers, side by side.
#[repr(transparent)]
pub struct Items(*const Option<Sv>);

impl Items {
    /// `count` is the one that C passed with them.
    pub fn first(&self, count: usize) -> &[Option<Sv>] {
        // SAFETY: by the invariant.
        if self.0.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.0, count) } }
    }
}

/// A `HEK *`: a key or a name, which is the string's own buffer.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Name(NonNull<u8>);

impl Name {
    pub fn of(text: &Str) -> Name {
        // SAFETY: a string is one pointer, which is not null.
        unsafe { std::mem::transmute_copy(text) }
    }

    pub fn text(&self) -> &Str {
        // SAFETY: the same pointer, to a buffer that is alive by the invariant.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}
