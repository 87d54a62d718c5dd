//! What each element of PubMed's XML means for a record.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

use super::{Author, Citation, Document, Record};
use crate::formats::xml::{DEPTH_LIMIT, describe};

pub(super) type Parsed<T> = Result<T, String>;

/// Where an element stands. A tag means something only under the right parent: `PMID` also
/// occurs in comments on other articles, and `AbstractText` in translations.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Set,
    Record,
    Deletions,
    Citation,
    Article,
    Journal,
    Date,
    Abstract,
    PublicationTypes,
    Headings,
    Corrections,
    Keywords,
    Authors,
    Author,
    Affiliation,
    Data,
    Ids,
    Field(Field),
    /// Inline markup in a field.
    Markup,
    Ignored,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Pmid,
    DeletedPmid,
    Title,
    BookTitle,
    Section,
    Journal,
    Date,
    Doi,
    Language,
    PublicationType,
    Pmcid,
    Keyword,
    NamePart,
    Orcid,
    Affiliation,
    /// Until 2013 a record had one, outside the list of authors.
    FirstAffiliation,
}

#[derive(Default)]
struct Draft {
    pmid: String,
    version: i32,
    title: Option<String>,
    book_title: String,
    sections: Vec<(String, String)>,
    /// The parts of the date of publication, with spaces between them.
    date: String,
    first_affiliation: Option<String>,
    /// Whether the last MeSH heading has an id, and is not yet among the major ones.
    heading_is_minor: bool,
    authors: Vec<Author>,
    citation: Citation,
}

#[derive(Default)]
pub(super) struct Parser {
    places: Vec<Place>,
    pub has_root: bool,
    draft: Draft,
    pub is_in_field: bool,
    /// The text of the open field.
    field: String,
    label: String,
    deleted_version: i32,
}

impl Parser {
    pub fn is_in_root(&self) -> bool {
        !self.places.is_empty()
    }

    /// Whether nothing in the open element is needed.
    pub fn is_ignoring(&self) -> bool {
        self.places.last() == Some(&Place::Ignored)
    }

    /// That of the record so far, or an empty text.
    pub fn pmid(&self) -> &str {
        &self.draft.pmid
    }

    pub fn text(&mut self, text: &str) -> Option<Record> {
        self.field.push_str(if self.is_in_field { text } else { "" });
        None
    }

    pub fn open(&mut self, element: &BytesStart) -> Parsed<()> {
        if self.places.len() == DEPTH_LIMIT {
            return Err(format!("elements are nested deeper than the limit of {DEPTH_LIMIT}"));
        }
        let place = match self.places.last() {
            Some(Place::Ignored) => Place::Ignored,
            Some(Place::Field(_) | Place::Markup) => Place::Markup,
            Some(&parent) => self.place(parent, element)?,
            None => match element.name().0 {
                "PubmedArticleSet" | "PubmedBookArticleSet" | "MedlineCitationSet" => Place::Set,
                "html" | "HTML" => return Err("this is an HTML page, not PubMed XML: download it again".into()),
                root => {
                    return Err(format!(
                        "the root element is <{root}>, but PubMed XML has <PubmedArticleSet>, JATS <article> and BioC <collection>"
                    ));
                }
            },
        };
        if let Place::Field(_) = place {
            self.is_in_field = true;
            self.field.clear();
        }
        self.has_root = true;
        self.places.push(place);
        Ok(())
    }

