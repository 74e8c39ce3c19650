//! Layer lists, and the layers that are written in Perl: `:via`, and encodings that are not tables.
//!
//! Such a layer is the device of a stream of its own, a relay, and the stream below it moves to a hidden handle. The
//! relay's driver is an object from `PerlIO/Relay.pm`, which is called only while no stream is borrowed.

use super::Target;
use crate::base::{Category, Context, Result, Unwind, Vm, from_opaque};
use keshi_os::errno;
use keshi_runtime::encoding::Encoding;
use keshi_runtime::io::{Access, LayerName, Stream, parse_layers};
use keshi_runtime::string::BYTES;
use keshi_runtime::{Glob, Scalar, Str, Value};

/// Encode's `PERLQQ | WARN_ON_ERR | ONLY_PRAGMA_WARNINGS`, which is how the built-in layer treats bad data.
const USUAL_FALLBACK: i64 = 0x112;

const STOP_AT_PARTIAL: i64 = 0x800;

/// What an `open` by name was given.
#[derive(Clone, Copy)]
pub(super) struct NamedFile<'a> {
    pub path: &'a Value,
    pub truncates: bool,
}

impl Vm {
    /// `None`, after a warning, if the list is not valid.
    pub fn layers(&mut self, text: &[u8]) -> Result<Option<Vec<LayerName>>> {
        let mut layers = match parse_layers(text) {
            Ok(layers) => layers,
            Err(error) => return self.refuse_layer(error.message, error.errno),
        };
        for layer in &mut layers {
            let resolved = match layer {
                LayerName::Encoding(encoding) => self.encoding_layer(&encoding.name().into())?,
                LayerName::Relay("encoding", name) => self.encoding_layer(name)?,
                LayerName::Relay(_, class) => self.via_layer(class)?,
                LayerName::Foreign(name, _) if !self.find_foreign_layer(name)? => {
                    self.refuse_layer(format!("Unknown PerlIO layer \"{name}\""), errno::ENOENT)?
                }
                _ => continue,
            };
            let Some(resolved) = resolved else { return Ok(None) };
            *layer = resolved;
        }
        Ok(Some(layers))
    }

    fn refuse_layer<T>(&mut self, message: String, errno: i32) -> Result<Option<T>> {
        self.warn(Category::Layer, message)?;
        self.set_errno(errno);
        Ok(None)
    }

    /// Loads a file, if there is one, and leaves `$@` and `$!` alone.
    pub fn load_quietly(&mut self, file: &str) -> Result<bool> {
        if self.glob("INC").hash().get_named(file).is_some_and(|path| path.is_defined()) {
            return Ok(true);
        }
        if self.files.layer_loading.replace(false).is_some() {
            self.files.layer_loading = Some(true);
            return Err(self.error("Recursive call to Perl_load_module in PerlIO_find_layer"));
        }
        let (error, errno) = (self.globs.error.scalar().get(), self.errno());
        let result = self.catch(|vm| vm.require_file(file.into()));
        self.set_error(error);
        self.set_errno(errno);
        match (self.files.layer_loading.take(), result?) {
            (Some(true), Err(exception)) => Err(Box::new(Unwind::Die(exception))),
            (_, result) => Ok(result.is_ok()),
        }
    }

    /// Programs count on the layer to load Encode, but the built-in encodings also work without a library.
    fn encoding_layer(&mut self, name: &Str) -> Result<Option<LayerName>> {
        let (has_library, mut built_in) = (self.load_quietly("PerlIO/encoding.pm")?, Encoding::find(name.bytes()));
        if has_library {
            let fallback = self.glob("PerlIO::encoding::fallback").scalar().get();
            let is_usual =
                !fallback.is_defined() || fallback.plain_number().clamped() & !STOP_AT_PARTIAL == USUAL_FALLBACK;
            if built_in.is_none() || !is_usual {
                let object =
                    self.call_method("getEncoding", &["Encode".into(), name.clone().into()], Context::Scalar)?;
                if let Some(class) = object.referent().and_then(|object| object.class()) {
                    let name = self.call_method("name", &[object], Context::Scalar)?.plain_str();
                    let is_native = ["Encode::XS", "Encode::utf8", "Encode::Unicode"].contains(&&*class.name.text());
                    built_in = Encoding::find(name.bytes()).filter(|_| is_native && is_usual);
                    if built_in.is_none() {
                        return Ok(Some(LayerName::Relay("encoding", name)));
                    }
                }
            }
        }
        match built_in {
            Some(encoding) => Ok(Some(LayerName::Encoding(encoding))),
            None => self.refuse_layer(format!("Cannot find encoding \"{name}\""), errno::EINVAL),
        }
    }

