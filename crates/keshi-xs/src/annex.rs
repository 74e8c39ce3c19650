//! What C attaches to an object for good: magic, and the fields of an XSUB or an lvalue.

use crate::handles::{Sv, Xsub};
use crate::interpreter::Perl;
use crate::shadow::Shadow;
use keshi_runtime::Packer;
use keshi_runtime::{Header, Holder, Value, Walk, World, foreign};
use keshi_vm::{Result, Vm};
use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::{c_char, c_void};
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// `MAGIC`, which is always the C library's block.
#[repr(C)]
pub struct Magic {
    pub next: Cell<*mut Magic>,
    /// The functions, of which the fifth frees.
    pub table: Cell<*const [usize; 5]>,
    pub private: Cell<u16>,
    pub kind: Cell<u8>,
    pub flags: Cell<u8>,
    pub length: Cell<isize>,
    pub object: Cell<Option<Sv>>,
    pub pointer: Cell<*mut c_char>,
}

pub const COUNTS_OBJECT: u8 = 2;
/// In place of a length: the pointer is a counted scalar.
pub const SCALAR_KEY: isize = -2;

impl Magic {
    /// The objects on which it holds counts.
    pub fn held(&self) -> impl Iterator<Item = Sv> {
        // SAFETY: that length says that the pointer is to an object.
        let key = (self.length.get() == SCALAR_KEY).then(|| unsafe { self.pointer.get().cast::<Header>().as_ref() });
        self.object.get().filter(|_| self.flags.get() & COUNTS_OBJECT != 0).into_iter().chain(key.flatten().map(Sv::of))
    }

    /// Gives it a copy of the text, which it owns.
    pub fn set_text(&self, text: &[u8]) {
        // SAFETY: the text is readable for its length.
        self.pointer.set(unsafe { libc::strndup(text.as_ptr().cast(), text.len()) });
        self.length.set(text.len() as isize);
    }

    pub fn has_destructor(&self) -> bool {
        // SAFETY: a table outlasts the magic that has it.
        unsafe { self.table.get().as_ref() }.is_some_and(|table| table[4] != 0)
    }
}

/// `struct keshi_fields`, in `layout.h`.
#[derive(Default)]
#[repr(C)]
pub struct Fields {
    pub magic: Cell<*mut Magic>,
    pub function: Cell<Option<Xsub>>,
    pub any: Cell<u64>,
    pub file: Cell<*mut c_char>,
    target: Cell<Option<Sv>>,
    target_place: [Cell<usize>; 2],
    /// Which of the flags for magic C has turned on.
    pub magic_flags: Cell<u32>,
    pub code_flags: Cell<u32>,
    pub lvalue_type: Cell<u8>,

    /// A type that `sv_upgrade` gave it, and that its value does not show.
    pub is_upgraded_lvalue: Cell<bool>,
}

#[derive(Default)]
#[repr(C)]
pub struct Annex {
    pub fields: Fields,
    pub shadow: OnceCell<Rc<Shadow>>,
    /// Whether the chain has magic that only shows C what Keshi keeps in another form.
    pub has_shown: Cell<bool>,
    /// The tie of a hash that the chain shows. It keeps the address from being used again.
    pub shown_tie: RefCell<Option<std::rc::Weak<dyn Holder>>>,
    /// For a sub: its glob, which holds while it has this description and the world this revision.
    pub naming: RefCell<Option<(Rc<keshi_runtime::Description>, u64, crate::handles::Gv)>>,
    /// What the API has made to answer for the object, such as a glob for a sub's name.
    pub proxy: RefCell<Value>,
    /// The same, for a kind of object that needs a structure in C.
    pub structure: OnceCell<Rc<dyn Holder>>,
    /// Whose queue it joins to have its magic freed.
    pub world: OnceCell<Rc<World>>,
    is_waiting: Cell<bool>,
}

impl Annex {
    #[inline(always)]
    pub fn of(object: &Header) -> Option<&Annex> {
        // SAFETY: no other type is ever an annex.
        object.annex().map(|annex| unsafe { &*std::ptr::from_ref(annex).cast() })
    }

    #[inline]
    pub fn reach(object: &Header) -> &Annex {
        loop {
            match Annex::of(object) {
                Some(annex) => return annex,
                None => object.add_annex(Box::<Annex>::default()),
            }
        }
    }

    pub fn chain(&self) -> impl Iterator<Item = &Magic> {
        // SAFETY: magic leaves the chain before it is freed, and callers run no C while they go through it.
        unsafe { std::iter::successors(self.fields.magic.get().as_ref(), |magic| magic.next.get().as_ref()) }
    }

    /// Adds magic that holds no counts.
    pub fn add(&self, kind: u8) -> &Magic {
        // SAFETY: magic of all zeros is valid.
        let (block, magic) = unsafe {
            let block = libc::calloc(1, size_of::<Magic>()).cast::<Magic>();
            (block, block.as_ref().unwrap_or_else(|| keshi_runtime::out_of_memory()))
        };
        magic.kind.set(kind);
        magic.next.set(self.fields.magic.replace(block));
        magic
    }

    /// Frees some of the magic, without calling its functions.
    pub fn remove(&self, is_unwanted: impl Fn(&Magic) -> bool) {
        let mut link = &self.fields.magic;
        // SAFETY: as in `chain`. Magic with a length owns its text.
        unsafe {
            while let Some(magic) = link.get().as_ref() {
                if !is_unwanted(magic) {
                    link = &magic.next;
                    continue;
                }
                let block = link.replace(magic.next.get());
                magic.held().for_each(|object| drop(object.adopt()));
                if magic.length.get() > 0 {
                    libc::free(magic.pointer.get().cast());
                }
                libc::free(block.cast());
            }
        }
    }
}

impl Drop for Annex {
    fn drop(&mut self) {
        foreign::Annex::detach(self);
    }
}

impl Holder for Annex {
    fn visit(&self, walk: &mut Walk) {
        walk.found.extend(self.chain().flat_map(Magic::held).map(|object| object.reference()));
        self.proxy.visit(walk);
        self.structure.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        crate::api::threads::pack_annex(self, packer);
    }
}

impl foreign::Annex for Annex {
    fn claims(&self, object: &Header) -> bool {
        if let Some(shadow) = self.shadow.get().filter(|shadow| shadow.is_live()) {
            shadow.end();
            crate::interpreter::forget_last_array();
        }
        let Some(world) = self.world.get().filter(|_| self.chain().any(Magic::has_destructor)) else { return false };
        self.is_waiting.set(true);
        world.doomed.borrow_mut().push(object.reference());
        world.attention.store(true, Ordering::Relaxed);
        true
    }

    fn detach(&self) {
        self.remove(|_| true);
        self.proxy.take();
    }

    fn unpacker(&self) -> foreign::AnnexUnpacker {
        crate::api::threads::unpack_annex
    }
}

unsafe extern "C" {
    fn Perl_mg_free(perl: *const c_void, object: *const c_void);
}

/// Frees the magic of an object that has waited in the queue for that.
pub fn finish(vm: &mut Vm, object: &Header) -> Result<bool> {
    let Some(annex) = Annex::of(object).filter(|annex| annex.is_waiting.take()) else { return Ok(false) };
    let outcome = free_magic(vm, object);
    annex.remove(|_| true);
    // As in perl, and unlike a destructor's, its exception is not caught.
    outcome.map(|()| true)
}

pub fn free_magic(vm: &mut Vm, object: &Header) -> Result<()> {
    Perl::of(vm).enter_with(vm, Perl_mg_free, object)
}
