import sys

import pandas as pd
import pytest

import hitprior as hp
from hitprior.runtime.display import Summary
from hitprior.runtime.progress import progress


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


def test_a_display_puts_warnings_first_and_keeps_markup_as_text():
    summary = Summary("<i>", {"<u>": "<s>"}, ["<b>"], pd.DataFrame({"<script>": ["<img>"]}))
    assert summary.text().startswith("Warning: <b>\n<i>")
    assert all(f"&lt;{tag}&gt;" in summary.html() for tag in ("i", "u", "s", "b", "script", "img"))
