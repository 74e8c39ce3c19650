//! A buffered file, pipe, socket or in-memory file.
//!
//! Invariant: `input` holds data as the top layer hands it over, and `output` holds it as the
//! device takes it. On a device that can seek, at most one of them has anything in it.

use super::descriptor::Descriptor;
use super::layer::{Kind, Layer, LayerName};
use crate::encoding::is_strict_utf8;
use crate::string::{BYTES, UTF8};
use crate::{Holder, Packer, Str, Unpacker, Value, Walk, buffer};
use keshi_os::descriptor::{SEEK_CUR, SEEK_END, SEEK_SET};
use keshi_os::status::FileType;
use keshi_os::{errno, process};
use std::io;
use std::rc::Rc;

/// The same size as perl's: programs can see it in how their output interleaves.
pub(super) const BUFFER_SIZE: usize = 8192;

/// The scalar behind an in-memory file. The program may change it between any two calls.
pub trait Memory: Holder + ErasedMemory {
    /// What it holds now, as bytes.
    fn contents(&self) -> io::Result<Str>;
    /// Overwrites from `offset` (the end, if `None`), padding with NULs. Returns where it stopped.
    fn write_at(&self, offset: Option<usize>, bytes: &[u8]) -> io::Result<usize>;
}

crate::erasable!(Memory, ErasedMemory);
crate::travellers! { Access { read, write, append } }

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Access {
    pub read: bool,
    pub write: bool,
    pub append: bool,
}

impl Access {
    pub const READ: Access = Access { read: true, write: false, append: false };
    pub const WRITE: Access = Access { read: false, write: true, append: false };
    pub const APPEND: Access = Access { read: false, write: true, append: true };
    pub const BOTH: Access = Access { read: true, write: true, append: false };

    /// As `fdopen` takes it.
    pub fn mode(self) -> &'static str {
        match self {
            Access { append: true, read, .. } => ["a", "a+"][usize::from(read)],
            Access { read: true, write, .. } => ["r", "r+"][usize::from(write)],
            _ => "w",
        }
    }
}

pub(super) enum Device {
    File(Rc<Descriptor>),
    Memory { scalar: Rc<dyn Memory>, position: usize },
    Relay(Box<Relay>),
    Closed,
}

/// A device that Perl or C code drives. Its stream answers `Interrupted` whenever the driver has work to do.
pub struct Relay {
    pub driver: Value,
    pub outgoing: Vec<u8>,
    /// How much input the stream waits for.
    pub wanted: Option<usize>,
    /// The driver's answer, which is empty at the end of the file.
    pub incoming: Option<Vec<u8>>,
    /// The driver runs a layer that is written in C.
    pub is_foreign: bool,
    file: Option<Rc<Descriptor>>,
}

pub struct Stream {
    pub(super) device: Device,
    pub(super) input: Vec<u8>,
    /// How much of `input` has been read.
    pub(super) consumed: usize,
    output: Vec<u8>,
    /// `write` may simply append while the buffer stays below this; 0 when it must do more.
    pub(super) append_limit: usize,
    /// What C has asked for in place of [`BUFFER_SIZE`], or 0.
    pub(super) buffer_size: u32,
    pub(super) layers: Vec<Layer>,
    pub(super) translates: bool,
    utf8: bool,
    is_unbuffered: bool,
    /// A file has given its end, and is not asked again before `seek` or `clearerr`.
    pub(super) has_ended: bool,
    /// The last attempt to read any kind of device found nothing more.
    pub(super) found_end: bool,
    pub(super) access: Access,
    /// Whether the device is a terminal, asked at the first write.
    pub(super) line_buffered: Option<bool>,
    /// The `errno` of the first failure to read, and to write. After the latter every `print` fails, and so does
    /// `close`.
    read_error: Option<i32>,
    write_error: Option<i32>,
    /// How many bytes have passed to or from the device, which is the position in one that cannot seek.
    pub(super) transferred: i64,
    /// The position in a file less `transferred`, once that has been asked. As in perl, `tell` does not ask again, and so
    /// does not see what `sysseek` or another process has done since.
    pub(super) origin: Option<i64>,
    /// The process at the other end of a piped `open`.
    pub child: Option<i32>,
    /// Complaints of the encoding layers, for the caller to issue in the `utf8` category.
    pub warnings: Vec<String>,
}

