//! I18N::Langinfo.

use keshi_runtime::Value;
use keshi_vm::{Context, Result, Vm};
use std::ffi::CStr;

/// The GNU C library's own categories: the number of each, and its items in order. `#` marks one that is a number.
const CATEGORIES: [(&str, i64, &str); 6] = [
    ("PAPER", 7, "#HEIGHT #WIDTH"),
    ("NAME", 8, "NAME_FMT NAME_GEN NAME_MR NAME_MRS NAME_MISS NAME_MS"),
    (
        "ADDRESS",
        9,
        "POSTAL_FMT COUNTRY_NAME COUNTRY_POST COUNTRY_AB2 COUNTRY_AB3 COUNTRY_CAR #COUNTRY_NUM COUNTRY_ISBN LANG_NAME LANG_AB LANG_TERM LANG_LIB",
    ),
    ("TELEPHONE", 10, "TEL_INT_FMT TEL_DOM_FMT INT_SELECT INT_PREFIX"),
    ("MEASUREMENT", 11, "MEASUREMENT"),
    (
        "IDENTIFICATION",
        12,
        "TITLE SOURCE ADDRESS CONTACT EMAIL TEL FAX LANGUAGE TERRITORY AUDIENCE APPLICATION ABBREVIATION REVISION DATE CATEGORY",
    ),
];

/// Name and number.
fn extra_items() -> impl Iterator<Item = (String, i64)> {
    CATEGORIES.into_iter().flat_map(|(category, number, items)| {
        items.split(' ').map(move |item| format!("_NL_{category}_{item}")).zip(number << 16..)
    })
}

pub fn install(vm: &mut Vm) -> Result<()> {
    system_constants!(
        vm, "I18N::Langinfo", ALT_DIGITS AM_STR CODESET CRNCYSTR D_FMT D_T_FMT ERA ERA_D_FMT ERA_D_T_FMT ERA_T_FMT NOEXPR NOSTR
        PM_STR RADIXCHAR THOUSEP T_FMT T_FMT_AMPM YESEXPR YESSTR
    );
    let series =
        [("ABDAY", libc::ABDAY_1, 7), ("DAY", libc::DAY_1, 7), ("ABMON", libc::ABMON_1, 12), ("MON", libc::MON_1, 12)];
    let names = series.into_iter().flat_map(|(name, first, count)| {
        (1..=count).map(move |index| format!("{name}_{index}")).zip(i64::from(first)..)
    });
    for (name, number) in names.chain(extra_items()) {
        vm.define_constant(&format!("I18N::Langinfo::{}", name.replace('#', "")), number.into());
    }
    vm.load_locale();
    // An older Langinfo.pm does not list these.
    let exports = vm.glob("I18N::Langinfo::EXPORT_OK").array();
    if !exports.to_vec().iter().any(|name| name.read().plain_str().bytes().starts_with(b"_NL_")) {
        exports.extend(extra_items().map(|(name, _)| Value::from(name.replace('#', ""))));
    }
    vm.define_natives("I18N::Langinfo", &[("langinfo _", langinfo)]);
    Ok(())
}

fn langinfo(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 1..=1, "I18N::Langinfo::langinfo(code)")?;
    let item = vm.to_int(&arguments[0])?;
    let extra = extra_items().find(|known| known.1 == item);
    // For many other items the library's answer is no pointer to text.
    let is_standard = matches!(item, 14 | 0x1_0000..=0x1_0001 | 0x2_0000..=0x2_0031 | 0x4_000f | 0x5_0000..=0x5_0003);
    if extra.is_none() && !is_standard {
        vm.fail_with(libc::EINVAL);
        return Ok("".into());
    }
    // SAFETY: no memory is passed.
    let answer = unsafe { libc::nl_langinfo(item as i32) };
    if extra.is_some_and(|(name, _)| name.contains('#')) {
        return Ok((answer as usize as u32).into());
    }
    // SAFETY: each of these items is text that ends in a NUL.
    let bytes = unsafe { CStr::from_ptr(answer) }.to_bytes();
    Ok(match bytes {
        [system, ..] if item == 11 << 16 => i32::from(*system).into(),
        _ => vm.locale_text(bytes).into(),
    })
}
