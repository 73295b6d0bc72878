"""Finished trials on disk, in joblib's cache."""

import os
import pickle
import zlib
from collections.abc import Sequence
from pathlib import Path

import joblib

from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError, warn
from treealgo.study.fingerprint import Fingerprint
from treealgo.study.trial import Outcome, Trial


class Cache:
    """Outcomes by key. joblib caches calls, so an entry is the result of a call that echoes it."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        # It is local, because joblib prepares only the first folder that a function is cached in.
        def echo(key: str, entry: bytes | None = None) -> bytes:
            if entry is None:
                raise KeyError(key)
            return entry

        try:
            # joblib writes a .gitignore, which must not replace one of the user's.
            memory = joblib.Memory(Path(folder, "treealgo-trials"), verbose=0)
            self._echo = memory.cache(echo, ignore=["entry"])
            self._echo.check_call_in_cache("")
        except ValueError:  # joblib's record of `echo` is damaged.
            self._echo.clear(warn=False)
        except OSError as error:
            raise ArgumentError(
                f"cache is {str(folder)!r}, which cannot be a folder: {error.strerror}. "
                "Give another path."
            ) from error

    def keys(self, code: Fingerprint, sample: Sample, trials: Sequence[Trial]) -> dict[Trial, str]:
        """A hash of all that leads to each outcome. Code that cannot be read gets no keys."""
        if code.error:
            warn(
                f"The trials of {trials[0].algorithm!r} are not cached, because an edit to it "
                f"could go unnoticed ({code.error}). Keep that value out of its functions."
            )
            return {}
        shared = joblib.hash((code.digest, sample))
        return {trial: joblib.hash((shared, trial.test)) for trial in trials}

    def load(self, key: str) -> Outcome | None:
        """The saved outcome. An entry that fails zlib's checksum counts as none."""
        try:
            outcome: Outcome = pickle.loads(zlib.decompress(self._echo(key)))
        except (KeyError, TypeError, zlib.error):
            return None
        return outcome

    def save(self, key: str, outcome: Outcome) -> None:
        self._echo.call(key, zlib.compress(pickle.dumps(outcome)))
