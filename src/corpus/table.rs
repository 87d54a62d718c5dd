//! Documents from the rows of a table.

use super::columns::{ONLY_TITLES, Positions, lacks_kept};
use super::{Columns, Reader, Record};
use crate::error::Result;
use crate::formats::tabular::{Table, column};
use crate::progress;

pub(super) struct TableReader {
    table: Table,
    positions: Positions,
    count: u64,
    has_warned: bool,
}

impl TableReader {
    pub fn new(mut table: Table, columns: &Columns) -> Self {
        let positions = columns.find(&table.header, true).expect("the header was accepted");
        if !positions.has_text() && table.header.len() > 1 + usize::from(positions.id.is_some()) {
            progress::warn(table.error(ONLY_TITLES));
        }
        for title in columns.keep.iter().filter(|title| column(&table.header, &[title]).is_none()) {
            progress::warn(table.error(lacks_kept(title)));
        }
        table.select(|column| positions.use_of(column));
        Self { positions, table, count: 0, has_warned: false }
    }
}

impl Reader for TableReader {
    fn next_record(&mut self) -> Result<Option<Record>> {
        let Some(row) = self.table.next_row()? else { return Ok(None) };
        self.table.check_cells(self.positions.id)?;
        if self.table.was_short && !std::mem::replace(&mut self.has_warned, true) {
            progress::warn(
                self.table.error("the row has too few cells: a cell with a line break needs quotation marks"),
            );
        }
        self.count += 1;
        Ok(Some(self.positions.record(&row, self.count)))
    }

    fn file_bytes(&self) -> u64 {
        self.table.file_bytes()
    }
}
