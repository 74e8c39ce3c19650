//! The default table, which is the `allkeys.txt` that is installed with the module.

use super::{CodePoint, Element, PACKAGE};
use keshi_runtime::{HashMap, Value};
use keshi_vm::native::List;
use keshi_vm::{Result, Vm, native};
use std::sync::{Arc, OnceLock};

pub fn install(vm: &mut Vm) {
    vm.define_subs_sharing(PACKAGE, &LazyTable::default(), &[FETCH_REST, FETCH_SIMPLE, IS_IGNORABLE, EXISTS]);
    vm.define_subs(PACKAGE, &[HEX_ARRAY]);
}

#[derive(Default)]
struct Table {
    characters: HashMap<u32, Vec<Element>>,
    /// The lines that the Perl half reads for itself: directives and contractions.
    others: Vec<String>,
}

fn hex_numbers(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|letter: char| !letter.is_ascii_hexdigit()).filter(|word| !word.is_empty());
    words.map(|word| u64::from_str_radix(word, 16).unwrap_or(u64::MAX))
}

impl Table {
    fn read(vm: &mut Vm) -> Result<Table> {
        let directories = vm.glob("INC").array().to_vec();
        let paths = directories.iter().map(|it| [it.plain_str().bytes(), b"/Unicode/Collate/allkeys.txt"].concat());
        let bytes = paths.map(|path| vm.read_whole_file(&path).map(|it| it.ok())).find_map(Result::transpose);
        let bytes = bytes.ok_or_else(|| vm.error("Can't locate Unicode/Collate/allkeys.txt in @INC"))??;
        let (text, mut table) = (String::from_utf8_lossy(&bytes), Table::default());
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

/// It is read when first asked, since a collator may have a table of its own.
#[derive(Clone, Default)]
struct LazyTable(Arc<OnceLock<Table>>);

keshi_runtime::travellers! { LazyTable { 0 } }

impl LazyTable {
    fn get(&self, vm: &mut Vm) -> Result<&Table> {
        match self.0.get() {
            Some(table) => Ok(table),
            None => Table::read(vm).map(|read| self.0.get_or_init(|| read)),
        }
    }
}

#[native(name = "_fetch_rest")]
fn fetch_rest(vm: &mut Vm, #[shared] table: &LazyTable) -> Result<List> {
    Ok(List(table.get(vm)?.others.iter().map(|line| line.as_str().into()).collect()))
}

#[native(name = "_fetch_simple")]
fn fetch_simple(vm: &mut Vm, #[shared] table: &LazyTable, CodePoint(code): CodePoint) -> Result<Value> {
    table.get(vm)?.characters.get(&code).map_or(Ok(0.into()), |elements| vm.list(elements.iter().copied()))
}

#[native(name = "_ignorable_simple")]
fn is_ignorable(vm: &mut Vm, #[shared] table: &LazyTable, CodePoint(code): CodePoint) -> Result<bool> {
    Ok(table.get(vm)?.characters.get(&code).is_some_and(Vec::is_empty))
}

#[native(name = "_exists_simple")]
fn exists(vm: &mut Vm, #[shared] table: &LazyTable, CodePoint(code): CodePoint) -> Result<bool> {
    Ok(table.get(vm)?.characters.get(&code).is_some_and(|elements| !elements.is_empty()))
}

#[native(name = "_getHexArray")]
fn hex_array(text: String) -> List<Vec<u64>> {
    List(hex_numbers(&text).collect())
}