impl Stream {
    pub fn on_descriptor(descriptor: Rc<Descriptor>, access: Access) -> Stream {
        let layers = vec![Layer::new(Kind::Unix, BYTES), Layer::new(Kind::Perlio, BYTES)];
        Stream::new(Device::File(descriptor), layers, access)
    }

    pub fn in_memory(scalar: Rc<dyn Memory>, access: Access) -> Stream {
        let position = if access.append { scalar.contents().map_or(0, |text| text.len()) } else { 0 };
        Stream::new(Device::Memory { scalar, position }, vec![Layer::new(Kind::Scalar, BYTES)], access)
    }

    pub fn relayed(driver: Value, access: Access) -> Stream {
        let relay = Relay { driver, outgoing: Vec::new(), wanted: None, incoming: None, is_foreign: false, file: None };
        Stream::new(Device::Relay(Box::new(relay)), Vec::new(), access)
    }

    /// Lets a relay show the descriptor and the layers of the stream below it.
    pub fn stand_on(&mut self, lower: &Stream) {
        let named = |layer: &Layer| Layer::new(Kind::Named(layer.name(), layer.argument()), layer.utf8);
        self.layers = lower.layers.iter().map(named).collect();
        self.relay().into_iter().for_each(|relay| relay.file = lower.descriptor().cloned());
    }

    pub fn name_relay(&mut self, layer: &LayerName, is_utf8: bool) {
        let kind = match layer {
            LayerName::Relay(name, argument) => Kind::Named((*name).into(), Some(argument.clone())),
            LayerName::Foreign(name, argument) => Kind::Named(name.clone(), argument.clone()),
            _ => Kind::Scalar,
        };
        self.relay().into_iter().for_each(|relay| relay.is_foreign = matches!(layer, LayerName::Foreign(..)));
        self.layers.push(Layer::new(kind, is_utf8));
        self.layers_changed();
    }

    #[inline]
    pub fn relay(&mut self) -> Option<&mut Relay> {
        if let Device::Relay(relay) = &mut self.device { Some(relay) } else { None }
    }

    pub fn is_relay_on_top(&self) -> bool {
        matches!(self.layers.last(), Some(Layer { kind: Kind::Named(..), .. }))
    }

    fn new(device: Device, layers: Vec<Layer>, access: Access) -> Stream {
        Stream {
            is_unbuffered: layers.last().is_some_and(Layer::is_unbuffered),
            has_ended: false,
            found_end: false,
            buffer_size: 0,
            device,
            input: Vec::new(),
            consumed: 0,
            output: Vec::new(),
            append_limit: 0,
            layers,
            translates: false,
            utf8: false,
            access,
            line_buffered: None,
            read_error: None,
            write_error: None,
            transferred: 0,
            origin: None,
            child: None,
            warnings: Vec::new(),
        }
    }

    /// A second stream at the same position with the same layers. With `share`, it uses the same
    /// descriptor, as `>&=` asks.
    pub fn duplicate(&mut self, access: Access, share: bool) -> io::Result<Stream> {
        self.flush()?;
        let device = match &self.device {
            Device::File(file) if share => Device::File(file.clone()),
            Device::File(file) => {
                Device::File(Rc::new(Descriptor::duplicate(file.number()).inspect(|copy| copy.take_origin_from(file))?))
            }
            Device::Memory { scalar, position } => Device::Memory { scalar: scalar.clone(), position: *position },
            Device::Relay(_) | Device::Closed => return Err(bad_descriptor()),
        };
        let mut copy = Stream::new(device, self.layers.clone(), access);
        copy.layers_changed();
        Ok(copy)
    }

