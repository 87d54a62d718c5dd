# All of PubMed, with dictionaries that need no licence. It downloads about 60 GB, and each later run
# fetches only the new update files. docs/operations.md has the crontab line.
version: 1
output: ../out/pubmed-mesh

download:
  url: https://ftp.ncbi.nlm.nih.gov/pubmed
  # folder: /data/pubmed

# YYYY is the latest year that NLM has. MeSH is fetched once, and again with `run --refresh`.
# A concept is kept if one of its tree numbers is under `trees` and not under `ignore_trees`.
entities:
  disease:
    dictionary: # Without death, body weight, animal models, and attributes such as recurrence.
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc${MESH_YEAR:-YYYY}.gz
        trees: [C, F03]
        ignore_trees: [C22.232, C23.550.260, C23.550.288, C23.550.291, C23.888.144]
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/supp${MESH_YEAR:-YYYY}.gz
        trees: [C, F03]
        ignore_trees: [C22.232, C23.550.260, C23.550.288, C23.550.291, C23.888.144]
  chemical:
    dictionary: # Without proteins, nucleic acids, antigens, mixtures, materials, dosage forms and classes by use.
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc${MESH_YEAR:-YYYY}.gz
        trees: [D]
        ignore_trees: [D05, D08, D09.400, D10.532, D12.644.276, D12.644.360, D12.776, D13.444, D20, D23, D25, D26, D27]
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/supp${MESH_YEAR:-YYYY}.gz
        trees: [D]
        ignore_trees: [D05, D08, D09.400, D10.532, D12.644.276, D12.644.360, D12.776, D13.444, D20, D23, D25, D26, D27]
      # But with monoclonal antibodies.
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc${MESH_YEAR:-YYYY}.gz
        trees: [D12.776.124.486.485.114.224]
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/supp${MESH_YEAR:-YYYY}.gz
        trees: [D12.776.124.486.485.114.224]
  species:
    dictionary:
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/desc${MESH_YEAR:-YYYY}.gz
        trees: [B01, B02, B03, B04]
      - path: https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh/supp${MESH_YEAR:-YYYY}.gz
        trees: [B01, B02, B03, B04]

model:
  method: distilled
