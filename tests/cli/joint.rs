use crate::support::{Project, pubmed};

/// `colitis` is a mention after `with` but not after `small`, and `visits` is one though the dictionary lacks it.
fn supervised() -> Project {
    let project = Project::with_encoder();
    let documents = (0..20).map(|id| {
        format!("{id}|t|Patients with colitis. Small colitis town. Fewer visits.\n{id}\t14\t21\t\tDisease\t1\n{id}\t49\t55\t\tDisease\tNEW:9\n")
    });
    project.write("gold.txt", documents.collect::<String>());
    project.append("pipeline.yaml", "  gold: gold.txt\n  joint: {epochs: 15, learning_rate: 0.003, swap_share: 0, lambda: 1}\nannotate: {exact_matches: false}\n");
    project.write("pipeline.yaml", project.read("pipeline.yaml").replace("method: syngen", "method: joint"));
    project
}

#[test]
fn gold_labels_teach_context_and_add_names() {
    let project = supervised();
    project.write("corpus/a.xml", pubmed(&[(1, "Small colitis town. Patients with colitis. Fewer visits.")]));
    project.run(&[]).ok();
    assert_eq!(
        project.mentions(&["start_char", "mention", "concept_id", "evidence"]),
        ["34|colitis|D:1|model", "49|visits|NEW:9|model"]
    );
    assert_eq!(project.stages(), ["annotate", "compact", "dictionary", "train"]);
    project.run(&[]).ok();
    assert!(project.stages().is_empty());
}

#[test]
fn unseen_concepts_are_linked_only_through_the_dictionary_score() {
    let project = supervised();
    project.write(
        "dev.txt",
        "1|t|Patients with colitis. Patients with rhinitis.\n1\t14\t21\t\tDisease\t1\n1\t37\t45\t\tDisease\t5\n",
    );
    let correct = |lambda| {
        let arguments = [
            "--gold",
            "dev.txt",
            "--json",
            "annotate.threshold=0",
            "annotate.max_words=1",
            "annotate.link_threshold=1",
            "train.joint.swap_share=0.3",
            lambda,
        ];
        let result = project.call("eval", &arguments).json()["results"][0].take();
        ["linking_seen", "linking_unseen"].map(|part| result[part]["correct"].as_u64().unwrap())
    };
    assert_eq!(correct("train.joint.lambda=4"), [1, 1]);
    assert_eq!(correct("train.joint.lambda=0")[1], 0);
}

#[test]
fn a_sentence_far_longer_than_the_encoders_input_is_read_to_its_end() {
    let project = supervised();
    project.write("corpus/a.xml", pubmed(&[(1, &"patients with colitis and ".repeat(300))]));
    project.run(&["annotate.threshold=0", "annotate.max_words=1"]).ok();
    assert_eq!(project.mentions(&["mention"]), ["patients", "colitis"].repeat(300));
}

#[test]
fn without_gold_the_teacher_is_trained_once_and_the_model_stands_alone() {
    let project = Project::with_encoder();
    let settings = [
        "model.method=joint",
        "train.joint={epochs: 80, learning_rate: 0.003, swap_share: 0}",
        "annotate.exact_matches=false",
        "corpus=train.xml",
    ];
    project.run(&settings).expect(0, "syngen: 60 steps");
    let mentions = project.mentions(&["mention", "concept_id"]);
    assert!(mentions.contains(&"colitis|D:1".to_owned()), "{mentions:?}");
    project.run(&["model.from=out/model", "output=copy", settings[2], settings[3]]).ok();
    assert_eq!(project.rows("copy/mentions", &["mention", "concept_id"]), mentions);
    assert!(
        !project.run(&[settings[0], "train.joint.epochs=8"]).expect(0, "joint: 2 steps").stderr.contains("syngen:")
    );
}

#[test]
fn gold_that_cannot_be_used_is_refused() {
    let project = supervised();
    project.run(&["model.method=syngen"]).expect(2, "set `model.method` to joint");
    project.run(&["entities.drug.dictionary=terms.tsv"]).expect(1, "has no mention of `drug`");
}
