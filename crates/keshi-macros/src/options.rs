//! What stands between the attribute's parentheses.

use proc_macro2::{Span, TokenStream};
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, LitStr, Result, Token};

#[derive(Default)]
pub struct Options {
    names: Option<Vec<String>>,
    prototype: Option<String>,
    /// A constant string, which a macro may have put together.
    pub usage: Option<Expr>,
    pub shortcut: Option<Expr>,
    /// A variant of `keshi_vm::native::Passing`.
    passing: Option<&'static str>,
}

impl Options {
    pub fn read(tokens: TokenStream) -> Result<Options> {
        let mut options = Options::default();
        syn::meta::parser(|option| options.add(&option)).parse2(tokens)?;
        Ok(options)
    }

    fn add(&mut self, option: &ParseNestedMeta) -> Result<()> {
        let is_repeated = match option.path.require_ident()?.to_string().as_str() {
            "name" => self.names.replace(names(option.value()?)?).is_some(),
            "proto" => self.prototype.replace(prototype(&option.value()?.parse()?)?).is_some(),
            "usage" => self.usage.replace(option.value()?.parse()?).is_some(),
            "shortcut" => self.shortcut.replace(option.value()?.parse()?).is_some(),
            "aliases" | "lvalue" | "walks" if self.passing.is_some() => {
                return Err(option.error("give only one of `aliases`, `lvalue` and `walks`"));
            }
            "aliases" => self.passing.replace("Cells").is_some(),
            "walks" => self.passing.replace("Walked").is_some(),
            "lvalue" => self.passing.replace("AsWanted").is_some(),
            _ => {
                return Err(
                    option.error("expected `name`, `proto`, `usage`, `shortcut`, `aliases`, `lvalue` or `walks`")
                );
            }
        };
        if is_repeated { Err(option.error("this option is given twice")) } else { Ok(()) }
    }

    /// The names and the prototype, as `keshi_vm::native::Native` keeps them.
    pub fn heading(&self, function_name: &str) -> String {
        let names = self.names.as_ref().map_or_else(|| function_name.into(), |names| names.join("\n"));
        match &self.prototype {
            Some(prototype) => format!("{names} {prototype}"),
            None => names,
        }
    }

    pub fn passing(&self) -> Ident {
        Ident::new(self.passing.unwrap_or("Values"), Span::call_site())
    }
}

/// One string, or several in brackets.
fn names(input: ParseStream) -> Result<Vec<String>> {
    if !input.peek(syn::token::Bracket) {
        return Ok(vec![name(&input.parse()?)?]);
    }
    let list;
    let brackets = syn::bracketed!(list in input);
    let literals = Punctuated::<LitStr, Token![,]>::parse_terminated(&list)?;
    if literals.is_empty() {
        return Err(Error::new(brackets.span.join(), "a sub needs at least one name"));
    }
    literals.iter().map(name).collect()
}

fn name(literal: &LitStr) -> Result<String> {
    let name = literal.value();
    if name.is_empty() || name.contains("::") || name.contains(char::is_whitespace) {
        return Err(Error::new(literal.span(), "expected the name of one sub, with no package and no prototype"));
    }
    Ok(name)
}

fn prototype(literal: &LitStr) -> Result<String> {
    let prototype = literal.value();
    match prototype.chars().find(|&symbol| !r"$@%&*;\[]_+".contains(symbol)) {
        Some(symbol) => Err(Error::new(literal.span(), format!("`{symbol}` cannot be part of a prototype"))),
        None => Ok(prototype),
    }
}
