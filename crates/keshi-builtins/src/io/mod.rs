//! The functions of file handles.

pub(crate) mod control;
mod fields;
pub(crate) mod format;
pub(crate) mod input;
pub(crate) mod layers;
pub(crate) mod open;
pub(crate) mod output;
mod picture;
pub(crate) mod socket;
