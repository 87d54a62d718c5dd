//! Saves, checks and loads the folder of a model.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::checksums::{self, CONCEPTS, Checksums, INDEX, TRAINING};
use super::index::{self, IndexState};
use super::{Card, Method, Trained, trust_file};
use crate::dictionary::{Dictionary, Relations};
use crate::error::Error;
use crate::error::{AtPath, Result};
use crate::lexicon::{Lexicon, Trust};
use crate::link::ConceptVectors;
use crate::nn::Devices;
use crate::progress;
use crate::store::arrays::Loading;
use crate::store::{ChangeWatch, Fingerprint, atomic};

pub(super) const LINKER: &str = "linker.safetensors";

/// A model in memory. Cloning shares it.
#[derive(Clone)]
pub(crate) struct Model {
    pub lexicon: Arc<Lexicon>,
    pub trained: Arc<Trained>,
    pub trust: Arc<Trust>,
    /// The trained linker. The `dictionary` method has none, and nor has a model from release 1.
    pub vectors: Option<Arc<ConceptVectors>>,
}

impl Model {
    pub fn new(lexicon: &Arc<Lexicon>, trained: Trained) -> Self {
        Self { lexicon: lexicon.clone(), trained: Arc::new(trained), trust: Arc::default(), vectors: None }
    }

    /// The same names without the network, which is what the `dictionary` method uses.
    pub fn names_only(&self) -> Self {
        Self { trained: Arc::new(Trained::Nothing), vectors: None, ..self.clone() }
    }

    /// The ids in the gold labels that it learnt from, if it did.
    pub fn gold_ids(&self) -> Option<&[String]> {
        if let Trained::Joint(joint) = &*self.trained { joint.concepts.gold_ids.as_deref() } else { None }
    }

    /// Replaces `folder`. `training` goes beside the weights, for people to read. The hierarchy and the cross-references are
    /// copied from the folder `relations`, for those who borrow the model.
    pub fn save(
        &self,
        folder: &Path,
        card: &Card,
        relations: &Path,
        training: Option<&impl Serialize>,
    ) -> Result<ModelFolder> {
        ModelFolder::write(folder, card, |folder| self.save_files(folder, card, relations, training))
    }

    pub(super) fn save_files(
        &self,
        folder: &Path,
        card: &Card,
        relations: &Path,
        training: Option<&impl Serialize>,
    ) -> Result<()> {
        if card.format_version > 1 {
            Relations::copy(relations, folder)?;
        }
        self.lexicon.dictionary.save(&folder.join(CONCEPTS), &card.recipe(), card.format_version)?;
        self.lexicon.save(&folder.join(INDEX))?;
        self.vectors.iter().try_for_each(|vectors| vectors.save(&folder.join(LINKER)))?;
        self.save_learnt(folder, training)
    }

    /// The same without the names, which a teacher shares with its student.
    pub fn save_as_teacher(
        &self,
        folder: &Path,
        card: &Card,
        training: Option<&impl Serialize>,
    ) -> Result<ModelFolder> {
        ModelFolder::write(folder, card, |folder| self.save_learnt(folder, training))
    }

    fn save_learnt(&self, folder: &Path, training: Option<&impl Serialize>) -> Result<()> {
        training.map_or(Ok(()), |training| atomic::write_json(&folder.join(TRAINING), training))?;
        trust_file::save(&self.trust, folder)?;
        self.trained.save(folder)
    }
}

/// A model on disk, of which only the card has been read.
#[derive(Clone)]
pub(crate) struct ModelFolder {
    pub path: PathBuf,
    pub card: Card,
}

