//! The records that `IPC_STAT` fills in and `IPC_SET` reads.

use libc::{ipc_perm, msqid_ds, semid_ds, shmid_ds};
use std::mem::offset_of;

/// Each record's fields start with the user, group, creator's user, creator's group and mode.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: usize,
    /// Offset and width.
    fields: &'static [(usize, usize)],
}

macro_rules! layout {
    ($record:ty: $($field:ident $width:literal)*) => {
        Layout {
            size: size_of::<$record>(),
            fields: &[
                (offset_of!(ipc_perm, uid), 4), (offset_of!(ipc_perm, gid), 4), (offset_of!(ipc_perm, cuid), 4),
                (offset_of!(ipc_perm, cgid), 4), (offset_of!(ipc_perm, mode), 2),
                $((offset_of!($record, $field), $width)),*
            ],
        }
    };
}

pub const QUEUE: Layout =
    layout!(msqid_ds: msg_qnum 8 msg_qbytes 8 msg_lspid 4 msg_lrpid 4 msg_stime 8 msg_rtime 8 msg_ctime 8);
pub const SEMAPHORES: Layout = layout!(semid_ds: sem_ctime 8 sem_otime 8 sem_nsems 8);
pub const SEGMENT: Layout =
    layout!(shmid_ds: shm_segsz 8 shm_lpid 4 shm_cpid 4 shm_nattch 8 shm_atime 8 shm_dtime 8 shm_ctime 8);

impl Layout {
    /// Missing fields are zero.
    pub fn pack(self, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
        let mut record = vec![0; self.size];
        for (&(offset, width), value) in self.fields.iter().zip(values) {
            record[offset..][..width].copy_from_slice(&value.to_le_bytes()[..width]);
        }
        record
    }

    /// `None` if the record has the wrong size.
    pub fn unpack(self, record: &[u8]) -> Option<Vec<u64>> {
        let read = |&(offset, width): &(usize, usize)| {
            record[offset..][..width].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
        };
        (record.len() == self.size).then(|| self.fields.iter().map(read).collect())
    }
}
