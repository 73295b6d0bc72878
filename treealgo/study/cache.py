"""Finished trials on disk, in joblib's store, which writes each entry atomically."""

import os
import pickle
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import joblib

from treealgo.errors import ArgumentError
from treealgo.study.trial import Outcome, Trial


class Cache:
    """Outcomes, each under a hash of its algorithm, its data and its fold."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._keys: dict[Trial, tuple[str, str]] = {}
        try:
            # joblib writes a .gitignore, which must not replace one of the user's.
            self._store = joblib.Memory(Path(folder, "treealgo-trials"), verbose=0).store_backend
        except OSError as error:
            raise ArgumentError(
                f"cache is {str(folder)!r}, which cannot be a folder: {error.strerror}. "
                "Give another path."
            ) from error

    def load(self, digest: str, data: object, trials: Sequence[Trial]) -> dict[Trial, Outcome]:
        """The saved outcomes among one algorithm's trials. The others can then be saved."""
        shared = joblib.hash((digest, data))
        saved = {}
        for trial in trials:
            key = self._keys[trial] = shared, joblib.hash(trial.test)
            # An entry that is absent, or that fails zlib's checksum, leaves its trial to run.
            with suppress(Exception):
                saved[trial] = pickle.loads(zlib.decompress(self._store.load_item(key)))
        return saved

    def save(self, outcomes: Mapping[Trial, Outcome]) -> None:
        for trial, outcome in outcomes.items():
            if trial in self._keys and outcome.error is None:
                self._store.dump_item(self._keys[trial], zlib.compress(pickle.dumps(outcome)))
