//! Unicode::Collate: the parts of UTS #10 that its Perl half leaves to native code.
//!
//! The default table is the `allkeys.txt` that is installed with the module. Perl holds a collation element as nine
//! bytes: whether it is variable, and four weights.

use keshi_runtime::HashMap;
use keshi_runtime::{Hash, Ptr, Str, Value};
use keshi_vm::{Arguments, Context, Result, Vm};
use std::cell::OnceCell;
use std::rc::Rc;

#[derive(Clone, Copy, Default)]
struct Element {
    is_variable: bool,
    weights: [u16; 4],
}

#[derive(Default)]
struct Table {
    characters: HashMap<u32, Vec<Element>>,
    /// The lines that the Perl half reads for itself: directives and contractions.
    others: Vec<String>,
}

const HAN: u16 = 0xfb40;
const MORE_HAN: u16 = 0xfb80;
const UNASSIGNED: u16 = 0xfbc0;

/// The scripts with implicit weights: the version of the algorithm that added a range, its ends, and its base weight.
#[rustfmt::skip]
const IMPLICIT: &[(i64, u32, u32, u16)] = &[
    (0, 0x4e00, 0x9fa5, HAN), (14, 0x4e00, 0x9fbb, HAN), (18, 0x4e00, 0x9fc3, HAN), (20, 0x4e00, 0x9fcb, HAN),
    (24, 0x4e00, 0x9fcc, HAN), (32, 0x4e00, 0x9fd5, HAN), (36, 0x4e00, 0x9fea, HAN), (38, 0x4e00, 0x9fef, HAN),
    (43, 0x4e00, 0x9ffc, HAN), (0, 0xfa0e, 0xfa0f, HAN), (0, 0xfa11, 0xfa11, HAN), (0, 0xfa13, 0xfa14, HAN),
    (0, 0xfa1f, 0xfa1f, HAN), (0, 0xfa21, 0xfa21, HAN), (0, 0xfa23, 0xfa24, HAN), (0, 0xfa27, 0xfa29, HAN),
    (0, 0x3400, 0x4db5, MORE_HAN), (43, 0x3400, 0x4dbf, MORE_HAN), (8, 0x20000, 0x2a6d6, MORE_HAN),
    (43, 0x20000, 0x2a6dd, MORE_HAN), (20, 0x2a700, 0x2b734, MORE_HAN), (22, 0x2b740, 0x2b81d, MORE_HAN),
    (32, 0x2b820, 0x2cea1, MORE_HAN), (36, 0x2ceb0, 0x2ebe0, MORE_HAN), (43, 0x30000, 0x3134a, MORE_HAN),
    (34, 0x17000, 0x187ec, 0xfb00), (38, 0x17000, 0x187f1, 0xfb00), (40, 0x17000, 0x187f7, 0xfb00),
    (34, 0x18800, 0x18af2, 0xfb00), (43, 0x18800, 0x18aff, 0xfb00), (43, 0x18d00, 0x18d08, 0xfb00),
    (36, 0x1b170, 0x1b2fb, 0xfb01), (43, 0x18b00, 0x18cd5, 0xfb02),
];

impl Element {
    fn of(value: &Value) -> Element {
        let text = value.plain_str();
        let byte = |index: usize| text.bytes().get(index).copied().unwrap_or(0);
        Element {
            is_variable: byte(0) != 0,
            weights: [1, 3, 5, 7].map(|at| u16::from_be_bytes([byte(at), byte(at + 1)])),
        }
    }
}

impl From<Element> for Value {
    fn from(element: Element) -> Value {
        [&[element.is_variable.into()], element.weights.map(u16::to_be_bytes).as_flattened()].concat()[..].into()
    }
}

fn hex_numbers(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|letter: char| !letter.is_ascii_hexdigit()).filter(|word| !word.is_empty());
    words.map(|word| u64::from_str_radix(word, 16).unwrap_or(u64::MAX))
}

impl Table {
    fn read(vm: &mut Vm) -> Result<Table> {
        let directories = vm.glob("INC").array().to_vec();
        let text = directories
            .iter()
            .find_map(|it| std::fs::read_to_string(format!("{}/Unicode/Collate/allkeys.txt", it.plain_str())).ok());
        let (text, mut table) =
            (text.ok_or_else(|| vm.error("Can't locate Unicode/Collate/allkeys.txt in @INC"))?, Table::default());
        for line in text.lines().filter_map(|line| line.split('#').next()).filter(|line| !line.trim().is_empty()) {
            let (codes, elements) = line.split_once(';').filter(|_| !line.starts_with('@')).unwrap_or_default();
            let Ok(code) = u32::from_str_radix(codes.trim(), 16) else {
                table.others.push(line.into());
                continue;
            };
            let element = |text: &str| {
                let mut numbers = hex_numbers(text);
                Element {
                    is_variable: text.starts_with('*'),
                    weights: [(); 4].map(|()| numbers.next().unwrap_or(0) as u16),
                }
            };
            let mut elements: Vec<_> = elements.split('[').skip(1).map(element).collect();
            if elements.iter().all(|element| element.weights[..3] == [0; 3]) {
                elements.clear();
            }
            table.characters.insert(code, elements);
        }
        Ok(table)
    }
}

