//! Reads a template one symbol at a time.

use crate::operands::{Complaint, Reporter};

const DEEPEST_GROUP: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Count {
    Absent,
    Star,
    Given(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub code: u8,
    /// The `!` modifier.
    pub native: bool,
    /// `<`, `>` or 0.
    pub order: u8,
    pub count: Count,
    /// The inside of a group.
    pub group: &'a [u8],
    /// A `/` follows, so this is the length of the next item.
    pub is_length: bool,
}

/// How a fixed-size number is stored.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub size: usize,
    pub signed: bool,
    pub float: bool,
    pub big_endian: bool,
}

/// The layout of each code that has no modifier.
static UNMODIFIED: [Option<Layout>; 256] = {
    let (mut layouts, mut code) = ([None; 256], 0);
    while code < layouts.len() {
        layouts[code] = Symbol::plain(code as u8).modified_layout();
        code += 1;
    }
    layouts
};

/// The usual kind of symbol, which is small enough to stay in registers.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    pub code: u8,
    order: u8,
    pub count: Count,
}

impl Plain {
    #[inline(always)]
    pub fn layout(self) -> Option<Layout> {
        let layout = UNMODIFIED[self.code as usize]?;
        Some(Layout { big_endian: if self.order == 0 { layout.big_endian } else { self.order == b'>' }, ..layout })
    }

    #[inline(always)]
    pub fn symbol(self) -> Symbol<'static> {
        Symbol { order: self.order, count: self.count, ..Symbol::plain(self.code) }
    }
}

impl Count {
    #[inline(always)]
    pub fn or(self, star: usize) -> usize {
        match self {
            Count::Absent => 1,
            Count::Star => star,
            Count::Given(count) => count,
        }
    }
}

/// Whether `<` and `>` apply to a code, other than to a group.
#[inline(always)]
fn is_ordered(code: u8) -> bool {
    UNMODIFIED[code as usize].is_some() && !matches!(code | 0x20, b'c' | b'n' | b'v')
}

impl Symbol<'_> {
    #[inline(always)]
    pub fn layout(&self) -> Option<Layout> {
        if self.native || self.order != 0 { self.modified_layout() } else { UNMODIFIED[self.code as usize] }
    }

    #[inline(always)]
    const fn plain(code: u8) -> Self {
        Symbol { code, native: false, order: 0, count: Count::Absent, group: b"", is_length: false }
    }

    const fn modified_layout(&self) -> Option<Layout> {
        let size = match self.code {
            b'c' | b'C' => 1,
            b's' | b'S' | b'n' | b'v' => 2,
            b'l' | b'L' if self.native => 8,
            b'l' | b'L' | b'i' | b'I' | b'N' | b'V' | b'f' => 4,
            b'q' | b'Q' | b'j' | b'J' | b'd' | b'F' | b'p' | b'P' => 8,
            b'D' => 16,
            _ => return None,
        };
        let portable = matches!(self.code, b'n' | b'N' | b'v' | b'V');
        Some(Layout {
            size,
            signed: if portable { self.native } else { matches!(self.code, b'c' | b's' | b'l' | b'i' | b'q' | b'j') },
            float: matches!(self.code, b'f' | b'd' | b'F' | b'D'),
            big_endian: match self.order {
                _ if portable => matches!(self.code, b'n' | b'N'),
                0 => cfg!(target_endian = "big"),
                order => order == b'>',
            },
        })
    }

    #[inline]
    pub(crate) fn count_or(&self, star: usize) -> usize {
        self.count.or(star)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Template<'a> {
    rest: &'a [u8],
    /// "pack" or "unpack".
    name: &'static str,
    /// The byte order of the enclosing group.
    order: u8,
    depth: u8,
    warned_of_comma: bool,
}

impl<'a> Template<'a> {
    pub fn new(text: &'a [u8], name: &'static str) -> Self {
        Template { rest: text, name, order: 0, depth: 0, warned_of_comma: false }
    }

    #[inline(always)]
    pub fn inside(&self, symbol: &Symbol<'a>) -> Self {
        // The comma was warned of when the group's end was looked for.
        Template { rest: symbol.group, order: symbol.order, depth: self.depth + 1, warned_of_comma: true, ..*self }
    }

    #[cold]
    pub fn error<R: Reporter>(&self, reporter: &mut R, problem: &str) -> R::Error {
        reporter.error(format!("{problem} in {}", self.name))
    }

    #[cold]
    pub fn invalid_type<R: Reporter>(&self, reporter: &mut R, code: u8) -> R::Error {
        self.error(reporter, &format!("Invalid type '{}'", code as char))
    }

    fn warn<R: Reporter>(&self, reporter: &mut R, problem: &str) -> Result<(), R::Error> {
        reporter.warn(Complaint::Unpack, format!("{problem} in {}", self.name))
    }

