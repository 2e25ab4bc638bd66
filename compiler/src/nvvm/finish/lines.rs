//! Makes each `.loc` of libNVVM's PTX name the user's line, as those of the stock generator do.
//!
//! libNVVM describes inlined code frame by frame: `.loc 2 7 1, function_name $f, inlined_at 1 30 5`
//! follows a `.loc` for `1 30 5`. The function names fill a section that every module would carry.

use std::collections::{HashMap, HashSet};
use std::path::Path;

/// `libraries` are the source folders whose lines are of no interest to the user.
pub fn attribute_to_users(ptx: &str, libraries: &[&Path]) -> String {
    let library_files = library_files(ptx, libraries);
    // What was last shown for each place, which is a file's number, a line and a column.
    let mut shown = HashMap::new();
    let mut pending = None;
    let mut last = None;
    let mut in_names = false;
    let mut result = String::with_capacity(ptx.len());
    for line in ptx.lines() {
        let statement = line.trim();
        if in_names || statement.starts_with(".section") && statement.ends_with(".debug_str") {
            in_names = statement != "}";
        } else if let Some(location) = statement.strip_prefix(".loc\t") {
            let place = location.split(',').next().unwrap_or(location);
            let is_library = place
                .split(' ')
                .next()
                .is_some_and(|file| library_files.contains(file));
            let caller = location.split_once("inlined_at ").filter(|_| is_library);
            let users = caller.map_or(place, |(_, at)| shown.get(at).copied().unwrap_or(at));
            shown.insert(place, users);
            pending = Some(users);
        } else {
            result.extend(
                pending
                    .take()
                    .filter(|place| last.replace(*place) != Some(place))
                    .into_iter()
                    .flat_map(|place| ["\t.loc\t", place, "\n"]),
            );
            result.extend([line, "\n"]);
            // Each function starts afresh.
            last = last.filter(|_| line != "}");
        }
    }
    result
}

/// The numbers of the files that lie in `libraries`.
fn library_files<'a>(ptx: &'a str, libraries: &[&Path]) -> HashSet<&'a str> {
    (ptx.lines()
        .filter_map(|line| line.trim().strip_prefix(".file")?.split_once('"')))
    .filter(|(_, path)| {
        libraries
            .iter()
            .any(|root| Path::new(path).starts_with(root))
    })
    .map(|(number, _)| number.trim())
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn library_frames_give_way_to_the_innermost_of_the_user() {
        let ptx = "\
\t.loc\t1 30 5
\t.loc\t1 8 2, function_name $L__info_string0, inlined_at 1 30 5
\t.loc\t2 70 1, function_name $L__info_string1, inlined_at 1 8 2
\t.loc\t2 90 1, function_name $L__info_string2, inlined_at 2 70 1
\tld.global.u32 \t%r1, [%rd1];
\t.loc\t2 70 1, function_name $L__info_string1, inlined_at 1 31 5
\t.local .b8 depot[8];
\t.file\t1 \"/home/src/lib.rs\"
\t.file\t2 \"/rustc/library/core/src/ptr.rs\"
\t.section\t.debug_str
\t{
$L__info_string0:
.b8 95,0
\t}
";
        let expected = "\
\t.loc\t1 8 2
\tld.global.u32 \t%r1, [%rd1];
\t.loc\t1 31 5
\t.local .b8 depot[8];
\t.file\t1 \"/home/src/lib.rs\"
\t.file\t2 \"/rustc/library/core/src/ptr.rs\"
";
        assert_eq!(
            attribute_to_users(ptx, &[Path::new("/rustc/library")]),
            expected
        );
    }
}
