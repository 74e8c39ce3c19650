//! A file's new contents, which take its place only once they are complete.

use super::Descriptor;
use keshi_os::file::File;
use keshi_os::status::{S_ISGID, S_ISUID};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// Dropping one leaves the original as it was.
pub struct Replacement {
    pub original: PathBuf,
    pub work: PathBuf,
    pub backup: Option<PathBuf>,
    permissions: fs::Permissions,
    /// A forked child must leave the files alone.
    process: u32,
}

impl Replacement {
    /// Creates the work file, beside the original and with its owner and permissions.
    pub fn new(original: PathBuf, backup: Option<PathBuf>, status: &fs::Metadata) -> io::Result<(Self, Descriptor)> {
        let (file, work) = Descriptor::unique(&original.with_file_name(".keshi-edit-"), 0)?;
        // Only root may give a file away, so the owner is kept where possible.
        drop(File::Open(file.number()).set_owner(status.uid(), status.gid()));
        drop(File::Open(file.number()).set_permissions(status.mode()));
        let (permissions, process) = (status.permissions(), std::process::id());
        Ok((Replacement { original, work, backup, permissions, process }, file))
    }

    pub fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }

    /// Where a link will do, there is no moment without the original.
    pub fn make_backup(&self) -> io::Result<()> {
        let Some(backup) = &self.backup else { return Ok(()) };
        fs::hard_link(&self.original, backup).or_else(|_| fs::rename(&self.original, backup))
    }

    pub fn complete(&self) -> io::Result<()> {
        // Writing has cleared the set-id bits.
        if std::os::unix::fs::PermissionsExt::mode(&self.permissions) & (S_ISUID | S_ISGID) != 0 {
            fs::set_permissions(&self.work, self.permissions.clone())?;
        }
        fs::rename(&self.work, &self.original)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        if self.is_ours() {
            drop(fs::remove_file(&self.work));
        }
    }
}
