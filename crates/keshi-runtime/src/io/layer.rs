//! PerlIO layers. See `perldoc PerlIO`.
//!
//! Invariant: a layer only translates; the stream owns the buffers. A layer can undo its
//! translation of input that nobody has read yet, which keeps `tell` and `binmode` exact.

use super::stream::BUFFER_SIZE;
use crate::encoding::{Encoding, Problem};
use crate::{Holder, Packer, Str, Unpacker, Walk};
use keshi_os::errno;
use std::io::Write;

/// One item of a layer list such as `:raw:encoding(UTF-8)`.
#[derive(Clone)]
pub enum LayerName {
    Raw,
    Bytes,
    Utf8,
    Pop,
    Unix,
    Perlio,
    Stdio,
    Scalar,
    Crlf,
    Encoding(Encoding),
    /// A layer that runs Perl code, with its argument.
    Relay(&'static str, Str),
    /// Any other name, with its argument. Only an extension can define it.
    Foreign(Str, Option<Str>),
}

impl std::fmt::Display for LayerName {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            LayerName::Raw => ":raw",
            LayerName::Bytes => ":bytes",
            LayerName::Utf8 => ":utf8",
            LayerName::Pop => ":pop",
            LayerName::Unix => ":unix",
            LayerName::Perlio => ":perlio",
            LayerName::Stdio => ":stdio",
            LayerName::Scalar => ":scalar",
            LayerName::Crlf => ":crlf",
            LayerName::Encoding(encoding) => return write!(out, ":encoding({})", encoding.name()),
            LayerName::Relay(name, argument) => return write!(out, ":{name}({argument})"),
            LayerName::Foreign(name, Some(argument)) => return write!(out, ":{name}({argument})"),
            LayerName::Foreign(name, None) => return write!(out, ":{name}"),
        })
    }
}

/// A layer list that cannot be used. The message is a warning in the `layer` category.
#[derive(Debug)]
pub struct LayerError {
    pub message: String,
    pub errno: i32,
}

pub fn parse_layers(mut text: &[u8]) -> Result<Vec<LayerName>, LayerError> {
    let invalid = |message| LayerError { message, errno: errno::EINVAL };
    let show = String::from_utf8_lossy;
    let mut names = Vec::new();
    loop {
        text = &text[text.iter().take_while(|&&byte| byte == b':' || byte.is_ascii_whitespace()).count()..];
        let Some(&first) = text.first() else { return Ok(names) };
        if !first.is_ascii_alphabetic() && first != b'_' {
            let quote = if first == b'\'' { '"' } else { '\'' };
            let (first, rest) = (first as char, show(text));
            return Err(invalid(format!(
                "Invalid separator character {quote}{first}{quote} in PerlIO layer specification {rest}"
            )));
        }
        let length = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        let (name, mut rest) = text.split_at(length);
        let mut argument: &[u8] = b"";
        let has_argument = rest.first() == Some(&b'(');
        if has_argument {
            let Some(end) = memchr::memchr(b')', rest) else {
                return Err(invalid(format!("Argument list not closed for PerlIO layer \"{}\"", show(text))));
            };
            (argument, rest) = (&rest[1..end], &rest[end + 1..]);
        }
        names.push(match name {
            b"raw" => LayerName::Raw,
            b"bytes" => LayerName::Bytes,
            b"utf8" => LayerName::Utf8,
            b"pop" => LayerName::Pop,
            b"unix" => LayerName::Unix,
            b"perlio" => LayerName::Perlio,
            b"stdio" => LayerName::Stdio,
            b"scalar" => LayerName::Scalar,
            b"crlf" => LayerName::Crlf,
            b"encoding" => Encoding::find(argument)
                .map_or_else(|| LayerName::Relay("encoding", Str::from_bytes(argument)), LayerName::Encoding),
            b"via" => LayerName::Relay("via", Str::from_bytes(argument)),
            _ => LayerName::Foreign(Str::from_bytes(name), has_argument.then(|| Str::from_bytes(argument))),
        });
        text = rest;
    }
}

