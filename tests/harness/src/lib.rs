//! Runs a test again, with the stand-in driver in the place of `libcuda`, and shows it the driver's calls.
//!
//! Put such tests in a module named `stand_in`, which the GPU bundle skips.

mod heap;

use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

pub use heap::allocations;
use serde_json::Value;
use tempfile::tempdir;

/// The variable by which a test that is run again learns where the stand-in is, without asking Cargo.
const FOUND: &str = "STAND_IN_LIBRARY";

/// The name of the driver's library, and the variable with the folders in which the system looks for it.
pub const DRIVER: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so"
};
const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// The path of the stand-in driver's library. Only Cargo knows where it puts a dependency, so Cargo is asked.
pub fn stand_in() -> PathBuf {
    static LIBRARY: LazyLock<PathBuf> =
        LazyLock::new(|| env::var_os(FOUND).map_or_else(build_stand_in, PathBuf::from));
    LIBRARY.clone()
}

/// Asking for a test of the whole workspace gives the features of `cargo test --workspace`, so after that
/// command nothing is compiled.
fn build_stand_in() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args([
        "test",
        "--no-run",
        "--workspace",
        "--test",
        "rules",
        "--message-format=json",
    ]);
    let output = cargo.output().unwrap();
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let files = (messages.flatten())
        .filter(|message| message["target"]["name"] == "stand_in_driver")
        .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
    (files.filter_map(|file| file.as_str().map(PathBuf::from)))
        .find(|file| file.extension() == Some(env::consts::DLL_EXTENSION.as_ref()))
        .unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

/// Runs the tests that `arguments` choose, and returns all that they print.
pub fn rerun(driver: &Path, settings: &[(&str, &str)], arguments: &[&str]) -> String {
    let folder = tempdir().unwrap();
    fs::copy(driver, folder.path().join(DRIVER)).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .env(LIBRARY_PATH, folder.path())
        .env(FOUND, stand_in())
        .env_remove("WARPSMITH_DEVICE")
        .env_remove("WARPSMITH_CHECK")
        .env_remove("WARPSMITH_POOL")
        .env_remove("WARPSMITH_STOP_AT_NAN")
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

/// Runs `body` on the stand-in, with two GPUs and the pool, in a process of its own that runs only the calling test.
pub fn on_stand_in(body: impl FnOnce(&Control) -> Outcome) {
    on_stand_in_with(&[], body);
}

/// As [`on_stand_in`], with more variables set.
pub fn on_stand_in_with(more: &[(&str, &str)], body: impl FnOnce(&Control) -> Outcome) {
    if env::var_os("STAND_IN_GPUS").is_some() {
        // SAFETY: this is the stand-in, which has no initialisers.
        let library = unsafe { libloading::Library::new(DRIVER) };
        let control = Control(library.unwrap());
        body(&control).unwrap();
        return assert_eq!(control.objects(), 0, "the test leaked");
    }
    let settings = [
        ("STAND_IN_GPUS", "9.0,8.6"),
        ("WARPSMITH_DEVICE", "cuda:0"),
        ("WARPSMITH_POOL", "1"),
    ];
    rerun(
        &stand_in(),
        &[&settings, more].concat(),
        &["--exact", std::thread::current().name().unwrap()],
    );
}

/// The result of a test's body.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The stand-in's own exports.
pub struct Control(libloading::Library);

impl Control {
    fn export<F: Copy>(&self, name: &str) -> F {
        // SAFETY: each caller gives the type that the stand-in declares.
        *unsafe { self.0.get(name) }.unwrap()
    }

    /// The calls to the driver since this was last called, one on each line.
    pub fn take_log(&self) -> String {
        let log = self.export::<extern "C" fn() -> *const c_char>("stand_in_take_log")();
        // SAFETY: the stand-in never frees the string.
        unsafe { CStr::from_ptr(log) }
            .to_string_lossy()
            .into_owned()
    }

    /// The calls that `work` makes, but for those that set the thread's context and its mode of capture.
    pub fn calls(&self, work: impl FnOnce() -> warpsmith::Result<()>) -> Vec<String> {
        self.take_log();
        work().unwrap();
        let log = self.take_log();
        log.lines()
            .filter(|line| {
                !["", "cuCtxSetCurrent", "cuThreadExchangeStreamCaptureMode"].contains(line)
            })
            .map(str::to_owned)
            .collect()
    }

    /// Lets the next `calls` calls to the driver succeed, and then fails one with `code`.
    pub fn fail_after(&self, calls: usize, code: u32) {
        self.export::<extern "C" fn(usize, u32)>("stand_in_fail_after")(calls, code);
    }

    /// While this is on, a wait for an event blocks, as if the GPU were busy.
    pub fn stall(&self, on: bool) {
        self.export::<extern "C" fn(bool)>("stand_in_stall")(on);
    }

    /// From now on only launches take time: the microseconds that `cost` gives for an entry and its block's threads.
    pub fn set_clock(&self, cost: extern "C" fn(*const c_char, u32) -> u32) {
        self.export::<extern "C" fn(extern "C" fn(*const c_char, u32) -> u32)>(
            "stand_in_set_clock",
        )(cost);
    }

    /// The allocations, streams, events, modules and graphs that exist.
    pub fn objects(&self) -> usize {
        self.export::<extern "C" fn() -> usize>("stand_in_objects")()
    }

    /// The contexts that are retained.
    pub fn contexts(&self) -> usize {
        self.export::<extern "C" fn() -> usize>("stand_in_contexts")()
    }
}
