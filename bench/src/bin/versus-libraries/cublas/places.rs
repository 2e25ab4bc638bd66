//! Where cuBLAS may be. Many machines have it only inside the Python packages that PyTorch brings along.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The library's file names, newest first. The Python packages have only the names with a version.
const NAMES: [&str; 2] = ["libcublas.so.13", "libcublas.so.12"];
const IN_TOOLKIT: [&str; 3] = ["lib64", "lib", "targets/x86_64-linux/lib"];
/// The library folders of the Python packages `nvidia-cublas` and `nvidia-cublas-cu12`.
const IN_PACKAGES: [&str; 2] = ["nvidia/cu13/lib", "nvidia/cublas/lib"];

/// The libraries to try, in order: only the file or folder in `WARPSMITH_CUBLAS` if that is set, and otherwise
/// the loader's, that of nvcc's toolkit, and those of Python.
pub fn candidates() -> Vec<PathBuf> {
    if let Some(named) = env::var_os("WARPSMITH_CUBLAS").filter(|path| !path.is_empty()) {
        return match PathBuf::from(named) {
            folder if folder.is_dir() => NAMES.map(|name| folder.join(name)).into(),
            file => vec![file],
        };
    }
    let toolkit = Vec::from_iter(warpsmith_bench::toolkit::root());
    let mut paths = Vec::from(NAMES.map(PathBuf::from));
    paths.extend(within(&toolkit, &IN_TOOLKIT));
    paths.extend(within(&python_folders(), &IN_PACKAGES));
    paths
}

/// The `libcublasLt` that was built with the library at `path`, if it lies beside it.
pub fn companion(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?.strip_prefix("libcublas.")?;
    let companion = path.with_file_name(format!("libcublasLt.{name}"));
    (path.components().count() > 1 && companion.is_file()).then_some(companion)
}

/// The libraries that exist in any of the `folders` of any of the `roots`, each once.
fn within(roots: &[PathBuf], folders: &[&str]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for root in roots {
        let folders = folders.iter().map(|folder| root.join(folder));
        for folder in folders.filter_map(|folder| folder.canonicalize().ok()) {
            for path in NAMES.map(|name| folder.join(name)) {
                if path.is_file() && !found.contains(&path) {
                    found.push(path);
                }
            }
        }
    }
    found
}

/// Asks Python where it looks for packages, since only Python knows about its virtual environment.
fn python_folders() -> Vec<PathBuf> {
    let script = "import sys; print(*filter(None, sys.path), sep='\\n')";
    let mut folders = Vec::new();
    for python in ["python3", "python"] {
        if let Ok(output) = Command::new(python).args(["-c", script]).output() {
            let lines = String::from_utf8_lossy(&output.stdout);
            folders.extend(lines.lines().map(PathBuf::from));
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn both_layouts_of_the_python_packages_are_found_with_their_companions() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let files = [
            "nvidia/cu13/lib/libcublas.so.13",
            "nvidia/cublas/lib/libcublas.so.12",
            "nvidia/cu13/lib/libcublasLt.so.13",
            "nvidia/cublas/lib/libcublasLt.so.12",
        ]
        .map(|file| root.join(file));
        for file in &files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let found = within(&[root.join("absent"), root.clone(), root], &IN_PACKAGES);
        assert_eq!(found, files[..2]);
        let companions = found.iter().filter_map(|path| companion(path));
        assert_eq!(Vec::from_iter(companions), files[2..]);
        assert_eq!(companion(Path::new(NAMES[0])), None);
    }
}
