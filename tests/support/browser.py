"""Headless Chromium, for pages that must work offline."""

from contextlib import contextmanager
from dataclasses import dataclass, field

from playwright.sync_api import Page, expect, sync_playwright

from tests.support.needs import need_program

# A busy machine must not fail a test.
expect.set_options(timeout=30_000)


@dataclass
class Visit:
    page: Page
    faults: list = field(default_factory=list)  # script errors, blocked content, dialogs and requests

    @property
    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")


@contextmanager
def chromium():
    program = need_program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@contextmanager
def visit(browser, path, width=1280, scheme="light"):
    with browser.new_context(
        viewport={"width": width, "height": 900}, color_scheme=scheme, offline=True
    ) as context:
        seen = Visit(context.new_page())
        seen.page.on("pageerror", seen.faults.append)
        seen.page.on("console", lambda message: seen.faults.append(message.text))
        seen.page.on("dialog", lambda dialog: (seen.faults.append(dialog.message), dialog.dismiss()))
        seen.page.on(
            "request", lambda request: request.url == path.as_uri() or seen.faults.append(request.url)
        )
        seen.page.goto(path.as_uri())
        yield seen
