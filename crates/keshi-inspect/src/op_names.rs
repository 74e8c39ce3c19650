//! Which of perl's ops a sub would need, for an operation mask.

use crate::ops::{Root, Tree, table};
use keshi_syntax::tree::{Builtin, Kind, Sub};
use keshi_vm::Vm;

/// Each op's name and description, in the order of their numbers.
pub fn all_ops() -> impl Iterator<Item = (&'static str, &'static str)> {
    table::ALL.iter().map(|entry| (entry.name, entry.description))
}

/// The line and name of each op of a sub and of the subs inside it.
///
/// The op tree is only a view, and may leave out a node that does run. So whatever reaches outside the program is also
/// taken straight from the list of all nodes.
pub fn ops_of(vm: &mut Vm, sub: &Sub, found: &mut Vec<(u32, &'static str)>) {
    for node in &sub.nodes {
        let name = match &node.kind {
            Kind::Builtin(builtin, _) | Kind::Indirect { builtin, .. }
                if !matches!(builtin, Builtin::Scalar | Builtin::SubConstant | Builtin::SubSettled) =>
            {
                table::entry(builtin.op).name
            }
            Kind::FileTest(letter, _) => table::file_test(*letter).name,
            Kind::EvalString { .. } => "entereval",
            Kind::Closure(inner) => {
                ops_of(vm, inner, found);
                continue;
            }
            _ => continue,
        };
        found.push((node.line, name));
    }
    let tree = Tree::new(vm, sub, Root::Program);
    found.extend(tree.ops.iter().filter(|op| !op.is_null).map(|op| (sub.node(op.node).line, op.entry.name)));
}
