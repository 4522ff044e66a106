PARAMS ?= params/default.yml
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
# Quarto works only in an activated environment, so every command goes through `run`.
RUN = "$(CONDA)" run -p "$(CURDIR)/.conda" $(if $(filter conda,$(notdir $(CONDA))),--no-capture-output)

.PHONY: report test lab setup conda

report: setup
	$(RUN) synergy run "$(PARAMS)"

test: .conda/.ready
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports --no-cache
	OMP_NUM_THREADS=1 $(RUN) pytest -q -n 2 --dist loadfile --no-loadscope-reorder

lab: setup
	$(RUN) jupyter lab --LabApp.default_url=/lab/tree/notebooks/01_scoring.ipynb

setup: .conda/.ready
	$(RUN) synergy sync

conda:
	@test -n "$(CONDA)" || { \
	  echo "This needs micromamba, mamba or conda, and none is on your PATH. To get micromamba, see"; \
	  echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; exit 1; }

# spaCy's English parser is not on PyPI, and conda-forge's would bring an older Python: only its files are kept.
.conda/.ready: environment.yml pyproject.toml | conda
	rm -rf .conda
	"$(CONDA)" env create --yes --quiet -p "$(CURDIR)/.conda" -f environment.yml
	$(RUN) python -m pip install --quiet --group dev --editable ".[dask,lab]"
	"$(CONDA)" create --yes --quiet -p "$(CURDIR)/.conda/parser" -c conda-forge spacy-model-en_core_web_sm=3.8
	cp -R .conda/parser/lib/python3.??/site-packages/en_core_web_sm* .conda/lib/python3.??/site-packages
	rm -rf .conda/parser
	touch $@
