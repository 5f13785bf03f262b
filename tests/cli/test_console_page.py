"""The console's page, in headless Chromium. Any error in its scripts, or a load from elsewhere, fails a test."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import PATIENCE, Klog, unique
from outsiders import require

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script>'


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        # No name resolves, so the browser reaches nothing but the console.
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def visit(browser):
    """`visit(cluster, "topics")` opens a view."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))

        def open_view(cluster, view=""):
            page.goto(f"{cluster.status()['console']}#/{view}")
            return page

        yield open_view
    assert faults == []


@pytest.fixture(scope="module")
def cluster(binary):
    with Klog.isolated() as klog:
        yield klog.dev_cluster(3)


def test_a_produced_record_appears_with_its_json_laid_out_and_one_can_be_sent(cluster, visit):
    topic = cluster.create_topic(3)
    page = visit(cluster, f"records?topic={topic}")
    expect(page.get_by_text("There is no committed record yet")).to_be_visible()
    cluster.klog("produce", topic, "-k", "c42", input='{"id":12345678901234567890,"tags":[],"to":{"a":"b,}"}}\n')
    page.locator(".record summary", has_text="c42").click()
    laid_out = '{\n  "id": 12345678901234567890,\n  "tags": [],\n  "to": {\n    "a": "b,}"\n  }\n}'
    assert page.locator(".record pre").nth(1).text_content() == laid_out

    page.get_by_label("Value").fill("from the page")
    page.get_by_label("Value").press("Control+Enter")
    expect(page.locator("output")).to_contain_text("Written to partition")
    expect(page.locator(".record").first).to_contain_text("from the page")
    expect(page.locator(".record[open]")).to_have_count(1)
    assert "from the page" in cluster.values(topic)

    shown_time = page.locator(".record time").first.text_content()
    page.get_by_label("From").fill(page.locator(".record time").first.get_attribute("datetime"))
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".record time")).to_have_text([shown_time])


def test_markup_in_records_and_names_is_only_text(cluster, visit):
    topic = cluster.create_topic()
    record = {"key": MARKUP, "value": json.dumps({MARKUP: MARKUP}), "headers": [{"key": MARKUP, "value": MARKUP}]}
    cluster.klog("produce", topic, "--json", input=json.dumps([record, {"value": MARKUP}]))
    cluster.klog.spawn("consume", topic, "-g", MARKUP, "-X", f"client.id={MARKUP}", "-Xauto.commit.interval.ms=100")
    page = visit(cluster, f"records?topic={topic}")

    def shows_it_as_text(selector):
        expect(page.locator(selector, has_text=MARKUP).first).to_be_visible()
        assert page.locator("main img, main script").count() == 0
        assert page.title().endswith("klog")

    shows_it_as_text(".record .value")
    page.locator(".record summary").last.click()
    shows_it_as_text(".record pre")
    page.get_by_role("link", name="Partitions").click()
    shows_it_as_text(".reader")
    page.locator(".reader a").click()
    for place in ("h1", "td", ".cause", ".events li"):
        shows_it_as_text(place)


def test_killing_a_leader_shows_the_election_and_starting_it_the_catch_up(dev_cluster, visit):
    cluster = dev_cluster(3, "--topic", "orders")
    cluster.klog("produce", "orders", input="x\n" * 100)
    leader = cluster.partition("orders")["leader"]
    page = visit(cluster, "topic?name=orders")
    replica = page.locator(f".row[data-broker='{leader}']")
    expect(replica).to_have_attribute("data-role", "leader")
    expect(replica.locator(".end")).to_have_text("100")

    page.get_by_role("button", name=f"kill broker {leader}").click()
    command = page.locator(f".broker[data-broker='{leader}'] .command")
    expect(command).to_have_text(f"klog dev-cluster kill {leader} --name {cluster.name}")
    expect(replica).to_have_attribute("data-role", "out of sync")
    expect(page.locator(".isr")).to_have_text("ISR 2 of 3")
    successor = str(cluster.partition("orders")["leader"])
    expect(page.locator(".row[data-role=leader]")).to_have_attribute("data-broker", successor)
    expect(page.locator("li[data-type=leader_elected]")).to_contain_text(f"because broker {leader} is gone")
    cluster.klog("produce", "orders", input="x\n" * 1000)
    expect(replica.locator(".behind")).to_have_text("1,000 behind")

    page.get_by_role("button", name=f"start broker {leader}").click()
    expect(page.locator(".isr")).to_have_text("ISR 3 of 3")
    expect(replica.locator(".end")).to_have_text("1,100")
    expect(replica.locator(".behind")).to_be_empty()
    expect(page.locator("li[data-type=isr_expanded]")).to_contain_text(f"broker {leader} has caught up")

    for verb, state in [("pause", "paused"), ("heal", "running"), ("isolate", "isolated"), ("heal", "running")]:
        page.get_by_role("button", name=f"{verb} broker {leader}").click()
        expect(page.locator(f".broker[data-broker='{leader}'] .badges")).to_contain_text(state)
        assert cluster.broker(leader)["faults"] == ([] if verb == "heal" else [verb])


def test_a_groups_lag_falls_as_it_consumes(cluster, visit):
    topic, group = cluster.create_topic(), unique("g")
    cluster.klog("produce", topic, input="x\n" * 100)
    page = visit(cluster, f"group?name={group}")
    for lag in ("70", "40", "10"):
        cluster.klog("consume", topic, "-g", group, "-n", 30, "-Xclient.id=billing-1")
        expect(page.locator(".lag")).to_have_text(lag)
        expect(page.locator(".chart strong")).to_have_text(lag)
    heights = [float(y) for y in re.findall(r",([\d.]+)", page.locator(".chart .line").get_attribute("d"))]
    assert heights == sorted(heights)
    assert len(set(heights)) == 3
    expect(page.locator(".cause")).to_contain_text("Client 'billing-1' has left")


def test_the_keyboard_finds_one_record_in_a_million_and_one_topic_in_a_thousand(dev_cluster, visit):
    cluster = dev_cluster(1)
    cluster.klog("topics", "create", *(f"topic-{n:03}" for n in range(1000)))
    cluster.klog("produce", "topic-777", input="".join(f"<{n}>\n" for n in range(1_000_000)))
    page = visit(cluster)
    expect(page.locator("h1")).to_have_text("Cluster")

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("t")
    expect(page.locator(".pager")).to_contain_text("1 to 50 of 1,000")
    keys("/", "7", "7", "7", "Tab", "Tab", "Enter")
    expect(page.locator(".record").first).to_contain_text("<999999>")
    keys("/", "Shift+Tab", "Shift+Tab", *"start", "Tab", "Tab", *"<654321>", "Enter")
    expect(page.locator(".remaining")).to_have_text("At the end")
    expect(page.locator(".record .value")).to_have_text(["<654321>"])
    expect(page.get_by_label("Contains")).to_be_focused()

    page.get_by_label("Contains").fill("")
    page.get_by_label("From").fill("500000")
    keys("Enter")
    expect(page.locator(".record").last).to_contain_text("<500049>")
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator(".record").first).to_contain_text("<500050>")
    page.reload()
    expect(page.locator(".record").first).to_contain_text("<500050>")
    page.get_by_role("button", name="Previous").press("Enter")
    expect(page.locator(".record").first).to_contain_text("<500000>")


def test_without_the_token_the_page_says_where_to_find_it(cluster, visit):
    page = visit(cluster)
    page.goto(page.url.partition("?")[0])
    expect(page.get_by_role("alert")).to_contain_text("klog dev-cluster status")
    assert cluster.bootstrap not in page.content()
