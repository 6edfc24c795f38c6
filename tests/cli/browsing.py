"""The system's Chromium or Firefox under Selenium, and a server to point it at."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest

from support import SOLITAIRE

DESKTOP = (1280, 800)
PHONE = (360, 640)
UPRIGHT, SIDEWAYS = (375, 553), (844, 340)  # what a small phone leaves of its screen
ENTER, ESCAPE, RIGHT, DOWN = "\ue007", "\ue00c", "\ue014", "\ue015"
PATIENCE = 400  # seconds; the coach may have to compile
_QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --no-proxy-server --disable-dev-shm-usage "
    "--disable-background-networking --disable-component-update --disable-sync"
)
_QUIET_FIREFOX = {
    "network.dns.disabled": True,  # so only an address in digits can be reached
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "dom.push.connection.enabled": False,
}


class Browser:
    def __init__(self, profile):
        webdriver = pytest.importorskip("selenium.webdriver")
        chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (chromium and chromedriver):
            assert not os.environ.get("CI"), "CI must have chromium and chromedriver on PATH"
            pytest.skip("needs chromium and chromedriver on PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        for flag in (*_QUIET.split(), only_loopback, f"--user-data-dir={profile}"):
            options.add_argument(flag)
        if os.environ.get("CI") or (hasattr(os, "geteuid") and os.geteuid() == 0):
            options.add_argument("--no-sandbox")
        # Given the driver's path, Selenium does not run its manager, which downloads drivers and reports usage.
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(chromedriver))

    def open(self, address, size=DESKTOP):
        self.is_phone = min(size) < 500
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": self.is_phone}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": self.is_phone})
        self.driver.get("about:blank")
        self.driver.get(address)

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait_for(self, expression):
        from selenium.webdriver.support.wait import WebDriverWait

        def holds(_):
            assert not self.script_errors()
            return self.value(expression)

        return WebDriverWait(self.driver, PATIENCE, 0.05).until(holds, expression)

    def wait_for_text(self, name, words):
        self.wait_for(f"document.getElementById('{name}')?.innerText.includes({json.dumps(words)})")

    def script_errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def text(self, name):
        return self.value(f"document.getElementById('{name}').innerText")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, name):
        self.find(f"#{name}").click()

    def click_at(self, selector, times=1):
        """Where it now lies, whatever is there by the time of each click."""
        box = self.box(selector)
        self._gesture(*[[(round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2))]] * times)

    def press(self, keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(keys).perform()

    def hold_answers(self):
        """The server's answers reach this page only after `release_answers`, and then late."""
        self.driver.execute_script("""
            const prompt = window.promptFetch ??= window.fetch;
            const released = new Promise((resolve) => (window.release = resolve));
            window.fetch = async (...request) => {
                const answer = await prompt(...request);
                await released;
                await new Promise((resolve) => setTimeout(resolve, 100));
                return answer;
            };
            // The page's patience must not run out because this machine is busy.
            const timer = window.promptTimer ??= window.setTimeout;
            window.setTimeout = (work, delay) => (delay >= 3000 ? 0 : timer(work, delay));
        """)

    def release_answers(self):
        self.value("release()")

    def fail_once(self, action):
        """The next request for this action does not reach the server."""
        script = """
            const sound = window.fetch;
            window.fetch = (address, options) => {
                if (!address.endsWith(`/${arguments[0]}`)) return sound(address, options);
                window.fetch = sound;
                return Promise.reject(new TypeError("no network"));
            };
        """
        self.driver.execute_script(script, action)

    def box(self, selector):
        return self.value("document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)

    def is_on_screen(self, selector):
        box = self.box(selector)
        width, height = self.value("[innerWidth, innerHeight]")
        return box["width"] > 0 and min(box["left"], box["top"], width - box["right"], height - box["bottom"]) > -1

    def cards(self):
        """Those that lie face up, and are not wholly covered."""
        cards = "[...document.querySelectorAll('#table [data-card]:not(.buried)')]"
        return sorted(self.value(f"{cards}.map(card => card.dataset.card)"))

    def _spot(self, place, card=None):
        """A point on the top edge of a card, or of the top card of a place."""
        selector = f".spot[data-place='{place}']" + (f"[data-name='{card}']" if card else ":last-child")
        box = self.box(selector)
        return round(box["x"] + box["width"] / 2), round(box["y"] + 8)

    def _gesture(self, *strokes):
        """Each stroke presses at its first point, and lets go at its last. On a phone it is a finger's."""
        from selenium.webdriver.common.actions.action_builder import ActionBuilder
        from selenium.webdriver.common.actions.pointer_input import PointerInput

        kind = "touch" if self.is_phone else "mouse"
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        for first, *rest in strokes:
            actions.pointer_action.move_to_location(*first).pointer_down()
            for point in rest:
                actions.pointer_action.move_to_location(*point)
            actions.pointer_action.pointer_up()
        actions.perform()

    def tap(self, place, card=None, times=1):
        self._gesture(*[[self._spot(place, card)]] * times)

    def drag(self, card, source, target):
        start, end = self._spot(source, card), self._spot(target)
        self._gesture([start, (start[0] + 20, start[1] + 20), end])


class Firefox(Browser):
    """At the size of a desktop only."""

    def __init__(self):
        webdriver = pytest.importorskip("selenium.webdriver")
        firefox, geckodriver = shutil.which("firefox") or shutil.which("firefox-esr"), shutil.which("geckodriver")
        if not (firefox and geckodriver):
            pytest.skip("needs firefox and geckodriver on PATH")
        options = webdriver.FirefoxOptions()
        options.binary_location = firefox
        options.add_argument("-headless")
        for name, value in _QUIET_FIREFOX.items():
            options.set_preference(name, value)
        self.driver = webdriver.Firefox(options, webdriver.FirefoxService(geckodriver))
        self.driver.set_window_size(*DESKTOP)
        self.is_phone = False

    def open(self, address, size=DESKTOP):
        assert size == DESKTOP
        self.driver.get("about:blank")
        self.driver.get(address)
        self.driver.execute_script("""
            window.errors = [];
            addEventListener("error", (event) => errors.push(event.message));
            addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
        """)

    def script_errors(self):
        return self.value("window.errors ?? []")


class Server:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        self.port = urlsplit(self.address).port

    def request(self, path, body=None, **headers):
        """The status, the headers and the text of the answer. With a body it is a POST."""
        if isinstance(body, dict):
            body = json.dumps(body)
            headers.setdefault("Content-Type", "application/json")
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()

    def ask(self, path, body=None, status=200):
        given, _, text = self.request(f"/api/{path}", body)
        assert given == status, text
        return json.loads(text)

    def deal(self, variant, deal, **more):
        return self.ask("games", {"variant": variant, "deal": str(deal), **more})["name"]

    def do(self, name, action, status=200, **body):
        """An action on a game as it now stands."""
        return self.ask(f"games/{name}/{action}", {"revision": self.ask(f"games/{name}")["revision"], **body}, status)


@contextlib.contextmanager
def serving(*arguments, port=0, program=SOLITAIRE, **options):
    pytest.importorskip("starlette")
    command = [*program, "serve", *map(str, arguments), "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
