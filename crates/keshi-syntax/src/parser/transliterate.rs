//! `tr///` and `y///`.

use super::quote::Quoted;
use super::*;
use crate::host::Literal;
use keshi_text::utf8;

impl Parser<'_> {
    pub(super) fn transliteration(&mut self, start: usize, mark: Mark) -> Parse {
        let (first, second) = self.two_parts("Transliteration", Contents::String, mark)?;
        let letters = self.input.position..self.run_end(self.input.position, |byte| b"cdsr".contains(&byte));
        self.input.position = letters.end;
        self.finish_token(TokenKind::Quote, start);
        let [complement, delete, squeeze, returns_copy] =
            b"cdsr".map(|letter| self.input.bytes[letters.clone()].contains(&letter));
        let (from, to) = (self.overloaded_ranges(first)?, self.overloaded_ranges(second)?);
        let size = |ranges: &[(u32, u32)]| ranges.iter().map(|&(low, high)| u64::from(high - low) + 1).sum::<u64>();
        if !complement && delete && size(&to) == size(&from) && !to.is_empty() {
            self.warn(Category::Misc, "Useless use of /d modifier in transliteration operator");
        } else if !complement && size(&to) > size(&from) {
            self.warn(Category::Misc, "Replacement list is longer than search list");
        }
        let table = Rc::new(Transliteration { from, to, complement, delete, squeeze, returns_copy });
        let target = self.unbound_target(mark);
        Ok(self.node(Kind::Transliterate { target, table }, mark))
    }

    /// A list, or what `overload::constant` makes of it. The handler sees ranges of bytes written out.
    fn overloaded_ranges(&mut self, quoted: Quoted) -> Parse<Vec<(u32, u32)>> {
        let source = self.has_hint(hint::OVERLOAD_STRING).then(|| quoted.bytes.clone());
        let (mark, ranges) = (quoted.mark, self.ranges(quoted)?);
        let Some(source) = source.filter(|source| !source.is_empty()) else { return Ok(ranges) };
        let mut list = Text::default();
        for &(low, high) in &ranges {
            let codes = if high < 256 || low == high { (low..=high).collect() } else { vec![low, b'-'.into(), high] };
            codes.into_iter().for_each(|code| list.push(code.into()));
        }
        let result = self.overloaded("q", source, Literal::String(list.clone()), Some("tr"), mark)?;
        Ok(match result.and_then(|result| self.host.literal_of(&result)?) {
            Some(Literal::String(text)) if text.bytes != list.bytes => {
                text.to_unicode().chars().map(|code| (code.into(), code.into())).collect()
            }
            _ => ranges,
        })
    }

    fn ranges(&mut self, mut quoted: Quoted) -> Parse<Vec<(u32, u32)>> {
        let is_raw = quoted.open == b'\'';
        if is_raw {
            quoted.bytes = quote::without_doubled_backslashes(quoted.bytes);
        }
        self.within(quoted.into_input(), |parser| {
            let mut ranges = Vec::new();
            let is_at_hyphen = |parser: &Self| !is_raw && parser.at(0) == b'-' && parser.rest().len() > 1;
            while !parser.is_at_end() {
                let low = parser.list_character(is_raw)?;
                let mut high = low;
                if is_at_hyphen(parser) {
                    parser.input.position += 1;
                    high = parser.list_character(is_raw)?;
                    if high < low {
                        let shown = match (char::from_u32(low), char::from_u32(high)) {
                            (Some(low @ ' '..='~'), Some(high @ ' '..='~')) => format!("{low}-{high}"),
                            _ => format!("\\x{{{low:04X}}}-\\x{{{high:04X}}}"),
                        };
                        return parser.fatal(&format!("Invalid range \"{shown}\" in transliteration operator"));
                    }
                    if is_at_hyphen(parser) {
                        return parser.fatal("Ambiguous range in transliteration operator");
                    }
                }
                ranges.push((low, high));
            }
            Ok(ranges)
        })
    }

    fn list_character(&mut self, is_raw: bool) -> Parse<u32> {
        let (mut text, start) = (Text::default(), self.input.position);
        if self.at(0) == b'\\' && !is_raw {
            self.input.position += 1;
            self.escape(&mut text)?;
        } else {
            self.copy_character(&mut text);
        }
        match text.bytes[..] {
            [only] => Ok(only.into()),
            [_, _, ..]
                if let (code, length) = utf8::decode_leniently(&text.bytes)
                    && length == text.bytes.len() =>
            {
                Ok(code.try_into().unwrap_or(u32::MAX))
            }
            _ => {
                let written = String::from_utf8_lossy(&self.input.bytes[start..self.input.position]);
                self.string_error(&format!("{written} must not be a named sequence in transliteration operator"))
            }
        }
    }
}