    /// Moves the stream to the number of `target`, which is how a reopened `STDOUT` stays 1.
    pub fn move_to(&mut self, target: Rc<Descriptor>) -> io::Result<()> {
        if let Device::File(file) = &mut self.device {
            if file.number() != target.number() {
                file.copy_to(target.number())?;
            }
            target.take_origin_from(file);
            (*file, self.origin) = (target, None);
        } else if let Device::Relay(relay) = &mut self.device {
            relay.file = Some(target);
        }
        Ok(())
    }

    pub fn descriptor(&self) -> Option<&Rc<Descriptor>> {
        match &self.device {
            Device::File(file) => Some(file),
            Device::Relay(relay) => relay.file.as_ref(),
            _ => None,
        }
    }

    #[inline]
    pub fn access(&self) -> Access {
        self.access
    }

    /// Whether reads give, and writes take, UTF-8 rather than bytes.
    #[inline]
    pub fn is_utf8(&self) -> bool {
        self.utf8
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    pub fn has_error(&self) -> bool {
        self.read_error.or(self.write_error).is_some()
    }

    pub fn clear_error(&mut self) {
        (self.read_error, self.write_error, self.has_ended, self.found_end) = (None, None, false, false);
    }

    /// Notes an attempt to read what is open only for writing.
    pub fn refuse_reading(&mut self) -> io::Error {
        self.failed(bad_descriptor())
    }

    /// The layers that `open` names: a bottom layer among them replaces the default stack.
    pub fn open_layers(&mut self, names: &[LayerName]) {
        if matches!(names.first(), Some(LayerName::Unix | LayerName::Stdio)) && self.descriptor().is_some() {
            self.layers.clear();
        } else if matches!(names.first(), Some(LayerName::Perlio)) {
            self.layers.truncate(1);
        }
        self.push_layers(names);
    }

    /// Puts these, if there are any, in place of all but the bottom layer.
    pub fn replace_layers(&mut self, names: &[LayerName]) {
        if !names.is_empty() {
            self.layers.truncate(1);
            self.open_layers(names);
        }
    }

    /// `binmode`. Input that is buffered but unread goes through the new layers.
    pub fn push_layers(&mut self, names: &[LayerName]) {
        if names.is_empty() {
            return;
        }
        let unread = self.translates.then(|| self.unread_device_bytes());
        for name in names {
            let utf8 = self.layers.last().is_some_and(|top| top.utf8);
            let on_top = |kind| Layer::new(kind, utf8);
            match name {
                LayerName::Raw => {
                    self.layers.retain(|layer| !layer.translates());
                    self.layers.iter_mut().for_each(|layer| layer.utf8 = false);
                }
                LayerName::Bytes | LayerName::Utf8 => {
                    if let Some(top) = self.layers.last_mut() {
                        top.utf8 = matches!(name, LayerName::Utf8);
                    }
                }
                LayerName::Pop => self.layers.truncate(self.layers.len().max(2) - 1),
                LayerName::Unix => self.layers.push(Layer::new(Kind::Unix, BYTES)),
                LayerName::Perlio => self.layers.push(Layer::new(Kind::Perlio, BYTES)),
                LayerName::Stdio => self.layers.push(Layer::new(Kind::Stdio, BYTES)),
                LayerName::Scalar | LayerName::Relay(..) | LayerName::Foreign(..) => {}
                LayerName::Crlf if matches!(self.layers.last(), Some(Layer { kind: Kind::Crlf(_), .. })) => {}
                LayerName::Crlf => self.layers.push(on_top(Kind::Crlf(Vec::new()))),
                LayerName::Encoding(encoding) => {
                    self.layers.push(Layer::new(Kind::Encoding(encoding.clone(), None), UTF8))
                }
            }
        }
        self.layers_changed();
        if let Some(unread) = unread.or_else(|| self.translates.then(|| self.buffered().to_vec())) {
            self.discard_input();
            let at_end = false;
            self.input = self.decode(unread, at_end);
        }
    }

    pub(super) fn layers_changed(&mut self) {
        self.translates = self.layers.iter().any(Layer::translates);
        self.utf8 = self.layers.last().is_some_and(|top| top.utf8);
        self.is_unbuffered = self.layers.last().is_some_and(Layer::is_unbuffered);
        self.append_limit = 0;
    }

    #[inline]
    pub(super) fn is_unbuffered(&self) -> bool {
        self.is_unbuffered
    }

    pub(super) fn decode(&mut self, bytes: Vec<u8>, at_end: bool) -> Vec<u8> {
        self.layers.iter_mut().fold(bytes, |bytes, layer| layer.decode(bytes, at_end, &mut self.warnings))
    }

    pub(super) fn unread_device_bytes(&self) -> Vec<u8> {
        self.layers.iter().rev().fold(self.input[self.consumed..].to_vec(), |bytes, layer| layer.undo_decode(bytes))
    }

    /// How far the device is ahead of the reader.
    #[inline]
    fn read_ahead(&self) -> i64 {
        let unread = self.input.len() - self.consumed;
        if self.translates { self.untranslated_length(unread) } else { unread as i64 }
    }

    fn untranslated_length(&self, unread: usize) -> i64 {
        let counted = self.layers.iter().rev().try_fold(unread, |unread, layer| layer.undone_length(unread));
        counted.unwrap_or_else(|| self.unread_device_bytes().len()) as i64
    }

    pub fn discard_input(&mut self) {
        self.input.clear();
        (self.consumed, self.found_end) = (0, false);
        self.layers.iter_mut().for_each(|layer| layer.pending.clear());
    }

    /// Drops what was read ahead from a standard descriptor and learnt about it, because another process will go on
    /// with its own.
    pub fn forget_device_state(&mut self) {
        if self.descriptor().is_some_and(|file| file.standard().is_some()) {
            self.discard_input();
            self.output.shrink_to_fit();
            (self.input, self.append_limit, self.line_buffered, self.origin) = Default::default();
            self.clear_error();
        }
    }

    /// In that process, writes what would not have waited there.
    pub fn catch_up(&mut self) {
        if !self.output.is_empty() && self.is_line_buffered() {
            drop(self.flush_output());
        }
    }

    /// Gives unread input back to the device, if it can seek.
    fn return_input(&mut self) {
        let ahead = self.read_ahead();
        if ahead > 0 && self.seek_device(-ahead, SEEK_CUR).is_ok() {
            self.discard_input();
        }
    }

    /// Called before reading from the device.
    pub(super) fn start_reading(&mut self) -> io::Result<()> {
        self.append_limit = 0;
        if !self.access.read {
            return Err(self.refuse_reading());
        }
        self.flush_output()
    }

    /// Takes bytes in the form that `is_utf8` calls for. After `Interrupted` they are all
    /// buffered: call `flush_output`, not `write`, to go on.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.append([bytes]).map_or_else(|| self.write_slowly(bytes), Ok)
    }

