//! Writing Storable's format.

use super::{Activity, Audience, MAJOR, PLATFORM, WRITTEN_MINOR, hook, key, mark, setting};
use keshi_runtime::HashMap;
use keshi_runtime::{Array, Detail, Hash, Number, Package, Ptr, Str, Value, flag};
use keshi_vm::{Context, Result, Vm};
use std::rc::Rc;

struct Writer<'a> {
    vm: &'a mut Vm,
    output: Vec<u8>,
    is_network: bool,
    is_cloning: bool,
    is_canonical: bool,
    /// The perl that an older library belongs to could not read the marks of booleans.
    marks_booleans: bool,
    /// The number of each thing that might be met again, by address. The reference keeps the address in use.
    seen: HashMap<usize, (u32, Value)>,
    count: u32,
    classes: HashMap<*const Package, usize>,

    /// The classes whose `STORABLE_freeze` has declined, and is not asked again.
    unhooked: Vec<Rc<Package>>,
    depth: i64,
    /// The deepest that anything, and that a hash, may lie.
    limits: [i64; 2],
}

/// How a scalar holds its target, if it is a reference.
#[derive(Clone, Copy, PartialEq)]
enum Strength {
    Strong,
    Weak,
}

pub(super) fn freeze(vm: &mut Vm, root: &Value, audience: Audience) -> Result<Vec<u8>> {
    let (is_network, is_cloning) = (audience == Audience::Network, audience == Audience::Clone);
    if !root.is_reference() {
        return Err(vm.error("Not a reference"));
    }
    let output =
        [&[MAJOR << 1 | is_network as u8, WRITTEN_MINOR][..], if is_network { &[][..] } else { PLATFORM }].concat();
    let is_canonical = !is_cloning && setting(vm, "canonical").plain_truth();
    let limits = ["recursion_limit", "recursion_limit_hash"].map(|name| match setting(vm, name) {
        Value::Undef => -1,
        limit => limit.plain_number().clamped(),
    });
    let marks_booleans = setting(vm, "VERSION").plain_number().to_float() >= 3.27;
    Activity { is_storing: true, is_retrieving: false, is_network }.during(vm, |vm| {
        let (seen, classes, unhooked) = Default::default();
        let mut writer = Writer {
            vm,
            output,
            is_network,
            is_cloning,
            is_canonical,
            marks_booleans,
            seen,
            count: 0,
            classes,
            unhooked,
            depth: 0,
            limits,
        };
        writer.root(root).map(|()| writer.output)
    })
}

