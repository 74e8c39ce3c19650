//! Subroutines as values. What a body is, only the VM knows.

use crate::object::{Header, Kind, Reaper};
use crate::{Holder, Packer, Ptr, Stash, Str, Unpacker, Value, Walk};
use std::cell::{Cell, RefCell, UnsafeCell};
use std::rc::Rc;

/// What the VM runs for a sub.
///
/// # Safety
/// A program has only one such type, so that the VM can take [`Code::body_pointer`] for a pointer to it.
pub unsafe trait CodeBody: Holder + ErasedBody {}

crate::erasable!(CodeBody, ErasedBody);

/// Invariant: the body and captures do not change while `depth` is above zero.
#[repr(C)]
pub struct Code {
    pub(crate) header: Header,
    /// How many calls are running.
    depth: Cell<u32>,
    /// For the VM: a short cut into the body for each calling context. Null whenever the body changes.
    entries: [Cell<*const ()>; 3],
    body: UnsafeCell<Option<Rc<dyn CodeBody>>>,
    captures: UnsafeCell<Box<[Value]>>,
    /// Where they start, at an offset that machine code can rely on.
    first_capture: Cell<*mut Value>,
    /// Closures of one sub share this until one of them is renamed.
    description: RefCell<Rc<Description>>,
}

#[derive(Clone, Default)]
pub struct Description {
    pub package: Str,
    /// `__ANON__` for an anonymous sub.
    pub name: Str,
    pub prototype: Option<Rc<str>>,
    /// A lexical sub is reported without its package.
    pub is_lexical: bool,
    pub is_lvalue: bool,
    pub is_method: bool,
    /// `sub name;` has been seen, as opposed to a mere `\&name`.
    pub is_declared: bool,

    /// A constant whose value is one read-only scalar, where another constant gives copies.
    pub has_shared_value: bool,
    /// The stash that `package` named when the sub was made.
    pub home: Option<Rc<Stash>>,
    /// It is called `__ANON__` because the glob that named it has been freed.
    pub has_lost_glob: bool,
    /// For a sub that has never had a body, the package and file that first mentioned it.
    pub mention: Option<Rc<(Str, Str)>>,
}

impl Description {
    /// Of a sub that has nothing but a name. Unlike `default`, this allocates nothing.
    #[inline]
    pub fn named(package: Str, name: Str, home: Option<Rc<Stash>>) -> Description {
        Description {
            package,
            name,
            home,
            prototype: None,
            mention: None,
            is_lexical: false,
            is_lvalue: false,
            is_method: false,
            is_declared: false,
            has_shared_value: false,
            has_lost_glob: false,
        }
    }

    /// Its package's stash, unless the sub has been given another package since.
    pub fn stash(&self) -> Option<&Rc<Stash>> {
        self.home.as_ref().filter(|home| home.given_name == self.package)
    }

    /// `package`, or `__ANON__` if that has been undefined or freed.
    pub fn package_name(&self) -> &Str {
        self.stash().map_or(&self.package, |stash| stash.name())
    }
}

impl Holder for Description {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.package);
        packer.put(&self.name);
        packer.put(&self.home);
        packer.put(&self.mention);
        packer.put(&self.prototype.is_some());
        self.prototype.iter().for_each(|prototype| packer.bytes(prototype.as_bytes()));
        let Description { is_lexical, is_lvalue, is_method, is_declared, has_shared_value, has_lost_glob, .. } = *self;
        [is_lexical, is_lvalue, is_method, is_declared, has_shared_value, has_lost_glob]
            .iter()
            .for_each(|it| packer.put(it));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(Description {
            package: unpacker.take()?,
            name: unpacker.take()?,
            home: unpacker.take()?,
            mention: unpacker.take()?,
            prototype: unpacker.take::<bool>()?.then(|| String::from_utf8_lossy(unpacker.bytes()).into()),
            is_lexical: unpacker.take()?,
            is_lvalue: unpacker.take()?,
            is_method: unpacker.take()?,
            is_declared: unpacker.take()?,
            has_shared_value: unpacker.take()?,
            has_lost_glob: unpacker.take()?,
        })
    }
}

impl Code {
    pub const DEPTH_OFFSET: usize = std::mem::offset_of!(Code, depth);
    pub const ENTRIES_OFFSET: usize = std::mem::offset_of!(Code, entries);
    pub const CAPTURES_OFFSET: usize = std::mem::offset_of!(Code, first_capture);

