//! `sort`, and comparing strings under `use locale`.

use keshi_runtime::{Number, Ptr, Scalar, Str, Value};
use keshi_syntax::pragmas::hint;
use keshi_vm::{Body, Category, Context, OperatorForm, Result, Vm};
use std::cmp::Ordering;

/// The first argument says how to compare: a hole for the default order, code or its glob or name, or a number for
/// one of the four simplest blocks (bit 0 for descending, bit 1 for `cmp`). Cells among the items stay cells.
pub(crate) fn sort(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let (comparison, items) = (&arguments[0], &arguments[1..]);
    if context != Context::List {
        return Ok(Value::Undef);
    }
    if let Value::Int(kind @ 0..=1) = comparison
        && let Some(mut numbers) = integers(items)
    {
        numbers.sort_unstable();
        if *kind == 1 {
            numbers.reverse();
        }
        return vm.list(numbers);
    }
    let order = match comparison {
        Value::Hole => simple_order(vm, items, SimpleOrder { numeric: false, descending: false })?,
        Value::Int(kind @ 0..=3) => {
            simple_order(vm, items, SimpleOrder { numeric: kind & 2 == 0, descending: kind & 1 != 0 })?
        }
        _ => custom_order(vm, comparison, items)?,
    };
    vm.list(order.into_iter().map(|index| match &items[index as usize] {
        Value::Hole => Value::Undef,
        item => item.clone(),
    }))
}

/// The items, if they are all integers. Equal ones cannot be told apart, so their order does not matter.
fn integers(items: &[Value]) -> Option<Vec<i64>> {
    let number = |item: &Value| if let Value::Int(number) = item { *number } else { 0 };
    items.iter().all(|item| matches!(item, Value::Int(_))).then(|| items.iter().map(number).collect())
}

/// A comparison of strings under `use locale`. The first argument counts the operators from `lt`.
pub(crate) fn collate(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    use keshi_vm::BinaryOp::*;
    let op = [StringLess, StringGreater, StringLessEqual, StringGreaterEqual]
        .get(arguments[0].plain_number().to_int() as usize)
        .map_or(StringCompare, |op| *op);
    if let Some(result) = vm.overloaded_binary(op.symbol, &arguments[1], &arguments[2], OperatorForm::Plain)? {
        return Ok(result);
    }
    let (left, right) = (vm.to_str(&arguments[1])?, vm.to_str(&arguments[2])?);
    let order = vm.collation_order(&left, &right);
    Ok(match op {
        StringLess => order.is_lt().into(),
        StringGreater => order.is_gt().into(),
        StringLessEqual => order.is_le().into(),
        StringGreaterEqual => order.is_ge().into(),
        _ => Value::Int(order as i64),
    })
}

/// One of the four simplest blocks.
#[derive(Clone, Copy)]
struct SimpleOrder {
    numeric: bool,
    descending: bool,
}

/// The indices of the items in order, found without calling a block.
fn simple_order(vm: &mut Vm, items: &[Value], SimpleOrder { numeric, descending }: SimpleOrder) -> Result<Vec<u32>> {
    let fetched;
    let values = match items.iter().any(|item| matches!(item, Value::Cell(_) | Value::Hole)) {
        true => {
            fetched = items.iter().map(|item| vm.fetch(item)).collect::<Result<Vec<_>>>()?;
            &fetched
        }
        false => items,
    };
    let direct = |order: Ordering| if descending { order.reverse() } else { order };
    if values.iter().any(|value| value.is_blessed() && vm.is_overloaded(value)) {
        return merge_sort(values.len(), |a, b| {
            let (a, b) = if descending { (&values[b], &values[a]) } else { (&values[a], &values[b]) };
            Ok(match vm.overloaded_binary(if numeric { "<=>" } else { "cmp" }, a, b, OperatorForm::Plain)? {
                Some(result) => vm.to_int(&result)? > 0,
                None if numeric => vm.to_number(a)?.compare(vm.to_number(b)?) == Some(Ordering::Greater),
                None => vm.to_str(a)? > vm.to_str(b)?,
            })
        });
    }
    if !numeric {
        let mut texts = values.iter().map(|value| vm.to_characters(value)).collect::<Result<Vec<_>>>()?;
        if vm.has_hint(hint::LOCALE) {
            texts.iter_mut().for_each(|text| *text = vm.collation_key(text));
        } else if texts.iter().any(Str::is_utf8) {
            texts.iter_mut().filter(|text| !text.bytes().is_ascii()).for_each(Str::upgrade);
        }
        // Most comparisons are settled by the first eight bytes that not all share, without following a pointer.
        let shared = shared_start(&texts);
        let key = |text: &Str| {
            u64::from_be_bytes(std::array::from_fn(|index| text.bytes().get(shared + index).copied().unwrap_or(0)))
        };
        let mut keyed: Vec<(u64, u32)> = texts.iter().map(key).zip(0..).collect();
        keyed.sort_by(|a, b| {
            direct(a.0.cmp(&b.0).then_with(|| texts[a.1 as usize].bytes().cmp(texts[b.1 as usize].bytes())))
        });
        return Ok(keyed.into_iter().map(|entry| entry.1).collect());
    }
    let numbers = values.iter().map(|value| vm.to_number(value)).collect::<Result<Vec<_>>>()?;
    if values.iter().any(|value| matches!(value, Value::Str(_))) {
        vm.numify_list();
    }
    // Below this size every integer is exactly a float.
    let is_exact = |number: &Number| number.to_float().abs() < 9e15;
    if numbers.iter().all(is_exact) {
        // With the sign taken care of, floats are in the order of their bits.
        let key = |number: &Number| {
            let bits = (if descending { -number.to_float() } else { number.to_float() } + 0.0).to_bits() as i64;
            bits ^ ((bits >> 63) & i64::MAX)
        };
        let mut keyed: Vec<(i64, u32)> = numbers.iter().map(key).zip(0..).collect();
        keyed.sort_by_key(|entry| entry.0);
        return Ok(keyed.into_iter().map(|entry| entry.1).collect());
    }
    merge_sort(numbers.len(), |a, b| match numbers[a].compare(numbers[b]) {
        Some(order) => Ok(direct(order).is_gt()),
        None => vm.warn(Category::Uninitialized, "Use of uninitialized value in sort").map(|()| false),
    })
}

