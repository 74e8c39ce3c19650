//! I/O objects: their fields, opening and closing them, and putting layers on them.

use super::prelude::*;
use crate::port::{File, Port, target};
use keshi_os::status::FileType;
use keshi_runtime::Glob;
use keshi_runtime::io::{Access, LayerName, Stdio, Stream};
use std::rc::Rc;

fn hidden_glob(io: Io) -> Ptr<Glob> {
    let glob = Glob::new("main".into(), "_GEN_".into());
    glob.replace_io(Some(Ptr::to(&*io)));
    glob
}

fn text_of(text: Chars) -> Str {
    Str::from_bytes(text.until_nul().unwrap_or_default())
}

/// What `IoIFP` and its kin read and assign to.
pub fn keshi_io_fields(current: &Perl, io: Io) -> Result<*mut c_void> {
    Ok(current.variables.ports.lend(current, io)?.fields.as_ptr().cast())
}

/// The object's layer, with its flags up to date.
pub fn keshi_io_port(perl: &Perl, io: Io) -> Result<*mut Port> {
    Ok(Rc::as_ptr(&perl.variables.ports.lend(perl, io)?).cast_mut())
}

/// `IoTYPE`. It follows from the stream, so assigning to it changes nothing.
pub fn keshi_io_type(current: &Perl, io: Io) -> Result<*mut c_char> {
    let port = current.variables.ports.lend(current, io)?;
    let handle = &mut *io.handle.borrow_mut();
    let (is_borrowed, closed) = (handle.lender.is_some(), if handle.was_opened { b' ' } else { 0 });
    let kind = handle.with_stream(|stream| {
        let is_socket =
            |file: &Rc<keshi_runtime::io::Descriptor>| file.status().is_ok_and(|it| it.is(FileType::Socket));
        match stream.access() {
            _ if is_borrowed => b'-',
            _ if stream.child.is_some() => b'|',
            _ if stream.descriptor().is_some_and(is_socket) => b's',
            Access::READ => b'<',
            Access::WRITE => b'>',
            Access::APPEND => b'a',
            _ => b'+',
        }
    });
    port.kind.set(kind.unwrap_or(closed));
    Ok(port.kind.as_ptr().cast())
}

pub fn keshi_io_directory(_current: &Perl, io: Io) -> *mut c_void {
    io.handle.borrow().directory.as_ref().and_then(|directory| directory.address()).unwrap_or_default()
}

/// Whether or not the object is open.
pub fn keshi_io_file(_current: &Perl, io: Io) -> File {
    Port::of(io).file()
}

/// Standard input, output or error. `local *STDOUT` does not move these.
pub fn keshi_standard_file(current: &Perl, number: usize) -> File {
    let io = current.ask(|vm| {
        let glob = vm.glob(["stdin", "stdout", "stderr"][number.min(2)]);
        vm.glob_io(&glob)
    });
    Port::of(Io::of(&io)).file()
}

/// A handle that is not open yet, and is C's to close.
pub fn keshi_new_file(_current: &Perl) -> File {
    Port::owned().file()
}

/// Gives up C's count of an object that it opened.
pub fn keshi_io_release(_perl: &Perl, io: Io) -> Result<()> {
    drop(Port::of(io).release());
    Ok(())
}

/// `open`, with a mode in Perl's form. Without an operand that names a file, it opens a temporary one.
pub fn keshi_io_open(perl: &Perl, io: Io, mode: Sv, operands: Items, count: usize) -> Result<bool> {
    let mut arguments = vec![mode.value()];
    for operand in operands.first(count) {
        let value = operand.map(|operand| operand.fetch(perl)).transpose()?;
        arguments.push(value.filter(Value::is_defined).unwrap_or(Value::Hole));
    }
    perl.run(|vm| vm.open_glob(&hidden_glob(io), &arguments)).map(|result| result.plain_truth())
}

/// Closes the glob's handle, and opens it on one that C has.
pub fn keshi_glob_adopt(perl: &Perl, gv: Gv, file: File) -> Result<bool> {
    let (glob, source) = (gv.glob(), Port::behind(perl, file)?);
    perl.run(|vm| {
        let port = Port::of(Io::of(&vm.glob_io(&glob)));
        if Rc::ptr_eq(&port, &source) {
            return Ok(true);
        }
        let standard = vm.prepare_to_open(&glob)?;
        if standard.is_none() {
            port.forget_files();
        }
        port.adopt(vm, &source, |vm, stream| vm.finish_opening(&glob, stream, standard))
    })
}

pub fn keshi_io_close(perl: &Perl, io: Io) -> Result<bool> {
    let io = Ptr::to(&*io);
    perl.run(|vm| vm.close_handle(&io))
}

/// Sets `$?`, and returns what it was.
pub fn keshi_swap_child_status(perl: &Perl, status: c_int) -> c_int {
    perl.ask(|vm| {
        let earlier = vm.child_status();
        vm.set_child_status(status);
        earlier
    })
}

pub fn keshi_selected(perl: &Perl) -> Gv {
    Gv::of(&perl.ask(|vm| vm.selected()))
}

