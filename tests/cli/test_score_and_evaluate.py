import gzip
import json
import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from comity.cli import main
from comity.files import write_table

RUDE, KIND = "you are a stupid idiot", "thanks for the help"
GERMAN = "Das ist wirklich ein sehr schöner Tag und ich freue mich auf das Wochenende"
COMITY = [sys.executable, "-m", "comity"]
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*args):
        with pytest.raises(SystemExit) as ending:
            main(args)
        return ending.value.code, *capsys.readouterr()

    return run


def test_json_has_one_object_for_each_comment(run):
    status, out, _ = run("score", "--json", RUDE, "", GERMAN)
    rude, empty, german = map(json.loads, out.splitlines())
    assert (status, rude["flagged"], empty["score"]) == (0, True, 0)
    assert any("idiot" in RUDE[span["start"] : span["end"]] for span in rude["spans"])
    assert (german["text"], german["score"], german["supported"]) == (GERMAN, None, False)


def test_the_table_says_what_was_decided(run):
    rows = run("score", RUDE, KIND, GERMAN)[1].splitlines()
    assert [row.split()[1] for row in rows] == ["verdict", "flagged", "ok", "unsupported"]
    assert "flagged" in run("score", "--threshold", "0", KIND)[1]


@pytest.mark.parametrize("before", ["", f"{KIND}. " * 50])
def test_a_terminal_highlights_the_offending_words(run, monkeypatch, before):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    marked = " ".join(re.findall(r"\x1b\[1;4[;\d]*m([^\x1b]*)", run("score", before + RUDE)[1]))
    assert "idiot" in marked
    assert "help" not in marked


@pytest.mark.parametrize("way", ["terminal", "pipe", "json", "evaluate"])
def test_control_codes_and_markup_stay_inert(run, monkeypatch, tmp_path, way):
    text = "[/red] :smile: \x1b]0;x\x07\x9b2J\u202e"
    (tmp_path / "a.json").write_text(json.dumps([{"text": text, "label": 0}]))
    if way == "terminal":
        monkeypatch.setenv("FORCE_COLOR", "1")
    command = ["evaluate", "a.json"] if way == "evaluate" else ["score", text]
    out = run(*command, "--threshold", "0", *["--json"] * (way == "json"))[1]
    out = re.sub(r"\x1b\[[\d;]*m", "", out)
    assert "[/red] :smile:" in out
    assert not set(out) & set("\x1b\x07\x9b\u202e")


def test_arguments_can_go_to_a_file(run, tmp_path):
    assert run("score", RUDE, KIND, "--json", "-o", "b.JSON")[:2] == (0, "")
    assert [row["flagged"] for row in json.loads((tmp_path / "b.JSON").read_text())] == [1, 0]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("score -i absent.csv", "absent.csv: No such file"),
        ("score -i a.csv -o a.csv", "a.csv: this is also the input"),
        ("score -i a.csv -o b.csv", "a.csv, row 3: it has 3 cells"),
        ("score -i a.csv --text-column nope", "no column is called 'nope'. It has 'text', 'label'"),
        ("score -i a.csv hello", "not both"),
        ("score hello --json -o b.json.csv", "must end in .json"),
        ("score hello --model absent", "absent"),
        ("evaluate a.csv", "a.csv, row 3"),
    ],
)
def test_an_error_is_one_line_and_harms_nothing(run, tmp_path, args, message):
    (tmp_path / "a.csv").write_text(content := "text,label\na,1\nb,c,0\n")
    status, out, err = run(*args.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]


def test_evaluate(run, tmp_path):
    rows = f"Comment;Rule\n{RUDE};Abuse\n{KIND};fine\n{GERMAN};fine\n"
    (tmp_path / "a.csv").write_text(rows, "utf-8")
    command = ["evaluate", "a.csv", "--label-column", "rule"]
    assert "--positive" in run(*command)[2]
    result = json.loads(run(*command, "--positive", "abuse", "--json")[1])
    assert [result[key] for key in ("auc", "macro_f1", "comments", "unsupported")] == [1, 1, 3, 1]
    report = run(*command, "--positive", "fine")[1]
    assert re.search(rf"AUC +0\.000.*labelled harmless.*{RUDE}.*{KIND}", report, re.DOTALL)


