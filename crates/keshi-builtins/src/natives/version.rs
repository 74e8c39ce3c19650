//! Version objects, and the check behind `use Module VERSION`. See `perldoc version::Internals`.

use keshi_runtime::{Array, Detail, Hash, Package, Ptr, Str, Value};
use keshi_vm::native::{FromValue, Given, List, Rest};
use keshi_vm::{Category, Result, Vm, native};
use std::cmp::Ordering;
use std::rc::Rc;

#[derive(Clone, Default)]
struct Version {
    parts: Vec<i64>,
    original: Option<Str>,
    is_dotted: bool,
    is_alpha: bool,
}

pub(super) fn register(vm: &mut Vm) {
    vm.define_subs(
        "version",
        &[
            NEW,
            DECLARE,
            STRINGIFY,
            NUMIFY,
            BOOLEAN,
            COMPARE,
            NORMAL,
            IS_ALPHA,
            IS_QV,
            TUPLE,
            FROM_TUPLE,
            TO_DECIMAL,
            TO_DOTTED_DECIMAL,
            UNSUPPORTED,
        ],
    );
    vm.define_family("version", &CHECK_VERSION, [("_VERSION", ())]);
    vm.glob("version::()").scalar().set(Value::True);
}

/// The order of the first of `count` parts that differ.
fn order(count: usize, of_parts: impl Fn(usize) -> Ordering) -> Ordering {
    (0..count).map(of_parts).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl Version {
    /// The version that `text` starts with, and the rest. The error is the reason.
    fn parse(text: &str, was_declared: bool) -> std::result::Result<(Version, &str), &'static str> {
        let text = text.trim_start();
        if text == "undef" {
            return Ok((Version { parts: vec![0], original: Some("0".into()), ..Version::default() }, ""));
        }
        let body = text.strip_prefix('v').unwrap_or(text);
        let (body, rest) =
            body.split_at(body.find(|it: char| !it.is_ascii_digit() && it != '.' && it != '_').unwrap_or(body.len()));
        let (has_v, dots, underscore) = (text.starts_with('v'), body.matches('.').count(), body.find('_'));
        let is_dotted = was_declared || has_v || dots > 1;
        let problem = match underscore {
            _ if has_v && !body.starts_with(|it: char| it.is_ascii_digit()) => {
                "dotted-decimal versions require at least three parts"
            }
            _ if text.starts_with('-') => "negative version number",
            _ if text.is_empty() => "version required",
            _ if body.is_empty() || body.starts_with('_') => "non-numeric data",
            Some(at) if body[at + 1..].contains('_') => "multiple underscores",
            Some(at) if body[at..].contains('.') => "underscores before decimal",
            Some(at) if dots == 0 && at + 1 == body.len() && !is_dotted => "misplaced underscore",
            Some(_) if dots == 0 && !is_dotted => "alpha without decimal",
            Some(_) if dots == 0 => "non-numeric data",
            Some(at) if body[..at].ends_with('.') => "fractional part required",
            Some(at) if at + 1 == body.len() && !is_dotted => "misplaced underscore",
            _ if (has_v || was_declared) && body.contains("..") => "non-numeric data",
            _ if !has_v && body.split_once('.').is_some_and(|parts| parts.1.starts_with('.')) => {
                "fractional part required"
            }
            _ if body.ends_with('.') && !is_dotted && rest.starts_with(|next: char| !" \t\n;{}".contains(next)) => {
                "fractional part required"
            }
            _ if !rest.trim_start().is_empty()
                && !rest.trim_start().starts_with(|next: char| next.is_ascii_digit() || ";:{}".contains(next)) =>
            {
                "non-numeric data"
            }
            _ if body.ends_with('.') && dots > 1 => "trailing decimal",
            _ => "",
        };
        if !problem.is_empty() {
            return Err(problem);
        }
        // Each run of digits is a part, whatever underscore it has. A decimal's fraction has a part for every three.
        let (mut parts, mut group) = (Vec::<i64>::with_capacity(4), None);
        parts.push(0);
        for byte in body.bytes().filter(|&byte| byte != b'_') {
            if byte == b'.' || group == Some(3) {
                parts.push(0);
                group = (!is_dotted).then_some(0);
            }
            if let (Some(part), b'0'..=b'9') = (parts.last_mut(), byte) {
                *part = part.saturating_mul(10).saturating_add((byte - b'0').into());
                group = group.map(|count| count + 1);
            }
        }
        if let Some((part, count)) = parts.last_mut().zip(group) {
            *part *= 10i64.pow(3 - count);
        }
        if is_dotted {
            parts.resize(parts.len().max(3), 0);
        }
        let mut original = Str::from(if has_v || is_dotted && dots == 1 { "v" } else { "" });
        original.push_bytes(body.as_bytes());
        Ok((Version { parts, original: Some(original), is_dotted, is_alpha: underscore.is_some() }, rest))
    }

    fn decimal(&self) -> Str {
        let mut text = Value::from(self.part(0)).plain_str();
        text.push_bytes(b".");
        for at in 1..self.parts.len().max(2) {
            let digits = Value::from(self.part(at)).plain_str();
            text.push_bytes(&b"000"[digits.len().min(3)..]);
            text.push(&digits);
        }
        text
    }

    fn dotted(&self) -> Str {
        let mut text = Str::default();
        for at in 0..self.parts.len().max(3) {
            text.push_bytes(if at == 0 { b"v" } else { b"." });
            text.push(&Value::from(self.part(at)).plain_str());
        }
        text
    }

    fn text(&self) -> Str {
        self.original.clone().unwrap_or_else(|| if self.is_dotted { self.dotted() } else { self.decimal() })
    }

    fn part(&self, index: usize) -> i64 {
        self.parts.get(index).copied().unwrap_or(0)
    }

    fn compare(&self, other: &Version) -> Ordering {
        order(self.parts.len().max(other.parts.len()), |at| self.part(at).cmp(&other.part(at)))
    }

    fn into_object(self, vm: &mut Vm, class: &Rc<Package>) -> Result<Value> {
        let (fields, text) = (Hash::new(), self.text());
        let position = |wanted| text.bytes().iter().position(|&byte| byte == wanted);
        let width = position(b'_').and_then(|underscore| underscore.checked_sub(position(b'.')? + 1));
        let add = |name: &str, value| {
            fields.add(name.into(), value);
        };
        add("original", text.clone().into());
        if self.is_dotted {
            add("qv", 1.into());
        }
        if self.is_alpha {
            add("alpha", 1.into());
        }
        if let Some(width) = width.filter(|&width| width < 3 && !self.is_dotted) {
            add("width", width.into());
        }
        if text.bytes() == b"v.Inf" {
            add("vinf", 1.into());
        }
        add("version", Array::from_values(self.parts.into_iter().map(Value::from)).into());
        let object = fields.into();
        vm.bless(&object, class).map(|()| object)
    }
}

