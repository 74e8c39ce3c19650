//! Reading Storable's format. Data that is cut short gives undef, and data that is wrong dies.

use super::{Activity, FILE_MAGIC, MAJOR, MINOR, OLD_FILE_MAGIC, PLATFORM, hook, key, mark, setting};
use keshi_runtime::{Array, Detail, Hash, HashMap, Ptr, Scalar, Str, Value, flag};
use keshi_vm::io::Target;
use keshi_vm::{Context, Creation, Result, Unwind, Vm};

/// The most elements that room is made for before they are read, since a count may be false.
const TRUSTED_COUNT: usize = 32;

const MAY_BLESS: i64 = 2;
const MAY_TIE: i64 = 4;
pub(super) const ALL_PERMISSIONS: i64 = MAY_BLESS | MAY_TIE;

pub(super) enum Source<'a> {
    String {
        rest: &'a [u8],
        is_tainted: bool,
    },
    /// What `dclone` has just written.
    Clone {
        rest: &'a [u8],
    },
    File(Target),
}

/// The size of a length.
#[derive(Clone, Copy)]
pub(super) enum Width {
    Short,
    Long,
    Large,
}

impl Width {
    pub fn long_if(condition: bool) -> Width {
        if condition { Width::Long } else { Width::Short }
    }
}

/// Where a thing that has been read is. A plain element has no cell until something refers to it.
pub(super) enum Seen {
    Thing(Value),
    Element(Ptr<Array>, usize),
    Entry(Ptr<Hash>, Str),
}

pub(super) enum Failure {
    Truncated,
    Unwind(Box<Unwind>),
}

impl From<Box<Unwind>> for Failure {
    fn from(unwind: Box<Unwind>) -> Failure {
        Failure::Unwind(unwind)
    }
}

pub(super) type Reading<T> = std::result::Result<T, Failure>;

pub(super) struct Reader<'a> {
    pub vm: &'a mut Vm,
    source: Source<'a>,
    /// What was last read from a file.
    buffer: Vec<u8>,
    pub is_network: bool,
    is_cloning: bool,
    is_tainted: bool,
    permissions: i64,
    /// Below 2, a thing's class follows it. Below 1, a tag of its own comes before it.
    pub major: i8,
    minor: u8,
    /// The number of the thing that each of those tags stands for.
    pub tags: HashMap<u64, usize>,
    pub seen: Vec<Seen>,
    classes: Vec<Str>,
    /// Weakened only at the end, when whatever else refers to their targets has been read.
    weak: Vec<Ptr<Scalar>>,
}

pub(super) fn thaw(vm: &mut Vm, source: Source, permissions: i64) -> Result<Value> {
    let (seen, classes, weak, tags) = Default::default();
    let is_tainted = matches!(source, Source::String { is_tainted: true, .. });
    let is_cloning = matches!(source, Source::Clone { .. });
    let mut reader = Reader {
        vm,
        source,
        buffer: Vec::new(),
        is_network: false,
        is_cloning,
        is_tainted,
        permissions,
        major: 0,
        minor: 0,
        tags,
        seen,
        classes,
        weak,
    };
    let result = reader.header().and_then(|()| {
        let outer = Activity { is_storing: false, is_retrieving: true, is_network: reader.is_network }.swap(reader.vm);
        let result = reader.thing(None);
        Activity { is_network: reader.is_network, ..outer }.swap(reader.vm);
        result
    });
    reader.weak.iter().for_each(|scalar| scalar.weaken());
    match result {
        // The first format stored an object through a reference to it.
        Ok(Value::ScalarRef(root)) if reader.major < 1 && root.get().is_blessed() => Ok(root.get()),
        Ok(root) => Ok(root),
        Err(Failure::Truncated) => Ok(Value::Undef),
        Err(Failure::Unwind(unwind)) => Err(unwind),
    }
}

fn scalar(value: Value) -> Value {
    Value::ScalarRef(Scalar::new(value))
}

#[inline(never)]
fn read<'b>(vm: &mut Vm, file: &Target, length: usize, buffer: &'b mut Vec<u8>) -> Reading<&'b [u8]> {
    buffer.clear();
    vm.use_stream(file, |stream| stream.read(length, buffer))?;
    if buffer.len() == length { Ok(buffer) } else { Err(Failure::Truncated) }
}

