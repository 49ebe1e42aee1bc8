site_name: statmine
site_description: "R's numbers in Python: native, fast, and checked against real R."
site_dir: build/site
use_directory_urls: false # so that the site opens from disk
hooks: [mkdocs_hooks.py]

theme:
  name: material
  font: false # web fonts would need the network
  features: [navigation.sections, content.code.copy]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_missing_types: false }
            extensions: [mkdocs_hooks.py:FencedExamples]
            filters: ["!^_"]
            inherited_members: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_toc_entry: false
            show_source: false
            summary: { functions: true, classes: true }

nav:
  - index.md
  - for-r-users.md
  - differences-from-r.md
  - porting.md
  - speed.md
  - Questionnaires:
      - correlation.md
      - number-of-factors.md
      - factor.md
      - reliability.md
      - cfa.md
  - Trees:
      - tree.md
      - forest.md
      - tuning.md
      - judging.md
  - Time series:
      - ssa.md
      - forecasting.md
  - Diversity:
      - abundance.md
      - diversity.md
      - inext.md
      - accumulation.md
      - dissimilarity.md
      - permanova.md
      - ordination.md
  - Compositions:
      - compositions.md
      - compositions-zeros.md
      - compositions-balances.md
      - compositions-regression.md
      - compositions-inference.md
      - compositions-figures.md
      - aitchison-tree.md
  - Descriptives and base R:
      - descriptive.md
      - tests.md
      - lm.md
      - glm.md
      - polr.md
      - components.md
      - kmeans.md
      - hierarchical-clustering.md
  - Notebooks:
      - notebooks/questionnaire.md
      - notebooks/correlation.md
      - notebooks/trees.md
      - notebooks/ssa.md
      - notebooks/abundance.md
      - notebooks/compositions.md
      - notebooks/descriptive.md
      - notebooks/testing-a-port.md
  - Tools:
      - r-compat.md
      - io.md
      - r-files.md
      - datasets.md
      - formulas.md
      - rng.md
      - cli.md
      - scale.md
      - architecture.md
  - Data mining:
      - cluster.md
      - cluster-validation.md
      - missing.md
      - rules.md
      - classify.md
      - metrics.md
      - prepare.md
      - outliers.md
      - notebooks/nipals-experiment.md
      - notebooks/course.md
