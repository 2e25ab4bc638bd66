//! Makes the arrays in shared memory that `warpsmith-device` asks for.

use warpsmith_abi::annotations;

use super::text::Module;
use crate::error::{Error, Result};
use crate::generator::{DYNAMIC_SHARED, DYNAMIC_SHARED_ALIGN};

/// The arrays have no initial value: PTX gives them none, so LLVM must not assume one.
pub fn place(module: &mut Module) -> Result<()> {
    let address =
        |name: &str, size: u64| format!("addrspacecast [{size} x i8] addrspace(3)* @{name} to i8*");
    let mut arrays = Vec::new();
    for function in &mut module.functions {
        let mut is_request = false;
        for line in &mut function.body {
            if line.arguments_of(annotations::DYNAMIC_SHARED).is_some() {
                line.code = address(DYNAMIC_SHARED, 0);
            } else if let Some(arguments) = line.arguments_of(annotations::SHARED) {
                let numbers: Vec<_> = arguments.into_iter().map(str::parse::<u64>).collect();
                let [Ok(size), Ok(align)] = numbers[..] else {
                    return Err(Error::not_constant(annotations::SHARED));
                };
                // PTX has no empty arrays.
                let (name, size) = (format!("warpsmith_shared_{}", arrays.len()), size.max(1));
                arrays.push(format!(
                    "@{name} = internal addrspace(3) global [{size} x i8] undef, align {align}"
                ));
                (line.code, is_request) = (address(&name, size), true);
            }
        }
        if is_request {
            function.always_inline();
        }
    }
    arrays.push(format!(
        "@{DYNAMIC_SHARED} = external addrspace(3) global [0 x i8], align {DYNAMIC_SHARED_ALIGN}"
    ));
    module.outer.append(&mut arrays);
    Ok(())
}