#[derive(Clone)]
pub(super) enum Kind {
    Unix,
    Perlio,
    Stdio,
    Scalar,
    /// For each newline of the latest output that has lost a return, how far it is from the end. They descend.
    Crlf(Vec<usize>),
    /// The encoding as named, and with its byte order settled once data has passed.
    Encoding(Encoding, Option<Encoding>),
    /// Only the name and argument of a relay, or of a layer below one.
    Named(Str, Option<Str>),
}

#[derive(Clone)]
pub struct Layer {
    pub(super) kind: Kind,
    /// What this layer hands upwards is characters.
    pub utf8: bool,
    /// Input held back because it ends in the middle of a character or a line ending.
    pub(super) pending: Vec<u8>,
}

impl Layer {
    pub(super) fn new(kind: Kind, utf8: bool) -> Layer {
        Layer { kind, utf8, pending: Vec::new() }
    }

    pub fn name(&self) -> Str {
        Str::from(match &self.kind {
            Kind::Unix => "unix",
            Kind::Perlio => "perlio",
            Kind::Stdio => "stdio",
            Kind::Scalar => "scalar",
            Kind::Crlf(_) => "crlf",
            Kind::Encoding(..) => "encoding",
            Kind::Named(name, _) => return name.clone(),
        })
    }

    pub fn argument(&self) -> Option<Str> {
        match &self.kind {
            Kind::Encoding(encoding, _) => Some(encoding.name().into()),
            Kind::Named(_, argument) => argument.clone(),
            _ => None,
        }
    }

    pub(super) fn is_unbuffered(&self) -> bool {
        matches!(self.kind, Kind::Unix | Kind::Scalar | Kind::Named(..))
    }

    /// Whether it writes strict UTF-8 as it is.
    pub(super) fn keeps_utf8(&self) -> bool {
        !self.translates() || matches!(&self.kind, Kind::Encoding(encoding, _) if encoding.is_utf8())
    }

    pub(super) fn translates(&self) -> bool {
        matches!(self.kind, Kind::Crlf(_) | Kind::Encoding(..))
    }

    /// Translates input on its way up. Malformed bytes become `\xHH`, or U+FFFD in UTF-16 and its kin, with a warning.
    pub(super) fn decode(&mut self, mut input: Vec<u8>, at_end: bool, warnings: &mut Vec<String>) -> Vec<u8> {
        if !self.translates() {
            return input;
        }
        if !self.pending.is_empty() {
            input.splice(..0, self.pending.drain(..));
        }
        let mut output = Vec::with_capacity(input.len().max(BUFFER_SIZE.min(input.capacity())));
        match &mut self.kind {
            Kind::Crlf(returns) => {
                if !at_end && input.ends_with(b"\r") {
                    self.pending.extend(input.pop());
                }
                let mut start = 0;
                returns.clear();
                for at in memchr::memchr_iter(b'\r', &input).filter(|at| input.get(at + 1) == Some(&b'\n')) {
                    output.extend_from_slice(&input[start..at]);
                    returns.push(output.len());
                    start = at + 1;
                }
                output.extend_from_slice(&input[start..]);
                returns.iter_mut().for_each(|at| *at = output.len() - *at);
            }
            Kind::Encoding(named, settled) => {
                let mut rest = &input[..];
                if settled.is_none()
                    && (at_end && !rest.is_empty() || rest.len() >= named.byte_order_mark().len().max(1))
                {
                    let (encoding, mark) = named.settle_byte_order(rest);
                    (*settled, rest) = (Some(encoding), &rest[mark..]);
                }
                while let Some(encoding) = settled {
                    let (used, problem) = encoding.decode(rest, &mut output);
                    rest = &rest[used..];
                    let length = match problem {
                        Some(Problem::Malformed(length)) => length,
                        // As in perl, a character that the end of the file cuts short is dropped.
                        Some(Problem::Incomplete) if at_end => {
                            warnings
                                .extend(encoding.is_wide().then(|| format!("{}:Partial character", encoding.name())));
                            rest = &[];
                            break;
                        }
                        _ => break,
                    };
                    warnings.push(encoding.decoding_complaint(if encoding.is_wide() { rest } else { &rest[..length] }));
                    if encoding.is_wide() {
                        output.extend_from_slice("\u{fffd}".as_bytes());
                    } else {
                        rest[..length].iter().for_each(|byte| drop(write!(output, "\\x{byte:02X}")));
                    }
                    rest = &rest[length..];
                }
                self.pending = rest.to_vec();
            }
            _ => {}
        }
        output
    }

