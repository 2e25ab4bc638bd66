//! Generates the type that stands for a kernel, and the aliases of its parameters' types.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::model::Kernel;
use crate::instance::Side;

/// The name of the alias of a parameter's type. It has that type's span, so errors point there.
pub fn alias(kernel: &Kernel, index: usize) -> Ident {
    let mut alias = kernel.hidden(&format!("parameter{index}"));
    alias.set_span(kernel.parameters[index].ty.span());
    alias
}

pub fn expand(side: Side, kernel: &Kernel) -> TokenStream {
    let Kernel {
        name,
        visibility,
        generics,
        ..
    } = kernel;
    let private = quote!(::warpsmith::__private);
    let (marker, arguments) = (kernel.hidden("kernel"), kernel.arguments());
    let (bounded, bounds) = (&generics.params, &generics.where_clause);

    // As the result of a function of `&'static ()`, a type's elided lifetimes become `'static`.
    let aliases = kernel.parameters.iter().enumerate().map(|(i, parameter)| {
        let (alias, ty) = (alias(kernel, i), &parameter.ty);
        // The check exists only to give a clear error, so only the host build needs it. A generic kernel cannot have
        // it, because a constant within a type cannot depend on generic parameters.
        let checked = match kernel.is_generic() || side != Side::Host {
            true => quote!(true),
            false => quote!(#private::is_parameter::<#ty>()),
        };
        quote! {
            #[allow(non_camel_case_types, mismatched_lifetime_syntaxes, type_alias_bounds, clippy::type_complexity)]
            type #alias<#bounded> #bounds =
                <fn(&'static ()) -> #ty as #private::Returns<{ #checked }, #marker<#arguments>>>::Output;
        }
    });
    let types: Vec<_> = (0..kernel.parameters.len())
        .map(|i| alias(kernel, i))
        .map(|alias| quote_spanned!(alias.span()=> <#alias<#arguments> as ::warpsmith::Parameter>))
        .collect();
    let states: Vec<_> = (0..types.len())
        .map(|i| format_ident!("__state{i}", span = alias(kernel, i).span()))
        .collect();
    let lent = (types.iter().zip(&states))
        .map(|(ty, state)| quote_spanned!(state.span()=> #ty::lend(&mut #state)));
    let labels = kernel
        .parameters
        .iter()
        .map(|parameter| parameter.name.unraw().to_string());
    let slots = (types.iter().rev()).fold(
        quote!(::warpsmith::parameter::End),
        |rest, ty| quote!(#ty::Slots<#rest>),
    );
    let (unbounded, phantom, options) =
        (kernel.unbounded(), kernel.phantom(), kernel.options.value());
    let (named, label) = (
        kernel.first_arguments(kernel.named_generics),
        name.unraw().to_string(),
    );
    quote! {
        #(#aliases)*

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility struct #marker<#unbounded>(#phantom);

        // SAFETY: the launcher is generated from the same parameters.
        unsafe impl<#bounded> #private::Signature for #marker<#arguments> #bounds {
            type Slots = #slots;
            const PATH: &'static str = ::core::concat!(::core::module_path!(), "::", #label);
            const NAMES: &'static [&'static str] = &[#(#labels),*];
            const LAYOUTS: &'static [::warpsmith::Layout] = &[#(#types::LAYOUT),*];
            const OPTIONS: #private::Options = #options;

            #[inline(always)]
            #[allow(unused_unsafe, clippy::let_unit_value, clippy::unit_arg)]
            unsafe fn run(__slots: Self::Slots) {
                // These are locals, so the kernel cannot keep a parameter as `'static`.
                #(let (mut #states, __slots) = #types::open(__slots);)*
                // SAFETY: the caller's promise.
                unsafe {
                    #name::<#named>(#(#lent),*);
                    #(#types::close(#states);)*
                }
            }
        }
    }
}
