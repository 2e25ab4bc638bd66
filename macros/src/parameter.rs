//! `#[derive(Parameter)]`: a group of parameters as one, or an enum with no fields.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Data, DataEnum, DeriveInput, Error, Fields, FieldsNamed, parse_quote, parse_quote_spanned,
};

pub fn derive(item: DeriveInput) -> syn::Result<TokenStream> {
    match &item.data {
        Data::Enum(data) => choice(&item, data),
        Data::Struct(syn::DataStruct {
            fields: Fields::Named(fields),
            ..
        }) => group(&item, fields),
        _ => {
            let message =
                "`Parameter` is for a struct with named fields, or an enum with no fields";
            Err(Error::new(item.ident.span(), message))
        }
    }
}

/// Derives `Parameter` for an enum. The value is sent as the index of its variant, and an index that is too large
/// selects the last one, so any bits are valid.
fn choice(item: &DeriveInput, data: &DataEnum) -> syn::Result<TokenStream> {
    if let Some(variant) = data
        .variants
        .iter()
        .find(|variant| !matches!(variant.fields, Fields::Unit))
    {
        let message =
            "an enum that is a parameter cannot have fields; pass them as parameters of their own";
        return Err(Error::new_spanned(&variant.fields, message));
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let Some((last, others)) = variants.split_last() else {
        return Err(Error::new(
            item.ident.span(),
            "an enum with no variants has no value to pass",
        ));
    };
    let (name, parameter) = (&item.ident, quote!(::warpsmith::parameter));
    let numbers: Vec<_> = (0..variants.len() as u32).collect();
    let labels = variants.iter().map(|variant| variant.to_string());
    Ok(quote! {
        impl #parameter::kind::Number for #name {
            fn number(&self) -> u32 {
                match self { #(Self::#variants => #numbers,)* }
            }
        }

        // SAFETY: every number gives a variant.
        unsafe impl ::warpsmith::Parameter for #name {
            type Kind = #parameter::kind::Numbered<Self>;
            type Slots<__Rest: #parameter::List> = #parameter::Value<u32, __Rest>;
            type State = u32;
            type Received<'__launch> = Self;
            const LAYOUT: ::warpsmith::Layout = ::warpsmith::Layout::of::<u32>("enum") #(.tagged(#labels))*;

            #[inline(always)]
            fn open<__Rest: #parameter::List>(slots: Self::Slots<__Rest>) -> (u32, __Rest) {
                (slots.0, slots.1)
            }

            #[inline(always)]
            unsafe fn lend(number: &mut u32) -> Self {
                match *number { #(#numbers => Self::#others,)* _ => Self::#last }
            }
        }
    })
}

fn group(item: &DeriveInput, fields: &FieldsNamed) -> syn::Result<TokenStream> {
    let DeriveInput {
        ident: name,
        vis: visibility,
        ..
    } = item;
    if let Some(second) = item.generics.lifetimes().nth(1) {
        return Err(Error::new_spanned(
            second,
            "all of a group is borrowed for one launch; use one lifetime",
        ));
    }
    let (private, list) = (
        quote!(::warpsmith::__private),
        quote!(::warpsmith::parameter::List),
    );
    let names: Vec<_> = fields.named.iter().map(|field| &field.ident).collect();
    let labels = names.iter().map(|name| name.to_token_stream().to_string());
    let members: Vec<_> = (fields.named.iter().map(|field| &field.ty))
        .map(|ty| quote_spanned!(ty.span()=> <#ty as ::warpsmith::Parameter>))
        .collect();
    let slots =
        (members.iter().rev()).fold(quote!(__Rest), |rest, member| quote!(#member::Slots<#rest>));

    let (generics, arguments, bounds) = item.generics.split_for_impl();
    let mut relaunched = item.generics.clone();
    relaunched
        .lifetimes_mut()
        .for_each(|parameter| parameter.lifetime = parse_quote!('__launch));
    let relaunched = relaunched.split_for_impl().1;

    let borrow = (item.generics.lifetimes().next())
        .map_or(parse_quote!('static), |own| own.lifetime.clone());
    let taken = fields.named.iter().map(|field| {
        let (mut field, ty) = (field.clone(), &field.ty);
        field
            .attrs
            .retain(|attribute| attribute.path().is_ident("doc"));
        field.ty = parse_quote_spanned!(ty.span()=> ::warpsmith::Argument<#borrow, #ty>);
        field
    });
    let (host_name, declared) = (format_ident!("{name}Arguments"), &item.generics);
    let doc = format!("What a launcher takes for a [`{name}`].");
    Ok(quote! {
        // SAFETY: it is its members, in the order in which its kind binds them.
        unsafe impl #generics ::warpsmith::Parameter for #name #arguments #bounds {
            type Kind = Self;
            type Slots<__Rest: #list> = #slots;
            type State = (#(#members::State,)*);
            type Received<'__launch> = #name #relaunched;
            const LAYOUT: ::warpsmith::Layout =
                ::warpsmith::Layout::of::<()>("group") #(.with_field(#labels, 0, #members::LAYOUT))*;

            #[inline(always)]
            fn open<__Rest: #list>(__slots: Self::Slots<__Rest>) -> (Self::State, __Rest) {
                #(let (#names, __slots) = #members::open(__slots);)*
                ((#(#names,)*), __slots)
            }

            #[inline(always)]
            unsafe fn lend((#(#names,)*): &mut Self::State) -> Self::Received<'_> {
                #name { #(#names: unsafe { #members::lend(#names) },)* }
            }

            #[inline(always)]
            unsafe fn close((#(#names,)*): Self::State) {
                #(unsafe { #members::close(#names) };)*
            }
        }

        #[cfg(not(target_os = "cuda"))]
        #[doc = #doc]
        #visibility struct #host_name #declared #bounds { #(#taken,)* }

        #[cfg(not(target_os = "cuda"))]
        impl #generics #private::Kind for #name #arguments #bounds {
            type Argument<'__launch> = #host_name #relaunched;

            fn bind(_group: &Self::Argument<'_>, _slots: &mut #private::Slots) -> ::warpsmith::Result<()> {
                #(<#members::Kind as #private::Kind>::bind(&_group.#names, _slots)?;)*
                ::core::result::Result::Ok(())
            }
        }
    })
}
