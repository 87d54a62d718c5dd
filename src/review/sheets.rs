//! The two sheets of `review`: names to judge, and a random sample of mentions.

use foldhash::{HashMap, HashSet};

use super::precision::state_of;
use super::questions::{Question, questions};
use super::sheet::{Cell, Sheet, SheetFiles};
use crate::annotate::Annotator;
use crate::error::Result;
use crate::output::CurrentRows;
use crate::tally::examples::{self, Example, Occurrence};
use crate::tally::{Tally, key_of};

const EXAMPLES: usize = 3;
/// More are drawn, because several may have the same sentence.
const DRAWN_EXAMPLES: usize = 6;
const OTHER_CONCEPTS: usize = 3;
/// A concept is offered if it has this confidence, or a name that is this similar.
const LIKELY_CONFIDENCE: f32 = 0.03;
const LIKELY_SIMILARITY: f32 = 0.75;

const NAME_COLUMNS: [(&str, u16); 12] = [
    ("entity_type", 12),
    ("mention", 24),
    ("concept_id", 18),
    ("concept_name", 26),
    ("count", 8),
    ("verdict", 18),
    ("status", 16),
    ("example_1", 60),
    ("example_2", 60),
    ("example_3", 60),
    ("other_concepts", 50),
    ("context", 20),
];
const SAMPLE_COLUMNS: [(&str, u16); 10] = [
    ("entity_type", 12),
    ("mention", 24),
    ("concept_id", 18),
    ("concept_name", 26),
    ("sentence", 90),
    ("correct", 10),
    ("doc_id", 12),
    ("source", 24),
    ("characters", 14),
    ("drawn_from", 22),
];

pub(crate) struct ReviewRequest {
    pub files: SheetFiles,
    pub names: usize,
    /// For each type.
    pub sample: usize,
}

/// Returns the number of rows of each sheet.
pub(crate) fn write(current: &CurrentRows, annotator: &Annotator, request: &ReviewRequest) -> Result<[usize; 2]> {
    let (tally, state) = (Tally::of(current)?, state_of(&current.output.manifests()));
    let questions = questions(&tally, annotator, request.names);
    let mut rows = HashMap::default();
    for (row, question) in questions.iter().enumerate() {
        rows.extend(
            question.spellings.keys().map(|text| (key_of((question.entity_type, text, question.concept_id)), row)),
        );
    }
    let draws_of = |one: &Occurrence| {
        let of_type = one.evidence.and_then(|_| tally.types.keys().position(|name| name == one.entity_type));
        [
            rows.get(&key_of((one.entity_type, one.text, one.concept_id))).copied(),
            of_type.map(|at| questions.len() + at),
        ]
    };
    let sizes = [vec![DRAWN_EXAMPLES; questions.len()], vec![request.sample; tally.types.len()]].concat();
    let mut drawn = examples::draw(current, &sizes, key_of(&state), draws_of)?;
    // The types take turns, so that a curator who stops early has still judged a random sample of each.
    let mut sample: Vec<_> = drawn.split_off(questions.len()).into_iter().flat_map(|all| (0..).zip(all)).collect();
    sample.sort_by_key(|&(turn, _): &(usize, _)| turn);
    let sheets = [
        Sheet {
            name: "names",
            columns: &NAME_COLUMNS,
            rows: questions
                .iter()
                .zip(drawn)
                .map(|(question, examples)| name_row(question, examples, annotator))
                .collect(),
        },
        Sheet {
            name: "sample",
            columns: &SAMPLE_COLUMNS,
            rows: sample.into_iter().filter_map(|(_, example)| sample_row(example, &state)).collect(),
        },
    ];
    request.files.write(&sheets).map(|()| sheets.map(|sheet| sheet.rows.len()))
}

fn text(text: &str) -> Cell {
    Cell::Text(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn name_row(question: &Question, examples: Vec<Example>, annotator: &Annotator) -> Vec<Cell> {
    let dictionary = &annotator.model.lexicon.dictionary;
    let entity_type = dictionary.entity_type(question.entity_type).expect("only the model's types are asked about");
    let concept = question.concept_id.and_then(|id| dictionary.find(entity_type, id));
    let links = annotator.nearest(question.text(), entity_type, OTHER_CONCEPTS + 1).into_iter();
    let likely = links.filter(|link| link.confidence >= LIKELY_CONFIDENCE || link.score() >= LIKELY_SIMILARITY);
    let others = likely
        .filter(|link| Some(link.concept) != concept)
        .take(OTHER_CONCEPTS)
        .map(|link| dictionary.concept(link.concept));
    let others: Vec<_> = others.map(|other| format!("{} = {}", other.preferred_name(), other.id())).collect();
    let name = concept.map_or("", |concept| dictionary.concept(concept).preferred_name());
    let mut cells = vec![
        text(question.entity_type),
        text(question.text()),
        Cell::Text(question.concept_id.unwrap_or_default().into()),
    ];
    cells.extend([text(name), Cell::Number(question.count()), text(""), text(&question.status())]);
    let mut seen = HashSet::default();
    let examples = examples.into_iter().filter(|example| seen.insert(example.sentence.clone()));
    let sentences = examples.map(|example| Cell::Sentence(example.sentence, example.within));
    cells.extend(sentences.chain(std::iter::repeat_with(|| text(""))).take(EXAMPLES));
    cells.extend([text(&others.join("; ")), text("")]);
    cells
}

fn sample_row(Example { doc_id, source, sentence, within, mention, .. }: Example, state: &str) -> Option<Vec<Cell>> {
    let one = mention?;
    let [id, name] = [&one.concept_id, &one.concept_name].map(|cell| cell.as_deref().unwrap_or_default());
    let place = format!("{} to {}", one.start_char, one.end_char);
    let [before, after] = [
        [&*one.entity_type, &one.mention, id, name].map(text).into(),
        Vec::from(["", &doc_id, &source, &place, state].map(text)),
    ];
    Some(before.into_iter().chain([Cell::Sentence(sentence, within)]).chain(after).collect())
}
