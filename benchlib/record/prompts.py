"""Prompt templates, and where each view puts the source or the diff in them."""

import re

from msgspec import Struct
from msgspec.structs import replace

from benchlib import workspace
from benchlib.errors import InputError, warn
from benchlib.files import is_yaml, read_text, schema, split_lines
from benchlib.model import Schema, View, digest

DEFAULT_PROMPTS = {
    "source": "security-code-review",
    "folder": "security-folder-review",
    "diff": "security-diff-review",
}
MAX_PROMPT_BYTES = 2 << 20


class Prompt(Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    schema_version: int = 1
    output_schema: Schema = "findings"
    name: str = ""

    @property
    def digest(self) -> str:
        return digest(self.text)

    def fill(self, source: str, diff: str = "{diff}") -> str:
        """In one pass, as the code may hold these words too."""
        parts = {"{source}": source, "{diff}": diff}
        return re.sub(r"\{source\}|\{diff\}", lambda found: parts[found[0]], self.text)


def as_written(text: str, name: str) -> Prompt:
    """A prompt that is filled in already, whatever the code in it says."""
    return Prompt(text.replace("{source}", "{ source }"), name=name)


def numbered(text: str, first: int = 1, last: int | None = None, width: int | None = None) -> str:
    """These lines of a file, each after its number, and cut at `width`."""
    first = max(first, 1)
    lines = enumerate((split_lines(text) or [""])[first - 1 : last], first)
    return "\n".join(f"{number:>4} | {line[:width]}".rstrip() for number, line in lines)


def _for_view(text: str, view: View) -> str:
    if view == "folder":
        return text.replace("{source}", "The source files are in the current folder.")
    wanted = f"{{{view}}}"
    if wanted not in text:
        text = text.replace("{source}", wanted)
    return text if wanted in text else f"{text.rstrip()}\n\n{wanted}\n"


def load_prompt(name: workspace.StrPath | None, view: View = "source") -> Prompt:
    """A template by name, or from a YAML or plain text file."""
    path = workspace.definition("prompts", name or DEFAULT_PROMPTS[view])
    if is_yaml(path):
        prompt = schema.load(path, Prompt)
    else:
        prompt = Prompt(read_text(path, MAX_PROMPT_BYTES).replace("\r\n", "\n"))
    return replace(prompt, name=prompt.name or path.stem, text=_for_view(prompt.text, view))


def review_prompt(name: workspace.StrPath | None, view: View = "source") -> Prompt:
    """A template that a suite can be scored on."""
    if view not in DEFAULT_PROMPTS:
        raise InputError(f"--view {view}: choose one of {', '.join(DEFAULT_PROMPTS)}")
    prompt = load_prompt(name, view)
    if prompt.output_schema != "findings":
        raise InputError(f"the prompt {prompt.name} asks for no findings; choose another --prompt")
    if view != "diff" and "{diff}" in prompt.text:
        warn(f"{{diff}} in the prompt {prompt.name} stays plain text without --view diff")
    return prompt
