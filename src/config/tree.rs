//! YAML as a tree in which each value knows where it was written.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;
use serde_saphyr::Spanned;

use crate::error::{Error, Result};
use crate::formats::Input;

const SIZE_LIMIT: u64 = 16 << 20;
/// While the YAML is parsed, each `${VAR}` is replaced by its number in a list, between two of these private-use
/// characters. Without that, `[${DATA}/x]` would not be valid YAML.
const MARK: char = '\u{e000}';

#[derive(Clone)]
pub(super) enum Location {
    Line(PathBuf, u64),
    Set(String),
}

#[derive(Clone)]
pub(super) struct Node {
    pub origin: Location,
    pub value: Value,
}

#[derive(Clone)]
pub(super) enum Value {
    Scalar(Json),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Location {
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error::Usage(match self {
            Self::Line(path, line) => format!("{}: line {line}: {cause}", path.display()),
            Self::Set(assignment) => format!("--set {assignment}: {cause}"),
        })
    }

    /// The folder that relative paths start from.
    pub fn base(&self) -> &Path {
        match self {
            Self::Line(path, _) => {
                path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
            }
            Self::Set(_) => Path::new("."),
        }
    }
}

impl Node {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let input = Input::open(path).map_err(|error| Error::Usage(error.to_string()))?;
        let origin = |line| Location::Line(path.to_owned(), line);
        input.take(SIZE_LIMIT).read_to_end(&mut bytes).map_err(|error| origin(1).error(error))?;
        if bytes.len() as u64 == SIZE_LIMIT {
            return Err(origin(1).error("a pipeline file must be smaller than 16 MiB"));
        }
        match str::from_utf8(&bytes) {
            Ok(text) => parse(text, &origin),
            Err(_) => parse(&encoding_rs::WINDOWS_1252.decode_without_bom_handling(&bytes).0, &origin),
        }
    }

    /// Applies `dotted.key=value`. A number in the key picks an item of a list.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let origin = Location::Set(assignment.to_owned());
        let (key, text) = assignment.split_once('=').ok_or_else(|| origin.error("expected KEY=VALUE"))?;
        // `*.xml` would be a YAML alias.
        let text = if text.starts_with('*') { format!("./{text}") } else { text.to_owned() };
        let mut node = self;
        for part in key.trim().split('.') {
            node = node.child(part, &origin)?;
        }
        *node = parse(&text, &|_| origin.clone())?;
        Ok(())
    }

    fn child(&mut self, key: &str, origin: &Location) -> Result<&mut Self> {
        let position = key.parse::<usize>().ok();
        let no_item =
            || origin.error(format_args!("`{key}` is not the number of an item of that list; the first is 0"));
        match (&self.value, position) {
            (Value::Scalar(Json::Null), None) => self.value = Value::Map(Vec::new()),
            // A single value stands for a list of one.
            (Value::Scalar(_) | Value::Map(_), Some(_)) => self.value = Value::List(vec![self.clone()]),
            // The value is the short form of a mapping, as in `corpus: x`. It goes under an empty key, which `check`
            // replaces with the real one.
            (Value::Scalar(_), None) => self.value = Value::Map(vec![(String::new(), self.clone())]),
            (Value::List(items), None) if items.iter().all(|item| matches!(item.value, Value::Scalar(_))) => {
                let short = if let [only] = &items[..] { only.clone() } else { self.clone() };
                self.value = Value::Map(vec![(String::new(), short)]);
            }
            _ => {}
        }
        match (&mut self.value, position) {
            (Value::List(items), _) => match (&mut items[..], position) {
                ([only], None) => only.child(key, origin),
                (items, _) => position.and_then(|position| items.get_mut(position)).ok_or_else(no_item),
            },
            (Value::Map(entries), _) => {
                let position = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                    entries.push((key.to_owned(), Self { origin: origin.clone(), value: Value::Scalar(Json::Null) }));
                    entries.len() - 1
                });
                Ok(&mut entries[position].1)
            }
            (Value::Scalar(_), _) => Err(no_item()),
        }
    }
}

fn parse(text: &str, origin: &dyn Fn(u64) -> Location) -> Result<Node> {
    let (mut marked, mut variables, mut rest) = (String::new(), Vec::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let end = after.find(['}', '\n']).filter(|&end| after[end..].starts_with('}'));
        marked += before;
        marked += &end.map_or("${".into(), |_| format!("{MARK}{}{MARK}", variables.len()));
        variables.extend(end.map(|end| &after[..end]));
        rest = &after[end.map_or(0, |end| end + 1)..];
    }
    marked += rest;
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let yaml = serde_saphyr::from_str_with_options(&marked, options).map_err(|error| {
        origin(error.location().map_or(1, |at| at.line())).error(format_args!("not valid YAML: {error}"))
    })?;
    convert(yaml, 1, origin, &variables)
}

fn convert(yaml: Yaml, line: u64, origin: &dyn Fn(u64) -> Location, variables: &[&str]) -> Result<Node> {
    let value = match yaml {
        Yaml::Scalar(Json::String(text)) => {
            Value::Scalar(expand(&text, variables).map_err(|cause| origin(line).error(cause))?.into())
        }
        Yaml::Scalar(scalar) => Value::Scalar(scalar),
        Yaml::List(items) => {
            let items = items.into_iter().map(|item| convert(item.value, item.referenced.line(), origin, variables));
            Value::List(items.collect::<Result<_>>()?)
        }
        Yaml::Map(entries) => {
            let entry = |(key, value): (Spanned<String>, Yaml)| {
                Ok((key.value, convert(value, key.referenced.line(), origin, variables)?))
            };
            Value::Map(entries.into_iter().map(entry).collect::<Result<_>>()?)
        }
    };
    Ok(Node { origin: origin(line), value })
}

fn expand(text: &str, variables: &[&str]) -> Result<String, String> {
    let piece = |(position, piece): (usize, &str)| {
        let variable = piece.parse().ok().filter(|_| position % 2 == 1).and_then(|index: usize| variables.get(index));
        let Some(variable) = variable else { return Ok(piece.to_owned()) };
        let (name, default) =
            variable.split_once(":-").map_or((*variable, None), |(name, default)| (name, Some(default)));
        let value = std::env::var(name).ok().filter(|value| !value.is_empty()).or(default.map(str::to_owned));
        value.ok_or_else(|| format!("the environment variable {name} is not set"))
    };
    text.split(MARK).enumerate().map(piece).collect()
}

enum Yaml {
    Scalar(Json),
    List(Vec<Spanned<Yaml>>),
    Map(Vec<(Spanned<String>, Yaml)>),
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(YamlVisitor)
    }
}

struct YamlVisitor;

macro_rules! scalars {
    ($($method:ident: $kind:ty),*) => {
        $(fn $method<E>(self, value: $kind) -> Result<Yaml, E> {
            Ok(Yaml::Scalar(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for YamlVisitor {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value, a list or a mapping")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Json::Null))
    }

    fn visit_none<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Json::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Yaml::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Yaml::Map)
    }
}
