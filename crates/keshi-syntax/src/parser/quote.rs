//! Quote-like operators: finding their ends, and those that need no more than that. See perlop, "Gory details".

use super::interpolate::Quoting;
use super::*;
use crate::host::{Literal, MissingHandler};

/// The text between delimiters.
pub(super) struct Quoted {
    pub bytes: Vec<u8>,
    pub mark: Mark,
    /// The first byte of the opening delimiter.
    pub open: u8,
    pub is_bracketed: bool,
}

impl Quoted {
    pub(crate) fn into_input(self) -> Input {
        Input::new(self.bytes, self.mark.offset, self.mark.line)
    }
}

pub(super) fn closer_of(open: u8) -> u8 {
    match open {
        b'(' => b')',
        b'[' | b'{' | b'<' => open + 2,
        _ => open,
    }
}

/// The mirror image of a bracket beyond ASCII, under the `extra_paired_delimiters` feature.
fn wide_closer_of(open: char) -> Option<char> {
    let code = u32::from(open);
    let next = char::from_u32(code + 1);
    match code {
        0xab => Some('»'),
        0xbb => Some('«'),
        0x2018 | 0x201c | 0x2039 | 0x2045 | 0x207d | 0x208d | 0x2329 | 0xff08 | 0xff5f | 0xff62 => next,
        0x2019 | 0x201d | 0x203a => char::from_u32(code - 1),
        0xff1c | 0xff3b | 0xff5b => char::from_u32(code + 2),
        0x2308..=0x230b | 0x2768..=0x2775 | 0x27e6..=0x27ef | 0x2e22..=0x2e29 | 0x3008..=0x3011 | 0x3014..=0x301b => {
            next.filter(|_| code % 2 == 0)
        }
        0x2983..=0x298c | 0x2991..=0x2998 => next.filter(|_| code % 2 == 1),
        _ => None,
    }
}

/// What stands between a pair of delimiters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contents {
    String,
    Pattern,
}

