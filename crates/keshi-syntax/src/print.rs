//! Tokens and trees as text, each item with its source line.

use crate::token::Token;
use crate::tree::*;
use std::fmt::Write;

/// One token to a line: its source line, its kind and its text.
pub fn tokens(tokens: &[Token], text: &[u8]) -> String {
    let mut out = String::new();
    for token in tokens {
        let written = text.get(token.span.start as usize..token.span.end as usize).unwrap_or_default();
        let (kind, written) = (format!("{:?}", token.kind), String::from_utf8_lossy(written).replace('\n', "\\n"));
        let _ = writeln!(out, "{:>5}  {kind:<11}  {written}", token.line);
    }
    out
}

/// One node to a line, indented under its parent.
pub fn tree(sub: &Sub) -> String {
    let mut out = String::new();
    let _ = writeln!(out, "{:>5}  {}", sub.line, heading(sub));
    let mut stack: Vec<_> = roots(sub).into_iter().rev().map(|id| (sub, id, 1)).collect();
    while let Some((sub, id, depth)) = stack.pop() {
        // Beyond this depth the indentation would make the text quadratic in size.
        let indent = "  ".repeat(depth.min(100));
        let _ = writeln!(out, "{:>5}  {indent}{}", sub.node(id).line, label(sub, id));
        let (owner, children) = inside(sub, id);
        stack.extend(children.into_iter().rev().map(|child| (owner, child, depth + 1)));
    }
    out
}

/// A node on one line, as in `(Add $x 1)`.
pub fn expression(sub: &Sub, id: NodeId) -> String {
    let (owner, children) = inside(sub, id);
    if children.is_empty() {
        return label(sub, id);
    }
    let children: Vec<String> = children.into_iter().map(|child| expression(owner, child)).collect();
    format!("({} {})", label(sub, id), children.join(" "))
}

fn inside(sub: &Sub, id: NodeId) -> (&Sub, Vec<NodeId>) {
    match &sub.node(id).kind {
        Kind::Closure(inner) => (inner, roots(inner)),
        _ => (sub, crate::usage::operands(sub, id)),
    }
}

fn roots(sub: &Sub) -> Vec<NodeId> {
    let parameters = sub.signature.iter().flat_map(|signature| &signature.parameters);
    parameters.filter_map(|parameter| Some(parameter.default?.1)).chain([sub.body]).collect()
}

fn heading(sub: &Sub) -> String {
    let mut text = match (&sub.name, sub.kind) {
        (_, SubKind::Unit) => format!("Unit {}", String::from_utf8_lossy(&sub.site.file)),
        (Some(name), _) => format!("Sub {}::{name}", sub.package),
        (None, _) => "Sub".to_string(),
    };
    if let Some(prototype) = &sub.prototype {
        let _ = write!(text, " :prototype({prototype})");
    }
    if let Some(signature) = &sub.signature {
        let name = |variable: Option<VariableIndex>, sigil: Sigil| {
            variable.map_or(sigil.character().into(), |index| sub.variable(index).name.to_string())
        };
        let scalars =
            signature.parameters.iter().map(|it| name(it.variable, Sigil::Scalar) + if it.optional { "=" } else { "" });
        let names: Vec<String> =
            scalars.chain(signature.slurpy.map(|(sigil, variable)| name(variable, sigil))).collect();
        let _ = write!(text, " ({})", names.join(", "));
    }
    text
}

