"""An image or a series as a small picture for a web page."""

import io
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from asymmetry.engine.data.thumbnails import as_rgb, curve_heights, is_picture
from asymmetry.engine.report.palette import COLOURS

WIDTH, HEIGHT, MARGIN = 150, 80, 2


def data_url(example: NDArray[Any], scale: NDArray[Any] | None = None) -> str:
    if is_picture(example):
        Image.fromarray(as_rgb(example)).save(stream := io.BytesIO(), "PNG")
        return f"data:image/png;base64,{b64encode(stream.getvalue()).decode()}"
    xs, lines = np.linspace(MARGIN, WIDTH - MARGIN, example.shape[1]), ""
    for colour, ys in zip(
        COLOURS, MARGIN + (HEIGHT - 2 * MARGIN) * curve_heights(example, scale), strict=False
    ):
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
        lines += f'<polyline fill="none" stroke="{colour}" points="{points}"/>'
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}">{lines}</svg>'
    return f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}"
