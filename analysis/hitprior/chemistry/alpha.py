"""How far the surface of a conformer is from that of a flat shape and of a sphere.

Clemons et al. do not give their parameters, so this is a reconstruction.
"""

import warnings
from functools import cache
from itertools import combinations

import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from hitprior_models.arrays import FloatArray

with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # from POT's own docstrings
    import ot

# In ångström: a carbon's radius plus a water molecule's, so the surface is what solvent can touch.
ALPHA = 3.0
# The density's grid has this many nodes along the distance and along the angle.
NODES = 13

# Moves atoms off common planes and circles, where no triangulation exists or none is unique.
_JITTER = 1e-3
_FARTHEST = 1.5
_REFERENCE_POINTS = 300


def alpha_distances(positions: FloatArray) -> tuple[float, float]:
    """Return the earth mover's distances to a disc and to a sphere; NaN if the atoms lie on a line."""
    centres, normals, areas = facets(positions)
    if np.count_nonzero(areas) < 3:
        return np.nan, np.nan
    density = joint_density(centres, normals, areas)
    flat, sphere = (float(ot.emd2(density, reference, _ground_distance())) for reference in _references())
    return flat, sphere


def facets(positions: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the centres, outward normals and areas of the alpha shape's facets.

    A facet is a side of a triangle of atoms on which a ball of radius `ALPHA` can rest without holding
    another atom. A flat molecule thus has facets on both of its faces.
    """
    points = positions + np.random.default_rng(0).normal(scale=_JITTER, size=positions.shape)
    cells = Delaunay(points).simplices if len(points) > 4 else np.arange(len(points))[None]
    sides = np.array(list(combinations(range(cells.shape[1]), 3)), dtype=int).reshape(-1, 3)
    corners = points[np.unique(np.sort(cells[:, sides].reshape(-1, 3)), axis=0)]
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    cross = np.cross(first, second)
    to_circumcentre = np.cross(_squares(first) * second - _squares(second) * first, cross) / (
        2 * _squares(cross)
    )
    small = _squares(to_circumcentre)[:, 0] < ALPHA**2
    corners, cross, to_circumcentre = (
        np.concatenate([values[small]] * 2) for values in (corners, cross, to_circumcentre)
    )
    cross[len(cross) // 2 :] *= -1
    areas = np.linalg.norm(cross, axis=1) / 2
    normals = cross / (2 * areas[:, None])
    balls = corners[:, 0] + to_circumcentre + normals * np.sqrt(ALPHA**2 - _squares(to_circumcentre))
    exposed = cdist(balls, points).min(axis=1) > ALPHA - 1e-9
    return corners[exposed].mean(axis=1), normals[exposed], areas[exposed]


def joint_density(centres: FloatArray, normals: FloatArray, areas: FloatArray) -> FloatArray:
    """Return the area-weighted density over pairs of facets of their distance and their normals' angle.

    Distance is in units of twice its root mean square, so size drops out, and angle in units of 180°.
    Each pair is shared among its four nearest nodes, so that the density moves smoothly with the atoms.
    """
    weights = np.outer(areas, areas).ravel() / areas.sum() ** 2
    distance = cdist(centres, centres).ravel()
    distance /= 2 * np.sqrt(weights @ distance**2)
    angle = np.arccos(np.clip(normals @ normals.T, -1, 1)).ravel() / np.pi
    place = np.clip([distance / _FARTHEST, angle], 0, 1 - 1e-12) * (NODES - 1)
    rest, node = np.modf(place)
    cell = (node[0] * NODES + node[1]).astype(int)
    density = np.zeros(NODES**2)
    for row, row_share in enumerate([1 - rest[0], rest[0]]):
        for column, share in enumerate([1 - rest[1], rest[1]]):
            density += np.bincount(cell + row * NODES + column, weights * row_share * share, NODES**2)
    return density


def _squares(vectors: FloatArray) -> FloatArray:
    return np.square(vectors).sum(axis=1, keepdims=True)


@cache
def _ground_distance() -> FloatArray:
    nodes = [(x, y) for x in np.linspace(0, _FARTHEST, NODES) for y in np.linspace(0, 1, NODES)]
    return cdist(nodes, nodes)


@cache
def _references() -> tuple[FloatArray, FloatArray]:
    """Return the densities of a two-sided disc and of a sphere, from evenly spread points."""
    share = (np.arange(_REFERENCE_POINTS) + 0.5) / _REFERENCE_POINTS
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(_REFERENCE_POINTS)
    around = np.column_stack([np.cos(turn), np.sin(turn), np.zeros_like(turn)])
    up = np.array([0.0, 0.0, 1.0])
    disc = np.tile(around * np.sqrt(share)[:, None], (2, 1))
    faces = np.repeat([up, -up], _REFERENCE_POINTS, axis=0)
    height = (2 * share - 1)[:, None]
    sphere = around * np.sqrt(1 - height**2) + height * up
    flat = joint_density(disc, faces, np.ones(len(disc)))
    return flat, joint_density(sphere, sphere, np.ones(len(sphere)))
