"""The review page, in Chromium."""

import shutil
from contextlib import closing

import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from comity.server.learning.promotion import learn
from comity.server.storage.database import Database

RUDE, KIND = "you are a stupid idiot", "thanks for the help"
GERMAN = "Ich finde, dass die neue Brücke viel zu teuer geworden ist und niemand sie braucht."
PATIENCE_MS = 90_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("The browser tests need chromium on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser, site):
    """A tab that fails the test on a script error, a blocked resource or an outside request."""
    faults = []
    with closing(browser.new_context(base_url=site.server.url)) as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        own = (site.server.url, "data:", "blob:")
        tab.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield tab
    assert faults == []


def sign_in(tab, site, view="queue", password=None):
    tab.goto(f"/#{view}")
    tab.get_by_label("Name", exact=True).fill(site.name)
    tab.get_by_label("Password").fill(password or site.password)
    tab.get_by_role("button", name="Sign in").click()


def teach(site, rows):
    site.upload(rows)
    with closing(Database(site.server.folder)) as database:
        assert "went live" in learn(database, site.id, asked=True)


def test_signing_in_and_out(tab, site):
    sign_in(tab, site, password="not the password")
    expect(tab.get_by_role("alert")).to_have_text("The name or password is wrong.")
    tab.get_by_label("Password").fill(site.password)
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("No comments have arrived yet")).to_be_visible()
    tab.get_by_role("button", name="Sign out").click()
    expect(tab.get_by_label("Password")).to_be_visible()


def test_deciding_and_undoing_from_the_keyboard(tab, site):
    def decided():
        rows = site.api.get("/v1/decisions").json()["decisions"]
        return {row["id"]: (row["decision"], row["teach"]) for row in rows}

    for id in "dcba":
        site.score(f"{RUDE} {id}", id=id)
    site.queue(4)
    sign_in(tab, site)
    cards = tab.locator("#queue > li")
    expect(cards).to_have_count(4)
    tab.keyboard.type("jkarsru")  # Faster than the server answers.
    expect(tab.get_by_text("Undone.")).to_be_visible()
    expect(cards).to_contain_text([f"{RUDE} d"])
    assert decided() == {
        "a": ("approved", True),
        "b": ("rejected", True),
        "c": ("rejected", False),
        "d": (None, False),
    }


def test_a_decision_that_fails_comes_back_and_undo_restores_one(tab, site):
    site.score(RUDE, id="a")
    site.queue(1)
    sign_in(tab, site)
    cards = tab.locator("#queue > li")
    tab.route("**/review/comments/*", lambda route: route.abort(), times=1)
    tab.get_by_role("button", name="Reject").click()
    expect(tab.get_by_text("Not saved")).to_be_visible()
    expect(cards).to_have_count(1)
    tab.keyboard.press("r")
    expect(tab.get_by_text("All clear")).to_be_visible()
    tab.keyboard.press("u")
    expect(cards).to_be_focused()
    assert site.decided() == []


def test_comments_stay_text_and_spans_land_on_their_words(tab, site):
    text = f"😀😀 <img src=x onerror=alert(1)><script>alert(2)</script> {RUDE}"
    spans = site.score(text, id="<b>id</b>")["spans"]
    site.score(GERMAN)
    site.queue(2)
    sign_in(tab, site)
    expect(tab.locator("#queue .text")).to_have_text([GERMAN, text])
    expect(tab.locator("#queue mark")).to_have_text([text[s["start"] : s["end"]] for s in spans])
    expect(tab.locator("#queue :is(img, script, b)")).to_have_count(0)
    tab.get_by_role("button", name="Unsupported 1").click()
    expect(tab.locator("#queue > li")).to_have_count(1)
    expect(tab.locator("#queue > li")).to_contain_text("German")


def test_typing_in_the_try_box_scores_and_decides_nothing(tab, site):
    site.score(f"{RUDE}!")
    sign_in(tab, site)
    expect(tab.locator("#queue > li")).to_have_count(1)
    tab.get_by_role("link", name="Try").click()
    expect(tab.locator("#trial")).to_be_focused()
    tab.locator("#trial").press_sequentially(RUDE)
    expect(tab.locator("#trial-result .text")).to_have_text(RUDE)
    expect(tab.locator("#trial-result .badge")).to_have_text("flagged")
    assert site.decided() == []


def test_the_page_says_why_nothing_is_queued_or_learned(tab, site):
    site.analyze(RUDE, doNotStore=True)
    sign_in(tab, site)
    expect(tab.locator(".notice:visible")).to_contain_text(["doNotStore", "sendFeedback"])
    site.analyze(RUDE)
    site.decide(KIND, "approved")
    tab.reload()
    expect(tab.locator("#queue > li")).to_have_count(1)
    expect(tab.locator(".notice:visible")).to_have_count(0)


