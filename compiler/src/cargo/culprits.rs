//! Finds the kernel that made a generic constant fail, as in `const { assert!(N > 0) }`.
//!
//! rustc evaluates such a constant while it collects the functions to instantiate. Its error names the function that
//! holds the constant, but not the kernel that led there. So the crate is compiled once more, with a deliberately
//! failing constant before and after each kernel's entry. The collection is depth first, so a kernel's real errors
//! appear between its two markers. If they ever do not, the errors are shown unchanged, with no kernel named.

use serde_json::Value;
use warpsmith_abi::embedding::{TRACE_END, TRACE_START};

use super::messages::{Messages, text};
use crate::error::{Error, Result};

/// rustc's code for a constant that could not be evaluated.
const FAILED_CONSTANT: &str = "E0080";

/// The extra flag for the second compilation. With MIR inlining on, rustc would evaluate constants before the
/// collection, and so out of order.
pub const TRACE_FLAG: &str = "-Zinline-mir=no";

/// The error of a build that gave these `messages`, if it can be blamed on a kernel. `repeat` takes a package's id and
/// its crate's name, and must run the build again with that name in `TRACE_VARIABLE` and with [`TRACE_FLAG`].
pub fn blame(
    messages: &Messages,
    repeat: impl FnOnce(&str, &str) -> Result<Messages>,
) -> Result<Option<Error>> {
    let mut errors = messages.errors.iter();
    let failed = errors.find(|error| error["code"]["code"] == FAILED_CONSTANT);
    let Some((failed, error)) = failed.zip(messages.compile_error()) else {
        return Ok(None);
    };
    let traced = repeat(
        text(&failed["package"]),
        &text(&failed["crate"]).replace('-', "_"),
    )?;

    let (mut current, mut culprits) = (None, Vec::new());
    for error in &traced.errors {
        let message = text(&error["message"]);
        if let Some((_, kernel)) = message.split_once(TRACE_START) {
            current = Some((kernel, place(error)));
        } else if message.contains(TRACE_END) {
            current = None;
        } else if error["code"]["code"] == FAILED_CONSTANT {
            culprits.extend(current.take());
        }
    }
    let headings = culprits.iter().map(|(kernel, place)| {
        format!("{place}: a constant that the kernel `{kernel}` uses cannot be evaluated")
    });
    let headings = Vec::from_iter(headings);
    Ok(culprits.first().map(|(kernel, _)| {
        let rendered = headings.iter().map(|heading| format!("error: {heading}\n"));
        let error = Error::Compile {
            summary: format!("{}: {}", headings[0], text(&failed["message"])),
            rendered: format!("{}\n{error}", String::from_iter(rendered)),
        };
        error.in_kernel(kernel)
    }))
}

/// The `file:line` that an error points at, outside any macro.
fn place(error: &Value) -> String {
    let mut spans = error["spans"].as_array().into_iter().flatten();
    let primary = spans.find(|span| span["is_primary"] == true);
    let calls = std::iter::successors(primary, |span| span["expansion"].get("span"));
    let span = calls.last().unwrap_or(&Value::Null);
    format!("{}:{}", text(&span["file_name"]), span["line_start"])
}
