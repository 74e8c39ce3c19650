//! Functions on whole arrays, hashes and lists. A container comes as a reference to it.

use keshi_runtime::{Array, Ptr, Scalar, Value, array, flag};
use keshi_vm::{Category, Context, LIST, Result, ScalarMagic, Vm};

pub(crate) fn unshift(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let array = array_argument(vm, &arguments[0])?;
    if let Some(tie) = vm.tie_of(&array) {
        vm.call_tie(&*tie, "UNSHIFT", &arguments[1..])?;
    } else {
        vm.check_writable(&array)?;
        match &arguments[1..] {
            [only] => array.unshift(only.clone()),
            values => array.splice(0, 0, values),
        }
        vm.check_if_ancestry(&array)?;
    }
    Ok(if context == Context::Void { Value::Undef } else { vm.array_len(&array)?.into() })
}

pub(crate) fn splice(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let array = array_argument(vm, &arguments[0])?;
    if let Some(tie) = vm.tie_of(&array) {
        return tie.call(vm, "SPLICE", &arguments[1..], context);
    }
    let offset = arguments.get(1).map_or(Ok(0), |offset| vm.to_int(offset))?;
    let count = arguments.get(2).filter(|count| count.is_defined()).map_or(Ok(i64::MAX), |count| vm.to_int(count))?;
    if offset > array.len() as i64 && arguments.len() > 2 {
        vm.warn(Category::Misc, "splice() offset past end of array")?;
    }
    let length = array.len() as i64;
    let start = if offset < 0 { offset + length } else { offset.min(length) };
    if start < 0 {
        return Err(vm.error(format!("Modification of non-creatable array value attempted, subscript {offset}")));
    }
    let count = if count < 0 { (length - start + count).max(0) } else { count.min(length - start) };
    vm.check_writable(&array)?;
    let (start, count) = (start as usize, count as usize);
    let first_wanted = if context == Context::List { start } else { start + count.saturating_sub(1) };
    for index in first_wanted..start + count {
        let value = vm.fetch(&array.get(index))?;
        vm.push(value);
    }
    array.splice(start, count, arguments.get(3..).unwrap_or_default());
    Ok(LIST)
}

/// `shift` if the second argument is true, or else `pop`, keeping the element's identity.
pub(crate) fn remove_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (array, front) = (array_argument(vm, &arguments[0])?, arguments[1].plain_truth());
    let mut slot = match array.has(flag::SLOW_WRITE) {
        true if front => vm.array_shift(&array)?,
        true => vm.array_pop(&array)?,
        false => if front { array.shift() } else { array.pop() }.unwrap_or_default(),
    };
    Ok(Value::ScalarRef(slot.promote()))
}

/// `@array = reverse @array`, which moves the gaps too.
pub(crate) fn reverse_array(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let array = array_argument(vm, &arguments[0])?;
    vm.check_writable(&array)?;
    if !array.has(flag::MAGIC) {
        array.reverse();
        return Ok(Value::Undef);
    }
    let length = vm.array_len(&array)?;
    for (low, high) in (0..length / 2).zip((0..length).rev()) {
        let class = vm.tie_of(&array).and_then(|tie| tie.object().referent()?.class());
        let has_gaps = match class {
            Some(class) => vm.find_method(&class, "EXISTS")?.is_some() && vm.find_method(&class, "DELETE")?.is_some(),
            None => false,
        };
        let mut take = |index| {
            if has_gaps && !vm.array_exists(&array, index)? { Ok(Value::Hole) } else { vm.array_fetch(&array, index) }
        };
        for (index, slot) in [(high, take(low as i64)?), (low, take(high as i64)?)] {
            vm.put_slot(&arguments[0], &index.into(), slot)?;
        }
    }
    Ok(Value::Undef)
}

pub(crate) fn each(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let key = match &arguments[0] {
        Value::HashRef(hash) => vm.hash_next_key(hash)?,
        other => {
            let array = array_argument(vm, other)?;
            let index = ((array.cursor.get() as usize) < vm.array_len(&array)?).then(|| array.cursor.get());
            array.cursor.set(index.map_or(0, |index| index + 1));
            index.map(Value::from)
        }
    };
    match key {
        Some(key) if context == Context::List => {
            let value = match &arguments[0] {
                Value::HashRef(hash) => vm.hash_value_of(hash, &key)?,
                array => vm.element_fetch(array, &key)?,
            };
            vm.list([key, value])
        }
        key => Ok(key.unwrap_or(LIST)),
    }
}

/// `keys` in scalar or void context.
pub(crate) fn count_keys(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let Value::HashRef(hash) = &arguments[0] else {
        let array = array_argument(vm, &arguments[0])?;
        array.cursor.set(0);
        return vm.array_len(&array).map(Value::from);
    };
    hash.cursor.set(0);
    Ok(if hash.has(flag::MAGIC) && context != Context::Void { vm.hash_key_count(hash)? } else { hash.len() }.into())
}

