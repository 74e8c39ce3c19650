//! The objects of `B`. Each is a reference to a number, as in perl, but the number is never followed: the scalar also
//! owns what it describes, so an object stays valid for as long as it exists.

use crate::ops::{Op, OpId, Tree};
use keshi_runtime::{Code, Holder, Ptr, Scalar, Value, flag};
use keshi_syntax::tree::Sub;
use keshi_vm::{Excerpt, Result, SourceText, Vm};
use std::rc::Rc;

/// What an object of a class under `B::SV` describes.
pub struct Subject {
    pub reference: Value,
    /// For a glob, the sub that it was reached from, which it may no longer hold.
    pub code: Option<Ptr<Code>>,
}

keshi_runtime::holders! { Subject { reference, code } }

/// A sub's ops, with what they were made from.
#[derive(Clone)]
pub struct View {
    pub tree: Rc<Tree>,
    pub sub: Rc<Sub>,
    pub source: SourceText,
}

keshi_runtime::holders! { View { tree } }

pub struct OpHandle {
    pub view: View,
    pub id: OpId,
}

keshi_runtime::holders! { OpHandle { view } }

impl OpHandle {
    pub fn op(&self) -> &Op {
        &self.view.tree.ops[self.id]
    }

    pub fn excerpt(&self) -> Excerpt {
        let node = self.view.sub.node(self.op().node);
        Excerpt { source: self.view.source.clone(), site: self.op().site.clone(), span: node.span, line: node.line }
    }
}

pub fn make(vm: &mut Vm, class: &str, address: usize, owned: Option<Rc<dyn Holder>>) -> Result<Value> {
    let scalar = Scalar::new(Value::Int(address as i64));
    scalar.set_magic(owned);
    let (object, class) = (Value::ScalarRef(scalar), vm.package(&["B::", class].concat()));
    vm.bless(&object, &class)?;
    object.referent().inspect(|scalar| scalar.set_flag(flag::READ_ONLY));
    Ok(object)
}

pub fn owned_by<T: Holder>(vm: &mut Vm, object: &Value, class: &str) -> Result<Rc<T>> {
    let owned = object.referent().and_then(|scalar| keshi_runtime::downcast(scalar.magic()?));
    owned.ok_or_else(|| vm.error(format!("Argument is not a {class} object")))
}

/// The op, or a `B::NULL`.
pub fn op_object(vm: &mut Vm, view: &View, id: Option<OpId>) -> Result<Value> {
    let Some(id) = id else { return make(vm, "NULL", 0, None) };
    let op = &view.tree.ops[id];
    make(vm, op.class(), std::ptr::from_ref(op).addr(), Some(Rc::new(OpHandle { view: view.clone(), id })))
}
