//! Small kernels that index buffers, and that panic for some arguments.
//!
//! They have the forms for which the compiler drops or hoists bounds checks, narrows arithmetic, or assigns
//! elements to threads differently. `tests/indexing` runs each beside its *model*: the same text on the same
//! lines, compiled for the host against stand-ins for the device library.
//!
//! Reading order: `writer` is one kernel's state, and `parameter` is what it takes. `frame` writes how a
//! thread finds its elements. Within that, either `elementwise` writes a formula, or `statement` and
//! `loops` write accesses of any kind, and `accesses`, `found`, `rewritten`, `walks` and `windows` add the idioms that
//! the compiler looks for. `number` writes the expressions, whose types are in `integer`.
//!
//! No kernel has a race, so its result depends at most on its grid. A loop can be endless for some arguments. So
//! in the model each loop calls `tick`, which eventually gives up, and those arguments are then not launched.

mod accesses;
mod elementwise;
mod found;
mod frame;
mod integer;
mod loops;
mod number;
mod parameter;
mod rewritten;
mod statement;
mod walks;
mod windows;
mod writer;

use std::fmt::Write;
use std::ops::Range;

use parameter::Parameter;
use writer::Writer;

/// The generated files.
#[derive(Default)]
pub struct Files {
    /// The kernels, for the library.
    pub kernels: String,
    /// Their models, for the test.
    pub models: String,
    /// The test's description of each.
    pub table: String,
}

/// Writes a kernel for each seed.
pub fn write(seeds: Range<u64>) -> Files {
    let (mut files, mut line) = (Files::default(), 1);
    for seed in seeds {
        let mut writer = Writer::new(seed);
        let body = writer.frame();
        let name = format!("indexes_{seed}");
        let list = |part: fn(&Parameter) -> &String| {
            let parts = writer.parameters.iter().map(part);
            let parts = parts.filter(|part| !part.is_empty());
            parts.cloned().collect::<Vec<_>>().join(", ")
        };
        let kernel = format!(
            "#[kernel{}]\npub fn {name}({}) {{\n{}}}\n",
            writer.options,
            list(|parameter| &parameter.declaration),
            body.replace("tick(); ", ""),
        );
        let lines = line..line + kernel.lines().count();
        line = lines.end;
        files.kernels += &kernel;
        let _ = writeln!(
            files.models,
            "\npub fn {name}({}) {{\n{}}}",
            list(|parameter| &parameter.model_declaration),
            body.replace("block::sync();", "if block::sync() { return; }"),
        );
        let buffers = list(|parameter| &parameter.buffer_name);
        let unpack = format!("let [{buffers}] = buffers else {{ unreachable!() }};");
        let _ = writeln!(
            files.table,
            "Kernel {{ seed: {seed}, lines: {lines:?}, {}, buffers: &[{}],\n\
             model: |v, buffers, threads| {{ {unpack} let ({buffers}) = ({});\n\
             threads(&mut || models::{name}({})) }},\n\
             launch: |device, grid, v, buffers| {{ {unpack} kernels::{name}::launch(device, grid, {}) }} }},",
            writer.traits(),
            list(|parameter| &parameter.role),
            list(|parameter| &parameter.model_view),
            list(|parameter| &parameter.model_argument),
            list(|parameter| &parameter.argument),
        );
    }
    files.table = format!("&[\n{}]\n", files.table);
    files
}
