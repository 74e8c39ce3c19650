//! Here-documents. The body stays in the buffer, and the cursor jumps over it at the end of the current line.

use super::interpolate::Quoting;
use super::quote::Quoted;
use super::*;

impl Parser<'_> {
    pub(super) fn here_document(&mut self, mark: Mark) -> Parse {
        let start = self.input.position;
        let is_indented = self.at(2) == b'~';
        self.input.position += 2 + usize::from(is_indented);
        let quote_at = self.blanks_end(self.input.position);
        let (quote, terminator) = if let quote @ (b'"' | b'\'' | b'`') = self.byte(quote_at) {
            self.input.position = quote_at;
            match self.delimited(Contents::String) {
                Some(quoted) => (quote, quoted.bytes),
                None => return self.fatal_at("Unterminated delimiter for here document", mark.line),
            }
        } else {
            let is_raw = self.at(0) == b'\\';
            let name = self.input.position + usize::from(is_raw);
            self.input.position = self.identifier_end(name);
            if self.input.position == name {
                return self.fatal("Use of bare << to mean <<\"\" is forbidden");
            }
            (if is_raw { b'\'' } else { b'"' }, self.input.bytes[name..self.input.position].to_vec())
        };
        self.finish_token(TokenKind::Quote, start);
        let Some((mut body, indent)) = self.body_in_any_input(&terminator, is_indented) else {
            let terminator = self.source_text(terminator).to_unicode();
            return self.missing_terminator(&terminator, mark.line);
        };
        if !indent.is_empty() {
            body.bytes = self.without_indent(&body.bytes, &indent, mark)?;
        }
        if quote == b'\'' {
            let source = self.has_hint(hint::OVERLOAD_STRING).then(|| body.bytes.clone());
            return self.literal(self.source_text(body.bytes), source, "q", "q", mark);
        }
        let text = self.interpolated(body, Quoting::String, mark)?;
        Ok(if quote == b'`' { self.overridable_call(Builtin::Readpipe, text, mark) } else { text })
    }

    /// Inside a string that ends on this line, the body follows the line that holds the string.
    fn body_in_any_input(&mut self, terminator: &[u8], is_indented: bool) -> Option<(Quoted, Vec<u8>)> {
        if !self.rest().contains(&b'\n')
            && let Some(outer) = self.outer_inputs.pop()
        {
            let inner = std::mem::replace(&mut self.input, outer);
            let body = self.body_in_any_input(terminator, is_indented);
            self.outer_inputs.push(std::mem::replace(&mut self.input, inner));
            return body;
        }
        let newline = self.input.line_end(self.input.position);
        let mut position = self.input.after_newline(newline);
        let mark = Mark { offset: self.input.base + position as u32, line: self.input.line_at(position) };
        let mut bytes = Vec::new();
        while position < self.input.bytes.len() || self.refill() {
            let end = self.input.line_end(position);
            let mut line = &self.input.bytes[position..end];
            let crlf_is_newline = self.kind != SourceKind::Eval || line.strip_suffix(b"\r") == Some(terminator);
            line = line.strip_suffix(b"\r").filter(|_| crlf_is_newline).unwrap_or(line);
            position = (end + 1).min(self.input.bytes.len());
            if let Some(indent) = line.strip_suffix(terminator)
                && indent.iter().all(|&byte| is_indented && matches!(byte, b' ' | b'\t'))
            {
                let indent = indent.to_vec();
                self.input.skip = (newline, position);
                return Some((Quoted { bytes, mark, open: b'"', is_bracketed: false }, indent));
            }
            bytes.extend_from_slice(line);
            bytes.push(b'\n');
        }
        // The end of the source will do for an empty line.
        if !terminator.is_empty()
            || bytes.is_empty()
            || (self.kind != SourceKind::Eval && !self.input.bytes.ends_with(b"\n"))
        {
            return None;
        }
        self.input.skip = (newline, position);
        Some((Quoted { bytes, mark, open: b'"', is_bracketed: false }, Vec::new()))
    }

    fn without_indent(&mut self, body: &[u8], indent: &[u8], mark: Mark) -> Parse<Vec<u8>> {
        let mut bytes = Vec::with_capacity(body.len());
        for (number, line) in (1..).zip(body.split_inclusive(|&byte| byte == b'\n')) {
            let Some(rest) = line.strip_prefix(indent).or(Some(line).filter(|line| *line == b"\n")) else {
                let message = format!("Indentation on line {number} of here-doc doesn't match delimiter");
                return self.fatal_at(&message, mark.line);
            };
            bytes.extend_from_slice(rest);
        }
        Ok(bytes)
    }
}
