# Five wider vocabularies, with default settings. docs/accuracy.md says what SYNGEN_DATA must hold.
version: 1
output: ../../out/benchmarks/wide

corpus:
  paths: ${SYNGEN_DATA}/gold/gnormplus/test.pubtator.gz

entities:
  gene:
    dictionary: ${SYNGEN_DATA}/dictionaries/gene-human.tsv.gz
  phenotype:
    dictionary: ${SYNGEN_DATA}/dictionaries/phenotype.tsv.gz
    nested: true
  cellline:
    dictionary: ${SYNGEN_DATA}/dictionaries/cell-line.tsv.gz
  anatomy:
    dictionary: ${SYNGEN_DATA}/dictionaries/anatomy.tsv.gz
  cellularcomponent:
    dictionary: ${SYNGEN_DATA}/dictionaries/go-cc.tsv.gz

train:
  corpus: # Only the text is read, never the labels.
    - ${SYNGEN_DATA}/text/unlabelled.pubtator.gz
    - ${SYNGEN_DATA}/gold/bioid-cell-lines/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/craft/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/gnormplus/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/nlm-gene/train.pubtator.gz
