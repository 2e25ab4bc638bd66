//! The method as the textbooks have it: in `f64`, with whole populations that collide and then are pushed.

pub struct Reference {
    pub shape: [usize; 3],
    pub viscosity: f64,
    pub magic: f64,
    pub force: [f64; 3],
}

#[derive(Clone, Copy)]
pub enum Node {
    Wall,
    Fluid([f64; 3]),
    Reservoir([f64; 3]),
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// With their weights. Read backwards, they are their opposites.
fn directions() -> Vec<([f64; 3], f64)> {
    let cube = (0..27).map(|i| [i % 3, i / 3 % 3, i / 9].map(|n| f64::from(n) - 1.0));
    let weighted = |c| {
        Some((
            c,
            *[1.0 / 3.0, 1.0 / 18.0, 1.0 / 36.0].get(dot(c, c) as usize)?,
        ))
    };
    cube.filter_map(weighted).collect()
}

impl Reference {
    /// The velocity and density of each node after `steps`.
    pub fn run(&self, nodes: &[Node], steps: u64) -> Vec<([f64; 3], f64)> {
        let (directions, [width, height, _]) = (directions(), self.shape);
        let shifted = |u: [f64; 3], share: f64| [0, 1, 2].map(|k| u[k] + share * self.force[k]);
        let equilibrium = |density: f64, u: [f64; 3]| -> Vec<f64> {
            let of = |&(c, w)| {
                w * (density + 3.0 * dot(c, u) + 4.5 * dot(c, u).powi(2) - 1.5 * dot(u, u))
            };
            directions.iter().map(of).collect()
        };
        let moments = |f: &[f64], share: f64| {
            let momentum =
                [0, 1, 2].map(|k| f.iter().zip(&directions).map(|(f, (c, _))| f * c[k]).sum());
            (shifted(momentum, share), f.iter().sum::<f64>())
        };
        let (even, odd) = (
            0.5 + 3.0 * self.viscosity,
            0.5 + self.magic / (3.0 * self.viscosity),
        );

        let start = |node: &Node| match *node {
            Node::Wall => equilibrium(1.0, shifted([0.0; 3], 0.5)),
            Node::Fluid(u) | Node::Reservoir(u) => equilibrium(1.0, shifted(u, 0.5)),
        };
        let mut state: Vec<_> = nodes.iter().map(start).collect();
        for _ in 0..steps {
            let mut moved = state.clone();
            for (i, f) in state
                .iter()
                .enumerate()
                .filter(|&(i, _)| !matches!(nodes[i], Node::Wall))
            {
                let place = [i % width, i / width % height, i / width / height];
                for (q, (c, _)) in directions.iter().enumerate() {
                    let [x, y, z] = [0, 1, 2].map(|k| {
                        (place[k] as f64 + c[k]).rem_euclid(self.shape[k] as f64) as usize
                    });
                    match (z * height + y) * width + x {
                        to if matches!(nodes[to], Node::Wall) => moved[i][18 - q] = f[q],
                        to => moved[to][q] = f[q],
                    }
                }
            }
            for (i, f) in moved
                .iter()
                .enumerate()
                .filter(|&(i, _)| matches!(nodes[i], Node::Fluid(_)))
            {
                let (u, density) = moments(f, 0.5);
                let e = equilibrium(density, u);
                for (q, &(c, w)) in directions.iter().enumerate() {
                    let symmetric = (f[q] + f[18 - q] - e[q] - e[18 - q]) / 2.0;
                    let antisymmetric = (f[q] - f[18 - q] - e[q] + e[18 - q]) / 2.0;
                    let source = (1.0 - 0.5 / odd) * 3.0 * w * dot(c, self.force);
                    state[i][q] = f[q] - symmetric / even - antisymmetric / odd + source;
                }
            }
        }
        state.iter().map(|f| moments(f, -0.5)).collect()
    }
}
