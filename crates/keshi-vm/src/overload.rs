//! Operator overloading, with the rules of the `overload` manual for deriving one operator from another.

use crate::{Context, Result, Vm};
use keshi_runtime::{Code, Package, Ptr, Value, flag};
use keshi_syntax::pragmas::hint;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
enum Fallback {
    /// Derive nothing.
    Never,
    /// Derive what can be derived, and otherwise die.
    Unset,
    /// Derive, and otherwise use the plain operator.
    Always,
}

impl Vm {
    #[inline]
    pub fn is_overloaded(&mut self, value: &Value) -> bool {
        value.referent().is_some_and(|object| object.may_overload()) && self.overloading_class(value).is_some()
    }

    fn overloading_class(&mut self, value: &Value) -> Option<Rc<Package>> {
        let class = value.referent()?.class()?;
        let known = self.class_cache(&class).is_overloaded;
        let is_overloaded = known.unwrap_or_else(|| {
            let found = ["((", "()"].iter().any(|name| matches!(self.find_method(&class, name), Ok(Some(_))));
            let found = found && self.overloads_something(&class);
            *self.class_cache(&class).is_overloaded.insert(found)
        });
        if !is_overloaded {
            class.no_overloading_at.set(self.world.generation.get());
        }
        (is_overloaded && !self.ignores_overload(None)).then_some(class)
    }

    /// Whether `no overloading` covers the operator or, without one, every operator.
    #[inline]
    pub(crate) fn ignores_overload(&self, operator: Option<&str>) -> bool {
        self.has_hint(hint::NO_OVERLOADING) && {
            let hints = self.pragmas().and_then(|pragmas| pragmas.hint_hash.as_ref()).map(crate::from_opaque);
            let listed = if let Some(Value::HashRef(hints)) = hints { hints.get_named("overloading") } else { None };
            listed.is_none_or(|listed| listed.plain_str().text().split(' ').any(|name| Some(name) == operator))
        }
    }

    /// A bare `use overload` overloads nothing.
    fn overloads_something(&mut self, class: &Package) -> bool {
        let ancestors = self.linearization(class).unwrap_or_default();
        ancestors.iter().filter_map(|name| self.find_package(&name.to_string())).any(|ancestor| {
            ancestor.stash.iter().any(|(name, _)| name.bytes().starts_with(b"(") && name.bytes() != b"((")
        })
    }

    /// The method for an operator, as `use overload` spells it.
    pub fn overload_method(&mut self, value: &Value, operator: &str) -> Result<Option<Ptr<Code>>> {
        let Some(class) = self.overloading_class(value).filter(|_| !self.ignores_overload(Some(operator))) else {
            return Ok(None);
        };
        let mut buffer = [b'('; 16];
        let key = &mut buffer[..=operator.len().min(15)];
        key[1..].copy_from_slice(&operator.as_bytes()[..operator.len().min(15)]);
        let key = std::str::from_utf8(key).unwrap_or_default();
        let Some(code) = self.find_method(&class, key)? else { return Ok(None) };
        let description = code.description();
        if description.package.bytes() != b"overload" || !description.name.bytes().ends_with(b"nil") {
            return Ok(Some(code));
        }
        // The method was given by name, which the glob's scalar holds.
        let Some(glob) = self.find_method_glob(&class, key, 0)? else { return Ok(None) };
        let name = glob.scalar().get().plain_str().to_string();
        match self.find_method(&class, &name)? {
            None => self.autoloader(&class, &name, 0)?.map(Some).ok_or_else(|| {
                let class = &class.name;
                self.error(format!("Can't resolve method \"{name}\" overloading \"{operator}\" in package \"{class}\""))
            }),
            found => Ok(found),
        }
    }

    fn fallback(&mut self, value: &Value) -> Result<Fallback> {
        let Some(class) = self.overloading_class(value) else { return Ok(Fallback::Always) };
        Ok(match self.find_method_glob(&class, "()", 0)?.map(|glob| glob.scalar().get()) {
            Some(setting) if setting.plain_truth() => Fallback::Always,
            Some(setting) if setting.is_defined() => Fallback::Never,
            _ => Fallback::Unset,
        })
    }

