//! The pipeline file's JSON Schema, generated from the settings' types.

use schemars::generate::SchemaSettings;
use serde_json::Value as Json;

use super::Pipeline;

/// The one full form of each setting.
pub(super) fn strict() -> Json {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Pipeline>().to_value()
}

/// `schemas/` is the code's output. `UPDATE_SCHEMAS=1 cargo test --release schemas` writes it again.
#[cfg(test)]
mod tests {
    use arrow_schema::{DataType, Fields};
    use serde_json::{Value as Json, json};

    use crate::output::{ShardTable, schema};
    use crate::versions::FORMAT;

    /// Adds the short forms and the empty values that a file may use.
    fn relaxed(mut schema: Json) -> Json {
        for key in ["items", "additionalProperties"] {
            if let Some(inner) = schema.get_mut(key).filter(|inner| inner.is_object()) {
                *inner = relaxed(inner.take());
            }
        }
        for inner in
            schema.get_mut("properties").and_then(Json::as_object_mut).into_iter().flat_map(|all| all.values_mut())
        {
            *inner = relaxed(inner.take());
        }
        let Some(object) = schema.as_object_mut() else { return schema };
        object.remove("format");
        object.remove("writeOnly");
        if object.get("type") == Some(&json!("object")) && !object.contains_key("required") {
            object.insert("type".into(), json!(["object", "null"]));
        }
        if let Some(default) = object.get("default").filter(|default| default.is_f64()).and_then(Json::as_f64) {
            object.insert("default".into(), json!((default as f32).to_string().parse::<f64>().unwrap()));
        }
        if object.get("default").is_some_and(Json::is_object) {
            object.remove("default");
        }
        let short = match object.remove("x-shorthand") {
            Some(key) => object["properties"].get(key.as_str().unwrap()).cloned(),
            None => object.get("items").cloned(),
        };
        match short {
            Some(short) => {
                json!({ "description": schema["description"].as_str().unwrap_or_default(), "anyOf": [schema, short] })
            }
            None => schema,
        }
    }

    fn columns(fields: &Fields) -> Json {
        fn kind(data_type: &DataType) -> Json {
            match data_type {
                DataType::List(item) => json!({ "list": kind(item.data_type()) }),
                DataType::Struct(fields) => json!({ "struct": columns(fields) }),
                DataType::Utf8 => json!("string"),
                other => json!(other.to_string().to_lowercase()),
            }
        }
        fields.iter().map(|field| json!({ "name": field.name(), "type": kind(field.data_type()), "nullable": field.is_nullable() })).collect()
    }

    #[test]
    fn schemas_are_up_to_date() {
        for (name, schema) in [
            ("pipeline.schema", relaxed(super::strict())),
            ("documents", columns(ShardTable::Documents.schema(FORMAT).fields())),
            ("mentions", columns(ShardTable::Mentions.schema(FORMAT).fields())),
            ("keys", columns(schema::keys().fields())),
            ("changes", columns(schema::changes().fields())),
            ("doubted", columns(crate::output::doubted::schema().fields())),
            ("concepts", columns(crate::dictionary::concepts::schema().fields())),
            ("hierarchy", columns(crate::dictionary::Relation::Parent.schema().fields())),
            ("xrefs", columns(crate::dictionary::Relation::Xref.schema().fields())),
            ("negatives", columns(crate::train::negatives::schema().fields())),
        ] {
            let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/{name}.json"));
            if std::env::var_os("UPDATE_SCHEMAS").is_some() {
                std::fs::write(&path, format!("{schema:#}\n")).unwrap();
            }
            let stored: Json = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            assert!(stored == schema, "{} is out of date: run this test with UPDATE_SCHEMAS=1", path.display());
        }
    }
}
