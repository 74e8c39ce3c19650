//! Devel::Peek.
//!
//! A dump shows Keshi's own objects under perl's names. What has no counterpart, such as a hash's quality, is left out.
//! A value that lives inside its container has no head of its own, and is shown at address 0.

use keshi_runtime::{Array, Code, Detail, Glob, Hash, Header, Io, Number, Ptr, Str, Value, flag, number};
use keshi_vm::native::{Given, Rest};
use keshi_vm::{Body, Result, Vm, native};
use std::fmt::Write;

/// How many levels, and how many elements of each container, a dump shows unless it is told.
const USUAL_LIMIT: i64 = 4;

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Devel::Peek", &[DUMP, DUMP_EACH, REFERENCE_COUNT, GLOB_OF]);
    let missing = ["DeadCode", "DumpProg", "fill_mstats", "mstat", "mstats2hash", "mstats_fillhash", "runops_debug"];
    vm.define_family("Devel::Peek", &UNIMPLEMENTED, missing.map(|name| (name, name)));
    Ok(())
}

#[native]
fn unimplemented(vm: &mut Vm, #[shared] name: &&'static str) -> Result<()> {
    Err(vm.not_implemented(&format!("Devel::Peek::{name}")))
}

#[native(name = "Dump", proto = "+;$", aliases)]
fn dump(vm: &mut Vm, variable: &Value, limit: Given<i64>) -> Result<()> {
    let mut dump = Dump { vm, text: String::new(), level: 0, limit: limit.or(USUAL_LIMIT).max(0) as usize };
    dump.slot(variable)?;
    report(dump.vm, dump.text)
}

#[native(name = "DumpArray", aliases)]
fn dump_each(vm: &mut Vm, variables: Rest<'_>) -> Result<()> {
    report(vm, format!("Dumping {} things at {:p}\n", variables.len(), variables.as_ptr()))?;
    for (index, variable) in variables.iter().enumerate() {
        report(vm, format!("Elt No. {index}\n"))?;
        dump(vm, variable, Given(None))?;
    }
    Ok(())
}

#[native(name = "SvREFCNT", proto = r"\[$@%&*]", aliases)]
fn reference_count(reference: Value) -> Option<i64> {
    // One count is the argument, and one the copy of it here.
    reference.referent().map(|object| i64::from(object.count()) - 2)
}

#[native(name = "CvGV")]
fn glob_of(vm: &mut Vm, code: Ptr<Code>) -> Value {
    Value::Glob(vm.glob(&code.full_name()))
}

fn report(vm: &mut Vm, text: String) -> Result<()> {
    let target = vm.to_handle(&"main::STDERR".into())?;
    vm.write_text(&target, &text.into(), "Dump").map(drop)
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Bytes,
    Characters,
}

/// In double quotes, with escapes.
fn quoted(text: &Str, unit: Unit) -> String {
    let codes: Vec<u32> = if unit == Unit::Characters {
        text.chars().collect()
    } else {
        text.bytes().iter().map(|&it| it.into()).collect()
    };
    let spell = |code: u32| match code {
        9..=13 => format!("\\{}", b"tnvfr"[code as usize - 9] as char),
        0x22 | 0x5c => format!("\\{}", code as u8 as char),
        0x20..0x7f => (code as u8 as char).into(),
        _ if unit == Unit::Characters => format!("\\x{{{code:x}}}"),
        _ => format!("\\x{code:02X}"),
    };
    format!("\"{}\"", codes.into_iter().map(spell).collect::<String>())
}

fn characters(text: &Str) -> String {
    if text.is_utf8() { format!(" [UTF8 {}]", quoted(text, Unit::Characters)) } else { String::new() }
}

/// The forms in which a plain value is held.
fn forms(value: &Value) -> (Option<Number>, Option<Str>) {
    match value {
        Value::Str(text) => (None, Some(text.clone())),
        Value::Numified(text) => {
            (Some(number::parse(text.bytes())).filter(|it| it.1).map(|it| it.0), Some(text.clone()))
        }
        Value::Rich(rich) => match rich.detail {
            Detail::Number(number) => (Some(number), Some(rich.text())),
            Detail::Tainted(Some(number)) => (Some(number), None),
            _ => (None, Some(rich.text())),
        },
        Value::True | Value::False | Value::Stringified(_) => (Some(value.plain_number()), Some(value.plain_str())),
        _ => (value.is_number().then(|| value.plain_number()), None),
    }
}

struct Dump<'a> {
    vm: &'a mut Vm,
    text: String,
    level: usize,
    limit: usize,
}

