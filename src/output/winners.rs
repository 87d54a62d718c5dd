//! Which of an input's records its shard keeps, where several have the same id.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::keys::KeyRef;
use crate::error::Result;

/// So many records are compared in one pass over the keys, at 24 bytes each.
const RECORDS_AT_ONCE: usize = 6_000_000;

/// A record's id and source as 128 bits, its version, and its row.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry([u64; 2], i32, u32);

/// Among the `eligible` records of one id and source, leaves only that with the highest version, and of several such the
/// last. `visit_keys` must give each record's key in order, and is called again for every few million.
pub(super) fn keep_winners(
    eligible: &mut [bool],
    visit_keys: impl Fn(&mut dyn FnMut(KeyRef)) -> Result<()>,
) -> Result<()> {
    in_passes(eligible.len().div_ceil(RECORDS_AT_ONCE), eligible, visit_keys)
}

fn in_passes(
    passes: usize,
    eligible: &mut [bool],
    visit_keys: impl Fn(&mut dyn FnMut(KeyRef)) -> Result<()>,
) -> Result<()> {
    for pass in 0..passes {
        let (mut entries, mut row) = (Vec::with_capacity(eligible.len() / passes * 21 / 20), 0);
        visit_keys(&mut |KeyRef { id, version, source }| {
            let hash = |seed| FixedState::with_seed(seed).hash_one((id, source));
            if eligible.get(row) == Some(&true) && hash(1) as usize % passes == pass {
                entries.push(Entry([1, 2].map(hash), version, row as u32));
            }
            row += 1;
        })?;
        entries.sort_unstable();
        entries.array_windows().filter(|[a, b]| a.0 == b.0).for_each(|[loser, _]| eligible[loser.2 as usize] = false);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn the_last_of_the_highest_version_wins_in_any_number_of_passes(
            records in prop::collection::vec(("[a-f]", 1..3, any::<bool>()), 0..30),
            passes in 1..4usize,
        ) {
            let mut kept: Vec<_> = records.iter().map(|record| record.2).collect();
            let keys = || records.iter().map(|(id, version, _)| KeyRef { id, version: *version, source: "file" });
            in_passes(passes, &mut kept, |visit| { keys().for_each(visit); Ok(()) }).unwrap();
            for (row, (id, ..)) in records.iter().enumerate() {
                let rivals = records.iter().enumerate().filter(|(_, other)| other.0 == *id && other.2);
                prop_assert_eq!(kept[row], rivals.max_by_key(|(at, other)| (other.1, *at)).is_some_and(|best| best.0 == row));
            }
        }
    }
}
