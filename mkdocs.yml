site_name: hitprior
site_description: How often is a compound active in a drug screen, and why?
theme:
  name: material
  font: false
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, tables]
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [analysis, models]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            heading_level: 3
            preload_modules: [hitprior_models]
            show_root_heading: true
            show_source: false
            separate_signature: true
nav:
  - index.md
  - install.md
  - report.md
  - input.md
  - cleaning.md
  - structures.md
  - model.md
  - formulas.md
  - comparing.md
  - ranking.md
  - campaign.md
  - cluster.md
  - diversity.md
  - replication-hansson.md
  - replication-clemons.md
  - performance.md
  - model-file.md
  - api.md
  - reference.md
  - architecture.md
