//! Runs a test again, with the stand-in driver in the place of `libcuda`, and shows it the driver's calls.
//!
//! Put such tests in a module named `stand_in`, which the GPU bundle skips.

mod heap;

use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub use heap::allocations;
use tempfile::tempdir;

/// The stand-in's library, which Cargo builds beside the test binaries.
pub fn stand_in() -> PathBuf {
    env::current_exe()
        .unwrap()
        .with_file_name("libstand_in_driver.so")
}

/// Runs the tests that `arguments` choose, and returns all that they print.
pub fn rerun(driver: &Path, settings: &[(&str, &str)], arguments: &[&str]) -> String {
    let folder = tempdir().unwrap();
    fs::copy(driver, folder.path().join("libcuda.so")).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .env("LD_LIBRARY_PATH", folder.path())
        .env_remove("WARPSMITH_DEVICE")
        .env_remove("WARPSMITH_CHECK")
        .env_remove("WARPSMITH_SEED");
    let output = command
        .envs(settings.iter().copied())
        .args(arguments)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && !text.contains(" 0 passed"),
        "{text}"
    );
    text
}

/// Runs `body` on the stand-in, with two GPUs, in a process of its own that runs only the calling test.
pub fn on_stand_in(body: impl FnOnce(&Control) -> Outcome) {
    if env::var_os("STAND_IN_GPUS").is_some() {
        // SAFETY: this is the stand-in, which has no initialisers.
        let library = unsafe { libloading::Library::new("libcuda.so") };
        return body(&Control(library.unwrap())).unwrap();
    }
    let settings = [("STAND_IN_GPUS", "9.0,8.6"), ("WARPSMITH_DEVICE", "cuda:0")];
    rerun(
        &stand_in(),
        &settings,
        &["--exact", std::thread::current().name().unwrap()],
    );
}

/// What a test returns.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The stand-in's own exports.
pub struct Control(libloading::Library);

impl Control {
    fn export<F: Copy>(&self, name: &str) -> F {
        // SAFETY: each caller gives the type that the stand-in declares.
        *unsafe { self.0.get(name) }.unwrap()
    }

    /// The calls since the last time, a line for each.
    pub fn take_log(&self) -> String {
        let log = self.export::<extern "C" fn() -> *const c_char>("stand_in_take_log")();
        // SAFETY: the stand-in never frees the string.
        unsafe { CStr::from_ptr(log) }
            .to_string_lossy()
            .into_owned()
    }

    /// The calls that `work` makes, but for those that set the context.
    pub fn calls(&self, work: impl FnOnce() -> warpsmith::Result<()>) -> Vec<String> {
        self.take_log();
        work().unwrap();
        let log = self.take_log();
        log.lines()
            .filter(|line| !["", "cuCtxSetCurrent"].contains(line))
            .map(str::to_owned)
            .collect()
    }

    /// Lets `calls` succeed, and then fails one with `code`.
    pub fn fail_after(&self, calls: usize, code: u32) {
        self.export::<extern "C" fn(usize, u32)>("stand_in_fail_after")(calls, code);
    }

    /// The contexts that are retained.
    pub fn contexts(&self) -> usize {
        self.export::<extern "C" fn() -> usize>("stand_in_contexts")()
    }
}
