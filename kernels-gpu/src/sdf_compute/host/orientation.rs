//! Makes the faces of a mesh agree on which side is outside.

use std::vec;
use std::vec::Vec;

/// Flips the faces that disagree with the majority of their connected piece. Returns the number of edges that
/// have only one face.
///
/// Two faces agree if they traverse their common edge in opposite directions. A whole piece is never flipped,
/// because one that faces inward may be the wall of a cavity.
pub fn orient(faces: &mut [[u32; 3]]) -> usize {
    let mut edges = Vec::with_capacity(3 * faces.len());
    for (face, &[a, b, c]) in faces.iter().enumerate() {
        edges.extend([(a, b), (b, c), (c, a)].map(|(p, q)| ((p.min(q), p.max(q)), face, p < q)));
    }
    edges.sort_unstable();
    let (mut neighbours, mut open_edges) = (vec![Vec::new(); faces.len()], 0);
    for sharers in edges.chunk_by(|a, b| a.0 == b.0) {
        match *sharers {
            [_] => open_edges += 1,
            [(_, first, way), (_, second, other_way)] => {
                neighbours[first].push((second, way == other_way));
                neighbours[second].push((first, way == other_way));
            }
            // Where more than two faces share an edge, there is no telling which belong together.
            _ => {}
        }
    }

    let mut is_seen = vec![false; faces.len()];
    for seed in 0..faces.len() {
        if std::mem::replace(&mut is_seen[seed], true) {
            continue;
        }
        // Each face, and whether it disagrees with the seed.
        let (mut piece, mut done) = (vec![(seed, false)], 0);
        while let Some(&(face, differs)) = piece.get(done) {
            for &(other, disagrees) in &neighbours[face] {
                if !std::mem::replace(&mut is_seen[other], true) {
                    piece.push((other, differs != disagrees));
                }
            }
            done += 1;
        }
        let most_differ = 2 * piece.iter().filter(|(_, differs)| *differs).count() > piece.len();
        for (face, differs) in piece {
            if differs != most_differ {
                faces[face].reverse();
            }
        }
    }
    open_edges
}
