//! A sub's tree as bytes, which threads can share. Each makes a tree of its own from them when it first needs one.

use crate::features::Features;
use crate::host::{LexicalExport, SubInfo};
use crate::pragmas::Pragmas;
use crate::tree::*;
use crate::warnings::Warnings;
use std::any::Any;
use std::rc::Rc;

/// The bytes, and the host's globs and values, which they mention by number.
pub fn flatten(sub: &Sub) -> (Vec<u8>, Vec<Opaque>) {
    let mut writer = Writer::default();
    sub.write(&mut writer);
    (writer.bytes, writer.links)
}

/// Takes what [`flatten`] gave, with the links in any host's form.
pub fn rebuild(bytes: &[u8], links: &[Opaque]) -> Sub {
    Sub::read(&mut Reader { bytes, links, shared: Vec::new() })
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    links: Vec<Opaque>,
    /// By address, the number of each link and of each shared part.
    numbers: foldhash::HashMap<usize, usize>,
    shared_count: usize,
}

struct Reader<'a> {
    bytes: &'a [u8],
    links: &'a [Opaque],
    shared: Vec<Rc<dyn Any>>,
}

impl<'a> Reader<'a> {
    fn slice(&mut self) -> &'a [u8] {
        let length = usize::read(self);
        self.bytes.split_off(..length).unwrap_or_default()
    }
}

impl Writer {
    fn slice(&mut self, bytes: &[u8]) {
        bytes.len().write(self);
        self.bytes.extend_from_slice(bytes);
    }
}

trait Flat: Sized {
    fn write(&self, writer: &mut Writer);
    fn read(reader: &mut Reader) -> Self;
}

impl Flat for u64 {
    #[inline]
    fn write(&self, writer: &mut Writer) {
        let mut number = *self;
        while number >= 0x80 {
            writer.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        writer.bytes.push(number as u8);
    }

    fn read(reader: &mut Reader) -> u64 {
        let length = reader.bytes.iter().take_while(|byte| **byte >= 0x80).count() + 1;
        let bytes = reader.bytes.split_off(..length).unwrap_or_default();
        bytes.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
    }
}

/// Each type, how it becomes a `u64`, and how one becomes it.
macro_rules! numbers {
    ($($type:ty: |$value:ident| $to:expr, $from:expr;)*) => {$(
        impl Flat for $type {
            fn write(&self, writer: &mut Writer) {
                let $value = *self;
                u64::write(&$to, writer);
            }

            fn read(reader: &mut Reader) -> Self {
                let $value = u64::read(reader);
                $from
            }
        }
    )*};
}

numbers! {
    bool: |it| it.into(), it != 0;
    u8: |it| it.into(), it as u8;
    u32: |it| it.into(), it as u32;
    usize: |it| it as u64, it as usize;
    i64: |it| it as u64, it as i64;
    f64: |it| it.to_bits(), f64::from_bits(it);
    Builtin: |it| it as u64, Builtin::ALL[it as usize];
    UnaryOp: |it| it as u64, UnaryOp::ALL[it as usize];
    BinaryOp: |it| it as u64, BinaryOp::ALL[it as usize];
    LogicalOp: |it| it as u64, LogicalOp::ALL[it as usize];
    IterateOp: |it| it as u64, IterateOp::ALL[it as usize];
    LoopOp: |it| it as u64, LoopOp::ALL[it as usize];
}

impl Flat for Rc<str> {
    fn write(&self, writer: &mut Writer) {
        writer.slice(self.as_bytes());
    }

    fn read(reader: &mut Reader) -> Self {
        String::from_utf8_lossy(reader.slice()).into()
    }
}

impl Flat for Rc<[u8]> {
    fn write(&self, writer: &mut Writer) {
        writer.slice(self);
    }

    fn read(reader: &mut Reader) -> Self {
        reader.slice().into()
    }
}

impl Flat for Text {
    fn write(&self, writer: &mut Writer) {
        writer.slice(&self.bytes);
        self.utf8.write(writer);
    }

    fn read(reader: &mut Reader) -> Self {
        Text { bytes: reader.slice().into(), utf8: bool::read(reader) }
    }
}

impl Flat for Opaque {
    fn write(&self, writer: &mut Writer) {
        let copied = self.downcast_ref::<Copied>().map(|copied| &copied.0);
        let (link, next) = (copied.unwrap_or(self), writer.links.len());
        let number = *writer.numbers.entry(Rc::as_ptr(link).addr()).or_insert(next);
        if number == next {
            writer.links.push(link.clone());
        }
        (number, copied.is_some()).write(writer);
    }

    fn read(reader: &mut Reader) -> Self {
        let (number, is_copied) = <(usize, bool)>::read(reader);
        let link = reader.links[number].clone();
        if is_copied { Rc::new(Copied(link)) } else { link }
    }
}

/// What was shared is shared again. It is numbered once it is complete.
impl<T: Flat + 'static> Flat for Rc<T> {
    fn write(&self, writer: &mut Writer) {
        let known = writer.numbers.get(&Rc::as_ptr(self).addr()).copied();
        known.write(writer);
        if known.is_none() {
            T::write(self, writer);
            writer.numbers.insert(Rc::as_ptr(self).addr(), writer.shared_count);
            writer.shared_count += 1;
        }
    }

    fn read(reader: &mut Reader) -> Self {
        if let Some(number) = Option::<usize>::read(reader) {
            return reader.shared[number].clone().downcast().expect("it was written with this type");
        }
        let part = Rc::new(T::read(reader));
        reader.shared.push(part.clone());
        part
    }
}

