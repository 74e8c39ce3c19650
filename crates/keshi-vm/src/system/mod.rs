//! The operating system: files by name, processes, signals, the clock and the user databases.

mod databases;
mod delivery;
mod directories;
pub(crate) mod environment;
mod files;
mod identity;
mod ipc;
mod locale;
mod process;
mod signals;
mod status;
mod time;
mod title;

pub use delivery::{change_signal_mask, to_signal_mask, to_signal_set};
pub(crate) use directories::PendingNames;
pub(crate) use identity::NewIds;
pub use keshi_os::file::as_path;
pub use keshi_os::ipc::attach_segment;
pub(crate) use locale::error_text;
pub use locale::missing_locale_warning;
pub(crate) use process::Command;
pub(crate) use signals::Signals;
pub use signals::{SignalAction, signal_number};
pub(crate) use status::LastStatus;

use crate::Vm;

pub(crate) fn register(vm: &mut Vm) {
    vm.add_special_variables(environment::install);
    let families = [databases::register, directories::register, files::register, ipc::register, process::register];
    for register in families.into_iter().chain([signals::register, status::register, time::register]) {
        register(vm);
    }
}
