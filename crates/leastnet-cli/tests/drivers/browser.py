"""Opens each page in Chromium, wide and light and then narrow and dark. Prints its text, or fails."""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

FAULTS = """() => {
  const faults = [];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
  for (const svg of document.querySelectorAll("svg[role=img]")) {
    const whole = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")]
      .map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([name, a], at) => {
      if (a.left < whole.left - 1 || a.right > whole.right + 1
          || a.top < whole.top - 1 || a.bottom > whole.bottom + 1)
        faults.push(`${name} is cut off`);
      for (const [other, b] of labels.slice(0, at))
        if (a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom)
          faults.push(`${name} overlaps ${other}`);
    });
  }
  return faults;
}"""

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
    for path in map(Path, sys.argv[1:]):
        assert path.stat().st_size < 2e6, f"{path} is too large"
        for width, scheme in [(1280, "light"), (360, "dark")]:
            page = browser.new_page(viewport={"width": width, "height": 900}, color_scheme=scheme)
            events = []
            for kind in ["console", "pageerror", "dialog", "request"]:
                page.on(kind, lambda event, events=events: events.append(getattr(event, "url", event)))
            page.goto(path.resolve().as_uri())
            paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
            assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
            assert not (faults := page.evaluate(FAULTS)), f"{path}: {faults}"
            if (slider := page.locator("input[type=range]")).count():
                before = page.locator("figure").nth(1).screenshot()
                slider.press("Home")
                assert page.locator("output").inner_text() == "epoch 0"
                assert page.locator("figure").nth(1).screenshot() != before
            assert events == [page.url], f"{path}: {events}"
        print(page.inner_text("body"))