    fn place(&mut self, parent: Place, element: &BytesStart) -> Parsed<Place> {
        use Place as P;
        let citation = &mut self.draft.citation;
        Ok(match (parent, element.name().0) {
            (P::Set, "PubmedArticle" | "PubmedBookArticle") => P::Record,
            (P::Set | P::Record, "MedlineCitation") | (P::Record, "BookDocument") => P::Citation,
            (P::Set, "DeleteCitation" | "DeleteDocument") => P::Deletions,
            (P::Set, other) => return Err(format!("<{other}> is not a PubMed record")),
            (P::Deletions, "PMID") => {
                self.deleted_version = version(element)?;
                P::Field(Field::DeletedPmid)
            }
            (P::Citation, "PMID") => {
                self.draft.version = version(element)?;
                P::Field(Field::Pmid)
            }
            (P::Citation, "Article") => P::Article,
            (P::Article | P::Citation, "ArticleTitle") => P::Field(Field::Title),
            (P::Article | P::Citation, "Abstract") => P::Abstract,
            (P::Abstract, "AbstractText") => {
                self.label = attribute(element, "Label")?.into_owned();
                P::Field(Field::Section)
            }
            (P::Article, "Journal") | (P::Journal, "JournalIssue") | (P::Citation, "Book") => P::Journal,
            (P::Journal, "Title") => P::Field(Field::Journal),
            (P::Journal, "BookTitle") => P::Field(Field::BookTitle),
            (P::Journal, "PubDate") => P::Date,
            (P::Date, "Year" | "Month" | "Day" | "Season" | "MedlineDate") => P::Field(Field::Date),
            (P::Article | P::Citation, "Language") => P::Field(Field::Language),
            (P::Article, "PublicationTypeList") => P::PublicationTypes,
            (P::PublicationTypes | P::Citation, "PublicationType") => P::Field(Field::PublicationType),
            (P::Citation, "MeshHeadingList") | (P::Headings, "MeshHeading") => P::Headings,
            (P::Headings, "DescriptorName") => {
                let id = attribute(element, "UI")?;
                citation.mesh_ids.get_or_insert_default().extend((!id.is_empty()).then(|| format!("MESH:{id}")));
                self.draft.heading_is_minor = !id.is_empty();
                self.draft.note_major_topic(element)?
            }
            (P::Headings, "QualifierName") => self.draft.note_major_topic(element)?,
            (P::Citation, "KeywordList") => P::Keywords,
            (P::Keywords, "Keyword") => P::Field(Field::Keyword),
            // A chapter's authors come after those of its book, and replace them.
            (P::Article | P::Citation | P::Journal, "AuthorList") if attribute(element, "Type")? != "editors" => {
                self.draft.authors.clear();
                P::Authors
            }
            // A name that is not valid is a misspelling, which an erratum has corrected.
            (P::Authors, "Author") if attribute(element, "ValidYN")? != "N" => {
                self.draft.authors.push(Author::default());
                P::Author
            }
            (P::Author, "LastName" | "ForeName" | "Suffix" | "CollectiveName") => P::Field(Field::NamePart),
            (P::Author, "Initials") if self.draft.authors.last().is_some_and(|last| !last.name.contains(',')) => {
                P::Field(Field::NamePart)
            }
            (P::Author, "Identifier") if attribute(element, "Source")? == "ORCID" => P::Field(Field::Orcid),
            (P::Author, "AffiliationInfo") => P::Affiliation,
            (P::Author | P::Affiliation, "Affiliation") => P::Field(Field::Affiliation),
            (P::Article, "Affiliation") => P::Field(Field::FirstAffiliation),
            (P::Citation, "OtherID") if attribute(element, "Source")? == "NLM" => P::Field(Field::Pmcid),
            (P::Citation, "CommentsCorrectionsList") => P::Corrections,
            (P::Corrections, "CommentsCorrections") => {
                *citation.retracted.get_or_insert(false) |= attribute(element, "RefType")? == "RetractionIn";
                P::Ignored
            }
            (P::Record, "PubmedData" | "PubmedBookData") => P::Data,
            (P::Data | P::Citation, "ArticleIdList") => P::Ids,
            (P::Ids, "ArticleId") => match &*attribute(element, "IdType")? {
                "doi" => P::Field(Field::Doi),
                "pmc" => P::Field(Field::Pmcid),
                _ => P::Ignored,
            },
            (P::Article, "ELocationID")
                if attribute(element, "EIdType")? == "doi" && attribute(element, "ValidYN")? != "N" =>
            {
                P::Field(Field::Doi)
            }
            _ => P::Ignored,
        })
    }

    pub fn close(&mut self) -> Parsed<Option<Record>> {
        match (self.places.pop(), self.places.last()) {
            (Some(Place::Field(field)), _) => {
                self.is_in_field = false;
                self.store(field, self.field.trim().to_owned())
            }
            (Some(Place::Record | Place::Citation), Some(Place::Set)) => {
                std::mem::take(&mut self.draft).finish().map(Some)
            }
            _ => Ok(None),
        }
    }

