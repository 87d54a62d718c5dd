"""The report in a real browser: Chromium on PATH, or the one that CHROMIUM names."""

import json
import os
import shutil
import subprocess

import product
from playwright.sync_api import sync_playwright

MARKUP = '</mark><script>document.title = "run"</script><img src=x onerror="document.title = 1">&amp; {{ 7 * 7 }}'


def test_markup_stays_text_and_nothing_is_loaded(tmp_path):
    text = f"{MARKUP} 😀 gout {MARKUP}"
    # Reading resolves a text's entities once.
    record = {"id": MARKUP, "text": text.replace("&", "&amp;"), "year": 2020}
    (tmp_path / "texts.jsonl").write_text(json.dumps(record))
    (tmp_path / "terms.tsv").write_text(f"id\tname\tsynonyms\n{MARKUP}\t{MARKUP}x\tgout\n")
    entities = {'<i>"type"': {"dictionary": tmp_path / "terms.tsv"}}
    settings = {"corpus": tmp_path / "texts.jsonl", "entities": entities, "model.method": "dictionary"}
    product.run(tmp_path / "out", settings)
    subprocess.check_call(product.command("report", product.MAIN_PIPELINE, {"output": tmp_path / "out", **settings}))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": 380, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "out/report.html").as_uri())
        assert (page.title(), len(requests), page.locator("script, img").count()) == ("Annotation report", 1, 0)
        assert page.locator("article p").inner_text() == text
        page.locator("article mark").hover()
        assert page.locator("article mark span").inner_text().startswith(f'<i>"type": {MARKUP}x ({MARKUP})')
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
