//! What the Rust source calls the things that PTX only numbers or mangles.

use warpsmith_abi::SharedArray;

/// The names for a kernel's reports; see [`Kernel::with_names`](crate::Kernel::with_names).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// For each of the leading `.param`s, the name of the Rust parameter that it belongs to.
    pub parameters: Vec<String>,
    /// Its arrays in shared memory.
    pub shared: Vec<SharedArray>,
}

/// A symbol without the suffix that keeps it apart from those of the module's other kernels.
fn stem(symbol: &str) -> &str {
    symbol.split('$').next().unwrap_or(symbol)
}

/// A shared variable, in words. `names` are those of a kernel that has any.
pub(crate) fn shared(names: Option<&Names>, symbol: &str, is_dynamic: bool) -> String {
    let mut arrays = names.iter().flat_map(|names| &names.shared);
    match arrays.find(|array| array.symbol == stem(symbol)) {
        Some(SharedArray {
            variable: Some(variable),
            ..
        }) => format!("shared `{variable}`"),
        Some(SharedArray { file, line, .. }) => format!("the shared array from {file}:{line}"),
        None if is_dynamic && names.is_some() => "the dynamic shared memory".into(),
        None if is_dynamic => format!("dynamic shared `{symbol}`"),
        None => format!("shared `{symbol}`"),
    }
}

/// A variable in global or constant memory, in words.
pub(crate) fn variable(symbol: &str, is_constant: bool) -> String {
    match (rustc_demangle::try_demangle(stem(symbol)), is_constant) {
        (Ok(path), false) => format!("static `{path:#}`"),
        (Ok(path), true) => format!("constant `{path:#}`"),
        (Err(_), false) => format!("global `{symbol}`"),
        (Err(_), true) => format!("constant `{symbol}`"),
    }
}
