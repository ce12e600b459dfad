"""The model folder: `model.json`, and the files that it lists with their checksums."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comity.atomic import replacing
from comity.errors import ModelFolderError

FORMAT_VERSION = 2
BUILT_IN = Path(__file__).with_name("builtin")
MANIFEST = "model.json"
_FORMAT = "comity-model"


@dataclass(frozen=True)
class Contents:
    """What a folder holds: settings that JSON can store, and files by name."""

    settings: Mapping[str, Any]
    files: Mapping[str, bytes]


def read_folder(folder: Path) -> Contents:
    """Read a model folder and check that it is whole."""
    if not folder.is_dir():
        raise ModelFolderError(f"{folder}: there is no such model folder.")
    manifest = _read_manifest(folder)
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelFolderError(
            f"{folder}: this model has format {version}, and this Comity reads formats up to "
            f"{FORMAT_VERSION}. Upgrade Comity."
        )
    settings, listed = manifest.get("settings"), manifest.get("files")
    known = version in range(1, FORMAT_VERSION + 1)
    if not known or not isinstance(settings, dict) or not isinstance(listed, dict):
        raise damaged(folder, f"{MANIFEST} lacks its version, settings or files")
    files = {}
    for name, checksum in listed.items():
        if Path(name).name != name or not (folder / name).is_file():
            raise damaged(folder, f"{name} is missing")
        files[name] = (folder / name).read_bytes()
        if hashlib.sha256(files[name]).hexdigest() != checksum:
            raise damaged(folder, f"{name} doesn't match its checksum")
    return Contents(settings, files)


def write_folder(folder: Path, contents: Contents) -> None:
    """Write a model folder in one step. Only an empty folder or another model is replaced."""
    check_replaceable(folder)
    manifest = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "settings": contents.settings,
        "files": {name: hashlib.sha256(data).hexdigest() for name, data in contents.files.items()},
    }
    with replacing(folder) as new:
        new.mkdir()
        for name, data in contents.files.items():
            (new / name).write_bytes(data)
        (new / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")


def check_replaceable(folder: Path) -> None:
    """Refuse a place where saving a model would destroy something else."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ModelFolderError(f"{folder}: this is a file, and a model is saved as a folder.")
    others = {path.name for path in folder.iterdir()}
    if MANIFEST in others:
        others -= {MANIFEST, *_read_manifest(folder).get("files", ())}
    if others:
        raise ModelFolderError(
            f"{folder}: saving here would remove {min(others)}, which is no part of a model. "
            "Choose a new or empty folder."
        )


def damaged(folder: Path, cause: str) -> ModelFolderError:
    return ModelFolderError(f"{folder}: the model is damaged: {cause}. Restore it from a copy.")


def pack_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Named arrays as the bytes of an `.npz` file."""
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, **arrays)
    return stream.getvalue()


def unpack_arrays(data: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise ModelFolderError(f"{folder}: this is not a model folder: it has no {MANIFEST}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (ValueError, RecursionError) as error:
        raise damaged(folder, f"{MANIFEST} is not valid JSON") from error
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise ModelFolderError(f"{folder}: its {MANIFEST} doesn't describe a Comity model.")
    return manifest
