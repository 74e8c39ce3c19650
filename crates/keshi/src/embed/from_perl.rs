//! Perl values as Rust data. The type that is asked for decides how a plain scalar is read.

use super::handle::{self, Handles};
use super::{DEEPEST, Failure};
use keshi_runtime::{Number, Value, number};
use keshi_vm::Vm;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, Unexpected, Visitor};

type Outcome<T> = Result<T, Failure>;

pub struct Reader<'a> {
    vm: &'a mut Vm,
    handles: &'a Handles,
    value: Value,
    depth: usize,
}

/// The elements of an array, or the keys and values of a hash in turn.
struct Items<'a> {
    parent: Reader<'a>,
    values: std::vec::IntoIter<Value>,
}

impl<'a> Reader<'a> {
    pub fn new(vm: &'a mut Vm, handles: &'a Handles, value: Value) -> Reader<'a> {
        Reader { vm, handles, value, depth: 0 }
    }

    fn items(self) -> Outcome<Items<'a>> {
        let values = match &self.value {
            _ if self.depth == DEEPEST => return Err(Failure::too_deep()),
            Value::ArrayRef(array) => self.vm.array_values(array)?,
            Value::HashRef(hash) => {
                self.vm.hash_entries(hash)?.into_iter().flat_map(|(key, value)| [key.into(), value]).collect()
            }
            _ => Vec::new(),
        };
        Ok(Items { parent: self, values: values.into_iter() })
    }

    /// Whether it converts to a string or a number that means something.
    fn is_plain(&mut self) -> bool {
        self.value.is_defined() && (!self.value.is_reference() || self.vm.is_overloaded(&self.value))
    }

    fn number<'de, V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        let number = if !self.is_plain() {
            return de::Deserializer::deserialize_any(self, visitor);
        } else if self.value.is_number() || matches!(self.value, Value::False) {
            self.value.plain_number()
        } else {
            let text = self.vm.to_str(&self.value)?;
            match number::parse(text.bytes()) {
                (number, true) => number,
                _ => return Err(de::Error::invalid_type(Unexpected::Str(&text.text()), &visitor)),
            }
        };
        match number {
            Number::Float(float) if float.fract() == 0.0 && float != 0.0 => {
                visit_number(Number::from_whole(float), visitor)
            }
            Number::Float(float) if float.to_bits() == 0 => visitor.visit_i64(0),
            number => visit_number(number, visitor),
        }
    }
}

fn visit_number<'de, V: Visitor<'de>>(number: Number, visitor: V) -> Outcome<V::Value> {
    match number {
        Number::Int(number) => visitor.visit_i64(number),
        Number::Unsigned(number) => visitor.visit_u64(number),
        Number::Float(number) => visitor.visit_f64(number),
    }
}

macro_rules! forward {
    ($($method:ident)* => $target:ident) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        match &self.value.clone() {
            Value::Undef => visitor.visit_unit(),
            Value::True | Value::False => self.deserialize_bool(visitor),
            Value::ArrayRef(_) => {
                let mut items = self.items()?;
                let (count, result) = (items.values.len(), visitor.visit_seq(&mut items)?);
                let wanted = format!("{} items", count - items.values.len());
                if items.values.len() == 0 { Ok(result) } else { Err(de::Error::invalid_length(count, &&*wanted)) }
            }
            Value::HashRef(_) => visitor.visit_map(self.items()?),
            value if value.is_number() => visit_number(value.plain_number(), visitor),
            _ if self.is_plain() => self.deserialize_string(visitor),
            value => Err(de::Error::invalid_type(Unexpected::Other(&value.plain_str().text()), &visitor)),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_bool(self.vm.is_true(&self.value)?)
    }

    fn deserialize_string<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        if self.is_plain() {
            visitor.visit_string(self.vm.to_text(&self.value)?)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(mut self, visitor: V) -> Outcome<V::Value> {
        if self.is_plain() {
            visitor.visit_bytes(self.vm.to_bytes(&self.value)?.bytes())
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if self.value.is_defined() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Outcome<V::Value> {
        if name == handle::TYPE_NAME {
            visitor.visit_u64(self.handles.add(self.value))
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(mut self, _: &str, _: &[&str], visitor: V) -> Outcome<V::Value> {
        match self.is_plain() {
            true => visitor.visit_enum(self.vm.to_text(&self.value)?.into_deserializer()),
            false if matches!(self.value, Value::HashRef(_)) => {
                visitor.visit_enum(MapAccessDeserializer::new(self.items()?))
            }
            false => self.deserialize_any(visitor),
        }
    }

    forward!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f32 deserialize_f64 => number);
    forward!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => number);
    forward!(deserialize_i128 deserialize_u128 => number);
    forward!(deserialize_char deserialize_str deserialize_identifier => deserialize_string);
    forward!(deserialize_bytes => deserialize_byte_buf);
    forward!(deserialize_ignored_any => deserialize_unit);
    serde::forward_to_deserialize_any!(unit_struct seq tuple tuple_struct map struct);
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Failure;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        let (Some(slot), Reader { vm, handles, depth, .. }) = (self.values.next(), &mut self.parent) else {
            return Ok(None);
        };
        seed.deserialize(Reader { value: vm.fetch(&slot)?, vm, handles, depth: *depth + 1 }).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_> {
    type Error = Failure;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<T::Value> {
        self.next_key_seed(seed)?.ok_or_else(|| Failure::Data("the hash has no more values".into()))
    }
}
