//! What the rows of all the tables share.

use warpsmith::Buffer;

use crate::Result;

/// An error unless each of our results `agrees` with theirs.
pub fn check<T: warpsmith::Plain + std::fmt::Debug>(
    [ours, theirs]: [&Buffer<T>; 2],
    agrees: impl Fn(T, T) -> bool,
) -> Result {
    let pairs = ours.download()?.into_iter().zip(theirs.download()?);
    match pairs.enumerate().find(|&(_, (a, b))| !agrees(a, b)) {
        Some((i, (a, b))) => {
            Err(format!("element {i} is {a:?}, but the other library's is {b:?}").into())
        }
        None => Ok(()),
    }
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}

/// The names of the rows and tables that failed. A failure is recorded, and the later measurements still run.
#[derive(Default)]
pub struct Failures(Vec<String>);

impl Failures {
    /// Records a failure and prints it at once, since a time limit may kill the program before its summary.
    pub fn note(&mut self, name: &str, outcome: Result) {
        if let Err(error) = outcome {
            eprintln!("error: {name}: {error}");
            self.0.push(format!("`{name}`"));
        }
    }

    pub fn finish(self) -> Result {
        match self.0.is_empty() {
            true => Ok(()),
            false => Err(format!("there is no result for {}", self.0.join(", ")).into()),
        }
    }
}
