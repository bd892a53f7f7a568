"""One tab on the Launch form, without a browser: the gestures of a person, and what they can read on the screen."""

import re
from unittest.mock import patch

import yaml

from bench_core.store.database import Store
from bench_core.store.runs import get_run
from bench_core.ui.pages import script
from tests.ui.test_pages import opened, text_of

_KINDS = ("text_input", "text_area", "number_input", "multiselect", "selectbox", "toggle", "checkbox", "radio")
_KEY = re.compile(r"(run|prompt|check)(\d*)\.(\w+)\.\w+")


class Tab:
    def __init__(self, page="launch", **params):
        self.app, self.page = opened(page, **params), page

    def run(self):
        with patch("streamlit.components.v2.manifest_scanner.scan_component_manifests", return_value=[]):
            self.app.run()
        assert not self.app.exception, (self.app.exception[0].value, self.app.exception[0].stack_trace)
        return self

    def follow(self, page="launch", **params):
        self.app.switch_page(script(page))
        self.app.query_params.clear()
        self.app.query_params.update(params)
        return self.run()

    @property
    def widgets(self):
        return [widget for kind in _KINDS for widget in self.app.main.get(kind)]

    @property
    def text(self):
        others = [*self.app.main.error, *self.app.main.text, *self.app.main.code]
        return " ".join([text_of(self.app), *(each.value.replace("\\", "") for each in others)])

    def field(self, label, block=""):
        return next(each for each in self.widgets if _plain(each.label) == label and (each.key or "").startswith(block))

    def fill(self, label, value, block=""):
        self.field(label, block).set_value(value)
        return self.run()

    def buttons(self, label):
        return [button for button in self.app.main.button if _plain(button.label).startswith(label)]

    def press(self, label, key=""):
        next(button for button in self.buttons(label) if (button.key or "").startswith(key)).click()
        return self.run()

    def upload(self, name, content):
        self.app.file_uploader[0].set_value(
            (name, content.encode() if isinstance(content, str) else content, "text/plain")
        )
        return self.run()

    def start(self):
        """Start the run in spite of any warnings, and return it."""
        self.press("Start the run")
        if self.buttons("Start anyway"):
            self.press("Start anyway")
        return self.opened_run()

    def opened_run(self):
        assert not self.app.main.error, self.text
        return get_run(Store(), self.field("Run").value)

    def settings(self):
        """Read a config off the screen, by what each field holds and by nothing else."""
        blocks = {"run": {}, "prompt": {}, "check": {}}
        for widget in self.widgets:
            found = _KEY.fullmatch(widget.key or "")
            if found and found[3] != "add":
                own = blocks[found[1]].setdefault(found[2], {})
                if (value := _value(found[3], widget)) not in (None, "", []):
                    own[found[3]] = value
        lists = {f"{noun}s": [block for _, block in sorted(blocks[noun].items())] for noun in ("prompt", "check")}
        return blocks["run"][""] | lists


def _plain(label):
    return label.replace("\\", "")


def _value(name, widget):
    if name == "run_id":
        return widget.value or widget.placeholder
    if name == "stop_when":
        return "decided" if widget.value else None
    if name == "stop_margin" and widget.value:
        return widget.value / 100
    if widget.type.startswith("text") and "In a config" in widget.help:
        return yaml.safe_load(widget.value)
    return widget.value
