"""The table and the plot of one run's results."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

BEST_PEER = "best peer"


def fractions(results: dict[str, Any]) -> dict[str, dict[str, float]]:
    """Of the floor, by program and then by operator."""
    table: dict[str, dict[str, float]] = {}
    for name, row in results["operators"].items():
        times = dict(row["seconds"])
        if peers := [time for program, time in times.items() if program != "frtune"]:
            times[BEST_PEER] = min(peers)
        for program, time in times.items():
            table.setdefault(program, {})[name] = row["floor"] / time
    return dict(sorted(table.items(), key=lambda item: (item[0] != "frtune", item[0] == BEST_PEER)))


def markdown(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def worst(values: dict[str, float]) -> str:
    name = min(values, key=lambda key: values[key])
    return f"{values[name]:.3f} ({name})"


def table(results: dict[str, Any]) -> str:
    shares = fractions(results)
    operators = results["operators"]
    lines = [markdown("Operator", "Floor, us", *shares, "frtune's variant")]
    lines.append(markdown(*["---"] * (len(shares) + 3)))
    for name, row in operators.items():
        cells = (f"{share[name]:.3f}" if name in share else "" for share in shares.values())
        lines.append(markdown(name, f"{row['floor'] * 1e6:.1f}", *cells, row["variants"]["frtune"]))

    bandwidth = geometric_mean(row["bandwidth"] for row in operators.values())
    lines += [
        "",
        f"{results['hardware']}, {results['device']}, {results['precision']}: "
        f"copy {bandwidth / 1e9:.1f} GB/s, peak {results['peak'] / 1e9:.0f} GFLOP/s. "
        f"Tuning took {results['tuning_seconds']:.0f} s. Wrong peer kernels, left out: "
        f"{sum(len(row['wrong']) for row in operators.values())}.",
        "",
        markdown("Program", "Operators", "Of the floor", "Worst", "frtune over it", "Worst"),
        markdown(*["---"] * 6),
    ]
    for program, share in shares.items():
        ratios = {name: shares["frtune"][name] / value for name, value in share.items()}
        against = f"{geometric_mean(ratios.values()):.3f}", worst(ratios)
        own = f"{geometric_mean(share.values()):.3f}", worst(share)
        lines.append(
            markdown(program, len(share), *own, *(("", "") if program == "frtune" else against))
        )
    return "\n".join(lines) + "\n"


def plot(results: dict[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    names = list(results["operators"])
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    axes = figure.subplots()
    shares = {name: share for name, share in fractions(results).items() if name != BEST_PEER}
    for (program, share), marker in zip(shares.items(), "ox+^"):
        places = [names.index(name) for name in share]
        axes.plot(places, list(share.values()), marker, markersize=5, label=program)
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.set(xlim=(-1, len(names)), ylim=(0, None), ylabel="Fraction of the floor")
    axes.set_title(f"{results['hardware']}, {results['device']}, {results['precision']}")
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper")
    figure.savefig(path)
