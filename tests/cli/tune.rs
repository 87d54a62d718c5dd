use crate::support::Project;

fn project() -> Project {
    let project = Project::with_encoder();
    project.write("gold.txt", "1|t|colitis, pancreitis\n1\t0\t7\tcolitis\tDisease\n1\t9\t19\tpancreitis\tDisease\n");
    project
}

#[test]
fn the_printed_settings_can_be_pasted_and_give_the_best_score() {
    let project = project();
    let printed = project.call("tune", &["--gold", "gold.txt", "annotate.threshold=1"]).ok().stdout;
    assert!(printed.contains("66.7"), "{printed}");
    project.append("pipeline.yaml", &printed);
    assert_eq!(project.call("eval", &["--gold", "gold.txt", "--json"]).json()["results"][0]["ner"]["f1"], 100.0);
    assert_eq!(project.files("out/runs").len(), 2, "one training, and latest.json");
}

#[test]
fn retraining_leaves_the_pipelines_own_model_alone() {
    let project = project();
    project.run(&["train.syngen.steps=2"]).ok();
    let card = project.read("out/model/model.json");
    let mut command = project.command("tune", &["--gold", "gold.txt", "--json", "--retrain", "train.syngen.steps=2"]);
    let outcome =
        crate::support::Outcome::of(command.args(["--grid", "annotate.threshold=0.4,0.6"])).expect(0, "model 8 of 8");
    assert_eq!(outcome.stderr.matches("syngen: 2 steps").count(), 8);
    assert_eq!(outcome.json()["trials"].as_array().unwrap().len(), 16);
    assert_eq!(project.read("out/model/model.json"), card);
}
