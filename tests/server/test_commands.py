"""The commands that manage a data folder, and moving decisions in and out of it."""

import io
import json
import re

import pytest

from comity.files import read_labelled, write_table
from comity.server.storage.database import Database


@pytest.fixture
def run(comity_command, tmp_path):
    def run(*args, fails=False):
        status, out, error = comity_command(*args, "--data", tmp_path / "data")
        assert status == fails, error
        return error if fails else out

    return run


def test_adding_a_community_prints_its_key_alone(run):
    assert "no server data" in run("community", "list", fails=True)
    assert re.fullmatch(r"comity_\w{49}\n", run("community", "add", "Town forum"))
    assert "already" in run("community", "add", "town FORUM", fails=True)
    assert "can't be a name" in run("community", "add", "a\x1b[2J", fails=True)
    assert "There are: Town forum" in run("community", "show", "other", fails=True)


def test_keys_are_listed_by_id_and_revoked(run):
    run("community", "add", "a")
    key = run("key", "add", "--name", "widget", "--score-only").strip()
    listed = run("key", "list")
    assert key[7:15] in listed and "scoring" in listed and key not in listed
    run("key", "revoke", key[7:15])
    assert "no such key" in run("key", "revoke", key, fails=True)
    run("community", "add", "b")
    assert "--community" in run("key", "add", fails=True)


def test_a_moderator_added_by_command_can_sign_in(site, comity_command, monkeypatch):
    def signs_in(password):
        body = {"name": name, "password": password}
        answer = site.api.post("/review/sign-in", json=body, headers={"X-Comity-Page": "1"})
        return answer.is_success

    name, data = f"{site.name} helper", ("--data", site.server.folder)
    assert signs_in(
        comity_command("moderator", "add", name, "--community", site.name, *data)[1][:-1]
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("short\na much longer one\n"))
    assert "12" in comity_command("moderator", "password", name, "--choose-password", *data)[2]
    comity_command("moderator", "password", name, "--choose-password", *data)
    assert signs_in("a much longer one")
    comity_command("moderator", "remove", name, *data)
    assert site.api.get("/review/overview", headers={"X-Comity-Page": "1"}).status_code == 401


def test_settings_are_checked_and_kept(run):
    def settings():
        return json.loads(run("community", "show", "a", "--json"))["settings"]

    run("community", "add", "a")
    run("community", "set", "a", "--threshold", "0.7", "--unsupported", "hold", "--no-learning")
    for option, bad in ("--cutoff", "80"), ("--threshold", "nan"), ("--unsupported", "drop"):
        assert option[2:] in run("community", "set", "a", option, bad, fails=True)
    assert settings().items() >= {"threshold": 0.7, "cutoff": 0.8, "learning": False}.items()
    assert re.search("threshold +auto", run("community", "set", "a", "--threshold", "auto"))
    assert settings().items() >= {"threshold": None, "unsupported": "hold"}.items()


def test_a_backup_replaces_nothing(run, tmp_path):
    run("community", "add", "a")
    assert "already exists" in run("backup", tmp_path, fails=True)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "xlsx"])
def test_an_export_comes_back_whole(server, comity_command, tmp_path, ending):
    ours, theirs, file = server.site(), server.site(), tmp_path / f"decisions.{ending}"
    ours.decide('=SUM(1) "é",\n😀', "rejected", id="007", moderator="=boss()")
    ours.decide("thanks", "approved")
    ours.decide("cheap watches", "rejected", teach=False)
    data = ("--data", server.folder)
    comity_command("community", "export", ours.name, file, *data)
    assert read_labelled(file, skip_blank=True).labels.tolist() == [1, 0]
    assert ending != "csv" or "'=SUM" in file.read_text()
    assert "Recorded 3" in comity_command("community", "import", theirs.name, file, *data)[1]
    names = ["id", "text", "decision", "teach", "decided_by", "decided_at"]
    assert [[row[n] for n in names] for row in theirs.decided()] == [
        [row[n] for n in names] for row in ours.decided()
    ]
    ours.decide("thanks", "rejected")
    assert "unchanged 3" in comity_command("community", "import", ours.name, file, *data)[1]


