//! Values on their way through an instruction.

use crate::prelude::*;

/// Where a value's tag and payload are. Where no tag is named, the value has one type.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Constant(u64),
    Gpr(Gpr),
    /// See [`Place::Bits`].
    Bits(Gpr),
    Xmm(Xmm),
    /// See [`Place::Mixed`]. With its tag.
    Mixed(Xmm, Location),
    Memory(Memory),
    /// The tag and the payload.
    Pair(Gpr, Gpr),
}

#[derive(Clone, Copy)]
pub struct Val {
    pub types: Types,
    pub form: Form,
    /// It comes with a count, which must go somewhere.
    pub is_owned: bool,
    /// The register that it is a view of, which gains whatever is learned.
    pub register: Option<Register>,
    /// A number is known to be no larger than 2 to this power, unless it is the largest byte.
    pub bound: u8,
}

impl Val {
    pub const UNDEF: Val = Val::new(Types::UNDEF, Form::Constant(0));

    pub const fn new(types: Types, form: Form) -> Val {
        Val { types, form, is_owned: false, register: None, bound: u8::MAX }
    }

    pub fn int(number: i64) -> Val {
        Val::new(Types::INT, Form::Constant(number as u64))
    }

    pub fn int_in(register: Gpr) -> Val {
        Val::new(Types::INT, Form::Gpr(register))
    }

    pub fn slot(memory: Memory, types: Types) -> Val {
        Val::new(types, Form::Memory(memory))
    }

    pub fn constant(value: &Value) -> Val {
        Val::new(Types::of(value.tag()), Form::Constant(value.payload()))
    }

    pub fn owned(self) -> Val {
        Val { is_owned: true, ..self }
    }

    /// Where its tag is, if that is anywhere.
    pub fn tag(self) -> Option<Location> {
        match self.form {
            Form::Memory(memory) => Some(memory.into()),
            Form::Pair(tag, _) => Some(tag.into()),
            Form::Mixed(_, tag) => Some(tag),
            _ => None,
        }
    }
}

