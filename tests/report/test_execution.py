import os
import re
import subprocess
import sys
from base64 import b64encode

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

SVG = '<svg xmlns="http://www.w3.org/2000/svg"><script>pwned=1</script></svg>'
CELLS = [
    "from IPython.display import SVG, Markdown, clear_output, display\nimport pandas as pd",
    "print('first')\ndisplay(Markdown('**second**'))\nprint('third')\n'fourth'",
    "import warnings\nwarnings.warn('mind this')",
    "import sys\nprint('<i>aside</i>', file=sys.stderr)",
    f"SVG({SVG!r})",
    "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\nprint('after the figure')",
    "pd.Series([3, 1]).plot.bar()",
    "pd.DataFrame([[1 / 3] * 30] * 70)",
    "print(pd.DataFrame([[1 / 3] * 30]))",
    "'hidden';",
    "print('cleared')\nclear_output()\nprint('kept')",
    "handle = display('old', display_id=True)",
    "handle.update('new')",
    "import pickle\nclass Mine: pass\nlen(pickle.dumps(Mine())) > 0",
]


@pytest.fixture
def write_book(small_workspace):
    def write(name, *cells):
        cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        book = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(book, small_workspace / f"notebooks/{name}.ipynb")

    return write


def outputs(path):
    """Each cell's outputs. Adjoining text is joined, and a warning loses its file's name."""
    book, cells = nbformat.read(path, 4), []
    nbformat.validate(book)
    for cell in book.cells:
        cells.append(shown := [cell.execution_count])
        for output in cell.outputs:
            if output.output_type != "stream":
                shown.append(output)
                continue
            if not isinstance(shown[-1], list) or shown[-1][0] != output.name:
                shown.append([output.name, ""])
            shown[-1][1] += re.sub(r"^\S+(?=:\d+: UserWarning)", "", output.text)
    return cells


def test_a_page_shows_what_stock_papermill_shows(run, small_workspace, write_book):
    write_book("mine", *CELLS)
    assert run("report").code == 0
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "papermill", "notebooks/mine.ipynb", "stock.ipynb"]
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True, capture_output=True)
    assert outputs("reports/mine.ipynb") == outputs("stock.ipynb")

    page = (small_workspace / "reports/mine.html").read_text().partition("<main ")[2]
    in_order = [
        *("first", "<strong>second</strong>", "third", "fourth", "UserWarning: mind this"),
        *("&lt;i&gt;aside", f"data:image/svg+xml;base64,{b64encode(SVG.encode()).decode()}"),
        *("data:image/png", "after the figure", "data:image/png", "<td>0.333333</td>"),
        *("kept", "new", 'href="mine.ipynb"'),
    ]
    assert re.search(".*".join(map(re.escape, in_order)), page, re.DOTALL)
    assert not [text for text in ("pwned", "import pandas", "cleared") if text in page]


def test_nothing_that_a_page_sets_reaches_the_next(run, small_workspace, write_book):
    look = (
        "import os, matplotlib, pandas as pd\n"
        "print(pd.get_option('display.precision'), matplotlib.rcParams['font.size'],"
        " os.environ.get('LEAK'), os.getcwd(), os.environ['BENCHLIB_SITE'])"
    )
    change = (
        "pd.set_option('display.precision', 1)\nmatplotlib.rcParams['font.size'] = 30\n"
        "os.environ['LEAK'] = 'yes'\nos.chdir('corpus')"
    )
    for name in "ab":
        write_book(name, look, change, look)
    assert run("report", "--jobs", 1).code == 0
    for name in "ab":
        page = (small_workspace / f"reports/{name}.html").read_text()
        assert f"6 10.0 None {small_workspace} 1\n" in page
        assert f"1 30.0 yes {small_workspace}/corpus 1\n" in page
    assert "BENCHLIB_SITE" not in os.environ


def test_the_notebook_keeps_the_cells_that_the_page_drops(run, small_workspace, write_book):
    write_book(
        "mine",
        new_code_cell("input('never asked')", metadata={"tags": ["interactive"]}),
        new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}),
        *(new_markdown_cell("## Silent"), "x = 1", new_markdown_cell("## Only prose")),
    )
    assert run("report").code == 0
    page = (small_workspace / "reports/mine.html").read_text()
    words = ("never asked", "ZeroDivisionError", "Silent", "Only prose")
    assert [word for word in words if word in page] == ["ZeroDivisionError", "Only prose"]
    assert len(nbformat.read("reports/mine.ipynb", 4).cells) == 5


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["import os\nos._exit(3)"], "process ended early"),
        (["raise SystemExit(3)"], "SystemExit"),
        (["x = ("], "SyntaxError"),
    ],
)
def test_a_page_that_cannot_finish_is_named(run, write_book, cells, words):
    write_book("mine", *cells)
    assert run("report").refused("mine.ipynb", words)


def test_a_cell_that_never_ends_is_stopped(tmp_path_factory):
    book = nbformat.writes(new_notebook(cells=[new_code_cell("while True: pass")]))
    program = (
        "import pathlib, sys\nfrom benchlib.report import notebooks\nnotebooks.CELL_SECONDS = 1\n"
        "notebooks.execute(sys.argv[1], {}, pathlib.Path())"
    )
    folder = tmp_path_factory.mktemp("cell")
    command = [sys.executable, "-c", program, book]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert "InputError: a cell ran for more than 1 s" in done.stderr


def test_a_notebook_imports_and_runs_programs_and_may_exit_early(small_workspace, write_book):
    (small_workspace / "helper.py").write_text("WORD = 'imported'")
    cells = ["import helper\nhelper.WORD", "!echo echoed", "raise SystemExit", "'too late'"]
    write_book("mine", *cells)
    command = [sys.executable, "-P", "-m", "benchlib", "report"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("\n"), done.stderr) == (0, 1, "")
    page = (small_workspace / "reports/mine.html").read_text().partition("<main ")[2]
    words = ("imported", "echoed", "SystemExit", "To exit", "too late")
    assert [word for word in words if word in page] == ["imported", "echoed"]


def test_ctrl_c_prints_no_traceback_and_publishes_nothing(small_workspace, write_book):
    write_book("mine", "import os, signal, time\nos.killpg(0, signal.SIGINT)\ntime.sleep(60)")
    command = [sys.executable, "-P", "-m", "benchlib", "report", "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True, process_group=0)
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)
    assert not (small_workspace / "reports").exists()


def test_a_module_in_the_working_folder_does_not_replace_a_library(small_workspace):
    (small_workspace / "pandas.py").write_text("raise SystemExit('the wrong pandas')")
    command = [sys.executable, "-P", "-m", "benchlib", "report"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_warnings_about_the_inputs_are_plain_said_once_and_folded(run, small_workspace, write_book):
    cell = "for n in range(5): warnings.warn(f'odd {n}', InputWarning)"
    write_book("mine", "import warnings\nfrom benchlib.errors import InputWarning", cell, cell)
    assert run("report").code == 0
    page = (small_workspace / "reports/mine.html").read_text().partition("<main ")[2]
    assert re.findall(r"Warning: odd (\d)", page) == [*"01234"]
    assert re.search(r"odd 2\s*</pre><details><summary>More of these: 2<", page)
    assert "InputWarning" not in page
