//! Errors and warnings, worded and placed as perl's are.
//!
//! Most errors are queued and parsing goes on, so that several are reported at once. A syntax error ends it.

use super::input::{is_space, is_word_byte};
use super::*;

const ERROR_LIMIT: u32 = 10;
const NEAR_LIMIT: usize = 200;

/// Whether a warning is given where no pragma speaks of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ByDefault {
    Off,
    On,
}

impl Parser<'_> {
    pub(super) fn check_stopped(&self) -> Parse<()> {
        if self.cause.is_some() { Err(Stop) } else { Ok(()) }
    }

    fn located(&self, message: &str, line: u32) -> Text {
        let mut text = Text::from(message);
        text.bytes.extend(b" at ");
        text.append(&Text { bytes: self.site.file.to_vec(), utf8: false });
        text.bytes.extend(format!(" line {line}").bytes());
        text
    }

    fn sentence(&self, message: &str, line: u32) -> Text {
        let mut text = self.located(message, line);
        text.bytes.extend(b".\n");
        text
    }

    fn is_taken_by_host(&mut self, message: &Text) -> bool {
        let [start, end] = [self.last_token.0, self.last_token.1].map(|position| self.input.base + position as u32);
        self.host.takes_error(message, Span { start, end })
    }

    fn queue(&mut self, message: &Text) {
        self.check_encoding();
        if self.cause.is_some() || self.is_taken_by_host(message) {
            return;
        }
        self.errors.append(message);
        self.error_count += 1;
        if self.error_count >= ERROR_LIMIT {
            self.errors
                .append(&Text { bytes: [&self.site.file[..], b" has too many errors.\n"].concat(), utf8: false });
            self.cause = Some(Cause::Fatal);
        }
    }

    pub(super) fn fatal<T>(&mut self, message: &str) -> Parse<T> {
        let line = self.line();
        self.fatal_at(message, line)
    }

    pub(super) fn fatal_at<T>(&mut self, message: &str, line: u32) -> Parse<T> {
        self.give_up(message, line);
        Err(Stop)
    }

    /// A fatal error, for code that cannot return one. Parsing stops at the next statement.
    pub(super) fn give_up(&mut self, message: &str, line: u32) {
        self.check_encoding();
        if self.cause.is_none() {
            let message = self.sentence(message, line);
            if !self.is_taken_by_host(&message) {
                self.errors.append(&message);
            }
            self.cause = Some(Cause::Fatal);
        }
    }

    /// Queues an error that names only its line.
    pub(super) fn error_at(&mut self, message: &str, line: u32) {
        self.queue(&self.sentence(message, line));
    }

    /// Queues an error that ends with a phrase such as "at end of line".
    pub(super) fn error_with(&mut self, message: &str, phrase: &str) {
        let line = self.line();
        self.error_on_line(message, line, phrase);
    }

    /// Where an error in a string or pattern is said to be.
    pub(super) fn quoted_place(&self) -> &'static str {
        match (self.outer_inputs.is_empty(), self.is_in_pattern) {
            (true, _) => "at end of line",
            (_, true) => "within pattern",
            _ => "within string",
        }
    }

    pub(super) fn error_on_line(&mut self, message: &str, line: u32, phrase: &str) {
        let mut text = self.located(message, line);
        text.bytes.extend(format!(", {phrase}\n").bytes());
        self.queue_with_hint(text, line);
    }

    /// An error just after a long string suggests that a quote is missing.
    fn queue_with_hint(&mut self, mut text: Text, line: u32) {
        if let Some((quotes, first, _)) = self.long_string.take().filter(|&(.., last)| line.wrapping_sub(last) <= 1) {
            text.append(&Text::from(&*format!(
                "  (Might be a runaway multi-line {quotes} string starting on line {first})\n"
            )));
        }
        self.queue(&text);
    }

    /// Queues an error that quotes the last token and the next.
    pub(super) fn error(&mut self, message: &str) {
        let next = self.peek();
        if self.is_at_end() || next == b';' && self.kind == SourceKind::Eval {
            return self.error_with(message, "at EOF");
        }
        let end = self.next_token_end();
        self.error_near(message, self.last_token, self.input.position, end);
    }

    /// Queues an error in the token that begins at `start`, and quotes what leads up to that.
    pub(super) fn error_before(&mut self, message: &str, start: usize) {
        self.error_near(message, self.last_token, start, start);
    }

    /// Queues an error that quotes the last two tokens.
    pub(super) fn error_behind(&mut self, message: &str) {
        let (start, end) = self.last_token;
        let end = if self.byte(end.saturating_sub(1)) == b')' { self.run_end(end, is_space) } else { end };
        self.error_near(message, (self.token_before, start), start, end);
    }

    pub(super) fn error_near(&mut self, message: &str, previous: (usize, usize), current: usize, end: usize) {
        // Perl reads a file a line at a time, and keeps the line before only if it looked past a name or a bracket.
        let last_byte = self.byte(previous.1.saturating_sub(1));
        let is_kept = self.kind == SourceKind::Eval
            || is_word_byte(last_byte)
            || last_byte == b')'
            || !self.input.bytes.get(previous.0..current).unwrap_or_default().contains(&b'\n');
        let start = if is_kept && end.saturating_sub(previous.0) < NEAR_LIMIT { previous.0 } else { current };
        let near = self.input.bytes.get(start..end.min(start + NEAR_LIMIT)).unwrap_or_default();
        let near = self.source_text(near.trim_ascii_start().to_vec());
        let line = self.line();
        let mut text = self.located(message, line);
        text.bytes.extend(b", near \"");
        text.append(&near);
        text.bytes.extend(b"\"\n");
        self.queue_with_hint(text, line);
    }

    /// Roughly where perl's lexer would stand after reading the next token.
    fn next_token_end(&mut self) -> usize {
        let start = self.input.position;
        let first = self.at(0);
        if let Some(next) = self.word_at(start) {
            return if next.keyword == Keyword::None { self.run_end(next.end, is_space) } else { next.end };
        }
        match first {
            b'$' | b'@' | b'%' if self.starts_name(start + 1) => {
                let (_, end) = self.name_at(start + 1);
                if first == b'%' { end } else { self.run_end(end, is_space) }
            }
            b'$' if self.looking_at("$#{") => start + 2,
            b'$' | b'@' if self.at(1) == b'{' => start + 1,
            b'{' if self.word_at(self.last_token.0).is_some_and(|last| last.keyword == Keyword::None) => {
                self.run_end(start + 1, is_space)
            }
            b'~' if !self.has(Feature::Smartmatch) => start + 1,
            _ if let Some(character) = self.wide_character(start) => start + character.len_utf8(),
            b'0'..=b'9' => self.run_end(start, |byte| is_word_byte(byte) || byte == b'.'),
            b'"' | b'\'' => (self.run_end(start + 1, |byte| byte != first) + 1).min(self.input.bytes.len()),
            b')' => self.run_end(start + 1, is_space),
            b'(' | b'[' | b']' | b'{' | b'}' | b',' | b';' => start + 1,
            _ => self.run_end(start + 1, |byte| b"=<>&|.~".contains(&byte) || byte == first),
        }
    }

    #[cold]
    pub(super) fn syntax_error<T>(&mut self) -> Parse<T> {
        let next = self.peek();
        if self.is_at_end() && self.open_brackets > 0 {
            self.error_with("Missing right curly or square bracket", self.quoted_place());
        } else if matches!(next, b'}' | b']') && self.open_brackets == 0 {
            let shape = if next == b'}' { "curly" } else { "square" };
            self.error_with(&format!("Unmatched right {shape} bracket"), "at end of line");
        } else if !self.is_at_end() && !next.is_ascii_graphic() && !self.starts_identifier(self.input.position) {
            return self.unrecognized_character();
        }
        self.error("syntax error");
        self.abort()
    }

    pub(super) fn abort<T>(&mut self) -> Parse<T> {
        self.cause.get_or_insert(Cause::Syntax);
        Err(Stop)
    }

    /// A syntax error where a term has ended, with perl's hint if another term follows.
    #[cold]
    pub(super) fn operator_expected<T>(&mut self) -> Parse<T> {
        match self.peek() {
            // After a semicolon, perl's lexer expects a statement.
            _ if self.byte(self.last_token.0) == b';' => {
                let start = self.input.position;
                self.error_near("syntax error", self.last_token, start, self.identifier_end(start).max(start + 1));
                return self.abort();
            }
            quote @ (b'"' | b'\'') if !self.rest()[1..].contains(&quote) => {
                let line = self.line();
                return self.missing_terminator(&char::from(quote).to_string(), line);
            }
            _ if let Some(declarator) = self.nameless_lexical_sub() => {
                return self.fatal(&format!("Missing name in \"{declarator} sub\""));
            }
            _ => self.warn_of_missing_operator(),
        }
        self.syntax_error()
    }

    /// The declarator of the `my sub` that comes next, if that has no name.
    fn nameless_lexical_sub(&mut self) -> Option<&'static str> {
        let next = self.next_word()?;
        let (declarator, after) = (declaration::Declarator::of(next.keyword)?, self.token_after(next.end));
        let sub = self.word_at(after).filter(|sub| sub.keyword == Keyword::Sub)?;
        let name = self.token_after(sub.end);
        (!self.starts_name(name)).then(|| declarator.name())
    }

    pub(super) fn warn_of_missing_operator(&mut self) {
        let what = match self.peek() {
            b'$' if self.at(1) == b'#' => "Array length",
            b'$' => "Scalar",
            b'@' => "Array",
            b'0'..=b'9' => "Number",
            b'"' | b'\'' => "String",
            b'`' => "Backticks",
            b'\\' => "Backslash",
            _ if self.next_word().is_some_and(|next| next.keyword == Keyword::None) => "Bareword",
            _ => return,
        };
        if self.is_enabled(Category::Syntax, ByDefault::On) {
            let (start, end) = (self.input.position, self.next_token_end());
            let end = end + usize::from(self.byte(end) == b'{' && matches!(self.byte(end - 1), b'$' | b'@' | b'#'));
            let text = |from, to| String::from_utf8_lossy(self.input.bytes.get(from..to).unwrap_or_default());
            let (previous, previous_end) = self.last_token;
            let advice = if text(previous_end, start).ends_with('\n') {
                "Missing semicolon on previous line?".to_string()
            } else if self.starts_identifier(previous) && self.identifier_end(previous) == previous_end {
                format!("Do you need to predeclare \"{}\"?", text(previous, previous_end))
            } else {
                format!("Missing operator before \"{}\"?", text(start, end).trim_end())
            };
            let near = format!(", near \"{}\"\n", text(previous, end).trim_end());
            let line = self.line();
            let mut message = self.located(&format!("{what} found where operator expected ({advice})"), line);
            message.append(&Text::from(&*near));
            self.emit(Category::Syntax, message, line);
        }
    }

    fn unrecognized_character<T>(&mut self) -> Parse<T> {
        let position = self.input.position;
        let code = match encoding::decode(self.rest()).filter(|_| self.is_utf8()) {
            Some((code, _)) => format!("\\x{{{code:x}}}"),
            None => format!("\\x{:02X}", self.at(0)),
        };
        let line_start = memchr::memrchr(b'\n', &self.input.bytes[..position]).map_or(0, |newline| newline + 1);
        let before: Vec<char> =
            self.source_text(self.input.bytes[line_start..position].to_vec()).to_unicode().chars().collect();
        let shown: String = before[before.len().saturating_sub(10)..].iter().collect();
        let column = before.len() + 1;
        self.fatal(&format!(
            "Unrecognized character {code}; marked by <-- HERE after {shown}<-- HERE near column {column}"
        ))
    }

    fn is_enabled(&mut self, category: Category, by_default: ByDefault) -> bool {
        self.site
            .pragmas
            .warnings
            .enabled(category)
            .unwrap_or_else(|| by_default == ByDefault::On || self.host.warns_everywhere())
    }

    pub(super) fn warns(&mut self, category: Category) -> bool {
        self.is_enabled(category, ByDefault::Off)
    }

    pub(super) fn warn(&mut self, category: Category, message: &str) {
        let line = self.line();
        self.warn_at(category, message, line);
    }

    pub(super) fn warn_at(&mut self, category: Category, message: &str, line: u32) {
        self.warn_on_line(category, message, line, ByDefault::Off);
    }

    pub(super) fn warn_on_line(&mut self, category: Category, message: &str, line: u32, by_default: ByDefault) {
        if self.is_enabled(category, by_default) {
            self.emit(category, self.sentence(message, line), line);
        }
    }

    /// A warning about an operator whose operands are complete. Perl has by then looked past a `)` that follows.
    pub(super) fn warn_of_operator(&mut self, category: Category, message: &str) {
        let (is_closed, position) = (self.peek() == b')', self.input.position);
        let next = if is_closed { self.token_after(position + 1) } else { position };
        let line = if next < self.input.bytes.len() { self.input.line_at(next) } else { self.line() };
        self.warn_at(category, message, line);
    }

    /// A warning that no pragma turns off.
    pub(super) fn warn_always(&mut self, message: &str, line: u32) {
        self.hand_over(self.sentence(message, line), line);
    }

    /// A warning that is given unless a pragma turns it off.
    pub(super) fn warn_by_default(&mut self, category: Category, message: &str) {
        if self.is_enabled(category, ByDefault::On) {
            let line = self.line();
            self.emit(category, self.sentence(message, line), line);
        }
    }

    /// A line that explains the warning before it.
    pub(super) fn warn_note(&mut self, category: Category, note: &str) {
        if self.warns(category) {
            let line = self.line();
            self.emit(category, Text::from(note), line);
        }
    }

    fn emit(&mut self, category: Category, message: Text, line: u32) {
        if !self.site.pragmas.warnings.is_fatal(category) {
            return self.hand_over(message, line);
        }
        // After an error it only joins the others.
        let before = self.error_count;
        self.queue(&message);
        if before == 0 && self.error_count == 1 {
            self.cause.get_or_insert(Cause::Fatal);
        }
    }

    fn hand_over(&mut self, message: Text, line: u32) {
        if self.cause.is_none() && self.host.warn(message, Place { site: &self.site, line }).is_err() {
            self.cause = Some(Cause::Host);
        }
    }
}