impl ModelFolder {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), card: Card::load(path)? })
    }

    pub(super) fn write(path: &Path, card: &Card, fill: impl FnOnce(&Path) -> Result<()>) -> Result<Self> {
        let (mut card, mut checksums) = (card.clone(), Checksums::default());
        atomic::replace_folder(path, |folder| {
            fill(folder)?;
            for name in atomic::listing(folder) {
                let file = folder.join(&name);
                checksums.0.insert(name.clone(), Fingerprint::of_file(&file)?);
                card.files.insert(name, fs::metadata(&file).at(&file)?.len());
            }
            card.identity = Some(checksums.identity(&card));
            checksums.save(folder)?;
            atomic::write_json(&folder.join(Card::FILE), &card)
        })?;
        Ok(Self { path: path.to_owned(), card })
    }

    pub fn concepts(&self) -> PathBuf {
        self.path.join(CONCEPTS)
    }

    pub fn has_linker(&self) -> bool {
        self.card.files.contains_key(LINKER)
    }

    /// The trained linker, if there is one. `names` are the model's own, and must have been verified with it.
    pub fn linker(&self, names: &Dictionary, loading: Loading) -> Result<Option<ConceptVectors>> {
        self.has_linker().then(|| ConceptVectors::open(&self.path.join(LINKER), names, loading)).transpose()
    }

    pub fn training_summary(&self) -> PathBuf {
        self.path.join(TRAINING)
    }

    /// The names of the files that this program has written to the folder. The card is last.
    pub fn own_files(&self) -> impl Iterator<Item = &str> {
        self.card.files.keys().map(String::as_str).chain([Checksums::FILE, Card::FILE])
    }

    /// Loads as much as `method` needs. Damaged weights or names are an error, and a damaged index is built again.
    pub fn load(&self, method: Method, devices: &Devices, loading: Loading) -> Result<Model> {
        self.while_verified(|checksums| {
            let (lexicon, state) = index::open(&self.path, &self.card, checksums, loading)?;
            if state == IndexState::Damaged {
                progress::warn(self.damaged_index("it is built again in memory"));
            }
            let (trained, vectors) = rayon::join(
                || Trained::load(&self.path, method, self.card.versions, &lexicon.dictionary, devices),
                || if method == Method::Dictionary { Ok(None) } else { self.linker(&lexicon.dictionary, loading) },
            );
            let (trained, vectors) = (trained?, vectors?);
            if state == IndexState::Unrecorded {
                self.first_checksums(checksums.clone(), &lexicon)?.save_in_cache(&self.path);
            }
            Ok(Model { vectors: vectors.map(Arc::new), ..self.assemble(&Arc::new(lexicon), trained)? })
        })
    }

    /// Loads the network for labelling examples, with the names that it was trained on.
    pub fn load_as_teacher(&self, lexicon: &Arc<Lexicon>, devices: &Devices) -> Result<Model> {
        self.while_verified(|_| {
            let mut trained =
                Trained::load(&self.path, self.card.method, self.card.versions, &lexicon.dictionary, devices)?;
            trained.allow_bfloat16();
            self.assemble(lexicon, trained)
        })
    }

    fn assemble(&self, lexicon: &Arc<Lexicon>, trained: Trained) -> Result<Model> {
        Ok(Model { trust: Arc::new(trust_file::load(&self.path, &self.card)?), ..Model::new(lexicon, trained) })
    }

    /// Verifies the weights and names, and runs `read`. It fails if they change before `read` is done.
    fn while_verified<T>(&self, read: impl FnOnce(&Checksums) -> Result<T>) -> Result<T> {
        let watch = ChangeWatch::start(checksums::essential_files(&self.card).map(|(name, _)| self.path.join(name)));
        let result = Checksums::verify(&self.path, &self.card).and_then(|checksums| read(&checksums));
        watch.check()?;
        // Another model may have taken this one's place since its card was read.
        if Card::load(&self.path)?.identity() != self.card.identity() {
            return Err(Error::changed(&self.path.join(Card::FILE)));
        }
        result
    }

    /// Fails if a file of weights or names is missing or cut.
    pub fn check_sizes(&self) -> Result<()> {
        checksums::check_sizes(&self.path, &self.card)
    }

    /// Fails if the weights or the names are damaged.
    pub fn verify_essentials(&self) -> Result<()> {
        self.while_verified(|_| Ok(()))
    }

    /// Fails if anything is damaged, the index too.
    pub fn verify(&self) -> Result<()> {
        self.while_verified(|checksums| match index::open(&self.path, &self.card, checksums, Loading::MapIfLarge)? {
            (_, IndexState::Damaged) => Err(self.damaged_index("a `run` of the pipeline that made it builds it again")),
            (lexicon, _) => Trained::load(
                &self.path,
                self.card.method,
                self.card.versions,
                &lexicon.dictionary,
                &Devices::default(),
            )
            .map(drop),
        })
    }

    /// Replaces an index that is damaged, and records the checksums that the model lacks.
    /// Damaged weights or names are an error.
    pub fn repair(&self) -> Result<()> {
        let checksums = Checksums::verify(&self.path, &self.card)?;
        let (lexicon, state) = index::open(&self.path, &self.card, &checksums, Loading::MapIfLarge)?;
        if state == IndexState::Damaged {
            progress::warn(self.damaged_index("it is built again"));
        }
        // In a folder that is write-protected, each load mends the index in memory instead.
        if state == IndexState::Damaged && lexicon.save(&self.path.join(INDEX)).is_err() {
            return Ok(());
        }
        let checksums = if state == IndexState::Sound { checksums } else { self.first_checksums(checksums, &lexicon)? };
        checksums.save(&self.path).unwrap_or_else(|_| checksums.save_in_cache(&self.path));
        Ok(())
    }

    /// Adds the checksum of an index that is known to be right. Weights that have no checksum yet must at least
    /// load, before their present state is recorded.
    fn first_checksums(&self, mut checksums: Checksums, lexicon: &Lexicon) -> Result<Checksums> {
        Trained::load(&self.path, self.card.method, self.card.versions, &lexicon.dictionary, &Devices::default())?;
        checksums.0.insert(INDEX.into(), Fingerprint::of_file(&self.path.join(INDEX))?);
        Ok(checksums)
    }

    fn damaged_index(&self, remedy: &str) -> Error {
        Error::file(&self.path.join(INDEX), format_args!("the index is damaged; {remedy}"))
    }

    /// Replaces `path` with a copy of the model.
    pub fn copy_to(&self, path: &Path) -> Result<Self> {
        let names = self.own_files().filter(|name| self.path.join(name).exists());
        atomic::replace_folder(path, |to| {
            names.into_iter().try_for_each(|name| atomic::copy(&self.path.join(name), &to.join(name)))
        })?;
        let copy = Self { path: path.to_owned(), card: self.card.clone() };
        copy.verify_essentials().map(|()| copy)
    }

    /// Deletes the model's own files, and its folder unless something else is in it.
    pub fn remove(&self) -> Result<()> {
        // What a link leads to is somebody's copy of the model.
        if self.path.is_symlink() {
            return atomic::remove(&self.path);
        }
        self.own_files().try_for_each(|name| atomic::remove(&self.path.join(name)))?;
        if atomic::is_empty_folder(&self.path) { atomic::remove(&self.path) } else { Ok(()) }
    }
}
