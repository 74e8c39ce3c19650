//! What `isa` says of a value, as a string in Moose's notation or as calls in Type::Tiny's.

use super::Declaring;
use crate::facts::{flattened, global, string};
use crate::module::split_name;
use crate::types::{Binding, Blessed, Class, Layout, Type, kind};
use keshi_syntax::tree::{Kind, NodeId, Nodes, Sigil};
use std::sync::Arc;

/// Types within types are followed this far.
const DEEPEST: usize = 4;

impl Declaring<'_> {
    pub(super) fn constraint(&mut self, node: NodeId) -> Option<Type> {
        let value = self.constraint_within(node, 0)?;
        Some(Type { origin: Some(self.place(node)), ..value.or_nothing() })
    }

    fn constraint_within(&mut self, node: NodeId, depth: usize) -> Option<Type> {
        let sub = self.sub;
        match sub.kind(sub.unwrapped(node)) {
            _ if depth > DEEPEST => None,
            Kind::String(text) => self.spelled(&text.to_unicode(), depth),
            Kind::Call { callee, arguments } => {
                let name = split_name(global(sub, *callee, Sigil::Code)?).1;
                let parameters = match flattened(sub, arguments.as_deref()?).first().map(|&first| sub.kind(first)) {
                    Some(Kind::AnonymousArray(items)) => flattened(sub, items),
                    Some(_) => return None,
                    None => Vec::new(),
                };
                match (name, &parameters[..]) {
                    ("InstanceOf" | "ConsumerOf", &[class]) => Some(self.instance(&string(sub, class)?)),
                    (_, &[parameter]) => named(name, self.constraint_within(parameter, depth + 1)),
                    _ => named(name, None),
                }
            }
            _ => None,
        }
    }

    fn spelled(&mut self, text: &str, depth: usize) -> Option<Type> {
        let text = text.trim();
        match text.strip_suffix(']').and_then(|inside| inside.split_once('[')) {
            _ if text.contains('|') || depth > DEEPEST => None,
            Some((name, parameter)) => named(name.trim(), self.spelled(parameter, depth + 1)),
            None if matches!(text, "Any" | "Item" | "Defined" | "Object" | "Ref" | "Value" | "Bool" | "Maybe") => None,
            None => named(text, None).or_else(|| Some(self.instance(text))),
        }
    }

    /// The name may also be that of a type which the program defines, so nothing else is taken for granted.
    fn instance(&mut self, class: &str) -> Type {
        self.module.named_classes.insert(class.into());
        Type { class: Some(Class { name: class.into(), binding: Binding::Derived }), ..Type::unknown() }
    }
}

fn named(name: &str, parameter: Option<Type>) -> Option<Type> {
    let kinds = match name {
        "Maybe" => return parameter.map(Type::or_nothing),
        "Str" => kind::STRING,
        "Int" | "Num" => kind::NUMBER,
        "ArrayRef" => kind::ARRAY,
        "HashRef" => kind::HASH,
        "CodeRef" => kind::CODE,
        _ => return None,
    };
    let layout = parameter.filter(|_| kinds & (kind::ARRAY | kind::HASH) != 0);
    let layout = layout.map(|rest| Arc::new(Layout { rest, is_shuffled: true, ..Layout::default() }));
    Some(Type { kinds, blessed: Blessed::No, layout, ..Type::default() })
}
