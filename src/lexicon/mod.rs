//! Indexes of a dictionary's names. They decide in which forms a name counts, find names in a text, and find the names
//! that are most similar to a text.

mod adjectives;
mod case;
mod class_words;
mod doubt;
mod families;
mod forms;
mod formulas;
mod homonyms;
mod indexes;
mod matcher;
mod name_index;
mod name_list;
mod spelling;
pub(crate) mod surroundings;
mod trigrams;
pub(crate) mod trust;
mod variants;

pub(crate) use class_words::ClassWords;
pub(crate) use doubt::Doubt;
pub(crate) use indexes::Lexicon;
pub(crate) use matcher::{Match, Matcher};
pub(crate) use name_list::{NameKey, NameList};
pub(crate) use trigrams::{Neighbour, TrigramIndex};
pub(crate) use trust::{NameTrust, Trust};
pub(crate) use variants::{in_running_text, natural_form};