impl Reader<'_> {
    pub fn fail<T>(&mut self, message: impl std::fmt::Display) -> Reading<T> {
        Err(self.vm.error(message).into())
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Reading<&[u8]> {
        match &mut self.source {
            Source::String { rest, .. } | Source::Clone { rest } => {
                let taken;
                (taken, *rest) = rest.split_at_checked(length).ok_or(Failure::Truncated)?;
                Ok(taken)
            }
            Source::File(target) => read(self.vm, target, length, &mut self.buffer),
        }
    }

    #[inline(always)]
    pub fn array<const LENGTH: usize>(&mut self) -> Reading<[u8; LENGTH]> {
        self.take(LENGTH)?.first_chunk().copied().ok_or(Failure::Truncated)
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Reading<u8> {
        self.array().map(|[byte]| byte)
    }

    #[inline]
    pub fn length(&mut self, width: Width) -> Reading<usize> {
        Ok(match width {
            Width::Short => self.byte()?.into(),
            Width::Long if self.is_network => u32::from_be_bytes(self.array()?) as usize,
            Width::Long => u32::from_ne_bytes(self.array()?) as usize,
            Width::Large if self.is_network => u64::from_be_bytes(self.array()?) as usize,
            Width::Large => u64::from_ne_bytes(self.array()?) as usize,
        })
    }

    /// A string of bytes, after its length.
    pub fn bytes(&mut self, width: Width) -> Reading<Str> {
        let length = self.length(width)?;
        Ok(Str::from_bytes(self.take(length)?))
    }

    fn string(&mut self, width: Width, utf8: bool) -> Reading<Str> {
        let length = self.length(width)?;
        Ok(Str::new(self.take(length)?, utf8))
    }

    fn source_kind(&self) -> &'static str {
        if matches!(self.source, Source::File(_)) { "file" } else { "string" }
    }

    pub fn corrupt<T>(&mut self) -> Reading<T> {
        let current = if self.major == MAJOR as i8 { String::new() } else { format!(", current is v{MAJOR}.{MINOR}") };
        self.fail(format!("Corrupted storable {} (binary v{}.{}){current}", self.source_kind(), self.major, self.minor))
    }

    fn header(&mut self) -> Reading<()> {
        match self.versions().and_then(|first| self.platform(first)) {
            Err(Failure::Truncated) => {
                self.fail(format!("Magic number checking on storable {} failed", self.source_kind()))
            }
            result => result,
        }
    }

    /// Returns the first byte after the magic, which in the very first format already belongs to the platform.
    fn versions(&mut self) -> Reading<u8> {
        let mut start = self.take(if let Source::File(_) = self.source { FILE_MAGIC.len() + 1 } else { 1 })?.to_vec();
        let is_old = start.len() > 1 && !start.starts_with(FILE_MAGIC);
        if is_old {
            start.extend_from_slice(self.take(OLD_FILE_MAGIC.len() - FILE_MAGIC.len())?);
            if !start.starts_with(OLD_FILE_MAGIC) {
                return self.fail("File is not a perl storable");
            }
        }
        let first = start[start.len() - 1];
        (self.is_network, self.major) = (first & 1 == 1, if is_old && first > 1 { -1 } else { (first >> 1) as i8 });
        self.minor = if self.major > 1 { self.byte()? } else { 0 };
        let accepts_newer = self.major == MAJOR as i8 && setting(self.vm, "accept_future_minor").plain_truth();
        if (self.major, self.minor) > (MAJOR as i8, MINOR) && !accepts_newer {
            let (major, minor) = (self.major, self.minor);
            return self
                .fail(format!("Storable binary image v{major}.{minor} more recent than I am (v{MAJOR}.{MINOR})"));
        }
        Ok(first)
    }

    fn platform(&mut self, first: u8) -> Reading<()> {
        if self.is_network {
            return Ok(());
        }
        let length = usize::from(if self.major < 0 { first } else { self.byte()? });
        let platform = self.take(length + 3 + (self.minor >= 2) as usize)?.to_vec();
        let (order, sizes) = platform.split_at(length);
        if order != &PLATFORM[1..9] {
            return self.fail("Byte order is not compatible");
        }
        match sizes.iter().zip(&PLATFORM[9..]).position(|(found, own)| found != own) {
            Some(at) => {
                self.fail(format!("{} size is not compatible", ["Integer", "Long integer", "Pointer", "Double"][at]))
            }
            None => Ok(()),
        }
    }

    fn earlier(&mut self) -> Reading<Value> {
        let number = u32::from_be_bytes(self.array()?);
        self.numbered(number as usize)
    }

    pub fn numbered(&mut self, number: usize) -> Reading<Value> {
        match self.seen.get(number) {
            Some(Seen::Thing(reference)) => Ok(reference.clone()),
            Some(Seen::Element(array, index)) => Ok(Value::ScalarRef(array.cell(*index))),
            Some(Seen::Entry(hash, key)) => Ok(Value::ScalarRef(hash.cell(key))),
            None => self.fail(format!("Object #{number} should have been retrieved already")),
        }
    }

    pub fn bless(&mut self, reference: &Value, class: Option<&Str>) -> Reading<()> {
        if let Some(class) = class.filter(|_| self.permissions & MAY_BLESS != 0) {
            crate::blessed(self.vm, reference.clone(), &class.text())?;
        }
        Ok(())
    }

    /// Numbers a new thing, before its contents are read.
    pub fn add(&mut self, reference: Value, class: Option<&Str>) -> Reading<Value> {
        self.bless(&reference, class)?;
        self.seen.push(Seen::Thing(reference.clone()));
        Ok(reference)
    }

    fn class(&mut self, is_known: bool, number: usize) -> Reading<Str> {
        if is_known {
            let known = self.classes.get(number).cloned();
            return known.map_or_else(|| self.fail(format!("Class name #{number} should have been seen already")), Ok);
        }
        if number > i32::MAX as usize {
            return self.fail(format!("Corrupted classname length {number}"));
        }
        let bytes = self.take(number)?;
        let name = str::from_utf8(bytes).map_or_else(|_| Str::from_bytes(bytes), Str::from);
        self.classes.push(name.clone());
        Ok(name)
    }

    pub fn thing(&mut self, class: Option<&Str>) -> Reading<Value> {
        if self.major < 2 {
            return self.old_thing();
        }
        let mark = self.byte()?;
        self.thing_after(mark, class)
    }

    pub fn thing_after(&mut self, mark: u8, class: Option<&Str>) -> Reading<Value> {
        self.vm.check_depth()?;
        match mark {
            mark::SEEN => self.earlier(),
            mark::BLESSED | mark::BLESSED_AGAIN => {
                let number = match self.byte()? {
                    0x80.. => self.length(Width::Long)?,
                    short => short.into(),
                };
                let class = self.class(mark == mark::BLESSED_AGAIN, number)?;
                self.thing(Some(&class))
            }
            mark::ARRAY => self.length(Width::Long).and_then(|count| self.elements(count, class)),
            mark::HASH | mark::FLAGGED_HASH => self.entries(mark == mark::FLAGGED_HASH, Width::Long, class),
            mark::LARGE => self.large(class),
            mark::NOTHING | mark::UNDEFINED_ELEMENT | mark::YES | mark::NO if class.is_none() => {
                let value = self.value(mark)?;
                let cell = self.vm.immortal(if value.is_defined() { &value } else { &Value::Undef });
                self.add(cell.map_or_else(|| scalar(value), Value::ScalarRef), None)
            }
            mark::TIED_KEY | mark::TIED_INDEX => self.tied_element(mark == mark::TIED_KEY, class),
            mark::REFERENCE | mark::OVERLOADED | mark::WEAK | mark::WEAK_OVERLOADED => {
                let cell = Scalar::new(Value::Undef);
                let reference = self.add(Value::ScalarRef(cell.clone()), class)?;
                let target = self.thing(None)?;
                if let Some(class) = target.referent().and_then(|object| object.class())
                    && matches!(mark, mark::OVERLOADED | mark::WEAK_OVERLOADED)
                    && !self.vm.is_overloaded(&target)
                {
                    self.load(&class.name)?;
                    if !self.vm.is_overloaded(&target) {
                        let (name, address) = (&class.name, target.referent().map_or(0, |object| object.address()));
                        let object = format!("{}({address:#x})", target.reference_type().unwrap_or_default());
                        return self.fail(format!(
                            "Cannot restore overloading on {object} (package {name}) (even after a \"require {name};\")"
                        ));
                    }
                }
                cell.set(target);
                self.weak.extend(matches!(mark, mark::WEAK | mark::WEAK_OVERLOADED).then_some(cell));
                Ok(reference)
            }
            mark::TIED_ARRAY => self.tied(Array::new().into(), class),
            mark::TIED_HASH => self.tied(Hash::new().into(), class),
            mark::TIED_SCALAR => self.tied(scalar(Value::Undef), class),
            mark::HOOK => self.through_hook(None),
            mark::PATTERN => {
                let width = Width::long_if(self.byte()? & 1 == 1);
                let parts = [self.bytes(width)?.into(), self.bytes(Width::Short)?.into()];
                let compile = self.vm.to_code(&"Storable::_make_re".into())?;
                let pattern = self.vm.call(&compile, &parts, Context::Scalar)?;
                self.add(pattern, class)
            }
            mark::CODE => self.code(class),
            _ => {
                let value = self.value(mark)?;
                // Perl's module warns of this one well-known attack, whose object deletes the file that it names.
                if class.is_some_and(|class| class.bytes() == b"CGITempFile")
                    && value.plain_str().bytes() == b"mt-config.cgi"
                {
                    let message = format!(
                        "SECURITY: Movable-Type CVE-2015-1592 Storable metasploit attack{}",
                        self.vm.location()
                    );
                    self.vm.emit_warning(message.into())?;
                }
                self.add(scalar(if let Value::Hole = value { Value::Undef } else { value }), class)
            }
        }
    }

    fn large(&mut self, class: Option<&Str>) -> Reading<Value> {
        match self.byte()? {
            mark::SEEN => self.length(Width::Large).and_then(|number| self.numbered(number)),
            mark::ARRAY => self.length(Width::Large).and_then(|count| self.elements(count, class)),
            mark @ (mark::HASH | mark::FLAGGED_HASH) => self.entries(mark == mark::FLAGGED_HASH, Width::Large, class),
            mark @ (mark::LONG_STRING | mark::LONG_UTF8) => {
                let text = self.string(Width::Large, mark == mark::LONG_UTF8)?;
                self.add(scalar(text.into()), class)
            }
            mark::HOOK => self.through_hook(Some(Width::Large)),
            mark => self.fail(format!("Unexpected type {mark} in retrieve_lobject\n")),
        }
    }

    /// A scalar that refers to nothing.
    fn value(&mut self, mark: u8) -> Reading<Value> {
        Ok(match mark {
            mark::UNDEFINED | mark::UNDEFINED_ELEMENT => Value::Undef,
            mark::NOTHING => Value::Hole,
            mark::YES | mark::TRUE => Value::True,
            mark::NO | mark::FALSE => Value::False,
            mark::BYTE => (i64::from(self.byte()?) - 128).into(),
            mark::INTEGER => i64::from_ne_bytes(self.array()?).into(),
            mark::NETWORK_INTEGER => i32::from_be_bytes(self.array()?).into(),
            mark::FLOAT => f64::from_ne_bytes(self.array()?).into(),
            mark::STRING | mark::LONG_STRING | mark::UTF8 | mark::LONG_UTF8 => {
                let width = Width::long_if(matches!(mark, mark::LONG_STRING | mark::LONG_UTF8));
                let text = self.string(width, matches!(mark, mark::UTF8 | mark::LONG_UTF8))?.into();
                if self.is_tainted { self.vm.tainted(text) } else { text }
            }
            mark::VERSION | mark::LONG_VERSION => {
                self.vm.check_depth()?;
                let (written, mark) = (self.bytes(Width::long_if(mark == mark::LONG_VERSION))?, self.byte()?);
                Value::rich(self.value(mark)?.plain_str(), Detail::Version(written))
            }
            _ if self.minor > MINOR => {
                let image = format!("Storable binary image v{MAJOR}.{} contains data of type {mark}", self.minor);
                return self.fail(format!(
                    "{image}. This Storable is v{MAJOR}.{MINOR} and can only handle data types up to 35"
                ));
            }
            _ => return self.corrupt(),
        })
    }

    /// An element's slot, and its number if it is plain and so must be recorded by its place.
    fn slot(&mut self) -> Reading<(Value, Option<usize>)> {
        if self.major < 2 {
            return self.old_slot().map(|slot| (slot, None));
        }
        let (mark, number) = (self.byte()?, self.seen.len());
        if matches!(mark, mark::LONG_STRING | mark::UNDEFINED..=mark::STRING | mark::UTF8 | mark::LONG_UTF8) {
            self.seen.push(Seen::Thing(Value::Undef));
            return Ok((self.value(mark)?, Some(number)));
        }
        match self.thing_after(mark, None)? {
            _ if mark == mark::NOTHING => Ok((Value::Hole, None)),
            Value::ScalarRef(cell) if self.seen.len() > number && cell.count() == 2 && cell.is_plain() => {
                Ok((cell.get(), Some(number)))
            }
            Value::ScalarRef(cell) => Ok((Value::Cell(cell), None)),
            _ => self.fail("Storable binary image corrupt: an element is not a scalar"),
        }
    }

    fn elements(&mut self, count: usize, class: Option<&Str>) -> Reading<Value> {
        let array = Array::with_capacity(count.min(TRUSTED_COUNT));
        let reference = self.add(array.clone().into(), class)?;
        for index in 0..count {
            let (slot, number) = self.slot()?;
            array.push(slot);
            if let Some(number) = number {
                self.seen[number] = Seen::Element(array.clone(), index);
            }
        }
        Ok(reference)
    }

    fn entries(&mut self, has_flags: bool, width: Width, class: Option<&Str>) -> Reading<Value> {
        let (hash, is_locked) = (Hash::new(), has_flags && self.byte()? & 1 == 1);
        let reference = self.add(hash.clone().into(), class)?;
        let count = self.length(width)?;
        hash.reserve(count.min(TRUSTED_COUNT));
        for _ in 0..count {
            let ((slot, number), flags) = (self.slot()?, if has_flags { self.byte()? } else { 0 });
            let mut name = match flags & key::IS_THING {
                0 => self.string(Width::Long, flags & key::UTF8 != 0)?,
                _ => self.thing(None).and_then(|name| Ok(self.vm.to_scalar(&name)?.get().plain_str()))?,
            };
            if flags & key::WAS_UTF8 != 0 {
                name.upgrade();
            }
            if flags & key::PLACEHOLDER != 0 {
                hash.reserve_key(&name);
                number.into_iter().for_each(|number| self.seen[number] = Seen::Thing(scalar(Value::Undef)));
                continue;
            }
            hash.insert(&name, if matches!(slot, Value::Hole) { Value::Undef } else { slot });
            if is_locked && flags & key::LOCKED != 0 {
                hash.cell(&name).set_flag(flag::READ_ONLY);
            }
            if let Some(number) = number {
                self.seen[number] = Seen::Entry(hash.clone(), name);
            }
        }
        hash.set_flag_to(flag::READ_ONLY, is_locked);
        Ok(reference)
    }

    /// The value of the scalar that comes next.
    fn held(&mut self) -> Reading<Value> {
        self.thing(None).and_then(|holder| Ok(self.vm.to_scalar(&holder)?.get()))
    }

    /// Ties the variable to the object that comes next.
    fn tie(&mut self, variable: Value) -> Reading<Value> {
        if self.permissions & MAY_TIE == 0 {
            return self.fail("Tying is disabled.");
        }
        let object = self.held()?;
        self.vm.tie_to_object(&variable, object)?;
        Ok(variable)
    }

    fn tied(&mut self, variable: Value, class: Option<&Str>) -> Reading<Value> {
        self.add(variable, class).and_then(|variable| self.tie(variable))
    }

    fn tied_element(&mut self, is_of_hash: bool, class: Option<&Str>) -> Reading<Value> {
        let number = self.seen.len();
        self.seen.push(Seen::Thing(scalar(Value::Undef)));
        let container = self.tie(if is_of_hash { Hash::new().into() } else { Array::new().into() })?;
        let key = if is_of_hash { self.held()? } else { (self.length(Width::Long)? as i32).into() };
        let element = Value::ScalarRef(self.vm.element_cell(&container, &key, Creation::Now)?);
        self.seen[number] = Seen::Thing(element.clone());
        self.bless(&element, class).map(|()| element)
    }

    fn code(&mut self, class: Option<&Str>) -> Reading<Value> {
        let number = self.seen.len();
        self.seen.push(Seen::Thing(Value::Undef));
        let text = format!("sub {}", self.held()?.plain_str());
        self.vm.set_error("".into());
        let code = match setting(self.vm, "Eval") {
            Value::CodeRef(evaluate) => self.vm.call(&evaluate, &[text.as_str().into()], Context::Scalar)?,
            allowed if allowed.plain_truth() => {
                let (code, scope) = (text.as_str().into(), &Default::default());
                self.vm.eval_string(keshi_vm::EvalRequest {
                    code,
                    bytes: false,
                    context: Context::Scalar,
                    lexicals: Vec::new(),
                    scope,
                })?
            }
            _ if setting(self.vm, "forgive_me").plain_truth() => return Ok(scalar(text.into())),
            _ => return self.fail("Can't eval, please set $Storable::Eval to a true value"),
        };
        let error = self.vm.glob("@").scalar().get();
        if self.vm.is_true(&error)? {
            let error = self.vm.to_str(&error)?;
            return self.fail(format!("code {text} caused an error: {error}"));
        } else if !matches!(code, Value::CodeRef(_)) {
            return self.fail(format!("code {text} did not evaluate to a subroutine reference\n"));
        }
        self.seen[number] = Seen::Thing(code.clone());
        self.bless(&code, class).map(|()| code)
    }

    fn load(&mut self, class: &Str) -> Reading<()> {
        Ok(self.vm.require_file((class.text().replace("::", "/") + ".pm").into()).map(drop)?)
    }

    /// Without a `data_width`, the flags tell it.
    fn through_hook(&mut self, data_width: Option<Width>) -> Reading<Value> {
        let (mut flags, number) = (self.byte()?, self.seen.len());
        let is_tied = flags & hook::TIED == hook::TIED;
        let object = match if is_tied { self.byte()?.wrapping_sub(hook::TIED_KINDS) } else { flags & 3 } {
            0 => scalar(Value::Undef),
            1 => Array::new().into(),
            2 => Hash::new().into(),
            _ => return self.corrupt(),
        };
        self.add(object.clone(), None)?;
        while flags & hook::MORE != 0 {
            self.thing(None)?;
            flags = self.byte()?;
        }
        let name = self
            .length(Width::long_if(flags & hook::LONG_CLASS != 0))
            .and_then(|it| self.class(flags & hook::KNOWN_CLASS != 0, it))?;
        let data = self.bytes(data_width.unwrap_or(Width::long_if(flags & hook::LONG_DATA != 0)))?;
        let mut arguments = vec![object.clone(), self.is_cloning.into(), data.into()];
        for _ in
            0..if flags & hook::HAS_LIST == 0 { 0 } else { self.length(Width::long_if(flags & hook::LONG_LIST != 0))? }
        {
            arguments.push(self.earlier()?);
        }
        if self.permissions & MAY_BLESS == 0 {
            return Ok(object);
        }
        let class = self.vm.package(&name.text());
        if self.vm.find_method(&class, "STORABLE_attach")?.or(self.vm.find_method(&class, "STORABLE_thaw")?).is_none() {
            self.load(&name)?;
        }
        if let Some(attach) = self.vm.find_method(&class, "STORABLE_attach")? {
            if arguments.len() > 3 {
                return self.fail("STORABLE_attach called with unexpected references");
            }
            (arguments[0], arguments[1]) = (name.clone().into(), i64::from(self.is_cloning).into());
            let attached = self.vm.call(&attach, &arguments, Context::Scalar)?;
            if !attached
                .referent()
                .and_then(|it| it.class())
                .map_or(Ok(false), |class| self.vm.inherits(&class, &name))?
            {
                return self.fail(format!("STORABLE_attach did not return a {name} object"));
            }
            self.seen[number] = Seen::Thing(attached.clone());
            return Ok(attached);
        }
        let Some(thaw) = self.vm.find_method(&class, "STORABLE_thaw")? else {
            return self.fail(format!(
                "No STORABLE_thaw defined for objects of class {name} (even after a \"require {name};\")"
            ));
        };
        self.bless(&object, Some(&name))?;
        self.vm.call(&thaw, &arguments, Context::Void)?;
        if is_tied { self.tie(object) } else { Ok(object) }
    }
}