fn label(sub: &Sub, id: NodeId) -> String {
    let with_modifiers =
        |name: &str, pattern: &Pattern| format!("{name}/{}", pattern.modifiers).trim_end_matches('/').to_string();
    let name = match &sub.node(id).kind {
        Kind::Integer(value) => return value.to_string(),
        Kind::Unsigned(value) => return value.to_string(),
        Kind::Float(value) => return format!("{value:?}"),
        Kind::String(text) => return format!("{:?}", text.to_unicode()),
        Kind::Version(_, written) => written,
        Kind::Constant(_) => "Constant",
        Kind::Interpolation(_) => "Interpolation",
        Kind::Lexical(index) => &sub.variable(*index).name,
        Kind::Declare(index) => {
            let variable = sub.variable(*index);
            return format!("{} {}", if variable.origin == Origin::State { "state" } else { "my" }, variable.name);
        }
        Kind::Global(sigil, symbol) => {
            return format!("{}{}", sigil.character(), sub.symbol(*symbol).name.escape_debug());
        }
        Kind::Deref(sigil, _) => return format!("Deref{}", sigil.character()),
        Kind::Local(_) => "Local",
        Kind::ArrayElement { .. } => "ArrayElement",
        Kind::HashElement { .. } => "HashElement",
        Kind::Slice { pairs: false, .. } => "Slice",
        Kind::Slice { .. } => "PairSlice",
        Kind::ListSlice { .. } => "ListSlice",
        Kind::LastIndex(_) => "LastIndex",
        Kind::GlobSlot { .. } => "GlobSlot",
        Kind::List(_) => "List",
        Kind::Reference(_) => "Reference",
        Kind::AnonymousArray(_) => "AnonymousArray",
        Kind::AnonymousHash(_) => "AnonymousHash",
        Kind::Closure(inner) => return heading(inner),
        Kind::Unary(op, _) => return format!("{op:?}"),
        Kind::Binary(op, ..) => return format!("{op:?}"),
        Kind::Logical(op, ..) => return format!("{op:?}"),
        Kind::Chain(_, links) => return links.iter().fold("Chain".into(), |text, link| format!("{text}:{:?}", link.0)),
        Kind::Range { deferred: false, .. } => "Range",
        Kind::Range { .. } => "DeferredRange",
        Kind::Conditional { .. } => "Conditional",
        Kind::Assign { .. } => "Assign",
        Kind::BinaryAssign(op, ..) => return format!("{op:?}Assign"),
        Kind::LogicalAssign(op, ..) => return format!("{op:?}Assign"),
        Kind::Call { arguments: Some(_), .. } => "Call",
        Kind::Call { .. } => "CallSharingArguments",
        Kind::MethodCall { .. } => "MethodCall",
        Kind::Indirect { builtin, object: Some(_), .. } => return format!("{}:object", builtin.name),
        Kind::Builtin(builtin, _) | Kind::Indirect { builtin, .. } => builtin.name,
        Kind::FileTest(letter, _) => return format!("-{}", char::from(*letter)),
        Kind::Sort { comparison: None, .. } => "Sort",
        Kind::Sort { .. } => "SortBy",
        Kind::Iterate { op, .. } => return format!("{op:?}"),
        Kind::Match { pattern, .. } => return with_modifiers("Match", pattern),
        Kind::Substitute { pattern, .. } => return with_modifiers("Substitute", pattern),
        Kind::QuoteRegex(pattern) => return with_modifiers("QuoteRegex", pattern),
        Kind::Split { pattern, .. } => return with_modifiers("Split", pattern),
        Kind::Transliterate { table, .. } => return format!("Transliterate {:?} {:?}", table.from, table.to),
        Kind::Do(_) => "Do",
        Kind::EvalBlock(_) => "EvalBlock",
        Kind::EvalString { .. } => "EvalString",
        Kind::Return(_) => "Return",
        Kind::LoopControl(op, _) => return format!("{op:?}"),
        Kind::Goto(_) => "Goto",
        Kind::Block(_) => "Block",
        Kind::If { negated: false, .. } => "If",
        Kind::If { .. } => "Unless",
        Kind::Loop(it) => return format!("{:?}Loop", it.kind),
        Kind::Foreach(_) => "Foreach",
        Kind::Try { .. } => "Try",
        Kind::Defer(_) => "Defer",
    };
    name.to_string()
}
