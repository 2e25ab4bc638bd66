//! One compiled instance of a kernel: its record in the GPU build, and its compiled code in the host's.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, Path, PathArguments, Token, Visibility};

use crate::kernel::options::Arguments;
use crate::{embed, trace};

/// Which build a macro is expanded in. Generating only what that build needs saves a good part of its time.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Host,
    /// The GPU build of a `no_std` library, which needs no launchers.
    Gpu,
    /// The GPU build of a whole program, in which each launch names the instance that it needs.
    Program,
}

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

/// The body of `record()` for the instance `own`. It returns the precompiled code if `own` is among the `listed`
/// instances that the library ships, and otherwise has the instance compiled with the program.
pub fn handle<'a>(
    own: &TokenStream,
    listed: impl IntoIterator<Item = &'a Instance>,
) -> TokenStream {
    let private = quote!(::warpsmith::__private);
    let listed = listed
        .into_iter()
        .map(|each| (each.signature(), each.on_host()));
    let (signatures, records): (Vec<_>, Vec<_>) = listed.unzip();
    quote! {
        #(if let (true, ::core::option::Option::Some(__shipped)) = (#private::is_same::<#own, #signatures>(), #records) {
            return #private::Handle::new(__shipped);
        })*
        #private::inferred::<#own>()
    }
}

impl Instance {
    /// The type that implements `Signature` for this instance.
    pub fn signature(&self) -> TokenStream {
        let (kernel, arguments) = (&self.kernel, &self.arguments);
        quote!(#kernel::__Kernel<#arguments>)
    }

    fn path(&self) -> TokenStream {
        let label = self.name().unraw().to_string();
        quote!(::core::concat!(::core::module_path!(), "::", #label))
    }

    /// The static that makes a library's GPU build compile this instance.
    pub fn record(&self) -> TokenStream {
        let (signature, path) = (self.signature(), self.path());
        let record = quote!(::warpsmith::__private::record::<#signature>(#path));
        if let Some(bounds) = trace::bounds(&path, self.name().span()) {
            return quote! {
                const _: () = {
                    #bounds
                    #[repr(C)]
                    struct __Traced(fn(), ::warpsmith::__private::Record, fn());
                    #[used]
                    static RECORD: __Traced = __Traced(__start::<()>, #record, __end::<()>);
                };
            };
        }
        quote! {
            const _: () = {
                #[used]
                static RECORD: ::warpsmith::__private::Record = #record;
            };
        }
    }

    /// An expression for the host's `&'static Option<Kernel>`, which has the code that the library ships.
    pub fn on_host(&self) -> TokenStream {
        let (signature, path) = (self.signature(), self.path());
        let (embedded, private) = (embed::kernel(&self.name()), quote!(::warpsmith::__private));
        quote! {{
            const __PATH: &str = #path;
            #[allow(clippy::pedantic)]
            static __RECORD: ::core::option::Option<#private::Kernel> = #private::shipped::<#signature>(__PATH, #embedded);
            &__RECORD
        }}
    }

    /// The expansion of this entry of `instances!`.
    pub fn expand(&self, side: Side) -> TokenStream {
        let (kernel, arguments) = (&self.kernel, &self.arguments);
        let private = quote!(::warpsmith::__private);
        let alias = match (side, &self.alias) {
            (Side::Gpu, _) => return self.record(),
            (Side::Program, None) => return TokenStream::new(),
            (Side::Host, None) => {
                let record = self.on_host();
                return quote!(#private::inventory::submit!(#private::Shipped(#record)););
            }
            (_, Some(alias)) => alias,
        };
        let handle = handle(&self.signature(), (side == Side::Host).then_some(self));
        let Alias {
            attributes,
            visibility,
            name,
        } = alias;
        // The orphan rule allows an implementation of the kernel's trait only for a type of this crate, so declare one.
        let owner = format_ident!("__{}_owner", name);
        quote! {
            #[doc(hidden)]
            #[allow(non_camel_case_types, dead_code)]
            #visibility struct #owner;
            #[allow(non_camel_case_types)]
            #(#attributes)*
            #visibility type #name = #kernel::Named<#owner, #arguments>;

            // SAFETY: the record is of these very arguments.
            unsafe impl #kernel::Instance<#arguments> for #owner {
                fn record() -> #private::Handle {
                    #handle
                }
            }
        }
    }

    /// The instance's name: its alias if it has one, and otherwise the words of its path and arguments, as in
    /// `scale_f32`.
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
