//! Which names can be believed, as learnt from unlabelled text. `water` may be in a list of drugs, and `Data` is a
//! genus, but few texts mean them so.

mod contexts;
mod judge;
mod labelled;
mod synonyms;
mod table;
mod usage;

pub(crate) use judge::learn;
pub(crate) use labelled::from_labels;
pub(crate) use table::{NameTrust, Trust};
