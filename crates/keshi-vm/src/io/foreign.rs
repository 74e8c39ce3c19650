//! Layers that are written in C. Each is a relay, as in `layers.rs`, whose driver's methods are part of the C API.
//!
//! Invariant: such a relay gives back what it has read ahead before its layer does anything that depends on the position.

use super::Target;
use super::layers::NamedFile;
use crate::base::{Result, Vm};
use keshi_os::status::FileType;
use keshi_runtime::io::{Access, LayerName, Stream};
use keshi_runtime::{Io, Str, Value};

/// The class of the drivers, as in `layer_driver.c`.
pub(super) const DRIVER: &str = "PerlIO::Relay::foreign";

impl Target {
    /// What runs the top relay, if that is a layer in C.
    pub fn foreign_driver(&self) -> Option<Value> {
        self.with_stream(|stream| stream.relay().filter(|relay| relay.is_foreign).map(|relay| relay.driver.clone()))?
    }
}

fn take_stream(handle: &Value) -> Option<Stream> {
    if let Value::IoRef(io) = handle { io.handle.borrow_mut().stream.take() } else { None }
}

impl Vm {
    pub fn define_foreign_layer(&mut self, name: Str) {
        if !self.has_foreign_layer(&name) {
            self.files.foreign_layers.push(name);
        }
    }

    pub fn has_foreign_layer(&self, name: &Str) -> bool {
        self.files.foreign_layers.contains(name)
    }

    /// Loads the layer's module if need be.
    pub fn find_foreign_layer(&mut self, name: &Str) -> Result<bool> {
        if !self.has_foreign_layer(name) {
            self.load_quietly(&format!("PerlIO/{name}.pm"))?;
        }
        Ok(self.has_foreign_layer(name))
    }

    /// Calls a method that only these drivers need. False if the handle has none.
    pub fn ask_foreign_layer(&mut self, target: &Target, method: &str) -> Result<bool> {
        Ok(target.foreign_driver().is_some()
            && self.ask_driver(target, method, &[])?.is_some_and(|it| it.plain_truth()))
    }

    /// [`Vm::open_layered`], for a list that ends with `layer`.
    pub(super) fn open_foreign(
        &mut self,
        layer: &LayerName,
        below: &[LayerName],
        access: Access,
        file: Option<NamedFile>,
        bottom: &mut dyn FnMut(&mut Vm) -> Result<Option<Stream>>,
    ) -> Result<Option<Stream>> {
        if let (LayerName::Foreign(name, argument), Some(NamedFile { path, truncates })) = (layer, file) {
            let mode = if truncates && access.read { "w+" } else { access.mode() };
            let below: String = below.iter().map(LayerName::to_string).collect();
            let path = if let Value::Hole = path { Value::Undef } else { path.clone() };
            let arguments = [name.clone().into(), argument.clone().into(), below.into(), mode.into(), path];
            // It is undefined unless the layer opens files in a way of its own.
            let opened = self.drive(&DRIVER.into(), "open", &arguments)?;
            if opened.is_defined() {
                return Ok(take_stream(&opened));
            }
        }
        let Some(stream) = self.open_layered(below, access, file, bottom)? else { return Ok(None) };
        let io = Io::new();
        io.handle.borrow_mut().stream = Some(stream);
        let is_pushed = self.push_layer(&Target { glob: None, io: Some(io.clone()) }, layer)?;
        Ok(take_stream(&Value::IoRef(io)).filter(|_| is_pushed))
    }

    pub(super) fn duplicate_foreign(&mut self, target: &Target, shares: bool) -> Result<Option<Stream>> {
        self.flush(target)?;
        let mut copy = self.ask_driver(target, "duplicate", &[shares.into()])?.as_ref().and_then(take_stream);
        if let Some(copy) = copy.as_mut().filter(|copy| copy.is_relay_on_top()) {
            target.with_stream(|original| copy.copy_layers(original));
        }
        Ok(copy)
    }

    /// Keeps the invariant, before a call of the driver's `method`.
    pub(super) fn return_foreign_input(&mut self, target: &Target, method: &str) -> Result<()> {
        let has_unread = target.with_stream(|stream| !stream.buffered().is_empty()) == Some(true);
        let Some(driver) = has_unread.then(|| target.foreign_driver()).flatten() else { return Ok(()) };
        let is_needed = match method {
            "seek" | "tell" | "pop" | "binmode" => true,
            // The two directions of a socket have nothing to do with each other.
            "write" | "flush" => {
                target.descriptor().is_none_or(|file| file.status().is_ok_and(|it| it.is(FileType::RegularFile)))
            }
            _ => false,
        };
        if let Some(unread) = is_needed.then(|| target.with_stream(Stream::take_unread)).flatten() {
            self.drive(&driver, "unread", &[unread[..].into()])?;
        }
        Ok(())
    }

    fn foreign_handles(&self) -> Vec<Target> {
        if self.options.foreign.is_none() {
            return Vec::new();
        }
        self.opened_handles().filter(|target| target.foreign_driver().is_some()).collect()
    }

    pub(super) fn flush_foreign_layers(&mut self) {
        for target in self.foreign_handles() {
            if target.with_stream(|stream| stream.access().write) == Some(true) {
                drop(self.ask_foreign_layer(&target, "flush"));
            }
        }
    }

    /// A layer may have more to write when its file ends.
    pub(super) fn close_foreign_layers(&mut self) {
        for target in self.foreign_handles() {
            // A standard descriptor stays open, for as long as its relay has it.
            match &target.io {
                Some(io) if target.descriptor().is_some_and(|file| file.number() > 2) => {
                    drop(self.close_handle_quietly(io))
                }
                _ => drop(self.ask_foreign_layer(&target, "close")),
            }
        }
    }

    /// Closes a handle without the program's asking, which leaves `$?` alone.
    pub(super) fn close_handle_quietly(&mut self, io: &Io) -> Result<()> {
        let status = self.child_status();
        self.close_handle(io).map(|_| self.set_child_status(status))
    }
}
