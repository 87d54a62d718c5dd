//! Fetches one URL: with backoff, resuming a broken transfer, and checking the result.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use md5::{Digest, Md5};
use ureq::http::Response;
use ureq::{Agent, Body};

use super::backoff::{Failure, check_status, passing, with_backoff};
use super::client::shown;
use crate::error::{AtPath, Error, Result};
use crate::stop;
use crate::store::atomic;

/// A transfer that takes longer is resumed on a new connection, so a stalled one cannot hang a run.
const LONGEST_TRANSFER: Duration = Duration::from_secs(900);
const MAX_REDIRECTS: u32 = 5;
/// The most bytes that are accepted for a folder's listing or a checksum file.
const TEXT_LIMIT: u64 = 16 << 20;

pub(super) fn failed(url: &str, cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("cannot fetch {}: {cause}", shown(url)))
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn get(agent: &Agent, url: &str, headers: &[(&str, String)]) -> Result<Response<Body>, Failure> {
    let request =
        agent.get(url).config().max_redirects(MAX_REDIRECTS).timeout_recv_body(Some(LONGEST_TRANSFER)).build();
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
    let response = request.call().map_err(|error| match error {
        ureq::Error::BadUri(_) | ureq::Error::Http(_) | ureq::Error::TooManyRedirects => failed(url, error).into(),
        error => passing(error),
    })?;
    check_status(&response)?;
    match response.status().as_u16() {
        200 | 206 | 416 => Ok(response),
        _ => Err(failed(url, format_args!("the server answers {}", response.status())).into()),
    }
}

pub(super) fn text(agent: &Agent, url: &str) -> Result<String> {
    with_backoff(url, || match get(agent, url, &[])?.body_mut().with_config().limit(TEXT_LIMIT).read_to_vec() {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(ureq::Error::BodyExceedsLimit(_)) => {
            Err(failed(url, format_args!("the reply is longer than the limit of {} MiB", TEXT_LIMIT >> 20)).into())
        }
        Err(error) => Err(passing(error)),
    })
}

pub(super) fn md5_of(path: &Path) -> Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path).at(path)?, Md5::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut buffer).at(path)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Downloads a URL to `path`. The file gets that name only once it is complete, and matches `md5` if that is given.
pub(super) fn file(agent: &Agent, url: &str, path: &Path, md5: Option<&str>) -> Result<()> {
    let folder = path.parent().expect("the path names a file");
    fs::create_dir_all(folder).at(folder)?;
    let hidden = |suffix| folder.join(format!(".{}.{suffix}", path.file_name().unwrap_or_default().display()));
    let (part, tag) = (hidden("part"), hidden("tag"));
    let size = || part.metadata().map_or(0, |metadata| metadata.len());
    let (mut furthest, mut was_wrong) = (size(), false);
    with_backoff(url, || {
        let result = resume(agent, url, &part, &tag, md5.is_some());
        if matches!(result, Err(Failure::Passing(..))) && size() > furthest {
            furthest = size();
            return Err(Failure::Partial);
        }
        result?;
        match md5.map(|wanted| md5_of(&part).map(|found| (wanted, found))).transpose()? {
            Some((wanted, found)) if !found.eq_ignore_ascii_case(wanted) => {
                atomic::remove(&part)?;
                let cause = format!("its MD5 is {found}, but should be {wanted}");
                Err(if std::mem::replace(&mut was_wrong, true) { failed(url, cause).into() } else { passing(cause) })
            }
            _ => Ok(()),
        }
    })?;
    atomic::rename(&part, path)?;
    atomic::remove(&tag)
}

/// Downloads the rest of the partial file `part`.
///
/// The remote file may have changed since `part` was begun. So the bytes in it are kept only if a checksum will be
/// checked afterwards, or if the server confirms the ETag or date that the file `tag` holds.
fn resume(agent: &Agent, url: &str, part: &Path, tag: &Path, is_checked: bool) -> Result<(), Failure> {
    let version = fs::read_to_string(tag).ok().filter(|version| !version.is_empty());
    let mut file = File::options().create(true).append(true).open(part).at(part)?;
    let start = if is_checked || version.is_some() { file.metadata().at(part)?.len() } else { 0 };
    let mut headers = Vec::new();
    if start > 0 {
        headers.push(("Range", format!("bytes={start}-")));
        headers.extend(version.map(|version| ("If-Range", version)));
    }
    let response = get(agent, url, &headers)?;
    let is_rest = header(&response, "content-range").is_some_and(|range| range.starts_with(&format!("bytes {start}-")));
    if !(response.status() == 206 && is_rest) {
        file.set_len(0).at(part)?;
        if response.status() != 200 {
            return Err(passing("the server cannot resume the transfer"));
        }
        let version = header(&response, "etag").filter(|tag| !tag.starts_with("W/"));
        fs::write(tag, version.or(header(&response, "last-modified")).unwrap_or_default()).at(tag)?;
    }
    let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 16]);
    while let length @ 1.. = body.read(&mut buffer).map_err(passing)? {
        stop::check()?;
        file.write_all(&buffer[..length]).at(part)?;
    }
    Ok(file.sync_all().at(part)?)
}
