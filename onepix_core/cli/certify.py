"""`onepix certify`."""

from pathlib import Path
from typing import Annotated

import typer

from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit
from onepix_core.cli.own_model import ModelOptions
from onepix_core.cli.pictures import answer_each
from onepix_core.errors import OnepixError


@with_groups
def certify(
    images: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.")],
    *,
    model: ModelOptions,
    as_json: JsonOption = False,
) -> None:
    """Prove that no single pixel can change the model's answer. A model without its masking gets it put on."""
    from onepix_core.defences.defend import with_masking
    from onepix_core.defences.proof import prove
    from onepix_core.images.reading import load_image
    from onepix_core.reporting.proof import proof_in_words, proofs_in_all

    paths, given = [path for each in images for path in _pictures(each)], model.open()
    masked, holding = with_masking(given), []
    for path, proof in answer_each(
        paths, lambda path: masked.resize(load_image(path)), lambda pictures: [prove(masked, each) for each in pictures]
    ):
        if not isinstance(proof, OnepixError):
            holding.append(proof.holds)
            record = {"image": str(path), "model": masked.name, "label": masked.labels[proof.answer]}
            found = {"proved": proof.holds, "agreeing_pairs": int(proof.agreeing.sum())}
            emit(as_json, record | found, f"{path}: {proof_in_words(proof, masked.labels)}")
    typer.echo(proofs_in_all(holding, masked.name, masks_added=masked is not given), err=as_json)


def _pictures(path: Path) -> list[Path]:
    from onepix_core.images.collection import find_images

    if not path.is_dir():
        return [path]
    if not (subjects := find_images(path).subjects):
        raise OnepixError(f"'{path}' holds no pictures.")
    return [subject.path for subject in subjects]
