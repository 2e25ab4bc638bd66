//! The `rigid-pile` program, as a user runs it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Output;

use tempfile::tempdir;
use warpsmith_kernels::glam::DVec3;

use crate::program::{self, error, files, report, vtk_data};

/// A ball that slides, and a crate on a table.
const SCENE: &str = "name,shape,x,y,z,radius,sx,sy,sz,vx,mass,fixed
ball,sphere,0,5,0.5,0.5,,,,0.7,,
table,box,0,0,0.5,,3,2,1,,,yes
crate,box,0,0,1.25,,1,1,0.5,,200,no
";

fn pile(folder: &Path, arguments: &str) -> Output {
    program::run(folder, &format!("rigid-pile {arguments}"))
}

/// The numbers of a column.
fn column(path: &Path, name: &str) -> Vec<f64> {
    let rows = csv::Reader::from_path(path).unwrap().into_deserialize();
    rows.map(|row: csv::Result<HashMap<String, String>>| row.unwrap()[name].parse().unwrap())
        .collect()
}

#[test]
fn a_heap_lands_in_its_bin_and_is_drawn() {
    let folder = tempdir().unwrap();
    let arguments = "--bodies 16 --time 2 --dt 0.02 --frames 3 --width 64 --output end.csv --json";
    let report = report(pile(folder.path(), arguments));
    let number = |key: &str| report[key].as_f64().unwrap();
    assert_eq!((number("steps"), number("time")), (100.0, 2.0));
    assert!(
        number("energy") < 0.4 * number("initial_energy"),
        "{report}"
    );
    assert!(
        number("contact_points") >= 16.0 && number("deepest_overlap") < 0.05,
        "{report}"
    );
    assert!(number("body_steps_per_second") > 0.0, "{report}");
    assert_eq!(
        files(folder.path()),
        ["end.csv", "rigid-pile.png", "rigid-pile.vtk"]
    );
    for (name, range) in [("x", -1.9..1.9), ("y", -1.9..1.9), ("z", 0.24..3.0)] {
        let numbers = column(&folder.path().join("end.csv"), name);
        assert!(
            numbers.iter().all(|number| range.contains(number)),
            "{numbers:?}"
        );
    }

    let file = std::io::Cursor::new(fs::read(folder.path().join("rigid-pile.png")).unwrap());
    let mut picture = png::Decoder::new(file).read_info().unwrap();
    assert_eq!(picture.info().animation_control.unwrap().num_frames, 3);
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    picture.next_frame(&mut pixels).unwrap();
    // The spheres are warm, and the boxes cool.
    for (more, less) in [(0, 2), (2, 0)] {
        let tinted = pixels
            .chunks(3)
            .filter(|pixel| pixel[more] > pixel[less].saturating_add(50));
        assert!((20..1000).contains(&tinted.count()));
    }
}

#[test]
fn a_scene_keeps_its_columns_and_can_be_continued() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    // As a German spreadsheet saves it.
    let text = SCENE
        .replace(',', ";")
        .replace('.', ",")
        .replace('\n', "\r\n\r\n");
    fs::write(
        path("in.csv"),
        format!("\u{feff}{}", text.replace("shape", "Shape")),
    )
    .unwrap();
    report(pile(
        folder.path(),
        "--input in.csv --output a.csv --time 0.2 --json",
    ));
    assert_eq!(files(folder.path()), ["a.csv", "in.csv"]);
    let text = fs::read_to_string(path("a.csv")).unwrap();
    let header =
        "name,Shape,x,y,z,radius,sx,sy,sz,vx,mass,fixed,vy,vz,wx,wy,wz,qw,qx,qy,qz\nball,sphere,";
    assert!(text.starts_with(header), "{text}");

    report(pile(
        folder.path(),
        "--input a.csv --output a.csv --time 0.2 --json",
    ));
    for (name, expected) in [
        ("vx", [0.5, 0.0, 0.0]),
        ("wy", [1.0, 0.0, 0.0]),
        ("z", [0.5, 0.5, 1.25]),
    ] {
        for (number, expected) in column(&path("a.csv"), name).into_iter().zip(expected) {
            assert!(
                (number - expected).abs() < 1e-3,
                "{name}: {number}, not {expected}"
            );
        }
    }
}

#[test]
fn a_mass_comes_from_the_row_or_else_from_a_density() {
    let folder = tempdir().unwrap();
    let rows = "box,0,0,1,1,1,2,3,50\nbox,5,0,1,1,1,2,,50\nbox,9,0,1,1,1,2,,\n";
    fs::write(
        folder.path().join("in.csv"),
        format!("shape,x,y,z,sx,sy,sz,mass,density\n{rows}"),
    )
    .unwrap();
    let report = report(pile(
        folder.path(),
        "--input in.csv --density 500 --gravity 1 --steps 0 --json",
    ));
    assert_eq!(report["initial_energy"], 3.0 + 100.0 + 1000.0);
}

