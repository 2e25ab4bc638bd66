//! Collects a package's compiled kernels into one table: for each kernel, its images and the text of their PTX modules.
//!
//! Each kernel has its own module, so that a launch makes the driver compile only that kernel. Kernels that use the
//! same writable `static` share a module, because there must be only one copy of the `static`. A kernel gets an extra
//! image only for a target at which its module's code changes. No large text is stored twice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use warpsmith_abi::{Image, Target};

use crate::error::{Error, Result};
use crate::ptx::module::{Module, check_constants};
use crate::ptx::{Code, Files, Piece, Role};

/// A variable whose PTX is at least this long, and which several modules use, is stored once and joined to each module
/// at load time.
const SHARED_TEXT_BYTES: usize = 4096;

pub struct Bundle {
    /// In the order of their paths.
    pub kernels: Vec<Kernel>,
    pub texts: Vec<Text>,
    /// All kernels as one module, with their general entries alone, for the lowest target that holds them all.
    pub whole: String,
    /// The same with the faster entries too.
    pub every_entry: String,
}

#[derive(Default)]
pub struct Kernel {
    /// The kernel's images, from the lowest target up.
    pub images: Vec<Image>,
    /// Maps the numbers of the images' parts to indices in [`Bundle::texts`].
    pub texts: Vec<usize>,
}

pub struct Text {
    pub text: Arc<str>,
    /// The module's target, if this text is a whole module and not a part of one.
    pub module_for: Option<Target>,
    /// How many kernels use it.
    pub users: usize,
}

/// One kernel's code, from the lowest target up. A version is kept only if it differs from the one that its target
/// would otherwise run.
struct Versions(Vec<Code>);

impl Versions {
    /// If two codes have the same target, the later one wins, since it comes from the rustc run whose `cfg` is closer
    /// to that target.
    fn new(codes: Vec<Code>) -> Self {
        let by_target: BTreeMap<_, _> = codes.into_iter().map(|code| (code.target, code)).collect();
        let mut kept = Self(Vec::new());
        for code in by_target.into_values() {
            if !kept
                .at(code.target)
                .is_some_and(|earlier| earlier.is_same_as(&code))
            {
                kept.0.push(code);
            }
        }
        kept
    }

    fn at(&self, target: Target) -> Option<&Code> {
        self.0.iter().rfind(|code| code.target.is_within(target))
    }

    fn lowest(&self) -> &Code {
        &self.0[0]
    }
}

impl Bundle {
    /// `codes` holds every kernel's code for every target.
    pub fn new(codes: Vec<Code>, files: &Files) -> Result<Self> {
        refuse_unwritten_statics(&codes)?;
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for code in codes {
            by_path
                .entry(code.description.path.clone())
                .or_default()
                .push(code);
        }
        let kernels: Vec<_> = by_path.into_values().map(Versions::new).collect();

        // Each module, with its target and with the index and the code of each of its kernels.
        let mut modules = Vec::new();
        for group in groups(&kernels) {
            refuse_mixed_targets(group.iter().map(|&i| kernels[i].lowest()))?;
            let targets = group
                .iter()
                .flat_map(|&i| &kernels[i].0)
                .map(|code| code.target);
            for target in targets.collect::<BTreeSet<_>>() {
                let members = group
                    .iter()
                    .filter_map(|&i| Some((i, kernels[i].at(target)?)));
                let (indices, codes): (Vec<_>, Vec<_>) = members.unzip();
                let module = Module::new(&codes, target, files);
                check_constants(&codes[0].description, codes.len() > 1, &module.pieces)?;
                modules.push((module, target, indices, codes));
            }
        }

        let mut texts = Texts::new(modules.iter().map(|(module, ..)| module));
        let mut bundled: Vec<_> = kernels.iter().map(|_| Kernel::default()).collect();
        for (module, target, indices, codes) in &modules {
            let parts = texts.add(module, *target);
            let statics = codes
                .iter()
                .flat_map(|code| &code.statics)
                .map(|each| each.symbol.clone());
            let statics: BTreeSet<_> = statics.collect();
            for (&i, code) in indices.iter().zip(codes) {
                let parts = parts
                    .iter()
                    .map(|&part| bundled[i].number(part, &mut texts.all))
                    .collect();
                bundled[i].images.push(Image {
                    target: *target,
                    description: code.description.clone(),
                    entry: code.entry.clone(),
                    faster: code.faster.clone(),
                    statics: statics.iter().cloned().collect(),
                    constants: code.constants.clone(),
                    shared: code.shared.clone(),
                    parts,
                });
            }
        }

        let lowest: Vec<_> = kernels.iter().map(Versions::lowest).collect();
        let target = lowest
            .iter()
            .map(|code| code.target)
            .fold(Target::LOWEST, Ord::max);
        let whole = Module::new(&lowest, target, files);
        Ok(Self {
            kernels: bundled,
            texts: texts.all,
            whole: whole.text(|role| role != Role::Faster),
            every_entry: whole.text(|_| true),
        })
    }
}

