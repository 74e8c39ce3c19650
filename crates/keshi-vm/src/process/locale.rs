//! The locale: its collation, character type, decimal point and messages. See perllocale.
//!
//! The C library has one locale for the whole process, which is taken from the environment when first needed.

use crate::base::{Extension, Vm, from_opaque};
use keshi_os::locale::{self, LC_ALL, LC_COLLATE, LC_MESSAGES, LC_NUMERIC};
use keshi_runtime::{Hash, Number, Ptr, Str, Value, number};
use keshi_syntax::pragmas::hint;
use std::ffi::CString;
use std::sync::OnceLock;

/// The text of an `errno`, in English whatever the locale is.
pub fn error_text(errno: i32) -> String {
    if errno == 0 { String::new() } else { locale::english_error_message(errno) }
}

/// What perl says at its start if the environment names a locale that the system lacks.
pub fn missing_locale_warning() -> Option<String> {
    const VARIABLES: &str = "LANGUAGE LC_ALL LC_CTYPE LC_NUMERIC LC_COLLATE LC_TIME LC_MESSAGES LC_MONETARY LC_ADDRESS \
        LC_IDENTIFICATION LC_MEASUREMENT LC_PAPER LC_TELEPHONE LC_NAME LANG";
    let variable = |name: &str| std::env::var(name).ok();
    let exists = |name: &str| CString::new(name).is_ok_and(|name| locale::exists(&name));
    // Loading a locale takes time, and these are always there.
    let is_built_in = |name: String| ["", "C", "POSIX", "C.UTF-8"].contains(&&*name);
    let is_usual = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(variable).all(is_built_in);
    if is_usual || exists("") || variable("PERL_BADLANG").is_some_and(|setting| setting == "0") {
        return None;
    }
    let show =
        |name: &str| format!("\t{name} = {}", variable(name).map_or("(unset)".into(), |value| format!("\"{value}\"")));
    let settings = VARIABLES.split(' ').map(show).collect::<Vec<_>>().join(",\n");
    let fallback =
        match ["LC_ALL", "LANG"].into_iter().filter_map(variable).find(|name| !name.is_empty() && exists(name)) {
            Some(name) if name != "C" => format!("a fallback locale (\"{name}\")"),
            _ => "the standard locale (\"C\")".into(),
        };
    Some(format!(
        "perl: warning: Setting locale failed.\n\
         perl: warning: Please check that your locale settings:\n{settings}\n    \
         are supported and installed on your system.\nperl: warning: Falling back to {fallback}.\n"
    ))
}

/// The keys of the strings that were last compared, since a sort compares each many times.
#[derive(Default)]
struct CollationKeys {
    /// The name of the locale that they are for, and whether its characters are UTF-8.
    setting: (Box<[u8]>, bool),
    keys: Option<Ptr<Hash>>,
    /// About how many bytes they take.
    size: usize,
}

impl CollationKeys {
    const LIMIT: usize = 16 << 20;
}

keshi_runtime::holders! { CollationKeys { keys } }

impl Extension for CollationKeys {
    fn forget_process(&mut self) {
        *self = CollationKeys::default();
    }
}

/// Whether the characters of the environment's locale are UTF-8, once that has been loaded.
static LOADED: OnceLock<bool> = OnceLock::new();

pub(crate) fn is_locale_loaded() -> bool {
    LOADED.get().is_some()
}

impl Vm {
    /// Takes the locale from the environment, the first time that anything depends on it. Returns whether that locale's
    /// characters are UTF-8.
    pub fn load_locale(&self) -> bool {
        *LOADED.get_or_init(|| {
            let named = ["LC_ALL", "LANG"].into_iter().filter_map(|name| CString::new(std::env::var(name).ok()?).ok());
            [c"".to_owned()].into_iter().chain(named).any(|name| locale::set(LC_ALL, &name));
            locale::is_utf8()
        })
    }

    /// Whether the running statement is under `use locale` for one of the C library's categories.
    #[inline]
    pub fn uses_locale_for(&self, category: i32) -> bool {
        self.has_hint(hint::LOCALE) && self.locale_covers(category)
    }

    #[cold]
    fn locale_covers(&self, category: i32) -> bool {
        self.load_locale();
        let hints = self.pragmas().and_then(|pragmas| pragmas.hint_hash.as_ref()).map(from_opaque);
        let bits = if let Some(Value::HashRef(hints)) = hints { hints.get_named("locale") } else { None };
        bits.map(|bits| bits.plain_number().to_int()).is_none_or(|bits| bits == 0 || bits & 2 << category != 0)
    }

    /// Text from the C library: characters if the locale's are UTF-8.
    pub fn locale_text(&self, bytes: &[u8]) -> Str {
        Str::new(bytes, !bytes.is_ascii() && self.has_utf8_locale() && str::from_utf8(bytes).is_ok())
    }

