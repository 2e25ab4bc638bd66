fn main() -> warpsmith::Result<()> {
    let mut values = warpsmith::Device::best()?.zeros::<usize>(3)?;
    let pointer = &raw const values;
    values.map_in_place(move |x| x + pointer.addr())
}
