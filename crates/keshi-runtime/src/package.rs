//! Packages as classes, and the little state that objects share with their interpreter.

use crate::object::{Header, flag};
use crate::{Code, Glob, Hash, HashMap, HashSet, Holder, Packer, Ptr, Receiver, Scalar, Str, Unpacker, Value, Walk};
use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub struct World {
    /// There is work for the VM before its next instruction: a destructor or a signal handler.
    pub attention: AtomicBool,
    /// Goes up whenever a method might resolve differently.
    pub generation: Cell<u64>,
    /// The same, but not where only the methods of one name might, which the caches of classes then drop themselves.
    pub class_generation: Cell<u64>,
    /// Goes up whenever any sub or class changes.
    pub revision: Cell<u64>,
    /// References to objects that wait for their destructors.
    pub doomed: RefCell<Vec<Value>>,
    /// The names of handles that could not write their output as they were freed, and why.
    pub lost_output: RefCell<Vec<(Str, std::io::Error)>>,
    /// Live objects that have destructors, each with its place in the order of blessing.
    listed: RefCell<HashMap<NonNull<Header>, u64>>,
    blessings: Cell<u64>,
    /// The names, without their packages, under which stashes have had handles.
    pub handle_names: RefCell<HashSet<Box<str>>>,
    anonymous: OnceCell<Str>,
}

impl World {
    #[cold]
    fn anonymous(&self) -> &Str {
        self.anonymous.get_or_init(|| "__ANON__".into())
    }

    pub fn invalidate_methods(&self) {
        [&self.generation, &self.class_generation, &self.revision]
            .into_iter()
            .for_each(|count| count.update(|old| old + 1));
    }

    /// References to the objects that global destruction must visit, oldest first.
    pub fn survivors(&self) -> Vec<Value> {
        let mut listed: Vec<_> = self.listed.borrow().iter().map(|(object, order)| (*order, *object)).collect();
        listed.sort_unstable();
        // SAFETY: an object leaves the list before it is freed.
        listed.into_iter().map(|(_, object)| unsafe { object.as_ref() }.reference()).collect()
    }
}

/// What makes a hash a stash. The globs and subs that were made in it share this, and may outlive the hash.
pub struct Stash {
    /// As it was spelled when the stash was made. Moving the stash does not change it.
    pub given_name: Str,
    /// False once the hash is freed, and from an `undef` of it until it is next looked up.
    pub is_named: Cell<bool>,
    pub uses_c3: Cell<bool>,

    /// What the `class` feature knows about it.
    pub definition: RefCell<Option<Rc<dyn Holder>>>,
    /// A weak reference.
    hash: Ptr<Scalar>,
    package: RefCell<Weak<Package>>,
    world: Rc<World>,
}

impl Stash {
    /// `None` once it has been freed.
    pub fn hash(&self) -> Option<Ptr<Hash>> {
        if let Value::HashRef(hash) = self.hash.get() { Some(hash) } else { None }
    }

    /// The one [`Package`] for this stash, made again if nothing held it.
    pub fn package(self: &Rc<Stash>) -> Option<Rc<Package>> {
        if let Some(package) = self.package.borrow().upgrade() {
            return Some(package);
        }
        Some(Package::around(self.clone(), self.hash()?))
    }

    #[inline]
    pub fn name(&self) -> &Str {
        if self.is_named.get() { &self.given_name } else { self.world.anonymous() }
    }

    /// Called when one of its globs gets a handle, which hides any class of the same name from method calls.
    pub(crate) fn note_handle(&self, glob: &Glob) {
        let entry = self.hash().and_then(|hash| hash.get(&glob.name));
        let is_listed = matches!(entry, Some(Value::Glob(entry)) if std::ptr::eq(&*entry, glob));
        if is_listed && self.world.handle_names.borrow_mut().insert(glob.name.text().into()) {
            self.world.invalidate_methods();
        }
    }
}

