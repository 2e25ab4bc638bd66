//! `#[derive(Plain)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, WherePredicate, parse_quote, parse_quote_spanned};

pub fn derive(item: DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &item.data else {
        let message = "only a struct can be `Plain`, because any bits must be a valid value";
        return Err(Error::new(item.ident.span(), message));
    };
    let name = &item.ident;
    let members: Vec<_> = data.fields.members().collect();
    let labels = members
        .iter()
        .map(|member| member.to_token_stream().to_string());
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    // As bounds, these refuse a field that is not plain with one error, at that field.
    let mut generics = item.generics.clone();
    let bounds = types
        .iter()
        .map(|ty| -> WherePredicate { parse_quote_spanned!(ty.span()=> #ty: ::warpsmith::Plain) });
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(bounds);
    predicates.push(parse_quote!(Self: ::core::marker::Copy + 'static));
    let (generics, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        // SAFETY: every field is plain, and padding is never read.
        unsafe impl #generics ::warpsmith::Plain for #name #arguments #bounds {
            const PADDED: bool = ::core::mem::size_of::<Self>()
                != 0 #(+ ::core::mem::size_of::<#types>())* #(|| <#types as ::warpsmith::Plain>::PADDED)*;

            #[inline(always)]
            unsafe fn write_fields(self, _to: *mut u8) {
                #(unsafe {
                    <#types as ::warpsmith::Plain>::write_fields(self.#members, _to.add(::core::mem::offset_of!(Self, #members)));
                })*
            }
        }

        // SAFETY: the value slot has the struct's own bytes.
        unsafe impl #generics ::warpsmith::Parameter for #name #arguments #bounds {
            const LAYOUT: ::warpsmith::Layout = ::warpsmith::Layout::of::<Self>("struct") #(.with_field(
                #labels,
                ::core::mem::offset_of!(Self, #members),
                <#types as ::warpsmith::Parameter>::LAYOUT,
            ))*;
            ::warpsmith::__private::by_value!(::warpsmith::parameter::Packed<Self>);
        }
    })
}
