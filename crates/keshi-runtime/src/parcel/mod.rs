//! Values on their way to another thread.
//!
//! Counts are not atomic, so no object ever leaves its thread. The sender describes its values in a [`Parcel`], which is
//! `Send`, and the receiver makes its own from that.
//!
//! Invariant: each [`Holder::unpack_from`] reads just what its [`Holder::pack_into`] wrote, even if it gives `None`.

mod objects;

use crate::{Glob, HashMap, HashSet, Holder, Io, Package, Ptr, Scalar, Str, Value, World};
use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

/// It can be unpacked any number of times.
#[derive(Default)]
pub struct Parcel {
    bytes: Vec<u8>,
    /// What threads can share as it is.
    enclosures: Vec<Arc<dyn Any + Send + Sync>>,
    /// The address that each object had, by which code in C may still know it.
    pub origins: Vec<usize>,
}

/// Whether the receiver has packages of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    /// It is to get copies of the sender's.
    New,
    /// Stashes, and the globs in them, stand for its own of the same names.
    Running,
    /// The same, but the sender may have ended by then, and with it whatever C had attached to its objects.
    Later,
}

/// The interpreter that a parcel is unpacked into.
pub trait Destination: Any {
    fn world(&self) -> Rc<World>;
    fn package_named(&mut self, name: &Str) -> Rc<Package>;
    fn glob_named(&mut self, package: &Package, name: &Str) -> Ptr<Glob>;
    /// A reference to the copy that it has of the object at this address.
    fn copy_of(&mut self, address: usize) -> Value;
    /// Hears of each handle that arrives open.
    fn adopt_handle(&mut self, io: &Ptr<Io>);
}

/// Each thing that has been packed is kept until the end, so that no other can take its address.
pub struct Packer {
    parcel: Parcel,
    pub receiver: Receiver,
    /// By address, the number of each object, string and `Rc` that may be met again.
    numbers: HashMap<usize, usize>,
    /// A reference to each object, and whether its contents are to be packed.
    objects: Vec<(Value, bool)>,
    strings: Vec<Str>,
    shared: Vec<Rc<dyn Any>>,
    /// What each weak reference so far refers to.
    weak_targets: Vec<Value>,
    /// The addresses of the classes whose objects stay behind, and by theirs, what takes those objects' places.
    skipped: HashSet<usize>,
    stand_ins: HashMap<usize, Ptr<Scalar>>,
    /// Tells, by its address, of an object that the receiver has a copy of already. See [`Destination::copy_of`].
    pub is_copied: Option<Box<dyn Fn(usize) -> bool>>,
}

impl Packer {
    pub fn new(receiver: Receiver) -> Packer {
        let (parcel, numbers, objects, strings, shared, weak_targets, skipped, stand_ins) = Default::default();
        Packer {
            parcel,
            receiver,
            numbers,
            objects,
            strings,
            shared,
            weak_targets,
            skipped,
            stand_ins,
            is_copied: None,
        }
    }

    #[inline]
    pub fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.parcel.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.parcel.bytes.push(number as u8);
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        crate::buffer::append(&mut self.parcel.bytes, bytes);
    }

    pub fn share<T: Send + Sync + 'static>(&mut self, thing: Arc<T>) {
        self.parcel.enclosures.push(thing);
    }

    /// For what holds no Perl value. The receiver takes a clone.
    pub fn plain<T: Send + Sync + 'static>(&mut self, thing: T) {
        self.share(Arc::new(thing));
    }

    #[inline]
    pub fn put<T: Holder>(&mut self, thing: &T) {
        thing.pack_into(self);
    }

    /// What is unpacked as a `Vec`.
    pub fn list<'a, T: Holder>(&mut self, items: impl ExactSizeIterator<Item = &'a T>) {
        self.number(items.len());
        items.for_each(|item| item.pack_into(self));
    }

    /// Makes the receiver find undefined scalars in place of this class's objects.
    pub fn skip_class(&mut self, class: &Package) {
        self.skipped.insert(class.stash.address());
    }

    pub(crate) fn string(&mut self, text: &Str) {
        let form = usize::from(text.is_utf8());
        if !text.is_shared() {
            self.number(form);
        } else if let Some(number) = self.meet(text.address(), self.strings.len()) {
            return self.number(4 + number);
        } else {
            self.strings.push(text.clone());
            self.number(2 + form);
        }
        self.bytes(text.bytes());
    }

    /// The number that the address has, or else `None` as it is given this one.
    #[inline]
    fn meet(&mut self, address: usize, next: usize) -> Option<usize> {
        Some(*self.numbers.entry(address).or_insert(next)).filter(|number| *number != next)
    }

    /// No `Rc` leads back to itself but through an object.
    pub(crate) fn counted<T: Holder>(&mut self, thing: &Rc<T>) {
        // What takes no room has the address of the next block, which may be a string or an object.
        let address = Rc::as_ptr(thing).addr() | 1;
        if Rc::strong_count(thing) == 1 {
            self.number(0);
        } else if let Some(number) = self.meet(address, self.shared.len()) {
            return self.number(2 + number);
        } else {
            self.shared.push(thing.clone());
            self.number(1);
        }
        T::pack_into(thing, self);
    }
}

