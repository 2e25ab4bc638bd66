//! `#[kernel]`.

mod check;
mod launchers;
mod model;
pub mod options;
mod signature;

use proc_macro2::TokenStream;
use quote::quote;
use syn::Error;

use crate::instance::Instance;
use model::Kernel;
use options::Options;

pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let checked = || {
        let parsed = syn::parse2(function.clone())
            .map_err(|error| Error::new(error.span(), "`#[kernel]` goes on a function"))?;
        check::check(Options::parse(options)?, parsed)
    };
    let generated = checked().map_or_else(Error::into_compile_error, |kernel| expand(&kernel));
    // The function is kept whatever happens, so that an editor still understands its body.
    // Within its entry, it knows the shape of its block and what the launcher has checked.
    quote!(#[cfg_attr(target_os = "cuda", inline(always))] #function #generated)
}

fn expand(kernel: &Kernel) -> TokenStream {
    let no_arguments = [Default::default()];
    let listed = match kernel.is_generic() {
        true => kernel.options.instances.as_deref().unwrap_or_default(),
        false => &no_arguments,
    };
    let instances = listed.iter().map(|arguments| {
        let instance = Instance {
            kernel: kernel.name.clone().into(),
            arguments: arguments.clone(),
            alias: None,
        };
        instance.expand()
    });
    let (signature, launchers) = (signature::expand(kernel), launchers::expand(kernel));
    quote!(#signature #launchers #(#instances)*)
}
