//! The citation in a JATS article's front matter.

use foldhash::{HashMap, HashSet};

use super::{Author, Citation};
use crate::formats::xml::{Element, Node};

pub(super) fn collapse(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// The article's first id of one of these kinds.
pub(super) fn id(article: &Element, kinds: &[&str]) -> Option<String> {
    let ids = article.all("front/article-meta/article-id");
    ids.iter().find(|id| kinds.contains(&id.attribute("pub-id-type"))).map(|id| id.text().trim().to_owned())
}

pub(super) fn citation(article: &Element) -> Citation {
    let first = |path: &str| article.texts(&format!("front/{path}")).next().map(|text| collapse(&text));
    let year = first("article-meta/pub-date/year").and_then(|year| year.parse().ok());
    // An article has several dates, such as its issue's and its own. The fullest in its year is taken.
    let dates = article.all("front/article-meta/pub-date").into_iter().rev();
    let dates = dates.map(|date| {
        let parts: Vec<_> = ["year", "month", "season", "day"].iter().flat_map(|part| date.texts(part)).collect();
        (!date.attribute("pub-type").ends_with("release"), parts.len(), parts.join(" "))
    });
    let date =
        dates.filter(|(.., date)| Citation::year_in(date) == year).max_by_key(|&(is_own, parts, _)| (is_own, parts));
    Citation {
        year,
        published: date.and_then(|(.., date)| Citation::first_day_in(&date)),
        journal: first("journal-meta/journal-title-group/journal-title").or(first("journal-meta/journal-title")),
        doi: id(article, &["doi"]),
        pmcid: id(article, &["pmc", "pmcid"]).and_then(|id| Citation::pmcid_in(&id)),
        keywords: Some(article.texts("front/article-meta/kwd-group/kwd").map(|keyword| collapse(&keyword)).collect()),
        authors: Some(article.all("front/article-meta").into_iter().flat_map(authors).collect()),
        ..Citation::default()
    }
}

/// An author holds their affiliations or points to them. One who does neither has those that nobody points to.
fn authors(meta: &Element) -> Vec<Author> {
    let pointers = |person: &Element| -> Vec<String> {
        let targets = person.all("xref").into_iter().chain([person]).map(|link| link.attribute("rid"));
        targets.flat_map(str::split_whitespace).map(str::to_owned).collect()
    };
    let places = ["aff", "contrib-group/aff", "contrib-group/contrib/aff"].map(|path| meta.all(path)).concat();
    let by_id: HashMap<_, _> = places.into_iter().map(|place| (place.attribute("id"), place)).collect();
    let used: HashSet<_> = meta.all("contrib-group/contrib").into_iter().flat_map(pointers).collect();
    let mut authors = Vec::new();
    for group in
        meta.all("contrib-group").into_iter().filter(|group| !group.attribute("content-type").contains("editor"))
    {
        let mut common = [group.all("aff"), meta.all("aff")].concat();
        common.retain(|place| !used.contains(place.attribute("id")));
        for person in
            group.all("contrib").into_iter().filter(|person| matches!(person.attribute("contrib-type"), "author" | ""))
        {
            let mut own = person.all("aff");
            own.extend(pointers(person).iter().filter_map(|id| by_id.get(id.as_str())));
            let places = if own.is_empty() { &common } else { &own };
            let ids = person.all("contrib-id").into_iter().filter(|id| id.attribute("contrib-id-type") == "orcid");
            let orcid = ids.map(Element::text).find_map(|id| Author::orcid_in(&id));
            let mut author =
                Author { name: String::new(), orcid, affiliations: places.iter().map(|place| prose(place)).collect() };
            let names =
                ["name", "name-alternatives/name", "string-name", "collab"].map(|path| person.all(path)).concat();
            for name in names.into_iter().take(1) {
                let parts: Vec<_> =
                    ["surname", "given-names", "suffix"].iter().flat_map(|part| name.texts(part)).collect();
                if parts.is_empty() {
                    author.name = prose(name)
                } else {
                    parts.iter().for_each(|part| author.add_to_name(&collapse(part)))
                }
            }
            authors.extend((!author.name.is_empty()).then_some(author));
        }
    }
    authors
}

/// The text of an affiliation or a group's name, without its number, its ids and its members.
fn prose(element: &Element) -> String {
    let mut text = String::new();
    for node in &element.content {
        match node {
            Node::Text(part) => text += part,
            Node::Element(child) => match child.name.as_str() {
                "label" | "institution-id" | "contrib-group" | "xref" => {}
                "sup" if text.trim().is_empty() => {}
                "institution" | "institution-wrap" | "addr-line" | "city" | "country" => {
                    // Some publishers leave the commas between these parts to the typesetter.
                    let is_open = text.ends_with(|c: char| c.is_alphanumeric() || c == ')');
                    let space = if text.ends_with(',') { " " } else { "" };
                    text.extend([if is_open { ", " } else { space }, &prose(child)]);
                }
                _ => text += &child.text(),
            },
        }
    }
    collapse(&text)
}
