//! Fetches an encoder from the Hugging Face hub into the cache that other tools share.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use ureq::http::{Method, Request, Response, StatusCode, Uri};
use ureq::{Agent, Body};

use super::backoff::{Failure, check_status, passing, with_backoff};
use super::hub_settings;
use crate::error::{AtPath, Error, Result};
use crate::progress::{self, Bar};
use crate::store::atomic::{self, PendingFile};

const MAX_REDIRECTS: usize = 5;

/// Whether `name` has the form `model` or `owner/model`.
pub(crate) fn is_name(name: &str) -> bool {
    name.split('/').count() <= 2 && is_revision(name)
}

/// Whether `revision` is a commit, or a name such as `v1.0` or `refs/pr/3`. The check is strict because a revision
/// becomes part of file paths and URLs.
pub(crate) fn is_revision(revision: &str) -> bool {
    revision.split('/').all(|part| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    })
}

fn is_commit(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_hexdigit())
}

/// One commit of a model on the hub. Files that are in the cache are used without any request.
pub(crate) struct Repository {
    name: String,
    pub commit: String,
    root: PathBuf,
    /// `None` under `HF_HUB_OFFLINE`.
    hub: Option<Hub>,
}

impl Repository {
    pub fn open(name: &str, revision: Option<&str>) -> Result<Self> {
        let no_home = || Error::Failed("there is no home folder to keep encoders in: set HF_HOME".into());
        let (cache, endpoint) = (hub_settings::cache().ok_or_else(no_home)?, hub_settings::endpoint());
        let hub =
            endpoint.map(|endpoint| Hub { agent: super::client::agent(), base: format!("{endpoint}/{name}/resolve") });
        let root = cache.join(format!("models--{}", name.replace('/', "--")));
        let mut repository = Self { name: name.into(), commit: String::new(), root, hub };
        repository.commit = repository.resolve(revision.unwrap_or("main"))?;
        Ok(repository)
    }

    /// The commit that a revision points to, so that all files come from the same one.
    fn resolve(&self, revision: &str) -> Result<String> {
        if revision.len() == 40 && is_commit(revision) {
            return Ok(revision.into());
        }
        let reference = self.root.join("refs").join(revision);
        if let Some(cached) = fs::read_to_string(&reference).ok().filter(|cached| is_commit(cached.trim())) {
            return Ok(cached.trim().into());
        }
        let hub = self.hub.as_ref().ok_or_else(|| self.failed("it is not in the cache, and HF_HUB_OFFLINE is set"))?;
        let request = || hub.request(Method::HEAD, &revision.replace('/', "%2F"), "config.json");
        match with_backoff(&hub.base, request).map_err(|error| self.unreachable(error, ""))? {
            (Some(commit), _) if is_commit(&commit) => atomic::write(&reference, commit.as_bytes()).map(|()| commit),
            (_, response) if response.status() != 200 => Err(self.refused(response.status(), revision)),
            _ => Err(self.failed("the reply names no revision, so it is not from a model hub")),
        }
    }

    pub fn folder(&self) -> PathBuf {
        self.root.join("snapshots").join(&self.commit)
    }

    /// Returns the path of one of several alternative files: any that is in the cache, or else the first that the hub
    /// has. Returns `None` if there is none.
    pub fn optional(&self, files: &[&str]) -> Result<Option<PathBuf>> {
        let cached = files.iter().map(|file| self.folder().join(file)).find(|path| path.is_file());
        let Some(hub) = self.hub.as_ref().filter(|_| cached.is_none()) else { return Ok(cached) };
        for &file in files.iter().filter(|&&file| !self.lacks(file)) {
            let path = self.folder().join(file);
            let fetch = || {
                let (commit, response) = hub.request(Method::GET, &self.commit, file)?;
                let status = response.status();
                if status == StatusCode::OK {
                    progress::note(format_args!("fetching the encoder {}: {file}", self.name));
                    save(response.into_body(), &path)?;
                }
                Ok((commit, status))
            };
            let hint = format!(" for {file}. HF_HUB_OFFLINE=1 uses the cache alone");
            let (commit, status) = with_backoff(&hub.base, fetch).map_err(|error| self.unreachable(error, &hint))?;
            match status {
                StatusCode::OK => return Ok(Some(path)),
                // The commit is known to exist, so the file is really absent. Note that, so as not to ask again.
                StatusCode::NOT_FOUND if commit.is_some() || self.folder().is_dir() => {
                    atomic::write(&self.absent_mark(file), b"")?
                }
                status => return Err(self.refused(status, file)),
            }
        }
        Ok(None)
    }

