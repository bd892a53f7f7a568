"""Making runs from the app, in a real browser."""

import threading
from pathlib import Path

from playwright.sync_api import expect

import bench_core
from tests.browsing import choose, enter, press, settle, visit
from tests.provider import add
from tests.support import results_of, sums, wait_until


def add_model(page, name, url, model=None, provider="OpenAI-compatible", max_tokens=""):
    press(page, "Add a model")
    form = page.get_by_test_id("stForm")
    choose(page, "Provider", provider, form)
    for label, text in {"Model": model or name, "Name": name, "Endpoint": url, "Max tokens": max_tokens}.items():
        form.get_by_label(label, exact=True).fill(text)
    press(page, "Save the model")


def write(page, label, text, within=None):
    (within or page).get_by_label(label, exact=True).first.fill(text)
    page.keyboard.press("Tab")
    settle(page)


def status():
    return bench_core.list_runs()["status"].tolist()


def test_a_run_finishes_after_its_tab_is_closed_and_the_form_is_a_config(page, dashboard, provider, capbench):
    tab_closed = threading.Event()
    server = provider(lambda request: add(request) if len(server.requests) <= 5 or tab_closed.wait(120) else "late")
    app = dashboard()
    visit(page, f"{app.url}/launch")
    press(page, "Start the run")
    expect(page.get_by_role("alert")).to_contain_text("Choose at least one dataset")
    choose(page, "Datasets", sums(30))
    add_model(page, "adder", server.url)
    enter(page, "Sample size", 20)
    enter(page, "Calls at once", 1)
    enter(page, "Run name", "from-form")
    page.reload()
    press(page, "Show as a config")
    Path("form.yaml").write_text(page.get_by_test_id("stCode").inner_text())
    press(page, "Start the run")
    expect(page.get_by_role("alert")).to_contain_text("The question gives its answer away")  # 0 + 1000 does.
    page.get_by_role("button", name="Start anyway").dblclick()

    expect(page.get_by_test_id("stMain")).to_contain_text("5 of 20 results")
    expect(page.get_by_test_id("stMain")).to_contain_text("adder: a call has had no reply for")
    context = page.context
    page.close()
    tab_closed.set()
    wait_until(lambda: status() == ["complete"])
    assert (len(results_of("from-form")), len(server.requests)) == (20, 20)
    page = context.new_page()
    visit(page, f"{app.url}/leaderboard")
    expect(page.get_by_test_id("stMain")).to_contain_text("adder passes 100.0% of 20 scored results.")

    assert capbench("run", "form.yaml", "--reuse").code == 0
    assert [row["task_id"] for row in results_of("from-form-2") if row["reused"]] == [
        row["task_id"] for row in results_of("from-form")
    ]


def test_pre_flight_cancel_and_resume(page, dashboard, fake_openai):
    server = fake_openai("--latency-ms", 200)
    Path("configs").mkdir()
    model = f"{{name: slow, provider: openai_compatible, model: fake, api_base: '{server.url}'}}"
    settings = f"run_id: r\ndataset: {sums(30)}\nsample_size: 9\nconcurrency: 1\nmodels: [{model}]"
    Path("configs/mine.yaml").write_text(settings)
    visit(page, f"{dashboard().url}/launch?preset=mine")
    main = page.get_by_test_id("stMain")
    enter(page, "Sample size", "")  # A number that a preset brought can be taken away.
    press(page, "Pre-flight check")
    expect(main).to_contain_text("it will make 30 calls")
    expect(main).to_contain_text("The reference passes: 30 of 30 tasks")

    press(page, "Start the run")
    press(page, "Start anyway")
    wait_until(lambda: server.stats()["requests"] > 2)
    main.get_by_role("button", name="Cancel").click()
    expect(main).to_contain_text("It was cancelled.")
    main.get_by_role("button", name="Resume").click()
    expect(main).to_contain_text("complete 30 of 30 results")
    assert server.stats()["requests"] == 1 + 30


def the_whole_loop(page, app, prompts, **model):
    """Of `tickets.csv`, whose first row has a wrong reference. `look` is called at each step."""
    main, look = page.get_by_test_id("stMain"), model.pop("look", lambda: None)
    visit(page, app.url)
    page.locator("input[type=file]").set_input_files("tickets.csv")
    expect(main).to_contain_text("What each column holds")
    settle(page)
    choose(page, "Ligne posée", "Question")
    expect(main).to_contain_text("have no reference answer")
    page.reload()
    settle(page)
    choose(page, "Équipe", "Expected answer")
    look()
    press(page, "Use these tasks")
    add_model(page, "router", **model)
    for number, text in enumerate(prompts, 1):
        press(page, "Add a prompt")
        write(page, "Message", text, page.locator(f".st-key-prompt{number}"))
    press(page, "Try it on 5 rows")
    expect(main.get_by_role("link", name="Open the task")).to_have_count(5)
    look()
    press(page, "Start the run")
    expect(main.get_by_role("link", name="What the failures have in common")).to_be_visible()
    look()
    press(page, "What the failures have in common", "link")
    expect(main).to_contain_text("or pattern")
    look()
    visit(page, f"{app.url}/rows?view=grid&tasks=all&search=CHARGED+twice")
    press(page, "Open the task", "link")
    page.get_by_text("Is the expected answer wrong?").click()
    for label, text in {"Expected answer": "billing", "Why": "It is about a charge.", "Corrected by": "Ada"}.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Correct it")
    expect(main).to_contain_text("Saved as a new version")
    look()
    visit(page, f"{app.url}/runs")
    press(page, "Run again", "link")
    press(page, "Start the run")
    expect(main.get_by_role("link", name="What the failures have in common")).to_be_visible()
    press(page, "Leaderboard", "link")
    look()


def test_the_whole_loop_from_an_empty_workspace(page, dashboard, provider):
    rows = [("I was charged twice.", "bug"), *((f"Invoice {n} is wrong.", "billing") for n in range(15))]
    rows += [(f"The app crashes on screen {n}.", "bug") for n in range(15)]
    Path("tickets.csv").write_bytes("\r\n".join(map(";".join, [("Ligne posée", "Équipe"), *rows])).encode("cp1252"))
    server = provider(lambda request: "bug" if "Route" in request.prompt and "crashes" in request.prompt else "billing")
    the_whole_loop(page, dashboard(), ["Route this: {{ question }}", "{{ question }}"], url=server.url)
    expect(page.get_by_test_id("stMain")).to_contain_text("router+prompt1 is best, at 100.0%")
    # Two prompts in each of two runs. The first run takes the answers of its try, and the second is a new measurement.
    assert len(server.requests) == 4 * len(rows)
    assert list(bench_core.list_runs()["run_id"]) == ["tickets-router-2", "tickets-router", "try"]