    /// The decimal point of the running statement, unless it is a full stop.
    #[inline]
    pub fn decimal_point(&self) -> Option<Str> {
        self.uses_locale_for(LC_NUMERIC).then(|| self.locale_decimal_point())?
    }

    #[cold]
    fn locale_decimal_point(&self) -> Option<Str> {
        locale::unusual_decimal_point().map(|point| self.locale_text(&point))
    }

    /// The text of a float, with the running statement's decimal point.
    #[inline]
    pub(crate) fn with_decimal_point(&self, text: Str) -> Str {
        let Some(point) = self.decimal_point() else { return text };
        let Some(at) = memchr::memchr(b'.', text.bytes()) else { return text };
        Str::new(&[&text.bytes()[..at], point.bytes(), &text.bytes()[at + 1..]].concat(), point.is_utf8())
    }

    /// [`number::parse`], which also takes the running statement's decimal point.
    #[inline]
    pub fn read_number(&self, text: &Str) -> (Number, bool) {
        let parsed = text.number();
        if parsed.1 { parsed } else { self.parse_in_locale(text).unwrap_or(parsed) }
    }

    #[cold]
    fn parse_in_locale(&self, text: &Str) -> Option<(Number, bool)> {
        let point = self.decimal_point()?;
        let at = memchr::memmem::find(text.bytes(), point.bytes())?;
        Some(number::parse(&[&text.bytes()[..at], b".", &text.bytes()[at + point.len()..]].concat()))
    }

    /// `$!` as a string.
    pub(crate) fn error_message(&mut self, errno: i32) -> Str {
        if errno == 0 || !self.uses_locale_for(LC_MESSAGES) {
            self.process.error_text.take_if(|known| known.0 != errno);
            return self.process.error_text.get_or_insert_with(|| (errno, error_text(errno).into())).1.clone();
        }
        self.locale_text(&locale::error_message(errno))
    }

    /// The locale that orders the running statement's strings, unless that is the C locale, which goes by code points.
    fn collating_locale(&self) -> Option<Box<[u8]>> {
        self.uses_locale_for(LC_COLLATE).then(|| locale::name(LC_COLLATE))?
    }

    /// Bytes that sort as `text` does in the running statement. Code points decide where the locale sees no difference.
    pub fn collation_key(&self, text: &Str) -> Str {
        let mut codes = text.clone();
        codes.upgrade();
        if self.collating_locale().is_none() {
            return Str::from_bytes(codes.bytes());
        }
        Str::from_bytes(&[self.transform_for_collation(text).bytes(), b"\0\0", codes.bytes()].concat())
    }

    /// The order of those keys.
    pub fn collation_order(&mut self, left: &Str, right: &Str) -> std::cmp::Ordering {
        let Some(name) = self.collating_locale() else { return left.cmp(right) };
        let setting = (name, locale::is_utf8());
        let known = self.extension::<CollationKeys>();
        if known.setting != setting || known.size > CollationKeys::LIMIT {
            *known = CollationKeys { setting, ..CollationKeys::default() };
        }
        let keys = known.keys.get_or_insert_with(Hash::new).clone();
        let mut key_of = |text: &Str| match keys.get(text) {
            Some(Value::Str(key)) => key,
            _ => {
                let key = self.collation_key(text);
                self.extension::<CollationKeys>().size += text.len() + key.len() + 100;
                keys.insert(text, key.clone().into());
                key
            }
        };
        key_of(left).cmp(&key_of(right))
    }

    /// `strxfrm`. Where characters are bytes, one that is wider counts as the byte that sorts last.
    pub fn transform_for_collation(&self, text: &Str) -> Str {
        let mut text = text.clone();
        if self.has_utf8_locale() {
            text.upgrade();
        } else if !text.downgrade() {
            let is_plain = locale::name(LC_COLLATE).is_none();
            let last = (1..=u8::MAX)
                .filter(|_| !is_plain)
                .max_by_key(|&byte| locale::collation_key(&[byte]))
                .unwrap_or(u8::MAX);
            text = Str::from_bytes(&text.chars().map(|code| code.try_into().unwrap_or(last)).collect::<Vec<_>>());
        }
        if memchr::memchr(0, text.bytes()).is_none() {
            return Str::from_bytes(&locale::collation_key(text.bytes()));
        }
        // The C library stops at a NUL, so the pieces between them are transformed apart.
        let keys: Vec<_> = text.bytes().split(|&byte| byte == 0).map(locale::collation_key).collect();
        Str::from_bytes(&keys.join(&b"\0\x01"[..]))
    }

    pub fn has_utf8_locale(&self) -> bool {
        self.load_locale();
        locale::is_utf8()
    }
}
