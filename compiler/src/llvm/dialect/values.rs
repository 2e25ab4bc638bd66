//! Prints types and constants as NVVM IR. The numbers are those of `llvm-c/Core.h`.

use std::fmt::Write;
use std::ptr::null_mut;

use super::cannot_write;
use super::code::mnemonic;
use crate::error::Result;
use crate::llvm::tables::PARAMETERS;
use crate::llvm::{Ref, Value, text};

const INTEGER: i32 = 8;
const STRUCT: i32 = 10;
const ARRAY: i32 = 11;
const VECTOR: i32 = 13;
const ADDRESS: i32 = 29;

pub fn type_name(ty: Ref) -> Result<String> {
    let element = || type_name(llvm!(LLVMGetElementType(ty)));
    Ok(match llvm!(LLVMGetTypeKind(ty)) {
        0 => "void".to_owned(),
        // `half` and `bfloat`.
        1 | 18 => "i16".to_owned(),
        2 => "float".to_owned(),
        3 => "double".to_owned(),
        INTEGER => format!("i{}", llvm!(LLVMGetIntTypeWidth(ty))),
        12 => pointer_to("i8", ty),
        STRUCT => {
            let fields = (0..llvm!(LLVMCountStructElementTypes(ty)))
                .map(|i| llvm!(LLVMStructGetTypeAtIndex(ty, i)));
            bracketed(ty, &list(fields.map(type_name))?)
        }
        ARRAY => format!("[{} x {}]", llvm!(LLVMGetArrayLength2(ty)), element()?),
        VECTOR => format!("<{} x {}>", llvm!(LLVMGetVectorSize(ty)), element()?),
        _ => {
            return Err(cannot_write(
                &Value(llvm!(LLVMGetUndef(ty)))
                    .to_text()
                    .replace(" undef", ""),
            ));
        }
    })
}

/// The type in which a parameter or a result travels. libNVVM passes no integer of an odd width, such as the `i24`
/// that rustc makes of a `[u8; 3]`.
pub fn passed_type(ty: Ref) -> Result<String> {
    match (llvm!(LLVMGetTypeKind(ty)) == INTEGER).then(|| llvm!(LLVMGetIntTypeWidth(ty))) {
        Some(bits @ 2..) => Ok(format!("i{}", bits.next_power_of_two().max(8))),
        _ => type_name(ty),
    }
}

pub fn function_type(ty: Ref) -> Result<String> {
    let mut parameters = vec![null_mut(); llvm!(LLVMCountParamTypes(ty)) as usize];
    llvm!(LLVMGetParamTypes(ty, parameters.as_mut_ptr()));
    let result = passed_type(llvm!(LLVMGetReturnType(ty)))?;
    Ok(format!(
        "{result} ({})",
        list(parameters.into_iter().map(passed_type))?
    ))
}

/// The type of a pointer in the address space of `like`. There is none for a kernel's parameters, so such an address
/// may be used only by inline PTX.
pub fn pointer_to(pointee: &str, like: Ref) -> String {
    match llvm!(LLVMGetPointerAddressSpace(like)) {
        0 | PARAMETERS => format!("{pointee}*"),
        space => format!("{pointee} addrspace({space})*"),
    }
}

pub fn symbol(value: Value) -> String {
    format!("@{}", quoted(value.name().as_bytes()))
}

pub fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + "\""
}

pub fn list(items: impl Iterator<Item = Result<String>>) -> Result<String> {
    Ok(items.collect::<Result<Vec<_>>>()?.join(", "))
}

