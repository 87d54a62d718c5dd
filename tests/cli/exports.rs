use std::fs;

use crate::support::{Project, sample, savings};

const COLUMNS: [&str; 5] = ["doc_id", "text", "year", "journal", "doi"];

#[test]
fn each_services_export_gives_its_references_however_it_is_saved() {
    let first = "123|Sjögren at school Children with gout took vitamin B12.|2020|Journal of Asthma|10.1234/x.1";
    for (name, second_id) in [
        ("embase-rows.csv", "L2"),
        ("embase-rows-resaved.csv", "L2"),
        ("embase.csv", "L2"),
        ("embase.ris", "L2"),
        ("endnote.enw", "row-2"),
        ("endnote.xml", "2"),
        ("pubmed.txt", "2"),
        ("rayyan.csv", "rayyan-2"),
        ("savedrecs-tabs.txt", "WOS:2"),
        ("savedrecs.txt", "WOS:2"),
        ("scopus.csv", "2-s2.0-2"),
        ("scopus.ris", "2-s2.0-2"),
        ("web-of-science.csv", "WOS:2"),
        ("zotero-ris.txt", "row-2"),
        ("zotero.csv", "K2"),
        ("zotero.json", "K2"),
    ] {
        let (project, mut ways) = (Project::new(), savings(&sample(&format!("exports/{name}"))));
        ways.retain(|(way, _)| *way != "Windows-1252" || !name.ends_with("xml"));
        (0..).zip(&ways).for_each(|(number, (_, bytes))| project.write(&format!("corpus/{number}{name}"), bytes));
        project.run(&[]).ok();
        let expected = [first, &format!("{second_id}|Sore toes|null|null|null")].repeat(ways.len()).join("\n");
        assert_eq!(project.rows("out/documents", &COLUMNS).join("\n"), expected, "{name}");
    }
}

#[test]
fn a_tag_is_seen_after_a_word_processor_has_changed_its_spaces_or_its_dash() {
    for (name, plain, changed) in [
        ("scopus.ris", "  - ", "  \u{2013} "),
        ("scopus.ris", "  - ", "\u{a0} -\u{a0}"),
        ("savedrecs.txt", "\nAB ", "\nAB\u{a0}"),
        ("endnote.enw", "%0 ", "%0\u{a0}"),
    ] {
        let (project, text) = (Project::new(), sample(&format!("exports/{name}")));
        assert!(text.contains(plain), "{name}");
        project.write("corpus/a.txt", &text);
        project.write("corpus/b.txt", text.replace(plain, changed));
        project.run(&[]).ok();
        let rows = project.rows("out/documents", &COLUMNS);
        assert!(rows.len() == 4 && rows[..2] == rows[2..], "{name}: {rows:?}");
    }
}

#[test]
fn what_looks_like_an_export_is_never_taken_for_plain_text() {
    let ris = sample("exports/scopus.ris");
    for (content, cause) in [
        ("@article{doe,\n title={Gout}\n}\n", "looks like BibTeX"),
        ("Scopus\nEXPORT DATE: 1 May 2020\n\nDoe J.\nGout\n", "Scopus's plain text"),
        ("RECORD 1\nTITLE\n  Gout\n", "Embase's plain text"),
        ("<1>\nTitle\n  Gout\n", "Ovid's plain text"),
        ("1. J Toes. 2020.\n\nGout.\n\nPMID: 123\n", "PubMed's summaries"),
        ("Nr\tWho\tWhat\tWhen\n1\ta\tgout\t2020\n2\tb\tmumps\t2021\n", "no column is called"),
        (&ris[11..ris.find("ER").unwrap()], "lacks its first tag"),
        (&ris[..ris.len() - 8], "truncated"),
    ] {
        let project = Project::new();
        project.write("corpus/a.txt", content);
        project.run(&[]).expect(1, cause);
    }
}

#[test]
fn full_texts_have_their_pmc_ids_and_neither_references_nor_citations_in_names() {
    let project = Project::new();
    for name in ["bioc.xml", "europe-pmc.xml", "pubtator3.json"] {
        project.write(&format!("corpus/{name}"), sample(&format!("corpora/{name}")));
    }
    project.run(&[]).ok();
    let expected = [
        "PMC7|Gout",
        "PMC7|Toes IL-6 [5,6] and vitamin B [12] in gout.",
        "PMC8|Mumps & more.",
        "PMC7|Gout",
        "124|Mumps",
    ];
    assert_eq!(project.rows("out/documents", &["doc_id", "text"]), expected);
}

#[test]
fn an_article_from_pmcs_bulk_service_is_one_document_from_its_newest_version() {
    // With many articles, they share a shard.
    for others in [0, 20] {
        let project = Project::new();
        let add = |article: u32, version: u32, text: &str| {
            let name = format!("PMC{article}.{version}");
            let id = format!(
                "<front><article-meta><article-id pub-id-type=\"pmc\">{article}</article-id></article-meta></front>"
            );
            project.write(
                &format!("corpus/{name}/{name}.xml"),
                format!("<article>{id}<body><p>{text}</p></body></article>"),
            );
            project.write(&format!("corpus/{name}/{name}.txt"), text);
            project.write(&format!("corpus/{name}/{name}.json"), "{\"title\": \"gout\"}");
            project.write(&format!("corpus/metadata/{name}.json"), "{\"title\": \"gout\"}");
            project.write(&format!("corpus/{name}/figure.jpg"), [0xff, 0xd8, 0]);
        };
        (0..others).for_each(|number| add(100 + number, 1, "Nothing"));
        for (version, text) in [(9, "gout"), (10, "asthma")] {
            add(7, version, text);
            project.run(&[]).ok();
            assert_eq!(
                project.mentions(&["source", "mention"]),
                [format!("corpus/PMC7.{version}/PMC7.{version}.xml|{text}")]
            );
            assert_eq!(project.report()["consistent"], true);
        }
        fs::remove_dir_all(project.path("corpus/PMC7.9")).unwrap();
        assert_eq!(project.call("verify", &["--json"]).json()["documents"], others + 1);
    }
}
