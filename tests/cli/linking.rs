use crate::support::{Project, pubmed};

const TERMS: &str = "id\tname\nD:1\tWilson disease\nD:2\tCystic fibrosis\nD:3\tAlzheimer disease\nD:3\tAD\nD:3\tALZ\nD:4\tCOPD\n\
                     D:5\tvon Hippel-Lindau disease\nD:5\tVHL\nS:1\tEscherichia coli\nS:1\tBacterium coli\nS:2\tEntamoeba coli\n";

fn mentions(text: &str, settings: &[&str]) -> Vec<String> {
    let project = Project::new();
    project.write("terms.tsv", TERMS);
    project.write("corpus/a.xml", pubmed(&[(1, text)]));
    project.run(settings).ok();
    project.mentions(&["mention", "concept_id", "evidence"])
}

#[test]
fn every_use_of_a_short_form_gets_its_long_forms_concept() {
    let text = "WD in CF. Wilson disease (WD) and CF (cystic fibrosis). Two WDs.";
    let expected = [
        "WD|D:1|abbreviation",
        "CF|D:2|abbreviation",
        "Wilson disease|D:1|dictionary",
        "WD|D:1|abbreviation",
        "CF|D:2|abbreviation",
        "cystic fibrosis|D:2|dictionary",
        "WDs|D:1|abbreviation",
    ];
    assert_eq!(mentions(text, &[]), expected);
    assert_eq!(mentions(text, &["annotate.abbreviations=false"]).len(), 2);
}

#[test]
fn an_acronym_matches_unless_it_is_defined_as_something_else() {
    assert_eq!(mentions("ALZ is common.", &[]), ["ALZ|D:3|dictionary"]);
    assert_eq!(mentions("The active landing zone (ALZ). ALZ is common.", &[]), [""; 0]);
    assert_eq!(mentions("In von Hippel-Lindau (VHL) families", &[]), ["VHL|D:5|abbreviation"]);
    assert_eq!(mentions("chronic obstructive pulmonary disease (COPD)", &[]), ["COPD|D:4|abbreviation"]);
}

#[test]
fn the_rest_of_the_document_settles_doubtful_names() {
    assert_eq!(mentions("In AD 79", &[]), [""; 0]);
    assert_eq!(mentions("AD, or Alzheimer's disease", &[])[0], "AD|D:3|dictionary");
    assert_eq!(mentions("E. coli", &[]), ["E. coli|S:1|dictionary"]);
    assert_eq!(mentions("E. coli is Entamoeba coli", &[])[0], "E. coli|S:2|dictionary");
}

#[test]
fn names_are_found_around_short_forms_and_conjunctions() {
    let found = mentions(
        "von Hippel-Lindau (VL) disease, or VL disease. Wilson and/or Alzheimer disease; rare and Wilson disease",
        &[],
    );
    let found: Vec<_> = found.iter().map(|row| row.rsplit_once('|').unwrap().0).collect();
    assert_eq!(
        found,
        [
            "von Hippel-Lindau (VL) disease|D:5",
            "VL disease|D:5",
            "Wilson and/or Alzheimer disease|D:3",
            "Wilson disease|D:1"
        ]
    );
}

#[test]
fn allowed_names_are_linked_by_similarity_or_not_at_all() {
    let (text, allow) = ("fibrosis cystica, AD and scurvy", "entities.disease.allow=[fibrosis cystica, AD, scurvy]");
    assert_eq!(
        mentions(text, &[allow]),
        ["fibrosis cystica|D:2|dictionary", "AD|D:3|dictionary", "scurvy|null|dictionary"]
    );
    assert_eq!(mentions(text, &[allow, "annotate.link_threshold=0.99"])[0], "fibrosis cystica|null|dictionary");
}

#[test]
fn a_block_list_annotates_again_without_retraining() {
    let project = Project::with_encoder();
    let settings = ["annotate.max_words=1", "annotate.link_threshold=0.01", "entities.disease.block_files=block.txt"];
    project.write("block.txt", "# nothing yet\n");
    project.run(&settings).ok();
    assert_eq!(project.mentions(&["mention", "concept_id"]), ["colitis|D:1", "pancreitis|null"], "no name is like it");
    project.write("block.txt", "\u{feff}Colitis\r\n\r\nPANCREITIS\r\n");
    project.run(&settings).ok();
    assert_eq!(project.stages(), ["annotate", "compact"]);
    assert!(project.mentions(&["mention"]).is_empty());
}

#[test]
fn a_fraction_of_the_dictionary_depends_on_the_seed() {
    let project = Project::with_encoder();
    let names = |seed| {
        project.run(&["model.method=dictionary", "train.dictionary_fraction=0.25", seed]).ok();
        project.rows("out/model/concepts.parquet", &["name"])
    };
    let first = names("train.seed=1");
    assert_eq!((first.len(), project.rows("out/concepts.parquet", &["name"]).len()), (3, 12));
    assert_ne!(first, names("train.seed=2"));
    assert_eq!(first, names("train.seed=1"));
}