/// The hash's own hold on its [`Stash`].
pub(crate) struct Link(pub(crate) Rc<Stash>);

impl Drop for Link {
    fn drop(&mut self) {
        self.0.is_named.set(false);
        // Both hold subs, which lead back here.
        let package = self.0.package.take().upgrade();
        drop((self.0.definition.take(), package.map(|package| package.cache.take())));
    }
}

/// A package's name, which becomes `__ANON__` when its stash is undefined or freed.
pub enum PackageName {
    Plain(Str),
    Of(Rc<Stash>),
}

impl PackageName {
    pub fn stash(&self) -> Option<&Rc<Stash>> {
        if let PackageName::Of(stash) = self { Some(stash) } else { None }
    }

    /// A name that goes on changing with this one, where `clone` gives the present text.
    pub fn share(&self) -> PackageName {
        match self {
            PackageName::Plain(name) => PackageName::Plain(name.clone()),
            PackageName::Of(stash) => PackageName::Of(stash.clone()),
        }
    }
}

impl Deref for PackageName {
    type Target = Str;

    #[inline]
    fn deref(&self) -> &Str {
        match self {
            PackageName::Plain(name) => name,
            PackageName::Of(stash) => stash.name(),
        }
    }
}

impl fmt::Display for PackageName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

impl PartialEq<Str> for PackageName {
    #[inline]
    fn eq(&self, other: &Str) -> bool {
        **self == *other
    }
}

impl PartialEq<PackageName> for Str {
    #[inline]
    fn eq(&self, other: &PackageName) -> bool {
        *self == **other
    }
}

/// A stash as a class. It keeps the hash alive, as each object does in perl, and the hash does not keep it.
pub struct Package {
    pub name: PackageName,
    pub stash: Ptr<Hash>,
    /// The generation at which the class was last seen to have no destructor.
    pub no_destructor_at: Cell<u64>,
    /// Likewise, to overload nothing.
    pub no_overloading_at: Cell<u64>,
    /// Some object was blessed into it while it had no destructor.
    pub has_unlisted_objects: Cell<bool>,
    pub cache: RefCell<ClassCache>,
    pub home: Rc<Stash>,
    world: Rc<World>,
}

impl Deref for Package {
    type Target = Stash;
    #[inline]
    fn deref(&self) -> &Stash {
        &self.home
    }
}

/// What the VM has worked out about a class, good for one [`World::class_generation`].
#[derive(Default)]
pub struct ClassCache {
    pub generation: u64,
    /// The VM knows to empty this when a sub may have to be freed.
    pub is_registered: bool,
    /// Depth first, and C3.
    pub linearizations: [Option<Rc<[Str]>>; 2],
    pub methods: HashMap<Box<str>, Option<Ptr<Code>>>,
    pub is_overloaded: Option<bool>,
    /// The methods that are given as code, by the bytes of their operators.
    pub operators: HashMap<u64, Option<Ptr<Code>>>,
    /// The glob that has the setting of `fallback`.
    pub fallback: Option<Option<Ptr<Glob>>>,
    pub destructor: Option<Ptr<Code>>,
    /// The classes that inherit from it.
    pub heirs: Option<Rc<[Str]>>,
    /// What `isa` has answered, by name.
    pub kinds: Vec<(Str, bool)>,
    /// Whether objects need listing for global destruction, and a bit for each kind of dereferencing that they overload.
    pub blessing: Option<(bool, u8)>,
}

impl Package {
    /// Makes a stash of the hash.
    pub fn new(name: Str, hash: Ptr<Hash>, world: Rc<World>) -> Rc<Package> {
        let home = Rc::new(Stash {
            given_name: name,
            is_named: Cell::new(true),
            uses_c3: Cell::new(false),

            definition: RefCell::default(),
            hash: Scalar::new(hash.clone().into()),
            package: RefCell::default(),
            world,
        });
        home.hash.weaken();
        hash.set_stash_link(Link(home.clone()));
        Package::around(home, hash)
    }

