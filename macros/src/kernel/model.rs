//! What the macro needs to know of a kernel, and the parsing of its options.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{Error, Expr, Ident, ItemFn, LitBool, Type, Visibility};

pub struct Kernel {
    pub name: Ident,
    pub visibility: Visibility,
    pub is_unsafe: bool,
    pub parameters: Vec<Parameter>,
    pub options: Options,
}

pub struct Parameter {
    pub name: Ident,
    pub ty: Type,
}

#[derive(Default)]
pub struct Options {
    /// One to three extents, if the size of a block is fixed.
    pub block: Option<Vec<Expr>>,
    /// Whether a multiply and an add may be fused, if the kernel says.
    pub fma: Option<bool>,
}

pub fn parse(options: TokenStream, function: TokenStream) -> syn::Result<(Options, ItemFn)> {
    let function = syn::parse2(function)
        .map_err(|error| Error::new(error.span(), "`#[kernel]` goes on a function"))?;
    let mut parsed = Options::default();
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("fma") {
            return match parsed
                .fma
                .replace(option.value()?.parse::<LitBool>()?.value)
            {
                Some(_) => Err(option.error("`fma` is given twice")),
                None => Ok(()),
            };
        }
        if !option.path.is_ident("block") {
            return Err(
                option.error("unknown option; a kernel takes `block = THREADS` and `fma = false`")
            );
        }
        let extents = match option.value()?.parse()? {
            Expr::Tuple(tuple) => tuple.elems.into_iter().collect(),
            threads => vec![threads],
        };
        if !(1..=3).contains(&extents.len()) {
            return Err(option.error("a block has one, two or three dimensions"));
        }
        match parsed.block.replace(extents) {
            Some(_) => Err(option.error("`block` is given twice")),
            None => Ok(()),
        }
    });
    parser.parse2(options)?;
    Ok((parsed, function))
}
