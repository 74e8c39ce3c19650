//! Objects: classes, methods, overloading and destruction.
//!
//! It owns the caches that hold classes and subs.

mod class;
mod destroy;
mod global_destruction;
mod method_cache;
mod methods;
mod order;
mod overload;

pub use class::{class_name, class_self};
pub use method_cache::MethodCache;
pub use order::MethodOrder;
pub use overload::OperatorForm;

use crate::base::parts::{self, Part};
use keshi_runtime::{Package, Ptr, Scalar};
use std::rc::{Rc, Weak};

#[derive(Default)]
pub(crate) struct Objects {
    caches: method_cache::FilledCaches,
    /// The classes that had no destructor when something was blessed into them.
    unlisted_classes: Vec<Weak<Package>>,
    /// The class that `bless` last used, and the generation then.
    last_blessing: Option<(u64, Rc<Package>)>,
    /// The instruction that last got an object from a tie, and a weak reference to the scalar that it read.
    last_tied_object: Option<(usize, Ptr<Scalar>)>,
}

impl Part for parts::Objects {
    type State = Objects;
}
