//! Exact nearest neighbours by Euclidean distance, as tiled matrix products.

use burn::tensor::Tensor;

use super::device::{Device, Devices};
use super::kernels::simd::{dot, sum_over};
use super::params::values;

/// The products of a tile take 8 MiB on the CPU, and 64 MiB on another device.
const KEY_ROWS: usize = 8192;
const QUERY_ROWS: usize = 256;
const DEVICE_QUERY_ROWS: usize = 2048;

/// For each row of `queries`, the position of the nearest row of `keys` and the distance to it.
pub(super) fn nearest(queries: &[f32], keys: &[f32], width: usize, devices: &Devices) -> Vec<(usize, f32)> {
    let mut found = vec![(0, f32::INFINITY); queries.len() / width];
    for (first, keys) in (0..).step_by(KEY_ROWS).zip(keys.chunks(KEY_ROWS * width)) {
        let winners = devices.run(|_, device| nearest_in_tile(queries, keys, width, device));
        // The winner's distance is computed anew, so that it is the same on every device, and 0 for a copy.
        for ((found, query), key) in found.iter_mut().zip(queries.chunks(width)).zip(winners) {
            let distance = sum_over(query, &keys[key * width..][..width], |a, b| (a - b) * (a - b)).sqrt();
            if distance < found.1 {
                *found = (first + key, distance);
            }
        }
    }
    found
}

fn nearest_in_tile(queries: &[f32], keys: &[f32], width: usize, device: &Device) -> Vec<usize> {
    let padded = |rows: &[f32]| {
        let mut rows = rows.to_vec();
        rows.resize(device.padded(rows.len() / width) * width, 0.0);
        device.matrix(rows, width)
    };
    let (count, mut norms) = (keys.len() / width, keys.chunks(width).map(|key| dot(key, key)).collect::<Vec<_>>());
    norms.resize(device.padded(count), f32::MAX);
    let (keys, norm_row) = (padded(keys).transpose(), device.matrix(norms.clone(), norms.len()));
    let on_device = |products: Tensor<2>| {
        let winners = (norm_row.clone() - products * 2.0).argmin(1).into_data();
        winners.iter::<i64>().map(|key| (key as usize).min(count - 1)).collect()
    };
    let on_cpu = |products: &[f32]| {
        let partial = norms.iter().zip(products).map(|(norm, product)| norm - 2.0 * product).enumerate();
        partial.fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
    };
    let winners = |tile: &[f32]| {
        let products = padded(tile).matmul(keys.clone());
        let winners: Vec<_> =
            if device.is_portable { on_device(products) } else { values(products).chunks(count).map(on_cpu).collect() };
        winners.into_iter().take(tile.len() / width)
    };
    queries.chunks(width * if device.is_portable { DEVICE_QUERY_ROWS } else { QUERY_ROWS }).flat_map(winners).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_nearest_key_and_its_distance_across_tiles_on_both_paths() {
        let keys: Vec<f32> = (0..KEY_ROWS + 5).flat_map(|key| [1.0 + (key % 100) as f32, (key / 100) as f32]).collect();
        let queries = [-2.0, -4.0, 8.0, 3.25, 97.0, 82.0, 0.0, 0.0];
        for devices in [Devices::default(), Devices::portable(1, false)] {
            assert_eq!(nearest(&queries, &keys, 2, &devices), [(0, 5.0), (307, 0.25), (KEY_ROWS + 4, 1.0), (0, 1.0)]);
        }
    }
}
