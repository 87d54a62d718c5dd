//! The `train` stage. Teachers and their labels are kept in `work/`, so that a change to a later
//! model's settings, or a run that was stopped, does not make them again.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Context;
use super::recipe::Recipe;
use crate::error::Result;
use crate::lexicon::{Lexicon, Trust, trust};
use crate::link::ConceptVectors;
use crate::model::{Card, HubModels, Method, Model, ModelFolder, Trained};
use crate::nn::Encoder;
use crate::output::{Output, RunReport};
use crate::progress;
use crate::store::{Fingerprint, atomic};
use crate::train::{Example, Summary, distil, gold, joint, linker, negatives, sample, syngen, weak_labels};
use crate::versions::Versions;

const CHECKPOINTS: &str = "checkpoints";
/// In `work/`, the hub model that filtered the present negatives.
pub(super) const FILTER_ENCODER: &str = "filter-encoder.json";

/// The new model is saved beside the present one, which stays in place.
pub(super) fn train(context: &Context, recipe: &Recipe, report: &mut RunReport) -> Result<ModelFolder> {
    let (lexicon, gold) = match &context.pipeline.train.gold[..] {
        files @ [_, ..] if recipe.joint.is_some() => {
            let (dictionary, labels) = gold::read(files, context.model_dictionary()?)?;
            (Arc::new(Lexicon::new(dictionary)), Some(labels))
        }
        _ => (context.lexicon()?.clone(), None),
    };
    let trust = Arc::new(match &gold {
        Some(labels) => labels.trust(&lexicon),
        None => trust::learn(&text_for_trust(context, recipe)?, &lexicon),
    });
    let trainer = Trainer { context, recipe, lexicon, trust, gold, sentences: OnceCell::new() };
    let (Training { mut model, summary, .. }, card) = trainer.train(&recipe.card)?;
    if card.method != Method::Dictionary {
        model.vectors = Some(Arc::new(trainer.linker()?));
    }
    let saved =
        model.save(&context.output.incoming_model(card.method)?, &card, &context.output.root, summary.as_ref())?;
    // A look with the `dictionary` method must not cost a stopped training its progress.
    if summary.is_some() {
        atomic::remove(&context.output.work(CHECKPOINTS))?;
    }
    report.training = summary;
    Ok(saved)
}

/// The training text. The `dictionary` method stores none, so that a first look at a few files does not fix what a
/// later model learns from. It also works without any text.
fn text_for_trust(context: &Context, recipe: &Recipe) -> Result<Vec<String>> {
    let Context { pipeline, output, .. } = context;
    match recipe.card.method {
        // In format 1 its shards are known by the dictionary alone.
        Method::Dictionary if pipeline.record.format_version == 1 => Ok(Vec::new()),
        Method::Dictionary => context.draw_unstored_text(),
        _ => sample::load(&output.sample()),
    }
}

/// A model that has just been trained.
struct Training {
    model: Model,
    summary: Option<Summary>,
    hub_models: HubModels,
}

struct Trainer<'a> {
    context: &'a Context<'a>,
    recipe: &'a Recipe,
    lexicon: Arc<Lexicon>,
    trust: Arc<Trust>,
    gold: Option<gold::GoldLabels>,
    sentences: OnceCell<Vec<Example>>,
}

