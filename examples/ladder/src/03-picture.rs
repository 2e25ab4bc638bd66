//! Two dimensions: draw the Mandelbrot set, and then find its outline.
//!
//! A buffer has no shape of its own, so a launch passes one beside it, as `[width, height]`. `Out<T, Dense<2>>` then
//! hands each thread its own pixels with their positions `[x, y]`, and `Tensor<T, 2>` lets a thread read any pixel by
//! position. `Grid::plane` makes a thread for each pixel.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

const WIDTH: usize = 72;
const HEIGHT: usize = 25;

/// Sets a pixel to 1 if z = z² + c stays bounded for its point c, and otherwise to 0.
#[kernel]
fn mandelbrot(set: Out<u8, Dense<2>>) {
    for ([x, y], pixel) in set.owned() {
        let c = [(x as f32 - 52.0) / 24.0, (y as f32 - 12.0) / 11.0];
        let [mut re, mut im] = c;
        let escapes = (0..20).any(|_| {
            [re, im] = [re * re - im * im + c[0], 2.0 * re * im + c[1]];
            re * re + im * im > 4.0
        });
        *pixel = u8::from(!escapes);
    }
}

/// Draws `#` for a pixel of the set that has a neighbour outside it, and `.` for the rest of the set.
#[kernel]
fn outline(set: Tensor<u8, 2>, picture: Out<u8, Dense<2>>) {
    for (position, pixel) in picture.owned() {
        // Beyond the edge, `clamped` repeats the last pixel. Plain indexing would panic there.
        let steps = [[-1, 0], [1, 0], [0, -1], [0, 1]];
        let neighbours = steps.map(|step| set.clamped(position, step));
        *pixel = match (set[position], neighbours) {
            (0, _) => b' ',
            (_, [1, 1, 1, 1]) => b'.',
            _ => b'#',
        };
    }
}

/// Prints the picture, and checks a few of its points.
pub fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let (shape, grid) = ([WIDTH, HEIGHT], Grid::plane([WIDTH, HEIGHT]));
    let mut set = device.empty(WIDTH * HEIGHT)?;
    let mut picture = device.empty(WIDTH * HEIGHT)?;

    mandelbrot::launch(&device, grid, (&mut set, shape))?;
    outline::launch(&device, grid, (&set, shape), (&mut picture, shape))?;

    let picture = picture.download()?;
    let rows: Vec<&[u8]> = picture.chunks(WIDTH).collect();
    for row in &rows {
        println!("{}", row.escape_ascii());
    }
    // The middle row is the real axis, where the set begins at -2, which is column 4. Column 52 is 0.
    assert!(rows[12].starts_with(b"    #") && rows[12][52] == b'.');
    assert!(rows.iter().eq(rows.iter().rev()), "the set is symmetric");
    Ok(())
}
