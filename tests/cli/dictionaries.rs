use crate::support::{Project, gzip, sample, savings};

/// The id and name of each row that a dictionary gives.
fn read(files: &[(&str, &[u8])], sources: &str) -> Result<Vec<String>, String> {
    let project = Project::new();
    files.iter().for_each(|(name, content)| project.write(name, content));
    let outcome = project.run(&["--until", "dictionary", &format!("entities.disease.dictionary={sources}")]);
    if outcome.status == 0 {
        Ok(project.rows("out/concepts.parquet", &["concept_id", "name"]))
    } else {
        Err(outcome.stderr)
    }
}

/// The file gives these rows however it is saved, and whatever it is called.
#[track_caller]
fn check(content: &str, options: &str, expected: &[&str]) {
    for (way, bytes) in savings(content) {
        assert_eq!(read(&[("d.dat", &bytes)], &format!("{{path: d.dat, {options}}}")).unwrap(), expected, "{way}");
    }
}

fn descriptor(id: &str, tree: &str, names: [&str; 2]) -> String {
    format!(
        "<DescriptorRecord><DescriptorUI>{id}</DescriptorUI><DescriptorName><String>{}</String></DescriptorName>\n\
         <SeeRelatedList><DescriptorUI>D9</DescriptorUI><String>Other</String></SeeRelatedList>\
         <TreeNumberList><TreeNumber>{tree}</TreeNumber></TreeNumberList>\
         <ConceptList><Concept><TermList><Term><String>{}</String></Term></TermList></Concept></ConceptList></DescriptorRecord>",
        names[0], names[1]
    )
}

#[test]
fn mesh_is_filtered_by_tree_and_supplements_follow_their_descriptors() {
    let records = [
        ("D1", "C05.1", ["Gout", "Podagra"]),
        ("D2", "C22.4", ["Scrapie", "Rida"]),
        ("D3", "D02", ["Urea", "Carbamide"]),
    ];
    let records = records.map(|(id, tree, names)| descriptor(id, tree, names)).concat();
    let descriptors = format!(
        "<!DOCTYPE DescriptorRecordSet SYSTEM \"x.dtd\">\n<DescriptorRecordSet>{records}</DescriptorRecordSet>"
    );
    let supplement = |id: &str, heading: &str| {
        format!(
            "<SupplementalRecord><SupplementalRecordUI>{id}</SupplementalRecordUI><SupplementalRecordName><String>Rare &amp; {id}</String>\
             </SupplementalRecordName><HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>{heading}</DescriptorUI>\
             </DescriptorReferredTo></HeadingMappedTo></HeadingMappedToList></SupplementalRecord>"
        )
    };
    let supplements =
        format!("<SupplementalRecordSet>{}{}</SupplementalRecordSet>", supplement("C1", "*D1"), supplement("C2", "D3"));
    let files = [("desc", &*gzip(&descriptors)), ("supp", supplements.as_bytes())];
    let both = read(&files, "[{path: supp, trees: C}, {path: desc, trees: C, exclude_trees: C22}]");
    assert_eq!(both.unwrap(), ["MESH:C1|Rare & C1", "MESH:D1|Gout", "MESH:D1|Podagra"]);
    assert!(read(&files, "{path: supp, trees: C}").unwrap_err().contains("list MeSH's descriptor file"));
    assert!(read(&[("desc", &descriptors.as_bytes()[..500])], "desc").unwrap_err().contains("desc: line"));
    assert!(read(&files, "{path: desc, roots: X}").unwrap_err().contains("is not OBO"));
}

