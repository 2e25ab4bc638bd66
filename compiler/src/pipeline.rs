//! Turns the bitcode of a build into the PTX of each kernel, in the same way for every code generator.
//!
//! `link` joins the crates, and `program` gives each kernel a key. A kernel whose key is not in the `cache` goes
//! through the `passes`, on a worker thread and in its own LLVM context.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, thread};

use warpsmith_abi::Target;

use crate::bundle::Bundle;
use crate::cache::{Cache, LIMIT_BYTES};
use crate::cargo::{Artifact, Package};
use crate::chains;
use crate::error::{At, Error, Result};
use crate::generator::{DEFAULT_TARGETS, Generator, targets_of_kernel};
use crate::link::{Bitcode, Crates, Roots, link};
use crate::llvm::{Context, Hasher, Module, Value};
use crate::passes::{self, Job};
use crate::program::{Program, Unit};
use crate::ptx::{Code, Files, Imported, Object, Piece};
use crate::sites::{PackageFolder, SourceFiles};
use crate::sysroot::{self, SOURCE_PREFIX};
use crate::toolchain::Toolchain;

/// The stack of a worker thread. LLVM recurses as deep as a kernel's expressions go, and rustc gives it only 8 MiB.
const STACK_BYTES: usize = 64 << 20;

/// What one run of rustc over the crates gave.
pub struct Source {
    pub bitcode: Bitcode,
    pub roots: Roots,
    /// The source folders whose lines are of no interest to the user.
    pub libraries: Vec<PathBuf>,
    pub packages: Vec<PackageFolder>,
}

/// Compiles the kernels for the default targets and those that the user has `added`, with the cache in `target_dir`.
///
/// `build` runs rustc for a target, links the result, and says which targets the source mentions. rustc's output
/// depends on the target only through `cfg(target_feature)`. So one run also serves the higher targets, up to the next
/// one that was added or is mentioned.
pub fn for_each_build(
    generator: &Generator,
    added: &[Target],
    target_dir: &Path,
    mut build: impl FnMut(Target) -> Result<(Source, Program, Vec<Target>)>,
) -> Result<Bundle> {
    let first = build(Target::LOWEST)?;
    let apart = [added, &first.2].concat();
    let all = BTreeSet::from_iter(added.iter().copied().chain(DEFAULT_TARGETS));
    let (mut first, mut codes, mut files) = (Some(first), Vec::new(), Files::default());
    let cache = Cache::open(target_dir.join("kernels"))?;
    for targets in Vec::from_iter(all).chunk_by(|_, next| !apart.contains(next)) {
        let (source, program, _) = first.take().map_or_else(|| build(targets[0]), Ok)?;
        codes.extend(generator.compile(&source, &program, targets, &cache, &mut files)?);
    }
    Bundle::new(codes, &files)
}

impl Generator {
    /// The source of the kernels that the package's library ships.
    pub fn library(&self, package: &Package, built: &[Artifact], target: Target) -> Result<Source> {
        let device = built
            .iter()
            .filter(|each| each.crate_name == "warpsmith_device");
        let libraries = device.map(Artifact::folder).chain([SOURCE_PREFIX.as_ref()]);
        let packages = built.iter().map(|each| PackageFolder {
            path: each.folder().to_owned(),
            may_have_kernels: each.folder() == package.folder || each.depends_on_warpsmith(),
        });
        let (mut own, mut dependencies, mut exact) = (None, Vec::new(), Vec::new());
        // Cargo reports artifacts in the order in which they finished, and the keys must not depend on that.
        let mut built: Vec<_> = built.iter().collect();
        built.sort_by_key(|artifact| &artifact.package);
        for artifact in built {
            let rlib = artifact.file.clone();
            match artifact.crate_name.as_str() {
                _ if artifact.folder() == package.folder => own = Some(rlib),
                "libm" => exact.push(rlib),
                _ => dependencies.push(rlib),
            }
        }
        exact.extend(sysroot::rlibs(&self.front.sysroot(target)?));
        let crates = Crates {
            package: own
                .ok_or_else(|| Error::Generator("Cargo did not report the package".to_owned()))?,
            dependencies,
            exact,
        };
        Ok(Source {
            bitcode: crates.read(&*self.front)?,
            roots: Roots::Listed,
            libraries: libraries.map(Path::to_owned).collect(),
            packages: packages.collect(),
        })
    }

    pub fn link(&self, source: &Source) -> Result<Program> {
        let context = Context::new();
        let (module, instances) = link(&context, &source.bitcode, &source.roots, &*self.front)?;
        let files = SourceFiles::new(&source.libraries, &source.packages);
        Ok(Program::new(&module, instances, files))
    }

    /// The error that `explain` makes from a kernel's entry. A `Program` no longer has source lines, so this links the
    /// crates again.
    fn refusal(
        &self,
        source: &Source,
        unit: &Unit,
        explain: impl Fn(&Module, Value) -> Error,
    ) -> Error {
        let context = Context::new();
        let linked = link(&context, &source.bitcode, &source.roots, &*self.front);
        linked.map_or_else(
            |error| error,
            |(module, instances)| {
                let own = instances
                    .iter()
                    .find(|each| each.description == unit.description);
                explain(&module, own.expect("linking is repeatable").entry)
            },
        )
    }

