//! Generates the module that stands beside a kernel.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, parse_quote};

use super::embed;
use super::model::Kernel;

/// The names that generated code uses for one parameter.
struct Slot<'a> {
    name: &'a Ident,
    /// The alias of its type.
    alias: Ident,
    /// The path to that alias from the module. It has the type's span, so errors point there.
    ty: TokenStream,
    /// What the launcher takes for it.
    argument: TokenStream,
    /// Its type parameter in `Params`.
    state: Ident,
}

pub fn expand(kernel: &Kernel) -> TokenStream {
    let Kernel {
        name, visibility, ..
    } = kernel;
    let slots: Vec<_> = (kernel.parameters.iter().enumerate())
        .map(|(i, parameter)| {
            let span = parameter.ty.span();
            let alias = format_ident!("__{}_parameter{i}", name, span = span);
            let ty = quote_spanned!(span=> super::#alias);
            Slot {
                name: &parameter.name,
                argument: quote_spanned!(span=> ::warpsmith::Argument<'a, #ty>),
                state: format_ident!("P{i}"),
                alias,
                ty,
            }
        })
        .collect();

    // The user's types and constants are named outside the module, where they mean what they do in
    // the function. As the result of a function of `&'static ()`, elided lifetimes become `'static`.
    let aliases = slots.iter().map(|slot| &slot.alias);
    let user_types: Vec<_> = kernel
        .parameters
        .iter()
        .map(|parameter| &parameter.ty)
        .collect();
    let block = format_ident!("__{}_block", name, span = Span::call_site());
    let block_value = block_value(kernel);
    let fma = kernel.options.fma.unwrap_or(true);

    let entry_slots = slots.iter().enumerate().map(|(i, Slot { ty, .. })| {
        let (pointer, value) = (format_ident!("pointer{i}"), format_ident!("value{i}"));
        quote!((#pointer, #value): #ty)
    });
    let launchers = launchers(kernel, &slots, &block);

    quote! {
        #(
            #[allow(non_camel_case_types, mismatched_lifetime_syntaxes, clippy::type_complexity)]
            type #aliases = <fn(&'static ()) -> #user_types as ::warpsmith::__private::Returns<
                { ::warpsmith::__private::is_parameter::<#user_types>() },
            >>::Output;
        )*
        #[allow(non_upper_case_globals)]
        const #block: [usize; 3] = #block_value;

        /// Launches the kernel of the same name.

        #[allow(non_snake_case, clippy::too_many_arguments)]
        #visibility mod #name {
            ::warpsmith::__private::entry!(super::#name, super::#block, #fma, #(#entry_slots),*);
            #launchers
        }
    }
}

fn block_value(kernel: &Kernel) -> TokenStream {
    let Some(extents) = &kernel.options.block else {
        return quote!([0; 3]);
    };
    let one: Expr = parse_quote!(1);
    let padded = (0..3).map(|axis| extents.get(axis).unwrap_or(&one));
    let message = "a block has 1 to 1024 threads, and at most 64 along z";
    let block = quote!([#(#padded),*]);
    quote_spanned! {extents[0].span()=>
        match ::warpsmith::__private::is_block(#block) {
            true => #block,
            false => ::core::panic!(#message),
        }
    }
}

fn launchers(kernel: &Kernel, slots: &[Slot], block: &Ident) -> TokenStream {
    let host = quote!(#[cfg(not(target_os = "cuda"))]);
    let private = quote!(::warpsmith::__private);
    let names: Vec<_> = slots.iter().map(|slot| slot.name).collect();
    let labels = names.iter().map(|name| name.unraw().to_string());
    let types: Vec<_> = slots.iter().map(|slot| &slot.ty).collect();
    let arguments = slots.iter().map(|slot| &slot.argument);
    let states: Vec<_> = slots.iter().map(|slot| &slot.state).collect();
    let unset = slots.iter().map(|_| quote!(::warpsmith::Unset));
    let layouts = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> <#ty as ::warpsmith::Parameter>::LAYOUT));
    let images = embed::images(&kernel.name);
    let setters = (0..slots.len()).map(|i| setter(slots, i));
    let requirements = slots.iter().map(requirement);

    // These must not collide with the kernel's own parameters.
    let [device, grid] = ["device", "grid"].map(|name| Ident::new(name, Span::mixed_site()));
    let (safety, safety_doc) = match kernel.is_unsafe {
        true => (
            quote!(unsafe),
            "\n# Safety\n\nThe kernel is `unsafe`: its conditions must hold.",
        ),
        false => (quote!(), ""),
    };
    let launch_doc = format!(
        "Queues the kernel, with its parameters in order. A panic in it comes back from the next wait or download.\n{safety_doc}"
    );
    quote! {
        #host
        static __KERNEL: #private::Kernel = #private::Kernel {
            path: ::core::module_path!(),
            block: super::#block,
            cluster: [0; 3],
            cooperative: false,
            waits_on_predecessor: false,
            parameters: &[#((#labels, #layouts)),*],
            images: #images,
        };

        #host
        #[doc = #launch_doc]
        pub #safety fn launch<'a>(
            #device: &'a ::warpsmith::Device,
            #grid: ::warpsmith::Grid,
            #(#names: #arguments,)*
        ) -> ::warpsmith::Result<()> {
            #[allow(unused_unsafe)]
            unsafe { self::params()#(.#names(#names))*.launch(#device, #grid) }
        }

        #host
        /// The kernel on `device`: its attributes, its occupancy and its cache preference.
        pub fn function(device: &::warpsmith::Device) -> ::warpsmith::Result<::warpsmith::Function> {
            __KERNEL.function(device)
        }

        #host
        /// The kernel's parameters, with none set.
        pub fn params() -> Params {
            Params { #(#names: ::warpsmith::Unset,)* __one_thread: ::core::marker::PhantomData }
        }

        #host
        /// The kernel's parameters. The type says which are set, and `launch` needs them all.
        #[must_use = "nothing runs until `launch` is called"]
        pub struct Params<#(#states = #unset),*> {
            #(#names: #states,)*
            // It can hold a `&mut Buffer` and launches through `&self`, so it must not be `Sync`.
            __one_thread: ::core::marker::PhantomData<::core::cell::Cell<()>>,
        }

        #host
        impl<#(#states),*> Params<#(#states),*> {
            #(#setters)*

            /// Queues the kernel. The parameters stay set, for another launch.
            #[doc = #safety_doc]
            pub #safety fn launch(
                &self,
                device: &::warpsmith::Device,
                grid: ::warpsmith::Grid,
            ) -> ::warpsmith::Result<()>
            where
                #(#states: has::#names,)*
            {
                // SAFETY: the arguments are the kernel's own, in order.
                unsafe { __KERNEL.launch(device, grid, &[#(&self.#names),*]) }
            }
        }

        #host
        #[allow(non_camel_case_types)]
        mod has {
            #(#requirements)*
        }
    }
}

fn setter(slots: &[Slot], index: usize) -> TokenStream {
    let Slot {
        name, ty, argument, ..
    } = &slots[index];
    let states = slots
        .iter()
        .enumerate()
        .map(|(i, Slot { state, .. })| match i == index {
            true => quote!(::warpsmith::Set<'a, #ty>),
            false => quote!(#state),
        });
    let others = slots
        .iter()
        .map(|slot| slot.name)
        .filter(|other| other != name);
    let doc = format!("Sets `{}`.", name.unraw());
    quote! {
        #[doc = #doc]
        pub fn #name<'a>(self, value: #argument) -> Params<#(#states),*> {
            Params {
                #name: ::warpsmith::Set::new(value),
                #(#others: self.#others,)*
                __one_thread: self.__one_thread,
            }
        }
    }
}

/// A trait that holds once the parameter is set. Its only purpose is an error that names it.
fn requirement(Slot { name, ty, .. }: &Slot) -> TokenStream {
    let message = format!("the kernel parameter `{}` is not set", name.unraw());
    let label = format!("call `.{name}(..)` before this");
    let ty = quote_spanned!(ty.span()=> super::#ty);
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = #label)]
        pub trait #name: ::warpsmith::__private::Bind {}
        #[diagnostic::do_not_recommend]
        impl self::#name for ::warpsmith::Set<'_, #ty> {}
    }
}
