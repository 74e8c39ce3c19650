//! `$^H`, `%^H` and `${^WARNING_BITS}`: plain variables that pragmas set and the parser takes snapshots of.

use crate::base::{Frame, Place, Result, Vm, from_opaque, to_opaque};
use crate::magic::ScalarMagic;
use keshi_runtime::{Detail, Glob, Hash, Number, Ptr, Scalar, Str, Value, flag};
use keshi_syntax::features::Features;
use keshi_syntax::pragmas::Pragmas;
use keshi_syntax::warnings::{self, Warnings};
use std::rc::Rc;

const HINTS: &str = "\x08";
const WARNING_BITS: &str = "\x17ARNING_BITS";
/// The bit of `$^H` that says that `%^H` is in use.
const HAS_HINT_HASH: u32 = 0x2_0000;
/// The bit of `$^H` that perl starts every file with.
const BLOCK_SCOPE: u32 = 0x100;

pub(super) struct SavedHints {
    hints: Value,
    warnings: Value,
    hash: Option<Ptr<Hash>>,
}

pub(super) fn register(vm: &mut Vm) {
    vm.add_special_variables(|vm, glob: &Glob, name| {
        if name == "\x0fPEN" {
            vm.add_scalar_magic(&glob.scalar(), DefaultLayers);
        }
    });
}

/// `${^OPEN}`, which lives in `%^H` as the keys `open<` and `open>`.
struct DefaultLayers;

keshi_runtime::travellers! { DefaultLayers {} }

impl ScalarMagic for DefaultLayers {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        let hints = vm.glob(HINTS).hash();
        Ok(match ["open<", "open>"].map(|key| hints.get_named(key).map(|layers| layers.plain_str())) {
            [None, None] => Value::Undef,
            [input, output] => format!("{}\0{}", input.unwrap_or_default(), output.unwrap_or_default()).into(),
        })
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        let (hints, text) = (vm.glob(HINTS).hash(), value.plain_str().to_string());
        let (input, output) = text.split_once('\0').unwrap_or((&text, ""));
        for (key, layers) in [("open<", input), ("open>", output)] {
            if value.is_defined() { hints.insert(&key.into(), layers.into()) } else { drop(hints.remove(&key.into())) }
        }
        Ok(())
    }
}

fn copy_of(hash: &Hash, convert: impl Fn(Value) -> Value) -> Ptr<Hash> {
    let copy = Hash::new();
    hash.iter().for_each(|(key, slot)| copy.insert(&key, convert(slot.read())));
    copy
}

/// Marks the name of an object that a snapshot has let go of.
const DEPARTED: Number = Number::Int(i64::MIN);

fn is_departed(value: &Value) -> bool {
    matches!(value, Value::Rich(rich) if matches!(rich.detail, Detail::Number(Number::Int(i64::MIN))))
}

fn hint_hash(pragmas: &Pragmas) -> Option<Ptr<Hash>> {
    if let Value::HashRef(hash) = from_opaque(pragmas.hint_hash.as_ref()?) { Some(hash) } else { None }
}

impl Vm {
    /// The glob of [`HINTS`] or [`WARNING_BITS`].
    fn pragma_glob(&mut self, name: &str) -> Ptr<Glob> {
        let index = usize::from(name.len() > HINTS.len());
        self.compiler.pragma_globs[index].clone().unwrap_or_else(|| {
            let glob = self.glob(name);
            self.compiler.pragma_globs[index].insert(glob).clone()
        })
    }

    /// The pragmas with which a file starts.
    pub(super) fn initial_pragmas(&self) -> Rc<Pragmas> {
        Rc::new(Pragmas {
            hints: BLOCK_SCOPE,
            warnings: self.forced_warnings().unwrap_or_default(),
            ..Pragmas::default()
        })
    }

    fn forced_warnings(&self) -> Option<Warnings> {
        let bits = if self.options.forced_warnings? { 0x55 } else { 0 };
        Some(Warnings(Some(vec![bits; warnings::NAMES.len().div_ceil(4)].into())))
    }

    /// A value of `%^H` in the scope that is being compiled.
    pub(super) fn compiling_hint(&mut self, key: &str) -> Option<Value> {
        self.pragma_glob(HINTS).existing_hash()?.get_named(key)
    }

    /// Notes the three variables, and goes on with a copy of the hash.
    pub(super) fn save_hints(&mut self) -> SavedHints {
        let glob = self.pragma_glob(HINTS);
        let copy = glob.existing_hash().map(|hash| {
            let copy = copy_of(&hash, |value| value);
            if hash.has(flag::MAGIC) {
                // A tied hash that cannot be read has nothing to pass on.
                self.hash_entries(&hash)
                    .unwrap_or_default()
                    .into_iter()
                    .for_each(|(key, value)| copy.insert(&key, value));
            }
            copy
        });
        SavedHints {
            hints: glob.scalar().get(),
            warnings: self.pragma_glob(WARNING_BITS).scalar().get(),
            hash: glob.replace_hash(copy),
        }
    }

