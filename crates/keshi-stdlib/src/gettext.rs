//! Locale::gettext, on the C library's message catalogues.

use keshi_runtime::Value;
use keshi_vm::{Arguments, Result, Vm};
use std::ffi::{CStr, CString, c_char};

type Text = *const c_char;

unsafe extern "C" {
    fn dcgettext(domain: Text, message: Text, category: i32) -> Text;
    fn dcngettext(domain: Text, one: Text, many: Text, count: u64, category: i32) -> Text;
    fn textdomain(domain: Text) -> Text;
    fn bindtextdomain(domain: Text, directory: Text) -> Text;
    fn bind_textdomain_codeset(domain: Text, encoding: Text) -> Text;
}

/// Each function's parameters: `d` a domain, `m` a message, `p` its plural, `n` a count and `c` a category.
const LOOKUPS: [(&str, &str); 6] = [
    ("gettext", "m"),
    ("dgettext", "dm"),
    ("dcgettext", "dmc"),
    ("ngettext", "mpn"),
    ("dngettext", "dmpn"),
    ("dcngettext", "dmpnc"),
];

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.load_locale();
    system_constants!(vm, "Locale::gettext", LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME);
    for (name, parameters) in LOOKUPS {
        crate::define_closure(vm, &format!("Locale::gettext::{name}"), move |vm, arguments, _| {
            let argument = |letter| parameters.find(letter).map_or(&Value::Undef, |index| arguments.at(index));
            let (domain, message, plural) =
                (text(vm, argument('d'))?, text(vm, argument('m'))?.unwrap_or_default(), text(vm, argument('p'))?);
            let category = if parameters.contains('c') { vm.to_int(argument('c'))? as i32 } else { libc::LC_MESSAGES };
            // SAFETY: each string is null or ends in a NUL, and so does the result, which is copied while they last.
            Ok(unsafe {
                copy(match &plural {
                    Some(plural) => dcngettext(
                        pointer(&domain),
                        message.as_ptr(),
                        plural.as_ptr(),
                        argument('n').plain_number().to_unsigned(),
                        category,
                    ),
                    None => dcgettext(pointer(&domain), message.as_ptr(), category),
                })
            })
        });
    }
    vm.define_natives(
        "Locale::gettext",
        &[
            // SAFETY: as above.
            ("textdomain", |vm, arguments, _| Ok(unsafe { copy(textdomain(pointer(&text(vm, arguments.at(0))?))) })),
            ("bindtextdomain", |vm, arguments, _| bind(vm, arguments, bindtextdomain)),
            ("bind_textdomain_codeset", |vm, arguments, _| bind(vm, arguments, bind_textdomain_codeset)),
        ],
    );
    Ok(())
}

fn bind(vm: &mut Vm, arguments: &[Value], call: unsafe extern "C" fn(Text, Text) -> Text) -> Result<Value> {
    let (domain, setting) = (text(vm, arguments.at(0))?, text(vm, arguments.at(1))?);
    // SAFETY: each string is null or ends in a NUL, and so does the result.
    Ok(unsafe { copy(call(pointer(&domain), pointer(&setting))) })
}

fn text(vm: &mut Vm, value: &Value) -> Result<Option<CString>> {
    value.is_defined().then(|| crate::posix::c_string(vm, value)).transpose()
}

fn pointer(text: &Option<CString>) -> Text {
    text.as_deref().map_or(std::ptr::null(), CStr::as_ptr)
}

/// # Safety
/// `text` is null or ends in a NUL.
unsafe fn copy(text: Text) -> Value {
    // SAFETY: as the caller promises.
    unsafe { text.as_ref().map(|text| CStr::from_ptr(text).to_bytes()) }.into()
}
