//! Where in a sub each of its names is in scope. Only tools that look into running code need this, so it is not kept.

use keshi_syntax::tree::{Kind, LoopKind, Name, Node, NodeId, Origin, Span, Sub, VariableIndex};
use std::ops::Range;

/// A name that a sub declares or captures.
pub struct Extent {
    /// With its sigil.
    pub name: Name,
    pub meaning: Meaning,
    /// The text that can see it.
    pub text: Span,
    /// The same as nodes, which come after their parts. A here-document's offsets alone could mislead.
    nodes: Range<u32>,
}

pub enum Meaning {
    Lexical(VariableIndex),
    /// With its package.
    Our(Name),
}

impl Extent {
    pub(super) fn covers(&self, sub: &Sub, node: NodeId) -> bool {
        self.nodes.contains(&node.0) && (self.text.start..self.text.end).contains(&sub.node(node).span.start)
    }
}

/// The parts of a scope, at whose ends the names that they declare come into sight.
fn parts(kind: &Kind) -> Option<Vec<NodeId>> {
    let mut parts: Vec<_> = match kind {
        Kind::Block(statements) => statements.iter().filter_map(|statement| statement.node).collect(),
        Kind::If { condition, .. } => vec![*condition],
        Kind::Loop(it) if it.kind == LoopKind::While => {
            [it.init, it.condition, it.step].into_iter().flatten().collect()
        }
        Kind::Foreach(foreach) => vec![foreach.items],
        // What the expression of a `map` declares ends with it.
        Kind::Iterate { .. } => Vec::new(),
        _ => return None,
    };
    parts.sort_unstable();
    Some(parts)
}

/// The captured names, and then the others in the order of their declarations.
pub fn extents(sub: &Sub) -> Vec<Extent> {
    let unseen = |name: Name, meaning| Extent { name, meaning, text: Span::default(), nodes: 0..0 };
    let lexical = |index: VariableIndex| unseen(sub.variable(index).name.clone(), Meaning::Lexical(index));
    let within = |index, block: NodeId| Extent { text: sub.node(block).span, nodes: 0..block.0, ..lexical(index) };
    let indices = (0..sub.variables.len() as u32).map(VariableIndex);
    let mut all: Vec<_> = indices.filter(|it| sub.variable(*it).origin == Origin::Captured).map(lexical).collect();
    if let Some(signature) = &sub.signature {
        let parameters = signature.parameters.iter().map(|parameter| parameter.variable);
        all.extend(parameters.chain(signature.slurpy.map(|it| it.1)).flatten().map(|it| within(it, sub.body)));
    }
    // What a method does first is made after its body.
    let (written, prologue) = sub.nodes.split_at(sub.body.0 as usize + 1);
    let declared = |node: &Node| if let Kind::Declare(index) = node.kind { Some(index) } else { None };
    all.extend(prologue.iter().filter_map(declared).map(|index| within(index, sub.body)));
    // The declarations whose scopes have not ended, and their places in `all`.
    let mut open: Vec<(NodeId, usize)> = Vec::new();
    for (id, node) in (0..).map(NodeId).zip(written) {
        let declared = match node.kind {
            Kind::Declare(index) => Some(lexical(index)),
            Kind::Global(sigil, symbol) if sub.our_declarations.binary_search(&id.0).is_ok() => {
                let (package, name) = sub.symbol(symbol).name.rsplit_once("::").unwrap_or_default();
                Some(unseen(format!("{}{name}", sigil.character()).into(), Meaning::Our(package.into())))
            }
            Kind::Try { catch: Some((index, block)), .. } => {
                all.push(within(index, block));
                None
            }
            _ => None,
        };
        if let Some(extent) = declared {
            open.push((id, all.len()));
            all.push(extent);
        }
        let is_body = id == sub.body;
        let is_inside = |(inner, _): &mut (NodeId, usize)| is_body || sub.node(*inner).span.start >= node.span.start;
        let Some(parts) = open.last_mut().is_some_and(is_inside).then(|| parts(&node.kind)).flatten() else { continue };
        while let Some((declaration, index)) = open.pop_if(is_inside) {
            let Some(part) = parts.get(parts.partition_point(|part| *part < declaration)) else { continue };
            all[index].text = Span { start: sub.node(*part).span.end, end: node.span.end };
            all[index].nodes = part.0 + 1..id.0;
        }
    }
    all.retain(|extent| !extent.name.ends_with("(hidden)"));
    all
}