    pub(super) fn restore_hints(&mut self, saved: SavedHints) {
        let glob = self.pragma_glob(HINTS);
        glob.scalar().set(saved.hints);
        glob.replace_hash(saved.hash);
        self.pragma_glob(WARNING_BITS).scalar().set(saved.warnings);
    }

    pub(super) fn enter_pragmas(&mut self, pragmas: &Rc<Pragmas>) -> SavedHints {
        let glob = self.pragma_glob(HINTS);
        let copy = hint_hash(pragmas).map(|hash| copy_of(&hash, |value| value));
        if let Some(copy) = &copy {
            for (key, name) in copy.iter().filter(|(_, value)| is_departed(value)) {
                match self.compiler.kept_hints.get(&*name.plain_str().text()) {
                    Some(object) => copy.insert(&key, object.clone()),
                    None => drop(copy.remove(&key)),
                }
            }
        }
        let hash = glob.replace_hash(copy);
        let saved =
            SavedHints { hints: glob.scalar().get(), warnings: self.pragma_glob(WARNING_BITS).scalar().get(), hash };
        self.set_hints(pragmas);
        self.compiler.snapshot = pragmas.clone();
        saved
    }

    pub(super) fn keep_hints(&mut self) {
        let Some(hints) = self.pragma_glob(HINTS).existing_hash() else { return };
        let objects = hints
            .iter()
            .map(|(_, slot)| slot.read())
            .filter(|value| value.referent().is_some_and(|it| it.has(flag::LISTED)));
        self.compiler.kept_hints.extend(objects.map(|object| (object.plain_str().to_string(), object)));
    }

    pub(super) fn set_hints(&mut self, pragmas: &Pragmas) {
        self.pragma_glob(HINTS).scalar().set(i64::from(pragmas.hints).into());
        self.pragma_glob(WARNING_BITS).scalar().set(pragmas.warnings.0.as_deref().map(Str::from_bytes).into());
    }

    pub(super) fn snapshot_pragmas(&mut self) -> Rc<Pragmas> {
        let glob = self.pragma_glob(HINTS);
        let live = glob.existing_hash().filter(|hash| !hash.is_empty());
        let hints = glob.scalar().get().plain_number().to_int() as u32 | if live.is_some() { HAS_HINT_HASH } else { 0 };
        glob.scalar().set(i64::from(hints).into());
        let bits = self.pragma_glob(WARNING_BITS).scalar().get();
        let warnings =
            self.forced_warnings().unwrap_or_else(|| Warnings(bits.as_str().map(|bits| bits.bytes().into())));
        let debugging = self.debugging_bits();
        let last = &self.compiler.snapshot;
        let is_same_hash = match (&live, hint_hash(last)) {
            (Some(live), Some(last)) => {
                let is_same = |(key, slot): (Str, Value)| {
                    last.get(&key).is_some_and(|old| old.plain_str() == slot.read().plain_str())
                };
                live.len() == last.len() && live.iter().all(is_same)
            }
            (live, last) => live.is_none() && last.is_none(),
        };
        if !is_same_hash || last.hints != hints || last.warnings != warnings || last.debugging != debugging {
            // References stay usable for `eval`, but an object with a destructor must not outlive its scope, since
            // modules use one to learn when that ends.
            let freeze = |value: Value| match value.referent() {
                Some(object) if object.has(flag::LISTED) => Value::rich(value.plain_str(), Detail::Number(DEPARTED)),
                _ => value,
            };
            let has_key =
                |key: &str| live.as_ref().and_then(|live| live.get_named(key)).is_some_and(|value| value.plain_truth());
            let features = Features::from_hints(hints, has_key);
            let engine = live.as_ref().and_then(|live| live.get_named("regcomp"));
            let has_perl6_patterns = engine.is_some_and(|engine| self.is_perl6_engine(&engine));
            let hint_hash = match is_same_hash {
                true => last.hint_hash.clone(),
                false => live.map(|live| to_opaque(copy_of(&live, freeze).into())),
            };
            self.compiler.snapshot =
                Rc::new(Pragmas { hints, warnings, features, has_perl6_patterns, debugging, hint_hash });
        }
        self.compiler.snapshot.clone()
    }

    /// The place of the innermost `BEGIN` block, with the pragmas that are being compiled.
    pub fn compiling_place(&mut self) -> Place {
        let is_begin = |frame: &&Frame| frame.routine().is_some_and(|it| it.sub.name.as_deref() == Some("BEGIN"));
        let place = self.frames().find(is_begin).and_then(|frame| frame.parent()?.place().cloned());
        let Place { site, line } = place.unwrap_or_else(|| self.place());
        let (file, package) = (site.file.clone(), site.package.clone());
        Place { site: Rc::new(keshi_syntax::tree::Site { file, package, pragmas: self.snapshot_pragmas() }), line }
    }

    /// `%^H` as `caller` reports it.
    pub fn frozen_hint_hash(pragmas: &Pragmas) -> Value {
        let flatten =
            |value: Value| if value.is_reference() || is_departed(&value) { value.plain_str().into() } else { value };
        hint_hash(pragmas).map(|hash| copy_of(&hash, flatten)).into()
    }
}
