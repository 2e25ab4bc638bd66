//! Headers and bodies of kernels and functions.

use super::scope::Scopes;
use super::{Parser, Result};
use crate::lexer::Kind;
use crate::{Body, Error, Formal, Function, Operand, Position, SourceLine, Space, Tuning};
use std::collections::HashMap;

/// A function while it is read.
#[derive(Default)]
struct Draft {
    scopes: Scopes,
    body: Body,
    /// The latest `.loc` for each position, which is the one that `inlined_at` means.
    latest: HashMap<Position, usize>,
}

impl Draft {
    fn add_source_line(&mut self, position: Position, inlined_at: Option<usize>) -> usize {
        let index = self.body.source_lines.len();
        self.body.source_lines.push(SourceLine {
            position,
            inlined_at,
        });
        self.latest.insert(position, index);
        index
    }
}

impl Parser<'_> {
    /// Reads from `.entry`, `.func` or `.callprototype` on. Without `with_body` it stops after the header.
    pub(crate) fn function(&mut self, with_body: bool) -> Result<Function> {
        let line = self.token.line;
        let is_kernel = self.advance().text == ".entry";
        if self.eat(".attribute") {
            self.skip_brackets("(", ")")?;
        }
        let mut draft = Draft::default();
        draft.scopes.open(0);
        let results = if is_kernel {
            Vec::new()
        } else {
            self.formals(&mut draft.scopes, false)?
        };
        if results.len() > 1 && results.iter().any(|r| matches!(r, Formal::Variable(_))) {
            return Err(self.invalid("several results must all be in `.reg`"));
        }
        let name = self.name()?.to_owned();
        let parameters = self.formals(&mut draft.scopes, is_kernel)?;
        let tuning = self.tuning()?;
        let defined = with_body && self.token.text == "{";
        if defined {
            self.block(&mut draft)?;
        } else if with_body {
            self.expect(";")?;
        }
        let Scopes {
            registers,
            variables,
            ..
        } = draft.scopes;
        let body = defined.then_some(draft.body);
        Ok(Function {
            name,
            is_kernel,
            parameters,
            results,
            tuning,
            registers,
            variables,
            body,
            line,
        })
    }

    fn formals(&mut self, scopes: &mut Scopes, of_kernel: bool) -> Result<Vec<Formal>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        self.list(")", |p| {
            if !of_kernel && p.eat(".reg") {
                let shape = p.shape()?;
                let (first, width) = (scopes.registers.len(), shape.width);
                scopes
                    .declare_register(p.name()?, shape.ty, width)
                    .map_err(|kind| p.error(kind))?;
                return Ok(match width {
                    1 => Formal::Register(first),
                    _ => Formal::Vector { first, width },
                });
            }
            p.expect(".param")?;
            let shape = p.shape()?;
            let variable = p.variable(Space::Param, shape, false)?;
            scopes
                .declare_variable(variable)
                .map_err(|kind| p.error(kind))?;
            Ok(Formal::Variable(scopes.variables.len() - 1))
        })
    }

    fn tuning(&mut self) -> Result<Tuning> {
        let mut tuning = Tuning::default();
        while self.token.kind == Kind::Directive {
            match self.advance().text {
                ".reqntid" => tuning.required_block = Some(self.extents()?),
                ".maxntid" => {
                    tuning.max_threads = self.extents()?.into_iter().reduce(u32::saturating_mul);
                }
                ".reqnctapercluster" => tuning.required_cluster = Some(self.extents()?),
                ".maxclusterrank" => tuning.max_cluster_blocks = Some(self.count()?),
                ".explicitcluster" => tuning.explicit_cluster = true,
                // `.maxnctapersm` is the older name of `.minnctapersm`.
                ".minnctapersm" | ".maxnctapersm" => tuning.min_blocks = Some(self.count()?),
                ".maxnreg" => tuning.max_registers = Some(self.count()?),
                ".abi_preserve" | ".abi_preserve_control" => _ = self.count()?,
                ".noreturn" | ".blocksareclusters" => {}
                ".pragma" => self.pragma()?,
                other => return Err(self.invalid(format!("`{other}` cannot follow a header"))),
            }
        }
        Ok(tuning)
    }

    fn extents(&mut self) -> Result<[u32; 3]> {
        let mut extents = [self.count()?, 1, 1];
        for extent in &mut extents[1..] {
            if self.eat(",") {
                *extent = self.count()?;
            }
        }
        Ok(extents)
    }

    pub(super) fn pragma(&mut self) -> Result<()> {
        self.list(";", |p| p.take(Kind::Text, "a string")).map(drop)
    }

    fn block(&mut self, draft: &mut Draft) -> Result<()> {
        self.expect("{")?;
        draft.scopes.open(draft.body.instructions.len());
        while !self.eat("}") {
            self.statement(draft)?;
        }
        draft.scopes.close(&mut draft.body.instructions);
        Ok(())
    }

    fn statement(&mut self, draft: &mut Draft) -> Result<()> {
        match self.token.kind {
            Kind::Directive => self.directive(draft),
            Kind::Symbol if self.token.text == "{" => self.nested(|p| p.block(draft)),
            Kind::Symbol if self.token.text == ";" => self.expect(";"),
            Kind::Name if self.lexer.clone().next().text == ":" => self.label(draft),
            _ => {
                let source_line = draft.body.source_lines.len().checked_sub(1);
                let instruction = self.instruction(&mut draft.scopes, source_line)?;
                draft.body.instructions.push(instruction);
                Ok(())
            }
        }
    }

    fn label(&mut self, draft: &mut Draft) -> Result<()> {
        let label = self.advance();
        self.advance();
        let target = if self.eat(".branchtargets") || self.eat(".calltargets") {
            Operand::List(self.list(";", |p| Ok(Operand::Name(p.name()?.into())))?)
        } else if self.token.text == ".callprototype" {
            let prototype = self.function(false)?;
            self.expect(";")?;
            Operand::Prototype(Box::new(prototype))
        } else {
            Operand::Label(draft.body.instructions.len())
        };
        let declared = draft.scopes.declare_label(label.text, target);
        declared.map_err(|kind| Error {
            line: label.line,
            kind,
        })
    }

    fn directive(&mut self, draft: &mut Draft) -> Result<()> {
        if self.eat(".loc") {
            return self.source_line(draft);
        }
        if self.eat(".pragma") {
            return self.pragma();
        }
        let space = Space::from_name(&self.token.text[1..]);
        if space.is_none() && self.token.text != ".reg" {
            return Err(self.unexpected("a declaration or an instruction"));
        }
        self.advance();
        let shape = self.shape()?;
        let declare = |p: &mut Self| {
            let declared = if let Some(space) = space {
                draft
                    .scopes
                    .declare_variable(p.variable(space, shape, false)?)
            } else {
                let name = p.name()?;
                if p.eat("<") {
                    let count = p.count()?;
                    p.expect(">")?;
                    draft
                        .scopes
                        .declare_range(name, count, shape.ty, shape.width)
                } else {
                    draft.scopes.declare_register(name, shape.ty, shape.width)
                }
            };
            declared.map_err(|kind| p.error(kind))
        };
        self.list(";", declare).map(drop)
    }

    fn position(&mut self) -> Result<Position> {
        Ok(Position {
            file: self.count()?,
            line: self.count()?,
            column: self.count()?,
        })
    }

    fn source_line(&mut self, draft: &mut Draft) -> Result<()> {
        let position = self.position()?;
        let mut inlined_at = None;
        if self.eat(",") {
            self.expect("function_name")?;
            if self.token.kind == Kind::Directive {
                self.advance();
            } else {
                self.name()?;
            }
            self.addend()?;
            self.expect(",")?;
            self.expect("inlined_at")?;
            let call = self.position()?;
            let known = draft.latest.get(&call).copied();
            inlined_at = Some(known.unwrap_or_else(|| draft.add_source_line(call, None)));
        }
        draft.add_source_line(position, inlined_at);
        Ok(())
    }
}
