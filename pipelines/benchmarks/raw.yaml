# Two whole, uncurated vocabularies, with default settings. docs/accuracy.md says what SYNGEN_DATA must hold.
version: 1
output: ../../out/benchmarks/raw

corpus:
  paths: ${SYNGEN_DATA}/gold/bc5cdr/test.pubtator.gz

entities:
  chemical:
    dictionary: ${SYNGEN_DATA}/dictionaries/chemical-mesh-all.tsv.gz
  species:
    dictionary: ${SYNGEN_DATA}/dictionaries/species-ncbi.tsv.gz

train:
  corpus: # Only the text is read, never the labels.
    - ${SYNGEN_DATA}/text/unlabelled.pubtator.gz
    - ${SYNGEN_DATA}/gold/bc4chemd/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/bc5cdr/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/linnaeus/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/ncbi/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/s800/train.pubtator.gz
