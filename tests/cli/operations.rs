use std::fs;

use crate::support::{Outcome, Project, gzip, pubmed};

fn nine_files() -> Project {
    let project = Project::new();
    for number in 1..=9 {
        project.write(&format!("corpus/pubmed25n{number:04}.xml"), pubmed(&[(number, "gout"), (number + 1, "asthma")]));
    }
    project
}

#[test]
fn three_concurrent_shards_give_the_rows_of_one_run() {
    let project = nine_files();
    project.run(&["--shard", "1/3"]).expect(1, "--shard needs a finished model");
    project.run(&["output=single"]).ok();
    project.run(&["--until", "train"]).ok();
    let children =
        ["1/3", "2/3", "3/3"].map(|part| project.command("run", &["--quiet", "--shard", part]).spawn().unwrap());
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(project.mentions(&["doc_id"]).len(), 18, "shards never compact");
    project.call("verify", &[]).expect(1, "not whole");
    project.run(&["--shard", "0/3"]).expect(0, "annotate: up to date");
    project.call("compact", &[]).ok();
    let columns = ["source", "doc_id", "mention"];
    assert_eq!(project.mentions(&columns), project.rows("single/mentions", &columns));
}

#[test]
fn shards_share_the_lock_and_readers_need_none() {
    let project = nine_files();
    project.run(&[]).ok();
    project.run(&["--shard", "1/2"]).ok();
    let [folder, part] = ["out/.lock", "out/work/locks/1-of-2"].map(|name| fs::File::open(project.path(name)).unwrap());
    folder.lock_shared().and(part.lock()).unwrap();
    project.run(&["--shard", "2/2"]).ok();
    for arguments in [&["--shard", "1/2"][..], &["--shard", "1/3"], &[]] {
        project.run(arguments).expect(75, "lock");
    }
    project.call("compact", &[]).expect(75, "lock");
    folder.lock().unwrap();
    project.call("status", &[]).ok();
    project.call("verify", &[]).ok();
}

#[test]
fn status_shows_a_half_migrated_folder() {
    let project = nine_files();
    assert_eq!(project.call("status", &["--json"]).json()["pending"], 9);
    project.run(&[]).ok();
    project.append("terms.tsv", "D:4\tMumps\n");
    project.run(&["--until", "train"]).ok();
    project.run(&["--shard", "1/2"]).ok();
    let status = project.call("status", &["--json"]).json();
    assert_eq!(status["half_migrated"], true);
    assert_eq!(status["done"].as_u64().unwrap() + status["stale"].as_u64().unwrap(), 9);
    assert!(status["seconds_left"].as_f64().unwrap() > 0.0);
    assert!(project.call("status", &[]).ok().stdout.contains("half migrated"));
}

#[test]
fn verify_names_each_kind_of_damage() {
    let whole = nine_files();
    whole.run(&[]).ok();
    assert_eq!(whole.call("verify", &["--json"]).json()["documents"], 10);
    let check = |damage: &dyn Fn(&Project) -> std::io::Result<()>, problem: &str| {
        let project = whole.copy();
        damage(&project).unwrap();
        let printed = project.call("verify", &[]).expect(1, "not whole").stdout;
        assert!(printed.contains(problem), "{printed}");
    };
    let mentions = |project: &Project| project.files("out/mentions");
    check(&|p| fs::write(&mentions(p)[0], ""), "no whole Parquet file");
    check(&|p| fs::copy(&mentions(p)[1], &mentions(p)[0]).map(drop), "differ from the manifest's");
    check(&|p| fs::copy(&mentions(p)[0], p.path("out/mentions/copy.parquet")).map(drop), "no manifest entry");
    check(&|p| crate::support::shift_offsets(&mentions(p)[0]), "\"gout\" is not the text from 1 to 4");
}

