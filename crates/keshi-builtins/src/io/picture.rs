//! `formline`: filling the fields of a picture. See perlform.
//!
//! Text is handled as code points, so that widths are in characters whatever the encodings.

use super::format::Progress;
use keshi_runtime::{Str, Value, flag, sprintf};
use keshi_syntax::pragmas::hint;
use keshi_vm::{Arguments, Category, Result, Vm};

const NEWLINE: u32 = b'\n' as u32;
const SPACE: u32 = b' ' as u32;
const RETURN: u32 = b'\r' as u32;

/// Appends to `$^A`.
pub(super) fn formline(vm: &mut Vm, arguments: &[Value], repeat: Repeat) -> Result<Value> {
    let source = characters(vm, arguments.at(0))?;
    let picture: Vec<u32> = source.chars().collect();
    if picture.is_empty() && repeat == Repeat::Here {
        return Err(vm.error("Null picture in formline"));
    } else if picture.is_empty() {
        // This is how a format says that it has reached its end, and not a `return`.
        vm.extension::<Progress>().has_ended = true;
    }
    let accumulator = vm.glob("\x01").scalar();
    let mut values = arguments.rest(1).iter();
    for picture in picture.split_inclusive(|&code| code == NEWLINE) {
        let tilde = b'~' as u32;
        let repeats = picture.windows(2).any(|pair| pair == [tilde; 2]);
        let first = values.clone();
        loop {
            let mut line = Line {
                values: first.clone(),
                output: Vec::new(),
                utf8: source.is_utf8(),
                has_taken_line: false,
                is_value_utf8: false,
                has_data: false,
                has_progressed: false,
            };
            let filled = line.fill(vm, picture, repeats);
            values = line.values;
            if line.has_data || !picture.contains(&tilde) {
                let text = vm.get_scalar(&accumulator)?;
                let mut text = if text.is_defined() { vm.to_str(&{ text })? } else { Str::default() };
                if !accumulator.has(flag::SLOW_WRITE) {
                    accumulator.set(Value::Undef);
                }
                text.push(&to_str(&line.output, line.utf8));
                vm.set_scalar(&accumulator, vm.taint_if_seen(text.into()))?;
            }
            filled?;
            if repeat == Repeat::ByCaller {
                return Ok(line.has_data.into());
            } else if !repeats || !line.has_data {
                break;
            } else if !line.has_progressed {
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

/// The state of one line of output.
struct Line<'a> {
    values: std::slice::Iter<'a, Value>,
    output: Vec<u32>,
    utf8: bool,
    /// After a `^*`, perl no longer breaks at white space.
    has_taken_line: bool,
    /// The form of the value that was read last.
    is_value_utf8: bool,
    /// Some field has had something to show.
    has_data: bool,
    /// Some field has shortened its variable, so that running the line again would differ.
    has_progressed: bool,
}

impl<'a> Line<'a> {
    fn fill(&mut self, vm: &mut Vm, picture: &[u32], repeats: bool) -> Result<()> {
        let mut shape: Vec<u8> = picture.iter().map(|&code| code.min(255) as u8).collect();
        let has_newline = shape.pop_if(|byte| *byte == b'\n').is_some();
        while shape.pop_if(|byte| b" \t~".contains(byte)).is_some() {}
        let run = |from: usize, byte: u8| shape[from..].iter().take_while(|&&next| next == byte).count();
        let (mut at, mut padding) = (0, 0);
        while at < shape.len() {
            self.output.extend(std::iter::repeat_n(SPACE, std::mem::take(&mut padding)));
            let (start, consumes) = (at, shape[at] == b'^');
            at += 1;
            match (shape[start], &shape[at..]) {
                (b'@' | b'^', [b'*', ..]) => {
                    at += 1;
                    self.multiline(vm, consumes)?;
                }
                (b'@' | b'^', [b'#', ..] | [b'.' | b'0', b'#', ..]) => {
                    if repeats && !consumes {
                        return Err(vm.error("Repeated format line will never terminate (~~ and @#)"));
                    }
                    let has_zeros = shape[at] == b'0';
                    at += has_zeros as usize;
                    at += run(at, b'#');
                    let places = (shape.get(at) == Some(&b'.')).then(|| run(at + 1, b'#'));
                    at += places.map_or(0, |places| places + 1);
                    self.number(vm, at - start, places, has_zeros, consumes)?;
                }
                (b'@' | b'^', rest) => {
                    let alignment = rest.first().copied().filter(|byte| b"<>|".contains(byte)).unwrap_or(b'<');
                    at += run(at, alignment);
                    let has_dots = shape[at..].starts_with(b"...");
                    at += 3 * has_dots as usize;
                    padding = self.text(vm, at - start, alignment, consumes, has_dots)?;
                }
                (b'~', _) => self.output.push(SPACE),
                _ => self.output.push(picture[start]),
            }
        }
        if has_newline {
            while self.output.pop_if(|code| *code == SPACE).is_some() {}
            self.output.push(NEWLINE);
        }
        Ok(())
    }

    fn next_slot(&mut self, vm: &mut Vm) -> Result<Option<&'a Value>> {
        if self.values.len() == 0 {
            vm.warn(Category::Syntax, "Not enough format arguments")?;
        }
        Ok(self.values.next())
    }

    fn next_text(&mut self, vm: &mut Vm) -> Result<(Option<&'a Value>, Vec<u32>)> {
        let slot = self.next_slot(vm)?;
        let text = characters(vm, slot.unwrap_or(&Value::False))?;
        self.utf8 |= text.is_utf8();
        self.is_value_utf8 = text.is_utf8();
        Ok((slot, text.chars().collect()))
    }

    fn consume(&mut self, vm: &mut Vm, slot: Option<&Value>, text: &[u32], used: usize) -> Result<()> {
        self.has_progressed |= used > 0;
        let rest = vm.taint_if_seen(to_str(&text[used..], self.is_value_utf8).into());
        match slot {
            Some(Value::Cell(cell))
                if let Value::Glob(glob) = cell.get()
                    && vm.find_glob(&glob.full_name()).as_ref() == Some(&glob) =>
            {
                Err(vm.read_only())
            }
            Some(Value::Cell(cell)) => vm.set_scalar(cell, rest),
            _ => Ok(()),
        }
    }

    /// `@*` shows all of its value, and `^*` one line.
    fn multiline(&mut self, vm: &mut Vm, consumes: bool) -> Result<()> {
        let (slot, text) = self.next_text(vm)?;
        self.has_data |= !text.is_empty();
        self.has_taken_line |= consumes;
        let used = text.iter().position(|&code| code == NEWLINE && consumes).map_or(text.len(), |at| at + 1);
        self.output.extend(text[..used].strip_suffix(&[NEWLINE]).unwrap_or(&text[..used]));
        if consumes { self.consume(vm, slot, &text, used) } else { Ok(()) }
    }

    fn number(
        &mut self,
        vm: &mut Vm,
        width: usize,
        places: Option<usize>,
        has_zeros: bool,
        may_be_blank: bool,
    ) -> Result<()> {
        let value = self.next_slot(vm).and_then(|slot| vm.fetch(slot.unwrap_or(&Value::False)))?;
        let mut digits = Vec::new();
        if value.is_defined() || !may_be_blank {
            let number = vm.to_float(&value)?;
            self.has_data = true;
            let whole = width - places.map_or(0, |places| places + 1) - usize::from(number < 0.0);
            let largest = 10f64.powi(whole as i32) - 0.5 / 10f64.powi(places.unwrap_or(0) as i32);
            if number.is_nan() {
                digits.extend(if number.is_sign_negative() { &b"-nan"[..] } else { b"nan" });
            } else if number.abs() >= largest {
                digits = vec![b'#'; width];
            } else {
                sprintf::float::fixed(number.abs(), places.unwrap_or(0), &mut digits);
                digits.extend((places == Some(0)).then_some(b'.'));
                if let Some(&[point]) = vm.decimal_point().as_ref().map(Str::bytes) {
                    digits.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = point);
                }
                let sign = &b"-"[..number.is_sign_negative() as usize];
                let zeros = if has_zeros { width.saturating_sub(digits.len() + sign.len()) } else { 0 };
                digits = [sign, &vec![b'0'; zeros], &digits].concat();
            }
            digits.truncate(width);
        }
        self.output.extend(std::iter::repeat_n(SPACE, width - digits.len()).chain(digits.into_iter().map(u32::from)));
        Ok(())
    }

    /// Returns the padding that is owed, if anything follows on the line.
    fn text(&mut self, vm: &mut Vm, width: usize, alignment: u8, consumes: bool, has_dots: bool) -> Result<usize> {
        let (slot, text) = self.next_text(vm)?;
        let mut breaks: Vec<u32> = vm.glob(":").scalar().get().plain_str().chars().collect();
        breaks.retain(|&code| code != SPACE || !self.has_taken_line);
        let breaks_at_space = breaks.contains(&SPACE);
        let (shown, seen) = if consumes {
            fitting_words(&text, width, &breaks)
        } else {
            let shown = text.iter().take(width).take_while(|&&code| code != NEWLINE).count();
            (shown, shown)
        };
        self.has_data |= text[..seen].iter().any(|&code| !(is_control(code) || consumes && code == SPACE));
        let before = match alignment {
            b'>' => width - shown,
            b'|' => (width - shown) / 2,
            _ => 0,
        };
        let (start, mut owed) = (self.output.len(), width - shown - before);
        self.output.resize(start + before, SPACE);
        self.output.extend(text[..shown].iter().map(|&code| if is_control(code) { SPACE } else { code }));
        let used = shown + text[shown..].iter().take_while(|&&code| breaks_at_space && is_space(code)).count();
        if has_dots && used < text.len() {
            self.output.resize(start + width, SPACE);
            let mut at = self.output.len() - 3;
            if self.output[at..] == [SPACE; 3] {
                at -= self.output[..at].iter().rev().take_while(|&&code| is_space(code)).count();
            }
            self.output[at..at + 3].fill(b'.'.into());
            owed = 0;
        }
        if consumes {
            self.consume(vm, slot, &text, used)?;
        }
        Ok(owed)
    }
}

/// Such a character shows as a space.
fn is_control(code: u32) -> bool {
    code < SPACE || code == 127
}

fn is_space(code: u32) -> bool {
    matches!(code, 9..=13 | SPACE)
}

fn to_str(codes: &[u32], utf8: bool) -> Str {
    let mut text = Str::with_capacity(codes.len(), utf8);
    codes.iter().for_each(|&code| text.push_char(code));
    text
}

fn characters(vm: &mut Vm, value: &Value) -> Result<Str> {
    let mut text = vm.to_str(value)?;
    if text.is_utf8() && vm.has_hint(hint::BYTES) {
        text.set_utf8(false);
    }
    Ok(text)
}

/// How much of the text a `^` field shows, and how much it looks at to decide that.
fn fitting_words(text: &[u32], width: usize, breaks: &[u32]) -> (usize, usize) {
    let mut end = None;
    for (at, &code) in text.iter().enumerate() {
        if code == RETURN {
            return (at, at);
        } else if is_space(code) && breaks.contains(&SPACE) {
            end = Some(at);
        } else if at < width && !is_space(code) && (code == 0 || breaks.contains(&code)) {
            end = Some(at + 1);
        }
        if at == width {
            return (end.unwrap_or(at), at);
        }
    }
    (text.len(), text.len())
}
