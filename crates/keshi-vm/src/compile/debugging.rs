//! What `$^P` has the compiler keep and tell: lines, where subs are, and `DB::postponed`. See perldebguts.

use crate::base::{Context, Result, Unit, Vm};
use keshi_bytecode::Stop;
use keshi_runtime::{Array, Detail, Number, Ptr, Str, Value};
use keshi_syntax::pragmas::debug;
use keshi_syntax::tree::{Kind, Name, Sub};
use std::rc::Rc;

/// Bits of `$^P`. See perlvar.
mod wish {
    pub const LINES: i64 = 0x402;
    pub const LOADS: i64 = 0x08;
    pub const SUB_PLACES: i64 = 0x10;
    pub const STEPPING: i64 = 0x20;
    pub const EVAL_NAMES: i64 = 0x100;
    pub const ANONYMOUS_NAMES: i64 = 0x200;
    pub const PLAIN_EVALS: i64 = 0x800;
    pub const FAILED_EVALS: i64 = 0x1000;
}

/// A `#line` beyond this would make a huge array.
const LAST_LINE: usize = 1 << 24;

/// A kept line. As a number it is that of the [`Stop`] that takes its breakpoint, or zero.
fn numbered(text: Str, number: u32) -> Value {
    Value::rich(text, Detail::Number(Number::Int(number.into())))
}

impl Vm {
    fn wishes_among(&mut self, bits: i64) -> i64 {
        let flags = self.compiler.has_wishes.then(|| self.find_glob("\x10")).flatten();
        flags.map_or(0, |flags| flags.scalar().get().plain_number().to_int() & bits)
    }

    fn wishes(&mut self, bits: i64) -> bool {
        self.wishes_among(bits) != 0
    }

    /// For the pragmas of the code that is compiled next.
    pub(super) fn debugging_bits(&mut self) -> u8 {
        let bits = self.wishes_among((debug::CALLS | debug::STATEMENTS).into()) as u8;
        if bits != 0 {
            self.start_debugging();
        }
        bits
    }

    /// Makes the debugger stop at the first statement that runs, if that is wished.
    pub(super) fn start_stepping(&mut self) {
        if self.wishes(wish::STEPPING) {
            self.glob("DB::single").scalar().set(Value::Int(1));
        }
    }

    /// The name of the file that the next `eval` string counts as.
    pub(super) fn next_eval_name(&mut self) -> Rc<[u8]> {
        self.compiler.eval_count += 1;
        let mut name = [b"(eval ", itoa::Buffer::new().format(self.compiler.eval_count).as_bytes(), b")"].concat();
        if self.wishes(wish::EVAL_NAMES) && self.place().line > 0 {
            let place = self.place();
            name.extend([b"[", &*place.site.file, format!(":{}]", place.line).as_bytes()].concat());
        }
        name.into()
    }

    pub(super) fn placed_name(&mut self, sub: &Sub) -> Option<Name> {
        self.wishes(wish::ANONYMOUS_NAMES)
            .then(|| format!("__ANON__[{}:{}]", Str::from_bytes(&sub.site.file), sub.last_line).into())
    }

    /// Notes in `%DB::sub` where a sub is, and gives its name if it has.
    pub(super) fn record_sub(&mut self, sub: &Sub, name: impl FnOnce() -> String) -> Option<Str> {
        if !self.wishes(wish::SUB_PLACES) || &*sub.site.package == "DB" {
            return None;
        }
        let (name, place) =
            (Str::from(name()), format!("{}:{}-{}", Str::from_bytes(&sub.site.file), sub.line, sub.last_line));
        self.glob("DB::sub").hash().insert(&name, place.into());
        Some(name)
    }

    fn call_postponed(&mut self, subject: Value) -> Result<()> {
        let hook = self.glob("DB::postponed").code();
        hook.map_or(Ok(()), |hook| self.call(&hook, &[subject], Context::Void).map(drop))
    }

    /// The same for a sub that has just been installed, of which the debugger hears if it has asked to.
    pub(super) fn announce_sub(&mut self, sub: &Sub, name: impl FnOnce() -> String) -> Result<()> {
        let awaited = self.record_sub(sub, name).filter(|name| self.glob("DB::postponed").hash().contains(name));
        awaited.map_or(Ok(()), |name| self.call_postponed(name.into()))
    }

