//! `crypt`, which is whatever the system's library makes it. The library is loaded on first use.

use crate::{Context, Result, Vm};
use keshi_runtime::Value;
use std::ffi::{CStr, CString, c_char};

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[("crypt", crypt)]);
}

fn crypt(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let mut c_string = |value| {
        let text = vm.to_bytes(value)?;
        Result::Ok(CString::new(text.bytes().split(|byte| *byte == 0).next().unwrap_or_default()).unwrap_or_default())
    };
    let (key, salt) = (c_string(&arguments[0])?, c_string(&arguments[1])?);
    // SAFETY: the names are C strings, the library is never closed, and the symbol is `crypt(3)`, whose result is
    // null or a C string that lasts until the next call.
    unsafe {
        let library = libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_LAZY);
        let symbol = libc::dlsym(if library.is_null() { libc::RTLD_DEFAULT } else { library }, c"crypt".as_ptr());
        if symbol.is_null() {
            return Err(vm.error("The crypt() function is unimplemented due to excessive paranoia."));
        }
        let function: unsafe extern "C" fn(*const c_char, *const c_char) -> *const c_char = std::mem::transmute(symbol);
        let hashed = function(key.as_ptr(), salt.as_ptr());
        Ok((!hashed.is_null()).then(|| CStr::from_ptr(hashed).to_bytes()).into())
    }
}
