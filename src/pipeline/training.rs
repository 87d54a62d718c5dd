//! The `train` stage. Teachers and their labels are kept in `work/`, so that a change to a later
//! model's settings, or a run that was stopped, does not make them again.

use std::cell::OnceCell;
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
use crate::train::{Example, Summary, distil, gold, joint, negatives, sample, syngen, teach, weights};

const CHECKPOINTS: &str = "checkpoints";
/// In `work/`, the hub model that filtered the present negatives.
pub(super) const FILTER_ORIGIN: &str = "filter-encoder.json";

pub(super) fn train(context: &Context, plan: &Plan, report: &mut Report) -> Result<()> {
    let (lexicon, gold) = match &context.pipeline.train.gold[..] {
        files @ [_, ..] if plan.joint.is_some() => {
            let (dictionary, labels) = gold::read(files, model_dictionary(context)?)?;
            (Arc::new(Lexicon::new(dictionary)), Some(labels))
        }
        _ => (lexicon(context)?.clone(), None),
    };
    let school = School { context, plan, lexicon, gold, sentences: OnceCell::new() };
    let (model, summary) = school.train(&plan.card)?;
    model.save(&context.output.model(), &school.with_origins(&plan.card, &model)?, summary.as_ref())?;
    report.training = summary;
    atomic::remove(&context.output.work(CHECKPOINTS))
}

type Outcome = Result<(Model, Option<Summary>)>;

struct School<'a> {
    context: &'a Context<'a>,
    plan: &'a Plan,
    lexicon: Arc<Lexicon>,
    gold: Option<gold::Supervision>,
    sentences: OnceCell<Vec<Example>>,
}

