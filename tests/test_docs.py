"""The manual's examples run. Those fenced as `console` or `py` need things that only a user has."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


def run_examples(page, folder, tools):
    """Run a page's commands and then its Python, in a folder that holds only the example files."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "page.py").write_text(examples(page, "python"))
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", f"{examples(page, 'sh')}\npython page.py"],
        cwd=folder,
        env={**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "(?:sh|python)")], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    run_examples(page, tmp_path, Path(sys.executable).parent)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_user_scores_adapts_and_serves_by_the_readme(source, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    tools = tmp_path / "venv" / "bin"

    def pip(*arguments):
        subprocess.run([tools / "pip", "--quiet", *arguments], cwd=tmp_path, check=True)

    address = f"git+file://localhost{ROOT.as_posix()}"
    if source == "wheel":
        pip("wheel", "--no-deps", ROOT)
        address = next(tmp_path.glob("comity-*.whl")).as_uri()
    pip("install", f"comity @ {address}")
    assert not list((tmp_path / "venv").glob("lib/*/site-packages/torch"))
    assert "barnacle" in run_examples(ROOT / "README.md", tmp_path, tools)

    pip("install", f"comity[server] @ {address}")
    comity, data = tools / "comity", ["--data", tmp_path / "data"]
    key = subprocess.check_output([comity, "community", "add", "forum", *data], text=True).strip()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = subprocess.Popen([comity, "serve", *data, "--port", str(port)], cwd=tmp_path)
    try:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/v1/score",
            json.dumps({"text": "you are a stupid idiot"}).encode(),
            {"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
        )
        assert json.load(urllib.request.urlopen(request, timeout=60))["flagged"]
        assert b"Comity" in urllib.request.urlopen(f"http://127.0.0.1:{port}/", timeout=60).read()
    finally:
        server.terminate()
        server.wait(60)
