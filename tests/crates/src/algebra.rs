//! `glam`, `nalgebra`, `num-complex` and our own vectors.

use glam::{Affine3A, DVec3, Mat4, Quat, Vec3, Vec3A};
use nalgebra::{Isometry3, Matrix3, Point3, Vector3};
use num_complex::Complex;
use warpsmith::prelude::*;

#[derive(Clone, Copy, Debug, Plain)]
pub struct Pose {
    pub position: Vec3,
    pub turn: Quat,
    pub view: Mat4,
}

on_both_sides! {
    pub fn glam_pose(pose: Pose) -> Vec3A {
        let turned = pose.turn.normalize() * pose.position;
        pose.view.transpose().transform_point3(turned).normalize().into()
    }

    pub fn glam_lengths([a, b]: [DVec3; 2]) -> DVec3 {
        (a.cross(b) * a.length()).floor()
    }

    pub fn nalgebra_solve(matrix: Matrix3<f64>) -> Vector3<f64> {
        let positive = matrix * matrix.transpose() + Matrix3::identity();
        positive.cholesky().unwrap().solve(&Vector3::x()).normalize()
    }

    pub fn complex_root([z, w]: [Complex<f32>; 2]) -> Complex<f32> {
        (z * w + z / w).sqrt()
    }

    pub fn vector_triad([a, b]: [Vector<f32, 4>; 2]) -> Vector<f32, 4> {
        let mut sum = a + b * 3.0;
        sum /= -b - a.map(f32::abs);
        sum
    }

    pub fn vector_bytes(bytes: Vector<u8, 16>) -> Vector<u16, 16> {
        bytes.map(u16::from) * 3
    }

    pub fn vector_padded(v: Vector<f32, 3>) -> Vector<f64, 2> {
        Vector([v[0].into(), (v[1] * v[2]).into()])
    }
}

#[kernel]
pub fn transform(first: Affine3A, second: Isometry3<f32>, points: Out<Point3<f32>>) {
    for (_, point) in points.owned() {
        let moved = first.transform_point3(Vec3::from_array((*point).into()));
        *point = second * Point3::from(moved.to_array());
    }
}
