# Human and mouse genes in one type, with default settings. docs/accuracy.md says what SYNGEN_DATA must hold.
version: 1
output: ../../out/benchmarks/genes

corpus:
  paths: ${SYNGEN_DATA}/gold/gnormplus/test.pubtator.gz

entities:
  gene:
    dictionary:
      - ${SYNGEN_DATA}/vocabularies/Homo_sapiens.gene_info.gz
      - ${SYNGEN_DATA}/vocabularies/Mus_musculus.gene_info.gz

train:
  corpus: # Only the text is read, never the labels.
    - ${SYNGEN_DATA}/text/unlabelled.pubtator.gz
    - ${SYNGEN_DATA}/gold/gnormplus/train.pubtator.gz
    - ${SYNGEN_DATA}/gold/nlm-gene/train.pubtator.gz