    /// The next byte that is not white space or comment.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.rest.first()? {
                b'#' => self.rest = &self.rest[memchr::memchr(b'\n', self.rest).unwrap_or(self.rest.len())..],
                b' ' | b'\t'..=b'\r' => self.rest = &self.rest[1..],
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.rest.is_empty()
    }

    /// The next symbol, if it is a letter without `!`, has a short count, and has another symbol or the end after it.
    #[inline(always)]
    pub fn next_plain(&mut self) -> Option<Plain> {
        let [code @ (b'@'..=b'Z' | b'a'..=b'z'), ref rest @ ..] = *self.rest else { return None };
        let (mut symbol, mut rest) = (Plain { code, order: 0, count: Count::Absent }, rest);
        match rest {
            _ if self.order != 0 => symbol.order = if is_ordered(code) { self.order } else { 0 },
            [order @ (b'<' | b'>'), tail @ ..] if is_ordered(code) => (symbol.order, rest) = (*order, tail),
            _ => {}
        }
        match rest {
            [b'*', tail @ ..] => (symbol.count, rest) = (Count::Star, tail),
            [b'0'..=b'9', ..] => {
                let mut count = 0;
                while let [digit @ b'0'..=b'9', tail @ ..] = rest
                    && count < 1 << 32
                {
                    (count, rest) = (count * 10 + usize::from(digit - b'0'), tail);
                }
                symbol.count = Count::Given(count);
            }
            _ => {}
        }
        while let [b' ', tail @ ..] = rest {
            rest = tail;
        }
        if !matches!(rest, [] | [b'@'..=b'Z' | b'a'..=b'z' | b'(' | b'%', ..]) {
            return None;
        }
        self.rest = rest;
        Some(symbol)
    }

    /// The only symbol, if there is just one and it is plain.
    #[inline(always)]
    pub fn only_plain(mut self) -> Option<Plain> {
        self.next_plain().filter(|_| self.is_finished())
    }

    #[inline]
    pub fn next<R: Reporter>(&mut self, reporter: &mut R) -> Result<Option<Symbol<'a>>, R::Error> {
        let code = loop {
            let Some(code) = self.peek() else { return Ok(None) };
            self.rest = &self.rest[1..];
            if code != b',' {
                break code;
            }
            if !std::mem::replace(&mut self.warned_of_comma, true) {
                self.warn(reporter, "Invalid type ','")?;
            }
        };
        let mut symbol = Symbol::plain(code);
        if code == b'(' {
            if matches!(self.rest.first(), Some(b'0'..=b'9' | b'*' | b'[')) {
                return Err(self.error(reporter, "()-group starts with a count"));
            }
            symbol.group = self.bracketed(b')', reporter)?;
        } else if code == b'[' {
            self.bracketed(b']', reporter)?;
        }
        if self.order != 0 || matches!(self.rest.first(), Some(b'!' | b'<' | b'>')) {
            self.modifiers(&mut symbol, reporter)?;
        }
        match self.rest.first() {
            None => return Ok(Some(symbol)),
            Some(b'0'..=b'9') => symbol.count = Count::Given(self.number(reporter)?),
            Some(b'*') => (symbol.count, self.rest) = (Count::Star, &self.rest[1..]),
            Some(b'[') => symbol.count = Count::Given(self.bracketed_count(reporter)?),
            _ => {}
        }
        if self.peek() == Some(b'/') {
            (symbol.is_length, self.rest) = (true, &self.rest[1..]);
            if matches!(self.rest.first(), Some(b'0'..=b'9' | b'*' | b'[')) {
                return Err(self.error(reporter, "'/' does not take a repeat count"));
            }
        }
        Ok(Some(symbol))
    }

    fn modifiers<R: Reporter>(&mut self, symbol: &mut Symbol, reporter: &mut R) -> Result<(), R::Error> {
        const ORDERED: &str = "sSiIlLqQjJfFdDpP(";
        let code = symbol.code as char;
        while let Some(&modifier @ (b'!' | b'<' | b'>')) = self.rest.first() {
            self.rest = &self.rest[1..];
            let (allowed, shown) = (if modifier == b'!' { "sSiIlLxXnNvV@." } else { ORDERED }, modifier as char);
            if !allowed.bytes().any(|letter| letter == symbol.code) {
                return Err(self.error(reporter, &format!("'{shown}' allowed only after types {allowed}")));
            }
            let repeated = match modifier {
                b'!' => std::mem::replace(&mut symbol.native, true),
                _ if symbol.order != 0 && symbol.order != modifier => {
                    return Err(self.error(reporter, &format!("Can't use both '<' and '>' after type '{code}'")));
                }
                _ => std::mem::replace(&mut symbol.order, modifier) != 0,
            };
            if repeated {
                self.warn(reporter, &format!("Duplicate modifier '{shown}' after '{code}'"))?;
            }
        }
        if self.order != 0 && (is_ordered(symbol.code) || symbol.code == b'(') {
            if symbol.order != 0 && symbol.order != self.order {
                let problem = format!("Can't use '{}' in a group with different byte-order", symbol.order as char);
                return Err(self.error(reporter, &problem));
            }
            symbol.order = self.order;
        }
        Ok(())
    }

    fn number<R: Reporter>(&mut self, reporter: &mut R) -> Result<usize, R::Error> {
        let mut count = 0;
        while let Some((digit @ b'0'..=b'9', rest)) = self.rest.split_first() {
            let next = (count as isize).checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into()));
            count = next.ok_or_else(|| reporter.error("pack/unpack repeat count overflow".into()))? as usize;
            self.rest = rest;
        }
        Ok(count)
    }

    /// The text up to the `close` that matches a bracket just read.
    fn bracketed<R: Reporter>(&mut self, close: u8, reporter: &mut R) -> Result<&'a [u8], R::Error> {
        let plain =
            self.rest.iter().take_while(|byte| !matches!(byte, b'(' | b')' | b'[' | b']' | b'#' | b',')).count();
        if self.rest.get(plain) == Some(&close) && usize::from(self.depth) < DEEPEST_GROUP {
            let inside = &self.rest[..plain];
            self.rest = &self.rest[plain + 1..];
            return Ok(inside);
        }
        let (start, mut close, mut outer, mut deepest) = (self.rest, close, Vec::new(), 0);
        while let Some(byte) = self.peek() {
            self.rest = &self.rest[1..];
            match byte {
                _ if byte == close => match outer.pop() {
                    Some(next) => close = next,
                    None if deepest + usize::from(self.depth) >= DEEPEST_GROUP => {
                        return Err(self.error(reporter, "Too deeply nested ()-groups"));
                    }
                    None => return Ok(&start[..start.len() - self.rest.len() - 1]),
                },
                b'(' | b'[' => {
                    outer.push(std::mem::replace(&mut close, if byte == b'(' { b')' } else { b']' }));
                    deepest = deepest.max(outer.len());
                }
                b')' | b']' => return Err(reporter.error("Mismatched brackets in template".into())),
                b',' if !std::mem::replace(&mut self.warned_of_comma, true) => {
                    self.warn(reporter, "Invalid type ','")?
                }
                _ => {}
            }
        }
        Err(reporter.error(format!("No group ending character '{}' found in template", close as char)))
    }

    fn bracketed_count<R: Reporter>(&mut self, reporter: &mut R) -> Result<usize, R::Error> {
        self.rest = &self.rest[1..];
        let mut inner = Template { rest: self.bracketed(b']', reporter)?, ..*self };
        if !inner.rest.first().is_some_and(u8::is_ascii_digit) {
            return inner.measure(reporter);
        }
        let count = inner.number(reporter)?;
        if inner.rest.is_empty() { Ok(count) } else { Err(reporter.error("Malformed integer in []".into())) }
    }

    /// How many bytes the template packs, for `x[TEMPLATE]`.
    fn measure<R: Reporter>(mut self, reporter: &mut R) -> Result<usize, R::Error> {
        let mut total = 0usize;
        while let Some(symbol) = self.next(reporter)? {
            let refused = if symbol.count == Count::Star { b'*' } else { symbol.code };
            if b"*@./Uu".contains(&refused) {
                return Err(self.error(reporter, &format!("Within []-length '{}' not allowed", refused as char)));
            }
            let count = symbol.count_or(0);
            let length = match (symbol.code, symbol.layout()) {
                (b'P', Some(layout)) => layout.size,
                (_, Some(layout)) => count.saturating_mul(layout.size),
                (b'(', _) => count.saturating_mul(self.inside(&symbol).measure(reporter)?),
                (b'X', _) => {
                    let back = if symbol.native { total.checked_rem(count).unwrap_or(0) } else { count };
                    total = total.checked_sub(back).ok_or_else(|| self.error(reporter, "'X' outside of string"))?;
                    0
                }
                (b'x', _) if symbol.native => total.checked_next_multiple_of(count).map_or(0, |end| end - total),
                (b'x' | b'a' | b'A' | b'Z' | b'W' | b'w', _) => count,
                (b'b' | b'B', _) => count.div_ceil(8),
                (b'h' | b'H', _) => count.div_ceil(2),
                (b'%', _) => 0,
                (code, _) => return Err(self.invalid_type(reporter, code)),
            };
            total = total.saturating_add(length);
            if total > isize::MAX as usize {
                return Err(reporter.error("Pack template structure size is too large".into()));
            }
        }
        Ok(total)
    }
}

/// Reads a whole template, for the faults that no data could mend. `name` is "pack" or "unpack".
pub fn check<R: Reporter>(template: &[u8], name: &'static str, reporter: &mut R) -> Result<(), R::Error> {
    let mut waiting = vec![Template::new(template, name)];
    while let Some(mut template) = waiting.pop() {
        while let Some(symbol) = template.next(reporter)? {
            match symbol.code {
                b'(' => waiting.push(template.inside(&symbol)),
                b'%' if name == "pack" => return Err(reporter.error("'%' may not be used in pack".into())),
                code if symbol.layout().is_some() || b"aAZbBhHuUwWxX@.%/[".contains(&code) => {}
                code => return Err(template.invalid_type(reporter, code)),
            }
        }
    }
    Ok(())
}
