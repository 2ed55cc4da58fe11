"""Execute the notebooks in place (all, or those named), to give nbval outputs to hold them to."""

import json
import sys

import nbformat
from nbclient import NotebookClient

from benchlib.report.menu import code_digest
from tests.builders import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def write_digests():
    """By these, `benchlib report` tells a bundled notebook from one that a user has changed."""
    books = {path.stem: nbformat.read(path, 4) for path in NOTEBOOKS}
    digests = {
        name: code_digest(book)
        for name, book in books.items()
        if book.metadata.get("benchlib", {}).get("notebook") == name
    }
    (ROOT / "benchlib/data/notebooks.json").write_text(json.dumps(digests, indent=2) + "\n")


def main():
    write_digests()
    for path in NOTEBOOKS:
        if sys.argv[1:] and path.stem not in sys.argv[1:]:
            continue
        book = nbformat.read(path, 4)
        NotebookClient(book, timeout=300, record_timing=False).execute(cwd=path.parent)
        for cell in book.cells:
            # A widget saved without its kernel would open as an error message.
            if cell.cell_type == "code" and "interactive" in cell.metadata.get("tags", ()):
                cell.outputs = []
        book.metadata.pop("widgets", None)
        book.metadata.language_info = {"name": "python"}
        nbformat.write(book, path)
        print(path.name)


if __name__ == "__main__":
    main()
