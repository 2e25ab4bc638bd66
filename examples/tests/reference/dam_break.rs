//! The surge fronts of Martin and Moyce.

use std::fs;

use crate::program::{report, run};
use crate::{reference, rows};

#[test]
fn the_front_is_within_a_fifth_of_every_measured_one() {
    let measured = rows(&reference("dam-break/martin-moyce.csv"), ["T", "Z"]);
    assert_eq!(measured.len(), 25);
    // The column is 1 wide and 2 high. With a gravity of ½, the time is their T and the front is their Z.
    let folder = tempfile::tempdir().unwrap();
    let scene = "kind,xmin,xmax,ymin,ymax\ntank,0,17,0,2.4\nwater,0,1,0,2\n";
    fs::write(folder.path().join("scene.csv"), scene).unwrap();
    let flags = "--spacing 0.0625 --gravity 0.5 --viscosity 1.7e-5 --time 9.3 --frames 187";
    report(run(
        folder.path(),
        &format!("dam-break --input scene.csv {flags} --history front.csv --json"),
    ));

    let history = rows(&folder.path().join("front.csv"), ["time", "front"]);
    for [time, front] in measured {
        let next = history.partition_point(|&[frame, _]| frame < time);
        let ([t0, z0], [t1, z1]) = (history[next - 1], history[next]);
        let error = (z0 + (z1 - z0) * (time - t0) / (t1 - t0)) / front - 1.0;
        println!("at T = {time} the front is off by {error:+.3}");
        assert!(error.abs() < 0.2);
    }
}
