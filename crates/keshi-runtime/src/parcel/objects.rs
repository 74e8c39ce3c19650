//! Packing values and heap objects.
//!
//! An object is made empty where it is first mentioned, and its contents follow later, in the same order. So cycles need
//! no care, and depth takes no stack.

use super::{Packer, Parcel, Receiver, Unpacker};
use crate::foreign::MirrorMethods;
use crate::glob::Slots;
use crate::{Array, Code, Description, Detail, Glob, Hash, Header, Io, Kind, Number, Ptr, Rich, Scalar, Str, Value};
use crate::{flag, tag};
use std::rc::Rc;

// How an object is mentioned, if not by its kind.
const COPIED: usize = 7;
const NAMED_STASH: usize = 8;
const NAMED_GLOB: usize = 9;
const FIRST_KNOWN: usize = 10;

/// The flags that say what an object is. The others follow from what is attached to it, or from what is running.
const LASTING: u16 = !(flag::MAGIC | flag::WEAK | flag::LISTED | flag::FOREIGN | flag::POSITION);

/// What new objects hold until their contents come.
#[derive(Default)]
pub(super) struct Blanks {
    description: Rc<Description>,
    slots: Rc<Slots>,
}

/// Whether the glob's name leads to its slots.
fn is_in_stash(glob: &Glob) -> bool {
    let entry = glob.package.stash().filter(|stash| stash.is_named.get()).and_then(|it| it.hash()?.get(&glob.name));
    matches!(entry, Some(Value::Glob(entry)) if Rc::ptr_eq(&entry.slots(), &glob.slots()))
}

impl Packer {
    /// Names objects of which the receiver has its own, for [`Unpacker::expect`]. A new one gets their contents.
    pub fn assume(&mut self, references: Vec<Value>) {
        for reference in references {
            self.numbers.extend(reference.referent().map(|object| (object.address(), self.objects.len())));
            self.objects.push((reference, self.receiver == Receiver::New));
        }
    }

    pub(crate) fn object(&mut self, object: &Header) {
        if (object.count() > 1 || object.has_extra())
            && let Some(number) = self.meet(object.address(), self.objects.len())
        {
            return self.number(FIRST_KNOWN + number);
        }
        let (reference, is_running) = (object.reference(), self.receiver != Receiver::New);
        let number = self.objects.len();
        self.objects.push((reference.clone(), true));
        match &reference {
            _ if self.is_copied.as_ref().is_some_and(|is_copied| is_copied(object.address())) => {
                self.objects[number].1 = false;
                self.number(COPIED);
                self.number(object.address());
            }
            Value::HashRef(hash)
                if is_running && let Some(it) = hash.stash_package().filter(|it| it.is_named.get()) =>
            {
                self.objects[number].1 = false;
                self.number(NAMED_STASH);
                self.put(&it.given_name);
            }
            Value::GlobRef(glob) => {
                let is_named = is_running && is_in_stash(glob);
                self.objects[number].1 = !is_named;
                self.number(if is_named { NAMED_GLOB } else { Kind::Glob as usize });
                self.put(&glob.package);
                self.put(&glob.name);
                self.put(&glob.is_copy());
            }
            _ => self.number(object.kind() as usize),
        }
    }

    fn is_skipped(&self, object: &Header) -> bool {
        !self.skipped.is_empty() && object.class().is_some_and(|class| self.skipped.contains(&class.stash.address()))
    }

    /// A value that a program has stored. Unlike a variable that code has captured, it may change its kind.
    #[inline]
    fn datum(&mut self, value: &Value) {
        match value.referent().filter(|object| self.is_skipped(object) && object.kind() != Kind::Scalar) {
            Some(object) => {
                let stand_in = self.stand_ins.entry(object.address()).or_insert_with(|| Scalar::new(Value::Undef));
                let stand_in = Value::ScalarRef(stand_in.clone());
                self.value(&stand_in);
            }
            None => self.value(value),
        }
    }

    pub(crate) fn value(&mut self, value: &Value) {
        match value {
            Value::Alias(_) | Value::Literal(_) => return self.value(&Value::Undef),
            Value::Rich(rich) if let Detail::Input(input) = &rich.detail => return self.value(&input.read()),
            _ => self.number(value.tag() as usize),
        }
        match value {
            Value::Str(text) | Value::Numified(text) => self.string(text),
            Value::Rich(rich) => self.rich(rich),
            _ if let Some(object) = value.object() => self.object(object),
            _ if value.is_number() => self.number(value.payload() as usize),
            _ => {}
        }
    }

