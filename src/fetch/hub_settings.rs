//! The environment variables that `huggingface_hub` reads, so that both share a cache and a login.

use std::path::PathBuf;
use std::{env, fs};

/// The first of these that is set and not empty.
fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

fn is_on(names: &[&str]) -> bool {
    variable(names).is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()))
}

/// Cron and systemd do not expand `~` and `$HOME` as a shell does.
fn path(names: &[&str]) -> Option<PathBuf> {
    let (written, home) = (variable(names)?, || env::home_dir()?.into_os_string().into_string().ok());
    let expanded = shellexpand::full_with_context_no_errors(&written, home, |name| env::var(name).ok());
    Some(PathBuf::from(&*expanded))
}

fn home() -> Option<PathBuf> {
    let caches = || path(&["XDG_CACHE_HOME"]).or_else(|| Some(env::home_dir()?.join(".cache")));
    path(&["HF_HOME"]).or_else(|| Some(caches()?.join("huggingface")))
}

pub(super) fn cache() -> Option<PathBuf> {
    path(&["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"]).or_else(|| Some(home()?.join("hub")))
}

/// The one in the environment, or the one that `hf auth login` has stored.
pub(super) fn token() -> Option<String> {
    let stored = || fs::read_to_string(path(&["HF_TOKEN_PATH"]).or_else(|| Some(home()?.join("token")))?).ok();
    let token = variable(&["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]).or_else(stored)?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty() && !is_on(&["HF_HUB_DISABLE_IMPLICIT_TOKEN"]))
}

/// `None` if the hub is not to be asked.
pub(super) fn endpoint() -> Option<String> {
    let endpoint = variable(&["HF_ENDPOINT"]).unwrap_or("https://huggingface.co".into());
    (!is_on(&["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])).then(|| endpoint.trim_end_matches('/').to_owned())
}
