import json
from pathlib import Path

import pytest

import comity

model = comity.load()


@pytest.fixture
def folder(tmp_path):
    model.with_threshold(0.7).save(tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "model.json").read_text())
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def test_a_saved_model_loads_and_shares_its_network(folder):
    loaded = comity.load(folder)
    assert loaded.threshold == 0.7
    assert loaded.score("you fool").score == model.score("you fool").score
    assert loaded.network is model.network


@pytest.mark.parametrize("name", sorted(model.contents.files))
def test_a_damaged_or_missing_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-1])
    with pytest.raises(comity.ModelFolderError, match=f"{name} doesn't match its checksum"):
        comity.load(folder)
    (folder / name).unlink()
    with pytest.raises(comity.ModelFolderError, match=f"{name} is missing"):
        comity.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format_version=3), "format 3.*Upgrade Comity"),
        (lambda m: m.pop("format"), "doesn't describe a Comity model"),
        (lambda m: m.pop("files"), "damaged"),
        (lambda m: m["files"].pop("words.txt"), "damaged.*words.txt"),
        (lambda m: m["files"].update({"../model/words.txt": ""}), "damaged"),
        (lambda m: m["settings"].update(threshold="high"), "damaged"),
        (lambda m: m["settings"]["network"].update(passage_words=3), "damaged.*hash"),
    ],
)
def test_a_wrong_manifest_is_refused(folder, change, message):
    edit_manifest(folder, change)
    with pytest.raises(comity.ModelFolderError, match=message):
        comity.load(folder)


def test_other_paths_are_refused(folder, tmp_path):
    with pytest.raises(comity.ModelFolderError, match="no such model folder"):
        comity.load(tmp_path / "absent")
    with pytest.raises(comity.ModelFolderError, match="not a model folder"):
        comity.load(tmp_path)
    (folder / "model.json").write_text("{")
    with pytest.raises(comity.ModelFolderError, match="not valid JSON"):
        comity.load(folder)


def test_saving_replaces_a_model_but_nothing_else(folder):
    model.save(folder)
    assert comity.load(folder).threshold == 0.5
    (folder / "notes.txt").write_text("mine")
    for place in (folder, folder.parent, folder / "notes.txt"):
        with pytest.raises(comity.ModelFolderError):
            model.save(place)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_failed_save_leaves_the_old_model(folder, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_text", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(folder)
    assert comity.load(folder).threshold == 0.7
    assert [path.name for path in folder.parent.iterdir()] == ["model"]
