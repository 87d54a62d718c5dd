//! `hierarchy.parquet` and `xrefs.parquet`, from each kind of dictionary. All files here are invented.

use crate::support::{Project, pubmed};

/// The edges and the cross-references that a dictionary gives.
fn relations(project: &Project, dictionary: &str) -> [Vec<String>; 2] {
    project.run(&[&format!("entities.disease.dictionary={dictionary}")]).ok();
    tables(project, "out")
}

fn tables(project: &Project, folder: &str) -> [Vec<String>; 2] {
    [("hierarchy", "parent_id"), ("xrefs", "xref")]
        .map(|(table, column)| project.rows(&format!("{folder}/{table}.parquet"), &["concept_id", column]))
}

fn project() -> Project {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(1, "Hepatitis and cirrhosis, but no viral hepatitis.")]));
    project
}

const TABLE: &str = "id,name,parents,xrefs\n1,liver disease,,\n2,hepatitis,1; 9,ICD10:K75.9|NA\n3,viral hepatitis,2|1,\n4,cirrhosis,\"1,4\",\n";

#[test]
fn a_table_may_have_missing_parents_and_cycles() {
    let project = project();
    project.write("a.csv", format!("{TABLE}1,hepatopathy,3,\n"));
    let [edges, xrefs] = relations(&project, "{path: a.csv, id_prefix: 'L:'}");
    assert_eq!(edges, ["L:1|L:3", "L:2|L:1", "L:2|L:9", "L:3|L:1", "L:3|L:2", "L:4|L:1"]);
    assert_eq!(xrefs, ["L:2|ICD10:K75.9"]);
    project.call("report", &["--roll-up", "L:1"]).ok();
}

#[test]
fn the_report_counts_a_mention_once_under_each_ancestor() {
    let project = project();
    project.write("terms.tsv", TABLE);
    project.run(&[]).ok();
    project.call("report", &[]).ok();
    assert!(
        project.read("out/report.html").contains("liver disease <small>1</small><span class=\"n\">3 <small>2 affirmed")
    );
    project.call("report", &["--roll-up", "7"]).expect(2, "nowhere in hierarchy.parquet");
}

#[test]
fn a_borrowed_model_brings_its_relations_and_a_lost_table_comes_back() {
    let project = project();
    project.write("terms.tsv", TABLE);
    project.run(&[]).ok();
    let expected = tables(&project, "out");
    std::fs::remove_file(project.path("out/hierarchy.parquet")).unwrap();
    project.run(&[]).expect(0, "annotate: up to date");
    project.run(&["output=other", "model.from=out/model"]).ok();
    assert_eq!([tables(&project, "out"), tables(&project, "other")], [expected.clone(), expected]);
}

#[test]
fn obo_gives_is_a_and_its_xrefs() {
    let project = project();
    project.write("a.obo", "[Term]\nid: X:1\nname: gout\nis_a: X:2 {source=\"a\"} ! b\nxref: MSH:D1 \"Gout\"\nxref: PMID:1\nrelationship: part_of X:3\n");
    assert_eq!(relations(&project, "a.obo"), [["X:1|X:2"], ["X:1|MESH:D1"]]);
}

#[test]
fn mesh_gives_its_trees_across_a_dropped_descriptor_and_its_supplements_headings() {
    let project = project();
    let descriptor = |id: &str, trees: &str| {
        let trees: String = trees.split(' ').map(|tree| format!("<TreeNumber>{tree}</TreeNumber>")).collect();
        format!(
            "<DescriptorRecord><DescriptorUI>{id}</DescriptorUI><DescriptorName><String>name {id}</String></DescriptorName>\
             <TreeNumberList>{trees}</TreeNumberList></DescriptorRecord>"
        )
    };
    let records = [descriptor("D1", "C06"), descriptor("D2", "C06.5 C22"), descriptor("D3", "C06.5.7")].concat();
    project.write("desc.xml", format!("<DescriptorRecordSet>{records}</DescriptorRecordSet>"));
    project.write(
        "supp.xml",
        "<SupplementalRecordSet><SupplementalRecord><SupplementalRecordUI>C1</SupplementalRecordUI>\
         <SupplementalRecordName><String>rare</String></SupplementalRecordName><HeadingMappedToList><HeadingMappedTo>\
         <DescriptorReferredTo><DescriptorUI>*D3</DescriptorUI></DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList>\
         <ConceptList><Concept PreferredConceptYN=\"Y\"><RegistryNumber>1-2-3</RegistryNumber></Concept></ConceptList>\
         </SupplementalRecord></SupplementalRecordSet>",
    );
    let [edges, xrefs] = relations(&project, "[{path: desc.xml, exclude_trees: C22}, supp.xml]");
    assert_eq!(edges, ["MESH:C1|MESH:D3", "MESH:D2|MESH:D1", "MESH:D3|MESH:D2"]);
    assert_eq!(xrefs, ["MESH:C1|CAS:1-2-3"]);
}

