use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use md5::{Digest, Md5};

use crate::support::{Outcome, Project, gzip, pubmed, sample};

#[derive(Default)]
struct Site {
    files: BTreeMap<String, Vec<u8>>,
    /// What goes wrong with the next requests for a path: a status, `cut` or `garble`.
    faults: BTreeMap<String, VecDeque<&'static str>>,
    /// Each request's lines, in lower case.
    requests: Vec<String>,
}

/// A server on loopback that lists its folders as NLM's does. It is also a proxy for itself.
struct Server {
    url: String,
    site: Arc<Mutex<Site>>,
}

fn md5(bytes: &[u8]) -> String {
    Md5::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Server {
    fn start() -> Self {
        let (listener, site) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Site>>::default());
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), site: site.clone() };
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| answer(stream, &site)));
        server
    }

    fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }

    fn publish(&self, path: &str, titles: &[(u32, &str)]) {
        let (path, bytes) = (format!("/{path}.xml.gz"), gzip(pubmed(titles)));
        self.site()
            .files
            .extend([(format!("{path}.md5"), format!("MD5(file)= {}\n", md5(&bytes)).into()), (path, bytes)]);
    }

    fn count(&self, text: &str) -> usize {
        self.site().requests.iter().filter(|request| request.contains(text)).count()
    }

    fn run(&self, project: &Project, arguments: &[&str]) -> Outcome {
        Outcome::of(project.command("run", &["corpus=", &format!("download={}", self.url)]).args(arguments).env_clear())
    }
}

fn answer(mut stream: TcpStream, site: &Mutex<Site>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let request = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    site.lock().unwrap().requests.push(request.clone());
    if request.starts_with("connect") {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        return answer(stream, site);
    }
    let (path, mut site) = (request.split(' ').nth(1).unwrap(), site.lock().unwrap());
    let names = site.files.keys().filter_map(|name| name.strip_prefix(path));
    let listing =
        path.ends_with('/').then(|| names.map(|name| format!("<a href=\"{name}\">{name}</a>\n")).collect::<String>());
    let (mut status, mut body) = match site.files.get(path).cloned().or(listing.map(String::into_bytes)) {
        Some(body) => ("200 OK".to_owned(), body),
        None => ("404 Not Found".to_owned(), Vec::new()),
    };
    if let Some(start) =
        request.split_once("range: bytes=").map(|(_, rest)| rest.split('-').next().unwrap().parse().unwrap())
    {
        status = format!("206 Partial Content\r\ncontent-range: bytes {start}-{}/{}", body.len() - 1, body.len());
        body = body.split_off(start);
    }
    let length = body.len();
    match site.faults.get_mut(path).and_then(VecDeque::pop_front) {
        Some("cut") => body.truncate(length / 2),
        Some("garble") => body[20] ^= 1,
        Some(code) => status = format!("{code} Busy\r\nretry-after: 0"),
        None => {}
    }
    write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n").ok();
    stream.write_all(&body).ok();
}

#[test]
fn the_mirror_backs_off_resumes_checks_and_fetches_each_file_once() {
    let (project, server) = (Project::new(), Server::start());
    server.publish("baseline/pubmed25n0001", &[(1, "gout"), (2, "gout")]);
    server.site().faults.insert("/baseline/pubmed25n0001.xml.gz".into(), ["503", "429", "cut"].into());
    server.run(&project, &[]).ok();
    assert_eq!(
        (server.count("range: bytes="), server.count("user-agent: syngen-pipeline/")),
        (1, server.count("get "))
    );
    server.publish("updatefiles/pubmed25n0002", &[(2, "asthma")]);
    server.site().faults.insert("/updatefiles/pubmed25n0002.xml.gz".into(), ["garble", "garble"].into());
    server.run(&project, &[]).expect(1, "its MD5 is");
    assert_eq!(project.mentions(&["mention"]), ["gout", "gout"]);
    server.run(&project, &[]).ok();
    let expected = ["baseline/pubmed25n0001.xml.gz|gout", "updatefiles/pubmed25n0002.xml.gz|asthma"];
    assert_eq!(project.mentions(&["source", "mention"]), expected);
    assert_eq!(server.count("pubmed25n0001.xml.gz "), 4);
}

