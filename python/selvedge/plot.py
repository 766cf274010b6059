"""Draws a slice of a run's field, or its particles, beside its history."""

import argparse
import gzip
import math
import sys
from dataclasses import dataclass, field
from pathlib import Path

try:
    import numpy as np
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.colors import Normalize
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from selvedge.reading import folder
    from selvedge.reading.fields import Box, Snapshot, Variable
    from selvedge.reading.names import Described, find_variable
    from selvedge.reading.particles import Cloud
    from selvedge.reading.tables import Table, read_table
except ModuleNotFoundError as missing:
    sys.exit(f"plot: error: {missing}; pip install h5py matplotlib")

AXES = "xyz"
LEVEL_COLOURS = ("tab:gray", "dodgerblue", "red", "darkorange", "magenta", "limegreen")
CLOCK_COLUMNS = ("step", "time", "dt")
MOST_CURVES = 3

# How JPEG, TIFF and WebP begin. In its other formats, Matplotlib leaves its name.
UNSIGNED_PICTURES = (b"\xff\xd8\xff", b"II*\0", b"RIFF")


Numbers = NDArray[np.float64]


@dataclass
class Block:
    """What a slice shows of a box. The lists have an entry for each axis of the slice."""

    level: int
    values: Numbers
    edges: list[Numbers]  # of the values
    borders: list[Numbers]  # of the patches


@dataclass
class Slice:
    title: str
    axes: list[str]  # from z to x
    blocks: list[Block] = field(default_factory=list)  # coarsest first

    # Of particles: a row for each, with its place on the axes and then its value.
    points: Numbers | None = None
    has_scale: bool = True


def title_of(variable: Described, component: int | None) -> str:
    if component is not None:
        return f"{variable.name}[{variable.components[component]}]"
    return f"|{variable.name}|" if len(variable.components) > 1 else variable.name


def moment_of(file: Snapshot | Cloud) -> str:
    return f", step {file.step}" + (f", time {file.time:.4g}" if file.time else "")


def components_to_read(variable: Described, component: int | None) -> NDArray[np.int64]:
    return np.arange(len(variable.components) or 1) if component is None else np.array([component])


def magnitude(values: Numbers) -> Numbers:
    """One component keeps its sign."""
    values = values.astype(np.float64)
    return values[..., 0] if values.shape[-1] == 1 else np.linalg.norm(values, axis=-1)


def cut_box(
    snapshot: Snapshot,
    number: int,
    box: Box,
    variable: Variable,
    component: int | None,
    plane: dict[int, int],
) -> Block:
    """`plane` has the index, within the box, on the axis that the slice lacks."""
    level = snapshot.levels[number]
    indices = [
        np.array([plane[n]]) if n in plane else np.arange(count)
        for n, count in enumerate(box.points)
    ]
    values = magnitude(box.read([*indices, components_to_read(variable, component)]))
    block = Block(number, values.squeeze(tuple(plane)), [], [])
    for n in (n for n in range(len(indices)) if n not in plane):
        start = level.lower[n] + level.spacing[n] * box.first[n]
        edges = np.arange(box.points[n] + 1) - variable.staggered[n] / 2
        block.edges.append(start + level.spacing[n] * edges)
        borders = [*range(0, box.cells[n], snapshot.patch or box.cells[n]), box.cells[n]]
        block.borders.append(start + level.spacing[n] * np.array(borders))
    return block


