//! Finds which kernel a failed const assertion belongs to. `warpsmith-build` repeats the failed build, and in that
//! build each kernel is bracketed by two constants that also fail and name it. The real error then appears between
//! them.

use std::env;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use warpsmith_abi::embedding::{TRACE_END, TRACE_START, TRACE_VARIABLE};

/// The generic functions `__start` and `__end`, if this is such a build. They fail at `span` once they need code.
/// `path` is the kernel's, as a macro that gives a literal.
pub fn bounds(path: &TokenStream, span: Span) -> Option<TokenStream> {
    // Trace only the crate whose build has already failed, so that this code never ends up in a successful build.
    env::var_os(TRACE_VARIABLE)
        .filter(|name| Some(name) == env::var_os("CARGO_CRATE_NAME").as_ref())?;
    let [start, end] = [TRACE_START, TRACE_END].map(
        |words| quote_spanned!(span=> const { ::core::panic!("{}", ::core::concat!(#words, #path)) }),
    );
    Some(quote! {
        #[inline(never)]
        fn __start<K>() { #start }
        #[inline(never)]
        fn __end<K>() { #end }
    })
}
