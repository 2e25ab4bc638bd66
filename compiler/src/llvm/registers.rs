//! Takes any value apart into what fits in PTX's registers, and puts it together again. The numbers are those of
//! `llvm-c/Core.h`.

use super::builder::UNNAMED;
use super::{Binary, Builder, Module, Ref, Value};

const STRUCT: i32 = 10;
const ARRAY: i32 = 11;
const VECTOR: i32 = 13;

/// How a value of some type lies in registers.
enum Shape {
    /// It is an `f32` or an `f64`.
    Float,
    Pointer,
    /// An integer of this many bits, in as few registers as hold it.
    Integer(u32),
    /// It is stored like the same bits in this other type.
    Like(Ref),
    /// A vector with this many lanes, each stored separately.
    Lanes(u32),
    /// A struct or an array with this many fields, each stored separately.
    Fields(u32),
}

impl Value {
    /// The letter by which inline assembly asks for a register for one of the results of [`Builder::split`].
    pub fn register_class(self) -> char {
        match (self.float_bits(), self.integer_bits()) {
            (Some(32), _) => 'f',
            (Some(_), _) => 'd',
            (_, Some(16)) => 'h',
            (_, Some(32)) => 'r',
            _ => 'l',
        }
    }

    /// An `undef` of the same type, for use where only the type matters.
    pub fn placeholder(self) -> Self {
        Self(llvm!(LLVMGetUndef(self.ty())))
    }

    pub fn is_vector(self) -> bool {
        llvm!(LLVMGetTypeKind(self.ty())) == VECTOR
    }

    /// The vector and the constant position that an `extractelement` reads.
    pub fn place_in_vector(self) -> Option<(Self, u64)> {
        const EXTRACT_ELEMENT: i32 = 50;
        (llvm!(LLVMGetInstructionOpcode(self.0)) == EXTRACT_ELEMENT).then_some(())?;
        Some((self.operand(0), self.operand(1).constant()?))
    }

    fn shape(self) -> Shape {
        let (ty, context) = (self.ty(), self.context());
        let integer = |bits| llvm!(LLVMIntTypeInContext(context, bits));
        match (
            llvm!(LLVMGetTypeKind(ty)),
            self.float_bits(),
            self.integer_bits(),
        ) {
            (_, Some(16), _) => Shape::Like(integer(16)),
            (_, Some(_), _) => Shape::Float,
            (_, _, Some(bits)) => Shape::Integer(bits),
            (STRUCT, ..) => Shape::Fields(llvm!(LLVMCountStructElementTypes(ty))),
            (ARRAY, ..) => Shape::Fields(llvm!(LLVMGetArrayLength2(ty)) as u32),
            (VECTOR, ..) => {
                let (count, lane) = (llvm!(LLVMGetVectorSize(ty)), self.lane());
                match lane.float_bits().or(lane.integer_bits()) {
                    Some(bits @ (8 | 16)) if (count * bits) % 32 == 0 => {
                        Shape::Like(llvm!(LLVMVectorType(integer(32), count * bits / 32)))
                    }
                    _ => Shape::Lanes(count),
                }
            }
            _ => Shape::Pointer,
        }
    }
}

/// The bits of each register that an integer takes.
fn register_bits(bits: u32) -> u32 {
    bits.next_power_of_two().clamp(16, 64)
}

impl Builder {
    /// Splits a value into registers: floats of 32 or 64 bits, and integers of 16, 32 or 64 bits.
    pub fn split(&self, value: Value) -> Vec<Value> {
        match value.shape() {
            Shape::Float => vec![value],
            Shape::Pointer => vec![self.resize(value, 64, false)],
            Shape::Integer(bits) => {
                let piece = |start: u32| match start {
                    0 => value,
                    _ => self.binary(Binary::LShr, value, value.with_value(start.into())),
                };
                let starts = (0..bits).step_by(64);
                starts
                    .map(|start| self.resize(piece(start), register_bits(bits), false))
                    .collect()
            }
            Shape::Like(ty) => self.split(self.cast(value, ty)),
            Shape::Lanes(count) => (0..count)
                .flat_map(|i| self.split(self.lane(value.0, i)))
                .collect(),
            Shape::Fields(count) => (0..count)
                .flat_map(|i| self.split(self.field(value, i)))
                .collect(),
        }
    }

