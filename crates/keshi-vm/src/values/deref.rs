//! Dereferencing: real references, overloaded ones, globs and symbolic names.

use crate::base::{Result, Unwind, Vm, as_glob};
use crate::symbols::name_after;
use crate::values::excerpt;
use keshi_runtime::{Array, Code, Description, Glob, Hash, Ptr, Scalar, Str, Value, flag};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::Sigil;
use std::rc::Rc;

/// Whether a string may stand for the variable of that name.
#[derive(Clone, Copy, PartialEq)]
enum Symbolic {
    UnlessStrict,
    Always,
}

fn article_and_name(sigil: Sigil) -> &'static str {
    match sigil {
        Sigil::Scalar => "a SCALAR",
        Sigil::Array => "an ARRAY",
        Sigil::Hash => "a HASH",
        Sigil::Code => "a subroutine",
        Sigil::Glob => "a symbol",
    }
}

impl Vm {
    /// Leaves a reference, to be checked by the caller, or a glob.
    fn resolve_reference(&mut self, value: &Value, sigil: Sigil, symbolic: Symbolic) -> Result<Value> {
        match value {
            Value::Glob(_) => return Ok(value.clone()),
            Value::Str(name)
                if name.len() > 1 && (symbolic == Symbolic::Always || !self.has_hint(hint::STRICT_REFS)) =>
            {
                return Ok(Value::Glob(self.symbolic_glob(&name.text())));
            }
            _ if value.referent().is_some_and(|object| !object.may_overload()) => return Ok(value.clone()),
            _ => {}
        }
        let mut value = self.fetch(value)?;
        let operator = ["${}", "@{}", "%{}", "&{}", "*{}"][sigil as usize];
        while let Some(converted) = self.overloaded_dereference(operator, &value)? {
            if !converted.is_reference() && !matches!(converted, Value::Glob(_)) {
                return Err(self.error("Overloaded dereference did not return a reference"));
            }
            let is_same = converted.referent().map(|new| new.address()) == value.referent().map(|old| old.address());
            value = converted;
            if is_same {
                break;
            }
        }
        if value.is_reference() || matches!(value, Value::Glob(_)) {
            return Ok(value);
        }
        if !value.is_defined() {
            return Err(self.undefined_reference(sigil));
        }
        let name = value.plain_str();
        if symbolic == Symbolic::UnlessStrict && self.has_hint(hint::STRICT_REFS) {
            let shown: String = name.to_string().chars().take(32).collect();
            let (more, kind) = (if name.char_count() > 32 { "..." } else { "" }, article_and_name(sigil));
            let shown = if name.bytes().contains(&0) { excerpt(&name) } else { shown };
            return Err(
                self.error(format!("Can't use string (\"{shown}\"{more}) as {kind} ref while \"strict refs\" in use"))
            );
        }
        if sigil == Sigil::Scalar && matches!(name.bytes(), b"#" | b"*") {
            return Err(self.error(format!("${name} is no longer supported as of Perl 5.30")));
        }
        Ok(Value::Glob(self.symbolic_glob(&name.text())))
    }

    pub(crate) fn undefined_reference(&mut self, sigil: Sigil) -> Box<Unwind> {
        self.error(format!("Can't use an undefined value as {} reference", article_and_name(sigil)))
    }

    pub fn to_scalar(&mut self, value: &Value) -> Result<Ptr<Scalar>> {
        match self.resolve_reference(value, Sigil::Scalar, Symbolic::UnlessStrict)? {
            Value::ScalarRef(scalar) => Ok(scalar),
            Value::Glob(glob) => Ok(glob.scalar()),
            Value::GlobRef(glob) => {
                // It is the glob itself, as an entry of a stash is.
                let cell = Scalar::new(Value::Glob(glob));
                cell.set_flag(flag::LITERAL | flag::WATCHED);
                Ok(cell)
            }
            _ => Err(self.error("Not a SCALAR reference")),
        }
    }

    pub fn to_array(&mut self, value: &Value) -> Result<Ptr<Array>> {
        match self.resolve_reference(value, Sigil::Array, Symbolic::UnlessStrict)? {
            Value::ArrayRef(array) if !array.has(flag::INSTANCE) => Ok(array),
            Value::Glob(glob) => Ok(self.glob_array(&glob)),
            _ => Err(self.error("Not an ARRAY reference")),
        }
    }

    pub fn to_hash(&mut self, value: &Value) -> Result<Ptr<Hash>> {
        match self.resolve_reference(value, Sigil::Hash, Symbolic::UnlessStrict)? {
            Value::HashRef(hash) => Ok(hash),
            Value::Glob(glob) => Ok(glob.hash()),
            _ => Err(self.error("Not a HASH reference")),
        }
    }

    /// Accepts a name whatever `use strict` says. The code may have no body.
    pub fn to_code(&mut self, value: &Value) -> Result<Ptr<Code>> {
        self.resolve_code(value, Symbolic::Always)
    }

    /// Unlike [`Vm::to_code`], this refuses a name under `strict refs`.
    pub(crate) fn code_to_call(&mut self, value: &Value) -> Result<Ptr<Code>> {
        self.resolve_code(value, Symbolic::UnlessStrict)
    }

    fn resolve_code(&mut self, value: &Value, symbolic: Symbolic) -> Result<Ptr<Code>> {
        match self.resolve_reference(value, Sigil::Code, symbolic)? {
            Value::CodeRef(code) if !code.has(flag::FORMAT) => Ok(code),
            other => match as_glob(other) {
                Some(glob) => Ok(self.glob_code(&glob)),
                None => Err(self.error("Not a CODE reference")),
            },
        }
    }

    /// The sub in a glob, or a new one without a body, which a later definition will fill.
    pub fn glob_code(&mut self, glob: &Glob) -> Ptr<Code> {
        glob.code().unwrap_or_else(|| {
            let site = self.place().site;
            let mention = Some(Rc::new((Str::from(&*site.package), Str::from_bytes(&site.file))));
            let stub = Code::new(Rc::new(Description { mention, ..name_after(glob) }), None, Box::default());
            glob.replace_code(Some(stub.clone()));
            self.forget_method_in(glob);
            stub
        })
    }

    /// Code with the glob's name and no body.
    pub(crate) fn undeclared_code(&self, glob: &Glob) -> Ptr<Code> {
        Code::new(Rc::new(name_after(glob)), None, Box::default())
    }

    /// Accepts a name whatever `use strict` says. A reference to an I/O object gets a glob of its own.
    pub fn to_glob(&mut self, value: &Value) -> Result<Ptr<Glob>> {
        self.resolve_glob(value, Symbolic::Always)
    }

    /// Unlike [`Vm::to_glob`], this refuses a name under `strict refs`.
    pub fn dereference_glob(&mut self, value: &Value) -> Result<Ptr<Glob>> {
        self.resolve_glob(value, Symbolic::UnlessStrict)
    }

    fn resolve_glob(&mut self, value: &Value, symbolic: Symbolic) -> Result<Ptr<Glob>> {
        match self.resolve_reference(value, Sigil::Glob, symbolic)? {
            Value::IoRef(io) => {
                let glob = Glob::new("__ANON__".into(), "__ANONIO__".into());
                glob.replace_io(Some(io));
                Ok(glob)
            }
            other => as_glob(other).ok_or_else(|| self.error("Not a GLOB reference")),
        }
    }
}
