//! Leaving a mark on integers that are used as strings, in a program that can see it.

use super::*;
use keshi_syntax::tree::BinaryOp;

/// For each node, whether the operation around it takes it as a string.
pub(super) fn strings(sub: &Sub) -> Vec<bool> {
    let mut is_string = vec![false; sub.nodes.len()];
    let mut waiting = Vec::new();
    for node in &sub.nodes {
        match &node.kind {
            Kind::Interpolation(parts) => waiting.extend(parts),
            Kind::Binary(op, left, right) if *op == BinaryOp::Concat || op.family() == Family::StringOrder => {
                waiting.extend([*left, *right])
            }
            Kind::BinaryAssign(BinaryOp::Concat, _, text) | Kind::HashElement { key: text, .. } => waiting.push(*text),
            Kind::Match { target, pattern } | Kind::Split { text: target, pattern, .. } => {
                waiting.extend(pattern.parts.iter().chain([target]))
            }
            Kind::AnonymousHash(items) => waiting.extend(items.iter().step_by(2)),
            Kind::Assign { target, value }
                if let Kind::List(items) = &sub.node(*value).kind
                    && sub.sigil_of(*target) == Some(Sigil::Hash) =>
            {
                waiting.extend(items.iter().step_by(2))
            }
            Kind::Builtin(builtin, arguments) => match builtin {
                Builtin::Join => waiting.extend(arguments),
                Builtin::Sprintf
                    if let Some(Kind::String(format)) = arguments.first().map(|format| &sub.node(*format).kind) =>
                {
                    let conversion = |directive: &[u8]| directive.iter().copied().find(u8::is_ascii_alphabetic);
                    let conversions = format.bytes.split(|byte| *byte == b'%').skip(1).filter_map(conversion);
                    waiting.extend(
                        conversions
                            .zip(&arguments[1..])
                            .filter(|(letter, _)| *letter == b's')
                            .map(|(_, argument)| argument),
                    )
                }
                Builtin::Index | Builtin::Rindex => waiting.extend(arguments.iter().take(2)),
                Builtin::Fc
                | Builtin::Hex
                | Builtin::Lc
                | Builtin::Lcfirst
                | Builtin::Length
                | Builtin::Oct
                | Builtin::Ord
                | Builtin::Quotemeta
                | Builtin::Substr
                | Builtin::Uc
                | Builtin::Ucfirst => waiting.extend(arguments.first()),
                _ => {}
            },
            _ => {}
        }
    }
    while let Some(node) = waiting.pop() {
        match &sub.node(node).kind {
            Kind::List(items) => waiting.extend(items),
            _ => is_string[node.0 as usize] = true,
        }
    }
    is_string
}

impl Lowerer<'_> {
    /// Marks what the node holds, if it is about to be used as a string. The node is evaluated once more for that, so
    /// it must be no more than a path of variables and constants.
    #[inline]
    pub(super) fn note_string_use(&mut self, node: NodeId) {
        if self.is_string.get_mut(node.0 as usize).is_some_and(std::mem::take) && self.is_path(node) {
            let mut path = Vec::new();
            self.push_path(node, &mut path);
            self.native(Builtin::UsedAsString, &path, Want::Void);
        }
    }

    fn is_path(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Lexical(_) | Kind::Global(Sigil::Scalar | Sigil::Array | Sigil::Hash, _) => true,
            Kind::Deref(Sigil::Array | Sigil::Hash, inner) => self.is_path(*inner),
            Kind::ArrayElement { array: container, index: key } | Kind::HashElement { hash: container, key } => {
                self.is_path(*container) && self.is_scalar(*key) && self.is_inert(*key)
            }
            _ => false,
        }
    }

    /// A cell or a container, and then keys. True stands for every element of an array.
    fn push_path(&mut self, node: NodeId, path: &mut Vec<Operand>) {
        match (self.kind(node), self.element_parts(node)) {
            (_, Some((_, container, key))) => {
                self.push_container_path(container, path);
                path.push(self.scalar(key));
            }
            _ if self.is_container(node) => {
                self.push_container_path(node, path);
                path.push(boolean(true));
            }
            _ => path.push(self.cell(node)),
        }
    }

    fn push_container_path(&mut self, node: NodeId, path: &mut Vec<Operand>) {
        match self.kind(node) {
            Kind::Deref(_, inner) => self.push_path(*inner, path),
            _ => path.push(self.container_reference(node)),
        }
    }
}