def read_slice(path: Path, name: str | None, normal: str | None, index: int | None) -> Slice:
    snapshot = Snapshot(path)
    variables = snapshot.variables
    variable, component = find_variable(variables.values(), name or next(iter(variables)))
    if not name and variable.components[:1] not in ((), (0,), ("x",)):
        component = 0  # the norm of a state vector means nothing
    base = snapshot.levels[0]
    cut = Slice(title_of(variable, component), list(snapshot.axes))
    depths = {}
    if len(cut.axes) == 3:
        thin = base.cells.index(1) if 1 in base.cells else 0
        across = cut.axes.index(normal) if normal else thin
        count = base.shape(variable)[across]
        index = count // 2 if index is None else index
        if not 0 <= index < count:
            raise ValueError(f"--index must be from 0 to {count - 1}")
        depths[across] = base.spacing[across] * (index + 0.5 * (not variable.staggered[across]))
        cut.title += f" at {cut.axes.pop(across)} = {base.lower[across] + depths[across]:.3g}"
    with folder.open_file(path) as file:
        for number, level in enumerate(snapshot.levels):
            layers = {n: math.floor(depth / level.spacing[n] + 0.25) for n, depth in depths.items()}
            for box in snapshot.boxes(file, variable, number):
                plane = {n: layer - box.first[n] for n, layer in layers.items()}
                if all(0 <= layer < box.points[n] for n, layer in plane.items()):
                    cut.blocks.append(cut_box(snapshot, number, box, variable, component, plane))
    cut.title += moment_of(snapshot)
    return cut


def read_particles(paths: list[Path], name: str | None, normal: str | None) -> Slice:
    """All of them, seen along the normal. Without a variable, each set has a colour of its own."""
    across = AXES.index(normal or "z")
    shown = [axis for axis in (2, 1, 0) if axis != across]
    cut = Slice("particles", [AXES[axis] for axis in shown], has_scale=bool(name))
    rows = []
    for number, cloud in enumerate(map(Cloud, paths)):
        values = np.full(cloud.count, float(number))
        if name:
            variable, component = find_variable(cloud.variables.values(), name)
            cut.title = title_of(variable, component)
            values = magnitude(
                cloud.read(variable.name)[:, components_to_read(variable, component)]
            )
        positions = cloud.read("position")
        rows.append(np.column_stack([positions[:, shown], values, positions[:, across]]))
    points = np.concatenate(rows)
    cut.points = points[np.argsort(points[:, -1]), :-1]  # the nearest are drawn last
    cut.title += moment_of(cloud)
    return cut


def colour_of(level: int) -> str:
    return LEVEL_COLOURS[level % len(LEVEL_COLOURS)]


def draw_line(panel: Axes, blocks: list[Block]) -> None:
    """The patches are marks on a bar for each level, below the curves."""
    for block in blocks:
        (edges,), (borders,) = block.edges, block.borders
        colour = colour_of(block.level)
        panel.plot((edges[1:] + edges[:-1]) / 2, block.values, color=colour)
        if block.level > 0:
            heights = np.full(len(borders), 0.02 * block.level)
            panel.plot(borders, heights, "|-", color=colour, transform=panel.get_xaxis_transform())


def draw_plane(figure: Figure, panel: Axes, blocks: list[Block]) -> None:
    scale = Normalize()
    scale.autoscale(np.ma.masked_invalid(np.concatenate([it.values.ravel() for it in blocks])))
    for block in blocks:
        mesh = panel.pcolormesh(block.edges[1], block.edges[0], block.values, norm=scale)
    figure.colorbar(mesh, ax=panel)
    for level in range(1, blocks[-1].level + 1):
        lines = []
        for ys, xs in (block.borders for block in blocks if block.level == level):
            lines += [[(x, ys[0]), (x, ys[-1])] for x in xs]
            lines += [[(xs[0], y), (xs[-1], y)] for y in ys]
        panel.add_collection(
            LineCollection(
                lines, color=colour_of(level), linewidth=1 / level, label=f"level {level}"
            )
        )
    if blocks[-1].level > 0:
        panel.legend(title="patches", loc="upper right")


def draw_points(figure: Figure, panel: Axes, points: Numbers, scale: bool) -> None:
    size = np.clip(20000 / max(len(points), 1), 1, 20)
    colours = None if scale else "winter"
    dots = panel.scatter(points[:, 1], points[:, 0], size, points[:, 2], cmap=colours, linewidths=0)
    if scale:
        figure.colorbar(dots, ax=panel)


