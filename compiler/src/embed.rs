//! Writes a bundle where `#[kernel]` and `cargo warpsmith` look for it. `warpsmith_abi::embedding` describes the files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_abi::embedding::{
    CULPRIT_FILE, DOUBTS_FILE, DeBin, Doubts, FAILURE_FILE, FOLDER_VARIABLE, GeneratedFile,
    LIST_EXTENSION, Listed, PROGRAMS_VARIABLE, SerBin, TextFile, list_file,
};
use warpsmith_abi::{Image, Target};

use crate::bundle::Bundle;
use crate::cargo::{Inputs, Package};
use crate::error::{At, Error, Result};
use crate::marker::own_folder;
use crate::naming::short_hash;
use crate::paths::canonical;

/// [`Bundle::whole`].
const MODULE_FILE: &str = "module.ptx";
/// [`Bundle::every_entry`], for tests and benchmarks to read.
const ENTRIES_FILE: &str = "entries.ptx";

/// The folder in which a package's build script left its PTX.
#[derive(Clone, Debug)]
pub struct Embedded(PathBuf);

impl Embedded {
    /// The variable, set for the package's own compilation, that names the folder.
    pub const VARIABLE: &str = FOLDER_VARIABLE;

    /// The environment variable that names the folder which holds a subfolder for each of the package's programs.
    pub const PROGRAMS_VARIABLE: &str = PROGRAMS_VARIABLE;

    /// The subfolder of `programs` for the program whose crate root is `source`. It exists once that program is linked,
    /// provided that the program has kernels which no library ships.
    pub fn folder_of(programs: &Path, source: &Path, is_test: bool) -> PathBuf {
        let source = canonical(source).unwrap_or(source.to_owned());
        let hash = short_hash((source, is_test));
        programs.join(hash)
    }

    /// Opens the folder. If the GPU build failed, this returns that build's errors.
    pub fn open(folder: PathBuf) -> Result<Self> {
        match fs::read_to_string(folder.join(FAILURE_FILE)) {
            Ok(failure) => Err(Error::Compile {
                summary: failure.lines().next().unwrap_or_default().to_owned(),
                rendered: failure.trim_end().to_owned(),
            }),
            Err(_) => Ok(Self(folder)),
        }
    }

    /// The file with all kernels as one module, for the lowest target that holds them all.
    pub fn whole(&self) -> PathBuf {
        self.0.join(MODULE_FILE)
    }

    /// The modules that a device of this architecture loads, with one or more kernels in each. For a kernel that
    /// cannot run there, it is the module of the kernel's lowest target.
    pub fn modules(&self, device: Target) -> Result<Vec<String>> {
        let chosen = self.chosen(device)?.into_iter();
        let modules = BTreeSet::from_iter(chosen.map(|(_, files)| files));
        let join = |files: &Vec<_>| {
            files
                .iter()
                .map(|file| fs::read_to_string(file).at(file))
                .collect()
        };
        modules.iter().map(join).collect()
    }

    /// The image of each kernel in [`modules`](Self::modules).
    pub fn images(&self, device: Target) -> Result<Vec<Image>> {
        let chosen = self.chosen(device)?.into_iter();
        Ok(chosen.map(|(image, _)| image).collect())
    }

    /// Each kernel's image for the device, with the files of its module.
    fn chosen(&self, device: Target) -> Result<Vec<(Image, Vec<PathBuf>)>> {
        let mut chosen = Vec::new();
        for entry in fs::read_dir(&self.0).at(&self.0)? {
            let list = entry.at(&self.0)?.path();
            if list.extension() != Some(LIST_EXTENSION.as_ref()) {
                continue;
            }
            for Listed { images, texts, .. } in decode::<Vec<Listed>>(list)? {
                let images: Vec<Image> = decode(self.0.join(images))?;
                if let Some(image) = Image::best(&images, device.version()).or(images.first()) {
                    let file = |&part: &usize| self.0.join(&texts[part].name);
                    chosen.push((image.clone(), image.parts.iter().map(file).collect()));
                }
            }
        }
        Ok(chosen)
    }
}

pub fn decode<T: DeBin>(file: PathBuf) -> Result<T> {
    let bytes = fs::read(&file).at(&file)?;
    T::deserialize_bin(&bytes)
        .map_err(std::io::Error::other)
        .at(file)
}

pub fn programs_folder(out_dir: &Path) -> PathBuf {
    own_folder(out_dir).join("programs")
}

