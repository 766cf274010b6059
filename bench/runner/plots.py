"""Draws plots. Importing this needs matplotlib."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from .report import Curve, Plot

# Okabe and Ito's colours, which colour-blind readers can tell apart.
SELVEDGE_COLOURS = ("#0072b2", "#56b4e9", "#009e73", "#332288", "#44aa99")
PEER_COLOURS = ("#d55e00", "#e69f00", "#cc79a7", "#8c510a")
BASELINE_COLOURS = ("#000000", "#888888")
MARKERS = "osD^v"


def draw_curve(axes: Axes, name: str, curve: Curve, drawn: dict[tuple[str, ...], int]) -> None:
    is_baseline = name.startswith(("Hand-written", "Device copy"))
    own_or_peer = SELVEDGE_COLOURS if name.startswith("Selvedge") else PEER_COLOURS
    colours = BASELINE_COLOURS if is_baseline else own_or_peer
    index = drawn[colours] = drawn.get(colours, -1) + 1
    colour = colours[index % len(colours)]
    xs = [x for x, _ in curve]
    axes.plot(
        xs,
        [y.median for _, y in curve],
        label=name,
        color=colour,
        linestyle="--" if is_baseline else "-",
        marker="" if is_baseline else MARKERS[index % len(MARKERS)],
        markersize=5,
        linewidth=2.2 if colours == SELVEDGE_COLOURS else 1.4,
        zorder=3 if is_baseline else 2,
    )
    lows, highs = [y.low for _, y in curve], [y.high for _, y in curve]
    axes.fill_between(xs, lows, highs, color=colour, alpha=0.12, linewidth=0)


def scale_axes(axes: Axes, plot: Plot) -> None:
    plain = StrMethodFormatter("{x:,g}")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(plain)
    if plot.x_is_cube:
        sizes = sorted({x for curve in plot.curves.values() for x, _ in curve})
        axes.set_xticks(sizes, [f"{size:g}³" for size in sizes])
    if plot.y_is_logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=20))
        axes.yaxis.set_major_formatter(plain)
    else:
        axes.set_ylim(bottom=0)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_minor_locator(NullLocator())


def draw(plot: Plot, hardware: str, folder: Path) -> None:
    figure = Figure(figsize=(8.5, 4.4), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    drawn: dict[tuple[str, ...], int] = {}
    for name, curve in plot.curves.items():
        if measured := [(x, y) for x, y in curve if y.rounds]:
            draw_curve(axes, name, measured, drawn)
    if not drawn:
        return
    scale_axes(axes, plot)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    axes.set_title(plot.title, loc="left", fontweight="bold")
    axes.grid(alpha=0.25)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False)
    caption = f"{hardware}. Lines are medians, and bands the range over the rounds."
    figure.supxlabel(caption, fontsize=8, color="#555555")
    figure.savefig(folder / plot.file)
