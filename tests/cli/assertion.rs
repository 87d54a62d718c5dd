//! `negated` and `uncertain`, from the tables to the exports.

use crate::support::{Project, pubmed};

const TEXT: &str = "Él had gout. No asthma, but possible heart failure.";

fn project() -> Project {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(1, TEXT)]));
    project
}

#[test]
fn mentions_have_their_flags_and_their_sentences() {
    let project = project();
    project.run(&[]).ok();
    assert_eq!(
        project.mentions(&["mention", "negated", "uncertain", "sentence_start", "sentence_end"]),
        ["gout|false|false|0|12", "asthma|true|false|13|51", "heart failure|false|true|13|51"]
    );
    let explained = project.call("tag", &[TEXT, "--explain"]).json();
    assert_eq!(explained["mentions"][1]["negated"], true);
    assert_eq!(explained["explanations"][1]["negation_cue"], "No");
    assert_eq!(explained["explanations"][2]["uncertainty_cue"], "possible");
}

#[test]
fn a_users_cue_annotates_again_and_the_step_can_be_switched_off() {
    let project = project();
    project.run(&[]).ok();
    project.run(&["annotate.assertion.negation_before=had"]).expect(0, "other settings");
    assert_eq!(project.mentions(&["negated"]), ["true", "true", "false"]);
    project.run(&["annotate.assertion.enabled=false"]).ok();
    assert_eq!(project.mentions(&["negated", "uncertain"]), ["null|null"; 3]);
}

#[test]
fn exports_and_the_report_carry_the_flags() {
    let project = project();
    project.run(&[]).ok();
    for (format, part) in
        [("csv", "dictionary,true,false"), ("bioc", "<infon key=\"negated\">true"), ("jsonl", "\"uncertain\":true")]
    {
        assert_eq!(project.call("export", &["--format", format]).ok().stdout.matches(part).count(), 1, "{format}");
    }
    project.call("export", &["--format", "brat", "--to", "brat"]).ok();
    let standoff = project.read("brat/1.ann");
    assert!(standoff.contains("A1\tnegated T2\n") && standoff.contains("A2\tuncertain T3\n"));
    project.call("report", &[]).ok();
    assert!(project.read("out/report.html").contains("dictionary negated\""));
}