pub fn name_programs_folder(package: &Package) {
    let folder = programs_folder(&package.out_dir);
    println!("cargo::rustc-env={PROGRAMS_VARIABLE}={}", folder.display());
}

fn write(folder: &Path, file: &str, bytes: &[u8]) -> Result<()> {
    fs::write(folder.join(file), bytes).at(folder.join(file))
}

/// Writes the kernels that a library ships.
pub fn kernels(package: &Package, bundle: &Bundle, inputs: &Inputs) -> Result<()> {
    let folder = fresh_folder(package)?;
    write_bundle(&folder, bundle)?;
    let mut doubts = Doubts {
        generated: Vec::new(),
        features: inputs.lacking_features.iter().cloned().collect(),
    };
    for (i, (host, bytes)) in inputs.generated.iter().enumerate() {
        let expected = format!("generated-{i}");
        write(&folder, &expected, bytes)?;
        doubts.generated.push(GeneratedFile {
            host: host.display().to_string(),
            expected: folder.join(expected).display().to_string(),
        });
    }
    write(&folder, DOUBTS_FILE, &doubts.serialize_bin())
}

/// Replaces the contents of `folder` by the bundle.
pub fn write_bundle(folder: &Path, bundle: &Bundle) -> Result<()> {
    remove(folder)?;
    fs::create_dir_all(folder).at(folder)?;
    let write = |file: &str, bytes: &[u8]| write(folder, file, bytes);
    write(MODULE_FILE, bundle.whole.as_bytes())?;
    write(ENTRIES_FILE, bundle.every_entry.as_bytes())?;
    let mut texts = Vec::new();
    for (i, text) in bundle.texts.iter().enumerate() {
        let name = text
            .module_for
            .map_or(format!("{i}.part"), |target| format!("{target}-{i}.ptx"));
        write(&name, text.text.as_bytes())?;
        texts.push(TextFile {
            name,
            is_shared: text.users > 1,
        });
    }
    let mut lists = BTreeMap::<_, Vec<_>>::new();
    for (i, kernel) in bundle.kernels.iter().enumerate() {
        let (description, images) = (&kernel.images[0].description, format!("{i}.images"));
        write(&images, &kernel.images.serialize_bin())?;
        lists
            .entry(list_file(description.name()))
            .or_default()
            .push(Listed {
                path: description.path.clone(),
                images,
                texts: kernel
                    .texts
                    .iter()
                    .map(|&text| texts[text].clone())
                    .collect(),
            });
    }
    (lists.iter()).try_for_each(|(file, list)| write(file, &list.serialize_bin()))
}

/// Records a mistake in the user's code, without failing the build script. Failing it would hide the errors of the
/// host's compiler, which are the ones that editors show. So `#[kernel]` fails the build instead, at the kernel with
/// the path `culprit` if there is one.
pub fn failure(
    package: &Package,
    summary: &str,
    rendered: &str,
    culprit: Option<&str>,
) -> Result<()> {
    let folder = fresh_folder(package)?;
    if let Some(culprit) = culprit {
        write(&folder, CULPRIT_FILE, culprit.as_bytes())?;
    }
    let heading = format!("`{}` does not build for the GPU", package.name);
    let file = folder.join(FAILURE_FILE);
    fs::write(&file, format!("{heading}\n\n{}\n", rendered.trim_end())).at(&file)?;
    println!("cargo::warning={heading}: {}", summary.replace('\n', " "));
    // A file that is not there counts as changed, so the next build tries again.
    println!(
        "cargo::rerun-if-changed={}",
        folder.join(MODULE_FILE).display()
    );
    Ok(())
}

/// Records that the GPU build was skipped. As after a failure, the package can be documented but not built into a
/// program.
pub fn left_out(package: &Package, why: &str) -> Result<()> {
    let file = fresh_folder(package)?.join(FAILURE_FILE);
    fs::write(&file, why).at(&file)
}

fn fresh_folder(package: &Package) -> Result<PathBuf> {
    let folder = package.out_dir.join("kernels");
    remove(&folder)?;
    fs::create_dir(&folder).at(&folder)?;
    println!(
        "cargo::rustc-env={}={}",
        Embedded::VARIABLE,
        folder.display()
    );
    Ok(folder)
}

pub fn remove(folder: &Path) -> Result<()> {
    match folder.exists() {
        true => fs::remove_dir_all(folder).at(folder),
        false => Ok(()),
    }
}
