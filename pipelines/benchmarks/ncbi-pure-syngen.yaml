# SynGen on its own, with the dictionary that its authors published: no exact matches and no abbreviations.
version: 1
output: ../../out/benchmarks/ncbi-pure-syngen

corpus:
  paths: ${SYNGEN_DATA}/gold/ncbi/test.pubtator.gz

entities:
  disease:
    dictionary: ${SYNGEN_DATA}/dictionaries/paper-disease.tsv.gz

model:
  method: syngen

train:
  corpus: # Only the text is read, never the labels.
    - ${SYNGEN_DATA}/text/unlabelled.pubtator.gz
    - ${SYNGEN_DATA}/gold/ncbi/train.pubtator.gz

annotate:
  threshold: 0.7
  exact_matches: false
  abbreviations: false
