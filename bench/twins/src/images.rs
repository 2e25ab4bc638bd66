//! Image processing and rendering, of the kinds in NVIDIA's samples.

use warpsmith::prelude::*;

/// Mixes two images, with `weight` 256ths of the first.
#[kernel]
pub fn blend_u8(first: &[u8], second: &[u8], weight: u32, out: Out<u8>) {
    for (i, out) in out.owned() {
        *out = ((first[i] as u32 * weight + second[i] as u32 * (256 - weight)) >> 8) as u8;
    }
}

/// The luma of each RGBA pixel.
#[kernel]
pub fn grayscale(pixels: &[[u8; 4]], out: Out<u8>) {
    for (i, out) in out.owned() {
        let [r, g, b, _] = pixels[i].map(u32::from);
        *out = ((77 * r + 150 * g + 29 * b) >> 8) as u8;
    }
}

/// Maps values from 0 to 1 through a curve of 16 straight pieces.
#[kernel]
pub fn tone_curve(knots: [f32; 17], values: Out<f32>) {
    for (_, value) in values.owned() {
        let position = *value * 16.0;
        let piece = (position as usize).min(15);
        *value = knots[piece] + (position - piece as f32) * (knots[piece + 1] - knots[piece]);
    }
}

/// The strength of the edge at each pixel, with one thread for each. The border is left as it is.
#[kernel]
pub fn sobel(image: &[u8], width: i32, height: i32, out: Cells<u8>) {
    let ([tx, ty, _], [bx, by, _]) = (thread::position(), block::position());
    let [block_width, block_height, _] = block::shape();
    let (x, y) = (
        (bx * block_width + tx) as i32,
        (by * block_height + ty) as i32,
    );
    if x < 1 || y < 1 || x >= width - 1 || y >= height - 1 {
        return;
    }
    let at = |dx: i32, dy: i32| image[((y + dy) * width + x + dx) as usize] as i32;
    let across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    let down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    let strength = (across.abs() + down.abs()).min(255);
    out.set((y * width + x) as usize, strength as u8);
}

/// The median of each 3 x 3 window, by five passes of a selection sort. The border is left as it is.
#[kernel]
pub fn median3x3(image: Tensor<f32, 2>, out: Out<f32, Interior<2>>) {
    for ([x, y], out) in out.owned() {
        let mut window = [0.0; 9];
        for j in 0..3 {
            for i in 0..3 {
                window[3 * j + i] = image[[x + i - 1, y + j - 1]];
            }
        }
        for i in 0..5 {
            for j in i + 1..9 {
                (window[i], window[j]) = (window[i].min(window[j]), window[i].max(window[j]));
            }
        }
        *out = window[4];
    }
}

/// Bilinear resampling to rows of `out_width`, with one thread for each new pixel.
#[kernel]
pub fn resize(image: Tensor<f32, 2>, step: f32, out_width: usize, out: Out<f32>) {
    let [width, height] = image.shape();
    for (i, out) in out.owned() {
        let (u, v) = ((i % out_width) as f32 * step, (i / out_width) as f32 * step);
        let (left, top) = (u as usize, v as usize);
        let (right, bottom) = ((left + 1).min(width - 1), (top + 1).min(height - 1));
        let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
        let along = |y| mix(image[[left, y]], image[[right, y]], u - left as f32);
        *out = mix(along(top), along(bottom), v - top as f32);
    }
}

/// Filters rows with 17 taps and zeros past the ends. A block stages 256 pixels and their halo.
#[kernel(block = 256)]
pub fn convolve_rows(image: &[f32], taps: [f32; 17], width: usize, out: Cells<f32>) {
    const RADIUS: usize = 8;
    let (staged, t) = (shared![f32; 256 + 2 * RADIUS], thread::index_in_block());
    let [bx, y, _] = block::position().map(|n| n as usize);
    let row = &image[y * width..(y + 1) * width];
    for k in (t..staged.len()).step_by(256) {
        let x = (bx * 256 + k).checked_sub(RADIUS);
        staged.set(k, x.and_then(|x| row.get(x)).copied().unwrap_or(0.0));
    }
    block::sync();
    let x = bx * 256 + t;
    if x < width {
        let terms = taps.iter().enumerate();
        let sum = terms.map(|(k, tap)| tap * staged.get(t + k)).sum();
        out.set(y * width + x, sum);
    }
}

/// The vertical pass of a separable filter. A block stages 16 × 64 pixels and their halo, with zeros outside.
#[kernel(block = (16, 8))]
pub fn convolve_columns(image: &[f32], width: i32, height: i32, taps: [f32; 17], out: Cells<f32>) {
    let [tx, ty, _] = thread::position().map(|n| n as i32);
    let [bx, by, _] = block::position().map(|n| n as i32);
    let column = shared![[f32; 81]; 16].row(tx as usize);
    let (x, top) = (16 * bx + tx, 64 * by - 8 + ty);
    for i in 0..10 {
        let y = top + 8 * i;
        let is_inside = y >= 0 && y < height;
        let pixel = if is_inside {
            image[(y * width + x) as usize]
        } else {
            0.0
        };
        column.set((ty + 8 * i) as usize, pixel);
    }
    block::sync();
    for i in 1..9 {
        let mut sum = 0.0;
        for j in -8..=8 {
            sum += taps[(8 - j) as usize] * column.get((ty + 8 * i + j) as usize);
        }
        out.set(((top + 8 * i) * width + x) as usize, sum);
    }
}

