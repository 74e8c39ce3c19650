//! Version objects, and the check behind `use Module VERSION`. See `perldoc version::Internals`.

use keshi_runtime::{Array, Detail, Hash, Value};
use keshi_vm::{Arguments, Category, Context, NativeFunction, Result, Vm};
use std::cmp::Ordering;

#[derive(Clone, Default)]
struct Version {
    parts: Vec<i64>,
    original: Option<String>,
    is_dotted: bool,
    is_alpha: bool,
}

pub(super) fn register(vm: &mut Vm) {
    let unsupported: NativeFunction = |vm, _, _| Err(vm.error("operation not supported with version object"));
    let stringify: NativeFunction = |vm, arguments, _| Ok(own(vm, arguments)?.text().into());
    let numify: NativeFunction = |vm, arguments, _| {
        let version = own(vm, arguments)?;
        if version.is_alpha {
            vm.warn(Category::Numeric, "alpha->numify() is lossy")?;
        }
        Ok(version.decimal().into())
    };
    let boolean: NativeFunction =
        |vm, arguments, _| Ok((own(vm, arguments)?.parts.iter().any(|&part| part != 0) as i64).into());
    vm.define_natives(
        "version",
        &[
            ("new", new),
            ("parse", new),
            ("qv", declare),
            ("declare", declare),
            ("stringify", stringify),
            ("(\"\"", stringify),
            ("numify", numify),
            ("(0+", numify),
            ("boolean", boolean),
            ("(bool", boolean),
            ("vcmp", compare),
            ("(cmp", compare),
            ("(<=>", compare),
            ("normal", |vm, arguments, _| Ok(own(vm, arguments)?.dotted().into())),
            ("is_alpha", |vm, arguments, _| Ok(own(vm, arguments)?.is_alpha.into())),
            ("is_qv", |vm, arguments, _| Ok(own(vm, arguments)?.is_dotted.into())),
            ("tuple", |vm, arguments, _| own(vm, arguments).and_then(|version| vm.list(version.parts))),
            ("from_tuple", from_tuple),
            ("to_decimal", |vm, arguments, context| convert(vm, arguments, Version::decimal, context)),
            ("to_dotted_decimal", |vm, arguments, context| convert(vm, arguments, Version::dotted, context)),
            ("_VERSION", check_version),
        ],
    );
    for name in ["()", "(+", "(-", "(*", "(/", "(abs", "(nomethod", "noop"] {
        vm.define_natives("version", &[(name, unsupported)]);
    }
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

fn own(vm: &mut Vm, arguments: &[Value]) -> Result<Version> {
    from_object(vm, arguments.at(0))?.ok_or_else(|| vm.error("lobj is not of type version"))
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

fn new(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 1..=3, "version::new(class, version)")?;
    // The form with three arguments is `qw$Revision: 2.7 $`.
    let value =
        arguments.get(2).map_or_else(|| arguments.at(1).clone(), |number| format!("v{}", number.plain_str()).into());
    from_value(vm, &value, false)?.into_object(vm, &class_name(&arguments[0]))
}

fn declare(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 1..=2, "version::qv(ver)")?;
    let (class, value) = match arguments {
        [_, Value::Undef] => return Err(vm.error("Invalid version format (version required)")),
        [class, value] => (class_name(class), value),
        _ => ("version".into(), &arguments[0]),
    };
    from_value(vm, value, true)?.into_object(vm, &class)
}

fn convert(vm: &mut Vm, arguments: &[Value], spell: fn(&Version) -> String, context: Context) -> Result<Value> {
    let text = spell(&own(vm, arguments)?);
    new(vm, &[arguments[0].clone(), text.into()], context)
}

fn from_tuple(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 2.., "version::from_tuple(proto, ...)")?;
    let parts = arguments[1..].iter().map(|part| vm.to_int(part)).collect::<Result<Vec<_>>>()?;
    if let Some(negative) = parts.iter().find(|part| **part < 0) {
        return Err(vm.error(format!("Value {negative} in version is negative")));
    }
    let original = Some(format!("v{}", parts.iter().map(i64::to_string).collect::<Vec<_>>().join(".")));
    Version { parts, original, is_dotted: true, is_alpha: false }.into_object(vm, &class_name(&arguments[0]))
}

fn compare(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let left = own(vm, arguments)?;
    vm.check_usage(arguments, 2.., "version::vcmp(lobj, robj, ...)")?;
    let order = left.compare(&from_value(vm, &arguments[1], false)?) as i64;
    Ok(if arguments.at(2).plain_truth() { -order } else { order }.into())
}

/// `UNIVERSAL::VERSION`.
pub(super) fn check_version(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 1.., "UNIVERSAL::VERSION(sv, ...)")?;
    if arguments[0].is_reference() && !arguments[0].is_blessed() {
        return Err(vm.error("Cannot find version of an unblessed reference"));
    }
    let (name, class) = (class_name(&arguments[0]), super::universal::class_of(vm, &arguments[0]));
    let variable = class.as_ref().and_then(|class| vm.find_glob_in(class, "VERSION"));
    let declared = variable.map_or(Ok(Value::Undef), |glob| vm.get_scalar(&glob.scalar()))?;
    let present = declared.is_defined().then(|| from_value(vm, &declared, false)).transpose()?;
    if let Some(wanted) = arguments.get(1) {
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
