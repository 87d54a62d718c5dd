//! Exact nearest neighbours by Euclidean distance, as tiled matrix products.

use super::kernels::simd::dot;
use super::params::{matrix, values};

const TILE_ROWS: usize = 256;

/// For each row of `queries`, the position of the nearest row of `keys` and the distance to it.
pub(crate) fn nearest(queries: &[f32], keys: &[f32], width: usize) -> Vec<(usize, f32)> {
    let norms: Vec<f32> = keys.chunks(width).map(|key| dot(key, key)).collect();
    let keys = matrix(keys.to_vec(), width).transpose();
    let mut found = Vec::with_capacity(queries.len() / width);
    for tile in queries.chunks(TILE_ROWS * width) {
        let products = values(matrix(tile.to_vec(), width).matmul(keys.clone()));
        for (query, products) in tile.chunks(width).zip(products.chunks(norms.len())) {
            let partial = norms.iter().zip(products).map(|(norm, product)| norm - 2.0 * product).enumerate();
            let (key, least) = partial.fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best });
            found.push((key, (least + dot(query, query)).max(0.0).sqrt()));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_nearest_key_and_its_distance() {
        let keys = [0.0, 0.0, 10.0, 10.0];
        assert_eq!(super::nearest(&[3.0, 4.0, 10.0, 9.0], &keys, 2), [(0, 5.0), (1, 1.0)]);
    }
}
