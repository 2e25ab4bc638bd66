//! Computer vision: edges, corners, lines and motion.

use warpsmith::prelude::*;

/// Marks with 255 each pixel that differs from the background by more than `threshold`.
#[kernel]
pub fn motion_mask(frame: &[u8], background: &[u8], threshold: u8, mask: Out<u8>) {
    for (i, mask) in mask.owned() {
        *mask = if frame[i].abs_diff(background[i]) > threshold {
            255
        } else {
            0
        };
    }
}

/// The first pass of an integral image: the running sums of each row, with one warp for each.
#[kernel]
pub fn integral_rows(image: &[u8], width: usize, height: usize, sums: Cells<u32>) {
    let y = thread::index() / 32;
    if y >= height {
        return;
    }
    let mut carry = 0;
    for start in (0..width).step_by(32) {
        let x = start + warp::lane();
        let value = if x < width {
            u32::from(image[y * width + x])
        } else {
            0
        };
        let sum = carry + warp::inclusive_scan(value, |a, b| a + b);
        if x < width {
            sums.set(y * width + x, sum);
        }
        carry = warp::shuffle(sum, 31);
    }
}

/// The Harris corner response over a window of 3 x 3. A block first finds the gradients of its tile and halo.
#[kernel(block = (16, 16))]
pub fn harris_response(image: Tensor<u8, 2>, k: f32, response: Out<f32, Tiles<16, 16>>) {
    let gradients = shared![[f32; 2]; 18 * 18].shaped([18, 18]);
    let [x, y, _] = thread::position().map(|n| n as usize);
    for (corner, tile) in response.owned() {
        for i in Block::stride(0..18 * 18) {
            let cell = [i % 18, i / 18];
            let [cx, cy] = cell.map(|n| n as isize - 1);
            let at = |dx, dy| f32::from(image.clamped(corner, [cx + dx, cy + dy]));
            gradients.set(cell, [at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)]);
        }
        block::sync();
        if tile.contains([x, y]) {
            let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
            for dy in 0..3 {
                for dx in 0..3 {
                    let [gx, gy] = gradients.get([x + dx, y + dy]);
                    xx += gx * gx;
                    xy += gx * gy;
                    yy += gy * gy;
                }
            }
            tile.set([x, y], xx * yy - xy * xy - k * (xx + yy) * (xx + yy));
        }
        block::sync();
    }
}

/// The direction of a gradient, to the nearest eighth of a circle.
enum Direction {
    Across,
    Down,
    Diagonal,
    Antidiagonal,
}

impl Direction {
    fn of([gx, gy]: [i32; 2]) -> Self {
        if 12 * gy.abs() <= 5 * gx.abs() {
            Self::Across
        } else if 12 * gx.abs() <= 5 * gy.abs() {
            Self::Down
        } else if (gx > 0) == (gy > 0) {
            Self::Diagonal
        } else {
            Self::Antidiagonal
        }
    }
}

/// Canny's suppression of non-maxima. A pixel becomes 2 for a strong edge, 1 for a weak one, and otherwise 0.
#[kernel]
pub fn thin_edges(
    gradients: Tensor<[i16; 2], 2>,
    low: i32,
    high: i32,
    edges: Out<u8, Interior<2>>,
) {
    let strength = |at: [usize; 2]| {
        gradients[at]
            .iter()
            .map(|&g| i32::from(g).abs())
            .sum::<i32>()
    };
    for ([x, y], edge) in edges.owned() {
        let (before, after) = match Direction::of(gradients[[x, y]].map(i32::from)) {
            Direction::Across => ([x - 1, y], [x + 1, y]),
            Direction::Down => ([x, y - 1], [x, y + 1]),
            Direction::Diagonal => ([x - 1, y - 1], [x + 1, y + 1]),
            Direction::Antidiagonal => ([x + 1, y - 1], [x - 1, y + 1]),
        };
        let own = strength([x, y]);
        *edge = if own > low && own > strength(before) && own >= strength(after) {
            1 + u8::from(own > high)
        } else {
            0
        };
    }
}

/// The Hough transform: each edge point votes for a line in each direction, which is a cosine and a sine.
#[kernel]
pub fn hough_votes(
    points: &[[u16; 2]],
    directions: &[[f32; 2]],
    offset: f32,
    votes: TensorCells<u32, 2>,
) {
    for i in grid::stride(points.len()) {
        let [x, y] = points[i].map(f32::from);
        for (angle, [cos, sin]) in directions.iter().enumerate() {
            let distance = (x * cos + y * sin + offset).round() as usize;
            votes.atomic([distance, angle]).add(1);
        }
    }
}

/// Motion search, with a block for each 8 x 8 patch and a thread for each of 16 x 16 shifts. The result is the least sum of
/// absolute differences times 256, plus the number of its shift. `reference` has a margin.
#[kernel(block = (16, 16))]
pub fn motion_search(frame: Tensor<u8, 2>, reference: Tensor<u8, 2>, best: TensorCells<u32, 2>) {
    let (patch, t) = (shared![[u8; 8]; 8], thread::index_in_block());
    let [dx, dy, _] = thread::position().map(|n| n as usize);
    let [bx, by, _] = block::position().map(|n| n as usize);
    if dx < 8 && dy < 8 {
        patch.row(dy).set(dx, frame[[8 * bx + dx, 8 * by + dy]]);
    }
    block::sync();
    let candidate = reference.window([8 * bx + dx, 8 * by + dy], [8, 8]);
    let mut sum = 0;
    for y in 0..8 {
        for x in 0..8 {
            sum += u32::from(patch.row(y).get(x).abs_diff(candidate[[x, y]]));
        }
    }
    let least = warp::reduce((sum << 8) | t as u32, u32::min);
    if warp::lane() == 0 {
        best.atomic([bx, by]).min(least);
    }
}
