//! The terms of the losses. Equations' numbers are those of Fu et al. (2023).

use burn::tensor::activation::{log_sigmoid, log_softmax, relu, sigmoid};
use burn::tensor::{Int, Tensor};

/// Equation 2: binary cross-entropy, averaged over examples and entity types.
pub(super) fn classification(logits: Tensor<2>, targets: Tensor<2>) -> Tensor<1> {
    cross_entropy(logits, targets).mean()
}

/// The joint model's choice between a type and Null, summed over the cells where `known` is 1.
pub(super) fn recognition(logits: Tensor<2>, targets: Tensor<2>, known: Tensor<2>) -> Tensor<1> {
    (cross_entropy(logits, targets) * known).sum()
}

/// The joint model's choice among concepts, summed over mentions. Each target is a column.
pub(super) fn linking(logits: Tensor<2>, targets: Tensor<1, Int>) -> Tensor<1> {
    log_softmax(logits, 1).gather(1, targets.unsqueeze_dim(1)).sum().neg()
}

fn cross_entropy(logits: Tensor<2>, targets: Tensor<2>) -> Tensor<2> {
    let others = targets.clone().neg() + 1.0;
    (log_sigmoid(logits.clone()) * targets + log_sigmoid(logits.neg()) * others).neg()
}

/// Equation 4: a name should be nearer to its synonym than to a negative, by `margin`.
pub(super) fn synonym_distance([name, synonym, negative]: [Tensor<2>; 3], margin: f32) -> Tensor<1> {
    relu(length(name.clone() - synonym) - length(name - negative) + margin).mean()
}

/// Equation 5: how far noise on a name's embedding moves its probabilities.
pub(super) fn noise_perturbation(logits: Tensor<2>, noisy_logits: Tensor<2>) -> Tensor<1> {
    length(sigmoid(noisy_logits) - sigmoid(logits)).mean()
}

/// The Euclidean norm of each row. The small constant keeps its gradient finite at zero.
fn length(rows: Tensor<2>) -> Tensor<2> {
    (rows.square().sum_dim(1) + 1e-12).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::device::Device;
    use crate::nn::tensors::{matrix, values};

    /// sigmoid(ln 3) is 3/4.
    const LN_3: f32 = 1.098_612_3;

    fn assert_near(loss: Tensor<1>, expected: f32) {
        let loss = values(loss)[0];
        assert!((loss - expected).abs() < 1e-5, "{loss} is not {expected}");
    }

    #[test]
    fn classification_is_the_mean_negative_log_likelihood() {
        // Probabilities 3/4 for a name, and 3/4 and 1/2 for negatives: -ln(3/4 × 1/4 × 1/2) / 3.
        let loss = classification(matrix(vec![LN_3, LN_3, 0.0], 1), matrix(vec![1.0, 0.0, 0.0], 1));
        assert_near(loss, 0.789_041_2);
    }

    #[test]
    fn recognition_leaves_out_what_is_not_known() {
        // -ln(3/4 × 1/2).
        let [logits, targets, known] =
            [[LN_3, LN_3, 0.0], [1.0, 0.0, 0.0], [1.0, 0.0, 1.0]].map(|column| matrix(column.into(), 1));
        assert_near(recognition(logits, targets, known), 0.980_829_3);
    }

    #[test]
    fn linking_is_the_negative_log_probability_of_the_right_concepts() {
        // -ln(3/5 × 1/3).
        assert_near(
            linking(matrix(vec![0.0, LN_3, 0.0, 2.0, 2.0, 2.0], 3), Device::default().indices([1, 2])),
            1.609_438,
        );
    }

    #[test]
    fn synonym_distance_counts_only_triplets_inside_the_margin() {
        // First triplet: 5 - 2 + 1 = 4. Second: 1 - 13 + 1 < 0.
        let rows = [[0.0, 0.0, 1.0, 1.0], [3.0, 4.0, 1.0, 2.0], [0.0, 2.0, 6.0, 13.0]];
        assert_near(synonym_distance(rows.map(|row| matrix(row.to_vec(), 2)), 1.0), 2.0);
    }

    #[test]
    fn noise_perturbation_is_the_mean_change_in_probability() {
        // 1/2 becomes 3/4, and 3/4 becomes 1/4.
        assert_near(noise_perturbation(matrix(vec![0.0, LN_3], 1), matrix(vec![LN_3, -LN_3], 1)), 0.375);
    }
}
