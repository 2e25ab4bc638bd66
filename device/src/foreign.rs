//! The types of other crates that are plain data, each crate behind the feature of its name.

/// Each type must start with the array or number after its arrow, and have only padding after that.
macro_rules! plain {
    ($($({$($generics:tt)*})? $ty:ty => $content:ty;)*) => {$(
        // SAFETY: the type's fields are plain, and safe code can set them to anything.
        unsafe impl<$($($generics)*)?> crate::Plain for $ty {
            const PADDED: bool = <$content>::PADDED || size_of::<Self>() > size_of::<$content>();

            #[inline(always)]
            unsafe fn write_fields(self, to: *mut u8) {
                const { assert!(size_of::<$content>() <= size_of::<Self>()) };
                // SAFETY: the value starts with its content, and the caller gives room for all of it.
                unsafe { core::mem::transmute_copy::<Self, $content>(&self).write_fields(to) }
            }
        }

        // SAFETY: the value slot has the value's own bytes.
        unsafe impl<$($($generics)*)?> crate::Parameter for $ty {
            const LAYOUT: crate::Layout =
                crate::Layout::of::<Self>(stringify!($ty)).with_field("", 0, <$content>::LAYOUT);
            crate::by_value!(crate::parameter::Packed<Self>);
        }
    )*};
}

#[cfg(feature = "half")]
plain! {
    half::f16 => u16;
    half::bf16 => u16;
}

#[cfg(feature = "num-complex")]
plain! {
    {T: crate::Plain} num_complex::Complex<T> => [T; 2];
}

#[cfg(feature = "glam")]
plain! {
    glam::Vec2 => [f32; 2];
    glam::Vec3 => [f32; 3];
    glam::Vec3A => [f32; 3];
    glam::Vec4 => [f32; 4];
    glam::Quat => [f32; 4];
    glam::Mat2 => [f32; 4];
    glam::Mat3 => [f32; 9];
    glam::Mat3A => [glam::Vec3A; 3];
    glam::Mat4 => [f32; 16];
    glam::Affine2 => [f32; 6];
    glam::Affine3A => [glam::Vec3A; 4];
    glam::DVec2 => [f64; 2];
    glam::DVec3 => [f64; 3];
    glam::DVec4 => [f64; 4];
    glam::DQuat => [f64; 4];
    glam::DMat2 => [f64; 4];
    glam::DMat3 => [f64; 9];
    glam::DMat4 => [f64; 16];
    glam::DAffine2 => [f64; 6];
    glam::DAffine3 => [f64; 12];
    glam::IVec2 => [i32; 2];
    glam::IVec3 => [i32; 3];
    glam::IVec4 => [i32; 4];
    glam::UVec2 => [u32; 2];
    glam::UVec3 => [u32; 3];
    glam::UVec4 => [u32; 4];
}

#[cfg(feature = "nalgebra")]
plain! {
    {T: crate::Plain, const R: usize, const C: usize} nalgebra::SMatrix<T, R, C> => [[T; R]; C];
    {T: crate::Plain + nalgebra::Scalar, const D: usize} nalgebra::Point<T, D> => [T; D];
    {T: crate::Plain + nalgebra::Scalar} nalgebra::Quaternion<T> => [T; 4];
    {T: crate::Plain + nalgebra::Scalar, const D: usize} nalgebra::Rotation<T, D> => [[T; D]; D];
    {T: crate::Plain + nalgebra::Scalar, const D: usize} nalgebra::Translation<T, D> => [T; D];
    {T: crate::Plain + nalgebra::Scalar} nalgebra::Isometry3<T> => [T; 7];
    {T: crate::Plain} nalgebra::Unit<T> => T;
}
