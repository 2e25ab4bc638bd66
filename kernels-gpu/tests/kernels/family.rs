use warpsmith_kernels::KernelFamily;

#[test]
fn each_family_prints_as_a_name_of_its_module() {
    let names = KernelFamily::ALL.map(|family| family.to_string());
    let expected = "sph rigid broadphase md_force sdf_compute neural_compute grid_reduce";
    assert_eq!(names.join(" "), expected);
}

#[test]
#[cfg(feature = "sph")]
fn a_failure_of_the_device_is_not_wrapped_twice() {
    use warpsmith_kernels::{grid_reduce, sph};

    let device = warpsmith::Device::simulator().unwrap();
    let no_room = device.empty::<u64>(usize::MAX).unwrap_err();
    let in_a_sort = grid_reduce::Error::Device(no_room);
    assert!(matches!(in_a_sort.into(), sph::Error::Device(_)));
    let (what, len) = ("keys", usize::MAX);
    let refusal = grid_reduce::Error::TooLong { what, len };
    assert!(matches!(refusal.into(), sph::Error::Sort(_)));
}