impl Writer<'_> {
    fn length(&mut self, length: usize) {
        self.output.extend(if self.is_network { (length as u32).to_be_bytes() } else { (length as u32).to_ne_bytes() });
    }

    /// Writes one of two marks, and the bytes after a length of the matching size.
    fn bytes(&mut self, [short, long]: [u8; 2], bytes: &[u8]) {
        match u8::try_from(bytes.len()) {
            Ok(length) => self.output.extend([short, length]),
            Err(_) => {
                self.output.push(long);
                self.length(bytes.len());
            }
        }
        self.output.extend_from_slice(bytes);
    }

    fn string(&mut self, text: &Str) {
        self.bytes(
            if text.is_utf8() { [mark::UTF8, mark::LONG_UTF8] } else { [mark::STRING, mark::LONG_STRING] },
            text.bytes(),
        );
    }

    /// An element of a container, which has an identity only if it is a cell.
    fn slot(&mut self, slot: Value) -> Result<()> {
        if let Value::Cell(cell) = slot {
            return self.thing(&Value::ScalarRef(cell));
        }
        self.count += 1;
        self.scalar(&slot, Strength::Strong)
    }

    /// Goes one level down. Without a limit, levels are not counted.
    fn nested(&mut self, limit: i64, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let step = (limit != -1) as i64;
        self.depth += step;
        let result = self.check_nesting(limit).and_then(|()| work(self));
        self.depth -= step;
        result
    }

    fn check_nesting(&mut self, limit: i64) -> Result<()> {
        match limit != -1 && self.depth > limit {
            true => Err(self.vm.error("Max. recursion depth with nested structures exceeded")),
            false => Ok(()),
        }
    }

    /// A thing that no stored reference leads to, and which therefore counts its own level.
    fn root(&mut self, reference: &Value) -> Result<()> {
        let limit = match reference {
            Value::ArrayRef(_) => self.limits[0],
            Value::HashRef(_) => self.limits[1],
            _ => -1,
        };
        self.nested(limit, |writer| writer.thing(reference))
    }

    /// The mark of the interpreter's own undef, true or false, if that is what this refers to.
    fn immortal_mark(&mut self, reference: &Value) -> Option<u8> {
        let Value::ScalarRef(cell) = reference else { return None };
        let value = cell.has(flag::READ_ONLY).then(|| cell.get())?;
        self.vm.immortal(&value).filter(|it| it.address() == cell.address())?;
        Some(if value.is_defined() { [mark::NO, mark::YES][value.plain_truth() as usize] } else { mark::NOTHING })
    }

    fn thing(&mut self, reference: &Value) -> Result<()> {
        self.vm.check_depth()?;
        let Some(object) = reference.referent() else { return Ok(()) };
        let immortal = self.immortal_mark(reference);
        if let Some((number, _)) = self.seen.get(&object.address()).filter(|_| immortal != Some(mark::NOTHING)) {
            self.output.push(mark::SEEN);
            self.output.extend(number.to_be_bytes());
            return Ok(());
        }
        self.seen.entry(object.address()).or_insert((self.count, reference.clone()));
        self.count += 1;
        if let Some(mark) = immortal {
            self.output.push(mark);
            return Ok(());
        }
        if let Some(class) = object.class() {
            if self.through_hook(reference, &class)? {
                return Ok(());
            }
            let (is_known, number) = self.class_number(&class);
            self.output.push(if is_known { mark::BLESSED_AGAIN } else { mark::BLESSED });
            self.output.push(if number < 128 { number as u8 } else { 0x80 });
            if number >= 128 {
                self.length(number);
            }
            self.output.extend_from_slice(if is_known { b"" } else { class.name.bytes() });
        }
        match (reference, self.tied_object(reference)) {
            (Value::ArrayRef(_), Some(tie)) => self.tied(mark::TIED_ARRAY, tie),
            (Value::HashRef(_), Some(tie)) => self.tied(mark::TIED_HASH, tie),
            (Value::ScalarRef(_), Some(tie)) => self.tied(mark::TIED_SCALAR, tie),
            (Value::ArrayRef(array), _) if !array.has(flag::INSTANCE) => self.array(array),
            (Value::HashRef(hash), _) => self.hash(hash),
            (Value::ScalarRef(_), _) if reference.reference_type() == Some("REGEXP") => self.pattern(reference),
            (Value::ScalarRef(scalar), _)
                if let Some((container, key)) = self.vm.tied_element(scalar)
                    && let Some(tie) = self.tied_object(&container) =>
            {
                if let Value::ArrayRef(_) = container {
                    self.tied(mark::TIED_INDEX, tie).map(|()| self.length(key.plain_number().clamped() as usize))
                } else {
                    self.tied(mark::TIED_KEY, tie).and_then(|()| self.slot(key))
                }
            }
            (Value::ScalarRef(scalar), _) => {
                let strength = if scalar.has(flag::WEAK) { Strength::Weak } else { Strength::Strong };
                self.vm.get_scalar(scalar).and_then(|value| self.scalar(&value, strength))
            }
            (Value::CodeRef(_), _) if setting(self.vm, "Deparse").plain_truth() => self.code(reference),
            _ => self.unstorable(reference),
        }
    }

    /// Whether the class has been written, and then its number, or else the length of its name.
    fn class_number(&mut self, class: &Rc<Package>) -> (bool, usize) {
        let next = self.classes.len();
        match *self.classes.entry(Rc::as_ptr(class)).or_insert(next) {
            number if number < next => (true, number),
            _ => (false, class.name.len()),
        }
    }

    fn tied_object(&self, variable: &Value) -> Option<Value> {
        Some(self.vm.tie_of(variable.referent()?)?.object()).filter(Value::is_defined)
    }
    fn tied(&mut self, mark: u8, object: Value) -> Result<()> {
        self.output.push(mark);
        self.slot(object)
    }

    fn unstorable(&mut self, reference: &Value) -> Result<()> {
        let kind = reference.reference_type().unwrap_or_default();
        if !setting(self.vm, "forgive_me").plain_truth() {
            return Err(self.vm.error(format!("Can't store {kind} items")));
        }
        let name = format!("{kind}({:#x})", reference.referent().map_or(0, |object| object.address()));
        self.string(&format!("You lost {name}").into());
        let message = format!("Can't store item {name}{}", self.vm.location());
        self.vm.emit_warning(message.into())
    }

    fn scalar(&mut self, value: &Value, strength: Strength) -> Result<()> {
        match value {
            Value::Hole => self.output.push(mark::NOTHING),
            Value::Undef => self.output.push(mark::UNDEFINED),
            Value::True if self.marks_booleans => self.output.push(mark::TRUE),
            Value::False if self.marks_booleans => self.output.push(mark::FALSE),
            Value::Int(number) | Value::Floated(number) | Value::Stringified(number) => self.integer(*number),
            Value::Float(number) => match Number::from_whole(*number) {
                Number::Int(whole) if whole.unsigned_abs() < 1 << 53 => self.integer(whole),
                _ if self.is_network => self.string(&value.plain_str()),
                _ => self.output.extend([mark::FLOAT].into_iter().chain(number.to_ne_bytes())),
            },
            Value::Glob(glob) => return self.unstorable(&Value::GlobRef(glob.clone())),
            Value::Rich(rich) if let Detail::Version(written) = &rich.detail => {
                self.bytes([mark::VERSION, mark::LONG_VERSION], written.bytes());
                self.string(&rich.text());
            }
            _ if value.is_reference() => {
                let marks = if strength == Strength::Weak {
                    [mark::WEAK, mark::WEAK_OVERLOADED]
                } else {
                    [mark::REFERENCE, mark::OVERLOADED]
                };
                self.output.push(marks[self.vm.is_overloaded(value) as usize]);
                return self.nested(self.limits[0], |writer| writer.thing(value));
            }
            Value::Rich(_) if value.is_marked() => {
                return self.vm.to_str(value).and_then(|_| self.scalar(&value.untainted(), Strength::Strong));
            }
            _ => self.string(&value.plain_str()),
        }
        Ok(())
    }

    fn integer(&mut self, number: i64) {
        match (i8::try_from(number), i32::try_from(number)) {
            (Ok(small), _) => self.output.extend([mark::BYTE, small as u8 ^ 0x80]),
            _ if !self.is_network => self.output.extend([mark::INTEGER].into_iter().chain(number.to_ne_bytes())),
            (_, Ok(word)) => self.output.extend([mark::NETWORK_INTEGER].into_iter().chain(word.to_be_bytes())),
            _ => self.string(&number.to_string().into()),
        }
    }

    fn array(&mut self, array: &Array) -> Result<()> {
        let length = self.vm.array_len(array)?;
        self.output.push(mark::ARRAY);
        self.length(length);
        (0..length).try_for_each(|index| {
            let slot =
                if array.has(flag::MAGIC) { self.vm.array_fetch(array, index as i64)? } else { array.slot(index) };
            self.slot(slot)
        })
    }

    fn hash(&mut self, hash: &Ptr<Hash>) -> Result<()> {
        self.check_nesting(self.limits[1])?;
        let is_locked = hash.has(flag::READ_ONLY);
        let mut entries = if hash.has(flag::MAGIC) { self.vm.hash_entries(hash)? } else { hash.iter().collect() };
        if is_locked {
            entries.extend(crate::hash_util::hidden_keys(hash).into_iter().map(|key| (key, Value::Hole)));
        }
        if self.is_canonical {
            entries.sort_by(|left, right| left.0.cmp(&right.0));
        }
        let has_flags = is_locked || hash.has_lost_wide_key() || entries.iter().any(|entry| entry.0.is_utf8());
        self.output.extend_from_slice(
            &[[mark::HASH, 0], [mark::FLAGGED_HASH, is_locked as u8]][has_flags as usize][..1 + has_flags as usize],
        );
        self.length(entries.len());
        for (mut name, slot) in entries {
            let mut flags = match &slot {
                Value::Hole => key::PLACEHOLDER | key::LOCKED,
                Value::Cell(cell) if is_locked && cell.has(flag::READ_ONLY) => key::LOCKED,
                _ => 0,
            };
            if name.is_utf8() {
                flags |= if name.downgrade() { key::WAS_UTF8 } else { key::UTF8 };
            }
            self.slot(slot)?;
            self.output.extend(has_flags.then_some(flags));
            self.length(name.len());
            self.output.extend_from_slice(name.bytes());
        }
        Ok(())
    }

    fn pattern(&mut self, pattern: &Value) -> Result<()> {
        let [source, flags] = crate::pattern_parts(self.vm, pattern)?;
        self.output.push(mark::PATTERN);
        self.bytes([0, 1], source.bytes());
        self.output.push(flags.len() as u8);
        self.output.extend_from_slice(flags.bytes());
        Ok(())
    }

    fn code(&mut self, code: &Value) -> Result<()> {
        self.vm.require_file("B/Deparse.pm".into())?;
        let deparser = self.vm.call_method("new", &["B::Deparse".into()], Context::Scalar)?;
        let text = self.vm.call_method("coderef2text", &[deparser, code.clone()], Context::Scalar)?;
        if matches!(text.plain_str().bytes(), [] | [.., b';']) {
            return Err(self.vm.error(
                "The result of B::Deparse::coderef2text was empty - maybe you're trying to serialize an XS function?\n",
            ));
        }
        self.output.push(mark::CODE);
        self.slot(text)
    }

    /// False if the class has no `STORABLE_freeze`, or that declines.
    fn through_hook(&mut self, reference: &Value, class: &Rc<Package>) -> Result<bool> {
        let Some(method) = self.vm.find_method(class, "STORABLE_freeze")? else { return Ok(false) };
        if self.unhooked.iter().any(|other| Rc::ptr_eq(other, class)) {
            return Ok(false);
        }
        let kind = match reference {
            Value::ScalarRef(_) => 0,
            Value::ArrayRef(_) => 1,
            Value::HashRef(_) => 2,
            _ => {
                let object = format!("({}) of class '{}'", reference.reference_type().unwrap_or_default(), class.name);
                return Err(self
                    .vm
                    .error(format!("Unexpected object type {object} in store_hook() calling {}", method.full_name())));
            }
        };
        let results = self.vm.call_list(&method, &[reference.clone(), self.is_cloning.into()])?;
        let Some((data, extras)) = results.split_first() else {
            if self.classes.contains_key(&Rc::as_ptr(class)) {
                let activity = if self.is_cloning { "cloning" } else { "storing" };
                return Err(self.vm.error(format!("Too late to ignore hooks for {activity} class \"{}\"", class.name)));
            }
            self.unhooked.push(class.clone());
            return Ok(false);
        };
        if !extras.is_empty() && self.vm.find_method(class, "STORABLE_attach")?.is_some() {
            return Err(self
                .vm
                .error(format!("Freeze cannot return references if {} class is using STORABLE_attach", class.name)));
        }
        let tie = self.tied_object(reference);
        // The second byte of a tied variable's kind follows the first flags that are written.
        let (mut flags, mut tied_kind) =
            if tie.is_some() { (hook::TIED, Some(hook::TIED_KINDS + kind)) } else { (kind, None) };
        self.output.push(mark::HOOK);
        let mut numbers = Vec::new();
        for (index, extra) in extras.iter().enumerate() {
            let Some(object) = extra.referent() else {
                return Err(self.vm.error(format!(
                    "Item #{} returned by STORABLE_freeze for {} is not a reference",
                    index + 1,
                    class.name
                )));
            };
            if !self.seen.contains_key(&object.address()) {
                self.output.push(flags | hook::MORE);
                self.output.extend(tied_kind.take());
                self.root(extra)?;
            }
            numbers.push(self.seen[&object.address()].0);
        }
        let (data, (is_known, number)) = (self.vm.to_str(data)?, self.class_number(class));
        let sizes = [(number, hook::LONG_CLASS), (data.len(), hook::LONG_DATA), (numbers.len(), hook::LONG_LIST)];
        flags |= sizes.iter().filter(|size| size.0 > 255).map(|size| size.1).sum::<u8>();
        self.output.push(
            flags | if is_known { hook::KNOWN_CLASS } else { 0 } | if numbers.is_empty() { 0 } else { hook::HAS_LIST },
        );
        self.output.extend(tied_kind);
        let list: Vec<u8> = numbers.iter().flat_map(|number| number.to_be_bytes()).collect();
        let contents = [if is_known { b"" } else { class.name.bytes() }, data.bytes(), &list];
        for ((size, _), bytes) in sizes.into_iter().zip(contents).take(if numbers.is_empty() { 2 } else { 3 }) {
            if size > 255 {
                self.length(size)
            } else {
                self.output.push(size as u8)
            }
            self.output.extend_from_slice(bytes);
        }
        tie.map_or(Ok(()), |object| self.slot(object)).map(|()| true)
    }
}