pub fn setdefout(perl: &Perl, gv: Gv) -> Result<()> {
    perl.run(|vm| Ok(vm.select(gv.glob()))).map(drop)
}

pub fn keshi_last_read(perl: &Perl) -> Option<Gv> {
    perl.ask(|vm| vm.last_read()).map(|glob| Gv::of(&glob))
}

pub fn keshi_io_apply_layers(perl: &Perl, io: Io, names: Chars) -> Result<bool> {
    let (target, names) = (target(io), text_of(names));
    perl.run(|vm| {
        let Some(layers) = vm.layers(names.bytes())? else { return Ok(false) };
        layers.iter().try_fold(true, |is_pushed, layer| Ok(is_pushed && vm.push_layer(&target, layer)?))
    })
}

pub fn keshi_announce_layer(perl: &Perl, name: Chars) {
    perl.ask(|vm| vm.define_foreign_layer(text_of(name)));
}

pub fn keshi_load_layer(perl: &Perl, name: Chars, length: usize) -> Result<bool> {
    perl.run(|vm| vm.find_foreign_layer(&name.text(length, 0)))
}

/// A mortal reference to a hidden glob, which has taken the object's stream.
pub fn keshi_io_sink(perl: &Perl, io: Io) -> Result<Sv> {
    let lower = keshi_runtime::Io::new();
    keshi_io_move(perl, io, Io::of(&lower))?;
    Ok(perl.mortal(Value::GlobRef(hidden_glob(Io::of(&lower)))))
}

pub fn keshi_io_move(perl: &Perl, from: Io, to: Io) -> Result<()> {
    perl.flush()?;
    let stream = from.handle.borrow_mut().stream.take();
    stream.into_iter().for_each(|stream| perl.ask(|vm| vm.attach(&Ptr::to(&*to), stream)));
    Ok(())
}

/// Opens the object on a relay, whose driver runs a layer in C above `lower`. `flags` are the layer's.
pub fn keshi_io_relay(
    perl: &Perl,
    io: Io,
    lower: Io,
    driver: Sv,
    name: Chars,
    argument: Option<Sv>,
    flags: u32,
) -> Result<()> {
    perl.flush()?;
    let access = Access { read: flags & 0x400 != 0, write: flags & 0x200 != 0, append: flags & 0x2000 != 0 };
    let argument = argument.map(Sv::value).filter(Value::is_defined).map(|argument| argument.plain_str());
    let mut stream = Stream::relayed(driver.value(), access);
    target(lower).with_stream(|lower| stream.stand_on(lower));
    stream.name_relay(&LayerName::Foreign(text_of(name), argument), flags & 0x8000 != 0);
    perl.ask(|vm| vm.attach(&Ptr::to(&*io), stream));
    Ok(())
}

/// The driver of the layer in C that is on top, if one is.
pub fn keshi_io_driver(_perl: &Perl, io: Io) -> Option<Sv> {
    let target = target(io);
    let driver = target.foreign_driver().filter(|_| target.with_stream(|it| it.is_relay_on_top()) == Some(true))?;
    driver.referent().map(Sv::of)
}

/// The names of its layers, with their arguments and flags, as `PerlIO::get_layers` gives them.
pub fn keshi_io_layers(perl: &Perl, io: Io, list: Av) -> Result<()> {
    let details = perl.call_helper("PerlIO::get_layers($_[0], details => 1)", &[Value::GlobRef(hidden_glob(io))]);
    details.map(|details| list.extend(details))
}

fn close_stdio(stdio: Stdio) -> std::io::Result<()> {
    // SAFETY: a descriptor closes its `FILE` once.
    if unsafe { libc::fclose(stdio.file.cast()) } == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

/// The `FILE` that is on its descriptor, if any is.
pub fn keshi_io_stdio(_perl: &Perl, io: Io) -> *mut c_void {
    target(io).descriptor().and_then(|file| file.stdio.get()).map(|stdio| stdio.file).unwrap_or_default()
}

/// Makes a `FILE` share the descriptor's life, or with null ends that.
pub fn keshi_io_set_stdio(perl: &Perl, io: Io, file: *mut c_void) {
    let target = target(io);
    let Some(descriptor) = target.descriptor() else { return };
    descriptor.stdio.set((!file.is_null()).then_some(Stdio { file, close: close_stdio }));
    target.with_stream(Stream::forget_position);
    perl.variables.ports.watch_stdio(&descriptor);
    // What Perl prints must not be overtaken by what C prints later.
    io.handle.borrow_mut().is_unbuffered = !file.is_null() || descriptor.number() == 2;
}

/// What `sv_dump` would print.
pub fn keshi_dump_text(perl: &Perl, sv: Option<Sv>, limit: i32) -> Result<Sv> {
    let reference = sv.unwrap_or(perl.undef()).reference();
    let value = if let Value::ScalarRef(_) = reference { "${$_[0]}" } else { "$_[0]" };
    let body = format!(
        "require Devel::Peek; local *STDERR; open STDERR, '>:raw', \\my $text; &Devel::Peek::Dump({value}, $_[1]); $text"
    );
    Ok(perl.mortal(perl.call_helper(&body, &[reference, i64::from(limit).into()])?.pop().unwrap_or_default()))
}
