PYTHON ?= python3
BIN := .venv/bin
SETUP := PYTHON="$(PYTHON)" scripts/setup.sh
# Where this is set, what `make run` imports would be compiled again at every start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup run quick test test-ros lint soak bench constraints

setup:
	@$(SETUP)

run:
	@$(SETUP) --run
	@$(BIN)/awsim_py run --viewer $(ARGS)

# Python 3.10 and a sourced ROS get an older NumPy, whose stubs make mypy reject correct code.
OLD_NUMPY := import numpy, sys; sys.exit(numpy.lib.NumpyVersion(numpy.__version__) >= "2.4.0")
lint:
	@$(SETUP) --lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@if $(BIN)/python -c '$(OLD_NUMPY)'; then echo 'mypy is left out: it needs NumPy 2.4.'; else $(BIN)/mypy; fi
	$(BIN)/lint-imports

quick: setup
	$(BIN)/python -m pytest -m "not slow" --numprocesses=auto --maxprocesses=4 --dist=worksteal $(ARGS)

# One worker more than there are cores, since many tests wait for the processes that they start.
test: lint
	@$(SETUP) --browser
	$(BIN)/python -m pytest --numprocesses=$$(($$(nproc) + 1)) --maxprocesses=4 --dist=worksteal $(ARGS)

# With a ROS sourced, and Autoware Core for its own tests. What lacks its packages is skipped.
test-ros: setup
	$(BIN)/python -m pytest test/real_ros $(ARGS)

soak: setup
	$(BIN)/python test/support/soak.py $(ARGS)

bench: setup
	$(BIN)/python -m pip install --quiet --constraint constraints/standalone.txt \
		eclipse-sumo kiss-icp libsumo mitsuba \
		$(if $(findstring perception,$(ARGS)),torch 'transformers>=5')
	$(BIN)/awsim_py bench $(ARGS)

# It uses the uv in .venv, or else your own. The second file is for a sourced ROS, whose compiled
# modules need NumPy 1, and whose colcon needs a setuptools before 80.
UV := $(or $(wildcard $(BIN)/uv),uv)
PIN := $(UV) pip compile setup.py --quiet --universal --python-version 3.10 --no-header --no-annotate
constraints:
	$(PIN) $(addprefix --extra=,standalone dev viewer bench colcon) --output-file constraints/standalone.txt
	printf 'numpy<2\nsetuptools<80\n' | $(PIN) --extra dev --extra viewer --constraint - --output-file constraints/sourced-ros.txt
