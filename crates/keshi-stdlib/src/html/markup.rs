//! Recognising one tag, comment, declaration or processing instruction.

use std::ops::Range;

/// The parser's boolean options, as bits in the order of [`OPTIONS`].
pub mod option {
    pub const STRICT_COMMENT: u32 = 1;
    pub const STRICT_NAMES: u32 = 1 << 1;
    pub const XML_MODE: u32 = 1 << 2;
    pub const UNBROKEN_TEXT: u32 = 1 << 3;
    pub const MARKED_SECTIONS: u32 = 1 << 4;
    pub const ATTR_ENCODED: u32 = 1 << 5;
    pub const CASE_SENSITIVE: u32 = 1 << 6;
    pub const STRICT_END: u32 = 1 << 7;
    pub const CLOSING_PLAINTEXT: u32 = 1 << 8;
    pub const UTF8_MODE: u32 = 1 << 9;
    pub const EMPTY_ELEMENT_TAGS: u32 = 1 << 10;
    pub const XML_PIC: u32 = 1 << 11;
    pub const BACKQUOTE: u32 = 1 << 12;
    /// Not an option: the document has ended, so a comment may end at any `>`.
    pub const LAST_CHANCE: u32 = 1 << 13;
}
use option::*;

pub const OPTIONS: [&str; 13] = [
    "strict_comment",
    "strict_names",
    "xml_mode",
    "unbroken_text",
    "marked_sections",
    "attr_encoded",
    "case_sensitive",
    "strict_end",
    "closing_plaintext",
    "utf8_mode",
    "empty_element_tags",
    "xml_pic",
    "backquote",
];

/// The kinds of event, in the order of [`EVENTS`].
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Declaration,
    Comment,
    Start,
    End,
    Process,
    Text,
    StartDocument,
    EndDocument,
    Default,
    /// The markup of a marked section, which no handler sees.
    Section,
}

pub const EVENTS: [&str; 9] =
    ["declaration", "comment", "start", "end", "process", "text", "start_document", "end_document", "default"];

/// The value of a boolean attribute is `None`.
pub type Tokens = Vec<Option<Range<usize>>>;

pub struct Markup {
    pub kind: Kind,
    pub length: usize,
    pub tokens: Tokens,
    pub is_empty_element: bool,
}

pub enum Failure {
    NeedsMore,
    IsText,
}

type Scan<T> = Result<T, Failure>;

pub fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || byte == b':'
}

fn continues_name(byte: u8) -> bool {
    starts_name(byte) || byte.is_ascii_digit() || byte == b'.' || byte == b'-'
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    options: u32,
    tokens: Tokens,
    is_empty_element: bool,
}

/// `text` starts with `<`.
pub fn scan(text: &[u8], options: u32) -> Scan<Markup> {
    let mut scanner = Scanner { text, at: 1, options, tokens: Vec::new(), is_empty_element: false };
    let kind = match scanner.peek()? {
        b'/' => scanner.end_tag()?,
        b'!' => scanner.declaration()?,
        b'?' => scanner.instruction()?,
        first if starts_name(first) => scanner.start_tag()?,
        _ => return Err(Failure::IsText),
    };
    Ok(Markup { kind, length: scanner.at, tokens: scanner.tokens, is_empty_element: scanner.is_empty_element })
}

