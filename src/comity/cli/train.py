"""`comity train`"""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from comity.cli import corpus_options, options
from comity.cli.display import inert, log_progress, print_json, print_table


def train(
    target: Annotated[
        list[Path],
        Option(metavar="FILE", help="Labelled comments. Repeat it for several; the first scores."),
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="The model folder to write.")],
    source: Annotated[
        Path | None, Option(metavar="FILE", help="A large labelled corpus to transfer from.")
    ] = None,
    operator: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="adaptation, matching, adaptation-matching, matching-adaptation, or target for "
            "the target alone.",
            show_default="matching with a source, else target",
        ),
    ] = None,
    fine_tune: Annotated[bool, Option(help="End with a stage on the target alone.")] = False,
    weights: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="What fine-tuning trains: head, lstm (with the head) or all.",
            show_default="lstm with GloVe, else all",
        ),
    ] = None,
    p: Annotated[
        float, Option("--p", "-p", help="How often matching takes the target's turn, 0 to 1.")
    ] = 1.0,
    start: Annotated[
        Path | None,
        Option("--from", metavar="FOLDER", help="Start from this model, not the built-in one."),
    ] = None,
    vectors: corpus_options.Vectors = None,
    width: corpus_options.Width = None,
    cells: corpus_options.Cells = None,
    resume_epoch: Annotated[
        int | None,
        Option(
            min=0,
            help="Go on from the end of this epoch, counted through all stages.",
            show_default="the last checkpoint",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32, help="Of the split and the training.")] = 0,
    epochs: corpus_options.Epochs = 30,
    batch_size: corpus_options.BatchSize = None,
    learning_rate: corpus_options.LearningRate = None,
    work: corpus_options.Work = None,
    device: corpus_options.Device = "auto",
    report: corpus_options.Report = None,
    as_json: options.AsJson = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    positive: options.Positive = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Train a network on your corpora with a transfer operator. Run it again to resume."""
    from comity.evaluation.corpora.readers import Reading, read_corpora
    from comity.evaluation.page import check_report, write_page
    from comity.scoring.folder import check_replaceable
    from comity.training import transfer

    log_progress()
    operator = operator or ("matching" if source else "target")
    stages = transfer.plan(operator, p=p, fine_tune=fine_tune, weights=weights)
    settings = transfer.Options(epochs, batch_size, learning_rate, seed, device)
    check_replaceable(out)
    work = transfer.work_folder(out, work)
    paths = [*target, source] if source else target
    check_report(report, paths, out)
    reading = Reading(text_column, label_column, positive, format, encoding, sheet)
    corpora = read_corpora(paths, reading)
    trained = transfer.train(
        transfer.choose_start(vectors, folder=start, width=width, cells=cells),
        corpora[-1] if source else None,
        corpora[: len(target)],
        stages,
        settings,
        work=work,
        resume_epoch=resume_epoch,
    )
    trained.model.save(out)
    if report:
        write_page(report, f"Training: {operator}", trained.page_parts())
    if as_json:
        print_json(trained.to_dict())
    else:
        for table in trained.tables():
            print_table(*table)
    echo(inert(f"Saved the model in {out}. The checkpoints in {work} can be deleted."), err=True)
