use serde_json::json;

use crate::support::Project;

#[test]
fn only_exact_spans_count() {
    let project = Project::new();
    // Of three gold mentions and two found, only `gout` has the same span.
    project.write(
        "gold.txt",
        "1|t|β gout\n1|a|Severe asthma, mumps\n1\t2\t6\tgout\tModifier\tD:3\n1\t7\t20\tSevere asthma\tDisease\tD:1\n\
         1\t22\t27\tmumps\tDisease\tD:9\n1\t0\t1\tβ\tChemical\t-1\n",
    );
    let result = &project.call("eval", &["--gold", "gold.txt", "--json"]).json()["results"][0];
    assert_eq!(
        result["ner"],
        json!({"precision": 50.0, "recall": 33.3, "f1": 40.0, "gold": 3, "predicted": 2, "correct": 1})
    );
}

#[test]
fn the_dictionary_stands_beside_the_model() {
    let project = Project::with_encoder();
    project.write("gold.txt", "1|t|colitis, pancreitis\n1\t0\t7\tcolitis\tDisease\n1\t9\t19\tpancreitis\tDisease\n");
    let results = &project.call("eval", &["--gold", "gold.txt", "--json"]).json()["results"];
    let recalls =
        [0, 1].map(|row| (results[row]["method"].as_str().unwrap(), results[row]["ner"]["recall"].as_f64().unwrap()));
    assert_eq!(recalls, [("syngen", 100.0), ("dictionary", 50.0)]);
}

#[test]
fn a_gold_file_of_other_types_is_refused_before_training() {
    let project = Project::with_encoder();
    project.write("gold.txt", "1|t|rat\n1\t0\t3\trat\tSpecies\t10116\n");
    project.call("eval", &["--gold", "gold.txt"]).expect(1, "its types are {\"species\"}");
    assert!(!project.path("out").exists());
}
