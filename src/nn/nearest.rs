//! Exact nearest neighbours by Euclidean distance, as tiled matrix products.

use burn::tensor::Tensor;

use super::Devices;
use super::device::Device;
use super::kernels::simd::{dot, sum_over};
use super::tensors::{matrix, values};

/// The products of a tile take 8 MiB on the CPU, and 64 MiB on another device.
const KEY_ROWS: usize = 8192;
const QUERY_ROWS: usize = 256;
const DEVICE_QUERY_ROWS: usize = 2048;
/// Keys may fill one part in this many of a device's memory budget. They stay there while all queries are compared with
/// them.
const KEYS_SHARE: usize = 4;

/// For each row of `queries`, the position of the nearest row of `keys` and the distance to it.
pub(super) fn nearest(queries: &[f32], keys: &[f32], width: usize, devices: &Devices) -> Vec<(usize, f32)> {
    let tiles = devices.capacity().map_or(1, |capacity| (capacity / KEYS_SHARE / (KEY_ROWS * width)).max(1));
    let mut found = vec![(0, f32::INFINITY); queries.len() / width];
    for (first, keys) in (0..).step_by(tiles * KEY_ROWS).zip(keys.chunks(tiles * KEY_ROWS * width)) {
        let winners = devices.run(|_, device| match device.is_portable {
            true => on_device(queries, keys, width, device),
            false => on_cpu(queries, keys, width),
        });
        // The winner's distance is computed again here, so that it is the same on every device, and exactly 0 for an
        // identical vector.
        for ((found, query), key) in found.iter_mut().zip(queries.chunks(width)).zip(winners) {
            let distance = sum_over(query, &keys[key * width..][..width], |a, b| (a - b) * (a - b)).sqrt();
            if distance < found.1 {
                *found = (first + key, distance);
            }
        }
    }
    found
}

/// Returns each key's squared length. The key k nearest to a query q is the one with the least |k|² - 2 q·k.
fn squares(keys: &[f32], width: usize) -> Vec<f32> {
    keys.chunks(width).map(|key| dot(key, key)).collect()
}

fn position_of_least(values: impl Iterator<Item = f32>) -> usize {
    values.enumerate().fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
}

fn on_cpu(queries: &[f32], keys: &[f32], width: usize) -> Vec<usize> {
    let (squares, keys) = (squares(keys, width), matrix(keys.to_vec(), width).transpose());
    let winner = |products: &[f32]| position_of_least(squares.iter().zip(products).map(|(s, p)| s - 2.0 * p));
    let winners = |tile: &[f32]| -> Vec<_> {
        values(matrix(tile.to_vec(), width).matmul(keys.clone())).chunks(squares.len()).map(winner).collect()
    };
    queries.chunks(QUERY_ROWS * width).flat_map(winners).collect()
}

/// Only each tile's best key for each query comes back from the device.
fn on_device(queries: &[f32], keys: &[f32], width: usize, device: &Device) -> Vec<usize> {
    let padded = |rows: &[f32], width: usize, filler: f32| {
        let mut rows = rows.to_vec();
        rows.resize(device.padded(rows.len() / width) * width, filler);
        device.matrix(rows, width)
    };
    let upload = |keys| (padded(keys, width, 0.0).transpose(), padded(&squares(keys, width), 1, f32::MAX).transpose());
    let (tiles, last): (Vec<_>, _) = (keys.chunks(KEY_ROWS * width).map(upload).collect(), keys.len() / width - 1);
    let winners = |some: &[f32]| -> Vec<_> {
        let queries = padded(some, width, 0.0);
        let best = |(keys, squares): &(Tensor<2>, Tensor<2>)| {
            (squares.clone() - queries.clone().matmul(keys.clone()) * 2.0).min_dim_with_indices(1)
        };
        let (least, positions) = tiles.iter().map(best).unzip();
        let positions: Vec<i64> = Tensor::cat(positions, 1).into_data().iter().collect();
        let winner = |(least, positions): (&[f32], &[i64])| {
            let tile = position_of_least(least.iter().copied());
            last.min(tile * KEY_ROWS + positions[tile] as usize)
        };
        let least = values(Tensor::cat(least, 1));
        least.chunks(tiles.len()).zip(positions.chunks(tiles.len())).take(some.len() / width).map(winner).collect()
    };
    queries.chunks(DEVICE_QUERY_ROWS * width).flat_map(winners).collect()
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
