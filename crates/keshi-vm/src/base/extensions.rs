//! State that belongs to a crate above this one, such as what `stat` last found. There is one value of each type.

use crate::base::Vm;
use keshi_runtime::Holder;
use std::any::{Any, TypeId};

pub type ExtensionUnpacker = fn(&mut keshi_runtime::Unpacker) -> Option<()>;

/// The [`ExtensionUnpacker`] of a type that unpacks as itself.
pub fn inherit_extension<T: Extension + Default>(unpacker: &mut keshi_runtime::Unpacker) -> Option<()> {
    let inherited = unpacker.take::<T>()?;
    *unpacker.destination::<Vm>().extension() = inherited;
    Some(())
}

pub trait Extension: Holder {
    /// Lets go of whatever describes this process, because the program is about to be frozen.
    fn forget_process(&mut self) {}

    /// What gives a new thread that which [`Holder::pack_into`] writes. Without one, the thread starts with the default.
    fn unpacker(&self) -> Option<ExtensionUnpacker> {
        None
    }
}

impl Vm {
    /// The interpreter's value of this type, which is made when it is first needed.
    pub fn extension<T: Extension + Default>(&mut self) -> &mut T {
        let known = self.extension_types.iter().position(|known| *known == TypeId::of::<T>());
        let index = known.unwrap_or_else(|| {
            self.extensions.push(Box::<T>::default());
            self.extension_types.push(TypeId::of::<T>());
            self.extensions.len() - 1
        });
        (&mut *self.extensions[index] as &mut dyn Any).downcast_mut().expect("it was found or made by its type")
    }
}
