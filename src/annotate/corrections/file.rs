//! Reads tables of corrections, and the answers of random samples.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::formats::cells::unguarded;
use crate::formats::tabular::{Table, column};
use crate::store::{Fingerprint, atomic};
use crate::text::fold_words;

/// In a folder of corrections, only files with these endings are read.
const ENDINGS: [&str; 5] = ["xlsx", "csv", "tsv", "txt", "parquet"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Verdict {
    No,
    Ok,
    /// It is a mention of the concept with this id.
    Concept(String),
}

/// A row that has a verdict.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Correction {
    pub mention: String,
    pub verdict: Verdict,
    pub entity_type: Option<String>,
    pub concept_id: Option<String>,
    /// The row holds only in sentences that have one of these. Without any, it holds everywhere.
    pub context: Vec<String>,
    /// The file and the row, for messages.
    #[serde(skip)]
    pub place: String,
}

impl Correction {
    /// Stands for what the row says, wherever it is. It is short, because every shard lists those that matched.
    pub fn id(&self) -> Fingerprint {
        Fingerprint(Fingerprint::of(self).0[..12].into())
    }

    pub(super) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Failed(format!("{}: {cause}", self.place))
    }
}

/// The answer for one mention of a random sample.
pub(crate) struct Answer {
    pub entity_type: String,
    pub is_correct: bool,
    /// Stands for the output that the sample was drawn from.
    pub drawn_from: String,
    /// The document and the offset, by which an answer that is given twice counts once.
    pub occurrence: Option<[String; 3]>,
}

/// All that a pipeline's `corrections` hold.
#[derive(Default)]
pub(crate) struct CorrectionFiles {
    pub corrections: Vec<Correction>,
    pub answers: Vec<Answer>,
}

/// The paths, with each folder replaced by the tables in it. A spreadsheet's lock files are left out.
pub(crate) fn correction_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let is_table = |name: &String| {
        !name.starts_with(['.', '~'])
            && name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&&*ending.to_lowercase()))
    };
    let files_of = |path: &PathBuf| match path.is_dir() {
        true => atomic::listing(path).into_iter().filter(is_table).map(|name| path.join(name)).collect(),
        false => vec![path.clone()],
    };
    paths.iter().flat_map(files_of).collect()
}

impl CorrectionFiles {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut all = Self::default();
        for file in correction_files(paths) {
            if !file.exists() {
                return Err(Error::file(&file, "there is no such file or folder of corrections"));
            }
            let (verdicts, answers) = (sheets_with(&file, "verdict")?, sheets_with(&file, "correct")?);
            if verdicts.is_empty() && answers.is_empty() {
                let cause =
                    "no header with the columns `mention` and `verdict` was found, nor with `mention` and `correct`";
                return Err(Error::file(&file, cause));
            }
            verdicts.into_iter().try_for_each(|table| all.read_verdicts(table))?;
            answers.into_iter().try_for_each(|table| all.read_answers(table))?;
        }
        Ok(all)
    }

    /// Whether somebody has filled in a sheet that `review` wrote. It fails for any other file.
    pub fn has_entries(file: &Path) -> Result<bool> {
        Self::read(&[file.into()]).map(|all| !all.corrections.is_empty() || !all.answers.is_empty())
    }

    fn read_verdicts(&mut self, mut table: Table) -> Result<()> {
        let columns =
            ["mention", "verdict", "entity_type", "concept_id", "context"].map(|title| column(&table.header, &[title]));
        while let Some(row) = table.next_row()? {
            let [mention, verdict, entity_type, concept_id, context] = columns.map(|at| cell(&row, at));
            let Some(verdict) = verdict else { continue };
            table.check_cells(columns.into_iter().flatten())?;
            let mention = mention.filter(|mention| !fold_words(mention).is_empty());
            let words = context.iter().flat_map(|words| words.split('|')).map(str::trim);
            self.corrections.push(Correction {
                mention: mention.ok_or_else(|| table.error("the row has a verdict, but no word under `mention`"))?,
                verdict: match verdict.to_lowercase().as_str() {
                    "ok" => Verdict::Ok,
                    "no" => Verdict::No,
                    _ => Verdict::Concept(verdict),
                },
                entity_type,
                concept_id,
                context: words.filter(|word| !word.is_empty()).map(str::to_owned).collect(),
                place: table.place(),
            });
        }
        Ok(())
    }

    fn read_answers(&mut self, mut table: Table) -> Result<()> {
        let titles = ["correct", "entity_type", "drawn_from", "source", "doc_id", "characters"];
        let columns = titles.map(|title| column(&table.header, &[title]));
        while let Some(row) = table.next_row()? {
            let [answer, entity_type, drawn_from, source, id, characters] = columns.map(|at| cell(&row, at));
            let Some(answer) = answer else { continue };
            self.answers.push(Answer {
                is_correct: match answer.to_lowercase().as_str() {
                    "yes" => true,
                    "no" => false,
                    _ => return Err(table.error(format_args!("`correct` must be yes, no or empty, not {answer:?}"))),
                },
                entity_type: entity_type.ok_or_else(|| table.error("the row has an answer, but no `entity_type`"))?,
                drawn_from: drawn_from.unwrap_or_default(),
                occurrence: id.zip(characters).map(|(id, characters)| [source.unwrap_or_default(), id, characters]),
            });
        }
        Ok(())
    }
}

fn sheets_with(file: &Path, title: &str) -> Result<Vec<Table>> {
    let has_both = |header: &[String]| ["mention", title].iter().all(|title| column(header, &[title]).is_some());
    Ok(Table::open_all(file, None, |header| 2 * usize::from(has_both(header)))?.unwrap_or_default())
}

fn cell(row: &[String], column: Option<usize>) -> Option<String> {
    Some(unguarded(row[column?].trim()).to_owned()).filter(|cell| !cell.is_empty())
}
