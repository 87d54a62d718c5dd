//! What spreadsheets and Parquet have in common: their cells have types, and become text here.

use jiff::civil::{DateTime, Time};

use crate::error::Result;

#[derive(Default)]
pub(super) struct Row {
    pub number: u64,
    pub cells: Vec<String>,
    /// The columns that hold a date or an error.
    pub altered: Vec<usize>,
}

pub(super) type RowIterator = Box<dyn Iterator<Item = Result<Row>> + Send>;

/// How a reader uses a column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Nothing,
    /// The items of a list are joined by bars.
    Values,
    /// The items of a list are joined by spaces.
    Prose,
}

/// One table of a file, of which nothing is read until it is asked for.
pub(super) trait Sheet: Send {
    fn name(&self) -> &str;

    /// Up to `count` rows, among which the header is.
    fn first_rows(&self, count: usize) -> Result<Vec<Row>>;

    /// The rows after the one with this number, and about how many they are. Unused cells may be left empty.
    fn rows_after(&self, header: u64, uses: &[Use]) -> Result<(RowIterator, u64)>;
}

/// The rows below a sheet's header.
pub(super) struct Rows {
    pub sheet: Box<dyn Sheet>,
    pub uses: Vec<Use>,
    rows: Option<(RowIterator, u64)>,
    /// Of the row last read.
    pub number: u64,
    pub altered: Vec<usize>,
}

impl Rows {
    pub fn new(sheet: Box<dyn Sheet>, header: &Row) -> Self {
        Self {
            sheet,
            uses: vec![Use::Values; header.cells.len()],
            rows: None,
            number: header.number,
            altered: Vec::new(),
        }
    }

    pub fn next(&mut self) -> Result<Option<Vec<String>>> {
        let (rows, _) = match &mut self.rows {
            Some(open) => open,
            None => self.rows.insert(self.sheet.rows_after(self.number, &self.uses)?),
        };
        let Some(Row { number, cells, altered }) = rows.next().transpose()? else { return Ok(None) };
        (self.number, self.altered) = (number, altered);
        Ok(Some(cells))
    }

    pub fn share_read(&self) -> f64 {
        self.rows.as_ref().map_or(0.0, |&(_, count)| (self.number as f64 / count.max(1) as f64).min(1.0))
    }
}

/// Spreadsheets and pandas store a date as its midnight.
pub(super) fn moment_text(moment: DateTime) -> String {
    if moment.time() == Time::midnight() {
        moment.date().to_string()
    } else {
        format!("{} {}", moment.date(), moment.time())
    }
}
