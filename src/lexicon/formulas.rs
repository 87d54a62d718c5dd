//! The formulas that authors write for elements and simple compounds, such as `Zn`, `Ca2+` and `NaCl`. Dictionaries
//! seldom list them, but they follow from the name.

/// Each element's name, its symbol, and the charge of its usual cation, or 0 if it has no usual one.
#[rustfmt::skip]
const ELEMENTS: [(&str, &str, u8); 58] = [
    ("aluminium", "Al", 3), ("aluminum", "Al", 3), ("antimony", "Sb", 0), ("argon", "Ar", 0), ("arsenic", "As", 0),
    ("barium", "Ba", 2), ("beryllium", "Be", 2), ("bismuth", "Bi", 3), ("bromine", "Br", 0), ("cadmium", "Cd", 2),
    ("caesium", "Cs", 1), ("calcium", "Ca", 2), ("carbon", "C", 0), ("cerium", "Ce", 0), ("cesium", "Cs", 1),
    ("chlorine", "Cl", 0), ("chromium", "Cr", 0), ("cobalt", "Co", 2), ("copper", "Cu", 2), ("europium", "Eu", 3),
    ("gadolinium", "Gd", 3), ("gallium", "Ga", 3), ("germanium", "Ge", 0), ("gold", "Au", 0), ("hydrogen", "H", 1),
    ("iridium", "Ir", 0), ("iron", "Fe", 0), ("lanthanum", "La", 3), ("lead", "Pb", 2), ("lithium", "Li", 1),
    ("magnesium", "Mg", 2), ("manganese", "Mn", 2), ("mercury", "Hg", 0), ("molybdenum", "Mo", 0), ("nickel", "Ni", 2),
    ("nitrogen", "N", 0), ("palladium", "Pd", 2), ("platinum", "Pt", 0), ("potassium", "K", 1), ("rhodium", "Rh", 0),
    ("rubidium", "Rb", 1), ("ruthenium", "Ru", 0), ("selenium", "Se", 0), ("silicon", "Si", 0), ("silver", "Ag", 1),
    ("sodium", "Na", 1), ("strontium", "Sr", 2), ("sulfur", "S", 0), ("sulphur", "S", 0), ("technetium", "Tc", 0),
    ("tellurium", "Te", 0), ("terbium", "Tb", 3), ("thallium", "Tl", 1), ("tin", "Sn", 0), ("titanium", "Ti", 0),
    ("xenon", "Xe", 0), ("zinc", "Zn", 2), ("zirconium", "Zr", 0),
];
/// These symbols seldom mean anything else. Others do: `Ag` an antigen, `Cr` creatinine, `Hg` a pressure, `Pt` a patient.
const PLAIN_SYMBOLS: &str = "Al Au Ca Cd Cu Fe Gd Ge Mg Mn Na Ni Pb Pd Ru Sb Se Si Sn Ti Zn Zr";
#[rustfmt::skip]
const OTHER_CATIONS: [(&str, &str, u8); 7] = [
    ("ammonium", "NH4", 1), ("cupric", "Cu", 2), ("cuprous", "Cu", 1), ("ferric", "Fe", 3), ("ferrous", "Fe", 2),
    ("mercuric", "Hg", 2), ("stannous", "Sn", 2),
];
#[rustfmt::skip]
const ANIONS: [(&str, &str, u8); 18] = [
    ("azide", "N3", 1), ("bicarbonate", "HCO3", 1), ("bromide", "Br", 1), ("carbonate", "CO3", 2), ("chloride", "Cl", 1),
    ("cyanide", "CN", 1), ("fluoride", "F", 1), ("hydroxide", "OH", 1), ("hypochlorite", "OCl", 1), ("iodide", "I", 1),
    ("nitrate", "NO3", 1), ("nitrite", "NO2", 1), ("oxide", "O", 2), ("permanganate", "MnO4", 1), ("sulfate", "SO4", 2),
    ("sulfide", "S", 2), ("sulphate", "SO4", 2), ("sulphide", "S", 2),
];
/// Second words that give the number of atoms themselves.
const COUNTED: [(&str, &str); 5] =
    [("monoxide", "O"), ("dioxide", "O2"), ("disulfide", "S2"), ("tetrachloride", "Cl4"), ("hexafluoride", "F6")];
