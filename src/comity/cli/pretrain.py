"""`comity pretrain`"""

from pathlib import Path
from typing import Annotated

import typer

from comity.cli.display import log_progress
from comity.scoring.folder import check_replaceable


def pretrain(
    corpora: Annotated[Path, typer.Argument(help="A folder with NAME/train.parquet per corpus.")],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    work: Annotated[
        Path | None,
        typer.Option(
            help="Where checkpoints and the teachers' answers go.", show_default="OUT.work"
        ),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, show_default="the recipe's")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    hate_only: Annotated[
        list[str] | None,
        typer.Option(help="A further corpus whose 0 means only 'no hate'. May be repeated."),
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Train a model from scratch by the built-in model's recipe. Run it again to resume."""
    from comity.training.pretraining import corpora as sources
    from comity.training.pretraining import recipe

    check_replaceable(out)
    log_progress()
    model = recipe.pretrain(
        corpora,
        work or out.resolve().with_name(f"{out.resolve().name}.work"),
        recipe.Recipe(epochs=epochs or recipe.Recipe.epochs, seed=seed),
        hate_only=[*sources.HATE_ONLY, *(hate_only or ())],
        device=device,
    )
    model.save(out)
    typer.echo(f"Saved the model in {out}.", err=True)
