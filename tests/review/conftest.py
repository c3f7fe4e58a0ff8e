import shutil

import pytest


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("no chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def page(browser):
    """A page that must log no error, open no dialog and load nothing but its own documents."""
    faults = []
    with browser.new_context(viewport={"width": 1120, "height": 800}) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))
        yield page
    assert faults == []
