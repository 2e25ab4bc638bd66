//! `#[kernel]`.

mod bounds;
mod check;
mod closures;
mod launchers;
mod model;
pub mod options;
mod signature;

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Error, ItemFn};

use crate::instance::{Instance, Side, handle};
use crate::trace;
use model::Kernel;
use options::Options;

pub fn kernel(side: Side, options: TokenStream, function: TokenStream) -> TokenStream {
    let parsed = syn::parse2::<ItemFn>(function.clone());
    // Do not add `#[inline]` beside the user's own, or beside `unsafe(no_mangle)`: rustc warns of both.
    let mut attributes = parsed
        .iter()
        .flat_map(|function| &function.attrs)
        .map(Attribute::path);
    let may_inline = parsed.is_ok()
        && !attributes.any(|path| path.is_ident("inline") || path.is_ident("unsafe"));
    let checked = parsed
        .map_err(|error| Error::new(error.span(), "`#[kernel]` goes on a function"))
        .and_then(|parsed| check::check(Options::parse(options)?, parsed));
    let generated = checked.map_or_else(Error::into_compile_error, |kernel| expand(side, &kernel));
    // The function is kept whatever happens, so that an editor still understands its body.
    match side {
        // Inlined into its entry, the function is optimised with the block's shape and the launcher's checks known.
        Side::Gpu | Side::Program => quote!(#[inline(always)] #function #generated),
        // With `#[inline]`, the host build generates code for the function only if something calls it.
        Side::Host if may_inline => quote!(#[inline] #function #generated),
        Side::Host => quote!(#function #generated),
    }
}

fn expand(side: Side, kernel: &Kernel) -> TokenStream {
    let no_arguments = [Default::default()];
    let listed = match kernel.is_generic() {
        true => kernel.options.instances.as_deref().unwrap_or_default(),
        false => &no_arguments,
    };
    let instances = listed.iter().map(|arguments| Instance {
        kernel: kernel.name.clone().into(),
        arguments: arguments.clone(),
        alias: None,
    });
    let instances = match side {
        Side::Gpu => instances.map(|instance| instance.record()).collect(),
        Side::Program => choice(kernel, &[]),
        Side::Host => choice(kernel, &instances.collect::<Vec<_>>()),
    };
    let (signature, launchers) = (
        signature::expand(side, kernel),
        launchers::expand(side, kernel),
    );
    let refusal = crate::embed::refuse_if_unlinkable(&kernel.name);
    quote!(#signature #launchers #instances #refusal)
}

/// Implements the kernel's `Instance`: with the record of one that is `listed`, or else with one that is inferred.
fn choice(kernel: &Kernel, listed: &[Instance]) -> TokenStream {
    let (name, arguments) = (&kernel.name, kernel.arguments());
    let (own, label) = (
        quote!(#name::__Kernel<#arguments>),
        name.unraw().to_string(),
    );
    let mut handle = handle(&own, listed);
    let path = quote!(::core::concat!(::core::module_path!(), "::", #label));
    if let Some(bounds) = trace::bounds(&path, name.span()) {
        handle = quote!(#bounds (__start::<#own>(), { #handle }, __end::<#own>()).1);
    }
    let generics = &kernel.generics;
    let (bounded, predicates) = (&generics.params, kernel.predicates());
    let types = generics.type_params().map(|parameter| &parameter.ident);
    quote! {
        // SAFETY: the record is of these very arguments.
        unsafe impl<#bounded> #name::Instance<#arguments> for () where #predicates #(#types: 'static,)* {
            #[inline]
            fn record() -> ::warpsmith::__private::Handle {
                #handle
            }
        }
    }
}