pub struct Unpacker<'a> {
    bytes: &'a [u8],
    enclosures: std::slice::Iter<'a, Arc<dyn Any + Send + Sync>>,
    pub receiver: Receiver,
    destination: &'a mut dyn Destination,
    objects: Vec<(Value, bool)>,
    strings: Vec<Str>,
    shared: Vec<Option<Rc<dyn Any>>>,
    weak_holders: Vec<Ptr<Scalar>>,
    blanks: objects::Blanks,
}

impl<'a> Unpacker<'a> {
    pub fn new(parcel: &'a Parcel, receiver: Receiver, destination: &'a mut dyn Destination) -> Unpacker<'a> {
        let (objects, strings, shared, weak_holders, blanks) = Default::default();
        let (bytes, enclosures) = (&parcel.bytes, parcel.enclosures.iter());
        Unpacker { bytes, enclosures, receiver, destination, objects, strings, shared, weak_holders, blanks }
    }

    pub fn destination<T: Destination>(&mut self) -> &mut T {
        (self.destination as &mut dyn Any).downcast_mut().expect("a program has one kind of interpreter")
    }

    #[inline]
    pub fn number(&mut self) -> usize {
        let (mut number, mut shift) = (0, 0);
        while let Some(byte) = self.bytes.split_off_first() {
            number |= usize::from(byte & 0x7f) << shift;
            if *byte < 0x80 {
                break;
            }
            shift += 7;
        }
        number
    }

    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.number();
        self.bytes.split_off(..length).unwrap_or_default()
    }

    pub fn shared<T: Send + Sync + 'static>(&mut self) -> Option<Arc<T>> {
        self.enclosures.next()?.clone().downcast().ok()
    }

    pub fn plain<T: Clone + 'static>(&mut self) -> Option<T> {
        self.enclosures.next()?.downcast_ref().cloned()
    }

    /// `None` if it has stayed behind.
    #[inline]
    pub fn take<T: Holder>(&mut self) -> Option<T> {
        T::unpack_from(self)
    }

    pub(crate) fn string(&mut self) -> Str {
        let form = self.number();
        if form >= 4 {
            return self.strings[form - 4].clone();
        }
        let text = Str::new(self.bytes(), form & 1 != 0);
        if form >= 2 {
            self.strings.push(text.clone());
        }
        text
    }

    pub(crate) fn counted<T: Holder>(&mut self) -> Option<Rc<T>> {
        match self.number() {
            0 => T::unpack_counted(self),
            1 => {
                let number = self.shared.len();
                self.shared.push(None);
                T::unpack_counted(self).inspect(|thing| self.shared[number] = Some(thing.clone()))
            }
            number => self.shared[number - 2].clone()?.downcast().ok(),
        }
    }
}

/// What an `Rc` in a [`Holder`] can point to: a holder, or a trait that [`crate::erasable`] has been given.
pub trait Pointee: Holder {
    fn pack_pointer(pointer: &Rc<Self>, packer: &mut Packer);
    fn unpack_pointer(unpacker: &mut Unpacker) -> Option<Rc<Self>>;
}

impl<T: Holder> Pointee for T {
    fn pack_pointer(pointer: &Rc<T>, packer: &mut Packer) {
        packer.counted(pointer);
    }

    fn unpack_pointer(unpacker: &mut Unpacker) -> Option<Rc<T>> {
        unpacker.counted()
    }
}

/// Lets an `Rc<dyn Trait>` be packed. The second name is of a trait that this defines, and that the first must require.
#[macro_export]
macro_rules! erasable {
    ($name:ident, $helper:ident) => {
        #[doc(hidden)]
        pub trait $helper {
            fn pack_with_type(self: std::rc::Rc<Self>, packer: &mut $crate::Packer);
        }

        const _: () = {
            use std::rc::Rc;
            type Maker = fn(&mut $crate::Unpacker) -> Option<Rc<dyn $name>>;

            impl<T: $name> $helper for T {
                fn pack_with_type(self: Rc<T>, packer: &mut $crate::Packer) {
                    packer.plain::<Maker>(|unpacker| Some(unpacker.take::<Rc<T>>()?));
                    packer.put(&self);
                }
            }

            impl $crate::Pointee for dyn $name {
                fn pack_pointer(pointer: &Rc<Self>, packer: &mut $crate::Packer) {
                    $helper::pack_with_type(pointer.clone(), packer);
                }

                fn unpack_pointer(unpacker: &mut $crate::Unpacker) -> Option<Rc<Self>> {
                    unpacker.plain::<Maker>()?(unpacker)
                }
            }
        };
    };
}
