//! The interpreter's process: its signals, environment, ids, locale, children and random numbers.

mod delivery;
pub(crate) mod environment;
mod identity;
mod locale;
mod process;
mod random;
mod signals;
mod title;

pub use delivery::{change_signal_mask, to_signal_mask, to_signal_set};
pub(crate) use identity::NewIds;
pub use keshi_os::file::as_path;
pub use keshi_os::ipc::attach_segment;
pub use locale::error_text;
pub use locale::missing_locale_warning;
pub use process::Command;
pub(crate) use signals::Signals;
pub use signals::{SignalAction, signal_number};

use crate::Vm;

pub(crate) fn register(vm: &mut Vm) {
    vm.add_special_variables(environment::install);
    signals::register(vm);
}