    fn via_layer(&mut self, class: &Str) -> Result<Option<LayerName>> {
        if class.is_empty() {
            return self.refuse_layer("No package specified".into(), errno::EINVAL);
        }
        for name in [format!("PerlIO::via::{class}"), class.to_string()] {
            if let Some(package) = self.find_package(&name) {
                let is_layer = self.find_method(&package, "PUSHED")?.is_some();
                self.set_errno(if is_layer { self.errno() } else { errno::ENOSYS });
                return Ok(is_layer.then(|| LayerName::Relay("via", name.into())));
            }
        }
        self.refuse_layer(format!("Cannot find package '{class}'"), errno::ENOSYS)
    }

    /// Obeys `PERLIO`, for the standard handles and all later files.
    pub fn set_base_layers(&mut self, text: &[u8]) {
        let is_built_in = |layers: &Vec<_>| !layers.iter().any(|layer| matches!(layer, LayerName::Foreign(..)));
        self.files.base_layers = parse_layers(text).ok().filter(is_built_in).unwrap_or_default();
        for target in self.opened_handles() {
            target.with_stream(|stream| stream.replace_layers(&self.files.base_layers));
        }
    }

    pub(super) fn new_stream(&self, file: keshi_runtime::io::Descriptor, access: Access) -> Stream {
        let mut stream = Stream::on_descriptor(file.into(), access);
        stream.replace_layers(&self.files.base_layers);
        stream
    }

    /// What `use open` has asked for in the running statement.
    pub(crate) fn default_layers(&mut self, for_output: bool) -> Result<Vec<LayerName>> {
        let hints = self.pragmas().and_then(|pragmas| pragmas.hint_hash.as_ref()).map(from_opaque);
        let Some(Value::HashRef(hints)) = hints else { return Ok(Vec::new()) };
        let Some(layers) = hints.get_named(if for_output { "open>" } else { "open<" }) else { return Ok(Vec::new()) };
        Ok(self.layers(layers.plain_str().bytes())?.unwrap_or_default())
    }

    pub fn with_default_layers(&mut self, stream: Stream) -> Result<Option<Stream>> {
        let (access, mut stream) = (stream.access(), Some(stream));
        let layers = self.default_layers(!access.read)?;
        self.open_layered(&layers, access, None, &mut |_| Ok(stream.take()))
    }

    /// Opens the stream that `bottom` gives, unless a layer opens the file by itself, with `layers` above it.
    pub(super) fn open_layered(
        &mut self,
        layers: &[LayerName],
        access: Access,
        file: Option<NamedFile>,
        bottom: &mut dyn FnMut(&mut Vm) -> Result<Option<Stream>>,
    ) -> Result<Option<Stream>> {
        let is_driven = |layer: &LayerName| matches!(layer, LayerName::Relay(..) | LayerName::Foreign(..));
        let Some(index) = layers.iter().rposition(is_driven) else {
            let mut stream = bottom(self)?;
            stream.iter_mut().for_each(|stream| stream.open_layers(layers));
            return Ok(stream);
        };
        if let LayerName::Foreign(..) = layers[index] {
            let mut stream = self.open_foreign(&layers[index], &layers[..index], access, file, bottom)?;
            stream.iter_mut().for_each(|stream| stream.push_layers(&layers[index + 1..]));
            return Ok(stream);
        }
        let lower = Glob::new("main".into(), "_GEN_".into());
        let Some(driver) = self.new_driver(&layers[index], &lower, access)? else { return Ok(None) };
        match self.drive(&driver, "open", &[file.map(|file| file.path.clone()).unwrap_or_default()])? {
            Value::Undef => {
                let Some(stream) = self.open_layered(&layers[..index], access, file, bottom)? else { return Ok(None) };
                let io = self.glob_io(&lower);
                self.attach(&io, stream);
            }
            is_open if !is_open.plain_truth() => return Ok(None),
            _ => {}
        }
        let mut stream = self.relay_stream(&layers[index], driver, &lower, access)?;
        stream.push_layers(&layers[index + 1..]);
        Ok(Some(stream))
    }

    /// An in-memory file whose scalar runs code when it is read or written.
    pub(super) fn open_magic_scalar(
        &mut self,
        scalar: &Scalar,
        access: Access,
        truncates: bool,
    ) -> Result<Option<Stream>> {
        self.load_quietly("PerlIO/Relay.pm")?;
        let driver = self.drive(
            &"PerlIO::Relay::scalar".into(),
            "new",
            &[scalar.reference(), truncates.into(), access.append.into()],
        )?;
        let mut stream = Stream::relayed(driver, access);
        stream.name_relay(&LayerName::Scalar, BYTES);
        Ok(Some(stream))
    }

    fn new_driver(&mut self, layer: &LayerName, lower: &Glob, access: Access) -> Result<Option<Value>> {
        let LayerName::Relay(kind, argument) = layer else { return Ok(None) };
        self.load_quietly("PerlIO/Relay.pm")?;
        let driver = self.drive(
            &format!("PerlIO::Relay::{kind}").into(),
            "new",
            &[argument.clone().into(), access.mode().into(), lower.reference()],
        )?;
        Ok(Some(driver).filter(Value::is_defined))
    }

