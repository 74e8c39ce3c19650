//! POSIX. The functions that only rename Perl's own are in `POSIX/Builtins.pm`.

mod constants;
mod math;
mod signals;
mod system;
mod text;
mod time;

pub use system::system_names;
pub(crate) use text::c_string;
pub(crate) use time::date;

use keshi_runtime::Value;
use keshi_vm::{Arguments, Result, Vm};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.load_locale();
    for install in [constants::install, math::install, signals::install, system::install, text::install, time::install]
    {
        install(vm);
    }
    Ok(())
}

fn integers<const COUNT: usize>(vm: &mut Vm, arguments: &[Value]) -> Result<[i64; COUNT]> {
    let mut numbers = [0; COUNT];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = vm.to_int(arguments.at(index))?;
    }
    Ok(numbers)
}
