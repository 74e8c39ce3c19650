//! The interpreter's tie to the process's signal handlers, which only note a signal and ask for its attention.

/// Makes this interpreter the one that hears of signals.
pub(super) fn listen(world: &std::rc::Rc<keshi_runtime::World>) {
    keshi_os::delivery::listen(world, |world| &world.attention);
}