    fn store(&mut self, field: Field, text: String) -> Parsed<Option<Record>> {
        let (citation, author) = (&mut self.draft.citation, self.draft.authors.last_mut().into_iter());
        match field {
            Field::DeletedPmid if text.is_empty() => return Err("a deletion has an empty PMID".into()),
            _ if text.is_empty() => {}
            Field::DeletedPmid => return Ok(Some(Record::Deletion { id: text, version: self.deleted_version })),
            Field::Pmid => self.draft.pmid = text,
            Field::Title => self.draft.title = Some(text),
            Field::BookTitle => self.draft.book_title = text,
            Field::Section => self.draft.sections.push((std::mem::take(&mut self.label), text)),
            Field::Journal => citation.journal = Some(text),
            Field::Date => self.draft.date.extend([&text, " "]),
            Field::Pmcid if text.starts_with("PMC") => citation.pmcid = Citation::pmcid_in(&text),
            Field::Pmcid => {}
            Field::Keyword => citation.keywords.get_or_insert_default().push(text),
            Field::NamePart => author.for_each(|author| author.add_to_name(&text)),
            Field::Orcid => author.for_each(|author| author.orcid = Author::orcid_in(&text)),
            Field::Affiliation => author.zip([text]).for_each(|(author, text)| author.affiliations.push(text)),
            Field::FirstAffiliation => self.draft.first_affiliation = Some(text),
            Field::Doi => citation.doi = Some(text),
            Field::Language => citation.languages.get_or_insert_default().push(text),
            Field::PublicationType => {
                *citation.retracted.get_or_insert(false) |= text == Citation::RETRACTED;
                citation.publication_types.get_or_insert_default().push(text);
            }
        }
        Ok(None)
    }
}

impl Draft {
    /// A heading is a major topic if its descriptor or any of its qualifiers says so.
    fn note_major_topic(&mut self, element: &BytesStart) -> Parsed<Place> {
        if self.heading_is_minor && attribute(element, "MajorTopicYN")? == "Y" {
            let Citation { mesh_ids, major_mesh_ids, .. } = &mut self.citation;
            major_mesh_ids.get_or_insert_default().extend(mesh_ids.iter().flatten().next_back().cloned());
            self.heading_is_minor = false;
        }
        Ok(Place::Ignored)
    }

    fn finish(mut self) -> Parsed<Record> {
        if self.pmid.is_empty() {
            return Err("a record has no PMID".into());
        }
        let mut document = Document::new(self.pmid, self.version, self.title.as_ref().unwrap_or(&self.book_title));
        for (label, text) in &self.sections {
            document.append(if label.is_empty() { Document::ABSTRACT } else { label }, text);
        }
        // Null means that a format lacks the field. PubMed has them all, so an absent one is empty or false.
        let Citation { languages, publication_types, mesh_ids, major_mesh_ids, keywords, retracted, .. } =
            &mut self.citation;
        [languages, publication_types, mesh_ids, major_mesh_ids, keywords]
            .into_iter()
            .for_each(|list| _ = list.get_or_insert_default());
        retracted.get_or_insert(false);
        if let Some(first) = self.authors.first_mut() {
            first.affiliations.extend(self.first_affiliation);
        }
        let (year, published) = (Citation::year_in(&self.date), Citation::first_day_in(&self.date));
        document.citation = Some(Citation { year, published, authors: Some(self.authors), ..self.citation });
        Ok(Record::Document(Box::new(document)))
    }
}

/// The attribute's trimmed value, empty if it is absent.
fn attribute<'a>(element: &'a BytesStart, name: &str) -> Parsed<Cow<'a, str>> {
    let Some(found) = element.try_get_attribute(name).map_err(|error| error.to_string())? else {
        return Ok(Cow::Borrowed(""));
    };
    Ok(match found.normalized_value(XmlVersion::Implicit1_0).map_err(describe)? {
        Cow::Borrowed(value) => value.trim().into(),
        Cow::Owned(value) => value.trim().to_owned().into(),
    })
}

fn version(element: &BytesStart) -> Parsed<i32> {
    match &*attribute(element, "Version")? {
        "" => Ok(1),
        text => text.parse().map_err(|_| format!("the PMID's version {text:?} is not a number")),
    }
}