def draw_slice(figure: Figure, panel: Axes, cut: Slice) -> None:
    panel.set_title(cut.title, parse_math=False)
    panel.set_xlabel(cut.axes[-1])
    if len(cut.axes) == 1:
        draw_line(panel, cut.blocks)
        return
    panel.set_ylabel(cut.axes[0])
    panel.set_aspect("equal")
    if cut.points is None:
        draw_plane(figure, panel, cut.blocks)
    else:
        draw_points(figure, panel, cut.points, cut.has_scale)


def draw_curve(panel: Axes, history: Table, name: str) -> None:
    clock = "time" if history["time"].any() else "step"
    rows = ~np.isnan(history[name])
    times, values = history[clock][rows], history[name][rows]
    panel.plot(times, values, marker="." if len(values) < 50 else "")
    if len(values) and values.min() > 0 and values.max() > 100 * values.min():
        panel.set_yscale("log")
    panel.set_xlabel(clock)
    panel.set_title(name, loc="left", fontsize="medium", parse_math=False)
    panel.grid(alpha=0.3)


def draw(cut: Slice, history: Table, columns: list[str] | None) -> Figure:
    reduced = [name for name, values in history.items() if not np.isnan(values).all()]
    columns = columns or [name for name in reduced if name not in CLOCK_COLUMNS][:MOST_CURVES]
    for name in columns:
        if name not in history:
            raise ValueError(f'the history has no column "{name}", only {", ".join(history)}')
    figure = Figure(figsize=(11 if columns else 5.5, 4.5), layout="constrained")
    layout = figure.add_gridspec(len(columns) or 1, 2 if columns else 1)
    draw_slice(figure, figure.add_subplot(layout[:, 0]), cut)
    for row, name in enumerate(columns):
        panel = figure.add_subplot(layout[row, 1])
        draw_curve(panel, history, name)
        if row < len(columns) - 1:
            panel.set_xlabel("")
    return figure


def check_picture(path: Path) -> Path:
    """Returns the file that Matplotlib will write, which must not be another kind of file."""
    path = path if path.suffix else Path(f"{path}.png")
    old = path.read_bytes() if path.is_file() else b""
    old = gzip.decompress(old) if old.startswith(b"\x1f\x8b") else old
    if old and b"matplotlib" not in old.lower() and not old.startswith(UNSIGNED_PICTURES):
        raise ValueError(f"{path} is another kind of file; remove it, or give another name")
    return path


def read_picture(given: argparse.Namespace) -> Slice:
    series = folder.find_series(given.folder)
    sets = [label for label in series if label.startswith(folder.PARTICLES)]
    label = given.grid
    if label.isdigit():
        label = f"grid{label}" if int(label) else folder.MAIN
    if given.particles is None and (label != folder.MAIN or label in series or not sets):
        path = folder.choose_step(series[folder.choose_label(series, label)], given.step)
        return read_slice(path, given.field, given.normal, given.index)
    labels = [folder.PARTICLES + name for name in given.particles or ()] or sets or ["particles"]
    paths = [
        folder.choose_step(series[folder.choose_label(series, it)], given.step) for it in labels
    ]
    return read_particles(paths, given.field, given.normal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="OUTPUT_DIR")
    add("-o", dest="picture", type=Path, required=True, metavar="FILE.png")
    add("--field", help="a variable, or a component as in u[density]; default: the first")
    add("--grid", default="0", metavar="N", help="as in gridN, or a label such as coarse.4")
    add("--particles", nargs="*", metavar="SET", help="draw these sets, or all, in place of a grid")
    add("--step", type=int, help="default: the last")
    add("--normal", choices=list(AXES), help="the axis across the slice; default: z")
    add("--index", type=int, help="of the slice along that axis, on level 0; default: the middle")
    add("--column", action="append", help="of the history; default: the first three reductions")
    add("--no-history", action="store_true", help="draw only the slice")
    given = parser.parse_args()
    try:
        picture = check_picture(given.picture)
        cut = read_picture(given)
        wanted = not given.no_history and given.folder.is_dir()
        history = read_table(given.folder / folder.HISTORY) if wanted else {}
        draw(cut, history, given.column).savefig(picture, dpi=100)
    except (OSError, ValueError) as error:
        sys.exit(f"plot: error: {error}")


if __name__ == "__main__":
    main()
