use warpsmith::{Error, Grid};
use warpsmith_tests::elementwise::{add, length, saxpy};

use crate::device;

#[test]
fn contents_survive_the_round_trip() {
    let values: Vec<u64> = (0..100_003).map(|i| i * i).collect();
    let mut buffer = device().upload(&values).unwrap();
    assert_eq!(buffer.download().unwrap(), values);
    buffer.clear().unwrap();
    assert_eq!(buffer.download().unwrap(), vec![0; values.len()]);
}

#[test]
fn zeros_are_zeros_after_other_data() {
    let device = device();
    drop(device.upload(&[9u8; 1001]).unwrap());
    assert_eq!(
        device.zeros::<u8>(1001).unwrap().download().unwrap(),
        [0; 1001]
    );
}

#[test]
fn empty_buffers_work_everywhere() {
    let device = device();
    let x = device.upload::<f32>(&[]).unwrap();
    let mut y = device.zeros::<f32>(0).unwrap();
    saxpy::launch(&device, Grid::linear(0), 2.0, &x, &mut y).unwrap();
    saxpy::launch(&device, Grid::linear(1), 2.0, &x, &mut y).unwrap();
    assert_eq!(y.download().unwrap(), []);
    let mut len = device.upload(&[9usize]).unwrap();
    length::launch(&device, Grid::linear(1), &x, &mut len).unwrap();
    assert_eq!(len.download().unwrap(), [0]);
    assert_eq!(
        device
            .zeros::<[u8; 0]>(5)
            .unwrap()
            .download()
            .unwrap()
            .len(),
        5
    );
}

#[test]
fn too_large_a_buffer_is_an_error() {
    let device = device();
    // The first fits an address but no device; the size of the second wraps round to 4 bytes.
    for count in [1 << 50, (1 << 62) + 1, usize::MAX] {
        let error = device.zeros::<u32>(count).unwrap_err();
        assert!(
            matches!(error, Error::OutOfMemory { count: c, size: 4 } if c == count),
            "{error}"
        );
    }
    assert_eq!(device.upload(&[1u32]).unwrap().download().unwrap(), [1]);
}

#[test]
fn an_upload_of_another_length_changes_nothing() {
    let mut buffer = device().upload(&[1u32, 2]).unwrap();
    let error = buffer.upload(&[3, 4, 5]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the buffer has 2 elements, but the slice has 3"
    );
    assert_eq!(buffer.download().unwrap(), [1, 2]);
}

#[test]
fn an_input_may_be_dropped_while_its_kernel_is_queued() {
    let (device, n) = (device(), 1_000_000);
    let x = device.upload(&vec![3.0f32; n]).unwrap();
    let mut y = device.zeros::<f32>(n).unwrap();
    saxpy::launch(&device, Grid::linear(n), 2.0, &x, &mut y).unwrap();
    drop(x);
    let _nines = device.upload(&vec![9.0f32; n]).unwrap();
    drop(device);
    assert_eq!(y.download().unwrap(), vec![6.0; n]);
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    let (first, second) = (device(), device());
    let (mut a, mut b) = (
        first.zeros::<u32>(4).unwrap(),
        second.zeros::<u32>(4).unwrap(),
    );
    let error = add::launch(&first, Grid::linear(4), 1, &mut b).unwrap_err();
    assert!(
        matches!(
            error,
            Error::WrongDevice {
                parameter: "values"
            }
        ),
        "{error}"
    );
    for _ in 0..100 {
        add::launch(&first, Grid::linear(4), 1, &mut a).unwrap();
        add::launch(&second, Grid::linear(4), 1, &mut b).unwrap();
    }
    assert_eq!(
        [a.download().unwrap(), b.download().unwrap()],
        [[100; 4]; 2]
    );
}

#[test]
fn host_threads_share_a_device() {
    let device = device();
    let workers = [1, 2, 3, 4, 5, 6, 7, 8].map(|t| {
        let device = device.clone();
        std::thread::spawn(move || {
            let mut values = device.zeros::<u32>(40).unwrap();
            for _ in 0..100 {
                add::launch(&device, Grid::linear(40), t, &mut values).unwrap();
            }
            (t, values)
        })
    });
    for (t, values) in workers.map(|worker| worker.join().unwrap()) {
        assert_eq!(values.download().unwrap(), [100 * t; 40]);
    }
}
