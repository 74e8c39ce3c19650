//! IPC::SysV, and the status records of IPC::Msg, IPC::Semaphore and IPC::SharedMem.

use crate::system::{self, CText, success};
use keshi_os::ipc::{self, Attachments};
use keshi_os::ipc_status::{Layout, QUEUE, SEGMENT, SEMAPHORES};
use keshi_runtime::{Array, Ptr, Str, Value};
use keshi_vm::native::{Bytes, FromValue};
use keshi_vm::{Result, Vm, native};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub fn install(vm: &mut Vm) -> Result<()> {
    crate::define_constant_table(vm, "IPC::SysV::_constant", "IPC::SysV", system::values(keshi_os::constants::IPC));
    vm.define_subs("IPC::SysV", &[FTOK]);
    for (class, layout) in
        [("IPC::Msg::stat", QUEUE), ("IPC::Semaphore::stat", SEMAPHORES), ("IPC::SharedMem::stat", SEGMENT)]
    {
        vm.define_subs_sharing(class, &Record { class, layout }, &[PACK, UNPACK]);
    }
    vm.define_subs_sharing("IPC::SysV", &Segments::default(), &[SHMAT, SHMDT, MEMREAD, MEMWRITE]);
    Ok(())
}

/// A kind of status record. Its Perl object is an array of the fields.
#[derive(Clone)]
struct Record {
    class: &'static str,
    layout: Layout,
}

#[derive(Clone, Default)]
struct Segments(Arc<Mutex<Attachments>>);

impl Segments {
    fn lock(&self) -> MutexGuard<'_, Attachments> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

keshi_runtime::plain_data!(Record);
keshi_runtime::travellers! { Segments { 0 } }

#[native(proto = "$")]
fn pack(#[shared] record: &Record, fields: Ptr<Array>) -> Str {
    Str::from_bytes(&record.layout.pack(fields.to_vec().iter().map(|field| field.plain_number().to_unsigned())))
}

#[native(proto = "$$")]
fn unpack(vm: &mut Vm, #[shared] record: &Record, fields: Ptr<Array>, packed: Bytes) -> Result<Ptr<Array>> {
    let Some(numbers) = record.layout.unpack(&packed) else {
        let (class, length, size) = (record.class, packed.len(), record.layout.size);
        return Err(vm.error(format!("Bad arg length for {class}, length is {length}, should be {size}")));
    };
    vm.array_assign(&fields, &mut numbers.into_iter().map(Value::from).collect::<Vec<_>>())?;
    Ok(fields)
}

#[native]
fn ftok(vm: &mut Vm, path: CText, id: &Value) -> Result<Option<i32>> {
    let project = match id {
        Value::Undef => 1,
        Value::Str(text) => text.bytes().first().copied().unwrap_or(0).into(),
        number => vm.to_int(number)? as i32,
    };
    Ok(vm.outcome(ipc::key(&path, project)))
}

const INVALID_ADDRESS: &str = "invalid address value";

/// A program has it as the bytes of a pointer.
struct Address(usize);

impl FromValue for Address {
    fn from_value(vm: &mut Vm, packed: &Value) -> Result<Address> {
        let bytes = vm.to_bytes(packed)?.bytes().try_into().map_err(|_| vm.error(INVALID_ADDRESS))?;
        Ok(Address(usize::from_ne_bytes(bytes)))
    }
}

#[native]
fn shmat(vm: &mut Vm, #[shared] segments: &Segments, id: i32, address: Option<Address>, flag: i32) -> Option<Str> {
    let start = vm.outcome(segments.lock().attach(id, address.map_or(0, |wanted| wanted.0), flag))?;
    Some(Str::from_bytes(&start.to_ne_bytes()))
}

#[native]
fn shmdt(vm: &mut Vm, #[shared] segments: &Segments, address: Address) -> Value {
    success(vm, segments.lock().detach(address.0))
}

#[native(aliases)]
fn memread(
    vm: &mut Vm,
    #[shared] segments: &Segments,
    address: Address,
    variable: &Value,
    position: i64,
    size: i64,
) -> Result<i64> {
    let bytes = segments.lock().read(address.0, position as usize, size as usize);
    let bytes = bytes.ok_or_else(|| vm.error(INVALID_ADDRESS))?;
    vm.assign(variable, bytes[..].into()).map(|()| 1)
}

#[native]
fn memwrite(
    vm: &mut Vm,
    #[shared] segments: &Segments,
    address: Address,
    string: Bytes,
    position: i64,
    size: i64,
) -> Result<i64> {
    let written = segments.lock().write(address.0, position as usize, size as usize, &string);
    written.map(|()| 1).ok_or_else(|| vm.error(INVALID_ADDRESS))
}
