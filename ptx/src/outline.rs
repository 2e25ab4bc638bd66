//! Splits a module into its top-level items, each with its text. A linker needs only this: it assembles modules
//! from items, and never reads an instruction.

use crate::lexer::{Kind, Lexer};
use crate::parser::Parser;
use crate::{Error, Module, Signature, Space, Variable};

/// A function or a variable at the top level of a module.
#[derive(Clone, Debug, PartialEq)]
pub struct Item<'a> {
    /// What it is.
    pub kind: ItemKind,
    /// Its name.
    pub name: String,
    /// Whether it is `.extern`.
    pub is_external: bool,
    /// Whether it is `.weak`.
    pub is_weak: bool,
    /// Its text, from its first directive to its last `;` or `}`.
    pub text: &'a str,
    /// The shared and constant variables that the item declares, either as itself or in its body.
    pub variables: Vec<Variable>,
}

/// The kinds of [`Item`].
#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    /// A kernel.
    Entry(Signature),
    /// A function with its body.
    Function,
    /// A function declaration without a body.
    Prototype,
    /// A variable.
    Variable(Space),
}

/// The items of `text` in order, and a module that has its header and its files but nothing else.
///
/// Instructions that [`parse`](crate::parse) does not know do no harm. A declaration must be of one variable.
pub fn outline(text: &str) -> Result<(Module, Vec<Item<'_>>), Error> {
    let mut parser = Parser::new(text)?;
    let (mut module, mut items) = (parser.header()?, Vec::new());
    while parser.token.kind != Kind::End {
        let start = parser.token.start;
        let (is_external, is_weak) = (parser.eat(".extern"), parser.eat(".weak"));
        let _ = parser.eat(".visible") || parser.eat(".common");
        let mut variables = Vec::new();
        let (kind, name) = match parser.token.text {
            ".entry" | ".func" => {
                let function = parser.function(false)?;
                let kind = match parser.token.text {
                    ";" => ItemKind::Prototype,
                    _ if function.is_kernel => ItemKind::Entry(Signature::of(&function)),
                    _ => ItemKind::Function,
                };
                (kind, function.name)
            }
            // Its initializer can be large, and is of no interest.
            ".global" => {
                parser.advance();
                parser.shape()?;
                (
                    ItemKind::Variable(Space::Global),
                    parser.token.text.to_owned(),
                )
            }
            ".const" | ".shared" => {
                let variable = variables.push_mut(variable(&mut parser, is_external)?);
                (ItemKind::Variable(variable.space), variable.name.clone())
            }
            _ => {
                parser.annotation(&mut module)?;
                continue;
            }
        };
        let has_body = matches!(kind, ItemKind::Entry(_) | ItemKind::Function);
        let end = skip_to_end(&mut parser, has_body, &mut variables)?;
        items.push(Item {
            kind,
            name,
            is_external,
            is_weak,
            text: &text[start..end],
            variables,
        });
    }
    Ok((module, items))
}

fn variable(parser: &mut Parser, is_external: bool) -> Result<Variable, Error> {
    let space = Space::from_name(&parser.advance().text[1..]).expect("the caller matched it");
    let shape = parser.shape()?;
    parser.variable(space, shape, is_external)
}

/// Returns the place after the item's last token.
fn skip_to_end(
    parser: &mut Parser,
    has_body: bool,
    variables: &mut Vec<Variable>,
) -> Result<usize, Error> {
    let (mut depth, mut starts_statement) = (0, false);
    loop {
        let token = parser.token;
        match token.kind {
            Kind::End => return Err(parser.unexpected(if has_body { "`}`" } else { "`;`" })),
            Kind::Directive if starts_statement && token.text == ".shared" => {
                variables.push(variable(parser, false)?);
                continue;
            }
            Kind::Symbol => {
                depth += i32::from(token.text == "{") - i32::from(token.text == "}");
                if depth == 0 && token.text == if has_body { "}" } else { ";" } {
                    return Ok(parser.advance().start + 1);
                }
            }
            _ => {}
        }
        // A state space declares a variable only at the start of a statement. In `.ptr .shared`, or in an opcode
        // that is written with spaces, it follows a word.
        starts_statement = matches!(token.kind, Kind::Symbol | Kind::Number);
        parser.advance();
    }
}

/// Each word of `text` that could name a function or a variable, with where it starts.
pub fn names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut lexer = Lexer::new(text);
    let tokens =
        std::iter::from_fn(move || Some(lexer.next()).filter(|token| token.kind != Kind::End));
    (tokens.filter(|token| token.kind == Kind::Name)).map(|token| (token.start, token.text))
}