    /// Writes all the parts if that takes no more than copying them to the buffer, and otherwise none.
    #[inline(always)]
    pub fn append<const COUNT: usize>(&mut self, parts: [&[u8]; COUNT]) -> Option<()> {
        let mut length = self.output.len();
        for part in parts {
            length += part.len();
        }
        if length >= self.append_limit || self.translates && !parts.into_iter().all(is_strict_utf8) {
            return None;
        }
        for part in parts {
            buffer::append(&mut self.output, part);
        }
        Some(())
    }

    /// Writes all the parts if the device is a scalar that takes them as they are, and otherwise none.
    pub fn write_to_scalar(&mut self, parts: &[&[u8]]) -> Option<()> {
        let is_direct = self.access.write && self.is_direct() && self.buffered().is_empty() && self.output.is_empty();
        let (Device::Memory { scalar, position }, true) = (&mut self.device, is_direct) else { return None };
        for part in parts.iter().filter(|part| !part.is_empty()) {
            // A scalar that has taken one part has no reason to refuse the next.
            *position = scalar.write_at((!self.access.append).then_some(*position), part).ok()?;
        }
        Some(())
    }

    /// Whether no layer stands between the program and the device.
    #[inline]
    pub(super) fn is_direct(&self) -> bool {
        self.is_unbuffered && !self.translates
    }

