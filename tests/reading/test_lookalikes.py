import pandas as pd
import pytest


def column(*cells):
    return pd.DataFrame({"x": cells, "y": "k"}).to_csv(index=False)


@pytest.mark.parametrize(
    "twin",
    [
        "don't\u200e",
        "\u202adon't\u202c",
        "do\xadn't",
        "don't\ufe0f",
        "\x1b[32mdon't\x1b[0m",
        "<b>don&#39;t</b>&nbsp;",
        "**don't**",
        "`don't`",
        '"don\'t"',
        "don't.",
        "don\N{RIGHT SINGLE QUOTATION MARK}t",
    ],
    ids=ascii,
)
def test_a_label_in_markup_or_with_invisible_characters_is_noted(read, notes, twin):
    assert read(column("don't", "do", twin))["x"].tolist() == ["don't", "do", twin]
    assert len(notes) == 1 and f"""both "don't" and {twin!r}""" in notes[0]


@pytest.mark.parametrize(
    "levels", ["* ** *** ns", "A A* A+ A-", "<5 5 >5", "5 5' 5\"", "<low> <high>", "a_b ab _a a"]
)
def test_signs_that_carry_meaning_are_not_markup(read, notes, levels):
    read(column(*levels.split()))
    assert not notes
