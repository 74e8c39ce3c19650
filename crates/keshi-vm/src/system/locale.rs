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

    pub fn has_utf8_locale(&self) -> bool {
        self.load_locale();
        // SAFETY: the result is never null, ends in a NUL, and is read at once.
        unsafe { CStr::from_ptr(libc::nl_langinfo(libc::CODESET)) == c"UTF-8" }
    }
}
