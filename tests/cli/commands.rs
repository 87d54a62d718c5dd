use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use syngen_pipeline::Tagger;

use crate::support::{Outcome, Project, pubmed};

fn bare(project: &Project, arguments: &[&str]) -> Outcome {
    Outcome::of(Command::new(env!("CARGO_BIN_EXE_syngen-pipeline")).current_dir(project.path("")).args(arguments))
}

#[test]
fn init_writes_a_pipeline_that_runs_and_overwrites_nothing() {
    let project = Project::new();
    project.write("my ${texts}: #1/a.txt", "Gout.");
    let arguments = ["init", "job", "--dictionary", "illness=terms.tsv", "--corpus", "my ${texts}: #1"];
    bare(&project, &arguments).ok();
    bare(&project, &arguments).expect(2, "exists already");
    bare(&project, &["run", "job/pipeline.yaml", "--set", "model.method=dictionary"]).ok();
    assert_eq!(project.rows("job/out/mentions", &["mention", "entity_type"]), ["Gout|illness"]);
    bare(&project, &["init", "other", "--dictionary", "none.tsv", "--corpus", "."]).expect(1, "no such dictionary");
    project.write("flat/terms.tsv", project.read("terms.tsv"));
    project.write("flat/a.txt", "Gout.");
    bare(&project, &["init", "flat", "--dictionary", "flat/terms.tsv", "--corpus", "flat"]).ok();
    for _ in 0..2 {
        bare(&project, &["run", "flat/pipeline.yaml", "--set", "model.method=dictionary"]).ok();
        assert_eq!(project.rows("flat/out/mentions", &["source"]), ["flat/a.txt"]);
    }
    bare(&project, &["init", "demo"]).ok();
    bare(&project, &["run", "demo/pipeline.yaml", "--set", "model.method=dictionary"])
        .expect(0, "(chemical, disease, species)");
}

