//! `formline`: filling the fields of a picture. See perlform.
//!
//! Text is handled as code points, so that widths are in characters whatever the encodings.

use crate::{Arguments, Category, Result, Vm};
use keshi_runtime::{Str, Value, sprintf};

const NEWLINE: u32 = b'\n' as u32;
const SPACE: u32 = b' ' as u32;

fn is_space(code: u32) -> bool {
    matches!(code, 9..=13 | SPACE)
}

fn to_str(codes: &[u32], utf8: bool) -> Str {
    let mut text = Str::with_capacity(codes.len(), utf8);
    codes.iter().for_each(|&code| text.push_char(code));
    text
}

/// The state of one line of output.
struct Line<'a> {
    values: std::slice::Iter<'a, Value>,
    output: Vec<u32>,
    utf8: bool,
    /// Some field has had something to show.
    has_data: bool,
    /// Some field has shortened its variable, so that running the line again would differ.
    has_progressed: bool,
}

/// Appends to `$^A`. With `returns_repeat`, a `~~` line runs once, and the result says whether to run it again.
pub(super) fn formline(vm: &mut Vm, arguments: &[Value], returns_repeat: bool) -> Result<Value> {
    let source = vm.to_str(arguments.at(0))?;
    let picture: Vec<u32> = source.chars().collect();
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
                has_data: false,
                has_progressed: false,
            };
            line.fill(vm, picture, repeats)?;
            values = line.values;
            if line.has_data || !picture.contains(&tilde) {
                let mut text = vm.get_scalar(&accumulator)?.plain_str();
                if !accumulator.has(keshi_runtime::flag::SLOW_WRITE) {
                    accumulator.set(Value::Undef);
                }
                text.push(&to_str(&line.output, line.utf8));
                vm.set_scalar(&accumulator, text.into())?;
            }
            if returns_repeat {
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

impl Line<'_> {
    fn fill(&mut self, vm: &mut Vm, picture: &[u32], repeats: bool) -> Result<()> {
        let shape: Vec<u8> = picture.iter().map(|&code| code.min(255) as u8).collect();
        let run = |from: usize, byte: u8| shape[from..].iter().take_while(|&&next| next == byte).count();
        let mut at = 0;
        while at < shape.len() {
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
                    self.text(vm, at - start, alignment, consumes, has_dots)?;
                    at += 3 * has_dots as usize;
                }
                (b'~', _) => self.output.push(SPACE),
                (b'\n', _) => {
                    while self.output.pop_if(|code| matches!(*code, SPACE | 9)).is_some() {}
                    self.output.push(NEWLINE);
                }
                _ => self.output.push(picture[start]),
            }
        }
        Ok(())
    }

    fn next_slot(&mut self, vm: &mut Vm) -> Result<Value> {
        match self.values.next() {
            Some(value) => Ok(value.clone()),
            None => vm.warn(Category::Syntax, "Not enough format arguments").map(|()| Value::False),
        }
    }

    fn next_text(&mut self, vm: &mut Vm) -> Result<(Value, Vec<u32>)> {
        let slot = self.next_slot(vm)?;
        let text = vm.to_str(&slot)?;
        self.utf8 |= text.is_utf8();
        Ok((slot, text.chars().collect()))
    }

    fn consume(&mut self, vm: &mut Vm, slot: &Value, text: &[u32], used: usize) -> Result<()> {
        self.has_progressed |= used > 0;
        if used > 0 { vm.assign(slot, to_str(&text[used..], false).into()) } else { Ok(()) }
    }

    /// `@*` shows all of its value, and `^*` one line.
    fn multiline(&mut self, vm: &mut Vm, consumes: bool) -> Result<()> {
        let (slot, text) = self.next_text(vm)?;
        self.has_data |= !text.is_empty();
        let used = text.iter().position(|&code| code == NEWLINE && consumes).map_or(text.len(), |at| at + 1);
        self.output.extend(text[..used].strip_suffix(&[NEWLINE]).unwrap_or(&text[..used]));
        if consumes { self.consume(vm, &slot, &text, used) } else { Ok(()) }
    }

    fn number(
        &mut self,
        vm: &mut Vm,
        width: usize,
        places: Option<usize>,
        has_zeros: bool,
        may_be_blank: bool,
    ) -> Result<()> {
        let value = self.next_slot(vm).and_then(|slot| vm.fetch(&slot))?;
        let mut digits = Vec::new();
        if value.is_defined() || !may_be_blank {
            let number = vm.to_float(&value)?;
            self.has_data = true;
            sprintf::float::fixed(number.abs().min(f64::MAX), places.unwrap_or(0), &mut digits);
            digits.extend((places == Some(0)).then_some(b'.'));
            let sign = &b"-"[..number.is_sign_negative() as usize];
            let zeros = if has_zeros { width.saturating_sub(digits.len() + sign.len()) } else { 0 };
            digits = [sign, &vec![b'0'; zeros], &digits].concat();
            if digits.len() > width {
                digits = vec![b'#'; width];
            }
        }
        self.output.extend(std::iter::repeat_n(SPACE, width - digits.len()).chain(digits.into_iter().map(u32::from)));
        Ok(())
    }

    fn text(&mut self, vm: &mut Vm, width: usize, alignment: u8, consumes: bool, has_dots: bool) -> Result<()> {
        let (slot, text) = self.next_text(vm)?;
        let line_end = text.iter().position(|&code| code == NEWLINE || code == 13).unwrap_or(text.len());
        let (mut shown, mut used) = (line_end.min(width), line_end.min(width));
        if consumes {
            let breaks: Vec<u32> = vm.glob(":").scalar().get().plain_str().chars().collect();
            let breaks_at_space = breaks.contains(&SPACE);
            let can_end = |&end: &usize| {
                if breaks_at_space && is_space(text[end]) {
                    true
                } else {
                    end > 0 && !is_space(text[end - 1]) && breaks.contains(&text[end - 1])
                }
            };
            if line_end > width {
                shown = (0..=width).rfind(can_end).unwrap_or(width);
            }
            used = match shown == line_end && text.get(shown) == Some(&13) {
                true => shown + 1,
                false if breaks_at_space => shown + text[shown..].iter().take_while(|&&code| is_space(code)).count(),
                false => shown + (text.get(shown) == Some(&NEWLINE)) as usize,
            };
            self.consume(vm, &slot, &text, used)?;
        }
        self.has_data |= text[..shown].iter().any(|&code| code > SPACE);
        let before = match alignment {
            b'>' => width - shown,
            b'|' => (width - shown) / 2,
            _ => 0,
        };
        let start = self.output.len();
        self.output.resize(start + before, SPACE);
        self.output.extend(text[..shown].iter().map(|&code| if code < SPACE || code == 127 { SPACE } else { code }));
        if has_dots && text[used..].iter().any(|&code| !is_space(code)) {
            while self.output.len() > start && self.output.pop_if(|code| *code == SPACE).is_some() {}
            self.output.extend([b'.' as u32; 3]);
        }
        self.output.resize(start + width + 3 * has_dots as usize, SPACE);
        Ok(())
    }
}