impl School<'_> {
    fn train(&self, card: &Card) -> Outcome {
        let checkpoint = self.context.output.work(CHECKPOINTS).join(format!("{}.safetensors", card.fingerprint().0));
        let (model, summary) = match card.method {
            Method::Dictionary => return Ok((Model::new(&self.lexicon, Trained::Nothing), None)),
            Method::Syngen => self.syngen(checkpoint)?,
            Method::Joint => self.joint(checkpoint)?,
            Method::Distilled => self.distilled(checkpoint)?,
        };
        note(format_args!("{}: {summary}", card.method.name()));
        Ok((model, Some(summary)))
    }

    fn syngen(&self, checkpoint: PathBuf) -> Result<(Model, Summary)> {
        let Context { pipeline, output, .. } = self.context;
        let (texts, negatives) = (sample::load(&output.sample())?, negatives::load(&output.negatives())?);
        let encoder = Encoder::pretrained(&pipeline.model.encoder, self.context.devices()?)?;
        let (classifier, summary) =
            syngen::train(encoder, &self.lexicon, &texts, negatives, &pipeline.train, &checkpoint)?;
        Ok((Model::new(&self.lexicon, Trained::Syngen(classifier)), summary))
    }

    fn joint(&self, checkpoint: PathBuf) -> Result<(Model, Summary)> {
        let (pipeline, train) = (self.context.pipeline, &self.context.pipeline.train);
        if let Some(gold::Supervision { examples, ids }) = &self.gold {
            let encoder = Encoder::pretrained(&pipeline.model.encoder, self.context.devices()?)?;
            let (mut joint, summary) = joint::train(encoder, &self.lexicon, examples, train, &checkpoint)?;
            joint.card.gold_ids = Some(ids.clone());
            return Ok((Model::new(&self.lexicon, Trained::Joint(joint)), summary));
        }
        let (_, card) = self.plan.syngen.as_ref().expect("without gold there is a SynGen teacher");
        let (teacher, folder) = self.teacher(card)?;
        let mut examples = self.labels(card, train.joint.sentences, || {
            let mut examples = teach::choose(self.sentences()?, train.joint.sentences);
            teach::doubt(&mut examples, &teacher).map(|()| examples)
        })?;
        // It holds memory on the device.
        drop(teacher);
        teach::settle(&mut examples);
        let (joint, summary) = joint::train(
            Encoder::of_model(&folder, self.context.devices()?)?,
            &self.lexicon,
            &examples,
            train,
            &checkpoint,
        )?;
        let mut model = Model::new(&self.lexicon, Trained::Joint(joint));
        model.trained.coarsen();
        model.weights = weights::learn(self.sentences()?, &model)?;
        Ok((model, summary))
    }

    fn distilled(&self, checkpoint: PathBuf) -> Result<(Model, Summary)> {
        let (train, card) = (&self.context.pipeline.train, self.plan.joint.as_ref().expect("it has a teacher"));
        let (teacher, folder) = self.teacher(card)?;
        let count = train.distilled.sentences;
        let examples = self.labels(card, count, || distil::label(self.sentences()?, count, &teacher))?;
        let Model { weights, trained, .. } = teacher;
        drop(trained);
        let (student, summary) = distil::train(
            &Encoder::of_model(&folder, self.context.devices()?)?,
            &self.lexicon,
            &examples,
            train,
            &checkpoint,
        )?;
        let mut model = Model::new(&self.lexicon, Trained::Distilled(student));
        model.weights = weights;
        Ok((model, summary))
    }

    /// The model with this card, and its folder. It is trained only if it is neither in `work/` nor the present model.
    fn teacher(&self, card: &Card) -> Result<(Model, PathBuf)> {
        let (output, devices) = (&self.context.output, self.context.devices()?);
        let folder = output.work(card.method.name());
        let holds_it =
            |folder: &PathBuf| Card::load(folder).is_ok_and(|stored| stored.fingerprint() == card.fingerprint());
        if !holds_it(&folder) {
            let (teacher, summary) = match output.model() {
                present if holds_it(&present) => {
                    (Model::with_lexicon(&present, card.method, &self.lexicon, devices)?, None)
                }
                _ => self.train(card)?,
            };
            self.with_origins(card, &teacher)?.save(&folder, |folder| teacher.save_learnt(folder, summary.as_ref()))?;
        }
        let mut teacher = Model::with_lexicon(&folder, card.method, &self.lexicon, devices)?;
        teacher.trained.coarsen();
        Ok((teacher, folder))
    }

    /// The card, with the hub models that `model` came from.
    fn with_origins(&self, card: &Card, model: &Model) -> Result<Card> {
        let (output, mut card) = (&self.context.output, card.clone());
        if card.method == Method::Distilled {
            card.origins = Card::load(&output.work(Method::Joint.name()))?.origins;
        } else if let Some(encoder) = model.trained.encoder() {
            let filter = self.plan.syngen.as_ref().and_then(|_| atomic::read_json(&output.work(FILTER_ORIGIN)).ok());
            (card.origins.encoder, card.origins.filter_encoder) = (encoder.origin().cloned(), filter);
        }
        Ok(card)
    }

    /// What `make` gives, or gave before for this teacher, text and count.
    fn labels(
        &self,
        teacher: &Card,
        count: usize,
        make: impl FnOnce() -> Result<Vec<Example>>,
    ) -> Result<Vec<Example>> {
        let path = self.context.output.work(&format!("{}-labels.json", teacher.method.name()));
        let wanted =
            Fingerprint::of(&(teacher.fingerprint(), self.plan.card.made_from.get(Card::TRAINING_TEXT), count));
        match atomic::read_json::<(Fingerprint, Vec<Example>)>(&path) {
            Ok((stored, examples)) if stored == wanted => Ok(examples),
            _ => make().and_then(|examples| atomic::write_json(&path, &(&wanted, &examples)).map(|()| examples)),
        }
    }

    fn sentences(&self) -> Result<&[Example]> {
        if let Some(sentences) = self.sentences.get() {
            return Ok(sentences);
        }
        let (texts, names) =
            (sample::load(&self.context.output.sample())?, Model::new(&self.lexicon, Trained::Nothing));
        let sentences = teach::matched_sentences(&texts, &names, self.context.pipeline.train.seed)?;
        Ok(self.sentences.get_or_init(|| sentences))
    }
}
