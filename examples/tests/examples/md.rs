//! The `md` program, as a user runs it.

use std::fs;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::program::{error, files, folder_with, frames, pixels, report, run};

/// They are 1.5 apart, across a face of the box.
const DIMER: &str = "2\ncell: 6 7 8\nAr 0.5 1 1\nKr 5 1 1\n";

fn md(folder: &TempDir, arguments: &str) -> Value {
    report(run(folder.path(), &format!("md --json {arguments}")))
}

fn lennard_jones(epsilon: f64, sigma: f64) -> f64 {
    4.0 * epsilon * ((sigma / 1.5).powi(12) - (sigma / 1.5).powi(6))
}

#[track_caller]
fn assert_near(report: &Value, key: &str, expected: f64, tolerance: f64) {
    let found = report[key].as_f64().unwrap();
    assert!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "{key} is not {expected}: {report}"
    );
}

#[test]
fn the_melt_is_that_of_lammps_at_step_100() {
    let folder = tempdir().unwrap();
    let report = md(&folder, "--melt 20 --steps 100");
    assert_near(&report, "temperature", 0.7574531, 1e-6);
    assert_near(&report, "potential_energy", -5.7585055 * 32000.0, 1e-6);
    assert_near(&report, "pressure", 0.20726105, 1e-6);
    assert_eq!(report["listed_pairs"], 1_202_833);
    assert_eq!(files(folder.path()), [""; 0]);
}

#[test]
fn the_smallest_melt_starts_as_the_largest_does_in_single_precision_too() {
    let report = md(&tempdir().unwrap(), "--melt 3 --steps 0 --single");
    assert_eq!(report["precision"], "f32");
    assert_near(&report, "temperature", 1.44, 1e-6);
    assert_near(&report, "potential_energy", -6.7733681 * 108.0, 1e-6);
}

#[test]
fn the_default_run_draws_and_writes_what_reads_back() {
    let folder = tempdir().unwrap();
    let first = md(&folder, "--steps 3 --frames 1");
    assert!(first["atom_steps_per_second"].as_f64().unwrap() > 0.0);
    assert_eq!(files(folder.path()), ["md.png", "md.xyz"]);
    let pixels = pixels(&folder.path().join("md.png"));
    for [more, less] in [[0, 2], [2, 0]] {
        let tinted = pixels
            .iter()
            .filter(|pixel| pixel[more].saturating_sub(pixel[less]) > 40);
        assert!(tinted.count() > 30_000);
    }
    let again = md(&folder, "--input md.xyz --steps 0 --pair Kr,Ar,0.2,1");
    for key in ["potential_energy", "kinetic_energy", "virial"] {
        assert_near(&again, key, first[key].as_f64().unwrap(), 1e-12);
    }
}

#[test]
fn files_as_people_save_them_read_alike() {
    for input in [
        DIMER,
        "\u{feff}\r\n 2 \r\n    CELL: 6.0\t7.0  8.0 90 90 90 at 300 K\r\n\r\nAr\t.5\t1\t1 # first\r\nKr +5.0D+00 1 1 0.3\r\n\r\n",
        "2\rcell:6, 7, 8\r18 0.5 1 1\r36 \u{2212}1 8 -7",
        "2\nenergy=-1 lattice = \"6 0 0 0 7 0 0 0 8\" pbc=\"T T T\"\nAr 0.5 1 1\nKr 5 1 1\n",
        "2\nProperties=id:I:1:pos:R:3:forces:R:3:species:S:1 Lattice=[[6, 0, 0], [0, 7, 0], [0, 0, 8]]\n1 0.5 1 1 9 9 9 Ar\n2 5 1 1 9 9 9 Kr\n",
    ] {
        let report = md(
            &folder_with("in.xyz", input),
            "--input in.xyz --cutoff 3 --steps 0",
        );
        assert_near(&report, "potential_energy", lennard_jones(1.0, 1.0), 1e-12);
        assert_near(
            &report,
            "virial",
            48.0 / 1.5f64.powi(12) - 24.0 / 1.5f64.powi(6),
            1e-12,
        );
        assert_eq!(report["temperature"], 0.0);
    }
}

#[test]
fn species_masses_charges_and_bonds_come_from_the_user() {
    let columns = "Properties=species:S:1:pos:R:3:masses:R:1:momenta:R:3:initial_charges:R:1";
    let folder = folder_with(
        "in.xyz",
        format!("2\ncell: 6 7 8 {columns}\nNa 0.5 1 1 2 0 4 0 1\nCl 5 1 1 4 0 -4 0 -3\n"),
    );
    for (pairs, expected) in [
        ("--pair Cl,Cl,4,1.4", lennard_jones(2.0, 1.2)),
        (
            "--pair Na,Cl,3,0.9 --pair Cl,Cl,4,1.4",
            lennard_jones(3.0, 0.9),
        ),
    ] {
        let report = md(&folder, &format!("--input in.xyz --steps 0 {pairs}"));
        assert_near(&report, "potential_energy", expected - 2.0, 1e-12);
        assert_near(&report, "temperature", 4.0, 1e-12);
    }

    fs::write(
        folder.path().join("bonds.csv"),
        "Length;First;Second;Stiffness\n1,25;2;1;64\n",
    )
    .unwrap();
    let flags = "--bonds bonds.csv --steps 5 --frames 3 --trajectory all.xyz --picture all.png --output end.xyz";
    let report = md(&folder, &format!("--input in.xyz {flags}"));
    assert_near(&report, "initial_energy", 6.0 + 2.0, 1e-12);
    assert_near(&report, "energy", 8.0, 1e-4);
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("all.xyz").contains("\nNa 0.5 1.0 1.0 0.0 2.0 0.0 2.0 1.0\n"));
    assert!(read("all.xyz").ends_with(&read("end.xyz")));
    assert_eq!(read("all.xyz").matches("Lattice").count(), 3);
    assert_eq!(frames(&folder.path().join("all.png")).len(), 3);
}