impl Dump<'_> {
    fn field(&mut self, line: std::fmt::Arguments) {
        let _ = writeln!(self.text, "{:1$}  {line}", "", 2 * self.level);
    }

    /// `object` is counted once by the dump itself. A value that lives inside a container has none.
    fn heading(&mut self, kind: &str, object: Option<&Header>, flags: &[(&str, bool)]) {
        let (address, count) = object.map_or((0, 1), |object| (object.address(), object.count().max(2) - 1));
        let _ = writeln!(self.text, "{:1$}SV = {kind}({address:#x}) at {address:#x}", "", 2 * self.level);
        self.field(format_args!("REFCNT = {count}"));
        let has = |flag| object.is_some_and(|object| object.has(flag));
        let common = [
            ("OBJECT", object.is_some_and(Header::is_blessed)),
            ("RMG", has(flag::MAGIC)),
            ("READONLY", has(flag::READ_ONLY)),
        ];
        let all = common.iter().chain(flags).chain([&("WEAKREF", has(flag::WEAK))]).copied().collect::<Vec<_>>();
        let names: Vec<_> = all.into_iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        self.field(format_args!("FLAGS = ({})", names.join(",")));
        if let Some(class) = object.and_then(Header::class) {
            self.field(format_args!("STASH = {:#x}\t\"{}\"", class.stash.address(), class.name));
        }
    }

    fn nested(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.vm.check_depth()?;
        self.level += 1;
        let result = if self.level <= self.limit { work(self) } else { Ok(()) };
        self.level -= 1;
        result
    }

    fn slot(&mut self, slot: &Value) -> Result<()> {
        match slot {
            Value::Cell(cell) => self.scalar(&cell.get(), Some(cell)),
            value => self.scalar(value, None),
        }
    }

    fn scalar(&mut self, value: &Value, cell: Option<&Header>) -> Result<()> {
        if let Some(target) = value.referent() {
            self.heading("IV", cell, &[("ROK", true)]);
            self.field(format_args!("RV = {:#x}", target.address()));
            return self.nested(|dump| dump.referent(value));
        } else if let Value::Glob(glob) = value {
            return self.referent(&Value::GlobRef(glob.clone()));
        }
        let (number, text) = forms(value);
        // The variable has one handle on the buffer, and the dump two.
        let sharers = text
            .as_ref()
            .filter(|_| matches!(value, Value::Str(_)))
            .map_or(0, |it| it.handle_count().saturating_sub(3));
        let is_pattern = matches!(value, Value::Rich(rich) if matches!(rich.detail, Detail::Pattern(_)));
        let is_tied = cell.is_some_and(|cell| self.vm.dormant_tie(cell).is_some());
        let is_float = matches!(number, Some(Number::Float(_)));
        let (is_integer, is_string) = (number.is_some() && !is_float, text.is_some());
        let kind = [["NULL", "IV", "NV"], ["PV", "PVIV", "PVNV"]][is_string as usize]
            [is_integer as usize + 2 * is_float as usize];
        let flags = [
            ("IOK", is_integer),
            ("NOK", is_float),
            ("POK", is_string),
            ("IsCOW", sharers > 0),
            ("pIOK", is_integer),
            ("pNOK", is_float),
            ("pPOK", is_string),
            ("IsUV", matches!(number, Some(Number::Unsigned(_)))),
            ("UTF8", text.as_ref().is_some_and(Str::is_utf8)),
        ];
        self.heading(
            if is_pattern {
                "REGEXP"
            } else if is_tied {
                "PVMG"
            } else {
                kind
            },
            cell,
            &flags,
        );
        if let Some(number) = number {
            let name = if is_float {
                "NV"
            } else if let Number::Int(_) = number {
                "IV"
            } else {
                "UV"
            };
            self.field(format_args!("{name} = {}", Value::from(number).plain_str()));
        }
        if let Some(text) = text {
            self.field(format_args!(
                "PV = {:p} {}\\0{}",
                text.bytes().as_ptr(),
                quoted(&text, Unit::Bytes),
                characters(&text)
            ));
            self.field(format_args!("CUR = {}", text.len()));
            self.field(format_args!("LEN = {}", text.room()));
            if sharers > 0 {
                self.field(format_args!("COW_REFCNT = {}", sharers + 1));
            }
        }
        cell.map_or(Ok(()), |cell| self.tie(cell, "tiedscalar(q)"))
    }

    fn referent(&mut self, reference: &Value) -> Result<()> {
        match reference {
            Value::ScalarRef(cell) => return self.scalar(&cell.get(), Some(cell)),
            Value::ArrayRef(array) => return self.array(array),
            Value::HashRef(hash) => return self.hash(hash),
            Value::CodeRef(code) => return self.code(code),
            Value::GlobRef(glob) => self.glob(glob),
            Value::IoRef(io) => return self.handle(io),
            _ => {}
        }
        Ok(())
    }

    fn tie(&mut self, object: &Header, kind: &str) -> Result<()> {
        let Some(tie) = self.vm.dormant_tie(object).filter(|tie| tie.object().is_defined()) else { return Ok(()) };
        self.field(format_args!("MAGIC = {:#x}", std::rc::Rc::as_ptr(&tie).addr()));
        self.field(format_args!("  MG_TYPE = PERL_MAGIC_{kind}"));
        self.field(format_args!("  MG_OBJ = 0x0"));
        self.nested(|dump| dump.scalar(&tie.object(), None))
    }

    fn code(&mut self, code: &Code) -> Result<()> {
        let (description, body) = (code.description(), Body::of(code));
        let flags = [
            ("ANON", description.name.bytes() == b"__ANON__"),
            ("CONST", matches!(body.as_deref(), Some(Body::Constant { .. }))),
            ("LVALUE", description.is_lvalue),
            ("ISXSUB", matches!(body.as_deref(), Some(Body::Native { .. }))),
        ];
        self.heading("PVCV", Some(code), &flags);
        description.prototype.iter().for_each(|prototype| self.field(format_args!("PROTOTYPE = \"{prototype}\"")));
        let glob = self.vm.find_glob(&code.full_name()).map_or(0, |glob| glob.address());
        self.field(format_args!("GVGV::GV = {glob:#x}\t\"{}\" :: \"{}\"", description.package, description.name));
        let Some(Body::Perl(function)) = body.as_deref() else { return Ok(()) };
        self.field(format_args!("ROOT = {:p}", *function.sub));
        self.field(format_args!("FILE = {}", quoted(&Str::from_bytes(&function.sub.site.file), Unit::Bytes)));
        self.field(format_args!("DEPTH = {}", code.depth()));
        self.field(format_args!("PADLIST = {:p}", code.captures_pointer()));
        for ((variable, capture), number) in function.sub.captures().zip(code.captures()).zip(1..) {
            let object = if let Value::Cell(cell) = &capture { Some::<&Header>(cell) } else { capture.referent() };
            let (address, count) = object.map_or((0, 1), |object| (object.address(), object.count() - 1));
            self.field(format_args!("  {number:3}. {address:#x}<{count}> FAKE \"{}\"", variable.name));
        }
        Ok(())
    }

    fn glob(&mut self, glob: &Glob) {
        self.heading("PVGV", Some(glob), &[]);
        self.field(format_args!("NAME = {}", quoted(&glob.name, Unit::Bytes)));
        self.field(format_args!("NAMELEN = {}", glob.name.len()));
        let stash = self.vm.find_package(&glob.package.text()).map_or(0, |package| package.stash.address());
        self.field(format_args!("GvSTASH = {stash:#x}\t\"{}\"", *glob.package));
        self.field(format_args!("GP = {:p}", glob.slots()));
        let slots = [
            ("SV", glob.existing_scalar().map(|it| it.address())),
            ("IO", glob.io().map(|it| it.address())),
            ("FORM", glob.format().map(|it| it.address())),
            ("AV", glob.existing_array().map(|it| it.address())),
            ("HV", glob.existing_hash().map(|it| it.address())),
            ("CV", glob.code().map(|it| it.address())),
        ];
        slots.iter().for_each(|(name, address)| self.field(format_args!("  {name} = {:#x}", address.unwrap_or(0))));
    }

    fn handle(&mut self, io: &Io) -> Result<()> {
        self.heading("PVIO", Some(io), &[]);
        let handle = io.handle.borrow();
        let page = &handle.page;
        let counts = [
            ("LINES", handle.line_number),
            ("PAGE", page.number),
            ("PAGE_LEN", page.length),
            ("LINES_LEFT", page.lines_left),
        ];
        drop(handle);
        counts.iter().for_each(|(name, count)| self.field(format_args!("{name} = {count}")));
        self.tie(io, "tiedscalar(q)")
    }

    fn array(&mut self, array: &Array) -> Result<()> {
        self.heading("PVAV", Some(array), &[]);
        self.tie(array, "tied(P)")?;
        self.field(format_args!("ARRAY = {:#x}", array.slot_pointer(0).map_or(0, <*mut Value>::addr)));
        self.field(format_args!("FILL = {}", array.len() as i64 - 1));
        self.field(format_args!("MAX = {}", array.capacity() as i64 - 1));
        (0..array.len().min(self.limit)).try_for_each(|index| {
            self.field(format_args!("Elt No. {index}"));
            self.nested(|dump| dump.slot(&array.slot(index)))
        })
    }

    fn hash(&mut self, hash: &Ptr<Hash>) -> Result<()> {
        self.heading("PVHV", Some(hash), &[("HASKFLAGS", hash.iter().any(|entry| entry.0.is_utf8()))]);
        if hash.has(flag::READ_ONLY) {
            self.field(format_args!("MG_TYPE = PERL_MAGIC_rhash(%)"));
            match crate::hash_util::hidden_keys(hash).len() {
                0 => {}
                count => self.field(format_args!("MG_LEN = {count}")),
            }
        }
        self.tie(hash, "tied(P)")?;
        self.field(format_args!("ARRAY = {:#x}", hash.entry(0).map_or(0, |entry| entry.addr())));
        self.field(format_args!("KEYS = {}", hash.len()));
        self.field(format_args!("FILL = {}", hash.entry_count()));
        self.field(format_args!("MAX = {}", hash.capacity() as i64 - 1));
        self.field(format_args!("RITER = {}", hash.visited() as i64 - 1));
        hash.iter().take(self.limit).try_for_each(|(key, slot)| {
            self.field(format_args!(
                "Elt {}{} HASH = {:#x}",
                quoted(&key, Unit::Bytes),
                characters(&key),
                key.hash_code()
            ));
            self.nested(|dump| dump.slot(&slot))
        })
    }
}
