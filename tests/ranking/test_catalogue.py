import shutil
from concurrent.futures import Executor, Future
from functools import partial
from itertools import count

import pandas as pd
import pytest
from rdkit import Chem

import hitprior as hp
from hitprior.ranking.catalogue import streaming as catalogue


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


def sdf_titles(path):
    return [record.GetProp("_Name") for record in Chem.SDMolSupplier(str(path))]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "sdf"])
def test_the_top_is_written_in_every_format(model, vendor, tmp_path, suffix):
    out = tmp_path / f"best.{suffix}"
    hp.rank_catalogue(model, vendor, out, top=3)
    readers = {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "xlsx": partial(pd.read_excel, engine="openpyxl"),
    }
    written = sdf_titles(out) if suffix == "sdf" else readers[suffix](out).compound_id.tolist()
    assert written == hp.rank(model, vendor).compound_id[:3].tolist()


class Meddling(Executor):
    """Runs each task at once, and calls ``act`` as the last one's result is asked for."""

    def __init__(self, act):
        self.act, self.calls = act, count(1)

    def submit(self, function, task):
        future, result = Future(), function(task)
        future.set_result(result)
        if next(self.calls) == 4:
            future.result = lambda: (self.act(), result)[1]
        return future


@pytest.mark.parametrize(("name", "top"), [("scored", None), ("best.csv", 120)])
def test_a_second_run_into_one_output_is_refused_and_the_first_is_whole(model, vendor, tmp_path, name, top):
    refusals = []

    def second_run():
        with pytest.raises(hp.InputError, match="another run of hitprior is writing") as refusal:
            hp.rank_catalogue(model, vendor, tmp_path / name, top=top, threshold=0.2)
        refusals.append(refusal)

    hp.rank_catalogue(model, vendor, tmp_path / name, top=top, executor=Meddling(second_run))
    written = pd.read_csv(tmp_path / name) if top else pd.read_parquet(tmp_path / name)
    assert (len(refusals), written.hit_rate.count()) == (1, 119)
    assert {path.name for path in tmp_path.iterdir()} == {name, "vendor"}


def test_a_result_with_a_part_missing_does_not_appear(model, vendor, tmp_path):
    meddling = Meddling((tmp_path / "scored.partial" / "part-0000001.parquet").unlink)
    with pytest.raises(hp.InputError, match="85 rows, but the input has 120"):
        hp.rank_catalogue(model, vendor, tmp_path / "scored", executor=meddling)
    assert not (tmp_path / "scored").exists()


def test_a_resumed_top_whose_parts_miscount_does_not_appear(model, vendor, tmp_path):
    interrupt(model, vendor, tmp_path / "best.csv", top=5)
    parts = tmp_path / "best.csv.partial"
    for number in (2, 3):
        shutil.copy(parts / "part-0000000.parquet", parts / f"part-000000{number}.parquet")
    with pytest.raises(hp.InputError, match="140 rows, but the input has 120"):
        hp.rank_catalogue(model, vendor, tmp_path / "best.csv", top=5)
    assert not (tmp_path / "best.csv").exists()


def test_a_new_result_keeps_the_permissions_of_the_old(model, vendor, tmp_path):
    hp.rank_catalogue(model, vendor, tmp_path / "scored")
    modes = {tmp_path / "scored": 0o750, tmp_path / "scored" / "part-0000000.parquet": 0o600}
    for path, mode in modes.items():
        path.chmod(mode)
    assert hp.rank_catalogue(model, vendor, tmp_path / "scored", threshold=0.2).n_resumed == 0
    assert {path: path.stat().st_mode & 0o777 for path in modes} == modes


@pytest.fixture
def histories(catalogue_table):
    """V0003 is on the first row with 5 hits in 5 tests, and on the last with none in 100."""
    table = catalogue_table.iloc[[3, *range(20, 80), 3]].assign(n_active=1, n_tested=20)
    table.iloc[[0, -1], -2:] = [[5, 5], [0, 100]]
    return table.drop(columns="price")


def in_files(table, folder, first_rows):
    folder.mkdir()
    table[:first_rows].to_csv(folder / "a.csv", index=False)
    if first_rows < len(table):
        table[first_rows:].to_csv(folder / "b.csv", index=False)
    return folder


@pytest.mark.parametrize(("name", "top"), [("scored", None), ("best.csv", 3)])
@pytest.mark.parametrize(("first_rows", "again"), [(10, "b.csv, line 53"), (62, "a.csv, line 63")])
def test_a_history_in_two_pieces_is_refused_with_its_id(
    model, histories, tmp_path, first_rows, again, name, top
):
    folder = in_files(histories, tmp_path / "vendor", first_rows)
    with pytest.raises(hp.InputError, match=f'"V0003" is in a.csv, line 2 and again in {again}.*hp.rank'):
        hp.rank_catalogue(model, folder, tmp_path / name, top=top, prefer="selective")
    assert list(tmp_path.iterdir()) == [folder]
    pooled = hp.rank(model, folder).set_index("compound_id").loc["V0003"]
    assert (pooled.n_active, pooled.n_tested) == (5, 105)


def test_a_history_in_one_piece_is_pooled(model, histories, tmp_path):
    folder = in_files(histories.sort_values("id"), tmp_path / "vendor", 10)
    assert hp.rank_catalogue(model, folder, tmp_path / "scored").n_rows == 61
    first = pd.read_parquet(tmp_path / "scored").iloc[0]
    assert (first.compound_id, first.n_active, first.n_tested) == ("V0003", 5, 105)


def test_an_id_without_its_history_is_refused_if_a_later_file_has_it(model, histories, tmp_path):
    folder = in_files(histories, tmp_path / "vendor", 50)
    histories[["id", "smiles"]][:50].to_csv(folder / "a.csv", index=False)
    for _ in ("first run", "resumed"):
        with pytest.raises(hp.InputError, match="V0003"):
            hp.rank_catalogue(model, folder, tmp_path / "scored")
    assert not (tmp_path / "scored").exists()


def test_without_ids_a_structure_is_one_compound_between_files_only(model, histories, tmp_path):
    table = histories.drop(columns="id")
    with pytest.raises(hp.InputError, match=f'"{table.smiles.iloc[0]}" is in a.csv'):
        hp.rank_catalogue(model, in_files(table, tmp_path / "two", 10), tmp_path / "scored")
    assert hp.rank_catalogue(model, in_files(table, tmp_path / "one", 62), tmp_path / "scored").n_rows == 62


def test_repeated_ids_without_any_history_stay_row_for_row(model, histories, tmp_path):
    hp.rank_catalogue(model, in_files(histories[["id", "smiles"]], tmp_path / "in", 10), tmp_path / "scored")
    assert pd.read_parquet(tmp_path / "scored").compound_id.tolist() == histories.id.tolist()
