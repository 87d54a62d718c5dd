use std::fs;

use crate::support::{Project, gzip, savings};

const JATS: &str = "<!DOCTYPE article PUBLIC \"x\" \"x.dtd\">\n<article><front><article-meta><article-id pub-id-type=\"pmc\">7</article-id>\
    <title-group><article-title>Sjögren\n <italic>gout</italic></article-title></title-group><pub-date><year>2020</year></pub-date>\
    <abstract><p>&alpha; one.</p></abstract></article-meta></front><body><sec><title>Methods</title><p>Two<sup><xref>1</xref></sup><table-wrap><label>T1</label>\
    <caption><p>Three</p></caption><table><tr><td>asthma</td></tr></table></table-wrap>four.</p></sec></body>\
    <back><ref-list><ref>asthma</ref></ref-list></back></article>";

#[test]
fn every_format_gives_its_documents_however_it_is_saved() {
    let passages = r#""passages": [{"infons": {"type": "title"}, "text": "Sjögren"}, {"infons": {}, "sentences": [{"text": "a \"}\" gout"}]}]"#;
    let plain = "007|Sjögren a \"}\" gout";
    for (name, content, expected) in [
        ("a.nxml", JATS.to_owned(), "PMC7|Sjögren gout α one. Methods Two 1 Three four."),
        ("a.xml", "<collection><document><id>007</id><passage><infon key=\"type\">title</infon><text>Sjögren</text></passage>\
            <passage><text>a \"}\" gout</text><annotation><text>no</text></annotation></passage></document></collection>".into(), plain),
        ("a.json", format!("[{{\"source\": \"]\", \"documents\": [\n{{\"id\": \"007\", {passages}}}\n], \"infons\": {{\"a\": [\"}}\"]}}}}]"), plain),
        ("a.jsonl", "\n{\"ID\": \"007\", \"title\": \"Sjögren\", \"abstract\": \"a \\\"}\\\" gout\"}\n{\"id\": 8, \"title\": null}\n".into(), plain),
        ("a.nbib", "\nPMID- 007\nTI  - Sjögren\nAB  - a \"}\"\n      gout\nMH  - Asthma\n".into(), plain),
        ("a.csv", "Title:;Export of May\n\nPMID;Title;Abstract\n007;Sjögren;\"a \"\"}\"\" gout\"\n;;\n8;;\n".into(), plain),
        ("a.txt", "id\ttext\n007\tSjögren a \"}\" gout\n".into(), plain),
        ("b.txt", "Note\nPMID,Article Title,Abstract\n007,Sjögren,a \"}\" gout\n".into(), plain),
        ("c.csv", "abstract\n\"Sjögren\ngout\"\n".into(), "1|Sjögren\ngout"),
        ("007.txt", "Sjögren\n\nAbstract\ngout\n".into(), "007|Sjögren\n\nAbstract\ngout"),
    ] {
        // XML without a declaration is UTF-8 by its standard.
        for (way, bytes) in savings(&content).into_iter().filter(|(way, _)| *way != "Windows-1252" || !name.ends_with("xml")) {
            let project = Project::new();
            project.write(&format!("corpus/{name}"), bytes);
            project.run(&[]).ok();
            assert_eq!(project.rows("out/documents", &["doc_id", "text"]), [expected], "{name}, {way}");
            assert_eq!(project.mentions(&["mention"]), ["gout"], "{name}, {way}");
        }
    }
}

#[test]
fn the_pipeline_file_may_be_saved_in_any_of_those_ways() {
    let project = Project::new();
    project.write("corpus/a.txt", "gout");
    for (way, bytes) in savings(&project.read("pipeline.yaml").replace("disease:", "übel:")) {
        project.write("pipeline.yaml", bytes);
        project.run(&[]).ok();
        assert_eq!(project.mentions(&["entity_type"]), ["übel"], "{way}");
    }
}

