"""The Settings page, a read-only server, and the API's own page, in a real browser."""

from playwright.sync_api import expect

from bench_core.store.database import Store
from bench_core.store.preferences import read_preferences
from tests.browsing import choose, settle, visit
from tests.serving import every_backend_at


def test_a_default_is_tested_saved_and_offered(page, dashboard, provider):
    server = provider(lambda request: "OK")
    app = dashboard(env=every_backend_at(server))
    visit(page, f"{app.url}/settings")
    choose(page, "Provider", "Ollama")
    page.get_by_role("button", name="Test the connection").first.click()
    expect(page.get_by_test_id("stMain")).to_contain_text("llama3.2: answered in")
    assert [request.body["model"] for request in server.requests] == ["llama3.2"]
    page.get_by_label("Model", exact=True).first.fill("qwen3")  # With no Enter: the click has to take it.
    page.get_by_role("button", name="Save").first.click()
    settle(page)
    page.get_by_text("For the administrator").click()
    expect(page.get_by_role("row", name="SUT_BACKEND")).to_contain_text("saved here")
    assert read_preferences(Store()) == {"sut_backend": "ollama", "sut_model": "qwen3"}
    visit(page, f"{app.url}/launch")
    choose(page, "Models", "qwen3 (the default)")
    expect(page.get_by_test_id("stMain")).to_contain_text("qwen3 (the default)")


def test_read_only_shows_results_and_nothing_loads_from_another_site(page, dashboard, capitals):
    app = dashboard("--access", "read-only")
    page.add_init_script("blocked = []; addEventListener('securitypolicyviolation', e => blocked.push(e.blockedURI))")
    page.goto(f"{app.url}/api/docs")
    expect(page.get_by_text("/benchmark/run", exact=True)).to_be_visible()
    assert page.evaluate("blocked") == []
    visit(page, f"{app.url}/settings")
    expect(page.get_by_role("button", name="Save").first).to_be_disabled()
    visit(page, f"{app.url}/leaderboard")
    expect(page.get_by_test_id("stMain")).to_contain_text("80.0% of 100")
    assert page.evaluate("blocked") == []

    image = f"http://localhost:{app.port}/favicon.png"  # This server, by a name that makes it another origin.
    page.evaluate("url => { new Image().src = url }", image)
    settle(page)
    assert page.evaluate("blocked") == [image]
