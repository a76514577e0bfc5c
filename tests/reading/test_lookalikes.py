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
        "don\N{RIGHT SINGLE QUOTATION MARK}t",
    ],
    ids=ascii,
)
def test_a_label_with_invisible_or_typeset_characters_is_noted(read, notes, twin):
    assert read(column("don't", "do", twin))["x"].tolist() == ["don't", "do", twin]
    assert len(notes) == 1 and f"""both "don't" and {twin!r}""" in notes[0]


@pytest.mark.parametrize(
    "levels", ["* ** *** ns", "A A* A+ A-", "<5 5 >5", "5 5' 5\"", "<low> <high>", "a_b ab _a a"]
)
def test_signs_that_carry_meaning_are_not_noted(read, notes, levels):
    read(column(*levels.split()))
    assert not notes
