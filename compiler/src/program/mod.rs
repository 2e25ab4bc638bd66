//! The linked module, taken apart so that each kernel can be hashed and compiled alone.
//!
//! A kernel's key in the cache must change whenever its code could, and should change at no other time. Two things in
//! the module change with edits that do not concern a kernel, so they are taken out first, and put back once the PTX
//! exists:
//!
//! - `sites` replaces the source line of each instruction by a number that stays the same when the code moves.
//! - `data` turns into declarations the constants that hold a panic's line, and also large tables.
//!
//! `graph` then hashes what is left, symbol by symbol, and records which symbol uses which. A [`Unit`] is one kernel
//! with everything that it reaches.

mod data;
mod graph;

use std::collections::BTreeMap;

use warpsmith_abi::Description;

use crate::collect::{self, Instance};
use crate::error::Result;
use crate::launches::Launch;
use crate::llvm::{Context, Digest, Hasher, Module, Value};
use crate::passes::{self, ENTRY};
use crate::ptx::{Import, Imported, Piece};
use crate::sites::{FunctionLines, Sites, SourceFile, SourceFiles};
use data::Data;
use graph::Graph;
use warpsmith_abi::embedding::SerBin;

/// The linked module as bitcode, with its kernels. It holds no LLVM handles, so threads can share it.
pub struct Program {
    bitcode: Vec<u8>,
    symbols: Vec<Symbol>,
    pub files: Vec<SourceFile>,
    pub units: Vec<Unit>,
    /// The symbols that the kernels may use, and that no crate which was linked defines.
    pub undefined: Vec<String>,
}

/// A function or a global, in the order of the graph's nodes.
struct Symbol {
    name: String,
    /// Its source lines. Only a function with a body has any.
    lines: FunctionLines,
    /// Its contents, if they were taken out.
    data: Option<Data>,
}

pub struct Unit {
    pub description: Description,
    /// `None` if a library ships it.
    pub launch: Option<Launch>,
    /// The name of its general entry in the PTX.
    pub entry: String,
    /// A hash of everything that its code depends on, except the compiler and the target.
    pub key: Digest,
    /// Its entry, and then every symbol that the entry and the passes' helpers reach. Two units with the same key have
    /// matching symbols in the same order.
    symbols: Vec<usize>,
}

impl Program {
    /// Takes the module apart. `files` must be new.
    pub fn new(module: &Module, instances: Vec<Instance>, mut files: SourceFiles) -> Self {
        let declared = module
            .symbols()
            .into_iter()
            .filter(|symbol| symbol.is_declaration());
        let undefined = declared.map(Value::name).collect();
        let mut taken: BTreeMap<_, _> = data::take_out(module).into_iter().collect();
        let values = [module.globals(), module.functions()].concat();
        let symbols: Vec<_> = (values.iter())
            .map(|&value| {
                let name = value.name();
                Symbol {
                    lines: files.read(value),
                    data: taken.remove(&name),
                    name,
                }
            })
            .collect();
        module.forget_lines();

        let graph = Graph::of(&module.to_text(), |node, hasher| {
            if let (Some(value), Some(symbol)) = (values.get(node), symbols.get(node)) {
                hasher.add(data::significant_name(*value, &symbol.name).as_bytes());
                symbol.lines.hash(&files.all, hasher);
            }
        });
        let functions = (0..symbols.len()).filter(|&i| values[i].is_function());
        let by_name: BTreeMap<_, _> = functions.map(|i| (&*symbols[i].name, i)).collect();
        let helpers: Vec<_> = (by_name.iter())
            .filter_map(|(name, &i)| passes::is_helper(name).then_some(i))
            .collect();
        let descriptions: Vec<_> = instances
            .iter()
            .map(|instance| &instance.description)
            .collect();
        let names = collect::entry_names(&descriptions, |name| module.symbol(name).is_some());
        let unit = |(
            Instance {
                description,
                entry: function,
                launch,
            },
            entry,
        ): (Instance, String)| {
            let mut key = Hasher::new();
            key.add(&description.serialize_bin()).add(entry.as_bytes());
            let roots = [&[by_name[&*function.name()]], &helpers[..]].concat();
            let mut reached = graph.reach(&roots, &mut key);
            // The graph also has nodes for aliases, which are after all others.
            reached.retain(|&node| node < symbols.len());
            Unit {
                symbols: reached,
                key: key.finish(),
                description,
                launch,
                entry,
            }
        };
        Self {
            units: instances.into_iter().zip(names).map(unit).collect(),
            bitcode: module.to_bitcode(),
            files: files.all,
            undefined,
            symbols,
        }
    }

    fn symbols_of<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = &'a Symbol> {
        unit.symbols.iter().map(|&i| &self.symbols[i])
    }

    /// The current source lines of the unit's sites.
    pub fn sites<'a>(&'a self, unit: &'a Unit) -> Sites<'a> {
        Sites::new(
            &self.files,
            self.symbols_of(unit).map(|symbol| &symbol.lines),
        )
    }

    /// Extracts a module with the unit's entry, renamed to [`ENTRY`], and the helpers that the passes may call. Also
    /// returns the constants that the module only declares.
    pub fn extract<'a>(
        &'a self,
        context: &'a Context,
        unit: &Unit,
    ) -> Result<(Module<'a>, Vec<Import>)> {
        let source = context.open(&self.bitcode)?;
        let mut imports = Vec::new();
        for (place, symbol) in self.symbols_of(unit).enumerate() {
            if place == 0 || passes::is_helper(&symbol.name) {
                source
                    .function(&symbol.name)
                    .into_iter()
                    .for_each(|root| root.export());
            }
            if let (Some(data), Some(global)) = (&symbol.data, source.global(&symbol.name)) {
                if data.is_private() {
                    global.rename(&format!("location{place}${}", unit.entry));
                }
                imports.push(Import {
                    symbol: global.name(),
                    value: Imported::Data(place),
                });
            }
        }
        let with_lines: Vec<_> = self
            .symbols_of(unit)
            .filter(|symbol| !symbol.lines.is_empty())
            .collect();
        let is_users: Vec<_> = with_lines
            .iter()
            .map(|symbol| symbol.lines.is_users(&self.files))
            .collect();
        let (module, scopes) = context.module_with_scopes(&is_users)?;
        module.absorb(source)?;
        let mut sites = 0;
        for (place, (symbol, scope)) in with_lines.into_iter().zip(scopes).enumerate() {
            if let Some(function) = module.function(&symbol.name) {
                function.set_scope(scope);
                symbol.lines.write(function, sites);
                if place == 0 {
                    function.rename(ENTRY);
                }
            }
            sites += symbol.lines.sites();
        }
        Ok((module, imports))
    }

    /// The PTX that defines the unit's import [`Imported::Data`]`(place)` under the name `symbol`.
    pub fn define(&self, unit: &Unit, place: usize, symbol: &str) -> Vec<Piece> {
        let data = self.symbols[unit.symbols[place]].data.as_ref();
        data.map_or(Vec::new(), |data| data.pieces(symbol))
    }
}