#[test]
fn obo_is_filtered_by_root_and_scope_and_obsolete_terms_are_left_out() {
    let obo = "format-version: 1.2\n\n[Term]\nid: X:1\nname: root\nis_a: X:2\n\n[Term]\nid: X:2\nname: Sjögren ! remark\nis_a: X:1 ! root\n\
               synonym: \"\\\"dry\\\" eye\" EXACT []\nsynonym: \"wide\" BROAD []\n\n[Term]\nid: X:3\nname: old\nis_a: X:1\nis_obsolete: true\n\n\
               [Term]\nid: X:4\nname: apart\n\n[Typedef]\nid: part_of\nname: part of\n";
    check(obo, "roots: 'X:1'", &["X:1|root", "X:2|Sjögren", "X:2|\"dry\" eye"]);
    check(obo, "synonym_scopes: BROAD", &["X:1|root", "X:2|Sjögren", "X:2|wide", "X:4|apart"]);
}

#[test]
fn published_tables_are_known_by_their_content() {
    let ctd = "# Fields:\n# DiseaseName\tDiseaseID\tTreeNumbers\tSynonyms\n#\nDiseases\tMESH:C\tC\t\nGout\tMESH:D1\tC05\tPodagra|Gicht\nFear\tMESH:D2\tF01\t\n";
    check(ctd, "trees: C", &["MESH:D1|Gout", "MESH:D1|Gicht", "MESH:D1|Podagra"]);
    let rows = [
        ["1", "root", "scientific name"],
        ["9", "mouse", "common name"],
        ["9", "Mus L., 1758", "authority"],
        ["9", "Mus", "scientific name"],
    ];
    check(
        &rows.map(|[id, name, class]| format!("{id}\t|\t{name}\t|\t\t|\t{class}\t|\n")).concat(),
        "",
        &["NCBITaxon:9|Mus", "NCBITaxon:9|mouse"],
    );
    let hgnc = "hgnc_id\tsymbol\tname\tstatus\talias_symbol\nHGNC:5\tAB1\tab one\tApproved\t\"X1|Y1\"\nHGNC:6\tAB2\tgone\tEntry Withdrawn\t\n";
    check(hgnc, "", &["HGNC:5|AB1", "HGNC:5|X1", "HGNC:5|Y1", "HGNC:5|ab one"]);
    let genes = "#tax_id\tGeneID\tSymbol\tSynonyms\tdescription\n9606\t1\tAB1\t-\tab one\n10090\t2\tAb1\t-\t-\n9606\t3\tNEWENTRY\t-\tx\n";
    check(genes, "taxa: 9606", &["NCBIGene:1|AB1", "NCBIGene:1|ab one"]);
}

#[test]
fn tables_as_people_save_them_give_the_same_rows() {
    for table in [
        "id\tname\n007\tSjögren, primary\n",
        "My terms\n\nName\tID\tnote\n\"Sjögren, primary\"\t007\t\"two\nlines\"\n\t\t\n",
        "sep=;\nId;Term\n\n007; Sjögren, primary\nId;Term\n",
        "Concept ID,Label,\n\"007\", \"Sjögren, primary\",\n,,\n",
    ] {
        check(table, "", &["007|Sjögren, primary"]);
    }
    check("Name:,,\nid,name,Synonym 1,Synonym 2\n1,a,NA,b; c\n", "", &["1|a", "1|b", "1|c"]);
    let options = "columns: {id: Nr, name: Begriff, synonyms: Auch}, separator: ';', id_prefix: 'X:'";
    check("Nr,Begriff,Auch\n01,Gicht,a; b\n", options, &["X:01|Gicht", "X:01|a", "X:01|b"]);
}

