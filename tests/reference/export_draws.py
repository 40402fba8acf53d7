"""Write the saved model's design, counts and draws as CSV, for loo.R."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hitprior as hp

if __name__ == "__main__":
    folder, fit = Path(sys.argv[1]), hp.load(Path(__file__).parent / "format-1" / "posterior.nc")
    rows = fit.regression()
    counts = {"n_active": rows.y, "n_tested": rows.n, "assay_offset": rows.design.offsets[0]}
    tables = {
        "rows": pd.DataFrame(counts).assign(r_eff=fit.diagnostics.r_eff),
        "design": rows.design.matrices()[0].T,
        **dict(zip(("coef_a", "coef_b"), np.split(fit.draws, 2, axis=1), strict=True)),
    }
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
