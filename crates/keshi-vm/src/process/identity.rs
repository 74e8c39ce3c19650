//! `$<`, `$>`, `$(` and `$)`: the process's user and group ids.
//!
//! Assigning to a real id alone also gives up the saved id. A list assignment keeps that, and sets the real and the
//! effective id in one call, so that they can be swapped and swapped back.

use crate::base::{Result, Vm, as_glob, from_opaque};
use crate::magic::ScalarMagic;
use keshi_os::identity::{self, Role, SAME};
use keshi_runtime::{Detail, Glob, Number, Scalar, Value};
use keshi_syntax::tree::{Kind, NodeId, Sigil, Sub};

const NAMES: [&str; 4] = ["<", ">", "(", ")"];

/// The ids of a list assignment that has more to come, in the order of [`NAMES`].
pub(crate) type NewIds = [Option<u32>; 4];

/// An index into [`NAMES`].
struct Id(usize);

pub(super) fn install(vm: &mut Vm, glob: &Glob, name: &str) {
    if let Some(index) = NAMES.iter().position(|known| *known == name) {
        vm.add_scalar_magic(&glob.scalar(), Id(index));
    }
}

keshi_runtime::travellers! { Id { 0 } }

impl ScalarMagic for Id {
    fn get(&self, _: &mut Vm, _: &Scalar) -> Result<Value> {
        Ok(if self.is_user() { identity::user(self.role()).into() } else { with_groups(identity::group(self.role())) })
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        let (id, expected) = (self.read(vm, &value)?, listed_ids(vm));
        if !expected[self.0] {
            return self.set_alone(vm, id);
        }
        vm.process.new_ids[self.0] = Some(id);
        if expected.iter().zip(vm.process.new_ids).all(|(is_expected, id)| !is_expected || id.is_some()) {
            let ids = std::mem::take(&mut vm.process.new_ids).map(|id| id.unwrap_or(SAME));
            vm.outcome(identity::set_users(ids[0], ids[1]));
            vm.outcome(identity::set_groups(ids[2], ids[3]));
        }
        Ok(())
    }

    fn localized(&self) -> Option<Value> {
        None
    }

    fn restore(&self, vm: &mut Vm, _: &Scalar, saved: Value) -> Result<()> {
        self.read(vm, &saved).and_then(|id| self.set_alone(vm, id))
    }
}

impl Id {
    fn is_user(&self) -> bool {
        self.0 < 2
    }

    fn role(&self) -> Role {
        [Role::Real, Role::Effective][self.0 % 2]
    }

    /// The id that a value names. For `$)`, this also sets the other groups that it lists.
    fn read(&self, vm: &mut Vm, value: &Value) -> Result<u32> {
        if self.0 < 3 {
            return Ok(vm.to_int(value)? as u32);
        }
        let text = vm.to_text(value)?;
        let ids: Vec<u32> = text.split_whitespace().map(|word| word.parse().unwrap_or(SAME)).collect();
        if let [_, others @ ..] = &ids[..]
            && !others.is_empty()
        {
            vm.outcome(identity::set_supplementary_groups(others));
        }
        Ok(ids.first().copied().unwrap_or(SAME))
    }

    fn set_alone(&self, vm: &mut Vm, id: u32) -> Result<()> {
        let set = if self.is_user() { identity::set_user } else { identity::set_group };
        vm.outcome(set(self.role(), id));
        Ok(())
    }
}

/// Which of the ids the running list assignment, if there is one, has among its targets.
fn listed_ids(vm: &mut Vm) -> [bool; 4] {
    let running = vm.frames().next().and_then(|frame| Some((frame.routine()?, frame.index())));
    let Some((sub, here)) = running.map(|(routine, index)| (routine.sub.clone(), routine.chunk.origins[index].node))
    else {
        return [false; 4];
    };
    let named = sub.nodes.iter().zip(0..).find_map(|(node, id)| {
        let Kind::Assign { target, .. } = node.kind else { return None };
        let mut items = Vec::new();
        list_items(&sub, target, &mut items);
        (NodeId(id) == here || target == here || items.contains(&here)).then_some(items)
    });
    let scalar = |node: &NodeId| match sub.node(*node).kind {
        Kind::Global(Sigil::Scalar, symbol) => as_glob(from_opaque(&sub.symbol(symbol).glob))?.existing_scalar(),
        _ => None,
    };
    let scalars: Vec<_> = named.iter().flatten().filter_map(scalar).collect();
    NAMES.map(|name| vm.find_glob(name).is_some_and(|glob| scalars.contains(&glob.scalar())))
}

/// Adds the targets of a list assignment. Any other target has none.
fn list_items(sub: &Sub, node: NodeId, items: &mut Vec<NodeId>) {
    match &sub.node(node).kind {
        Kind::List(inner) => inner.iter().for_each(|node| add_item(sub, *node, items)),
        Kind::Local(inner) => list_items(sub, *inner, items),
        _ => {}
    }
}

fn add_item(sub: &Sub, node: NodeId, items: &mut Vec<NodeId>) {
    match &sub.node(node).kind {
        Kind::List(_) => list_items(sub, node, items),
        Kind::Local(inner) => add_item(sub, *inner, items),
        _ => items.push(node),
    }
}

/// As a number the first group; as a string, that and all the others.
fn with_groups(first: u32) -> Value {
    let all = identity::supplementary_groups().unwrap_or_default();
    let words: Vec<String> = [first].iter().chain(&all).map(u32::to_string).collect();
    Value::rich(words.join(" ").into(), Detail::Number(Number::Int(first.into())))
}
