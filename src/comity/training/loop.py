"""The one training loop: seeded, with early stopping, checkpoints and resuming."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from comity.atomic import replacing
from comity.errors import InputError
from comity.progress import progress_bar

log = logging.getLogger(__name__)
Batch = TypeVar("Batch")
Record = dict[str, float]


class Task(Protocol[Batch]):
    """What to learn. All of its randomness comes from `rng` and from PyTorch's own generator."""

    @property
    def fingerprint(self) -> str:
        """Changes with the data and options, so that another run's checkpoints are not resumed."""

    def batches(self, rng: np.random.Generator) -> Sequence[Batch]:
        """One epoch."""

    def loss(self, batch: Batch) -> Tensor: ...

    def measure(self) -> Record:
        """Figures for the epoch just ended. Early stopping follows `dev_loss`."""


@dataclass(frozen=True)
class Schedule:
    """The defaults are Adam's own."""

    epochs: int = 30
    patience: int | None = 2  # epochs without a lower dev loss; None runs all and keeps the last
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    anneal: bool = False  # warm up, then fall linearly to zero
    clip_norm: float | None = None
    seed: int = 0


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name != "cpu" and not (name.startswith("cuda") and torch.cuda.is_available()):
        raise InputError(
            f"The device '{name}' is not available. Use auto, cpu or, with a GPU, cuda."
        )
    return torch.device(name)


def fit(
    module: nn.Module,
    task: Task[Any],
    schedule: Schedule,
    *,
    checkpoints: Path | None = None,
    resume_epoch: int | None = None,
    title: str = "Training",
) -> list[Record]:
    """Train the weights of `module` that need gradients, and return each epoch's figures.

    A run goes on from the last checkpoint in `checkpoints`, or from the end of `resume_epoch`, and
    ends exactly as an unbroken one would. With patience, `module` is left at its best epoch.
    """
    optimiser = torch.optim.AdamW(
        [weight for weight in module.parameters() if weight.requires_grad],
        weight_decay=schedule.weight_decay,
        fused=True,
    )
    # Unless the learning rate depends on it, the number of epochs may change between runs.
    settings = asdict(schedule if schedule.anneal else replace(schedule, epochs=0))
    store = _Checkpoints(checkpoints, json.dumps([task.fingerprint, settings]))
    history = store.resume(module, optimiser, schedule, resume_epoch)
    best = store.weights(best_epoch(history)) if history else None
    while not finished(history, schedule):
        started, cpu_started = time.perf_counter(), time.process_time()
        epoch = len(history) + 1
        train_loss = _train_epoch(module, task, optimiser, schedule, epoch, title)
        with torch.no_grad():
            record = {"epoch": epoch, "train_loss": train_loss, **task.measure()}
        record["seconds"] = time.perf_counter() - started
        record["cpu_seconds"] = time.process_time() - cpu_started
        history.append(record)
        log.info("%s: %s", title, ", ".join(f"{k} {v:.4g}" for k, v in history[-1].items()))
        if best_epoch(history) == epoch:
            best = {name: value.clone() for name, value in module.state_dict().items()}
        store.save(module, optimiser, history)
    if schedule.patience is not None and best is not None:
        module.load_state_dict(best)
    module.eval()
    return history


def _train_epoch(
    module: nn.Module,
    task: Task[Any],
    optimiser: torch.optim.Optimizer,
    schedule: Schedule,
    epoch: int,
    title: str,
) -> float:
    rng = np.random.default_rng([schedule.seed, epoch])
    torch.manual_seed(int(rng.integers(2**62)))
    torch.set_flush_denormal(True)  # Adam's moments of rare words decay into very slow numbers.
    batches = task.batches(rng)
    module.train()
    total = 0.0
    with progress_bar() as bar:
        for step, batch in enumerate(bar.track(batches, description=f"{title}, epoch {epoch}")):
            done = (epoch - 1 + (step + 0.5) / len(batches)) / schedule.epochs
            pace = min(done / 0.03, (1 - done) / 0.97) if schedule.anneal else 1.0
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * pace
            optimiser.zero_grad()
            loss = task.loss(batch)
            loss.backward()
            if schedule.clip_norm is not None:
                nn.utils.clip_grad_norm_(module.parameters(), schedule.clip_norm)
            optimiser.step()
            total += loss.item()
    module.eval()
    torch.set_flush_denormal(False)
    return total / len(batches)


def saved_history(checkpoints: Path | None, schedule: Schedule) -> list[Record]:
    """The figures of the epochs that `fit` could take from `checkpoints`."""
    saved = 0
    while checkpoints and saved < schedule.epochs and _path(checkpoints, saved + 1).exists():
        saved += 1
    return json.loads(_notes(_path(checkpoints, saved))["history"]) if saved else []


def best_epoch(history: list[Record]) -> int:
    return 1 + int(np.argmin([record["dev_loss"] for record in history]))


def finished(history: list[Record], schedule: Schedule) -> bool:
    if len(history) >= schedule.epochs:
        return True
    if not history or schedule.patience is None:
        return False
    return len(history) - best_epoch(history) >= schedule.patience


class _Checkpoints:
    """One safetensors file per epoch, holding the weights, Adam's moments and the history."""

    def __init__(self, folder: Path | None, run: str) -> None:
        self._folder = folder
        self._run = run

    def save(
        self, module: nn.Module, optimiser: torch.optim.Optimizer, history: list[Record]
    ) -> None:
        if self._folder is None:
            return
        tensors = {f"weights/{name}": value for name, value in module.state_dict().items()}
        for index, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"adam/{index}/{name}": value for name, value in moments.items()}
        tensors = {name: value.detach().cpu().clone() for name, value in tensors.items()}
        # Later checkpoints belong to a run that this one went back on.
        _path(self._folder, len(history) + 1).unlink(missing_ok=True)
        with replacing(_path(self._folder, len(history))) as new:
            save_file(tensors, new, {"run": self._run, "history": json.dumps(history)})

    def resume(
        self,
        module: nn.Module,
        optimiser: torch.optim.Optimizer,
        schedule: Schedule,
        epoch: int | None,
    ) -> list[Record]:
        history = saved_history(self._folder, schedule)
        if history and _notes(_path(self._folder, len(history)))["run"] != self._run:
            raise InputError(
                f"{self._folder} holds checkpoints of a run with other data or settings. "
                "Delete it, or choose another folder."
            )
        if epoch is not None and not 0 <= epoch <= len(history):
            raise InputError(
                f"Can't resume at epoch {epoch}: checkpoints exist for {len(history)} epochs."
            )
        epoch = len(history) if epoch is None else epoch
        if epoch == 0:
            return []
        module.load_state_dict(self.weights(epoch))
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in self._load(epoch, "adam/").items():
            index, name = key.split("/")
            state.setdefault(int(index), {})[name] = value
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        return history[:epoch]

    def weights(self, epoch: int) -> dict[str, Tensor]:
        return self._load(epoch, "weights/")

    def _load(self, epoch: int, prefix: str) -> dict[str, Tensor]:
        tensors = load_file(_path(self._folder, epoch))
        return {
            k.removeprefix(prefix): v.clone() for k, v in tensors.items() if k.startswith(prefix)
        }


def _path(folder: Path | None, epoch: int) -> Path:
    assert folder is not None
    return folder / f"epoch-{epoch:03}.safetensors"


def _notes(checkpoint: Path) -> dict[str, str]:
    with safe_open(checkpoint, "pt") as file:
        return file.metadata()