def test_evaluate_skips_blank_labels(run, tmp_path):
    (tmp_path / "a.csv").write_text(f"label,text\n1,{RUDE}\n,{RUDE}\n0,{KIND}\n")
    status, out, err = run("evaluate", "a.csv", "--json")
    assert (status, json.loads(out)["comments"], json.loads(out)["auc"]) == (0, 2, 1)
    assert err == "Skipped 1 comment with no label.\n"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "%s"),
        ("", '{"body": "%s"}'),
        ("", f'{{"a": "{"a" * 5000}", "text": "%s"}}'),
        ("id,text\n", "1,%s"),
    ],
    ids=["lines", "jsonl", "long-jsonl", "csv"],
)
def test_a_pipe_is_answered_line_by_line_and_ends_quietly(header, row):
    with subprocess.Popen([*COMITY, "score", "--json"], text=True, **PIPES) as process:
        process.stdin.write(header)
        for text in (RUDE, KIND):
            print(row % text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == text
        process.stdout.close()
        print(row % KIND, file=process.stdin, flush=True)
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_a_workbook_that_nobody_reads_ends_quietly(tmp_path):
    write_table(path := tmp_path / "a.xlsx", {"text": [RUDE]})
    with subprocess.Popen([*COMITY, "score", "-i", path, "-o", "-"], **PIPES) as process:
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_pipe_may_bring_the_encodings_of_windows(encoding):
    data = "that’s a café\r\nthanks\r\n".encode(encoding)
    done = subprocess.run([*COMITY, "score", "--json", "-o", "-"], input=data, capture_output=True)
    texts = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    assert texts == ["that’s a café", "thanks"]


def test_a_packed_table_on_standard_input():
    data = gzip.compress(f"id,text\n007,{RUDE}\n".encode())
    done = subprocess.run([*COMITY, "score", "-o", "-"], input=data, capture_output=True)
    assert done.stdout.decode().splitlines()[1].startswith(f"007,{RUDE},")


@pytest.mark.parametrize(
    ("name", "early"),
    [
        ("SIGINT", True),
        ("SIGINT", False),
        ("SIGTERM", False),
        ("SIGHUP", False),
        ("SIGKILL", False),
    ],
)
def test_an_interrupted_run_leaves_no_output_and_no_workers(tmp_path, name, early):
    def ready():
        if early:  # The workers are still importing.
            return any(
                c.memory_info().rss > 20e6 and "spawn_main" in str(c.cmdline())
                for c in process.children()
            )
        return any(map(os.path.getsize, tmp_path.glob(".*/*")))

    number = getattr(signal, name)
    (tmp_path / "a.csv").write_text("text\n" + f"{KIND}\n" * 2_000_000)
    with psutil.Popen(
        [*COMITY, "score", "-i", "a.csv", "-o", "b.csv", "--workers", "2"],
        cwd=tmp_path,
        process_group=0,
        preexec_fn=lambda: [
            signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGHUP)
        ],
        **PIPES,
    ) as process:
        while process.poll() is None and not ready():
            time.sleep(0.02)
        os.killpg(process.pid, number)  # As a terminal or `timeout` does.
        err = process.communicate(timeout=60)[1]  # Workers would hold the pipes open.
    assert process.returncode
    assert b"Traceback" not in err
    assert not (tmp_path / "b.csv").exists()
    assert number == signal.SIGKILL or len(list(tmp_path.iterdir())) == 1


def test_scoring_one_comment_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "comity", "score", "hello"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition(" ")[2] for line in log.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "scipy", "pyarrow", "pydantic", "chardet", "comity.files"}
