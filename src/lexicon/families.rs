//! Family names, such as `serine protease` and `polymerase`. Lists of genes give them as synonyms to one gene or another,
//! but a text seldom means that gene. They are known by being a part of the names of other genes.

use foldhash::HashMap;

use super::natural_form;
use crate::dictionary::{Concept, Dictionary};
use crate::text::{TextHash, TokenSpan, Tokens};

/// A family name is a part of the names of so many other genes. More are needed if the gene's other names bear it out,
/// as `catenin beta 1` does `beta-catenin`.
const FEWEST_MEMBERS: usize = 3;
const FEWEST_MEMBERS_IF_BORNE_OUT: usize = 20;
const MOST_TOKENS: usize = 6;

/// For each name that might be a family's, folded, the first symbols of the genes that have it within a longer name.
pub(super) struct Families(HashMap<u64, Vec<u64>>);

impl Families {
    /// `None` unless most concepts of the type have a symbol as their preferred name.
    pub fn new(dictionary: &Dictionary, entity_type: usize) -> Option<Self> {
        let concepts = dictionary.concepts_of(entity_type);
        if 2 * concepts.clone().filter(|concept| is_symbol(concept.preferred_name())).count() <= concepts.len() {
            return None;
        }
        let suspects =
            concepts.clone().flat_map(|gene| gene.names().map(natural_form).filter(move |name| is_suspect(name, gene)));
        let mut members: HashMap<_, Vec<_>> = suspects.map(|name| (key(&name), Vec::new())).collect();
        for gene in concepts {
            let symbol = symbol_key(gene);
            for tokens in gene.names().filter(|name| name.contains(' ')).map(Tokens::new) {
                for part in parts(&tokens) {
                    if let Some(symbols) = members.get_mut(&tokens.key(part).hash)
                        && symbols.len() <= FEWEST_MEMBERS_IF_BORNE_OUT
                        && !symbols.contains(&symbol)
                    {
                        symbols.push(symbol);
                    }
                }
            }
        }
        members.retain(|_, symbols| symbols.len() >= FEWEST_MEMBERS);
        Some(Self(members))
    }

    /// Whether this name of the gene says too little to mean it.
    pub fn contains(&self, name: &str, gene: Concept) -> bool {
        let name = &natural_form(name);
        if !is_suspect(name, gene) {
            return false;
        }
        let (symbols, own) = (self.0.get(&key(name)).map_or(&[][..], Vec::as_slice), symbol_key(gene));
        let others = symbols.iter().filter(|&&symbol| symbol != own).count();
        is_mass(name) || others >= FEWEST_MEMBERS_IF_BORNE_OUT || others >= FEWEST_MEMBERS && !is_borne_out(name, gene)
    }
}

fn key(name: &str) -> u64 {
    let tokens = Tokens::new(name);
    tokens.key(TokenSpan::new(0, tokens.len())).hash
}

/// The same gene of several species counts once.
fn symbol_key(gene: Concept) -> u64 {
    TextHash::new(gene.preferred_name().to_lowercase().as_bytes()).hash
}

/// The short spans of a name that begin and end with a word, and leave out some of it.
fn parts<'a>(tokens: &'a Tokens) -> impl Iterator<Item = TokenSpan> + use<'a> {
    let words = move |from: usize, to: usize| (from..to.min(tokens.len())).filter(move |&index| tokens.is_word(index));
    let from = move |start| words(start, start + MOST_TOKENS).map(move |last| TokenSpan::new(start, last + 1));
    words(0, tokens.len()).flat_map(from).filter(|span| span.range().len() < tokens.len())
}

/// Whether the name is a single word with a digit or an inner capital. Not all symbols are: `Tnf`.
fn is_symbol(name: &str) -> bool {
    !name.contains(' ') && name.chars().skip(1).any(|c| c.is_uppercase() || c.is_ascii_digit())
}

/// Whether the name describes the gene in words, and is not what its symbol stands for.
fn is_suspect(name: &str, gene: Concept) -> bool {
    let has_word = name.as_bytes().windows(4).any(|run| run.iter().all(u8::is_ascii_lowercase));
    let symbol = gene.preferred_name();
    (has_word || name.ends_with("ase") || is_mass(name))
        && name != symbol
        && !symbol.contains(' ')
        && !abbreviates(symbol, name)
}

/// Whether the name is only a protein's mass, such as `10 kDa`.
fn is_mass(name: &str) -> bool {
    let unit = name.trim_start_matches(|c: char| c.is_ascii_digit() || ". -".contains(c));
    unit.len() < name.len() && ["kd", "kda"].iter().any(|known| unit.eq_ignore_ascii_case(known))
}

/// Whether the name has the symbol's first letter, and its others in order: `ESR1` and `estrogen receptor`. A long symbol may
/// have one more, as `CYCS` has for `cytochrome c`. A number at its end must be 1, or in the name too.
fn abbreviates(symbol: &str, name: &str) -> bool {
    let (name, number) = (name.to_lowercase(), &symbol[symbol.trim_end_matches(|c: char| c.is_ascii_digit()).len()..]);
    let letters: Vec<_> = symbol.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect();
    let mut rest = name.chars();
    let found = letters.iter().take_while(|&&letter| rest.any(|own| own == letter)).count();
    letters.first().is_some_and(|&first| name.starts_with(first))
        && (found == letters.len() || found >= 3 && found + 1 == letters.len() && number.is_empty())
        && (number == "1" || name.contains(number))
}

/// Whether the gene has a longer name with all of this one's words, or a symbol that stands for it.
fn is_borne_out(name: &str, gene: Concept) -> bool {
    let words = |name: &str| {
        let tokens = Tokens::new(name);
        (0..tokens.len()).filter(|&index| tokens.is_word(index)).map(|index| tokens.keys()[index].hash).collect()
    };
    let own: Vec<_> = words(name);
    let has_all = |other: Vec<_>| other.len() > own.len() && own.iter().all(|word| other.contains(word));
    let is_short_for_it =
        |other: &str| other.len() > 2 && !other.contains(char::is_lowercase) && abbreviates(other, name);
    gene.names().any(|other| is_short_for_it(other) || has_all(words(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_synonym_that_is_a_part_of_other_genes_names_is_a_family_name_unless_it_is_this_genes_own() {
        let genes = [
            ("ERV9", "polymerase"),
            ("ERV9", "14 kDa"),
            ("INS", "insulin"),
            ("CTNNB1", "beta-catenin"),
            ("CTNNB1", "catenin beta 1"),
            ("F2", "thrombin"),
        ];
        let others = ["X1", "X2", "X3"].map(|symbol| (symbol, "polymerase that binds insulin and beta-catenin"));
        let rows = genes.iter().chain(&others).flat_map(|&(symbol, name)| [("t", symbol, symbol), ("t", symbol, name)]);
        let dictionary = Dictionary::of(&rows.collect::<Vec<_>>());
        let families = Families::new(&dictionary, 0).unwrap();
        let gene = |symbol| dictionary.concept(dictionary.find(0, symbol).unwrap());
        let found = genes.iter().filter(|(symbol, name)| families.contains(name, gene(symbol))).map(|(_, name)| *name);
        assert_eq!(found.collect::<Vec<_>>(), ["polymerase", "14 kDa"]);
    }

    #[test]
    fn a_dictionary_of_ordinary_names_has_no_families() {
        let rows = ["Neoplasms", "Lung Neoplasms", "Gout"].map(|name| ("t", name, name));
        assert!(Families::new(&Dictionary::of(&rows), 0).is_none());
    }
}
