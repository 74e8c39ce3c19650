//! Rust data as Perl values.

use super::handle::{self, Handles};
use super::{DEEPEST, Failure};
use keshi_runtime::{Array, Hash, Number, Value};
use serde::ser::{self, Serialize};

type Outcome<T = Value> = Result<T, Failure>;

/// The arguments of a call: the items of a sequence, none for `()`, or else just the one value.
pub fn arguments(handles: &Handles, arguments: impl Serialize) -> Outcome<Vec<Value>> {
    Ok(match arguments.serialize(Writer::new(handles))? {
        Value::Undef if size_of_val(&arguments) == 0 => Vec::new(),
        // An array that something else holds came from a handle.
        Value::ArrayRef(array) if array.count() == 1 => array.to_vec(),
        only => vec![only],
    })
}

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    handles: &'a Handles,
    depth: usize,
}

/// An array or a hash that is being filled.
pub struct Items<'a> {
    writer: Writer<'a>,
    /// For a hash, keys and values in turn.
    values: Vec<Value>,
    variant: Option<&'static str>,
}

impl<'a> Writer<'a> {
    pub fn new(handles: &'a Handles) -> Writer<'a> {
        Writer { handles, depth: 0 }
    }

    fn items(self, variant: Option<&'static str>) -> Outcome<Items<'a>> {
        let writer = Writer { depth: self.depth + 1, ..self };
        if self.depth < DEEPEST { Ok(Items { writer, values: Vec::new(), variant }) } else { Err(Failure::too_deep()) }
    }
}

fn hash_of(pairs: &[Value]) -> Value {
    let hash = Hash::new();
    pairs.chunks_exact(2).for_each(|pair| hash.insert(&pair[0].plain_str(), pair[1].clone()));
    hash.into()
}

impl Items<'_> {
    fn add(&mut self, value: &(impl Serialize + ?Sized)) -> Outcome<()> {
        value.serialize(self.writer).map(|value| self.values.push(value))
    }

    fn finish(self, is_hash: bool) -> Outcome {
        let contents = if is_hash { hash_of(&self.values) } else { Array::from_values(self.values).into() };
        Ok(match self.variant {
            Some(name) => hash_of(&[name.into(), contents]),
            None => contents,
        })
    }
}

macro_rules! widening {
    ($($method:ident: $narrow:ty as $wide:ty;)*) => {$(
        fn $method(self, value: $narrow) -> Outcome {
            Ok(<$wide>::from(value).into())
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = Value;
    type Error = Failure;
    type SerializeSeq = Items<'a>;
    type SerializeTuple = Items<'a>;
    type SerializeTupleStruct = Items<'a>;
    type SerializeTupleVariant = Items<'a>;
    type SerializeMap = Items<'a>;
    type SerializeStruct = Items<'a>;
    type SerializeStructVariant = Items<'a>;

    widening! {
        serialize_bool: bool as bool;
        serialize_i8: i8 as i64; serialize_i16: i16 as i64; serialize_i32: i32 as i64; serialize_i64: i64 as i64;
        serialize_u8: u8 as i64; serialize_u16: u16 as i64; serialize_u32: u32 as i64;
        serialize_f32: f32 as f64; serialize_f64: f64 as f64;
        serialize_char: char as String; serialize_str: &str as &str; serialize_bytes: &[u8] as &[u8];
    }

    fn serialize_u64(self, value: u64) -> Outcome {
        Ok(i64::try_from(value).map_or(Number::Unsigned(value), Number::Int).into())
    }

    fn serialize_none(self) -> Outcome {
        Ok(Value::Undef)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Outcome {
        Ok(Value::Undef)
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome {
        Ok(Value::Undef)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Outcome {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Outcome {
        match value.serialize(self)? {
            Value::Int(number) if name == handle::TYPE_NAME => self.handles.get(number as u64),
            value => Ok(value),
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Outcome {
        Ok(hash_of(&[variant.into(), value.serialize(self.items(None)?.writer)?]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Items<'a>> {
        self.items(None)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Items<'a>> {
        self.items(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Items<'a>> {
        self.items(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Outcome<Items<'a>> {
        self.items(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Items<'a>> {
        self.items(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Items<'a>> {
        self.items(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Outcome<Items<'a>> {
        self.items(Some(variant))
    }
}

macro_rules! containers {
    ($($role:ident, is_hash = $is_hash:literal { $($method:ident($($key:ident)?))* })*) => {$(
        impl ser::$role for Items<'_> {
            type Ok = Value;
            type Error = Failure;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: &str,)? value: &T) -> Outcome<()> {
                $(self.add($key)?;)?
                self.add(value)
            })*

            fn end(self) -> Outcome {
                self.finish($is_hash)
            }
        }
    )*};
}

containers! {
    SerializeSeq, is_hash = false { serialize_element() }
    SerializeTuple, is_hash = false { serialize_element() }
    SerializeTupleStruct, is_hash = false { serialize_field() }
    SerializeTupleVariant, is_hash = false { serialize_field() }
    SerializeMap, is_hash = true { serialize_key() serialize_value() }
    SerializeStruct, is_hash = true { serialize_field(key) }
    SerializeStructVariant, is_hash = true { serialize_field(key) }
}
