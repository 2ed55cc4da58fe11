"""What gives the answer away in a real repository or release, beyond its comments."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchlib import taxonomy
from benchlib.model import Case, digest
from benchlib.suites import sources
from benchlib.suites.sources import matches

# Why something is left out, and the names that are, in lower case.
_FOLDERS = {
    "tests": """
        test tests __test*__ __mocks__ __snapshots__ __fixtures__ testdata test[-_]data testsuite
        *[-_]tests test-d unittests regressiontests e2e cypress fuzz fuzzing""",
    "a changelog": "changelog.d changes.d news.d .changes* .changelog* newsfragments",
    "package metadata": "*.dist-info *.egg-info egg-info",
}
# An app may have a package of one of these names, so they go only if they are not code.
_NOTES_FOLDERS = "change*log* changes news history release*notes releases advisories"
_FILES = {
    "tests": """
        test_* tests.* test.* *_test.* *_tests.* *.test.* *.tests.* *.spec.* *_spec.rb *.test-d.ts
        test-*.?s *-test.?s *[-_]spec.?s conftest.py runtests.* *.snap tox.ini pytest.ini""",
    "package metadata": """
        pkg-info setup.cfg pyproject.toml manifest.in requirements*.txt pipfile package.json
        bower.json component.json composer.json cargo.toml *.gemspec *.nuspec citation.cff
        .bumpversion* .release-please* version version.json *.cdx.json *.spdx*""",
    "a lock file": "*.lock *.lockb *-lock.json *-lock.yaml npm-shrinkwrap.json pylock*.toml go.sum",
    "a bundle or source map": """
        *[.-]min.js *.min.?js *.min.css *[.-]bundle.js *.bundle.?js bundle.js *.umd.js *.map""",
    "an archive": "*.zip *.tar *.tgz *.gz *.bz2 *.xz *.whl *.egg *.patch *.diff *.orig",
    "translations": "*.po *.pot *.mo",
    "documentation": "*.rst *.adoc *.asciidoc *.markdown *.mdx *.rdoc *.textile *.pod *.pdf",
}
_CHANGELOG = re.compile(r"(change[-_ ]?logs?|release[-_ ]?notes?|what'?s[-_ ]?new)([-_.].*)?")
_MAYBE_CHANGELOG = re.compile(r"(changes|history|news|releases?|security|upgrad\w+)([-_.].*)?")
_BUILT = "dist build umd esm cjs es bundles"
_METADATA = """
    pkg-info package.json pyproject.toml setup.cfg setup.py cargo.toml composer.json"""

# A test takes no argument but `self`, or asserts something.
_PYTHON_TEST = re.compile(
    r"""(?<!@property\n)^[ \t]*(async[ ])?def[ ]test\w+\(\s*(self\b|\))
      | def[ ]test.*\n (([ \t].*)?\n){0,40}? [ \t]+(self\.)?assert
      | ^assert[ ] | ^(import|from)[ ](pytest|doctest)\b""",
    re.M | re.X,
)

# Also as a part of a name in code, such as `fix_cve_2024_1234` or `checkCVE20241234`.
ADVISORY = re.compile(
    r"(?:CVE|PYSEC|RUSTSEC)[-_ ]?(?:19|20)\d\d[-_ ]?\d+|GHSA(?:[-_][a-z\d]{4}){3}", re.I
)
_STATED = re.compile(r"""^[ \t]{0,4}"?version"? *[:=] *["']?v?(\d+\.\d[\w.+-]*)""", re.I | re.M)
# `__version__ = "4.2"`, `VERSION = (4, 2, 1, "final")`, `exports.version = "4.2.1"`
_ASSIGNED = re.compile(
    r"""(?P<start> \b(?P<name> VERSION | _*version(?:_info|_tuple)?_* )
        (?: ["']? (?:[ ]*:[ ]*\w+)? [ ]*[:=][ ]* ["']v?
          | (?::[^=\n]{1,60})? [ ]*=[ ]* \w*[(\[]\s* ))
        (?P<value> \d+\.\d[\w.+-]* (?=["']) | \d+ (?:\s*,\s*\d+)+ )""",
    re.X,
)
_PART = re.compile(r"(\b_*(?:VERSION_)?(MAJOR|MINOR|PATCH|MICRO)(?:_VERSION)?[ ]*=[ ]*)\d+\b")
_HAS_TESTS = re.compile(
    r"@\w*Test|\[(Test|Fact|Theory)|junit|testng|kotest|[xn]unit|PHPUnit|TestCase|\btest[A-Z_]"
    r"|assert|extends \w*Test",
    re.I,
)


def _reason(name: str, table: dict[str, str]) -> str | None:
    return next((reason for reason, patterns in table.items() if matches(name, patterns)), None)


def _holds_code(folder: Path) -> bool:
    return any(taxonomy.language_of(path.name) for path in folder.iterdir())


def _holds_named_tests(folder: Path) -> bool:
    return any(matches(path.name.lower(), _FILES["tests"]) for path in folder.rglob("*"))


def _only_sounds_like_tests(path: Path) -> bool:
    """Python code for users, such as `django/test/` or `jinja2/tests.py`, defines no test."""
    is_command = path.parent.match("management/commands")
    is_module = path.name in ("test", "test.py", "tests.py")
    if path.name.endswith(("_test.py", "_tests.py")) and path.is_file():  # such as `lab_test.py`
        text = path.read_text("latin-1")
        return "def " in text and not _HAS_TESTS.search(text) and not _PYTHON_TEST.search(text)
    if not (is_command or (is_module and (path.parent / "__init__.py").exists())):
        return False
    if path.is_dir() and (_holds_named_tests(path) or not (path / "__init__.py").exists()):
        return False
    files = path.rglob("*.py") if path.is_dir() else [path]
    text = "\n".join(file.read_text("latin-1") for file in files if file.is_file())
    return bool(re.search(r"^(def|class) ", text, re.M)) and not _PYTHON_TEST.search(text)


