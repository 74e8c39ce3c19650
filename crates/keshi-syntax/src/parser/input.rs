//! The cursor: white space, comments, pod, `#line`, and the pulling of lines through source filters.
//!
//! Invariant: the buffer ends at the end of a line, so looking ahead within a line never needs more input.

use super::*;

const NOWHERE: usize = usize::MAX;

/// The bytes from `start` to `end`, both included, are known to be on `line`.
#[derive(Clone, Copy)]
struct Numbering {
    line: u32,
    start: usize,
    end: usize,
}

impl Numbering {
    fn at(position: usize, line: u32) -> Numbering {
        Numbering { line, start: position, end: position }
    }
}
pub(super) struct Input {
    pub bytes: Vec<u8>,
    pub position: usize,
    /// Where these bytes start in the source, for spans.
    pub base: u32,
    numbering: Numbering,
    /// The newline after which here-documents have been read, and where the code goes on.
    pub skip: (usize, usize),
    /// What follows the code, once a token such as `__END__` has ended it.
    pub tail: Option<Vec<u8>>,
    /// A `#line` in it has changed the numbering.
    is_renumbered: bool,
}

impl Input {
    pub fn new(bytes: Vec<u8>, base: u32, line: u32) -> Input {
        Input {
            bytes,
            position: 0,
            base,
            numbering: Numbering::at(0, line),
            skip: (NOWHERE, 0),
            tail: None,
            is_renumbered: false,
        }
    }

    #[inline]
    pub(crate) fn line_at(&mut self, position: usize) -> u32 {
        let Numbering { line, start, end } = self.numbering;
        if (start..=end).contains(&position) { line } else { self.count_lines_to(position) }
    }

    #[inline(never)]
    fn count_lines_to(&mut self, position: usize) -> u32 {
        let (position, Numbering { line, start, end }) = (position.min(self.bytes.len()), self.numbering);
        let newlines = |bytes: &[u8]| match bytes.len() {
            ..16 => bytes.iter().filter(|&&byte| byte == b'\n').count() as u32,
            _ => memchr::memchr_iter(b'\n', bytes).count() as u32,
        };
        let line = if position >= start {
            line.wrapping_add(newlines(&self.bytes[end.min(position)..position]))
        } else {
            line.wrapping_sub(newlines(&self.bytes[position..start]))
        };
        // A bounded search keeps a very long line linear.
        let ahead = &self.bytes[position..self.bytes.len().min(position + 512)];
        self.numbering =
            Numbering { line, start: position, end: position + memchr::memchr(b'\n', ahead).unwrap_or(ahead.len()) };
        line
    }

    /// Takes away the bytes from this position on.
    fn split_off(&mut self, position: usize) -> Vec<u8> {
        self.numbering = Numbering::at(position, self.line_at(position));
        self.bytes.split_off(position)
    }

    pub(crate) fn stop_at(&mut self, position: usize) {
        self.tail = Some(self.split_off(position));
    }

    pub(super) fn forget_here_documents(&mut self) {
        self.skip = (NOWHERE, 0);
    }

    /// The position of the next newline, or the end.
    pub fn line_end(&self, from: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes[from..]).map_or(self.bytes.len(), |offset| from + offset)
    }

    /// Where the code continues after this newline.
    pub(crate) fn after_newline(&self, newline: usize) -> usize {
        if newline == self.skip.0 { self.skip.1 } else { (newline + 1).min(self.bytes.len()) }
    }
}

#[inline]
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

/// The characters of a file, if perl would take it for UTF-16.
pub fn from_utf16(bytes: &[u8]) -> Option<String> {
    let ([0xff, 0xfe, rest @ ..]
    | [0xfe, 0xff, rest @ ..]
    | rest @ ([1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..])) = bytes
    else {
        return None;
    };
    let unit = if matches!(bytes[0], 0 | 0xfe) { u16::from_be_bytes } else { u16::from_le_bytes };
    let units: Vec<u16> = rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    Some(String::from_utf16_lossy(&units))
}

