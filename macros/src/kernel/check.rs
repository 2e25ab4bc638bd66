//! The mistakes that show in a kernel's syntax. Those in its types are left to the trait `Parameter`.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Error, FnArg, ItemFn, Pat, PatType, ReturnType, Safety, Type};

use super::closures;
use super::model::{Kernel, Parameter};
use super::options::Options;

/// Collects errors, so that the user sees all of them in one build.
#[derive(Default)]
struct Errors(Option<Error>);

impl Errors {
    fn add(&mut self, at: impl ToTokens, message: &str) {
        let error = Error::new_spanned(at, message);
        match &mut self.0 {
            Some(errors) => errors.combine(error),
            None => self.0 = Some(error),
        }
    }
}

pub fn check(options: Options, function: ItemFn) -> syn::Result<Kernel> {
    let mut errors = Errors::default();
    let signature = function.sig;
    if let Some(token) = signature.asyncness {
        errors.add(token, "a kernel cannot be `async`; remove the keyword");
    }
    if let Some(abi) = &signature.abi {
        errors.add(abi, "`#[kernel]` chooses the ABI; remove this");
    }
    for lifetime in signature.generics.lifetimes() {
        errors.add(
            lifetime,
            "a buffer is borrowed for one launch only; remove this lifetime",
        );
    }
    let count = signature.generics.params.len();
    for arguments in options
        .instances
        .iter()
        .flatten()
        .filter(|arguments| arguments.len() != count)
    {
        let message =
            format!("the kernel has {count} generic parameters; write several as `<f32, 4>`");
        errors.add(arguments, &message);
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty())
    {
        let message = "a kernel returns nothing; write results to an `Out<T>` parameter";
        errors.add(ty, message);
    }
    let mut parameters = Vec::new();
    for input in signature.inputs {
        match input {
            FnArg::Receiver(receiver) => {
                errors.add(
                    receiver,
                    "a kernel is a free function; it cannot take `self`",
                );
            }
            FnArg::Typed(input) => parameters.extend(parameter(input, &mut errors)),
        }
    }
    if let Some(error) = errors.0 {
        return Err(error);
    }
    let mut generics = signature.generics;
    closures::wrap(&mut generics, &mut parameters);
    Ok(Kernel {
        name: signature.ident,
        visibility: function.vis,
        generics,
        named_generics: count,
        is_unsafe: matches!(signature.safety, Safety::Unsafe(_)),
        parameters,
        options,
    })
}

fn parameter(input: PatType, errors: &mut Errors) -> Option<Parameter> {
    for attribute in input.attrs.iter().filter(|a| a.path().is_ident("cfg")) {
        let message = "a kernel parameter cannot be conditional; put `#[cfg]` on the whole kernel";
        errors.add(attribute, message);
    }
    match &*input.ty {
        Type::ImplTrait(ty) if !ty.bounds.iter().any(closures::is_call) => {
            errors.add(ty, "name this type as a generic parameter");
        }
        Type::Reference(ty) if ty.mutability.is_some() => {
            let message =
                "every thread would hold this `&mut` at once; take `Out<T>` to write a buffer";
            errors.add(ty, message);
        }
        // A `'static` behind a type alias is not seen here. The borrow checker refuses it in the kernel's entry.
        Type::Reference(_) | Type::Path(_) if is_static(&input.ty) => {
            let message = "a buffer is borrowed for one launch only; remove `'static`";
            errors.add(&input.ty, message);
        }
        _ => {}
    }
    let Pat::Ident(pattern) = *input.pat else {
        let message = "a kernel parameter needs a plain name, by which `params()` can set it";
        errors.add(&input.pat, message);
        return None;
    };
    if pattern.ident == "launch" {
        let message = "`launch` is a method of `params()`; give this parameter another name";
        errors.add(&pattern.ident, message);
    }
    Some(Parameter {
        name: pattern.ident,
        ty: *input.ty,
    })
}

fn is_static(ty: &Type) -> bool {
    let mut tokens = ty.to_token_stream().into_iter();
    tokens.any(|token| matches!(token, TokenTree::Ident(word) if word == "static"))
}
