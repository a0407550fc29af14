"""The folder of downloaded files, each checked against the registry's hash."""

import os
from pathlib import Path

DataHome = str | os.PathLike[str] | None


def fetch_file(name: str, data_home: DataHome = None) -> Path:
    """Give the path of a file of the registry, downloading it if it is not there.

    Nothing is written when the file is in place, so the folder may be read-only.
    """
    import pooch

    home = data_home or os.environ.get("SKTEXTSEM_DATA") or pooch.os_cache("sktextsem")
    cache = pooch.Pooch(Path(home).expanduser().absolute(), base_url="")
    cache.load_registry(Path(__file__).with_name("registry.txt"))
    url, path = cache.get_url(name), cache.path / name
    try:
        return Path(cache.fetch(name))
    except (OSError, ValueError) as error:  # ValueError: the hash does not match
        state = "is damaged" if path.exists() else "is missing"
        raise OSError(
            f"{name} {state}, and could not be downloaded from {url} "
            f"({type(error).__name__}). Get that file in another way and put it, named "
            f"{path.name}, in the folder {path.parent}. To use another folder, pass "
            "data_home or set SKTEXTSEM_DATA."
        ) from error


def read_text(name: str, data_home: DataHome) -> str:
    """Give the text of a file of the registry."""
    return fetch_file(name, data_home).read_text(encoding="utf-8")
