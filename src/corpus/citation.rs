//! A document's bibliographic fields, in the one form that all readers give them.

use jiff::civil::Date;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// The months by which PubMed itself sorts seasons.
const SEASONS: [(&str, i8); 5] = [("win", 1), ("spr", 4), ("sum", 7), ("fal", 10), ("aut", 10)];

#[derive(Clone, Debug, Default)]
pub(crate) struct Citation {
    pub year: Option<i32>,
    pub published: Option<Date>,
    pub journal: Option<String>,
    pub doi: Option<String>,
    pub pmcid: Option<String>,
    pub languages: Option<Vec<String>>,
    pub publication_types: Option<Vec<String>>,
    pub mesh_ids: Option<Vec<String>>,
    pub major_mesh_ids: Option<Vec<String>>,
    pub keywords: Option<Vec<String>>,
    pub authors: Option<Vec<Author>>,
    pub retracted: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Author {
    /// As in `Curie, Marie S`, or the name of a group.
    pub name: String,
    pub orcid: Option<String>,
    pub affiliations: Vec<String>,
}

impl Citation {
    pub const RETRACTED: &str = "Retracted Publication";

    /// Finds the year in a free-form date, as the first number of four digits: 1998 in `Winter 1998-1999`.
    pub fn year_in(date: &str) -> Option<i32> {
        date.split(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() == 4)?.parse().ok()
    }

    /// The first day of what a date such as `2001 03 09`, `1998 Dec-1999 Jan` or `Summer 2003` covers.
    pub(super) fn first_day_in(date: &str) -> Option<Date> {
        let year = Self::year_in(date)? as i16;
        let parts = || date.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
        let number = |part: &str| part.parse::<i8>().ok().filter(|_| part.len() <= 2);
        let named = |part: &str| {
            let (start, months) = (part.get(..3)?, MONTHS.into_iter().zip(1..));
            months.chain(SEASONS).find(|(name, _)| name.eq_ignore_ascii_case(start)).map(|(_, month)| month)
        };
        let month = parts().enumerate().find_map(|(at, part)| Some((at, named(part)?)));
        // In `2001-02` the number is the end of a range of years.
        let month = month.or_else(|| Some((1, number(parts().nth(1).filter(|_| !date.contains('-'))?)?)));
        let day = month.and_then(|(at, _)| number(parts().nth(at + 1)?));
        let month = month.map_or(1, |(_, month)| month);
        [(month, day.unwrap_or(1)), (month, 1), (1, 1)]
            .into_iter()
            .find_map(|(month, day)| Date::new(year, month, day).ok())
    }

    /// `PMC123` from `123`, or from `PMC123 [Available on 01/01/10]`.
    pub(super) fn pmcid_in(text: &str) -> Option<String> {
        let number = text.trim_start_matches("PMC").split(|c: char| !c.is_ascii_digit()).next()?;
        (!number.is_empty()).then(|| format!("PMC{number}"))
    }
}

impl Author {
    /// Adds given names or a suffix after the family name.
    pub(super) fn add_to_name(&mut self, part: &str) {
        let separator = if self.name.is_empty() {
            ""
        } else if self.name.contains(',') {
            " "
        } else {
            ", "
        };
        self.name.extend([separator, part]);
    }

    /// Publishers write an ORCID as a URL or bare, and with or without hyphens. One with too few digits is none.
    pub(super) fn orcid_in(text: &str) -> Option<String> {
        let digits = text
            .trim_end_matches('/')
            .rsplit('/')
            .next()?
            .replace(|c: char| !c.is_ascii_digit() && c != 'X' && c != 'x', "");
        (digits.len() == 16).then(|| [0, 4, 8, 12].map(|at| &digits[at..at + 4]).join("-").to_uppercase())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_partial_date_is_its_first_day() {
        for (text, day) in [
            ("2001 03 09", "2001-03-09"),
            ("2001 Mar", "2001-03-01"),
            ("2001", "2001-01-01"),
            ("2001-02", "2001-01-01"),
            ("1998 Dec-1999 Jan", "1998-12-01"),
            ("2000 Dec 23-30", "2000-12-23"),
            ("Summer 2003", "2003-07-01"),
            ("2003 Feb 30", "2003-02-01"),
            ("2003 4th Quarter", "2003-01-01"),
        ] {
            assert_eq!(Citation::first_day_in(text).unwrap().to_string(), day, "{text}");
        }
        assert_eq!(Citation::first_day_in("Spring"), None);
    }

    #[test]
    fn an_orcid_has_one_form() {
        let forms = ["https://orcid.org/0000-0001-2345-678x", "000000012345678X", "ORCID: 0000-0001-2345-678X"];
        assert!(forms.iter().all(|form| Author::orcid_in(form).unwrap() == "0000-0001-2345-678X"));
        assert_eq!(Author::orcid_in("0000-0001"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn the_date_lies_in_the_year(text in "([0-9]{1,4}|Dec|Fall|é|[ -]){0,8}") {
            prop_assert_eq!(Citation::first_day_in(&text).map(|day| i32::from(day.year())), Citation::year_in(&text));
        }
    }
}