pub fn install(vm: &mut Vm) -> Result<()> {
    type Question = fn(&mut Vm, &Table, Option<&Vec<Element>>) -> Result<Value>;
    let questions: [(&str, Question); 4] = [
        ("_fetch_rest", |vm, table, _| vm.list(table.others.iter().map(String::as_str))),
        ("_fetch_simple", |vm, _, found| found.map_or(Ok(0.into()), |elements| vm.list(elements.iter().copied()))),
        ("_ignorable_simple", |_, _, found| Ok(found.is_some_and(Vec::is_empty).into())),
        ("_exists_simple", |_, _, found| Ok(found.is_some_and(|elements| !elements.is_empty()).into())),
    ];
    let shared = Rc::new(OnceCell::new());
    for (name, answer) in questions {
        let table = shared.clone();
        crate::define_closure(vm, &format!("Unicode::Collate::{name}"), move |vm, arguments, _| {
            let table = if let Some(table) = table.get() {
                table
            } else {
                Table::read(vm).map(|read| table.get_or_init(|| read))?
            };
            answer(vm, table, table.characters.get(&code(arguments)))
        });
    }
    for version in [8, 9, 14, 18, 20, 22, 24, 32, 34, 36, 38, 40, 43] {
        let derive = move |vm: &mut Vm, arguments: &[Value], _| vm.list(implicit_elements(code(arguments), version));
        crate::define_closure(vm, &format!("Unicode::Collate::_derivCE_{version}"), derive);
    }
    vm.define_natives(
        "Unicode::Collate",
        &[
            ("_getHexArray", |vm, arguments, _| {
                vm.to_text(arguments.at(0)).and_then(|text| vm.list(hex_numbers(&text)))
            }),
            ("_isIllegal", |_, arguments, _| {
                Ok((!arguments.at(0).is_defined()
                    || !keshi_runtime::encoding::is_interchangeable(code(arguments).into()))
                .into())
            }),
            ("_isUIdeo", |vm, arguments, _| {
                Ok(matches!(implicit_base(code(arguments), vm.to_int(arguments.at(1))?), HAN | MORE_HAN).into())
            }),
            ("_uideoCE_8", |_, arguments, _| {
                let code = code(arguments) as u16;
                Ok(Element { is_variable: false, weights: [code, 0x20, 2, code] }.into())
            }),
            ("_decompHangul", |vm, arguments, _| {
                let syllable = char::from_u32(code(arguments)).unwrap_or_default();
                unicode_normalization::char::decompose_canonical(syllable, |jamo| vm.push(u32::from(jamo)));
                Ok(keshi_vm::LIST)
            }),
            ("getHST", |_, arguments, _| {
                Ok(syllable_type(code(arguments), arguments.at(1).plain_number().clamped()).into())
            }),
            ("mk_SortKey", sort_key),
            ("varCE", weigh_variable),
            ("visualizeSortKey", show_key),
        ],
    );
    Ok(())
}

fn code(arguments: &[Value]) -> u32 {
    arguments.at(0).plain_number().clamped().try_into().unwrap_or(u32::MAX)
}

fn implicit_base(code: u32, version: i64) -> u16 {
    IMPLICIT
        .iter()
        .find(|range| version >= range.0 && (range.1..=range.2).contains(&code))
        .map_or(UNASSIGNED, |range| range.3)
}

fn implicit_elements(code: u32, version: i64) -> [Element; 2] {
    let (base, minor) = if version == 8 { (0xff80, [2, 1]) } else { (implicit_base(code, version), [0x20, 2]) };
    let (first, second) = match base {
        0xfb00..=0xfb02 => (base, code - [0x17000, 0x1b170, 0x18b00][usize::from(base & 3)]),
        _ => (base.wrapping_add((code >> 15) as u16), code),
    };
    [[first, minor[0], minor[1], code as u16], [second as u16 | 0x8000, 0, 0, code as u16]]
        .map(|weights| Element { is_variable: false, weights })
}

/// Hangul_Syllable_Type. Version 20 added more jamo.
fn syllable_type(code: u32, version: i64) -> &'static str {
    match (code, version >= 20) {
        (0xac00..=0xd7a3, _) if (code - 0xac00).is_multiple_of(28) => "LV",
        (0xac00..=0xd7a3, _) => "LVT",
        (0x1100..=0x1159 | 0x115f, _) | (0x115a..=0x115e | 0xa960..=0xa97c, true) => "L",
        (0x1160..=0x11a2, _) | (0x11a3..=0x11a7 | 0xd7b0..=0xd7c6, true) => "V",
        (0x11a8..=0x11f9, _) | (0x11fa..=0x11ff | 0xd7cb..=0xd7fb, true) => "T",
        _ => "",
    }
}

struct Settings(Ptr<Hash>);

impl Settings {
    fn get(&self, name: &str) -> Value {
        self.0.get_named(name).unwrap_or_default()
    }

    fn number(&self, name: &str) -> i64 {
        self.get(name).plain_number().clamped()
    }
}

fn weigh_variable(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (settings, mut element) = (Settings(vm.to_hash(arguments.at(0))?), Element::of(arguments.at(1)));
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
    Ok(element.into())
}

fn sort_key(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let settings = Settings(vm.to_hash(arguments.at(0))?);
    let mut elements: Vec<_> = vm.to_array(arguments.at(1))?.to_vec().iter().map(Element::of).collect();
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
    Ok(Str::from_bytes(&key).into())
}

fn show_key(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (settings, key, mut bars) = (Settings(vm.to_hash(arguments.at(0))?), vm.to_bytes(arguments.at(1))?, 0..4);
    let show = |pair: &[u8; 2]| {
        if *pair == [0; 2] && bars.next().is_some() { "|".into() } else { format!("{:04X}", u16::from_be_bytes(*pair)) }
    };
    let text = format!("[{}]", key.bytes().as_chunks().0.iter().map(show).collect::<Vec<_>>().join(" "));
    Ok(if settings.number("UCA_Version") < 9 { text.replace(" |", "|").replace("| ", "|") } else { text }.into())
}
