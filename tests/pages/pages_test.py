"""Works the pages in headless Chromium. $STRIDESCOPE is the program; screenshots go to $STRIDESCOPE_SCREENSHOTS."""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

if not shutil.which("chromedriver"):
    sys.exit(77)

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import WebDriverWait

BRIGHTEN = "assets/examples/brighten.toml"
HOSTILE = "</script><img src=x onerror=document.title=1>"


def stridescope(*words):
    return subprocess.run([os.environ["STRIDESCOPE"], *map(str, words)], capture_output=True, text=True)


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        for flag in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--disable-background-networking"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.resize(1400, 900)
        self.browser.get("about:blank")
        self.browser.get_log("performance")

    def tearDown(self):
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"], [])
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        asked = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
        self.assertEqual([each["request"]["url"] for each in asked
                          if each["type"] != "Document" and not each["request"]["url"].startswith("data:")], [])

    def resize(self, width, height):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 800})

    def settle(self):
        WebDriverWait(self.browser, 30, 0.02).until(lambda browser: browser.execute_script(
            "const main = document.querySelector('main'); return main && main.ariaBusy !== 'true'"))
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def open(self, path):
        self.browser.get(path.as_uri())
        self.settle()

    def open_check(self, *words):
        page = self.folder / "page.html"
        self.assertEqual(stridescope("check", "--format", "html", "-o", page, *words).returncode, 1)
        self.open(page)
        return page

    def text(self, selector="body"):
        return self.browser.find_element("css selector", selector).text

    def click(self, label):
        self.browser.find_element("xpath", f"//*[self::button or self::a][contains(., '{label}')]").click()
        self.settle()

    def press(self, key):
        ActionChains(self.browser).send_keys(key).perform()
        self.settle()

    def ask_map(self, expression, number=0):
        return self.browser.execute_script(
            f"const map = document.querySelectorAll('.sheets canvas')[{number}].view; return {expression}")

    def place_of(self, x, y, number=0):
        centre = self.ask_map(f"map.centreOf({y} * map.sheet.width + {x})", number)
        box = self.ask_map("(map.canvas.scrollIntoView({block: 'nearest'}), map.canvas.getBoundingClientRect())", number)
        return {"x": box["x"] + centre["x"], "y": box["y"] + centre["y"]}

    def colour_at(self, x, y):
        return self.ask_map(f"(({{x, y}}) => [...map.canvas.getContext('2d').getImageData(x + 5, y + 9, 1, 1).data])"
                            f"(map.centreOf({y} * map.sheet.width + {x}))")

    def mouse(self, kind, place, **more):
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **place, **more})
        self.settle()

    def choose(self, place):
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, place, button="left", clickCount=1)

    def touch(self, kind, *places):
        points = [{"id": number, **place} for number, place in enumerate(places)]
        self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        self.settle()

    def keep_screenshot(self, name):
        if os.environ.get("STRIDESCOPE_SCREENSHOTS"):
            self.browser.save_screenshot(f"{os.environ['STRIDESCOPE_SCREENSHOTS']}/page-{name}.png")

    def test_an_elements_thread_is_that_of_trace(self):
        self.open_check(BRIGHTEN, "--fixes")
        for x, y in ((0, 0), (19, 3), (23, 2), (9, 7)):
            trace = json.loads(stridescope("trace", BRIGHTEN, "--format", "json", "--element", f"out:{x},{y},0").stdout)
            block, thread = (",".join(map(str, trace["accesses"][0][key][:2])) for key in ("block", "thread"))
            self.mouse("mouseMoved", self.place_of(x, y))
            self.assertEqual(self.text("code.thread"), f"block ({block}) thread ({thread})")
        self.assertIn("+ ((float*)((char*)out + y * pitch))[x]", self.text(".diff"))
        self.assertIn("out[y * width + x]", self.text(".code .error"))
        self.keep_screenshot("desktop")

    def test_choosing_a_thread_lights_what_it_touched(self):
        self.open_check("assets/lessons/matrix-product.toml")
        self.choose(self.place_of(5, 2, 2))
        lit = [sorted(self.ask_map("[...map.owner.marksIn(map)].map(([cell]) => cell)", number)) for number in range(3)]
        self.assertEqual(lit, [[2 * 6 + i for i in range(6)], [i * 6 + 5 for i in range(6)], [2 * 12 + 5]])
        self.keep_screenshot("thread")

    def test_keys_the_wheel_and_the_themes(self):
        self.open_check(BRIGHTEN)
        self.choose(self.place_of(3, 1))
        self.press(Keys.ARROW_RIGHT)
        self.assertIn("out + 144 B", self.text(".selected"))
        untouched, fitted = self.colour_at(2, 10), self.ask_map("map.scale")
        self.press("l")
        self.assertNotEqual(self.colour_at(2, 10), untouched)
        self.keep_screenshot("other-theme")
        place = self.place_of(6, 4)
        self.mouse("mouseWheel", place, deltaX=0, deltaY=-100)
        self.assertGreater(self.ask_map("map.scale"), fitted)
        self.assertAlmostEqual(self.place_of(6, 4)["x"], place["x"], delta=1.5)
        self.press("f")
        self.assertEqual(self.ask_map("map.scale"), fitted)
        self.press("[")
        self.assertEqual(self.text(".timeline .on"), "alloc out")

    def test_on_a_phone(self):
        self.resize(390, 844)
        self.open_check(BRIGHTEN, "--fixes")
        self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), 390)
        self.keep_screenshot("phone")
        self.touch("touchStart", self.place_of(4, 0))
        self.touch("touchEnd")
        self.assertEqual(self.text("code.thread"), "block (0,0) thread (4,0)")
        fitted, left, right = self.ask_map("map.scale"), self.place_of(10, 5), self.place_of(14, 5)
        self.touch("touchStart", left, right)
        self.touch("touchMove", left, self.place_of(22, 5))
        self.touch("touchEnd")
        self.assertGreater(self.ask_map("map.scale"), 2 * fitted)

    def test_the_users_text_stays_text(self):
        source = self.folder / f"{HOSTILE}.cu"
        source.parent.mkdir()
        source.write_text(f'#include <cstdio>\n__global__ void k(int* p) {{ p[9] = 1; }}  // {HOSTILE}\n'
                          f'int main() {{ int* p; cudaMalloc(&p, 4); k<<<1, 1>>>(p); puts("{HOSTILE}"); }}\n')
        self.open_check(source)
        self.assertIn(HOSTILE[2:], self.browser.title)
        for selector in (".code", ".output"):
            self.assertIn(HOSTILE, self.text(selector))
        self.assertEqual(self.browser.find_elements("css selector", "img"), [])
        scenario = self.folder / "named.toml"
        scenario.write_text("format = 1\ncode = '__global__ void k() {}'\n"
                            f"[[launch]]\nkernel = '{HOSTILE}'\nblock = 1\ngrid = 1\n")
        stridescope("check", scenario, "--format", "html", "-o", self.folder / "named.html")
        self.open(self.folder / "named.html")
        self.assertIn(HOSTILE, self.text())
        self.assertEqual(self.browser.find_elements("css selector", "img"), [])

    def test_a_large_map_is_reduced_and_says_so(self):
        page = self.open_check(BRIGHTEN, "--set", "width=4000", "--set", "height=3000", "--align", "512")
        self.assertLess(page.stat().st_size, 5_000_000)
        self.assertIn("reduced", self.text("figcaption"))
        self.assertGreater(self.ask_map("map.faults.length"), 0)
        self.keep_screenshot("large")

    def test_a_lesson_from_its_index_to_its_solution(self):
        stridescope("export", "assets/lessons/03-pitch.lesson", "assets/lessons/02-pointers.lesson", "-o", self.folder)
        self.open(self.folder / "index.html")
        self.click("What pitch is")
        self.click("Next")
        self.press(Keys.PAGE_DOWN)
        self.assertNotIn("It steps 48 bytes", self.text())
        self.assertNotIn("land in the padding", self.text())
        self.assertEqual(self.colour_at(0, 0), self.colour_at(11, 7), "the map would give the answer away")
        self.click("At the start of row 1")
        self.assertIn("It steps 48 bytes", self.text(".reveal"))
        self.assertIn("In the padding of row 0", self.text(".answer.clean"))
        self.assertNotEqual(self.colour_at(0, 0), self.colour_at(11, 7))
        self.assertIn("out + 48 B", self.text(".selected"))
        self.keep_screenshot("lesson")
        self.click("Next")
        self.click("Next")
        self.click("Hint")
        self.assertEqual(self.text(".lesson").count("Hint:"), 1)
        self.click("Show me")
        self.assertIn("No errors", self.text(".findings"))
        self.click("All lessons")
        self.click("Pointers")
        self.assertIn("THE DEVICE", self.text(".diagram"))
        self.keep_screenshot("pointers")

    def test_each_student_gets_only_their_own(self):
        shipped = Path("assets/lessons/pitch.toml").read_text().split("'''")[1]
        for name, index in (("ada", "y * pitch / 4"), ("bo", "y * 16"), ("cy", "y * width")):
            (self.folder / name).mkdir()
            (self.folder / name / "ramp.cu").write_text(f"// by {name}" + shipped.replace("y * width", index))
        pages = self.folder / "pages"
        stridescope("test", "assets/lessons/03-pitch.lesson", "--pages", pages,
                    "--source", *sorted(self.folder.glob("*/ramp.cu")))
        self.open(pages / "index.html")
        rows = [row.text for row in self.browser.find_elements("css selector", "tr")[1:]]
        self.assertEqual([row.split()[1] for row in rows], ["1/1", "0/1", "0/1"])
        self.assertIn("width=37", rows[1])
        self.keep_screenshot("marks")
        self.click("bo/ramp.cu")
        shown = self.browser.execute_async_script(
            "Promise.all([...document.querySelectorAll('[type=\"text/plain\"]')].map(unpack))"
            ".then((parts) => arguments[0](JSON.stringify(parts)))")
        self.assertIn("but not at others", self.text(".findings"))
        self.assertIn("// by bo", shown)
        for secret in ("by ada", "by cy", "cy/ramp", "width=37", "[[buffer]]"):
            self.assertNotIn(secret, shown)
        self.keep_screenshot("student")


if __name__ == "__main__":
    unittest.main()
