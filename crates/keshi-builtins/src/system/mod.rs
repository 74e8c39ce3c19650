//! The functions of the operating system: files by name, processes, System V IPC, the clock and the user databases.

pub(crate) mod databases;
pub(crate) mod directories;
pub(crate) mod files;
pub(crate) mod ipc;
pub(crate) mod process;
pub(crate) mod status;
pub(crate) mod time;
