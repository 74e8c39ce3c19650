//! Operator overloading, with the rules of the `overload` manual for deriving one operator from another.

use crate::base::origin::slot_behind;
use crate::base::{BinaryOp, Category, Context, Result, Vm, Window, from_opaque};
use keshi_bytecode::{Field, Function, Instruction, Op, Operand};
use keshi_runtime::{Code, Package, Ptr, Scalar, Value, flag};
use keshi_syntax::pragmas::hint;
use std::rc::Rc;

/// How an operator of two operands is written.
#[derive(Clone, Copy, PartialEq)]
pub enum OperatorForm {
    /// As `+` is.
    Plain,
    /// As `+=` is.
    Assignment,
}

impl OperatorForm {
    #[inline]
    pub fn assignment_if(assigns: bool) -> OperatorForm {
        if assigns { OperatorForm::Assignment } else { OperatorForm::Plain }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fallback {
    /// Derive nothing.
    Never,
    /// Derive what can be derived, and otherwise die.
    Unset,
    /// Derive, and otherwise use the plain operator.
    Always,
}

/// What a method is told besides its operands.
#[derive(Clone, Copy)]
struct Use {
    context: Context,
    /// It is a bitwise operator under the `bitwise` feature.
    is_numeric: bool,
}

impl Use {
    const PLAIN: Use = Use { context: Context::Scalar, is_numeric: false };
}

impl Vm {
    #[inline]
    pub fn is_overloaded(&mut self, value: &Value) -> bool {
        value.referent().is_some_and(|object| object.may_overload()) && self.overloading_class(value).is_some()
    }

    fn overloading_class(&mut self, value: &Value) -> Option<Rc<Package>> {
        let class = value.referent().filter(|object| object.may_overload())?.class()?;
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
            let hints = self.pragmas().and_then(|pragmas| pragmas.hint_hash.as_ref()).map(from_opaque);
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
    #[inline]
    pub fn overload_method(&mut self, value: &Value, operator: &str) -> Result<Option<Ptr<Code>>> {
        let Some(class) = value.referent().filter(|object| object.may_overload()).and_then(|object| object.class())
        else {
            return Ok(None);
        };
        let short_name = operator.bytes().fold(0, |bits, byte| bits << 8 | u64::from(byte));
        if !self.has_hint(hint::NO_OVERLOADING)
            && let Some(known) = self.class_cache(&class).operators.get(&short_name)
        {
            return Ok(known.clone());
        }
        self.find_overload_method(value, operator, short_name)
    }

    #[inline(never)]
    fn find_overload_method(&mut self, value: &Value, operator: &str, short_name: u64) -> Result<Option<Ptr<Code>>> {
        let Some(class) = self.overloading_class(value).filter(|_| !self.ignores_overload(Some(operator))) else {
            return Ok(None);
        };
        let mut buffer = [b'('; 16];
        let key = &mut buffer[..=operator.len().min(15)];
        key[1..].copy_from_slice(&operator.as_bytes()[..operator.len().min(15)]);
        let key = std::str::from_utf8(key).unwrap_or_default();
        let method = self.find_method(&class, key)?;
        let is_named = |code: &Ptr<Code>| {
            let description = code.description();
            description.package.bytes() == b"overload" && description.name.bytes().ends_with(b"nil")
        };
        let Some(code) = method.clone().filter(is_named) else {
            self.class_cache(&class).operators.insert(short_name, method.clone());
            return Ok(method);
        };
        if self.find_glob("overload::nil").is_none() {
            return Ok(Some(code));
        }
        // The method was given by name, which the glob's scalar holds.
        let Some(glob) = self.find_method_glob(&class, key, 0)? else { return Ok(None) };
        let name = glob.scalar().get().plain_str().to_string();
        if name.contains("::") || name.contains('\'') {
            return self.resolve_method(value, &name.replace('\'', "::")).map(|(code, _)| Some(code));
        }
        match self.find_method(&class, &name)? {
            None => self.autoloader(&class, &name, 0)?.map(Some).ok_or_else(|| {
                let problem = if name.is_empty() {
                    "Stub found while resolving method \"???\"".into()
                } else {
                    format!("Can't resolve method \"{name}\"")
                };
                self.error(format!("{problem} overloading \"{operator}\" in package \"{}\"", class.name))
            }),
            found => Ok(found),
        }
    }

    /// Calls the method for an operator that nothing else can stand in for, such as `-X`, if the value has one.
    pub fn overloaded_call(
        &mut self,
        operator: &str,
        value: &Value,
        other: Value,
        context: Context,
    ) -> Result<Option<Value>> {
        let Some(method) = self.overload_method(value, operator)? else { return Ok(None) };
        self.apply_method(&method, [value.clone(), other, Value::False], None, Use { context, ..Use::PLAIN }).map(Some)
    }

    /// Dies if any operator of the value's class names a method that does not exist, which says more than its absence.
    fn check_named_methods(&mut self, value: &Value) -> Result<()> {
        let Some(class) = self.overloading_class(value) else { return Ok(()) };
        for ancestor in self.linearization(&class)?.iter() {
            for (key, _) in self.find_package(&ancestor.to_string()).iter().flat_map(|package| package.stash.iter()) {
                if let Some(operator) = key.text().strip_prefix('(').filter(|operator| !["(", ")"].contains(operator)) {
                    self.overload_method(value, operator)?;
                }
            }
        }
        Ok(())
    }

    fn fallback(&mut self, value: &Value) -> Result<Fallback> {
        self.overloading_class(value).map_or(Ok(Fallback::Always), |class| self.fallback_of(&class))
    }

    fn fallback_of(&mut self, class: &Package) -> Result<Fallback> {
        let known = self.class_cache(class).fallback.clone();
        let glob = match known {
            Some(glob) => glob,
            None => {
                let glob = self.find_method_glob(class, "()", 0)?;
                self.class_cache(class).fallback.insert(glob).clone()
            }
        };
        Ok(match glob.map(|glob| glob.scalar().get()) {
            Some(setting) if setting.plain_truth() => Fallback::Always,
            Some(setting) if setting.is_defined() => Fallback::Never,
            _ => Fallback::Unset,
        })
    }

    /// Whether one of the value's methods may stand in for another.
    fn may_derive(&mut self, value: &Value) -> Result<bool> {
        let Some(class) = self.overloading_class(value) else { return Ok(false) };
        Ok(self.fallback_of(&class)? != Fallback::Never)
    }

    /// The first of these operators that the value has a method for.
    fn first_method(&mut self, value: &Value, operators: &[&str]) -> Result<Option<Ptr<Code>>> {
        operators.iter().find_map(|operator| self.overload_method(value, operator).transpose()).transpose()
    }

    /// Calls a method of `object`. `name` is the operator's, for `nomethod`.
    fn apply_method(
        &mut self,
        method: &Code,
        [object, other, swapped]: [Value; 3],
        name: Option<&str>,
        how: Use,
    ) -> Result<Value> {
        let object = self.operand_cell(method, &object).map_or(object, Value::Cell);
        let tied = self.objects.last_tied_object.clone();
        let result = if how.is_numeric || name.is_some() {
            let arguments = [object, other, swapped, name.into(), Value::True];
            self.call(method, &arguments[..4 + usize::from(how.is_numeric)], how.context)
        } else {
            let arguments = [object, other, swapped];
            let result = self.call(method, &arguments, how.context);
            arguments.into_iter().for_each(Value::discard);
            result
        };
        self.objects.last_tied_object = tied;
        result
    }

    /// The variable that holds an operand of the running instruction, if the method could tell it from a copy: it is
    /// tied, or the method assigns to `$_[0]`, as those of lazy objects do.
    fn operand_cell(&mut self, method: &Code, object: &Value) -> Option<Ptr<Scalar>> {
        if let Some(cell) = self.tied_operand(object) {
            return Some(cell);
        }
        if !self.changes_invocant(method, Context::Scalar).ok()? || !object.is_reference() {
            return None;
        }
        let at = self.window()?;
        let slot = |operand: Operand| {
            if operand.is_temporary() && !matches!(at.raw(operand), Value::Cell(_)) {
                slot_behind(at, operand)
            } else {
                Some(at.slot(operand))
            }
        };
        let found = operands(at).into_iter().filter_map(slot).find(|slot| address(slot.peek()) == address(object));
        found.map(|slot| slot.get().promote())
    }

    /// The tied variable or element that has just yielded this object.
    fn tied_operand(&self, object: &Value) -> Option<Ptr<Scalar>> {
        let (instruction, cell) = self.objects.last_tied_object.as_ref()?;
        let is_current = self.frames().next().is_some_and(|frame| frame.pc as usize == *instruction);
        let Value::ScalarRef(cell) = cell.get() else { return None };
        (is_current && object.is_reference() && address(&cell.get()) == address(object)).then_some(cell)
    }

    /// Remembers that a tie has yielded an object, for any operator of its own that the same instruction then calls.
    pub(crate) fn note_tied_object(&mut self, scalar: &Scalar, value: &Value) {
        let instruction = self.frames().next().map(|frame| frame.pc as usize);
        if value.referent().is_some_and(|object| object.may_overload())
            && let Some(instruction) = instruction
        {
            let holder = Scalar::new(scalar.reference());
            holder.weaken();
            self.objects.last_tied_object = Some((instruction, holder));
        }
    }

    fn try_unary(&mut self, operators: &[&str], value: &Value, how: Use) -> Result<Option<Value>> {
        let Some(method) = self.first_method(value, operators)? else { return Ok(None) };
        self.apply_method(&method, [value.clone(), Value::Undef, Value::False], None, how).map(Some)
    }

    /// The last resort for an operator of one operand, which is a value or its variable.
    fn unary_without_method(
        &mut self,
        operator: &str,
        value: &Value,
        operand: Value,
        how: Use,
    ) -> Result<Option<Value>> {
        if let Some(method) = self.overload_method(value, "nomethod")? {
            return self.apply_method(&method, [operand, Value::Undef, Value::False], Some(operator), how).map(Some);
        }
        if self.fallback(value)? == Fallback::Always {
            return Ok(None);
        }
        self.check_named_methods(value)?;
        let argument = self.describe_operand(value);
        Err(self.error(format!("Operation \"{operator}\": no method found, argument {argument}")))
    }

    fn describe_operand(&mut self, value: &Value) -> String {
        match self.overloading_class(value) {
            Some(class) => format!("in overloaded package {}", class.name),
            None => "has no overloaded magic".into(),
        }
    }

    /// `""`, `0+` or `bool`, each of which stands in for the others. `None` if the reference stands for itself.
    pub fn overloaded_conversion(&mut self, operator: &str, value: &Value) -> Result<Option<Value>> {
        if !self.is_overloaded(value) || self.ignores_overload(Some(operator)) {
            return Ok(None);
        }
        self.check_depth()?;
        let others =
            if operator == "0+" { ["\"\"", "bool"] } else { ["0+", if operator == "bool" { "\"\"" } else { "bool" }] };
        let mut result = self.try_unary(&[operator], value, Use::PLAIN)?;
        if result.is_none() && self.may_derive(value)? {
            result = self.try_unary(&others, value, Use::PLAIN)?;
        }
        if result.is_none() {
            result = self.unary_without_method(operator, value, value.clone(), Use::PLAIN)?;
        }
        Ok(result.filter(|result| address(result) != address(value)))
    }

    pub(crate) fn overloaded_dereference(&mut self, operator: &str, value: &Value) -> Result<Option<Value>> {
        if !value.is_blessed() {
            return Ok(None);
        }
        self.objects.last_tied_object = None;
        self.try_unary(&[operator], value, Use::PLAIN)
    }

    /// An operator of one operand, such as `neg`, `abs` or `sqrt`. `None` means that the plain one applies.
    pub fn overloaded_unary(&mut self, operator: &str, value: &Value) -> Result<Option<Value>> {
        if !self.is_overloaded(value) || self.ignores_overload(Some(operator)) {
            return Ok(None);
        }
        let how = self.operator_use();
        if let Some(result) = self.try_unary(&[operator], value, how)? {
            return Ok(Some(result));
        }
        let zero = Value::Int(0);
        match operator {
            _ if !self.may_derive(value)? => {}
            "int" => return Ok(None),
            "!" if let Some(truth) = self.try_unary(&["bool", "0+", "\"\""], value, Use::PLAIN)? => {
                return Ok(Some((!self.is_true(&truth)?).into()));
            }

            "neg" if let Some(method) = self.overload_method(value, "-")? => {
                return self.apply_method(&method, [value.clone(), zero, Value::True], None, how).map(Some);
            }
            "abs"
                if self.first_method(value, &["<", "<=>"])?.is_some()
                    && self.first_method(value, &["neg", "-"])?.is_some() =>
            {
                let is_negative =
                    self.binary_for("<", value, &zero, OperatorForm::Plain, Use::PLAIN)?.unwrap_or_default();
                return if self.is_true(&is_negative)? {
                    self.overloaded_unary("neg", value)
                } else {
                    Ok(Some(value.clone()))
                };
            }
            _ => {}
        }
        self.unary_without_method(operator, value, value.clone(), how)
    }

    /// A mutator gets an object of its own. `value` is itself a second reference, and `other` may be a third.
    fn unshared(&mut self, value: &Value, other: &Value) -> Result<Value> {
        let tied = self.tied_operand(value);
        let copy = self.copy_if_shared(value, other)?;
        if let Some(cell) = tied.filter(|_| address(&copy) != address(value)) {
            let note = self.objects.last_tied_object.clone();
            self.set_scalar(&cell, copy.clone())?;
            self.objects.last_tied_object = note;
        }
        Ok(copy)
    }

    fn copy_if_shared(&mut self, value: &Value, other: &Value) -> Result<Value> {
        let expected = 2 + u32::from(address(other) == address(value)) + self.holds_by_loops(value);
        if value.referent().is_none_or(|object| object.count() <= expected) {
            return Ok(value.clone());
        }
        let mut copy = self.try_unary(&["="], value, Use::PLAIN)?;
        if copy.is_none()
            && let Value::ScalarRef(scalar) = value
            && let Some(class) = scalar.class().filter(|_| !scalar.get().is_reference() && !scalar.has(flag::MAGIC))
            && self.may_derive(value)?
        {
            let copy = Value::ScalarRef(Scalar::new(scalar.get()));
            return self.bless(&copy, &class).map(|()| copy);
        }
        if copy.is_none() {
            copy = self.unary_without_method("=", value, value.clone(), Use::PLAIN)?;
        }
        match copy {
            Some(copy) if !copy.is_reference() => Err(self.error("Copy method did not return a reference")),
            copy => Ok(copy.unwrap_or_else(|| value.clone())),
        }
    }

    /// How often a loop's own list holds the object beside the loop's variable, where perl has only one scalar.
    fn holds_by_loops(&self, value: &Value) -> u32 {
        let Some(at) = self.window() else { return 0 };
        let holds = |op: &&Op| {
            let Instruction::NextElement { private: true, state, .. } = op.instruction else { return false };
            let (Value::ArrayRef(list), Value::Int(next)) = (&*at.raw(state), &*at.raw(state.following())) else {
                return false;
            };
            address(&list.slot((*next as usize).wrapping_sub(1))) == address(value)
        };
        at.routine().chunk.code[at.frame().index()..].iter().find(holds).is_some().into()
    }

    /// `++` or `--`: the variable's new value.
    pub(crate) fn overloaded_step(&mut self, is_increment: bool, value: &Value) -> Result<Option<Value>> {
        let [step, assigning, plain] = if is_increment { ["++", "+=", "+"] } else { ["--", "-=", "-"] };
        if !self.is_overloaded(value) || self.ignores_overload(Some(step)) {
            return Ok(None);
        }
        let (may_derive, how) = (self.may_derive(value)?, Use { is_numeric: false, ..self.operator_use() });
        let (method, [other, swapped], name) = if let Some(method) = self.overload_method(value, step)? {
            (method, [Value::Undef, Value::False], None)
        } else if may_derive && let Some(method) = self.overload_method(value, assigning)? {
            (method, [Value::True, Value::Undef], None)
        } else if may_derive && let Some(method) = self.overload_method(value, plain)? {
            return self.apply_method(&method, [value.clone(), Value::True, Value::Undef], None, Use::PLAIN).map(Some);
        } else if let Some(method) = self.overload_method(value, "nomethod")? {
            (method, [Value::Undef, Value::False], Some(step))
        } else {
            return self.unary_without_method(step, value, Value::Undef, how);
        };
        let how = if name.is_some() && may_derive { Use::PLAIN } else { how };
        let object = self.unshared(value, &Value::Undef)?;
        let variable = self.tied_operand(&object).unwrap_or_else(|| Scalar::new(object));
        self.apply_method(&method, [Value::Cell(variable.clone()), other, swapped], name, how)?;
        Ok(Some(variable.get()))
    }

    /// An operator of two operands. `None` means that the plain one applies.
    pub fn overloaded_binary(
        &mut self,
        operator: &str,
        left: &Value,
        right: &Value,
        form: OperatorForm,
    ) -> Result<Option<Value>> {
        if !self.is_overloaded(left) && !self.is_overloaded(right) || self.ignores_overload(Some(operator)) {
            return Ok(None);
        }
        let how = self.operator_use();
        self.binary_for(
            operator,
            left,
            right,
            form,
            if form == OperatorForm::Assignment { Use { context: Context::Scalar, ..how } } else { how },
        )
    }

    fn binary_for(
        &mut self,
        operator: &str,
        left: &Value,
        right: &Value,
        form: OperatorForm,
        how: Use,
    ) -> Result<Option<Value>> {
        let assigns = form == OperatorForm::Assignment;
        let mut letters = [b'='; 9];
        letters.iter_mut().zip(operator.bytes()).for_each(|(letter, byte)| *letter = byte);
        let written =
            if assigns { str::from_utf8(&letters[..=operator.len().min(8)]).unwrap_or_default() } else { operator };
        let straight = |left: Value| [left, right.clone(), if assigns { Value::Undef } else { Value::False }];
        let swapped = || [right.clone(), left.clone(), Value::True];
        if let Some(method) = self.overload_method(left, written)? {
            let left = if assigns { self.unshared(left, right)? } else { left.clone() };
            return self.apply_method(&method, straight(left), None, how).map(Some);
        }
        if assigns
            && self.may_derive(left)?
            && let Some(method) = self.overload_method(left, operator)?
        {
            return self.apply_method(&method, straight(left.clone()), None, how).map(Some);
        }
        if let Some(method) = self.overload_method(right, operator)? {
            return self.apply_method(&method, swapped(), None, how).map(Some);
        }
        let may_derive = [self.may_derive(left)?, self.may_derive(right)?];
        if matches!(operator, "." | "x") && may_derive.contains(&true) {
            if operator == "x" && !assigns {
                self.objects.last_tied_object = None;
            }
            return Ok(None);
        }
        let comparisons = [b"< ", b"<=", b"==", b"!=", b">=", b"> ", b"lt", b"le", b"eq", b"ne", b"ge", b"gt"];
        let padded = match operator.as_bytes() {
            [only] => [*only, b' '],
            letters => letters.try_into().unwrap_or_default(),
        };
        if let Some(position) = comparisons.iter().position(|comparison| **comparison == padded) {
            for (may_derive, arguments) in may_derive.into_iter().zip([straight(left.clone()), swapped()]) {
                if may_derive
                    && let Some(method) =
                        self.overload_method(&arguments[0], if position < 6 { "<=>" } else { "cmp" })?
                {
                    let order = self.apply_method(&method, arguments, None, Use::PLAIN)?;
                    if !order.is_defined() {
                        self.warn(
                            Category::Uninitialized,
                            format!("Use of uninitialized value in {}", self.operation()),
                        )?;
                    }
                    let order = if order.is_defined() { self.to_int(&order)? } else { 0 };
                    return Ok(Some(
                        [order < 0, order <= 0, order == 0, order != 0, order >= 0, order > 0][position % 6].into(),
                    ));
                }
            }
        }
        if let Some(method) = self.overload_method(left, "nomethod")? {
            let left = if assigns { self.unshared(left, right)? } else { left.clone() };
            return self.apply_method(&method, straight(left), Some(written), how).map(Some);
        }
        if let Some(method) = self.overload_method(right, "nomethod")? {
            return self.apply_method(&method, swapped(), Some(written), how).map(Some);
        }
        if [self.fallback(left)?, self.fallback(right)?] == [Fallback::Always; 2] {
            return Ok(None);
        }
        let [left, right] = [left, right].map(|value| self.describe_operand(value));
        Err(self.error(format!(
            "Operation \"{written}\": no method found,\n\tleft argument {left},\n\tright argument {right}"
        )))
    }

    /// How the running instruction uses its operator.
    fn operator_use(&self) -> Use {
        let Some(at) = self.window() else { return Use::PLAIN };
        let (chunk, index) = (&at.routine().chunk, at.frame().index());
        let is_numeric = match chunk.code[index].instruction {
            Instruction::Binary { op, .. } | Instruction::Update { op, .. } => {
                matches!(op, BinaryOp::NumericAnd | BinaryOp::NumericOr | BinaryOp::NumericXor)
            }
            Instruction::Unary { function, .. } => function == Function::NumericComplement,
            _ => false,
        };
        let is_void = chunk.void_operators.binary_search(&(index as u32)).is_ok();
        Use { context: if is_void { Context::Void } else { Context::Scalar }, is_numeric }
    }
}

/// The variables and temporaries that the running instruction reads.
fn operands(at: Window) -> Vec<Operand> {
    let mut found = Vec::new();
    at.routine().chunk.code[at.frame().index()].instruction.for_each_field(|field| match field {
        Field::In(operand) | Field::Take(operand) | Field::Mut(operand) => found.push(operand),
        Field::Items(items) => found.extend(at.list(items)),
        _ => {}
    });
    found.retain(|operand| !operand.is_none() && !operand.is_constant());
    found
}

fn address(value: &Value) -> Option<usize> {
    value.referent().map(|object| object.address())
}
