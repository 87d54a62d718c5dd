//! The scorer behind the table of Fu et al. (2023).
//!
//! It compares a sentence's mentions as strings, without offsets, and counts a sentence with no
//! prediction as one correct prediction. So it flatters precision.

use super::Score;

/// The gold and the predicted mentions of one sentence.
pub(super) type Sentence<'a> = [Vec<&'a str>; 2];

pub(super) fn score<'a>(sentences: impl IntoIterator<Item = Sentence<'a>>) -> Score {
    let (mut gold_count, mut found, mut predicted_count, mut correct) = (0, 0, 0, 0);
    for [gold, predicted] in sentences {
        let silent = usize::from(predicted.is_empty());
        gold_count += gold.len();
        found += gold.iter().filter(|mention| predicted.contains(mention)).count();
        predicted_count += predicted.len() + silent;
        correct += predicted.iter().filter(|mention| gold.contains(mention)).count() + silent;
    }
    Score::new(correct, predicted_count, found, gold_count)
}

#[cfg(test)]
mod tests {
    #[test]
    fn predicting_nothing_counts_as_correct_and_one_prediction_finds_all_its_repeats() {
        let score = super::score([[vec!["a", "a", "b"], vec!["a", "x"]], [vec!["c"], vec![]]]);
        assert_eq!((score.precision, score.recall, score.f1), (66.7, 50.0, 57.1));
    }
}
