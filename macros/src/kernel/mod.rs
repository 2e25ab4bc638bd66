//! `#[kernel]`.

mod check;
mod embed;
mod expand;
mod model;

use proc_macro2::TokenStream;
use quote::quote;

pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    // The function is kept whatever happens, so that an editor still understands its body.
    let generated = model::parse(options, function.clone())
        .and_then(|(options, function)| check::check(options, function))
        .map_or_else(syn::Error::into_compile_error, |kernel| {
            expand::expand(&kernel)
        });
    quote!(#function #generated)
}
