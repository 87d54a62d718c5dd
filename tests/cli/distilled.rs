use crate::support::{Project, pubmed};

fn project() -> Project {
    let project = Project::with_encoder();
    project.append(
        "pipeline.yaml",
        "  joint: {epochs: 80, learning_rate: 0.003, swap_share: 0}\n  distilled: {epochs: 60, batch_sentences: 2}\n",
    );
    project.write("pipeline.yaml", project.read("pipeline.yaml").replace("method: syngen", "method: distilled"));
    project
}

#[test]
fn the_student_learns_from_a_teacher_that_is_trained_once_and_then_stands_alone() {
    let project = project();
    project.write(
        "corpus/a.xml",
        pubmed(&[(1, &"Doctors saw many old patients with colitis in one small town. ".repeat(200))]),
    );
    project.run(&["model.method=joint", "--until", "train"]).expect(0, "joint: ");
    let outcome = project.run(&["annotate.exact_matches=false"]).expect(0, "distilled: ");
    assert!(!outcome.stderr.contains("joint: ") && !outcome.stderr.contains("syngen: "));
    assert_eq!(project.mentions(&["mention", "evidence", "concept_id"]), ["colitis|model|D:1"; 200]);
    assert!(
        project.report()["step_seconds"]["network"].as_f64().unwrap() > 0.0
            && project.report()["bottleneck"].is_string()
    );

    std::fs::rename(project.path("out/model"), project.path("moved")).unwrap();
    std::fs::remove_dir_all(project.path("encoder")).unwrap();
    project.run(&["model.from=moved", "output=copy", "annotate.exact_matches=false", "--threads", "1"]).ok();
    assert_eq!(project.rows("copy/mentions", &["start_char", "score"]), project.mentions(&["start_char", "score"]));
}

#[test]
fn a_name_with_a_weight_below_the_threshold_is_no_mention() {
    let project = project();
    let titles: Vec<_> = (0..6)
        .map(|pmid| {
            (
                pmid,
                ["old patients with colitis", "nurses with colitis"][pmid as usize % 2].to_owned()
                    + &" water".repeat(pmid as usize),
            )
        })
        .collect();
    project.write("train.xml", pubmed(&titles.iter().map(|(pmid, title)| (*pmid, title.as_str())).collect::<Vec<_>>()));
    project.write("corpus/a.xml", pubmed(&[(1, "colitis, otitis")]));
    let found = |threshold| {
        project.run(&["model.method=joint", "train.joint.epochs=2", "annotate.threshold=1", threshold]).ok();
        project.mentions(&["mention"])
    };
    assert_eq!(found("annotate.name_threshold=0"), ["colitis", "otitis"]);
    assert_eq!(found("annotate.name_threshold=1"), ["otitis"], "a name that is too rare to judge stays");
}
