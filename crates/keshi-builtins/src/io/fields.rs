//! `formline`: filling the fields of a picture. See perlform.
//!
//! Widths are in characters and offsets in bytes. A field reads no more of its value than it shows, so that wrapping a
//! long text takes linear time.

use super::picture::{self, Line, NumberField, Part, TextField};
use keshi_runtime::operands::Output;
use keshi_runtime::{Scalar, Str, Value, flag, sprintf};
use keshi_text::{CodePoint, is_space, utf8, walk};
use keshi_vm::{Arguments, Category, Result, Vm};

/// A scalar with none of these can be emptied for a moment, so that its string changes in place.
const GUARDED: u16 = flag::MAGIC | flag::READ_ONLY | flag::WATCHED;

/// Appends to `$^A`.
pub(super) fn formline(vm: &mut Vm, arguments: &[Value], repeat: Repeat) -> Result<Value> {
    let picture = match arguments.at(0) {
        Value::Str(picture) if !picture.is_utf8() => picture.clone(),
        other => vm.to_characters(other)?,
    };
    if picture.is_empty() && repeat == Repeat::Here {
        return Err(vm.error("Null picture in formline"));
    } else if picture.is_empty() {
        // This is how a format says that it has reached its end, and not a `return`.
        *vm.has_format_ended() = true;
        return Ok(Value::True);
    }
    let (accumulator, mut values) = (vm.format_accumulator(), arguments.rest(1).iter());
    for line in picture::lines(vm, &picture).iter() {
        if let ([Part::Literal(text)], false) = (&line.parts[..], line.has_newline || line.is_optional) {
            accumulate(vm, &accumulator, text.bytes(), text.is_utf8())?;
            continue;
        }
        let first = values.clone();
        loop {
            let mut filler = Filler {
                values: first.clone(),
                output: Output { bytes: vm.take_buffer(), utf8: picture.is_utf8() },
                has_taken_line: false,
                has_data: false,
                has_progressed: false,
            };
            let filled = filler.fill(vm, line, picture.is_utf8());
            if filler.has_data || !line.is_optional {
                accumulate(vm, &accumulator, &filler.output.bytes, filler.output.utf8)?;
            }
            values = filler.values;
            vm.recycle(filler.output.bytes);
            filled?;
            if repeat == Repeat::ByCaller {
                return Ok(filler.has_data.into());
            } else if !line.repeats || !filler.has_data {
                break;
            } else if !filler.has_progressed {
                return Err(vm.error("Runaway format"));
            }
        }
    }
    Ok(Value::True)
}

/// Who runs a line with `~~` again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeat {
    Here,
    /// The line runs once, and the result says whether to run it again.
    ByCaller,
}

fn accumulate(vm: &mut Vm, accumulator: &Scalar, line: &[u8], utf8: bool) -> Result<()> {
    if !vm.is_tainting()
        && accumulator
            .edit_text(|text| {
                text.push_text(line, utf8);
                Some(())
            })
            .is_some()
    {
        return Ok(());
    }
    let old = if accumulator.has(GUARDED) { vm.get_scalar(accumulator)? } else { accumulator.replace(Value::Undef) };
    let mut text = match old {
        Value::Str(text) => text,
        Value::Undef => Str::default(),
        other => vm.to_str(&other)?,
    };
    text.push_text(line, utf8);
    vm.set_scalar(accumulator, vm.taint_if_seen(text.into()))
}

#[inline(always)]
fn characters(vm: &mut Vm, slot: &Value) -> Result<Str> {
    match slot {
        Value::Cell(cell) if !cell.has(flag::MAGIC) => match cell.get() {
            Value::Str(text) => Ok(vm.as_characters(text)),
            other => vm.to_characters(&other),
        },
        _ => vm.to_characters(slot),
    }
}

/// Like `memchr`, whose start takes longer than searching the usual field does.
#[inline(always)]
fn find(wanted: u8, bytes: &[u8]) -> Option<usize> {
    if bytes.len() < 16 { bytes.iter().position(|&byte| byte == wanted) } else { memchr::memchr(wanted, bytes) }
}

/// A control character shows as a space.
#[inline(always)]
fn printable(byte: u8) -> u8 {
    if byte == 127 { b' ' } else { b' '.max(byte) }
}

impl TextField {
    fn padding_before(&self, length: usize) -> usize {
        match (self.alignment, self.width.saturating_sub(length)) {
            (b'>', spare) => spare,
            (b'|', spare) => spare / 2,
            _ => 0,
        }
    }
}

/// The state of one line of output.
struct Filler<'a> {
    values: std::slice::Iter<'a, Value>,
    output: Output,
    /// After a `^*`, perl no longer breaks at white space.
    has_taken_line: bool,
    /// Some field has had something to show.
    has_data: bool,
    /// Some field has shortened its variable, so that running the line again would differ.
    has_progressed: bool,
}

