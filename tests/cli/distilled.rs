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