def test_a_label_corrected_in_an_export_is_imported(site):
    site.decide("thanks", "rejected")
    corrected = site.page.get("/review/export").text.replace("thanks,1,", "thanks,0,")
    assert site.page.post("/review/import?name=a.csv", content=corrected).json()["recorded"] == 1
    assert [row["decision"] for row in site.decided()] == ["approved"]


def test_naming_the_abusive_label_leaves_an_exports_spam_rejected(server):
    ours, theirs = server.site(), server.site()
    ours.decide("you fool", "rejected")
    ours.decide("cheap watches", "rejected", teach=False)
    exported = ours.page.get("/review/export").content
    theirs.page.post("/review/import?name=a.csv&positive=1", content=exported).raise_for_status()
    assert theirs.status()["decisions"] == {"approved": 0, "rejected": 1, "untaught": 1}
    assert {row["decision"] for row in theirs.decided()} == {"rejected"}


@pytest.mark.parametrize("search", ["écoute", "ÉCOUTE", "дурак", "STRASSE"])
def test_searching_decisions_ignores_case_in_any_alphabet(site, search):
    site.upload([("Écoute, ДУРАК, Straße", True), ("thanks", False)])
    assert len(site.page.get("/review/decisions", params={"search": search}).json()) == 1


def test_a_bad_row_imports_nothing(site):
    answer = site.page.post("/review/import?name=a.csv", content="text;label\nhi;0\nbye;maybe\n")
    assert "a.csv, row 3" in answer.json()["error"]["message"]
    assert site.decided() == []


def test_an_import_that_fills_the_disk_says_how_far_it_came(run, tmp_path, monkeypatch):
    def small_disk(database):
        sql = connect(database)
        sql.execute("PRAGMA max_page_count = 2000")
        return sql

    file, connect = tmp_path / "past.csv", Database._connect
    file.write_text("text,label\n" + "".join(f"comment {n},{n % 2}\n" for n in range(2000)))
    run("community", "add", "a")
    with monkeypatch.context() as patch:
        patch.setattr(Database, "_connect", small_disk)
        error = run("community", "import", "a", file, fails=True)
    assert "after 1,000 decisions" in error and "disk is full" in error
    assert "Recorded 1,000, unchanged 1,000" in run("community", "import", "a", file)


def test_an_import_never_reads_approved_as_abusive(run, tmp_path):
    file = tmp_path / "export.dat"
    file.write_text("text,approved\nthanks a lot,yes\nyou fool,no\n")
    run("community", "add", "a")
    command = "community", "import", "a", file, "--format", "csv", "--label-column", "approved"
    assert "yes would mean harmless" in run(*command, fails=True)
    run(*command, "--positive", "no")
    run("community", "export", "a", tmp_path / "out.csv")
    stored = read_labelled(tmp_path / "out.csv")
    assert dict(zip(stored.texts, stored.values, strict=True)) == {
        "thanks a lot": "0",
        "you fool": "1",
    }


@pytest.mark.parametrize("ending", ["csv", "jsonl", "json", "xlsx", "parquet"])
def test_an_export_replaces_only_an_earlier_one(run, tmp_path, ending):
    ours, theirs = tmp_path / f"ours.{ending}", tmp_path / f"theirs.{ending}"
    write_table(theirs, {"text": ["hi"], "label": [0]})
    run("community", "add", "a")
    run("community", "export", "a", ours)
    run("community", "import", "a", theirs)
    for _ in range(2):
        run("community", "export", "a", ours)
    assert read_labelled(ours).texts == ["hi"]
    assert "so it is kept" in run("community", "export", "a", theirs, fails=True)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--threshold=80", "threshold must be a number from 0.01 to 0.99"),
        ("--queue-days=0", "queue_days must be a whole number from 1 to 3,650"),
        ("--unsupported=drop", "unsupported must be hold or refuse"),
    ],
)
def test_a_setting_out_of_range_is_explained(run, option, message):
    run("community", "add", "a")
    assert message in run("community", "set", "a", option, fails=True)