#[test]
fn a_trained_linker_links_misspellings_and_says_what_it_does_not_know() {
    let project = Project::with_encoder();
    project.append("terms.tsv", "D:7\tolanzapine\nD:8\tsodium\nD:9\tethanol\nD:10\tcytosine\n");
    let names = ["olanzepine", "chronic gastritis", "sodium polyacrylate", "methanol", "cytokine", "colitis"];
    project.write("corpus/a.xml", pubmed(&[(1, &names.join(", "))]));
    project.run(&[&format!("entities.disease.allow={names:?}"), "annotate.threshold=1"]).ok();
    let expected = [
        "olanzepine|D:7|similar",
        "chronic gastritis|D:2|broader",
        "sodium polyacrylate|null|null",
        "methanol|null|null",
        "cytokine|null|null",
        "colitis|D:1|exact",
    ];
    assert_eq!(project.mentions(&["mention", "concept_id", "link_kind"]), expected);
    let confidences = project.mentions(&["link_confidence"]);
    assert!(
        (0.6..0.95).contains(&confidences[0].parse::<f32>().unwrap()) && confidences[2] == "null",
        "{confidences:?}"
    );

    project.write("terms.txt", "\u{feff}olanzepine\r\n\r\n=methanol\r\n?\r\n");
    let table = project.call("link", &["terms.txt", "--type", "disease", "--top", "2"]).ok().stdout;
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let cells = |row: &Vec<&str>| [row[0], row[1], row[7]].join("|");
    let expected = [
        "term|rank|accepted",
        "olanzepine|1|true",
        "olanzepine|2|false",
        "'=methanol|1|false",
        "'=methanol|2|false",
        "?||false",
    ];
    assert_eq!(rows.iter().map(cells).collect::<Vec<_>>(), expected);
    assert_eq!(rows[1][2..5], ["D:7", "olanzapine", "similar"]);
}

#[test]
fn terms_are_linked_without_training_and_a_wrong_type_is_refused() {
    let project = Project::new();
    project.write("terms.txt", "cardiac failures\n");
    let row = project.call("link", &["terms.txt", "--json"]).json();
    assert_eq!([&row["concept_id"], &row["link_kind"]], ["D:2", "exact"]);
    project.call("link", &["terms.txt", "--type", "drug"]).expect(2, "must be one of the model's types: disease");
    project.call("link", &["absent.txt"]).expect(1, "absent.txt");
}

#[test]
fn a_gene_gets_the_species_that_its_document_is_about() {
    let project = Project::new();
    let genes = "#tax_id\tGeneID\tSymbol\tSynonyms\tdescription\n9606\t1\tZORB1\tQUIXIN|QUX|QZR\tzorbin 1\n9606\t2\tPLUM2\tZORB1\tplumbase 2\n\
                 10090\t3\tZorb1\tQ-ZR\tzorbin 1\n10090\t4\tWug2r\tWUG-2|WUG-2R\twugase receptor\n";
    project.write("terms.tsv", genes);
    let texts = [
        ("ZORB1 is rare.", "1"),
        ("Zorb1 is rare.", "3"),
        ("Mice lack ZORB1.", "3"),
        ("Mice lack QUIXIN.", "3"),
        ("Mice lack QUX.", "null"),
        ("Patients lack Q-ZR.", "1"),
        ("Mice lack WUG-2.", "null"),
        ("Mice lack WUG-2R.", "4"),
        ("Patients have Zorb1.", "1"),
        ("Mice were given human zorbin 1.", "1"),
        ("Zebrafish lack ZORB1.", "null"),
    ];
    project.write("corpus/a.xml", pubmed(&(1..).zip(texts.map(|(text, _)| text)).collect::<Vec<_>>()));
    let heading = "<MeshHeadingList><MeshHeading><DescriptorName UI=\"D051379\">Mice</DescriptorName></MeshHeading></MeshHeadingList>";
    project.write(
        "corpus/b.xml",
        pubmed(&[(99, "ZORB1 is rare.")]).replace("</MedlineCitation>", &format!("{heading}</MedlineCitation>")),
    );
    project.run(&[]).ok();
    let ids: Vec<_> = project.mentions(&["concept_id"]).iter().map(|id| id.replace("NCBIGene:", "")).collect();
    assert_eq!(ids, [&texts.map(|(_, id)| id)[..], &["3"]].concat());
    assert!(project.rows("out/concepts.parquet", &["name", "taxon"]).contains(&"Zorb1|10090".into()));
}
