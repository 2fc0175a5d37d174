"""One image, series or spectrogram as a small picture."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from asymmetry.app.plots.gallery import paint_tile, thumbnail
from asymmetry.engine.frontend.data import curve_heights, is_picture


def picture_of(
    example: NDArray[Any], size: QSize, pixel_ratio: float, scale: NDArray[Any] | None = None
) -> QPixmap:
    picture = QPixmap(size * pixel_ratio)
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill(QColor(Qt.GlobalColor.transparent))
    tile: QImage | list[Any] = (
        thumbnail(example)
        if is_picture(example)
        else [pg.arrayToQPath(np.linspace(0, 1, len(each)), each) for each in curve_heights(example, scale)]
    )
    with QPainter(picture) as painter:
        paint_tile(painter, QRectF(0, 0, size.width(), size.height()), tile)
    return picture
