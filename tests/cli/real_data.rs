//! Tests that need the hub's encoder or the public data that docs/accuracy.md lists.

use std::path::{Path, PathBuf};

use crate::support::Project;

fn data(name: &str) -> String {
    let folder = PathBuf::from(std::env::var_os("SYNGEN_DATA").expect("SYNGEN_DATA names the data folder"));
    std::path::absolute(folder.join(name)).unwrap().display().to_string()
}

#[test]
#[ignore = "needs all-MiniLM-L6-v2, from the hub or from the cache under HF_HOME"]
fn the_first_run_finds_true_mentions_that_the_sample_dictionary_lacks() {
    let project = Project::new();
    let pipelines = Path::new(env!("CARGO_MANIFEST_DIR")).join("pipelines");
    let pipeline = std::fs::read_to_string(pipelines.join("pubmed_annotate.yaml")).unwrap();
    project.write("pipeline.yaml", pipeline.replace("sample/", &format!("{}/sample/", pipelines.display())));
    assert!(project.run(&["output=out"]).ok().stdout.contains("FROM '"));
    let found = project.mentions(&["mention", "entity_type", "evidence"]);
    let absent = [
        "Bronchitis|disease",
        "sinusitis|disease",
        "Pyelonephritis|disease",
        "Cardiomyopathy|disease",
        "osteoarthritis|disease",
        "levofloxacin|chemical",
        "simvastatin|chemical",
        "gentamicin|chemical",
        "Klebsiella pneumoniae|species",
        "Plasmodium vivax|species",
    ];
    assert!(absent.iter().filter(|mention| found.contains(&format!("{mention}|model"))).count() >= 5, "{found:?}");
}

#[test]
#[ignore = "needs SYNGEN_DATA"]
fn real_umls_excerpts_are_read() {
    let project = Project::new();
    for folder in ["umls-2014ab", "ncim"] {
        let source = format!(
            "entities.disease.dictionary={{path: '{}', preset: disease}}",
            data(&format!("vocabularies/{folder}"))
        );
        project.run(&["--until", "dictionary", &source]).ok();
        let rows = project.rows("out/concepts.parquet", &["concept_id", "name"]);
        assert!(rows.len() > 50 && rows.iter().all(|row| row.starts_with("UMLS:C") && !row.contains('\r')));
    }
}
