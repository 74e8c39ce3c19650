//! The native half of IO::Handle and its relatives.

use crate::system_result;
use keshi_runtime::io::{Access, Descriptor, Stream, check};
use keshi_runtime::{Glob, Str, Value};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives(
        "IO::Handle",
        &[
            ("getline", |vm, arguments, _| read_lines(vm, arguments, "getline", Context::Scalar)),
            ("gets", |vm, arguments, _| read_lines(vm, arguments, "gets", Context::Scalar)),
            ("getlines", |vm, arguments, context| match context {
                Context::List => read_lines(vm, arguments, "getlines", context),
                _ => Err(vm.error("Can't call $io->getlines in a scalar context, use $io->getline")),
            }),
            ("flush", |vm, arguments, _| {
                let target = vm.to_handle(arguments.at(0))?;
                Ok(if target.is_open() {
                    vm.flush(&target)?.then_some("0 but true").into()
                } else {
                    vm.fail_with(libc::EINVAL)
                })
            }),
            ("error", |vm, arguments, _| {
                Ok((with_stream(vm, arguments, |stream| stream.has_error())?.unwrap_or(true) as i64).into())
            }),
            ("clearerr", |vm, arguments, _| {
                Ok(with_stream(vm, arguments, Stream::clear_error)?.map_or(-1, |()| 0).into())
            }),
            ("untaint", |vm, arguments, _| {
                let io = vm.to_handle(arguments.at(0))?.io;
                Ok(io.map(|io| io.handle.borrow_mut().is_trusted = true).map_or(-1, |()| 0).into())
            }),
            ("ungetc", ungetc),
            ("blocking $;$", blocking),
            ("sync", |vm, arguments, _| {
                // SAFETY: no memory is passed.

                descriptor(vm, arguments).and_then(|file| system_result(vm, unsafe { libc::fsync(file) }))
            }),
            ("setbuf", |vm, _, _| Err(vm.error("IO::Handle::setbuf not implemented on this architecture"))),
            ("setvbuf", |vm, _, _| Err(vm.error("IO::Handle::setvbuf not implemented on this architecture"))),
        ],
    );
    vm.define_natives(
        "IO::Seekable",
        &[
            ("getpos", |vm, arguments, _| {
                let position = with_stream(vm, arguments, Stream::tell)?.and_then(|position| vm.outcome(position));
                Ok(position.map(|position| Str::from_bytes(&position.to_ne_bytes())).into())
            }),
            ("setpos", |vm, arguments, _| match arguments.at(1).plain_str().bytes().try_into() {
                Ok(bytes) => attempt(vm, arguments, |stream| stream.seek(i64::from_ne_bytes(bytes), libc::SEEK_SET)),
                Err(_) => Ok(vm.fail_with(libc::EINVAL)),
            }),
        ],
    );
    vm.define_natives("IO::File", &[("new_tmpfile", new_tmpfile)]);
    vm.define_natives("IO::Socket", &[("sockatmark $", sockatmark)]);
    vm.define_aliasing_natives("IO::Poll", &[("_poll", poll)]);
    system_constants!(vm, "IO::Handle", _IOFBF _IOLBF _IONBF SEEK_SET SEEK_CUR SEEK_END);
    system_constants!(vm, "IO::Poll", POLLIN POLLPRI POLLOUT POLLRDNORM POLLWRNORM POLLRDBAND POLLWRBAND POLLERR POLLHUP POLLNVAL);
    Ok(())
}

/// `None`, with `$!` set, if the handle is not open.
fn with_stream<T>(vm: &mut Vm, arguments: &[Value], work: impl FnOnce(&mut Stream) -> T) -> Result<Option<T>> {
    let result = vm.to_handle(arguments.at(0))?.with_stream(work);
    if result.is_none() {
        vm.fail_with(libc::EINVAL);
    }
    Ok(result)
}

fn attempt(vm: &mut Vm, arguments: &[Value], work: impl FnOnce(&mut Stream) -> std::io::Result<()>) -> Result<Value> {
    Ok(with_stream(vm, arguments, work)?.and_then(|result| vm.outcome(result)).map(|()| "0 but true").into())
}

fn descriptor(vm: &mut Vm, arguments: &[Value]) -> Result<i32> {
    Ok(vm.to_handle(arguments.at(0))?.descriptor().map_or(-1, |file| file.number()))
}

fn read_lines(vm: &mut Vm, arguments: &[Value], name: &str, context: Context) -> Result<Value> {
    if arguments.len() != 1 {
        return Err(vm.error(format!("usage: $io->{name}()")));
    }
    let read = |vm: &mut Vm| vm.readline(&arguments[0], context);
    if context == Context::List { read(vm) } else { vm.scalar_result(read) }
}

fn ungetc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let code =
        u32::try_from(vm.to_int(arguments.at(1))?).map_err(|_| vm.error("Negative character number in ungetc"))?;
    let mut text = Str::from_char(code);
    match with_stream(vm, arguments, |stream| stream.is_utf8())? {
        None => return Ok((-1).into()),
        Some(true) => text.upgrade(),
        Some(false) if !text.downgrade() => return Err(vm.error("Wide character number in ungetc")),
        Some(false) => {}
    }
    with_stream(vm, arguments, |stream| stream.unread(text.bytes())).map(|_| code.into())
}

fn blocking(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let file = descriptor(vm, arguments)?;
    // SAFETY: no memory is passed.
    let Some(flags) = vm.outcome(check(unsafe { libc::fcntl(file, libc::F_GETFL) })) else { return Ok(Value::Undef) };
    if let Some(blocks) = arguments.get(1) {
        let flags = if vm.is_true(blocks)? { flags & !libc::O_NONBLOCK } else { flags | libc::O_NONBLOCK };
        // SAFETY: no memory is passed.
        unsafe { libc::fcntl(file, libc::F_SETFL, flags) };
    }
    Ok(((flags & libc::O_NONBLOCK == 0) as i64).into())
}

fn new_tmpfile(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(file) = vm.outcome(Descriptor::temporary(Access::BOTH)) else { return Ok(Value::Undef) };
    let class = arguments.first().map_or(Ok("IO::File".into()), |class| vm.to_text(class))?;
    let handle = Value::GlobRef(Glob::new(class.as_str().into(), "_GEN_0".into()));
    vm.open_descriptor(&handle, file, Access::BOTH)?;
    crate::blessed(vm, handle, &class)
}

fn sockatmark(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    unsafe extern "C" {
        safe fn sockatmark(file: i32) -> i32;
    }
    descriptor(vm, arguments).and_then(|file| system_result(vm, sockatmark(file)))
}

/// After the timeout come pairs of a descriptor and a mask, which is replaced by what happened.
fn poll(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (timeout, pairs) = (vm.to_int(arguments.at(0))? as i32, arguments.rest(1).chunks_exact(2));
    let watch = |pair: &[Value]| {
        Ok(libc::pollfd { fd: vm.to_int(&pair[0])? as i32, events: vm.to_int(&pair[1])? as i16, revents: 0 })
    };
    let mut watched = pairs.clone().map(watch).collect::<Result<Vec<_>>>()?;
    // SAFETY: the pointer and length come from one vector.
    let found = vm.outcome(check(unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, timeout) }));
    for (pair, result) in pairs.zip(watched).filter(|_| found.is_some()) {
        vm.assign(&pair[1], i64::from(result.revents).into())?;
    }
    vm.push(found.unwrap_or(-1));
    vm.poll().map(|()| LIST)
}