/// The number and file of the `# line 12 "file"` that starts this text. The file may be empty.
pub fn line_directive(text: &[u8]) -> Option<(u32, &[u8])> {
    fn after_blanks(text: &[u8]) -> &[u8] {
        &text[text.iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count()..]
    }
    let spaced = after_blanks(text.strip_prefix(b"#")?).strip_prefix(b"line")?;
    let rest = Some(after_blanks(spaced)).filter(|rest| rest.len() < spaced.len())?;
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let number =
        str::from_utf8(digits).ok()?.parse().ok().filter(|_| rest.first().is_some_and(|&byte| is_space(byte)))?;
    match rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())].trim_ascii() {
        [b'"', name @ .., b'"'] if !name.contains(&b'"') => Some((number, name)),
        name => Some((number, name)).filter(|_| !name.iter().any(|&byte| is_space(byte))),
    }
}

impl Parser<'_> {
    /// The byte at an absolute position, or zero past the end.
    #[inline]
    pub(super) fn byte(&self, position: usize) -> u8 {
        self.input.bytes.get(position).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn at(&self, ahead: usize) -> u8 {
        self.byte(self.input.position + ahead)
    }

    pub(super) fn rest(&self) -> &[u8] {
        self.input.bytes.get(self.input.position..).unwrap_or_default()
    }

    pub(super) fn looking_at(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.input.position >= self.input.bytes.len()
    }

    /// The first position at or after `from` whose byte fails the test.
    #[inline]
    pub(super) fn run_end(&self, from: usize, test: impl Fn(u8) -> bool) -> usize {
        let rest = self.input.bytes.get(from..).unwrap_or_default();
        from + rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len())
    }

    pub(super) fn blanks_end(&self, from: usize) -> usize {
        self.run_end(from, |byte| byte == b' ' || byte == b'\t')
    }

    /// The line of the cursor. At the end of a file that is its last line.
    #[inline]
    pub(super) fn line(&mut self) -> u32 {
        let is_past_last_line = self.is_at_end() && self.kind != SourceKind::Eval && self.outer_inputs.is_empty();
        self.input.line_at(self.input.position.saturating_sub(usize::from(is_past_last_line)))
    }

    /// Skips white space and gives the first byte of the next token.
    #[inline]
    pub(super) fn peek(&mut self) -> u8 {
        let byte = self.at(0);
        if byte > b'#' { byte } else { self.skip_space() }
    }

    #[inline(never)]
    fn skip_space(&mut self) -> u8 {
        match *self.rest() {
            [b' ', next @ (b'$'.. | b'"'), ..] => {
                self.input.position += 1;
                next
            }
            [b'"', ..] => b'"',
            _ => self.skip_long_space(),
        }
    }

    #[inline(never)]
    fn skip_long_space(&mut self) -> u8 {
        loop {
            match self.at(0) {
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => self.input.position = self.blanks_end(self.input.position + 1),
                b'\n' => {
                    self.input.position = self.input.after_newline(self.input.position);
                    match self.at(0) {
                        b' ' => self.input.position = self.run_end(self.input.position + 1, |byte| byte == b' '),
                        b'#' | b'<'..=b'>' => self.start_of_line(),
                        _ => {}
                    }
                }
                b'#' => self.input.position = self.input.line_end(self.input.position),
                0 if !self.is_at_end() => self.input.position += 1,
                0 if self.refill() || self.add_epilogue() => self.start_of_line(),
                byte => return byte,
            }
        }
    }

    /// Where the first token at or after `from` starts.
    pub(super) fn token_after(&mut self, from: usize) -> usize {
        if self.byte(from) > b'#' {
            return from;
        }
        if self.byte(from) == b' ' && self.byte(from + 1) > b'#' {
            return from + 1;
        }
        self.distant_token_after(from)
    }

    #[inline(never)]
    fn distant_token_after(&mut self, from: usize) -> usize {
        let (position, site, numbering) = (self.input.position, self.site.clone(), self.input.numbering);
        self.input.position = from;
        self.skip_space();
        self.input.numbering = numbering;
        self.site = site;
        std::mem::replace(&mut self.input.position, position)
    }

    pub(super) fn byte_after(&mut self, from: usize) -> u8 {
        let position = self.token_after(from);
        self.byte(position)
    }

    pub(super) fn is_arrow_after(&mut self, from: usize) -> bool {
        let position = self.token_after(from);
        self.byte(position) == b'=' && self.byte(position + 1) == b'>'
    }

    pub(super) fn start_of_source(&mut self) {
        if self.kind != SourceKind::Eval {
            if self.looking_at("\u{feff}") {
                self.input.position = 3;
            } else if let Some(text) = from_utf16(&self.input.bytes) {
                (self.is_characters, self.input.bytes) = (true, text.into_bytes());
            }
        }
        if self.kind == SourceKind::Eval {
            self.check_encoding();
        }
        self.start_of_line();
    }

    fn start_of_line(&mut self) {
        const COMMANDS: [&str; 10] =
            ["=head", "=pod", "=cut", "=item", "=over", "=back", "=begin", "=end", "=for", "=encoding"];
        loop {
            match self.at(0) {
                b'#' => return self.obey_line_directive(),
                byte @ (b'<' | b'=' | b'>') if self.rest().starts_with(&[byte; 7]) && self.outer_inputs.is_empty() => {
                    self.skip_conflict_marker()
                }
                b'=' if COMMANDS
                    .iter()
                    .any(|command| self.looking_at(command) && !self.at(command.len()).is_ascii_alphabetic()) =>
                {
                    self.skip_pod();
                }
                _ => return,
            }
        }
    }

    #[cold]
    fn skip_conflict_marker(&mut self) {
        let start = self.input.position;
        // Looking ahead passes over the same line more than once.
        if start >= self.conflicts_seen {
            self.conflicts_seen = start + 7;
            self.error_near("Version control conflict marker", (start, start), start, start + 7);
        }
        self.input.position = self.input.after_newline(self.input.line_end(start));
    }

    pub(super) fn is_at_pod(&self) -> bool {
        let position = self.input.position;
        self.at(0) == b'=' && self.at(1).is_ascii_alphabetic() && (position == 0 || self.byte(position - 1) == b'\n')
    }

    pub(super) fn skip_pod(&mut self) {
        let mut is_first = true;
        if !self.is_filtering && self.input.skip.1 <= self.input.position {
            // No line before the first `=cut` can matter.
            let is_cut = |at: &usize| self.rest()[at - 1..].starts_with(b"\n=cut");
            let distance = memchr::memchr_iter(b'=', self.rest()).filter(|at| *at > 0).find(is_cut).map(|at| at - 1);
            self.input.position = distance.map_or(self.input.bytes.len(), |distance| self.input.position + distance);
        }
        while !self.is_at_end() || self.refill() {
            let is_last = !is_first && self.looking_at("=cut") && !is_word_byte(self.at(4));
            self.input.position = self.input.after_newline(self.input.line_end(self.input.position));
            if is_last {
                return;
            }
            is_first = false;
        }
    }

    /// Obeys `# line 12 "file"`, if that is what this comment is.
    fn obey_line_directive(&mut self) {
        let Some((number, file)) = line_directive(&self.input.bytes[self.input.position..]) else { return };
        let end = self.input.line_end(self.input.position);
        if !file.is_empty() {
            let Site { package, pragmas, .. } = &*self.site;
            self.site = Rc::new(Site { file: file.into(), package: package.clone(), pragmas: pragmas.clone() });
        }
        self.input.is_renumbered = true;
        self.input.numbering = Numbering::at((end + 1).min(self.input.bytes.len()), number);
    }

    fn add_epilogue(&mut self) -> bool {
        let is_due = !self.epilogue.is_empty() && self.outer_inputs.is_empty();
        if is_due {
            self.text_end = self.input.bytes.len();
            self.input.bytes.extend(std::mem::take(&mut self.epilogue).bytes());
        }
        is_due
    }

    /// Asks the source filters for more lines.
    pub(super) fn refill(&mut self) -> bool {
        let length = self.input.bytes.len();
        while self.is_filtering && self.outer_inputs.is_empty() && self.input.tail.is_none() {
            match self.host.read_source(&mut self.input.bytes) {
                Ok(true) if self.input.bytes.len() > length && self.input.bytes.ends_with(b"\n") => break,
                Ok(true) => {}
                Ok(false) => self.is_filtering = false,
                Err(Stop) => {
                    self.is_filtering = false;
                    self.cause.get_or_insert(Cause::Host);
                }
            }
        }
        self.input.bytes.len() > length
    }

    /// Sends everything after the current line through the filter that a `BEGIN` block may have installed.
    pub(super) fn notice_filter(&mut self) {
        if !self.is_filtering && self.outer_inputs.is_empty() && self.host.has_filter() {
            let next_line = self.input.after_newline(self.input.line_end(self.input.position));
            self.host.start_filtering(self.input.split_off(next_line));
            self.is_filtering = true;
        }
    }

    /// Parses other bytes, such as the inside of a string, and then returns to the present ones.
    pub(super) fn within<T>(&mut self, input: Input, rule: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        let saved = (self.last_token, self.token_before, self.open_brackets);
        (self.last_token, self.token_before, self.open_brackets) = ((0, 0), 0, 0);
        self.outer_inputs.push(std::mem::replace(&mut self.input, input));
        self.last_word = None;
        let result = self.nested(rule);
        self.last_word = None;
        if let Some(outer) = self.outer_inputs.pop() {
            let mut inner = std::mem::replace(&mut self.input, outer);
            if inner.is_renumbered {
                // The numbering goes on after a string, or after the terminator of a here-document.
                let (line, is_below) =
                    (inner.line_at(inner.bytes.len()), inner.base > self.input.base + self.input.position as u32);
                self.input.numbering = if is_below {
                    Numbering::at(self.input.skip.1, line.wrapping_add(1))
                } else {
                    Numbering::at(self.input.position, line)
                };
            }
        }
        (self.last_token, self.token_before, self.open_brackets) = saved;
        result
    }

    /// Notes that the bytes from `start` to the cursor were a token.
    #[inline]
    pub(super) fn finish_token(&mut self, kind: TokenKind, start: usize) {
        self.token_before = self.last_token.0;
        self.last_token = (start, self.input.position);
        if self.tokens.is_some() {
            self.record_token(kind);
        }
    }

    #[cold]
    fn record_token(&mut self, kind: TokenKind) {
        let (start, end) = self.last_token;
        let line = self.input.line_at(start);
        if let Some(tokens) = self.tokens.as_mut().filter(|_| self.outer_inputs.is_empty()) {
            tokens.push(Token { kind, span: Span { start: start as u32, end: end as u32 }, line });
        }
    }

    #[inline]
    pub(super) fn take(&mut self, kind: TokenKind, length: usize) {
        self.take_to(kind, self.input.position + length);
    }

    #[inline]
    pub(super) fn take_to(&mut self, kind: TokenKind, end: usize) {
        let start = std::mem::replace(&mut self.input.position, end);
        self.finish_token(kind, start);
    }

    /// Reads this punctuation if it comes next.
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        if self.peek() != byte {
            return false;
        }
        self.take(TokenKind::Punctuation, 1);
        match byte {
            b'{' | b'[' => self.open_brackets += 1,
            b'}' => self.open_brackets = self.open_brackets.saturating_sub(1),
            b']' => {
                self.open_brackets = self.open_brackets.saturating_sub(1);
                self.settle_line();
            }
            b'(' | b')' | b';' => self.settle_line(),
            _ => {}
        }
        true
    }

    pub(super) fn expect(&mut self, byte: u8) -> Parse<()> {
        if self.eat(byte) { Ok(()) } else { self.syntax_error() }
    }

    /// A statement reports the line of its first term or bracket since the last opening brace.
    #[inline]
    pub(super) fn settle_line(&mut self) {
        if self.statement_line == u32::MAX && self.input.base + self.last_token.1 as u32 >= self.looked_ahead {
            self.statement_line = self.line();
        }
    }
}
