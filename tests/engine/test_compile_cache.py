"""Whatever state numba's cache is in, kernels compile and give their results."""

import errno
import tempfile

import numba
import numpy as np
import pytest
from numba.core.caching import IndexDataCacheFile

from treealgo.compiling import compiled, kernel
from treealgo.compiling.caching import enable_caching

FLOATS, INTEGERS = np.array([1.5]), np.array([3])


def doubled(values):
    return 2 * values[0]


def run(values=FLOATS):
    """Double a value as a new process would."""
    with compiled(True):
        return kernel(doubled)(values)


def is_cached():
    dispatcher = numba.njit(doubled)
    enable_caching(dispatcher)
    dispatcher(FLOATS)
    return bool(dispatcher.stats.cache_hits)


def fill_disk(monkeypatch, writer):
    def refuse(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, writer, refuse)


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "damage", [lambda content: b"", lambda content: content[:-20], lambda content: content[::-1]]
)
def test_a_damaged_file_is_replaced(folder, files, damage):
    run()
    (file,) = folder.rglob(files)
    file.write_bytes(damage(file.read_bytes()))
    assert run() == 3
    assert is_cached()


def test_machine_code_with_one_wrong_bit_is_never_loaded(folder):
    run()
    (file,) = folder.rglob("*.nbc")
    file.write_bytes(flip_a_bit(file.read_bytes()))
    assert not is_cached()
    assert is_cached()


@pytest.mark.parametrize("writer", ["_save_index", "_save_data"])
def test_a_full_disk_only_leaves_the_code_unsaved(writer, monkeypatch):
    fill_disk(monkeypatch, writer)
    assert run() == 3
    assert not is_cached()


def test_a_damaged_index_that_cannot_be_replaced_is_passed_over(folder, monkeypatch):
    run()
    next(folder.rglob("*.nbi")).write_bytes(b"")
    fill_disk(monkeypatch, "_save_index")
    assert run() == 3


def test_an_index_that_names_the_code_for_other_arguments_is_not_believed(folder, monkeypatch):
    run(INTEGERS)
    next(folder.rglob("*.nbi")).unlink()
    fill_disk(monkeypatch, "_save_data")
    run(FLOATS)  # The new index now names the old file.
    assert run(FLOATS) == 3


def test_a_folder_that_gives_way_to_a_file_is_passed_over(folder):
    doubling = kernel(doubled)
    with compiled(True):
        doubling(INTEGERS)
        folder.rename(folder.with_name("moved"))
        folder.touch()
        assert doubling(FLOATS) == 3


def test_kernels_compile_where_no_folder_is_writable(folder, monkeypatch):
    def refuse(*args, **kwargs):
        raise PermissionError

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # How numba tries a folder.
    assert run() == 3
    assert not list(folder.rglob("*.nb?"))
