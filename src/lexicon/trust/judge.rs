//! Weighs what the text shows about each name that may be doubted. The weights were chosen on dev splits.

use std::collections::BTreeMap;

use super::contexts::ContextModel;
use super::synonyms::Synonyms;
use super::table::Key;
use super::usage::{Survey, Usage};
use super::{NameTrust, Trust};
use crate::dictionary::Dictionary;
use crate::lexicon::{Doubt, Lexicon};
use crate::text::{fold_words, is_distinctive, is_ordinary_word, is_short_symbol};

/// A shorter text, of less than about a hundred abstracts, casts doubt on nothing.
const LEAST_TOKENS: usize = 25_000;
/// A type keeps its capitals if texts write this share of its capitalised names so, as they do with genera.
const CAPITALS_KEPT: f32 = 0.7;
/// The likeness that is assumed where the text cannot show what the names' contexts are like.
const ASSUMED_LIKENESS: f32 = 0.8;
/// A name's own contexts are mixed with this many of its type's average, so that a rare name is not judged by chance.
const PRIOR_CONTEXTS: f32 = 3.0;
/// The evidence at which the trust is 0.2, the default `name_threshold`, and how fast the trust's logit rises with it.
const ENOUGH_EVIDENCE: f32 = 0.55;
const STEEPNESS: f32 = 8.0;
const DEFAULT_THRESHOLD: f32 = 0.2;
/// An adjective's trust is this many times the share of its documents that also have a noun for its concept.
const NOUN_WEIGHT: f32 = 3.0;

/// Nothing in it is random, so the same texts always give the same trust.
pub(crate) fn learn(texts: &[String], lexicon: &Lexicon) -> Trust {
    let mut survey = Survey::default();
    texts.iter().for_each(|text| survey.add(text, lexicon));
    let types = (0..lexicon.entity_types().len()).filter(|_| survey.token_count >= LEAST_TOKENS);
    let synonyms = Synonyms::new(&survey);
    Trust::new(
        types.flat_map(|entity_type| Judge::new(&survey, &lexicon.dictionary, entity_type).rows(&synonyms)).collect(),
    )
}

/// Whether it is an element's symbol of two letters with a charge, as `Ca2+` is. That means nothing else.
fn is_ion(name: &str) -> bool {
    matches!(name.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', rest @ ..] if !rest.iter().any(u8::is_ascii_alphabetic))
        && name.trim_end_matches(')').ends_with(['+', '⁺'])
}

/// Judges the names of one entity type.
struct Judge<'a> {
    survey: &'a Survey,
    dictionary: &'a Dictionary,
    entity_type: usize,
    keeps_capitals: bool,
}

struct Suspect<'a> {
    key: Key,
    usage: &'a Usage,
    doubt: Doubt,
    /// How much its contexts are like those of the distinctive names: about 0 for any word, and 1 for such a name.
    likeness: f32,
    /// See [`Synonyms::agreement`].
    agreement: f32,
}

impl<'a> Judge<'a> {
    fn new(survey: &'a Survey, dictionary: &'a Dictionary, entity_type: usize) -> Self {
        let judge = Self { survey, dictionary, entity_type, keeps_capitals: false };
        let tells = |usage: &Usage| {
            usage.within_sentences > 0 && is_distinctive(&usage.name) && judge.is_listed_with_capital(usage)
        };
        let capitals: Vec<_> =
            judge.names().filter(|(_, usage)| tells(usage)).map(|(key, _)| key.has_capitals).collect();
        let kept = capitals.iter().filter(|&&has_capitals| has_capitals).count();
        Self { keeps_capitals: kept as f32 > CAPITALS_KEPT * (capitals.len() + 1) as f32, ..judge }
    }

    fn names(&self) -> impl Iterator<Item = (Key, &'a Usage)> {
        self.survey
            .names
            .iter()
            .map(|(&key, usage)| (key, usage))
            .filter(|(key, _)| key.entity_type == self.entity_type)
    }

    fn name_count(&self, usage: &Usage) -> usize {
        self.dictionary.concept(usage.concept).names().len()
    }