/// A version as Perl holds it, for the methods that need only some of it.
struct Object {
    fields: Ptr<Hash>,
    parts: Ptr<Array>,
}

impl Object {
    /// `None` if the value is not an object of this class.
    fn of(vm: &mut Vm, value: &Value) -> Result<Option<Object>> {
        let Some(class) = value.referent().and_then(|object| object.class()) else { return Ok(None) };
        if class.name.bytes() != b"version" && !vm.inherits(&class, &"version".into())? {
            return Ok(None);
        }
        match value {
            Value::HashRef(fields) if let Some(Value::ArrayRef(parts)) = fields.get_named("version") => {
                Ok(Some(Object { fields: fields.clone(), parts }))
            }
            _ => Err(vm.error("Invalid version object")),
        }
    }

    fn has(&self, field: &str) -> bool {
        self.fields.get_named(field).is_some()
    }

    fn part(&self, index: usize) -> i64 {
        self.parts.get(index).plain_number().clamped()
    }

    fn original(&self) -> Option<Str> {
        self.fields.get_named("original").map(|text| text.plain_str())
    }

    fn version(&self) -> Version {
        let parts = (0..self.parts.len()).map(|index| self.part(index)).collect();
        Version { parts, original: self.original(), is_dotted: self.has("qv"), is_alpha: self.has("alpha") }
    }
}

fn from_object(vm: &mut Vm, value: &Value) -> Result<Option<Version>> {
    Ok(Object::of(vm, value)?.map(|object| object.version()))
}

/// The invocant of a method.
impl FromValue for Object {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Object> {
        Object::of(vm, object)?.ok_or_else(|| vm.error("lobj is not of type version"))
    }
}

