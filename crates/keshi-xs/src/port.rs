//! How C sees an I/O object: as a stack of one layer, whose functions work on the object's own stream.
//!
//! Invariant: a [`File`] keeps its address for as long as its stream is open, and follows the stream when C gives that to
//! another object. What C has assigned to a port is written back before any Perl code runs.

use crate::annex::Annex;
use crate::handles::{Io, Sv};
use crate::interpreter::Perl;
use keshi_runtime::io::{Descriptor, LayerName, Stream};
use keshi_runtime::{Holder, Ptr, Value};
use keshi_vm::io::Target;
use keshi_vm::{Result, Vm};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};

// As in `perliol.h`.
const EOF: u32 = 0x100;
const CAN_WRITE: u32 = 0x200;
const CAN_READ: u32 = 0x400;
const ERROR: u32 = 0x800;
const APPEND: u32 = 0x2000;
const UTF8: u32 = 0x8000;
const UNBUFFERED: u32 = 0x1_0000;
const LINE_BUFFERED: u32 = 0x8_0000;
const OPEN_AND_FAST: u32 = 0x60_0000;

// As in `perlio.h`.
const STARTED: u8 = 2;
const FLUSHES: u8 = 4;
const TRUSTED: u8 = 16;
const NO_LINE: u8 = 32;

unsafe extern "C" {
    static PL_keshi_stream_layer: u8;
}

type Slot = Cell<*const Port>;