impl<T: Flat> Flat for Box<T> {
    fn write(&self, writer: &mut Writer) {
        T::write(self, writer);
    }

    fn read(reader: &mut Reader) -> Self {
        Box::new(T::read(reader))
    }
}

impl<T: Flat> Flat for Option<T> {
    fn write(&self, writer: &mut Writer) {
        self.is_some().write(writer);
        self.iter().for_each(|inner| inner.write(writer));
    }

    fn read(reader: &mut Reader) -> Self {
        bool::read(reader).then(|| T::read(reader))
    }
}

impl<T: Flat> Flat for Vec<T> {
    fn write(&self, writer: &mut Writer) {
        self.len().write(writer);
        self.iter().for_each(|item| item.write(writer));
    }

    fn read(reader: &mut Reader) -> Self {
        (0..usize::read(reader)).map(|_| T::read(reader)).collect()
    }
}

impl<A: Flat, B: Flat> Flat for (A, B) {
    fn write(&self, writer: &mut Writer) {
        self.0.write(writer);
        self.1.write(writer);
    }

    fn read(reader: &mut Reader) -> Self {
        (A::read(reader), B::read(reader))
    }
}

/// Every field is listed. One after a semicolon is a cache.
macro_rules! structs {
    ($($type:ident { $($field:tt),* $(; $cache:ident)? })*) => {$(
        impl Flat for $type {
            fn write(&self, writer: &mut Writer) {
                $(self.$field.write(writer);)*
            }

            #[allow(clippy::init_numbered_fields, reason = "one form serves both kinds of struct")]
            fn read(reader: &mut Reader) -> Self {
                $type { $($field: Flat::read(reader),)* $($cache: Default::default())? }
            }
        }
    )*};
}

structs! {
    NodeId { 0 } VariableIndex { 0 } VariableId { 0 } SymbolIndex { 0 } Features { 0 } Warnings { 0 }
    Span { start, end }
    Sub {
        kind, name, placed_name, package, prototype, attributes, is_lvalue, is_method, signature, body, nodes, variables,
        symbols, our_declarations, site, line, last_line, span; usages
    }
    Variable { id, name, sigil, origin, captured_early }
    Symbol { name, glob }
    Site { file, package, pragmas }
    Pragmas { hints, warnings, features, has_perl6_patterns, debugging, hint_hash }
    Signature { parameters, slurpy }
    Parameter { variable, optional, default }
    Node { kind, line, span }
    Statement { labels, node, line, site, is_written }
    Loop { kind, init, condition, body, step }
    Foreach { variables, items, body, step }
    Pattern { parts, code_blocks, modifiers, is_expression, scope }
    Transliteration { from, to, complement, delete, squeeze, returns_copy }
    EvalScope { lexicals, ours, exports, prototypes, version, has_signature }
    LexicalExport { sigil, name, glob, info }
    SubInfo { prototype, constant, keyword, is_imported, is_defined, is_lvalue, is_method, experimental }
}

/// Every variant is listed, as a pattern that names all of its fields.
macro_rules! enums {
    ($($type:ident { $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?),* })*) => {$(const _: () = {
        enum Number { $($variant),* }

        impl Flat for $type {
            fn write(&self, writer: &mut Writer) {
                match self {$(
                    $type::$variant $(($($item),*))? $({ $($field),* })? => {
                        writer.bytes.push(Number::$variant as u8);
                        $($($item.write(writer);)*)?
                        $($($field.write(writer);)*)?
                    }
                )*}
            }

            fn read(reader: &mut Reader) -> Self {
                match [$(Number::$variant),*][usize::read(reader)] {$(
                    Number::$variant => {
                        $($(let $item = Flat::read(reader);)*)?
                        $($(let $field = Flat::read(reader);)*)?
                        $type::$variant $(($($item),*))? $({ $($field),* })?
                    }
                )*}
            }
        }
    };)*};
}

enums! {
    Sigil { Scalar, Array, Hash, Code, Glob }
    SubKind { Unit, Named, Anonymous, Block }
    Origin { My, State, Captured, VisibleToEval }
    LoopKind { While, Bare, Modifier, DoModifier }
    Kind {
        Integer(a), Unsigned(a), Float(a), String(a), Version(a, b), Constant(a), Interpolation(a), Lexical(a), Declare(a),
        Global(a, b), Deref(a, b), Local(a), ArrayElement { array, index }, HashElement { hash, key },
        Slice { container, keys, pairs }, ListSlice { list, indices }, LastIndex(a), GlobSlot { glob, slot }, List(a),
        Reference(a), AnonymousArray(a), AnonymousHash(a), Closure(a), Unary(a, b), Binary(a, b, c), Logical(a, b, c),
        Chain(a, b), Range { from, to, deferred }, Conditional { condition, then, otherwise }, Assign { target, value },
        BinaryAssign(a, b, c), LogicalAssign(a, b, c), Call { callee, arguments },
        MethodCall { invocant, method, arguments }, Builtin(a, b), Indirect { builtin, object, arguments }, FileTest(a, b),
        Sort { comparison, items }, Iterate { op, body, items }, Match { target, pattern },
        Substitute { target, pattern, replacement }, Transliterate { target, table }, QuoteRegex(a),
        Split { pattern, text, limit }, Do(a), EvalBlock(a), EvalString { code, bytes, scope }, Return(a),
        LoopControl(a, b), Goto(a), Block(a), If { condition, negated, then, otherwise }, Loop(a), Foreach(a),
        Try { body, catch, finally }, Defer(a)
    }
}
