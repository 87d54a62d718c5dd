use std::process::Command;

use crate::support::{Outcome, Project, pubmed};

fn project() -> Project {
    let project = Project::new();
    project.append("terms.tsv", "0042\tMARCH1\n");
    let texts = ["Gout. =SUM(A1) in gout, \"gout\".", "Asthma, gout and MARCH1.", "Cardiac failure and asthma."];
    project.write("corpus/a.xml", pubmed(&(1..).zip(texts).collect::<Vec<_>>()));
    project.append("pipeline.yaml", "corrections: fixes\n");
    project.write("fixes/README.md", "Not a table.");
    project.run(&[]).ok();
    project
}

/// Without the header.
fn cells(project: &Project, name: &str) -> Vec<Vec<String>> {
    project.read(name).lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

fn fill_in(project: &Project, name: &str, answer: impl Fn(&[String]) -> &'static str) {
    let row = |mut cells: Vec<String>| {
        cells[5] = answer(&cells).into();
        cells.join("\t") + "\n"
    };
    let rows: String = cells(project, name).into_iter().map(row).collect();
    project.write(name, format!("{}\n{rows}", project.read(name).lines().next().unwrap()));
}

fn diff(project: &Project, arguments: &[&str]) -> Outcome {
    Outcome::of(
        Command::new(env!("CARGO_BIN_EXE_syngen-pipeline")).current_dir(project.path("")).arg("diff").args(arguments),
    )
}

#[test]
fn a_sheet_is_filled_in_applied_and_not_asked_again() {
    let project = project();
    project.call("review", &["--to", "fixes/first.tsv"]).expect(0, "Wrote 4 names and a sample of 8 mentions");
    assert!(
        project
            .read("fixes/first.tsv")
            .starts_with("\u{feff}entity_type\tmention\tconcept_id\tconcept_name\tcount\tverdict\t")
    );
    let rows = cells(&project, "fixes/first.tsv");
    assert_eq!(rows[0][..7], ["disease", "gout", "D:3", "Gout", "4", "", "dictionary"]);
    assert!(rows.iter().any(|row| row[1..3] == ["'MARCH1", "'0042"]));
    assert!(rows.iter().flatten().all(|cell| !cell.trim_start_matches('"').starts_with('=')));
    project.run(&[]).ok();
    assert!(project.stages().is_empty(), "an empty sheet makes nothing stale");

    fill_in(&project, "fixes/first.tsv", |row| match &*row[1] {
        "gout" => "no",
        "'MARCH1" => "ok",
        _ => "",
    });
    project.call("review", &["--to", "fixes/first.tsv"]).expect(2, "has verdicts");
    project.call("review", &["--to", "terms.tsv"]).expect(2, "is not an empty review sheet");
    project.call("review", &["--to", "sheet.pdf"]).expect(2, "must end in");
    project.run(&[]).ok();
    assert_eq!(project.mentions(&["mention"]), ["Asthma", "MARCH1", "Cardiac failure", "asthma"]);
    project.call("review", &["--to", "second.tsv", "--names", "9"]).expect(0, "under `corrections`");
    let names: Vec<_> = cells(&project, "second.tsv").into_iter().map(|row| row[1].clone()).collect();
    assert_eq!(names, ["asthma", "Cardiac failure"]);
}

#[test]
fn a_sample_gives_the_precision_and_says_when_it_is_outdated() {
    let project = project();
    project.call("review", &["--to", "fixes/first.tsv"]).ok();
    fill_in(&project, "fixes/first.sample.tsv", |row| if row[2] == "D:1" { "No" } else { "yes" });
    project.write("fixes/copy.tsv", project.read("fixes/first.sample.tsv"));
    let log =
        project.run(&[]).expect(0, "precision: disease 75% (95% interval 41 to 93), from 6 of 8 mentions\n").stderr;
    assert!(project.stages().is_empty() && !log.contains("has changed"));
    project.call("review", &["--to", "fixes/first.tsv"]).expect(2, "first.sample.tsv has verdicts or answers");
    project.write("corpus/b.xml", pubmed(&[(9, "Gout")]));
    project.run(&[]).expect(0, "the output has changed since this sample was drawn");
    project.call("report", &[]).ok();
    assert!(project.read("out/report.html").contains("The output has changed since it was drawn."));
}

#[test]
fn dropped_names_are_asked_about_with_examples() {
    let project = crate::trust::project();
    project.run(&[]).ok();
    project.call("review", &["--to", "sheet.tsv", "--names", "3"]).ok();
    let row = cells(&project, "sheet.tsv").into_iter().find(|row| row[1] == "data").unwrap();
    assert!(
        row[4] == "750" && row[6].starts_with("dropped: ") && row[7] == "We analysed the data in detail.",
        "{row:?}"
    );
    fill_in(&project, "sheet.tsv", |row| if row[1] == "data" { "ok" } else { "" });
    project.run(&["corrections=sheet.tsv"]).expect(0, "concepts gained: \"data\" +750");
}

#[test]
fn diff_lists_what_was_gained_and_lost_with_mentions_that_only_one_side_has() {
    let project = project();
    project.write("fixes/a.csv", "mention,verdict,context\ngout,no,asthma\nMARCH1,D:1,\n");
    project.run(&["output=new"]).ok();
    let found = diff(&project, &["out", "new", "--json"]).json();
    let changes = |kind: &str, way: &str| -> Vec<_> {
        let line =
            |one: &serde_json::Value| format!("{} {} {}", one["name"], one["change"], one["examples"][0]["doc_id"]);
        found[kind][way].as_array().unwrap().iter().map(line).collect()
    };
    assert_eq!(changes("concepts", "gained"), [r#""Asthma" 1 "2""#]);
    assert_eq!(changes("concepts", "lost"), [r#""Gout" -1 "2""#, r#""MARCH1" -1 "2""#]);
    assert_eq!(changes("names", "gained"), [r#""march1" 1 "2""#]);
    assert!(diff(&project, &["out", "new"]).ok().stdout.contains("2: Asthma, [gout] and MARCH1."));
    assert!(diff(&project, &["out", "out"]).ok().stdout.contains("names lost: none"));
    diff(&project, &["out", "corpus"]).expect(1, "there is no shard yet");
}

#[test]
fn a_folder_of_release_1_can_be_reviewed_compared_and_corrected() {
    let project = Project::frozen(1, "dictionary");
    project.call("review", &["--to", "sheet.tsv"]).ok();
    let before = project.mentions(&["mention"]).len();
    fill_in(&project, "sheet.tsv", |_| "no");
    assert!(diff(&project, &["out", "out"]).ok().stdout.contains(&format!("mentions: {before} to {before}")));
    project.run(&["corrections=sheet.tsv"]).ok();
    assert!(project.mentions(&["mention"]).len() < before);
}

#[test]
fn the_report_names_what_never_occurs() {
    let project = project();
    project.append("terms.tsv", "D:4\tMumps\n");
    project.run(&[]).ok();
    project.call("report", &[]).ok();
    let page = project.read("out/report.html");
    let unused = page.split("id=\"unused\"").nth(1).unwrap().split("<h2").next().unwrap();
    assert!(
        unused.contains("1 of 5 concepts") && unused.contains("Mumps") && unused.contains("Heart Failure"),
        "{unused}"
    );
    assert!(!unused.contains("cardiac"));
}

#[test]
fn a_table_needs_neither_ids_nor_the_usual_titles() {
    let project = project();
    for (table, id) in
        [("Term,Synonyms,Notes\nPodagra,gout,x\n", "own:Podagra"), ("MeSH ID,Disease name\nD006073,gout\n", "D006073")]
    {
        project.write("own.csv", table);
        project.run(&["entities.disease.dictionary=own.csv"]).expect(0, "own.csv: the names come from");
        assert_eq!(project.mentions(&["concept_id"])[0], id);
    }
}

#[test]
fn eval_says_when_the_ids_have_nothing_in_common() {
    let project = project();
    for (id, warns) in [("C0018099", true), ("D:3", false)] {
        project.write("gold.txt", format!("1|t|Gout\n1\t0\t4\tGout\tDisease\t{id}\n"));
        assert_eq!(project.call("eval", &["--gold", "gold.txt"]).ok().stderr.contains("nothing in common"), warns);
    }
}