    fn rich(&mut self, rich: &Rich) {
        self.put(&rich.text());
        let (kind, more) = match &rich.detail {
            Detail::Number(number) => (0, Value::from(*number)),
            Detail::Tainted(number) => (1, Value::from(*number)),
            Detail::Version(text) => (2, text.clone().into()),
            Detail::Pattern(_) | Detail::Input(_) => (3, Value::Undef),
        };
        self.number(kind);
        self.value(&more);
        if let Detail::Pattern(pattern) = &rich.detail {
            self.put(pattern);
        }
    }

    fn contents(&mut self, reference: &Value) {
        let Some(object) = reference.referent() else { return };
        let is_skipped = self.is_skipped(object);
        self.put(&is_skipped);
        if is_skipped {
            return;
        }
        self.number(object.flags().into());
        self.put(&object.class().map(|class| class.home.clone()));
        match reference {
            Value::ScalarRef(scalar) if scalar.has(flag::WEAK) => self.weak_targets.push(scalar.get()),
            // SAFETY: packing changes no value.
            Value::ScalarRef(scalar) => self.datum(unsafe { &*scalar.slot() }),
            Value::ArrayRef(array) => {
                self.number(array.len());
                // SAFETY: as above.
                (0..array.len()).flat_map(|at| array.slot_pointer(at)).for_each(|slot| self.datum(unsafe { &*slot }));
            }
            Value::HashRef(hash) => {
                self.number(hash.len());
                for entry in hash.entries() {
                    let Some(key) = &entry.key else { continue };
                    self.string(key);
                    self.datum(&entry.slot);
                }
            }
            Value::CodeRef(code) => {
                self.put(&code.description());
                self.put(&code.body());
                self.put(&code.captures());
            }
            Value::GlobRef(glob) => {
                self.put(&glob.slots());
                self.put(&glob.imported.get());
            }
            Value::IoRef(io) => {
                self.put(&io.owner.get().map(|owner| owner.1.clone()));
                self.put(&*io.handle.borrow());
            }
            _ => {}
        }
        object.pack_extra(self);
        if let Value::ScalarRef(scalar) = reference
            && scalar.has(flag::FOREIGN)
        {
            self.plain(scalar.mirror_methods());
            scalar.mirror_methods().inspect(|methods| (methods.pack)(scalar, self));
        }
    }

    /// Adds all that the values so far lead to. A weak reference keeps its target only if that is among them.
    pub fn finish(mut self) -> Parcel {
        let mut next = 0;
        while let Some((reference, has_contents)) = self.objects.get(next).cloned() {
            next += 1;
            if has_contents {
                self.contents(&reference);
            }
        }
        for target in std::mem::take(&mut self.weak_targets) {
            let address = target.referent().map_or(0, Header::address);
            let address = self.stand_ins.get(&address).map_or(address, |stand_in| stand_in.address());
            self.number(self.numbers.get(&address).map_or(0, |number| number + 1));
        }
        self.parcel.origins = self.objects.iter().map(|it| it.0.referent().map_or(0, Header::address)).collect();
        self.parcel
    }
}