impl Trainer<'_> {
    /// Also returns the card with the hub models that were used.
    fn train(&self, card: &Card) -> Result<(Training, Card)> {
        let checkpoint = self.checkpoint(card);
        let training = match card.method {
            Method::Dictionary => self.finished(Trained::Nothing, None),
            Method::Syngen => self.syngen(&checkpoint)?,
            Method::Joint => self.joint(&checkpoint)?,
            Method::Distilled => self.distilled(&checkpoint)?,
        };
        training.summary.iter().for_each(|summary| progress::note(format_args!("{}: {summary}", card.method.name())));
        let mut card = card.clone();
        card.hub_models = training.hub_models.clone();
        Ok((training, card))
    }

    /// A checkpoint of another version of the networks has another name, and so is never resumed.
    fn checkpoint(&self, card: &Card) -> PathBuf {
        let name = match card.versions.networks() {
            networks if networks == Versions::of_format_1().networks() => card.recipe(),
            networks => Fingerprint::of(&(card.recipe(), networks)),
        };
        self.context.output.work(CHECKPOINTS).join(format!("{}.safetensors", name.0))
    }

    fn model(&self, trained: Trained) -> Model {
        Model { trust: self.trust.clone(), ..Model::new(&self.lexicon, trained) }
    }

    fn finished(&self, trained: Trained, summary: Option<Summary>) -> Training {
        let filter =
            self.recipe.syngen.as_ref().and_then(|_| atomic::read_json(&self.context.output.work(FILTER_ENCODER)).ok());
        let hub_models =
            HubModels { encoder: trained.encoder().and_then(Encoder::origin).cloned(), filter_encoder: filter };
        Training { model: self.model(trained), summary, hub_models }
    }

    fn syngen(&self, checkpoint: &Path) -> Result<Training> {
        let Context { pipeline, output, .. } = self.context;
        let (texts, negatives) = (sample::load(&output.sample())?, negatives::load(&output.negatives())?);
        let encoder =
            Encoder::first_layers(&pipeline.model.encoder, pipeline.train.encoder_depth, self.context.devices()?)?;
        let (classifier, summary) =
            syngen::train(encoder, &self.lexicon, &texts, negatives, &pipeline.train, checkpoint)?;
        Ok(self.finished(Trained::Syngen(classifier), Some(summary)))
    }

    fn joint(&self, checkpoint: &Path) -> Result<Training> {
        let (pipeline, devices) = (self.context.pipeline, self.context.devices()?);
        let train = &pipeline.train;
        if let Some(gold::GoldLabels { examples, ids }) = &self.gold {
            let encoder = Encoder::pretrained(&pipeline.model.encoder, devices)?;
            let (mut joint, summary) = joint::train(encoder, &self.lexicon, examples, train, checkpoint)?;
            joint.concepts.gold_ids = Some(ids.clone());
            return Ok(self.finished(Trained::Joint(joint), Some(summary)));
        }
        let teacher = self.teacher(&self.recipe.syngen.as_ref().expect("without gold there is a SynGen teacher").1)?;
        let count = train.joint.sentences_for(self.lexicon.dictionary.name_count());
        let mut examples = self.labels(&teacher, count, |teacher| {
            let mut examples = weak_labels::choose(self.sentences()?, count);
            weak_labels::mark_plausible_spans(&mut examples, teacher).map(|()| examples)
        })?;
        weak_labels::assign_labels(&mut examples);
        let encoder = Encoder::of_model(&teacher.path, devices)?;
        let (mut joint, summary) = joint::train(encoder, &self.lexicon, &examples, train, checkpoint)?;
        joint.network.encoder.allow_bfloat16();
        Ok(self.finished(Trained::Joint(joint), Some(summary)))
    }

    fn distilled(&self, checkpoint: &Path) -> Result<Training> {
        let train = &self.context.pipeline.train;
        let teacher = self.teacher(self.recipe.joint.as_ref().expect("it has a teacher"))?;
        let count = train.distilled.sentences_for(self.lexicon.dictionary.name_count());
        let examples = self.labels(&teacher, count, |teacher| distil::label(self.sentences()?, count, teacher))?;
        let encoder = Encoder::of_model(&teacher.path, self.context.devices()?)?;
        let (student, summary) = distil::train(&encoder, &self.lexicon, &examples, train, checkpoint)?;
        let model = self.model(Trained::Distilled(student));
        Ok(Training { model, summary: Some(summary), hub_models: teacher.card.hub_models })
    }

    /// It learns from the filter's encoder, which is the one that is meant to know synonyms. With gold labels there is no
    /// filter, and the text is that of the labels.
    fn linker(&self) -> Result<ConceptVectors> {
        let Context { pipeline, output, .. } = self.context;
        let (texts, source) = match &self.gold {
            Some(gold) => (gold.examples.iter().map(|example| example.text.clone()).collect(), None),
            None => (sample::load(&output.sample())?, pipeline.train.negatives.filter.encoder.as_ref()),
        };
        let mut encoder = Encoder::pretrained(source.unwrap_or(&pipeline.model.encoder), self.context.devices()?)?;
        encoder.allow_bfloat16();
        linker::train(&encoder, &self.lexicon, &texts, pipeline.train.seed)
    }

    /// The model that `card` describes. It is trained only if no undamaged one is there.
    fn teacher(&self, card: &Card) -> Result<ModelFolder> {
        let Context { output, sibling, .. } = self.context;
        let folder = output.work(card.method.name());
        let teachers = [&folder, &sibling.work(card.method.name())].map(|folder| ModelFolder::open(folder).ok());
        let mut known = teachers.into_iter().flatten().chain(self.context.known_models());
        let is_wanted = |model: &ModelFolder| self.context.fulfils(&model.card, card) && !model.is_edited();
        match known.find(|model| is_wanted(model) && model.verify_essentials().is_ok()) {
            Some(teacher) if teacher.path == folder => Ok(teacher),
            // Another command may replace it while it is needed.
            Some(elsewhere) => elsewhere.copy_to(&folder),
            None => {
                let (Training { model, summary, .. }, card) = self.train(card)?;
                model.save_as_teacher(&folder, &card, summary.as_ref())
            }
        }
    }

    /// What `label` gives with this teacher, or gave before for the same teacher, text and count.
    fn labels(
        &self,
        teacher: &ModelFolder,
        count: usize,
        label: impl FnOnce(&Model) -> Result<Vec<Example>>,
    ) -> Result<Vec<Example>> {
        let Context { output, sibling, .. } = self.context;
        let name = format!("{}-labels.json", teacher.card.method.name());
        let wanted =
            Fingerprint::of(&(teacher.card.identity(), self.recipe.card.made_from.get(Card::TRAINING_TEXT), count));
        let stored = |output: &Output| atomic::read_json::<(Fingerprint, Vec<Example>)>(&output.work(&name)).ok();
        if let Some((_, examples)) =
            [output, sibling].into_iter().filter_map(stored).find(|(made_from, _)| *made_from == wanted)
        {
            return Ok(examples);
        }
        let examples = label(&teacher.load_as_teacher(&self.lexicon, self.context.devices()?)?)?;
        atomic::write_json(&output.work(&name), &(&wanted, &examples)).map(|()| examples)
    }

    fn sentences(&self) -> Result<&[Example]> {
        if let Some(sentences) = self.sentences.get() {
            return Ok(sentences);
        }
        let (texts, names) = (sample::load(&self.context.output.sample())?, self.model(Trained::Nothing));
        let sentences = weak_labels::matched_sentences(&texts, &names, self.context.pipeline.train.seed)?;
        Ok(self.sentences.get_or_init(|| sentences))
    }
}
