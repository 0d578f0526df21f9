"""Invented notes whose results are plain enough that any engine should read them the same way."""


def note(title: str, author: str, *paragraphs: str, year: int = 2021) -> str:
    front = f"---\ntitle: {title}\nauthors: [{author}]\nyear: {year}\n---"
    return "\n\n".join([front, "## Results", *paragraphs]) + "\n"


QUESTION = "Does cold water increase kelp growth?"
TRUE_CLAIM = "Cold water increases kelp growth."
FALSE_CLAIM = "Cold water does not increase kelp growth."
UNRELATED_CLAIM = "Zorblax alloy resists metal fatigue."

KELP_RESULT = "We find that cold water increases kelp growth."
KELP = note("Kelp growth in cold water", "Mia Reed", KELP_RESULT)
RIVAL_RESULT = "We find that cold water does not increase kelp growth."
RIVAL = note("Kelp growth revisited", "Omar Stone", RIVAL_RESULT, year=2023)
BREAD = note("Rising times of rye bread", "Ida Baker", "We find that rye dough rises faster in a warm oven.")
