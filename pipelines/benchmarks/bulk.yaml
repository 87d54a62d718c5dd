# Three types in one pass, linked: what the speed benchmark runs. docs/accuracy.md says what SYNGEN_DATA must hold.
version: 1
output: ../../out/benchmarks/bulk

corpus:
  paths: ${SYNGEN_DATA}/pubmed

entities:
  disease:
    dictionary: ${SYNGEN_DATA}/dictionaries/disease-2017.tsv.gz
  chemical:
    dictionary: ${SYNGEN_DATA}/dictionaries/chemical.tsv.gz
  species:
    dictionary: ${SYNGEN_DATA}/dictionaries/species.tsv.gz

model:
  method: distilled

train:
  corpus: # Only the text is read, never the labels. None of it is in the files that are timed.
    - ${SYNGEN_DATA}/text/unlabelled.pubtator.gz
    - ${SYNGEN_DATA}/gold/bc4chemd/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/bc5cdr/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/linnaeus/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/ncbi/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/s800/train.pubtator.gz
