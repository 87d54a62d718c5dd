//! What to learn from: a sample of text, negatives and their filter, names, and the loop over them.

pub(crate) mod distil;
mod example;
mod filter;
mod fit;
pub(crate) mod gold;
pub(crate) mod joint;
pub(crate) mod linker;
mod name_pairs;
mod names;
pub(crate) mod negatives;
mod random;
pub(crate) mod sample;
mod settings;
pub(crate) mod syngen;
pub(crate) mod weak_labels;

pub(crate) use example::Example;
pub(crate) use fit::Summary;
pub(crate) use names::few_shot;
pub(crate) use settings::TrainSettings;
