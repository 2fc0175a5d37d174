"""Colours, icons and the style sheet."""

from functools import cache
from importlib.resources import files

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

INK, MUTED, FAINT, LINE = "#1d2530", "#5a6675", "#a3adb9", "#dbe0e6"
PAPER, PANEL = "#ffffff", "#f4f6f8"
ACCENT, ACCENT_TINT = "#0b63a8", "#e3eff9"
GOOD, WARNING, WARNING_TINT, ERROR, ERROR_TINT = "#00795a", "#a35a00", "#fff3dc", "#a8321c", "#fdebe7"

# The palette of Okabe and Ito, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, RED, INK)

STYLE = f"""
QToolBar {{ background: {PAPER}; border: none; border-bottom: 1px solid {LINE}; padding: 4px 8px; }}
QToolBar::separator {{ background: {LINE}; width: 1px; margin: 6px; }}
QToolBar QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 4px 7px; }}
QToolBar QToolButton:hover {{ background: {ACCENT_TINT}; }}
QToolBar QToolButton::menu-indicator {{ image: none; }}
QToolButton#run {{ background: {ACCENT}; color: {PAPER}; font-weight: bold; padding: 4px 16px; }}
QToolButton#run:hover {{ background: #094f87; }}
QToolButton#run:disabled {{ background: {FAINT}; }}
QToolButton#stop {{ border-color: {LINE}; padding: 4px 10px; margin-left: 4px; }}
QMenuBar {{ background: {PAPER}; }}
QStatusBar {{ background: {PANEL}; border-top: 1px solid {LINE}; }}
QStatusBar::item {{ border: none; }}
QSplitter::handle {{ background: {LINE}; }}
QSplitter#quiet::handle {{ background: transparent; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {LINE}; background: {PAPER}; }}
QTabBar::tab {{ padding: 8px 18px; color: {MUTED}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {ACCENT}; border-bottom-color: {ACCENT}; }}
QTabBar::tab:hover, QTabBar::tab:focus {{ background: {ACCENT_TINT}; }}
QWidget#paper {{ background: {PAPER}; }}
QPushButton {{ background: {PAPER}; border: 1px solid #c5ccd5; border-radius: 5px; padding: 4px 12px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {ACCENT}; }}
QPushButton:pressed {{ background: {ACCENT_TINT}; }}
QPushButton:checked {{ background: {ACCENT}; border-color: {ACCENT}; color: {PAPER}; }}
QPushButton:disabled {{ color: {FAINT}; border-color: {LINE}; }}
QPushButton::menu-indicator {{ image: none; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 11px; }}
QScrollBar:horizontal {{ height: 11px; }}
QScrollBar::handle {{ background: #c5ccd5; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::handle:hover {{ background: {FAINT}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
QListWidget::item {{ padding: 3px; }}
QTableView, QListView {{ border: 1px solid {LINE}; }}
QHeaderView {{ background: {PAPER}; }}
QHeaderView::section {{
    background: {PAPER}; color: {MUTED}; border: none; border-bottom: 1px solid {LINE}; padding: 4px 5px;
}}
QProgressBar {{ background: {LINE}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
QLabel[role="muted"] {{ color: {MUTED}; }}
QLabel[role="heading"] {{ font-weight: bold; }}
QLabel[role="good"] {{ color: {GOOD}; font-weight: bold; }}
QLabel[role="bad"] {{ color: {ERROR}; font-weight: bold; }}
QFrame[tone="info"] {{ background: {ACCENT_TINT}; border-radius: 5px; }}
QFrame[tone="warning"] {{ background: {WARNING_TINT}; border-radius: 5px; }}
QFrame[tone="error"] {{ background: {ERROR_TINT}; border-radius: 5px; }}
"""


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(files("asymmetry.assets") / "icons" / f"{name}.svg"))


def series_colour(position: int) -> str:
    return SERIES[position % len(SERIES)]


def apply_theme(application: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(PANEL), QColor(PANEL))
    colours = {
        PAPER: (role.Base, role.Button, role.ToolTipBase),
        PANEL: (role.AlternateBase,),
        INK: (role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText),
        MUTED: (role.PlaceholderText,),
        "#c4def4": (role.Highlight,),
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(FAINT))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(STYLE)
    application.setWindowIcon(icon("asymmetry-lab"))
