//! The interpreter's tie to the process's signal handlers, which only note a signal and ask for its attention.

pub use keshi_os::signal::{change_mask as change_signal_mask, to_mask as to_signal_mask, to_set as to_signal_set};

/// Makes this interpreter the one that hears of signals.
pub(super) fn listen(world: &std::rc::Rc<keshi_runtime::World>) {
    keshi_os::delivery::listen(world, |world| &world.attention);
}
