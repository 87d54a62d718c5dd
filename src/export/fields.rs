//! Texts and ids as the line-based formats need them.

use crate::output::DocumentRow;
use crate::store::Fingerprint;

/// Tabs and line breaks become spaces, so that offsets hold.
pub(super) fn on_one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ")
}

/// Returns a short hash of the document's source and id, to tell it from other documents with the same id.
pub(super) fn suffix(DocumentRow { key, .. }: &DocumentRow) -> String {
    Fingerprint::of(&(key.source, key.id)).0[..12].to_owned()
}
