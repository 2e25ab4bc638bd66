//! Meshes on grids.

use std::f64::consts::TAU;

use warpsmith_kernels::sdf_compute::{Lattice, Mesh, Volume};

use super::*;

const HALF: Point = [1.0, 0.5, 0.75];
/// Not a whole number of blocks. Many of its points are on the box's faces, edges and corners.
const LATTICE: Lattice = Lattice {
    origin: [-1.5, -1.0, -1.25],
    spacing: 0.25,
    shape: [13, 9, 11],
};

pub fn points(lattice: Lattice) -> Vec<[f32; 3]> {
    let [x, y, z] = lattice.shape.map(|n| n as usize);
    (0..x * y * z)
        .map(|i| lattice.point([i % x, i / x % y, i / x / y]))
        .collect()
}

/// Two triangles for each of `cuts` by `cuts` pieces of a patch.
fn patch(cuts: u32, place: impl Fn(f64, f64) -> Point) -> Vec<[Point; 3]> {
    let at = |(i, j)| {
        place(
            f64::from(i) / f64::from(cuts),
            f64::from(j) / f64::from(cuts),
        )
    };
    let halves = |(i, j)| {
        [
            [(i, j), (i + 1, j), (i + 1, j + 1)],
            [(i, j), (i + 1, j + 1), (i, j + 1)],
        ]
    };
    let pieces = (0..cuts * cuts).map(|n| (n / cuts, n % cuts));
    pieces
        .flat_map(halves)
        .map(|corners| corners.map(at))
        .collect()
}

fn cuboid(centre: Point, half: Point, cuts: u32) -> Vec<[Point; 3]> {
    let side = |side: usize| {
        patch(cuts, |u, v| {
            let mut corner = if side < 3 { [1.0, u, v] } else { [0.0, v, u] };
            corner.rotate_right(side % 3);
            [0, 1, 2].map(|k| centre[k] + (2.0 * corner[k] - 1.0) * half[k])
        })
    };
    (0..6).flat_map(side).collect()
}

/// Each triangle has vertices of its own, as in an STL file.
fn mesh(triangles: &[[Point; 3]]) -> Result<Mesh> {
    let vertices: Vec<_> = triangles
        .as_flattened()
        .iter()
        .map(|p| p.map(|x| x as f32))
        .collect();
    let indices: Vec<_> = (0..vertices.len() as u32).collect();
    Mesh::new(&vertices, indices.as_chunks().0)
}

fn samples(triangles: &[[Point; 3]], lattice: Lattice) -> Result<Vec<Sample>> {
    let volume = Volume::of_mesh(&Device::best()?, &mesh(triangles)?, lattice)?;
    Ok(volume.samples().download()?)
}

#[test]
fn a_box_has_its_closed_form_however_it_is_cut_and_turned() -> Result {
    let fine = cuboid([0.0; 3], HALF, 8);
    let turned = |every: usize| {
        let mut triangles = fine.clone();
        triangles
            .iter_mut()
            .step_by(every)
            .for_each(|corners| corners.reverse());
        triangles
    };
    let mut with_slivers = cuboid([0.0; 3], HALF, 1);
    with_slivers.extend([
        [HALF; 3],
        [[-0.9, 0.5, -0.3], [0.3, 0.5, 0.1], [0.6, 0.5, 0.2]],
    ]);
    for triangles in [fine.clone(), turned(1), turned(2), turned(7), with_slivers] {
        assert_matches(&points(LATTICE), &samples(&triangles, LATTICE)?, |p| {
            to_box(p, HALF)
        });
    }
    let mesh = mesh(&fine)?;
    assert_eq!((mesh.triangles(), mesh.open_edges()), (768, 0));
    assert_eq!(mesh.bounds(), [[-1.0, -0.5, -0.75], [1.0, 0.5, 0.75]]);
    Ok(())
}

