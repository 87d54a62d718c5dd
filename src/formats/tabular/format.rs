//! Tells a spreadsheet or a Parquet file by its content, and opens it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::typed::Sheet;
use super::{parquet, workbook};
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Parquet,
    Xlsx,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let mut magic = [0; 4];
        File::open(path).ok()?.read_exact(&mut magic).ok()?;
        match &magic {
            // A text file may start with `PAR1` too, since that is also a gene's name.
            b"PAR1" => parquet::is_parquet(path).then_some(Self::Parquet),
            b"PK\x03\x04" => workbook::is_workbook(path).then_some(Self::Xlsx),
            _ => None,
        }
    }

    /// Each table in the file, or only the named sheet.
    pub fn open(self, path: &Path, sheet: Option<&str>) -> Result<Vec<Box<dyn Sheet>>> {
        match self {
            Self::Parquet => Ok(vec![parquet::open(path)?]),
            Self::Xlsx => workbook::open(path, sheet),
        }
    }
}