/// How many bytes all the strings start with.
fn shared_start(texts: &[Str]) -> usize {
    let first = texts.first().map_or(&[][..], Str::bytes);
    texts.iter().fold(first.len(), |shared, text| text.shared_length(&first[..shared]))
}

/// The same by a block or sub, which sees `$a` and `$b` or takes two arguments.
fn custom_order(vm: &mut Vm, comparison: &Value, items: &[Value]) -> Result<Vec<u32>> {
    vm.fetch_referred_glob(comparison)?;
    let mut code = vm.to_code(comparison)?;
    if !code.is_defined() {
        code = match vm.catch(|vm| vm.stand_in(&code))? {
            Ok(code) => code,
            Err(_) if code.description().name.bytes() == b"__ANON__" => {
                return Err(vm.error("Undefined subroutine in sort"));
            }
            Err(_) => return Err(vm.error(format!("Undefined sort subroutine \"{}\" called", code.full_name()))),
        };
    }

    let takes_arguments = code.description().prototype.as_deref() == Some("$$")
        || matches!(Body::of(&code).as_deref(), Some(Body::Native { .. }));
    if takes_arguments {
        let cells: Vec<Ptr<Scalar>> = items.iter().map(|item| item.clone().promote()).collect();
        return merge_sort(cells.len(), |a, b| {
            let result =
                vm.call(&code, &[Value::Cell(cells[a].clone()), Value::Cell(cells[b].clone())], Context::Scalar)?;
            Ok(vm.to_int(&result)? > 0)
        });
    }
    let package = vm.place().site.package.clone();
    let package = vm.package(&package);
    let (first, second) = (vm.glob_in(&package, "a"), vm.glob_in(&package, "b"));
    vm.scoped(|vm| {
        vm.local_alias(&first, first.scalar());
        vm.local_alias(&second, second.scalar());
        merge_sort(items.len(), |a, b| {
            first.alias_scalar(&items[a]);
            second.alias_scalar(&items[b]);
            keshi_vm::RepeatedBlock(&code).is_positive(vm)
        })
    })
}

/// The stable order of `count` items. Unlike the standard library's sorts, it lets the comparison fail or contradict
/// itself.
fn merge_sort(count: usize, mut is_greater: impl FnMut(usize, usize) -> Result<bool>) -> Result<Vec<u32>> {
    let mut order: Vec<u32> = (0..count as u32).collect();
    sort_part(&mut order, &mut Vec::with_capacity(count / 2), &mut |a, b| is_greater(a as usize, b as usize))?;
    Ok(order)
}

/// `left` is room for the first half while the halves are merged.
fn sort_part(
    part: &mut [u32],
    left: &mut Vec<u32>,
    is_greater: &mut impl FnMut(u32, u32) -> Result<bool>,
) -> Result<()> {
    if part.len() < 2 {
        return Ok(());
    }
    let middle = part.len() / 2;
    sort_part(&mut part[..middle], left, is_greater)?;
    sort_part(&mut part[middle..], left, is_greater)?;
    if part.len() >= 16 && !is_greater(part[middle - 1], part[middle])? {
        return Ok(());
    }
    left.clear();
    left.extend_from_slice(&part[..middle]);
    let (mut from_left, mut from_right) = (0, middle);
    while from_left < middle {
        let to = from_left + from_right - middle;
        if from_right < part.len() && is_greater(left[from_left], part[from_right])? {
            part[to] = part[from_right];
            from_right += 1;
        } else {
            part[to] = left[from_left];
            from_left += 1;
        }
    }
    Ok(())
}

/// For each array that is being sorted in place, how many weak references it had to each address.
#[derive(Default)]
struct WeakItems(keshi_runtime::HashMap<usize, keshi_runtime::HashMap<usize, usize>>);

keshi_runtime::holders! { WeakItems {} }

impl keshi_vm::Extension for WeakItems {}

/// Notes which elements are weak, and with a true second argument makes them so again.
pub(crate) fn keep_weak(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (Value::ArrayRef(array), noted) = (&arguments[0], &mut vm.extension::<WeakItems>().0) else {
        return Ok(Value::Undef);
    };
    let address = |index| array.get(index).referent().map(|referent| referent.address());
    let mut counts = noted.remove(&array.address()).unwrap_or_default();
    if !arguments[1].plain_truth() {
        counts.clear();
        let is_weak =
            |index: &usize| matches!(array.slot(*index), Value::Cell(cell) if cell.has(keshi_runtime::flag::WEAK));
        (0..array.len())
            .filter(is_weak)
            .filter_map(address)
            .for_each(|address| *counts.entry(address).or_default() += 1);
        noted.extend((!counts.is_empty()).then(|| (array.address(), counts)));
    } else if !counts.is_empty() {
        for index in 0..array.len() {
            if let Some(count @ 1..) = address(index).and_then(|address| counts.get_mut(&address)) {
                *count -= 1;
                array.cell(index).weaken();
            }
        }
    }
    Ok(Value::Undef)
}