def test_the_slider_shows_its_effect_and_saves(tab, site):
    site.upload([(RUDE, True), (f"{RUDE} too", False), (KIND, True), ("good morning", False)])
    site.configure(threshold=0.5)
    sign_in(tab, site, "model")
    expect(tab.locator(".effect p")).to_have_text(
        ["1 of 2 rejected", "1 of 2 approved", "1 of 2 rejected"]
    )
    expect(tab.locator(".effect.wrong li")).to_have_text(f"{RUDE} too")
    tab.get_by_role("slider").fill("0.35")
    tab.get_by_role("button", name="Save threshold").click()
    expect(tab.get_by_text("Threshold saved")).to_be_visible()
    assert site.score(KIND)["threshold"] == 0.35


def test_the_chart_shows_versions_and_one_can_be_rolled_back(tab, site, house_rules):
    teach(site, house_rules)
    sign_in(tab, site, "model")
    expect(tab.locator("#chart .own circle")).to_have_count(1)
    tab.get_by_role("button", name="Roll back: Built-in").click()
    expect(tab.get_by_role("row", name="Built-in")).to_contain_text("live")
    expect(tab.locator("#learning-note")).to_have_text("The built-in model was made live by hand.")
    assert site.score(KIND)["model_version"] == 0


def test_importing_reversing_and_exporting(tab, site, tmp_path):
    file = tmp_path / "past.csv"
    file.write_text(f"Comment;Label\n{RUDE};nasty\n{KIND};fine\n")
    sign_in(tab, site, "settings")
    tab.locator("[type=file]").set_input_files(file)
    tab.get_by_role("button", name="Import", exact=True).click()
    expect(tab.locator("#import-result")).to_contain_text("past.csv, row 2")
    tab.get_by_label("Positive labels").fill("nasty")
    tab.get_by_role("button", name="Import", exact=True).click()
    expect(tab.locator("#import-result")).to_contain_text("Recorded 2")
    tab.get_by_role("link", name="Decided").click()
    tab.get_by_role("button", name="Approve instead").click()
    expect(tab.get_by_role("button", name="Reject instead")).to_have_count(2)
    tab.get_by_role("link", name="Settings").click()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download CSV").click()
    assert f"{RUDE},0,approved,{site.name}" in download.value.path().read_text()


def test_import_errors_name_the_forms_fields_and_those_mend_them(tab, site, tmp_path):
    def upload(file, message):
        tab.locator("[type=file]").set_input_files(tmp_path / file)
        tab.get_by_role("button", name="Import", exact=True).click()
        expect(result).to_contain_text(message)
        expect(result).to_be_in_viewport()
        expect(result).not_to_contain_text("--")

    book, result = openpyxl.Workbook(), tab.locator("#import-result")
    for sheet, text in (book.active, KIND), (book.create_sheet("June"), RUDE):
        sheet.append(["text", "label"])
        sheet.append([text, "nasty"])
    book.save(tmp_path / "two.xlsx")
    (tmp_path / "lines.csv").write_text("hello there\nbye now\n")
    (tmp_path / "greek.csv").write_text("text,label\nγεια σου,0\nβλάκα,1\n", "cp737")
    sign_in(tab, site, "settings")
    upload("lines.csv", "the “Text column” field")
    upload("two.xlsx", "the “Sheet” field")
    tab.get_by_label("Sheet").fill("June")
    upload("two.xlsx", "the “Positive labels” field")
    tab.get_by_label("Positive labels").fill("nasty")
    upload("two.xlsx", "Recorded 1")
    tab.get_by_label("Encoding").fill("cp737")
    upload("greek.csv", "Recorded 2")
    assert [row["text"] for row in site.decided()] == ["βλάκα", "γεια σου", RUDE]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (340, "dark")])
def test_every_view_is_accessible_and_fits(tab, site, house_rules, width, scheme):
    teach(site, house_rules)
    site.score(f"{RUDE} {'x' * 600}", id="y" * 200)
    site.score(GERMAN)
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(color_scheme=scheme)
    sign_in(tab, site)
    signs = {"queue": "#queue li", "decided": "#decided li", "try": "#trial", "model": ".effect"}
    for view, sign in {**signs, "settings": "#import"}.items():
        tab.locator(f"nav [href='#{view}']").click()
        expect(tab.locator(sign).first).to_be_visible()
        if scheme == "light" or view == "queue":  # The queue has all of the dark colours.
            results = Axe().run(tab)
            assert results.violations_count == 0, results.generate_report()
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_the_api_docs_work_offline(tab):
    assert "default-src 'none'" in tab.goto("/docs").headers["content-security-policy"]
    expect(tab.get_by_text("/v1/feedback").first).to_be_visible()
