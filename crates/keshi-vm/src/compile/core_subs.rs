//! The subs of the `CORE` package, such as `&CORE::lc`. See CORE.
//!
//! A call compiles the built-in function with the caller's pragmas and place, so it behaves exactly as if written there.

use super::Origin;
use crate::{Body, Context, Result, Unit, Vm};
use keshi_runtime::{Array, Glob, Value};
use keshi_syntax::tree::VariableId;
use keshi_syntax::{Source, SourceKind, builtins};
use std::rc::Rc;

/// These can be aliased, but not called through a reference.
const ONLY_INLINED: [&str; 14] = [
    "__CLASS__",
    "chomp",
    "chop",
    "defined",
    "delete",
    "eof",
    "exec",
    "exists",
    "lstat",
    "split",
    "stat",
    "system",
    "truncate",
    "unlink",
];

impl Vm {
    /// Gives a new glob of `CORE` its sub, if the name is that of a function with a prototype.
    pub(crate) fn add_core_sub(&mut self, glob: &Glob, name: &str) -> Option<()> {
        let known = builtins::prototype(name).filter(|_| keshi_syntax::is_keyword(name) && name != "dump");
        let prototype = match name {
            "select" => ";$$$$".into(),
            _ if ONLY_INLINED.contains(&name) => String::new(),
            _ => known.clone()?,
        };
        let keyword = name.to_string();
        let function = Box::new(move |vm: &mut Vm, arguments: &[Value], context| {
            vm.call_core(&keyword, &prototype, arguments, context)
        });
        let code = self.new_code(&glob.full_name(), Body::Native { function, aliases: true });
        code.describe(|description| description.prototype = known.map(Rc::from));
        glob.replace_code(Some(code));
        Some(())
    }

    fn call_core(&mut self, name: &str, prototype: &str, arguments: &[Value], context: Context) -> Result<Value> {
        if ONLY_INLINED.contains(&name) {
            return Err(self.error(format!("&CORE::{name} cannot be called directly")));
        }
        if matches!(name, "break" | "continue") && arguments.is_empty() {
            return Err(self.leave_case(name == "break"));
        }
        let described = keshi_syntax::describe_function(name);
        let (mut rest, mut written, mut is_optional) = (prototype, Vec::new(), false);
        while let Some(letter) = rest.chars().next() {
            let length =
                if rest.starts_with("\\[") { rest.find(']').unwrap_or(1) + 1 } else { 1 + usize::from(letter == '\\') };
            let (position, parameter) = (written.len(), &rest[..length]);
            rest = &rest[length..];
            match (letter, arguments.get(position)) {
                (';', _) => is_optional = true,
                ('$' | '*' | '\\', None) if !is_optional => {
                    return Err(self.error(format!("Not enough arguments for {described}")));
                }
                (_, None) => break,
                ('@', _) => written.extend((position..arguments.len()).map(|index| format!("$given[{index}]"))),
                ('\\', Some(argument)) => {
                    let sigil = self.reference_sigil(argument, parameter, position + 1, name)?;
                    written.push(format!("{sigil}{{$given[{position}]}}"));
                }
                _ => written.push(format!("$given[{position}]")),
            }
        }
        if written.len() < arguments.len() {
            return Err(self.error(format!("Too many arguments for {described}")));
        }
        let (place, unit, names) = (self.place(), Rc::new(Unit::default()), ["@given".into()]);
        unit.statics.borrow_mut().insert(VariableId(0), Array::from_values(arguments.iter().cloned()).into());
        let source = Source {
            first_line: place.line,
            package: place.site.package.clone(),
            outer_variables: &names,
            ..Source::new(
                SourceKind::Eval,
                &place.site.file,
                format!("CORE::{name}({})", written.join(", ")).into_bytes(),
            )
        };
        let compiled = self.compile(source, &place.site.pragmas, &unit, Origin::default())?;
        self.run_unit(&compiled.code, context)
    }

    /// The sigil that dereferences an argument, which must be one that its `parameter` allows.
    fn reference_sigil(&mut self, argument: &Value, parameter: &str, position: usize, name: &str) -> Result<char> {
        let sigil = match self.fetch(argument)? {
            Value::ScalarRef(_) => '$',
            Value::ArrayRef(_) => '@',
            Value::HashRef(_) => '%',
            Value::CodeRef(_) => '&',
            Value::GlobRef(_) => '*',
            _ => ' ',
        };
        let wanted = match &parameter[1..] {
            allowed if allowed.contains(sigil) => return Ok(sigil),
            "$" => "scalar reference".into(),
            "@" => "array reference".into(),
            "%" => "hash reference".into(),
            "[%@]" => "hash or array reference".into(),
            allowed => format!("reference to one of {allowed}"),
        };
        Err(self.error(format!("Type of arg {position} to &CORE::{name} must be {wanted}")))
    }
}
