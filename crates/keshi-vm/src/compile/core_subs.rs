//! The subs of the `CORE` package, such as `&CORE::lc`. See CORE.
//!
//! A call compiles the built-in function with the caller's pragmas and place, so it behaves exactly as if written there.

use super::Origin;
use crate::{Body, Context, Result, Unit, Vm};
use keshi_runtime::{Array, Glob, Value};
use keshi_syntax::tree::VariableId;
use keshi_syntax::{Source, SourceKind, builtins};
use std::rc::Rc;

impl Vm {
    /// Gives a new glob of `CORE` its sub, if the name is that of a function with a prototype.
    pub(crate) fn add_core_sub(&mut self, glob: &Glob, name: &str) {
        let known = builtins::prototype(name).filter(|_| keshi_syntax::is_keyword(name));
        let Some(prototype) = known.clone().or_else(|| (name == "select").then(|| ";$$$$".into())) else { return };
        let keyword = name.to_string();
        let function = Box::new(move |vm: &mut Vm, arguments: &[Value], context| {
            vm.call_core(&keyword, &prototype, arguments, context)
        });
        let code = self.new_code(&glob.full_name(), Body::Native { function, aliases: true });
        code.describe(|description| description.prototype = known.map(Rc::from));
        glob.replace_code(Some(code));
    }

    fn call_core(&mut self, name: &str, prototype: &str, arguments: &[Value], context: Context) -> Result<Value> {
        let (mut rest, mut written, mut is_optional) = (prototype, Vec::new(), false);
        while let Some(letter) = rest.chars().next() {
            let length =
                if rest.starts_with("\\[") { rest.find(']').unwrap_or(1) + 1 } else { 1 + usize::from(letter == '\\') };
            let (position, parameter) = (written.len(), &rest[..length]);
            rest = &rest[length..];
            match (letter, arguments.get(position)) {
                (';', _) => is_optional = true,
                ('$' | '*' | '\\', None) if !is_optional => {
                    return Err(self.error(format!("Not enough arguments for {name}")));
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
            return Err(self.error(format!("Too many arguments for {name}")));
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
