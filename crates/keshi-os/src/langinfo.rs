//! `nl_langinfo`: the facts of the current locale, by number.

use crate::constants::LOCALE_ITEMS;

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

const MEASUREMENT: i64 = 11 << 16;

/// The category's name, the item's name with its mark, and its number.
fn marked_items() -> impl Iterator<Item = (&'static str, &'static str, i64)> {
    CATEGORIES.into_iter().flat_map(|(category, number, items)| {
        items.split(' ').zip(number << 16..).map(move |(item, number)| (category, item, number))
    })
}

/// The names and numbers of the items that only the GNU C library has.
pub fn extra_items() -> impl Iterator<Item = (String, i64)> {
    marked_items().map(|(category, item, number)| (format!("_NL_{category}_{}", item.trim_start_matches('#')), number))
}

/// The names and numbers of all the items.
pub fn items() -> impl Iterator<Item = (String, i64)> {
    let series =
        [("ABDAY", libc::ABDAY_1, 7), ("DAY", libc::DAY_1, 7), ("ABMON", libc::ABMON_1, 12), ("MON", libc::MON_1, 12)];
    let numbered = series.into_iter().flat_map(|(name, first, count)| {
        (1..=count).map(move |index| format!("{name}_{index}")).zip(i64::from(first)..)
    });
    LOCALE_ITEMS.iter().map(|&(name, number)| (name.into(), number)).chain(numbered).chain(extra_items())
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    Number(u32),
    Text(Vec<u8>),
}

/// `None` for an item that is not known here, since for many the library's answer is no pointer to text.
pub fn ask(item: i64) -> Option<Answer> {
    let is_standard = matches!(item, 14 | 0x1_0000..=0x1_0001 | 0x2_0000..=0x2_0031 | 0x4_000f | 0x5_0000..=0x5_0003);
    let extra = if is_standard { None } else { marked_items().find(|known| known.2 == item) };
    if extra.is_none() && !is_standard {
        return None;
    }
    // SAFETY: no memory is passed.
    let answer = unsafe { libc::nl_langinfo(item as i32) };
    if extra.is_some_and(|(_, name, _)| name.starts_with('#')) {
        return Some(Answer::Number(answer.addr() as u32));
    }
    // SAFETY: each of these items is text that ends in a NUL.
    let bytes = unsafe { crate::text::copy(answer) }?;
    Some(match *bytes {
        [system, ..] if item == MEASUREMENT => Answer::Number(system.into()),
        _ => Answer::Text(bytes),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_named_items_have_answers() {
        assert!(items().all(|(_, item)| ask(item).is_some()));
        assert_eq!(ask(libc::DAY_1.into()), Some(Answer::Text(b"Sunday".into())));
        assert_eq!((ask(MEASUREMENT), ask(0), ask(-1)), (Some(Answer::Number(1)), None, None));
    }
}
