//! The `sdf-render` program, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Output;

use tempfile::tempdir;

use crate::program::{self, error, files, pixels, report};

/// An L of three unit cubes. Its ends are concave, and a fan from their first corner would leave them.
const ELL: &str = "v 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\n\
    v 2 0 1\nv 2 1 1\nv 1 1 1\nv 1 2 1\nv 0 2 1\nv 0 0 1\n\
    f 1 6 5 4 3 2\nf 7 8 9 10 11 12\n\
    f 1 2 8 7\nf 2 3 9 8\nf 3 4 10 9\nf 4 5 11 10\nf 5 6 12 11\nf 6 1 7 12\n";

fn render(folder: &Path, obj: &[u8]) -> Output {
    fs::write(folder.join("in.obj"), obj).unwrap();
    program::run(
        folder,
        "sdf-render --input in.obj --resolution 16 --width 24 --height 32 --json",
    )
}

/// Each point of the grid, with its distance.
fn grid(folder: &Path) -> Vec<([f64; 3], f64)> {
    let file = fs::read(folder.join("sdf-render.vtk")).unwrap();
    let mut lines = file.splitn(11, |&byte| byte == b'\n');
    let head: Vec<_> = lines
        .by_ref()
        .take(10)
        .map(String::from_utf8_lossy)
        .collect();
    assert!(head[9].starts_with("distance 1 "), "{head:?}");
    let [shape, origin, spacing] = [4, 5, 6].map(|line| -> Vec<f64> {
        head[line]
            .split(' ')
            .skip(1)
            .map(|word| word.parse().unwrap())
            .collect()
    });
    let [x, y, z] = [0, 1, 2].map(|k| shape[k] as usize);
    let distances = &lines.next().unwrap().as_chunks().0[..x * y * z];
    let point = |(i, &bytes): (usize, _)| {
        let indices = [i % x, i / x % y, i / x / y];
        (
            [0, 1, 2].map(|k| origin[k] + indices[k] as f64 * spacing[k]),
            f32::from_be_bytes(bytes).into(),
        )
    };
    distances.iter().enumerate().map(point).collect()
}

#[test]
fn the_built_in_scene_is_drawn_and_saved() {
    let folder = tempdir().unwrap();
    let report = report(program::run(
        folder.path(),
        "sdf-render --width 80 --height 48 --resolution 24 --json",
    ));
    assert!(report["rays_per_second"].as_f64().unwrap() > 0.0);
    assert_eq!(files(folder.path()), ["sdf-render.png", "sdf-render.vtk"]);
    let pixels = pixels(&folder.path().join("sdf-render.png"));
    // A red ring, green drops and a blue block.
    for k in 0..3 {
        let is_of = |pixel: &&[u8; 3]| {
            pixel[k] / 3 > pixel[(k + 1) % 3].min(pixel[(k + 2) % 3]) / 2
                && pixel.iter().max() == Some(&pixel[k])
        };
        assert!(
            (40..800).contains(&pixels.iter().filter(is_of).count()),
            "colour {k}"
        );
    }
    let grid = grid(folder.path());
    assert!(grid[0].1 > 0.2 && grid.iter().any(|&(_, distance)| distance < -0.1));
}

