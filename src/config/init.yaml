# A pipeline for syngen-pipeline. Paths are relative to this file.
version: 1
output: out

corpus:
  paths: # Files, folders or globs. Formats are detected.
@paths
  # For tables and JSON Lines whose columns have other names:
  # columns: {id: pmid, title: title, text: [abstract]}

# What to find. Beside `path`, a table may have `columns: {id: Code, name: Term, synonyms: [Also]}`,
# MeSH `trees: [C]`, and OBO `roots: [DOID:4]`. Beside `dictionary`, `block: [lead]` rules words out.
entities:
@entities

# Each table of verdicts in this folder is applied: `review --to corrections/review.xlsx` writes one to fill in.
corrections: corrections

model:
  # `distilled` trains for up to half an hour, and then finds names that the dictionary lacks too.
  # `dictionary` needs no training, and is a good first look.
  method: distilled

annotate:
  # Changing these annotates again, without retraining.
  # threshold: 0.9 # Higher gives fewer and surer mentions from the model.
  # name_threshold: 0.3 # Higher drops more ordinary words and short symbols; see doubted.parquet.