/// Extensions go on using a `PerlIO *` that has been closed, which in perl then fails. So slots are never freed, and wait
/// their turn before they are used again.
struct Lease(&'static Slot);

thread_local!(static CLOSED: RefCell<std::collections::VecDeque<&'static Slot>> = RefCell::default());

impl Lease {
    fn new(port: &Port) -> Lease {
        const FEWEST_WAITING: usize = 64;
        let old = CLOSED.with_borrow_mut(|closed| (closed.len() > FEWEST_WAITING).then(|| closed.pop_front())?);
        let slot = old.unwrap_or_else(|| Box::leak(Box::default()));
        slot.set(port);
        Lease(slot)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.set(std::ptr::null());
        // It is lost if the thread is ending.
        _ = CLOSED.try_with(|closed| closed.borrow_mut().push_back(self.0));
    }
}

/// A `PerlIO *`: the place of a pointer to a layer.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct File(NonNull<Slot>);

impl File {
    /// `None` if the top layer is one in C.
    fn port(self) -> Option<Rc<Port>> {
        // SAFETY: by the invariant of `handles`. Every layer starts as a port does, and only a port has that table.
        unsafe {
            let layer = self.0.as_ref().get();
            (!layer.is_null() && (*layer).table == &raw const PL_keshi_stream_layer).then(|| Port::of((*layer).io))
        }
    }
}

/// `struct keshi_io`, in `perlio.h`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Fields {
    input: Option<File>,
    output: Option<File>,
    /// `$.`, `$%`, `$=` and `$-`.
    counts: [i64; 4],
    flags: u8,
}

/// Up to `seen` this is `struct keshi_port`, in `perliol.h`. It starts with a `PerlIOBuf`.
#[repr(C)]
pub struct Port {
    next: Cell<usize>,
    table: *const u8,
    flags: Cell<u32>,
    saved_errno: Cell<c_int>,
    unused: [Cell<usize>; 5],
    buffer_size: Cell<usize>,
    unused_word: Cell<usize>,
    /// The object whose annex has the port. It is not counted.
    io: Io,
    /// C has a count of the object, which `PerlIO_close` gives up.
    pub is_owned: Cell<bool>,
    /// It is the bottom of a driver's stack, on which layers in C are pushed directly.
    is_inner: Cell<bool>,
    /// How many calls of its driver are running.
    depth: Cell<i32>,

    /// What C could assign to, when the object last agreed with it.
    seen: Cell<(Fields, u32, usize)>,
    pub fields: Cell<Fields>,
    /// `IoTYPE`.
    pub kind: Cell<u8>,
    /// The first is the one that C is given.
    files: RefCell<Vec<Lease>>,
}

keshi_runtime::holders! { Port {} }

pub fn target(io: Io) -> Target {
    Target { glob: None, io: Some(Ptr::to(&*io)) }
}

fn bits<T: std::iter::Sum>(bits: impl IntoIterator<Item = (bool, T)>) -> T {
    bits.into_iter().filter_map(|(is_set, bit)| is_set.then_some(bit)).sum()
}

impl Port {
    pub fn of(io: Io) -> Rc<Port> {
        let port: Rc<dyn Any> = Annex::reach(&io).structure.get_or_init(|| Port::make(io)).clone();
        port.downcast().expect("an I/O object has no other structure")
    }

    fn make(io: Io) -> Rc<dyn Holder> {
        Rc::new(Port {
            next: 0.into(),
            table: &raw const PL_keshi_stream_layer,
            flags: 0.into(),
            saved_errno: 0.into(),
            unused: Default::default(),
            buffer_size: 0.into(),
            unused_word: 0.into(),
            io,
            is_owned: false.into(),
            is_inner: false.into(),
            depth: 0.into(),
            seen: Cell::default(),
            fields: Cell::default(),
            kind: 0.into(),
            files: RefCell::default(),
        })
    }

    /// That of a new object without a stream, whose count is C's.
    pub fn owned() -> Rc<Port> {
        let port = Port::of(crate::handles::hand_over(keshi_runtime::Io::new(), Io::of));
        port.is_owned.set(true);
        port
    }

    /// Gives up C's count, if it has one.
    pub fn release(&self) -> Option<Value> {
        self.is_owned.take().then(|| Sv::of(&self.io).adopt())
    }

    pub fn file(&self) -> File {
        let mut files = self.files.borrow_mut();
        if files.is_empty() {
            files.push(Lease::new(self));
        }
        File(NonNull::from(files[0].0))
    }

    /// Makes the pointers that C has to this port lead to another.
    fn redirect(&self, heir: &Port) {
        let moved = self.files.take();
        moved.iter().for_each(|lease| lease.0.set(heir));
        heir.files.borrow_mut().splice(..0, moved);
    }

    /// Ends the pointers to a stream that has been closed.
    pub fn forget_files(&self) {
        self.files.take();
    }

    fn assignable(&self) -> (Fields, u32, usize) {
        (self.fields.get(), self.flags.get(), self.buffer_size.get())
    }

    fn refresh(&self) {
        let handle = &mut *self.io.handle.borrow_mut();
        let is_unbuffered = handle.is_unbuffered;
        let state = handle.with_stream(|stream| {
            let flags = bits([
                (stream.has_reached_end(), EOF),
                (stream.access().write, CAN_WRITE),
                (stream.access().read, CAN_READ),
                (stream.has_error(), ERROR),
                (stream.access().append, APPEND),
                (stream.is_utf8(), UTF8),
                (is_unbuffered, UNBUFFERED),
                (stream.is_known_line_buffered(), LINE_BUFFERED),
            ]);
            (flags | OPEN_AND_FAST, stream.buffer_size())
        });
        let file = || handle.lender.as_ref().map_or_else(|| self.file(), |lender| Port::of(Io::of(lender)).file());
        let (input, (flags, buffer_size), page) = (state.map(|_| file()), state.unwrap_or_default(), &handle.page);
        self.fields.set(Fields {
            input,
            output: input.filter(|_| flags & CAN_WRITE != 0),
            counts: [handle.line_number, page.number, page.length, page.lines_left],
            flags: bits([
                (handle.argv_started, STARTED),
                (handle.autoflush, FLUSHES),
                (handle.is_trusted, TRUSTED),
                (handle.has_read_record, NO_LINE),
            ]),
        });
        self.flags.set(flags);
        self.buffer_size.set(buffer_size);
        self.seen.set(self.assignable());
    }

    /// Only what C has changed is written, since the rest may be out of date.
    #[cold]
    fn write_back(&self, perl: &Perl) -> Result<()> {
        let ((new, flags, size), (old, old_flags, old_size)) =
            (self.assignable(), self.seen.replace(self.assignable()));
        let mut borrowed = self.io.handle.borrow_mut();
        let handle = &mut *borrowed;
        let page = &mut handle.page;
        let counts = [&mut handle.line_number, &mut page.number, &mut page.length, &mut page.lines_left];
        for (index, count) in counts.into_iter().enumerate().filter(|(at, _)| new.counts[*at] != old.counts[*at]) {
            *count = new.counts[index];
        }
        let truths = [&mut handle.autoflush, &mut handle.is_trusted, &mut handle.has_read_record];
        for (truth, bit) in truths.into_iter().zip([FLUSHES, TRUSTED, NO_LINE]) {
            *truth = if (new.flags ^ old.flags) & bit == 0 { *truth } else { new.flags & bit != 0 };
        }
        let change = |bit: u32| ((flags ^ old_flags) & bit != 0).then_some(flags & bit != 0);
        handle.is_unbuffered = change(UNBUFFERED).unwrap_or(handle.is_unbuffered);
        handle.with_stream(|stream| {
            stream.push_layers(change(UTF8).map(|on| if on { LayerName::Utf8 } else { LayerName::Bytes }).as_slice());
            change(LINE_BUFFERED).inspect(|on| stream.set_line_buffered(*on));
            match (change(ERROR), change(EOF)) {
                (Some(true), _) => stream.set_error(perl.errno()),
                (Some(false), _) | (_, Some(false)) => stream.clear_error(),
                _ => {}
            }
            if size != old_size {
                stream.set_buffer_size(size);
            }
        });
        drop(borrowed);
        if new.input != old.input {
            self.replace(perl, new.input)?;
        }
        match new.output {
            Some(output) if new.output != old.output && new.output != new.input => self.add_output(perl, output),
            _ => Ok(()),
        }
    }

    /// `IoIFP(io) = file`. The stream that was there stays open, and is then C's to close.
    fn replace(&self, perl: &Perl, file: Option<File>) -> Result<()> {
        self.io.handle.borrow_mut().lender = None;
        let old = self.io.handle.borrow_mut().stream.take();
        if let Some(stream) = old {
            let heir = Port::owned();
            self.redirect(&heir);
            perl.ask(|vm| vm.attach(&Ptr::to(&*heir.io), stream));
        }
        let attach = |vm: &mut Vm, stream| {
            vm.attach(&Ptr::to(&*self.io), stream);
            Ok(true)
        };
        let Some(source) = file.map(|file| Port::behind(perl, file)).transpose()? else { return Ok(()) };
        perl.ask(|vm| self.adopt(vm, &source, attach)).map(drop)
    }

    /// `IoOFP(io) = file`, for one that is not the input.
    fn add_output(&self, perl: &Perl, file: File) -> Result<()> {
        let (source, own) = (Port::behind(perl, file)?, target(self.io));
        if source.io == self.io {
            return Ok(());
        } else if own.with_stream(|stream| stream.access().read) != Some(true) {
            return self.replace(perl, Some(file));
        }
        let number = |target: &Target| target.descriptor().map(|file| file.number());
        if !source.is_owned.get() || number(&own).is_none() || number(&own) != number(&target(source.io)) {
            return Err(perl.error("An extension tried to give a handle two files, which Keshi does not offer to C"));
        }
        let widen = |_: &mut Vm, output: Stream| Ok(own.with_stream(|stream| stream.widen(output.access())).is_some());
        perl.ask(|vm| self.adopt(vm, &source, widen)).map(drop)
    }

    pub fn behind(perl: &Perl, file: File) -> Result<Rc<Port>> {
        let refusal = "An extension tried to make a handle of the inside of a layer, which Keshi does not offer to C";
        file.port().filter(|port| !port.is_inner.get()).ok_or_else(|| perl.error(refusal))
    }

    /// Takes the stream of a handle that C has opened, or shares that of one which Perl has.
    pub fn adopt(
        &self,
        vm: &mut Vm,
        source: &Port,
        attach: impl FnOnce(&mut Vm, Stream) -> Result<bool>,
    ) -> Result<bool> {
        if let Some(_count) = source.release() {
            source.redirect(self);
            let stream = source.io.handle.borrow_mut().stream.take();
            return stream.map_or(Ok(false), |stream| attach(vm, stream));
        }
        let lender = source.io.handle.borrow().lender.clone().unwrap_or_else(|| Ptr::to(&*source.io));
        if Io::of(&lender) != self.io {
            let handle = &mut *self.io.handle.borrow_mut();
            (handle.stream, handle.lender, handle.was_opened) = (None, Some(lender), true);
        }
        Ok(target(self.io).is_open())
    }
}

/// What C may change without a call.
#[derive(Default)]
pub struct Ports {
    /// Those that the running calls into C have looked at.
    lent: Rc<RefCell<Vec<Weak<Port>>>>,
    /// The descriptors that have a `FILE`.
    with_stdio: RefCell<Vec<Weak<Descriptor>>>,
    has_any: Cell<bool>,
}

/// Ends the watch on a port, with the call that began it.
struct Loan(Rc<RefCell<Vec<Weak<Port>>>>, Weak<Port>);

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.borrow_mut().retain(|port| !port.ptr_eq(&self.1));
    }
}

