//! The locale's collation and character type. Of the type, only whether it is UTF-8 matters: any other has the C
//! locale's rules.

use crate::Vm;
use keshi_runtime::Str;
use std::ffi::CStr;
use std::sync::Once;

impl Vm {
    /// Takes the locale from the environment, the first time that anything depends on it.
    pub fn load_locale(&self) {
        // The C library has one locale for the whole process.
        static LOADED: Once = Once::new();
        LOADED.call_once(|| {
            // Messages stay English, as `$!` does in perl.
            for category in [libc::LC_CTYPE, libc::LC_COLLATE, libc::LC_MONETARY, libc::LC_NUMERIC, libc::LC_TIME] {
                // SAFETY: the name ends in a NUL.
                unsafe { libc::setlocale(category, c"".as_ptr()) };
            }
        });
    }

    /// Bytes that sort as `text` does in the locale.
    pub fn collation_key(&self, text: &Str) -> Str {
        self.load_locale();
        let mut text = text.clone();
        if self.has_utf8_locale() {
            text.upgrade();
        }
        // The C library stops at a NUL, so the pieces between them are transformed apart.
        let keys = text.bytes().split(|&byte| byte == 0).map(|piece| {
            let piece = [piece, b"\0"].concat();
            // SAFETY: the piece ends in a NUL. The first call only measures, and the second is told the buffer's size.
            unsafe {
                let mut key = vec![0u8; libc::strxfrm(std::ptr::null_mut(), piece.as_ptr().cast(), 0) + 1];
                let length = libc::strxfrm(key.as_mut_ptr().cast(), piece.as_ptr().cast(), key.len());
                key.truncate(length);
                key
            }
        });
        Str::from_bytes(&keys.collect::<Vec<_>>().join(&0))
    }

    pub fn has_utf8_locale(&self) -> bool {
        self.load_locale();
        // SAFETY: the result is never null, ends in a NUL, and is read at once.
        unsafe { CStr::from_ptr(libc::nl_langinfo(libc::CODESET)) == c"UTF-8" }
    }
}
