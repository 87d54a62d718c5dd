//! How often each common name of the dictionary is a mention where it occurs: `lead` and `patient` seldom are.

use std::path::Path;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::atomic;
use crate::text::{TokenSpan, Tokens};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NameWeight {
    pub entity_type: usize,
    /// One of the spellings that fold to it.
    pub name: String,
    pub occurrences: usize,
    pub weight: f32,
}

#[derive(Clone, Default)]
pub(crate) struct NameWeights {
    rows: Vec<NameWeight>,
    by_key: HashMap<(usize, u64), f32>,
}

impl NameWeights {
    /// A model that has learnt no weights has no such file.
    pub(super) const FILE: &str = "name_weights.json";

    pub fn new(rows: Vec<NameWeight>) -> Self {
        let entry = |row: &NameWeight| {
            let tokens = Tokens::new(&row.name);
            ((row.entity_type, tokens.key(TokenSpan::new(0, tokens.len())).hash), row.weight)
        };
        Self { by_key: rows.iter().map(entry).collect(), rows }
    }

    pub fn load(folder: &Path) -> Result<Self> {
        atomic::read_json(&folder.join(Self::FILE)).map(Self::new)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        if self.rows.is_empty() { Ok(()) } else { atomic::write_json(&folder.join(Self::FILE), &self.rows) }
    }

    /// A name that was too rare to judge has the weight 1.
    pub fn of(&self, tokens: &Tokens, span: TokenSpan, entity_type: usize) -> f32 {
        self.by_key.get(&(entity_type, tokens.key(span).hash)).copied().unwrap_or(1.0)
    }
}
