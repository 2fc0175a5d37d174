"""Rows of sounds, as spectrograms that play when they are clicked."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QHideEvent, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from asymmetry.app import theme
from asymmetry.app.state.speaker import Speaker
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.data import as_rgb, spectrogram
from asymmetry.engine.frontend.system import InputError

TITLE_WIDTH, GAP, HEIGHT, BADGE = 112, 8, 80, 18
LOUDEST, AFTER_MS = 0.7, 400
HINT = "Time runs to the right, and higher notes lie higher. Click a sound to hear it."


class SoundTile(QAbstractButton):
    def __init__(self, picture: NDArray[np.uint8], name: str) -> None:
        super().__init__()
        rgb = as_rgb(picture)
        height, width, _ = rgb.shape
        self._image = QImage(rgb.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
        self.played: float | None = None
        """The share of it, while it plays."""
        self.setAccessibleName(f"Play {name}")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(HEIGHT)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def paintEvent(self, _: QPaintEvent) -> None:
        white, badge = QColor(Qt.GlobalColor.white), QRectF(4, 4, BADGE, BADGE)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.drawImage(QRectF(self.rect()), self._image)
            if self.hasFocus():
                painter.setPen(QPen(QColor(theme.SKY), 4))
                painter.drawRect(self.rect())
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(255, 255, 255, 70))
            painter.drawEllipse(badge)
            painter.setBrush(white)
            if self.played is None:
                painter.drawPolygon([badge.center() + QPointF(*at) for at in ((-3, -5), (5, 0), (-3, 5))])
            else:
                painter.drawRect(badge.adjusted(5, 5, -5, -5))
                painter.drawRect(QRectF(self.played * self.width(), 0, 1.5, HEIGHT))


class SoundGallery(QWidget):
    """The sounds in a captioned column share a scale, so that a gain is seen and heard."""

    def __init__(
        self, rows: Sequence[tuple[str, NDArray[Any]]], captions: Sequence[str], rate: float
    ) -> None:
        super().__init__()
        self._rate, self._speaker, self.hint = rate, Speaker(), label(HINT, "muted")
        self._playing: SoundTile | None = None
        self._clock = QVariantAnimation(self)
        self._clock.valueChanged.connect(self._advance)
        self._clock.finished.connect(self._stop)
        self.tiles: list[list[SoundTile]] = []
        grid, across = QGridLayout(self), max(len(examples) for _, examples in rows)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(GAP)
        grid.addWidget(self.hint, 0, 1, 1, across)
        for place in range(across):
            grid.setColumnStretch(place + 1, 1)
        for place, text in enumerate(captions):
            grid.addWidget(caption := label(text, "muted"), 1, place + 1)
            caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        for line, (title, examples) in enumerate(rows, 2):
            grid.addWidget(heading := label(title), line, 0)
            heading.setFixedWidth(TITLE_WIDTH)
            self.tiles.append([])
            for place, example in enumerate(examples):
                peak = max(float(np.abs(each[place] if captions else example).max()) for _, each in rows) or 1
                tile = SoundTile(spectrogram(example, rate, peak), f"{title}, example {place + 1}")
                tile.clicked.connect(partial(self._play, tile, example[0] * (LOUDEST / peak)))
                grid.addWidget(tile, line, place + 1)
                self.tiles[-1].append(tile)

    def hideEvent(self, _: QHideEvent) -> None:
        self._stop()

    def _play(self, tile: SoundTile, samples: NDArray[Any]) -> None:
        was_playing = tile is self._playing
        self._stop()
        if was_playing:
            return
        try:
            self._speaker.play(samples, self._rate)
        except InputError as error:
            self.hint.setText(str(error))
            return
        self.hint.setText(HINT)
        self._playing, tile.played, lasts = tile, 0.0, 1000 * len(samples) / self._rate
        self._clock.setDuration(round(lasts) + AFTER_MS)  # The device lags behind.
        self._clock.setStartValue(0.0)
        self._clock.setEndValue(1 + AFTER_MS / lasts)
        self._clock.start()

    def _advance(self, share: float) -> None:
        if self._playing:
            self._playing.played = share
            self._playing.update()

    def _stop(self) -> None:
        self._clock.stop()
        self._speaker.stop()
        if self._playing:
            self._playing.played = None
            self._playing.update()
        self._playing = None
