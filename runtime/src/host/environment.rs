//! Reads the environment variables that configure the runtime.

use std::env;
use std::prelude::rust_2024::*;

use super::error::{Error, Result};

/// The parsed value of a variable, or `None` if it is unset or empty. `expected` tells the user what `parse` accepts.
pub fn setting<T>(
    variable: &'static str,
    expected: &'static str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let value = env::var_os(variable).filter(|value| !value.is_empty());
    let value = value.map(|value| value.to_string_lossy().into_owned());
    (value.map(|value| {
        parse(&value).ok_or(Error::Setting {
            variable,
            value,
            expected,
        })
    }))
    .transpose()
}

/// A [`setting`] that is 1 or 0.
pub fn switch(variable: &'static str) -> Result<Option<bool>> {
    let parse = |value: &str| ["0", "1"].contains(&value).then(|| value == "1");
    setting(variable, "1 or 0", parse)
}
