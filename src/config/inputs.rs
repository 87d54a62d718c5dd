//! Keeps a result from being written over a file that the pipeline needs.

use std::path::{Path, PathBuf};

use super::Pipeline;
use crate::annotate::corrections::correction_files;
use crate::corpus::CorpusSettings;
use crate::dictionary;
use crate::error::{Error, Result};
use crate::model::ModelFolder;
use crate::nn::EncoderSource;

impl Pipeline {
    /// Fails if `path`, which `option` gave, is an input, one of `more_inputs`, or a part of the output or its model.
    pub fn check_destination(&self, option: &str, path: &Path, more_inputs: &[&Path]) -> Result<()> {
        let Some(file) = path.canonicalize().ok().filter(|file| file.is_file()) else { return Ok(()) };
        let mut inputs = self.inputs().into_iter().chain(more_inputs.iter().map(PathBuf::from));
        let role = if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == file)) {
            "an input of the pipeline"
        } else if self.output().holds(&file) {
            "a part of the pipeline's output"
        } else {
            return Ok(());
        };
        Err(Error::Usage(format!("{option} {} would overwrite {role}: name another file", path.display())))
    }

    /// Whether `corrections` lists the file, or a folder that holds it.
    pub fn is_corrected_by(&self, file: &Path) -> bool {
        let is_same =
            |listed: &PathBuf| listed.canonicalize().is_ok_and(|it| file.canonicalize().is_ok_and(|file| file == it));
        correction_files(&self.corrections).iter().any(is_same)
    }

    /// Those that can be found. What cannot is an error of the stage that needs it.
    fn inputs(&self) -> Vec<PathBuf> {
        let mut files = [&[self.file.clone()][..], &self.train.gold].concat();
        files.extend(correction_files(&self.corrections));
        for entity in self.entities.values() {
            files.extend(entity.block_files.iter().chain(&entity.allow_files).cloned());
            for source in &entity.dictionary {
                files.extend(
                    dictionary::files(source, self.record.format_version)
                        .unwrap_or_default()
                        .into_iter()
                        .chain([source.path.clone()]),
                );
            }
        }
        for corpus in [&self.corpus].into_iter().chain(&self.train.corpus) {
            // One pattern that matches nothing must not hide the files of the others.
            for pattern in &corpus.paths {
                let found = CorpusSettings { paths: vec![pattern.clone()], ..corpus.clone() }.files();
                files.extend(found.unwrap_or_default().into_iter().map(|file| file.path));
            }
        }
        let encoders = [&self.model.encoder].into_iter().chain(&self.train.negatives.filter.encoder);
        files.extend(encoders.flat_map(EncoderSource::local_files));
        let borrowed = self.model.from.iter().chain(&self.model.networks_from);
        for model in [&self.output().model()].into_iter().chain(borrowed).flat_map(|path| ModelFolder::open(path)) {
            files.extend(model.own_files().map(|name| model.path.join(name)));
        }
        files
    }
}
