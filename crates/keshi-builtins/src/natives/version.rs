//! Version objects, and the check behind `use Module VERSION`. See `perldoc version::Internals`.

use keshi_runtime::{Array, Detail, Hash, Value};
use keshi_vm::native::{FromValue, Given, List, Rest};
use keshi_vm::{Category, Result, Vm, native};
use std::cmp::Ordering;

#[derive(Clone, Default)]
struct Version {
    parts: Vec<i64>,
    original: Option<String>,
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

impl Version {
    /// The version that `text` starts with, and the rest. The error is the reason.
    fn parse(text: &str, is_dotted: bool) -> std::result::Result<(Version, &str), &'static str> {
        let text = text.trim_start();
        if text == "undef" {
            return Ok((Version { parts: vec![0], original: Some("0".into()), ..Version::default() }, ""));
        }
        let body = text.strip_prefix('v').unwrap_or(text);
        let (body, rest) =
            body.split_at(body.find(|it: char| !it.is_ascii_digit() && it != '.' && it != '_').unwrap_or(body.len()));
        let (has_v, dots, underscore) = (text.starts_with('v'), body.matches('.').count(), body.find('_'));
        let is_dotted = is_dotted || has_v || dots > 1;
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
        let digits = body.replace('_', "");
        let number = |digits: &str| if digits.is_empty() { 0 } else { digits.parse().unwrap_or(i64::MAX) };
        let mut parts: Vec<i64> = digits.split('.').map(number).collect();
        if is_dotted {
            parts.resize(parts.len().max(3), 0);
        } else if let Some((_, fraction)) = digits.split_once('.').filter(|parts| !parts.1.is_empty()) {
            parts.pop();
            parts.extend((0..fraction.len()).step_by(3).map(|at| number(&format!("{:0<3.3}", &fraction[at..]))));
        }
        let prefix = if has_v || is_dotted && dots == 1 { "v" } else { "" };
        Ok((
            Version { parts, original: Some(format!("{prefix}{body}")), is_dotted, is_alpha: underscore.is_some() },
            rest,
        ))
    }

    fn decimal(&self) -> String {
        let (whole, fraction) = self.parts.split_first().unwrap_or((&0, &[]));
        format!("{whole}.{:0<3}", fraction.iter().map(|part| format!("{part:03}")).collect::<String>())
    }

    fn dotted(&self) -> String {
        format!("v{}", (0..self.parts.len().max(3)).map(|at| self.part(at).to_string()).collect::<Vec<_>>().join("."))
    }

    fn text(&self) -> String {
        self.original.clone().unwrap_or_else(|| if self.is_dotted { self.dotted() } else { self.decimal() })
    }

    fn part(&self, index: usize) -> i64 {
        self.parts.get(index).copied().unwrap_or(0)
    }

    fn compare(&self, other: &Version) -> Ordering {
        let indexes = 0..self.parts.len().max(other.parts.len());
        indexes.clone().map(|at| self.part(at)).cmp(indexes.map(|at| other.part(at)))
    }

    fn into_object(self, vm: &mut Vm, class: &str) -> Result<Value> {
        let fields = Hash::new();
        fields.insert(&"original".into(), self.text().into());
        for (name, _) in [("qv", self.is_dotted), ("alpha", self.is_alpha)].into_iter().filter(|flag| flag.1) {
            fields.insert(&name.into(), 1.into());
        }
        let text = self.text();
        let width =
            text.split_once('.').and_then(|parts| parts.1.find('_')).filter(|&width| width < 3 && !self.is_dotted);
        width.into_iter().for_each(|width| fields.insert(&"width".into(), width.into()));
        fields.insert(&"version".into(), Array::from_values(self.parts.into_iter().map(Value::from)).into());
        let (object, class) = (fields.into(), vm.package(class));
        vm.bless(&object, &class).map(|()| object)
    }
}

