"""Joins pictures of one size into an SVG that plays them in turn. It needs no script, so it plays in a README."""

import re


def recording(scenes):
    """Each scene is an SVG and its seconds. Where nothing is animated, the first one shows."""
    total, start, styles, groups = sum(seconds for _, seconds in scenes), 0, [], []
    for number, (svg, seconds) in enumerate(scenes):
        shown, hidden = 100 * start / total, 100 * (start + seconds) / total
        frames = f"0% {{ opacity: 0 }} {shown:.2f}% {{ opacity: 1 }} {hidden:.2f}% {{ opacity: 0 }}"
        styles.append(f"@keyframes scene{number} {{ {frames} }}")
        styles.append(
            f".scene{number} {{ opacity: {int(not number)}; animation: scene{number} {total}s step-end infinite }}"
        )
        groups.append(f'<g class="scene{number}">{svg}</g>')
        start += seconds
    box = re.search(r'viewBox="[^"]*"', scenes[0][0])[0]
    return "\n".join(
        [f'<svg {box} xmlns="http://www.w3.org/2000/svg">', "<style>", *styles, "</style>", *groups, "</svg>\n"]
    )
