//! The `cg` program, and the files that it reads.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use super::distance;
use crate::program::{error, files, report, run};

/// The x that the program writes.
fn solution(folder: &Path, flags: &str) -> Vec<f64> {
    let summary = report(run(folder, &format!("cg --output x.mtx --json {flags}")));
    assert!(
        summary["residual"].as_f64() <= summary["tolerance"].as_f64(),
        "{summary}"
    );
    assert!(summary["gflops"].as_f64().unwrap() > 0.0, "{summary}");
    let text = fs::read_to_string(folder.join("x.mtx")).unwrap();
    let start = format!(
        "%%MatrixMarket matrix array real general\n{} 1\n",
        summary["rows"]
    );
    let numbers = text.strip_prefix(&start).unwrap().lines();
    numbers.map(|line| line.parse().unwrap()).collect()
}

/// A file from its banner's last words, with `;` between its lines.
fn market(text: &str) -> String {
    format!("%%MatrixMarket matrix {}\n", text.replace(';', "\n"))
}

#[test]
fn poissons_equation_holds_at_every_point() {
    let u = solution(tempdir().unwrap().path(), "--size 9");
    let at = |[x, y, z]: [usize; 3]| match [x, y, z].iter().all(|n| (1..=9).contains(n)) {
        true => u[(z - 1) * 81 + (y - 1) * 9 + x - 1],
        false => 0.0,
    };
    let laplacian = |i: usize| {
        let [x, y, z] = [i % 9 + 1, i / 9 % 9 + 1, i / 81 + 1];
        let around = [
            [x - 1, y, z],
            [x + 1, y, z],
            [x, y - 1, z],
            [x, y + 1, z],
            [x, y, z - 1],
            [x, y, z + 1],
        ];
        6.0 * at([x, y, z]) - around.map(at).iter().sum::<f64>()
    };
    assert!(distance(&(0..729).map(laplacian).collect::<Vec<_>>(), &[1.0; 729]) <= 1e-8);
}

#[test]
fn every_form_of_one_matrix_gives_its_solution() {
    let folder = tempdir().unwrap();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    // 4 on the diagonal and 1 beside it, times [1, -4, 0].
    write("b.mtx", market("array real general;3 1;0;-15;-4"));
    write(
        "sparse-b.mtx",
        market("coordinate integer general;1 3 3;1 3 -4;1 2 -7;1 2 -8"),
    );
    let symmetric = "coordinate real symmetric;3 3 5;1 1 4;2 1 1;2 2 4;3 2 1;3 3 4";
    for (text, flags) in [
        (market(symmetric), "b.mtx"),
        (market(symmetric), "sparse-b.mtx"),
        (
            format!(
                "\u{feff}{}",
                market(symmetric).to_uppercase().replace('\n', "\r\n")
            ),
            "b.mtx",
        ),
        (
            market("coordinate integer symmetric;3 3 5;3 3 4;1 2 1;2 2 4;2 3 1;1 1 4"),
            "b.mtx",
        ),
        (
            market("coordinate real general;3 3 8;1 1 4;1 2 1;2 1 1;2 2 4;2 3 1;3 2 1;3 3 4;3 1 0"),
            "b.mtx",
        ),
        (
            market("coordinate real symmetric;3 3 7;1 1 5;2 1 .5;2 2 4;3 2 1;3 3 4;1 1 -1;2 1 +.5"),
            "b.mtx",
        ),
        (
            market(
                "coordinate real symmetric;% 9 9 9;;  3\t3  5 ;1 1 0.4D+01;%;2 1 1e0 % one;2 2 4.;;3 2 1;3 3 4;",
            ),
            "b.mtx",
        ),
        (
            market("coordinate pattern symmetric;3 3 5;1 1;2 1;2 2;3 2;3 3"),
            "b.mtx --shift 3",
        ),
        (
            market("coordinate pattern general;3 3 4;2 1;1 2;3 2;2 3"),
            "b.mtx --shift 4",
        ),
        (market("array real general;3 3;4;1;0;1;4;1;0;1;4"), "b.mtx"),
        (market("array integer symmetric;3 3;4;1;0;4;1;4"), "b.mtx"),
    ] {
        write("a.mtx", text.clone());
        let x = solution(folder.path(), &format!("--input a.mtx --rhs {flags}"));
        assert!(distance(&x, &[1.0, -4.0, 0.0]) < 1e-12, "{text}{x:?}");
    }
}