impl<'a> Filler<'a> {
    fn fill(&mut self, vm: &mut Vm, line: &Line, utf8: bool) -> Result<()> {
        let mut padding = 0;
        for part in &line.parts {
            self.output.fill(b' ', std::mem::take(&mut padding));
            match part {
                Part::Literal(text) => self.output.append(text.bytes(), utf8),
                Part::Text(field) => padding = self.text(vm, field)?,
                Part::Number(field) if line.repeats && !field.may_be_blank => {
                    return Err(vm.error("Repeated format line will never terminate (~~ and @#)"));
                }
                Part::Number(field) => self.number(vm, field)?,
                Part::Multiline { consumes } => self.multiline(vm, *consumes)?,
            }
        }
        if line.has_newline {
            let bytes = &mut self.output.bytes;
            bytes.truncate(bytes.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1));
            bytes.push(b'\n');
        }
        Ok(())
    }

    #[inline]
    fn next_slot(&mut self, vm: &mut Vm) -> Result<&'a Value> {
        match self.values.next() {
            Some(slot) => Ok(slot),
            None => vm.warn(Category::Syntax, "Not enough format arguments").map(|()| &Value::False),
        }
    }

    /// Takes the first `used` bytes off the variable that `text` came from.
    fn consume(&mut self, vm: &mut Vm, slot: &Value, mut text: Str, used: usize) -> Result<()> {
        self.has_progressed |= used > 0;
        let Value::Cell(cell) = slot else { return Ok(()) };
        let old = cell.get();
        if used == 0
            && matches!(&old, Value::Str(old) if old.same(&text))
            && !cell.has(flag::SLOW_WRITE)
            && !vm.is_tainting()
        {
            return Ok(());
        } else if let Value::Glob(glob) = &old
            && vm.find_glob(&glob.full_name()).as_ref() == Some(glob)
        {
            return Err(vm.read_only());
        } else if !cell.has(GUARDED) {
            cell.set(Value::Undef);
        }
        old.discard();
        if used == text.len() && !text.is_utf8() {
            text = vm.empty_string();
        } else if text.is_shared() && used > 0 {
            text = text.slice(used, text.len());
        } else if used > 0 {
            text.splice(0, used, b"");
        }
        vm.set_scalar(cell, vm.taint_if_seen(text.into()))
    }

    /// `@*` shows all of its value, and `^*` one line.
    fn multiline(&mut self, vm: &mut Vm, consumes: bool) -> Result<()> {
        let slot = self.next_slot(vm)?;
        let text = characters(vm, slot)?;
        self.has_data |= !text.is_empty();
        self.has_taken_line |= consumes;
        let used = consumes.then(|| memchr::memchr(b'\n', text.bytes())).flatten().map_or(text.len(), |at| at + 1);
        let shown = &text.bytes()[..used];
        self.output.append(shown.strip_suffix(b"\n").unwrap_or(shown), text.is_utf8());
        if consumes { self.consume(vm, slot, text, used) } else { Ok(()) }
    }

    fn number(&mut self, vm: &mut Vm, field: &NumberField) -> Result<()> {
        let value = self.next_slot(vm).and_then(|slot| vm.fetch(slot))?;
        if field.may_be_blank && !value.is_defined() {
            self.output.fill(b' ', field.width);
            return Ok(());
        }
        let (number, bytes) = (vm.to_float(&value)?, &mut self.output.bytes);
        self.has_data = true;
        if number.abs() >= field.limits[usize::from(number < 0.0)] {
            self.output.fill(b'#', field.width);
            return Ok(());
        }
        let start = bytes.len();
        if number.is_sign_negative() {
            bytes.push(b'-');
        }
        let digits_start = bytes.len();
        if number.is_nan() {
            bytes.extend_from_slice(b"nan");
        } else {
            sprintf::float::fixed(number.abs(), field.places.unwrap_or(0), bytes);
            if field.places == Some(0) {
                bytes.push(b'.');
            }
        }
        if let Some(&[point @ ..0x80]) = vm.decimal_point().as_ref().map(Str::bytes) {
            bytes[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = point);
        }
        bytes.truncate(start + field.width);
        let (at, filling) = if field.has_zeros && !number.is_nan() { (digits_start, b'0') } else { (start, b' ') };
        sprintf::insert(bytes, at, filling, start + field.width - bytes.len());
        Ok(())
    }

    /// Returns the padding that is owed, if anything follows on the line.
    fn text(&mut self, vm: &mut Vm, field: &TextField) -> Result<usize> {
        let slot = self.next_slot(vm)?;
        if !field.consumes && !field.has_dots && !self.output.utf8 {
            match slot.read() {
                Value::Int(number) => return Ok(self.plain_text(field, itoa::Buffer::new().format(number).as_bytes())),
                Value::Str(text) if !text.is_utf8() => return Ok(self.plain_text(field, text.bytes())),
                other => other.discard(),
            }
        }
        let text = characters(vm, slot)?;
        let (bytes, utf8) = (text.bytes(), text.is_utf8());
        let room = if utf8 { utf8::offset(bytes, field.width) } else { field.width.min(bytes.len()) };
        // A return ends a `^` field, even just past its width.
        let end =
            if field.consumes { find(b'\r', &bytes[..bytes.len().min(room + 1)]) } else { find(b'\n', &bytes[..room]) };
        let seen = end.unwrap_or(room);
        let needs_breaks = seen < bytes.len() && (field.consumes || field.has_dots);
        let breaks = if needs_breaks { Some(Breaks::new(vm, self.has_taken_line)) } else { None };
        let shown = match &breaks {
            Some(breaks) if field.consumes && end.is_none() => breaks.fitting_words(&text, room),
            _ => seen,
        };
        let is_blank = |&byte: &u8| byte.is_ascii_control() || field.consumes && byte == b' ';
        self.has_data |= !bytes[..seen].iter().all(is_blank);
        let length = if utf8 { utf8::count(&bytes[..shown]) } else { shown };
        let (spare, before) = (field.width.saturating_sub(length), field.padding_before(length));
        if utf8 {
            self.output.upgrade();
        }
        self.output.fill(b' ', before);
        let (start, mut owed) = (self.output.bytes.len(), spare - before);
        self.output.append(&bytes[..shown], utf8);
        self.output.bytes[start..].iter_mut().for_each(|byte| *byte = printable(*byte));
        let skips_spaces = breaks.is_some_and(|breaks| breaks.at_space);
        let used = shown + bytes[shown..].iter().take_while(|&&byte| skips_spaces && is_space(byte)).count();
        if field.has_dots && used < bytes.len() {
            self.output.fill(b' ', std::mem::take(&mut owed));
            self.end_with_dots();
        }
        if field.consumes {
            self.consume(vm, slot, text, used)?;
        }
        Ok(owed)
    }

    /// The same for the usual field, which only shows bytes.
    #[inline]
    fn plain_text(&mut self, field: &TextField, bytes: &[u8]) -> usize {
        let fitting = &bytes[..field.width.min(bytes.len())];
        let shown = &fitting[..find(b'\n', fitting).unwrap_or(fitting.len())];
        self.has_data = self.has_data || !shown.iter().all(u8::is_ascii_control);
        let before = field.padding_before(shown.len());
        self.output.fill(b' ', before);
        self.output.bytes.extend(shown.iter().map(|byte| printable(*byte)));
        field.width - shown.len() - before
    }

    /// They follow the last word if there is room, and otherwise replace the last three characters.
    fn end_with_dots(&mut self) {
        let Output { bytes, utf8 } = &mut self.output;
        if bytes.ends_with(b"   ") {
            let at = bytes.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1);
            bytes[at..at + 3].fill(b'.');
        } else {
            let back = |end: usize, _| if end == 0 { 0 } else { walk::previous_boundary(bytes, end, *utf8) };
            bytes.truncate((0..3).fold(bytes.len(), back));
            bytes.extend_from_slice(b"...");
        }
    }
}

