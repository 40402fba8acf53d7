"""The distribution as a stranger gets it."""

import ast
import inspect
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import hitprior as hp

ROOT = Path(__file__).parents[1]

NO_NETWORK = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError(f"the network was used: {arguments}")

sys.addaudithook(refuse)
"""

SETTINGS_BEFORE_AND_AFTER = """
import logging, os, warnings
import arviz, duckdb, matplotlib, numba, numpy, pandas, pooch, pymc, scipy.stats, sklearn.linear_model
import pytensor.link.numba.dispatch
from rdkit import Chem, rdBase

def settings():
    loggers = [(each.level, list(each.handlers)) for each in map(logging.getLogger, ["", "pymc", "rdkit"])]
    plotting = repr(matplotlib.rcParams), repr(arviz.rcParams)
    numbers = numpy.geterr(), numpy.random.get_state()[2], pandas.describe_option(_print_desc=False)
    return loggers, dict(os.environ), list(warnings.filters), plotting, numbers, rdBase.LogStatus()

before = settings()
import hitprior
for name in hitprior.__all__:
    getattr(hitprior, name)
assert settings() == before, [(one, other) for one, other in zip(before, settings()) if one != other]
"""


def test_every_public_function_has_an_example():
    functions = {name: getattr(hp, name) for name in hp.__all__ if inspect.isfunction(getattr(hp, name))}
    assert [name for name, function in functions.items() if ">>>" not in function.__doc__] == []


def test_importing_changes_no_global_setting():
    done = subprocess.run([sys.executable, "-c", SETTINGS_BEFORE_AND_AFTER], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "")


def imported_modules():
    for file in [*ROOT.glob("analysis/**/*.py"), *ROOT.glob("models/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


@pytest.fixture(scope="module")
def requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = map(Requirement, project["dependencies"] + project["optional-dependencies"]["dask"])
    return {canonicalize_name(requirement.name): requirement.specifier for requirement in declared}


def test_the_dependencies_are_what_is_imported(requirements):
    modules = {name.partition(".")[0] for name in imported_modules()}
    modules -= {*sys.stdlib_module_names, "hitprior", "hitprior_models"}
    providers = packages_distributions()
    imported = {canonicalize_name(providers[module][0]) for module in modules}
    # xarray imports the engine that we name.
    assert imported | {"h5netcdf"} == set(requirements)


def test_every_dependency_has_a_lower_bound_and_a_pin_within_its_bounds(requirements):
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = dict(line.partition(" ;")[0].split("==") for line in lines)
    for name, bounds in requirements.items():
        assert ">=" in {bound.operator for bound in bounds}, name
        assert pins[name] in bounds, name


def test_without_python_or_uv_make_says_what_it_needs(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "bin").mkdir()
    for tool in ("make", "sh", "rm"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    done = subprocess.run(
        ["make", "report"], cwd=tmp_path, env={"PATH": str(tmp_path / "bin")}, capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "needs Python 3.12 or later with its venv module, or uv" in done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT],
        check=True,
        capture_output=True,
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_its_types_and_the_example_with_its_credit(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    example = {"hitprior/datasets/pubchem25_sample50k.csv.gz", "hitprior/datasets/CREDIT.txt"}
    assert {"hitprior/py.typed", "hitprior_models/py.typed", "hitprior/__init__.pyi", *example} <= names


def test_the_installed_wheel_reports_on_the_bundled_screen_with_no_network(wheel, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / "bin"
    subprocess.run([scripts / "pip", "install", "--quiet", "--no-deps", "--no-index", wheel], check=True)
    # The dependencies are borrowed. Their folder's own .pth files, which name the checkout, are not read.
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport no_network\n")
    (packages / "no_network.py").write_text(NO_NETWORK)
    # So are the compiled kernels, which numba accepts if the sources have the same times.
    for source in (ROOT / "models").rglob("*.py"):
        shutil.copystat(source, packages / source.relative_to(ROOT / "models"))
    for compiled in (ROOT / "models").rglob("*.nb[ic]"):
        folder = packages / compiled.parent.relative_to(ROOT / "models")
        folder.mkdir(exist_ok=True)
        shutil.copy(compiled, folder)
    # The whole example would add minutes. benchmarks/report.py runs it.
    example = packages / "hitprior" / "datasets" / "pubchem25_sample50k.csv.gz"
    table = pd.read_csv(example)
    table.loc[table.count(axis=1).nlargest(5000).index].to_csv(example, index=False)
    options = {
        "cwd": tmp_path,
        "capture_output": True,
        "text": True,
        "env": os.environ | {"HITPRIOR_DATA": ""},
    }

    where = subprocess.run([scripts / "python", "-c", "import hitprior; print(hitprior.__file__)"], **options)
    assert where.stdout.startswith(str(packages))
    done = subprocess.run([scripts / "hitprior", "report"], **options)
    assert (done.returncode, done.stderr) == (0, "")
    summary = json.loads((tmp_path / "report" / "summary.json").read_text())
    assert summary["stepwise_order"][:2] == ["logp", "fsp3"]
    assert (summary["model"]["degree"], summary["model"]["converged"]) == (4, True)
    assert hp.load(tmp_path / "report" / "model.nc").n_compounds == summary["n_compounds"] > 4_900