/// Water is left out, because `H2O` is mostly a part of a unit of pressure.
#[rustfmt::skip]
const TRIVIAL_NAMES: [(&str, &str); 15] = [
    ("ammonia", "NH3"), ("arsenic trioxide", "As2O3"), ("chloroform", "CHCl3"), ("deuterium oxide", "D2O"),
    ("ethanol", "EtOH"), ("hydrogen peroxide", "H2O2"), ("hypochlorous acid", "HOCl"), ("methane", "CH4"),
    ("methanol", "MeOH"), ("nitric acid", "HNO3"), ("nitric oxide", "NO"), ("nitrous oxide", "N2O"), ("oxygen", "O2"),
    ("ozone", "O3"), ("sulfuric acid", "H2SO4"),
];
const LONGEST_NAME: usize = 24;

#[derive(Debug, PartialEq)]
pub(super) struct Formula {
    pub text: String,
    /// Whether it often means something else, as `CO` does cardiac output.
    pub is_ambiguous: bool,
}

pub(super) fn of_name(name: &str) -> Vec<Formula> {
    if name.len() > LONGEST_NAME || !name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ') {
        return Vec::new();
    }
    let name = name.to_ascii_lowercase();
    let compound = find(&TRIVIAL_NAMES, &name).map(str::to_owned).or_else(|| compound(&name));
    // After a drug's name, `HCl` only says which salt it is.
    let is_ambiguous = |text: &str| text.bytes().all(|byte| byte.is_ascii_uppercase()) || text == "HCl";
    let compound = compound.map(|text| Formula { is_ambiguous: is_ambiguous(&text), text });
    compound.into_iter().chain(ion(&ELEMENTS, &name).into_iter().flat_map(|(symbol, _)| of_element(symbol))).collect()
}

fn find(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|row| row.0 == name).map(|row| row.1)
}

fn ion(table: &[(&str, &'static str, u8)], name: &str) -> Option<(&'static str, u8)> {
    table.iter().find(|row| row.0 == name).map(|&(_, formula, charge)| (formula, charge))
}

/// The symbol alone, and with each charge. One letter is too little, but for the ion `K+`.
fn of_element(symbol: &str) -> Vec<Formula> {
    let charged = |charge| Formula { text: format!("{symbol}{charge}"), is_ambiguous: false };
    match symbol {
        "K" => vec![charged("+")],
        _ if symbol.len() == 1 => Vec::new(),
        _ => {
            let alone = Formula { text: symbol.into(), is_ambiguous: !PLAIN_SYMBOLS.contains(symbol) };
            // `Rh+` is a blood group, and `Ag+` may be a positive test.
            let single = Formula { is_ambiguous: alone.is_ambiguous && !matches!(symbol, "Cs" | "Li"), ..charged("+") };
            let others = ["2+", "++", "3+", "4+", "(II)", "(III)", "(IV)", "(V)", "(VI)"].map(charged);
            [alone, single].into_iter().chain(others).collect()
        }
    }
}

fn compound(name: &str) -> Option<String> {
    let (first, second) = name.split_once(' ')?;
    let (cation, positive) = ion(&ELEMENTS, first).or_else(|| ion(&OTHER_CATIONS, first))?;
    if let Some(rest) = find(&COUNTED, second) {
        return Some(format!("{cation}{rest}"));
    }
    let (anion, negative) = ion(&ANIONS, second).filter(|_| positive > 0 && name != "hydrogen oxide")?;
    let times = |part: &str, count: u8| match count {
        _ if count == 1 || positive == negative => part.to_owned(),
        _ if part.len() == 1 || part.len() == 2 && part.ends_with(char::is_lowercase) => format!("{part}{count}"),
        _ => format!("({part}){count}"),
    };
    Some(times(cation, negative) + &times(anion, positive))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compounds_formula_balances_the_charges_of_its_ions() {
        for (name, formula) in [
            ("Sodium Chloride", "NaCl"),
            ("zinc oxide", "ZnO"),
            ("aluminium oxide", "Al2O3"),
            ("calcium hydroxide", "Ca(OH)2"),
            ("ammonium sulfate", "(NH4)2SO4"),
            ("ferric chloride", "FeCl3"),
            ("carbon tetrachloride", "CCl4"),
            ("nitrous oxide", "N2O"),
        ] {
            assert_eq!(of_name(name), [Formula { text: formula.into(), is_ambiguous: false }]);
        }
        assert_eq!(of_name("carbon monoxide"), [Formula { text: "CO".into(), is_ambiguous: true }]);
        assert!(["iron oxide", "sodium channel", "carbon"].iter().all(|name| of_name(name).is_empty()));
    }
}
