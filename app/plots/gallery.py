"""Rows of examples, as thumbnails or as curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots.chart import Line
from asymmetry.app.plots.legend import Legend
from asymmetry.app.plots.sounds import SoundGallery
from asymmetry.app.widgets.layout import boxed, column
from asymmetry.engine.frontend.data import Schema, as_rgb

TitledRows = Sequence[tuple[str, NDArray[Any]]]
MOST_CHANNELS, MOST_STEPS = 6, 600
TITLE_WIDTH, GAP, LARGEST_THUMBNAIL, CURVE_HEIGHT = 120, 8, 76, 80
WIDE_THUMBNAIL = 170


def thumbnail(example: NDArray[Any]) -> QImage:
    rgb = as_rgb(example)
    height, width, _ = rgb.shape
    return QImage(rgb.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


def gallery_of(
    schema: Schema, rows: TitledRows, captions: Sequence[str] = (), *, wide: bool = False
) -> QWidget:
    """`wide` leaves room beside images for long captions."""
    if schema.modality.is_audible and schema.rate:
        return SoundGallery(rows, captions, schema.rate)
    return with_legend(schema, Gallery(rows, captions, WIDE_THUMBNAIL if wide else LARGEST_THUMBNAIL))


def with_legend(schema: Schema, gallery: QWidget) -> QWidget:
    if schema.modality.drawn_as != "curves" or len(schema.channels) < 2:
        return gallery
    names = schema.channels[:MOST_CHANNELS]
    legend = Legend({name: Line(theme.series_colour(place), "") for place, name in enumerate(names)})
    legend.setContentsMargins(TITLE_WIDTH, 0, 0, 0)
    return boxed(column(legend, gallery))


class Gallery(QWidget):
    """Curves share a scale, so that a gain or an offset shows: in all, or in each captioned column."""

    def __init__(self, rows: TitledRows, captions: Sequence[str], widest: int) -> None:
        super().__init__()
        self._widest = widest
        self.rows, self._captions = rows, captions
        self._across = max(len(examples) for _, examples in rows)
        self._of_images = rows[0][1].ndim == 4
        self._top = self.fontMetrics().height() + 4 if captions else 0
        self._tiles = [
            [self._tile(example, place) for place, example in enumerate(examples)] for _, examples in rows
        ]
        self.setAccessibleName("Examples")

    def _tile(self, example: NDArray[Any], place: int) -> Any:
        """An image, or a path for each channel within the unit square."""
        if self._of_images:
            return thumbnail(example)
        peers = [each[place] if self._captions else each for _, each in self.rows]
        values = np.concatenate([each[..., :MOST_CHANNELS, :].ravel() for each in peers])
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
        shown = example[:MOST_CHANNELS, :: max(1, example.shape[1] // MOST_STEPS)].astype(float)
        heights = 1 - (shown - low) / (high - low or 1)
        return [pg.arrayToQPath(np.linspace(0, 1, len(each)), each, connect="finite") for each in heights]

    def _tile_size(self) -> tuple[float, float]:
        width = max(16, (self.width() - TITLE_WIDTH) // self._across - GAP)
        return (
            (min(width, self._widest), min(width, LARGEST_THUMBNAIL))
            if self._of_images
            else (width, CURVE_HEIGHT)
        )

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.setFixedHeight(round(self._top + len(self.rows) * (self._tile_size()[1] + GAP)))

    def paintEvent(self, _: QPaintEvent) -> None:
        width, height = self._tile_size()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.MUTED))
            for place, text in enumerate(self._captions):
                box = QRectF(TITLE_WIDTH + place * (width + GAP), 0, width, self._top)
                short = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(width))
                painter.drawText(box, Qt.AlignmentFlag.AlignHCenter, short)
            for line, ((title, _examples), tiles) in enumerate(zip(self.rows, self._tiles, strict=True)):
                top = self._top + line * (height + GAP)
                painter.setPen(QColor(theme.INK))
                flags = Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(QRectF(0, top, TITLE_WIDTH - GAP, height), flags, title)
                for place, tile in enumerate(tiles):
                    paint_tile(painter, QRectF(TITLE_WIDTH + place * (width + GAP), top, width, height), tile)


def paint_tile(painter: QPainter, box: QRectF, tile: Any) -> None:
    painter.save()
    painter.fillRect(box, QColor(theme.PANEL))
    if isinstance(tile, QImage):
        scale = min(box.width() / tile.width(), box.height() / tile.height())
        fitted = QRectF(0, 0, tile.width() * scale, tile.height() * scale)
        fitted.moveCenter(box.center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale < 1)
        painter.drawImage(fitted, tile)
    else:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(box.x() + 4, box.y() + 4)
        painter.scale(box.width() - 8, box.height() - 8)
        for channel, path in enumerate(tile):
            pen = QPen(QColor(theme.series_colour(channel)))
            pen.setCosmetic(True)
            painter.strokePath(path, pen)
    painter.restore()
