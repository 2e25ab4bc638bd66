//! Declarations of variables, and their initializers.

use super::{Parser, Result};
use crate::lexer::Kind;
use crate::{ErrorKind, Initializer, MAX_NESTING, MAX_VARIABLE_BYTES};
use crate::{Relocation, Space, Type, Variable};

/// What stands between a state space and the names that it declares.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub ty: Type,
    /// The elements of a vector; 1 for a scalar.
    pub width: usize,
    align: Option<usize>,
}

impl Parser<'_> {
    pub(crate) fn shape(&mut self) -> Result<Shape> {
        let (mut ty, mut width, mut align, mut pointer) = (None, 1, None, false);
        while self.token.kind == Kind::Directive {
            let word = &self.token.text[1..];
            match word {
                "align" => {
                    self.advance();
                    let bytes = self.count()?;
                    if !bytes.is_power_of_two() {
                        return Err(self.invalid(format!("alignment {bytes} is no power of two")));
                    }
                    // After `.ptr`, `.align` describes the pointee and not the parameter.
                    if !pointer {
                        align = Some(bytes as usize);
                    }
                    continue;
                }
                "attribute" => {
                    self.advance();
                    self.skip_brackets("(", ")")?;
                    continue;
                }
                "v2" => width = 2,
                "v4" => width = 4,
                "ptr" => pointer = true,
                // A kernel takes the handle of a texture, sampler or surface as 64 bits.
                "texref" | "samplerref" | "surfref" => ty = Some(Type::B64),
                _ if pointer && Space::from_name(word).is_some() => {}
                _ if ty.is_none() && Type::from_name(word).is_some() => ty = Type::from_name(word),
                _ => break,
            }
            self.advance();
        }
        let ty = ty.ok_or_else(|| self.unexpected("a type"))?;
        if width > 1 && ty == Type::Pred {
            return Err(self.invalid("there are no vectors of predicates"));
        }
        Ok(Shape { ty, width, align })
    }

    /// One name with its dimensions and initializer.
    pub(crate) fn variable(
        &mut self,
        space: Space,
        shape: Shape,
        external: bool,
    ) -> Result<Variable> {
        let line = self.token.line;
        if shape.ty == Type::Pred {
            return Err(self.invalid("a predicate can only be a register"));
        }
        let name = self.name()?.to_owned();
        let mut dimensions = Vec::new();
        while self.eat("[") {
            if dimensions.len() == MAX_NESTING {
                return Err(self.error(ErrorKind::Limit {
                    what: "nesting",
                    limit: MAX_NESTING,
                }));
            }
            let open = dimensions.is_empty() && self.token.text == "]";
            dimensions.push(if open { 0 } else { self.integer()? as usize });
            self.expect("]")?;
        }
        let is_array = !dimensions.is_empty();
        if shape.width > 1 {
            dimensions.push(shape.width);
        }
        let mut initializer = Initializer::default();
        if self.eat("=") {
            if external || !matches!(space, Space::Global | Space::Const) {
                return Err(self.invalid(format!("`{name}` cannot have an initializer")));
            }
            let count = self.initializer(shape.ty, &dimensions, 0, &mut initializer)?;
            if let Some(open @ 0) = dimensions.first_mut() {
                *open = count;
            }
        }
        let size = self.size_of(shape.ty, &dimensions)?;
        let align = shape.align.unwrap_or(1).max(shape.ty.size() * shape.width);
        Ok(Variable {
            name,
            space,
            ty: shape.ty,
            size,
            align,
            is_array,
            external,
            initializer,
            line,
        })
    }

    fn size_of(&self, ty: Type, dimensions: &[usize]) -> Result<usize> {
        let size = dimensions
            .iter()
            .try_fold(ty.size(), |size, &count| size.checked_mul(count));
        size.filter(|&size| size <= MAX_VARIABLE_BYTES)
            .ok_or_else(|| {
                let what = "the variable's size in bytes";
                self.error(ErrorKind::Limit {
                    what,
                    limit: MAX_VARIABLE_BYTES,
                })
            })
    }

    /// Returns how many elements of the outermost dimension were given.
    fn initializer(
        &mut self,
        ty: Type,
        dimensions: &[usize],
        offset: usize,
        into: &mut Initializer,
    ) -> Result<usize> {
        let Some((&length, inner)) = dimensions.split_first() else {
            return self.datum(ty, offset, into).map(|()| 1);
        };
        if inner.contains(&0) {
            return Err(self.invalid("only the first dimension may be left open"));
        }
        let stride = self.size_of(ty, inner)?;
        let mut count = 0;
        self.expect("{")?;
        self.list("}", |p| {
            if count == length && length != 0 {
                return Err(p.invalid(format!("more than the {length} elements declared")));
            }
            p.nested(|p| p.initializer(ty, inner, offset + count * stride, into))?;
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    fn datum(&mut self, ty: Type, offset: usize, into: &mut Initializer) -> Result<()> {
        if self.at_symbol() {
            if ty.size() != 8 {
                return Err(self.invalid("an address needs a 64-bit element, or a byte mask"));
            }
            into.relocations.push(self.relocation(offset, None)?);
            return Ok(());
        }
        let value = self.expression()?;
        let mut bits = value
            .bits(ty)
            .ok_or_else(|| self.invalid(format!("not a {ty} value")))?;
        if self.eat("(") {
            let byte = (0..8).find(|byte| bits == 0xff << (8 * byte));
            let byte = byte.ok_or_else(|| self.invalid("a mask picks one whole byte"))?;
            if self.at_symbol() {
                into.relocations.push(self.relocation(offset, Some(byte))?);
                return self.expect(")");
            }
            bits = (self.integer()? as u64 & bits) >> (8 * byte);
            self.expect(")")?;
        }
        let bytes = &u128::from(bits).to_le_bytes()[..ty.size()];
        match into.runs.last_mut() {
            Some((start, run)) if *start + run.len() == offset => run.extend_from_slice(bytes),
            _ => into.runs.push((offset, bytes.to_vec())),
        }
        Ok(())
    }

    pub(super) fn at_symbol(&self) -> bool {
        self.token.kind == Kind::Name && self.token.text != "WARP_SZ"
    }

    fn relocation(&mut self, offset: usize, byte: Option<u32>) -> Result<Relocation> {
        let mut symbol = self.name()?;
        let generic = symbol == "generic" && self.eat("(");
        if generic {
            symbol = self.name()?;
            self.expect(")")?;
        }
        Ok(Relocation {
            offset,
            symbol: symbol.into(),
            addend: self.addend()?,
            generic,
            byte,
        })
    }

    /// An optional `+ n` or `- n`.
    pub(super) fn addend(&mut self) -> Result<i64> {
        if matches!(self.token.text, "+" | "-") {
            self.integer()
        } else {
            Ok(0)
        }
    }
}
