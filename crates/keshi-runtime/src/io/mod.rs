//! Files, pipes, sockets and in-memory files, as Perl sees them.
//!
//! Nothing here runs Perl code. A system call that a signal interrupts comes back as
//! `ErrorKind::Interrupted` with no data lost, so the caller can run handlers and call again.

mod descriptor;
mod directory;
mod foreign;
mod layer;
mod read;
mod replacement;
mod stream;
mod tap;
#[cfg(test)]
mod tests;
pub mod wildcard;

use crate::{Holder, Packer, Unpacker, Walk};
use std::rc::Rc;

pub use descriptor::{Descriptor, Stdio};
pub use directory::Directory;
pub use layer::{Layer, LayerError, LayerName, parse_layers};
pub use read::Separator;
pub use replacement::Replacement;
pub use stream::{Access, Memory, Stream};
pub use tap::Tap;

/// What the IO slot of a glob holds, apart from its tie and its class.
#[derive(Default)]
pub struct Handle {
    /// One stream serves both directions: it keeps a buffer for each.
    pub stream: Option<Stream>,
    /// The standard handle whose stream this one uses in place of its own, as after `open $fh, '-'`.
    pub lender: Option<crate::Ptr<crate::Io>>,
    pub directory: Option<Directory>,
    /// Tells a "closed" handle from an "unopened" one in warnings.
    pub was_opened: bool,
    /// What is read from it is not tainted.
    pub is_trusted: bool,
    /// `$.`
    pub line_number: i64,
    /// `$|`
    pub autoflush: bool,
    /// Flushed after every statement whatever `$|` says, as `STDERR` is.
    pub is_unbuffered: bool,
    /// The interpreter knows to flush it before a `fork`.
    pub is_listed: bool,
    /// Slurping an empty file gives `""` once, before any other record.
    pub has_read_record: bool,
    /// `<>` has begun to work through `@ARGV`.
    pub argv_started: bool,
    /// The file whose new contents this is writing, under `-i`.
    pub edit: Option<Box<Replacement>>,
    /// A weak reference to the glob through which it was last read, kept because making one is slow.
    pub weak_glob: Option<crate::Ptr<crate::Scalar>>,
    pub page: Page,
}

impl Handle {
    /// Works on its own stream, or on the one that it has been lent.
    #[inline(always)]
    pub fn with_stream<T>(&mut self, work: impl FnOnce(&mut Stream) -> T) -> Option<T> {
        let mut lender;
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                lender = self.lender.as_ref()?.handle.borrow_mut();
                lender.stream.as_mut()?
            }
        };
        Some(work(stream))
    }

    /// Whether each statement's output is written at once. A layer that translates has a buffer even on `STDERR`.
    #[inline]
    pub fn flushes_always(&self) -> bool {
        self.autoflush || self.is_unbuffered && self.stream.as_ref().is_some_and(|stream| !stream.translates)
    }
}

/// The state of `write` on one handle.
pub struct Page {
    /// `$~`, when it is not the handle's own name.
    pub format_name: Option<Rc<FormatName>>,
    /// `$^`, when it is not the default.
    pub top_name: Option<Rc<FormatName>>,
    /// `$%`
    pub number: i64,
    /// `$=`
    pub length: i64,
    /// `$-`
    pub lines_left: i64,
}

pub struct FormatName {
    pub written: String,
    /// With the package of the code that chose it.
    pub full: String,
}

impl Default for Page {
    fn default() -> Self {
        Page { format_name: None, top_name: None, number: 0, length: 60, lines_left: 0 }
    }
}

impl Holder for Handle {
    fn visit(&self, walk: &mut Walk) {
        self.stream.visit(walk);
        self.lender.visit(walk);
        self.weak_glob.visit(walk);
    }

    fn pack_into(&self, packer: &mut Packer) {
        packer.put(&self.stream);
        packer.put(&self.lender);
        packer.put(&self.directory);
        packer.put(&self.page);
        packer.put(&self.line_number);
        let Handle { was_opened, is_trusted, autoflush, is_unbuffered, has_read_record, argv_started, .. } = *self;
        [was_opened, is_trusted, autoflush, is_unbuffered, has_read_record, argv_started]
            .iter()
            .for_each(|it| packer.put(it));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        Some(Handle {
            stream: unpacker.take()?,
            lender: unpacker.take()?,
            directory: unpacker.take()?,
            page: unpacker.take()?,
            line_number: unpacker.take()?,
            was_opened: unpacker.take()?,
            is_trusted: unpacker.take()?,
            autoflush: unpacker.take()?,
            is_unbuffered: unpacker.take()?,
            has_read_record: unpacker.take()?,
            argv_started: unpacker.take()?,
            is_listed: false,
            edit: None,
            weak_glob: None,
        })
    }
}

crate::travellers! { Page { format_name, top_name, number, length, lines_left } FormatName { written, full } }