/// `keys %hash` where only its truth matters.
pub(crate) fn has_keys(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Value::HashRef(hash) = &arguments[0] else { return Ok(Value::False) };
    hash.cursor.set(0);
    if hash.has(flag::MAGIC) { vm.hash_size(hash) } else { Ok(hash.len().into()) }
}

/// `keys @array`.
pub(crate) fn array_indices(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let array = array_argument(vm, &arguments[0])?;
    array.cursor.set(0);
    let length = vm.array_len(&array)?;
    vm.list(0..length)
}

/// `keys %hash = COUNT`.
pub(crate) fn presize(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    const MOST_RESERVED: usize = 1 << 20;
    let count = usize::try_from(vm.to_int(&arguments[1])?).unwrap_or(0);
    if let Value::HashRef(hash) = &arguments[0]
        && !hash.has(flag::MAGIC)
    {
        hash.claim_buckets(count);
        hash.reserve(count.min(MOST_RESERVED).saturating_sub(hash.len()));
    }
    Ok(Value::Undef)
}

/// `$#array`, keeping its identity.
pub(crate) fn last_index_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let holder = Scalar::new(array_argument(vm, &arguments[0])?.into());
    holder.weaken();
    Ok(Value::ScalarRef(vm.magic_scalar(LastIndex(holder))))
}

/// `$#array = VALUE`.
pub(crate) fn set_last_index(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (array, last) = (array_argument(vm, &arguments[0])?, vm.to_int(&arguments[1])?);
    vm.array_resize(&array, last.saturating_add(1)).map(|()| Value::Undef)
}

/// `FROM .. TO` as a list.
pub(crate) fn range(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some((from, to)) = vm.range_bounds(&arguments[0], &arguments[1])? else {
        let texts = vm.string_range(&arguments[0], &arguments[1])?;
        return vm.list(texts);
    };
    check_list_length(vm, to.checked_sub(from).map(|span| span.max(0) as usize))?;
    vm.list(from..=to)
}

/// `(LIST) x COUNT`. The count comes last.
pub(crate) fn repeat_list(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (values, count) = repetition(vm, arguments)?;
    match values {
        [only] => vm.list(std::iter::repeat_n(only, count).cloned()),
        _ => vm.list((0..count).flat_map(|_| values).cloned()),
    }
}

/// `(LIST) x COUNT` where the items may be aliased.
pub(crate) fn repeat_cells(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    // Each repetition of a value is the same scalar.
    let cells: Vec<_> = arguments.iter().map(|item| Value::Cell(item.clone().promote())).collect();
    repeat_list(vm, &cells, context)
}

/// `[(LIST) x COUNT]`, with no list between.
pub(crate) fn repeat_into_array(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (values, count) = repetition(vm, arguments)?;
    let array = Array::with_capacity(values.len() * count);
    match values {
        [only] => array.extend_with(count, |_| only.clone()),
        _ => (0..count).flat_map(|_| values).for_each(|value| array.push(value.clone())),
    }
    Ok(array.into())
}

/// `@array x= COUNT`.
pub(crate) fn repeat_array(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let array = array_argument(vm, &arguments[0])?;
    let mut list = vm.array_values(&array)?;
    list.push(arguments[1].clone());
    let mut values = vm.list_result(|vm| repeat_list(vm, &list, Context::List))?;
    vm.array_assign(&array, &mut values).map(|()| values.len().into())
}

pub(super) fn array_argument(vm: &mut Vm, argument: &Value) -> Result<Ptr<Array>> {
    if let Value::ArrayRef(array) = argument { Ok(array.clone()) } else { Err(vm.error("Not an ARRAY reference")) }
}

/// The arguments but the last, and how often the last says to repeat them.
fn repetition<'a>(vm: &mut Vm, arguments: &'a [Value]) -> Result<(&'a [Value], usize)> {
    let (count, values) = arguments.split_last().unwrap_or((&Value::Undef, &[]));
    let count = vm.repeat_count(count)?;
    check_list_length(vm, count.checked_mul(values.len()))?;
    Ok((values, if values.is_empty() { 0 } else { count }))
}

fn check_list_length(vm: &mut Vm, length: Option<usize>) -> Result<()> {
    if length.is_some_and(|length| length < array::MAX_LENGTH / 4) {
        Ok(())
    } else {
        Err(vm.error("Out of memory during list extend"))
    }
}

/// `$#array` as something to assign to. It holds a weak reference, and so does not keep the array alive.
struct LastIndex(Ptr<Scalar>);

keshi_runtime::travellers! { LastIndex { 0 } }

impl ScalarMagic for LastIndex {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        let Value::ArrayRef(array) = self.0.get() else { return Ok(Value::Undef) };
        Ok(Value::Int(vm.array_len(&array)? as i64 - 1))
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        let last = vm.to_int(&value)?;
        match self.0.get() {
            Value::ArrayRef(array) => vm.array_resize(&array, last.saturating_add(1)),
            _ => vm.warn(Category::Misc, "Attempt to set length of freed array"),
        }
    }
}