/// Where a `^` field may end.
struct Breaks {
    /// `$:`
    characters: Str,
    /// A bit for each of those that is ASCII.
    ascii: u128,
    /// At any white space.
    at_space: bool,
}

impl Breaks {
    fn new(vm: &mut Vm, has_taken_line: bool) -> Breaks {
        let characters = vm.format_breaks();
        let ascii = characters.bytes().iter().filter(|byte| byte.is_ascii()).fold(0, |set, byte| set | 1u128 << byte);
        Breaks { at_space: !has_taken_line && ascii >> b' ' & 1 != 0, ascii, characters }
    }

    fn is_after(&self, code: CodePoint) -> bool {
        match u8::try_from(code) {
            Ok(0) => true,
            Ok(ascii @ ..0x80) => !is_space(ascii) && self.ascii >> ascii & 1 != 0,
            _ => self.characters.chars().any(|own| code == own.into()),
        }
    }

    /// How much a field shows of a text that is longer than the `room` it has.
    fn fitting_words(&self, text: &Str, room: usize) -> usize {
        let (bytes, utf8) = (text.bytes(), text.is_utf8());
        if self.at_space && is_space(bytes[room]) {
            return room;
        }
        let mut end = room;
        while end > 0 {
            let at = walk::previous_boundary(bytes, end, utf8);
            if self.at_space && is_space(bytes[at]) {
                return at;
            } else if self.is_after(walk::decode(bytes, at, utf8).0) {
                return end;
            }
            end = at;
        }
        room
    }
}
