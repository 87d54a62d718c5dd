use crate::support::{Project, pubmed};

fn trained(method: &str) -> Project {
    let project = Project::with_encoder();
    project.append("pipeline.yaml", "  joint: {epochs: 10}\n  distilled: {epochs: 5}\n");
    project
        .write("pipeline.yaml", project.read("pipeline.yaml").replace("method: syngen", &format!("method: {method}")));
    project.write("corpus/b.xml", pubmed(&[(3, "Gout and colitis")]));
    project.run(&[]).ok();
    project
}

fn has(project: &Project, folder: &str, row: &str) -> bool {
    project.rows(&format!("{folder}/mentions"), &["mention", "concept_id"]).iter().any(|found| found == row)
}

fn has_trained(project: &Project) -> bool {
    !project.report()["training"].is_null()
}

#[test]
fn a_small_edit_keeps_the_networks_until_the_edits_add_up() {
    for method in ["syngen", "joint", "distilled"] {
        let project = trained(method);
        let original = project.read("terms.tsv");
        project.append("terms.tsv", "A:1\tgout\n");
        assert!(project.run(&["--dry-run"]).ok().stdout.contains("the networks are kept unless"));
        let exact = "annotate.threshold=1";
        project.run(&[exact]).expect(0, "the networks are kept and the indexes rebuilt");
        assert!(
            !has_trained(&project) && has(&project, "out", "Gout|A:1") && has(&project, "out", "colitis|D:1"),
            "{method}"
        );
        project.call("verify", &[]).ok();
        project.run(&[exact]).ok();
        assert!(project.stages().is_empty());

        project.write("terms.tsv", original + "A:1\tgout\nA:2\tmumps\n");
        project.run(&[]).expect(0, "17% of a type's names have changed");
        assert!(has_trained(&project));
    }
}

#[test]
fn a_concept_that_the_joint_model_learnt_can_be_removed() {
    let project = trained("joint");
    project.write("terms.tsv", project.read("terms.tsv").replace("D:1\t", "E:7\t"));
    project.run(&["annotate.threshold=1"]).expect(0, "the networks are kept");
    assert!(has(&project, "out", "colitis|E:7"));
    assert!(project.json("out/model/joint.json")["rows"].as_array().unwrap().iter().any(|row| row.is_null()));
}

#[test]
fn retrain_trains_once_although_the_networks_could_be_kept() {
    let project = trained("syngen");
    project.append("terms.tsv", "A:1\tgout\n");
    project.run(&[]).ok();
    project.run(&["--retrain"]).ok();
    assert!(has_trained(&project) && !project.path("out/model/edits.json").exists());
    project.run(&[]).ok();
    assert!(project.stages().is_empty());
    project.run(&["--retrain", "model.from=out/model", "output=copy"]).expect(2, "never trains");
}

#[test]
fn a_folder_of_format_1_retrains_for_any_edit() {
    let project = Project::frozen(1, "syngen");
    project.write("terms.tsv", project.read("terms.tsv") + "\n");
    assert!(!project.run(&[]).ok().stderr.contains("networks are kept") && has_trained(&project));
}

#[test]
fn borrowed_networks_get_the_users_own_names() {
    for project in [trained("distilled"), Project::frozen(1, "distilled"), Project::frozen(1, "joint")] {
        project.write("own.tsv", "id\tname\nOWN:1\tgout\nOWN:2\tmumps\n");
        project.write("own/a.xml", pubmed(&[(1, "Gout and mumps")]));
        let lent = project.snapshot(&["out/model"]);
        let own = [
            "model.from=out/model",
            "model.names=own",
            "output=copy",
            "corpus=own",
            "entities={disease: {dictionary: own.tsv}}",
            "annotate.threshold=1",
        ];
        project.run(&own).expect(0, "get this pipeline's names");
        assert!(has(&project, "copy", "Gout|OWN:1") && has(&project, "copy", "mumps|OWN:2"));
        project.call("verify", &own).ok();
        project.run(&own).ok();
        assert_eq!(project.json("copy/runs/latest.json")["stage_seconds"], serde_json::json!({}));
        assert_eq!(project.snapshot(&["out/model"]), lent);
        project
            .run(&[&own[..], &["entities={gene: {dictionary: own.tsv}}"]].concat())
            .expect(2, "is not one of the types");
    }
}
