import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import hitprior as hp
from hitprior.datasets import public

CONTENT = b"smiles,kinase,GPCR\nCCO,1,0\nCCN,0,0\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """ToxCast's address is a loopback server on this folder, and the cache is empty."""
    folder = tmp_path / "served"
    folder.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=partial(server.serve_forever, 0.01)).start()
    address = f"http://127.0.0.1:{server.server_port}/screen.csv"
    monkeypatch.setattr(public, "_TOXCAST", public._Download(address, hashlib.sha256(CONTENT).hexdigest()))
    monkeypatch.setattr(public.pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HITPRIOR_DATA", raising=False)
    yield folder
    server.shutdown()
    server.server_close()


def test_the_bundled_screen_has_its_credit_and_licence_beside_it():
    credit = public.BUNDLED.with_name("CREDIT.txt").read_text()
    assert "10.1021/acs.jcim.4c01547" in credit
    assert "Copyright (c) 2023 Joshua Hesse" in credit
    assert "Permission is hereby granted" in credit


def test_a_file_is_downloaded_once(served):
    (served / "screen.csv").write_bytes(CONTENT)
    assert hp.datasets.toxcast().assays == ["GPCR", "kinase"]
    (served / "screen.csv").unlink()
    assert hp.datasets.toxcast().n_hits == 1


def test_a_failed_download_gives_the_address_and_the_folder(served, tmp_path):
    with pytest.raises(
        hp.InputError, match=r"Fetch it from http://127\S+/screen\.csv .*HITPRIOR_DATA"
    ) as caught:
        hp.datasets.toxcast()
    assert str(tmp_path / "cache") in str(caught.value)


def test_a_download_with_another_checksum_is_not_kept(served, tmp_path):
    (served / "screen.csv").write_bytes(CONTENT + b"CCC,1,1\n")
    with pytest.raises(hp.InputError, match="another checksum"):
        hp.datasets.toxcast()
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("inside", [".", "screens"])
def test_the_named_folder_is_used_and_checked_but_never_changed(served, tmp_path, monkeypatch, inside):
    file = tmp_path / "data" / inside / "screen.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    monkeypatch.setenv("HITPRIOR_DATA", str(tmp_path / "data"))
    assert hp.datasets.toxcast().n_hits == 1
    file.write_bytes(b"edited")
    with pytest.raises(hp.InputError, match="not the published file"):
        hp.datasets.toxcast()
    assert file.read_bytes() == b"edited"
