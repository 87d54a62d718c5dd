//! The reasons for which a name in a text may be no mention.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Doubt {
    OrdinaryWord,
    ShortSymbol,
    LowerCase,
    Adjective,
    ClassWord,
    FamilyName,
    TwoLetters,
    AfterNon,
    Amount,
    PartOfSymbol,
    DefinedOtherwise,
    Blocked,
    Corrected,
}

impl Doubt {
    pub const ALL: [Self; 13] = [
        Self::OrdinaryWord,
        Self::ShortSymbol,
        Self::LowerCase,
        Self::Adjective,
        Self::ClassWord,
        Self::FamilyName,
        Self::TwoLetters,
        Self::AfterNon,
        Self::Amount,
        Self::PartOfSymbol,
        Self::DefinedOtherwise,
        Self::Blocked,
        Self::Corrected,
    ];

    pub fn of_text(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|doubt| doubt.text() == text)
    }

    /// Whether it is about the name itself, and not about the words beside one occurrence or a user's verdict.
    pub fn is_about_the_name(self) -> bool {
        self <= Self::TwoLetters
    }

    /// Whether it holds only while the name's trust is below `name_threshold`.
    pub fn is_from_trust(self) -> bool {
        self <= Self::ClassWord
    }

    /// As `doubted.parquet` and `--explain` give it.
    pub fn text(self) -> &'static str {
        match self {
            Self::OrdinaryWord => "an ordinary word that the corpus uses unlike other names",
            Self::ShortSymbol => "a short symbol that the corpus uses unlike other names",
            Self::LowerCase => "written in lower case, unlike other names",
            Self::Adjective => "an adjective that the corpus uses apart from its noun",
            Self::ClassWord => "the word for a whole class of names",
            Self::FamilyName => "fits a whole family of genes, and the document does not name this one",
            Self::TwoLetters => "two letters or an ambiguous formula, and the document does not name its concept",
            Self::AfterNon => "follows non-",
            Self::Amount => "its number is an amount",
            Self::PartOfSymbol => "part of a longer symbol",
            Self::DefinedOtherwise => "its definition is no mention",
            Self::Blocked => "blocked",
            Self::Corrected => "a correction says no",
        }
    }
}
