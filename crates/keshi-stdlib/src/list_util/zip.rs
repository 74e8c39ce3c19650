//! The functions that take one item from each of several arrays in turn.

use keshi_runtime::{Array, Value};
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
    let values = |array: &Value| match array {
        Value::ArrayRef(array) => vm.array_values(array),
        _ => Err(vm.error(format!("Expected an ARRAY reference to {name}"))),
    };
    let lists = arrays.iter().map(values).collect::<Result<Vec<_>>>()?;
    let count = match length {
        Length::Longest => lists.iter().map(Vec::len).max(),
        Length::Shortest => lists.iter().map(Vec::len).min(),
    };
    for index in 0..count.unwrap_or(0) {
        let row = lists.iter().map(|list| list.get(index).cloned().unwrap_or_default());
        match rows {
            Rows::Nested => vm.push(Array::from_values(row)),
            Rows::Flat => row.for_each(|value| vm.push(value)),
        }
    }
    Ok(LIST)
}
