//! The insides of double-quoted strings and patterns: variables, case changes and code blocks.

use super::input::{is_space, is_word_byte};
use super::quote::Quoted;
use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// Not inside quotes, or inside a subscript or block there.
    Code,
    String,
    /// The second part of `s///`.
    Replacement,
    Pattern {
        is_extended: bool,
        /// Delimited by apostrophes, so that only code blocks are special.
        is_raw: bool,
    },
}

/// The parts of a string so far.
#[derive(Default)]
pub(super) struct Pieces {
    pub parts: Vec<NodeId>,
    pub code_blocks: Vec<NodeId>,
    text: Text,
    text_start: usize,
    /// The letter of each open `\U` or the like, and the first part that it applies to.
    cases: Vec<(u8, usize)>,
    in_class: bool,
    /// Between double quotes in a Perl 6 pattern.
    in_quotes: bool,
}

impl Parser<'_> {
    pub(super) fn interpolated(&mut self, quoted: Quoted, quoting: Quoting, mark: Mark) -> Parse {
        if memchr::memchr3(b'\\', b'$', b'@', &quoted.bytes).is_none() {
            let source = self.has_hint(hint::OVERLOAD_STRING).then(|| quoted.bytes.clone());
            let usage = if quoting == Quoting::Replacement { "s" } else { "qq" };
            return self.literal(self.source_text(quoted.bytes), source, "q", usage, mark);
        }
        let parts = self.pieces(quoted, quoting)?.parts;
        Ok(self.joined(parts, mark))
    }

    fn joined(&mut self, parts: Vec<NodeId>, mark: Mark) -> NodeId {
        match parts[..] {
            [] => self.string("", mark),
            [only] if matches!(self.kind(only), Kind::String(_) | Kind::Constant(_)) => {
                let span = self.span_from(mark);
                let node = &mut self.function.nodes[only.0 as usize];
                (node.span, node.line) = (span, mark.line);
                only
            }
            _ => self.node(Kind::Interpolation(parts), mark),
        }
    }

    pub(super) fn pieces(&mut self, quoted: Quoted, quoting: Quoting) -> Parse<Pieces> {
        let line = self.statement_line;
        let was_in_pattern = std::mem::replace(&mut self.is_in_pattern, matches!(quoting, Quoting::Pattern { .. }));
        let pieces = self.within(quoted.into_input(), |parser| {
            let mut pieces = Pieces::default();
            while !parser.is_at_end() {
                parser.piece(&mut pieces, quoting)?;
            }
            parser.flush_text(&mut pieces, quoting)?;
            while !pieces.cases.is_empty() {
                parser.close_case(&mut pieces);
            }
            Ok(pieces)
        });
        (self.statement_line, self.is_in_pattern) = (line, was_in_pattern);
        pieces
    }

    fn piece(&mut self, pieces: &mut Pieces, quoting: Quoting) -> Parse<()> {
        let (is_pattern, is_extended, is_raw) = match quoting {
            Quoting::Pattern { is_extended, is_raw } => (true, is_extended, is_raw),
            _ => (false, false, false),
        };
        let (start, next) = (self.input.position, self.at(1));
        let mut end = start + 1;
        match self.at(0) {
            b'\\' if !is_raw && b"LUQFEul".contains(&next) => {
                self.flush_text(pieces, quoting)?;
                self.change_case(pieces)?;
                pieces.text_start = self.input.position;
                return Ok(());
            }
            _ if is_pattern && self.site.pragmas.has_perl6_patterns => match self.perl6_text_end(pieces) {
                Some(text_end) => end = text_end.min(self.input.bytes.len()),
                None if is_raw => {}
                None => return self.variable_piece(pieces, quoting),
            },
            b'\\' if is_pattern => return self.pattern_escape(&mut pieces.text, is_raw),
            b'$' if is_pattern && !is_raw && next == b'\\' => {
                self.warn(Category::Ambiguous, "Possible unintended interpolation of $\\ in regex");
                return self.variable_piece(pieces, quoting);
            }
            b'\\' if quoting == Quoting::Replacement && matches!(next, b'1'..=b'9') && !self.at(2).is_ascii_digit() => {
                self.warn(Category::Syntax, &format!("\\{0} better written as ${0}", char::from(next)));
                self.input.bytes[start] = b'$';
                return Ok(());
            }
            b'\\' => {
                self.input.position += 1;
                return self.escape(&mut pieces.text);
            }
            b'$' | b'@' if !is_raw && self.starts_interpolation(is_pattern)? => {
                return self.variable_piece(pieces, quoting);
            }
            b'[' if is_pattern => pieces.in_class = true,
            b']' => pieces.in_class = false,
            b'#' if is_extended && !pieces.in_class => end = self.input.line_end(start),
            b'(' if is_pattern && !pieces.in_class => {
                if self.looking_at("(?#") {
                    end = self.run_end(start, |byte| byte != b')');
                } else if pieces.cases.is_empty()
                    && let Some(opening) = ["(?{", "(??{", "(*{"].into_iter().find(|opening| self.looking_at(opening))
                {
                    // The text of code is no constant for `overload::constant` to see.
                    let stands_apart = self.has_hint(hint::OVERLOAD_PATTERN);
                    if stands_apart {
                        self.flush_text(pieces, quoting)?;
                    }
                    self.input.position += opening.len() - 1;
                    pieces.code_blocks.push(self.block_closure()?);
                    if self.at(0) != b')' {
                        return self.fatal("Sequence (?{...}) not terminated with ')'");
                    } else if stands_apart {
                        self.input.position += 1;
                        let text = self.source_text(self.input.bytes[start..self.input.position].to_vec());
                        let mark = self.mark_here();
                        pieces.parts.push(self.node(Kind::String(text), mark));
                        pieces.text_start = self.input.position;
                        return Ok(());
                    }
                    end = std::mem::replace(&mut self.input.position, start);
                }
            }
            _ => end = self.run_end(end, |byte| !matches!(byte, b'\\' | b'$' | b'@' | b'[' | b']' | b'#' | b'(')),
        }
        // The body of a here-document that began in this string is no part of it.
        let (newline, resumption) = self.input.skip;
        let is_cut = (start..end).contains(&newline) && self.byte(start) != b'(';
        let bytes = &self.input.bytes[start..if is_cut { newline + 1 } else { end }];
        if bytes.is_ascii() {
            pieces.text.bytes.extend_from_slice(bytes);
        } else {
            pieces.text.append(&self.source_text(bytes.to_vec()));
        }
        self.input.position = if is_cut { resumption } else { end };
        Ok(())
    }

    fn variable_piece(&mut self, pieces: &mut Pieces, quoting: Quoting) -> Parse<()> {
        self.flush_text(pieces, quoting)?;
        let part = self.interpolated_term(quoting)?;
        pieces.parts.push(part);
        pieces.text_start = self.input.position;
        Ok(())
    }

    /// Where the text at the cursor ends in a Perl 6 pattern, or `None` at a variable. Only one with a name is
    /// interpolated, and none in single quotes or a comment.
    fn perl6_text_end(&self, pieces: &mut Pieces) -> Option<usize> {
        let (start, is_plain) = (self.input.position, !pieces.in_class && !pieces.in_quotes);
        let starts_variable = |at: usize| self.starts_identifier(at) || self.byte(at) == b'{';
        let wide_end = |from| self.run_end(from, |byte| !byte.is_ascii());
        match self.rest() {
            [b'$' | b'@', b'$', ..] if starts_variable(start + 2) => return None,
            [b'$' | b'@', ..] if starts_variable(start + 1) => return None,
            [b'\\', next, ..] if next.is_ascii() => return Some(start + 2),
            [b'#', b'`', b'(', ..] if is_plain => return Some(self.run_end(start, |byte| byte != b')')),
            [b'#', ..] if is_plain => return Some(self.input.line_end(start)),
            [b'\'', ..] if is_plain => {
                let mut end = start + 1;
                while end < self.input.bytes.len() && self.byte(end) != b'\'' {
                    end += 1 + usize::from(self.byte(end) == b'\\');
                }
                return Some(end + 1);
            }
            [b'"', ..] if !pieces.in_class => pieces.in_quotes ^= true,
            [b'[', ..] if is_plain => {
                // The bracket is a class's if the last `<` opened one and is still open.
                let before = &self.input.bytes[..start];
                let angle = memchr::memrchr2(b'<', b'>', before).map_or(&[][..], |at| &self.input.bytes[at..]);
                let opening = angle.strip_prefix(b"<?").or(angle.strip_prefix(b"<!")).or(angle.strip_prefix(b"<"));
                pieces.in_class = matches!(opening, Some([b'[' | b'+' | b'-' | b':', ..]));
            }
            [b']', ..] => pieces.in_class = false,
            _ => {}
        }
        Some(wide_end(start + 1))
    }

    /// Escapes are left for the pattern's compiler, but names are looked up here, where `use charnames` is known.
    fn pattern_escape(&mut self, text: &mut Text, is_raw: bool) -> Parse<()> {
        let is_named = !is_raw
            && self.looking_at("\\N{")
            && !self.looking_at("\\N{U+")
            && !self.is_quantifier(self.input.position + 2);
        if is_named {
            self.input.position += 2;
            let codes: Vec<String> = self.named_characters()?.iter().map(|code| format!("{code:02X}")).collect();
            let name = if codes.is_empty() { "_".into() } else { format!("U+{}", codes.join(".")) };
            text.bytes.extend(format!("\\N{{{name}}}").bytes());
            return Ok(());
        }
        let length = if self.at(1) == b'c' && self.at(2) != b'$' { 3 } else { 2 };
        for _ in 0..length {
            if !self.is_at_end() {
                self.copy_character(text);
            }
        }
        Ok(())
    }

    fn flush_text(&mut self, pieces: &mut Pieces, quoting: Quoting) -> Parse<()> {
        if pieces.text.bytes.is_empty() {
            return Ok(());
        }
        let (overload, key, usage) = match quoting {
            Quoting::Pattern { is_raw, .. } => (hint::OVERLOAD_PATTERN, "qr", if is_raw { "q" } else { "qq" }),
            Quoting::Replacement => (hint::OVERLOAD_STRING, "q", "s"),
            _ => (hint::OVERLOAD_STRING, "q", "qq"),
        };
        let start = pieces.text_start;
        let source = self.has_hint(overload).then(|| self.input.bytes[start..self.input.position].to_vec());
        let mark = Mark { offset: self.input.base + start as u32, line: self.input.line_at(start) };
        self.finish_token(TokenKind::Quote, start);
        let part = self.literal(std::mem::take(&mut pieces.text), source, key, usage, mark)?;
        pieces.parts.push(part);
        Ok(())
    }

    fn change_case(&mut self, pieces: &mut Pieces) -> Parse<()> {
        let start = self.input.position;
        if self.looking_at("\\L\\u") || self.looking_at("\\U\\l") {
            self.input.bytes.swap(start + 1, start + 3);
        }
        let letter = self.at(1);
        self.input.position += 2;
        if letter == b'E' {
            if pieces.cases.is_empty() {
                self.warn(Category::Misc, "Useless use of \\E");
            }
            while self.close_case(pieces).is_some_and(|closed| closed.is_ascii_lowercase()) {}
        } else if self.looking_at("\\E") {
            self.input.position += 2;
        } else {
            while b"LUF".contains(&letter) && pieces.cases.iter().any(|case| b"LUF".contains(&case.0)) {
                if pieces.cases.last().is_some_and(|case| case.1 == pieces.parts.len()) {
                    self.error_near("syntax error", (start.saturating_sub(2), start), start, start + 2);
                    return self.abort();
                }
                self.close_case(pieces);
            }
            pieces.cases.push((letter, pieces.parts.len()));
        }
        Ok(())
    }

    fn close_case(&mut self, pieces: &mut Pieces) -> Option<u8> {
        let (letter, first) = pieces.cases.pop()?;
        let function = match letter {
            b'L' => Builtin::Lc,
            b'U' => Builtin::Uc,
            b'F' => Builtin::Fc,
            b'l' => Builtin::Lcfirst,
            b'u' => Builtin::Ucfirst,
            _ => Builtin::Quotemeta,
        };
        let parts = pieces.parts.split_off(first);
        let mark = parts.first().map(|&part| self.mark_of(part)).unwrap_or_else(|| self.mark_here());
        let operand = if let [only] = parts[..] { only } else { self.joined(parts, mark) };
        pieces.parts.push(self.call_builtin(function, vec![operand], mark));
        Some(letter)
    }

    fn starts_interpolation(&mut self, is_pattern: bool) -> Parse<bool> {
        let (position, next) = (self.input.position + 1, self.at(1));
        if self.at(0) == b'@' {
            return Ok(self.starts_name(position)
                || matches!(next, b'{' | b'$' | b'0'..=b'9')
                || !is_pattern && matches!(next, b'+' | b'-'));
        }
        if !is_pattern && self.run_end(position, is_space) >= self.input.bytes.len() {
            return self.string_error("Final $ should be \\$ or $name");
        }
        Ok(match next {
            b'(' | b')' | b'|' => !is_pattern,
            _ if is_space(next) => !is_pattern,
            _ => next.is_ascii_graphic() || next > 0xa0 && next != 0xad,
        })
    }

    fn interpolated_term(&mut self, quoting: Quoting) -> Parse {
        let mark = self.mark_here();
        let term = self.variable(quoting)?;
        if self.sigil_of(term) != Some(Sigil::Array) && !matches!(self.kind(term), Kind::Slice { .. }) {
            return Ok(term);
        }
        let separator = self.named_global(Sigil::Scalar, "\"", mark);
        Ok(self.call_builtin(Builtin::Join, vec![separator, term], mark))
    }

    /// Whether the text at the cursor is a subscript of the variable before it.
    pub(super) fn continues_variable(&self, quoting: Quoting) -> bool {
        let is_pattern = matches!(quoting, Quoting::Pattern { .. });
        match self.rest() {
            [b'-', b'>', b'[' | b'{', ..] => true,
            [b'-', b'>', b'$', b'*', ..]
            | [b'-', b'>', b'$', b'#', b'*', ..]
            | [b'-', b'>', b'@', b'*' | b'[' | b'{', ..] => self.has(Feature::PostfixInStrings),
            // Only the first subscript of a name can be mistaken for a quantifier or a class.
            [b'{' | b'[', ..] if matches!(self.byte(self.input.position.wrapping_sub(1)), b']' | b'}') => true,
            [b'{', ..] => !is_pattern || !self.is_quantifier(self.input.position),
            [b'[', inside @ ..] => !is_pattern || is_index(inside),
            _ => false,
        }
    }

    fn is_quantifier(&self, open: usize) -> bool {
        let end = self.run_end(open + 1, |byte| byte.is_ascii_digit() || matches!(byte, b',' | b' ' | b'\t'));
        let inside = self.input.bytes.get(open + 1..end).unwrap_or_default();
        self.byte(end) == b'}'
            && inside.iter().any(u8::is_ascii_digit)
            && inside.iter().filter(|&&byte| byte == b',').count() < 2
    }
}

/// Guesses whether what follows `$name[` in a pattern is an index, and not a character class.
fn is_index(text: &[u8]) -> bool {
    let Some(inside) = memchr::memchr(b']', text).map(|end| &text[..end]) else { return !text.starts_with(b"^") };
    let first_word = &inside[..inside.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    let is_variable = |pair: &[u8]| {
        matches!(*pair, [b'$' | b'@', name] if is_word_byte(name)) || matches!(pair, b"$#" | b"$$" | b"${")
    };
    let is_range = |three: &[u8]| {
        matches!(
            three,
            [b'a', b'-', b'b'..=b'z'] | [b'A', b'-', b'B'..=b'Z'] | [b'0' | b'1', b'-', b'2'..=b'9'] | [b' ', b'-', _]
        )
    };
    match inside {
        [b'-', b'1'..=b'6' | b'8', b'0' | b'1'] => true,
        [b'^', ..] => false,
        [b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9'] | [b'-', b'0'..=b'6' | b'8'] => true,
        _ if first_word.len() > 1 && str::from_utf8(first_word).is_ok_and(is_keyword) => true,
        _ => inside.windows(2).any(is_variable) && !inside.contains(&b'\\') && !inside.windows(3).any(is_range),
    }
}
