"""Finished trials on disk, in joblib's cache."""

import os
import pickle
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import joblib

from treealgo.data.sample import Sample
from treealgo.errors import ArgumentError, warn
from treealgo.study.fingerprint import Fingerprint
from treealgo.study.trial import Outcome, Trial


class Cache:
    """Outcomes, each under a hash of its algorithm, its data and its fold.

    joblib caches calls, so an entry is the result of a call that echoes it.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._keys: dict[Trial, str] = {}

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

    def load(
        self, code: Fingerprint, sample: Sample, trials: Sequence[Trial]
    ) -> dict[Trial, Outcome]:
        """The saved outcomes among one algorithm's trials. The others can then be saved."""
        if code.error:
            warn(
                f"The trials of {trials[0].algorithm!r} are not cached, because an edit to it "
                f"could go unnoticed ({code.error}). Keep that value out of its functions."
            )
            return {}
        shared = joblib.hash((code.digest, sample))
        saved = {}
        for trial in trials:
            self._keys[trial] = joblib.hash((shared, trial.test))
            # An entry that is absent, or that fails zlib's checksum, leaves its trial to run.
            with suppress(KeyError, TypeError, zlib.error):
                saved[trial] = pickle.loads(zlib.decompress(self._echo(self._keys[trial])))
        return saved

    def save(self, outcomes: Mapping[Trial, Outcome]) -> None:
        for trial, outcome in outcomes.items():
            if trial in self._keys and outcome.error is None:
                self._echo.call(self._keys[trial], zlib.compress(pickle.dumps(outcome)))
