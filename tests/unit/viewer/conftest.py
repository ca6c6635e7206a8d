import pytest

from tests.browsing import client
from tests.desk import desk
from tests.shop import run_ids, shop


@pytest.fixture
def viewer(home, tmp_path_factory):
    """A client of a viewer over the shop. It must write nothing."""
    with shop(tmp_path_factory):
        yield client()


@pytest.fixture
def runs(viewer):
    return run_ids()


@pytest.fixture
def helpdesk(home, tmp_path_factory):
    """A client of a viewer over the desk and the pitfalls. It must write nothing."""
    with desk(tmp_path_factory):
        yield client()
