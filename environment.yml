# Lower bounds are the tested versions; upper bounds stop before the next breaking release.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - pip
  - hatchling >=1.32,<2
  - editables
  # Notebooks and site
  - jupyterlab >=4.6,<5
  - jupytext >=1.19,<2
  - papermill >=2.7,<3
  - ipykernel >=7.4,<8
  - plotly >=7.1,<8
  - python-kaleido >=1.5,<2
  - quarto >=1.9.38,<1.10
  - markdown-it-py >=3,<5
  # Scoring
  - pytorch >=2.13,<2.15
  - transformers >=5.17,<6
  - accelerate >=1.13,<2
  - safetensors >=0.8,<1
  - distributed >=2026.8,<2027
  # Tables and statistics
  - numpy >=1.26,<3
  - pandas >=3.0,<4
  - pyarrow >=25
  - openpyxl >=3.1,<4
  - scipy >=1.17,<2
  - statsmodels >=0.15,<0.16  # for the tests and the manual's mixed model
  # English
  - spacy >=3.8,<3.9
  - spacy-model-en_core_web_sm >=3.8,<3.9
  - lemminflect >=0.2.2,<0.3
  - wordfreq >=3.1,<4
  - conllu >=6,<7
  # Plumbing
  - cyclopts >=4.25,<6
  - pydantic >=2.14,<3
  - pyyaml >=6.0,<7
  - tqdm >=4.70,<5
  - filelock >=4.2,<5
  - platformdirs >=4.13,<5
  - psutil >=7.2,<8
  # Checks
  - pytest >=9.1,<10
  - pytest-xdist >=3.8,<4
  - hypothesis >=6.170,<7
  - playwright-python >=1.58,<2
  - ruff >=0.16,<0.17
  - mypy >=1.20,<2
  - types-pyyaml
  - pip:
      - import-linter>=2.5,<3
