"""Execute the notebooks in place (all, or those named), to give nbval outputs to hold them to."""

import io
import json
import sys
from base64 import b64decode, b64encode

import nbformat
from nbclient import NotebookClient
from PIL import Image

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


def with_palette(png):
    """A third of the size. A chart has few colours, and nbval does not compare pictures."""
    picture, packed = Image.open(io.BytesIO(b64decode(png))).convert("RGB"), io.BytesIO()
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(packed, "png", optimize=True)
    return b64encode(packed.getvalue()).decode()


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
            for data in (output.get("data", {}) for output in cell.get("outputs", ())):
                if "image/png" in data:
                    data["image/png"] = with_palette(data["image/png"])
        book.metadata.pop("widgets", None)
        book.metadata.language_info = {"name": "python"}
        nbformat.write(book, path)
        print(path.name)


if __name__ == "__main__":
    main()
