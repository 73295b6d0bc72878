"""How many examples the kit tries in our own tests, and with which seed."""

from zlib import crc32

from hypothesis import core, settings


def effort(examples, *case):
    """Options for a check. The count grows with the profile's, and each case has its own tables."""
    return {
        "examples": max(1, round(examples * settings().max_examples / 25)),
        "seed": crc32(repr(case).encode(), core.global_force_seed or 0),
    }
