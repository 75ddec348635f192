import json
import shutil
import socket
from base64 import b64decode, b64encode
from urllib.parse import quote

import numpy as np
import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from siting.report.words.formats import format_travel
from tests.builders import haversine_m
from tests.report.browsing import pixels_near
from tests.report.plans import measured, page_of, scatter

# Marionette's own profile turns off updates and telemetry. With no names, no host is reached.
NO_NETWORK = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}
WATER, INK = (213, 225, 234), (20, 32, 46)


@pytest.fixture
def firefox(need, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    need(program, "no Firefox is on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    client = Marionette(
        bin=program,
        port=port,
        headless=True,
        prefs=NO_NETWORK | saving,
        gecko_log=str(tmp_path / "gecko.log"),
    )
    client.start_session()
    yield client
    client.quit(in_app=False)
    client.cleanup()


def test_the_page_draws_measures_and_saves_in_firefox(firefox, shared, tmp_path):
    accidents = scatter(300)
    html = page_of(measured(accidents, scatter(3, seed=1), radius="9km"))
    tile = b64encode((shared / "tiles" / "10_530_682.mvt").read_bytes()).decode()
    index = json.dumps({"tiles": [f"data:;base64,{tile}"]})
    html = html.replace("https://tiles.openfreemap.org/planet", f"data:,{quote(index)}")
    watch = "faults = []; onerror = onunhandledrejection = (fault) => faults.push(`${fault}`)"
    (path := tmp_path / "report.html").write_text(
        html.replace("<head>", f"<head><script>{watch}</script>"), "utf-8"
    )

    def run(script):
        return firefox.execute_script(f"return {script}", sandbox=None)

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    wait = Wait(firefox, timeout=60).until
    firefox.set_window_rect(width=1000, height=700)
    firefox.navigate(path.as_uri())
    wait(lambda _: run("document.body.dataset.ready && Siting.view.paper.base?.shown"))
    run("Siting.view.scrollTo()")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=find(".site")).pointer_down()
    mouse.pointer_move(30, 20, origin="pointer").pointer_move(30, 20, origin="pointer")
    mouse.pointer_up().perform()
    sites = np.array(run("Siting.view.scene.sites.map((site) => [site.lon, site.lat])"))
    mean = haversine_m(sites, accidents).min(axis=1).mean()
    assert find(".badge").text == "Edited"
    assert find("[data-figure=mean] .now").text == format_travel(mean, "m")

    assert pixels_near(b64decode(firefox.screenshot(find(".folium-map"))), WATER, 2) > 100
    find(".to-image").click()
    image = wait(lambda _: next((p.read_bytes() for p in tmp_path.glob("map-*.png")), None))
    assert pixels_near(image, WATER, 2) > 400
    assert pixels_near(image, INK, 2) > 3000
    assert run("faults") == []