#[test]
fn the_taxonomy_takes_the_nodes_beside_its_names() {
    let project = project();
    project.write(
        "names.dmp",
        "2\t|\tBacteria\t|\t\t|\tscientific name\t|\n7\t|\tFictibacter\t|\t\t|\tscientific name\t|\n",
    );
    assert!(relations(&project, "names.dmp")[0].is_empty());
    project.write("nodes.dmp", "1\t|\t1\t|\tno rank\t|\n2\t|\t1\t|\tdomain\t|\n7\t|\t2\t|\tgenus\t|\n");
    assert_eq!(relations(&project, "names.dmp")[0], ["NCBITaxon:7|NCBITaxon:2"]);
    project.append("nodes.dmp", "seven\n");
    project.run(&["entities.disease.dictionary=names.dmp"]).expect(1, "nodes.dmp: line 4");
}

#[test]
fn the_umls_gives_its_sources_codes_and_the_parents_in_mrrel() {
    let project = project();
    project.write(
        "umls/MRCONSO.RRF",
        "C1|ENG|P|L|PF|S|Y|A||||MSH|MH|D1|Hepatitis|0|N||\nC1|ENG|S|L|PF|S|Y|A||||ICD10CM|PT|K75.9|Hepatitis NOS|0|N||\n\
         C1|FRE|S|L|PF|S|Y|A||||MSHFRE|MH|D1|Hépatite|0|N||\nC2|ENG|P|L|PF|S|Y|A||||MTH|PN|NOCODE|Liver disease|0|N||\n",
    );
    project.write(
        "umls/MRREL.RRF",
        "C1|A|AUI|PAR|C2|A|AUI||R||MSH|MSH|||N||\nC2|A|AUI|CHD|C1|A|AUI|isa|R||NCI|NCI|||N||\n\
         C1|A|AUI|RO|C3|A|AUI||R||MSH|MSH|||N||\nC2|A|AUI|PAR|C4|A|AUI|has_part|R||FMA|FMA|||N||\n",
    );
    let [edges, xrefs] = relations(&project, "umls");
    assert_eq!(
        (edges, xrefs),
        (vec!["UMLS:C1|UMLS:C2".into()], vec!["UMLS:C1|ICD10CM:K75.9".into(), "UMLS:C1|MESH:D1".into()])
    );
    let [edges, xrefs] = relations(&project, "{path: umls, ids_from: MSH}");
    assert_eq!(
        (edges, xrefs),
        (vec!["MESH:D1|UMLS:C2".into()], vec!["MESH:D1|ICD10CM:K75.9".into(), "MESH:D1|UMLS:C1".into()])
    );
}

#[test]
fn ctd_hgnc_and_gene_info_give_theirs() {
    let project = project();
    project.write("ctd.tsv", "# DiseaseName\tDiseaseID\tAltDiseaseIDs\tParentIDs\nGout\tMESH:D1\tDO:DOID:5\tMESH:D2\n");
    assert_eq!(relations(&project, "ctd.tsv"), [["MESH:D1|MESH:D2"], ["MESH:D1|DOID:5"]]);
    project.write("hgnc.tsv", "hgnc_id\tsymbol\tgene_group_id\tentrez_id\tmgd_id\nHGNC:1\tABC1\t8\t19\tMGI:4\n");
    assert_eq!(relations(&project, "hgnc.tsv"), [["HGNC:1|HGNC.GENEGROUP:8"], ["HGNC:1|NCBIGene:19"]]);
    project
        .write("genes.tsv", "#tax_id\tGeneID\tSymbol\tdbXrefs\n9606\t19\tABC1\tMIM:6|HGNC:HGNC:1\n9606\t20\tABC2\t-\n");
    assert_eq!(relations(&project, "genes.tsv")[1], ["NCBIGene:19|HGNC:1", "NCBIGene:19|OMIM:6"]);
}

#[test]
fn a_folder_of_release_1_gets_the_tables_only_by_an_upgrade_that_spares_the_users_file() {
    let project = Project::frozen(1, "dictionary");
    project.run(&[]).ok();
    assert!(!project.path("out/hierarchy.parquet").exists() && !project.read("out/views.sql").contains("hierarchy"));
    project.write("out/xrefs.parquet", "mine");
    project.run(&["--upgrade"]).expect(1, "not written by syngen-pipeline");
    std::fs::remove_file(project.path("out/xrefs.parquet")).unwrap();
    project.run(&["--upgrade"]).ok();
    assert!(project.path("out/hierarchy.parquet").exists() && project.read("out/views.sql").contains("descendants"));
}
