//! Compress::Raw::Bzip2.

use super::engine::{self, Bzip2, Bzip2Job};
use super::{Buffer, Int, Opened, constructed};
use bzip2_sys::*;
use keshi_runtime::Value;
use keshi_vm::native::{FromValue, Given, ObjectState};
use keshi_vm::{Context, Result, Vm, native};
use std::cell::RefCell;
use std::rc::Rc;

const COMPRESSOR: &str = "Compress::Raw::Bzip2";
const DECOMPRESSOR: &str = "Compress::Raw::Bunzip2";
const STEP: usize = 1 << 14;

struct Stream {
    engine: Bzip2,
    appends: bool,
    consumes: bool,
    limits_output: bool,
    status: i32,
    taken: usize,
    given: usize,
    last_count: usize,
}

keshi_runtime::holders! { Stream {} }

fn status(code: i32) -> Value {
    let texts = [
        "End of Stream",
        "Finish OK",
        "Flush OK",
        "Run OK",
        "",
        "Sequence Error",
        "Param Error",
        "Memory Error",
        "Data Error",
        "Magic Error",
        "IO Error",
        "Unexpected EOF",
        "Output Buffer Full",
    ];
    super::status(code, texts.get((4 - code) as usize).unwrap_or(&"Config Error"))
}

/// An option that is on if it is a number other than zero.
struct Switch(bool);

impl FromValue for Switch {
    fn from_value(vm: &mut Vm, value: &Value) -> Result<Switch> {
        Ok(Switch(Int::from_value(vm, value)?.0 != 0))
    }
}

type Handle = Rc<RefCell<Stream>>;

impl ObjectState for Stream {
    const CLASS: &'static str = COMPRESSOR;
}

impl Stream {
    fn new(job: Bzip2Job) -> Opened<Stream> {
        let (appends, consumes, limits_output, status, taken, given, last_count) = Default::default();
        Ok(Stream { engine: Bzip2::new(job)?, appends, consumes, limits_output, status, taken, given, last_count })
    }
}

pub fn install(vm: &mut Vm) -> Result<()> {
    macro_rules! named {
        ($($name:ident)*) => { vec![$((stringify!($name), Value::from($name))),*] };
    }
    let constants = named!(
        BZ_RUN BZ_FLUSH BZ_FINISH BZ_OK BZ_RUN_OK BZ_FLUSH_OK BZ_FINISH_OK BZ_STREAM_END BZ_SEQUENCE_ERROR BZ_PARAM_ERROR
        BZ_MEM_ERROR BZ_DATA_ERROR BZ_DATA_ERROR_MAGIC BZ_IO_ERROR BZ_UNEXPECTED_EOF BZ_OUTBUFF_FULL BZ_CONFIG_ERROR
    );
    crate::define_constant_table(vm, "Compress::Raw::Bzip2::constant", "Bzip2", constants);
    vm.define_subs(COMPRESSOR, &[BZLIBVERSION, NEW_COMPRESSOR, BZDEFLATE, BZFLUSH, BZCLOSE]);
    vm.define_subs(DECOMPRESSOR, &[NEW_DECOMPRESSOR, BZINFLATE]);
    for (class, taken, given) in
        [(COMPRESSOR, "uncompressedBytes", "compressedBytes"), (DECOMPRESSOR, "compressedBytes", "uncompressedBytes")]
    {
        let counts: [(&str, Getter); 4] = [
            (taken, |it| it.taken.into()),
            (given, |it| it.given.into()),
            ("total_in_lo32", |it| (it.taken as u32).into()),
            ("total_out_lo32", |it| (it.given as u32).into()),
        ];
        vm.define_family(class, &GET, counts);
    }
    let outcomes: [(&str, Getter); 2] =
        [("inflateCount", |it| it.last_count.into()), ("status", |it| it.status.into())];
    vm.define_family(DECOMPRESSOR, &GET, outcomes);
    Ok(())
}

type Getter = fn(&Stream) -> Value;

#[native]
fn get(#[shared] getter: &Getter, stream: Handle) -> Value {
    getter(&stream.borrow())
}

#[native]
fn bzlibversion() -> &'static str {
    engine::bzip2_version()
}

