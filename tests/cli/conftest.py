import shutil

import pytest
from browsing import Browser, Firefox, serving
from seating import Seat

from solitaire_agents.data import DATA

# An agent that thinks until it is let go.
_SLOW_AGENT = """
import pathlib, time

def policy(observation, mask):
    pathlib.Path("asked").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.05)
    return mask.argmax()
"""


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.driver.quit()


@pytest.fixture(scope="session")
def firefox():
    started = Firefox()
    yield started
    started.driver.quit()


@pytest.fixture(scope="session")
def table_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("table") / "games"


@pytest.fixture(scope="session")
def table_server(table_folder):
    home = table_folder.parent
    table_folder.mkdir()
    (home / "slow.py").write_text(_SLOW_AGENT)
    shutil.copy(DATA / "heuristic" / "gilbert.json", home / "ppo")
    with serving("--folder", table_folder, "--agent", "./ppo", "--agent", "slow:policy", cwd=home) as started:
        yield started


def _seated(browser, server, folder):
    yield Seat(browser, server, folder)
    assert not browser.script_errors()
    browser.open("about:blank")


@pytest.fixture
def seat(browser, table_server, table_folder):
    yield from _seated(browser, table_server, table_folder)


@pytest.fixture(params=["browser", "firefox"])
def any_seat(request, table_server, table_folder):
    """In Chromium, and in Firefox where that is installed."""
    yield from _seated(request.getfixturevalue(request.param), table_server, table_folder)