/// A constant's text, without its type.
pub fn constant(value: Value) -> Result<String> {
    let (ty, opcode) = (value.ty(), value.any_opcode());
    let cast = |from: &str| Ok(format!("bitcast ({from} to {})", type_name(ty)?));
    if value.is_undefined() {
        Ok("undef".to_owned())
    } else if llvm!(LLVMIsNull(value.0)) != 0 {
        Ok("zeroinitializer".to_owned())
    } else if value.is_function() {
        cast(&format!(
            "{}* {}",
            function_type(llvm!(LLVMGlobalGetValueType(value.0)))?,
            symbol(value)
        ))
    } else if value.is_global() {
        let pointee = type_name(llvm!(LLVMGlobalGetValueType(value.0)))?;
        cast(&format!("{} {}", pointer_to(&pointee, ty), symbol(value)))
    } else if opcode == ADDRESS {
        let element = type_name(llvm!(LLVMGetGEPSourceElementType(value.0)))?;
        let (base, indices) = (
            value.operand(0),
            list(value.operands().into_iter().skip(1).map(typed))?,
        );
        let pointer = pointer_to(&element, ty);
        let address = format!(
            "getelementptr ({element}, {pointer} bitcast ({} to {pointer}), {indices})",
            typed(base)?
        );
        cast(&format!(
            "{} {address}",
            pointer_to(&type_name(addressed_type(value)?)?, ty)
        ))
    } else if opcode != 0 {
        let (name, operands) = (
            mnemonic(value)?,
            list(value.operands().into_iter().map(typed))?,
        );
        Ok(match value.operand_count() {
            1 => format!("{name} ({operands} to {})", type_name(ty)?),
            _ => format!("{name} ({operands})"),
        })
    } else if let Some(bits) = value.float_bits() {
        let integer = llvm!(LLVMIntTypeInContext(value.context(), bits));
        cast(&typed(Value(llvm!(LLVMConstBitCast(value.0, integer))))?)
    } else if let Some(number) = value.signed_constant() {
        Ok(number.to_string())
    } else if value.integer_bits().is_some() {
        Ok(value
            .to_text()
            .rsplit(' ')
            .next()
            .unwrap_or_default()
            .to_owned())
    } else if !llvm!(LLVMIsAConstantDataArray(value.0)).is_null()
        && llvm!(LLVMIsConstantString(value.0)) != 0
    {
        let mut len = 0;
        let start = llvm!(LLVMGetAsString(value.0, &mut len));
        // SAFETY: LLVM gave this start and length together.
        let bytes = unsafe { std::slice::from_raw_parts(start.cast(), len) };
        Ok(format!("c{}", quoted(bytes)))
    } else if value.is_aggregate() || value.is_vector() {
        let elements =
            (0..).map_while(|i| Value::optional(llvm!(LLVMGetAggregateElement(value.0, i))));
        Ok(bracketed(ty, &list(elements.map(typed))?))
    } else {
        Err(cannot_write(&value.to_text()))
    }
}

fn typed(value: Value) -> Result<String> {
    Ok(format!("{} {}", type_name(value.ty())?, constant(value)?))
}

/// The type that the indices of a `getelementptr` lead to.
pub fn addressed_type(address: Value) -> Result<Ref> {
    if !address.is_pointer() {
        return Err(cannot_write(&address.to_text()));
    }
    let step = |ty, index: Value| match llvm!(LLVMGetTypeKind(ty)) {
        STRUCT => llvm!(LLVMStructGetTypeAtIndex(
            ty,
            llvm!(LLVMConstIntGetZExtValue(index.0)) as u32
        )),
        _ => llvm!(LLVMGetElementType(ty)),
    };
    Ok((address.operands().into_iter().skip(2))
        .fold(llvm!(LLVMGetGEPSourceElementType(address.0)), step))
}

/// The text and the constraints of inline assembly.
pub fn assembly(callee: Value) -> Option<String> {
    let (code, mut len) = (callee.inline_assembly()?, 0);
    let constraints = text(
        llvm!(LLVMGetInlineAsmConstraintString(callee.0, &mut len)),
        len,
    );
    let effect = if callee.has_side_effects() {
        "sideeffect"
    } else {
        ""
    };
    Some(format!(
        "asm {effect} {}, {}",
        quoted(code.as_bytes()),
        quoted(constraints.as_bytes())
    ))
}

fn bracketed(ty: Ref, items: &str) -> String {
    match llvm!(LLVMGetTypeKind(ty)) {
        ARRAY => format!("[{items}]"),
        VECTOR => format!("<{items}>"),
        _ if llvm!(LLVMIsPackedStruct(ty)) != 0 => format!("<{{ {items} }}>"),
        _ => format!("{{ {items} }}"),
    }
}