    fn write_slowly(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.is_unbuffered && self.write_to_scalar(&[bytes]).is_some() {
            return Ok(());
        }
        self.buffer(bytes)?;
        let Some(errno) = self.write_error.filter(|_| !matches!(self.device, Device::Memory { .. })) else {
            return Ok(());
        };
        self.append_limit = 0;
        Err(errno::error(errno))
    }

    fn buffer(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.access.write {
            return Err(bad_descriptor());
        }
        if self.consumed < self.input.len() {
            self.return_input();
        }
        if self.translates {
            let mut layers = self.layers.iter_mut().rev().filter(|layer| layer.translates()).peekable();
            let mut bytes = std::borrow::Cow::Borrowed(bytes);
            while let Some(layer) = layers.next() {
                if layers.peek().is_none() {
                    layer.encode(&bytes, &mut self.output, &mut self.warnings);
                } else {
                    let mut lower = Vec::new();
                    layer.encode(&bytes, &mut lower, &mut self.warnings);
                    bytes = lower.into();
                }
            }
        } else if self.output.is_empty() && self.is_unbuffered() && !matches!(self.device, Device::Relay(_)) {
            return self.write_past_buffer(bytes, bytes.len());
        } else if bytes.len() > 4 * BUFFER_SIZE && !self.is_unbuffered() && !self.is_line_buffered() {
            let kept = (self.output.len() + bytes.len()) % self.block_size().min(BUFFER_SIZE);
            return self.write_past_buffer(bytes, bytes.len() - kept);
        } else {
            self.output.extend_from_slice(bytes);
        }
        if let Device::Relay(relay) = &mut self.device {
            relay.outgoing.append(&mut self.output);
            return Err(io::ErrorKind::Interrupted.into());
        } else if self.is_unbuffered() {
            return self.flush_output();
        }
        if self.is_line_buffered() {
            return if bytes.contains(&b'\n') { self.flush_output() } else { Ok(()) };
        }
        if !self.translates || self.layers.iter().all(Layer::keeps_utf8) {
            self.append_limit = self.block_size();
        }
        let (length, block) = (self.output.len(), self.block_size());
        if length < block { Ok(()) } else { self.write_out(length - length % block) }
    }

    #[inline]
    fn is_line_buffered(&mut self) -> bool {
        *self.line_buffered.get_or_insert_with(|| matches!(&self.device, Device::File(file) if file.is_terminal()))
    }

    /// Writes what is buffered and then the first `length` bytes, without copying them. The rest is buffered.
    fn write_past_buffer(&mut self, bytes: &[u8], length: usize) -> io::Result<()> {
        let mut rest = bytes;
        let result = self.flush_output().and_then(|()| self.send(&mut rest, length));
        if !rest.is_empty() && keeps_output(&result) {
            self.output.extend_from_slice(rest);
        }
        result
    }

    /// Writes buffered output and gives back unread input, so that the device is where the
    /// program thinks it is.
    pub fn flush(&mut self) -> io::Result<()> {
        self.return_input();
        self.flush_output()
    }

    /// Runs `flush` or `flush_output` for a program that is told the result. A layer that translates does not remember
    /// that the device was full.
    pub fn flush_openly(&mut self, flush: impl FnOnce(&mut Stream) -> io::Result<()>) -> io::Result<()> {
        let earlier = self.write_error;
        let result = flush(self);
        if self.translates && self.write_error == Some(errno::EAGAIN) {
            self.write_error = earlier;
        }
        result
    }

