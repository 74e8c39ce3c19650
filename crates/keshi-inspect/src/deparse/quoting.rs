//! Strings that interpolate, patterns and `tr`.

use super::*;
use crate::quote;
use keshi_vm::text_to_str;

const CASE_ESCAPES: [(Builtin, &str, &str); 6] = [
    (Builtin::Lc, "\\L", "\\E"),
    (Builtin::Uc, "\\U", "\\E"),
    (Builtin::Fc, "\\F", "\\E"),
    (Builtin::Quotemeta, "\\Q", "\\E"),
    (Builtin::Lcfirst, "\\l", ""),
    (Builtin::Ucfirst, "\\u", ""),
];

/// A pattern's own text, in which only what lies beyond ASCII needs a new spelling.
fn pattern_text(text: &Text) -> String {
    let (mut out, mut is_escaped) = (String::new(), false);
    for code in quote::codes(&text_to_str(text)) {
        match code {
            10 => out.push(RAW_NEWLINE),
            0x20..0x7f | 9 => out.push(char::from(code as u8)),
            _ => {
                out.truncate(out.len() - usize::from(is_escaped));
                out += &if code < 0x100 && !text.utf8 { format!("\\{code:03o}") } else { format!("\\x{{{code:x}}}") };
            }
        }
        is_escaped = code == 0x5c && !is_escaped;
    }
    out
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Puts delimiters around one or two texts. The last resort is a control character, which is escaped inside them.
fn quoted(operator: &str, usual: char, texts: &[&str]) -> String {
    let (open, close) = literals::delimiters(usual, texts).unwrap_or(('\x02', '\x02'));
    let between = if open == close { open.to_string() } else { format!("{close}{open}") };
    let is_bare = open == usual && matches!(operator, "m" | "qq" | "qx");
    format!("{}{open}{}{close}", if is_bare { "" } else { operator }, texts.join(&between))
}

/// What a piece is a part of.
#[derive(Clone, Copy, PartialEq)]
enum Inside {
    String,
    Pattern,
}

impl Writer<'_, '_> {
    /// The inside of a string or a pattern.
    fn pieces(&mut self, parts: &[NodeId], inside: Inside) -> String {
        let mut pieces: Vec<String> = parts.iter().map(|&part| self.piece(part, inside)).collect();
        for position in 1..parts.len() {
            let (part, [piece, next]) = (parts[position - 1], &mut pieces[position - 1..=position]) else { continue };
            let subscripts =
                next.starts_with(['[', '{']) || ["->[", "->{", "->@", "->$"].iter().any(|it| next.starts_with(it));
            let extends_name = next.starts_with(|first| is_word(first) || first == '\'') || next.starts_with(':');
            let is_name = |node| matches!(self.at(node), Kind::Lexical(_) | Kind::Global(..));
            let array = self.joined_array(part);
            if !piece.starts_with(['$', '@']) || matches!(self.at(part), Kind::String(_)) {
                continue;
            }
            if is_name(array.unwrap_or(part)) && !piece.ends_with('}') {
                if subscripts || extends_name || piece == "$$" {
                    *piece = format!("{}{{{}}}", &piece[..1], &piece[1..]);
                }
            } else if subscripts && inside == Inside::String {
                next.insert(0, '\\');
            } else if subscripts
                || extends_name && piece.ends_with(is_word) && (!next.starts_with(':') || next.starts_with("::"))
            {
                *piece = if array.is_some() { format!("@{{[{piece}]}}") } else { format!("${{\\{piece}}}") };
                if subscripts {
                    piece.push_str("\\Q\\E");
                }
            }
        }
        pieces.concat()
    }

    fn piece(&mut self, part: NodeId, inside: Inside) -> String {
        if let Some(array) = self.joined_array(part) {
            return self.expression(array, level::STRING);
        }
        match self.at(part) {
            Kind::String(text) if inside == Inside::Pattern => pattern_text(text),
            Kind::String(text) => literals::escaped(&text_to_str(text)),
            Kind::Constant(_) => self.out.verbatim(self.span(part)).unwrap_or_default(),
            Kind::Interpolation(parts) => self.pieces(parts, inside),
            Kind::Builtin(function, arguments) if let Some(case) = CASE_ESCAPES.iter().find(|it| it.0 == *function) => {
                [case.1, &self.pieces(arguments, inside), case.2].concat()
            }
            _ => match self.expression(part, level::STRING) {
                text if text.starts_with('$')
                    && (!text.starts_with("${^") || text.find('}') == Some(text.len() - 1)) =>
                {
                    text
                }
                text => format!("${{\\scalar({text})}}"),
            },
        }
    }

    pub(super) fn interpolation(&mut self, parts: &[NodeId], level: Level) -> String {
        let is_function = matches!(parts, &[only] if matches!(self.at(only), Kind::Builtin(..)));
        let is_plain_call = match *parts {
            [only] if let Kind::Builtin(_, arguments) = self.at(only) => {
                arguments.len() == 1 && self.is_simple_scalar(arguments[0])
            }
            _ => false,
        };
        if !self.out.options.expands_strings && !is_plain_call || parts.len() == 1 && !is_function {
            return quoted("qq", '"', &[&self.pieces(parts, Inside::String)]);
        }
        let texts: Vec<String> =
            parts.iter().map(|&part| self.expression(part, if is_function { level } else { level::ADD })).collect();
        if is_function { texts.concat() } else { self.grouped(texts.join(" . "), level, level::ADD) }
    }

    /// `qx`, if the command is a string.
    pub(super) fn command(&mut self, node: NodeId) -> Option<String> {
        matches!(self.at(node), Kind::String(_) | Kind::Interpolation(_))
            .then(|| quoted("qx", '`', &[&self.piece(node, Inside::String)]))
    }

    /// The operator with its pattern, any replacement, and its modifiers.
    pub(super) fn pattern(&mut self, operator: &str, pattern: &Pattern, replacement: Option<NodeId>) -> String {
        let mut texts = vec![self.pieces(&pattern.parts, Inside::Pattern)];
        let mut modifiers = String::new();
        if let Some(mut node) = replacement {
            while let &Kind::EvalString { code, .. } = self.at(node) {
                node = code;
                modifiers.push('e');
            }
            texts.push(match *self.at(node) {
                Kind::Do(block) => {
                    modifiers.push('e');
                    self.statements(block)
                }
                _ => self.piece(node, Inside::String),
            });
        }
        let written = |letter| pattern.modifiers.chars().filter(move |&given| given == letter);
        modifiers.extend("rcgimosxpnadlu".chars().flat_map(written));
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let is_raw =
            matches!(pattern.parts[..], [only] if self.follows_apostrophe(only)) && texts[0].contains(['$', '@']);
        match (pattern.modifiers.contains('?'), is_raw, &texts[..]) {
            (true, _, [text]) => format!("m?{text}?{modifiers}"),
            (_, true, [text]) => format!("{operator}'{text}'{modifiers}"),
            (_, true, [text, _]) if let Some(Kind::String(plain)) = replacement.map(|node| self.at(node)) => {
                format!("s'{text}'{}'{modifiers}", plain.to_unicode().replace('\\', "\\\\").replace('\'', "\\'"))
            }
            _ => quoted(operator, '/', &texts) + &modifiers,
        }
    }

    fn follows_apostrophe(&self, node: NodeId) -> bool {
        let start = self.span(node).start;
        self.out.verbatim(Span { start: start.saturating_sub(1), end: start }).is_some_and(|before| before == "'")
    }

    /// The right side of `=~`, or the first argument of `split`.
    pub(super) fn match_operand(&mut self, pattern: &Pattern, level: Level) -> String {
        match pattern.parts[..] {
            [only] if pattern.is_expression && (level == level::COMMA || !self.is_simple_scalar(only)) => {
                self.expression(only, level)
            }
            _ => self.pattern("m", pattern, None),
        }
    }

    pub(super) fn bound(&mut self, target: NodeId, level: Level, operator: impl FnOnce(&mut Self) -> String) -> String {
        if self.is_unbound(target) {
            return operator(self);
        }
        let text = self.expression(target, level::BIND) + " =~ " + &operator(self);
        self.grouped(text, level, level::BIND)
    }
}

pub(super) fn transliteration(table: &Transliteration) -> String {
    let character = |code: u32| match quote::printable(code.into()) {
        Some(special @ ('\\' | '-' | '/')) => format!("\\{special}"),
        Some(plain) => plain.into(),
        None => literals::escaped(&Str::from_char(code)),
    };
    let range = |&(first, last): &(u32, u32)| {
        if first == last { character(first) } else { format!("{}-{}", character(first), character(last)) }
    };
    let [from, to] = [&table.from, &table.to].map(|ranges| ranges.iter().map(range).collect::<String>());
    let flags = [(table.complement, 'c'), (table.delete, 'd'), (table.squeeze, 's'), (table.returns_copy, 'r')];
    format!("tr/{from}/{to}/{}", flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect::<String>())
}
