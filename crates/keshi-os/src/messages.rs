//! The C library's message catalogues. Without a domain, a look-up uses the current one.

use crate::text::{copy, pointer};
use std::ffi::{CStr, c_char};

type Text = *const c_char;

unsafe extern "C" {
    fn dcgettext(domain: Text, message: Text, category: i32) -> Text;
    fn dcngettext(domain: Text, one: Text, many: Text, count: u64, category: i32) -> Text;
    fn textdomain(domain: Text) -> Text;
    fn bindtextdomain(domain: Text, directory: Text) -> Text;
    fn bind_textdomain_codeset(domain: Text, encoding: Text) -> Text;
}

/// Gives the message itself if there is no translation.
pub fn translate(domain: Option<&CStr>, message: &CStr, category: i32) -> Option<Vec<u8>> {
    // SAFETY: each string is null or ends in a NUL, and so does the result, which is copied while they last.
    unsafe { copy(dcgettext(pointer(domain), message.as_ptr(), category)) }
}

/// The same for a message whose form depends on a count.
pub fn translate_count(domain: Option<&CStr>, one: &CStr, many: &CStr, count: u64, category: i32) -> Option<Vec<u8>> {
    // SAFETY: as in `translate`.
    unsafe { copy(dcngettext(pointer(domain), one.as_ptr(), many.as_ptr(), count, category)) }
}

/// Here and below, the result is the setting, and without a new one the call only asks.
pub fn set_domain(domain: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: as in `translate`.
    unsafe { copy(textdomain(pointer(domain))) }
}

pub fn set_directory(domain: Option<&CStr>, directory: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: as in `translate`.
    unsafe { copy(bindtextdomain(pointer(domain), pointer(directory))) }
}

pub fn set_encoding(domain: Option<&CStr>, encoding: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: as in `translate`.
    unsafe { copy(bind_textdomain_codeset(pointer(domain), pointer(encoding))) }
}
