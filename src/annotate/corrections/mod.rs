//! The user's verdicts on names: reading them, checking them against the dictionary, and applying them to a text.
//! Block and allow lists are verdicts too.

mod file;
mod rules;
mod verdicts;

pub(crate) use file::{Answer, Correction, CorrectionFiles, Verdict, correction_files};
pub(crate) use rules::Rules;
pub(super) use verdicts::Verdicts;
