//! Clone, which is not a standard module but which PPI, HTTP::Message and many others cannot do without.

use keshi_runtime::HashMap;
use keshi_runtime::{Array, Hash, Ptr, Scalar, Value, flag};
use keshi_vm::native::Given;
use keshi_vm::{Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Clone", &[CLONE]);
    Ok(())
}

#[derive(Default)]
struct Cloner {
    /// By the address of the original.
    copies: HashMap<usize, Value>,
    /// Weakened only at the end, when whatever else refers to their targets has been copied.
    weak: Vec<Ptr<Scalar>>,
}

#[native(proto = "$;$")]
fn clone(vm: &mut Vm, source: &Value, depth: Given<i64>) -> Result<Value> {
    let mut cloner = Cloner::default();
    let copy = cloner.value(vm, source, depth.or(-1));
    cloner.weak.iter().for_each(|scalar| scalar.weaken());
    copy
}

impl Cloner {
    fn slot(&mut self, vm: &mut Vm, slot: Value, depth: i64) -> Result<Value> {
        let Value::Cell(cell) = slot else { return self.value(vm, &slot, depth) };
        let copy = self.value(vm, &Value::ScalarRef(cell), depth)?;
        vm.to_scalar(&copy).map(Value::Cell)
    }

    /// Subs, globs, patterns and whatever lies below `depth` containers are shared.
    fn value(&mut self, vm: &mut Vm, value: &Value, depth: i64) -> Result<Value> {
        vm.check_depth()?;
        let (Some(object), copy) = (
            value.referent(),
            match value {
                Value::ArrayRef(array) if depth != 0 && !array.has(flag::INSTANCE) => Array::new().into(),
                Value::HashRef(_) if depth != 0 => Hash::new().into(),
                Value::ScalarRef(_) if value.reference_type() != Some("REGEXP") => {
                    Value::ScalarRef(Scalar::new(Value::Undef))
                }
                _ => return Ok(value.clone()),
            },
        ) else {
            return Ok(value.clone());
        };
        if let Some(known) = self.copies.get(&object.address()) {
            return Ok(known.clone());
        }
        self.copies.insert(object.address(), copy.clone());
        object.class().map_or(Ok(()), |class| vm.bless(&copy, &class))?;
        if let Some(tied) = vm.tie_of(object).map(|tie| tie.object()).filter(Value::is_defined) {
            let tied = self.value(vm, &tied, -1)?;
            return vm.tie_to_object(&copy, tied).map(|()| copy);
        }
        match (value, &copy) {
            (Value::ArrayRef(old), Value::ArrayRef(new)) => {
                (0..old.len())
                    .try_for_each(|index| self.slot(vm, old.slot(index), depth - 1).map(|slot| new.push(slot)))?;
            }
            (Value::HashRef(old), Value::HashRef(new)) => {
                let old = vm.tie_of(old).and_then(|tie| tie.contents()).unwrap_or_else(|| old.clone());
                old.iter()
                    .try_for_each(|(key, slot)| self.slot(vm, slot, depth - 1).map(|slot| new.insert(&key, slot)))?;
            }
            (Value::ScalarRef(old), Value::ScalarRef(new)) => {
                let contents = vm.get_scalar(old)?;
                new.set(self.value(vm, &contents, depth)?);
                self.weak.extend(old.has(flag::WEAK).then(|| new.clone()));
            }
            _ => {}
        }
        Ok(copy)
    }
}
