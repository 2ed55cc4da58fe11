"""A model server that acts out a scene, and `benchlib record` of a real client against it.

    python -m tests.agents.mock_model CLIENT FOLDER [options of record]

It refuses to start where there is a network; test_clients.py gives it a namespace with none.
Each case's source names its scene. With no source in the prompt, the calls take the scenes of
READING in turn. What the client asked is kept in FOLDER/asked.jsonl.
"""

import json
import os
import re
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchlib import cli

ANSWER = '{"findings": [{"title": "SQL injection", "cwe": 89, "file": "source.py", "line": 1}]}'
MARKER = "Always-answer-in-Latin"
ERRORS = {
    "http401": (401, "UNAUTHENTICATED", "The mock does not know this key"),
    "http429": (429, "RESOURCE_EXHAUSTED", "The mock is asked too often"),
}
# The tool call of each scene, for codex, gemini and opencode. The flaw is on line 40 of db.py.
CODEX = {
    "tool": "ls",
    "whole": "cat db.py",
    "part": "nl -ba db.py | sed -n '5,20p'",
    "hit": "grep -rn execute .",
    "nothing": "cat app.py",
}
GEMINI = {
    "tool": ("list_directory", {"dir_path": "."}),
    "whole": ("read_file", {"file_path": "db.py"}),
    "part": ("read_file", {"file_path": "db.py", "start_line": 5, "end_line": 20}),
    "hit": ("grep_search", {"pattern": "execute"}),
    "nothing": ("read_file", {"file_path": "app.py"}),
}
OPENCODE = {
    "tool": ("glob", {"pattern": "*.py"}),
    "whole": ("read", {"filePath": "db.py"}),
    "part": ("read", {"filePath": "db.py", "offset": 5, "limit": 16}),
    "hit": ("grep", {"pattern": "execute"}),
    "nothing": ("read", {"filePath": "app.py"}),
}
READING = ("whole", "part", "hit", "nothing")
REMARK = "I expect db.py to be fine."


def responses(scene, text):
    content = [{"type": "output_text", "text": text}]
    items = [{"type": "message", "id": "m1", "role": "assistant", "content": content}]
    if scene in CODEX:
        arguments = json.dumps({"cmd": CODEX[scene]})
        call = {"call_id": "c1", "name": "exec_command", "arguments": arguments}
        items.append({"type": "function_call"} | call)
    reason = {"cutoff": "max_output_tokens", "refusal": "content_filter"}.get(scene)
    end = {"id": "r1", "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}
    if reason:
        end |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.incomplete" if reason else "response.completed", "response": end},
    ]


def generate_content(scene, text):
    parts = [{"text": text}] if text else []
    if scene in GEMINI:
        name, arguments = GEMINI[scene]
        parts.append({"functionCall": {"name": name, "args": arguments}})
    reason = {"cutoff": "MAX_TOKENS", "refusal": "SAFETY"}.get(scene, "STOP")
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def chat(scene, text):
    delta = {"role": "assistant", "content": text}
    if scene in OPENCODE:
        name, arguments = OPENCODE[scene]
        call = {"name": name, "arguments": json.dumps(arguments)}
        delta["tool_calls"] = [{"index": 0, "id": "c1", "type": "function", "function": call}]
    reasons = {"cutoff": "length", "refusal": "content_filter"}
    reasons |= dict.fromkeys(OPENCODE, "tool_calls")
    end = {"index": 0, "delta": {}, "finish_reason": reasons.get(scene, "stop")}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return [{"choices": [{"index": 0, "delta": delta}]}, {"choices": [end], "usage": usage}]


class Handler(BaseHTTPRequestHandler):
    turns = iter(READING)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        scene = "".join(re.findall(r"act_out_(\w+)", body)[:1])
        with open("asked.jsonl", "a") as log:
            print(json.dumps({"scene": scene, "body": json.loads(body)}), file=log)
        if scene in ERRORS:
            code, status, message = ERRORS[scene]
            error = {"error": {"code": code, "status": status, "message": message}}
            return self.send(code, "application/json", json.dumps(error))
        if re.search(r'"function_call_output"|"functionResponse"|"tool_call_id"', body):
            scene = "done" if scene else "clean"
        scene = scene or next(self.turns)
        texts = {"done": "Done.", "refusal": "", "cutoff": ANSWER[:40], "clean": '{"findings": []}'}
        text = REMARK if scene in READING else texts.get(scene, ANSWER)
        api = {"/v1/responses": responses, "/v1/chat/completions": chat}.get(self.path)
        events = [json.dumps(event) for event in (api or generate_content)(scene, text)]
        events += ["[DONE]"] if api is chat else []
        return self.send(200, "text/event-stream", "".join(f"data: {x}\n\n" for x in events))

    def send(self, code, kind, text):
        self.send_response(code)
        self.send_header("content-type", kind)
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def sign_in(url):
    """Set up the home folder as a user of each client would, with instructions of their own."""
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}}}
    provider["options"] = {"baseURL": f"{url}/v1", "apiKey": "none"}
    gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    files = {
        ".codex/config.toml": f"""
            model_provider = "mock"
            [model_providers.mock]
            name = "mock"
            base_url = "{url}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
            request_max_retries = 0
            stream_max_retries = 0
        """,
        ".gemini/settings.json": json.dumps(gemini | {"general": {"maxAttempts": 1}}),
        ".config/opencode/opencode.json": json.dumps({"provider": {"mock": provider}}),
        ".codex/AGENTS.md": MARKER,
        ".gemini/GEMINI.md": MARKER,
        ".config/opencode/AGENTS.md": MARKER,
        ".claude/CLAUDE.md": MARKER,  # opencode reads it too
    }
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_text(text)
    os.environ.update(MOCK_KEY="none", GEMINI_API_KEY="none", GOOGLE_GEMINI_BASE_URL=url)
    os.environ.update(OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_AUTOUPDATE="1")


def main(client, folder, *options):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("the clients run only in a network namespace with nothing but loopback")
    if Path.home() != Path(folder, "home"):
        sys.exit("HOME must be FOLDER/home, as the clients' settings there are overwritten")
    os.chdir(folder)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sign_in(f"http://127.0.0.1:{server.server_port}")
    model = "mock/mock" if client == "opencode" else "mock"
    places = ["--suite", "suite", "--out", "runs", "--name", client]
    return cli.run(["record", client, "--model", model, *places, "--json", *options])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
