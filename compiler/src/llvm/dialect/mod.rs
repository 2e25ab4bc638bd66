//! Prints a module as NVVM IR, which is the text format of LLVM 7 with fewer instructions and intrinsics.
//!
//! Pointers are typed in that format, so each is written as `i8*` and cast where it is used. Floats of 16 bits are
//! written as integers, so no instruction may compute with them. No instruction gets a flag that could make its result
//! poison, because LLVM 7 could not contain it: it has no `freeze`, and it turns a `select` of conditions into an
//! `and`.
//!
//! This file writes the symbols and the metadata, `values` the types and constants, and `code` the instructions.

mod code;
mod values;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use super::attributes::WHOLE_FUNCTION;
use super::{Module, Ref, Value};
use crate::error::{Error, Result};
use crate::toolchain::TRIPLE;
use values::{constant, list, passed_type, symbol, type_name};

const LAYOUT: &str = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-\
                      v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64";

/// The nodes that every module has. Anything more than line directives keeps `ptxas` from optimising.
const NODES: [&str; 6] = [
    "distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, isOptimized: true, emissionKind: DebugDirectivesOnly)",
    "!DIFile(filename: \"sites\", directory: \"\")",
    "!DISubroutineType(types: !{})",
    "!{i32 1, !\"Debug Info Version\", i32 3}",
    // The versions of NVVM IR and of its debug information, as of CUDA 12.0.
    "!{i32 2, i32 0, i32 3, i32 1}",
    "!{!\"llvm.loop.unroll.disable\"}",
];
const NAMED_NODES: &str =
    "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!3}\n!nvvmir.version = !{!4}\n";
const NO_UNROLLING: usize = 5;

/// The attributes of a kernel that NVVM IR expresses as annotations. An attribute with three values becomes one
/// annotation for each axis.
const ANNOTATIONS: [(&str, &[&str]); 3] = [
    ("nvvm.reqntid", &["reqntidx", "reqntidy", "reqntidz"]),
    (
        "nvvm.cluster_dim",
        &["cluster_dim_x", "cluster_dim_y", "cluster_dim_z"],
    ),
    ("nvvm.maxnreg", &["maxnreg"]),
];

pub struct Dialect {
    layout: Ref,
    text: String,
    nodes: Vec<String>,
    annotations: Vec<String>,
    /// The declaration of each intrinsic that is called.
    intrinsics: BTreeMap<String, String>,
    /// The number of each value and block of the function that is being written.
    locals: HashMap<Ref, usize>,
    /// The current function's metadata node, and the nodes of its lines and of its loops.
    scope: usize,
    lines: HashMap<[u32; 2], usize>,
    loops: HashMap<Ref, usize>,
}

impl Dialect {
    pub fn write(module: &Module) -> Result<String> {
        let mut dialect = Self {
            layout: llvm!(LLVMGetModuleDataLayout(module.handle)),
            text: format!("target datalayout = \"{LAYOUT}\"\ntarget triple = \"{TRIPLE}\"\n"),
            nodes: NODES.map(str::to_owned).into(),
            annotations: Vec::new(),
            intrinsics: BTreeMap::new(),
            locals: HashMap::new(),
            scope: 0,
            lines: HashMap::new(),
            loops: HashMap::new(),
        };
        module
            .globals()
            .into_iter()
            .try_for_each(|global| dialect.global(global))?;
        for function in module.functions() {
            if !function.name().starts_with("llvm.")
                && (function.is_used() || !function.is_declaration())
            {
                dialect.function(function)?;
            }
        }
        let mut text = dialect.text;
        text.extend(dialect.intrinsics.into_values());
        let _ = writeln!(
            text,
            "{NAMED_NODES}!nvvm.annotations = !{{{}}}",
            dialect.annotations.join(", ")
        );
        for (number, node) in dialect.nodes.iter().enumerate() {
            let _ = writeln!(text, "!{number} = {node}");
        }
        Ok(text)
    }

    fn global(&mut self, global: Value) -> Result<()> {
        let initial = Value::optional(llvm!(LLVMGetInitializer(global.0)));
        // A kernel may read shared memory that it does not write, so libNVVM must not assume that the contents are
        // undefined.
        let is_unknown = llvm!(LLVMIsExternallyInitialized(global.0)) != 0
            || initial.is_some_and(Value::is_undefined);
        let _ = writeln!(
            self.text,
            "{} = {} addrspace({}) {} {} {} {}, align {}",
            symbol(global),
            if initial.is_some() {
                linkage(global)
            } else {
                "external"
            },
            global.address_space(),
            if is_unknown {
                "externally_initialized"
            } else {
                ""
            },
            if global.is_unwritten() {
                "constant"
            } else {
                "global"
            },
            type_name(llvm!(LLVMGlobalGetValueType(global.0)))?,
            initial.map_or(Ok(String::new()), constant)?,
            global.alignment().max(1),
        );
        Ok(())
    }

