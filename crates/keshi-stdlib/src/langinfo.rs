//! I18N::Langinfo.

use keshi_os::errno::EINVAL;
use keshi_os::langinfo::{Answer, ask, extra_items, items};
use keshi_runtime::Value;
use keshi_vm::{Result, Vm, native};

pub fn install(vm: &mut Vm) -> Result<()> {
    for (name, number) in items() {
        vm.define_constant(&format!("I18N::Langinfo::{name}"), number.into());
    }
    vm.load_locale();
    // An older Langinfo.pm does not list these.
    let exports = vm.glob("I18N::Langinfo::EXPORT_OK").array();
    if !exports.to_vec().iter().any(|name| name.read().plain_str().bytes().starts_with(b"_NL_")) {
        exports.extend(extra_items().map(|(name, _)| Value::from(name)));
    }
    vm.define_subs("I18N::Langinfo", &[LANGINFO]);
    Ok(())
}

#[native(proto = "_", usage = "I18N::Langinfo::langinfo(code)")]
fn langinfo(vm: &mut Vm, item: i64) -> Value {
    match ask(item) {
        Some(Answer::Number(number)) => number.into(),
        Some(Answer::Text(text)) => vm.locale_text(&text).into(),
        None => {
            vm.set_errno(EINVAL);
            "".into()
        }
    }
}
