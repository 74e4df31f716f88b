# From the checkout: conda env create -f environment.yml && conda activate rangerlab
name: rangerlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.13.1
  - cloudpickle>=3
  - ipykernel>=6.29.5
  - ipython>=8.20
  - ipywidgets>=8.1
  - jinja2>=3.1.2
  - joblib>=1.5
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - llvmlite>=0.45,<0.51
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbconvert-core>=7.16.5
  - nbformat>=5.10
  - numba>=0.62,<0.69
  - numpy>=2.0
  - pandas>=2.2.2
  - platformdirs>=4
  - psutil>=5.9
  - pylatexenc>=2.10
  - scipy>=1.13
  - seaborn-base>=0.13
  - tqdm>=4.66
  # For pytest and pytest --nbval.
  - distributed
  - hypothesis
  - nbval>=0.11
  - pyarrow
  - pytest>=8
  - pip
  - pip:
      - axe-playwright-python
      - gymnasium>=1.4
      - pettingzoo>=1.25
      - phevaluator; platform_machine != 'aarch64'
      - playwright
      - plotly
      - pokerkit
      - -e .
