//! `crypt`, from the system's library, which is loaded on first use.

use std::ffi::{CStr, c_char};
use std::io;
use std::sync::Mutex;

/// `None` if the library refuses the salt, and an error if there is no library.
pub fn hash(key: &CStr, salt: &CStr) -> io::Result<Option<Vec<u8>>> {
    static BUFFER: Mutex<()> = Mutex::new(());
    let _lock = BUFFER.lock();
    // SAFETY: the names are C strings, the library is never closed, and the symbol is `crypt(3)`, whose result is
    // null or a C string that lasts until the next call, which the lock holds off.
    unsafe {
        let library = libc::dlopen(c"libcrypt.so.1".as_ptr(), libc::RTLD_LAZY);
        let symbol = libc::dlsym(if library.is_null() { libc::RTLD_DEFAULT } else { library }, c"crypt".as_ptr());
        if symbol.is_null() {
            return Err(crate::errno::error(crate::errno::ENOSYS));
        }
        let function: unsafe extern "C" fn(*const c_char, *const c_char) -> *const c_char = std::mem::transmute(symbol);
        let hashed = function(key.as_ptr(), salt.as_ptr());
        Ok((!hashed.is_null()).then(|| CStr::from_ptr(hashed).to_bytes().into()))
    }
}
