"""`serve` in a real browser."""

from cave_git.language.sensitivity import Level
from tests.review.test_formats import HOSTILE
from tests.review.test_serve import SHOP
from tests.support import annotate


def heading(page):
    return page.locator("h1").inner_text()


def test_from_the_overview_to_an_entity_its_timeline_and_its_lineage(repo, serve, page):
    repo.record(*SHOP)
    page.goto(serve(repo).url)
    page.get_by_role("link", name="payments has no owner").click()
    assert heading(page) == "payments"
    page.locator("svg .box", has_text="checkout").click()
    assert heading(page) == "checkout"
    assert page.locator("svg .box text").all_text_contents() == [
        *("till", "checkout", "topic/shop", "payments")
    ]
    page.locator("li", has_text="team-blue").first.get_by_role("link", name="timeline").click()
    assert page.locator(".timeline .value").all_text_contents() == ["team-red", "team-blue"]
    page.go_back()
    uses = page.locator("li", has_text="USES payments").first
    assert uses.locator(".web").get_attribute("href") == "https://example.com/a b.md#L4-L9"
    uses.get_by_role("link", name="lineage").click()
    cited = page.locator("section", has_text="Rests on").locator("li")
    assert cited.inner_text().split()[:3] == ["WHEN", "paying", "EXISTS"]


def test_by_keyboard_alone(repo, serve, page):
    repo.record(*SHOP)
    page.goto(serve(repo).url)

    def follow(key):
        with page.expect_navigation():
            page.keyboard.press(key)

    page.keyboard.press("Tab")
    assert page.locator(":focus").inner_text() == "Skip to the content"
    page.keyboard.type("/owner")
    follow("Enter")
    assert "3 current beliefs with owner" in page.locator(".lead").inner_text()
    page.keyboard.type("jjk")
    assert page.locator("main li").first.locator(":focus").count() == 1
    name = page.locator(":focus").inner_text()
    follow("Enter")
    assert heading(page) == name
    follow("r")
    assert heading(page) == "Revisions"
    follow("o")
    assert heading(page) == "Overview"


def test_pick_a_branch_and_review_it(repo, serve, page):
    repo.record("api HAS tier: 1")
    repo.branch("topic")
    repo.record("api HAS tier: 2")
    repo.switch("main")
    repo.record("api HAS tier: 3")
    page.goto(serve(repo).url)
    page.locator(".revision").click()
    page.get_by_role("link", name="topic", exact=True).click()
    page.get_by_role("searchbox").fill("tier")
    page.get_by_role("searchbox").press("Enter")
    page.locator("section", has_text="Best matches").get_by_role("link", name="api").click()
    assert "tier: 2" in page.locator("section", has_text="Facts").inner_text()
    page.locator(".revision", has_text="topic").click()
    page.get_by_role("link", name="review against main").click()
    assert page.locator("del, ins").all_inner_texts() == ["1", "2"]
    page.go_back()
    page.get_by_placeholder("the work tree").fill("topic")
    page.get_by_label("How to compare").select_option("merge")
    page.get_by_role("button", name="Review").click()
    page.get_by_text("both sides moved this belief").wait_for()


def test_long_lists_are_cut_and_lead_on(repo, serve, page):
    repo.add(*(f"svc{n} USES db" for n in range(30)))
    page.goto(serve(repo).url + "entity?name=db")
    used_by = page.locator("section", has_text="USED-BY")
    assert used_by.locator("li").count() == 25
    assert page.locator("figcaption").inner_text() == "20 more relations listed below"
    used_by.get_by_role("link", name="5 not listed").click()
    assert used_by.locator("li").count() == 30


def test_claims_full_of_html_stay_text_on_every_page(repo, serve, page):
    name, markup = HOSTILE[0], "".join(HOSTILE[:3]) + "'"
    repo.text = annotate(f"""
        1 {name} IS {HOSTILE[1]} @src:javascript:alert(3) @src:https://a.example/"onfocus="x"
          2 BECAUSE {HOSTILE[2]} CONTAINS {name}
        3 {name} HAS <b>: "{markup}" #<i> ; {markup}
        4 {HOSTILE[1]} EXPECTS <i>
    """)
    repo.branch("<b>")
    repo.save(markup)
    page.goto(serve(repo, Level.RESTRICTED).url)

    def stays_text(shown):
        assert shown in page.locator("main").inner_text()
        assert page.locator("main :is(script, img, i, [onfocus]), .claim b").count() == 0
        assert page.locator("script").count() == 1
        assert page.locator("a[href]:not([href^='/'], [href^='#'], [href^='https:'])").count() == 0

    stays_text(markup)
    page.get_by_role("link", name=name, exact=True).first.click()
    assert heading(page) == name
    stays_text(markup)
    page.locator("li", has_text=markup).first.get_by_role("link", name="timeline").click()
    stays_text(markup)
    page.get_by_role("searchbox").fill(name)
    page.get_by_role("searchbox").press("Enter")
    page.get_by_text("Go to the entity").wait_for()
    stays_text(markup)
    page.locator("li", has_text="javascript").get_by_role("link", name="lineage").click()
    stays_text(HOSTILE[2])
    page.locator(".revision").click()
    stays_text(markup)
    page.get_by_role("link", name="review against main").click()
    stays_text(markup)