#[test]
fn a_mesh_has_its_distances_in_any_units_and_place() {
    for (unit, shift) in [(1.0, 0.0), (1e-9, 0.0), (0.01, 6e6)] {
        let moved = |line: &str| match line.strip_prefix("v ") {
            Some(rest) => rest.split(' ').fold("v".into(), |line, word| {
                format!("{line} {}", shift + unit * word.parse::<f64>().unwrap())
            }),
            None => line.to_owned(),
        };
        let (folder, obj) = (
            tempdir().unwrap(),
            ELL.lines().map(moved).collect::<Vec<_>>().join("\n"),
        );
        let report = report(render(folder.path(), obj.as_bytes()));
        assert!(
            report["triangles"] == 20 && report["open_edges"] == 0,
            "{report}"
        );
        for (point, distance) in grid(folder.path()) {
            let point @ [x, y, z] = point.map(|x| (x - shift) / unit);
            let to_box = |high: [f64; 3]| {
                (0..3).fold(0.0, |sum: f64, k| {
                    sum.hypot(point[k] - point[k].clamp(0.0, high[k]))
                })
            };
            let to_notch = (1.0 - x).max(0.0).hypot((1.0 - y).max(0.0));
            let expected = match to_box([2.0, 1.0, 1.0]).min(to_box([1.0, 2.0, 1.0])) {
                0.0 => -[x, y, z, 2.0 - x, 2.0 - y, 1.0 - z]
                    .into_iter()
                    .fold(to_notch, f64::min),
                outside => outside,
            };
            assert!(
                (distance / unit - expected).abs() < 1e-5,
                "{point:?}: {distance}, not {expected}"
            );
        }
    }
}

#[test]
fn files_as_exporters_write_them_give_one_grid() {
    let folder = tempdir().unwrap();
    let grid_of = |obj: &str| {
        report(render(folder.path(), obj.as_bytes()));
        grid(folder.path())
    };
    let dressed = ELL
        .replace("v 2 0 0", "\u{feff}# a part\nmtllib C:\\absent\\\nv\t2.0  0 0 0.5 0.5 0.5 # red\n\no L\nvt 0\nvn 0 0 1")
        .replace("f 1 2 8 7", "g side\nusemtl steel\ns off\nl 1 9\n  f 1/1/1 2//1 \\\n -5/1 -6")
        .replace('\n', "\r\n");
    assert!(grid_of(&format!("{dressed}v 1e6 0 0")) == grid_of(ELL));
}

#[test]
fn a_sheet_is_seen_though_it_has_no_inside() {
    let folder = tempdir().unwrap();
    let report = report(render(
        folder.path(),
        b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n",
    ));
    assert_eq!(report["open_edges"], 4);
    let [red, _, blue] = pixels(&folder.path().join("sdf-render.png"))[16 * 24 + 12];
    assert!(red / 3 > blue / 2, "{red}, {blue}");
}

#[test]
fn bad_input_is_explained_and_no_file_is_touched() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("sdf-render.vtk"), "precious").unwrap();
    for (extra, expected) in [
        (
            "f 1 2 13",
            "in.obj: line 21: there is no vertex 13; the file has 12",
        ),
        ("f 1 2 -13", "line 21: there is no vertex -13"),
        ("f 0 1 2", "line 21: there is no vertex 0"),
        ("f 1 2", "line 21: a face needs three corners"),
        ("f 1 2 x", "line 21: `x` is not the number of a vertex"),
        ("v 1 2", "line 21: a vertex needs three coordinates"),
        ("v 1 nan 2", "line 21: `nan` is not a finite number"),
        ("v 1,5 2 3", "line 21: `1,5` has a comma"),
        ("surf 0 1 0 1 1 2 3 4", "line 21: this is a curved surface"),
        ("v 1e200 0 0\nf 1 2 13", "the mesh's size is 1e200"),
    ] {
        let message = error(render(folder.path(), format!("{ELL}{extra}\n").as_bytes()));
        assert!(message.contains(expected), "{message}");
    }
    assert!(error(render(folder.path(), b"solid an STL file\n")).contains("there are no faces"));
    for (arguments, expected) in [
        ("--resolution 513", "--resolution"),
        (
            "--input in.obj --output in.obj",
            "the output would overwrite in.obj",
        ),
        ("--picture sdf-render.vtk", "the picture would overwrite"),
    ] {
        let message = error(program::run(
            folder.path(),
            &format!("sdf-render {arguments}"),
        ));
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(files(folder.path()), ["in.obj", "sdf-render.vtk"]);
    assert_eq!(
        fs::read(folder.path().join("sdf-render.vtk")).unwrap(),
        b"precious"
    );
}
