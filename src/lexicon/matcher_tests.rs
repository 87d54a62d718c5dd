use super::*;

fn find(names: &[&str], text: &str) -> Vec<String> {
    let rows: Vec<_> = names.iter().map(|&name| ("type", name, name)).collect();
    let tokens = Tokens::new(text);
    Matcher::new(&Dictionary::of(&rows))
        .find(&tokens)
        .iter()
        .filter(|m| m.doubt.is_none() && !m.is_class_word)
        .map(|m| tokens.slice(m.span).to_owned())
        .collect()
}

#[test]
fn short_names_keep_their_case() {
    let text = "It was WAS, not CAT scans of cats or asthma. As is NSAIDs' way, Ca and CA fell.";
    assert_eq!(find(&["WAS", "Cat", "ASTHMA", "As", "NSAID", "Ca"], text), ["WAS", "cats", "asthma", "NSAIDs", "Ca"]);
}

#[test]
fn names_may_start_or_end_with_punctuation() {
    assert_eq!(find(&["(+)-catechin", "Ca2+"], "Both (+)-catechin and Ca2+ rose"), ["(+)-catechin", "Ca2+"]);
}

#[test]
fn the_start_of_an_ion_is_no_gene_and_the_enzyme_nos_is_no_remark() {
    assert_eq!(find(&["Ca2", "CD4"], "Ca2+ and Ca(2+) in CD4+ cells without Ca2."), ["CD4", "Ca2"]);
    let rows = [("t", "1", "nitric oxide synthase 2"), ("t", "1", "inducible NOS"), ("t", "2", "Pneumonia NOS")];
    let matcher = Matcher::new(&Dictionary::of(&rows));
    let found = ["inducible NOS", "inducible", "pneumonia"].map(|text| matcher.lookup(text, 0).is_some());
    assert_eq!(found, [true, false, true]);
}

#[test]
fn formulas_match_in_their_own_case_and_an_ambiguous_one_needs_the_name() {
    let names = ["Calcium", "Cadmium", "Hydrogen Peroxide", "Silver", "Carbon Monoxide"];
    let text = "Ca(2+), Ca²⁺, Cd and H(2)O(2) in CD2+ cells with an Ag. CO is carbon monoxide.";
    let expected = ["Ca", "Ca(2+)", "Ca²⁺", "Cd", "H(2)O(2)", "CO", "carbon monoxide"];
    assert_eq!(find(&names, text), expected);
}

#[test]
fn a_class_and_its_member_are_told_apart_by_the_plural() {
    let rows = [("t", "1", "Xanthines"), ("t", "1", "Purinediones"), ("t", "2", "Xanthine")];
    let matcher = Matcher::new(&Dictionary::of(&rows));
    assert_eq!(["xanthines", "xanthine"].map(|text| matcher.lookup(text, 0)), [Some(0), Some(1)]);
}

#[test]
fn unusual_spaces_do_not_hide_a_name() {
    for text in ["heart\u{a0}failure", "heart\u{200b}failure", "he\u{200b}art \n failure", "NGX 4010"] {
        assert_eq!(find(&["Heart Failure", "ngx4010"], &format!("\u{200b}{text}.")), [text]);
    }
}

#[test]
fn an_inverted_name_does_not_match_across_a_list() {
    let text = "Chest pain, abdominal cramps. Abdominal pain. Pain, abdominal.";
    assert_eq!(find(&["Pain, Abdominal"], text), ["Abdominal pain", "Pain, abdominal"]);
}

#[test]
fn plurals_adjectives_and_short_genera_are_generated() {
    let names = ["Psychosis", "Embolus", "Ischaemia", "Escherichia coli", "Vitamin deficiency", "A. minor"];
    let text = "Psychoses, emboli, ischemic E. coli and E coli. A minor factor V deficiency.";
    assert_eq!(find(&names, text), ["Psychoses", "emboli", "ischemic", "E. coli", "E coli"]);
}

#[test]
fn remarks_are_no_names_and_words_that_end_very_many_names_are_class_words() {
    let many: Vec<_> = (0..200).map(|number| format!("x{number} syndrome")).collect();
    let names: Vec<_> = many.iter().map(String::as_str).chain(["Syndromes", "INCLUDED"]).collect();
    assert_eq!(find(&names, "We included a syndrome: x7 syndrome"), ["x7 syndrome"]);
    assert_eq!(find(&names[190..], "a syndrome"), ["syndrome"]);
}

#[test]
fn the_text_chooses_among_very_many_concepts_of_one_name() {
    let ids: Vec<_> = (100..300).map(|number| (format!("{number}"), format!("protein x{number}"))).collect();
    let rows = ids.iter().flat_map(|(id, own)| [("t", &**id, &**own), ("t", id, "unknown protein")]);
    let dictionary = Dictionary::of(&rows.collect::<Vec<_>>());
    let matcher = Matcher::new(&dictionary);
    let first = |text| matcher.find(&Tokens::new(text))[0];
    let found = ["unknown protein", "unknown protein, protein x250"].map(first);
    assert_eq!(
        found.map(|name| (dictionary.concept(name.concept).id(), name.has_rivals)),
        [("100", true), ("250", false)]
    );
}

#[test]
fn a_name_under_two_ids_gets_the_same_one_in_any_order() {
    let mut rows = [("t", "B", "gout"), ("t", "A", "gout")];
    for _ in 0..2 {
        let dictionary = Dictionary::of(&rows);
        let found = Matcher::new(&dictionary).find(&Tokens::new("gout"));
        assert_eq!(dictionary.concept(found[0].concept).id(), "A");
        rows.reverse();
    }
}