impl Scanner<'_> {
    fn has(&self, options: u32) -> bool {
        self.options & options != 0
    }

    fn peek(&self) -> Scan<u8> {
        self.text.get(self.at).copied().ok_or(Failure::NeedsMore)
    }

    fn eat(&mut self, byte: u8) -> Scan<bool> {
        let is_next = self.peek()? == byte;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    fn skip_space(&mut self) -> Scan<()> {
        while is_space(self.peek()?) {
            self.at += 1;
        }
        Ok(())
    }

    fn close(&mut self, kind: Kind) -> Scan<Kind> {
        if self.eat(b'>')? { Ok(kind) } else { Err(Failure::IsText) }
    }

    /// Takes what comes before `end` as a token, and moves past `end`.
    fn token_until(&mut self, end: &[u8]) -> Scan<()> {
        let length = memchr::memmem::find(&self.text[self.at..], end).ok_or(Failure::NeedsMore)?;
        self.tokens.push(Some(self.at..self.at + length));
        self.at += length + end.len();
        Ok(())
    }

    fn is_at_empty_end(&self) -> bool {
        self.has(EMPTY_ELEMENT_TAGS | XML_MODE) && self.text[self.at..].starts_with(b"/>")
    }

    fn word(&mut self, accepts: impl Fn(u8) -> bool) -> Scan<()> {
        let start = self.at;
        while {
            let next = self.peek()?;
            accepts(next) && !is_space(next) && next != b'>' && !self.is_at_empty_end()
        } {
            self.at += 1;
        }
        self.tokens.push(Some(start..self.at));
        Ok(())
    }

    /// Takes a string with its quotes, if one comes next.
    fn quoted(&mut self) -> Scan<bool> {
        let quote = self.peek()?;
        if !(quote == b'"' || quote == b'\'' || quote == b'`' && self.has(BACKQUOTE)) {
            return Ok(false);
        }
        let length = memchr::memchr(quote, &self.text[self.at + 1..]).ok_or(Failure::NeedsMore)? + 2;
        self.tokens.push(Some(self.at..self.at + length));
        self.at += length;
        Ok(true)
    }

    fn start_tag(&mut self) -> Scan<Kind> {
        let is_strict = self.has(STRICT_NAMES | XML_MODE);
        self.word(|byte| !is_strict || continues_name(byte))?;
        loop {
            self.skip_space()?;
            let first = self.peek()?;
            if first == b'>' || self.is_at_empty_end() || is_strict && !starts_name(first) {
                break;
            }
            // Even `=` may start a name.
            let start = self.at;
            self.at += 1;
            self.word(|byte| if is_strict { continues_name(byte) } else { byte != b'=' })?;
            self.tokens.pop();
            self.tokens.push(Some(start..self.at));
            self.skip_space()?;
            if !self.eat(b'=')? {
                self.tokens.push(None);
                continue;
            }
            self.skip_space()?;
            if !self.quoted()? {
                self.word(|_| true)?;
            }
        }
        self.is_empty_element = self.has(EMPTY_ELEMENT_TAGS | XML_MODE) && self.eat(b'/')?;
        self.close(Kind::Start)
    }

    /// Moves to the next `>` outside an attribute's quotes.
    fn skip_junk(&mut self) -> Scan<()> {
        let (mut quote, mut previous) = (None, b' ');
        loop {
            match self.peek()? {
                b'>' if quote.is_none() => return Ok(()),
                byte if quote == Some(byte) => quote = None,
                byte @ (b'"' | b'\'') if quote.is_none() && matches!(previous, b' ' | b'=') => quote = Some(byte),
                _ => {}
            }
            previous = self.text[self.at];
            self.at += 1;
        }
    }

    fn end_tag(&mut self) -> Scan<Kind> {
        self.at = 2;
        let (is_strict, first) = (self.has(STRICT_NAMES | XML_MODE), self.peek()?);
        if if is_strict { starts_name(first) } else { !is_space(first) && first != b'>' } {
            self.options &= !(EMPTY_ELEMENT_TAGS | XML_MODE);
            self.word(|byte| !is_strict || continues_name(byte))?;
            if self.has(STRICT_END) {
                self.skip_space()?
            } else {
                self.skip_junk()?
            }
            return self.close(Kind::End);
        } else if self.has(STRICT_COMMENT) {
            return Err(Failure::IsText);
        }
        self.skip_junk()?;
        self.tokens.push(Some(2..self.at));
        self.close(Kind::Comment)
    }

    fn instruction(&mut self) -> Scan<Kind> {
        self.at = 2;
        self.token_until(if self.has(XML_PIC | XML_MODE) { b"?>" } else { b">" }).map(|()| Kind::Process)
    }

    fn comment(&mut self) -> Scan<Kind> {
        if self.has(STRICT_COMMENT) {
            loop {
                self.token_until(b"--")?;
                while !self.text[self.at..].starts_with(b"--") {
                    if self.eat(b'>')? {
                        return Ok(Kind::Comment);
                    }
                    self.at += 1;
                }
                self.at += 2;
            }
        } else if self.has(LAST_CHANCE) {
            return self.token_until(b">").map(|()| Kind::Comment);
        }
        for close in memchr::memchr_iter(b'>', self.text) {
            if let Some(body) = self.text[..close].trim_ascii_end().strip_suffix(b"--").filter(|body| body.len() >= 4) {
                self.tokens.push(Some(4..body.len()));
                self.at = close + 1;
                return Ok(Kind::Comment);
            }
        }
        Err(Failure::NeedsMore)
    }

    fn declaration(&mut self) -> Scan<Kind> {
        self.at = 2;
        if self.eat(b'-')? {
            if self.eat(b'-')? {
                return self.comment();
            }
        } else {
            let known = match self.peek()? {
                b'[' if self.has(MARKED_SECTIONS) => self.section(),
                b'>' => return self.token_until(b">").map(|()| Kind::Comment),
                _ => self.named_declaration(),
            };
            if !matches!(known, Err(Failure::IsText)) {
                return known;
            }
        }
        if self.has(STRICT_COMMENT) {
            return Err(Failure::IsText);
        }
        (self.at, self.tokens) = (2, Vec::new());
        self.token_until(b">").map(|()| Kind::Comment)
    }

    fn named_declaration(&mut self) -> Scan<Kind> {
        self.word(continues_name)?;
        if ![&b"DOCTYPE"[..], b"ENTITY"].iter().any(|name| name.eq_ignore_ascii_case(&self.text[2..self.at])) {
            return Err(Failure::IsText);
        }
        self.options &= !(EMPTY_ELEMENT_TAGS | XML_MODE);
        loop {
            self.skip_space()?;
            if self.eat(b'>')? {
                return Ok(Kind::Declaration);
            } else if self.text[self.at..].starts_with(b"--") {
                let start = self.at;
                self.at += 2;
                self.token_until(b"--")?;
                self.tokens.pop();
                self.tokens.push(Some(start..self.at));
            } else if !self.quoted()? {
                self.word(|_| true)?;
            }
        }
    }

    /// The tokens are the keywords of `<![ KEYWORD... [`.
    fn section(&mut self) -> Scan<Kind> {
        self.at += 1;
        loop {
            self.skip_space()?;
            if self.eat(b'[')? {
                return Ok(Kind::Section);
            } else if starts_name(self.peek()?) {
                self.word(continues_name)?;
            } else if self.eat(b'-')? && self.eat(b'-')? {
                self.token_until(b"--")?;
                self.tokens.pop();
            } else {
                return Err(Failure::IsText);
            }
        }
    }
}
