"""Steps and checks that the browser tests share."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=180_000)


def heading(page):
    return page.inner_text("h1")


def follow(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("link", name=name, exact=True).first.click()


def stays_text(page, shown):
    expect(page.locator("body")).to_contain_text(shown)
    made = "body :is(script:not(#columns), img, i, [onfocus], [onerror]), :is(.claim, table) b"
    assert page.locator(made).count() == 0
    schemes = page.eval_on_selector_all("a[href]:not(svg a)", "all => all.map(a => a.protocol)")
    assert set(schemes) <= {"file:", "http:", "https:"}
