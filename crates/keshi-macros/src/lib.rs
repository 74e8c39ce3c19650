//! The `#[native]` attribute. `keshi_vm::native` documents it, and holds the traits that its output calls.
//!
//! The macro decides only where each parameter comes from. What a type means is left to those traits.

#![forbid(unsafe_code)]

mod options;
mod parameters;

use options::Options;
use parameters::{Parameters, Source};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Ident, ItemFn, Result};

/// Leaves a function as it is, and adds a constant, named like it but in capitals, that describes it as a Perl sub.
#[proc_macro_attribute]
pub fn native(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let mut function = syn::parse_macro_input!(item as ItemFn);
    // The function stays even after an error, so that its callers are not reported too.
    let descriptor = descriptor(options.into(), &mut function).unwrap_or_else(Error::into_compile_error);
    quote!(#function #descriptor).into()
}

fn descriptor(options: TokenStream, function: &mut ItemFn) -> Result<TokenStream> {
    let parameters = Parameters::read(&mut function.sig)?;
    let options = Options::read(options)?;
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let plain_name = name.unraw().to_string();
    if plain_name == plain_name.to_uppercase() {
        return Err(Error::new(name.span(), "name the function in lower case, and the sub with `name = \"…\"`"));
    }

    // With the function's own span, rustc reports a descriptor that no package lists.
    let constant = Ident::new(&plain_name.to_uppercase(), name.span());
    let documentation = format!("`{plain_name}` as a Perl sub.");
    let (heading, passing) = (options.heading(&plain_name), options.passing());
    let shared = parameters.shared_type().map_or_else(|| quote!(()), |shared| quote!(#shared));
    let entry = entry(function, &parameters, &options);
    let shortcut = options.shortcut.as_ref().map_or_else(|| quote!(None), |shortcut| quote!(Some(#shortcut)));
    Ok(quote_spanned! {name.span()=>
        #[doc = #documentation]
        #visibility const #constant: ::keshi_vm::native::Native<#shared> =
            ::keshi_vm::native::Native::new(#heading, ::keshi_vm::native::Passing::#passing, #entry, #shortcut);
    })
}

/// The closure that the VM calls. It converts the arguments from left to right.
fn entry(function: &ItemFn, parameters: &Parameters, options: &Options) -> TokenStream {
    // These cannot hide a function of the same name.
    let local = |name: &str, place: Span| Ident::new(name, Span::mixed_site().located_at(place));
    let [vm, arguments, context, shared] =
        ["vm", "arguments", "context", "shared"].map(|it| local(it, Span::call_site()));
    let result = local("result", function.sig.output.span());

    let check = options.usage.as_ref().map(|usage| {
        let (fewest, most) = parameters.counts();
        quote!(::keshi_vm::native::check_count(#vm, #arguments, #fewest..=#most, #usage)?;)
    });
    let (mut conversions, mut passed) = (Vec::new(), Vec::new());
    for (source, span) in parameters.sources() {
        passed.push(match source {
            Source::Vm => quote!(#vm),
            Source::Context => quote!(#context),
            Source::Shared(_) => quote!(#shared),
            Source::Rest { start } => quote!(#arguments.get(#start..).unwrap_or_default()),
            Source::Argument { index, .. } => {
                let converted = local(&format!("argument_{index}"), *span);
                let unpack = quote_spanned!(*span=> ::keshi_vm::native::Parameter::unpack);
                conversions
                    .push(quote_spanned!(*span=> let #converted = #unpack(#vm, <[_]>::get(#arguments, #index))?;));
                quote!(#converted)
            }
        });
    }
    let name = &function.sig.ident;
    let finish = quote_spanned!(function.sig.output.span()=> ::keshi_vm::native::Returned::finish);
    quote! {
        |#vm, #arguments, #context, #shared| {
            #check
            #(#conversions)*
            let #result = #name(#(#passed),*);
            #finish(#result, #vm)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(options: &str, signature: &str) -> Result<TokenStream> {
        descriptor(options.parse().unwrap(), &mut syn::parse_str(&format!("{signature} {{}}")).unwrap())
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            (
                "prototype = \"$\"",
                "fn f()",
                "expected `name`, `proto`, `usage`, `shortcut`, `aliases`, `lvalue` or `walks`",
            ),
            ("proto = \"$\", proto = \"@\"", "fn f()", "given twice"),
            ("proto = \"$x\"", "fn f()", "`x` cannot be part of a prototype"),
            ("name = \"A::b\"", "fn f()", "no package"),
            ("name = []", "fn f()", "at least one name"),
            ("aliases, lvalue", "fn f()", "only one of"),
            ("", "fn f(items: Rest<'_>, last: i64)", "no argument is left after `Rest`"),
            ("", "fn f(items: &[Value])", "write `Rest<'_>`"),
            ("", "fn f(&self)", "a free function"),
            ("", "fn f<T>(item: T)", "cannot be generic"),
            ("", "async fn f()", "cannot be `async`"),
            ("", "fn f(#[shared] table: Table)", "is a reference"),
            ("", "fn f(#[shared] a: &A, #[shared] b: &B)", "only one parameter"),
            ("", "fn NFD()", "lower case"),
        ];
        for (options, signature, expected) in cases {
            let message = expand(options, signature).expect_err(signature).to_string();
            assert!(message.contains(expected), "{signature}: {message}");
        }
    }
}
