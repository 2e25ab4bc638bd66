//! Finds the packages that a test can depend on, so that the GPU build leaves out the rest of the workspace.
//!
//! Cargo cannot build one package's unit tests with the features of a whole workspace. It has to be asked for every
//! member's tests, and so for every library. The lockfile lists each package's dependencies for all targets and
//! features, so a package that it does not lead to is certainly not needed.

use toml::{Table, Value};

/// The names of `package` and of all that it depends on in `lockfile`. The versions of a package count as one.
pub fn packages(lockfile: &Table, package: &str) -> Option<Vec<String>> {
    let entries = lockfile.get("package")?.as_array()?;
    let (mut found, mut pending) = (Vec::new(), vec![package]);
    while let Some(name) = pending.pop() {
        if found.iter().any(|known| known == name) {
            continue;
        }
        found.push(name.to_owned());
        let is_named = |entry: &&Value| entry.get("name").and_then(Value::as_str) == Some(name);
        let versions = entries.iter().filter(is_named);
        let lists = versions.filter_map(|entry| entry.get("dependencies")?.as_array());
        // A dependency's name may be followed by its version and its source.
        pending.extend((lists.flatten()).filter_map(|each| each.as_str()?.split(' ').next()));
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    #[test]
    fn dependencies_are_followed_through_every_version_and_cycle() {
        let lockfile = toml::toml! {
            package = [
                { name = "app", dependencies = ["twice 1.0.0 (registry+file:///a)"] },
                { name = "twice", dependencies = ["app"] },
                { name = "twice", dependencies = ["leaf"] },
                { name = "leaf" },
                { name = "sibling", dependencies = ["app"] },
            ]
        };
        let found = super::packages(&lockfile, "app").unwrap();
        assert_eq!(found, ["app", "twice", "leaf"]);
    }
}
