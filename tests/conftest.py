"""Property tests are seeded and quick. TREEALGO_EXAMPLES=100 runs a hundred times as many."""

import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    max_examples=round(25 * float(os.environ.get("TREEALGO_EXAMPLES", "1"))),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
