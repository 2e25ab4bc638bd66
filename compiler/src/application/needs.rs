//! Finds the packages that a test can depend on, so that the GPU build leaves out the rest of the workspace.
//!
//! Cargo cannot build one package's unit tests with the features of a whole workspace. It has to be asked for every
//! member's tests, and so for every library. The lockfile lists each package's dependencies for all targets and
//! features, so a package that it does not lead to is certainly not needed.

use serde_json::Value as Json;
use toml::{Table, Value};

/// The names of `package` and of all that its tests can depend on. The versions of a package count as one. `members`
/// are the workspace's packages, as `cargo metadata` describes them.
pub fn packages(lockfile: &Table, members: &[Json], package: &str) -> Option<Vec<String>> {
    let entries = lockfile.get("package")?.as_array()?;
    let (mut found, mut pending) = (Vec::new(), vec![package]);
    while let Some(name) = pending.pop() {
        if found.iter().any(|known| known == name) {
            continue;
        }
        found.push(name.to_owned());
        for entry in entries.iter().filter(|it| text(it, "name") == Some(name)) {
            let member = members.iter().find(|member| {
                member["name"] == name
                    && member["version"].as_str() == text(entry, "version")
                    && entry.get("source").is_none()
            });
            let listed = entry.get("dependencies").and_then(Value::as_array);
            // A dependency's name may be followed by its version and its source.
            let names =
                (listed.into_iter().flatten()).filter_map(|each| each.as_str()?.split(' ').next());
            pending.extend(names.filter(|dependency| {
                member.is_none_or(|member| links(member, dependency, name == package))
            }));
        }
    }
    Some(found)
}

fn text<'a>(entry: &'a Value, key: &str) -> Option<&'a str> {
    entry.get(key)?.as_str()
}

/// Whether the member's own code can use `dependency`. The lockfile does not tell that from a build script's use.
fn links(member: &Json, dependency: &str, is_tested: bool) -> bool {
    let mut declared = member["dependencies"].as_array().into_iter().flatten();
    declared.any(|each| {
        each["name"] == dependency && (each["kind"].is_null() || is_tested && each["kind"] == "dev")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn every_version_is_followed_but_no_dependency_of_a_build_script() {
        let lockfile = toml::toml! {
            package = [
                { name = "app", dependencies = ["twice 1.0.0 (registry+file:///a)", "tool", "base"] },
                { name = "base", dependencies = ["tester"] },
                { name = "twice", dependencies = ["app"] },
                { name = "twice", dependencies = ["leaf"] },
                { name = "sibling", dependencies = ["app"] },
            ]
        };
        let members = [
            json!({ "name": "app", "dependencies": [
                { "name": "twice", "kind": "dev" }, { "name": "tool", "kind": "build" }, { "name": "base" },
            ] }),
            json!({ "name": "base", "dependencies": [{ "name": "tester", "kind": "dev" }] }),
        ];
        let found = super::packages(&lockfile, &members, "app").unwrap();
        assert_eq!(found, ["app", "base", "twice", "leaf"]);
    }
}