/// `None` if the value is not an object of this class.
fn from_object(vm: &mut Vm, value: &Value) -> Result<Option<Version>> {
    let Some(class) = value.referent().and_then(|object| object.class()) else { return Ok(None) };
    if !vm.inherits(&class, &"version".into())? {
        return Ok(None);
    }
    let field = |name| if let Value::HashRef(fields) = value { fields.get_named(name) } else { None };
    let Some(Value::ArrayRef(parts)) = field("version") else { return Err(vm.error("Invalid version object")) };
    Ok(Some(Version {
        parts: parts.to_vec().iter().map(|part| part.plain_number().clamped()).collect(),
        original: field("original").map(|text| text.plain_str().to_string()),
        is_dotted: field("qv").is_some(),
        is_alpha: field("alpha").is_some(),
    }))
}

/// The invocant of a method.
impl FromValue for Version {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Version> {
        from_object(vm, object)?.ok_or_else(|| vm.error("lobj is not of type version"))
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

/// The form with three arguments is `qw$Revision: 2.7 $`.
#[native(name = ["new", "parse"], usage = "version::new(class, version)")]
fn new(vm: &mut Vm, class: &Value, version: Given<&Value>, Given(revision): Given<&Value>) -> Result<Value> {
    let revision = revision.map(|number| Value::from(format!("v{}", number.plain_str())));
    from_value(vm, revision.as_ref().unwrap_or(version.or(&Value::Undef)), false)?.into_object(vm, &class_name(class))
}

/// It is a function as well as a method.
#[native(name = ["qv", "declare"], usage = "version::qv(ver)")]
fn declare(vm: &mut Vm, first: &Value, Given(second): Given<&Value>) -> Result<Value> {
    let (class, value) = match second {
        Some(Value::Undef) => return Err(vm.error("Invalid version format (version required)")),
        Some(value) => (class_name(first), value),
        None => ("version".into(), first),
    };
    from_value(vm, value, true)?.into_object(vm, &class)
}

#[native(name = ["stringify", "(\"\""])]
fn stringify(version: Version) -> String {
    version.text()
}

#[native(name = ["numify", "(0+"])]
fn numify(vm: &mut Vm, version: Version) -> Result<String> {
    if version.is_alpha {
        vm.warn(Category::Numeric, "alpha->numify() is lossy")?;
    }
    Ok(version.decimal())
}

#[native(name = ["boolean", "(bool"])]
fn boolean(version: Version) -> i64 {
    version.parts.iter().any(|&part| part != 0).into()
}

#[native]
fn normal(version: Version) -> String {
    version.dotted()
}

#[native]
fn is_alpha(version: Version) -> bool {
    version.is_alpha
}

#[native]
fn is_qv(version: Version) -> bool {
    version.is_dotted
}

#[native]
fn tuple(version: Version) -> List<Vec<i64>> {
    List(version.parts)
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

fn convert(vm: &mut Vm, object: &Value, spell: fn(&Version) -> String) -> Result<Value> {
    let text = spell(&Version::from_value(vm, object)?);
    from_value(vm, &text.into(), false)?.into_object(vm, &class_name(object))
}

#[native(usage = "version::from_tuple(proto, ...)")]
fn from_tuple(vm: &mut Vm, class: &Value, first: i64, others: Rest<'_>) -> Result<Value> {
    let others = others.iter().map(|part| vm.to_int(part));
    let parts = std::iter::once(Ok(first)).chain(others).collect::<Result<Vec<_>>>()?;
    if let Some(negative) = parts.iter().find(|part| **part < 0) {
        return Err(vm.error(format!("Value {negative} in version is negative")));
    }
    let original = Some(format!("v{}", parts.iter().map(i64::to_string).collect::<Vec<_>>().join(".")));
    Version { parts, original, is_dotted: true, is_alpha: false }.into_object(vm, &class_name(class))
}

/// A wrong invocant is reported before a missing operand.
#[native(name = ["vcmp", "(cmp", "(<=>"])]
fn compare(vm: &mut Vm, left: Version, Given(right): Given<&Value>, is_swapped: bool) -> Result<i64> {
    let right = right.ok_or_else(|| vm.error("Usage: version::vcmp(lobj, robj, ...)"))?;
    let order = left.compare(&from_value(vm, right, false)?) as i64;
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
        let written = version.text().replace(['v', '_'], "");
        written.split('.').map(|part| part.parse().unwrap_or(0)).collect()
    }))
}
