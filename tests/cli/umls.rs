use std::fs;

use crate::support::{Project, gzip, pubmed};

const NAMES: &str = "\
C1|ENG|S|L|PF|S|Y|A|||D01|MSH|ET|D01|Bronchial asthma|0|N||\r
C1|ENG|P|L|PF|S|Y|A|||D01|MSH|MH|D01|Asthma|0|N||\r
C1|FRE|P|L|PF|S|Y|A|||D01|MSHFRE|MH|D01|Asthme|3|N||\r
C1|ENG|S|L|PF|S|Y|A||||OTHER|OP|9|Old \"wheeze|0|O||\r
C2|ENG|S|L|VO|S|N|A||||OTHER|SY|8|Sjögren syndrome|0|N||\r
C3|ENG|P|L|PF|S|Y|A|||D03|MSH|MH|D03|Aspirin|0|N||\r
";
const TYPES: &str = "C1|T047|B|Disease|AT||\nC1|T191|B|Tumour|AT||\nC2|T047|B|Disease|AT||\nC3|T121|A|Drug|AT||\n";

fn project() -> Project {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(1, "Sjögren syndrome")]));
    project.write("umls/MRSTY.RRF", TYPES);
    project
}

fn source(settings: &str) -> String {
    format!("entities.disease.dictionary={{path: umls, {settings}}}")
}

#[test]
fn filters_choose_the_names() {
    let project = project();
    project.write("umls/MRCONSO.RRF", NAMES);
    for (settings, names) in [
        ("preset: disease", &["Asthma|true", "Bronchial asthma|false", "Sjögren syndrome|true"][..]),
        ("preset: chemical", &["Aspirin|true"]),
        ("languages: FRE", &["Asthme|true"]),
        ("semantic_types: T191, sources: OTHER, keep_suppressed: true", &["Old \"wheeze|true"]),
    ] {
        project.run(&[&source(settings)]).ok();
        assert_eq!(project.rows("out/concepts.parquet", &["name", "preferred"]), names);
    }
    project.run(&[&source("preset: species")]).expect(1, "no names are left for `disease`");
}

#[test]
fn parts_are_joined_inside_a_row_and_a_missing_one_is_named() {
    let project = project();
    let (inside_letter, between_rows) = (NAMES.find('ö').unwrap() + 1, NAMES.find("C3").unwrap());
    for cut in [inside_letter, between_rows] {
        project.write("umls/MRCONSO.RRF.aa.gz", gzip(&NAMES.as_bytes()[..cut]));
        project.write("umls/MRCONSO.RRF.ab.gz", gzip(&NAMES.as_bytes()[cut..]));
        project.run(&[&source("preset: disease")]).ok();
        assert_eq!(project.mentions(&["mention", "concept_id"]), ["Sjögren syndrome|UMLS:C2"]);
        fs::rename(project.path("umls/MRCONSO.RRF.ab.gz"), project.path("umls/MRCONSO.RRF.ac.gz")).unwrap();
        project.run(&[&source("preset: disease")]).expect(1, "the part MRCONSO.RRF.ab is missing");
        fs::remove_file(project.path("umls/MRCONSO.RRF.ac.gz")).unwrap();
        project.run(&[&source("preset: disease")]).expect(1, "MRCONSO.RRF.ab, is missing");
    }
}

#[test]
fn a_packed_release_or_a_broken_row_says_what_is_wrong() {
    let project = project();
    project.write("umls/2025aa-1-meta.nlm", "");
    project.run(&[&source("")]).expect(1, "unzip the *-meta.nlm archives");
    project.write("umls/MRCONSO.RRF", format!("{NAMES}C4|ENG|\n"));
    project.run(&[&source("")]).expect(1, "MRCONSO.RRF: line 7: expected 18 fields");
}

#[test]
fn a_sources_own_ids_replace_the_cuis_that_have_one() {
    let project = project();
    project.write("umls/MRCONSO.RRF", NAMES);
    project.write("corpus/a.xml", pubmed(&[(1, "Bronchial asthma, Sjögren syndrome")]));
    project.run(&[&source("ids_from: MSH")]).ok();
    assert_eq!(project.mentions(&["concept_id", "concept_name"]), ["MESH:D01|Asthma", "UMLS:C2|Sjögren syndrome"]);
    project.run(&[&source("ids_from: MESH")]).expect(1, "no row has that SAB");
}
