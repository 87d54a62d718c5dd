//! PubMed's revisions and deletions across files: which rows are current, dropping the others,
//! and the log of what changed.

mod compact;
mod current;
mod ledger;
mod order;
mod views;

pub(crate) use compact::compact;
pub(crate) use current::{Audit, audit_all};
pub(crate) use ledger::{Changes, Ledger};
pub(crate) use order::{Sequence, gaps, is_plausible_end, rank, replacing_year};
pub(crate) use views::{Current, write_views};
