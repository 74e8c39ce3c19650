//! Locale::gettext, on the C library's message catalogues.

use crate::system::{CText, bytes};
use keshi_os::locale::LC_MESSAGES;
use keshi_os::{constants, messages};
use keshi_runtime::Value;
use keshi_vm::{Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.load_locale();
    crate::define_constants(vm, "Locale::gettext", constants::LOCALE_CATEGORIES);
    vm.define_subs("Locale::gettext", &[GETTEXT, DGETTEXT, DCGETTEXT, NGETTEXT, DNGETTEXT, DCNGETTEXT]);
    vm.define_subs("Locale::gettext", &[TEXTDOMAIN, BINDTEXTDOMAIN, BIND_TEXTDOMAIN_CODESET]);
    Ok(())
}

#[native]
fn gettext(message: Option<CText>) -> Value {
    dgettext(None, message)
}

#[native]
fn dgettext(domain: Option<CText>, message: Option<CText>) -> Value {
    dcgettext(domain, message, LC_MESSAGES)
}

#[native]
fn dcgettext(domain: Option<CText>, message: Option<CText>, category: i32) -> Value {
    bytes(messages::translate(domain.as_deref(), &message.unwrap_or_default(), category))
}

#[native]
fn ngettext(message: Option<CText>, plural: Option<CText>, count: Option<u64>) -> Value {
    dngettext(None, message, plural, count)
}

#[native]
fn dngettext(domain: Option<CText>, message: Option<CText>, plural: Option<CText>, count: Option<u64>) -> Value {
    dcngettext(domain, message, plural, count, LC_MESSAGES)
}

#[native]
fn dcngettext(
    domain: Option<CText>,
    message: Option<CText>,
    plural: Option<CText>,
    count: Option<u64>,
    category: i32,
) -> Value {
    let Some(plural) = plural else { return dcgettext(domain, message, category) };
    let (message, count) = (message.unwrap_or_default(), count.unwrap_or(0));
    bytes(messages::translate_count(domain.as_deref(), &message, &plural, count, category))
}

#[native]
fn textdomain(domain: Option<CText>) -> Value {
    bytes(messages::set_domain(domain.as_deref()))
}

#[native]
fn bindtextdomain(domain: Option<CText>, directory: Option<CText>) -> Value {
    bytes(messages::set_directory(domain.as_deref(), directory.as_deref()))
}

#[native]
fn bind_textdomain_codeset(domain: Option<CText>, codeset: Option<CText>) -> Value {
    bytes(messages::set_encoding(domain.as_deref(), codeset.as_deref()))
}
