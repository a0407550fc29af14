"""What importing and a first call need: no extra, no compiler, no writable folder."""

import shutil
from pathlib import Path

import sktextsem

EXTRAS = [
    *("onnxruntime", "tokenizers", "huggingface_hub"),
    *("torch", "transformers", "h5py"),
    "matplotlib",
    *("dask", "distributed"),
]


def test_importing_loads_no_extra_and_compiles_nothing(run_capped, tmp_path):
    code = f"""
        import sys
        import sktextsem
        assert "numba" not in sys.modules

        from numba.core import event
        with event.install_recorder("numba:compile") as compiled:
            for name in dir(sktextsem):
                getattr(sktextsem, name)
        assert not compiled.buffer
        assert "sktextsem._core.lanes" not in sys.modules
        assert not {EXTRAS} & sys.modules.keys()
    """
    run_capped(code, NUMBA_CACHE_DIR=str(tmp_path))


def test_a_missing_extra_is_named(run_capped):
    code = f"""
        import sys
        from importlib.machinery import PathFinder

        class Uninstalled(PathFinder):
            def find_spec(name, *arguments):
                if name not in {EXTRAS}:
                    return PathFinder.find_spec(name, *arguments)

        sys.meta_path[sys.meta_path.index(PathFinder)] = Uninstalled

        import pytest
        from sklearn.decomposition import NMF
        from sktextsem.plotting import DocumentMap, TopWordsDisplay
        from tests.estimators import COUNTS, WORDS, select

        for case in select():
            if case.needs:
                extra = "torch" if "torch" in case.needs else "embed"
                with pytest.raises(ImportError, match=f"'{{extra}}' extra"):
                    case.instance().fit(*case.data())
        model = NMF(3).fit(COUNTS)
        with pytest.raises(ImportError, match="'plot' extra"):
            TopWordsDisplay.from_estimator(model, feature_names=WORDS)
        DocumentMap.from_estimator(model, COUNTS, feature_names=WORDS).to_html()
    """
    run_capped(code)


def test_a_second_process_compiles_nothing(run_capped):
    code = """
        from numba.core import event
        from tests.estimators import answers, select

        with event.install_recorder("numba:compile") as compiled:
            for case in select():
                if not case.needs:
                    answers(case.fit(), case.data()[0])
        print(*{entry.data["dispatcher"].__name__ for _, entry in compiled.buffer})
    """
    # Earlier tests have mostly been the first process.
    compiled = run_capped(code, seconds=600).split()
    assert not (compiled and run_capped(code, seconds=600).split())


def test_no_folder_needs_to_be_writable(run_capped, tmp_path):
    # Permissions do not bind root, but nobody can make a folder where a file is.
    package = tmp_path / "sktextsem"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(sktextsem.__file__).parent, package, ignore=ignore)
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    files = set(tmp_path.rglob("*"))
    code = f"""
        import sys
        sys.path.insert(0, {str(tmp_path)!r})
        import sktextsem
        assert sktextsem.__path__ == [{str(package)!r}]
        for name in dir(sktextsem):
            getattr(sktextsem, name)
        # Every kernel is declared by now. One of the smallest shows that they compile.
        from numba.core import event
        from sktextsem.metrics import jensen_shannon_distances
        with event.install_recorder("numba:compile") as compiled:
            print(jensen_shannon_distances([[1, 3]], [[2, 6]]).round(6))
        assert compiled.buffer
    """
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    assert run_capped(code, NUMBA_CACHE_DIR="", **home).strip() == "[[0.]]"
    assert set(tmp_path.rglob("*")) == files