#[test]
fn a_new_year_replaces_the_old_once_all_of_it_has_come() {
    let (project, server) = (Project::new(), Server::start());
    server.publish("baseline/pubmed25n0001", &[(1, "old"), (2, "old"), (3, "old")]);
    server.run(&project, &[]).ok();
    server.site().files.clear();
    server.publish("baseline/pubmed26n0001", &[(1, "new")]);
    server.publish("baseline/pubmed26n0002", &[(2, "new")]);
    server.site().faults.insert("/baseline/pubmed26n0002.xml.gz".into(), ["404"].into());
    server.run(&project, &[]).expect(1, "the server answers 404");
    assert_eq!(project.rows("out/documents", &["doc_id", "text"]), ["2|old", "3|old", "1|new"]);
    server.run(&project, &[]).ok();
    assert_eq!(project.rows("out/documents", &["doc_id", "text"]), ["1|new", "2|new"]);
}

#[test]
fn a_dictionary_stays_pinned_until_a_refresh_and_comes_through_the_proxy() {
    let (project, server, origin) = (Project::new(), Server::start(), Server::start());
    project.write("corpus/a.xml", pubmed(&[(1, "gout and mumps")]));
    let source = format!("entities.disease.dictionary={}/terms.tsv", origin.url);
    let run = |more: &[&str]| {
        Outcome::of(project.command("run", &[&[&*source], more].concat()).env_clear().env("http_proxy", &server.url))
    };
    assert!(run(&["--dry-run"]).ok().stdout.contains("download: to do"));
    for (name, more, found) in [("gout", &[][..], "gout"), ("mumps", &[], "gout"), ("mumps", &["--refresh"], "mumps")] {
        server.site().files.insert("/terms.tsv".into(), format!("id\tname\nD:1\t{name}\n").into());
        run(more).ok();
        assert_eq!(project.mentions(&["mention"]), [found]);
    }
    assert_eq!((server.count("connect 127.0.0.1"), origin.count("")), (2, 0));
    run(&[&format!("entities.disease.dictionary.md5={}", md5(b"other"))]).expect(1, "its MD5 is");
}

#[test]
fn the_umls_pipeline_runs_with_tiny_encoders_in_place_of_the_papers() {
    let (project, server) = (Project::with_encoder(), Server::start());
    let pipelines = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("pipelines");
    project.write("pipeline.yaml", std::fs::read(pipelines.join("pubmed_umls.yaml")).unwrap());
    server.publish("baseline/pubmed25n0001", &[(1, "Young nurses gave aspirin to old patients with asthma")]);
    // A distance means nothing with another encoder.
    let filter = "train.negatives.filter";
    let (url, encoder, distance) = (
        format!("download.url={}", server.url),
        format!("{filter}.encoder=encoder"),
        format!("{filter}.distance=0.01"),
    );
    let mut command = project.command("run", &[&url, "output=out", "model.encoder=encoder", &encoder, &distance]);
    Outcome::of(command.env_clear().env("UMLS_DIR", pipelines.join("sample/umls"))).expect(0, "syngen: 3 steps");
    let mentions = project.mentions(&["mention", "entity_type"]);
    assert!(["aspirin|chemical", "asthma|disease"].iter().all(|mention| mentions.contains(&mention.to_string())));
}

#[test]
fn the_mesh_pipeline_survives_new_year_and_a_page_in_place_of_a_file() {
    let (project, server) = (Project::new(), Server::start());
    let pipeline = include_str!("../../pipelines/pubmed_mesh.yaml");
    project
        .write("pipeline.yaml", pipeline.replace("https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES", &server.url));
    let run = |more: &[&str]| {
        server.run(&project, &[&["--set", "output=out", "--set", "model.method=dictionary"], more].concat())
    };
    let publish = |year: i16, change: &dyn Fn(String) -> String| {
        for name in ["desc", "supp"] {
            let content = gzip(change(sample(&format!("dictionaries/{name}.xml"))));
            server.site().files.insert(format!("/xmlmesh/{name}{year}.gz"), content);
        }
    };
    let (year, page) =
        (jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).year(), |_| "<html>Moved</html>".to_owned());
    server.publish("baseline/pubmed25n0001", &[(1, "Gout, podagra and Bacillus inventus")]);
    publish(year, &page);
    run(&[]).expect(1, "this is a web page");
    publish(year - 1, &|file| file);
    run(&[]).ok();
    let before = project.mentions(&["mention"]);
    assert_eq!(before, ["Gout", "Bacillus inventus"]);

    publish(year - 1, &|_| "Not found".into());
    run(&["--refresh"]).expect(1, "another format");
    publish(year - 1, &|file| file[..file.len() - 30].into());
    run(&["--refresh"]).expect(1, "cannot fetch");
    run(&[]).ok();
    assert_eq!(project.mentions(&["mention"]), before);

    publish(year + 1, &|file| file.replace("Gout", "Podagra"));
    run(&["--refresh"]).ok();
    assert_eq!(project.mentions(&["mention"]), ["podagra", "Bacillus inventus"]);
}