    /// Calls the method for `operator` of `object`, if it has one.
    fn try_method(&mut self, operator: &str, object: &Value, other: &Value, swapped: Value) -> Result<Option<Value>> {
        let Some(method) = self.overload_method(object, operator)? else { return Ok(None) };
        self.call(&method, &[object.clone(), other.clone(), swapped], Context::Scalar).map(Some)
    }

    fn try_either(&mut self, operator: &str, left: &Value, right: &Value) -> Result<Option<Value>> {
        match self.try_method(operator, left, right, Value::False)? {
            None => self.try_method(operator, right, left, Value::True),
            found => Ok(found),
        }
    }

    fn try_nomethod(&mut self, operator: &str, left: &Value, right: &Value, swapped: Value) -> Result<Option<Value>> {
        for (object, other, swapped) in [(left, right, swapped), (right, left, Value::True)] {
            if let Some(method) = self.overload_method(object, "nomethod")? {
                let arguments = [object.clone(), other.clone(), swapped, operator.into()];
                return self.call(&method, &arguments, Context::Scalar).map(Some);
            }
        }
        Ok(None)
    }

    /// `""`, `0+` or `bool`, each of which stands in for the others. `None` if the reference stands for itself.
    pub(crate) fn overloaded_conversion(&mut self, operator: &str, value: &Value) -> Result<Option<Value>> {
        if !self.is_overloaded(value) || self.ignores_overload(Some(operator)) {
            return Ok(None);
        }
        self.check_depth()?;
        let others =
            if operator == "0+" { ["\"\"", "bool"] } else { ["0+", if operator == "bool" { "\"\"" } else { "bool" }] };
        let mut result = self.try_method(operator, value, &Value::Undef, Value::False)?;
        for other in others {
            if result.is_none() && self.fallback(value)? != Fallback::Never {
                result = self.try_method(other, value, &Value::Undef, Value::False)?;
            }
        }
        if result.is_none() {
            result = self.try_nomethod(operator, value, &Value::Undef, Value::False)?;
        }
        let address = |value: &Value| value.referent().map(|object| object.address());
        Ok(result.filter(|result| address(result) != address(value)))
    }

    pub(crate) fn overloaded_dereference(&mut self, operator: &str, value: &Value) -> Result<Option<Value>> {
        if value.is_blessed() { self.try_method(operator, value, &Value::Undef, Value::False) } else { Ok(None) }
    }

    /// An operator of one operand, such as `neg`, `abs`, `sqrt` or `<>`. `None` means that the plain one applies.
    pub fn overloaded_unary(&mut self, operator: &str, value: &Value) -> Result<Option<Value>> {
        if !self.is_overloaded(value) {
            return Ok(None);
        }
        if let Some(result) = self.try_method(operator, value, &Value::Undef, Value::False)? {
            return Ok(Some(result));
        }
        let (fallback, zero) = (self.fallback(value)?, Value::Int(0));
        let can = |vm: &mut Vm, operators: [&str; 2]| -> Result<bool> {
            Ok(vm.overload_method(value, operators[0])?.is_some() || vm.overload_method(value, operators[1])?.is_some())
        };
        let derived = match operator {
            _ if fallback == Fallback::Never => None,
            "neg" => self.try_method("-", value, &zero, Value::True)?,
            "abs" if can(self, ["<", "<=>"])? && can(self, ["neg", "-"])? => {
                let is_negative = self.overloaded_binary("<", value, &zero, false)?.unwrap_or_default();
                if self.is_true(&is_negative)? { self.overloaded_unary("neg", value)? } else { Some(value.clone()) }
            }
            "!" if can(self, ["bool", "0+"])? || can(self, ["\"\"", "bool"])? => return Ok(None),
            _ => None,
        };
        if derived.is_some() || matches!(operator, "int" | "<>" | "qr" | "-X") {
            return Ok(derived);
        }
        match self.try_nomethod(operator, value, &Value::Undef, Value::False)? {
            None if fallback != Fallback::Always && operator != "!" => {
                let class = self.overloading_class(value).map(|class| class.name.clone()).unwrap_or_default();
                Err(self.error(format!(
                    "Operation \"{operator}\": no method found, argument in overloaded package {class}"
                )))
            }
            result => Ok(result),
        }
    }

