//! Manages a kernel's symbols: which the optimiser must keep, the entry's attributes, and the final names in the PTX.

use warpsmith_abi::Options;

use crate::collect::symbol;
use crate::error::Result;
use crate::generator::refuse_undefined;
use crate::llvm::{Module, Value};
use crate::panics::is_report;
use crate::ptx::Import;

/// The name of the general entry during the passes. The user's name is applied last, because it could be that of a
/// library function which LLVM treats specially.
pub const ENTRY: &str = "warpsmith_entry";

pub fn entry(module: &Module) -> Value {
    module.function(ENTRY).expect("no pass removes the entry")
}

/// Makes every function internal except the entry and the helpers that `keeps` accepts, and drops those that are then
/// unused. A helper that is kept has its signature unchanged, so a later pass can still call it.
pub fn keep_helpers(module: &Module, keeps: impl Fn(&str) -> bool) -> Result<()> {
    for function in module.functions() {
        if !function.is_declaration() && !function.is_kernel() && !keeps(&function.name()) {
            function.internalize();
        }
    }
    module.run_passes("globaldce", None)
}

/// Stops LLVM from specialising the functions that report a panic.
///
/// If a kernel has only one message, LLVM would fold it into the report function and unroll the loop that copies it.
/// `ptxas` would then give the whole kernel the registers which that takes.
pub fn keep_reports_general(module: &Module) {
    let reports = module
        .functions()
        .into_iter()
        .filter(|function| is_report(&function.name()));
    reports.for_each(Value::export);
}

/// Tells LLVM the shapes that the kernel fixes, which turns thread indices into small known ranges. The launcher
/// refuses any other shape, and so does the driver.
///
/// It also says that the launcher gives every bit of a parameter a value. LLVM would otherwise `freeze` a struct, which
/// hides its fields from the range analysis.
pub fn declare_launch(module: &Module, options: &Options) {
    let parameters = entry(module).parameters();
    parameters.into_iter().for_each(Value::promise_defined);
    let shapes = [
        ("nvvm.reqntid", options.fixed_block()),
        ("nvvm.cluster_dim", options.fixed_cluster()),
    ];
    for (attribute, shape) in shapes {
        if let Some([x, y, z]) = shape {
            entry(module).add_attribute(attribute, &format!("{x},{y},{z}"));
        }
    }
}

pub fn limit_registers(module: &Module, options: &Options, has_writable_static: bool) {
    if let Some(limit) = options.register_limit(has_writable_static) {
        entry(module).add_attribute("nvvm.maxnreg", &limit.to_string());
    }
}

/// Gives the entries the kernel's name, and appends that name to every internal symbol, so that any set of kernels can
/// share one PTX module. Refuses a symbol that is neither defined nor imported, and drops unused imports.
pub fn finish(module: &Module, name: &str, imports: &mut Vec<Import>) -> Result<()> {
    let (mut undefined, mut constants) = (Vec::new(), 0..);
    for value in module.symbols() {
        let old = value.name();
        if value.is_declaration() {
            undefined.extend((value.is_used() && !old.starts_with("llvm.")).then_some(old));
        } else if value.is_kernel() {
            value.rename(&old.replacen(ENTRY, name, 1));
        } else if value.is_internal()
            && (old.is_empty() || value.is_anonymous() && !value.is_function())
        {
            value.rename(&format!("constant{}${name}", constants.next().unwrap_or(0)));
        } else if value.is_internal() {
            value.rename(&format!("{}${name}", symbol(&old)));
        }
    }
    imports.retain(|import| undefined.contains(&import.symbol));
    undefined.retain(|symbol| imports.iter().all(|import| import.symbol != *symbol));
    refuse_undefined(undefined)
}
