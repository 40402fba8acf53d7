import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import hitprior as hp
from hitprior.chemistry import shape
from hitprior.chemistry.alpha import alpha_distances, facets
from hitprior.chemistry.conformers import low_energy_conformers
from hitprior.chemistry.shape import ShapeSettings, describe_shapes

POLYYNE, BENZENE, ADAMANTANE = "C#CC#CC#CC#C", "c1ccccc1", "C1C2CC3CC1CC(C2)C3"
PHENETHYLAMINE = "NCCc1ccccc1"


@pytest.fixture
def settings(tmp_path):
    with hp.limit_jobs(1):
        yield ShapeSettings(cache=tmp_path / "cache")


def positions(smiles):
    ensemble = low_energy_conformers(smiles, 0, 60)
    return ensemble.molecule.GetConformer(ensemble.kept[0]).GetPositions()


def test_known_shapes_land_at_their_corners(settings):
    table = describe_shapes([POLYYNE, BENZENE, ADAMANTANE], settings)
    np.testing.assert_allclose(table[["npr1", "npr2"]], [[0, 1], [0.5, 0.5], [1, 1]], atol=1e-3)
    side = np.sqrt(0.5)
    expected = [[0, side, 1], [side, 0, side], [1, side, 0]]
    np.testing.assert_allclose(table[["rod", "disc", "sphere"]], expected, atol=1e-3)
    assert table.alpha_flat[1] < table.alpha_sphere[1] / 10
    assert table.alpha_sphere[2] < table.alpha_flat[2] / 10
    assert np.isnan(table.alpha_flat[0])


@pytest.mark.parametrize("smiles", [POLYYNE, BENZENE, ADAMANTANE, PHENETHYLAMINE])
def test_shape_does_not_depend_on_rotation_position_or_atom_order(smiles):
    atoms = positions(smiles)
    generator = np.random.default_rng(1)
    for _ in range(4):
        order = generator.permutation(len(atoms))
        moved = Rotation.random(rng=generator).apply(atoms[order]) + 10
        # Atoms on one circle can be triangulated in several ways. Flat and sphere lie about 0.36 apart.
        np.testing.assert_allclose(alpha_distances(moved), alpha_distances(atoms), atol=0.01)


def test_a_salt_and_another_atom_order_have_the_very_same_shape(settings, tmp_path):
    first = describe_shapes([PHENETHYLAMINE], settings)
    second = describe_shapes(["c1cc(CC[NH3+])ccc1.[Cl-]"], ShapeSettings(cache=tmp_path / "other"))
    pd.testing.assert_frame_equal(
        first.drop(columns="smiles"), second.drop(columns="smiles"), check_exact=True
    )


def test_facets_of_a_convex_cage_cover_its_hull():
    atoms = positions(ADAMANTANE)
    hydrogens = atoms[10:]
    centres, normals, areas = facets(hydrogens)
    assert areas.sum() == pytest.approx(ConvexHull(hydrogens).area, rel=0.01)
    assert (np.sum((centres - hydrogens.mean(axis=0)) * normals, axis=1) > 0).all()


def test_conformers_differ_lie_in_the_window_and_give_their_median_ratios(settings):
    ensemble = low_energy_conformers("NCCCCCO", 0, 60)
    molecule = Chem.Mol(ensemble.molecule)
    energies = {}
    for conformer in molecule.GetConformers():
        types = rdForceFieldHelpers.MMFFGetMoleculeProperties(molecule)
        field = rdForceFieldHelpers.MMFFGetMoleculeForceField(molecule, types, confId=conformer.GetId())
        energies[conformer.GetId()] = field.CalcEnergy()
    kept = [number for number, energy in energies.items() if energy <= min(energies.values()) + 3]
    assert 1 < len(kept) < len(energies) == 16
    assert ensemble.kept == kept
    masses, ratios = np.array([atom.GetMass() for atom in molecule.GetAtoms()]), []
    for number in kept:
        atoms = molecule.GetConformer(number).GetPositions()
        spread = np.linalg.eigvalsh(np.cov(atoms.T, aweights=masses))
        moments = spread.sum() - spread[::-1]
        ratios.append(moments[:2] / moments[2])
    assert np.ptp(ratios, axis=0).min() > 0.01
    found = describe_shapes(["NCCCCCO"], settings)[["npr1", "npr2"]].iloc[0]
    np.testing.assert_allclose(found, np.median(ratios, axis=0), atol=1e-6)


