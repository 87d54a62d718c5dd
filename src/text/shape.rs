//! A token's shape: its pattern of capitals and digits. The networks get it as a feature, because an uncased encoder
//! cannot see it.

/// How many shapes there are.
pub(crate) const SHAPES: usize = 10;

/// Tells apart `,`, `12`, `word`, `Word`, `WORD` and `wORD`, and the last four with digits.
pub(crate) fn shape(token: &str) -> usize {
    let has = |test: fn(char) -> bool| token.contains(test);
    let has_inner_capital = token.chars().skip(1).any(char::is_uppercase);
    let case = match (has(char::is_uppercase), has_inner_capital, has(char::is_lowercase)) {
        _ if !has(char::is_alphabetic) => return usize::from(has(char::is_numeric)),
        (false, ..) => 2,
        (true, false, _) => 3,
        (true, true, false) => 4,
        (true, true, true) => 5,
    };
    case + 4 * usize::from(has(char::is_numeric))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_way_of_writing_has_a_shape_of_its_own() {
        let tokens = [",", "12", "gout", "Gout", "GOUT", "NaCl", "p53", "Ca2", "CO2", "TiO2"];
        assert_eq!(tokens.map(super::shape), std::array::from_fn::<_, { super::SHAPES }, _>(|shape| shape));
    }
}