    /// Flushes a file that is being closed without the program's asking, and tells of any output that it has lost.
    pub fn deliver(&mut self) -> io::Result<()> {
        while self.flush_output().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
        let is_file = |file: &Rc<Descriptor>| self.child.is_none() && !file.is_of_kind(FileType::Socket);
        let lost = self.write_error.filter(|_| self.descriptor().is_some_and(is_file));
        lost.map_or(Ok(()), |errno| Err(errno::error(errno)))
    }

    #[inline]
    pub fn flush_output(&mut self) -> io::Result<()> {
        if self.output.is_empty() { Ok(()) } else { self.write_out(self.output.len()) }
    }

    fn write_out(&mut self, length: usize) -> io::Result<()> {
        let mut output = std::mem::take(&mut self.output);
        let mut rest = &output[..];
        let result = self.send(&mut rest, length);
        if keeps_output(&result) {
            output.drain(..output.len() - rest.len());
            self.output = output;
        }
        result
    }

    /// Gives the device the first `length` bytes, and takes those that it has accepted off `rest`.
    fn send(&mut self, rest: &mut &[u8], mut length: usize) -> io::Result<()> {
        while length > 0 {
            let bytes = &rest[..length];
            let result = match &mut self.device {
                Device::File(file) => file.write(bytes),
                Device::Memory { scalar, position } => {
                    scalar.write_at((!self.access.append).then_some(*position), bytes).map(|end| {
                        *position = end;
                        bytes.len()
                    })
                }
                Device::Relay(_) | Device::Closed => Err(bad_descriptor()),
            };
            match result {
                Ok(count) => {
                    (*rest, length) = (&rest[count..], length - count);
                    self.transferred += count as i64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => return Err(error),
                Err(error) => {
                    if error.kind() != io::ErrorKind::WouldBlock || !self.is_unbuffered() {
                        self.write_error = self.write_error.or(error.raw_os_error());
                    }
                    self.append_limit = 0;
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    pub(super) fn failed(&mut self, error: io::Error) -> io::Error {
        if !matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock) {
            self.read_error = self.read_error.or(error.raw_os_error());
        }
        error
    }

    pub fn seek(&mut self, offset: i64, whence: i32) -> io::Result<()> {
        self.flush_output()?;
        let ahead = if whence == SEEK_CUR { self.read_ahead() } else { 0 };
        self.seek_device(offset.saturating_sub(ahead), whence)?;
        self.discard_input();
        self.has_ended = false;
        Ok(())
    }

    pub fn tell(&mut self) -> io::Result<i64> {
        if let Some(position) = self.known_position() {
            return Ok(position);
        } else if self.access.append {
            self.flush_output()?;
        }
        let position = match self.seek_device(0, SEEK_CUR) {
            Err(error) if error.raw_os_error() == Some(errno::ESPIPE) && !self.is_unbuffered() => {
                self.origin = self.origin.or(matches!(self.device, Device::File(_)).then_some(0));
                self.transferred
            }
            result => result?,
        };
        Ok(position - self.read_ahead() + self.output.len() as i64)
    }

    /// What `tell` gives, if that takes no system call.
    #[inline]
    pub fn known_position(&self) -> Option<i64> {
        let position = match self.device {
            _ if self.access.append => return None,
            Device::Memory { position, .. } => position as i64,
            Device::File(_) if !self.is_unbuffered() => self.origin?.saturating_add(self.transferred),
            _ => return None,
        };
        Some(position - self.read_ahead() + self.output.len() as i64)
    }

    fn seek_device(&mut self, offset: i64, whence: i32) -> io::Result<i64> {
        let invalid = || errno::error(errno::EINVAL);
        match &mut self.device {
            // A `FILE` moves the descriptor unseen.
            Device::File(file) => file
                .seek(offset, whence)
                .inspect(|position| self.origin = file.stdio.get().is_none().then_some(position - self.transferred)),
            Device::Memory { scalar, position } => {
                let mut base = 0;
                match whence {
                    SEEK_SET => {}
                    SEEK_CUR => base = *position,
                    SEEK_END => base = scalar.contents()?.len(),
                    _ => return Err(invalid()),
                }
                let target = (base as i64).checked_add(offset).filter(|&target| target >= 0).ok_or_else(invalid)?;
                *position = target as usize;
                Ok(target)
            }
            Device::Relay(_) => Err(errno::error(errno::ESPIPE)),
            Device::Closed => Err(bad_descriptor()),
        }
    }

    /// Flushes and closes, reporting any failure since the stream was opened. A caller that wants
    /// the status of `child` takes it first and waits afterwards.
    pub fn close(&mut self) -> io::Result<()> {
        self.return_input_if_shared();
        while self.flush_output().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
        // For a socket, a pipe or a device that it writes to, perl asks only about the writing.
        let is_apart = |file: &Rc<Descriptor>| self.access.write && !file.is_of_kind(FileType::RegularFile);
        let error = self.write_error.or(self.read_error.filter(|_| !self.descriptor().is_some_and(is_apart)));
        let closed = match std::mem::replace(&mut self.device, Device::Closed) {
            Device::File(file) => Rc::into_inner(file).map_or(Ok(()), Descriptor::close),
            _ => Ok(()),
        };
        error.map_or(closed, |errno| Err(errno::error(errno)))
    }

    /// Closes the device without waiting for it or for `child`.
    pub fn abandon(&mut self) {
        (self.output, self.child, self.device) = (Vec::new(), None, Device::Closed);
    }

    pub fn is_memory_unreadable(&self) -> bool {
        matches!(&self.device, Device::Memory { scalar, .. } if scalar.contents().is_err())
    }

    /// Whoever reads an inherited or shared descriptor next must find the rest of the file.
    fn return_input_if_shared(&mut self) {
        if self.descriptor().is_some_and(|file| file.number() == 0 || Rc::strong_count(file) > 1) {
            self.return_input();
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.return_input_if_shared();
        while self.flush_output().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
        if let Some(child) = self.child {
            self.device = Device::Closed;
            while process::wait(child, 0).is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
        }
    }
}

/// After any failure but a signal, what has not been written is dropped.
fn keeps_output(result: &io::Result<()>) -> bool {
    result.as_ref().err().is_none_or(|error| error.kind() == io::ErrorKind::Interrupted)
}

pub(super) fn bad_descriptor() -> io::Error {
    errno::error(errno::EBADF)
}

/// Another thread gets buffers of its own. A layer that is written in C keeps its state there, so its stream stays behind.
impl Holder for Stream {
    fn visit(&self, walk: &mut Walk) {
        match &self.device {
            Device::Relay(relay) => relay.driver.visit(walk),
            Device::Memory { scalar, .. } => scalar.visit(walk),
            _ => {}
        }
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.layers);
        packer.put(&self.access);
        packer.put(&self.descriptor().cloned());
        let (memory, driver) = match &self.device {
            Device::Memory { scalar, position } => (Some((scalar.clone(), *position)), None),
            Device::Relay(relay) => (None, Some((relay.driver.clone(), relay.is_foreign))),
            _ => (None, None),
        };
        packer.put(&(memory, driver));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let (layers, access, file) = (unpacker.take()?, unpacker.take()?, unpacker.take()?);
        let device = match unpacker.take()? {
            (Some((scalar, position)), _) => Device::Memory { scalar, position },
            (_, Some((_, true))) => return None,
            (_, Some((driver, is_foreign))) => Device::Relay(Box::new(Relay {
                driver,
                outgoing: Vec::new(),
                wanted: None,
                incoming: None,
                is_foreign,
                file,
            })),
            (None, None) => Device::File(file?),
        };
        let mut stream = Stream::new(device, layers, access);
        stream.layers_changed();
        Some(stream)
    }
}
