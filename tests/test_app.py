"""The web page, in a real browser, at the size of a desktop and of a phone."""

import csv
import io
import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import httpx2
import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright
from transformers import pipeline

from kbdialog.app.page import Page
from kbdialog.models.classes import load_model
from kbdialog.pipeline import KbDialoguePipeline
from kbdialog.server.hosting import Host

SHOPS = Path(__file__).parents[1] / "examples/shops.csv"
ECO = Path(__file__).parent / "checkpoints/v1/eco-default"
MARKUP = "<img src=x onerror=alert(1)> **b** ${7*7} {{x}}"
PETS = "Pet,Species,Age\nRex,dog,4\nTom,cat,7\nPip,cat,1\n"
YARD = "what is the phone of Flour Yard?"


@pytest.fixture(scope="module")
def browser():
    if not (path := os.environ.get("KBDIALOG_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("install chromium, or set KBDIALOG_CHROMIUM to a Chrome program")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def serve(browser):
    with ExitStack() as servers:
        yield lambda bot: servers.enter_context(Host().running(Page(bot).app()))


@pytest.fixture(scope="module")
def parser():
    return pipeline("kb-dialogue").model


@pytest.fixture(scope="module")
def shops(serve, parser):
    return serve(KbDialoguePipeline(parser, kb=SHOPS))


@pytest.fixture(scope="module")
def empty(serve, parser):
    return serve(KbDialoguePipeline(parser))


@pytest.fixture(params=[(1400, 900), (390, 720)], ids=["desktop", "phone"])
def visit(browser, request):
    """Opens a page as a new visitor, with no way to reach any other server."""
    faults = []

    def open_page(address):
        page = browser.new_page(viewport=dict(zip(("width", "height"), request.param, strict=True)))
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=name != "Edit").first.click()


def send(page, message):
    page.get_by_label("Message").fill(message)
    page.get_by_label("Message").press("Enter")


def ask(page, message):
    expect(page.get_by_label("Message")).to_be_visible()
    replies = page.locator(".bot")
    count = replies.count()
    send(page, message)
    expect(replies).to_have_count(count + 1)
    return replies.last


def upload(page, name, content):
    buffer = content if isinstance(content, bytes) else content.encode()
    page.locator("#files").set_input_files({"name": name, "mimeType": "", "buffer": buffer})


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "cars"
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def type_cell(page, label, text):
    press(page, "Edit")
    page.get_by_label(label, exact=True).fill(text)


def save(page):
    press(page, "Save edits")
    expect(page.locator("#status")).to_contain_text("Saved")


def download(page, within, kind):
    with page.expect_download() as started:
        within.get_by_role("button", name=f"Download {kind}").click()
    content = started.value.path().read_bytes()
    if kind == "CSV":
        return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    rows = list(openpyxl.load_workbook(io.BytesIO(content)).active.rows)
    assert "f" not in {cell.data_type for row in rows for cell in row}
    return [[cell.value for cell in row] for row in rows]


def test_it_opens_on_a_title_and_questions_that_work(visit, shops):
    page = visit(shops)
    expect(page.get_by_role("heading")).to_have_text("Ask about shops")
    suggested = page.locator("#welcome button")
    expect(suggested).to_have_count(4)
    for count, each in enumerate(suggested.all(), 1):
        each.click()
        expect(page.get_by_text("How I read this")).to_have_count(count)
    press(page, "Columns")
    expect(page.locator("#columns tr", has_text="Opens")).to_contain_text("time")


def test_with_no_table_it_takes_a_dropped_file(visit, empty):
    page = visit(empty)
    expect(page.get_by_text("Drop a spreadsheet here")).to_be_in_viewport()
    dropped = page.evaluate_handle(
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'pets.csv')); "
        "return d }",
        PETS,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(ask(page, "how many cats are there?")).to_contain_text("There are 2 pets")


def test_an_edit_and_the_chat_outlast_a_reload_and_download(visit, shops):
    page = visit(shops)
    ask(page, "any bakery in Hillside?")
    type_cell(page, "Phone, row 4", "=1+1")
    save(page)
    page.reload()
    expect(page.locator(".bot")).to_have_count(1)
    expect(ask(page, "what is its phone?")).to_contain_text("Flour Yard is =1+1")
    press(page, "Table")
    yard = ["Flour Yard", "bakery", "Hillside", "07:30"]
    assert download(page, page.locator("#data"), "CSV")[4] == [*yard, "3.9", "yes", "'=1+1"]
    assert download(page, page.locator("#data"), "Excel")[4] == [*yard, 3.9, "yes", "=1+1"]
    expect(ask(visit(shops), YARD)).to_contain_text("555-0104")


def test_nothing_is_lost_with_the_network(visit, shops):
    page = visit(shops)
    type_cell(page, "Phone, row 4", "555-9999")
    save(page)
    page.context.set_offline(True)
    send(page, YARD)
    page.wait_for_timeout(2000)
    expect(page.locator("body.offline")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".bot")).to_contain_text("555-9999")


