"""The property that every parser has: any input gives a result or an InputError."""

import random
import re
import warnings

from permbn import InputError

ODD = [
    *"{}[]()<>\"'\\|:;,*#&!=-\n\t\0 ",
    "->",
    "<->",
    "--",
    "/*",
    "²",
    "nan",
    "9" * 5000,
    "{" * 600,
]


def survives(read, path, text, trials=100):
    """Cut, repeat, move and replace a few of the text's tokens, and read each result."""
    rng, refused = random.Random(0), 0
    for _ in range(trials):
        tokens = re.findall(r"\w+|\W", text)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens))
            added = rng.choice([[""], [rng.choice(ODD)], rng.choices(tokens, k=2)])
            tokens[at : at + rng.choice([0, 1, 1, 5])] = added
        content = "".join(tokens).encode()
        path.write_bytes(
            content[: rng.randrange(len(content) + 1)] if rng.random() < 0.1 else content
        )
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                read(path)
        except InputError:
            refused += 1
    assert refused
