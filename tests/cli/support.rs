//! A scratch project, and readers for what a run leaves in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use safetensors::tensor::{Dtype, TensorView};
use serde_json::{Value, json};

pub struct Project {
    folder: tempfile::TempDir,
}

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn expect(self, status: i32, message: &str) -> Self {
        assert!(self.status == status && self.stderr.contains(message), "status {}:\n{}", self.status, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.expect(0, "")
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }
}

impl Project {
    /// The `dictionary` method over `corpus/`, with three diseases in `terms.tsv`.
    pub fn new() -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap() };
        project.write("terms.tsv", "id\tname\nD:1\tAsthma\nD:2\tHeart Failure\nD:2\tcardiac failure\nD:3\tGout\n");
        project.write(
            "pipeline.yaml",
            "version: 1\noutput: out\ncorpus:\n  paths: corpus\nentities:\n  disease:\n    dictionary: terms.tsv\n\
             model:\n  method: dictionary\n",
        );
        project
    }

    /// The `syngen` method with a tiny random encoder. All names end in `-itis`, and the text has one that the dictionary lacks.
    pub fn with_encoder() -> Self {
        let project = Self::new();
        let stems =
            ["arthr", "bronch", "col", "derm", "gastr", "hepat", "mening", "nephr", "neur", "ot", "rhin", "sinus"];
        let rows = stems.iter().enumerate().map(|(index, stem)| format!("D:{}\t{stem}itis\n", index / 2));
        project.write("terms.tsv", format!("id\tname\n{}", rows.collect::<String>()));
        let text = "Doctors saw many old patients with colitis in one small town. Young nurses gave clean water and warm \
                    food. Good records show fewer visits after hepatitis. Local schools kept open during early spring.";
        project.write("train.xml", pubmed(&[(1, text)]));
        project.write("corpus/a.xml", pubmed(&[(1, "Old patients with colitis"), (2, "Young nurses with pancreitis")]));
        let words =
            text.split([' ', '.']).filter(|word| !word.is_empty() && !word.ends_with("itis")).map(str::to_lowercase);
        let pieces = words.chain(stems.into_iter().chain(["##itis", "."]).map(Into::into));
        write_encoder(&project.path("encoder"), pieces.chain(["pancre".into()]).collect());
        project.append(
            "pipeline.yaml",
            "  encoder: encoder\ntrain:\n  corpus: train.xml\n  syngen: {steps: 60, pairs: 4, learning_rate: 0.003}\n",
        );
        project.write("pipeline.yaml", project.read("pipeline.yaml").replace("method: dictionary", "method: syngen"));
        project
    }

    /// One of the projects that `tests/releases/freeze.py` made with an earlier release.
    pub fn frozen(format: u32, name: &str) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap() };
        let file = fs::File::open(format!("{}/tests/releases/{format}/{name}.tar.gz", env!("CARGO_MANIFEST_DIR")));
        tar::Archive::new(flate2::read::GzDecoder::new(file.unwrap())).unpack(project.path("")).unwrap();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn append(&self, name: &str, more: &str) {
        self.write(name, self.read(name) + more);
    }

    /// Each argument with a `=` becomes a `--set`.
    pub fn command(&self, name: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_syngen-pipeline"));
        command.current_dir(self.folder.path()).env("LANG", "C").args([name, "pipeline.yaml"]);
        for argument in arguments {
            command.args(argument.contains('=').then_some("--set")).arg(argument);
        }
        command
    }

    pub fn call(&self, name: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(name, arguments))
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.call("run", arguments)
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut json = self.json(name);
        edit(&mut json);
        self.write(name, json.to_string());
    }

    pub fn report(&self) -> Value {
        self.json("out/runs/latest.json")
    }

    /// The hash of each file at or below these paths.
    pub fn snapshot(&self, names: &[&str]) -> BTreeMap<String, blake3::Hash> {
        let files = names.iter().flat_map(|name| self.all_files(name));
        files.map(|name| (name.clone(), blake3::hash(&fs::read(self.path(&name)).unwrap()))).collect()
    }

    /// Changes a file's bytes, and leaves its size and time as they were.
    pub fn damage(&self, name: &str, change: impl FnOnce(&mut [u8])) {
        let (mut bytes, time) = (fs::read(self.path(name)).unwrap(), self.path(name).metadata().unwrap().modified());
        change(&mut bytes);
        self.write(name, bytes);
        fs::File::open(self.path(name)).unwrap().set_modified(time.unwrap()).unwrap();
    }

    /// The stages that had work in the last run, in alphabetical order.
    pub fn stages(&self) -> Vec<String> {
        self.report()["stage_seconds"].as_object().unwrap().keys().cloned().collect()
    }

    /// The files in a folder, or the file itself.
    pub fn files(&self, name: &str) -> Vec<PathBuf> {
        let Ok(entries) = fs::read_dir(self.path(name)) else { return vec![self.path(name)] };
        entries.map(|entry| entry.unwrap().path()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// All files below a folder, by their paths in the project.
    pub fn all_files(&self, name: &str) -> Vec<String> {
        let below = |path: PathBuf| {
            let name = path.strip_prefix(self.folder.path()).unwrap().to_str().unwrap();
            if path.is_dir() { self.all_files(name) } else { vec![name.to_owned()] }
        };
        self.files(name).into_iter().flat_map(below).collect()
    }

    pub fn copy(&self) -> Self {
        let copy = Self { folder: tempfile::tempdir().unwrap() };
        self.all_files("").iter().for_each(|name| copy.write(name, fs::read(self.path(name)).unwrap()));
        copy
    }

    /// Each row of a table as the values of some columns, joined by bars.
    pub fn rows(&self, table: &str, columns: &[&str]) -> Vec<String> {
        let rows =
            self.files(table).into_iter().flat_map(|file| SerializedFileReader::try_from(file.as_path()).unwrap());
        rows.map(|row| {
            let row = row.unwrap();
            let cell = |column: &&str| match row.get_column_iter().find(|(name, _)| name == column).unwrap().1 {
                Field::Str(text) => text.clone(),
                other => other.to_string(),
            };
            columns.iter().map(cell).collect::<Vec<_>>().join("|")
        })
        .collect()
    }

    pub fn mentions(&self, columns: &[&str]) -> Vec<String> {
        self.rows("out/mentions", columns)
    }
}

pub fn record(pmid: u32, version: u32, title: &str) -> String {
    format!(
        "<PubmedArticle><MedlineCitation><PMID Version=\"{version}\">{pmid}</PMID><Article><ArticleTitle>{title}\
         </ArticleTitle></Article></MedlineCitation></PubmedArticle>\n"
    )
}

pub fn pubmed(titles: &[(u32, &str)]) -> String {
    let records: String = titles.iter().map(|&(pmid, title)| record(pmid, 1, title)).collect();
    format!("<PubmedArticleSet>\n{records}</PubmedArticleSet>\n")
}

pub fn update(records: &[(u32, u32, String)], deletions: &[(u32, u32)]) -> String {
    let records: String = records.iter().map(|(pmid, version, title)| record(*pmid, *version, title)).collect();
    let deletions: String =
        deletions.iter().map(|(pmid, version)| format!("<PMID Version=\"{version}\">{pmid}</PMID>")).collect();
    format!("<PubmedArticleSet>\n{records}<DeleteCitation>{deletions}</DeleteCitation></PubmedArticleSet>\n")
}

/// How often a random test is repeated: `SYNGEN_REPEATS`, or else a number that keeps it quick.
pub fn repeats(quick: u64) -> u64 {
    std::env::var("SYNGEN_REPEATS").map_or(quick, |count| count.parse().unwrap())
}

/// Adds 1 to each `start_char` of a shard, and keeps its metadata.
pub fn shift_offsets(path: &Path) -> std::io::Result<()> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(path)?)?;
    let metadata = reader.metadata().file_metadata().key_value_metadata().unwrap().clone();
    let batch = reader.build()?.next().unwrap().unwrap();
    let mut columns = batch.columns().to_vec();
    columns[3] = Arc::new(columns[3].as_primitive::<Int32Type>().unary::<_, Int32Type>(|start| start + 1));
    let mut writer = ArrowWriter::try_new(fs::File::create(path)?, batch.schema(), None)?;
    metadata
        .into_iter()
        .filter(|pair| pair.key.starts_with("syngen"))
        .for_each(|pair| writer.append_key_value_metadata(pair));
    writer.write(&RecordBatch::try_new(batch.schema(), columns).unwrap())?;
    Ok(writer.close().map(drop)?)
}

