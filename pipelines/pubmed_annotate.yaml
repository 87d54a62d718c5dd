# Finds diseases, chemicals and species in PubMed XML. As it stands, it runs on an invented sample.
# For real data, change `corpus.paths` and the dictionaries' `path`. Paths are relative to this file.
# All settings: docs/pipeline.md
version: 1
output: ../out/pubmed

corpus:
  paths: [sample/pubmed]

entities:
  disease:
    dictionary:
      - path: sample/umls
        preset: disease
  chemical:
    dictionary:
      - path: sample/umls
        preset: chemical
  species:
    dictionary:
      - path: sample/umls
        preset: species

model:
  method: syngen
  encoder: sentence-transformers/all-MiniLM-L6-v2

annotate:
  # A name that the dictionary lacks is often a concept that it lacks. Link only close spellings.
  link_threshold: 0.75
