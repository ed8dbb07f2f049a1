# conda env create -f environment.yml && conda activate metats && nox
# nox installs the locked Python packages, so conda and pip users get the same versions.
name: metats
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - nox
  - uv