pub fn sample(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)).unwrap()
}

/// One text as editors and spreadsheets save it.
pub fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = text.replace('\n', "\r\n");
    vec![
        ("UTF-8", text.into()),
        ("a byte order mark and CRLF", format!("\u{feff}{windows}").into()),
        ("UTF-16", format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16 without a mark", text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&windows).0.into()),
    ]
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A BERT of one layer with random weights, in Hugging Face's layout.
fn write_encoder(folder: &Path, pieces: BTreeSet<String>) {
    const WIDTH: usize = 32;
    let vocabulary: Vec<_> = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"].map(String::from).into_iter().chain(pieces).collect();
    let mut shapes = Vec::new();
    for (table, rows) in [("word", vocabulary.len()), ("position", 128), ("token_type", 2)] {
        shapes.push((format!("embeddings.{table}_embeddings.weight"), vec![rows, WIDTH]));
    }
    let layer = |part| format!("encoder.layer.0.{part}");
    let dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"];
    for name in dense.into_iter().chain(["intermediate.dense", "output.dense"]).map(layer) {
        shapes.extend([(format!("{name}.weight"), vec![WIDTH, WIDTH]), (format!("{name}.bias"), vec![WIDTH])]);
    }
    for name in ["embeddings.LayerNorm".into(), layer("attention.output.LayerNorm"), layer("output.LayerNorm")] {
        shapes.extend(["weight", "bias"].map(|part| (format!("{name}.{part}"), vec![WIDTH])));
    }
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut bytes_of = |(name, shape): &(String, Vec<usize>)| -> Vec<u8> {
        let mean = if name.ends_with("LayerNorm.weight") { 1f32 } else { 0.0 };
        (0..shape.iter().product()).flat_map(|_| (mean + rng.random_range(-0.1..0.1f32)).to_le_bytes()).collect()
    };
    let data: Vec<_> = shapes.iter().map(&mut bytes_of).collect();
    let views = shapes
        .iter()
        .zip(&data)
        .map(|((name, shape), data)| (name, TensorView::new(Dtype::F32, shape.clone(), data).unwrap()));
    let config = json!({
        "model_type": "bert", "vocab_size": vocabulary.len(), "hidden_size": WIDTH, "intermediate_size": WIDTH,
        "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 128,
    });
    fs::create_dir_all(folder.join("1_Pooling")).unwrap();
    fs::write(folder.join("1_Pooling/config.json"), r#"{"pooling_mode_mean_tokens": true}"#).unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("vocab.txt"), vocabulary.join("\n")).unwrap();
    fs::write(folder.join("model.safetensors"), safetensors::serialize(views, None).unwrap()).unwrap();
}
