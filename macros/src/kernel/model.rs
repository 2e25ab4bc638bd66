//! What the macro needs to know of a kernel.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{GenericParam, Generics, Ident, Type, Visibility};

use super::options::Options;

pub struct Kernel {
    pub name: Ident,
    pub visibility: Visibility,
    /// With a parameter for each `impl Fn`, after the function's own.
    pub generics: Generics,
    /// How many of `generics` the function itself declares.
    pub named_generics: usize,
    pub is_unsafe: bool,
    pub parameters: Vec<Parameter>,
    pub options: Options,
}

pub struct Parameter {
    pub name: Ident,
    pub ty: Type,
}

impl Kernel {
    pub fn is_generic(&self) -> bool {
        !self.generics.params.is_empty()
    }

    /// The name of a hidden item that is generated in the same module as the function, so that the user's paths resolve
    /// in it as they do in the function.
    pub fn hidden(&self, what: &str) -> Ident {
        format_ident!(
            "__{}_{what}",
            self.name,
            span = proc_macro2::Span::call_site()
        )
    }

    /// The generic parameters as arguments: `T, N,`.
    pub fn arguments(&self) -> TokenStream {
        self.first_arguments(self.generics.params.len())
    }

    /// The predicates of the `where` clause, each with its comma.
    pub fn predicates(&self) -> TokenStream {
        let predicates = (self.generics.where_clause.iter()).flat_map(|clause| &clause.predicates);
        quote!(#(#predicates,)*)
    }

    /// The first `count` of [`arguments`](Self::arguments).
    pub fn first_arguments(&self, count: usize) -> TokenStream {
        let names = self
            .generics
            .params
            .iter()
            .take(count)
            .map(|parameter| match parameter {
                GenericParam::Type(parameter) => &parameter.ident,
                GenericParam::Const(parameter) => &parameter.ident,
                GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
            });
        quote!(#(#names,)*)
    }

    /// The generic parameters with no bounds: `T, const N: usize,`.
    pub fn unbounded(&self) -> TokenStream {
        let parameters = self
            .generics
            .params
            .iter()
            .map(|parameter| match parameter {
                GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
                other => quote!(#other),
            });
        quote!(#(#parameters,)*)
    }

    /// A type that mentions every type parameter and holds nothing.
    pub fn phantom(&self) -> TokenStream {
        let types = self
            .generics
            .type_params()
            .map(|parameter| &parameter.ident);
        quote!(::core::marker::PhantomData<fn() -> (#(#types,)*)>)
    }
}
