//! Generates the module that has the kernel's name, and holds its launchers.

mod params;

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;

use super::bounds::{bounded_by, is_one_of};
use super::model::Kernel;
use super::signature::alias;
use crate::instance::Side;

/// The names that generated code uses for one parameter.
struct Slot<'a> {
    name: &'a Ident,
    /// Its type, as seen from the module.
    ty: TokenStream,
    /// Whether that is a generic parameter with the bound `Plain`.
    is_plain: bool,
    span: Span,
    /// Its type parameter in `Params`.
    state: Ident,
}

impl Slot<'_> {
    /// What the launcher takes for it. Plain data is named as itself, so that its type can be inferred from the value.
    fn argument(&self, lifetime: TokenStream) -> TokenStream {
        let ty = &self.ty;
        match self.is_plain {
            true => ty.clone(),
            false => quote_spanned!(self.span=> ::warpsmith::Argument<#lifetime, #ty>),
        }
    }
}

struct Module<'a> {
    kernel: &'a Kernel,
    slots: Vec<Slot<'a>>,
    /// The generic parameters with their bounds, as arguments, and the `where` clause's predicates. Each
    /// is empty or ends in a comma.
    bounded: TokenStream,
    arguments: TokenStream,
    predicates: TokenStream,
    /// `unsafe` and what the docs say of it, if the kernel is.
    safety: Option<TokenStream>,
    safety_doc: &'static str,
}

pub fn expand(side: Side, kernel: &Kernel) -> TokenStream {
    let Kernel {
        name,
        visibility,
        generics,
        ..
    } = kernel;
    let arguments = kernel.arguments();
    let slots = kernel.parameters.iter().enumerate().map(|(i, parameter)| {
        let alias = alias(kernel, i);
        let ty = quote_spanned!(alias.span()=> super::#alias<#arguments>);
        Slot {
            name: &parameter.name,
            is_plain: bounded_by(generics, &parameter.ty, |bound| {
                is_one_of(bound, &["Plain"])
            })
            .is_some(),
            span: alias.span(),
            state: format_ident!("__P{i}"),
            ty,
        }
    });
    let bounded = generics.params.iter();
    let module = Module {
        kernel,
        slots: slots.collect(),
        bounded: from_child_module(quote!(#(#bounded,)*)),
        predicates: from_child_module(kernel.predicates()),
        arguments: arguments.clone(),
        safety: kernel.is_unsafe.then(|| quote!(unsafe)),
        safety_doc: match kernel.is_unsafe {
            true => "\n# Safety\n\nThe kernel is `unsafe`: its conditions must hold.",
            false => "",
        },
    };
    let (marker, unbounded) = (kernel.hidden("kernel"), kernel.unbounded());
    let host_items = if side != Side::Gpu {
        module.host_items()
    } else {
        Vec::new()
    };
    let imports = kernel.is_generic().then(|| {
        quote!(
            #[allow(unused_imports)]
            use super::*;
        )
    });
    quote! {
        /// Launches the kernel of the same name.
        #[allow(non_snake_case, private_interfaces, unused_qualifications, clippy::too_many_arguments)]
        #visibility mod #name {
            #imports
            #[doc(hidden)]
            pub type __Kernel<#unbounded> = super::#marker<#arguments>;
            #(#host_items)*
        }
    }
}

/// Makes paths that start with `self` or `super` mean the same one module further in.
fn from_child_module(tokens: TokenStream) -> TokenStream {
    let mut follows_super = 0u8;
    let rewrite = |token: TokenTree| {
        // `super`, then the two colons.
        let continues = follows_super == 1;
        follows_super = follows_super.saturating_sub(1);
        match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), from_child_module(group.stream())).into_token_stream()
            }
            TokenTree::Ident(word) if word == "self" => quote_spanned!(word.span()=> super),
            TokenTree::Ident(word) if word == "super" => {
                follows_super = 3;
                if continues {
                    quote!(#word)
                } else {
                    quote!(#word::#word)
                }
            }
            other => other.into(),
        }
    };
    tokens.into_iter().map(rewrite).collect()
}

