"""The shape findings of Clemons et al., on 300 compounds of each set.

The first run makes conformers for about 1,200 molecules; later ones read the user's cache of shapes.
With ``--figures`` it also draws the figures of docs/replication-clemons.md.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import hitprior as hp
from benchmarks.harness import quick, show

FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def main() -> None:
    screen = hp.datasets.clemons()
    if quick():
        with TemporaryDirectory() as cache:
            sets = hp.diversity.compound_sets(screen.compounds.filter(["smiles", "set"])[::100])
            shapes = hp.diversity.compare_shapes(sets, 2, hp.diversity.ShapeSettings(cache=cache))
    else:
        # A generous limit, so that the result does not depend on the machine.
        settings = hp.diversity.ShapeSettings(seconds=600)
        shapes = hp.diversity.compare_shapes(hp.diversity.compound_sets(screen), 300, settings)
    show("Median distances from the canonical shapes", shapes.table.to_dict("records"))
    tests = shapes.tests.fillna({"within": "all"})
    of_paper = "between == 'set' | first == 'specific' & second == 'promiscuous'"
    show("Kolmogorov-Smirnov tests", tests.query(of_paper).drop(columns="between").to_dict("records"))
    show(
        "Distances from a sphere",
        [{"Spearman's correlation of PMI and alpha shape": shapes.sphere_agreement}],
    )
    print("", *shapes.warnings, sep="\n")
    if "--figures" in sys.argv:
        FIGURES.mkdir(exist_ok=True)
        hp.plot.shape_triangles(shapes).savefig(FIGURES / "clemons-triangles.png", dpi=100)
        hp.plot.shape_distances(shapes).savefig(FIGURES / "clemons-distances.png", dpi=100)


if __name__ == "__main__":
    main()
