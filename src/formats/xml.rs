//! Streams the records of an XML file, each as a small tree.

use quick_xml::XmlVersion;
use quick_xml::escape::resolve_html5_entity;
use quick_xml::events::{BytesStart, Event};

use super::Input;
use crate::error::{Error, Result};

pub(crate) const DEPTH_LIMIT: usize = 256;
/// The most elements, attributes and pieces of text in one record. Each takes about 100 bytes of memory.
const NODE_LIMIT: usize = 2_000_000;

pub(crate) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    pub content: Vec<Node>,
}

pub(crate) enum Node {
    Text(String),
    Element(Element),
}

impl Element {
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// The elements at a path such as `ConceptList/Concept`.
    pub fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |parents, name| {
            let nodes = parents.into_iter().flat_map(|parent| &parent.content);
            nodes
                .filter_map(|node| {
                    if let Node::Element(child) = node
                        && child.name == name
                    {
                        Some(child)
                    } else {
                        None
                    }
                })
                .collect()
        })
    }

    /// Returns the element's text, including that of all elements inside it.
    pub fn text(&self) -> String {
        let of_node = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(child) => child.text(),
        };
        self.content.iter().map(of_node).collect()
    }

    /// Returns the trimmed text of each element at `path`, leaving out the empty ones.
    pub fn texts(&self, path: &str) -> impl Iterator<Item = String> {
        self.all(path).into_iter().map(|element| element.text().trim().to_owned()).filter(|text| !text.is_empty())
    }
}

/// Returns the name of the root element, given the start of a file.
pub(crate) fn root_name(head: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(head);
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) => return Some(element.name().0.to_owned()),
            // The DOCTYPE names the root too, and its entities may push the root element beyond `head`.
            Event::DocType(text) => return text.split_whitespace().next().map(str::to_owned),
            Event::Text(text) if !text.trim().is_empty() => return None,
            Event::Eof => return None,
            _ => {}
        }
    }
}

pub(crate) fn describe(error: quick_xml::Error) -> String {
    match error {
        quick_xml::Error::Io(error) => error.to_string(),
        quick_xml::Error::Encoding(_) => "the text is not valid UTF-8, and the file declares no other encoding".into(),
        error => error.to_string(),
    }
}

pub(crate) struct Records {
    xml: quick_xml::Reader<Input>,
    name: &'static str,
    /// How many elements around the records are open.
    depth: usize,
}

impl Records {
    /// Each element called `name` is a record, unless it lies inside another record.
    pub fn new(input: Input, name: &'static str) -> Self {
        let mut xml = quick_xml::Reader::from_reader(input);
        xml.config_mut().expand_empty_elements = true;
        Self { xml, name, depth: 0 }
    }

    pub fn input(&self) -> &Input {
        self.xml.get_ref()
    }

    /// An error at the place last read.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.input().error_at(self.xml.buffer_position(), cause)
    }

    pub fn next(&mut self) -> Result<Option<Element>> {
        self.xml.get_mut().start_record();
        self.parse().map_err(|cause| self.error(cause))
    }

    fn parse(&mut self) -> Result<Option<Element>, String> {
        let (mut open, mut buffer, mut nodes) = (Vec::<Element>::new(), Vec::new(), 0);
        loop {
            buffer.clear();
            if nodes > NODE_LIMIT {
                return Err(format!("one record has more than the limit of {NODE_LIMIT} elements and texts"));
            }
            let node = match self.xml.read_event_into(&mut buffer).map_err(describe)? {
                Event::Start(_) if self.depth + open.len() == DEPTH_LIMIT => {
                    return Err(format!("elements are nested deeper than the limit of {DEPTH_LIMIT}"));
                }
                Event::Start(start) if open.is_empty() && start.name().0 != self.name => {
                    self.depth += 1;
                    continue;
                }
                Event::Start(start) => {
                    open.push(element(&start)?);
                    nodes += open[open.len() - 1].attributes.len();
                    continue;
                }
                Event::End(_) => match open.pop() {
                    Some(record) if open.is_empty() => return Ok(Some(record)),
                    Some(child) => Node::Element(child),
                    None => {
                        self.depth = self.depth.saturating_sub(1);
                        continue;
                    }
                },
                Event::Text(text) => Node::Text(text.xml10_content().into_owned()),
                Event::CData(text) => Node::Text(text.xml10_content().into_owned()),
                Event::GeneralRef(name) => Node::Text(match name.resolve_char_ref().map_err(describe)? {
                    Some(c) => c.into(),
                    None => resolve_html5_entity(&name).ok_or_else(|| format!("unknown entity &{};", &*name))?.into(),
                }),
                Event::Eof if self.depth + open.len() > 0 => {
                    return Err("the file is truncated: it ends before its root element closes".into());
                }
                Event::Eof => return Ok(None),
                _ => continue,
            };
            nodes += usize::from(!open.is_empty());
            open.last_mut().into_iter().zip([node]).for_each(|(parent, node)| parent.content.push(node));
        }
    }
}

fn element(start: &BytesStart) -> Result<Element, String> {
    let mut attributes = Vec::new();
    for attribute in start.attributes().with_checks(false).take(NODE_LIMIT) {
        let attribute = attribute.map_err(|error| error.to_string())?;
        // An entity in an attribute that no reader uses must not fail the file.
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or_default();
        attributes.push((attribute.key.0.to_owned(), value.into_owned()));
    }
    Ok(Element { name: start.name().0.to_owned(), attributes, content: Vec::new() })
}
