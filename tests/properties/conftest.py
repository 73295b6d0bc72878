import pytest

from treealgo.compiling import compiled


@pytest.fixture(params=["uncompiled", "compiled"])
def path(request):
    """Runs a test with every kernel as plain Python, and again with every kernel compiled."""
    with compiled(request.param == "compiled"):
        yield request.param
