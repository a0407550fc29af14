"""The progress bar of long work."""

from contextlib import AbstractContextManager, nullcontext


class Bar:
    """What is asked of a bar. This one does nothing.

    A disabled tqdm would still start a thread and take locks.
    """

    def update(self, n: float = 1) -> None:
        """Count `n` more steps as done."""

    def set_postfix(self, **values: object) -> None:
        """Show figures behind the bar."""


def progress(
    description: str, total: int | None, verbose: int, unit: str = "it"
) -> AbstractContextManager[Bar]:
    """Open a tqdm bar, for a ``with`` block. It is silent unless `verbose`."""
    if not verbose:
        return nullcontext(Bar())
    from tqdm import tqdm

    return tqdm(desc=description, total=total, unit=unit)