#[test]
fn the_prometheus_file_tells_success_from_failure() {
    let project = nine_files();
    project.run(&["--prometheus", "run.prom"]).ok();
    let value = |name: &str| {
        let text = project.read("run.prom");
        text.lines()
            .find(|line| !line.starts_with('#') && line.contains(name))
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!([value("run_success"), value("change=\"added\"")], ["1", "10"]);
    project.write("corpus/bad.xml", "<html>");
    project.run(&["--prometheus", "run.prom"]).expect(1, "bad.xml");
    project.call("compact", &["--prometheus", "run.prom"]).expect(1, "bad.xml");
    assert_eq!([value("run_success"), value("state=\"failed\"")], ["0", "1"]);
}

#[test]
fn a_decompression_bomb_is_refused() {
    let project = Project::new();
    let record = crate::support::record(1, 1, "a")
        .replace("<Article>", &format!("<Note>{}</Note><Article>", "0".repeat(1 << 20)));
    let member = zstd::encode_all(record.as_bytes(), 1).unwrap();
    project.write(
        "corpus/bomb.xml.zst",
        [zstd::encode_all(&b"<PubmedArticleSet>"[..], 1).unwrap(), member.repeat(2000)].concat(),
    );
    project.write("corpus/fine.xml.gz", gzip(pubmed(&[(1, "gout")])));
    project.run(&[]).expect(1, "limit of 200 times its size");
    assert_eq!(project.mentions(&["mention"]), ["gout"]);
}

/// The real Slurm is in `.ci/slurm`. This `sbatch` runs each job at once.
#[cfg(unix)]
#[test]
fn slurm_jobs_are_chained_and_their_arguments_stay_text() {
    use std::os::unix::fs::PermissionsExt;
    let project = nine_files();
    let sbatch = "#!/bin/sh\necho \"$@\" >>calls\njob=$(cat)\n\
                  for task in 1 2; do SLURM_ARRAY_TASK_ID=$task sh -c \"$job\" >/dev/null || exit; done\nwc -l <calls\n";
    project.write("bin/sbatch", sbatch);
    fs::set_permissions(project.path("bin/sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let arguments =
        ["--executor", "slurm", "output=it's $(touch x)", "slurm={shards: 2, annotate: {cpus: 8, time: 1:00:00}}"];
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    Outcome::of(project.command("run", &arguments).env("PATH", path)).ok();
    let calls = project.read("calls");
    let calls: Vec<_> = calls.lines().collect();
    assert!(
        ["--array=1-2", "afterok:1", "--cpus-per-task=8", "--time=1:00:00"].iter().all(|flag| calls[1].contains(flag))
    );
    assert!(calls[2].contains("afterany:2") && !project.path("x").exists());
    assert_eq!(project.rows("it's $(touch x)/documents", &["doc_id"]).len(), 10);
}

#[cfg(unix)]
#[test]
fn a_night_on_which_a_slurm_job_is_lost_is_reported_as_failed() {
    use std::os::unix::fs::PermissionsExt;
    let project = nine_files();
    let sbatch = "#!/bin/sh\njob=$(cat)\ncase \"$*\" in *syngen-$LOST*) ;; *)\n\
                  for task in 1 2; do SLURM_ARRAY_TASK_ID=$task sh -c \"$job\" >/dev/null; done;; esac\necho 1\n";
    project.write("bin/sbatch", sbatch);
    fs::set_permissions(project.path("bin/sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", project.path("bin").display());
    for (lost, success) in [("annotate", " 0"), ("none", " 1"), ("train", " 0")] {
        fs::remove_dir_all(project.path("out/runs")).ok();
        let mut command = project.command("run", &["--executor", "slurm", "--prometheus", "gauges", "slurm.shards=2"]);
        Outcome::of(command.env("PATH", &path).env("LOST", lost)).ok();
        let gauges = project.read("gauges");
        assert!(gauges.lines().any(|line| line.starts_with("syngen_run_success") && line.ends_with(success)), "{lost}");
    }
}

#[test]
fn a_log_has_times_and_verbose_names_each_file() {
    let project = nine_files();
    project.write("corpus/bad.xml", "<html>");
    let log = project.run(&["--verbose"]).expect(1, "bad.xml (new)").expect(1, "annotate: took").stderr;
    for line in log.lines() {
        let is_problem = line.starts_with("error: ") || line.starts_with("warning: ");
        let time = if is_problem { line.rsplit('[').next().unwrap().trim_end_matches(']') } else { &line[..20] };
        assert!(time.parse::<jiff::Timestamp>().is_ok(), "{line}");
    }
    assert!(!project.run(&[]).expect(1, "bad.xml").stderr.contains("(new)"));
}

#[test]
fn status_says_that_a_training_is_under_way_only_while_it_is() {
    use std::io::BufRead;
    let project = Project::with_encoder();
    let mut command = project.command("run", &["train.syngen.steps=10000000"]);
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut log = std::io::BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("negatives: kept")));
    let during = project.call("status", &[]).stdout;
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(during.starts_with("training is under way, since 2"), "{during}");
    assert!(project.call("status", &["--json"]).json()["training_since"].is_null());
}
