# All of PubMed against the UMLS, with the encoders and settings of Fu et al. (2023). It needs a GPU: see docs/gpu.md.
# UMLS_DIR is the folder with MRCONSO and MRSTY. The first run downloads about 60 GB.
version: 1
output: ../out/pubmed-umls

download:
  url: https://ftp.ncbi.nlm.nih.gov/pubmed
  # folder: /data/pubmed

entities:
  disease:
    dictionary:
      - path: ${UMLS_DIR}
        preset: disease
  chemical:
    dictionary:
      - path: ${UMLS_DIR}
        preset: chemical
  species:
    dictionary:
      - path: ${UMLS_DIR}
        preset: species

device:
  name: auto # cuda makes a missing GPU an error, and [cuda:0, cuda:1] shares the scoring.
  memory_gb: 16

model:
  method: syngen # For `distilled`, which is far faster, also remove `annotate`.
  encoder: microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext # PubMedBERT

# The paper tunes alpha, beta, distance, threshold and max_words for each corpus. These are its commonest choices.
train:
  documents: 200000
  negatives:
    count: 1000000
    filter:
      encoder: cambridgeltl/SapBERT-from-PubMedBERT-fulltext
      distance: 7
      normalize: false
      max_names: 1000000
  syngen:
    epochs: 1
    pairs: 50
    negatives_per_name: 4
    learning_rate: 0.00002
    alpha: 0.1
    beta: 1
    margin: 1

annotate:
  threshold: 0.5
  max_words: 8