    /// Tells the debugger of the main program or a required file, which has been compiled and is about to run.
    pub(super) fn announce_file(&mut self, file: &[u8]) -> Result<()> {
        let glob = self.wishes(wish::LOADS).then(|| self.file_glob(file));
        glob.map_or(Ok(()), |glob| self.call_postponed(Value::Glob(glob)))
    }

    fn kept_lines(&mut self, file: &[u8]) -> Ptr<Array> {
        let glob = self.file_glob(file);
        glob.scalar().set(file.into());
        glob.hash();
        glob.array()
    }

    /// Fills `@{"_<FILE"}` if `$^P` asks for that, and the same for each file that a `#line` names.
    pub(super) fn keep_lines(&mut self, file: &[u8], text: &[u8], first_line: u32, is_eval: bool) {
        if !self.wishes(wish::LINES) {
            return;
        }
        let text = [text, if is_eval { b"\n;" } else { b"" }].concat();
        let own = self.kept_lines(file);
        own.clear();
        // An `eval` keeps all of its lines under its own name too.
        let mut targets = vec![(own, first_line as usize); 1];
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            for (lines, number) in &mut targets {
                lines.cell(*number).set(numbered(Str::from_bytes(line), 0));
                *number += 1;
            }
            if let Some((number, name)) = keshi_syntax::line_directive(line).filter(|it| !is_eval || !it.1.is_empty()) {
                let lines =
                    if name.is_empty() { targets.last().map(|it| it.0.clone()) } else { Some(self.kept_lines(name)) };
                targets.truncate(is_eval.into());
                targets.extend(lines.map(|lines| (lines, number as usize)).filter(|it| it.1 < LAST_LINE));
            }
        }
    }

    /// Forgets the lines after the `__END__` or `__DATA__` that ends a file's code.
    pub(super) fn drop_data_lines(&mut self, unit: &Sub) {
        let Some(glob) = self.wishes(wish::LINES).then(|| self.existing_file_glob(&unit.site.file)).flatten() else {
            return;
        };
        let last = glob.array().get(unit.last_line as usize).plain_str();
        if [&b"__END__"[..], b"__DATA__"].iter().any(|marker| last.bytes().trim_ascii_start().starts_with(marker)) {
            glob.array().resize(unit.last_line as usize + 1);
        }
    }

    /// Forgets the lines of an `eval` that has left no sub for them to describe.
    pub(super) fn release_lines(&mut self, file: &[u8], has_compiled: bool) {
        if self.wishes(wish::LINES) && !self.wishes(if has_compiled { wish::PLAIN_EVALS } else { wish::FAILED_EVALS }) {
            self.package("main").stash.remove(&format!("_<{}", Str::from_bytes(file)).into());
        }
    }

    /// Gives the line of each of the sub's stops a new number, from that of the stop and the one that it has.
    fn renumber_lines(&mut self, sub: &Sub, renumber: fn(u32, u32) -> u32) {
        for stop in Stop::all_in(sub) {
            let lines = self.existing_file_glob(&stop.site.file).map(|glob| glob.array());
            if let Some(lines) = lines.filter(|lines| lines.get(stop.line as usize).is_defined()) {
                let line = lines.cell(stop.line as usize);
                line.set(numbered(
                    line.get().plain_str(),
                    renumber(stop.number, line.get().plain_number().to_int() as u32),
                ));
            }
        }
    }

    /// Hears of each sub, block, file and `eval` string that has been compiled.
    #[inline]
    pub(crate) fn note_compiled(&mut self, sub: &Sub, unit: &Unit) {
        self.measure_sub(sub, unit);
        let mut waiting = Vec::from_iter(self.debugger.is_some().then_some(sub));
        while let Some(sub) = waiting.pop() {
            self.renumber_lines(sub, u32::max);
            waiting.extend(
                sub.nodes.iter().filter_map(|node| if let Kind::Closure(it) = &node.kind { Some(&**it) } else { None }),
            );
        }
    }

    /// Hears of code that will never run again, where no breakpoint can be set.
    pub(super) fn note_spent(&mut self, sub: &Sub) {
        if self.debugger.is_some() {
            self.renumber_lines(sub, |own, present| if own == present { 0 } else { present });
        }
    }
}
