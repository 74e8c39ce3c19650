//! Warnings about code in void context that does nothing.

use super::*;
use crate::host::Literal;

/// How many columns of a string a warning shows.
const SHOWN_WIDTH: usize = 32;

/// A string between quotes, escaped and cut short as perl's warnings show it.
fn quoted(text: &Text) -> String {
    let (letters, mut shown) = (text.to_unicode(), String::new());
    let mut letters = letters.chars().peekable();
    while let Some(letter) = letters.next() {
        let code = u32::from(letter);
        let escaped = match letter {
            '\\' | '"' | '\n' | '\t' | '\r' => letter.escape_default().to_string(),
            '\x0b' => "\\v".into(),
            '\x0c' => "\\f".into(),
            ' '..='~' => letter.to_string(),
            '\u{100}'.. => format!("\\x{{{code:x}}}"),
            _ if letters.peek().is_some_and(char::is_ascii_digit) => format!("\\{code:03o}"),
            _ => format!("\\{code:o}"),
        };
        if shown.len() + escaped.len() > SHOWN_WIDTH {
            return format!("\"{shown}\"...");
        }
        shown += &escaped;
    }
    format!("\"{shown}\"")
}

impl Parser<'_> {
    /// Checks all the statements of a block but the last, which may be its value.
    pub(super) fn check_statements(&mut self, statements: &[Statement]) {
        let mut statements = statements.iter().filter_map(|statement| Some((statement.node?, statement))).peekable();
        while let (Some((node, statement)), Some(&(next, following))) = (statements.next(), statements.peek()) {
            if matches!(self.kind(node), Kind::Assign { .. } | Kind::Call { .. } | Kind::MethodCall { .. }) {
                continue;
            }
            self.check_useful_at(node, statement.site.clone(), statement.line);
            if matches!(self.kind(node), Kind::Indirect { builtin: Builtin::Exec, .. })
                && !self.is_call_of(next, &[Builtin::Die, Builtin::Warn, Builtin::Exit])
            {
                let outer = std::mem::replace(&mut self.site, statement.site.clone());
                self.warn_at(Category::Exec, "Statement unlikely to be reached", following.line);
                self.warn_note(Category::Exec, "\t(Maybe you meant system() when you said exec()?)\n");
                self.site = outer;
            }
        }
    }

    pub(super) fn check_last_is_useful(&mut self, statements: &[Statement]) {
        if let Some(Statement { node: Some(node), site, line, .. }) = statements.last() {
            self.check_useful_at(*node, site.clone(), *line);
        }
    }

    fn check_useful_at(&mut self, id: NodeId, site: Rc<Site>, line: u32) {
        let outer = std::mem::replace(&mut self.site, site);
        self.check_useful_on(id, line);
        self.site = outer;
    }

    /// Warns if a part of the statement that is being parsed does nothing.
    pub(super) fn check_useful(&mut self, id: NodeId) {
        let line = self.line();
        self.check_useful_on(id, line);
    }

    fn check_useful_on(&mut self, mut id: NodeId, line: u32) {
        let what = loop {
            match *self.kind(id) {
                // Perl drops the other side of a constant condition before it looks.
                Kind::Logical(_, condition, _) | Kind::Conditional { condition, .. } | Kind::If { condition, .. }
                    if self.is_constant(condition, 0) =>
                {
                    return;
                }
                Kind::Logical(_, left, _)
                    if matches!(self.kind(left), Kind::Return(_) | Kind::LoopControl(..) | Kind::Goto(_)) =>
                {
                    return;
                }
                Kind::Logical(_, _, inner) | Kind::Do(inner) | Kind::EvalBlock(inner) => id = inner,
                Kind::Loop(ref bare) if bare.kind == LoopKind::Bare => id = bare.body,
                Kind::If { then, otherwise: None, .. } => id = then,
                Kind::If { then, otherwise: Some(otherwise), .. } | Kind::Conditional { then, otherwise, .. } => {
                    self.check_useful_on(then, line);
                    id = otherwise;
                }
                Kind::Block(ref statements) => {
                    if let Some(Statement { node: Some(node), site, line, .. }) = statements.last() {
                        self.check_useful_at(*node, site.clone(), *line);
                    }
                    return;
                }
                Kind::List(ref items) => {
                    return items.clone().into_iter().for_each(|item| self.check_useful_on(item, line));
                }
                Kind::Assign { .. } | Kind::Call { .. } | Kind::MethodCall { .. } => return,
                _ if self.is_constant(id, 0) => match self.useless_constant(id) {
                    Some(shown) => break format!("a constant ({shown})"),
                    None => return,
                },
                _ => match self.useless_operation(id) {
                    Some(what) => break what.to_string(),
                    None => return,
                },
            }
        };
        self.check_encoding();
        if self.error_count == 0 {
            self.warn_at(Category::Void, &format!("Useless use of {what} in void context"), line);
        }
    }

    fn useless_constant(&self, id: NodeId) -> Option<String> {
        // `use strict` has more to say about a bareword.
        if self.function.barewords.binary_search(&(id, true)).is_ok() {
            return None;
        }
        Some(match self.folded(id)? {
            None => "undef".into(),
            Some(Literal::Integer(0 | 1) | Literal::Float(0.0 | 1.0)) => return None,
            Some(Literal::Integer(number)) => number.to_string(),
            Some(Literal::Unsigned(number)) => number.to_string(),
            Some(Literal::Float(number)) => number.to_string(),
            Some(Literal::String(text)) => quoted(&text),
        })
    }

    fn useless_operation(&self, id: NodeId) -> Option<&'static str> {
        Some(match *self.kind(id) {
            Kind::Global(..) if self.function.our_declarations.binary_search(&id.0).is_ok() => return None,
            Kind::Deref(_, inner) if self.is_call_of(inner, &[Builtin::AttributesApply]) => return None,
            Kind::Global(sigil, _) | Kind::Deref(sigil, _) if sigil != Sigil::Code => "a variable",
            Kind::Unary(UnaryOp::Not, inner)
                if matches!(
                    self.kind(inner),
                    Kind::Match { .. } | Kind::Substitute { .. } | Kind::Transliterate { .. }
                ) =>
            {
                "negative pattern binding (!~)"
            }
            Kind::Substitute { ref pattern, .. } if pattern.modifiers.contains('r') => {
                "non-destructive substitution (s///r)"
            }
            Kind::Transliterate { ref table, .. } if table.returns_copy => "non-destructive transliteration (tr///r)",
            Kind::Binary(BinaryOp::Xor, ..) => return None,
            Kind::Interpolation(ref parts) => match parts[..] {
                [only] if self.is_call_of(only, &[Builtin::Join]) => self.describe(only),
                _ => "string",
            },
            Kind::Reference(inner) if matches!(self.kind(inner), Kind::Declare(_)) => return None,
            Kind::Lexical(_)
            | Kind::Binary(..)
            | Kind::Chain(..)
            | Kind::Reference(_)
            | Kind::Closure(_)
            | Kind::ArrayElement { .. }
            | Kind::HashElement { .. }
            | Kind::Slice { .. }
            | Kind::ListSlice { .. }
            | Kind::AnonymousArray(_)
            | Kind::AnonymousHash(_)
            | Kind::LastIndex(_)
            | Kind::Sort { .. }
            | Kind::Split { .. }
            | Kind::Range { .. }
            | Kind::Unary(UnaryOp::Not | UnaryOp::Negate | UnaryOp::Complement, _) => self.describe(id),
            Kind::Builtin(Builtin::Substr, ref arguments) if arguments.len() == 4 => return None,
            Kind::Builtin(function, _) if function.warns_if_unused => self.describe(id),
            _ => return None,
        })
    }

    /// Whether perl works the node out as it compiles.
    pub(super) fn is_constant(&self, id: NodeId, depth: u32) -> bool {
        let part = |part: NodeId| depth < 20 && self.is_constant(part, depth + 1);
        match *self.kind(id) {
            Kind::Integer(_) | Kind::Unsigned(_) | Kind::Float(_) | Kind::String(_) | Kind::Constant(_) => true,
            Kind::Unary(_, operand) => part(operand),
            Kind::Binary(BinaryOp::Repeat, left, _) if matches!(self.kind(left), Kind::List(_)) => false,
            Kind::Binary(BinaryOp::Smartmatch, ..) => false,
            Kind::Binary(_, left, right) | Kind::Logical(_, left, right) => part(left) && part(right),
            Kind::List(ref items) => matches!(items[..], [only] if part(only)),
            _ => false,
        }
    }

    /// The value of a node that [`Parser::is_constant`], where that is easy to tell. The inner `None` is `undef`.
    pub(super) fn folded(&self, id: NodeId) -> Option<Option<Literal>> {
        let text = |part: NodeId| match self.folded(part)?? {
            Literal::String(text) => Some(text),
            Literal::Integer(number) => Some(Text::from(&*number.to_string())),
            _ => None,
        };
        Some(Some(match *self.kind(self.unwrapped(id)) {
            Kind::Constant(ref value) => return self.host.literal_of(value),
            Kind::Unsigned(number) => Literal::Unsigned(number),
            Kind::Float(number) => Literal::Float(number),
            Kind::String(ref text) => Literal::String(text.clone()),
            Kind::Binary(BinaryOp::Concat, left, right) => {
                let mut joined = text(left)?;
                joined.append(&text(right)?);
                Literal::String(joined)
            }
            Kind::Binary(BinaryOp::Repeat, left, right) => {
                let (text, count) = (text(left)?, self.known_integer(right, 0)?);
                let count =
                    usize::try_from(count).ok().filter(|count| count.saturating_mul(text.bytes.len()) < 1024)?;
                Literal::String(Text { bytes: text.bytes.repeat(count), ..text })
            }
            _ => Literal::Integer(self.known_integer(id, 0)?),
        }))
    }
}