impl FromValue for Version {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Version> {
        Ok(Object::from_value(vm, object)?.version())
    }
}

fn is_large_integer(value: &Value) -> bool {
    match *value {
        Value::Int(whole) | Value::Stringified(whole) => whole > i32::MAX.into(),
        _ => matches!(value, Value::Unsigned(_) | Value::Floated(0..)),
    }
}

fn from_value(vm: &mut Vm, value: &Value, mut is_dotted: bool) -> Result<Version> {
    if let Some(version) = from_object(vm, value)? {
        return Ok(version);
    }
    let text = match value {
        Value::Undef => "undef".into(),

        _ if is_large_integer(value) => {
            vm.warn(Category::Overflow, format!("Integer overflow in version {}", i32::MAX))?;
            i32::MAX.to_string()
        }
        Value::Float(number) => format!("{number:.9}").trim_end_matches('0').trim_end_matches('.').into(),
        Value::Rich(rich) if let Detail::Version(written) = &rich.detail => {
            is_dotted = true;
            format!("v{}", written.text().trim_start_matches('v').replacen('_', "", 1))
        }
        _ if value.is_reference() && !vm.is_overloaded(value) => {
            return Err(vm.error("Invalid version format (non-numeric data)"));
        }
        _ => vm.to_text(value)?,
    };
    let (mut version, rest) =
        Version::parse(&text, is_dotted).map_err(|reason| vm.error(format!("Invalid version format ({reason})")))?;
    if !rest.is_empty() {
        vm.warn(Category::Misc, format!("Version string '{text}' contains invalid data; ignoring: '{rest}'"))?;
    }
    if let Some(at) = version.parts.iter().position(|&part| part > i32::MAX.into()) {
        vm.warn(Category::Overflow, "Integer overflow in version")?;
        version.parts.splice(at.., [i32::MAX.into()]);
        version.parts.resize(if version.is_dotted { 3.max(at + 1) } else { at + 1 }, 0);
        version.original = Some("v.Inf".into());
    }
    Ok(version)
}

fn class_name(invocant: &Value) -> String {
    invocant
        .referent()
        .and_then(|object| object.class())
        .map_or_else(|| invocant.plain_str(), |class| class.name.clone())
        .to_string()
}

fn class_for(vm: &mut Vm, invocant: &Value) -> Rc<Package> {
    invocant.referent().and_then(|object| object.class()).unwrap_or_else(|| vm.package(&invocant.plain_str().text()))
}

/// The form with three arguments is `qw$Revision: 2.7 $`.
#[native(name = ["new", "parse"], usage = "version::new(class, version)")]
fn new(vm: &mut Vm, class: &Value, version: Given<&Value>, Given(revision): Given<&Value>) -> Result<Value> {
    let revision = revision.map(|number| Value::from(format!("v{}", number.plain_str())));
    let version = from_value(vm, revision.as_ref().unwrap_or(version.or(&Value::Undef)), false)?;
    let class = class_for(vm, class);
    version.into_object(vm, &class)
}

/// It is a function as well as a method.
#[native(name = ["qv", "declare"], usage = "version::qv(ver)")]
fn declare(vm: &mut Vm, first: &Value, Given(second): Given<&Value>) -> Result<Value> {
    let (class, value) = match second {
        Some(Value::Undef) => return Err(vm.error("Invalid version format (version required)")),
        Some(value) => (class_for(vm, first), value),
        None => (vm.package("version"), first),
    };
    from_value(vm, value, true)?.into_object(vm, &class)
}

#[native(name = ["stringify", "(\"\""])]
fn stringify(object: Object) -> Str {
    object.original().unwrap_or_else(|| object.version().text())
}

#[native(name = ["numify", "(0+"])]
fn numify(vm: &mut Vm, version: Version) -> Result<Str> {
    if version.is_alpha {
        vm.warn(Category::Numeric, "alpha->numify() is lossy")?;
    }
    Ok(version.decimal())
}

#[native(name = ["boolean", "(bool"])]
fn boolean(object: Object) -> i64 {
    (0..object.parts.len()).any(|index| object.part(index) != 0).into()
}

#[native]
fn normal(version: Version) -> Str {
    version.dotted()
}

#[native]
fn is_alpha(object: Object) -> bool {
    object.has("alpha")
}

#[native]
fn is_qv(object: Object) -> bool {
    object.has("qv")
}