#[test]
fn a_list_is_told_from_a_table_without_its_header() {
    check(
        "# mine\ngout\n\nLeukemia, Acute\nmumps\n",
        "",
        &["d:Leukemia, Acute|Leukemia, Acute", "d:gout|gout", "d:mumps|mumps"],
    );
    check("Term\nLeukemia, Acute\n", "", &["d:Leukemia, Acute|Leukemia, Acute"]);
    check("\"a, b\"\nterm\n", "", &["d:a, b|a, b", "d:term|term"]);
    check("1,2-diol\n", "list: true", &["d:1,2-diol|1,2-diol"]);
    for (table, cause) in [
        ("Nr,Begriff\n1,Gicht\n", "the first row is \"Nr | Begriff\""),
        ("D1\tgout\n", "no header"),
        ("id\nD1\n", "no header"),
        ("id\tname\n1\ta\n2 b\n", "line 3: the row has no name"),
        ("id,name\n1,a\n2,Leukemia, acute\n", "line 3: the row has 3 cells"),
    ] {
        let message = read(&[("d", table.as_bytes())], "d").unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_concepts_of_an_output_are_a_dictionary() {
    let project = Project::new();
    project.write("drugs.txt", "aspirin\n");
    project.run(&["--until", "dictionary", "entities.drug.dictionary=drugs.txt"]).ok();
    project.run(&["--until", "dictionary", "output=again", "entities={drug: {dictionary: out/concepts.parquet}}"]).ok();
    assert_eq!(project.rows("again/concepts.parquet", &["concept_id", "name"]), ["drugs:aspirin|aspirin"]);
}

/// Reads the samples, and `taxdump.tar.gz` made of two of them.
fn read_samples(source: &str) -> Vec<String> {
    let (project, mut archive) = (Project::new(), tar::Builder::new(Vec::new()));
    for name in ["nodes.dmp", "names.dmp", "chebi.obo", "hgnc.tsv", "desc.xml", "supp.xml", "MRCONSO.RRF", "MRSTY.RRF"]
    {
        project.write(name, sample(&format!("dictionaries/{name}")));
        archive.append_path_with_name(project.path(name), name).unwrap();
    }
    project.write("taxdump.tar.gz", gzip(archive.into_inner().unwrap()));
    project.run(&["--until", "dictionary", &format!("entities.disease.dictionary={source}")]).ok();
    project.rows("out/concepts.parquet", &["name"])
}

#[test]
fn the_taxonomy_gives_common_names_to_species_and_no_ordinary_words_to_genera() {
    for path in ["taxdump.tar.gz", "names.dmp"] {
        assert_eq!(read_samples(path), ["Salmonella", "genus Cancer", "genus Homo", "Homo sapiens", "human"]);
        assert_eq!(read_samples(&format!("{{path: {path}, ranks: species}}")), ["Homo sapiens", "human"]);
    }
}

#[test]
fn each_vocabulary_gives_its_own_usual_names() {
    assert_eq!(read_samples("chebi.obo"), ["acetylsalicylic acid", "aspirin"]);
    assert_eq!(
        read_samples("{path: chebi.obo, imported_terms: true, synonym_scopes: exact}"),
        ["entity", "acetylsalicylic acid"]
    );
    assert_eq!(read_samples("hgnc.tsv"), ["AB1", "ab one", "first, long", "old, one", "second"]);
    assert_eq!(read_samples("{path: ., preset: chemical}"), ["L-cysteine", "Adenosine Triphosphate", "Bilirubin"]);
}

#[test]
fn a_supplement_goes_only_to_the_tree_of_its_class() {
    for (tree, names) in [
        ("C", ["Aspirin gout", "Gout"]),
        ("D02", ["lysine aspirin", "Aspirin"]),
        ("E", ["ABC protocol", "Drug Therapy"]),
        ("B", ["Bacillus inventus", "Bacillus"]),
    ] {
        assert_eq!(
            read_samples(&format!("[{{path: desc.xml, trees: {tree}}}, {{path: supp.xml, trees: {tree}}}]")),
            names
        );
    }
}

#[test]
fn synonyms_with_commas_get_a_warning_that_names_the_setting() {
    let project = Project::new();
    project.write("terms.tsv", sample("dictionaries/terms.csv"));
    project.run(&["--until", "dictionary"]).expect(0, "line 2: \"podagra, sore toe\" is read as one name");
    let log = project.run(&["--until", "dictionary", "entities.disease.dictionary.separator=','"]).ok().stderr;
    assert!(!log.contains("warning"));
    assert_eq!(project.rows("out/concepts.parquet", &["name"]), ["Gout", "podagra", "sore toe", "Arthritis"]);
}