#[test]
fn the_picture_is_the_same_in_any_unit_of_length() {
    let picture = |unit: f64| {
        let folder = folder_with(
            "in.xyz",
            format!("1\ncell: {0} {0} {0}\nAr 0 0 0\n", 4.0 * unit),
        );
        let lengths = format!("--cutoff {unit} --pair Ar,Ar,1,{unit}");
        md(
            &folder,
            &format!("--input in.xyz --steps 0 --picture one.png {lengths}"),
        );
        pixels(&folder.path().join("one.png"))
    };
    assert!(picture(4.0) == picture(1.0 / 1024.0));
}

#[test]
fn bad_input_is_explained_and_no_file_is_touched() {
    let with = |from: &str, to: &str| DIMER.replace(from, to);
    for (input, flags, expected) in [
        (String::new(), "", "in.xyz: the file is empty"),
        (
            with("2\n", ""),
            "",
            "line 1: an XYZ file starts with the number",
        ),
        (
            with("2\n", "99999999999\n"),
            "",
            "counts 99999999999 atoms, but the file ends after 2",
        ),
        (
            with("2\n", "1\n"),
            "",
            "line 4: there is more after the 1 atoms",
        ),
        (DIMER.repeat(2), "", "line 5: a second frame"),
        (with("cell: 6 7 8", ""), "", "there is no box"),
        (with("6 7 8", "6 7"), "", "line 2: `cell:` has 2 numbers"),
        (with("6 7 8", "6 -7 8"), "", "line 2: the sides of the box"),
        (
            with("6 7 8", "6 7 8 90 90 120"),
            "",
            "line 2: the box is tilted",
        ),
        (
            with("cell: 6 7 8", "Lattice=\"6 0 0 1 7 0 0 0 8\""),
            "",
            "line 2: the box is tilted",
        ),
        (
            with(" 8", " 8 pbc=\"T T F\""),
            "",
            "line 2: `pbc` is `T T F`",
        ),
        (
            with(" 8", " 8 Properties=species:S:1:pos:R"),
            "",
            "line 2: `pos:R` in `Properties`",
        ),
        (
            with(" 8", " 8 Properties=pos:R:3:momenta:R:3"),
            "",
            "no `masses`",
        ),
        (
            with(" 8", " 8 Properties=pos:R:3:vx:R:1:vy:R:1:vz:R:1"),
            "",
            "line 2: `vx` in `Properties` would not be read; write `velo:R:3`",
        ),
        (
            with(" 8", " 8 Properties=pos:R:3:q:R:1"),
            "",
            "write `charge:R:1`",
        ),
        (with("0.5", "0,5"), "", "line 3: `0,5` is not a number"),
        (
            with("Kr 5", "Kr nan"),
            "",
            "line 4: `nan` is not a finite number",
        ),
        (with("Kr 5", "Kr"), "", "line 4: there are 3 columns"),
        (with("Kr 5", "2 1 5"), "", "line 4: it is not clear"),
        (with("Kr 5", "Kr 5 1 1 0"), "", "line 4: it is not clear"),
        (
            with("Kr 5", "Kr 6.5"),
            "",
            "line 4: in the periodic box, this atom is where that of line 3 is",
        ),
        (with("Kr 5", "Kr 0.9"), "", "blew up at step 1;"),
        (
            DIMER.into(),
            " --cutoff 3.1",
            "more than half the box's side of 6",
        ),
        (DIMER.into(), " --pair Ar,Xe,1,1", "`Xe`, but no atom"),
        (
            DIMER.into(),
            " --pair Ar,1,1",
            "two species and two numbers",
        ),
        (DIMER.into(), " --melt 4", "cannot be used with"),
        (
            DIMER.into(),
            " --trajectory in.xyz",
            "would overwrite in.xyz",
        ),
        (
            DIMER.into(),
            " --bonds bonds.csv",
            "bonds.csv: line 2: there is no atom 0",
        ),
    ] {
        let folder = folder_with("in.xyz", &input);
        let path = |name| folder.path().join(name);
        fs::write(
            path("bonds.csv"),
            "first,second,stiffness,length\n0,1,1,1\n",
        )
        .unwrap();
        fs::write(path("out.xyz"), "precious").unwrap();
        let message = error(run(
            folder.path(),
            &format!("md --input in.xyz --output out.xyz{flags}"),
        ));
        assert!(message.contains(expected), "{message}");
        assert_eq!(files(folder.path()), ["bonds.csv", "in.xyz", "out.xyz"]);
        assert_eq!(fs::read(path("out.xyz")).unwrap(), b"precious");
    }
}