def _why_folder(name: str, path: Path, labelled: Iterable[str]) -> str | None:
    own, at_top = path.name.lower(), name.count("/") == 1
    if own in ("doc", "docs", "documentation") and not (path / "__init__.py").exists():
        return "documentation" if at_top or not _holds_code(path) else None
    if own in ("spec", "specs", "testing") and not (path / "__init__.py").exists():
        return "tests" if at_top or _holds_named_tests(path) else None
    if at_top and matches(own, _BUILT):
        # Many npm packages ship nothing but `dist`, and then it is the source.
        is_copy = any((path.parent / x).is_dir() for x in ("src", "lib"))
        is_labelled = any(file.startswith(name) for file in labelled)
        return "a bundle or source map" if is_copy and not is_labelled else None
    if matches(own, _NOTES_FOLDERS) and "templates/" not in name and not _holds_code(path):
        return "a changelog"
    if own == "locale" and not _holds_code(path):
        return "translations"
    return _reason(own, _FOLDERS)


def why_left_out(name: str, path: Path, labelled: Iterable[str] = ()) -> str | None:
    """Why a blind tool does not get this file or folder of a project, or None if it does."""
    reason = _why_folder(name, path, labelled) if name.endswith("/") else _why_file(name, path)
    return None if reason == "tests" and _only_sounds_like_tests(path) else reason


def _why_file(name: str, path: Path) -> str | None:
    own, at_top = path.name.lower(), "/" not in name
    is_code = taxonomy.language_of(own) is not None
    if _CHANGELOG.fullmatch(own) and (at_top or not is_code):
        return "a changelog"
    # `security.xml` is a setting, and `news.html` a page; `NEWS.html` is for people.
    is_notes = not path.suffix or (at_top and (path.stem.isupper() or own.startswith("changes")))
    if _MAYBE_CHANGELOG.fullmatch(own) and not is_code and is_notes:
        return "a changelog"
    if own.endswith(".txt") and not matches(own, "cmakelists.txt requirements*"):
        return None if "templates/" in name else "documentation"
    if name == "setup.py":
        return "package metadata"
    if re.search(r"[a-z]Tests?\.(java|kt|cs|php)$", name):  # or a `LabTest` of a hospital's app
        return (
            "tests" if not path.is_file() or _HAS_TESTS.search(path.read_text("latin-1")) else None
        )
    return _reason(own, _FILES)


def entries(root: Path, case: Case, blind: bool) -> Iterator[sources.Entry]:
    """As `sources.entries`. A blind tool gets less of a real project, unless `include` names it."""
    labelled, asked_for = case.labelled_files, {pattern.strip("/") for pattern in case.include}

    def rule(name: str, path: Path) -> str | None:
        return None if name.rstrip("/") in asked_for else why_left_out(name, path, labelled)

    return sources.entries(root, case, rule if blind and case.is_real_project else None)


def stated_versions(folder: Path) -> set[str]:
    """The version that a project's metadata gives, which a commit id does not."""
    files = [path for path in folder.iterdir() if matches(path.name.lower(), _METADATA)]
    files += folder.glob("*.dist-info/METADATA")
    texts = (x.read_text("latin-1") for x in files if x.is_file() and not x.is_symlink())
    return {found[1] for text in texts if (found := _STATED.search(text))}


class Secrets:
    """Hides advisory ids and a project's versions, and keeps names valid and lines in place."""

    def __init__(self, versions: Iterable[str]) -> None:
        self.versions = sorted((x for x in versions if "." in x), key=len, reverse=True)
        # Two numbers may be anything, as in `TLSv1.2`, so they are the version only in `"v1.2"`.
        spelt = [
            rf"(?<=[\"']v){re.escape(x)}(?=[\"'])" if re.fullmatch(r"\d+\.\d+", x) else re.escape(x)
            for x in self.versions
        ]
        self.version = re.compile(rf"(?<!\d)(?<!\d\.)(?:{'|'.join(spelt) or '(?!)'})(?!\.?\d)")

    def are_in(self, text: str) -> bool:
        return bool(ADVISORY.search(text) or self.version.search(text))

    def _assigned(self, found: re.Match[str]) -> str:
        """Only the project's own version goes. That of a protocol or a dependency is code."""
        start, name, value = found.group("start", "name", "value")
        numbers = re.sub(r"\s*,\s*", ".", value)
        is_attribute = start.startswith(('version="', "version='"))  # as in <svg version="1.1">
        is_known = numbers in self.versions and not is_attribute
        if not (is_known or "_" in name or (name == "VERSION" and numbers.count(".") > 1)):
            return found[0]
        return start + (re.sub(r"\d+", "0", value) if "," in value else "0.0.0")

    def hide(self, text: str) -> str:
        # Each id gets a name of its own, so that an import still finds its renamed file.
        text = ADVISORY.sub(lambda m: "x" + digest(re.sub(r"[-_ ]", "", m[0].lower()))[:6], text)
        text = self.version.sub(lambda m: "0.0.0" if m[0].count(".") > 1 else "0.0", text)
        text = _ASSIGNED.sub(self._assigned, text)
        # Fewer may be an HTTP method, or degrees of severity.
        is_in_parts = len({name for _, name in _PART.findall(text)}) > 2
        return _PART.sub(r"\g<1>0", text) if is_in_parts else text
