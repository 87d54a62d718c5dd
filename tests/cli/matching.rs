use std::collections::BTreeSet;

use serde::Deserialize;

use crate::support::Project;

/// A line of `tests/matching.jsonl`. All are invented.
#[derive(Deserialize)]
struct Case {
    /// The kind of error that it guards against.
    kind: String,
    dictionary: Vec<[String; 2]>,
    text: String,
    /// Each mention's text and id. `or` has other right answers.
    mentions: Option<Vec<[String; 2]>>,
    #[serde(default)]
    or: Vec<Vec<[String; 2]>>,
    /// The right ids, where the spans may be cut in several ways.
    concepts: Option<BTreeSet<String>>,
}

#[test]
fn each_case_gives_its_mentions() {
    for line in include_str!("../matching.jsonl").lines() {
        let (case, project): (Case, _) = (serde_json::from_str(line).unwrap(), Project::new());
        let names: String = case.dictionary.iter().map(|[id, name]| format!("{id}\t{name}\n")).collect();
        project.write("terms.tsv", format!("id\tname\n{names}"));
        project.write("corpus/a.txt", &case.text);
        project.run(&[]).ok();
        if let Some(concepts) = case.concepts {
            let lists = project.mentions(&["concept_ids"]);
            let found = lists.iter().flat_map(|list| serde_json::from_str::<Vec<String>>(list).unwrap());
            assert_eq!(found.collect::<BTreeSet<_>>(), concepts, "{}: {:?}", case.kind, case.text);
        } else {
            let found = project.mentions(&["mention", "concept_id"]);
            let is_found = |right: &Vec<[String; 2]>| right.iter().map(|pair| pair.join("|")).eq(found.iter().cloned());
            assert!(
                case.mentions.iter().chain(&case.or).any(is_found),
                "{}: {:?} gave {found:?}",
                case.kind,
                case.text
            );
        }
    }
}

#[test]
fn names_within_a_mention_are_reported_only_for_a_nested_type() {
    let project = Project::new();
    project.append("terms.tsv", "D:4\tacute heart failure\n");
    project.write("corpus/a.txt", "In acute heart failure.");
    project.run(&[]).ok();
    assert_eq!(project.mentions(&["concept_id"]), ["D:4"]);
    project.run(&["entities.disease.nested=true"]).ok();
    assert_eq!(project.mentions(&["concept_id"]), ["D:4", "D:2"]);
    assert!(!project.stages().contains(&"train".into()));
}
