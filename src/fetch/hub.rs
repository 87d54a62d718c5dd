//! Fetches an encoder from the Hugging Face hub into the cache that other tools share.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use ureq::http::{Method, Request, Response, Uri};
use ureq::{Agent, Body};

use crate::error::{AtPath, Error, Result};
use crate::progress::{self, Bar};
use crate::store::atomic::{self, PendingFile};

const REQUIRED: [&str; 3] = ["config.json", "vocab.txt", "model.safetensors"];
const OPTIONAL: [&str; 2] = ["tokenizer_config.json", "1_Pooling/config.json"];
const MAX_REDIRECTS: usize = 5;

/// Whether `name` has the form `model` or `owner/model`.
pub(crate) fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split('/').count() <= 2 && name.split('/').all(is_part)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn cache() -> Result<PathBuf> {
    let caches = || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = || variable("HF_HOME").map(PathBuf::from).or_else(|| Some(caches()?.join("huggingface")));
    let cache = variable("HF_HUB_CACHE").map(PathBuf::from).or_else(|| Some(home()?.join("hub")));
    cache.ok_or_else(|| Error::Failed("there is no home folder to keep encoders in: set HF_HOME".into()))
}

/// The folder of the model's files. A model that is in the cache needs no network.
pub(crate) fn snapshot(name: &str) -> Result<PathBuf> {
    let root = cache()?.join(format!("models--{}", name.replace('/', "--")));
    let is_offline = variable("HF_HUB_OFFLINE").is_some_and(|value| !["0", "false"].contains(&&*value.to_lowercase()));
    let cached = fs::read_to_string(root.join("refs/main")).ok().map(|revision| revision.trim().to_owned());
    let folder_of = |revision: &str| root.join("snapshots").join(revision);
    let absent_mark = |revision: &str, file| root.join(".no_exist").join(revision).join(file);
    if let Some(revision) = &cached {
        let has = |file| folder_of(revision).join(file).is_file();
        let is_settled = |file| is_offline || has(file) || absent_mark(revision, file).exists();
        if REQUIRED.into_iter().all(has) && OPTIONAL.into_iter().all(is_settled) {
            return Ok(folder_of(revision));
        }
    }
    let failed = |cause| {
        let remedy = "Check the name and the network, or give a folder that holds the model's files";
        Error::Failed(format!("cannot fetch the encoder {name}: {cause}. {remedy}"))
    };
    if is_offline {
        return Err(failed("it is not in the cache, and HF_HUB_OFFLINE is set".into()));
    }
    progress::note(format_args!("fetching the encoder {name}"));
    let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let hub = Hub { agent: super::agent(), base: format!("{}/{name}/resolve", endpoint.trim_end_matches('/')) };
    let revision = cached.map_or_else(|| hub.revision().map_err(failed), Ok)?;
    for file in REQUIRED.into_iter().chain(OPTIONAL) {
        let path = folder_of(&revision).join(file);
        if !path.is_file() {
            let response = hub.request(Method::GET, &revision, file).map_err(failed)?.1;
            match response.status().as_u16() {
                200 => save(response.into_body(), &path)?,
                404 if OPTIONAL.contains(&file) => atomic::write(&absent_mark(&revision, file), b"")?,
                _ => return Err(failed(format!("the hub answers {} for {file}", response.status()))),
            }
        }
    }
    atomic::write(&root.join("refs/main"), revision.as_bytes())?;
    Ok(folder_of(&revision))
}

struct Hub {
    agent: Agent,
    base: String,
}

impl Hub {
    /// The commit that `main` points to, so that all files come from the same one.
    fn revision(&self) -> Result<String, String> {
        match self.request(Method::HEAD, "main", REQUIRED[0])? {
            (_, response) if response.status() != 200 => Err(format!("the hub answers {}", response.status())),
            (Some(commit), _) if !commit.is_empty() && commit.chars().all(|c| c.is_ascii_hexdigit()) => Ok(commit),
            _ => Err("the reply names no revision, so it is not from a model hub".into()),
        }
    }

    /// The commit that the hub names on the way, and the last response.
    fn request(&self, method: Method, revision: &str, file: &str) -> Result<(Option<String>, Response<Body>), String> {
        let origin = |url: &str| {
            url.parse::<Uri>().ok().and_then(|uri| Some(format!("{}://{}", uri.scheme()?, uri.authority()?)))
        };
        let mut url = format!("{}/{revision}/{file}", self.base);
        let mut commit = None;
        for _ in 0..=MAX_REDIRECTS {
            let mut request = Request::builder().method(method.clone()).uri(&url);
            // Large files are served by other hosts, which must not see the token.
            if let Some(token) = variable("HF_TOKEN").filter(|_| origin(&url) == origin(&self.base)) {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            let request = request.body(()).map_err(|error| error.to_string())?;
            let response = self.agent.run(request).map_err(|error| error.to_string())?;
            let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
            commit = commit.or(header("x-repo-commit"));
            match header("location").filter(|_| response.status().is_redirection()) {
                Some(path) if path.starts_with('/') => url = origin(&url).unwrap_or_default() + &path,
                Some(location) => url = location,
                None => return Ok((commit, response)),
            }
        }
        Err("the hub redirects too often".into())
    }
}

fn save(body: Body, path: &Path) -> Result<()> {
    let bar = Bar::new("download", body.content_length().unwrap_or(0));
    let (mut reader, mut file) = (body.into_reader(), PendingFile::create(path)?);
    let mut buffer = vec![0; 1 << 16];
    loop {
        match reader.read(&mut buffer).map_err(|error| format!("the download broke off: {error}")).at(path)? {
            0 => return file.commit(),
            length => {
                file.write_all(&buffer[..length]).at(path)?;
                bar.advance(length as u64);
            }
        }
    }
}
