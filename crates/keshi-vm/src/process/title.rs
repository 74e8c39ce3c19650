//! `$0`, which is also what `ps` shows for the process.

use crate::base::{Category, Result, Vm};
use crate::magic::ScalarMagic;
use keshi_runtime::{Scalar, Value};

pub(super) struct Title;

keshi_runtime::travellers! { Title {} }

impl ScalarMagic for Title {
    fn get(&self, _: &mut Vm, scalar: &Scalar) -> Result<Value> {
        Ok(scalar.get())
    }

    fn set(&self, vm: &mut Vm, scalar: &Scalar, value: Value) -> Result<()> {
        let mut text = vm.to_str(&value)?;
        if !text.downgrade() {
            vm.warn_by_default(Category::Utf8, "Wide character in $0")?;
            text.set_utf8(false);
        }
        // Where the system does not let the name change, only the variable does.
        keshi_os::title::set(text.bytes());
        scalar.set(if value.is_tainted() { vm.tainted(text.into()) } else { text.into() });
        Ok(())
    }
}
