//! Variables whose reads and writes run code: ties and special variables.
//!
//! It owns no state: magic hangs from the variable itself.

mod containers;

pub use containers::Creation;

use crate::base::{Context, ForeignMagic, Result, Unwind, Vm, as_glob};
use keshi_runtime::{Hash, Header, Holder, Ptr, Scalar, Value, Walk, downcast, flag};
use keshi_runtime::{Packer, Unpacker};
use std::rc::Rc;

pub trait ScalarMagic: Holder + ErasedMagic {
    /// `scalar` has a plain slot of its own, which the magic may use as it likes.
    fn get(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value>;

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()>;

    /// The scalar that this one stands for, if there is one yet.
    fn target(&self, _vm: &mut Vm) -> Option<Ptr<Scalar>> {
        None
    }

    /// What `local` without an assignment stores. `None` leaves the value as it is.
    fn localized(&self) -> Option<Value> {
        Some(Value::Undef)
    }

    /// The container and key, if this stands for an element.
    fn element(&self) -> Option<(Value, Value)> {
        None
    }

    /// What `local` keeps, to hand to `restore` when the scope ends.
    fn save(&self, vm: &mut Vm, scalar: &Scalar) -> Result<Value> {
        self.get(vm, scalar)
    }

    fn restore(&self, vm: &mut Vm, scalar: &Scalar, saved: Value) -> Result<()> {
        vm.set_scalar(scalar, saved)
    }

    /// The magic that this has been laid over.
    fn hidden(&self) -> Option<Rc<dyn Holder>> {
        None
    }

    /// Whether `get` runs no Perl code and changes nothing, so that asking twice does no harm.
    fn is_pure(&self) -> bool {
        false
    }

    /// Whether it only hears of the use of an ordinary scalar, which `local` can swap for another.
    fn is_watcher(&self) -> bool {
        false
    }
}

/// A tied variable or handle, or a special array or hash. The methods are those of perltie.
pub trait Tie: Holder + ErasedTie {
    /// Returns as a [`crate::base::NativeFunction`] does.
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value>;

    /// `FETCH`, for a hash that can answer more quickly than through [`Tie::call`].
    fn fetch(&self, vm: &mut Vm, key: &Value) -> Result<Value> {
        vm.scalar_result(|vm| self.call(vm, "FETCH", std::slice::from_ref(key), Context::Scalar))
    }

    /// A plain hash with the same keys, for one that has them all at hand.
    fn keys(&self) -> Option<Ptr<Hash>> {
        None
    }

    /// How many keys there are, for a hash that knows without going through them.
    fn key_count(&self) -> Option<usize> {
        self.keys().map(|keys| keys.len())
    }

    /// Whether a hash without an object is an ordinary variable, which `local` swaps for another and does not empty.
    fn is_variable(&self) -> bool {
        self.is_watcher()
    }

    /// What `tied` returns.
    fn object(&self) -> Value {
        Value::Undef
    }

    /// The scalar that holds that.
    fn holder(&self) -> Option<&Scalar> {
        None
    }

    /// The plain hash that holds the entries, if this only changes how keys are read.
    fn contents(&self) -> Option<Ptr<Hash>> {
        None
    }

    /// Whether it only hears of the use of an ordinary container. One is given negative indices as they are, and is
    /// not asked to go through a hash.
    fn is_watcher(&self) -> bool {
        false
    }

    /// An element's own cell, if elements have those.
    fn cell(&self, _vm: &mut Vm, _key: &Value, _creation: Creation) -> Result<Option<Ptr<Scalar>>> {
        Ok(None)
    }
}

keshi_runtime::erasable!(ScalarMagic, ErasedMagic);
keshi_runtime::erasable!(Tie, ErasedTie);

enum Magic {
    Scalar(Rc<dyn ScalarMagic>),
    Tie(Rc<dyn Tie>),
}

impl Holder for Magic {
    fn visit(&self, walk: &mut Walk) {
        match self {
            Magic::Scalar(magic) => magic.visit(walk),
            Magic::Tie(tie) => tie.visit(walk),
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&matches!(self, Magic::Tie(_)));
        match self {
            Magic::Scalar(magic) => packer.put(magic),
            Magic::Tie(tie) => packer.put(tie),
        }
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        if unpacker.take()? { unpacker.take().map(Magic::Tie) } else { unpacker.take().map(Magic::Scalar) }
    }
}

#[inline]
fn magic(object: &Header) -> Option<Rc<Magic>> {
    downcast(object.magic()?)
}

impl Vm {
    pub fn add_scalar_magic(&self, scalar: &Scalar, magic: impl ScalarMagic + 'static) {
        scalar.set_magic(Some(Rc::new(Magic::Scalar(Rc::new(magic)))));
    }

