//! `unroll!`. It copies the loop's body in the source, so the result does not depend on an optimiser's heuristics.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::{VisitMut, visit_expr_mut};
use syn::{Error, Expr, ExprForLoop, Item, Lifetime, LitInt, Token, parse_quote};

/// More than this only fills the instruction cache.
const MOST_COPIES: usize = 128;

pub struct Unroll {
    copies: usize,
    original: ExprForLoop,
}

impl Parse for Unroll {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let count: LitInt = input.parse()?;
        let copies = count.base10_parse()?;
        if !(1..=MOST_COPIES).contains(&copies) {
            return Err(Error::new(
                count.span(),
                format!("a loop is unrolled 1 to {MOST_COPIES} times"),
            ));
        }
        input.parse::<Token![,]>()?;
        let original: ExprForLoop = input.parse()?;
        refuse_storage(original.body.to_token_stream())?;
        Ok(Self { copies, original })
    }
}

/// Refuses a `shared!` or a `static` in the body, because each copy would get storage of its own.
fn refuse_storage(tokens: TokenStream) -> syn::Result<()> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is = |i: usize, mark| matches!(tokens.get(i), Some(TokenTree::Punct(punct)) if punct.as_char() == mark);
    tokens
        .iter()
        .enumerate()
        .try_for_each(|(i, token)| match token {
            TokenTree::Group(group) => refuse_storage(group.stream()),
            TokenTree::Ident(word)
                if word == "shared" && is(i + 1, '!') && !is(i + 2, '=')
                    || word == "static" && !is(i.wrapping_sub(1), '\'') =>
            {
                Err(Error::new(
                    word.span(),
                    "each unrolled pass would get one of its own; declare this above the loop",
                ))
            }
            _ => Ok(()),
        })
}

impl Unroll {
    pub fn expand(self) -> TokenStream {
        let ExprForLoop {
            label,
            pat,
            expr,
            mut body,
            ..
        } = self.original;
        let [whole, pass] = ["'whole", "'pass"].map(|name| Lifetime::new(name, Span::mixed_site()));
        let mut jumps = Jumps {
            own: label.map(|label| label.name),
            whole,
            pass,
            depth: 0,
        };
        jumps.visit_block_mut(&mut body);
        let Jumps { whole, pass, .. } = jumps;
        let [items, item] = ["items", "item"].map(|name| syn::Ident::new(name, Span::mixed_site()));
        let copy = quote! {
            #pass: {
                let ::core::option::Option::Some(#item) = ::core::iter::Iterator::next(&mut #items) else {
                    break #whole;
                };
                let #pat = #item;
                let (): () = #body;
            }
        };
        let copies = std::iter::repeat_n(copy, self.copies);
        quote! {
            match ::core::iter::IntoIterator::into_iter(#expr) {
                #[allow(unused_labels)]
                mut #items => #whole: loop {
                    ::warpsmith::__private::keep_rolled();
                    #(#copies)*
                },
            }
        }
    }
}

/// Redirects the loop's own `break` and `continue`. The latter must go on to the next copy, or threads
/// would get out of step, and meet different copies of a barrier.
struct Jumps {
    own: Option<Lifetime>,
    whole: Lifetime,
    pass: Lifetime,
    /// The number of loops between here and the one that is unrolled.
    depth: usize,
}

impl VisitMut for Jumps {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let is_own = |label: &Option<Lifetime>| match label {
            Some(label) => self
                .own
                .as_ref()
                .is_some_and(|own| own.ident == label.ident),
            None => self.depth == 0,
        };
        let (whole, pass) = (&self.whole, &self.pass);
        match expression {
            Expr::Break(jump) if is_own(&jump.label) => jump.label = Some(whole.clone()),
            Expr::Continue(jump) if is_own(&jump.label) => *expression = parse_quote!(break #pass),
            Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => {
                self.depth += 1;
                visit_expr_mut(self, expression);
                self.depth -= 1;
            }
            _ => visit_expr_mut(self, expression),
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