impl Translator<'_> {
    /// The view as it is now, since its register may have been loaded meanwhile.
    pub fn refresh(&mut self, value: Val) -> Val {
        match (value.register, value.form) {
            (Some(register), Form::Memory(_)) => Val { is_owned: value.is_owned, ..self.view(register) },
            _ => value,
        }
    }

    /// The payload of an integer, a string or an object. The register of a value in the heap may be taken for it.
    pub fn payload(&mut self, value: Val) -> Gpr {
        match self.refresh(value).form {
            Form::Gpr(gpr) | Form::Bits(gpr) | Form::Pair(_, gpr) => gpr,
            Form::Memory(memory) => {
                let gpr = self.reuse(memory.base);
                self.asm.load(gpr, memory.at(8));
                if let Some(register) = value.register.filter(|_| value.types.only().is_some()) {
                    self.cache(register, Place::Gpr(gpr));
                }
                gpr
            }
            Form::Constant(payload) => {
                let gpr = self.gpr();
                self.asm.set(gpr, payload);
                gpr
            }
            Form::Xmm(xmm) | Form::Mixed(xmm, _) => {
                let gpr = self.gpr();
                self.asm.store_float(gpr, xmm);
                gpr
            }
        }
    }

    /// The payload of a float.
    pub fn float_register(&mut self, value: Val) -> Xmm {
        let form = self.refresh(value).form;
        if let Form::Xmm(xmm) | Form::Mixed(xmm, _) = form {
            return xmm;
        }
        let xmm = self.xmm();
        match form {
            Form::Memory(memory) => self.asm.load_float(xmm, memory.at(8)),
            Form::Constant(bits) => self.set_float(xmm, bits),
            Form::Gpr(gpr) | Form::Bits(gpr) | Form::Pair(_, gpr) => self.asm.load_float(xmm, gpr),
            Form::Xmm(_) | Form::Mixed(..) => {}
        }
        if let (Some(register), Form::Memory(_)) = (value.register, form) {
            self.cache(register, Place::Xmm(xmm));
        }
        xmm
    }

    pub fn set_float(&mut self, xmm: Xmm, bits: u64) {
        if bits == 0 {
            return self.asm.clear_float(xmm);
        }
        let position = self.floats.iter().position(|known| **known == bits).unwrap_or(self.floats.len());
        self.floats.extend((position == self.floats.len()).then(|| Box::new(bits)));
        let constant = self.fixed(std::ptr::from_ref(&*self.floats[position]).expose_provenance(), R11);
        self.asm.load_float(xmm, constant);
    }

    /// Loads the tag and the payload. The registers are not among those that the value is in.
    pub fn load_words(&mut self, value: Val, tag: Gpr, payload: Gpr) {
        match (value.types.only(), value.tag(), value.form) {
            (Some(only), ..) => self.asm.set(tag, only),
            (_, Some(location), _) => self.asm.load(tag, location),
            (.., Form::Bits(bits)) => self.tag_of_bits(tag, bits),
            _ => unreachable!("a value of several types has a tag"),
        }
        match value.form {
            _ if value.types.is_within(Types::UNDEF | Types::BOOLEAN) => {}
            Form::Constant(number) => self.asm.set(payload, number),
            Form::Gpr(gpr) | Form::Bits(gpr) | Form::Pair(_, gpr) => self.asm.load(payload, gpr),
            Form::Memory(memory) => self.asm.load(payload, memory.at(8)),
            Form::Xmm(xmm) => self.asm.store_float(payload, xmm),
            Form::Mixed(xmm, _) => {
                self.asm.store_float(payload, xmm);
                self.asm.compare_number(W32, tag, tag::INT as i32);
                self.unless(NotEqual, |this| this.asm.convert_to_integer(payload, xmm));
            }
        }
    }

    fn tag_of_bits(&mut self, tag: Gpr, bits: Gpr) {
        const { assert!(tag::UNSIGNED == tag::INT + 1) };
        self.asm.load(tag, bits);
        self.asm.shift(Shift::Right, tag, 63);
        self.asm.add(W32, tag, tag::INT as i32);
    }

    /// The same value, which no longer depends on memory or on a register of the frame.
    pub fn detach(&mut self, value: Val) -> Val {
        let value = self.refresh(value);
        let form = match value.form {
            _ if value.types == Types::FLOAT => Form::Xmm(self.float_register(value)),
            Form::Memory(_) if value.types.only().is_some() => Form::Gpr(self.payload(value)),
            Form::Memory(_) | Form::Mixed(..) => self.in_pair(value),
            form => form,
        };
        Val { form, register: None, ..value }
    }

    /// The same, but a slot keeps its address.
    pub fn copy_out(&mut self, value: Val) -> Val {
        let value = self.refresh(value);
        match value.form {
            Form::Memory(_) if value.register.is_none() && value.types != Types::FLOAT => {
                let form = self.in_pair(value);
                Val::new(value.types, form)
            }
            _ => self.detach(value),
        }
    }

    fn in_pair(&mut self, value: Val) -> Form {
        let (tag, payload) = (self.gpr(), self.gpr());
        self.load_words(value, tag, payload);
        Form::Pair(tag, payload)
    }

    /// The value as two arguments of a function.
    pub fn words(&mut self, value: Val) -> [Argument; 2] {
        let value = self.refresh(value);
        let tag = value.types.only().map(Argument::Number).or(value.tag().map(Argument::Load));
        match (tag, value.form) {
            (Some(tag), Form::Constant(payload)) => [tag, Argument::Number(payload)],
            (Some(tag), Form::Gpr(gpr) | Form::Pair(_, gpr)) => [tag, gpr.into()],
            (Some(tag), Form::Memory(memory)) => [tag, Argument::Load(memory.at(8).into())],
            _ => {
                let form = self.in_pair(value);
                self.words(Val::new(value.types, form))
            }
        }
    }

    pub fn store_word(&mut self, to: Memory, from: Location) {
        match from {
            Location::Gpr(gpr) => self.asm.store(to, gpr),
            Location::Memory(memory) if memory == to => {}
            Location::Memory(memory) => {
                self.asm.load(R11, memory);
                self.asm.store(to, R11);
            }
        }
    }

    pub fn store_constant(&mut self, to: Memory, number: u64) {
        match i32::try_from(number as i64) {
            Ok(small) => self.asm.store_number(W64, to, small),
            _ => {
                self.asm.set(R11, number);
                self.asm.store(to, R11);
            }
        }
    }

    /// Writes the two words over a slot whose tag is one of `old`. No count changes.
    pub fn store(&mut self, to: Memory, value: Val, old: Types) {
        match value.form {
            _ if value.types.is_within(Types::UNDEF | Types::BOOLEAN) => {}
            Form::Constant(payload) => self.store_constant(to.at(8), payload),
            Form::Gpr(gpr) | Form::Bits(gpr) | Form::Pair(_, gpr) => self.asm.store(to.at(8), gpr),
            Form::Memory(memory) => self.store_word(to.at(8), memory.at(8).into()),
            Form::Xmm(xmm) => self.asm.store_float(to.at(8), xmm),
            Form::Mixed(xmm, tag) => {
                self.asm.store_float(to.at(8), xmm);
                self.asm.compare_number(W32, tag, tag::INT as i32);
                self.unless(NotEqual, |this| {
                    this.asm.convert_to_integer(R11, xmm);
                    this.asm.store(to.at(8), R11);
                });
            }
        }
        match (value.types.only(), value.tag(), value.form) {
            (Some(_), ..) if old == value.types => {}
            (Some(only), ..) => self.store_constant(to, only),
            (_, Some(tag), _) => self.store_word(to, tag),
            (.., Form::Bits(bits)) => {
                self.tag_of_bits(R11, bits);
                self.asm.store(to, R11);
            }
            _ => unreachable!("a value of several types has a tag"),
        }
    }

    /// The value that a function has just returned in RAX, with its count.
    pub fn returned(&mut self, types: Types) -> Val {
        let gpr = self.gpr();
        self.asm.load(gpr, RAX);
        Val::new(types, Form::Gpr(gpr)).owned()
    }
}
