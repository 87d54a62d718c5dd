//! The `train` stage. A teacher and its labels are kept in `work/`, so that a change to the joint
//! model's settings, or a run that was stopped, does not make them again.

use std::path::PathBuf;
use std::sync::Arc;

use super::build::{lexicon, model_dictionary};
use super::{Context, Plan, Report};
use crate::annotate::{Card, Method, Model, Trained};
use crate::dictionary::Lexicon;
use crate::error::Result;
use crate::model::Encoder;
use crate::progress::note;
use crate::store::{Fingerprint, atomic};
use crate::train::{Example, Summary, gold, joint, negatives, sample, syngen, teach};

const CHECKPOINTS: &str = "checkpoints";

pub(super) fn train(context: &Context, plan: &Plan, report: &mut Report) -> Result<()> {
    let output = &context.output;
    let (model, summary) = match (plan.method, &plan.syngen) {
        (Method::Dictionary, _) => (Model::new(lexicon(context)?, Trained::Nothing), None),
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
    let (lexicon, encoder) = (lexicon(context)?, Encoder::pretrained(&pipeline.model.encoder)?);
    let (texts, negatives) = (sample::load(&output.sample())?, negatives::load(&output.negatives())?);
    let (classifier, summary) =
        syngen::train(encoder, lexicon, &texts, negatives, &pipeline.train, &checkpoint(context, card))?;
    note(format_args!("syngen: {summary}"));
    Ok((Model::new(lexicon, Trained::Syngen(classifier)), Some(summary)))
}

fn train_from_gold(context: &Context, card: &Card) -> Outcome {
    let pipeline = context.pipeline;
    let gold::Supervision { dictionary, examples, ids } = gold::read(&pipeline.train.gold, model_dictionary(context)?)?;
    let lexicon = Arc::new(Lexicon::new(dictionary));
    train_joint(context, card, Encoder::pretrained(&pipeline.model.encoder)?, &lexicon, examples, Some(ids))
}

fn train_from_teacher(context: &Context, card: &Card, teacher_card: &Card) -> Outcome {
    let Context { pipeline, output, .. } = context;
    let folder = output.work("teacher");
    if !Card::load(&folder).is_ok_and(|stored| stored.fingerprint() == teacher_card.fingerprint()) {
        let (teacher, summary) = train_syngen(context, teacher_card)?;
        teacher_card.save(&folder, |folder| teacher.trained.save(folder, summary.as_ref()))?;
    }
    let lexicon = lexicon(context)?;
    let teacher = Model::new(lexicon, Trained::load(&folder, Method::Syngen, &lexicon.dictionary)?);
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
    train_joint(context, card, Encoder::of_model(&folder)?, lexicon, examples, None)
}

fn train_joint(
    context: &Context,
    card: &Card,
    encoder: Encoder,
    lexicon: &Arc<Lexicon>,
    examples: Vec<Example>,
    gold_ids: Option<Vec<String>>,
) -> Outcome {
    let (mut joint, summary) =
        joint::train(encoder, lexicon, examples, &context.pipeline.train, &checkpoint(context, card))?;
    note(format_args!("joint: {summary}"));
    joint.card.gold_ids = gold_ids;
    Ok((Model::new(lexicon, Trained::Joint(joint)), Some(summary)))
}
