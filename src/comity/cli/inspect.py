"""`comity inspect`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from comity.cli import corpus_options, options
from comity.cli.display import print_json, print_table


def inspect(
    file: Annotated[Path, Argument(help="A file of comments, or a folder of splits.")],
    second: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A corpus to compare it with: the target.")
    ] = None,
    metric: Annotated[str, Option(metavar="NAME", help="cosine or euclidean.")] = "cosine",
    vectors: corpus_options.Vectors = None,
    width: corpus_options.Width = None,
    model: options.ModelFolder = None,
    report: corpus_options.Report = None,
    as_json: options.AsJson = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    positive: options.Positive = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Describe a corpus, or describe two and measure how alike their words are."""
    from comity.evaluation.corpora import inspection
    from comity.evaluation.corpora.glove import choose_vectors, vectors_of
    from comity.evaluation.corpora.readers import Reading, read_corpora
    from comity.evaluation.page import check_report, write_page
    from comity.model import load

    paths = [file, second] if second else [file]
    check_report(report, paths, model)
    words = choose_vectors(vectors, width=width, model=model) or vectors_of(load(model).network)
    reading = Reading(
        text_column, label_column, positive, format, encoding, sheet, needs_labels=False
    )
    corpora = read_corpora(paths, reading)
    found = inspection.inspect(corpora, words, metric=metric)
    if report:
        write_page(report, "Corpora" if second else "Corpus", found.page_parts())
    if as_json:
        print_json(found.to_dict())
    else:
        for table in found.tables():
            print_table(*table)
