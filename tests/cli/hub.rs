use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::support::{Outcome, Project};

/// Serves `folder` as the model `test/tiny`, behind a redirect as the real hub does.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = lines[0].split(' ').nth(1).unwrap();
            let file = path.strip_prefix("/files/").and_then(|name| std::fs::read(folder.join(name)).ok());
            let (status, body) = match (path.strip_prefix("/test/tiny/resolve/"), file) {
                (Some(rest), _) => (
                    format!(
                        "302 Found\r\nx-repo-commit: abc123\r\nlocation: /files/{}",
                        rest.split_once('/').unwrap().1
                    ),
                    vec![],
                ),
                (None, Some(body)) => ("200 OK".into(), body),
                (None, None) => ("404 Not Found".into(), vec![]),
            };
            write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
            if lines[0].starts_with("GET") {
                stream.write_all(&body).unwrap();
            }
        }
    });
    endpoint
}

#[test]
fn an_encoder_is_fetched_by_name_once_and_then_needs_no_network() {
    let project = Project::with_encoder();
    let endpoint = serve(project.path("encoder"));
    let run = |name: &str, output: &str, offline: &str| {
        let mut command = project
            .command("run", &["--until", "negatives", &format!("model.encoder={name}"), &format!("output={output}")]);
        command
            .env_clear()
            .env("HF_ENDPOINT", &endpoint)
            .env("HF_HOME", project.path("hf"))
            .env("HF_HUB_OFFLINE", offline);
        Outcome::of(&mut command)
    };
    run("test/tiny", "a", "1").expect(1, "it is not in the cache");
    run("test/other", "a", "0").expect(1, "the hub answers 404");
    run("test/tiny", "a", "0").expect(0, "fetching the encoder");
    assert!(project.path("hf/hub/models--test--tiny/snapshots/abc123/model.safetensors").is_file());
    assert!(!run("test/tiny", "b", "0").ok().stderr.contains("fetching"));
}