impl Ports {
    /// The object's port, up to date.
    pub fn lend(&self, perl: &Perl, io: Io) -> Result<Rc<Port>> {
        self.write_back(perl)?;
        let port = Port::of(io);
        port.refresh();
        let (weak, mut lent) = (Rc::downgrade(&port), self.lent.borrow_mut());
        lent.retain(|port| port.strong_count() > 0);
        if !lent.iter().any(|port| port.ptr_eq(&weak)) {
            lent.push(weak.clone());
            perl.level().keep(Loan(self.lent.clone(), weak));
        }
        self.has_any.set(true);
        Ok(port)
    }

    pub fn watch_stdio(&self, file: &Rc<Descriptor>) {
        self.with_stdio.borrow_mut().push(Rc::downgrade(file));
        self.has_any.set(true);
    }

    #[inline]
    pub fn flush(&self, perl: &Perl) -> Result<()> {
        if self.has_any.get() { self.flush_stdio(perl).write_back(perl) } else { Ok(()) }
    }

    /// Leaves each descriptor where its `FILE` is.
    fn flush_stdio(&self, perl: &Perl) -> &Ports {
        let (errno, mut files) = (perl.errno(), self.with_stdio.borrow_mut());
        files.retain(|file| {
            // SAFETY: a `FILE` leaves its descriptor before it is closed.
            let flush = |stdio: &keshi_runtime::io::Stdio| _ = unsafe { libc::fflush(stdio.file.cast()) };
            file.upgrade().and_then(|file| file.stdio.get()).inspect(flush).is_some()
        });
        perl.set_errno(errno);
        self.has_any.set(!files.is_empty() || !self.lent.borrow().is_empty());
        self
    }

    fn write_back(&self, perl: &Perl) -> Result<()> {
        let has_changed = |port: &Rc<Port>| port.assignable() != port.seen.get();
        let next = || self.lent.borrow().iter().filter_map(Weak::upgrade).find(has_changed);
        std::iter::from_fn(next).try_for_each(|port| port.write_back(perl))
    }
}
