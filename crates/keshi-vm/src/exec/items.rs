//! Going through the list of a native sub that calls a block for each item, as `first` does.
//!
//! Such a sub often stops early, and looks at one item at a time. So a list that is just one array is not put on the
//! stack: the array is *lent*, and one cell moves along its elements, as in `foreach`.

use crate::base::{Result, Slot, Vm};
use crate::magic::Creation;
use crate::symbols::Undo;
use keshi_runtime::{Array, Glob, Ptr, Scalar, Value, flag};

/// The one argument that stands for all of the array. No other scalar has its flag.
pub(crate) fn lend(array: Ptr<Array>) -> Value {
    let carrier = Scalar::new(array.into());
    carrier.set_flag(flag::WALKED);
    Value::Cell(carrier)
}

impl Vm {
    /// Aliases the glob's scalar to each item in turn, until `visit` returns true. Returns that item's cell.
    ///
    /// The list is the rest of the arguments of a native that has the option `walks`.
    #[inline]
    pub fn find_item(
        &mut self,
        glob: &Glob,
        list: &[Value],
        mut visit: impl FnMut(&mut Vm, &Scalar) -> Result<bool>,
    ) -> Result<Option<Ptr<Scalar>>> {
        self.scoped(|vm| {
            vm.local_alias(glob, glob.scalar());
            if let [Value::Cell(carrier)] = list
                && carrier.has(flag::WALKED)
            {
                return vm.find_element(glob, carrier, visit);
            }
            for item in list {
                let cell = item.clone().promote();
                glob.replace_scalar(Some(cell.clone()));
                if visit(vm, &cell)? {
                    return Ok(Some(cell));
                }
            }
            Ok(None)
        })
    }

    #[inline]
    fn find_element(
        &mut self,
        glob: &Glob,
        carrier: &Scalar,
        mut visit: impl FnMut(&mut Vm, &Scalar) -> Result<bool>,
    ) -> Result<Option<Ptr<Scalar>>> {
        // If the block changes the array, the carrier is given another of the elements as they were.
        let holder = Slot::inside(carrier);
        let Value::ArrayRef(lent) = holder.get().clone() else { return Ok(None) };
        self.undo.push(Undo::Walk(lent.clone(), holder, lent.has(flag::WALKED)));
        lent.set_flag(flag::WALKED);

        let mut spare = Scalar::new(Value::Undef);
        let mut token = Value::Cell(spare.clone());
        for index in 0.. {
            let Value::ArrayRef(array) = holder.get() else { break };
            let Some(slot) = Slot::element(array, index) else { break };
            let own_cell = match slot.get() {
                // An earlier search has left it behind.
                Value::Cell(cell) if cell.count() == 1 && cell.is_plain() => {
                    slot.get().overwrite(cell.get());
                    None
                }
                Value::Cell(cell) => Some(cell.clone()),
                Value::Hole => Some(self.array_cell(&array.clone(), index as i64, Creation::OnAssignment)?),
                _ => None,
            };
            if let Some(cell) = own_cell {
                glob.replace_scalar(Some(cell.clone()));
                if visit(self, &cell)? {
                    return Ok(Some(cell));
                }
                continue;
            }
            Slot::inside(&spare).init(slot.get().take());
            slot.init(token.take());
            if !std::ptr::eq(glob.scalar_pointer(), &*spare) {
                glob.replace_scalar(Some(spare.clone()));
            }
            if visit(self, &spare)? {
                return Ok(Some(spare));
            }
            // The value goes back inline, unless more hold its cell than the array, the glob and this.
            match Slot::element(&lent, index)
                .filter(|_| spare.count() == 3 && spare.is_plain() && std::ptr::eq(glob.scalar_pointer(), &*spare))
            {
                Some(slot) if matches!(slot.get(), Value::Cell(held) if *held == spare) => {
                    Slot::behind(&mut token).init(slot.get().take());
                    slot.init(Slot::inside(&spare).get().take());
                }
                _ => {
                    spare = Scalar::new(Value::Undef);
                    token = Value::Cell(spare.clone());
                }
            }
        }
        Ok(None)
    }
}
