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

#[test]
fn linking_errors_and_unseen_mentions_are_reported() {
    let project = Project::new();
    project.write(
        "gold.txt",
        "1|t|gout, gout, asthma, hearts failing\n1\t0\t4\tgout\tDisease\tOMIM:33\n1\t20\t34\thearts failing\tDisease\t2\n",
    );
    project.write("alt.tsv", "id\talt_id\nD:3\tOMIM:33\n");
    let result = |more: &[&str]| {
        project.call("eval", &[&["--gold", "gold.txt", "--json"], more].concat()).json()["results"][0].take()
    };
    assert_eq!(result(&[])["linking"]["correct"], 0);
    let result = result(&["--alt-ids", "alt.tsv", "annotate.link_threshold=0.5"]);
    assert_eq!(result["linking"]["f1"], 50.0);
    assert_eq!(result["recall_outside_dictionary"], json!({"percent": 0.0, "correct": 0, "total": 1}));
    assert_eq!(result["linking_of_gold_spans"]["percent"], 100.0);
    assert_eq!(result["misses"], json!([{"text": "hearts failing", "count": 1}]));
    assert_eq!(result["false_hits"], json!([{"text": "asthma", "count": 1}, {"text": "gout", "count": 1}]));
}

#[test]
fn each_baseline_finds_what_its_measure_allows() {
    let project = Project::with_encoder();
    project.write(
        "gold.txt",
        "1|t|colitis; Colitis; bronchittis\n1\t0\t7\t\tDisease\n1\t9\t16\t\tDisease\n1\t18\t29\t\tDisease\n",
    );
    let arguments = [
        "--gold",
        "gold.txt",
        "--json",
        "model.method=dictionary",
        "--baselines",
        "cased,uncased,tfidf:0.6,edit,embedding:0.999",
    ];
    let results = project.call("eval", &arguments).json()["results"].take();
    let correct: Vec<_> =
        results.as_array().unwrap().iter().map(|result| result["ner"]["correct"].as_u64().unwrap()).collect();
    assert_eq!(correct, [2, 1, 2, 3, 3, 2]);
}

#[test]
fn the_papers_sentences_need_the_papers_scorer() {
    let project = Project::new();
    project.write(
        "gold.jsonl",
        "{\"src\": \"gout or mumps .\", \"tgt\": \"mumps [EOS]\"}\n{\"src\": \"No .\", \"tgt\": \" [EOS]\"}\n",
    );
    project.call("eval", &["--gold", "gold.jsonl"]).expect(2, "--scorer syngen-paper");
    let result =
        &project.call("eval", &["--gold", "gold.jsonl", "--json", "--scorer", "syngen-paper"]).json()["results"][0];
    assert_eq!((&result["ner"]["precision"], &result["ner"]["recall"]), (&json!(50.0), &json!(0.0)));
}

#[test]
fn gold_spans_are_linked_as_a_run_links_them() {
    let project = Project::new();
    project.write("terms.tsv", "id\tname\nA\tEscherichia coli\nA\tBacillus coli\nB\tEntamoeba coli\nC\tcystitis\n");
    // The short name needs the rest of its document, and the last span has only a name within it.
    let labels = "1\t0\t14\t\tDisease\tB\n1\t19\t26\t\tDisease\tB\n1\t30\t50\t\tDisease\tC\n";
    project.write("gold.txt", format!("1|t|Entamoeba coli and E. coli in hemorrhagic cystitis\n{labels}"));
    let results = project.call("eval", &["--gold", "gold.txt", "--json"]).json();
    assert_eq!(results["results"][0]["linking_of_gold_spans"]["correct"], 3);
}