#[test]
fn a_torus_is_as_near_its_closed_form_as_its_facets_are() -> Result {
    let torus = patch(40, |u, v| {
        let [(sin, cos), (rise, out)] = [u, v].map(|turn| (TAU * turn.fract()).sin_cos());
        [(1.0 + 0.4 * out) * cos, 0.4 * rise, (1.0 + 0.4 * out) * sin]
    });
    let lattice = Lattice::around(mesh(&torus)?.bounds(), 0.2, 20);
    // The sagittas of a chord around the ring and of one around the tube.
    let facets = (1.4 + 0.4) * (1.0 - (TAU / 80.0).cos());
    for (point, sample) in points(lattice).into_iter().zip(samples(&torus, lattice)?) {
        let [x, y, z] = point.map(f64::from);
        let expected = (x.hypot(z) - 1.0).hypot(y) - 0.4;
        assert!(
            (f64::from(sample.distance) - expected).abs() < facets,
            "{point:?}: {sample:?}"
        );
    }
    Ok(())
}

#[test]
fn holes_overlaps_and_cavities_have_the_right_inside() -> Result {
    let (solid, inner) = (cuboid([0.0; 3], HALF, 4), [0.6, 0.3, 0.3]);
    let holed = &solid[2..];
    assert_eq!(mesh(holed)?.open_edges(), 4);
    let overlapping = [solid.clone(), cuboid([0.8, 0.0, 0.0], inner, 2)].concat();
    let hollow = [solid.clone(), cuboid([0.0; 3], inner.map(|x| -x), 2)].concat();
    let cases: [(&[_], &dyn Fn(Point) -> f64); 3] = [
        (holed, &|p| to_box(p, HALF)),
        (&overlapping, &|p| {
            to_box(p, HALF).min(to_box(minus(p, [0.8, 0.0, 0.0]), inner))
        }),
        (&hollow, &|p| to_box(p, HALF).max(-to_box(p, inner))),
    ];
    for (triangles, field) in cases {
        for (point, sample) in points(LATTICE)
            .into_iter()
            .zip(samples(triangles, LATTICE)?)
        {
            let expected = field(point.map(f64::from));
            assert!(
                expected * f64::from(sample.distance) >= 0.0,
                "{point:?}: {sample:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_box_can_lose_its_inside() -> Result {
    let volume = Volume::of_mesh(
        &Device::best()?,
        &mesh(&cuboid([0.0; 3], HALF, 1))?,
        LATTICE,
    )?;
    let samples = volume.unsigned()?.samples().download()?;
    assert_matches(&points(LATTICE), &samples, |p| to_box(p, HALF).abs());
    Ok(())
}

#[test]
fn a_sheet_has_no_inside() -> Result {
    let sheet = patch(8, |u, v| [2.0 * u - 1.0, 0.1, v - 0.5]);
    let field = |p| to_box(minus(p, [0.0, 0.1, 0.0]), [1.0, 0.0, 0.5]);
    assert_matches(&points(LATTICE), &samples(&sheet, LATTICE)?, field);
    let close = Lattice {
        origin: [-0.3, 0.099, 0.01],
        spacing: 0.002,
        shape: [300, 2, 4],
    };
    assert!(
        samples(&sheet, close)?
            .iter()
            .all(|sample| sample.distance > 0.0)
    );
    Ok(())
}

#[test]
fn a_bad_mesh_is_refused() {
    let corners = [
        [0.0; 3],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [f32::NAN; 3],
        [1e9; 3],
    ];
    for (faces, expected) in [
        (&[][..], "the mesh has 0 triangles"),
        (&[[0, 1, 1]], "the mesh has 0 triangles"),
        (
            &[[0, 1, 2], [0, 1, 5]],
            "triangle 1 has the vertex 5, but there are only 5",
        ),
        (&[[0, 1, 3]], "a coordinate of a vertex is NaN"),
        (&[[0, 1, 4]], "the mesh's size is 1000000000.0"),
    ] {
        let message = Mesh::new(&corners, faces).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
