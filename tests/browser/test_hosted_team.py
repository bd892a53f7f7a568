"""A team's whole job on a hosted server: a real browser, nginx with TLS and a path prefix, and a sign-in provider."""

import csv
import re
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

from bench_core.store.activity import list_activity
from bench_core.store.database import Store
from bench_core.store.runs import get_run, list_runs
from bench_core.store.spending import balance
from tests.browser.test_launching import write
from tests.browsing import choose, launch_browser, press, settle
from tests.identity import identity_provider
from tests.nginx import nginx_before
from tests.reviewing import history
from tests.runs.test_default_judge import reads_well
from tests.serving import BEARER, TOKEN
from tests.support import free_port, results_of, write_config

TICKETS = [(f"Invoice {n} is wrong.", "billing") for n in range(2)]
TICKETS += [(f"The app crashes on screen {n}.", "bug") for n in range(10)]
DATA = re.compile(rb"Invoice|router\\?\+prompt")
PEOPLE = {name: {"email": f"{name}@example.com", "email_verified": True} for name in ("olga", "rui", "vera")}
SETTINGS = {
    "CAPBENCH_OPERATORS": "olga@example.com",
    "CAPBENCH_REVIEWERS": "rui@example.com",
    "CAPBENCH_VIEWERS": "vera@example.com",
    "CAPBENCH_API_TOKEN": TOKEN,
}
# The provider's pages would fetch a style sheet from the internet.
LOOPBACK_ALONE = ("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


def route_or_judge(request):
    if request.body["model"] == "reader":
        return '{"reason": "So.", "score": 1}' if "It is polite." in request.prompt else reads_well(request)
    return "bug" if "Route" in request.prompt and "crashes" in request.prompt else "billing"


@pytest.fixture
def site(dashboard, provider):
    models = provider(route_or_judge)
    price = {"input": 1, "output": 1}
    Path("configs").mkdir()
    write_config("configs/team.yaml", models=[models.model("router", price=price)], judge_model=models.model("reader"))
    port = free_port()
    with identity_provider(PEOPLE) as identity, nginx_before(port) as proxy:
        Path(".streamlit").mkdir()
        Path(".streamlit/secrets.toml").write_text(f"""[auth]
            redirect_uri = "{proxy.url}/oauth2callback"
            cookie_secret = "{"0123456789abcdef" * 4}"
            client_id = "capbench"
            client_secret = "a-secret"
            server_metadata_url = "{identity.metadata_url}"
        """)
        trust = f"--ignore-certificate-errors-spki-list={proxy.key_hash}"
        with (
            contextmanager(launch_browser)(trust, *LOOPBACK_ALONE) as browser,
            httpx.Client(base_url=proxy.url, verify=proxy.tls, trust_env=False) as client,
        ):
            server = dashboard("--access", "oidc", "--path-prefix", "/bench", port=port, env=SETTINGS)
            context = browser.new_context(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
            context.set_default_timeout(60_000)
            yield SimpleNamespace(
                url=proxy.url, page=context.new_page(), client=client, identity=identity, log=server.log
            )


def received(page):
    """Return a list that collects all that the server sends down the websocket, drawn or not."""
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    return frames


def sign_in(page, person):
    """Sign in from the page that is open, and come back to it."""
    link = page.url
    page.get_by_role("button", name="Sign in").click()
    page.locator(f'button[name=sub][value="{person}"]').click()
    page.wait_for_url(link)
    settle(page)


def sign_out(site, page):
    """Sign out in a second tab, and see that this one and a copy of the cookies lose their access. Return that copy."""
    second = page.context.new_page()
    second.goto(f"{site.url}/settings")
    cookies = page.context.cookies(site.url)
    copied = {"Cookie": "; ".join(f"{each['name']}={each['value']}" for each in cookies)}
    assert site.client.get("/_stcore/metrics", headers=copied).status_code == 200
    assert DATA.search(page.content().encode())

    second.get_by_role("button", name="Sign out").click()
    second.get_by_role("button", name="End session").click()
    expect(second.get_by_test_id("stMain")).to_contain_text("You have signed out")
    second.close()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible(timeout=30_000)
    settle(page)
    assert not DATA.search(page.content().encode())
    assert site.client.get("/_stcore/metrics", headers=copied).status_code == 403
    return cookies


def launch_on_a_sheet(page):
    """Upload a sheet, try two prompts, add a criterion and run. Return the link to the result."""
    main = page.get_by_test_id("stMain")
    pd.DataFrame(TICKETS, columns=["Question", "Expected answer"]).to_excel("tickets.xlsx", index=False)
    main.locator("input[type=file]").set_input_files("tickets.xlsx")
    expect(main).to_contain_text("What each column holds")
    settle(page)
    press(page, "Use these tasks")
    for number, text in enumerate(["Route this: {{ question }}", "{{ question }}"], 1):
        press(page, "Add a prompt")
        write(page, "Message", text, page.locator(f".st-key-prompt{number}"))
    press(page, "Try it on 5 rows")
    expect(main.get_by_role("link", name="Open the task")).to_have_count(5)

    for _ in range(2):  # The first compares with the expected answer.
        press(page, "Add a check")
    criterion = page.locator(".st-key-check2")
    choose(page, "The output", "Meets a criterion, by the judge", criterion)
    write(page, "Value", "It is polite.", criterion)
    write(page, "Name", "polite", criterion)
    press(page, "Start the run")
    expect(main.get_by_role("link", name="What the failures have in common")).to_be_visible()
    press(page, "Leaderboard", "link")
    return page.url


def test_an_operator_runs_a_reviewer_labels_a_viewer_reads_and_each_signs_out(site):
    page, main = site.page, site.page.get_by_test_id("stMain")
    assert site.client.get("/_stcore/health").text == "ok"
    assert site.client.get("/api/results").status_code == 401
    assert site.client.get("/api/results", headers=BEARER).json() == []
    assert '"/bench/api/openapi.json"' in site.client.get("/api/docs").text.replace("'", '"')

    page.goto(f"{site.url}/launch?preset=team")
    sign_in(page, "olga")
    link = launch_on_a_sheet(page)
    (run_id,) = parse_qs(urlsplit(link).query)["run"]
    run = get_run(Store(), run_id)
    assert (run.status, run.done, run.config["max_cost"]) == ("complete", 2 * len(TICKETS), 5)
    assert {"polite"} < set(results_of(run_id)[0]["checks"])
    assert balance(Store()).spent == pytest.approx(sum(each.spent for each in list_runs(Store()))) and run.spent
    cookies = sign_out(site, page)
    assert "_streamlit_user" in {each["name"] for each in cookies}
    assert [each["name"] for each in cookies if not each["secure"]] == []

    sign_in(page, "rui")
    page.get_by_role("link", name="Review").first.click()
    main.get_by_text("Spreadsheet", exact=True).click()
    settle(page)
    with page.expect_download() as download:
        main.get_by_role("button", name="Download as CSV").click()
    assert site.client.get(download.value.url).status_code == 403
    rows = list(csv.DictReader(Path(download.value.path()).read_text(encoding="utf-8-sig").splitlines()))
    with Path("labels.csv").open("w", newline="") as file:
        sheet = csv.DictWriter(file, rows[0])
        sheet.writeheader()
        sheet.writerows(
            row | {"label": "pass" if (row["input_text"], row["actual_output"]) in TICKETS else "fail"} for row in rows
        )
    with page.expect_response(re.compile("/upload_file/")) as upload:
        main.locator("input[type=file]").set_input_files("labels.csv")
    assert upload.value.ok
    settle(page)
    press(page, "Store the labels")
    assert [label.author for label in history(run_id)] == ["rui@example.com"] * len(rows)
    page.get_by_role("link", name="Leaderboard").first.click()
    expect(main).to_contain_text("is best")
    sign_out(site, page)

    assert page.url == link
    sign_in(page, "vera")
    expect(main).to_contain_text("router+prompt1 is best")
    expect(page.get_by_role("link", name="Launch")).to_have_count(0)
    copied = sign_out(site, page)

    frames = received(page)
    page.context.add_cookies(copied)
    page.reload()
    site.identity.stop()
    page.get_by_role("button", name="Sign in").click()
    expect(main).to_contain_text("provider is not answering")
    assert frames and not any(DATA.search(frame) for frame in frames)

    done = {(each.person.partition("@")[0], each.action) for each in list_activity(Store())}
    assert done >= {("olga", "Launched a run"), ("rui", "Uploaded a sheet of labels"), ("vera", "Signed out")}
    assert "Traceback" not in site.log.read_text()
