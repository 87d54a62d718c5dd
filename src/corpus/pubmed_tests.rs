use proptest::prelude::*;

use crate::corpus::{self, Document, Record};
use crate::error::Result;

fn read(bytes: &[u8]) -> Result<Vec<Record>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    let mut reader = corpus::format::open(file.path(), &corpus::Columns::default())?;
    std::iter::from_fn(|| reader.next_record().transpose()).collect()
}

fn set(article: &str, after: &str) -> String {
    format!(
        "<PubmedArticleSet>\n<PubmedArticle><MedlineCitation><PMID Version=\"2\">7</PMID>\n\
         <Article>{article}</Article>{after}</MedlineCitation></PubmedArticle></PubmedArticleSet>"
    )
}

fn only_document(xml: impl AsRef<[u8]>) -> Document {
    match &read(xml.as_ref()).unwrap()[..] {
        [Record::Document(document)] => (**document).clone(),
        _ => panic!("expected one document"),
    }
}

fn error(xml: impl AsRef<[u8]>) -> String {
    read(xml.as_ref()).err().expect("an error").to_string()
}

#[test]
fn markup_is_removed_and_its_text_kept() {
    let title = "<ArticleTitle><i>BRCA1</i>, Ca<sup>2+</sup> &amp; <i>E.</i> <i>coli</i> &#x3b2;</ArticleTitle>";
    assert_eq!(only_document(set(title, "")).text, "BRCA1, Ca2+ & E. coli β");
}

#[test]
fn sections_have_labels_and_empty_ones_are_left_out() {
    let document = only_document(set(
        "<ArticleTitle>T.</ArticleTitle><Abstract><AbstractText Label=\"\">One.</AbstractText>\
         <AbstractText Label=\"AIM\"/><AbstractText Label=\"R &amp; D\">Asthma.</AbstractText></Abstract>",
        "",
    ));
    let sections: Vec<_> = document.sections.iter().map(|s| (s.label.as_str(), s.span.of(&document.text))).collect();
    assert_eq!(document.text, "T. One. Asthma.");
    assert_eq!(sections, [("title", "T."), ("abstract", "One."), ("R & D", "Asthma.")]);
}

#[test]
fn fields_are_matched_by_path() {
    let document = only_document(set(
        "<Journal><JournalIssue><PubDate><MedlineDate>Winter 1998-1999</MedlineDate></PubDate></JournalIssue>\
         <Title>J</Title></Journal><ArticleTitle>T</ArticleTitle>",
        "<CommentsCorrectionsList><CommentsCorrections RefType=\"RetractionIn\"><PMID Version=\"1\">8</PMID>\
         </CommentsCorrections></CommentsCorrectionsList><OtherAbstract><AbstractText>Non</AbstractText></OtherAbstract>",
    ));
    let citation = document.citation.unwrap();
    assert_eq!((document.id.as_str(), document.version, document.text.as_str()), ("7", 2, "T"));
    assert_eq!((citation.year, citation.journal.as_deref(), citation.retracted), (Some(1998), Some("J"), Some(true)));
}

#[test]
fn a_whole_book_takes_the_title_of_the_book() {
    let xml = "<PubmedArticleSet><PubmedBookArticle><BookDocument><PMID>1</PMID><Book><BookTitle>Gout</BookTitle>\
               </Book></BookDocument></PubmedBookArticle></PubmedArticleSet>";
    assert_eq!(only_document(xml).text, "Gout");
}

#[test]
fn other_encodings_are_decoded() {
    let xml = set("<ArticleTitle>Sjögren</ArticleTitle>", "");
    let latin1 = format!("<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>{xml}");
    let utf16: Vec<u8> = format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin1.chars().map(|c| c as u8).collect(), utf16, format!("\u{feff}{xml}").into_bytes()] {
        assert_eq!(only_document(bytes).text, "Sjögren");
    }
}

#[test]
fn errors_name_the_place_and_the_cause() {
    assert!(error("<Articles><A/></Articles>").contains("line 1: the root element is <Articles>"));
    assert!(error(set("<ArticleTitle>a</b>", "")).contains("line 3: in PMID 7"));
    assert!(error(set("<ArticleTitle>&secret;</ArticleTitle>", "")).contains("unknown entity &secret;"));
    assert!(error(set(&"<a>".repeat(300), "")).contains("nested deeper"));
}

#[test]
fn unread_elements_may_nest_and_hold_comments_but_must_close() {
    let unread = "<List>first</List><List><List><A/></List><!-- </List> --></List><List><A>x</A></List>";
    assert_eq!(only_document(set(&format!("{unread}<ArticleTitle>T</ArticleTitle>"), "")).text, "T");
    let two_records =
        set("<List>first</List><List>", "").replace("</PubmedArticleSet>", "") + &set("<List></List>", "")[18..];
    assert!(error(two_records).contains("line 3: in PMID 7"));
}

proptest! {
    #![proptest_config(crate::seeded_cases())]

    #[test]
    fn any_title_survives(title in "\\PC{0,40}") {
        let xml = set(&format!("<ArticleTitle>{}</ArticleTitle>", quick_xml::escape::escape(&title)), "");
        prop_assert_eq!(only_document(xml).text, title.trim());
    }

    #[test]
    fn a_cut_file_is_always_an_error(cut in any::<prop::sample::Index>()) {
        let xml = set("<ArticleTitle>Sjögren &amp; co</ArticleTitle>", "");
        prop_assert!(read(&xml.as_bytes()[..cut.index(xml.len())]).is_err());
    }
}