#[native]
fn tuple(object: Object) -> List<impl Iterator<Item = i64>> {
    List((0..object.parts.len()).map(move |index| object.part(index)))
}

#[native(name = ["()", "(+", "(-", "(*", "(/", "(abs", "(nomethod", "noop"])]
fn unsupported(vm: &mut Vm) -> Result<()> {
    Err(vm.error("operation not supported with version object"))
}

#[native]
fn to_decimal(vm: &mut Vm, object: &Value) -> Result<Value> {
    convert(vm, object, Version::decimal)
}

#[native]
fn to_dotted_decimal(vm: &mut Vm, object: &Value) -> Result<Value> {
    convert(vm, object, Version::dotted)
}

fn convert(vm: &mut Vm, object: &Value, spell: fn(&Version) -> Str) -> Result<Value> {
    let text = spell(&Version::from_value(vm, object)?);
    let class = class_for(vm, object);
    from_value(vm, &text.into(), false)?.into_object(vm, &class)
}

#[native(usage = "version::from_tuple(proto, ...)")]
fn from_tuple(vm: &mut Vm, class: &Value, first: i64, others: Rest<'_>) -> Result<Value> {
    let others = others.iter().map(|part| vm.to_int(part));
    let parts = std::iter::once(Ok(first)).chain(others).collect::<Result<Vec<_>>>()?;
    if let Some(negative) = parts.iter().find(|part| **part < 0) {
        return Err(vm.error(format!("Value {negative} in version is negative")));
    }
    let original = Some(format!("v{}", parts.iter().map(i64::to_string).collect::<Vec<_>>().join(".")).into());
    let class = class_for(vm, class);
    Version { parts, original, is_dotted: true, is_alpha: false }.into_object(vm, &class)
}

/// A wrong invocant is reported before a missing operand.
#[native(name = ["vcmp", "(cmp", "(<=>"])]
fn compare(vm: &mut Vm, left: Object, Given(right): Given<&Value>, is_swapped: bool) -> Result<i64> {
    let right = right.ok_or_else(|| vm.error("Usage: version::vcmp(lobj, robj, ...)"))?;
    let order = match Object::of(vm, right)? {
        Some(right) => order(left.parts.len().max(right.parts.len()), |at| left.part(at).cmp(&right.part(at))),
        None => {
            let right = from_value(vm, right, false)?;
            order(left.parts.len().max(right.parts.len()), |at| left.part(at).cmp(&right.part(at)))
        }
    } as i64;
    Ok(if is_swapped { -order } else { order })
}

#[native(name = "VERSION", usage = "UNIVERSAL::VERSION(sv, ...)")]
pub(super) fn check_version(vm: &mut Vm, invocant: &Value, Given(wanted): Given<&Value>, _: Rest<'_>) -> Result<Value> {
    if invocant.is_reference() && !invocant.is_blessed() {
        return Err(vm.error("Cannot find version of an unblessed reference"));
    }
    let (name, class) = (class_name(invocant), super::universal::class_of(vm, invocant));
    let variable = class.as_ref().and_then(|class| vm.find_glob_in(class, "VERSION"));
    let declared = variable.map_or(Ok(Value::Undef), |glob| vm.get_scalar(&glob.scalar()))?;
    let present = declared.is_defined().then(|| from_value(vm, &declared, false)).transpose()?;
    if let Some(wanted) = wanted {
        let Some(present) = &present else {
            return Err(vm.error(match class {
                Some(_) => format!("{name} does not define ${name}::VERSION--version check failed"),
                None => format!("{name} defines neither package nor VERSION--version check failed"),
            }));
        };
        let wanted = from_value(vm, wanted, false)?;
        if wanted.compare(present).is_gt() {
            let spell = if wanted.is_dotted { Version::dotted } else { Version::text };
            return Err(vm.error(format!(
                "{name} version {} required--this is only version {}",
                spell(&wanted),
                spell(present)
            )));
        }
    }
    Ok(present.map(|version| version.text()).into())
}

/// The numbers of a version object, for `%vd`.
pub(crate) fn version_parts(vm: &mut Vm, value: &Value) -> Result<Option<Vec<i64>>> {
    Ok(from_object(vm, value)?.map(|version| {
        let written = version.text().text().replace(['v', '_'], "");
        written.split('.').map(|part| part.parse().unwrap_or(0)).collect()
    }))
}