    fn absent_mark(&self, file: &str) -> PathBuf {
        self.root.join(".no_exist").join(&self.commit).join(file)
    }

    /// Whether the hub has said that the model has no such file.
    pub fn lacks(&self, file: &str) -> bool {
        self.absent_mark(file).exists()
    }

    pub fn required(&self, files: &[&str]) -> Result<PathBuf> {
        self.optional(files)?.ok_or_else(|| match (&self.hub, files.join(" or ")) {
            (Some(_), files) => self.failed(&format!("it has no {files}")),
            (None, files) => self.failed(&format!("its {files} is not in the cache, and HF_HUB_OFFLINE is set")),
        })
    }

    fn refused(&self, status: StatusCode, asked_for: &str) -> Error {
        let is_denied = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let hint = if is_denied { ". A private or gated model needs HF_TOKEN" } else { "" };
        self.failed(&format!("the hub answers {status} for {asked_for}{hint}"))
    }

    fn unreachable(&self, error: Error, more: &str) -> Error {
        match error {
            Error::Unreachable { cause, .. } => self.failed(&format!("{cause}, after six tries{more}")),
            error => error,
        }
    }

    fn failed(&self, cause: &str) -> Error {
        let remedy = "Check the name and the network, or give a folder that holds the model's files";
        Error::Failed(format!("cannot fetch the encoder {}: {cause}. {remedy}", self.name))
    }
}

type Reply = (Option<String>, Response<Body>);

struct Hub {
    agent: Agent,
    base: String,
}

impl Hub {
    /// Returns the first commit that a response names, and the final response. The hub refuses a token that has expired
    /// even for a public model, so a refused request is made again without it.
    fn request(&self, method: Method, revision: &str, file: &str) -> Result<Reply, Failure> {
        let (url, token) = (format!("{}/{revision}/{file}", self.base), hub_settings::token());
        match self.follow(&method, url.clone(), token.as_deref())? {
            (_, response) if response.status() == StatusCode::UNAUTHORIZED && token.is_some() => {
                self.follow(&method, url, None)
            }
            reply => Ok(reply),
        }
    }

    fn follow(&self, method: &Method, mut url: String, token: Option<&str>) -> Result<Reply, Failure> {
        let origin = |url: &str| {
            url.parse::<Uri>().ok().and_then(|uri| Some(format!("{}://{}", uri.scheme()?, uri.authority()?)))
        };
        let mut commit = None;
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::builder().method(method.clone()).uri(&url);
            // Large files are served by other hosts, which must not see the token.
            if let Some(token) = token.filter(|_| origin(&url) == origin(&self.base)) {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            let request = request.body(()).map_err(|error| super::transfer::failed(&url, error))?;
            let response = self.agent.run(request).map_err(passing)?;
            check_status(&response)?;
            let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
            commit = commit.or(header("x-repo-commit"));
            match header("location").filter(|_| response.status().is_redirection()) {
                Some(path) if path.starts_with('/') => url = origin(&url).unwrap_or_default() + &path,
                Some(location) => url = location,
                None => return Ok((commit, response)),
            }
        }
        Err(super::transfer::failed(&self.base, "the hub redirects too often").into())
    }
}

fn save(body: Body, path: &Path) -> Result<(), Failure> {
    let bar = Bar::new("download", body.content_length().unwrap_or(0));
    let (mut reader, mut file) = (body.into_reader(), PendingFile::create(path)?);
    let mut buffer = vec![0; 1 << 16];
    loop {
        match reader.read(&mut buffer).map_err(|error| passing(format_args!("the download broke off: {error}")))? {
            0 => return Ok(file.commit()?),
            length => {
                file.write_all(&buffer[..length]).at(path)?;
                bar.advance(length as u64);
            }
        }
    }
}