def test_a_change_whose_reply_was_lost_is_made_once(visit, shops):
    page = visit(shops)
    page.route("**/api/save", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Edit")
    press(page, "Add row")
    page.keyboard.type("Nut House")
    save(page)
    expect(page.locator("#range")).to_have_text("1–21 of 21")


def test_each_upload_replaces_the_last_and_a_fault_is_named_beside_it(visit, shops):
    page, cars = visit(shops), workbook(["Model", "Doors"], ["Alto", 5], ["Brio", 3])
    fault = page.locator("header").get_by_role("alert")
    upload(page, "pets.csv", "Pet,Species,Age\nRex,dog\n")
    expect(fault).to_contain_text("pets.csv, line 2")
    upload(page, "pets.csv", PETS)
    expect(page.get_by_role("heading")).to_have_text("Ask about pets")
    expect(fault).to_be_empty()
    upload(page, "my cars.xlsx", cars[:900])
    expect(fault).to_contain_text("my cars.xlsx")
    expect(fault).to_be_in_viewport(ratio=1)
    assert "/" not in fault.inner_text()
    expect(ask(page, "how old is Rex?")).to_contain_text("is 4")
    upload(page, "my cars.xlsx", cars)
    expect(page.locator(".bot")).to_have_count(0)
    expect(ask(page, "how many doors does the Brio have?")).to_contain_text("3")


def test_the_reply_and_its_cells_come_into_view(visit, shops):
    page = visit(shops)

    def check(reply):
        expect(reply.locator("p").first).to_be_in_viewport(ratio=1)
        expect(reply.locator("td.cited")).to_have_text(["Flour Yard", "555-0104"])
        expect(reply.locator("td.cited").last).to_be_in_viewport(ratio=1)

    check(ask(page, YARD))
    expect(ask(page, "list all the shops").locator("td.cited").last).to_be_in_viewport(ratio=1)
    ask(page, "list the bookshops")
    page.locator("#chat").evaluate("chat => chat.scrollTop = 0")
    check(ask(page, YARD))
    type_cell(page, "Kind, row 1", "deli")
    check(ask(page, YARD))
    press(page, "Edit")
    expect(page.get_by_label("Kind, row 1", exact=True)).to_have_value("deli")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_typing_goes_on_while_a_reply_is_pending_and_blanks_are_not_sent(visit, shops):
    page, held = visit(shops), []
    page.route("**/api/ask", lambda route: held.append(route))
    send(page, "   ")
    with page.expect_request("**/api/ask"):
        send(page, YARD)
    page.keyboard.type("and its rating")
    (route,) = held
    route.continue_()
    expect(page.locator(".bot")).to_contain_text("555-0104")
    expect(page.locator(".you")).to_have_count(1)
    expect(page.get_by_label("Message")).to_have_value("and its rating")


def test_a_cell_is_read_rightly_or_flagged(visit, shops):
    page = visit(shops)
    type_cell(page, "Rating, row 4", "4,95")
    type_cell(page, "Opens, row 2", "9.30")
    press(page, "Save edits")
    expect(page.locator("#data-error")).to_contain_text("Rating cannot read “4,95” as a number")
    expect(page.locator("[aria-invalid=true]")).to_have_count(2)
    expect(page.locator("#data-error")).to_contain_text("“9.30” as a time. Write it like 07:00.")
    type_cell(page, "Opens, row 2", "9:30")
    type_cell(page, "Rating, row 4", "4.95")
    save(page)
    expect(ask(page, "which shop has the highest rating?")).to_contain_text("Flour Yard")
    expect(ask(page, "which bakery opens latest?")).to_contain_text("Rye and Shine")
    type_cell(page, "Rating, row 4", "ask us")
    press(page, "Save edits")
    page.get_by_role("button", name="Save anyway").click()
    expect(ask(page, "which shop has the highest rating?")).to_contain_text("I left out 2 shops")


def test_unsaved_edits_are_marked_and_restoring_asks_first(visit, shops):
    page = visit(shops)
    press(page, "Edit")
    expect(page.get_by_role("button", name="Add row")).to_be_in_viewport(ratio=1)
    press(page, "Delete row 4")
    expect(page.get_by_text("1 unsaved row")).to_be_in_viewport()
    save(page)
    expect(page.locator("#unsaved")).to_be_empty()
    page.once("dialog", lambda dialog: dialog.dismiss())
    press(page, "Restore the first table")
    expect(ask(page, "how many shops are there?")).to_contain_text("19")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Restore the first table")
    expect(page.locator(".bot")).to_have_count(0)
    expect(ask(page, "how many shops are there?")).to_contain_text("20")


def test_an_upload_leaves_no_file_and_is_one_visitors_own(visit, empty, tmp_path, monkeypatch):
    page = visit(empty)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    upload(page, "pets.csv", PETS)
    expect(page.get_by_role("heading")).to_have_text("Ask about pets")
    assert not list(tmp_path.iterdir())
    address = f"{empty}/api/table?name=pets&format=csv"
    own = {"X-Visit": page.evaluate("localStorage.kbdialogVisit")}
    assert "Rex" in httpx2.get(address, headers=own).text
    for headers in ({}, {"X-Visit": "0" * 36}, own | {"Host": "rebound.test"}):
        assert httpx2.get(address, headers=headers).status_code == 400
    expect(visit(empty).get_by_text("Drop a spreadsheet here")).to_be_visible()


def test_groups_are_charted_and_a_list_downloads_whole(visit, shops):
    page = visit(shops)
    reply = ask(page, "how many shops in each district?")
    expect(reply.get_by_role("img", name="bar chart").locator("rect")).to_have_count(4)
    assert ["Old Town", 6] in download(page, reply, "Excel")
    reply.get_by_text("How I read this").click()
    expect(reply.get_by_label("SQL")).to_contain_text("GROUP BY")
    expect(reply.get_by_label("Query")).to_contain_text('"column": "District"')
    assert len(download(page, ask(page, "list all the shops"), "CSV")) == 21

    sales = "".join(f"S{n},2024-{n % 12 + 1:02}-15,${n}0\n" for n in range(1, 25))
    upload(page, "sales.csv", f"Sale,Date,Amount\n{sales}")
    expect(page.get_by_role("heading")).to_have_text("Ask about sales")
    line = ask(page, "total amount per month").get_by_role("img", name="line chart")
    expect(line.locator("circle")).to_have_count(12)
    expect(line.locator("circle").first).to_have_text("January 2024: $360")


def test_a_question_back_offers_buttons(visit, empty):
    page = visit(empty)
    upload(page, "pets.csv", f"{PETS}Rex,rabbit,2\nAda,dog,9\nBo,rabbit,3\n")
    ask(page, "how old is Rex?").get_by_role("button", name="rabbit").click()
    expect(page.locator(".bot").nth(1)).to_contain_text("is 2")


def test_a_database_is_read_only(visit, serve, parser, tmp_path):
    with closing(sqlite3.connect(tmp_path / "pets.db")) as database, database:
        database.execute("create table pets as select 'Rex' name, 4 age union select 'Tom', 7")
    page = visit(address := serve(KbDialoguePipeline(parser, kb=tmp_path / "pets.db")))
    press(page, "Table")
    expect(page.get_by_text("A database is read-only")).to_be_visible()
    expect(page.locator("#grid td")).to_have_text(["Rex", "4", "Tom", "7"])
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)
    edit = {"table": "pets", "edits": [{"cells": ["Bo", "1"]}], "is_sure": True}
    refused = httpx2.post(f"{address}/api/save", json=edit, headers={"X-Visit": "0" * 36})
    assert "read-only" in refused.json()["error"]["message"]


