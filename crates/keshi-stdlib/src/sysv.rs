//! IPC::SysV, and the status records of IPC::Msg, IPC::Semaphore and IPC::SharedMem.

use crate::system_result;
use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, Result, Vm};
use libc::{ipc_perm, msqid_ds, semid_ds, shmid_ds};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::offset_of;
use std::rc::Rc;

/// Offset and width, in the order of the Perl object's fields. Each record starts with its permissions.
type Layout = &'static [(usize, usize)];

macro_rules! layout {
    ($record:ty: $($field:ident $width:literal)*) => {
        (size_of::<$record>(), &[
            (offset_of!(ipc_perm, uid), 4), (offset_of!(ipc_perm, gid), 4), (offset_of!(ipc_perm, cuid), 4),
            (offset_of!(ipc_perm, cgid), 4), (offset_of!(ipc_perm, mode), 2), $((offset_of!($record, $field), $width)),*
        ])
    };
}

const RECORDS: [(&str, (usize, Layout)); 3] = [
    ("Msg", layout!(msqid_ds: msg_qnum 8 msg_qbytes 8 msg_lspid 4 msg_lrpid 4 msg_stime 8 msg_rtime 8 msg_ctime 8)),
    ("Semaphore", layout!(semid_ds: sem_ctime 8 sem_otime 8 sem_nsems 8)),
    (
        "SharedMem",
        layout!(shmid_ds: shm_segsz 8 shm_lpid 4 shm_cpid 4 shm_nattch 8 shm_atime 8 shm_dtime 8 shm_ctime 8),
    ),
];

/// The attached segments: the size of each, and whether it may be written, by address.
type Segments = RefCell<BTreeMap<usize, (usize, bool)>>;

pub fn install(vm: &mut Vm) -> Result<()> {
    let mut constants = system_values!(
        GETALL GETNCNT GETPID GETVAL GETZCNT IPC_CREAT IPC_EXCL IPC_INFO IPC_NOWAIT IPC_PRIVATE IPC_RMID IPC_SET IPC_STAT
        MSG_EXCEPT MSG_INFO MSG_NOERROR MSG_STAT SEM_INFO SEM_STAT SEM_UNDO SETALL SETVAL SHM_HUGETLB SHM_LOCK SHM_NORESERVE
        SHM_R SHM_RDONLY SHM_REMAP SHM_RND SHM_UNLOCK SHM_W S_IRUSR S_IWUSR S_IXUSR S_IRWXU S_IRGRP S_IWGRP S_IXGRP S_IRWXG
        S_IROTH S_IWOTH S_IXOTH S_IRWXO ENOSPC ENOSYS ENOMEM EACCES
    );
    let others = [("SHMLBA", 4096), ("SHM_STAT", 13), ("SHM_INFO", 14), ("SHM_DEST", 0o1000), ("SHM_LOCKED", 0o2000)];
    constants.extend(others.map(|(name, number)| (name, number.into())));
    crate::define_constant_table(vm, "IPC::SysV::_constant", "IPC::SysV", constants);
    vm.define_natives("IPC::SysV", &[("ftok", ftok)]);
    for (class, (size, layout)) in RECORDS {
        crate::define_closure(vm, &format!("IPC::{class}::stat::pack $"), move |vm, arguments, _| {
            let mut record = vec![0; size];
            for (&(offset, width), field) in layout.iter().zip(vm.to_array(arguments.at(0))?.to_vec()) {
                record[offset..][..width].copy_from_slice(&field.plain_number().to_unsigned().to_le_bytes()[..width]);
            }
            Ok(record[..].into())
        });
        crate::define_closure(vm, &format!("IPC::{class}::stat::unpack $$"), move |vm, arguments, _| {
            let (fields, record) = (vm.to_array(arguments.at(0))?, vm.to_bytes(arguments.at(1))?);
            if record.len() != size {
                return Err(vm.error(format!(
                    "Bad arg length for IPC::{class}::stat, length is {}, should be {size}",
                    record.len()
                )));
            }
            let read = |&(offset, width): &(usize, usize)| {
                record.bytes()[offset..][..width].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
            };
            vm.array_assign(&fields, &mut layout.iter().map(read).map(Value::from).collect::<Vec<_>>())?;
            Ok(arguments[0].clone())
        });
    }
    type Function = fn(&mut Vm, &Segments, &[Value]) -> Result<Value>;
    let functions: [(&str, Function); 4] =
        [("shmat", attach), ("shmdt", detach), ("memread", read), ("memwrite", write)];
    let segments = Rc::new(Segments::default());
    for (name, function) in functions {
        let segments = segments.clone();
        let function = Box::new(move |vm: &mut Vm, arguments: &[Value], _| function(vm, &segments, arguments));
        vm.define(&format!("IPC::SysV::{name}"), None, keshi_vm::Body::Native { function, aliases: name == "memread" });
    }
    Ok(())
}

