import pytest

from benchlib import InputError, files, taxonomy

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
REFUSED = {
    "aliases": (BOMB, "past the limit"),
    "merges": (BOMB.replace("[x, x]", "{x: 1}").replace("[", "{<<: [").replace("]", "]}"), "past"),
    "long text": (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]", "past the limit"),
    "circle": ("&a [*a]", "past the limit"),
    "depth": ("[" * 51 + "]" * 51, "past the limit"),
    "size": ("#" * (2 << 20) + "\n", "larger than the limit"),
    "repeated key": ("a: 1\na: 2", "line 2.*repeated"),
    "tab": ("é:\r\n\tb: 1", "line 2.*a tab"),
    "indent": ("a:\n  b: 1\n c: 2", "line 3.*block mapping from line 1"),
    "open quote": ('a: 1\nb: "x\nc: 2\nd: 3\n', "quoted scalar from line 2"),
    "no colon": ("a: 1\nb\n\nc: 2\n", "key from line 2"),
    "two documents": ("a: 1\n---\nb: 2", "line 2.*single document"),
    "object": ("!!python/name:os.getcwd", "not usable YAML"),
    "wrong tag": ("a: !!bool maybe", "not usable YAML"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_yaml_that_is_refused(tmp_path, name):
    text, words = REFUSED[name]
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        files.load_yaml(tmp_path / "a.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_yaml_as_people_save_it(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes("a: &x [café, 007, 1.10, 2]\r\nb: *x\r\n".encode(encoding))
    assert files.load_yaml(tmp_path / "a.yaml") == {key: ["café", "007", "1.10", 2] for key in "ab"}


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("text", ["", "é", "[]", "Größe: ü", "a “b” €", "x\x1b[0m ß", "k('\0')"])
def test_short_text_is_not_guessed_at(text, encoding):
    assert files.decode(text.encode(encoding)) == text


def test_a_source_is_found_in_any_letter_case(tmp_path):
    files.write(tmp_path / "App/Main.py", "x")
    assert files.inside(tmp_path, "app\\main.PY", "here").read_text() == "x"


@pytest.mark.parametrize(
    ("value", "numbers"),
    [
        ("external/cwe/cwe-079", (79,)),
        ("CWE-89: top 25", (89,)),
        ("79, 89", (79, 89)),
        ([{"id": "CWE-22"}, 22, "cwe_23"], (22, 23)),
        ("N/A", ()),
        (True, ()),
    ],
)
def test_cwe_spellings(value, numbers):
    assert taxonomy.cwes(value) == numbers


def test_parsed_yaml_is_never_shared_or_stale(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("names: [one]")
    files.load_yaml(path)["names"].append("changed by a caller")
    assert files.load_yaml(path) == {"names": ["one"]}
    path.write_text("names: [two]")
    assert files.load_yaml(path) == {"names": ["two"]}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_alike_whatever_ends_them(end):
    assert files.split_lines(f"a{end}{end}b\fc{end}") == ["a", "", "b\fc"]
    assert files.split_lines("") == []


def test_yaml_with_an_emoji_escaped_as_in_json_opens(tmp_path):
    (path := tmp_path / "notes.yaml").write_text('notes: "fixed \\ud83d\\ude00"\n')
    assert files.load_yaml(path)["notes"].startswith("fixed ")
