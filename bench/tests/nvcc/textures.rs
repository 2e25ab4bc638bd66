//! The kernel of `cuda/textures.cu`, on textures that the runtime has made.

use std::error::Error;

use warpsmith::{Device, Grid, Parameters, Sampler};
use warpsmith_bench::toolkit;

/// Each texel holds its own position, which linear filtering continues between the centres.
#[test]
fn cudas_functions_sample_each_axis_and_channel() -> Result<(), Box<dyn Error>> {
    let build = toolkit::build("textures.cu", &["-gencode=arch=compute_75,code=compute_75"])?;
    let device = Device::named("sim")?;
    let module = device.load_ptx(build.ptx.as_ref().unwrap())?;
    let position = |i: usize| [i % 2, i / 2 % 3, i / 6, 7].map(|n| n as f32);
    let all: Vec<_> = (0..24).map(position).collect();
    let pairs: Vec<_> = all[..6].iter().map(|&[x, y, ..]| [x, y]).collect();
    let line = device.texture(&[0u8, 255], [2], Sampler::linear())?;
    let plane = device.texture(&pairs, [2, 3], Sampler::linear())?;
    let volume = device.texture(&all, [2, 3, 4], Sampler::linear())?;
    let mut out = device.zeros::<f32>(7)?;
    let mut parameters = Parameters::new(7)?;
    parameters.add(&line)?.add(&plane)?.add(&volume)?;
    parameters.add(0.75f32)?.add(2.0f32)?.add(3.25f32)?;
    parameters.add(&mut out)?;
    // The launch's parameters keep the textures alive.
    drop((line, plane, volume));
    let (kernel, one) = (module.function("sample_each")?, Grid::blocks([1; 3]));
    // SAFETY: the kernel samples the three textures, and writes seven floats.
    unsafe { kernel.launch(&device, one.block([1; 3]), &parameters)? };
    assert_eq!(out.download()?, [0.25, 0.25, 1.5, 0.25, 1.5, 2.75, 7.0]);
    Ok(())
}