    pub fn magic_scalar(&self, magic: impl ScalarMagic + 'static) -> Ptr<Scalar> {
        let scalar = Scalar::new(Value::Undef);
        self.add_scalar_magic(&scalar, magic);
        scalar
    }

    pub fn scalar_magic(&self, scalar: &Scalar) -> Option<Rc<dyn ScalarMagic>> {
        if let Magic::Scalar(magic) = &*magic(scalar)? { Some(magic.clone()) } else { None }
    }

    /// The same, even while the magic is turned off.
    pub fn dormant_scalar_magic(&self, scalar: &Scalar) -> Option<Rc<dyn ScalarMagic>> {
        if let Magic::Scalar(magic) = &*downcast(scalar.dormant_magic()?)? { Some(magic.clone()) } else { None }
    }

    pub fn add_tie(&self, object: &Header, tie: impl Tie + 'static) {
        object.set_magic(Some(Rc::new(Magic::Tie(Rc::new(tie)))));
        self.foreign_magic(object).inspect(|magic| (magic.retied)(self, object));
    }

    pub fn remove_tie(&self, object: &Header) {
        object.set_magic(None);
        self.foreign_magic(object).inspect(|magic| (magic.retied)(self, object));
    }

    /// What to tell, if C may have put magic on the object.
    #[inline]
    pub(crate) fn foreign_magic(&self, object: &Header) -> Option<ForeignMagic> {
        if object.has(flag::FOREIGN) { self.options.foreign.map(|hooks| hooks.magic) } else { None }
    }

    /// Whether a container's only magic is a watcher. See [`Tie::is_watcher`].
    pub fn is_only_watched(&self, object: &Header) -> bool {
        self.tie_of(object).is_some_and(|tie| tie.is_watcher())
    }

    #[inline]
    pub fn tie_of(&self, object: &Header) -> Option<Rc<dyn Tie>> {
        if let Magic::Tie(tie) = &*magic(object)? { Some(tie.clone()) } else { None }
    }

    /// The same, even inside one of the tie's own methods.
    pub fn dormant_tie(&self, object: &Header) -> Option<Rc<dyn Tie>> {
        let mut magic = object.dormant_magic()?;
        loop {
            match &*downcast(magic)? {
                Magic::Tie(tie) => return Some(tie.clone()),
                Magic::Scalar(outer) => magic = outer.hidden()?,
            }
        }
    }

    /// Calls a tie's method for one value.
    pub fn call_tie(&mut self, tie: &dyn Tie, method: &str, arguments: &[Value]) -> Result<Value> {
        self.scalar_result(|vm| tie.call(vm, method, arguments, Context::Scalar))
    }

    /// The plain value of a slot.
    #[inline]
    pub fn fetch(&mut self, slot: &Value) -> Result<Value> {
        match slot.read() {
            Value::Cell(cell) => self.get_scalar(&cell),
            value => Ok(value),
        }
    }

    #[inline]
    pub fn get_scalar(&mut self, scalar: &Scalar) -> Result<Value> {
        if scalar.has(flag::MAGIC) { self.get_magic(scalar) } else { Ok(scalar.get()) }
    }

    /// The scalar that keeps this one's `pos`.
    pub fn position_holder(&mut self, scalar: &Scalar) -> Ptr<Scalar> {
        let magic = if scalar.has(flag::MAGIC) { self.scalar_magic(scalar) } else { None };
        magic.and_then(|magic| magic.target(self)).unwrap_or_else(|| Ptr::to(scalar))
    }

    #[inline(never)]
    fn get_magic(&mut self, scalar: &Scalar) -> Result<Value> {
        let scalar = Ptr::to(scalar);
        match magic(&scalar).as_deref() {
            Some(Magic::Scalar(magic)) => magic.get(self, &scalar),
            Some(Magic::Tie(tie)) => self
                .call_scalar_tie(&scalar, &**tie, "FETCH", &[])
                .inspect(|value| self.note_tied_object(&scalar, value)),
            None => Ok(scalar.get()),
        }
    }

