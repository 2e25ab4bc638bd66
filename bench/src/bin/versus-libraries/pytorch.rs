//! PyTorch, in a process of its own that runs `python/attention.py`.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::TempDir;

use crate::Result;

const SCRIPT: &str = include_str!("../../../python/attention.py");
const ADVICE: &str = "install `torch` with pip, or name a Python that has it in WARPSMITH_PYTHON";

pub struct PyTorch {
    child: Child,
    replies: BufReader<ChildStdout>,
    /// Tensors pass through files in here.
    folder: TempDir,
    /// PyTorch's version, and the GPU that it uses.
    pub name: String,
}

impl PyTorch {
    pub fn find() -> Result<Self> {
        Self::start(&std::env::var_os("WARPSMITH_PYTHON").unwrap_or("python3".into()))
    }

    fn start(python: &OsStr) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut child = Command::new(python)
            .args(["-c", SCRIPT])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot run `{}` ({error}); {ADVICE}", python.display()))?;
        let replies = BufReader::new(child.stdout.take().expect("it is piped"));
        let name = String::new();
        let mut pytorch = Self {
            child,
            replies,
            folder,
            name,
        };
        pytorch.name = (pytorch.reply()).map_err(|error| format!("{error}; {ADVICE}"))?;
        Ok(pytorch)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Sends a request to the script, which documents the possible requests.
    pub fn ask(&mut self, request: &str) -> Result<String> {
        let input = self.child.stdin.as_mut().expect("it is piped");
        writeln!(input, "{request}").map_err(|error| format!("Python has ended ({error})"))?;
        self.reply()
    }

    fn reply(&mut self) -> Result<String> {
        let mut line = String::new();
        match self.replies.read_line(&mut line)? {
            0 => Err(format!(
                "Python ended with {}, for the reason above",
                self.child.wait()?
            )
            .into()),
            _ => Ok(line.trim_end().to_owned()),
        }
    }
}

impl Drop for PyTorch {
    fn drop(&mut self) {
        // `wait` first closes the child's input, which ends the script.
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_python_that_is_missing_or_gives_up_is_an_error_with_advice() {
        for (python, start) in [("no-such-python", "cannot run"), ("false", "Python ended")] {
            let error = PyTorch::start(python.as_ref()).err().unwrap().to_string();
            assert!(
                error.starts_with(start) && error.ends_with(ADVICE),
                "{error}"
            );
        }
    }
}