#[test]
fn tag_answers_each_line_and_explains_what_it_left_out() {
    let project = Project::new();
    let mut command = project.command("tag", &["--explain", "entities.disease.block=gout"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all("β asthma, gout\r\n\n".as_bytes()).unwrap();
    let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((lines.len(), &lines[0]["mentions"][0]["start_char"]), (2, &2.into()));
    let explanations = &lines[0]["explanations"];
    assert_eq!(
        [&explanations[0]["decision"], &explanations[1]["decision"], &explanations[1]["nearest"][0]["concept_id"]],
        ["kept", "blocked", "D:3"]
    );
    Project::with_encoder().call("tag", &["gout"]).expect(1, "there is no model yet");

    let found = Tagger::open(project.path("out/model")).unwrap().annotate("cardiac failure").unwrap();
    assert_eq!((found[0].end_char, found[0].concept_name.as_deref()), (15, Some("Heart Failure")));
    assert!(Tagger::open(project.path("out")).is_err_and(|error| error.to_string().contains("not a model")));
}

#[test]
fn tag_reads_records_with_ids_and_line_breaks() {
    let project = Project::new();
    let records = [r#"{"id": "007", "text": " a\n😀 gout"}"#, "", r#"{"text": null, "id": 8}"#, r#"{"id": 9}"#];
    project.write("records", format!("\u{feff}{}", records.join("\r\n")));
    let mut command = project.command("tag", &["--input", "jsonl"]);
    let outcome = Outcome::of(command.stdin(std::fs::File::open(project.path("records")).unwrap()));
    let printed = outcome.expect(1, "standard input: line 4: missing field `text`").stdout;
    let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&lines[0]["id"], &lines[0]["mentions"][0]["start_char"]), (&"007".into(), &5.into()));
    assert_eq!(lines[1..], [serde_json::json!({"id": 8, "text": "", "mentions": []})]);
}

#[test]
fn exports_hold_the_current_documents_and_no_formula() {
    let project = Project::new();
    project.write("terms.tsv", "id\tname\n=1+1\tGout\n");
    project.write("corpus/pubmed25n0001.xml", pubmed(&[(1, "old gout")]));
    project.write("corpus/pubmed25n0002.xml", pubmed(&[(1, "β gout")]));
    project.write("corpus/odd.jsonl", "{\"id\": \"../x\", \"text\": \"a\\ngout\"}");
    project.run(&["--until", "annotate"]).ok();
    let export = |format| project.call("export", &["--format", format]).ok().stdout;
    assert_eq!(
        export("pubtator"),
        "../x|t|a gout\n../x|a|\n../x\t2\t6\tgout\tdisease\t=1+1\n\n1|t|β gout\n1|a|\n1\t2\t6\tgout\tdisease\t=1+1\n\n"
    );
    assert_eq!(
        export("csv").lines().last(),
        Some("1,1,corpus/pubmed25n0002.xml,2,6,gout,disease,1,'=1+1,Gout,1,dictionary,false,false")
    );
    for format in ["bioc", "jsonl"] {
        project.call("export", &["--format", format, "--to", format]).ok();
        project.run(&[&format!("corpus={format}"), &format!("output={format}-out")]).ok();
        assert_eq!(project.rows(&format!("{format}-out/documents"), &["doc_id", "text"]), ["../x|a\ngout", "1|β gout"]);
    }
    project.call("export", &["--format", "brat", "--to", "brat"]).ok();
    assert_eq!(project.read("brat/___x.ann"), "T1\tdisease 2 6\tgout\nN1\tReference T1 id:=1+1\tGout\n");
    project.call("export", &["--format", "brat", "--to", "brat"]).expect(1, "not empty");
}

#[test]
fn the_report_lists_new_synonyms_that_can_be_fed_back() {
    let project = Project::with_encoder();
    project.call("report", &[]).expect(1, "no shard yet");
    project.write("corpus/b.txt", "<script>alert(1)</script> colitis");
    project.write("gold.txt", "1|t|colitis\n1\t0\t7\tcolitis\tDisease\n");
    project.run(&[]).ok();
    project.call("report", &["--gold", "gold.txt"]).ok();
    let page = project.read("out/report.html");
    assert!(page.contains("<td>pancreitis<td") && page.contains("Training loss") && page.contains("100.0"));
    assert!(page.contains("&lt;") && !page.contains("<script"));
    project.call("export", &["--format", "synonyms", "--to", "new.tsv"]).ok();
    project.run(&["model.method=dictionary", "entities.disease.dictionary=[terms.tsv, new.tsv]"]).ok();
    assert!(project.mentions(&["mention"]).contains(&"pancreitis".to_owned()));
}

#[test]
fn completions_and_the_manual_name_the_commands() {
    let project = Project::new();
    assert!(bare(&project, &["completions", "bash"]).ok().stdout.contains("--explain"));
    assert!(bare(&project, &["man"]).ok().stdout.contains("verify"));
    bare(&project, &["man", "--to", "man"]).ok();
    assert!(project.read("man/syngen-pipeline-run.1").contains("prune"));
}

#[test]
fn a_tagger_from_a_pipeline_finds_in_a_batch_what_the_run_found() {
    let project = Project::with_encoder();
    let texts = ["β colitis and otitis", "", "Young nurses with rhinitis"];
    project.write("corpus/a.xml", pubmed(&[(0, texts[0]), (2, texts[2])]));
    let lists = "terms.tsv\n    block: otitis\n    allow: nurses";
    project.write(
        "pipeline.yaml",
        project.read("pipeline.yaml").replace("terms.tsv", lists) + "annotate: {threshold: 0.3}\n",
    );
    project.run(&[]).ok();
    let tagger = Tagger::from_pipeline(project.path("pipeline.yaml")).unwrap();
    let found = tagger.annotate_batch(&texts).unwrap();
    assert_eq!(found, texts.map(|text| tagger.annotate(text).unwrap()));
    let rows = found
        .iter()
        .enumerate()
        .flat_map(|(id, all)| all.iter().map(move |m| format!("{id}|{}|{}", m.start_char, m.mention)));
    let rows: Vec<_> = rows.collect();
    assert_eq!(rows, project.mentions(&["doc_id", "start_char", "mention"]));
    assert!(rows.contains(&"2|6|nurses".into()) && !rows.contains(&"0|14|otitis".into()));
}