    /// While its own method runs, a tied scalar is an ordinary one.
    fn call_scalar_tie(&mut self, scalar: &Scalar, tie: &dyn Tie, method: &str, arguments: &[Value]) -> Result<Value> {
        scalar.clear_flag(flag::MAGIC);
        let result = self.call_tie(tie, method, arguments);
        scalar.set_flag(flag::MAGIC);
        scalar.set_flag_to(flag::MAGIC, scalar.magic().is_some());
        if let Ok(value) = &result {
            scalar.replace(arguments.first().unwrap_or(value).clone());
        }
        result
    }

    /// Assigns a plain value.
    #[inline]
    pub fn set_scalar(&mut self, scalar: &Scalar, value: Value) -> Result<()> {
        if scalar.has(flag::MAGIC | flag::READ_ONLY | flag::WATCHED) {
            return self.set_special(scalar, value);
        }
        scalar.set(value);
        Ok(())
    }

    #[inline(never)]
    fn set_special(&mut self, scalar: &Scalar, value: Value) -> Result<()> {
        self.check_writable(scalar)?;
        let scalar = Ptr::to(scalar);
        scalar.set_position(None);
        match magic(&scalar).as_deref() {
            Some(Magic::Scalar(magic)) => magic.set(self, &scalar, value),
            Some(Magic::Tie(tie)) => self.call_scalar_tie(&scalar, &**tie, "STORE", &[value]).map(drop),
            None if scalar.has(flag::WATCHED)
                && let Value::Glob(glob) = scalar.get() =>
            {
                self.assign_entry(&glob, value)
            }
            None => {
                scalar.set(value);
                Ok(())
            }
        }
    }

    /// Assigns to an argument that was passed as a cell.
    pub fn assign(&mut self, target: &Value, value: Value) -> Result<()> {
        match target {
            Value::Cell(cell) => self.set_scalar(cell, value),
            _ => Err(self.read_only()),
        }
    }

    /// Called before any change that the fast paths refused.
    pub fn check_writable(&mut self, object: &Header) -> Result<()> {
        if object.has(flag::WATCHED) {
            self.world.invalidate_methods();
        }
        if object.has(flag::WALKED) {
            self.set_walks_aside(object);
        }
        if object.has(flag::READ_ONLY) { Err(self.read_only()) } else { Ok(()) }
    }

    pub fn read_only(&mut self) -> Box<Unwind> {
        self.error("Modification of a read-only value attempted")
    }

    /// Ties what `variable` refers to, with no call of a constructor.
    pub fn tie_to_object(&mut self, variable: &Value, object: Value) -> Result<()> {
        let Some(variable) = variable.referent() else { return Ok(()) };
        self.check_writable(variable)?;
        let holder = Scalar::new(object.clone());
        let own_handle = as_glob(object.clone()).and_then(|glob| glob.io());
        let addresses = [object.referent().map(|object| object.address()), own_handle.map(|io| io.address())];
        if addresses.contains(&Some(variable.address())) {
            holder.weaken();
        }
        if object.is_blessed() {
            self.add_tie(variable, TiedObject(holder))
        } else {
            self.remove_tie(variable)
        }
        Ok(())
    }

    /// The same, to whatever a scalar holds from now on.
    pub fn tie_to_holder(&self, variable: &Header, holder: Ptr<Scalar>) {
        self.add_tie(variable, TiedObject(holder));
    }
}

/// What `tie` makes. The object is in a scalar of its own, which is weak if a variable is tied to itself.
struct TiedObject(Ptr<Scalar>);

keshi_runtime::travellers! { TiedObject { 0 } }

impl Tie for TiedObject {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        match arguments {
            [] => vm.call_method(method, &[self.object()], context),
            [only] => vm.call_method(method, &[self.object(), only.clone()], context),
            [key, value] => vm.call_method(method, &[self.object(), key.clone(), value.clone()], context),
            _ => vm.call_method(method, &[&[self.object()], arguments].concat(), context),
        }
    }

    fn object(&self) -> Value {
        self.0.get()
    }

    fn holder(&self) -> Option<&Scalar> {
        Some(&self.0)
    }
}
