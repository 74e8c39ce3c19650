//! Where each parameter of a native function comes from.
//!
//! A macro sees only how a type is spelled, so `Vm`, `Context`, `Rest`, `Option` and `Given` must go by those names.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Error, FnArg, GenericParam, Result, Signature, Type};

pub enum Source {
    Vm,
    Context,
    /// The state that the sub was defined with, which has this type.
    Shared(Box<Type>),
    Argument {
        index: usize,
        is_optional: bool,
    },
    Rest {
        start: usize,
    },
}

/// In order, each with the place of its type.
pub struct Parameters(Vec<(Source, Span)>);

impl Parameters {
    /// Also takes the `#[shared]` mark away, since rustc does not know it.
    pub fn read(signature: &mut Signature) -> Result<Parameters> {
        if let Some(keyword) = signature.asyncness {
            return Err(Error::new(keyword.span, "a native cannot be `async`"));
        }
        if let Some(generic) = signature.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_))) {
            return Err(Error::new_spanned(generic, "a native cannot be generic, except over lifetimes"));
        }
        let mut parameters = Parameters(Vec::new());
        for input in &mut signature.inputs {
            let FnArg::Typed(input) = input else {
                return Err(Error::new_spanned(input, "a native is a free function; take the object as a parameter"));
            };
            let is_shared = input.attrs.extract_if(.., |mark| mark.path().is_ident("shared")).count() > 0;
            let source = if is_shared { parameters.shared(&input.ty) } else { parameters.source(&input.ty) };
            let source = source.map_err(|message| Error::new_spanned(&input.ty, message))?;
            parameters.0.push((source, input.ty.span()));
        }
        Ok(parameters)
    }

    fn shared(&self, written: &Type) -> std::result::Result<Source, &'static str> {
        match written {
            _ if self.shared_type().is_some() => Err("only one parameter can be `#[shared]`"),
            Type::Reference(reference) if reference.mutability.is_none() => Ok(Source::Shared(reference.elem.clone())),
            _ => Err("a `#[shared]` parameter is a reference, such as `&Rc<Table>`"),
        }
    }

    fn source(&self, written: &Type) -> std::result::Result<Source, &'static str> {
        let index = self.optionality().count();
        match written {
            Type::Reference(reference) if is_named(&reference.elem, "Vm") => Ok(Source::Vm),
            _ if is_named(written, "Context") => Ok(Source::Context),
            _ if self.has_rest() => Err("no argument is left after `Rest`"),
            Type::Reference(reference) if matches!(*reference.elem, Type::Slice(_)) => {
                Err("write `Rest<'_>` for the remaining arguments, or `Bytes` for a string of bytes")
            }
            _ if is_named(written, "Rest") => Ok(Source::Rest { start: index }),
            _ => Ok(Source::Argument { index, is_optional: is_named(written, "Option") || is_named(written, "Given") }),
        }
    }

    pub fn sources(&self) -> &[(Source, Span)] {
        &self.0
    }

    pub fn shared_type(&self) -> Option<&Type> {
        self.0.iter().find_map(|(source, _)| if let Source::Shared(shared) = source { Some(&**shared) } else { None })
    }

    /// The fewest and the most arguments that suit the parameters.
    pub fn counts(&self) -> (usize, usize) {
        let last_required = self.optionality().enumerate().filter(|(_, is_optional)| !is_optional).last();
        let most = if self.has_rest() { usize::MAX } else { self.optionality().count() };
        (last_required.map_or(0, |(index, _)| index + 1), most)
    }

    /// Whether each single argument may be left out.
    fn optionality(&self) -> impl Iterator<Item = bool> {
        self.0.iter().filter_map(|(source, _)| match source {
            Source::Argument { is_optional, .. } => Some(*is_optional),
            _ => None,
        })
    }

    fn has_rest(&self) -> bool {
        self.0.iter().any(|(source, _)| matches!(source, Source::Rest { .. }))
    }
}

fn is_named(written: &Type, name: &str) -> bool {
    match written {
        Type::Path(path) => path.path.segments.last().is_some_and(|last| last.ident == name),
        // This is how a type arrives through `macro_rules!`.
        Type::Group(group) => is_named(&group.elem, name),
        _ => false,
    }
}
