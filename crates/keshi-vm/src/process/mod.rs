//! The interpreter's process: its signals, environment, ids, locale, children and random numbers.
//!
//! It owns `$!`, `$?` and what the program has asked of each of those.

mod children;
mod delivery;
mod environment;
mod identity;
mod locale;
mod random;
mod signals;
mod status;
mod title;

pub use children::Command;
pub(crate) use environment::Mirror;
pub use locale::error_text;
pub(crate) use locale::is_locale_loaded;
pub use locale::missing_locale_warning;
pub use signals::{SignalAction, adopt_process, signal_number};
pub(crate) use signals::{inherited_entry, signal_name};

use crate::base::Vm;
use crate::base::parts::{self, Part};
use keshi_runtime::{Hash, Ptr};
use keshi_runtime::{Packer, Unpacker};

#[derive(Default)]
pub(crate) struct Process {
    errno: i32,
    /// The latest `errno` whose English text was asked for, with that.
    error_text: Option<(i32, keshi_runtime::Str)>,
    child_status: i32,
    native_status: i32,
    signals: signals::Signals,
    /// What `%ENV` holds, once a program has named it.
    environment: Option<Ptr<Hash>>,
    new_ids: identity::NewIds,
    /// That of `rand`, once it has been seeded.
    random_state: Option<u64>,
    /// The next seed that `PERL_RAND_SEED` asks for, or zero, once that has been looked at.
    seed_series: Option<u64>,
}

impl Part for parts::Process {
    type State = Process;
}

keshi_runtime::holders! { Process { environment } }

impl Process {
    pub(crate) fn forget_seed(&mut self) {
        (self.random_state, self.seed_series) = (None, None);
    }
}

pub(crate) fn register(vm: &mut Vm) {
    vm.add_special_variables(environment::install);
    signals::register(vm);
}

impl Process {
    /// Packs what a new thread starts with, for [`inherit`].
    pub(crate) fn bequeath(&self, packer: &mut Packer) {
        packer.put(&self.environment);
        packer.plain((self.signals.actions.clone(), self.child_status, self.native_status));
    }
}

pub(crate) fn inherit(unpacker: &mut Unpacker) -> Option<()> {
    let (environment, plain) = (unpacker.take()?, unpacker.plain()?);
    let process = &mut unpacker.destination::<Vm>().process;
    process.environment = environment;
    (process.signals.actions, process.child_status, process.native_status) = plain;
    // Threads that began with one series of seeds would all get the same numbers.
    process.seed_series = Some(0);
    Some(())
}
