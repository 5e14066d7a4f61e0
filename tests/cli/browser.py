"""Drives many.html and empty.html, which browser.c has put in the current folder."""

import shutil
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

PANES = "article:not([hidden]) .panes:not([hidden]) "
ROWS = PANES + ".types tbody tr:not([hidden])"
SHEET = PANES + "section:not([hidden])"


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        # Chromium's sandbox cannot start as root. No host name resolves, so nothing goes out.
        for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage",
                     "--host-resolver-rules=MAP * ~NOTFOUND"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.resize(1400)
        self.open("many.html")

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, name):
        self.browser.get(Path(name).resolve().as_uri())

    def resize(self, width):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def count(self, selector):
        return self.ask("document.querySelectorAll(arguments[0]).length", selector)

    def ask(self, expression, *arguments):
        return self.browser.execute_script("return " + expression, *arguments)

    def row(self, index):
        return self.ask("document.querySelectorAll(arguments[0])[arguments[1]]", ROWS, index)

    def name_in_row(self, index):
        return self.row(index).find_element(By.TAG_NAME, "code").text

    def expect_heading(self, name):
        WebDriverWait(self.browser, 20).until(lambda _: self.one(SHEET + " h3").text == name)
        self.assertEqual(self.count(SHEET), 1)

    def is_in_view(self, element):
        box = self.ask("arguments[0].getBoundingClientRect()", element)
        return -1 <= box["top"] < 780

    def test_the_address_holds_the_view(self):
        self.assertGreaterEqual(self.count(ROWS), 500)
        first, other = self.name_in_row(0), self.name_in_row(7)
        self.row(7).click()
        self.expect_heading(other)
        self.browser.refresh()
        self.expect_heading(other)
        self.browser.back()
        self.expect_heading(first)
        self.browser.forward()
        self.expect_heading(other)

    def test_sorting_lasts(self):
        self.one(PANES + "th.name button").click()
        self.browser.refresh()
        self.assertEqual(self.name_in_row(0)[:5], "kind0")

    def test_search_finds_types_members_and_functions(self):
        for word in ("struct kind317", "flag317", "VISIT317"):
            self.one("#search").send_keys(Keys.CONTROL, "a", Keys.NULL, word)
            self.assertLessEqual(self.count(ROWS), 2)
            self.assertIn("kind317", self.one(SHEET + " h3").text)
        self.browser.refresh()
        self.assertEqual(self.one("#search").get_attribute("value"), "VISIT317")
        self.one("#search").send_keys("no such thing")
        self.assertEqual(self.count(ROWS), 0)

    def test_arrow_keys_move_through_the_list(self):
        ActionChains(self.browser).send_keys(Keys.UP, *[Keys.DOWN] * 41, Keys.UP).perform()
        self.expect_heading(self.name_in_row(40))
        self.assertTrue(self.is_in_view(self.row(40)))

    def test_a_chosen_type_comes_into_view_whole(self):
        for width in (390, 900, 1920):
            self.resize(width)
            row = self.ask("[...document.querySelectorAll(arguments[0])].findLast(row => "
                           "/struct.*phone/.test(row.textContent))", ROWS)
            row.find_element(By.TAG_NAME, "a").send_keys(Keys.ENTER)
            heading = self.one(SHEET + " h3")
            self.assertRegex(heading.text, "^struct kind.*_on_one_line_of_a_phone$")
            self.assertTrue(self.is_in_view(heading), width)
            self.assertLessEqual(self.ask("document.documentElement.scrollWidth"), width)
            for box in (heading, self.one(PANES + ".list")):
                self.assertTrue(self.ask("arguments[0].scrollWidth <= arguments[0].clientWidth",
                                         box), width)

    def test_the_map_names_a_member_of_one_byte(self):
        self.one("#search").send_keys("struct kind317")
        self.assertIn("no samples", self.one(SHEET + " .legend").text)
        self.browser.find_element(By.PARTIAL_LINK_TEXT, "flag317 at 0").click()
        self.assertIn("visit317", self.one(SHEET + " tr.chosen").text)

    def test_dragging_selects_text(self):
        first = self.name_in_row(0)
        start, end = (self.row(i).find_element(By.CLASS_NAME, "share") for i in (1, 4))
        ActionChains(self.browser).click_and_hold(start).move_to_element(end).release().perform()
        self.assertIn(self.name_in_row(3), self.ask("String(getSelection())"))
        self.expect_heading(first)

    def test_events_owners_and_source(self):
        self.assertIn("Latency", self.one(PANES + "thead").text)
        self.browser.find_element(By.LINK_TEXT, "event1:ppp").click()
        self.assertNotIn("Latency", self.one(PANES + "thead").text)
        self.browser.find_element(By.LINK_TEXT, "Owners").click()
        self.assertRegex(self.name_in_row(5), r"^kind.*\.row\[\]$")
        self.browser.find_element(By.LINK_TEXT, "Source").click()
        self.browser.refresh()
        self.assertIn("event1", self.one("article:not([hidden]) h2").text)
        self.assertIn("p->row[p->total]", self.one(SHEET).text)

    def test_no_samples(self):
        self.open("empty.html")
        ActionChains(self.browser).send_keys(Keys.DOWN).click().perform()
        self.assertIn("No samples.", self.one("body").text)


unittest.main()
