//! Backslash escapes, in strings and in the lists of `tr`.

use super::*;
use keshi_text::{escape, utf8};

impl Parser<'_> {
    /// Moves one character of the source into the text.
    pub(super) fn copy_character(&mut self, text: &mut Text) {
        let (start, first) = (self.input.position, self.at(0));
        if first < 0x80 || !self.is_utf8() {
            self.input.position += 1;
            return text.push(first.into());
        }
        self.input.position = self.run_end(start + 1, utf8::is_continuation);
        text.upgrade();
        text.bytes.extend_from_slice(&self.input.bytes[start..self.input.position]);
    }

    /// Reads an escape, with the cursor past its backslash, and appends what it stands for.
    pub(super) fn escape(&mut self, text: &mut Text) -> Parse<()> {
        if self.is_at_end() {
            text.push(b'\\'.into());
            return Ok(());
        }
        let letter = self.at(0);
        self.input.position += 1;
        let character = match letter {
            b'n' => 10,
            b't' => 9,
            b'r' => 13,
            b'f' => 12,
            b'b' => 8,
            b'a' => 7,
            b'e' => 27,
            b'0'..=b'7' => {
                self.input.position -= 1;
                self.short_number(8, 3)
            }
            b'x' if self.at(0) != b'{' => self.short_number(16, 2),
            b'x' | b'o' => self.braced_number(letter)?,
            b'c' => self.control_character()?,
            b'N' => {
                let characters = self.characters_by_name(Contents::String)?;
                text.upgrade();
                characters.into_iter().for_each(|character| text.push(character));
                return Ok(());
            }
            _ => {
                if letter.is_ascii_alphanumeric() {
                    self.warn(Category::Misc, &format!("Unrecognized escape \\{} passed through", char::from(letter)));
                }
                self.input.position -= 1;
                self.copy_character(text);
                return Ok(());
            }
        };
        text.push(character);
        Ok(())
    }

    fn short_number(&mut self, radix: u32, most: usize) -> u64 {
        let (value, length) = escape::short_digits(self.rest(), radix, most);
        self.input.position += length;
        if radix == 16 && length < most && !self.is_at_end() {
            let next = char::from(self.at(0));
            let message = format!("Non-hex character '{next}' terminates \\x early.  Resolved as \"\\x{value:02X}\"");
            self.warn(Category::Digit, &message);
        } else if let (8, true, next @ (b'8' | b'9')) = (radix, length < most, self.at(0)) {
            let next = char::from(next);
            let message =
                format!("Non-octal character '{next}' terminates \\0 early.  Resolved as \"\\{value:03o}{next}\"");
            self.warn(Category::Misc, &message);
        }
        value
    }

    pub(super) fn string_error<T>(&mut self, message: &str) -> Parse<T> {
        self.error_with(message, "within string");
        self.abort()
    }

    /// Reads `{...}` after an escape's letter.
    fn braced_text(&mut self, letter: char) -> Parse<String> {
        if self.at(0) != b'{' {
            return self.string_error(&format!("Missing braces on \\{letter}{{}}"));
        }
        let Some(length) = memchr::memchr(b'}', self.rest()) else {
            return self.string_error(&format!("Missing right brace on \\{letter}{{}}"));
        };
        let text = self.source_text(self.rest()[1..length].trim_ascii().to_vec()).to_unicode();
        self.input.position += length + 1;
        Ok(text)
    }

    fn braced_number(&mut self, letter: u8) -> Parse<u64> {
        let (radix, base, letter) = if letter == b'x' { (16, "hex", 'x') } else { (8, "octal", 'o') };
        let text = self.braced_text(letter)?;
        if text.is_empty() && letter == 'o' {
            return self.string_error("Empty \\o{}");
        }
        let digits = &text[..escape::digits(text.as_bytes(), radix).1];
        if let Some(bad) = text[digits.len()..].chars().next() {
            let width = if letter == 'x' { 2 } else { 3 };
            let message = format!(
                "Non-{base} character '{bad}' terminates \\{letter} early.  \
                Resolved as \"\\{letter}{{{digits:0>width$}}}\""
            );
            self.warn(Category::Digit, &message);
        }
        self.code_point(digits, radix)
    }

    fn code_point(&mut self, digits: &str, radix: u32) -> Parse<u64> {
        let Some(code) = escape::digits(digits.as_bytes(), radix).0 else {
            return self.string_error(&escape::too_large(digits.as_bytes(), radix));
        };
        if let Some(message) = escape::unportable(code) {
            self.warn(Category::Portable, &message);
        }
        Ok(code)
    }

    fn control_character(&mut self) -> Parse<u64> {
        if self.is_at_end() {
            return self.string_error("Missing control char name in \\c");
        }
        let (code, warning) = escape::control(self.at(0)).or_else(|message| self.string_error(message))?;
        self.input.position += 1;
        if let Some(message) = warning {
            self.warn(Category::Syntax, &message);
        }
        Ok(code)
    }

    /// Reads the braces of `\N{...}` in a pattern.
    pub(super) fn named_characters(&mut self) -> Parse<Vec<u64>> {
        if !self.rest().contains(&b'}') {
            return self
                .name_error("Missing right brace on \\N{} or unescaped left brace after \\N", Contents::Pattern);
        }
        self.characters_by_name(Contents::Pattern)
    }

    fn name_error<T>(&mut self, message: &str, contents: Contents) -> Parse<T> {
        self.error_with(message, if contents == Contents::Pattern { "within pattern" } else { "within string" });
        self.abort()
    }

    fn characters_by_name(&mut self, contents: Contents) -> Parse<Vec<u64>> {
        let name = self.braced_text('N')?;
        if let Some(digits) = name.strip_prefix("U+") {
            if digits.is_empty() || escape::digits(digits.as_bytes(), 16).1 != digits.len() {
                return self.string_error("Invalid hexadecimal number in \\N{U+...}");
            }
            return Ok(vec![self.code_point(digits, 16)?]);
        }
        if name.is_empty() {
            return self.name_error("Unknown charname ''", contents);
        }
        let line = self.line();
        match self.host.character_name(&name, Place { site: &self.site, line })? {
            Some(characters) => Ok(characters.into_iter().map(u64::from).collect()),
            None if self.host.missing_handler("charnames").is_some() => {
                self.name_error(&format!("Constant(\\N{{{name}}}) unknown"), contents)
            }
            None => self.name_error(&format!("Unknown charname '{name}'"), contents),
        }
    }
}