    fn around(home: Rc<Stash>, stash: Ptr<Hash>) -> Rc<Package> {
        let package = Rc::new(Package {
            name: PackageName::Of(home.clone()),
            stash,
            no_destructor_at: Cell::new(u64::MAX),
            no_overloading_at: Cell::new(u64::MAX),
            has_unlisted_objects: Cell::new(false),
            cache: RefCell::default(),
            world: home.world.clone(),
            home,
        });
        package.package.replace(Rc::downgrade(&package));
        package
    }

    pub fn downgrade(&self) -> Weak<Package> {
        self.package.borrow().clone()
    }

    #[inline(always)]
    pub(crate) fn may_overload(&self) -> bool {
        self.no_overloading_at.get() != self.world.generation.get()
    }

    /// Where `no_overloading_at` is, from the word that [`Header::class_word`] gives.
    pub fn overloading_offset() -> usize {
        let sample = Rc::<Package>::new_uninit();
        // SAFETY: an `Rc` is one pointer, to the counts that come before its value.
        let word: usize = unsafe { std::mem::transmute_copy(&sample) };
        Rc::as_ptr(&sample).addr() - word + std::mem::offset_of!(Package, no_overloading_at)
    }

    /// Lists an object of this class for global destruction.
    pub fn list(&self, object: &Header) {
        if std::ptr::eq(object.class_address(), self) && !object.has(flag::LISTED) {
            object.set_flag(flag::LISTED);
            let order = self.world.blessings.replace(self.world.blessings.get() + 1);
            self.world.listed.borrow_mut().insert(NonNull::from(object), order);
        }
    }

    /// Called when an object's count reaches zero. Returns true if it now waits for its destructor.
    #[inline]
    pub(crate) fn claims(&self, object: &Header) -> bool {
        if self.no_destructor_at.get() != self.world.generation.get() && !object.has(flag::DESTROYED) {
            self.world.doomed.borrow_mut().push(object.reference());
            self.world.attention.store(true, Ordering::Relaxed);
            return true;
        }
        self.unlist(object);
        false
    }

    #[inline]
    pub(crate) fn unlist(&self, object: &Header) {
        if object.has(flag::LISTED) {
            self.world.listed.borrow_mut().remove(&NonNull::from(object));
        }
    }
}

impl Holder for Stash {
    fn visit(&self, walk: &mut Walk) {
        self.hash.visit(walk);
        self.definition.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&(self.given_name.clone(), self.hash()));
        if packer.receiver == Receiver::New {
            packer.put(&(self.is_named.get(), self.uses_c3.get()));
            packer.put(&self.definition);
        }
    }

    fn unpack_counted(unpacker: &mut Unpacker) -> Option<Rc<Stash>> {
        let (name, hash): (Str, Option<Ptr<Hash>>) = unpacker.take()?;
        let hash = hash.unwrap_or_else(Hash::new);
        let package = hash.stash_package().unwrap_or_else(|| Package::new(name, hash, unpacker.world()));
        if unpacker.receiver == Receiver::New {
            package.is_named.set(unpacker.take()?);
            package.uses_c3.set(unpacker.take()?);
            package.definition.swap(&unpacker.take()?);
        }
        Some(package.home.clone())
    }
}

impl Holder for Package {
    fn visit(&self, walk: &mut Walk) {
        self.stash.visit(walk);
        self.cache.borrow().methods.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.home);
    }

    fn unpack_counted(unpacker: &mut Unpacker) -> Option<Rc<Package>> {
        unpacker.take::<Rc<Stash>>()?.package()
    }
}

impl Holder for PackageName {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.stash().cloned());
        if let PackageName::Plain(name) = self {
            packer.put(name);
        }
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        unpacker.take::<Option<_>>()?.map(PackageName::Of).or_else(|| unpacker.take().map(PackageName::Plain))
    }
}
