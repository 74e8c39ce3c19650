//! Compress::Raw::Bzip2.

use super::engine::{self, Bzip2};
use super::{Buffer, constructed};
use crate::object;
use keshi_runtime::Value;
use keshi_vm::{Arguments, Context, Result, Vm};
use libbz2_rs_sys::*;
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

fn stream(vm: &mut Vm, arguments: &[Value]) -> Result<Rc<RefCell<Stream>>> {
    object::state(vm, arguments.at(0), COMPRESSOR)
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
    vm.define_aliasing_natives(
        COMPRESSOR,
        &[
            ("bzlibversion", |_, _, _| Ok(engine::bzip2_version().into())),
            ("new", |vm, arguments, context| new(vm, arguments, true, context)),
            ("bzdeflate", |vm, arguments, _| {
                let input =
                    Buffer::input(vm, arguments.at(1), "deflate", "Compress::Raw::Bzip2::bzdeflate input parameter")?;
                compress(vm, arguments, input.bytes.bytes(), BZ_RUN)
            }),
            ("bzflush", |vm, arguments, _| compress(vm, arguments, b"", BZ_FLUSH)),
            ("bzclose", |vm, arguments, _| compress(vm, arguments, b"", BZ_FINISH)),
        ],
    );
    vm.define_aliasing_natives(
        DECOMPRESSOR,
        &[
            ("new", |vm, arguments, context| new(vm, arguments, false, context)),
            ("bzinflate", decompress),
            ("inflateCount", |vm, arguments, _| Ok(stream(vm, arguments)?.borrow().last_count.into())),
            ("status", |vm, arguments, _| Ok(stream(vm, arguments)?.borrow().status.into())),
        ],
    );
    for (class, taken, given) in
        [(COMPRESSOR, "uncompressedBytes", "compressedBytes"), (DECOMPRESSOR, "compressedBytes", "uncompressedBytes")]
    {
        vm.define_natives(
            class,
            &[
                (taken, |vm, arguments, _| Ok(stream(vm, arguments)?.borrow().taken.into())),
                (given, |vm, arguments, _| Ok(stream(vm, arguments)?.borrow().given.into())),
                ("total_in_lo32", |vm, arguments, _| Ok((stream(vm, arguments)?.borrow().taken as u32).into())),
                ("total_out_lo32", |vm, arguments, _| Ok((stream(vm, arguments)?.borrow().given as u32).into())),
            ],
        );
    }
    Ok(())
}

fn new(vm: &mut Vm, arguments: &[Value], compresses: bool, context: Context) -> Result<Value> {
    let usage = match compresses {
        true => "Compress::Raw::Bzip2::new(className, appendOut=1, blockSize100k=1, workfactor=0, verbosity=0)",
        false => "Compress::Raw::Bunzip2::new(className, appendOut=1 , consume=1, small=0, verbosity=0, limitOutput=0)",
    };
    vm.check_usage(arguments, 1..=if compresses { 5 } else { 6 }, usage)?;
    let mut options = [1, 1, 0, 0, 0];
    for (option, argument) in options.iter_mut().zip(&arguments[1..]) {
        *option = vm.fetch(argument)?.plain_number().clamped() as i32;
    }
    let [appends, consumes, _, _, limits_output] = options.map(|option| option != 0);
    let engine = if compresses {
        Bzip2::new(true, options[1], options[2])
    } else {
        Bzip2::new(false, (options[2] != 0).into(), 0)
    };
    let (code, class) = (*engine.as_ref().err().unwrap_or(&BZ_OK), vm.to_text(&arguments[0])?);
    let stream = engine.map(|engine| Stream {
        engine,
        appends,
        consumes,
        limits_output,
        status: 0,
        taken: 0,
        given: 0,
        last_count: 0,
    });
    let object = stream.ok().map(|stream| object::new(vm, RefCell::new(stream), &class)).transpose()?;
    constructed(vm, object, status(code), context)
}

/// The last argument takes the output.
fn compress(vm: &mut Vm, arguments: &[Value], mut input: &[u8], action: i32) -> Result<Value> {
    let (name, index) = if action == BZ_RUN { ("deflate", 2) } else { ("close", 1) };
    let (target, stream) = (Buffer::output(vm, arguments.at(index), name)?, stream(vm, arguments)?);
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

fn decompress(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let stream = stream(vm, arguments)?;
    let input = Buffer::input(vm, arguments.at(1), "bzinflate", "Compress::Raw::Bzip2::bzinflate input parameter")?;
    if stream.borrow().consumes && input.is_read_only() {
        return Err(vm.error(
            "Compress::Raw::Bunzip2::bzinflate input parameter cannot be read-only when ConsumeInput is specified",
        ));
    }
    let target = Buffer::output(vm, arguments.at(2), "bzinflate")?;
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