def test_a_molecule_without_a_shape_says_why_and_the_batch_goes_on(settings, capfd):
    smiles = pd.Series(["OC1C[C@H]2CC[C@H]1C2", "OB(O)c1ccccc1", "CC O", "C" * 151], index=list("abcd"))
    table = describe_shapes(smiles, settings)
    assert "stereochemistry" in table.status["a"]
    assert (table.status["b"], table.force_field["b"]) == ("ok", "UFF")
    assert table.status["d"] == "more than 150 heavy atoms"
    assert table.npr1.notna().tolist() == [False, True, False, False]
    assert capfd.readouterr() == ("", "")


def test_running_out_of_time_is_reported_and_not_remembered(settings):
    hurried = ShapeSettings(seconds=1e-6, cache=settings.cache)
    assert describe_shapes([BENZENE], hurried).status.item() == "time limit reached"
    assert describe_shapes([BENZENE], settings).status.item() == "ok"


def test_an_interrupted_run_resumes_where_it_stopped(settings, monkeypatch):
    started = []

    def interrupted_once(smiles, seed, seconds):
        started.append(smiles)
        if len(started) == 3:
            raise KeyboardInterrupt
        return low_energy_conformers(smiles, seed, seconds)

    monkeypatch.setattr(shape, "low_energy_conformers", interrupted_once)
    smiles = ["CCO", BENZENE, "CCN"]
    with pytest.raises(KeyboardInterrupt):
        describe_shapes(smiles, settings)
    assert describe_shapes(smiles, settings).npr1.notna().all()
    assert started == [*smiles, "CCN"]
    describe_shapes(["CCO"], ShapeSettings(cache=settings.cache, seed=1))
    assert started[4:] == ["CCO"]
    assert BENZENE.encode() not in (settings.cache / "shapes.sqlite").read_bytes()


def test_worker_processes_give_the_serial_result(settings, tmp_path):
    smiles = [PHENETHYLAMINE, "CCCCO", "OC1C[C@H]2CC[C@H]1C2"]
    serial = describe_shapes(smiles, settings)
    with hp.limit_jobs(2):
        pd.testing.assert_frame_equal(
            describe_shapes(smiles, ShapeSettings(cache=tmp_path / "other")), serial
        )


def test_an_unusable_cache_is_named(tmp_path):
    (tmp_path / "shapes.sqlite").write_text("someone else's notes, and no database at all")
    with pytest.raises(hp.InputError, match=r"shapes\.sqlite.*cache="):
        describe_shapes(["CCO"], ShapeSettings(cache=tmp_path))
    with pytest.raises(hp.InputError, match="no cache can be kept"):
        describe_shapes(["CCO"], ShapeSettings(cache=tmp_path / "shapes.sqlite" / "below"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_inside_rdkit_stops_the_run_and_stores_nothing(settings, monkeypatch):
    embed, senders = rdDistGeom.EmbedMultipleConfs, []

    def interrupted(molecule, count, parameters):
        if count > 1:
            senders.append(subprocess.Popen(["sh", "-c", f"sleep 0.1; kill -INT {os.getpid()}"]))
            # Far more work than the signal needs to arrive.
            count = 10_000
        return embed(molecule, count, parameters)

    with monkeypatch.context() as patch:
        patch.setattr(rdDistGeom, "EmbedMultipleConfs", interrupted)
        with pytest.raises(KeyboardInterrupt):
            describe_shapes([ADAMANTANE], settings)
    senders[0].wait()
    assert describe_shapes([ADAMANTANE], settings).n_conformers.item() == 16
