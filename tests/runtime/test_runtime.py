import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pandas as pd
import psutil
import pytest

import hitprior as hp
from hitprior.runtime.display import Summary
from hitprior.runtime.files import replacing
from hitprior.runtime.progress import progress
from hitprior.runtime.workers import map_tasks


def test_results_come_in_order_from_other_processes():
    with hp.limit_jobs(2):
        results = list(map_tasks(lambda number: (number**2, os.getpid()), range(20)))
    squares, processes = zip(*results, strict=True)
    assert list(squares) == [number**2 for number in range(20)]
    assert os.getpid() not in processes


def test_one_job_starts_no_process():
    with hp.limit_jobs(1):
        assert set(map_tasks(lambda _: os.getpid(), range(3))) == {os.getpid()}


def test_an_endless_input_is_read_only_a_little_ahead():
    with ThreadPoolExecutor(2) as executor:
        assert list(islice(map_tasks(abs, count(), executor), 3)) == [0, 1, 2]


def test_an_error_kills_the_workers():
    with hp.limit_jobs(2):
        results = map_tasks(lambda seconds: time.sleep(seconds) or os.getpid(), [0, 600, 600])
        worker = next(results)
        with pytest.raises(KeyboardInterrupt):
            results.throw(KeyboardInterrupt)
    assert not psutil.pid_exists(worker)


def test_no_jobs_is_an_error():
    with pytest.raises(hp.InputError, match="1 or more"), hp.limit_jobs(0):
        pass


def test_a_bar_is_drawn_on_a_terminal_and_not_in_a_log(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        with progress("Working", 2) as advance:
            advance(1)
        captured = capsys.readouterr()
        assert ("Working" in captured.err, captured.out) == (is_terminal, "")


def test_a_step_inside_another_shares_its_display_and_shows_its_text_as_given(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress("Outer", 2), progress("logD [/pH 7]", 2):
        pass
    drawn = capsys.readouterr().err
    hide_cursor = "\x1b[?25l"
    assert drawn.count(hide_cursor) == 1
    assert "logD [/pH 7]" in drawn


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(hp.InputError, match="cannot be written"), replacing(tmp_path) as scratch:
        scratch.write_text("a file cannot replace a folder")
    assert tmp_path.is_dir()


def test_a_display_puts_warnings_first_and_keeps_markup_as_text():
    summary = Summary("<i>", {"<u>": "<s>"}, ["<b>"], pd.DataFrame({"<script>": ["<img>"]}))
    assert summary.text().startswith("Warning: <b>\n<i>")
    assert all(f"&lt;{tag}&gt;" in summary.html() for tag in ("i", "u", "s", "b", "script", "img"))
