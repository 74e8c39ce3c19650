//! The functions that take one item from each of several arrays in turn.

use keshi_runtime::{Array, Value, flag};
use keshi_vm::native::{Native, Rest};
use keshi_vm::{LIST, Result, Vm, native};

pub const SUBS: &[Native] = &[ZIP, ZIP_SHORTEST, MESH, MESH_SHORTEST];

#[native(name = ["zip", "zip_longest"])]
fn zip(vm: &mut Vm, arrays: Rest<'_>) -> Result<Value> {
    push_rows(vm, arrays, Rows::Nested, Length::Longest)
}

#[native]
fn zip_shortest(vm: &mut Vm, arrays: Rest<'_>) -> Result<Value> {
    push_rows(vm, arrays, Rows::Nested, Length::Shortest)
}

#[native(name = ["mesh", "mesh_longest"])]
fn mesh(vm: &mut Vm, arrays: Rest<'_>) -> Result<Value> {
    push_rows(vm, arrays, Rows::Flat, Length::Longest)
}

#[native]
fn mesh_shortest(vm: &mut Vm, arrays: Rest<'_>) -> Result<Value> {
    push_rows(vm, arrays, Rows::Flat, Length::Shortest)
}

#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Nested,
    Flat,
}

enum Length {
    Longest,
    Shortest,
}

fn push_rows(vm: &mut Vm, arrays: &[Value], rows: Rows, length: Length) -> Result<Value> {
    let name = if rows == Rows::Nested { "zip" } else { "mesh" };
    let check = |array: &Value| match array {
        // What a tied array holds is read first, and once.
        Value::ArrayRef(array) if array.has(flag::MAGIC) => vm.array_values(array).map(Array::from_values),
        Value::ArrayRef(array) => Ok(array.clone()),
        _ => Err(vm.error(format!("Expected an ARRAY reference to {name}"))),
    };
    let lists = arrays.iter().map(check).collect::<Result<Vec<_>>>()?;
    let lengths = lists.iter().map(|list| list.len());
    let count = match length {
        Length::Longest => lengths.max(),
        Length::Shortest => lengths.min(),
    };
    for index in 0..count.unwrap_or(0) {
        let row = (rows == Rows::Nested).then(|| Array::with_capacity(lists.len()));
        for list in &lists {
            let item = match list.get(index) {
                Value::Cell(cell) => vm.get_scalar(&cell)?,
                item => item,
            };
            match &row {
                Some(row) => row.push(item),
                None => vm.push(item),
            }
        }
        row.into_iter().for_each(|row| vm.push(row));
    }
    Ok(LIST)
}
