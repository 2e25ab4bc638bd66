//! One seed's items: a struct, an enum, a table, some helpers, and the function under test.

use std::env;

use fastrand::Rng;

use crate::types::{Integer, Type};

/// The length of each array of `Memory`.
const MEMORY_LEN: usize = 16;

/// Something that can be read by name.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub mutable: bool,
}

#[derive(Clone)]
pub struct Helper {
    pub name: String,
    pub parameters: Vec<Type>,
    pub result: Type,
}

pub struct Program {
    pub rng: Rng,
    /// The scalar types that this program uses. They are few, so that one operation's result often feeds
    /// another.
    pub palette: Vec<Type>,
    pub fields: Vec<Type>,
    pub helpers: Vec<Helper>,
    pub scope: Vec<Variable>,
    /// How many loops the code that is being written is in.
    pub loops: u32,
    names: u32,
    /// Whether the struct asks for an alignment of 16.
    is_aligned: bool,
}

/// The items of a module that has `pub fn function(input: &Memory, output: &mut Memory)`.
pub fn write(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut palette = vec![Type::Integer(Integer::random(&mut rng))];
    palette.extend((0..rng.u8(1..4)).map(|_| Type::random_scalar(&mut rng)));
    let mut program = Program {
        rng,
        palette,
        fields: Vec::new(),
        helpers: Vec::new(),
        scope: Vec::new(),
        loops: 0,
        names: 0,
        is_aligned: false,
    };
    let mut text = program.declarations();
    for _ in 0..program.rng.u8(..2) {
        text += &program.helper();
    }
    text + &program.function()
}

impl Program {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn scalar(&mut self) -> Type {
        self.pick(&self.palette.clone())
    }

    pub fn integer(&mut self) -> Integer {
        loop {
            if let Type::Integer(integer) = self.scalar() {
                return integer;
            }
        }
    }

    fn array(&mut self) -> Type {
        Type::Array(self.scalar().into(), self.pick(&[2, 3, 4, 4, 5, 8, 16]))
    }

    pub fn any_type(&mut self) -> Type {
        match self.rng.u8(..16) {
            0 => Type::Bool,
            1..4 => self.array(),
            4 => Type::Optional(self.scalar().into()),
            5 => Type::Record,
            6 => Type::Choice,
            7 => Type::Array(self.pick(&[Type::Record, Type::Choice]).into(), 2),
            _ => self.scalar(),
        }
    }

    /// Brings a new name into scope.
    pub fn declare(&mut self, ty: Type, mutable: bool) -> String {
        self.names += 1;
        let name = format!("v{}", self.names);
        self.scope.push(Variable {
            name: name.clone(),
            ty,
            mutable,
        });
        name
    }

    /// What is declared in `write` goes out of scope after it.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.scope.len();
        let text = write(self);
        self.scope.truncate(outer);
        text
    }

    fn declarations(&mut self) -> String {
        for _ in 0..self.rng.u8(2..5) {
            let field = match self.rng.u8(..6) {
                0 => Type::Bool,
                1 => Type::Array(self.scalar().into(), self.rng.usize(2..5)),
                _ => self.scalar(),
            };
            self.fields.push(field);
        }
        let fields = self.fields.iter().enumerate();
        let fields: String = fields.map(|(i, ty)| format!(" f{i} V{i} {ty},")).collect();
        let layout = self.pick(&["Rust", "Rust", "C", "C, packed", "packed(2)", "align(16)"]);
        self.is_aligned = layout == "align(16)";
        let tag = self.pick(&["Rust", "Rust", "i8", "u32", "i64"]);

        let element = if self.one_in(4) {
            Type::Record
        } else {
            self.scalar()
        };
        let ty = Type::Array(element.into(), self.rng.usize(2..7));
        let (kind, value) = (self.pick(&["static", "const"]), self.constant(&ty));
        let name = self.declare(ty.clone(), false);
        format!("composites!(({layout}) ({tag}){fields});\n{kind} {name}: {ty} = {value};\n")
    }

    fn helper(&mut self) -> String {
        let helper = Helper {
            name: format!("helper{}", self.helpers.len()),
            parameters: (0..self.rng.u8(1..4)).map(|_| self.any_type()).collect(),
            result: self.any_type(),
        };
        let text = self.scoped(|program| {
            let parameters: Vec<_> = (helper.parameters.iter())
                .map(|ty| format!("mut {}: {ty}", program.declare(ty.clone(), true)))
                .collect();
            let inline = program.pick(&["#[inline(never)]", "#[inline(never)]", "#[inline]"]);
            let abi = program.pick(&["", "", "extern \"C\" "]);
            let abi = if program.crashes_nvvm(&helper) {
                ""
            } else {
                abi
            };
            let (body, result) = (program.statement(1), program.expression(&helper.result, 2));
            let Helper {
                name, result: ty, ..
            } = &helper;
            let parameters = parameters.join(", ");
            format!("{inline}\n{abi}fn {name}({parameters}) -> {ty} {{\n{body}{result}\n}}\n")
        });
        self.helpers.push(helper);
        text
    }

    /// Whether the nvvm backend would refuse `helper`. It cannot pass a struct or an enum that is aligned to
    /// 16 bytes in the C ABI.
    fn crashes_nvvm(&self, helper: &Helper) -> bool {
        let is_wide = |ty: &Type| matches!(ty, Type::Integer(integer) if integer.bits == 128);
        let is_declared = |ty: &Type| matches!(ty, Type::Optional(_) | Type::Record | Type::Choice);
        env::var("WARPSMITH_BACKEND").as_deref() == Ok("nvvm")
            && (self.is_aligned || self.palette.iter().any(is_wide))
            && helper
                .parameters
                .iter()
                .chain([&helper.result])
                .any(is_declared)
    }

    fn function(&mut self) -> String {
        for ty in self.palette.clone() {
            for (memory, mutable) in [("input", false), ("output", true)] {
                self.scope.push(Variable {
                    name: format!("{memory}.{ty}s"),
                    ty: Type::Array(ty.clone().into(), MEMORY_LEN),
                    mutable,
                });
            }
        }
        let (mut body, first_local) = (String::new(), self.scope.len());
        for ty in self.palette.clone() {
            let (index, name) = (self.rng.usize(..MEMORY_LEN), self.declare(ty.clone(), true));
            body += &format!("let mut {name} = input.{ty}s[{index}];\n");
        }
        for _ in 0..self.rng.u8(4..8) {
            body += &self.statement(2);
        }
        body += &self.idiom();
        for (i, local) in self.scope[first_local..].iter().enumerate() {
            body += &format!("output.digests[{i}] = {}.digest();\n", local.name);
        }
        let inline = self.pick(&["always", "always", "always", "never"]);
        format!(
            "#[inline({inline})]\npub fn function(input: &Memory, output: &mut Memory) {{\n{body}}}\n"
        )
    }
}