fn ftok(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let project = match arguments.at(1) {
        Value::Undef => 1,
        Value::Str(text) => text.bytes().first().copied().unwrap_or(0).into(),
        number => vm.to_int(number)? as i32,
    };
    let path = crate::posix::c_string(vm, arguments.at(0))?;
    // SAFETY: the name ends in a NUL.
    let key = unsafe { libc::ftok(path.as_ptr(), project) };
    Ok(vm.outcome(if key == -1 { Err(std::io::Error::last_os_error()) } else { Ok(key) }).into())
}

fn address(vm: &mut Vm, packed: &Value) -> Result<usize> {
    let packed = vm.to_bytes(packed)?;
    packed.bytes().try_into().map(usize::from_ne_bytes).map_err(|_| vm.error("invalid address value"))
}

fn attach(vm: &mut Vm, segments: &Segments, arguments: &[Value]) -> Result<Value> {
    let (id, flags) = (vm.to_int(arguments.at(0))? as i32, vm.to_int(arguments.at(2))? as i32 & !libc::SHM_REMAP);
    let wanted = arguments.defined(1).map_or(Ok(0), |packed| address(vm, packed))?;
    let Some((start, size)) = vm.outcome(keshi_vm::process::attach_segment(id, wanted, flags)) else {
        return Ok(Value::Undef);
    };
    segments.borrow_mut().insert(start as usize, (size, flags & libc::SHM_RDONLY == 0));
    Ok((start as usize).to_ne_bytes()[..].into())
}

fn detach(vm: &mut Vm, segments: &Segments, arguments: &[Value]) -> Result<Value> {
    let start = address(vm, arguments.at(0))?;
    segments.borrow_mut().remove(&start);
    // SAFETY: the kernel refuses what is not a segment, and nothing else points into one.
    system_result(vm, unsafe { libc::shmdt(start as *const _) })
}

/// The start and length of the part of an attached segment that the arguments name.
fn span(vm: &mut Vm, segments: &Segments, arguments: &[Value], writes: bool) -> Result<(*mut u8, usize)> {
    let (start, offset, length) =
        (address(vm, arguments.at(0))?, vm.to_int(arguments.at(2))? as usize, vm.to_int(arguments.at(3))? as usize);
    let fits = segments
        .borrow()
        .get(&start)
        .is_some_and(|&(size, is_writable)| offset.saturating_add(length) <= size && (is_writable || !writes));
    if fits { Ok(((start + offset) as *mut u8, length)) } else { Err(vm.error("invalid address value")) }
}

fn read(vm: &mut Vm, segments: &Segments, arguments: &[Value]) -> Result<Value> {
    let (start, length) = span(vm, segments, arguments, false)?;
    // SAFETY: the span lies in an attached segment.
    let bytes = Str::from_bytes(unsafe { std::slice::from_raw_parts(start, length) });
    vm.assign(arguments.at(1), bytes.into()).map(|()| 1.into())
}

fn write(vm: &mut Vm, segments: &Segments, arguments: &[Value]) -> Result<Value> {
    let mut bytes = vm.to_bytes(arguments.at(1))?;
    let (start, length) = span(vm, segments, arguments, true)?;
    bytes.resize(length);
    // SAFETY: the span lies in an attached segment that may be written.
    unsafe { start.copy_from(bytes.bytes().as_ptr(), length) };
    Ok(1.into())
}
