//! Replaces `model/` without losing the model that was there.
//!
//! The last model of each method that was replaced is kept in `work/models/`. Going back to it, as after a first
//! look with the `dictionary` method, then costs no training.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::Output;
use crate::error::Result;
use crate::model::{Method, ModelFolder};
use crate::store::atomic;

/// In `work/`: the pipeline files that use the present model, by their paths from the output folder.
const USERS: &str = "model-users.json";

impl Output {
    /// Where a new model is to be saved before it is installed. What a killed run left half saved is removed.
    pub fn incoming_model(&self, method: Method) -> Result<PathBuf> {
        let folder = self.work("models");
        let mut unfinished = atomic::listing(&folder).into_iter().filter(|name| name.ends_with(".partial"));
        unfinished.try_for_each(|name| atomic::remove(&folder.join(name)))?;
        Ok(self.unused_place(method))
    }

    fn unused_place(&self, method: Method) -> PathBuf {
        let places = (1..).map(|number| self.work("models").join(format!("{}-{number}", method.name())));
        places.into_iter().find(|place| place.symlink_metadata().is_err()).expect("there are numbers enough")
    }

    /// The models that were replaced, and a new one that a killed run did not get to install.
    pub fn kept_models(&self) -> Vec<ModelFolder> {
        let folder = self.work("models");
        let names = atomic::listing(&folder).into_iter().filter(|name| !name.ends_with(".partial"));
        names.filter_map(|name| ModelFolder::open(&folder.join(name)).ok()).collect()
    }

    /// Makes `model` the present one. If this is cut short, both models are among the kept ones.
    pub fn install_model(&self, model: &ModelFolder) -> Result<()> {
        let is_kept_here = model.path.parent() == Some(&self.work("models"));
        let incoming =
            if is_kept_here { model.clone() } else { model.copy_to(&self.incoming_model(model.card.method)?)? };
        atomic::remove(&self.work(USERS))?;
        let Some(present) = self.find_model()? else {
            atomic::remove(&self.model())?;
            return atomic::rename(&incoming.path, &self.model());
        };
        let replaced = ModelFolder { path: self.unused_place(present.card.method), card: present.card };
        atomic::rename(&present.path, &replaced.path)?;
        atomic::rename(&incoming.path, &self.model())?;
        self.return_users_files()?;
        // A `dictionary` model takes only a moment to build again.
        let is_spare = |kept: &ModelFolder| {
            kept.card.method == Method::Dictionary
                || kept.card.method == replaced.card.method && kept.path != replaced.path
        };
        self.kept_models().into_iter().filter(is_spare).try_for_each(|kept| kept.remove())
    }

    /// What the user had put into `model/`, such as a note, stays there.
    pub fn return_users_files(&self) -> Result<()> {
        for kept in self.kept_models().iter().filter(|kept| !kept.path.is_symlink()) {
            let own: BTreeSet<_> = kept.own_files().collect();
            for name in atomic::listing(&kept.path).iter().filter(|name| !own.contains(name.as_str())) {
                if !self.model().join(name).exists() {
                    atomic::rename(&kept.path.join(name), &self.model().join(name))?;
                }
            }
        }
        Ok(())
    }

    /// Records that this pipeline file uses the present model.
    pub fn add_model_user(&self, pipeline: &Path) -> Result<()> {
        let mut users = self.model_users();
        users.extend(self.path_to(pipeline));
        atomic::update_json(&self.work(USERS), &users)
    }

    /// The other pipeline files that use the present model, as far as they still exist.
    pub fn other_model_users(&self, pipeline: &Path) -> Vec<PathBuf> {
        let users = self.model_users().into_iter().filter_map(|user| self.root.join(user).canonicalize().ok());
        users.filter(|user| pipeline.canonicalize().is_ok_and(|own| own != *user)).collect()
    }

    fn model_users(&self) -> BTreeSet<String> {
        atomic::read_json(&self.work(USERS)).unwrap_or_default()
    }

    /// The path is relative, so that it still holds when the whole project is moved.
    fn path_to(&self, file: &Path) -> Option<String> {
        let (root, file) = (fs::canonicalize(&self.root).ok()?, fs::canonicalize(file).ok()?);
        let shared = root.components().zip(file.components()).take_while(|(a, b)| a == b).count();
        let up = root.components().skip(shared).map(|_| Component::ParentDir);
        Some(up.chain(file.components().skip(shared)).collect::<PathBuf>().to_str()?.to_owned())
    }
}
