//! Makes the arrays in shared memory that `warpsmith-device` asks for.

use super::text::Module;
use crate::generator::shared::Request;

/// The arrays have no initial value: PTX gives them none, so LLVM must not assume one.
pub fn place(module: &mut Module) {
    let mut arrays = Vec::new();
    for function in &mut module.functions {
        let before = arrays.len();
        function.rewrite(|line, _| {
            let (pointer, assembly) = line.assembly()?;
            let request = Request::parse(assembly)?;
            let (name, align) = (request.name(arrays.len()), request.align);
            let bytes = format!("[{} x i8]", request.size.unwrap_or(0));
            arrays.push(match request.size {
                Some(_) => {
                    format!("@{name} = internal addrspace(3) global {bytes} undef, align {align}")
                }
                None => format!("@{name} = external addrspace(3) global {bytes}, align {align}"),
            });
            Some(line.with(&format!(
                "addrspacecast {bytes} addrspace(3)* @{name} to {pointer}"
            )))
        });
        if arrays.len() > before {
            function.always_inline();
        }
    }
    // There is one dynamic array, however often it is asked for.
    arrays.sort();
    arrays.dedup();
    module.outer.append(&mut arrays);
}
