//! Checks the YAML tree against the settings' schema, and converts it to the one form that serde reads.
//!
//! A single value becomes a list where one is expected, a short form such as `corpus: x` becomes its mapping, and a
//! relative path is resolved against the place where it was written.

use std::path::PathBuf;

use serde_json::{Map, Value as Json, json};

use super::tree::{Node, Value};
use crate::error::{Error, Result};
use crate::fetch::{self, hub};
use crate::nn::Choice;
use crate::output::Sequence;

pub(super) fn to_json(node: &Node, schema: &Json, key: &str) -> Result<Json> {
    // An optional setting's schema is `anyOf: [the real schema, null]`.
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    let kind = schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("string");
    match (kind, &node.value) {
        ("object", Value::Map(entries)) => mapping(node, entries, schema, key),
        ("object", _) if schema["x-shorthand"].is_string() => {
            mapping(node, &[(String::new(), node.clone())], schema, key)
        }
        ("object", _) => Err(wrong(node, key, "a mapping of keys to values")),
        ("array", Value::List(items)) if items.is_empty() && schema["minItems"] == 1 => {
            Err(wrong(node, key, "a list with an item"))
        }
        ("array", Value::List(items)) => items.iter().map(|item| to_json(item, &schema["items"], key)).collect(),
        ("array", _) => Ok(json!([to_json(node, &schema["items"], key)?])),
        (_, Value::Scalar(Json::Null) | Value::List(_) | Value::Map(_)) => Err(wrong(node, key, "a single value")),
        (_, Value::Scalar(Json::String(text))) => scalar(node, text, kind, schema, key),
        (_, Value::Scalar(other)) => scalar(node, &other.to_string(), kind, schema, key),
    }
}

fn wrong(node: &Node, key: &str, expected: &str) -> Error {
    let subject = if key.is_empty() { "a pipeline".to_owned() } else { format!("`{key}`") };
    match &node.value {
        Value::Scalar(found) if !found.is_null() => {
            node.origin.error(format_args!("{subject} must be {expected}, not {found}"))
        }
        _ => node.origin.error(format_args!("{subject} must be {expected}")),
    }
}

fn mapping(node: &Node, entries: &[(String, Node)], schema: &Json, key: &str) -> Result<Json> {
    let full = |name: &str| if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") };
    let mut object = Map::new();
    for (name, child) in entries {
        let name = if name.is_empty() { schema["x-shorthand"].as_str() } else { Some(name.as_str()) };
        let name = name.ok_or_else(|| wrong(child, key, "a mapping of keys to values"))?;
        let Some(rule) =
            schema["properties"].get(name).or(schema.get("additionalProperties").filter(|rule| rule.is_object()))
        else {
            let known = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            let nearest = known.max_by(|a, b| strsim::jaro_winkler(a, name).total_cmp(&strsim::jaro_winkler(b, name)));
            let nearest = nearest.map_or("", String::as_str);
            return Err(child.origin.error(format_args!(
                "unknown key `{}`; the nearest known key is `{}`",
                full(name),
                full(nearest)
            )));
        };
        // A key with nothing after it has its default.
        if matches!(child.value, Value::Scalar(Json::Null)) {
            object.remove(name);
        } else {
            object.insert(name.to_owned(), to_json(child, rule, &full(name))?);
        }
    }
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
    match required.find(|&name| !object.contains_key(name)) {
        Some(name) => Err(node.origin.error(format_args!("`{}` is missing", full(name)))),
        None => Ok(object.into()),
    }
}

/// Converts a scalar to the type that the schema wants. It is always parsed from text, because a `${VAR}` gives only
/// text.
fn scalar(node: &Node, text: &str, kind: &str, schema: &Json, key: &str) -> Result<Json> {
    let constants = schema["oneOf"].as_array().into_iter().flatten().map(|choice| &choice["const"]);
    let choices: Vec<_> =
        constants.chain(schema["enum"].as_array().into_iter().flatten()).filter_map(Json::as_str).collect();
    match kind {
        "boolean" => match text.to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true.into()),
            "false" | "no" | "off" => Ok(false.into()),
            _ => Err(wrong(node, key, "true or false")),
        },
        "integer" | "number" => number(text, kind == "integer", schema).map_err(|expected| wrong(node, key, &expected)),
        _ if choices.contains(&&*text.to_lowercase()) => Ok(text.to_lowercase().into()),
        _ if !choices.is_empty() && !choices.contains(&text) => {
            Err(wrong(node, key, &format!("one of {}", choices.join(", "))))
        }
        _ if text.trim().is_empty() => Err(wrong(node, key, "some text")),
        _ => string(node, text, schema).map_err(|expected| wrong(node, key, expected)),
    }
}

fn number(text: &str, is_whole: bool, schema: &Json) -> Result<Json, String> {
    let value =
        if is_whole { text.parse::<u64>().ok().map(Json::from) } else { text.parse::<f64>().ok().map(Json::from) };
    let (least, most) = (schema["minimum"].as_f64().unwrap_or(0.0), schema["maximum"].as_f64());
    let is_in_range =
        |value: &Json| value.as_f64().is_some_and(|value| (least..=most.unwrap_or(f32::MAX.into())).contains(&value));
    let noun = if is_whole { "a whole number" } else { "a number" };
    value.filter(is_in_range).ok_or_else(|| match most {
        Some(most) if most == least => format!("{least}"),
        Some(most) => format!("{noun} from {least} to {most}"),
        None => format!("{noun}, {least} or more"),
    })
}

fn string(node: &Node, text: &str, schema: &Json) -> Result<Json, &'static str> {
    let written = match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(text),
    };
    let path = node.origin.base().join(&written);
    let as_json = |path: &std::path::Path| path.to_str().map(Json::from).ok_or("a path that is valid UTF-8");
    match schema["format"].as_str() {
        Some("url" | "path-or-url") if fetch::is_url(text) => Ok(text.into()),
        Some("url") => Err("a URL that starts with https:// or http://"),
        Some("device") if text.parse::<Choice>().is_err() => Err(Choice::EXPECTED),
        Some("revision") if !hub::is_revision(text) => Err("a commit, or the name of a tag or a branch"),
        Some("md5") if !fetch::is_md5(text) => Err("32 hexadecimal digits"),
        Some("pubmed-file") if Sequence::of(text).is_none() => Err("the name of a PubMed file, such as pubmed26n1334"),
        Some("path" | "path-or-url") => as_json(&path),
        Some("path-pattern") => Ok(json!({ "base": as_json(node.origin.base())?, "written": as_json(&written)? })),
        Some("path-or-hub-name") if path.is_dir() || !hub::is_name(text) => {
            as_json(&std::path::absolute(&path).unwrap_or(path))
        }
        Some("semantic-type") => match text.as_bytes() {
            [b'T', digits @ ..] if digits.len() == 3 && digits.iter().all(u8::is_ascii_digit) => Ok(text.into()),
            _ => Err("the id of a semantic type, such as T047"),
        },
        _ => Ok(text.into()),
    }
}
