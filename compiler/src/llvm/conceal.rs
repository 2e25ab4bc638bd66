//! Hides from the backend where a value comes from, so that it cannot match a pattern across it.
//!
//! The value goes through a `mov` in inline assembly, which `ptxas` removes.

use super::{Module, Ref, Value};

impl Module<'_> {
    /// Conceals an operand of `instruction`: a number that fits in `bits`, which is 32 or 64.
    pub fn conceal(&self, instruction: Value, operand: u32, bits: u32) {
        let (value, name) = (instruction.operand(operand), c"".as_ptr());
        let integer = |bits| llvm!(LLVMIntTypeInContext(value.context(), bits));
        let (ty, mut carrier) = (llvm!(LLVMTypeOf(value.0)), integer(bits));
        let as_integer = value.float_bits().map_or(ty, integer);
        let (text, registers) = match bits {
            32 => ("mov.b32 $0, $1;", "=r,r"),
            _ => ("mov.b64 $0, $1;", "=l,l"),
        };
        let signature = llvm!(LLVMFunctionType(carrier, &mut carrier, 1, 0));
        let [text, registers] = [text, registers].map(|text| (text.as_ptr().cast(), text.len()));
        let assembly = llvm!(LLVMGetInlineAsm(
            signature,
            text.0,
            text.1,
            registers.0,
            registers.1,
            0,
            0,
            0,
            0
        ));
        let concealed = self.insert_before(instruction.0, |builder| {
            let resize =
                |value: Ref, to: Ref| llvm!(LLVMBuildIntCast2(builder, value, to, 0, name));
            let retype = |value: Ref, to: Ref| llvm!(LLVMBuildBitCast(builder, value, to, name));
            let mut argument = resize(retype(value.0, as_integer), carrier);
            let call = llvm!(LLVMBuildCall2(
                builder,
                signature,
                assembly,
                &mut argument,
                1,
                name
            ));
            Value(call).mark_pure();
            retype(resize(call, as_integer), ty)
        });
        instruction.set_operand(operand, Value(concealed));
    }
}
