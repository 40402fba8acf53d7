"""The README and the manual: every snippet and command runs, and the site builds."""

import inspect
import os
import re
import shlex
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pytest

import hitprior as hp
from hitprior.screens.describing import reusing

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|bash|console)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def run_commands(language, text):
    if language == "console":
        text = "\n".join(
            line.removeprefix("$ ")
            for line in text.replace("\\\n", " ").splitlines()
            if line.startswith("$ ")
        )
    # make would start this test again, or a benchmark. It is asked only whether it knows the target.
    script = f'make() {{ command make --dry-run -C {shlex.quote(str(ROOT))} "$@"; }}\n{text}'
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_every_block_of_a_page_runs(page, tmp_path, monkeypatch, request):
    if re.search(
        r"datasets\.(toxcast|clemons)\(|\$\{?HITPRIOR_DATA", "".join(text for _, text in blocks(page))
    ):
        monkeypatch.setenv("HITPRIOR_DATA", str(request.getfixturevalue("data_dir")))
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, text in blocks(page):
        if language == "python":
            is_bundled = "datasets.pubchem()" in text
            known = (
                pd.read_pickle(request.getfixturevalue("bundled_structures"))
                if is_bundled
                else pd.DataFrame()
            )
            with reusing(known):
                exec(compile(text, page.name, "exec"), namespace)
        else:
            run_commands(language, text)


def test_the_readme_links_every_page_and_every_link_exists():
    links = set(re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[0].read_text()))
    assert [link for link in links if not (ROOT / link).exists()] == []
    assert {f"docs/{page.name}" for page in PAGES[2:]} - links == {"docs/index.md"}


def test_the_site_builds_without_warnings(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "scan_degrees" in (tmp_path / "reference" / "index.html").read_text()


def test_the_api_page_names_everything_public_and_only_real_arguments():
    text = (ROOT / "docs" / "api.md").read_text()
    modules = [hp, hp.datasets, hp.diversity, hp.plot, hp.report]
    public = {name for module in modules for name in module.__all__}
    assert {name for name in public if not re.search(rf"[`.]{name}\b", text)} == set()
    for path, arguments in re.findall(r"`hp\.([\w.]+)\(([^`]*)\)`", text):
        named = set(re.findall(r"(?:^|, )(\w+)", arguments))
        assert named <= set(inspect.signature(attrgetter(path)(hp)).parameters), path