    /// A mutator gets an object of its own, if the class says how to copy one. `value` is itself a second reference.
    fn unshared(&mut self, value: &Value, other: &Value) -> Result<Value> {
        let is_both =
            |object: &keshi_runtime::Header| other.referent().is_some_and(|other| std::ptr::eq(other, object));
        if value.referent().is_some_and(|object| object.count() > 2 + u32::from(is_both(object))) {
            if let Some(copy) = self.try_method("=", value, &Value::Undef, Value::False)? {
                return Ok(copy);
            }
            if let Value::ScalarRef(scalar) = value
                && let Some(class) = scalar.class().filter(|_| !scalar.get().is_reference() && !scalar.has(flag::MAGIC))
            {
                let copy = Value::ScalarRef(keshi_runtime::Scalar::new(scalar.get()));
                return self.bless(&copy, &class).map(|()| copy);
            }
        }
        Ok(value.clone())
    }

    /// `++` or `--`: the variable's new value.
    pub(crate) fn overloaded_step(&mut self, is_increment: bool, value: &Value) -> Result<Option<Value>> {
        let Some(method) = self.overload_method(value, if is_increment { "++" } else { "--" })? else {
            return self.overloaded_binary(if is_increment { "+" } else { "-" }, value, &Value::Int(1), true);
        };
        let variable = keshi_runtime::Scalar::new(self.unshared(value, &Value::Undef)?);
        self.call(&method, &[Value::Cell(variable.clone()), Value::Undef, Value::False], Context::Scalar)?;
        Ok(Some(variable.get()))
    }

    /// An operator of two operands. `None` means that the plain one applies.
    pub fn overloaded_binary(
        &mut self,
        operator: &str,
        left: &Value,
        right: &Value,
        assigns: bool,
    ) -> Result<Option<Value>> {
        if !self.is_overloaded(left) && !self.is_overloaded(right) {
            return Ok(None);
        }
        let written = if assigns { format!("{operator}=").into() } else { std::borrow::Cow::from(operator) };
        if assigns && self.overload_method(left, &written)?.is_some() {
            let left = self.unshared(left, right)?;
            return self.try_method(&written, &left, right, Value::Undef);
        }
        let swapped = || if assigns { Value::Undef } else { Value::False };
        if (!assigns || self.fallback(left)? != Fallback::Never)
            && let Some(result) = self.try_method(operator, left, right, swapped())?
        {
            return Ok(Some(result));
        }
        if let Some(result) = self.try_method(operator, right, left, Value::True)? {
            return Ok(Some(result));
        }
        let fallbacks = [self.fallback(left)?, self.fallback(right)?];
        let may_derive = !fallbacks.contains(&Fallback::Never);
        let comparisons = ["<", "<=", "==", "!=", ">=", ">", "lt", "le", "eq", "ne", "ge", "gt"];
        if let Some(position) = comparisons.iter().position(|comparison| *comparison == operator)
            && may_derive
            && let Some(order) = self.try_either(if position < 6 { "<=>" } else { "cmp" }, left, right)?
        {
            let order = self.to_int(&order)?;
            return Ok(Some(
                [order < 0, order <= 0, order == 0, order != 0, order >= 0, order > 0][position % 6].into(),
            ));
        }
        if operator == "."
            && may_derive
            && self.overload_method(left, "\"\"")?.or(self.overload_method(right, "\"\"")?).is_some()
        {
            return Ok(None);
        }
        if let Some(result) = self.try_nomethod(&written, left, right, swapped())? {
            return Ok(Some(result));
        }
        if fallbacks == [Fallback::Always; 2] || (may_derive && matches!(operator, "." | "x")) || operator == "~~" {
            return Ok(None);
        }
        let [left, right] = [left, right].map(|value| match self.overloading_class(value) {
            Some(class) => format!("in overloaded package {}", class.name),
            None => "has no overloaded magic".into(),
        });
        Err(self.error(format!(
            "Operation \"{written}\": no method found,\n\tleft argument {left},\n\tright argument {right}"
        )))
    }
}
