//! Values as the Arrow arrays that the columns hold.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, OffsetBufferBuilder, StringBuilder};
use arrow_array::{ArrayRef, Date32Array, Int32Array, ListArray, StringArray, StructArray};
use arrow_schema::DataType::{Int32, Utf8};
use arrow_schema::{DataType, Field, Fields};
use jiff::civil::{Date, date};

use crate::corpus::{Author, Document};
use crate::text::CharCounter;

pub(super) fn texts(values: impl Iterator<Item = impl AsRef<str>>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(values))
}

pub(super) fn optional_texts(values: impl Iterator<Item = Option<impl AsRef<str>>>) -> ArrayRef {
    Arc::new(StringArray::from_iter(values))
}

pub(super) fn numbers(values: impl Iterator<Item = i32>) -> ArrayRef {
    Arc::new(Int32Array::from_iter_values(values))
}

pub(super) fn list_of(item: DataType) -> DataType {
    DataType::new_list(item, true)
}

pub(super) fn lists(values: impl Iterator<Item = Option<impl IntoIterator<Item = impl AsRef<str>>>>) -> ArrayRef {
    let mut builder = ListBuilder::new(StringBuilder::new());
    builder.extend(values.map(|list| Some(list?.into_iter().map(Some))));
    Arc::new(builder.finish())
}

pub(super) fn section_fields() -> Fields {
    [("label", Utf8), ("start_char", Int32), ("end_char", Int32)]
        .map(|(name, kind)| Field::new(name, kind, false))
        .to_vec()
        .into()
}

pub(super) fn sections(documents: &[Document]) -> ArrayRef {
    let mut offsets = OffsetBufferBuilder::new(documents.len());
    let (mut labels, mut spans) = (Vec::new(), Vec::new());
    for document in documents {
        let mut counter = CharCounter::new(&document.text);
        offsets.push_length(document.sections.len());
        labels.extend(document.sections.iter().map(|section| &section.label));
        spans.extend(document.sections.iter().map(|section| counter.convert(section.span)));
    }
    let (starts, ends) = (spans.iter().map(|span| span.start as i32), spans.iter().map(|span| span.end as i32));
    let items =
        StructArray::new(section_fields(), vec![texts(labels.into_iter()), numbers(starts), numbers(ends)], None);
    let field = Field::new_list_field(DataType::Struct(section_fields()), true);
    Arc::new(ListArray::new(Arc::new(field), offsets.finish(), Arc::new(items), None))
}

pub(super) fn dates(values: impl Iterator<Item = Option<Date>>) -> ArrayRef {
    let days = |day: Date| (day.duration_since(date(1970, 1, 1)).as_hours() / 24) as i32;
    Arc::new(Date32Array::from_iter(values.map(|day| day.map(days))))
}

pub(super) fn author_fields() -> Fields {
    let columns = [("name", Utf8), ("orcid", Utf8), ("affiliations", list_of(Utf8))];
    columns.map(|(name, kind)| Field::new(name, kind, true)).to_vec().into()
}

pub(super) fn authors(documents: Vec<Option<&[Author]>>) -> ArrayRef {
    let mut offsets = OffsetBufferBuilder::new(documents.len());
    documents.iter().for_each(|authors| offsets.push_length(authors.map_or(0, <[_]>::len)));
    let all = || documents.iter().copied().flatten().flatten();
    let columns = vec![
        optional_texts(all().map(|author| Some(&author.name))),
        optional_texts(all().map(|author| author.orcid.as_ref())),
        lists(all().map(|author| Some(&author.affiliations))),
    ];
    let field = Field::new_list_field(DataType::Struct(author_fields()), true);
    let items = Arc::new(StructArray::new(author_fields(), columns, None));
    Arc::new(ListArray::new(
        Arc::new(field),
        offsets.finish(),
        items,
        Some(documents.iter().map(Option::is_some).collect()),
    ))
}
