# The joint model, trained on the corpus's own labels. docs/accuracy.md says what SYNGEN_DATA must hold.
version: 1
output: ../../out/benchmarks/bc5cdr-disease-supervised

corpus:
  paths: ${SYNGEN_DATA}/gold/bc5cdr/test.pubtator.gz

entities:
  disease:
    dictionary: ${SYNGEN_DATA}/dictionaries/disease-2017.tsv.gz

model:
  method: joint

train:
  gold: ${SYNGEN_DATA}/gold/bc5cdr/train.pubtator.gz
  joint:
    epochs: 3
    swap_share: 0.15

annotate: # Tuned on dev.
  max_words: 10
  threshold: 0.95