impl Module<'_> {
    fn host_items(&self) -> Vec<TokenStream> {
        let Self {
            kernel,
            bounded,
            arguments,
            predicates,
            ..
        } = self;
        let unbounded = kernel.unbounded();
        let hidden = (!kernel.is_generic()).then(|| quote!(#[doc(hidden)]));
        let mut items = vec![quote! {
            /// Holds for `()` with any arguments that meet the kernel's bounds and are `'static`.
            ///
            /// # Safety
            ///
            /// Only `#[kernel]` and `instances!` may implement it.
            #hidden
            #[allow(clippy::missing_safety_doc, reason = "clippy misses the section above in generated docs")]
            pub unsafe trait Instance<#unbounded> {
                #[doc(hidden)]
                #[track_caller]
                fn record() -> ::warpsmith::__private::Handle;
            }
        }];
        let compiled = kernel
            .is_generic()
            .then(|| quote!((): Instance<#arguments>,));
        items.extend(self.entry_points(quote!(()), bounded, quote!(#predicates #compiled)));
        if kernel.is_generic() {
            let (phantom, methods) = (
                kernel.phantom(),
                self.entry_points(quote!(__Owner), &quote!(), quote!()),
            );
            items.push(quote! {
                /// An instance that `instances!` has given a name.
                pub struct Named<__Owner, #unbounded>(::core::marker::PhantomData<__Owner>, #phantom);
            });
            items.push(quote! {
                impl<__Owner: Instance<#arguments>, #bounded> Named<__Owner, #arguments> where #predicates {
                    #(#methods)*
                }
            });
        }
        items.extend(self.params_struct());
        items
    }

    /// `launch`, `params` and `function`, for the instance that `owner` holds.
    fn entry_points(
        &self,
        owner: TokenStream,
        generics: &TokenStream,
        predicates: TokenStream,
    ) -> [TokenStream; 3] {
        let Self {
            arguments,
            safety,
            safety_doc,
            ..
        } = self;
        let names: Vec<_> = self.slots.iter().map(|slot| slot.name).collect();
        // A group's arguments are invariant in their lifetime, so each argument has its own.
        let taken = self.slots.iter().map(|slot| slot.argument(quote!('_)));
        let types = self.slots.iter().map(|slot| &slot.ty);
        // These must not collide with the kernel's own parameters.
        let [device, grid] = ["device", "grid"].map(|name| Ident::new(name, Span::mixed_site()));
        let unset = quote! {
            Params::<#arguments> {
                #(#names: ::warpsmith::Unset,)*
                __record: <#owner as Instance<#arguments>>::record(),
                __marker: ::core::marker::PhantomData,
            }
        };
        let launch = quote! {
            /// Queues the kernel, with its parameters in order. A panic in it comes back from the next wait
            /// or download.
            #[doc = #safety_doc]
            #[inline]
            #[track_caller]
            pub #safety fn launch<#generics>(
                #device: &::warpsmith::Device,
                #grid: ::warpsmith::Grid,
                #(#names: #taken,)*
            ) -> ::warpsmith::Result<()>
            where
                #predicates
            {
                // SAFETY: the arguments are the kernel's own, in order.
                unsafe { <#owner as Instance<#arguments>>::record().launch(#device, #grid, &[#(&::warpsmith::Set::<#types>::new(#names)),*]) }
            }
        };
        let params = quote! {
            /// The kernel's parameters, with none set.
            #[inline]
            #[track_caller]
            pub fn params<#generics>() -> Params<#arguments> where #predicates {
                #unset
            }
        };
        let function = quote! {
            /// The kernel on `device`: its attributes, its occupancy and its cache preference.
            #[inline]
            #[track_caller]
            pub fn function<#generics>(device: &::warpsmith::Device) -> ::warpsmith::Result<::warpsmith::Function>
            where
                #predicates
            {
                <#owner as Instance<#arguments>>::record().function(device)
            }
        };
        [launch, params, function]
    }
}