    /// The file name in the cache of a kernel's code for one target. It starts with the crate and the kernel, for
    /// people to read.
    fn cache_name(&self, unit: &Unit, target: Target) -> String {
        let Toolchain {
            version, commit, ..
        } = &self.toolchain;
        let mut key = Hasher::new();
        key.add(&unit.key)
            .add(format!("{} {version} {commit}", env!("SOURCE_HASH")).as_bytes())
            .add(&self.llvm.version)
            .add(self.llvm.file.as_os_str().as_encoded_bytes())
            .add(self.back.identity().as_bytes());
        let library = unit.description.path.split("::").next().unwrap_or_default();
        format!(
            "{library:.40}.{:.100}.{target}.{}",
            unit.entry,
            key.finish_as_name()
        )
    }

    /// The kernel's code for each of `targets` at which that code may differ, from the cache or newly compiled.
    fn objects(
        &self,
        cache: &Cache,
        program: &Program,
        unit: &Unit,
        targets: &[Target],
    ) -> Result<Vec<(Target, Object)>> {
        let mut objects = Vec::<(Target, Object)>::new();
        for target in targets_of_kernel(unit.description.options.lowest_target(), targets) {
            if objects
                .last()
                .is_some_and(|(_, object)| object.serves(target))
            {
                continue;
            }
            // If rustc also ran for a lower target and produced the same IR, that target's code may serve this one.
            let candidates = Target::ALL
                .iter()
                .rev()
                .filter(|lower| lower.is_within(target));
            let mut cached =
                candidates.filter_map(|&lower| cache.get::<Object>(&self.cache_name(unit, lower)));
            let object = match cached.find(|object| object.serves(target)) {
                Some(object) => object,
                None => {
                    let object = self.object(program, unit, target)?;
                    cache.put(&self.cache_name(unit, target), &object)?;
                    object
                }
            };
            objects.push((target, object));
        }
        Ok(objects)
    }

    /// Compiles the kernels of a build, for each of `targets` where their code differs.
    fn compile(
        &self,
        source: &Source,
        program: &Program,
        targets: &[Target],
        cache: &Cache,
        files: &mut Files,
    ) -> Result<Vec<Code>> {
        let numbers: Vec<_> = program
            .files
            .iter()
            .map(|file| files.number(&file.path))
            .collect();
        let libraries = &source.libraries;
        let codes = in_parallel(&program.units, |unit| {
            let objects = self
                .objects(cache, program, unit, targets)
                .map_err(|error| match error {
                    Error::Undefined(symbols) => self.refusal(source, unit, |module, entry| {
                        chains::undefined(module, entry, &symbols, libraries)
                    }),
                    Error::Compile { summary, rendered } if let Some(launch) = &unit.launch => {
                        let rendered = format!(
                            "{rendered}  = note: it is launched at {}\n",
                            launch.identity.places[0]
                        );
                        Error::Compile { summary, rendered }
                    }
                    other => other,
                })
                .map_err(|error| error.in_kernel(&unit.description.path))?;
            let codes = objects.into_iter();
            let codes = Vec::from_iter(
                codes.map(|(target, object)| resolve(program, unit, target, object, &numbers)),
            );
            // Only shipped kernels may use a mutable static. In a program, the host's code could use it too, and would
            // see another copy.
            match codes.iter().flat_map(|code| &code.statics).next() {
                Some(used) if unit.launch.is_some() => {
                    Err(self.refusal(source, unit, |module, entry| {
                        chains::changing(module, entry, &used.symbol, libraries)
                    }))
                }
                _ => Ok(codes),
            }
        });
        cache.trim(LIMIT_BYTES)?;
        Ok(codes?.into_iter().flatten().collect())
    }

    fn object(&self, program: &Program, unit: &Unit, target: Target) -> Result<Object> {
        let context = Context::new();
        let (module, imports) = program.extract(&context, unit)?;
        let job = Job {
            description: &unit.description,
            entry: &unit.entry,
            target,
            sites: &program.sites(unit),
        };
        passes::run(&module, &job, imports, &*self.back).map_err(|error| match error {
            Error::Generator(what) => {
                Error::Generator(format!("in the kernel `{}`: {what}", unit.description.path))
            }
            other => other,
        })
    }
}

/// Fills in what the cache's key leaves out: the current source lines, and the constants that were taken out of the IR.
/// `numbers` gives the `.file` number of each of the program's files.
fn resolve(
    program: &Program,
    unit: &Unit,
    target: Target,
    object: Object,
    numbers: &[u32],
) -> Code {
    let sites = program.sites(unit);
    let place = |site| {
        sites
            .place(site)
            .map(|place| (numbers[place.file], place.line))
    };
    let define = |symbol: &str, value| match value {
        Imported::Data(place) => program.define(unit, place, symbol),
        Imported::Line(site) => {
            let line = sites.place(site).map_or(0, |place| place.line);
            vec![Piece::constant(symbol, 4, None, &line.to_le_bytes())]
        }
    };
    object.resolve(
        unit.description.clone(),
        &unit.entry,
        target,
        &sites,
        place,
        define,
    )
}

/// Runs `work` on each item, and returns the results in order, or the first item's error. It uses as many threads as
/// Cargo has jobs, or else as the machine has cores.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    let jobs = jobs.or(thread::available_parallelism().ok());
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else {
                return results;
            };
            if results.push_mut((index, work(item))).1.is_err() {
                next.store(items.len(), Relaxed);
            }
        }
    };
    let mut results = thread::scope(|scope| {
        let start = |_| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, worker)
        };
        let threads = (0..jobs.map_or(1, NonZero::get).min(items.len())).map(start);
        let threads = threads
            .collect::<std::io::Result<Vec<_>>>()
            .at("a thread")?;
        let results = threads.into_iter().map(|thread| thread.join());
        Result::Ok(
            results
                .flat_map(|results| {
                    results.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect::<Vec<_>>(),
        )
    })?;
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
