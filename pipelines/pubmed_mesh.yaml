# All of PubMed, with dictionaries that need no licence. It downloads about 60 GB, and each later run
# fetches only the new update files. docs/operations.md has the crontab line.
version: 1
output: ../out/pubmed-mesh

download:
  url: https://ftp.ncbi.nlm.nih.gov/pubmed
  # folder: /data/pubmed

entities:
  disease:
    dictionary:
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc${MESH_YEAR:-2026}.gz
        trees: [C, F03]
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/supp${MESH_YEAR:-2026}.gz
        trees: [C, F03]
  chemical:
    dictionary: # Without enzymes, proteins, and classes of drugs by their use.
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc${MESH_YEAR:-2026}.gz
        trees: [D]
        exclude_trees: [D08.811, D12.776, D27]
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/supp${MESH_YEAR:-2026}.gz
        trees: [D]
        exclude_trees: [D08.811, D12.776, D27]
  species:
    dictionary:
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc${MESH_YEAR:-2026}.gz
        trees: [B01, B02, B03, B04]

model:
  method: distilled