    #[inline]
    pub fn new(description: Rc<Description>, body: Option<Rc<dyn CodeBody>>, captures: Box<[Value]>) -> Ptr<Code> {
        let code = Ptr::new(Code {
            first_capture: Cell::new(std::ptr::null_mut()),
            header: Header::new(Kind::Code),
            depth: Cell::new(0),
            entries: [const { Cell::new(std::ptr::null()) }; 3],
            body: body.into(),
            captures: captures.into(),
            description: description.into(),
        });
        code.first_capture.set(code.captures_pointer());
        code
    }

    /// How many calls are running.
    #[inline(always)]
    pub fn depth(&self) -> u32 {
        self.depth.get()
    }

    /// # Safety
    /// It is not less than the number of frames that are running the body.
    #[inline(always)]
    pub unsafe fn set_depth(&self, depth: u32) {
        self.depth.set(depth);
    }

    /// What [`Code::set_entry`] was given for this body, or null.
    #[inline(always)]
    pub fn entry(&self, index: usize) -> *const () {
        self.entries[index].get()
    }

    /// # Safety
    /// It points to a routine of the present body, which the present captures are enough for.
    pub unsafe fn set_entry(&self, index: usize, entry: *const ()) {
        self.entries[index].set(entry);
    }

    #[inline]
    pub fn description(&self) -> Rc<Description> {
        self.description.borrow().clone()
    }

    #[inline]
    pub fn is_lvalue(&self) -> bool {
        self.description.borrow().is_lvalue
    }

    pub fn describe(&self, change: impl FnOnce(&mut Description)) {
        let mut description = Description::clone(&self.description());
        change(&mut description);
        self.description.replace(Rc::new(description));
    }

    pub(crate) fn set_description(&self, description: Rc<Description>) {
        self.description.replace(description);
    }

    pub fn full_name(&self) -> String {
        let description = self.description();
        let (package, name) = (description.package_name(), &description.name);
        if description.is_lexical { name.text().into() } else { [&package.text(), "::", &name.text()].concat() }
    }

    #[inline]
    pub fn is_defined(&self) -> bool {
        !self.body_pointer().is_null()
    }

    pub fn body(&self) -> Option<Rc<dyn CodeBody>> {
        // SAFETY: no reference to the body outlives the method that made it.
        unsafe { (*self.body.get()).clone() }
    }

    /// Null if the sub is not defined.
    #[inline(always)]
    pub fn body_pointer(&self) -> *const () {
        // SAFETY: as in `body`.
        unsafe { (*self.body.get()).as_ref().map_or(std::ptr::null(), |body| Rc::as_ptr(body).cast()) }
    }

    /// Cells for scalars, and references for arrays and hashes.
    #[inline(always)]
    pub fn captures_pointer(&self) -> *mut Value {
        // SAFETY: as in `body`.
        unsafe { (*self.captures.get()).as_mut_ptr() }
    }

    pub fn capture_count(&self) -> usize {
        // SAFETY: as in `body`.
        unsafe { &*self.captures.get() }.len()
    }

    /// Whether it has captured this very cell, array or hash there.
    #[inline]
    pub fn has_capture(&self, index: usize, variable: &Value) -> bool {
        // SAFETY: as in `body`.
        let captured = unsafe { &*self.captures.get() }.get(index);
        matches!(variable, Value::Cell(_) | Value::ArrayRef(_) | Value::HashRef(_))
            && captured.is_some_and(|it| it.tag() == variable.tag() && it.object_pointer() == variable.object_pointer())
    }

    pub fn captures(&self) -> Vec<Value> {
        // SAFETY: as in `body`.
        unsafe { (*self.captures.get()).to_vec() }
    }

    /// Fails if the sub is running.
    pub fn set_body(&self, body: Option<Rc<dyn CodeBody>>, captures: Box<[Value]>) -> bool {
        if self.depth.get() != 0 {
            return false;
        }
        self.entries.iter().for_each(|entry| entry.set(std::ptr::null()));
        // SAFETY: as in `body`; no frame points into the old ones.
        drop(unsafe { (self.body.get().replace(body), self.captures.get().replace(captures)) });
        self.first_capture.set(self.captures_pointer());
        true
    }

    pub(crate) fn release_children(&mut self, reaper: &mut Reaper) {
        for capture in std::mem::take(self.captures.get_mut()).into_iter().rev() {
            reaper.release(capture);
        }
    }
}
