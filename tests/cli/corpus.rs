use crate::support::{Project, gzip, pubmed, record};

#[test]
fn offsets_count_code_points() {
    let project = Project::new();
    project.write("corpus/a.xml", pubmed(&[(7, "β-thalassemia and asthma. Then heart\u{a0}failure.")]));
    project.run(&[]).ok();
    assert_eq!(
        project.mentions(&[
            "doc_id",
            "source",
            "start_char",
            "end_char",
            "mention",
            "sentence",
            "concept_id",
            "concept_name"
        ]),
        ["7|corpus/a.xml|18|24|asthma|0|D:1|Asthma", "7|corpus/a.xml|31|44|heart\u{a0}failure|1|D:2|Heart Failure"]
    );
}

#[test]
fn formats_and_compressions_are_detected_by_content() {
    let project = Project::new();
    project.write("corpus/a.xml", gzip(pubmed(&[(1, "gout")])));
    project.write("corpus/b.xml.zst", zstd::encode_all(pubmed(&[(2, "gout")]).as_bytes(), 1).unwrap());
    project.write("corpus/c.txt", "3|t|Title\n3|a|gout\n");
    project.write("corpus/a.xml.md5", "MD5(a.xml)= 0");
    project.run(&[]).ok();
    assert_eq!(project.mentions(&["doc_id", "section"]), ["1|title", "2|title", "3|abstract"]);
}

#[test]
fn bad_files_are_named_get_no_shard_and_stop_nothing() {
    let project = Project::new();
    let titles: Vec<_> = (1..20_000).map(|pmid| (pmid, "Asthma")).collect();
    let whole = gzip(pubmed(&titles));
    project.write("corpus/cut.xml.gz", &whole[..whole.len() * 3 / 4]);
    project.write("corpus/empty.xml.gz", "");
    project.write("corpus/page.xml.gz", "<!DOCTYPE html>\n<html><body>503</body></html>");
    project.write("corpus/root.xml", "<Articles/>");
    project.write("corpus/sound.xml", pubmed(&[(1, "gout")]));
    let outcome = project.run(&["--quiet"]).expect(1, "4 of 5 corpus files failed");
    for message in [
        "cut.xml.gz: line 1",
        "gzip data is truncated",
        "empty.xml.gz: the file is empty",
        "page.xml.gz: line 2: this is an HTML page",
        "root.xml: line 1: the root element is <Articles>",
    ] {
        assert!(outcome.stderr.contains(message), "{message} is not in {}", outcome.stderr);
    }
    assert_eq!(project.files("out/documents").len(), 1);
    assert_eq!(project.mentions(&["mention"]), ["gout"]);
    assert_eq!(project.report()["consistent"], false);
}

#[test]
fn a_shard_holds_its_files_current_records_and_keys_holds_all() {
    let project = Project::new();
    let records = [
        record(1, 2, "gout"),
        record(1, 1, "asthma"),
        record(2, 1, "asthma, gout"),
        record(3, 1, "gout"),
        record(2, 1, "heart failure"),
    ];
    let deletion = "<DeleteCitation><PMID Version=\"1\">3</PMID></DeleteCitation>";
    project.write("corpus/a.xml", format!("<PubmedArticleSet>{}{deletion}</PubmedArticleSet>", records.concat()));
    project.run(&[]).ok();
    assert_eq!(project.rows("out/documents", &["doc_id", "version"]), ["1|2", "2|1"]);
    assert_eq!(project.mentions(&["doc_id", "mention"]), ["1|gout", "2|heart failure"]);
    assert_eq!(
        project.rows("out/keys", &["doc_id", "deleted"]),
        ["1|false", "1|false", "2|false", "3|false", "2|false", "3|true"]
    );
    assert_eq!(project.report()["counts"]["superseded"], 3);
}

#[test]
fn one_name_in_different_folders_gives_different_shards() {
    let project = Project::new();
    for (pmid, name) in (1..).zip(["x/data/a.xml", "y/data/a.xml", "z[1]/a.xml"]) {
        project.write(name, pubmed(&[(pmid, "gout")]));
    }
    project.run(&["corpus.paths=[x/data, y/data/a.xml, 'z[1]/*.xml', x/data/*]"]).ok();
    let mut sources = project.mentions(&["source"]);
    sources.sort();
    assert_eq!(sources, ["data/a.xml", "y/data/a.xml", "z[1]/a.xml"]);
}

#[test]
fn a_file_without_records_gives_an_empty_shard() {
    let project = Project::new();
    project.write("corpus/a.xml", "<PubmedArticleSet/>");
    project.run(&[]).ok();
    assert_eq!((project.files("out/mentions").len(), project.mentions(&["mention"]).len()), (1, 0));
}

#[test]
fn a_glob_that_matches_nothing_fails_before_any_work() {
    let project = Project::with_encoder();
    project.run(&["corpus.paths=corpus/*.gz"]).expect(1, "*.gz: no corpus file matches");
    assert!(project.stages().is_empty());
}

#[test]
fn rows_keep_the_files_order_for_any_number_of_threads() {
    let project = Project::new();
    let titles: Vec<_> = (0..20_000).map(|pmid| (pmid, "Asthma")).collect();
    project.write("corpus/a.xml", pubmed(&titles));
    for threads in ["1", "5"] {
        project.run(&["--threads", threads, &format!("output=out{threads}")]).ok();
        assert!(
            project
                .rows(&format!("out{threads}/mentions"), &["doc_id"])
                .into_iter()
                .eq((0..20_000).map(|id| id.to_string()))
        );
    }
}
