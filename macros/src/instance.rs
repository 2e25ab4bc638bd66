//! One compiled instance of a kernel: its entry on the GPU, and its record on the host.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, Path, PathArguments, Token, Visibility};

use crate::embed;
use crate::kernel::options::Arguments;

/// As `warpsmith_device::parameter::MAX_SLOTS`.
const SLOTS: usize = 64;

pub struct Instance {
    pub kernel: Path,
    pub arguments: Arguments,
    pub alias: Option<Alias>,
}

pub struct Alias {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
}

/// `library::scale<Metres>`, or `pub wide = library::scale<f64>`.
impl Parse for Instance {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let mut alias = None;
        if input.peek2(Token![=]) {
            let (name, _) = (input.parse()?, input.parse::<Token![=]>()?);
            alias = Some(Alias {
                attributes,
                visibility,
                name,
            });
        }
        let mut kernel: Path = input.parse()?;
        let last = kernel.segments.last_mut().expect("a path has a segment");
        match std::mem::take(&mut last.arguments) {
            PathArguments::AngleBracketed(list) => Ok(Self {
                kernel,
                arguments: list.args,
                alias,
            }),
            _ => Err(syn::Error::new_spanned(
                kernel,
                "give the generic arguments, as in `scale<f64>`",
            )),
        }
    }
}

impl Instance {
    pub fn expand(&self) -> TokenStream {
        let Self {
            kernel,
            arguments,
            alias,
        } = self;
        let (name, private) = (self.name(), quote!(::warpsmith::__private));
        let signature = quote!(#kernel::__Kernel<#arguments>);
        let (entry, images) = (entry(&name, &signature), embed::images(&name));
        let (mut owner, mut named) = (quote!(()), None);
        if let Some(Alias {
            attributes,
            visibility,
            name,
        }) = alias
        {
            // A type of this crate's own is what lets it implement another crate's trait.
            owner = format_ident!("__{}_owner", name).into_token_stream();
            named = Some(quote! {
                #[doc(hidden)]
                #[allow(non_camel_case_types, dead_code)]
                #visibility struct #owner;
                #[cfg(not(target_os = "cuda"))]
                #[allow(non_camel_case_types)]
                #(#attributes)*
                #visibility type #name = #kernel::Named<#owner, #arguments>;
            });
        }
        let label = name.unraw().to_string();
        quote! {
            #named

            #[cfg(target_os = "cuda")]
            const _: () = { #entry };

            // SAFETY: the record is of these very arguments.
            #[cfg(not(target_os = "cuda"))]
            unsafe impl #kernel::Instance<#arguments> for #owner {
                fn record() -> &'static #private::Kernel {
                    const __PATH: &str = ::core::concat!(::core::module_path!(), "::", #label);
                    #[allow(clippy::pedantic)]
                    static __RECORD: #private::Kernel = #private::record::<#signature>(__PATH, #images);
                    &__RECORD
                }
            }
        }
    }

    /// Its alias; or the words of its path and arguments, as in `scale_f32`.
    fn name(&self) -> Ident {
        let last = &self
            .kernel
            .segments
            .last()
            .expect("a path has a segment")
            .ident;
        if let Some(alias) = &self.alias {
            return alias.name.clone();
        } else if self.arguments.is_empty() {
            return last.clone();
        }
        let (kernel, arguments) = (&self.kernel, &self.arguments);
        let text = quote!(#kernel #arguments)
            .to_string()
            .replace("r#", "")
            .replace('-', " minus ");
        let words = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty());
        Ident::new(&words.collect::<Vec<_>>().join("_"), last.span())
    }
}

/// The entry has a parameter for each slot that a kernel can have; see `warpsmith_device::parameter`.
fn entry(name: &Ident, signature: &TokenStream) -> TokenStream {
    let (private, list) = (
        quote!(::warpsmith::__private),
        quote!(::warpsmith::parameter::List),
    );
    let slots: Vec<_> = (0..SLOTS).map(|i| format_ident!("slot{i}")).collect();
    let lists: Vec<_> = (0..=SLOTS).map(|i| format_ident!("__From{i}")).collect();
    let (first, earlier, later) = (&lists[0], &lists[..SLOTS], &lists[1..]);
    let joins = (slots.iter().zip(earlier).rev())
        .map(|(slot, from)| quote!(let list = <#from as #list>::join(#slot, list);));
    let label = name.unraw().to_string();
    quote! {
        type __Signature = #signature;
        type #first = <__Signature as #private::Signature>::Slots;
        #(type #later = <#earlier as #list>::Tail;)*
        #private::entry_point! {
            fn #name(#(#slots: <#earlier as #list>::Head,)* _fault_record: u64, _launch_tag: u64,) {
                #private::describe!(#label, <__Signature as #private::Signature>::OPTIONS);
                let list = ::warpsmith::parameter::End;
                #(#joins)*
                // SAFETY: the launcher filled the slots.
                unsafe { #private::enter::<__Signature>(list) }
            }
        }
    }
}