#[test]
fn what_cannot_be_solved_is_named_and_changes_no_file() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("x.mtx"), "old").unwrap();
    let general = |text: &str| market(&format!("coordinate real general;{text}"));
    let symmetric = |text: &str| market(&format!("coordinate real symmetric;{text}"));
    let fine = symmetric("2 2 3;1 1 2;2 1 1;2 2 3");
    for (text, flags, expected) in [
        (String::new(), "", "a.mtx: the file is empty"),
        (
            "2 2 1\n1 1 1\n".into(),
            "",
            "line 1: a Matrix Market file starts with",
        ),
        (
            market("coordinate complex hermitian;1 1 1;1 1 1 0"),
            "",
            "line 1: the matrix is complex",
        ),
        (
            market("coordinate real skew-symmetric;2 2 1;2 1 1"),
            "",
            "line 1: the matrix is skew",
        ),
        (general("% only this"), "", "ends before the size"),
        (
            general("2 2"),
            "",
            "line 2: this must be three whole numbers",
        ),
        (general("0 0 0"), "", "line 2: the matrix is 0 x 0"),
        (
            general("9999999999 9999999999 1;1 1 1"),
            "",
            "from 1 to 134217728",
        ),
        (
            general("2 3 1;1 1 1"),
            "",
            "2 x 3, but conjugate gradients need a square one",
        ),
        (
            general("2 2 99999999999;1 1 1"),
            "",
            "promises 99999999999 entries, but the file ends after 1",
        ),
        (
            general("2 2 1;1 1 1;2 2 1"),
            "",
            "line 4: this entry is one more than the 1",
        ),
        (
            general("2 2 1;0 1 1"),
            "",
            "line 3: the row is \"0\", but it must be from 1 to 2",
        ),
        (general("2 2 1;1 3 1"), "", "line 3: the column is \"3\""),
        (
            general("1 1 1;1 1 1,5"),
            "",
            "line 3: \"1,5\" is not a finite number",
        ),
        (
            general("1 1 1;1 1 nan"),
            "",
            "line 3: \"nan\" is not a finite number",
        ),
        (
            general("1 1 2;1 1 1e308;1 1 1e308"),
            "",
            "line 3: A(1, 1) = inf is not",
        ),
        (
            general("1 1 1;1 1"),
            "",
            "line 3: an entry must be a row, a column and a value",
        ),
        (
            market("coordinate pattern general;1 1 1;1 1 7"),
            "",
            "line 3: an entry of a `pattern`",
        ),
        (
            general("2 2 3;1 1 2;2 2 2;2 1 1"),
            "",
            "line 5: A(2, 1) = 1.0 and its mirror image is 0.0",
        ),
        (
            general("2 2 2;1 1 2;2 2 -1"),
            "",
            "line 4: A(2, 2) = -1.0, but",
        ),
        (
            general("99999999 99999999 1;1 1 2"),
            "",
            "a.mtx: A(2, 2) = 0.0, but",
        ),
        (
            symmetric("2 2 4;1 1 2;2 1 1;1 2 1;2 2 2"),
            "",
            "line 4: line 5 has the mirror image",
        ),
        (
            symmetric("2 2 3;1 1 1;2 1 -3;2 2 2"),
            "",
            "not positive definite: iteration 1",
        ),
        (
            symmetric("2 2 3;1 1 1;2 1 -1;2 2 1"),
            "",
            "not positive definite",
        ),
        (
            fine.clone(),
            " --max-iterations 1",
            "no convergence: after 1 iterations",
        ),
        (
            fine.clone(),
            " --rhs a.mtx",
            "the right-hand side must be 2 x 1",
        ),
        (fine, " --rhs x.mtx", "would overwrite x.mtx"),
    ] {
        fs::write(folder.path().join("a.mtx"), &text).unwrap();
        let message = error(run(
            folder.path(),
            &format!("cg --input a.mtx --output x.mtx{flags}"),
        ));
        assert!(message.contains(expected), "{text}{message}");
    }
    assert_eq!(files(folder.path()), ["a.mtx", "x.mtx"]);
    assert_eq!(fs::read(folder.path().join("x.mtx")).unwrap(), b"old");
}
