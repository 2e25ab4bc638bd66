//! What a launcher must know about a kernel: its parameters and the launches that it allows.

use crate::lexer::Kind;
use crate::parser::Parser;
use crate::{Error, Formal, Function, Type};

/// The header of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The name of the `.entry`.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The only block shape allowed (`.reqntid`).
    pub required_block: Option<[u32; 3]>,
    /// The most threads allowed in a block (`.maxntid`).
    pub max_threads: Option<u32>,
    /// The only cluster shape allowed (`.reqnctapercluster`).
    pub required_cluster: Option<[u32; 3]>,
    /// The most blocks allowed in a cluster (`.maxclusterrank`).
    pub max_cluster_blocks: Option<u32>,
    /// Whether a launch must have a cluster shape (`.explicitcluster`).
    pub explicit_cluster: bool,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its offset in the parameter bytes that the simulator takes. A GPU aligns the parameter's address in the
    /// constant bank instead, so the driver's offset can differ if the alignment is above 16.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// Its type, or for an array the type of one element.
    pub ty: Type,
}

impl Signature {
    /// The header of a parsed kernel.
    pub fn of(kernel: &Function) -> Self {
        let mut parameters = Vec::new();
        let mut end = 0usize;
        for formal in &kernel.parameters {
            if let Formal::Variable(index) = *formal {
                let crate::Variable {
                    ref name,
                    size,
                    align,
                    ty,
                    ..
                } = kernel.variables[index];
                let offset = end.next_multiple_of(align);
                end = offset + size;
                parameters.push(Parameter {
                    name: name.clone(),
                    offset,
                    size,
                    align,
                    ty,
                });
            }
        }
        Self {
            name: kernel.name.clone(),
            parameters,
            required_block: kernel.tuning.required_block,
            max_threads: kernel.tuning.max_threads,
            required_cluster: kernel.tuning.required_cluster,
            max_cluster_blocks: kernel.tuning.max_cluster_blocks,
            explicit_cluster: kernel.tuning.explicit_cluster,
        }
    }

    /// The size of the parameter bytes, which end with the last parameter.
    pub fn parameter_bytes(&self) -> usize {
        self.parameters
            .last()
            .map_or(0, |last| last.offset + last.size)
    }
}

/// The signatures of the kernels that `text` defines.
///
/// Only their headers are read, so instructions and directives that [`parse`](crate::parse) does
/// not know do no harm.
pub fn signatures(text: &str) -> Result<Vec<Signature>, Error> {
    let mut parser = Parser::new(text)?;
    parser.header()?;
    let mut found = Vec::new();
    while parser.token.kind != Kind::End {
        match parser.token.text {
            ".entry" => {
                let kernel = parser.function(false)?;
                if parser.token.text != ";" {
                    parser.skip_brackets("{", "}")?;
                    found.push(Signature::of(&kernel));
                }
            }
            "{" => parser.skip_brackets("{", "}")?,
            _ => _ = parser.advance(),
        }
    }
    Ok(found)
}
