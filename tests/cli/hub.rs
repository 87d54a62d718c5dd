use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::encoders::project_with;
use crate::support::{Outcome, Project};

/// Serves a project's encoder as the model `test/tiny`. As on the real hub, files come from another origin.
struct Hub {
    endpoint: String,
    /// Each request's first line, with ` token` after it if it had one.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Hub {
    fn new(project: &Project) -> Self {
        let (folder, requests) = (project.path("encoder"), Arc::default());
        let files = serve(Arc::clone(&requests), move |path, _| match std::fs::read(folder.join(&path[1..])) {
            Ok(body) => ("200 OK".into(), body),
            Err(_) => ("404 Not Found".into(), vec![]),
        });
        let was_asked = AtomicBool::new(false);
        let endpoint = serve(Arc::clone(&requests), move |path, token| {
            let status = match path.split_once("/resolve/").map(|(name, rest)| (name, rest.split_once('/').unwrap())) {
                Some((name, _)) if token == Some("stale") || name == "/test/gated" && token.is_none() => {
                    "401 Unauthorized".into()
                }
                Some(("/test/busy", _)) if !was_asked.swap(true, Ordering::Relaxed) => {
                    "503 Busy\r\nretry-after: 0".into()
                }
                Some(("/test/tiny" | "/test/gated" | "/test/busy", (revision, file))) => {
                    let commit = if ["v1", "def456"].contains(&revision) { "def456" } else { "abc123" };
                    format!("302 Found\r\nx-repo-commit: {commit}\r\nlocation: {files}/{file}")
                }
                _ => "404 Not Found".into(),
            };
            (status, vec![])
        });
        Self { endpoint, requests }
    }

    fn run(&self, project: &Project, settings: &[&str], variables: &[(&str, &str)]) -> Outcome {
        self.requests.lock().unwrap().clear();
        let mut command =
            project.command("run", &[&["--until", "train", "model.encoder=test/tiny"], settings].concat());
        command.env_clear().env("HF_ENDPOINT", &self.endpoint).env("HF_HOME", project.path("hf"));
        // A build with libtorch needs it to start.
        command.envs(std::env::vars_os().filter(|(name, _)| name == "LD_LIBRARY_PATH"));
        Outcome::of(command.envs(variables.iter().copied()))
    }

    fn count(&self, part: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|request| request.contains(part)).count()
    }
}

fn serve(
    log: Arc<Mutex<Vec<String>>>,
    answer: impl Fn(&str, Option<&str>) -> (String, Vec<u8>) + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let token = lines.iter().find_map(|line| Some(line.split_once("Bearer ")?.1));
            log.lock().unwrap().push(format!("{}{}", lines[0], if token.is_some() { " token" } else { "" }));
            let (status, body) = answer(lines[0].split(' ').nth(1).unwrap(), token);
            write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
            if lines[0].starts_with("GET") {
                stream.write_all(&body).unwrap();
            }
        }
    });
    origin
}

fn card(project: &Project) -> Value {
    serde_json::from_str(&project.read("out/model/model.json")).unwrap()
}

#[test]
fn an_encoder_is_fetched_by_name_once_and_then_needs_no_network() {
    for (layout, weights) in [("like-sapbert", "model.safetensors"), ("like-biobert", "pytorch_model.bin")] {
        let project = project_with(layout);
        let (hub, offline) = (Hub::new(&project), [("HF_HUB_OFFLINE", "1")]);
        hub.run(&project, &[], &offline).expect(1, "it is not in the cache");
        assert_eq!(hub.count(""), 0);
        hub.run(&project, &["model.encoder=test/other"], &[]).expect(1, "the hub answers 404");
        hub.run(&project, &[], &[("HF_HUB_OFFLINE", "0")]).expect(0, "fetching the encoder");
        assert!(project.path("hf/hub/models--test--tiny/snapshots/abc123").join(weights).is_file());
        hub.run(&project, &["output=a"], &[]).ok();
        assert_eq!(hub.count(""), 0);
        assert!(!hub.run(&project, &["output=b"], &offline).ok().stderr.contains("warning"));
        // As transformers leaves a cache.
        std::fs::remove_dir_all(project.path("hf/hub/models--test--tiny/.no_exist")).unwrap();
        hub.run(&project, &["output=c"], &offline).expect(0, "so its pooling is cls");
    }
}

#[test]
fn the_model_records_its_encoders_revisions_and_one_can_be_asked_for() {
    let project = project_with("like-pubmedbert");
    let (hub, distilled) =
        (Hub::new(&project), ["model.method=distilled", "train.joint.epochs=1", "train.distilled.epochs=1"]);
    let origin = |revision| json!({ "name": "test/tiny", "revision": revision });
    hub.run(&project, &distilled, &[]).ok();
    assert_eq!([&card(&project)["encoder"], &card(&project)["filter_encoder"]], [&origin("abc123"); 2]);
    let pinned = ["model.encoder.revision=v1", "train.negatives.filter.encoder=test/tiny"];
    hub.run(&project, &pinned, &[]).expect(0, "train: to do");
    assert_eq!([&card(&project)["encoder"], &card(&project)["filter_encoder"]], [&origin("def456"), &origin("abc123")]);
    hub.run(&project, &["model.encoder.revision=../x"], &[]).expect(2, "must be a commit");
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_the_host_of_its_files() {
    let project = project_with("like-sapbert");
    let hub = Hub::new(&project);
    hub.run(&project, &["model.encoder=test/gated"], &[]).expect(1, "A private or gated model needs HF_TOKEN");
    hub.run(&project, &["model.encoder=test/gated"], &[("HF_TOKEN", "invented")]).ok();
    assert_eq!((hub.count(" token"), hub.count("")), (hub.count("/resolve/"), 2 * hub.count("/resolve/")));
}

#[test]
fn another_architecture_is_refused_before_its_weights_are_fetched() {
    let project = project_with("like-sapbert");
    project.write("encoder/config.json", r#"{"model_type": "roberta"}"#);
    let hub = Hub::new(&project);
    hub.run(&project, &[], &[]).expect(1, "the architecture is roberta, but only BERT is supported");
    assert_eq!(hub.count("config.json"), hub.count(""));
}

#[test]
fn a_busy_hub_and_a_stale_token_do_not_stop_a_public_model_and_the_cache_is_where_other_tools_have_it() {
    let project = project_with("like-sapbert");
    let (hub, home) = (Hub::new(&project), project.path("home").display().to_string());
    let variables = [("HF_TOKEN", "stale"), ("HOME", &home), ("HF_HOME", "~/hf")];
    hub.run(&project, &["model.encoder=test/busy"], &variables).expect(0, "503 Service Unavailable; trying again");
    assert!(project.path("home/hf/hub/models--test--busy").is_dir());
    hub.run(&project, &["output=b"], &[("HOME", &home), ("HUGGINGFACE_HUB_CACHE", "$HOME/old")]).ok();
    assert!(project.path("home/old/models--test--tiny").is_dir());
}