impl Parser<'_> {
    /// Moves to the opening delimiter. Only after white space does `#` start a comment.
    pub(super) fn find_delimiter(&mut self) {
        if input::is_space(self.at(0)) || self.is_at_end() {
            self.peek();
        }
    }

    /// Reads from the opening delimiter at the cursor to past its partner. A backslash before a delimiter is
    /// dropped, unless the contents are a pattern and the delimiters are brackets.
    pub(super) fn delimited(&mut self, contents: Contents) -> Option<Quoted> {
        if self.is_at_end() {
            return None;
        }
        // Most strings end on their line, with no backslash before that.
        if let [quote @ (b'"' | b'\'' | b'/'), rest @ ..] = self.rest()
            && let Some(length) = memchr::memchr3(*quote, b'\\', b'\n', rest).filter(|&length| rest[length] == *quote)
        {
            let (open, bytes) = (*quote, rest[..length].to_vec());
            self.input.position += 1;
            let mark = self.mark_here();
            self.input.position += length + 1;
            self.long_string = None;
            return Some(Quoted { bytes, mark, open, is_bracketed: false });
        }
        let (mut open, mut close) = ([self.at(0); 13], [closer_of(self.at(0)); 13]);
        let mut width = 1;
        if let (0xab | 0xbb, false) = (open[0], self.is_utf8()) {
            if self.pairs_delimiter(char::from(open[0])) {
                close[0] ^= 0x10;
            }
        } else if let Some((_, length @ 2..)) = encoding::decode(self.rest()).filter(|_| self.is_utf8()) {
            width = length;
            open[..width].copy_from_slice(&self.rest()[..width]);
            close = open;
            if let Some(character) = self.wide_character(self.input.position)
                && let Some(partner) = wide_closer_of(character).filter(|_| self.pairs_delimiter(character))
            {
                partner.encode_utf8(&mut close);
            }
        }
        let (open, close) = (&open[..width], &close[..width]);
        let is_bracketed = open != close;
        self.input.position += width;
        let (mark, mut bytes, mut depth) = (self.mark_here(), Vec::new(), 1);
        let mut is_long = false;
        loop {
            let start = self.input.position;
            let end = self.run_end(start, |byte| byte != close[0] && byte != open[0] && byte != b'\\' && byte != b'\n');
            bytes.extend_from_slice(&self.input.bytes[start..end]);
            self.input.position = end;
            let rest = self.rest();
            let mut length = 1;
            if rest.starts_with(close) {
                depth -= 1;
                if depth == 0 {
                    self.input.position += width;
                    self.long_string = is_long
                        .then(|| (String::from_utf8_lossy(&[open, close].concat()).into(), mark.line, self.line()));
                    return Some(Quoted { bytes, mark, open: open[0], is_bracketed });
                }
            } else if rest.starts_with(open) {
                depth += 1;
            } else if let [b'\\', escaped @ ..] = rest {
                let is_delimiter = escaped.starts_with(open) || escaped.starts_with(close);
                length += usize::from(is_delimiter || escaped.first() == Some(&b'\\'));
                if is_delimiter && !(contents == Contents::Pattern && is_bracketed) {
                    self.input.position += 1;
                    length = 1;
                }
            } else if let [b'\n', ..] = rest {
                if self.kind != SourceKind::Eval && bytes.ends_with(b"\r") {
                    bytes.pop();
                }
                is_long = true;
                bytes.push(b'\n');
                self.input.position = self.input.after_newline(end);
                continue;
            } else if rest.is_empty() {
                if self.refill() {
                    continue;
                }
                // Perl ends every file with a semicolon of its own.
                let is_closed = close == b";"
                    && self.kind != SourceKind::Eval
                    && self.outer_inputs.is_empty()
                    && bytes.ends_with(b"\n");
                return is_closed.then_some(Quoted { bytes, mark, open: open[0], is_bracketed });
            }
            bytes.extend_from_slice(&self.rest()[..length]);
            self.input.position += length;
        }
    }

    /// Whether a bracket beyond ASCII is closed by its mirror image. Either way it gets a warning.
    fn pairs_delimiter(&mut self, open: char) -> bool {
        let is_paired = self.has(Feature::ExtraDelimiters);
        let (category, status) = if is_paired {
            (Category::ExperimentalExtraPairedDelimiters, "experimental")
        } else {
            (Category::DeprecatedDelimiterWillBePaired, "deprecated")
        };
        self.warn_by_default(category, &format!("Use of '{open}' is {status} as a string delimiter"));
        is_paired
    }

    pub(super) fn missing_terminator<T>(&mut self, terminator: &str, line: u32) -> Parse<T> {
        let quote = if terminator.contains('"') { '\'' } else { '"' };
        self.fatal_at(&format!("Can't find string terminator {quote}{terminator}{quote} anywhere before EOF"), line)
    }

    /// Parses a quote-like operator whose token began at `start`. The cursor is past any keyword.
    pub(super) fn quote(&mut self, keyword: Keyword, start: usize, mark: Mark) -> Parse {
        self.find_delimiter();
        match keyword {
            Keyword::Match | Keyword::Qr => return self.match_operator(keyword == Keyword::Qr, start, mark),
            Keyword::Substitute => return self.substitution(start, mark),
            Keyword::Transliterate => return self.transliteration(start, mark),
            _ => {}
        }
        let opener = self.wide_character(self.input.position).unwrap_or(closer_of(self.at(0)).into());
        let closer = wide_closer_of(opener).filter(|_| self.has(Feature::ExtraDelimiters)).unwrap_or(opener);
        let Some(quoted) = self.delimited(Contents::String) else {
            return self.missing_terminator(&closer.to_string(), mark.line);
        };
        self.finish_token(TokenKind::Quote, start);
        match keyword {
            Keyword::Q => self.single_quoted(quoted, mark),
            Keyword::Qq => self.interpolated(quoted, Quoting::String, mark),
            Keyword::Qw => self.word_list(quoted, mark),
            _ => {
                let command = match quoted.open {
                    b'\'' => self.single_quoted(quoted, mark),
                    _ => self.interpolated(quoted, Quoting::String, mark),
                }?;
                Ok(self.overridable_call(Builtin::Readpipe, command, mark))
            }
        }
    }

    pub(super) fn single_quoted(&mut self, quoted: Quoted, mark: Mark) -> Parse {
        let source = self.has_hint(hint::OVERLOAD_STRING).then(|| quoted.bytes.clone());
        let text = self.source_text(without_doubled_backslashes(quoted.bytes));
        self.literal(text, source, "q", "q", mark)
    }

    /// A string, or what `overload::constant` makes of it if there is `source` to show the handler.
    pub(super) fn literal(&mut self, text: Text, source: Option<Vec<u8>>, key: &str, usage: &str, mark: Mark) -> Parse {
        if text.utf8 {
            self.check_encoding();
            self.check_stopped()?;
        }
        if let Some(source) = source
            && let Some(value) = self.overloaded(key, source, Literal::String(text.clone()), Some(usage), mark)?
        {
            return Ok(self.node(Kind::Constant(value), mark));
        }
        Ok(self.node(Kind::String(text), mark))
    }

    /// What the handler that `overload::constant` put under `key` makes of a literal.
    pub(super) fn overloaded(
        &mut self,
        key: &str,
        source: Vec<u8>,
        value: Literal,
        usage: Option<&str>,
        mark: Mark,
    ) -> Parse<Option<Opaque>> {
        let source = self.source_text(source);
        let shown = usage.map_or_else(|| source.to_unicode(), String::from);
        let problem = match self.host.missing_handler(key) {
            Some(MissingHandler::NoHash) => " unknown".into(),
            Some(MissingHandler::NoKey) => format!(": $^H{{{key}}} is not defined"),
            None => match self.host.overload_literal(
                key,
                source,
                value,
                usage,
                Place { site: &self.site, line: mark.line },
            )? {
                Some(value) if matches!(self.host.literal_of(&value), Some(None)) => {
                    format!(": Call to &{{$^H{{{key}}}}} did not return a defined value")
                }
                value => return Ok(value),
            },
        };
        let (message, (start, end)) = (format!("Constant({shown}){problem}"), self.last_token);
        match usage {
            Some("q" | "qq") if self.outer_inputs.is_empty() => self.error_near(&message, (start, start), start, end),
            Some(_) if self.outer_inputs.is_empty() => self.error_with(&message, "within string"),
            _ => self.error_with(&message, self.quoted_place()),
        }
        Ok(None)
    }

    fn word_list(&mut self, quoted: Quoted, mark: Mark) -> Parse {
        if quoted.bytes.windows(2).any(|pair| pair[0] == b'\\' && input::is_space(pair[1])) && self.warns(Category::Qw)
        {
            let is_odd = |word: &[u8]| word.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
            if quoted.bytes.split(|&byte| input::is_space(byte)).rev().skip(1).any(is_odd) {
                self.warn(Category::Qw, "Possible attempt to escape whitespace in qw() list");
            }
        }
        if quoted.bytes.contains(&b',') {
            self.warn(Category::Qw, "Possible attempt to separate words with commas");
        }
        if quoted.bytes.contains(&b'#') {
            self.warn(Category::Qw, "Possible attempt to put comments in qw() list");
        }
        let words = quoted.bytes.split(|&byte| input::is_space(byte)).filter(|word| !word.is_empty()).map(|word| {
            let text = self.source_text(without_doubled_backslashes(word.to_vec()));
            self.node(Kind::String(text), mark)
        });
        let words = words.collect();
        Ok(self.node(Kind::List(words), mark))
    }

    /// Parses `<$handle>`, `<*.c>`, `<<>>` or a here-document.
    pub(super) fn angle_term(&mut self, mark: Mark) -> Parse {
        let start = self.input.position;
        if self.looking_at("<<>>") {
            self.take(TokenKind::Quote, 4);
            return Ok(self.call_builtin(Builtin::ReadlineFiles, Vec::new(), mark));
        }
        if self.at(1) == b'<' {
            return self.here_document(mark);
        }
        if !self.input.bytes[start..self.input.line_end(start)].contains(&b'>') {
            return self.fatal("Unterminated <> operator");
        }
        let name_start = start + 1 + usize::from(self.at(1) == b'$');
        let (word, end) = self.name_at(name_start);
        if self.byte(end) == b'>' && (end > name_start || name_start == start + 1) {
            self.take_to(TokenKind::Quote, end + 1);
            let handle = match name_start - start {
                2 => self.resolve(Sigil::Scalar, word, mark)?,
                _ if end == name_start => self.named_global(Sigil::Glob, "ARGV", mark),
                _ => self.handle_named(word, mark),
            };
            return Ok(self.overridable_call(Builtin::Readline, handle, mark));
        }
        let Some(quoted) = self.delimited(Contents::String) else {
            return self.fatal_at("Glob not terminated", mark.line);
        };
        self.finish_token(TokenKind::Quote, start);
        let pattern = self.interpolated(quoted, Quoting::String, mark)?;

        Ok(self.overridable_call(Builtin::Glob, pattern, mark))
    }
}

pub(super) fn without_doubled_backslashes(mut bytes: Vec<u8>) -> Vec<u8> {
    if bytes.contains(&b'\\') {
        let mut follows_backslash = false;
        bytes.retain(|&byte| {
            let is_second = follows_backslash && byte == b'\\';
            follows_backslash = byte == b'\\' && !is_second;
            !is_second
        });
    }
    bytes
}
