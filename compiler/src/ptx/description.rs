//! The comments by which a kernel describes itself; `warpsmith_device::describe!` writes them.

use crate::error::{Error, Result};

/// What the first of them starts with.
pub const KERNEL_MARK: &str = "// warpsmith kernel ";
/// What the link step starts each condition of a specialised entry with.
pub const CONDITIONS_MARK: &str = "// warpsmith only if ";
const CLUSTER_MARK: &str = "// warpsmith cluster ";
const NUMBERS_MARK: &str = "// warpsmith registers, target, cooperative: ";
const PARAMETER_MARK: &str = "// warpsmith parameter ";

#[derive(Debug, PartialEq)]
pub struct Description {
    /// The path of the Rust function.
    pub path: String,
    /// The size of a block, if the kernel fixes it.
    pub block: Option<[u64; 3]>,
    /// The blocks of a cluster, if it runs in clusters.
    pub cluster: Option<[u64; 3]>,
    /// The most registers that a thread may use, if it says.
    pub registers: Option<u64>,
    /// The lowest compute capability that it runs on, times ten; or 0.
    pub target: u64,
    pub cooperative: bool,
    /// The size, alignment and fingerprint of each parameter, or of its elements.
    pub layouts: Vec<[u64; 3]>,
    /// What the launcher must check, if this is a kernel's specialised entry.
    pub conditions: Vec<String>,
}

impl Description {
    /// The description in the text of one function, if it has one.
    pub fn parse(function: &str) -> Result<Option<Self>> {
        let marked =
            |mark| (function.lines()).filter_map(move |line| line.trim().strip_prefix(mark));
        let Some(kernel) = marked(KERNEL_MARK).next() else {
            return Ok(None);
        };
        let (path, block) = kernel.split_once(' ').unwrap_or((kernel, ""));
        let numbers = |mark| marked(mark).next().map_or(Ok([0; 3]), three_numbers);
        let [registers, target, cooperative] = numbers(NUMBERS_MARK)?;
        Ok(Some(Self {
            conditions: marked(CONDITIONS_MARK).map(str::to_owned).collect(),
            cluster: Some(numbers(CLUSTER_MARK)?).filter(|cluster| *cluster != [0; 3]),
            registers: Some(registers).filter(|&registers| registers != 0),
            target,
            cooperative: cooperative != 0,
            path: path.to_owned(),
            block: Some(three_numbers(block)?).filter(|block| *block != [0; 3]),
            layouts: marked(PARAMETER_MARK)
                .map(three_numbers)
                .collect::<Result<_>>()?,
        }))
    }
}

fn three_numbers(text: &str) -> Result<[u64; 3]> {
    let numbers: Option<Vec<u64>> = text.split(' ').map(|word| word.parse().ok()).collect();
    (numbers.and_then(|numbers| numbers.try_into().ok()))
        .ok_or_else(|| Error::Generator(format!("`{text}` is not a kernel's description")))
}
