//! The `train` stage. A teacher and its labels are kept in `work/`, so that a change to the joint
//! model's settings, or a run that was stopped, does not make them again.

use std::path::PathBuf;

use super::build::model_dictionary;
use super::{Context, Plan, Report};
use crate::annotate::{Card, Method, Model, Trained};
use crate::error::Result;
use crate::model::Encoder;
use crate::progress::note;
use crate::store::{Fingerprint, atomic};
use crate::train::{Example, Summary, gold, joint, negatives, sample, syngen, teach};

const CHECKPOINTS: &str = "checkpoints";

pub(super) fn train(context: &Context, plan: &Plan, report: &mut Report) -> Result<()> {
    let Context { pipeline, output, .. } = context;
    let (model, summary) = match (plan.method, &plan.syngen) {
        (Method::Dictionary, _) => (Model::new(model_dictionary(pipeline, output)?, Trained::Nothing), None),
        (Method::Syngen, _) => train_syngen(context, &plan.card)?,
        (Method::Joint, Some((_, teacher))) => train_from_teacher(context, &plan.card, teacher)?,
        (Method::Joint, None) => train_from_gold(context, &plan.card)?,
    };
    model.save(&output.model(), &plan.card, summary.as_ref())?;
    report.training = summary;
    atomic::remove(&output.work(CHECKPOINTS))
}

type Outcome = Result<(Model, Option<Summary>)>;

fn checkpoint(context: &Context, card: &Card) -> PathBuf {
    context.output.work(CHECKPOINTS).join(format!("{}.safetensors", card.fingerprint().0))
}

fn train_syngen(context: &Context, card: &Card) -> Outcome {
    let Context { pipeline, output, .. } = context;
    let (dictionary, encoder) = (model_dictionary(pipeline, output)?, Encoder::pretrained(&pipeline.model.encoder)?);
    let (texts, negatives) = (sample::load(&output.sample())?, negatives::load(&output.negatives())?);
    let (classifier, summary) =
        syngen::train(encoder, &dictionary, &texts, negatives, &pipeline.train, &checkpoint(context, card))?;
    note(format_args!("syngen: {summary}"));
    Ok((Model::new(dictionary, Trained::Syngen(classifier)), Some(summary)))
}

fn train_from_gold(context: &Context, card: &Card) -> Outcome {
    let Context { pipeline, output, .. } = context;
    let gold::Supervision { dictionary, examples, ids } =
        gold::read(&pipeline.train.gold, model_dictionary(pipeline, output)?)?;
    let model = Model::new(dictionary, Trained::Nothing);
    train_joint(context, card, Encoder::pretrained(&pipeline.model.encoder)?, model, examples, Some(ids))
}

fn train_from_teacher(context: &Context, card: &Card, teacher_card: &Card) -> Outcome {
    let Context { pipeline, output, .. } = context;
    let folder = output.work("teacher");
    if !Card::load(&folder).is_ok_and(|stored| stored.fingerprint() == teacher_card.fingerprint()) {
        let (teacher, summary) = train_syngen(context, teacher_card)?;
        teacher.save(&folder, teacher_card, summary.as_ref())?;
    }
    let teacher = Model::load(&folder, Method::Syngen)?;
    let (path, wanted) =
        (output.work("examples.json"), Fingerprint::of(&(teacher_card.fingerprint(), pipeline.train.joint.sentences)));
    let examples = match atomic::read_json::<(Fingerprint, Vec<Example>)>(&path) {
        Ok((stored, examples)) if stored == wanted => examples,
        _ => {
            let examples = teach::label(&sample::load(&output.sample())?, &teacher, &pipeline.train)?;
            atomic::write_json(&path, &(&wanted, &examples))?;
            examples
        }
    };
    train_joint(context, card, Encoder::of_model(&folder)?, teacher, examples, None)
}

/// The trained network takes the place of whatever `model` had.
fn train_joint(
    context: &Context,
    card: &Card,
    encoder: Encoder,
    mut model: Model,
    examples: Vec<Example>,
    gold_ids: Option<Vec<String>>,
) -> Outcome {
    let (mut joint, summary) =
        joint::train(encoder, &model, examples, &context.pipeline.train, &checkpoint(context, card))?;
    note(format_args!("joint: {summary}"));
    joint.card.gold_ids = gold_ids;
    model.trained = Trained::Joint(joint);
    Ok((model, Some(summary)))
}
