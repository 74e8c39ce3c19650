//! What code in C asks of a stream, and Perl does not.

use super::stream::{Access, BUFFER_SIZE, Device, Stream};
use keshi_os::errno;

impl Stream {
    /// The input buffer, and how much of it has been read.
    pub fn input_buffer(&mut self) -> (&mut [u8], usize) {
        (&mut self.input, self.consumed)
    }

    /// Leaves this much of the input buffer unread.
    pub fn leave_unread(&mut self, count: usize) {
        self.consumed = self.input.len().saturating_sub(count);
    }

    /// Takes back what has been read ahead, as the device gave it.
    pub fn take_unread(&mut self) -> Vec<u8> {
        let unread = self.unread_device_bytes();
        self.discard_input();
        unread
    }

    /// Whether reading has come to the end. Unlike `is_at_end`, this does not look ahead.
    pub fn has_reached_end(&self) -> bool {
        !self.has_more() && (self.found_end || matches!(self.device, Device::Memory { .. }) && self.is_direct())
    }

    pub fn set_error(&mut self, errno: i32) {
        self.failed(errno::error(if errno == 0 { errno::EINVAL } else { errno }));
    }

    pub fn set_line_buffered(&mut self, is_line_buffered: bool) {
        (self.line_buffered, self.append_limit) = (Some(is_line_buffered), 0);
    }

    pub fn is_known_line_buffered(&self) -> bool {
        self.line_buffered == Some(true)
    }

    /// 0 until one has been chosen.
    pub fn buffer_size(&self) -> usize {
        self.buffer_size as usize
    }

    pub fn set_buffer_size(&mut self, size: usize) {
        (self.buffer_size, self.append_limit) = (size.try_into().unwrap_or(u32::MAX), 0);
    }

    #[inline]
    pub(super) fn block_size(&self) -> usize {
        if self.buffer_size == 0 { BUFFER_SIZE } else { self.buffer_size() }
    }

    /// Something else may move the descriptor.
    pub fn forget_position(&mut self) {
        self.origin = None;
    }

    /// Lets it also do what another stream on its descriptor did.
    pub fn widen(&mut self, other: Access) {
        let Access { read, write, append } = self.access;
        self.access = Access { read: read || other.read, write: write || other.write, append: append || other.append };
    }

    /// Gives the copy of a relay the layers that stand above the original.
    pub fn copy_layers(&mut self, original: &Stream) {
        self.layers = original.layers.clone();
        self.layers_changed();
    }
}