    /// The input from which the unread tail `output` was made, with what is still held back.
    pub(super) fn undo_decode(&self, output: Vec<u8>) -> Vec<u8> {
        let mut input = Vec::new();
        match &self.kind {
            Kind::Crlf(returns) => {
                let mut start = 0;
                for at in returns.iter().filter_map(|&distance| output.len().checked_sub(distance)) {
                    input.extend_from_slice(&output[start..at]);
                    input.push(b'\r');
                    start = at;
                }
                input.extend_from_slice(&output[start..]);
            }
            Kind::Encoding(_, Some(encoding)) => encode_escaping(encoding, &output, &mut input, &mut Vec::new()),
            _ => input = output,
        }
        input.extend_from_slice(&self.pending);
        input
    }

    /// The length of what [`Layer::undo_decode`] gives for so many bytes, if that does not depend on what they are.
    pub(super) fn undone_length(&self, unread: usize) -> Option<usize> {
        let added = match &self.kind {
            Kind::Crlf(returns) => returns.len() - returns.partition_point(|&distance| distance > unread),
            Kind::Encoding(_, Some(encoding)) if unread > 0 && !encoding.is_utf8() => {
                return None;
            }
            _ => 0,
        };
        Some(unread + added + self.pending.len())
    }

    /// Translates output on its way down.
    pub(super) fn encode(&mut self, input: &[u8], output: &mut Vec<u8>, warnings: &mut Vec<String>) {
        match &mut self.kind {
            Kind::Crlf(_) => {
                let mut start = 0;
                for at in memchr::memchr_iter(b'\n', input) {
                    output.extend_from_slice(&input[start..at]);
                    output.push(b'\r');
                    start = at;
                }
                output.extend_from_slice(&input[start..]);
            }
            Kind::Encoding(named, settled) => {
                let encoding = settled.get_or_insert_with(|| {
                    output.extend_from_slice(named.byte_order_mark());
                    named.settle_byte_order(b"").0
                });
                encode_escaping(encoding, input, output, warnings);
            }
            _ => output.extend_from_slice(input),
        }
    }
}

/// Writes a character that the encoding lacks as `\x{HHHH}`, with a warning.
fn encode_escaping(encoding: &Encoding, mut input: &[u8], output: &mut Vec<u8>, warnings: &mut Vec<String>) {
    while let (used, Some((code, length))) = encoding.encode(input, output) {
        if encoding.is_wide() {
            encoding.write_substitute(output);
        } else {
            let escaped =
                if encoding.is_unicode() { format!("\\x{{{code:04X}}}") } else { format!("\\x{{{code:04x}}}") };
            encoding.encode(escaped.as_bytes(), output);
        }
        // A character that is only too wide for UCS-2 is replaced without a word.
        if !encoding.is_wide() || u32::try_from(code).ok().and_then(char::from_u32).is_none() {
            warnings.push(encoding.encoding_complaint(code));
        }
        input = &input[used + length..];
    }
}

impl Holder for Layer {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.utf8);
        packer.number(match self.kind {
            Kind::Unix => 0,
            Kind::Perlio => 1,
            Kind::Stdio => 2,
            Kind::Scalar => 3,
            Kind::Crlf(_) => 4,
            Kind::Encoding(..) => 5,
            Kind::Named(..) => 6,
        });
        match &self.kind {
            Kind::Encoding(named, settled) => packer.plain((named.clone(), settled.clone())),
            Kind::Named(name, argument) => packer.put(&(name.clone(), argument.clone())),
            _ => {}
        }
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let utf8 = unpacker.take()?;
        let kind = match unpacker.number() {
            0 => Kind::Unix,
            1 => Kind::Perlio,
            2 => Kind::Stdio,
            3 => Kind::Scalar,
            4 => Kind::Crlf(Vec::new()),
            5 => unpacker.plain().map(|(named, settled)| Kind::Encoding(named, settled))?,
            _ => Kind::Named(unpacker.take()?, unpacker.take()?),
        };
        Some(Layer::new(kind, utf8))
    }
}
