"""The web page, in a real browser."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from transformers import pipeline

from kbdialog import KnowledgeBase
from kbdialog.app.page import Page
from kbdialog.app.views import MOST_ROWS_SHOWN, tables_html
from kbdialog.data.replies import Fact, compose
from kbdialog.kb.table import Row
from kbdialog.models.classes import load_model
from kbdialog.pipeline import KbDialoguePipeline

CHECKPOINT = Path(__file__).parent / "checkpoints/v1/eco-default"
ITALIAN = "I am looking for a cheap italian restaurant."
MARKUP = "<img src=x onerror=alert(1)> **b** ${7*7} {{x}}"


@pytest.fixture(scope="module")
def browser():
    if not (path := os.environ.get("KBDIALOG_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("install chromium, or set KBDIALOG_CHROMIUM to a Chrome program")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def address(browser):
    page = Page(KbDialoguePipeline(load_model(str(CHECKPOINT))))
    yield page.launch(prevent_thread_lock=True, quiet=True)
    page.blocks.close()


@pytest.fixture
def visit(browser, address):
    """Opens the page as a new visitor, with no way to reach any other server."""
    expect.set_options(timeout=30_000)

    def open_page():
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()


def ask(page, message):
    replies = page.locator(".talk .bot")
    count = replies.count()
    page.get_by_label("Message").fill(message)
    page.get_by_label("Message").press("Enter")
    expect(replies).to_have_count(count + 1)
    return replies.first


def upload(page, path):
    page.get_by_role("tab", name="Replace").click()
    page.locator("input[type=file][multiple]").set_input_files(path)


def test_cited_cells_are_highlighted_and_an_edit_is_one_visitors_own(visit, address, kb):
    assert address.startswith("http://127.0.0.1:")
    page, first = visit(), kb.to_records()[0]
    request = f"I am looking for a {first['price']} {first['cuisine']} restaurant."
    expect(ask(page, request)).to_contain_text(first["name"])
    expect(page.locator("td.cited")).to_have_text(
        [first[c] for c in ("name", "cuisine", "district")]
    )

    page.get_by_role("button", name="New chat").click()
    expect(page.locator(".talk .bot")).to_have_count(0)
    page.get_by_role("tab", name="Edit").click()
    page.locator('[data-row="0"][data-col="0"]').last.dblclick()
    page.get_by_label("Edit cell").fill("007 Diner")
    page.get_by_label("Edit cell").press("Enter")
    page.get_by_role("button", name="Use these edits").click()
    expect(page.locator(".notice")).to_have_text(f"Now answering from {len(kb)} rows.")
    expect(ask(page, request)).to_contain_text("007 Diner")
    expect(ask(visit(), request)).to_contain_text(first["name"])


def test_markup_in_a_cell_a_header_or_a_message_stays_text(visit, tmp_path):
    table = tmp_path / "mine.csv"
    table.write_text(f"Name,cuisine,district,price,<b>new</b>\n{MARKUP},italian,quay,cheap,x\n")
    page = visit()
    upload(page, table)
    expect(page.locator(".notice")).to_contain_text("Ignoring new columns: <b>new</b>.")
    expect(ask(page, ITALIAN)).to_contain_text(MARKUP)
    page.get_by_role("tab", name="Table").click()
    expect(page.locator("td.cited").first).to_have_text(MARKUP)
    ask(page, MARKUP)
    expect(page.locator(".talk .you").first).to_have_text(MARKUP)
    page.get_by_role("tab", name="Edit").click()
    expect(page.locator('[data-row="0"][data-col="0"]').last).to_contain_text(MARKUP)
    assert page.locator("img[src=x], b").count() == 0


def test_a_bad_file_is_named_and_the_table_stays(visit, tmp_path):
    table = tmp_path / "ragged.csv"
    table.write_text("name,cuisine,price\nAda,thai\n")
    page = visit()
    upload(page, table)
    expect(page.locator(".notice")).to_contain_text("ragged.csv, line 2")
    expect(ask(page, ITALIAN)).to_contain_text("Forno Rosso")


def test_a_cited_row_is_shown_however_far_down_it_is():
    kb = KnowledgeBase.from_records({"name": f"n{number}", "town": "Ely"} for number in range(999))
    html = tables_html(kb, compose([Fact("Ely", "table", "town", Row("table", 900))], kb))
    assert '<td>n900</td><td class="cited">Ely</td>' in html
    assert html.count("cited") == 1 and html.count("<tr>") == MOST_ROWS_SHOWN + 2


def test_the_parser_follows_a_conversation_on_the_page(browser):
    served = Page(pipeline("kb-dialogue", kb=Path(__file__).parents[1] / "examples/shops.csv"))
    address = served.launch(prevent_thread_lock=True, quiet=True)
    with closing(served.blocks), closing(browser.new_page()) as page:
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        expect.set_options(timeout=30_000)
        ask(page, "any bakery in Old Town?")
        expect(ask(page, "phone of the second one")).to_contain_text("555-0103")
        expect(page.locator("td.cited")).to_have_text(["The Proving Drawer", "555-0103"])
