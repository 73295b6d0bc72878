"""What our tests share with those of the plugins."""

import gc

# By default, a seventh of the tests' time goes on searching the same long-lived objects for cycles.
gc.set_threshold(50_000, 20, 20)


def pytest_collection_finish():
    gc.freeze()
