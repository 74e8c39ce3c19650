//! The CHECK argument, which says what to do about data that cannot be converted.

use keshi_runtime::{Str, Value};
use keshi_vm::{Category, Context, Result, Vm};

const DIE_ON_ERR: i64 = 1;
const WARN_ON_ERR: i64 = 2;
const RETURN_ON_ERR: i64 = 4;
const LEAVE_SRC: i64 = 8;
const ONLY_PRAGMA_WARNINGS: i64 = 0x10;
pub const PERLQQ: i64 = 0x100;
pub const HTMLCREF: i64 = 0x200;
pub const XMLCREF: i64 = 0x400;
pub const STOP_AT_PARTIAL: i64 = 0x800;

pub const CONSTANTS: &[(&str, i64)] = &[
    ("DIE_ON_ERR", DIE_ON_ERR),
    ("WARN_ON_ERR", WARN_ON_ERR),
    ("RETURN_ON_ERR", RETURN_ON_ERR),
    ("LEAVE_SRC", LEAVE_SRC),
    ("ONLY_PRAGMA_WARNINGS", ONLY_PRAGMA_WARNINGS),
    ("PERLQQ", PERLQQ),
    ("HTMLCREF", HTMLCREF),
    ("XMLCREF", XMLCREF),
    ("STOP_AT_PARTIAL", STOP_AT_PARTIAL),
    ("FB_DEFAULT", 0),
    ("FB_CROAK", DIE_ON_ERR),
    ("FB_QUIET", RETURN_ON_ERR),
    ("FB_WARN", RETURN_ON_ERR | WARN_ON_ERR),
    ("FB_PERLQQ", PERLQQ | LEAVE_SRC),
    ("FB_HTMLCREF", HTMLCREF | LEAVE_SRC),
    ("FB_XMLCREF", XMLCREF | LEAVE_SRC),
];

/// The flags of a CHECK argument, and the sub that supplies substitutes, if it is one.
pub struct Check {
    pub flags: i64,
    fallback: Value,
}

impl Check {
    pub fn new(vm: &mut Vm, check: &Value) -> Result<Check> {
        Ok(match vm.fetch(check)? {
            fallback if fallback.is_reference() => Check { flags: PERLQQ | LEAVE_SRC, fallback },
            flags => Check { flags: flags.plain_number().clamped(), fallback: Value::Undef },
        })
    }

    pub fn changes_source(&self) -> bool {
        self.flags != 0 && self.flags & LEAVE_SRC == 0
    }

    /// Dies or warns as asked, and says whether to stop converting.
    pub fn complain(&self, vm: &mut Vm, message: impl FnOnce() -> String) -> Result<bool> {
        if self.flags & DIE_ON_ERR != 0 {
            return Err(vm.error(message()));
        } else if self.flags & WARN_ON_ERR != 0 && (self.flags & ONLY_PRAGMA_WARNINGS == 0 || vm.warns(Category::Utf8))
        {
            let message = message() + &vm.location();
            vm.emit_warning(message.into())?;
        }
        Ok(self.flags & RETURN_ON_ERR != 0)
    }

    pub fn ask(&self, vm: &mut Vm, codes: impl IntoIterator<Item = u64>) -> Result<Option<Str>> {
        let Value::CodeRef(fallback) = &self.fallback else { return Ok(None) };
        let codes: Vec<_> = codes.into_iter().map(Value::from).collect();
        vm.call(fallback, &codes, Context::Scalar).map(|text| Some(text.plain_str()))
    }
}