def test_markup_stays_text_and_every_control_has_a_name(visit, empty):
    page = visit(empty)
    rows = "".join(f"P{n},{kind},{n}\n" for n, kind in enumerate([MARKUP, "🐈 cat"] * 4))
    upload(page, "<b>pets.csv", f"Pet,Species,<b>Age\n{rows}")
    reply = ask(page, "how many pets per species?")
    expect(reply.locator("mark.from-table")).to_have_text([MARKUP, "🐈 cat"])
    expect(reply.locator("svg title").first).to_have_text(f"{MARKUP}: 4")
    ask(page, MARKUP)
    expect(page.locator(".you").last).to_have_text(MARKUP)
    session = page.context.new_cdp_session(page)
    for panel in (None, "Table", "Edit", "Columns"):
        press(page, panel) if panel else None
        assert page.locator("img, b").count() == 0
        nodes = session.send("Accessibility.getFullAXTree")["nodes"]
        controls = [n for n in nodes if n["role"]["value"] in ("button", "textbox", "combobox")]
        assert len(controls) > 5 and all(node["name"]["value"].strip() for node in controls)


def test_a_model_trained_for_one_table_has_the_page_too(visit, serve, kb):
    page, first = visit(serve(KbDialoguePipeline(load_model(str(ECO))))), kb.to_records()[0]
    reply = ask(page, f"I am looking for a {first['price']} {first['cuisine']} restaurant.")
    cited = [first[column] for column in ("name", "cuisine", "district")]
    expect(reply.locator("td.cited")).to_have_text(cited)
    upload(page, "mine.csv", "Name,cuisine,district,price,new\nAda's,italian,quay,cheap,x\n")
    expect(page.locator("#status")).to_contain_text("Ignoring new columns: new.")
    expect(ask(page, "I am looking for a cheap italian restaurant.")).to_contain_text("Ada's")
