//! Documents as the columns of `documents/`.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, OffsetBufferBuilder, StringBuilder};
use arrow_array::{ArrayRef, BooleanArray, Int32Array, ListArray, StringArray, StructArray};
use arrow_schema::{DataType, Field};

use super::Document;
use super::document::Citation;
use crate::store::keys::key_columns;
use crate::store::schema;
use crate::text::CharCounter;

pub(crate) fn documents(documents: &[Document], source: &str) -> Vec<ArrayRef> {
    let citations = || documents.iter().map(|document| document.citation.as_ref());
    let list = |field: fn(&Citation) -> &Option<Vec<String>>| -> ArrayRef {
        let mut builder = ListBuilder::new(StringBuilder::new());
        builder.extend(citations().map(|citation| Some(field(citation?).as_ref()?.iter().map(Some))));
        Arc::new(builder.finish())
    };
    let mut columns = key_columns(documents.iter().map(|document| document.key(source)));
    columns.extend::<[ArrayRef; _]>([
        Arc::new(StringArray::from_iter_values(documents.iter().map(|document| &document.text))),
        sections(documents),
        Arc::new(citations().map(|citation| citation?.year).collect::<Int32Array>()),
        Arc::new(citations().map(|citation| citation?.journal.as_ref()).collect::<StringArray>()),
        Arc::new(citations().map(|citation| citation?.doi.as_ref()).collect::<StringArray>()),
        list(|citation| &citation.languages),
        list(|citation| &citation.publication_types),
        list(|citation| &citation.mesh_ids),
        Arc::new(citations().map(|citation| citation?.retracted).collect::<BooleanArray>()),
    ]);
    columns
}

fn sections(documents: &[Document]) -> ArrayRef {
    let mut offsets = OffsetBufferBuilder::new(documents.len());
    let (mut labels, mut starts, mut ends) = (StringBuilder::new(), Vec::new(), Vec::new());
    for document in documents {
        let mut counter = CharCounter::new(&document.text);
        offsets.push_length(document.sections.len());
        for section in &document.sections {
            let span = counter.convert(section.span);
            labels.append_value(&section.label);
            starts.push(span.start as i32);
            ends.push(span.end as i32);
        }
    }
    let columns: Vec<ArrayRef> =
        vec![Arc::new(labels.finish()), Arc::new(Int32Array::from(starts)), Arc::new(Int32Array::from(ends))];
    let items = StructArray::new(schema::section_fields(), columns, None);
    let field = Field::new_list_field(DataType::Struct(schema::section_fields()), true);
    Arc::new(ListArray::new(Arc::new(field), offsets.finish(), Arc::new(items), None))
}
