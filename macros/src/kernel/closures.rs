//! The parameters that take closures: those of type `impl Fn(..)`, or of a generic type with such a bound.
//!
//! A blanket implementation of `Parameter` for closures would conflict with those for other types. So each closure is
//! put in a wrapper type, which the user never sees.

use quote::format_ident;
use syn::spanned::Spanned;
use syn::{Generics, Type, TypeParamBound, parse_quote_spanned};

use super::bounds::{bounded_by, bounds_of, is_one_of};
use super::model::Parameter;

/// Whether it is `Fn(..)`, `FnMut(..)` or `FnOnce(..)`.
pub fn is_call(bound: &TypeParamBound) -> bool {
    is_one_of(bound, &["Fn", "FnMut", "FnOnce"])
}

/// Gives each such parameter its wrapper, and its type a name and the bounds that a launch needs.
pub fn wrap(generics: &mut Generics, parameters: &mut [Parameter]) {
    for (i, parameter) in parameters.iter_mut().enumerate() {
        let span = parameter.ty.span();
        let name = if let Type::ImplTrait(ty) = &parameter.ty {
            let (name, bounds) = (format_ident!("__F{i}", span = span), &ty.bounds);
            (generics.params).push(parse_quote_spanned!(span=> #name: #bounds));
            name
        } else if let Some(name) = bounded_by(generics, &parameter.ty, is_call) {
            name.clone()
        } else {
            continue;
        };
        bounds_of(generics, &name).extend::<[TypeParamBound; 3]>([
            parse_quote_spanned!(span=> ::core::marker::Copy),
            parse_quote_spanned!(span=> ::core::marker::Send),
            parse_quote_spanned!(span=> 'static),
        ]);
        parameter.ty = parse_quote_spanned!(span=> ::warpsmith::__private::Unwrapped<#name>);
    }
}
