//! Warnings about code that is valid, but probably does not say what its author meant.

use super::*;
use crate::tree::{BinaryOp::*, Kind, Sigil};
use crate::warnings::Category;

impl Parser<'_> {
    /// Warns of a word that names both a built-in function and a sub which does not override it.
    pub(super) fn check_ambiguous_call(&mut self, word: Word) {
        let entry = &self.words[word];
        if !matches!(entry.builtin, Some(Builtin::Glob | Builtin::Require)) && entry.keyword != Keyword::Do {
            let message = format!("Ambiguous call resolved as CORE::{}(), qualify as such or use &", entry.name);
            self.warn(Category::Ambiguous, &message);
        }
    }

    /// Warns of `rand + 4`, just after the name of the unary operator.
    pub(super) fn check_ambiguous_operand(&mut self) {
        let (start, end) = self.last_token;
        let (sign, after) = (self.peek(), self.at(1));
        let is_ambiguous = match sign {
            b'+' | b'-' => after != sign && after != b'>' && (input::is_space(after) || self.input.position == end),
            b'/' => after != b'/',
            b'<' => {
                after != b'<'
                    && !self.input.bytes[self.input.position..self.input.line_end(self.input.position)].contains(&b'>')
            }
            _ => false,
        };
        if is_ambiguous && !(sign == b'-' && self.is_file_test()) {
            let end = self.run_end(end, |byte| input::is_word_byte(byte) || byte == b'-');
            let name = self.source_text(self.input.bytes[start..end].to_vec()).to_unicode();
            self.warn_by_default(
                Category::Ambiguous,
                &format!("Warning: Use of \"{name}\" without parentheses is ambiguous"),
            );
        }
    }

    /// Warns of `$x %hash`, where the sigil has been taken for an operator and the name for a bareword.
    pub(super) fn check_sigil_as_operator(&mut self, name: &str) {
        let sign = self.byte(self.token_before);
        if matches!(sign, b'*' | b'%' | b'&') && self.token_before + 1 == self.last_token.0 {
            let sign = char::from(sign);
            self.warn_by_default(Category::Ambiguous, &format!("Operator or semicolon missing before {sign}{name}"));
            self.warn_by_default(Category::Ambiguous, &format!("Ambiguous use of {sign} resolved as operator {sign}"));
        }
    }

    /// Looks at the text of the operator that has just been read.
    pub(super) fn check_operator_text(&mut self) {
        let (start, end) = self.last_token;
        match self.input.bytes[start..end] {
            [b'&'] if self.byte(start.wrapping_sub(1)) == b'\n' && self.starts_identifier(end) => {
                let line = self.line().saturating_sub(1);
                self.warn_at(Category::Semicolon, "Semicolon seems to be missing", line);
            }
            [b'!', b'='] if self.byte(end) == b'~' => {
                let next = self.run_end(end + 1, input::is_space);
                let is_match = match self.input.bytes[next..] {
                    [b'm' | b's' | b'y', after, ..] | [b't', b'r', after, ..] => !input::is_word_byte(after),
                    _ => matches!(self.byte(next), b'/' | b'?' | b'"' | b'\''),
                };
                if is_match {
                    self.warn(Category::Syntax, "!=~ should be !~");
                }
            }
            _ => {}
        }
    }

    /// Warns of `open FILE || die`, just after `open`.
    pub(super) fn check_open_precedence(&mut self) {
        let Some(next) = self.next_word() else { return };
        let after = self.run_end(next.end, input::is_space);
        if next.keyword == Keyword::None && b"|&*+-=!?:.".contains(&self.byte(after)) && self.byte(after + 1) != b'>' {
            let name = self.name(next.word);
            self.warn_by_default(
                Category::Precedence,
                &format!("Precedence problem: open {name} should be open({name})"),
            );
        }
    }

    /// Warns of `$grid[1, 2]` and `$SIG{INT} = handler`, at the bracket after the variable that begins at `start`.
    pub(super) fn check_subscript_text(&mut self, start: usize) {
        let open = self.input.position;
        if self.at(0) == b'[' {
            let comma = self.run_end(open + 1, |byte| input::is_word_byte(byte) || matches!(byte, b' ' | b'$'));
            let is_call = self.word_at(self.blanks_end(open + 1)).is_some_and(|first| first.keyword != Keyword::None);
            if self.byte(comma) == b',' && !is_call {
                let end = (self.run_end(comma, |byte| byte != b']') + 1).min(self.input.bytes.len());
                let text = self.source_text(self.input.bytes[start..end].to_vec()).to_unicode();
                self.warn(Category::Syntax, &format!("Multidimensional syntax {text} not supported"));
            }
        } else if &self.input.bytes[start..open] == b"$SIG" {
            let equals = self.blanks_end(self.run_end(open, |byte| byte != b'}' && byte != b'\n') + 1);
            if self.byte(equals) == b'='
                && let Some(next) = self.word_at(self.blanks_end(equals + 1))
                && self.byte(self.blanks_end(next.end)) == b';'
                && self.find_sub(next.word).is_some()
            {
                self.warn(Category::Syntax, &format!("You need to quote \"{}\"", self.name(next.word)));
            }
        }
    }

    /// Warns of `${time}`, and with a `bracket` of `${time[0]}`.
    pub(super) fn check_braced_name(&mut self, start: usize, sigil: u8, word: Word, bracket: Option<u8>) {
        if !self.outer_inputs.is_empty() || !self.warns(Category::Ambiguous) {
            return;
        }
        let is_keyword = self.keyword_of(word) != Keyword::None && self.words[word].name.len() > 1;
        if is_keyword || bracket.is_none() && self.find_sub(word).is_some() {
            let subscript = bracket.map_or("", |bracket| if bracket == b'[' { "[...]" } else { "{...}" });
            let (sigil, name) = (char::from(sigil), format!("{}{subscript}", self.name(word)));
            let line = self.input.line_at(start);
            self.warn_at(
                Category::Ambiguous,
                &format!("Ambiguous use of {sigil}{{{name}}} resolved to {sigil}{name}"),
                line,
            );
        }
    }

    /// Warns of what is pointless in scalar context.
    pub(super) fn check_scalar_use(&mut self, id: NodeId) {
        let id = self.unwrapped(id);
        match self.kind(id) {
            Kind::Sort { .. } => self.warn(Category::Scalar, "Useless use of sort in scalar context"),
            Kind::Slice { pairs: true, .. } if let Some(element) = self.lone_element(id, Context::Scalar) => {
                self.warn(Category::Syntax, &format!("%{element} in scalar context better written as ${element}"));
            }
            _ => {}
        }
    }

    /// The one element that a slice of a named variable has, without its sigil.
    pub(super) fn lone_element(&self, slice: NodeId, context: Context) -> Option<String> {
        let Kind::Slice { container, keys, .. } = *self.kind(slice) else { return None };
        let key = match self.kind(keys) {
            Kind::Integer(index) => index.to_string(),
            Kind::String(text) => format!("\"{}\"", text.to_unicode()),
            Kind::List(keys) if context == Context::Scalar && keys.len() > 1 => "...".into(),
            Kind::Binary(Repeat, ..) => return None,
            Kind::Unary(..) | Kind::Binary(..) | Kind::Interpolation(_) | Kind::LastIndex(_) => "...".into(),
            _ if self.is_element(keys) || self.sigil_of(keys) == Some(Sigil::Scalar) => "...".into(),
            _ => return None,
        };
        let variable = self.variable_text(container)?;
        let name = &variable[1..];
        Some(if variable.starts_with('@') { format!("{name}[{key}]") } else { format!("{name}{{{key}}}") })
    }

    /// Warns of `$[ < 5`, which should be about `$]`.
    pub(super) fn check_version_comparison(&mut self, op: crate::tree::BinaryOp, left: NodeId, right: NodeId) {
        let is_base = |id| self.global_name(id, Sigil::Scalar) == Some("main::[");
        if matches!(op, Less | Greater | LessEqual | GreaterEqual)
            && (is_base(left) && self.is_constant(right, 0) || is_base(right) && self.is_constant(left, 0))
        {
            self.warn(Category::Syntax, &format!("$[ used in {} (did you mean $] ?)", op.description));
        }
    }

    /// Warns of a first argument that the function will not take as it looks.
    pub(super) fn check_first_argument(&mut self, function: Builtin, first: NodeId) {
        match (function, self.kind(first)) {
            (Builtin::Join, Kind::Match { pattern, .. }) if self.is_unbound(first) => {
                let text = match pattern.parts[..] {
                    [only] if let Kind::String(text) = self.kind(only) => text.to_unicode(),
                    _ => "STRING".into(),
                };
                self.warn(Category::Syntax, &format!("/{text}/ should probably be written as \"{text}\""));
            }
            (Builtin::Stat | Builtin::Lstat, _) if self.sigil_of(first) == Some(Sigil::Array) => {
                let advice =
                    self.variable_text(first).map(|array| format!(" (did you want stat ${}[0]?)", &array[1..]));
                self.warn(
                    Category::Syntax,
                    &format!("Array passed to stat will be coerced to a scalar{}", advice.unwrap_or_default()),
                );
            }
            (Builtin::Each, &Kind::Deref(sigil, inner))
                if matches!(self.kind(self.last_value(inner)), Kind::AnonymousArray(_) | Kind::AnonymousHash(_)) =>
            {
                let kind = if sigil == Sigil::Array { "array" } else { "hash" };
                self.warn(Category::Syntax, &format!("each on anonymous {kind} will always start from the beginning"));
            }
            _ => {}
        }
    }

    /// The last statement of a `do` block, or any other node itself.
    fn last_value(&self, id: NodeId) -> NodeId {
        let Kind::Do(block) = *self.kind(id) else { return id };
        let Kind::Block(statements) = self.kind(block) else { return id };
        statements.last().and_then(|last| last.node).unwrap_or(id)
    }

    /// Warns of a `sort` block that compares a lexical `$a` or `$b`, which `sort` does not set.
    pub(super) fn check_sort_block(&mut self, block: NodeId) {
        let Kind::Closure(sub) = self.kind(block) else { return };
        let sub = sub.clone();
        let Kind::Block(statements) = &sub.node(sub.body).kind else { return };
        let last = statements.last().and_then(|last| last.node).map(|last| &sub.node(last).kind);
        let Some(&Kind::Binary(Compare | StringCompare, left, right)) = last else { return };
        for operand in [left, right] {
            if let Kind::Lexical(index) = sub.node(operand).kind
                && let name @ ("$a" | "$b") = &*sub.variable(index).name
            {
                let id = sub.variable(index).id;
                let is_state = self
                    .functions()
                    .flat_map(|function| &function.variables)
                    .any(|own| own.id == id && own.origin == Origin::State);
                let declarator = if is_state { "state" } else { "my" };
                self.warn_late(
                    Category::Syntax,
                    format!("\"{declarator} {name}\" used in sort comparison"),
                    sub.span.start,
                );
            }
        }
    }

    /// Refuses a constant key that the `%FIELDS` of the variable's declared class does not have.
    pub(super) fn check_field(&mut self, element: NodeId) -> Parse<()> {
        let (Kind::HashElement { hash, key: keys } | Kind::Slice { container: hash, keys, .. }) = *self.kind(element)
        else {
            return Ok(());
        };
        let Kind::Deref(Sigil::Hash, object) = *self.kind(hash) else { return Ok(()) };
        let Some((variable, class)) = self.declared_class(object) else { return Ok(()) };
        let keys = if let Kind::List(keys) = self.kind(keys) { keys.clone() } else { vec![keys] };
        for key in keys {
            if let Kind::String(key) = self.kind(key)
                && let key = key.to_unicode()
                && self.host.lacks_field(&class, &key)
            {
                return self.fatal(&format!("No such class field \"{key}\" in variable {variable} of type {class}"));
            }
        }
        Ok(())
    }

    /// The name and class of a variable that was declared as `my Class $name`.
    pub(super) fn declared_class(&self, id: NodeId) -> Option<(Name, Name)> {
        let (Kind::Lexical(index) | Kind::Declare(index)) = *self.kind(id) else { return None };
        let variable = &self.function.variables[index.0 as usize];
        let (_, class) = self.classes.iter().rfind(|(ids, _)| ids.contains(&variable.id.0))?;
        Some((variable.name.clone(), class.clone()))
    }
}