#[native(
    name = "new",
    usage = "Compress::Raw::Bzip2::new(className, appendOut=1, blockSize100k=1, workfactor=0, verbosity=0)"
)]
fn new_compressor(
    vm: &mut Vm,
    context: Context,
    class: String,
    append_output: Given<Switch>,
    block_size: Given<Int>,
    work_factor: Given<Int>,
    _verbosity: Given<&Value>,
) -> Result<Value> {
    let job = Bzip2Job::Compress { block_size: block_size.or(Int(1)).0, work_factor: work_factor.or(Int(0)).0 };
    let stream = Stream::new(job).map(|stream| Stream { appends: append_output.or(Switch(true)).0, ..stream });
    constructed(vm, context, stream, &class, status)
}

#[native(
    name = "new",
    usage = "Compress::Raw::Bunzip2::new(className, appendOut=1, consume=1, small=0, verbosity=0, limitOutput=0)"
)]
#[expect(clippy::too_many_arguments, reason = "the module's manual sets them")]
fn new_decompressor(
    vm: &mut Vm,
    context: Context,
    class: String,
    append_output: Given<Switch>,
    consume_input: Given<Switch>,
    small: Given<Switch>,
    _verbosity: Given<&Value>,
    limit_output: Given<Switch>,
) -> Result<Value> {
    let stream = Stream::new(Bzip2Job::Decompress { saves_memory: small.or(Switch(false)).0 }).map(|stream| Stream {
        appends: append_output.or(Switch(true)).0,
        consumes: consume_input.or(Switch(true)).0,
        limits_output: limit_output.or(Switch(false)).0,
        ..stream
    });
    constructed(vm, context, stream, &class, status)
}

#[native(aliases)]
fn bzdeflate(vm: &mut Vm, stream: Handle, input: &Value, output: &Value) -> Result<Value> {
    let input = Buffer::input(vm, input, "deflate", "Compress::Raw::Bzip2::bzdeflate input parameter")?;
    compress(vm, &stream, input.bytes.bytes(), output, BZ_RUN)
}

#[native(aliases)]
fn bzflush(vm: &mut Vm, stream: Handle, output: &Value) -> Result<Value> {
    compress(vm, &stream, b"", output, BZ_FLUSH)
}

#[native(aliases)]
fn bzclose(vm: &mut Vm, stream: Handle, output: &Value) -> Result<Value> {
    compress(vm, &stream, b"", output, BZ_FINISH)
}

fn compress(vm: &mut Vm, stream: &Handle, mut input: &[u8], output: &Value, action: i32) -> Result<Value> {
    let target = Buffer::output(vm, output, if action == BZ_RUN { "deflate" } else { "close" })?;
    let (mut it, mut output, mut code) = (stream.borrow_mut(), Vec::new(), BZ_RUN_OK);
    it.taken += input.len();
    let mut goes_on = action != BZ_RUN || !input.is_empty();
    while goes_on {
        code = it.engine.run(&mut input, &mut output, STEP, action).0;
        goes_on = matches!(code, BZ_FLUSH_OK | BZ_FINISH_OK) || code == BZ_RUN_OK && !input.is_empty();
    }
    it.given += output.len();
    let appends = it.appends;
    drop(it);
    target.store(vm, &output, appends).map(|()| status(code))
}

#[native(aliases)]
fn bzinflate(vm: &mut Vm, stream: Handle, input: &Value, output: &Value) -> Result<Value> {
    let input = Buffer::input(vm, input, "bzinflate", "Compress::Raw::Bzip2::bzinflate input parameter")?;
    if stream.borrow().consumes && input.is_read_only() {
        return Err(vm.error(
            "Compress::Raw::Bunzip2::bzinflate input parameter cannot be read-only when ConsumeInput is specified",
        ));
    }
    let target = Buffer::output(vm, output, "bzinflate")?;
    let (mut it, mut rest, mut output) = (stream.borrow_mut(), input.bytes.bytes(), Vec::new());
    it.status = loop {
        let (code, is_full) = it.engine.run(&mut rest, &mut output, STEP, BZ_RUN);
        if code != BZ_OK || it.limits_output || rest.is_empty() && !is_full {
            break code;
        }
    };
    (it.taken, it.given, it.last_count) =
        (it.taken + input.bytes.len() - rest.len(), it.given + output.len(), output.len());
    let (code, appends, consumes, left) = (it.status, it.appends, it.consumes || it.limits_output, rest.len());
    drop(it);
    target.store(vm, &output, appends)?;
    if consumes {
        input.keep_last(vm, left)?;
    }
    Ok(status(code))
}
