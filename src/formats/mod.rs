//! Users' files as text, tables and XML, whatever their compression and encoding.

pub(crate) mod cells;
mod input;
mod markup;
pub(crate) mod tabular;
pub(crate) mod xml;

pub(crate) use input::{Input, ReadBytes};
pub(crate) use markup::without_markup;
