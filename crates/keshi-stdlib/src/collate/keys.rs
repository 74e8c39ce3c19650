//! Weighing elements under a collator's settings, and making a sort key of them.

use super::Element;
use keshi_runtime::{Array, Hash, Ptr, Str, Value};
use keshi_vm::native::{Bytes, FromValue, Native};
use keshi_vm::{Result, Vm, native};

pub const SUBS: &[Native] = &[WEIGH_VARIABLE, SORT_KEY, SHOW_KEY];

struct Settings(Ptr<Hash>);

impl FromValue for Settings {
    fn from_value(vm: &mut Vm, collator: &Value) -> Result<Settings> {
        vm.to_hash(collator).map(Settings)
    }
}

impl Settings {
    fn get(&self, name: &str) -> Value {
        self.0.get_named(name).unwrap_or_default()
    }

    fn number(&self, name: &str) -> i64 {
        self.get(name).plain_number().clamped()
    }
}

#[native(name = "varCE")]
fn weigh_variable(settings: Settings, element: &Value) -> Element {
    let mut element = Element::of(element);
    if settings.get("ignore_level2").plain_truth() && element.weights[0] == 0 && element.weights[1] != 0 {
        element.weights[1..3].fill(0);
    }
    let [primary, secondary, tertiary, last] = element.weights;
    element.weights = match (settings.get("variable").plain_str().bytes(), element.is_variable) {
        (b"non-ignorable", _) | (b"blanked", false) => element.weights,
        (b"blanked", true) => [0, 0, 0, last],
        (_, true) => [0, 0, 0, primary],
        (b"shifted", _) if primary == 1 => [primary, secondary, tertiary, 1],
        (b"shifted", _) if secondary | tertiary != 0 || primary != 0 && settings.number("UCA_Version") < 36 => {
            [primary, secondary, tertiary, 0xffff]
        }
        _ => [primary, secondary, tertiary, 0],
    };
    element
}

#[native(name = "mk_SortKey")]
fn sort_key(settings: Settings, elements: Ptr<Array>) -> Str {
    let mut elements: Vec<_> = elements.to_vec().iter().map(Element::of).collect();
    if settings.number("UCA_Version") >= 9 && settings.get("variable").plain_str().bytes() != b"non-ignorable" {
        // A mark on a variable character is ignored with it.
        let mut follows_variable = false;
        elements.retain(|element| {
            follows_variable = element.is_variable || follows_variable && element.weights[0] == 0;
            element.is_variable || !follows_variable
        });
    }
    let [upper_first, katakana_first] =
        ["upper_before_lower", "katakana_before_hiragana"].map(|name| settings.get(name).plain_truth());
    for tertiary in elements.iter_mut().map(|element| &mut element.weights[2]) {
        *tertiary = match *tertiary {
            weight @ 2..=6 if upper_first => weight + 6,
            weight @ 8..=12 if upper_first => weight - 6,
            weight @ (0x1c | 0x1d) if upper_first => weight ^ 1,
            weight @ (13 | 14) if katakana_first => weight + 5,
            weight @ 15..=19 if katakana_first => weight - 2,
            weight => weight,
        };
    }
    let level = |level: usize| {
        let is_used = (level as i64) < settings.number("level");
        let mut weights: Vec<u16> =
            elements.iter().map(|it| it.weights[level]).filter(|&weight| weight != 0 && is_used).collect();
        if settings.number("backwardsFlag") & 2 << level != 0 {
            weights.reverse();
        }
        weights
    };
    let key: Vec<u8> = [0, 1, 2, 3].map(level).join(&0).into_iter().flat_map(u16::to_be_bytes).collect();
    Str::from_bytes(&key)
}

#[native(name = "visualizeSortKey")]
fn show_key(settings: Settings, key: Bytes) -> String {
    let (mut text, mut bars) = (String::from("["), 0..4);
    for (index, &pair) in key.as_chunks().0.iter().enumerate() {
        text += if index == 0 { "" } else { " " };
        match usize::from(u16::from_be_bytes(pair)) {
            0 if bars.next().is_some() => text.push('|'),
            weight => text.extend((0..4).rev().map(|at| char::from(b"0123456789ABCDEF"[weight >> (4 * at) & 15]))),
        }
    }
    text.push(']');
    if settings.number("UCA_Version") < 9 { text.replace(" |", "|").replace("| ", "|") } else { text }
}
