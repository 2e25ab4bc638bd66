//! Launches only the library's kernel.

use travelling::gather;
use warpsmith::{Device, Grid};

fn main() -> warpsmith::Result<()> {
    let device = Device::checked()?;
    let (table, mut values) = (device.upload(&[10, 20, 30])?, device.zeros(2)?);
    let mut look_up = |indices: [u32; 2]| {
        let indices = device.upload(&indices)?;
        gather::launch(&device, Grid::linear(2), &table, &indices, &mut values)?;
        values.download()
    };
    assert_eq!(look_up([2, 0])?, [30, 10]);
    let panic = look_up([0, 3]).unwrap_err().to_string();
    assert!(
        panic.contains("lib.rs:14") && panic.contains("the index is 3"),
        "{panic}"
    );
    println!("the library's kernel ran");
    Ok(())
}
