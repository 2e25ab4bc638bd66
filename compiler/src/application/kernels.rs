//! Takes the GPU build of a program through the pipeline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use warpsmith_abi::Target;
use warpsmith_abi::inferred::Identity;

use super::conditions::refuse_choices;
use super::host::Host;
use super::linker::Settings;
use super::sysroot::Sysroot;
use super::unit::Unit;
use super::{build, captures, features};
use crate::bundle::Bundle;
use crate::cargo::asked_about;
use crate::error::Result;
use crate::generator::{DEFAULT_TARGETS, Generator};
use crate::launches::Wanted;
use crate::link::{Crates, Roots};
use crate::pipeline::{Source, for_each_build};
use crate::program::Program;
use crate::sites::PackageFolder;
use crate::sysroot::SOURCE_PREFIX;

/// The crates whose lines are of no interest to the user.
const LIBRARIES: [&str; 2] = ["warpsmith", "warpsmith_device"];

pub struct Compiled {
    pub bundle: Bundle,
    /// Which instance the kernel at each path is.
    pub identities: BTreeMap<String, Identity>,
    /// The source files of the crates that can be edited.
    pub sources: BTreeSet<PathBuf>,
}

pub fn compile(
    settings: &Settings,
    host: &Host,
    generator: &Generator,
    wanted: &Wanted,
) -> Result<Compiled> {
    let (mut identities, mut sources) = (BTreeMap::new(), BTreeSet::new());
    let cache = &settings.target_dir();
    let build = |target: Target| {
        let sysroot = Sysroot::provide(&generator.toolchain, target, host.is_offline())?;
        let mut built = build::run(settings, host, &sysroot)?;
        let (source, program) = link(generator, &mut built.units, &sysroot, wanted)?;
        let units = &built.units;
        let used = used_units(units, &program);
        if used.len() > 1 {
            features::compare(&used, &host.tree(&settings.manifest())?)?;
        }
        let used = sources_of(used)?;
        refuse_choices(&used)?;
        let launches = Vec::from_iter(program.units.iter().filter_map(|unit| unit.launch.as_ref()));
        let own = sources_of(units.iter().filter(|unit| unit.is_users()))?;
        captures::compare(&launches, host, &units[0], &own, &built.folder)?;
        sources.extend(sources_of(units.iter().filter(|unit| unit.is_local))?);
        identities.extend(program.units.iter().filter_map(|unit| {
            Some((
                unit.description.path.clone(),
                unit.launch.as_ref()?.identity.clone(),
            ))
        }));
        Ok((source, program, asked_about(&used, &DEFAULT_TARGETS)))
    };
    let bundle = for_each_build(generator, &settings.targets, cache, build)?;
    Ok(Compiled {
        bundle,
        identities,
        sources,
    })
}

/// Links the crates that have code. While the kernels use undefined symbols, it has rustc generate code for the crates
/// that may define them, and links again.
fn link(
    generator: &Generator,
    units: &mut [Unit],
    sysroot: &Sysroot,
    wanted: &Wanted,
) -> Result<(Source, Program)> {
    loop {
        let code = |is_exact: bool| {
            let chosen = units[1..].iter().filter(|unit| unit.has_code);
            let chosen = chosen.filter(move |unit| (unit.name == "libm") == is_exact);
            chosen.map(|unit| PathBuf::from(&unit.code))
        };
        let crates = Crates {
            package: units[0].code.clone().into(),
            dependencies: code(false).collect(),
            exact: code(true).chain(sysroot.rlibs()?).collect(),
        };
        let libraries = units.iter().filter(|unit| LIBRARIES.contains(&&*unit.name));
        let libraries = libraries.map(|unit| &*unit.folder).chain([SOURCE_PREFIX]);
        let packages = units.iter().map(|unit| PackageFolder {
            path: PathBuf::from(&unit.folder),
            may_have_kernels: unit.launches,
        });
        let source = Source {
            bitcode: crates.read(&*generator.front)?,
            roots: Roots::Launched(wanted.clone()),
            libraries: libraries.map(PathBuf::from).collect(),
            packages: packages.collect(),
        };
        let program = generator.link(&source)?;
        // A mangled symbol contains its crate's name, preceded by the name's length. A `no_mangle` symbol does not, so
        // it is looked for in the user's own crates.
        let is_plain = |symbol: &String| {
            !["_R", "llvm.", "warpsmith_", "vprintf"]
                .iter()
                .any(|start| symbol.starts_with(start))
        };
        let is_needed = |unit: &&mut Unit| {
            let part = format!("_{}{}", unit.name.len(), unit.name);
            let may_define =
                |symbol: &String| symbol.contains(&part) || unit.is_users() && is_plain(symbol);
            !unit.has_code && program.undefined.iter().any(may_define)
        };
        let needed: Vec<_> = units.iter_mut().filter(is_needed).collect();
        if needed.is_empty() {
            return Ok((source, program));
        }
        needed.into_iter().try_for_each(Unit::generate)?;
    }
}

/// The crates that may have contributed to the kernels. A function that returns a constant leaves no source line in a
/// kernel, so the user's own crates and libraries of kernels always count.
fn used_units<'a>(units: &'a [Unit], program: &Program) -> Vec<&'a Unit> {
    let has_lines =
        |unit: &Unit| (program.files.iter()).any(|file| file.path.starts_with(&unit.folder));
    let is_used =
        |unit: &&Unit| !unit.is_ours() && (unit.is_local || unit.launches || has_lines(unit));
    units.iter().filter(is_used).collect()
}

fn sources_of<'a>(units: impl IntoIterator<Item = &'a Unit>) -> Result<Vec<PathBuf>> {
    let each = units.into_iter().map(Unit::sources);
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}
