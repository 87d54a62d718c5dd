# Every key of release 2, nearly all away from their defaults. Later releases must read it, and find nothing stale.
version: 1
output: out

corpus:
  paths: [corpus/notes.csv]
  columns: { id: Nr, title: Heading, text: [Body], year: When, keep: [When] }
  baseline_end: pubmed26n0001

corrections: [verdicts.csv]

download:
  url: http://127.0.0.1:9/pubmed # Never asked: the tests remove this key, or make a dry run.
  folder: mirror
  connections: 1

entities:
  disease:
    dictionary:
      - path: umls
        preset: disease
        semantic_types: [T033]
        languages: [ENG]
        sources: [INVENTED]
        keep_suppressed: true
        ids_from: INVENTED
      - { path: mesh.xml, trees: [C], exclude_trees: [C22], ignore_trees: [C23] }
      - { path: names.dmp, ranks: [species] }
      - { path: terms.obo, roots: ["X:1"], synonym_scopes: [exact, narrow, broad, related], imported_terms: true }
      - { path: genes.tsv, taxa: [9606] }
      - path: terms.xlsx
        sheet: Terms
        columns: { id: Nr, name: Begriff, synonyms: [Auch] }
        separator: /
        id_prefix: "T:"
      - { path: list.txt, list: true, md5: "e44ddc96235b2028f8ff440691e39275" }
    block: [food]
    block_files: [block.txt]
    allow: [nurses]
    allow_files: [allow.txt]
    nested: true

model:
  method: joint
  encoder: { name: encoder, revision: null, lowercase: true, pooling: mean }
  from: gold/model
  names: model

train:
  corpus:
    paths: [corpus/notes.csv]
    columns: { id: Nr, title: Heading, text: [Body], year: When }
    baseline_end: pubmed26n0001
  documents: 50
  seed: 7
  dictionary_fraction: 0.99
  checkpoint_seconds: 30
  encoder_depth: 0.9
  negatives:
    count: 200
    boundary_share: 0.1
    filter:
      enabled: true
      encoder: { name: encoder, revision: null, lowercase: true, pooling: cls }
      quantile: 0.1
      distance: 0.001
      normalize: false
      max_names: 100
  syngen:
    steps: 4
    epochs: 2
    pairs: 4
    attested_share: 0.3
    negatives_per_name: 2
    learning_rate: 0.003
    alpha: 0.2
    beta: 0.3
    margin: 0.9
    noise: 0.1
    validation_share: 0.1
  gold: [gold.txt]
  joint: { sentences: 20, epochs: 2, batch_sentences: 2, learning_rate: 0.003, lambda: 2, swap_share: 0.1 }
  distilled: { sentences: 20, epochs: 2, batch_sentences: 2, learning_rate: 0.01, swap_share: 0.1 }

annotate:
  threshold: 0.7
  max_words: 4
  extraction: length
  exact_matches: true
  name_threshold: 0.1
  abbreviations: false
  link_threshold: 0.9
  grow_above: 0.1
  batch_pieces: 512
  cache_spans: 1000
  checkpoint_seconds: 30
  link_confidence: 0.6
  assertion:
    enabled: true
    negation_before: [sans]
    negation_after: [gone]
    uncertainty_before: [query]
    uncertainty_after: [perhaps]
    false_cues: [no wonder]
    scope_ends: [whilst]

device: { name: cpu, memory_gb: 2, precision: full }

slurm:
  shards: 2
  partition: batch
  account: lab
  train: { cpus: 4, memory: 4G, time: "01:00:00", gpus: 1, options: [--qos=long] }
  annotate: { cpus: 4, memory: 2G, time: "02:00:00", gpus: 1, options: [--qos=long] }
  compact: { cpus: 1, memory: 1G, time: "00:30:00", gpus: 0, options: [--qos=short] }