    /// The inverse of [`Self::split`]: builds a value of `like`'s type from the next items of `registers`.
    pub fn join(&self, like: Value, registers: &mut dyn Iterator<Item = Value>) -> Value {
        let empty = like.placeholder();
        let mut next = || {
            registers
                .next()
                .expect("there are as many as `split` gives")
        };
        match like.shape() {
            Shape::Float => next(),
            Shape::Pointer => Value(llvm!(LLVMBuildIntToPtr(
                self.handle,
                next().0,
                like.ty(),
                UNNAMED
            ))),
            Shape::Integer(bits) => {
                let low = self.resize(next(), bits, false);
                (64..bits).step_by(64).fold(low, |whole, start| {
                    let piece = self.resize(next(), bits, false);
                    let moved = self.binary(Binary::Shl, piece, piece.with_value(start.into()));
                    self.binary(Binary::Or, whole, moved)
                })
            }
            Shape::Like(ty) => self.cast(self.join(self.cast(empty, ty), registers), like.ty()),
            Shape::Lanes(count) => (0..count).fold(empty, |vector, i| {
                self.with_lane(vector, i, self.join(like.lane(), registers))
            }),
            Shape::Fields(count) => (0..count).fold(empty, |whole, i| {
                let field = self.join(self.field(empty, i), registers);
                Value(llvm!(LLVMBuildInsertValue(
                    self.handle,
                    whole.0,
                    field.0,
                    i,
                    UNNAMED
                )))
            }),
        }
    }

    /// Does two casts of one kind as one of a vector, and gives their results.
    pub fn cast_together(&self, [first, second]: [Value; 2]) -> [Value; 2] {
        let pair_of = |it: Value| llvm!(LLVMVectorType(it.ty(), 2));
        let empty = Value(llvm!(LLVMGetPoison(pair_of(first.operand(0)))));
        let pair = self.with_lane(
            self.with_lane(empty, 0, first.operand(0)),
            1,
            second.operand(0),
        );
        let cast = llvm!(LLVMBuildCast(
            self.handle,
            first.any_opcode(),
            pair.0,
            pair_of(first),
            UNNAMED
        ));
        [0, 1].map(|i| self.lane(cast, i))
    }

    pub fn field(&self, whole: Value, i: u32) -> Value {
        Value(llvm!(LLVMBuildExtractValue(
            self.handle,
            whole.0,
            i,
            UNNAMED
        )))
    }

    /// Inline PTX whose operands are registers, numbered with the results first. Unless `is_pure` is set, it may touch
    /// any memory and synchronise with other threads.
    pub fn assembly_on(
        &self,
        text: &str,
        results: &[Value],
        inputs: &[Value],
        is_pure: bool,
    ) -> Vec<Value> {
        // Of several instructions, one may write a result before another reads an input.
        let early = if text.matches(';').count() > 1 {
            "&"
        } else {
            ""
        };
        let classes = (results
            .iter()
            .map(|it| format!("={early}{}", it.register_class())))
        .chain(inputs.iter().map(|it| it.register_class().to_string()))
        .chain((!is_pure).then(|| "~{memory}".to_owned()));
        let mut types = Vec::from_iter(results.iter().map(|it| it.ty()));
        let ty = match types[..] {
            [] => llvm!(LLVMVoidTypeInContext(self.context)),
            [only] => only,
            _ => llvm!(LLVMStructTypeInContext(
                self.context,
                types.as_mut_ptr(),
                types.len() as u32,
                0
            )),
        };
        let call = self.call_assembly(
            text,
            &Vec::from_iter(classes).join(","),
            ty,
            inputs,
            !is_pure,
        );
        if !is_pure {
            call.mark_convergent();
        }
        match results.len() as u32 {
            1 => vec![call],
            count => (0..count).map(|i| self.field(call, i)).collect(),
        }
    }
}

impl<'a> Module<'a> {
    /// An empty module for the same GPU.
    pub fn sibling(&self) -> crate::error::Result<Self> {
        let triple = crate::toolchain::TRIPLE;
        let sibling = self
            .context
            .parse_text(&format!("target triple = \"{triple}\""))?;
        llvm!(LLVMSetModuleDataLayout(
            sibling.handle,
            llvm!(LLVMGetModuleDataLayout(self.handle))
        ));
        Ok(sibling)
    }

    /// Adds a function that takes nothing and does nothing, and returns its one instruction.
    pub fn add_empty_function(&self, name: &str) -> Value {
        let void = llvm!(LLVMVoidTypeInContext(self.context.handle));
        let ty = llvm!(LLVMFunctionType(void, std::ptr::null_mut(), 0, 0));
        let function = Value(llvm!(LLVMAddFunction(self.handle, UNNAMED, ty)));
        function.rename(name);
        let block = super::Block(self.append_block(function));
        Value(llvm!(LLVMBuildRetVoid(self.at_end(block).handle)))
    }

    /// Declares here an intrinsic of another module.
    pub fn declare_like(&self, intrinsic: Value) -> Value {
        let name = intrinsic.name();
        self.function(&name).unwrap_or_else(|| {
            let name = std::ffi::CString::new(name).expect("an intrinsic's name holds no NUL");
            Value(llvm!(LLVMAddFunction(
                self.handle,
                name.as_ptr(),
                llvm!(LLVMGlobalGetValueType(intrinsic.0))
            )))
        })
    }
}
