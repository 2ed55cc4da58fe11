"""Which pages the site has, how its menu groups them, and what each one says that it shows."""

import hashlib
import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from benchlib.errors import InputError
from benchlib.files import load_json
from benchlib.report.parameters import assigned_names
from benchlib.suites.filters import FILTERS

# A notebook of the user's own goes under the last question, by its file's name.
_QUESTIONS = {
    "What should I ship?": {"index": "Overview", "choose": "Cost and choice"},
    "Did anything get worse?": {
        "watch": "Over time",
        "drift": "Latest change",
        "compare": "Any two runs",
    },
    "Where does it fail, and why?": {
        "why": "Why it missed",
        "cases": "Case by case",
        "findings": "Who finds what",
        "mode-class": "By class of flaw",
        "mode-file": "Right file?",
        "mode-rule": "Right flaw?",
        "mode-location": "Right line?",
    },
    "Can an agent's answers be used?": {
        "layer1-parsing": "Can they be read?",
        "layer2-quality": "Are they real?",
        "layer3-handoff": "Do requests fit?",
        "layer4-e2e": "Do they work live?",
    },
    "Your notebooks": {},
}
_LABELS = {stem: label for labels in _QUESTIONS.values() for stem, label in labels.items()}


def suffix_for(language: str | None) -> str:
    """The end of a page's name, safe in any file system: `-go`, or `-c_2b_2b` for c++."""
    letters = (c if c.isascii() and c.isalnum() else f"_{ord(c):x}" for c in language or "")
    return f"-{''.join(letters)}" if language else ""


class Page(NamedTuple):
    stem: str
    title: str
    parameters: tuple[str, ...]  # the names that it takes
    per_language: bool = False
    language: str | None = None
    notebook: str = ""  # its file's name; a listing has none
    source: str = ""  # the notebook, as JSON
    is_own: bool = False  # the user wrote or changed its code, so it may read anything

    @property
    def label(self) -> str:
        return _LABELS.get(self.stem, self.stem)

    @property
    def is_layer(self) -> bool:
        return self.stem in _LABELS and self.stem.startswith("layer")

    @property
    def is_mode(self) -> bool:
        return self.stem in _LABELS and self.stem.startswith("mode-")

    def file(self, language: str | None, extension: str = ".html") -> str:
        return self.stem + suffix_for(language if self.per_language else None) + extension

    def link(self, language: str | None) -> str:
        """A page with no copy for the language gets it after the `#`, so that its menu keeps it."""
        passed = f"#{urlencode({'language': language})}" if language else ""
        return quote(self.file(language)) + ("" if self.per_language else passed)


_LISTING_PARAMETERS = ("suite", "runs", "profile", "root", "mode", "metric", "margin", *FILTERS)
CASES = Page("cases", "What did each tool say about each case?", _LISTING_PARAMETERS)
COMPARE = Page("compare", "Is one run better than another?", _LISTING_PARAMETERS, per_language=True)


def code_digest(book: dict[str, Any]) -> str:
    code = ["".join(cell["source"]) for cell in book["cells"] if cell["cell_type"] == "code"]
    return hashlib.sha256(json.dumps(code).encode()).hexdigest()[:16]


def is_bundled(book: dict[str, Any]) -> bool:
    """Told by digests that `make notebooks` writes, as a checkout has no other copy to go by."""
    digests = json.loads(files("benchlib").joinpath("data/notebooks.json").read_text("utf-8"))
    return code_digest(book) in digests.values()


def _notebook_page(path: Path) -> Page | None:
    """None for a notebook that is not for the site, such as the tutorial."""
    book = load_json(path)
    try:
        about = book["metadata"].get("benchlib", {})
        cells = [(x["metadata"].get("tags", ()), "".join(x["source"])) for x in book["cells"]]
        is_own = not is_bundled(book)
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not a notebook; save it from JupyterLab or remove it") from None
    if any(re.search(r"from benchlib\.report\.(study|layer) ", text) for _, text in cells):
        raise InputError(
            f"{path}: release 0.1's notebooks need copying again; "
            f"run `benchlib init NEW`, and copy NEW/notebooks over {path.parent}"
        )
    if about.get("notebook") != path.stem:  # a copy keeps the metadata of its original
        about = {}
    if not about.get("site", True):
        return None
    for cell in book["cells"]:
        if "outputs" in cell:
            cell["outputs"] = []
    headings = (text.partition("\n")[0][2:] for _, text in cells if text.startswith("# "))
    declaring = (text for tags, text in cells if "parameters" in tags)
    return Page(
        stem="index" if path.stem == "overview" else path.stem,
        title=next(headings, path.stem),
        parameters=tuple(name for text in declaring for name in assigned_names(text)),
        per_language=about.get("per_language", False),
        notebook=path.name,
        source=json.dumps(book),
        is_own=is_own,
    )


def find_pages(folder: Path) -> list[Page]:
    """The two listings, and a page for each notebook in the folder."""
    pages = [page for path in sorted(folder.glob("[!.]*.ipynb")) if (page := _notebook_page(path))]
    stems = [page.stem for page in pages]
    if stems.count("index") != 1 or CASES.stem in stems:
        raise InputError(f"{folder}: needs overview.ipynb, and no index.ipynb or cases.ipynb")
    # A notebook of the user's own may be called compare.
    return [page for page in (CASES, COMPARE) if page.stem not in stems] + pages


class Site(NamedTuple):
    """What every page needs to know about the whole."""

    pages: tuple[Page, ...]
    languages: tuple[str, ...]  # those with pages of their own
    suite: str
    mode: str
    language: str  # of the pages that are not about one
    filters: str
    with_source: bool

    @property
    def menu(self) -> list[tuple[str, list[Page]]]:
        by_stem = {page.stem: page for page in self.pages}
        own = [stem for stem in by_stem if stem not in _LABELS]
        menu = []
        for question, stems in _QUESTIONS.items():
            if pages := [by_stem[stem] for stem in stems or own if stem in by_stem]:
                menu.append((question, pages))
        return menu

    def suffixes(self) -> list[tuple[str, str]]:
        return [(language, suffix_for(language)) for language in self.languages]

    def shows(self, page: Page) -> dict[str, str]:
        language = {"Language": page.language or self.language}
        if page.is_layer:
            return {"Suite": "the stub apps"} | language
        has_own = page.is_mode and "mode" not in page.parameters
        mode = page.stem.removeprefix("mode-") if has_own else self.mode
        filters = {"Filters": self.filters} if self.filters != "none" else {}
        return {"Suite": self.suite, "Mode": mode} | language | filters
