//! The names to ask a curator about, in the order of how many mentions a verdict is expected to change.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::annotate::Annotator;
use crate::lexicon::{Doubt, NameKey};
use crate::tally::{Name, Tally, TypeTally};

/// Rough chances that a text is a mention, apart from whether its link is right. They only order the rows.
const OF_SEVERAL_WORDS: f64 = 0.97;
const OF_ONE_WORD: f64 = 0.9;
const OF_THE_MODEL: f64 = 0.75;
/// For a name that may be doubted, with a trust of 0 and of 1.
const BY_TRUST: [f64; 2] = [0.4, 0.9];
const OF_A_DROPPED_NAME: f64 = 0.1;

/// A name with one concept.
#[derive(Default)]
pub(crate) struct Question<'a> {
    pub entity_type: &'a str,
    pub concept_id: Option<&'a str>,
    /// How often it is written in each way.
    pub spellings: BTreeMap<&'a str, u64>,
    /// How often each kind of evidence found it, and how often each doubt dropped it.
    origins: BTreeMap<Result<&'a str, Doubt>, u64>,
    expected_changes: f64,
}

impl<'a> Question<'a> {
    /// The commonest spelling. Lower case sorts last, and so wins a tie.
    pub fn text(&self) -> &'a str {
        self.spellings.iter().max_by_key(|&(_, count)| count).map_or("", |(text, _)| text)
    }

    pub fn count(&self) -> u64 {
        self.spellings.values().sum()
    }

    /// What found it, or why it was dropped.
    pub fn status(&self) -> String {
        let part = |(origin, count): (&Result<&str, Doubt>, &u64)| {
            let count = if self.origins.len() > 1 { format!(" ({count})") } else { String::new() };
            origin.map_or_else(
                |doubt| format!("dropped: {}{count}", doubt.text()),
                |evidence| format!("{evidence}{count}"),
            )
        };
        self.origins.iter().map(part).collect::<Vec<_>>().join("; ")
    }
}

/// The first `count` questions. Names that have a verdict are left out.
pub(crate) fn questions<'a>(tally: &'a Tally, annotator: &Annotator, count: usize) -> Vec<Question<'a>> {
    let mut all = Vec::new();
    for (name, tally) in &tally.types {
        let Some(entity_type) = annotator.model.lexicon.dictionary.entity_type(name) else { continue };
        all.extend(of_type(name, entity_type, tally, annotator));
        // Sums of weights differ in their last bits from run to run.
        all.sort_by_cached_key(|one| {
            (-(one.expected_changes * 1e3).round() as i64, one.entity_type, one.text(), one.concept_id)
        });
        all.truncate(count);
    }
    all
}

fn of_type<'a>(
    type_name: &'a str,
    entity_type: usize,
    tally: &'a TypeTally,
    annotator: &Annotator,
) -> Vec<Question<'a>> {
    let mut questions = HashMap::<_, Question>::default();
    let mut add = |name: &'a Name, origin, count: u64, changes: f64| {
        let concept_id = name.concept_id.as_deref();
        let concept = concept_id.and_then(|id| annotator.model.lexicon.dictionary.find(entity_type, id));
        if !annotator.rules.has_judged(entity_type, &name.text, concept) {
            let question = questions.entry((NameKey::of(&name.text), concept_id)).or_default();
            (question.entity_type, question.concept_id) = (type_name, concept_id);
            *question.spellings.entry(&name.text).or_default() += count;
            *question.origins.entry(origin).or_default() += count;
            question.expected_changes += changes;
        }
    };
    for row in tally.spellings.rows() {
        let (name, evidence) = (&row.label.name, &*row.label.evidence);
        let is_mention = match annotator.trust_in(&name.text, entity_type) {
            _ if evidence == "model" => OF_THE_MODEL,
            _ if evidence == "abbreviation" || name.text.contains(' ') => OF_SEVERAL_WORDS,
            Some(trust) => BY_TRUST[0] + f64::from(trust) * (BY_TRUST[1] - BY_TRUST[0]),
            None => OF_ONE_WORD,
        };
        add(name, Ok(evidence), row.count, row.count as f64 - is_mention * row.weight);
    }
    for row in tally.dropped.rows().filter(|row| row.label.1.is_about_the_name()) {
        let (name, doubt) = row.label;
        let by_trust = if doubt.is_from_trust() { row.weight } else { 0.0 };
        add(name, Err(*doubt), row.count, OF_A_DROPPED_NAME * row.count as f64 + by_trust);
    }
    questions.into_values().collect()
}
