//! Runs an example in a folder of its own.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A new folder that holds one file.
pub fn folder_with(name: &str, contents: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    folder
}

/// `line` is the program's name and its arguments, with a space between each.
pub fn command(folder: &Path, line: &str) -> Command {
    let mut words = line.split(' ');
    // Read at run time, because the GPU bundle moves the program.
    let variable = format!("CARGO_BIN_EXE_{}", words.next().unwrap());
    let mut command = Command::new(std::env::var_os(variable).unwrap());
    command.current_dir(folder).args(words);
    command
}

pub fn run(folder: &Path, line: &str) -> Output {
    command(folder, line).output().unwrap()
}

/// The JSON of a run that must have succeeded.
pub fn report(output: Output) -> Value {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The message of a run that must have failed without a panic.
pub fn error(output: Output) -> String {
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(1 | 2)), "{stderr}");
    stderr
}

/// The names in a folder, in order.
pub fn files(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// The data that follows the line that starts with `title` in a VTK file, in `N` bytes for each number.
pub fn vtk_data<const N: usize>(path: &Path, title: &str) -> Vec<[u8; N]> {
    let file = fs::read(path).unwrap();
    let start = (file.windows(title.len())).position(|text| text == title.as_bytes());
    let mut parts = file[start.unwrap()..].splitn(2, |&byte| byte == b'\n');
    parts.nth(1).unwrap().as_chunks().0.to_vec()
}

/// The pixels of a PNG, by rows from the top.
pub fn pixels(path: &Path) -> Vec<[u8; 3]> {
    images(path).swap_remove(0)
}

/// The pixels of each frame of an animated PNG.
pub fn frames(path: &Path) -> Vec<Vec<[u8; 3]>> {
    images(path).split_off(1)
}

/// The still of a PNG, and then any frames.
fn images(path: &Path) -> Vec<Vec<[u8; 3]>> {
    let file = std::io::Cursor::new(fs::read(path).unwrap());
    let mut picture = png::Decoder::new(file).read_info().unwrap();
    let animation = picture.info().animation_control;
    let next = |_| {
        let mut bytes = vec![0; picture.output_buffer_size().unwrap()];
        picture.next_frame(&mut bytes).unwrap();
        bytes.as_chunks().0.to_vec()
    };
    (0..=animation.map_or(0, |all| all.num_frames))
        .map(next)
        .collect()
}
