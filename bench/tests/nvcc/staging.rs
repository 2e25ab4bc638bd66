//! The machine code of the `f32` product for a GPU with no asynchronous copies.

use warpsmith::Simulator;
use warpsmith_bench::figures;
use warpsmith_kernels::matmul::{Shape, multiply};

#[test]
fn a_stage_is_in_flight_while_the_one_before_is_multiplied() {
    let device = Simulator::new().architecture("sm_75").count(true);
    let (device, [m, n, k]) = (device.open().unwrap(), [128, 128, 256]);
    let [a, b, mut c] = [m * k, k * n, m * n].map(|len| device.zeros::<f32>(len).unwrap());
    device.reset_counters().unwrap();
    multiply(&device, Shape { m, n, k }, &a, &b, &mut c).unwrap();
    let counters = device.counters().unwrap();
    let figures = figures::of_all(&counters).unwrap();
    let product = figures[0].main();

    let (code, loads) = (&product.kernel.instructions, product.estimate.loads);
    assert_eq!((loads.loads, loads.bytes), (4, 64));
    let from_first_load = code.iter().zip(&product.estimate.issued).skip(loads.first);
    let mut order: Vec<_> = from_first_load
        .filter(|&(_, &issued)| issued != 0)
        .map(|(instruction, _)| instruction.opcode())
        .filter(|opcode| ["LDG", "FFMA", "STS"].contains(opcode))
        .collect();
    order.dedup();
    assert_eq!(order[..3], ["LDG", "FFMA", "STS"]);
    assert_eq!(product.kernel.resources.local_bytes, 0);
}
