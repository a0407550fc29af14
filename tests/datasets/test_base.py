import hashlib
import os
from pathlib import Path

import pooch
import pytest
import requests

from sktextsem import datasets
from sktextsem.datasets._base import fetch_file

NAME = "stop_words/SMART.dat"
FETCHERS = [name for name in datasets.__all__ if name.startswith("fetch_")]


@pytest.fixture
def serve(monkeypatch):
    """Stand in for the network: every download gives this content, or raises it."""

    def install(content):
        urls = []

        def download(url, output_file, cache):
            urls.append(url)
            if isinstance(content, Exception):
                raise content
            Path(output_file).write_bytes(content)

        monkeypatch.setattr(pooch.core, "choose_downloader", lambda *_, **__: download)
        return urls

    return install


@pytest.mark.parametrize("fetcher", FETCHERS)
def test_a_failed_download_names_the_url_and_the_folder(fetcher, serve, tmp_path):
    urls = serve(requests.ConnectionError("no route"))
    required = ["laptops"] if fetcher == "fetch_semeval" else []
    with pytest.raises(OSError, match="is missing") as raised:
        getattr(datasets, fetcher)(*required, data_home=tmp_path)
    assert urls[0] in str(raised.value)
    assert f"in the folder {tmp_path}{os.sep}" in str(raised.value)


def test_a_wrong_download_is_not_kept(serve, tmp_path):
    serve(b"<html>Sign in to use this network</html>")
    with pytest.raises(OSError, match="could not be downloaded"):
        fetch_file(NAME, tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_again_if_damaged(obtain, serve, tmp_path):
    content = obtain(fetch_file, NAME).read_bytes()
    urls = serve(content)
    path = fetch_file(NAME, tmp_path)
    assert path == tmp_path / NAME
    assert fetch_file(NAME, str(tmp_path)) == path
    assert len(urls) == 1

    path.write_bytes(content[:100])
    assert fetch_file(NAME, tmp_path).read_bytes() == content

    path.write_bytes(content[:100])
    serve(requests.Timeout())
    with pytest.raises(OSError, match="is damaged"):
        fetch_file(NAME, tmp_path)


def test_the_argument_wins_over_the_variable_and_that_over_the_cache(
    serve, tmp_path, monkeypatch
):
    serve(requests.ConnectionError())
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("SKTEXTSEM_DATA", str(tmp_path / "variable"))
    with pytest.raises(OSError, match=r"argument.stop_words"):
        fetch_file(NAME, tmp_path / "argument")
    with pytest.raises(OSError, match=r"variable.stop_words"):
        fetch_file(NAME)
    monkeypatch.setenv("SKTEXTSEM_DATA", "")
    with pytest.raises(OSError, match=r"cache.sktextsem.stop_words"):
        fetch_file(NAME)


def test_a_filled_folder_is_only_read(obtain, serve, tmp_path):
    name = "bbc/bbc-fulltext.zip"
    (tmp_path / "bbc").mkdir()
    (tmp_path / name).write_bytes(obtain(fetch_file, name).read_bytes())
    urls = serve(requests.ConnectionError())
    datasets.fetch_bbc("test", data_home=tmp_path)
    assert not urls
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "bbc", tmp_path / name]


def test_every_url_is_pinned_to_a_commit():
    registry = Path(datasets.__file__).with_name("registry.txt").read_text()
    for line in registry.splitlines():
        _, checksum, url = line.split()
        assert len(checksum.removeprefix("sha256:")) == 2 * hashlib.sha256().digest_size
        assert url.startswith("https://")
        assert len(url.split("/")[5]) == 40