impl Kernel {
    /// This kernel's own number for one of the bundle's texts. The first use assigns it.
    fn number(&mut self, text: usize, texts: &mut [Text]) -> usize {
        self.texts
            .iter()
            .position(|&known| known == text)
            .unwrap_or_else(|| {
                texts[text].users += 1;
                self.texts.push(text);
                self.texts.len() - 1
            })
    }
}

/// The texts of a bundle, while they are gathered.
struct Texts<'a> {
    all: Vec<Text>,
    /// For each large variable: how many modules hold it, and its place in `all` once it has one.
    large: BTreeMap<(&'a str, &'a str), (usize, Option<usize>)>,
}

impl<'a> Texts<'a> {
    fn new(modules: impl Iterator<Item = &'a Module<'a>>) -> Self {
        let mut large = BTreeMap::<_, (usize, _)>::new();
        for key in modules
            .flat_map(|module| &module.pieces)
            .filter_map(|piece| Self::key(piece))
        {
            large.entry(key).or_default().0 += 1;
        }
        Self {
            all: Vec::new(),
            large,
        }
    }

    fn key(piece: &'a Piece) -> Option<(&'a str, &'a str)> {
        (piece.role == Role::Variable && piece.text.len() >= SHARED_TEXT_BYTES)
            .then_some((&piece.name, &piece.text))
    }

    /// Stores a module's text, and returns the indices of its parts.
    fn add(&mut self, module: &Module<'a>, target: Target) -> Vec<usize> {
        let mut push = |text: Arc<str>, module_for| {
            self.all.push(Text {
                text,
                module_for,
                users: 0,
            });
            self.all.len() - 1
        };
        let (mut parts, mut own) = (Vec::new(), module.head.clone());
        for piece in &module.pieces {
            match Self::key(piece).and_then(|key| self.large.get_mut(&key)) {
                Some((2.., place)) => {
                    parts.extend(
                        (!own.is_empty()).then(|| push(std::mem::take(&mut own).into(), None)),
                    );
                    parts.push(*place.get_or_insert_with(|| push(piece.text.clone(), None)));
                }
                _ => own += &piece.text,
            }
        }
        parts.push(push(
            (own + &module.tail).into(),
            parts.is_empty().then_some(target),
        ));
        parts
    }
}

/// Groups the kernels into modules, by the statics that they share. Returns their indices.
fn groups(kernels: &[Versions]) -> Vec<Vec<usize>> {
    let (mut alone, mut sharing) = (Vec::new(), Vec::<(Vec<usize>, BTreeSet<&str>)>::new());
    for (i, kernel) in kernels.iter().enumerate() {
        let statics = kernel.0.iter().flat_map(|code| &code.statics);
        let own: BTreeSet<_> = statics.map(|each| &*each.symbol).collect();
        if own.is_empty() {
            alone.push(vec![i]);
            continue;
        }
        let (mut members, mut statics) = (vec![i], own.clone());
        for (others, mut theirs) in sharing.extract_if(.., |(_, theirs)| !theirs.is_disjoint(&own))
        {
            members.extend(others);
            statics.append(&mut theirs);
        }
        members.sort();
        sharing.push((members, statics));
    }
    alone.extend(sharing.into_iter().map(|(members, _)| members));
    alone
}

fn refuse_mixed_targets<'a>(mut kernels: impl Iterator<Item = &'a Code>) -> Result<()> {
    let lowest = |code: &Code| code.description.options.lowest_target();
    let Some(first) = kernels.next() else {
        return Ok(());
    };
    match kernels.find(|other| lowest(other) != lowest(first)) {
        None => Ok(()),
        Some(other) => Err(Error::refusal(format!(
            "the kernels `{}` and `{}` use the same writable static, so they must have the same `target`",
            first.description.path, other.description.path
        ))),
    }
}

/// Refuses a mutable static that no kernel writes. Such a static can only be meant for the host to set. But the GPU has
/// its own copy, so the kernels would keep seeing the initial value.
fn refuse_unwritten_statics(codes: &[Code]) -> Result<()> {
    let statics = || codes.iter().flat_map(|code| &code.statics);
    let written: BTreeSet<_> = statics()
        .filter(|each| each.is_written)
        .map(|each| &each.symbol)
        .collect();
    let Some(unwritten) = statics().find(|each| !written.contains(&each.symbol)) else {
        return Ok(());
    };
    Err(Error::refusal(format!(
        "kernels read the static `{:#}`, but none writes it\n  \
         = note: the GPU has its own copy, so they would never see what the host stores in it\n  \
         = help: pass the value as a parameter; if it never changes, make it a `const` or a plain `static`",
        rustc_demangle::demangle(&unwritten.symbol)
    )))
}
