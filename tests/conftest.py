"""Property tests are seeded and quick.

TREEALGO_EXAMPLES=100 runs a hundred times as many examples, and --hypothesis-seed=7 runs others.
"""

import os

from hypothesis import HealthCheck, settings


def pytest_configure(config):
    settings.register_profile(
        "seeded",
        max_examples=round(25 * float(os.environ.get("TREEALGO_EXAMPLES", "1"))),
        derandomize=config.getoption("--hypothesis-seed") is None,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")
