//! Dates, authors, keywords and the user's own columns in `documents`. All records here are invented.

use crate::support::{Project, pubmed};

const COLUMNS: [&str; 4] = ["published", "pmcid", "keywords", "authors"];
const EXPECTED: &str = "1998-12-01|PMC77|[\"gout\"]|[\
    {name: \"Exemplum, Ana B Jr\", orcid: \"0000-0001-2345-6789\", affiliations: [\"First Unit\", \"Second Unit\"]}, \
    {name: \"The Gout Group\", orcid: null, affiliations: []}]";

fn documents(name: &str, content: &str, columns: &[&str]) -> Vec<String> {
    let project = Project::new();
    project.write(&format!("corpus/{name}"), content);
    project.run(&[]).ok();
    project.rows("out/documents", columns)
}

#[test]
fn pubmed_xml_gives_every_field() {
    let xml = r#"<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article>
        <Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></JournalIssue></Journal>
        <ArticleTitle>Gout</ArticleTitle><AuthorList>
        <Author ValidYN="N"><LastName>Misspelt</LastName></Author>
        <Author><LastName>Exemplum</LastName><ForeName>Ana B</ForeName><Initials>AB</Initials><Suffix>Jr</Suffix>
          <Identifier Source="ORCID">https://orcid.org/0000-0001-2345-6789</Identifier>
          <AffiliationInfo><Affiliation>First <i>Unit</i></Affiliation><Identifier Source="ROR">x</Identifier></AffiliationInfo>
          <AffiliationInfo><Affiliation>Second Unit</Affiliation></AffiliationInfo></Author>
        <Author><CollectiveName>The Gout Group</CollectiveName></Author></AuthorList></Article>
        <MeshHeadingList><MeshHeading><DescriptorName UI="D1" MajorTopicYN="N">A</DescriptorName></MeshHeading>
        <MeshHeading><DescriptorName UI="D2" MajorTopicYN="N">B</DescriptorName><QualifierName MajorTopicYN="Y">q</QualifierName>
          <QualifierName MajorTopicYN="Y">r</QualifierName></MeshHeading>
        <MeshHeading><DescriptorName UI="D3" MajorTopicYN="Y">C</DescriptorName></MeshHeading></MeshHeadingList>
        <KeywordList><Keyword>gout</Keyword></KeywordList></MedlineCitation>
        <PubmedData><ArticleIdList><ArticleId IdType="pmc">PMC77</ArticleId></ArticleIdList><ReferenceList><Reference>
        <ArticleIdList><ArticleId IdType="pmc">PMC1</ArticleId></ArticleIdList></Reference></ReferenceList></PubmedData>
        </PubmedArticle></PubmedArticleSet>"#;
    let columns = [&COLUMNS[..], &["major_mesh_ids"]].concat();
    assert_eq!(documents("a.xml", xml, &columns), [format!("{EXPECTED}|[\"MESH:D2\", \"MESH:D3\"]")]);
}

#[test]
fn nbib_gives_the_same() {
    let nbib = "PMID- 1\nDP  - 1998 Dec-1999 Jan\nTI  - Gout\nFAU - Exemplum, Ana B Jr\nAU  - Exemplum AB Jr\n\
                AUID- ORCID: 0000-0001-2345-6789\nAD  - First\n      Unit\nAD  - Second Unit\nCN  - The Gout Group\n\
                FED - Redactor, E\nAD  - Third Unit\nPMC - PMC77\nOT  - *gout\n";
    assert_eq!(documents("a.nbib", nbib, &COLUMNS), [EXPECTED]);
}

#[test]
fn jats_gives_the_same() {
    let jats = r#"<article><front><article-meta><article-id pub-id-type="pmc">77</article-id>
        <title-group><article-title>Gout</article-title></title-group><contrib-group>
        <contrib contrib-type="author"><contrib-id contrib-id-type="orcid">http://orcid.org/0000-0001-2345-6789</contrib-id>
          <name><surname>Exemplum</surname><given-names>Ana B</given-names><suffix>Jr</suffix></name>
          <xref ref-type="aff" rid="a1 a2">1,2</xref></contrib>
        <contrib contrib-type="author"><collab>The Gout Group<contrib-group><contrib><name><surname>Member</surname></name>
          </contrib></contrib-group></collab></contrib>
        <contrib contrib-type="editor"><name><surname>Redactor</surname></name></contrib></contrib-group>
        <aff id="a1"><label>1</label>First Unit</aff>
        <aff id="a2"><sup>2</sup><institution-wrap><institution-id>x</institution-id><institution>Second Unit</institution></institution-wrap></aff>
        <pub-date pub-type="collection"><year>1998</year></pub-date><pub-date pub-type="epub"><month>12</month><year>1998</year></pub-date>
        <kwd-group><kwd>gout</kwd></kwd-group></article-meta></front></article>"#;
    assert_eq!(documents("a.nxml", jats, &COLUMNS), [EXPECTED]);
}

#[test]
fn kept_columns_are_text_and_null_where_a_file_lacks_them() {
    let (project, keep) = (Project::new(), "corpus.columns.keep=[site, visit_date, Journal]");
    project.write(
        "corpus/a.csv",
        "id,text,Site,visit_date,journal\n1,gout,007,2024-05-01,J\n2,gout,,,\n1,asthma,008,,J\n",
    );
    project.write("corpus/b.jsonl", r#"{"id": 3, "text": "gout", "site": ["a b", 4]}"#);
    project.write("corpus/c.xml", pubmed(&[(4, "gout")]));
    project.run(&[]).ok();
    project.run(&[keep]).expect(0, "b.jsonl: it has no column `visit_date`").expect(0, "train: up to date");
    let expected = ["2|null|null|null", "1|008|null|J", "3|[\"a b\",4]|null|null", "4|null|null|null"];
    let rows = || project.rows("out/documents", &["doc_id", "site", "visit_date", "journal"]);
    assert_eq!(rows(), expected);
    project.run(&[keep, "entities.disease.block=asthma"]).expect(0, "1 documents have a text with a changed verdict");
    assert_eq!(rows(), expected);
    project.call("verify", &[]).ok();
    project.run(&["corpus.columns.keep=Source"]).expect(2, "already has a column of that name");
}

#[test]
fn a_spreadsheets_date_is_kept_as_a_date() {
    let (project, mut book) = (Project::new(), rust_xlsxwriter::Workbook::new());
    let (sheet, date) = (book.add_worksheet(), rust_xlsxwriter::Format::new().set_num_format("dd/mm/yyyy"));
    sheet.write_row(0, 0, ["text", "visit_date"]).unwrap().write(1, 0, "gout").unwrap();
    sheet.write_with_format(1, 1, 45413, &date).unwrap();
    project.write("corpus/a.xlsx", book.save_to_buffer().unwrap());
    project.run(&["corpus.columns.keep=visit_date"]).ok();
    assert_eq!(project.rows("out/documents", &["visit_date"]), ["2024-05-01"]);
}

#[test]
fn a_folder_of_release_1_keeps_its_columns_until_the_upgrade() {
    let (project, keep) = (Project::frozen(1, "dictionary"), "corpus.columns.keep=site");
    project.run(&[keep]).expect(0, "no effect until `run --upgrade`").expect(0, "annotate: up to date");
    project.run(&[keep, "--upgrade"]).ok();
    assert_eq!(project.rows("out/documents", &["site", "pmcid"]), ["null|null"; 5]);
    assert!(project.mentions(&["negated"]).iter().all(|flag| flag != "null"));
}
