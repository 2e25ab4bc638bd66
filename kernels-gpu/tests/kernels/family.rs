use warpsmith_kernels::KernelFamily;

#[test]
fn each_family_prints_as_its_folder() {
    let names = KernelFamily::ALL.map(|family| family.to_string());
    let expected = "sph rigid broadphase md_force sdf_compute neural_compute grid_reduce";
    assert_eq!(names.join(" "), expected);
}
