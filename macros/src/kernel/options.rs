//! The options in `#[kernel(..)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments, Expr, GenericArgument, Lit, LitBool, Token, parenthesized,
};
use warpsmith_abi::Target;

const KNOWN: &str = "unknown option; a kernel takes `block`, `registers`, `instances`, `fma`, `target`, `cluster`, `cooperative` and `dependent`";

/// The generic arguments of one instance.
pub type Arguments = Punctuated<GenericArgument, Token![,]>;

#[derive(Default)]
pub struct Options {
    pub instances: Option<Vec<Arguments>>,
    block: Option<TokenStream>,
    cluster: Option<TokenStream>,
    registers: Option<TokenStream>,
    target: Option<TokenStream>,
    fma: Option<bool>,
    cooperative: Option<()>,
    dependent: Option<()>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        syn::meta::parser(|option| options.add(&option)).parse2(tokens)?;
        Ok(options)
    }

    fn add(&mut self, option: &ParseNestedMeta) -> syn::Result<()> {
        let name = option.path.to_token_stream().to_string();
        let number =
            |test, rule| Ok::<_, syn::Error>(checked(option.value()?.parse::<Expr>()?, test, rule));
        let is_repeated = match name.as_str() {
            "block" => {
                let rule = "a block has 1 to 1024 threads, and at most 64 along z";
                self.block
                    .replace(checked(extents(option)?, quote!(is_block), rule))
                    .is_some()
            }
            "cluster" => {
                let rule = "a cluster has 1 to 8 blocks";
                self.cluster
                    .replace(checked(extents(option)?, quote!(is_cluster), rule))
                    .is_some()
            }
            "registers" => {
                let rule = "a thread can be limited to between 16 and 255 registers";
                self.registers
                    .replace(number(quote!(is_register_limit), rule)?)
                    .is_some()
            }
            "target" => self.target.replace(target(option)?).is_some(),
            "instances" => self.instances.replace(instances(option.input)?).is_some(),
            "fma" => self
                .fma
                .replace(option.value()?.parse::<LitBool>()?.value)
                .is_some(),
            "cooperative" => self.cooperative.replace(()).is_some(),
            "dependent" => self.dependent.replace(()).is_some(),
            _ => return Err(option.error(KNOWN)),
        };
        match is_repeated {
            true => Err(option.error(format!("`{name}` is given twice"))),
            false => Ok(()),
        }
    }

    /// A constant expression of `warpsmith_abi`'s `Options`.
    pub fn value(&self) -> TokenStream {
        let or = |given: &Option<TokenStream>, zero| given.clone().unwrap_or(zero);
        let (block, cluster) = (
            or(&self.block, quote!([0; 3])),
            or(&self.cluster, quote!([0; 3])),
        );
        let (registers, target) = (
            or(&self.registers, quote!(0)),
            or(&self.target, quote!(::warpsmith::__private::Target::LOWEST)),
        );
        let (cooperative, dependent) = (self.cooperative.is_some(), self.dependent.is_some());
        let fma = self.fma.unwrap_or(true);
        quote! {
            ::warpsmith::__private::Options {
                block: #block,
                cluster: #cluster,
                registers: #registers,
                target: #target,
                cooperative: #cooperative,
                dependent: #dependent,
                fma: #fma,
            }
        }
    }
}

/// `value`, or a compile error at it if it fails the `test`.
fn checked(value: impl ToTokens, test: TokenStream, rule: &str) -> TokenStream {
    quote_spanned! {value.span()=>
        match ::warpsmith::__private::#test(#value) {
            true => #value,
            false => ::core::panic!(#rule),
        }
    }
}

/// `90` or `"sm_90a"`, as a `Target`.
fn target(option: &ParseNestedMeta) -> syn::Result<TokenStream> {
    let (value, rule) = (option.value()?.parse::<Expr>()?, Target::RULE);
    let find = match &value {
        Expr::Lit(name) if matches!(name.lit, Lit::Str(_)) => quote!(named),
        _ => quote!(numbered),
    };
    Ok(quote_spanned!(value.span()=> ::warpsmith::__private::Target::#find(#value).expect(#rule)))
}

/// `256` or `(32, 8)`, as an array of three.
fn extents(option: &ParseNestedMeta) -> syn::Result<TokenStream> {
    let value: Expr = option.value()?.parse()?;
    let given: Vec<_> = match &value {
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        one => vec![one],
    };
    if !(1..=3).contains(&given.len()) {
        return Err(syn::Error::new_spanned(
            &value,
            "there are one, two or three dimensions",
        ));
    }
    let ones = (given.len()..3).map(|_| quote!(1));
    Ok(quote_spanned!(value.span()=> [#(#given,)* #(#ones,)*]))
}

/// `(f32, f64)` or `(<f32, 4>, <f64, 2>)`.
fn instances(input: ParseStream) -> syn::Result<Vec<Arguments>> {
    let list;
    parenthesized!(list in input);
    let instance = |input: ParseStream| match input.peek(Token![<]) {
        true => input
            .parse::<AngleBracketedGenericArguments>()
            .map(|list| list.args),
        false => input
            .parse::<GenericArgument>()
            .map(|one| [one].into_iter().collect()),
    };
    Ok(list
        .parse_terminated(instance, Token![,])?
        .into_iter()
        .collect())
}
