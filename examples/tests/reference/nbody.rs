//! The outer planets, and the figure-eight orbit.

use crate::program::{report, run};
use crate::{folder_with, rows};

#[test]
fn the_outer_planets_have_the_published_energy_and_keep_it() {
    let folder = folder_with("nbody/five-body.csv");
    let report = report(run(
        folder.path(),
        "nbody --input input --steps 1000 --dt 0.01 --json",
    ));
    assert!(
        (report["initial_energy"].as_f64().unwrap() + 0.169075164).abs() < 1e-9,
        "{report}"
    );
    // The benchmark's own steps are of first order, and lose 7e-5.
    assert!(
        report["energy_drift"].as_f64().unwrap().abs() < 2e-6,
        "{report}"
    );
}

#[test]
fn the_figure_eight_closes_after_its_period() {
    let folder = folder_with("nbody/figure-eight.csv");
    let line = "nbody --input input --output end.csv --steps 2000 --dt 0.00316295699 --json";
    let report = report(run(folder.path(), line));
    assert!(
        (report["initial_energy"].as_f64().unwrap() + 1.287141992).abs() < 1e-9,
        "{report}"
    );
    let [start, end] = ["input", "end.csv"]
        .map(|name| rows(&folder.path().join(name), ["x", "y", "z", "vx", "vy", "vz"]));
    assert_eq!(end.len(), 3);
    for (start, end) in start.iter().flatten().zip(end.iter().flatten()) {
        assert!((start - end).abs() < 1e-4, "{end} for {start}");
    }
}
