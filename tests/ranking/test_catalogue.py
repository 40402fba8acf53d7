from concurrent.futures import Executor, Future
from itertools import count

import pandas as pd
import pytest

import hitprior as hp
from hitprior.ranking import catalogue


class Interrupted(Executor):
    """Runs some tasks at once, and then acts as if Ctrl-C had been pressed."""

    def __init__(self, after):
        self.after, self.calls = after, count()

    def submit(self, function, task):
        future = Future()
        if next(self.calls) < self.after:
            future.set_result(function(task))
        else:
            future.set_exception(KeyboardInterrupt())
        return future


@pytest.fixture(autouse=True)
def _small_pieces_in_one_process(monkeypatch):
    monkeypatch.setattr(catalogue, "PIECE_ROWS", 35)
    with hp.limit_jobs(1):
        yield


@pytest.fixture
def vendor(catalogue_table, tmp_path):
    (tmp_path / "vendor").mkdir()
    catalogue_table[:70].to_csv(tmp_path / "vendor" / "a.csv", index=False)
    catalogue_table[70:].to_parquet(tmp_path / "vendor" / "b.parquet", index=False)
    return tmp_path / "vendor"


def interrupt(*arguments, **options):
    with pytest.raises(KeyboardInterrupt):
        hp.rank_catalogue(*arguments, **options, executor=Interrupted(after=2))


def test_partitions_equal_the_ranking_in_memory(model, vendor, tmp_path):
    result = hp.rank_catalogue(model, vendor, tmp_path / "scored")
    scored = pd.read_parquet(tmp_path / "scored")
    expected = pd.DataFrame(hp.rank(model, vendor).sort_index().drop(columns="rank"))
    pd.testing.assert_frame_equal(scored.drop(columns="input_row"), expected, rtol=1e-10)
    assert scored.input_row.tolist() == list(range(1, 121))
    assert (result.n_rows, result.n_scored) == (120, 119)
    assert hp.rank_catalogue(model, vendor, tmp_path / "scored").n_resumed == 120


@pytest.mark.parametrize(("prefer", "cap"), [("active", None), ("selective", 3)])
def test_a_resumed_top_equals_the_pick_in_memory(model, vendor, tmp_path, prefer, cap):
    options = {"top": 10, "per_scaffold": cap, "prefer": prefer}
    interrupt(model, vendor, tmp_path / "best.csv", **options)
    assert not (tmp_path / "best.csv").exists()
    model.save(tmp_path / "model.nc")
    result = hp.rank_catalogue(hp.load(tmp_path / "model.nc"), vendor, tmp_path / "best.csv", **options)
    expected = hp.pick(model, hp.rank(model, vendor, prefer=prefer), 10, per_scaffold=cap).compounds
    assert pd.read_csv(tmp_path / "best.csv").compound_id.tolist() == expected.compound_id.tolist()
    assert (result.n_resumed, result.n_rows, result.n_scored) == (70, 120, 119)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["best.csv", "model.nc", "vendor"]


@pytest.mark.parametrize("change", ["nothing", "model", "settings", "input"])
def test_finished_pieces_are_kept_only_if_nothing_changed(model, simulated, vendor, tmp_path, change):
    interrupt(model, vendor, tmp_path / "scored")
    fit = hp.fit(simulated, ["logp", "fsp3"]) if change == "model" else model
    threshold = 0.1 if change == "settings" else 0.05
    if change == "input":
        (vendor / "a.csv").write_text((vendor / "a.csv").read_text().replace("OCc1", "NCc1"))
    result = hp.rank_catalogue(fit, vendor, tmp_path / "scored", threshold=threshold)
    assert result.n_resumed == (70 if change == "nothing" else 0)
    expected = hp.rank(fit, vendor, threshold=threshold).sort_index().p_frequent
    pd.testing.assert_series_equal(pd.read_parquet(tmp_path / "scored").p_frequent, expected, rtol=1e-10)


def test_columns_that_change_type_between_pieces_are_kept(model, catalogue_table, tmp_path):
    table = catalogue_table.assign(price=[*range(119), "on request"], remark=[None] * 119 + ["new"])
    table.to_csv(tmp_path / "vendor.csv", index=False)
    hp.rank_catalogue(model, tmp_path / "vendor.csv", tmp_path / "scored")
    scored = pd.read_parquet(tmp_path / "scored")
    assert scored.price.tolist() == table.price.map(str).tolist()
    assert scored.remark.dropna().to_dict() == {119: "new"}


@pytest.mark.parametrize("name", ["scored", "scored.partial"])
def test_a_folder_of_the_users_is_left_alone(model, vendor, tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "part-0000000.parquet").write_text("mine")
    with pytest.raises(hp.InputError, match="did not write"):
        hp.rank_catalogue(model, vendor, tmp_path / "scored")
    assert (tmp_path / name / "part-0000000.parquet").read_text() == "mine"
