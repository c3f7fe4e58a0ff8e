"""A seeded service catalogue in the file layout, which satisfies its own shapes."""

import random
import re
from collections.abc import Iterator

SHAPES = ["service EXPECTS owner", "service EXPECTS p99 #unit:ms", "service EXPECTS USES"]
JANUARY_2025 = 1_735_689_600_000


def blocks(rows: int, name: str = "main", start: int = JANUARY_2025) -> Iterator[bytes]:
    """The text of one service after another, until there are at least `rows` rows."""
    rng = random.Random(name)
    clock, number = start, 0
    while rows > 0:
        lines = _service(rng, name, number)
        if (name, number) == ("main", 0):
            lines = [shape.replace(" #", " @src:cli #") for shape in SHAPES] + lines
        text = ""
        for line in lines:
            clock += rng.randint(1, 1500)
            indent = line[: len(line) - len(line.lstrip())]
            text += f"{indent};@ {row_id(rng, clock)}\n{line}\n"
        yield text.encode()
        rows, number = rows - len(lines), number + 1


def text(rows: int, name: str = "main", start: int = JANUARY_2025) -> bytes:
    return b"".join(blocks(rows, name, start))


def needs(text: bytes) -> list[tuple[str, str]]:
    """Each service of a generated text, with the older one that it needs."""
    return re.findall(r"^(\S+) NEEDS (\S+)", text.decode(), re.MULTILINE)


def _service(rng: random.Random, name: str, number: int) -> list[str]:
    service, pick = f"{name}/service-{number}", rng.randrange
    lines = [
        f"{service} IS service @src:cli",
        f"area-{pick(50)} CONTAINS {service} @src:cli",
        f"{service} HAS owner: team-{pick(200)} @src:cli",
        f'{service} HAS purpose: "drains topic {number}" @src:wiki/map.md#L{number + 1} ; imported',
        f"{service} HAS p99: {pick(10, 800)}ms +/- 5ms @production @src:metrics",
        f"{service} USES package-{pick(2000)} @src:cli",
        f"{service} USES package-{pick(2000)} @src:scanner #supply-chain @ {pick(50, 99)}%",
    ]
    if number:
        earlier = f"{name}/service-{pick(number)}"
        lines.append(f"{service} NEEDS {earlier} @src:cli")
        lines.append(f"{earlier} HAS owner: team-{pick(200)} @src:cli ; reorganised")
    if number % 4 == 3:
        lines.append(f"{service} CAUSE {name}/outage-{number} @src:cli @ 75%")
        lines.append(f"  WHEN {name}/backlog-{number} EXCEEDS ~500 msg/s @src:cli")
        lines.append(f"  BECAUSE {name}/review-{number} @src:cli")
    return lines


def row_id(rng: random.Random, clock: int) -> str:
    digits = f"{clock:012x}7000{rng.getrandbits(62) | 1 << 63:016x}"
    return "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])