    fn function(&mut self, function: Value) -> Result<()> {
        let (name, ty) = (symbol(function), llvm!(LLVMGlobalGetValueType(function.0)));
        (self.locals, self.lines, self.loops) = Default::default();
        let parameters = function
            .parameters()
            .into_iter()
            .map(|it| self.parameter(function, it));
        let parameters = parameters.collect::<Result<Vec<_>>>()?.join(", ");
        let head = format!(
            "{} {name}({parameters})",
            passed_type(llvm!(LLVMGetReturnType(ty)))?
        );
        if function.is_declaration() {
            let _ = writeln!(self.text, "declare {head}");
            return Ok(());
        }
        let mut attributes = vec!["nounwind"];
        attributes.extend(
            ["convergent", "noreturn", "cold"]
                .into_iter()
                .filter(|name| function.promises(name, WHOLE_FUNCTION)),
        );
        if function.is_kernel() {
            self.annotate(function, &format!("{}* {name}", kernel_type(function)?));
        } else {
            // The passes have already inlined everything that should be.
            attributes.push("noinline");
        }
        self.scope = self.node(
            "distinct !DISubprogram(name: \"f\", file: !1, line: 1, type: !2, isDefinition: true, isOptimized: true, unit: !0)".to_owned(),
        );
        let (linkage, attributes) = (linkage(function), attributes.join(" "));
        let _ = writeln!(
            self.text,
            "define {linkage} {head} {attributes} !dbg !{} {{",
            self.scope
        );
        for block in function.blocks() {
            let label = self.local(block.0);
            let _ = writeln!(self.text, "{}:", &label[1..]);
            if block == function.entry() {
                self.receive(function)?;
            }
            self.block(block)?;
        }
        self.text += "}\n";
        Ok(())
    }

    /// A parameter's declaration. Only a kernel's parameters keep their attributes, from which libNVVM derives
    /// `ld.global.nc` and vector accesses.
    fn parameter(&mut self, function: Value, parameter: Value) -> Result<String> {
        let mut words = vec![type_name(parameter.ty())?];
        if is_record(parameter) {
            let (align, name) = (self.alignment(parameter.ty()), self.local(parameter.0));
            return Ok(format!("{}* byval align {align} {name}.at", words[0]));
        }
        let passed = passed_type(parameter.ty())?;
        if passed != words[0] {
            return Ok(format!("{passed} {}.wide", self.local(parameter.0)));
        } else if parameter.is_pointer() && !parameter.is_buffer() {
            return Err(cannot_write("a parameter that is passed as a copy"));
        } else if parameter.is_pointer() && function.is_kernel() {
            words.extend(parameter.is_exclusive().then(|| "noalias".to_owned()));
            words.extend(parameter.is_unchanging().then(|| "readonly".to_owned()));
            words.push(format!("align {}", parameter.parameter_alignment()));
        }
        words.push(self.local(parameter.0));
        Ok(words.join(" "))
    }

    /// Converts the parameters that are passed in another form, by address or widened, to their own types.
    fn receive(&mut self, function: Value) -> Result<()> {
        for parameter in function.parameters() {
            let (ty, passed) = (type_name(parameter.ty())?, passed_type(parameter.ty())?);
            let name = self.local(parameter.0);
            if is_record(parameter) {
                let align = self.alignment(parameter.ty());
                let _ = writeln!(
                    self.text,
                    "  {name} = load {ty}, {ty}* {name}.at, align {align}"
                );
            } else if passed != ty {
                let _ = writeln!(self.text, "  {name} = trunc {passed} {name}.wide to {ty}");
            }
        }
        Ok(())
    }

    fn alignment(&self, ty: Ref) -> u32 {
        llvm!(LLVMABIAlignmentOfType(self.layout, ty))
    }

    fn annotate(&mut self, kernel: Value, pointer: &str) {
        let mut pairs = vec![("kernel", "1".to_owned())];
        for (attribute, keys) in ANNOTATIONS {
            if let Some(values) = kernel.attribute_text(attribute) {
                pairs.extend(
                    keys.iter()
                        .copied()
                        .zip(values.split(',').map(str::to_owned)),
                );
            }
        }
        for (key, value) in pairs {
            let node = self.node(format!("!{{{pointer}, !\"{key}\", i32 {value}}}"));
            self.annotations.push(format!("!{node}"));
        }
    }

    fn node(&mut self, text: String) -> usize {
        self.nodes.push(text);
        self.nodes.len() - 1
    }

    fn local(&mut self, value: Ref) -> String {
        let next = self.locals.len();
        format!("%v{}", self.locals.entry(value).or_insert(next))
    }
}

/// Whether it is a kernel's parameter that is a struct or an array. libNVVM reads such a parameter byte by byte unless
/// it is passed `byval`.
fn is_record(value: Value) -> bool {
    value.is_aggregate()
        && value.parameter_index().is_some()
        && Value(llvm!(LLVMGetParamParent(value.0))).is_kernel()
}

fn kernel_type(kernel: Value) -> Result<String> {
    let ty = |it: Value| Ok(type_name(it.ty())? + if is_record(it) { "*" } else { "" });
    Ok(format!(
        "void ({})",
        list(kernel.parameters().into_iter().map(ty))?
    ))
}

/// The linkage of a symbol that is defined.
fn linkage(symbol: Value) -> &'static str {
    const EXTERNAL: i32 = 0;
    match llvm!(LLVMGetLinkage(symbol.0)) {
        EXTERNAL => "",
        _ if symbol.is_internal() => "internal",
        _ => "weak_odr",
    }
}

fn cannot_write(what: &str) -> Error {
    Error::refusal(format!(
        "libNVVM has no form of `{}`\n  = help: set WARPSMITH_BACKEND=stock",
        what.trim()
    ))
}
