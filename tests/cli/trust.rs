use crate::support::{Project, pubmed};

/// Many drugs that are given in doses, and `data` and `haloperidol`, which are only ever analysed.
pub fn project() -> Project {
    let project = Project::new();
    let drugs: String = (0..240).map(|number| format!("D:{number}\tdrugomycin{number}\n")).collect();
    project.write("terms.tsv", format!("id\tname\nX:1\tdata\nX:2\thaloperidol\n{drugs}"));
    let text = |number: u32| {
        let (drug, other) = (number % 240, ["data", "haloperidol"][number as usize % 2]);
        format!(
            "They took 5 mg of drugomycin{drug} daily. We analysed the {other} in detail. We analysed the thing{number} in detail."
        )
    };
    let texts: Vec<_> = (0..1500).map(text).collect();
    project.write("corpus/a.xml", pubmed(&(1..).zip(texts.iter().map(String::as_str)).collect::<Vec<_>>()));
    project
}

fn count(project: &Project, row: &str) -> usize {
    project.mentions(&["mention", "concept_id"]).iter().filter(|found| *found == row).count()
}

fn doubted(project: &Project) -> Vec<String> {
    project.write("copy/doubted.parquet", std::fs::read(project.path("out/doubted.parquet")).unwrap());
    project.rows("copy", &["name", "concept_id", "found", "dropped"])
}

#[test]
fn a_doubted_word_is_listed_and_explained_and_a_distinctive_name_stays() {
    let project = project();
    project.run(&["annotate.name_threshold=0.2"]).expect(0, r#"doubted: "data" (disease, 750)"#);
    assert_eq!([count(&project, "data|X:1"), count(&project, "haloperidol|X:2")], [0, 750]);
    assert_eq!(doubted(&project), ["data|X:1|750|750"]);
    let explained = &project.call("tag", &["Some data.", "--explain"]).json()["explanations"][0];
    assert_eq!(explained["decision"], "below name_threshold");
    assert!(explained["reason"].as_str().unwrap().starts_with("an ordinary word"));
    project.run(&["annotate.name_threshold=1"]).ok();
    assert_eq!(count(&project, "haloperidol|X:2"), 750);
}

#[test]
fn a_threshold_of_zero_or_an_allow_list_keeps_a_doubted_word_with_its_concept() {
    let project = project();
    for setting in ["annotate.name_threshold=0", "entities.disease.allow=data"] {
        project.run(&[setting]).ok();
        assert_eq!((count(&project, "data|X:1"), doubted(&project).len()), (750, 0), "{setting}");
    }
}

#[test]
fn names_that_a_rule_drops_are_listed_until_their_file_is_pruned() {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(1, "Gout, non-asthma and asthma.")]));
    project.write("corpus/b.xml", pubmed(&[(2, "A non-asthma group.")]));
    project.run(&["entities.disease.block=gout"]).ok();
    assert_eq!(doubted(&project), ["asthma|D:1|3|2", "Gout|D:3|1|1"]);
    std::fs::remove_file(project.path("corpus/a.xml")).unwrap();
    project.run(&["entities.disease.block=gout", "--prune"]).ok();
    assert_eq!(doubted(&project), ["asthma|D:1|1|1"]);
}

#[test]
fn the_dictionary_method_only_warns_if_its_training_text_is_missing() {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(1, "gout")]));
    project.run(&["train.corpus=missing"]).expect(0, "no text to learn trust from");
    assert_eq!(project.mentions(&["mention"]), ["gout"]);
}