/// The darkest pixel under a square mask of run-time radius. Pixels outside the image are ignored.
#[kernel]
pub fn erode(image: &[u8], width: i32, height: i32, mask: &[u8], radius: i32, out: Cells<u8>) {
    let [x, y, _] = thread::position_in_grid().map(|n| n as i32);
    if x >= width || y >= height {
        return;
    }
    let mut darkest = u8::MAX;
    for dy in -radius..=radius {
        for dx in -radius..=radius {
            let (nx, ny) = (x + dx, y + dy);
            if nx < 0 || nx >= width || ny < 0 || ny >= height {
                continue;
            }
            if mask[((dy + radius) * (2 * radius + 1) + dx + radius) as usize] != 0 {
                darkest = darkest.min(image[(ny * width + nx) as usize]);
            }
        }
    }
    out.set((y * width + x) as usize, darkest);
}

/// For each 5 x 5 window of `left`, the shift into `right` with the least sum of absolute differences.
#[kernel]
pub fn stereo_match(
    left: Tensor<u8, 2>,
    right: Tensor<u8, 2>,
    shifts: usize,
    out: Out<u8, Dense<2>>,
) {
    for ([x, y], out) in out.owned() {
        let a = left.window([x, y], [5, 5]);
        let cost = |&shift: &usize| {
            let (b, mut sum) = (right.window([x + shift, y], [5, 5]), 0);
            for j in 0..5 {
                for i in 0..5 {
                    sum += u32::from(a[[i, j]].abs_diff(b[[i, j]]));
                }
            }
            sum
        };
        *out = (0..shifts).min_by_key(cost).unwrap_or(0) as u8;
    }
}

/// A ball of one colour.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Sphere {
    /// x, y and the distance from the screen.
    pub centre: [f32; 3],
    /// In pixels.
    pub radius: f32,
    /// Red, green and blue.
    pub colour: [f32; 3],
}

struct Hit {
    depth: f32,
    colour: [f32; 3],
}

impl Sphere {
    fn hit(&self, x: f32, y: f32) -> Option<Hit> {
        let (dx, dy) = (x - self.centre[0], y - self.centre[1]);
        let inside = self.radius * self.radius - dx * dx - dy * dy;
        if inside <= 0.0 {
            return None;
        }
        let dz = inside.sqrt();
        let shade = dz / self.radius;
        Some(Hit {
            depth: self.centre[2] - dz,
            colour: self.colour.map(|c| c * shade),
        })
    }
}

/// The colour of the nearest sphere behind each pixel, with parallel rays.
#[kernel]
pub fn trace_spheres(spheres: &[Sphere], image: Out<[f32; 3], Dense<2>>) {
    for ([x, y], pixel) in image.owned() {
        let hits = spheres.iter().filter_map(|s| s.hit(x as f32, y as f32));
        let nearest = hits.min_by(|a, b| a.depth.total_cmp(&b.depth));
        *pixel = nearest.map_or([0.0; 3], |hit| hit.colour);
    }
}

/// A first-order recursive blur, down each column and back up, with one thread for each column.
#[kernel]
pub fn recursive_blur(image: &[u8], width: usize, height: usize, decay: f32, out: Cells<f32>) {
    let x = thread::index();
    if x >= width {
        return;
    }
    let mut level = f32::from(image[x]);
    for y in 0..height {
        level += decay * (f32::from(image[y * width + x]) - level);
        out.set(y * width + x, level);
    }
    for y in (0..height).rev() {
        let at = y * width + x;
        level += decay * (f32::from(image[at]) - level);
        out.set(at, 0.5 * (out.get(at) + level));
    }
}

/// Non-local means: averages the pixels within `radius`, each weighted by the likeness of its 3 x 3 patch.
#[kernel]
pub fn non_local_means(
    image: Tensor<f32, 2>,
    radius: isize,
    strength: f32,
    out: Out<f32, Dense<2>>,
) {
    for (pixel, out) in out.owned() {
        let (mut sum, mut weights) = (0.0, 0.0);
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                let mut distance = 0.0;
                for y in -1..=1 {
                    for x in -1..=1 {
                        let d =
                            image.clamped(pixel, [x, y]) - image.clamped(pixel, [dx + x, dy + y]);
                        distance += d * d;
                    }
                }
                let weight = (-strength * distance).exp();
                sum += weight * image.clamped(pixel, [dx, dy]);
                weights += weight;
            }
        }
        *out = sum / weights;
    }
}

/// Compresses each 4 x 4 block of a grey image to BC4: two end points, and three bits for each pixel.
#[kernel]
pub fn bc4_encode(image: Tensor<u8, 2>, blocks: Out<u64, Dense<2>>) {
    for ([x, y], block) in blocks.owned() {
        let pixels: [u8; 16] = core::array::from_fn(|k| image[[4 * x + k % 4, 4 * y + k / 4]]);
        let high = u32::from(*pixels.iter().max().unwrap());
        let low = u32::from(*pixels.iter().min().unwrap());
        let range = (high - low).max(1);
        let mut bits = u64::from(high | (low << 8));
        for (k, &pixel) in pixels.iter().enumerate() {
            let code = match (7 * (high - u32::from(pixel)) + range / 2) / range {
                0 => 0,
                7 => 1,
                step => step + 1,
            };
            bits |= u64::from(code) << (16 + 3 * k);
        }
        *block = bits;
    }
}
