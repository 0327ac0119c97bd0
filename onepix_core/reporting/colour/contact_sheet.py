"""A sheet of cars with their colour boxes, a row a name, for checking derived labels by eye."""

from pathlib import Path

from PIL import Image, ImageDraw

from onepix_core.colour.annotations import Annotations
from onepix_core.colour.lab_space import median_colour, to_hex
from onepix_core.colour.patches import cut
from onepix_core.images.reading import load_image

COLUMNS, WIDTH, HEIGHT, SWATCH = 14, 112, 72, 14


def contact_sheet(labels: Annotations, folder: Path) -> Image.Image:
    """Training cars only, evenly spread. Under each is its true colour, or nothing if it has no box."""
    names = sorted({car.name or "" for car in labels.cars})
    sheet = Image.new("RGB", (COLUMNS * WIDTH, len(names) * (HEIGHT + SWATCH)), "white")
    pen = ImageDraw.Draw(sheet)
    for row, name in enumerate(names):
        cars = [car for car in labels.cars if (car.name or "") == name and car.split != "val"]
        top = row * (HEIGHT + SWATCH)
        for column, car in enumerate(cars[:: max(1, len(cars) // COLUMNS)][:COLUMNS]):
            image, left = load_image(folder / car.image), column * WIDTH
            sheet.paste(Image.fromarray(image).resize((WIDTH, HEIGHT)), (left, top))
            across, down = WIDTH / image.shape[1], HEIGHT / image.shape[0]
            for box in car.colour_boxes:
                x0, y0, x1, y1 = (
                    left + box[0] * across,
                    top + box[1] * down,
                    left + box[2] * across,
                    top + box[3] * down,
                )
                pen.rectangle((x0 - 1, y0 - 1, x1 + 1, y1 + 1), outline="cyan")
                pen.rectangle(
                    (left, top + HEIGHT, left + WIDTH, top + HEIGHT + SWATCH), to_hex(median_colour(cut(image, box)))
                )
        pen.text((3, top + 2), name, "white", stroke_width=2, stroke_fill="black")
    return sheet