    fn relay_stream(&mut self, layer: &LayerName, driver: Value, lower: &Glob, access: Access) -> Result<Stream> {
        let is_utf8 = self.drive(&driver, "is_utf8", &[])?.plain_truth();
        let lower = Target { io: lower.io(), glob: None };
        let mut stream = Stream::relayed(driver, access);
        lower.with_stream(|lower| stream.stand_on(lower));
        stream.name_relay(layer, is_utf8);
        Ok(stream)
    }

    /// Calls a method of a driver. Its own reading does not change what `$.` describes.
    pub(super) fn drive(&mut self, driver: &Value, method: &str, arguments: &[Value]) -> Result<Value> {
        let last_read = self.files.last_read.clone();
        let result = self.call_method(method, &[std::slice::from_ref(driver), arguments].concat(), Context::Scalar);
        self.files.last_read = last_read;
        result
    }

    /// Gives a relay's output to its driver, and fetches the input that it waits for. False if the driver failed.
    pub(super) fn serve_relay(&mut self, target: &Target) -> Result<bool> {
        let requests = |stream: &mut Stream| {
            stream.relay().map(|it| (it.driver.clone(), std::mem::take(&mut it.outgoing), it.wanted.take()))
        };
        let Some((driver, outgoing, wanted)) = target.with_stream(requests).flatten() else { return Ok(true) };
        if !outgoing.is_empty() {
            self.return_foreign_input(target, "write")?;
            if !self.drive(&driver, "write", &[outgoing[..].into()])?.plain_truth() {
                return Ok(false);
            }
        }
        if let Some(count) = wanted {
            let bytes = self.drive(&driver, "fill", &[count.into()])?;
            target.with_stream(|stream| {
                stream
                    .relay()
                    .map(|relay| relay.incoming = bytes.is_defined().then(|| bytes.plain_str().bytes().to_vec()))
            });
            return Ok(bytes.is_defined());
        }
        Ok(true)
    }

    /// Calls a method of the handle's driver, if it has one.
    pub fn ask_driver(&mut self, target: &Target, method: &str, arguments: &[Value]) -> Result<Option<Value>> {
        let Some(driver) = target.driver() else { return Ok(None) };
        self.return_foreign_input(target, method)?;
        self.drive(&driver, method, arguments).map(Some)
    }

    /// Writes out what the handle holds, through every layer.
    pub fn flush(&mut self, target: &Target) -> Result<bool> {
        let is_flushed = self.use_stream(target, |stream| stream.flush_openly(Stream::flush))?.is_some();
        Ok(self.ask_driver(target, "flush", &[])?.is_none_or(|result| result.plain_truth()) && is_flushed)
    }

    /// Adds one layer to an open handle, or takes some off.
    pub fn push_layer(&mut self, target: &Target, layer: &LayerName) -> Result<bool> {
        let (Some(io), Some(access)) = (&target.io, target.with_stream(|stream| stream.access())) else {
            return Ok(false);
        };
        let lender = io.handle.borrow().lender.clone();
        let io = lender.as_ref().unwrap_or(io);
        if let LayerName::Foreign(name, argument) = layer {
            let arguments = [Value::IoRef(io.clone()), name.clone().into(), argument.clone().into()];
            return Ok(self.drive(&super::foreign::DRIVER.into(), "push", &arguments)?.plain_truth());
        }
        if let LayerName::Relay(..) = layer {
            let (lower, stream) = (Glob::new("main".into(), "_GEN_".into()), io.handle.borrow_mut().stream.take());
            let lower_io = self.glob_io(&lower);
            stream.into_iter().for_each(|stream| self.attach(&lower_io, stream));
            let driver = self.new_driver(layer, &lower, access);
            let stream = match &driver {
                Ok(Some(driver)) => Some(self.relay_stream(layer, driver.clone(), &lower, access)?),
                _ => lower_io.handle.borrow_mut().stream.take(),
            };
            io.handle.borrow_mut().stream = stream;
            return driver.map(|driver| driver.is_some());
        }
        let pops =
            matches!(layer, LayerName::Pop) && target.with_stream(|stream| stream.is_relay_on_top()) == Some(true);
        if pops || matches!(layer, LayerName::Raw) {
            // The driver hands back the handle below it, unless it chooses to stay.
            if let Some(Value::GlobRef(lower)) = self.ask_driver(target, if pops { "pop" } else { "binmode" }, &[])? {
                let stream = lower.io().and_then(|io| io.handle.borrow_mut().stream.take());
                io.handle.borrow_mut().stream = stream;
                return if pops { Ok(true) } else { self.push_layer(target, layer) };
            }
        }
        Ok(target.with_stream(|stream| stream.push_layers(std::slice::from_ref(layer))).is_some())
    }
}