#[test]
fn columns_can_be_named_and_every_row_is_accounted_for() {
    let project = Project::new();
    project.write("corpus/a.csv", "Nr,Befund,Jahr\n1,asthma,2001\n2,,2002\n1,gout,Mai 2003\n");
    project.run(&[]).expect(1, "the first row is \"Nr | Befund | Jahr\". Name the right ones under `corpus.columns`");
    project.run(&["corpus.columns={id: Nr, text: Befund, year: Jahr}"]).expect(0, "1 records are left out");
    assert_eq!(project.rows("out/documents", &["doc_id", "text", "year", "retracted"]), ["1|gout|2003|null"]);
    let counts = project.report()["counts"].take();
    assert_eq!([&counts["records"], &counts["superseded"], &counts["skipped"]["no text"]], [3, 1, 1]);
    project.run(&["corpus.columns={title: Befund}", "output=titles"]).expect(0, "only titles are read");
    project.run(&["corpus.columns={text: Befund}"]).expect(0, "1 changed");
    assert_eq!(project.rows("out/documents", &["doc_id"]), ["1", "3"]);
    project.run(&["corpus=out/documents", "output=again"]).ok();
    assert_eq!(project.rows("again/mentions", &["mention"]), ["asthma", "gout"]);
}

#[test]
fn broken_files_are_named_with_their_place() {
    for (name, content, cause) in [
        ("a.jsonl", "{\"text\": \"a\"}\n{\"text\": b}\n", "a.jsonl: line 2: expected value"),
        ("a.jsonl", "{\"text\": \"a\"}\n{\"text\": \"b", "line 2: the file ends in the middle"),
        ("a.jsonl", "{\"words\": \"a\"}\n", "no column is called"),
        ("a.nxml", &JATS[..JATS.len() - 10], "truncated"),
        ("a.json", "{\"text\": {\"0\": \"a\"}}", "orient"),
        ("a.nbib", "PMID- 1\nTI  - a\nstray\n", "line 3: expected a tag"),
        ("a.doc", "some text", "Plain text needs the ending .txt"),
    ] {
        let project = Project::new();
        project.write(&format!("corpus/{name}"), content);
        project.run(&[]).expect(1, cause);
    }
}

#[test]
fn an_archive_gives_its_articles_and_counts_its_other_files() {
    let (project, mut archive) = (Project::new(), tar::Builder::new(Vec::new()));
    for (name, content) in [
        ("p/figure.jpg".into(), "x".repeat(1300)),
        ("p/a.nxml".into(), JATS.into()),
        ("long/".repeat(30) + "b.txt", "gout".repeat(128)),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, content.as_bytes()).unwrap();
    }
    let bytes = gzip(archive.into_inner().unwrap());
    project.write("corpus/a.tar.gz", &bytes);
    project.run(&[]).ok();
    assert_eq!(
        project.rows("out/documents", &["doc_id", "year"]),
        ["PMC7|2020".to_owned(), "long/".repeat(30) + "b|null"]
    );
    assert_eq!(project.report()["counts"]["skipped"]["not a text"], 1);
    project.write("corpus/a.tar.gz", &bytes[..bytes.len() - 4]);
    project.run(&[]).expect(1, "truncated");
}

#[test]
fn small_files_share_a_shard_and_each_change_touches_only_its_own() {
    let project = Project::new();
    (0..40).for_each(|number| project.write(&format!("corpus/{}/{}.txt", number % 2, number / 2), "gout"));
    project.write("corpus/bad.jsonl", "{\"text\": ");
    project.run(&[]).expect(1, "bad.jsonl: line 1");
    assert_eq!(
        (project.files("out/documents").len(), project.mentions(&["source", "doc_id"])[20].as_str()),
        (1, "corpus/1/0.txt|0")
    );
    project.write("corpus/bad.jsonl", "{\"text\": \"asthma\"}");
    project.run(&[]).expect(0, "files: 1 new; 1 up to date");
    project.write("corpus/0/3.txt", "asthma");
    project.run(&[]).expect(0, "files: 1 changed; 1 up to date");
    fs::remove_file(project.path("corpus/0/3.txt")).unwrap();
    project.run(&[]).expect(0, "corpus/0/3.txt is no longer in the corpus");
    assert_eq!(project.mentions(&["mention"]).len(), 41);
    project.run(&["--prune"]).expect(0, "1 deleted");
    assert_eq!(project.call("verify", &["--json"]).json()["documents"], 40);
}
