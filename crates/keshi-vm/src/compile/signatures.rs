//! The checks that a signature makes of its arguments.

use crate::base::{Category, Context, Result, Unwind, Vm};
use keshi_runtime::{Array, Str, Value};

/// How many names a message lists.
const NAMES_SHOWN: usize = 5;

impl Vm {
    /// The running sub's name, with a package even if the sub is lexical.
    fn signatured_name(&mut self) -> String {
        let Some(code) = self.current_sub() else { return String::new() };
        let description = code.description();
        if description.is_lexical { format!("{}::{}", description.package, description.name) } else { code.full_name() }
    }

    /// If the count is within the limits, the fault is a name without a value.
    #[cold]
    pub(crate) fn wrong_argument_count(&mut self, count: usize, least: usize, most: usize) -> Box<Unwind> {
        let name = self.signatured_name();
        let (amount, bound, limit) = match count {
            _ if count < least => ("few", "at least ", least),
            _ if count > most => ("many", "at most ", most),
            _ => return self.error_at_call(format!("Odd name/value argument for subroutine '{name}'")),
        };
        let bound = if least == most { "" } else { bound };
        self.error_at_call(format!(
            "Too {amount} arguments for subroutine '{name}' (got {count}; expected {bound}{limit})"
        ))
    }

    fn refuse_names(&mut self, problem: &str, names: &[Str]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let mut shown: Vec<String> = names.iter().take(NAMES_SHOWN).map(|name| format!("'{name}'")).collect();
        shown.extend((names.len() > NAMES_SHOWN).then(|| "...".into()));
        let (plural, name) = (if names.len() > 1 { "s" } else { "" }, self.signatured_name());
        Err(self
            .error_at_call(format!("{problem} named parameter{plural} {} to subroutine '{name}'", shown.join(", "))))
    }
}

pub fn signature_check(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    // A limit of -1 becomes one that no count reaches.
    let [count, least, most, pairs_from, invocants] =
        [0, 1, 2, 3, 4].map(|index| if let Value::Int(number) = arguments[index] { number as usize } else { 0 });
    if (least..=most).contains(&count) && count.saturating_sub(pairs_from) % 2 == 0 {
        return Ok(Value::Undef);
    }
    Err(vm.wrong_argument_count(count + invocants, least + invocants, most.saturating_add(invocants)))
}

/// Takes an array, whether there is a slurpy parameter, the numbers of positional and of named parameters, the name of
/// each of those and whether it is required, and the sub's arguments. Puts the value of each named parameter at its
/// place in the array, and returns a reference to the other pairs if they are wanted.
pub fn signature_named(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (given, has_slurpy) = (vm.to_array(&arguments[0])?, arguments[1].plain_truth());
    let [positional, named] = [2, 3].map(|at| arguments[at].plain_number().to_int() as usize);
    let (parameters, passed) = arguments[4..].split_at(2 * named);
    let (mut others, mut unknown) = (Vec::new(), Vec::new());
    given.resize(named);
    for pair in passed.get(positional..).unwrap_or_default().chunks(2) {
        let name = match &pair[0] {
            Value::Str(name) => name.clone(),
            name if name.is_defined() => vm.to_str(name)?,
            _ => {
                vm.warn(Category::Uninitialized, "Use of uninitialized value in signature processing")?;
                Str::default()
            }
        };
        if let Some(place) = parameters.iter().step_by(2).position(|own| own.as_str() == Some(&name)) {
            given.replace(place, pair.get(1).map(Value::read).unwrap_or_default()).discard();
        } else if has_slurpy {
            others.extend_from_slice(pair);
        } else {
            unknown.push(name);
        }
    }
    let mut missing = Vec::new();
    for (place, parameter) in parameters.chunks(2).enumerate() {
        if parameter[1].plain_truth() && matches!(given.slot(place), Value::Hole) {
            missing.push(parameter[0].plain_str());
        }
    }
    if !unknown.is_empty() || !missing.is_empty() {
        vm.refuse_names("Unrecognized", &unknown)?;
        vm.refuse_names("Missing required", &missing)?;
    }
    Ok(if has_slurpy { Array::from_values(others).into() } else { Value::Undef })
}
