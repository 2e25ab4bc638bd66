//! The names of a module, and the memory of its variables.

use super::within;
use crate::machine::Window;
use crate::memory::{Label, Memory};
use crate::{LoadError, Properties};
use std::collections::HashMap;
use std::sync::Arc;
use warpsmith_ptx::{self as ptx, Space};

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Place {
    /// A `.global` or `.const` variable, at this address.
    Memory(Space, u64),
    /// An index into `Globals::shared`.
    Shared(usize),
    /// A `.local` variable, or a `.param` of a call, at this offset in the stack frame.
    Stack(Space, usize),
    /// A parameter of the kernel, at this offset.
    Parameter(usize),
    Function(usize),
}

#[derive(Clone, Copy)]
pub struct Symbol {
    pub place: Place,
    pub size: usize,
    pub element_size: usize,
}

pub struct Globals {
    pub memory: Arc<Memory>,
    pub symbols: HashMap<String, Symbol>,
    /// Every shared variable of the module and of its functions.
    pub shared: Vec<ptx::Variable>,
    /// The functions whose address is in a variable.
    pub pointees: Vec<usize>,
    allocations: Vec<u64>,
    constant_bytes: usize,
}

impl Drop for Globals {
    fn drop(&mut self) {
        for &address in &self.allocations {
            self.memory
                .free(address, true)
                .expect("only its module frees a variable");
        }
    }
}

impl Globals {
    pub fn new(
        module: &ptx::Module,
        device: &Properties,
        memory: &Arc<Memory>,
    ) -> Result<Self, LoadError> {
        let mut globals = Self {
            memory: memory.clone(),
            symbols: HashMap::new(),
            shared: Vec::new(),
            pointees: Vec::new(),
            allocations: Vec::new(),
            constant_bytes: 0,
        };
        for (index, function) in module.functions.iter().enumerate() {
            let symbol = Symbol {
                place: Place::Function(index),
                size: 0,
                element_size: 0,
            };
            globals.symbols.insert(function.name.clone(), symbol);
        }
        for (alias, function) in &module.aliases {
            if let Some(&symbol) = globals.symbols.get(function) {
                globals.symbols.insert(alias.clone(), symbol);
            }
        }
        // An `.extern` variable is defined nowhere, unless it is the dynamic shared memory.
        let defined = || {
            module
                .variables
                .iter()
                .filter(|v| !v.external || v.space == Space::Shared)
        };
        for variable in defined() {
            let symbol = globals.place(variable, device)?;
            if globals
                .symbols
                .insert(variable.name.clone(), symbol)
                .is_some()
            {
                let message = format!("`{}` is defined twice", variable.name);
                return Err(LoadError::Invalid {
                    line: variable.line,
                    message,
                });
            }
        }
        for variable in defined() {
            globals.initialize(variable, globals.symbols[&variable.name])?;
        }
        Ok(globals)
    }

    pub fn find(&self, name: &str) -> Option<(u64, usize)> {
        match *self.symbols.get(name)? {
            Symbol {
                place: Place::Memory(_, address),
                size,
                ..
            } => Some((address, size)),
            _ => None,
        }
    }

    /// Finds room for a global, constant or shared variable.
    pub fn place(
        &mut self,
        variable: &ptx::Variable,
        device: &Properties,
    ) -> Result<Symbol, LoadError> {
        let ptx::Variable {
            space,
            size,
            align,
            line,
            ..
        } = *variable;
        let place = if space == Space::Shared {
            self.shared.push(variable.clone());
            Place::Shared(self.shared.len() - 1)
        } else {
            let constant = space == Space::Const;
            if constant {
                self.constant_bytes = self.constant_bytes.next_multiple_of(align) + size;
                within(
                    line,
                    "bytes of constant memory",
                    self.constant_bytes,
                    device.constant_memory,
                )?;
            }
            let label = Label {
                name: variable.name.clone(),
                constant,
            };
            let address = self.memory.allocate(size, align, Some(label))?;
            self.allocations.push(address);
            Place::Memory(space, address)
        };
        Ok(Symbol {
            place,
            size,
            element_size: variable.ty.size(),
        })
    }

    pub fn initialize(
        &mut self,
        variable: &ptx::Variable,
        symbol: Symbol,
    ) -> Result<(), LoadError> {
        let Place::Memory(_, start) = symbol.place else {
            return Ok(());
        };
        for (offset, bytes) in &variable.initializer.runs {
            self.memory.write(start + *offset as u64, bytes)?;
        }
        for relocation in &variable.initializer.relocations {
            let address = match self
                .symbols
                .get(&relocation.symbol)
                .map(|symbol| symbol.place)
            {
                Some(Place::Memory(_, address)) => address,
                Some(Place::Function(index)) => {
                    self.pointees.push(index);
                    Window::function_address(index)
                }
                _ => {
                    let name = &relocation.symbol;
                    let message =
                        format!("`{name}` is no function and no global or constant variable");
                    return Err(LoadError::Invalid {
                        line: variable.line,
                        message,
                    });
                }
            };
            let bytes = address.wrapping_add_signed(relocation.addend).to_le_bytes();
            let part = relocation
                .byte
                .map_or(0..8, |byte| byte as usize..byte as usize + 1);
            self.memory
                .write(start + relocation.offset as u64, &bytes[part])?;
        }
        Ok(())
    }
}
