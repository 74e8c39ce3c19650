//! `crypt`, which is whatever the system's library makes it.

use keshi_os::{c_string, crypt};
use keshi_runtime::Value;
use keshi_vm::{Context, Result, Vm};

pub(crate) fn crypt(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (key, salt) = (vm.to_bytes(&arguments[0])?, vm.to_bytes(&arguments[1])?);
    match crypt::hash(&c_string(key.bytes()), &c_string(salt.bytes())) {
        Ok(hashed) => Ok(hashed.as_deref().into()),
        Err(_) => Err(vm.error("The crypt() function is unimplemented due to excessive paranoia.")),
    }
}