    /// Whether the concept's names that begin like this one all have a capital.
    fn is_listed_with_capital(&self, usage: &Usage) -> bool {
        let begins_alike =
            |name: &&str| name.get(..2).zip(usage.name.get(..2)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
        let mut alike = self.dictionary.concept(usage.concept).names().filter(begins_alike).peekable();
        alike.peek().is_some() && alike.all(|name| name.starts_with(char::is_uppercase))
    }

    /// Whether it is a word of the field that only looks like a name: `thymus` is hardly ever the genus `Thymus`.
    fn is_lowered(&self, key: Key, usage: &Usage) -> bool {
        let with_capitals = self.survey.names.get(&Key { has_capitals: true, ..key });
        self.keeps_capitals
            && !key.has_capitals
            && self.name_count(usage) == 1
            && usage.name.chars().all(char::is_alphabetic)
            && self.is_listed_with_capital(usage)
            && usage.within_sentences > 2 + 9 * with_capitals.map_or(0, |usage| usage.within_sentences)
    }

    /// `None` for a name that is beyond doubt.
    fn doubt(&self, key: Key, usage: &Usage) -> Option<Doubt> {
        match &usage.name {
            _ if usage.is_class_word => Some(Doubt::ClassWord),
            _ if self.is_lowered(key, usage) => Some(Doubt::LowerCase),
            name if is_ordinary_word(name) => Some(Doubt::OrdinaryWord),
            name => (is_short_symbol(name) && !is_ion(name)).then_some(Doubt::ShortSymbol),
        }
    }

    fn rows(&self, synonyms: &Synonyms) -> Vec<NameTrust> {
        let examples = self.survey.examples(self.entity_type, |key, usage| self.doubt(key, usage).is_none());
        let model = ContextModel::fit(&examples, &self.survey.words);
        let suspect = |(key, usage): (Key, &'a Usage)| {
            let model = model.as_ref().filter(|_| usage.occurrences > 0);
            let doubt = self.doubt(key, usage).filter(|&doubt| doubt != Doubt::ClassWord || !key.has_capitals)?;
            Some(Suspect {
                key,
                usage,
                doubt,
                agreement: if doubt == Doubt::ShortSymbol { 0.0 } else { synonyms.agreement(usage) },
                likeness: model.map_or(ASSUMED_LIKENESS, |model| model.likeness(usage.contexts.iter())),
            })
        };
        let suspects: Vec<_> = self.names().filter_map(suspect).collect();
        let [of_words, of_symbols] = [false, true].map(|are_symbols| {
            let alike = suspects
                .iter()
                .filter(|one| one.usage.occurrences > 0 && (one.doubt == Doubt::ShortSymbol) == are_symbols);
            // Five imagined names keep a short list from being judged by a few bad ones.
            let (sum, count) = alike.fold((5.0, 5.0), |(sum, count), one| {
                (sum + (one.likeness + one.agreement).min(one.likeness.max(1.0)), count + 1.0)
            });
            sum / count
        });
        let mut name_counts: Vec<_> = suspects.iter().map(|suspect| self.name_count(suspect.usage)).collect();
        name_counts.sort_unstable();
        let evidence = |suspect: &Suspect| {
            let average = if suspect.doubt == Doubt::ShortSymbol { of_symbols } else { of_words };
            self.evidence(suspect, average, name_counts[name_counts.len() / 2])
        };
        // A word that has its synonyms as witnesses means the same in a heading: `Human`, `CHILDREN`.
        let witnessed = suspects.iter().filter(|suspect| !suspect.key.has_capitals && suspect.agreement > 0.0);
        let witnessed: BTreeMap<_, _> = witnessed.map(|suspect| (suspect.key.hash, evidence(suspect))).collect();
        let row = |suspect: &Suspect| {
            let evidence = witnessed.get(&suspect.key.hash).into_iter().copied().fold(evidence(suspect), f32::max);
            let trust = 1.0 / (1.0 + 4.0 * (-STEEPNESS * (evidence - ENOUGH_EVIDENCE)).exp());
            NameTrust {
                entity_type: self.entity_type,
                name: suspect.usage.name.clone(),
                has_capitals: (suspect.doubt != Doubt::ClassWord).then_some(suspect.key.has_capitals),
                occurrences: suspect.usage.occurrences,
                trust: (trust * 1000.0).ceil() / 1000.0,
                doubt: suspect.doubt,
            }
        };
        let estranged: BTreeMap<_, _> = self.names().filter_map(|(key, usage)| self.estranged(key, usage)).collect();
        let others = suspects.iter().filter(|suspect| !estranged.contains_key(&suspect.key.hash));
        others.map(row).chain(estranged.values().cloned()).collect()
    }

    /// The row for an adjective that has come to mean something else than its noun: `hydrophobic` is not about rabies.
    fn estranged(&self, key: Key, usage: &Usage) -> Option<(u64, NameTrust)> {
        let trust = (1.0 + NOUN_WEIGHT * usage.documents_with_noun as f32) / (1.0 + usage.documents as f32);
        let row = || NameTrust {
            entity_type: self.entity_type,
            name: usage.name.clone(),
            has_capitals: None,
            occurrences: usage.occurrences,
            trust: (trust * 1000.0).ceil() / 1000.0,
            doubt: Doubt::Adjective,
        };
        (!key.has_capitals && trust < DEFAULT_THRESHOLD).then(|| (key.hash, row()))
    }

    /// `average` is the mean likeness of the type's other suspects of this kind, and `usual_names` their concepts'
    /// median number of names.
    fn evidence(
        &self,
        &Suspect { key, usage, doubt, likeness, agreement }: &Suspect,
        average: f32,
        usual_names: usize,
    ) -> f32 {
        let count = usage.occurrences as f32;
        let contexts = (count * likeness + PRIOR_CONTEXTS * average) / (count + PRIOR_CONTEXTS);
        // `pain` is a part of many other names, and `data` of none.
        let containing = self.survey.containing.get(&(key.entity_type, key.hash)).map_or(0, |names| names.len());
        let relatives = (containing as f32).ln_1p().min(3.5);
        // A well-known concept has many synonyms. Few say nothing, because many dictionaries have none.
        let synonyms = (self.name_count(usage) as f32 / usual_names as f32).ln().clamp(0.0, 1.5);
        let concept = self.dictionary.concept(usage.concept);
        let preferred =
            f32::from(concept.names().len() > 1 && fold_words(concept.preferred_name()) == fold_words(&usage.name));
        let [as_name, otherwise] = usage.definitions.map(|count| count as f32);
        let definitions = (as_name - otherwise) / (as_name + otherwise + 2.0);
        // Texts say `this syndrome` of something that they have named before, but seldom `this cancer`.
        let referring = if doubt == Doubt::ClassWord { usage.referring as f32 / (count + 1.0) } else { 0.0 };
        let lowered = f32::from(doubt == Doubt::LowerCase);
        contexts
            + 0.9 * agreement
            + 0.3 * (average - 0.6)
            + 0.07 * relatives
            + 0.06 * preferred
            + 0.12 * synonyms
            + 0.25 * definitions
            - 12.0 * referring
            - 0.1 * lowered
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Tokens;

    #[test]
    fn an_adjective_is_doubted_if_its_documents_never_name_its_concept() {
        let lexicon = Lexicon::new(Dictionary::of(&[("t", "1", "hydrophobia"), ("t", "2", "ischemia")]));
        let text =
            |number: usize| ["A hydrophobic pocket.", "Ischemic cells.", "Ischemic cells die of ischemia."][number % 3];
        let texts: Vec<_> = (0..9000).map(|number| text(number).to_owned()).collect();
        let trust = learn(&texts, &lexicon);
        let rows: Vec<_> = trust.rows().iter().map(|row| (&*row.name, row.doubt, row.trust < 0.2)).collect();
        assert_eq!(rows, [("hydrophobic", Doubt::Adjective, true)]);
    }

    #[test]
    fn a_symbol_can_be_doubted_but_an_ion_cannot() {
        let lexicon = Lexicon::new(Dictionary::of(&[("t", "1", "calcium"), ("t", "2", "CD4+")]));
        let trust = learn(&vec!["We saw Ca and [Ca(2+)] and CD4+ cells.".to_owned(); 3000], &lexicon);
        let mut names: Vec<_> = trust.rows().iter().map(|row| &*row.name).collect();
        names.sort_unstable();
        assert_eq!(names, ["CD4+", "Ca"]);
    }

    #[test]
    fn an_ordinary_word_is_doubted_if_it_is_used_unlike_the_names_but_a_distinctive_name_never_is() {
        let drugs: Vec<_> = (0..240).map(|number| format!("drugomycin{number}")).collect();
        let names = drugs.iter().map(String::as_str).chain(["data", "lithium", "haloperidol"]);
        let lexicon = Lexicon::new(Dictionary::of(&names.map(|name| ("drug", name, name)).collect::<Vec<_>>()));
        let text = |number: usize| {
            let (drug, other) = (&drugs[number % 240], ["data", "haloperidol"][number % 2]);
            let drug = if number.is_multiple_of(7) { "lithium" } else { drug };
            format!(
                "They took 5 mg of {drug} daily. We analysed the {other} in detail. We analysed the thing{number} in detail."
            )
        };
        let texts: Vec<_> = (0..1500).map(text).collect();
        let trusts = |trust: &Trust| {
            let tokens = Tokens::new("data, lithium, haloperidol");
            lexicon
                .matcher
                .find(&tokens)
                .iter()
                .map(|name| trust.of(&tokens, name).map(|(trust, _)| trust >= 0.2))
                .collect::<Vec<_>>()
        };
        assert_eq!(trusts(&learn(&texts, &lexicon)), [Some(false), Some(true), None]);
        assert_eq!(trusts(&learn(&texts[..20], &lexicon)), [None; 3], "a few sentences show nothing");
    }
}
