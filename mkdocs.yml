site_name: zslearn
site_description: Classify among classes that have a name or a description, with few examples or none
strict: true
exclude_docs: "*.py"
theme:
  name: readthedocs
  navigation_depth: 3
hooks: [docs/site/reference.py]
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_unknown_params: false }
            extensions: [docs/site/reference.py:InheritedSettings]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.superfences
  - pymdownx.snippets
  - pymdownx.arithmatex: { generic: true }
extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-chtml.js
nav:
  - index.md
  - Tutorials:
      - tutorials/texts.md
      - tutorials/photos.md
      - tutorials/vectors.md
      - tutorials/label.md
  - How to:
      - predict.md
      - unlabelled.md
      - editing.md
      - finetuning.md
      - multi-label.md
      - serve.md
      - export.md
      - score.md
      - evaluation.md
      - reproduce.md
      - extending.md
  - Methods:
      - methods/README.md
      - methods/gaussian.md
      - methods/unlabelled.md
      - methods/names.md
      - methods/meta-vgan.md
      - methods/continual.md
      - methods/baselines.md
  - Results:
      - results.md
      - results/names.md
      - results/unlabelled.md
      - results/papers.md
      - results/setfit.md
      - speed.md
  - Reference:
      - cli.md
      - library.md
      - settings.md
      - reference.md
      - inputs.md
      - encoders.md
      - changelog.md
