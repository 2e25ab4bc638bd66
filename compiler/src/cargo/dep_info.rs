//! Reads dep-info files, in which rustc and Cargo list the files and variables that a crate was built from.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{At, Result};

/// The name of each variable that a crate has read, and its value if it was set.
pub type Variables = Vec<(String, Option<String>)>;

/// The files after the colon of a rule. Only spaces are escaped in those, and rustc escapes nothing before it.
fn prerequisites(rule: &str) -> impl Iterator<Item = PathBuf> {
    let (_, files) = rule.split_once(": ").unwrap_or_default();
    let files = files.trim_end_matches('\n').replace("\\ ", "\0");
    let words = files
        .split_terminator(' ')
        .map(|word| word.replace('\0', " "));
    words.map(PathBuf::from).collect::<Vec<_>>().into_iter()
}

/// The prerequisites of the first rule in a dep-info file. A relative path starts from the folder in which the tool
/// ran.
pub fn files_read_by(dep_info: &Path) -> Result<Vec<PathBuf>> {
    let text = fs::read_to_string(dep_info).at(dep_info)?;
    Ok(prerequisites(text.lines().next().unwrap_or_default()).collect())
}

pub fn variables_read_by(dep_info: &Path) -> Result<Variables> {
    Ok(variables(&fs::read_to_string(dep_info).at(dep_info)?))
}

/// Parses the `# env-dep:` comments with which rustc ends its file.
fn variables(text: &str) -> Variables {
    let unescape = |value: &str| {
        let parts = value
            .split("\\\\")
            .map(|part| part.replace("\\n", "\n").replace("\\r", "\r"));
        Vec::from_iter(parts).join("\\")
    };
    let settings = text
        .lines()
        .filter_map(|line| line.strip_prefix("# env-dep:"));
    let variable = |setting: &str| match setting.split_once('=') {
        Some((name, value)) => (name.to_owned(), Some(unescape(value))),
        None => (setting.to_owned(), None),
    };
    settings.map(variable).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sources_and_variables() {
        let rule = "/my target/liba.rlib: /my\\ gpu/lib.rs b:.rs\n";
        assert!(prerequisites(rule).eq(["/my gpu/lib.rs", "b:.rs"].map(PathBuf::from)));
        let text = "/t/a.d: b.rs\n\nb.rs:\n\n# env-dep:TILE=a=\\n\\\\n\n# env-dep:UNSET\n";
        let expected = [
            ("TILE".into(), Some("a=\n\\n".into())),
            ("UNSET".into(), None),
        ];
        assert_eq!(variables(text), expected);
    }
}
