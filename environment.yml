# The programs. Python's libraries are listed in pyproject.toml, and `make setup` takes them from PyPI.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.15.*
  - pip >=25.1
  - quarto >=1.9.38,<1.10