impl Unpacker<'_> {
    /// The receiver's own of the objects that [`Packer::assume`] was given.
    pub fn expect(&mut self, references: Vec<Value>) {
        self.objects.extend(references.into_iter().map(|reference| (reference, self.receiver == Receiver::New)));
    }

    pub(crate) fn world(&self) -> Rc<crate::World> {
        self.destination.world()
    }

    /// A reference to it.
    pub(crate) fn object(&mut self) -> Value {
        let mention = self.number();
        if mention >= FIRST_KNOWN {
            return self.objects[mention - FIRST_KNOWN].0.clone();
        }
        let number = self.objects.len();
        self.objects.push((Value::Undef, mention < COPIED));
        let reference = match mention {
            COPIED => {
                let address = self.number();
                self.destination.copy_of(address)
            }
            NAMED_STASH => {
                let name = self.string();
                self.destination.package_named(&name).stash.clone().into()
            }
            _ if mention == Kind::Scalar as usize => Value::ScalarRef(Scalar::new(Value::Undef)),
            _ if mention == Kind::Array as usize => Array::new().into(),
            _ if mention == Kind::Hash as usize => Hash::new().into(),
            _ if mention == Kind::Code as usize => Code::new(self.blanks.description.clone(), None, [].into()).into(),
            _ if mention == Kind::Io as usize => Value::IoRef(Io::new()),
            _ => self.glob(mention == NAMED_GLOB).map(Value::GlobRef).into(),
        };
        self.objects[number].0 = reference.clone();
        reference
    }

    fn glob(&mut self, is_named: bool) -> Option<Ptr<Glob>> {
        let (package, name, is_copy): (crate::PackageName, Str, bool) = (self.take()?, self.take()?, self.take()?);
        if !is_named {
            return Some(Glob::blank(package, name, self.blanks.slots.clone(), is_copy));
        }
        let glob = self.destination.glob_named(&*package.stash()?.package()?, &name);
        Some(if is_copy { glob.copy() } else { glob })
    }

    pub(crate) fn value(&mut self) -> Value {
        match self.number() as u64 {
            tag::UNDEF => Value::Undef,
            tag::HOLE => Value::Hole,
            tag::FALSE => Value::False,
            tag::TRUE => Value::True,
            tag::INT => Value::Int(self.number() as i64),
            tag::UNSIGNED => Value::Unsigned(self.number() as u64),
            tag::FLOAT => Value::Float(f64::from_bits(self.number() as u64)),
            tag::FLOATED => Value::Floated(self.number() as i64),
            tag::STRINGIFIED => Value::Stringified(self.number() as i64),
            tag::STR => Value::Str(self.string()),
            tag::NUMIFIED => Value::Numified(self.string()),
            tag::RICH => self.rich(),
            tag => match (tag, self.object()) {
                (tag::GLOB, Value::GlobRef(glob)) => Value::Glob(glob),
                (tag::CELL, Value::ScalarRef(cell)) => Value::Cell(cell),
                (_, reference) => reference,
            },
        }
    }

    fn rich(&mut self) -> Value {
        let (text, kind, more) = (self.string(), self.number(), self.value());
        let number: Option<Number> = more.is_defined().then(|| more.plain_number());
        let detail = match kind {
            0 => number.map(Detail::Number),
            1 => Some(Detail::Tainted(number)),
            2 => Some(Detail::Version(more.plain_str())),
            _ => self.take().map(Detail::Pattern),
        };
        match detail {
            Some(detail) => Value::rich(text, detail),
            None => text.into(),
        }
    }

    fn contents(&mut self, reference: &Value) -> Option<()> {
        let (object, is_skipped) = (reference.referent()?, self.take::<bool>()?);
        if is_skipped {
            if let Value::GlobRef(glob) = reference {
                glob.replace_slots(Rc::default());
            }
            return Some(());
        }
        let flags = self.number() as u16;
        if let Some(class) = self.take::<Option<Rc<crate::Stash>>>()?.and_then(|home| home.package()) {
            object.set_class(class.clone());
            if flags & flag::LISTED != 0 {
                class.list(object);
            }
        }
        match reference {
            Value::ScalarRef(scalar) if flags & flag::WEAK != 0 => self.weak_holders.push(scalar.clone()),
            Value::ScalarRef(scalar) => scalar.replace(self.value()).discard(),
            Value::ArrayRef(array) => {
                let length = self.number();
                array.reserve_exactly(length);
                (0..length).for_each(|_| array.push(self.value()));
            }
            Value::HashRef(hash) => {
                let length = self.number();
                hash.clear();
                hash.reserve(length);
                (0..length).for_each(|_| _ = hash.add(self.string(), self.value()));
            }
            Value::CodeRef(code) => {
                code.set_description(self.take()?);
                code.set_body(self.take()?, self.take()?);
            }
            Value::GlobRef(glob) => {
                glob.replace_slots(self.take()?);
                glob.imported.set(self.take()?);
            }
            Value::IoRef(io) => {
                if let Some(name) = self.take::<Option<Str>>()? {
                    io.owner.get_or_init(|| (self.world(), name));
                }
                io.handle.replace(self.take()?);
                self.destination.adopt_handle(io);
            }
            _ => {}
        }
        object.set_flag(flags & LASTING & if object.kind() == Kind::Code { !0 } else { !flag::WALKED });
        object.unpack_extra(self)?;
        if let Value::ScalarRef(scalar) = reference
            && flags & flag::FOREIGN != 0
            && let Some(methods) = self.plain::<Option<&'static MirrorMethods>>()?
        {
            (methods.unpack)(scalar, self)?;
        }
        Some(())
    }

    /// Fills in the objects. Returns a reference to each.
    pub fn finish(mut self) -> Option<Vec<Value>> {
        let mut next = 0;
        while let Some((reference, has_contents)) = self.objects.get(next).cloned() {
            next += 1;
            if has_contents {
                self.contents(&reference)?;
            }
        }
        for holder in std::mem::take(&mut self.weak_holders) {
            if let Some(number) = self.number().checked_sub(1) {
                holder.replace(self.objects[number].0.clone());
                holder.weaken();
            }
        }
        Some(self.objects.into_iter().map(|object| object.0).collect())
    }
}
