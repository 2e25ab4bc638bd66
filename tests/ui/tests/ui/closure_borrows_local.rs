fn main() -> warpsmith::Result<()> {
    let mut values = warpsmith::Device::best()?.zeros::<f32>(3)?;
    let gain = 2.0;
    values.map_in_place(|x| x * gain)
}
