"""130 million rows of long Parquet to counts. The peer is the same rules in one DuckDB query."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import hitprior as hp
from benchmarks.harness import measure, quick, show
from hitprior_models.threads import available_jobs

_LABELS = pa.array(["Inactive", "Active", "Inconclusive"])
# The screen has two concentrations, and the higher is the more common in every assay.
_PEER = """
WITH votes AS (
    SELECT compound_id, assay, concentration = 10 AS is_common,
        CASE outcome WHEN 'Active' THEN 1.0 WHEN 'Inactive' THEN 0.0 END::FLOAT AS vote
    FROM read_parquet($path)
),
settled AS (
    SELECT compound_id, if(bool_or(is_common), avg(vote) FILTER (is_common), avg(vote)) > 0.5 AS hit
    FROM votes GROUP BY compound_id, assay HAVING hit IS NOT NULL
)
SELECT compound_id, sum(hit::INTEGER)::BIGINT AS n_active, count(*) AS n_tested
FROM settled GROUP BY compound_id
"""


def write_screen(folder: Path, n_compounds: int, n_assays: int) -> None:
    """Write shuffled results with replicates, second concentrations and other labels, and a file of logP."""
    rng = np.random.default_rng(0)
    ids = pa.array([f"AZ{number:08d}" for number in range(n_compounds)])
    pd.DataFrame({"compound_id": ids, "logp": rng.uniform(-2, 6, n_compounds)}).to_parquet(
        folder / "logp.parquet"
    )
    text = pa.string()
    schema = pa.schema({"compound_id": text, "assay": text, "outcome": text, "concentration": pa.float64()})
    n_repeated = n_compounds // 20
    with pq.ParquetWriter(folder / "outcomes.parquet", schema) as writer:
        for assay in range(n_assays):
            rows = rng.permutation(n_compounds)
            rows[:n_repeated] = rows[-n_repeated:]
            labels = _LABELS.take(rng.choice(3, n_compounds, p=[0.97, 0.02, 0.01]))
            concentrations = rng.choice([10.0, 1.0], n_compounds, p=[0.98, 0.02])
            columns = [ids.take(rows), pa.repeat(f"HTS{assay:03d}", n_compounds), labels, concentrations]
            writer.write_table(pa.table(columns, schema=schema))


def ours(folder: Path) -> pd.DataFrame:
    screen = hp.read_screen(folder / "outcomes.parquet", hp.Layout(structures=folder / "logp.parquet"))
    return hp.prepare(screen).compounds[["compound_id", "n_active", "n_tested"]]


def peer(folder: Path) -> pd.DataFrame:
    config = {"memory_limit": "8GB", "threads": available_jobs(), "temp_directory": str(folder / "spill")}
    with duckdb.connect(config=config) as connection:
        connection.execute("SET enable_progress_bar = false")
        return connection.execute(_PEER, {"path": str(folder / "outcomes.parquet")}).df()


def main() -> None:
    n_compounds, n_assays = (5_000, 10) if quick() else (1_300_000, 100)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_screen(folder, n_compounds, n_assays)
        mine, theirs = measure(lambda: ours(folder)), measure(lambda: peer(folder))
    tables = [run.value.set_index("compound_id").sort_index() for run in (mine, theirs)]
    pd.testing.assert_frame_equal(*tables, check_index_type=False)
    row = {
        "rows": f"{n_compounds * n_assays:,}",
        "hitprior, s": mine.seconds,
        "one DuckDB query for the counts alone, s": theirs.seconds,
        "times faster": theirs.seconds / mine.seconds,
        "hitprior's peak, GB": mine.peak_gb,
        "target": "under 4 GB",
    }
    show("Raw outcomes to counts, outcomes and offsets", [row])


if __name__ == "__main__":
    main()