#[test]
fn the_vtk_file_encloses_the_bodies() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), SCENE).unwrap();
    report(pile(
        folder.path(),
        "--input in.csv --vtk out.vtk --steps 0 --json",
    ));
    let file = folder.path().join("out.vtk");
    // A sphere of 98 points and 192 triangles, and two boxes of 8 and 12.
    let points = vtk_data(&file, "POINTS 114 double");
    let corner = |word| {
        let first = 3 * u32::from_be_bytes(word) as usize;
        DVec3::from([0, 1, 2].map(|k| f64::from_be_bytes(points[first + k])))
    };
    let volume: f64 = (vtk_data(&file, "POLYGONS 216 ").chunks(4).take(216))
        .map(|face| corner(face[1]).cross(corner(face[2])).dot(corner(face[3])) / 6.0)
        .sum();
    let sphere = (volume - 6.5) / std::f64::consts::FRAC_PI_6;
    assert!((0.9..1.0).contains(&sphere), "{volume}");
}

#[test]
fn bad_input_is_explained_and_no_file_is_touched() {
    let with_row = |row| format!("{SCENE}{row}\n");
    for (input, expected) in [
        (
            with_row("a,cone,9,0,1,1,,,,,,"),
            "line 5: the shape is `cone`",
        ),
        (
            with_row("a,sphere,9,0,1,,1,1,1,,,"),
            "line 5: a sphere needs a `radius`",
        ),
        (
            with_row("a,box,9,0,1,,1,,1,,,"),
            "line 5: a box needs the edges",
        ),
        (
            with_row("a,sphere,9,,1,1,,,,,,"),
            "line 5: a body needs `x`, `y` and `z`",
        ),
        (
            with_row("a,sphere,9,0,NaN,1,,,,,,"),
            "line 5, column `z`: `NaN` is not a finite",
        ),
        (
            with_row("a,sphere,9,0,-1,1,,,,,,"),
            "line 5: the centre is below the floor",
        ),
        (with_row("a,sphere,9,0,1,-1,,,,,,"), "line 5: its radius"),
        (
            with_row("a,sphere,9,0,1,1,,,,,0,"),
            "line 5: its mass must be more than 0",
        ),
        (
            with_row("a,sphere,9,0,1,1,,,,,1e50,"),
            "line 5: the mass is 1.0e50",
        ),
        (
            with_row("a,sphere,9,0,1,1,,,,,1e10,"),
            "substeps to carry the heaviest",
        ),
        (
            with_row("a,sphere,9,0,1,1,,,,,,maybe"),
            "line 5: `fixed` is `maybe`",
        ),
        (
            with_row("a,sphere,9,0,1,1,,,,2,,yes"),
            "line 5: it is fixed, and so must be at rest",
        ),
        (with_row("a,sphere,9,0,1,1,,,,1e9,,"), "shorten --time"),
        (SCENE.replace("vx", "qx"), "line 2: the quaternion"),
        (
            SCENE.replace("mass", "Mass (kg)"),
            "`Mass (kg)` would not be read as `mass`",
        ),
        (
            SCENE.replace("vx", "v_x"),
            "`v_x` would not be read as `vx`",
        ),
        (
            SCENE.replace("shape", "kind"),
            "line 1: the header has no column `shape`",
        ),
        ("shape,x,y,z\n".into(), "in.csv: there are no bodies"),
    ] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("in.csv"), input).unwrap();
        fs::write(folder.path().join("out.csv"), "precious").unwrap();
        let message = error(pile(
            folder.path(),
            "--input in.csv --output out.csv --vtk out.vtk",
        ));
        assert!(message.contains(expected), "{message}");
        assert_eq!(files(folder.path()), ["in.csv", "out.csv"]);
        assert_eq!(
            fs::read(folder.path().join("out.csv")).unwrap(),
            b"precious"
        );
    }
}

#[test]
fn bad_options_and_runs_that_go_wrong_leave_no_file() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), SCENE).unwrap();
    let press = "shape,x,y,z,sx,sy,sz,mass\nbox,0,0,0.01,0.1,0.1,0.02,1\nbox,0,0,0.6,1,1,1,1e6\n";
    fs::write(folder.path().join("press.csv"), press).unwrap();
    for (arguments, expected) in [
        (
            "--bodies 30 --bin 1",
            "the built-in heap: line 2: the centre is outside",
        ),
        ("--dt 0", "more than 0"),
        ("--restitution 2", "more than 1"),
        ("--steps 1 --time 1", "cannot be used with"),
        ("--frames 1000 --width 2048", "use fewer --frames"),
        (
            "--input in.csv --bin 4",
            "line 2: the centre is outside the bin",
        ),
        (
            "--input in.csv --vtk in.csv",
            "the vtk would overwrite in.csv",
        ),
        (
            "--picture rigid-pile.vtk",
            "the picture would overwrite rigid-pile.vtk",
        ),
        (
            "--bodies 1 --gravity -5e18 --dt 1 --steps 9",
            "overflowed in step 4",
        ),
        (
            "--input press.csv --substeps 1 --dt 0.05 --steps 70 --output out.csv",
            "in step 70, the body of line 2 is stuck deep in",
        ),
    ] {
        let message = error(pile(folder.path(), arguments));
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(files(folder.path()), ["in.csv", "press.csv"]);
}
