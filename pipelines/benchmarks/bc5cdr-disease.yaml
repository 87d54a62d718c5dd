# The diseases of BC5CDR, without labels. docs/accuracy.md says what SYNGEN_DATA must hold.
version: 1
output: ../../out/benchmarks/bc5cdr-disease

corpus:
  paths: ${SYNGEN_DATA}/gold/bc5cdr/test.pubtator.gz

entities:
  disease:
    dictionary: ${SYNGEN_DATA}/dictionaries/disease-2017.tsv.gz

model:
  method: joint

train:
  corpus: # Only the text is read, never the labels.
    - ${SYNGEN_DATA}/text/unlabelled.pubtator.gz
    - ${SYNGEN_DATA}/gold/bc4chemd/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/bc5cdr/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/linnaeus/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/ncbi/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/s800/train.pubtator.gz

annotate: # Tuned as docs/accuracy.md says. `--set annotate=` gives the defaults.
  threshold: 0.8
