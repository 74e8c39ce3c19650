//! `write`, which runs a handle's format with page breaks, and the `formline` that a format calls. See perlform.

use super::control::handle_or_selected;
use super::fields::{self, Repeat};
use super::output::end_output;
use keshi_ops::Builtin;
use keshi_runtime::io::{FormatName, Page};
use keshi_runtime::{Code, Glob, Io, Ptr, Str, Value};
use keshi_syntax::tree::Symbol;
use keshi_vm::io::{Direction, Target};
use keshi_vm::{Body, Category, Context, Result, Vm};

pub(crate) fn write(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(glob) = handle_or_selected(vm, arguments)?.glob else { return Ok(Value::False) };
    let io = vm.glob_io(&glob);
    let name = page(&io, |page| page.format_name.clone());
    let format = name.as_ref().map_or_else(|| glob.format(), |name| named_format(vm, &glob, name));
    let Some(format) = format else {
        let name = name.map_or_else(|| glob.name.to_string(), |name| name.written.clone());
        return Err(vm.error(format!("Undefined format \"{name}\" called")));
    };
    let selected = vm.select(glob.clone());
    let result = run(vm, &format).and_then(|has_ended| has_ended.then(|| paginate(vm, &glob, &io)).transpose());
    vm.select(selected);
    let (Some((text, lines)), target) = (result?, Target::of(glob)) else { return Ok(Value::Undef) };
    if !vm.check_access(&target, Builtin::Write, Direction::Output)? {
        vm.format_accumulator().set(text.into());
        return Ok(Value::False);
    }
    page(&io, |page| page.lines_left -= lines);
    if page(&io, |page| page.lines_left < 0) {
        vm.warn(Category::Io, "page overflow")?;
    }
    Ok((vm.write_text(&target, &text, "write")? && end_output(vm, &target)?).into())
}

pub(crate) fn formline(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    fields::formline(vm, arguments, Repeat::Here)
}

/// `formline` for a line with `~~`. Returns whether to run it again.
pub(crate) fn formline_repeat(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    fields::formline(vm, arguments, Repeat::ByCaller)
}

fn page<T>(io: &Io, work: impl FnOnce(&mut Page) -> T) -> T {
    work(&mut io.handle.borrow_mut().page)
}

fn find_format(vm: &mut Vm, handle: &Glob, name: &str) -> Option<Ptr<Code>> {
    [vm.qualify(name).into_owned(), format!("{}::{name}", handle.package)]
        .iter()
        .find_map(|name| vm.find_glob(name)?.format())
}

fn named_format(vm: &mut Vm, handle: &Glob, name: &FormatName) -> Option<Ptr<Code>> {
    vm.find_glob(&name.full).and_then(|glob| glob.format()).or_else(|| find_format(vm, handle, &name.written))
}

/// Fills `$^A`. False if the format left through `return`.
fn run(vm: &mut Vm, format: &Code) -> Result<bool> {
    let format = vm.bind_format(format)?;
    // A format sees the `@_` of the sub that writes it.
    let names_arguments = |symbol: &Symbol| &*symbol.name == "main::_";
    if Body::with(&format, |body| matches!(body, Body::Perl(it) if it.sub.symbols.iter().any(names_arguments))) {
        vm.real_arguments();
        vm.call_block(&format, Context::Void)?;
    } else {
        vm.call(&format, &[], Context::Void)?;
    }
    Ok(std::mem::take(vm.has_format_ended()))
}

/// Empties `$^A`, and returns what it held.
fn take_accumulated(vm: &mut Vm) -> Str {
    let accumulator = vm.format_accumulator();
    let text = accumulator.get().plain_str();
    // The next record is likely to need as much room.
    accumulator.replace(Str::with_byte_capacity(text.len().min(400) + 16).into());
    text
}

fn line_count(text: &Str) -> i64 {
    match text.bytes() {
        // Starting a search takes longer than counting in the usual record does.
        short if short.len() < 32 => short.iter().map(|byte| i64::from(*byte == b'\n')).sum(),
        long => memchr::memchr_iter(b'\n', long).count() as i64,
    }
}

fn top_format(vm: &mut Vm, glob: &Glob, io: &Io) -> Result<Option<Ptr<Code>>> {
    let Some(name) = page(io, |page| page.top_name.clone()) else {
        return Ok(find_format(vm, glob, &format!("{}_TOP", glob.name)).or_else(|| find_format(vm, glob, "top")));
    };
    match named_format(vm, glob, &name) {
        None if name.written != format!("{}_TOP", glob.name) => {
            Err(vm.error(format!("Undefined top format \"{}\" called", name.written)))
        }
        format => Ok(format),
    }
}

/// Begins pages until what is left of the record fits, and returns that with its number of lines.
fn paginate(vm: &mut Vm, glob: &Ptr<Glob>, io: &Io) -> Result<(Str, i64)> {
    let (target, mut text) = (Target::of(glob.clone()), take_accumulated(vm));
    let (mut is_fresh_page, mut lines) = (false, line_count(&text));
    while page(io, |page| page.lines_left) < lines && target.with_stream(|stream| stream.access().write) == Some(true) {
        let Some(top) = top_format(vm, glob, io)? else {
            page(io, |page| page.lines_left = page.length);
            break;
        };
        // A record that is longer than a page is split.
        if is_fresh_page {
            let Some(last) = usize::try_from(page(io, |page| page.lines_left) - 1).ok() else { break };
            let end = memchr::memchr_iter(b'\n', text.bytes()).nth(last).map_or(text.len(), |at| at + 1);
            let part = text.slice(0, end);
            vm.write_text(&target, &part, "write")?;
            lines -= line_count(&part);
            text.splice(0, end, b"");
        }
        if page(io, |page| page.number > 0 && page.lines_left >= 0) {
            let feed = vm.glob("\x0c").scalar().get().plain_str();
            vm.write_text(&target, &feed, "write")?;
        }
        page(io, |page| (page.number, page.lines_left) = (page.number + 1, page.length));
        run(vm, &top)?;
        let heading = take_accumulated(vm);
        page(io, |page| page.lines_left -= line_count(&heading));
        vm.write_text(&target, &heading, "write")?;
        is_fresh_page = true;
    }
    Ok((text, lines))
}
