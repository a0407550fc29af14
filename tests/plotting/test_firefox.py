"""The core of both pages in an ordinary Firefox, which Playwright cannot drive."""

import base64

import numpy as np
import pandas as pd
import pytest

from sktextsem.plotting import TopicBrowser

from .cases import planted, tickets, tickets_page
from .pages import content_of, pixels_in, program, read_pdf

selenium = pytest.importorskip("selenium.webdriver")
waiting = pytest.importorskip("selenium.webdriver.support.wait")


class Firefox:
    """A window, with short names for what the tests do in it."""

    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def open(self, html, address=""):
        path = self.folder / f"{len(list(self.folder.iterdir()))}.html"
        path.write_text(html, encoding="utf-8")
        self.driver.get(f"{path.as_uri()}#{address}")

    def until(self, condition):
        return waiting.WebDriverWait(self.driver, 30, 0.05).until(lambda _: condition())

    def find(self, selector):
        return self.until(lambda: self.driver.find_element("css selector", selector))

    def texts(self, selector):
        self.find("body[data-ready]")
        code = "return [...document.querySelectorAll(arguments[0])]"
        return self.driver.execute_script(f"{code}.map(n => n.textContent)", selector)

    def actions(self):
        return selenium.ActionChains(self.driver, duration=0)

    def download(self):
        self.find("#download").click()
        path = self.folder / "documents.csv"
        self.until(lambda: path.exists() and path.read_bytes().endswith(b"\r\n"))
        table = pd.read_csv(path, index_col="Row")
        path.unlink()
        return table


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firefox")
    options = selenium.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    for name, value in {
        # Nothing that the browser does in the background can then reach a network.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
    }.items():
        options.set_preference(name, value)
    service = selenium.FirefoxService(program("geckodriver"))
    with selenium.Firefox(options, service) as driver:
        driver.set_window_size(1366, 768)
        yield Firefox(driver, folder)


def test_keys_search_choose_and_filter_and_the_csv_agrees(firefox):
    table, keys = tickets()[1], selenium.Keys
    firefox.open(
        tickets_page().to_html(), "from.opened=2024-06-01&view=map&group=parent"
    )
    firefox.find("body[data-ready]")
    firefox.actions().send_keys("/", "“TOP up” can’t").perform()
    found = table[table["text"].str.contains("top[ -]up")].query("opened >= '2024-06'")
    found = found[found["text"].str.contains("can't")]
    assert firefox.texts("#n-texts") == [f"{len(found)} texts"]
    assert set(firefox.texts("mark")) == {"top up", "top-up", "can't"}

    for _ in range(20):
        firefox.actions().send_keys(keys.TAB).perform()
        key = firefox.driver.switch_to.active_element.get_attribute("data-key") or ""
        if key.startswith("parent"):
            break
    firefox.actions().send_keys(keys.ENTER).perform()
    found = found[(found["theme"] >= 0) & (found["theme"] % 7 == int(key[-1]))]
    firefox.driver.refresh()
    assert firefox.texts("#n-texts") == [f"{len(found)} texts"]
    assert firefox.download()["Text"].to_dict() == found["text"].to_dict()
    pages, colour = read_pdf(base64.b64decode(firefox.driver.print_page()))
    assert colour > 0 and pages[0].endswith("beyond noise.")
    assert all(ticket in " ".join(pages) for ticket in found["ticket"])
    firefox.driver.back()
    firefox.until(lambda: not firefox.texts("#chips bdi")[1:])


def test_the_mouse_draws_and_a_finger_reads_a_point(firefox):
    content = content_of(tickets_page())
    points = np.transpose([content["layouts"][-1][axis] for axis in "xy"])
    firefox.open(tickets_page().to_html(), "has.ticket=t123&view=map")
    box = firefox.find("body[data-ready] #tsne canvas").rect
    pixels = pixels_in(box, points, [(0, 0), points.max(axis=0)])
    pixels = pd.DataFrame(pixels, content["documents"]["position"][: len(points)])
    pixels = pixels.loc[[123, *range(1230, 1240)]]
    x, y = pixels.loc[123].round()

    finger = selenium.common.actions.pointer_input.PointerInput("touch", "finger")
    touch = selenium.ActionChains(firefox.driver, duration=0, devices=[finger])
    touch.w3c_actions.pointer_action.move_to_location(x, y).pointer_down().pointer_up()
    touch.perform()
    assert firefox.find("#picked .entry").get_attribute("data-row") == "123"

    drag = firefox.actions()
    pointer = drag.w3c_actions.pointer_action
    pointer.move_to_location(x - 15, y - 15).pointer_down()
    for across, down in [(15, -15), (15, 15), (-15, 15)]:
        pointer.move_to_location(x + across, y + down)
    pointer.pointer_up()
    drag.perform()
    apart = (pixels - [x, y]).abs().max(axis=1)
    selected = set(firefox.download().index)
    assert set(apart.index[apart < 14]) <= selected <= set(apart.index[apart < 16])


def test_a_word_leads_to_its_topic_in_a_notebooks_frame(firefox):
    model, texts, _ = planted()
    view = TopicBrowser.from_estimator(model, texts, names=["First", "Second", "Third"])
    firefox.open("<!DOCTYPE html>" + view._repr_html_())
    firefox.driver.switch_to.frame(0)
    firefox.find("body[data-ready] #search").send_keys("W07", selenium.Keys.ENTER)
    firefox.find("#topic-list button").click()
    assert firefox.texts("#heading .name, #chips bdi") == [
        "Topic: Second",
        "Word: w07",
        "Second",
    ]
