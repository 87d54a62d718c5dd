//! Groups many small files into a few shards. A file stays in the group that it first joined, and new files form new
//! groups, so adding a file never causes an existing group to be annotated again.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use crate::corpus::{Columns, CorpusFile, ShardInput};
use crate::output::{Manifest, Sequence};
use crate::store::Fingerprint;

const SMALL_BYTES: u64 = 1 << 20;
/// Small files are grouped only if the corpus has more than this many. Otherwise each gets its own shard.
const FEW_FILES: usize = 16;
/// A group is full once it has `GROUP_FILES` files or `GROUP_BYTES` bytes.
const GROUP_FILES: usize = 2000;
const GROUP_BYTES: u64 = 32 << 20;

/// Divides the corpus into the inputs of shards. `manifests` must be all of the output's entries, since they record
/// which group each file is in. A group whose files are all gone is left out.
pub(super) fn shard_inputs(corpus: Vec<CorpusFile>, columns: &Columns, manifests: &[Manifest]) -> Vec<ShardInput> {
    let columns = Arc::new(columns.clone());
    let input = |source: &str, files| ShardInput { source: source.to_owned(), files, columns: columns.clone() };
    let is_small = |file: &CorpusFile| Sequence::of(&file.source).is_none() && file.bytes() < SMALL_BYTES;
    let are_many = corpus.iter().filter(|file| is_small(file)).nth(FEW_FILES).is_some();
    let owners: HashMap<_, _> = manifests
        .iter()
        .flat_map(|shard| shard.members.iter().chain([&shard.source]).map(|source| (source, shard.source.as_str())))
        .collect();
    let (mut inputs, mut known) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    let (mut new, mut bytes) = (Vec::<Vec<CorpusFile>>::new(), GROUP_BYTES);
    for file in corpus {
        if let Some(&owner) = owners.get(&file.source) {
            known.entry(owner).or_default().push(file);
        } else if are_many && is_small(&file) && file.can_join_group(&columns) {
            // Whether a group is full never depends on the next file. So the parts of a split run form the same groups,
            // even if they start at different times.
            if bytes >= GROUP_BYTES || new.last().is_some_and(|files| files.len() == GROUP_FILES) {
                new.push(Vec::new());
                bytes = 0;
            }
            bytes += file.bytes();
            new.last_mut().expect("a group is open").push(file);
        } else {
            inputs.push(input(&file.source.clone(), vec![file]));
        }
    }
    inputs.extend(known.into_iter().map(|(source, files)| input(source, files)));
    inputs.extend(new.into_iter().map(|files| {
        let sources: Vec<_> = files.iter().map(|file| &file.source).collect();
        let folder = sources[0].split('/').next().unwrap_or_default();
        input(&format!("{folder}/group-{}", &Fingerprint::of(&sources).0[..12]), files)
    }));
    inputs
}
