"""Loss and F1 of a stage, epoch by epoch, as charts."""

from collections.abc import Sequence

from comity.evaluation.charts import Line, line_chart
from comity.evaluation.corpora.corpus import DEV, TRAIN
from comity.evaluation.page import Html
from comity.training.loop import Record

CURVES_NOTE = "Train figures are measured on a sample, without dropout."
_MEASURES = {"loss": "cross-entropy", "f1": "weighted F1"}


def corpora_of(record: Record) -> list[str]:
    """The roles of the corpora in a stage, such as "source" and "target"."""
    return [key.removesuffix("_dev_f1") for key in record if key.endswith("_dev_f1")]


def curves(stage: str, histories: Sequence[Sequence[Record]], *, before: int = 0) -> list[Html]:
    """A chart of loss and one of F1. Each history, such as each seed's, has its own lines.

    The epochs are numbered on from the `before` of earlier stages.
    """
    corpora = corpora_of(histories[0][0])
    return [
        line_chart(
            f"{stage}: {label}",
            [
                Line(
                    f"{corpus} {split}",
                    [before + record["epoch"] for record in history],
                    [record[f"{corpus}_{split}_{measure}"] for record in history],
                    dashed=split == TRAIN,
                    colour=colour,
                )
                for history in histories
                for colour, corpus in enumerate(corpora, "source" not in corpora)
                for split in (TRAIN, DEV)
            ],
            x_label="epoch",
            y_label=label,
        )
        for measure, label in _MEASURES.items()
    ]
