//! Links the bitcode of every crate into one module, which holds only what the package's kernels can reach.
//!
//! This runs after every edit, so it has to be fast: it reads a dependency's function only if something needs it, and
//! it optimises nothing. Every decision that depends on a symbol's name or crate is made here, and recorded as an
//! attribute for the passes.

use std::path::PathBuf;

use warpsmith_abi::inferred::MARKER;

use crate::collect::{self, Instance};
use crate::error::Result;
use crate::generator::{FrontEnd, SUBSTITUTE_PREFIX};
use crate::halves;
use crate::launches::{self, Wanted};
use crate::llvm::{Context, Module, Value};
use crate::panics::{LEAN_PANICS, is_on_path};
use crate::passes::{MAY_FUSE, is_helper};

/// The rlibs of a build.
pub struct Crates {
    /// The package whose kernels are wanted.
    pub package: PathBuf,
    pub dependencies: Vec<PathBuf>,
    /// `libm` and the standard library, each before its dependencies. Their arithmetic relies on every rounding, so it
    /// is never fused.
    pub exact: Vec<PathBuf>,
}

/// Which kernels to compile.
pub enum Roots {
    /// Those that the package's library ships.
    Listed,
    /// Those that a program launches and that no library ships. Each of [`Crates::dependencies`] must come before its
    /// own dependencies.
    Launched(Wanted),
}

/// The bitcode of the [`Crates`]: the package's, the dependencies', and the exact libraries'.
pub struct Bitcode([Vec<Vec<u8>>; 3]);

impl Crates {
    pub fn read(&self, front: &dyn FrontEnd) -> Result<Bitcode> {
        let all = |rlibs: &[PathBuf]| {
            let mut objects = Vec::new();
            for rlib in rlibs {
                objects.extend(front.bitcode(rlib)?);
            }
            Result::Ok(objects)
        };
        let package = all(std::slice::from_ref(&self.package))?;
        Ok(Bitcode([
            package,
            all(&self.dependencies)?,
            all(&self.exact)?,
        ]))
    }
}

/// The linked module, and the package's kernels in it.
pub fn link<'a>(
    context: &'a Context,
    bitcode: &'a Bitcode,
    roots: &Roots,
    front: &dyn FrontEnd,
) -> Result<(Module<'a>, Vec<Instance>)> {
    let Bitcode([package, dependencies, exact]) = bitcode;
    let module = context.parse_text("")?;
    for object in package {
        module.absorb(context.open(object)?)?;
    }
    let mut instances = match roots {
        Roots::Listed => collect::instances(&module)?,
        Roots::Launched(_) => Vec::new(),
    };
    let own_calls = module.calls_of(MARKER);
    for object in dependencies {
        let part = context.open(object)?;
        // A dependency embeds its own kernels.
        collect::drop_records(&part);
        if let Roots::Launched(_) = roots {
            // Only functions with Rust's mangled names may be dropped. The others are looked up by name later.
            take_only_if_used(&part, |name| name.starts_with("_R"));
        }
        module.absorb(part)?;
    }
    if let Roots::Launched(wanted) = roots {
        instances = launches::instances(&module, wanted, &own_calls)?;
    }
    for function in module.functions() {
        // The inline functions of `libm` are instantiated in the crates that call them.
        if !function.is_declaration() && !function.name().contains("_4libm") {
            function.add_attribute(MAY_FUSE, "");
        }
    }
    for object in exact {
        let part = context.open(object)?;
        take_only_if_used(&part, |_| true);
        module.absorb(part)?;
    }
    substitute(&module);
    halves::substitute(&module)?;
    drop_unreachable(&module, &instances)?;
    front.raise(&module)?;
    halves::lighten_nan_tests(&module);
    for function in module.functions() {
        // With the path to the panic handler inlined, the handler can see whether a panic's message is a constant.
        if !function.is_declaration() && is_on_path(&function.name()) {
            function.inline_everywhere();
        }
        // The target is chosen later, for each kernel.
        function.remove_attribute("target-cpu");
        function.remove_attribute("target-features");
    }
    Ok((module, instances))
}

/// Lets the linker skip each function for which `may` holds, unless code that is already linked calls it.
fn take_only_if_used(part: &Module, may: impl Fn(&str) -> bool) {
    for function in part.functions() {
        if !function.is_declaration() && !function.is_internal() {
            let name = function.name();
            if may(&name) && !is_helper(&name) {
                function.merge_by_name();
            }
        }
    }
}

/// Replaces functions of other crates by the device library's substitutes: cheaper panics, and GPU instructions. This
/// is only for speed, so a function that is not found is left alone.
fn substitute(module: &Module) {
    let functions: Vec<_> = (module.functions().into_iter())
        .map(|f| (f.name(), f))
        .collect();
    let replace = |substitute: Value, is_original: &dyn Fn(&str) -> bool| {
        // An inline function has a copy in each crate that calls it.
        for (name, original) in &functions {
            if *original != substitute && original.has_type_of(substitute) && is_original(name) {
                original.replace_uses_with(substitute);
            }
        }
    };
    for (name, function) in &functions {
        if let Some(part) = name.strip_prefix(SUBSTITUTE_PREFIX) {
            replace(*function, &|symbol| symbol.contains(part));
            // The substitutes for `std` only forward to a method. Inlining them lets LLVM treat that method as if the
            // kernel had called it directly. This comes after the replacement, because the calls that the substitute
            // takes over are marked `noinline`.
            if part.starts_with("3std") {
                function.inline_everywhere();
            }
        }
    }
    for (end, lean) in LEAN_PANICS {
        if let Some(lean) = module.function(lean) {
            replace(lean, &|symbol| symbol.ends_with(end));
        }
    }
}

/// Drops what no kernel or helper reaches. Every remaining symbol is made internal, so that each kernel can later take
/// only what it needs.
fn drop_unreachable(module: &Module, instances: &[Instance]) -> Result<()> {
    collect::drop_records(module);
    let internalize_all = || {
        let defined = module
            .symbols()
            .into_iter()
            .filter(|symbol| !symbol.is_declaration());
        defined.for_each(Value::internalize);
    };
    internalize_all();
    let helpers = module
        .functions()
        .into_iter()
        .filter(|f| is_helper(&f.name()));
    let entries = instances.iter().map(|instance| instance.entry);
    entries.chain(helpers).for_each(Value::export);
    module.run_passes("globaldce", None)?;
    internalize_all();
    Ok(())
}
