//! Errno.

use keshi_os::constants::{OTHER_ERRORS, STANDARD_ERRORS};
use keshi_vm::{Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    let numbers = [STANDARD_ERRORS, OTHER_ERRORS].concat();
    crate::define_constants(vm, "Errno", &numbers);
    let table = vm.glob("Errno::number").hash();
    numbers.iter().for_each(|&(name, number)| table.insert(&name.into(), number.into()));
    Ok(())
}
