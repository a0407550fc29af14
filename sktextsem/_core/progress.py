"""The progress bar of long work."""

from typing import Any


def progress(
    description: str, total: int | None, verbose: Any, unit: str = "it"
) -> Any:
    """Open a tqdm bar, for a ``with`` block. It is silent unless `verbose`."""
    if not verbose:
        return _Silent()
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit)


class _Silent:
    """Stands for a bar. A disabled tqdm would still start a thread and take locks."""

    def __enter__(self) -> "_Silent":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def update(self, n: float = 1) -> None:
        pass

    def set_postfix(self, **values: Any) -> None:
        pass
