"""MultiWOZ's usual text normalisation, which GPT-KE applies before training and scoring."""

import re

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_PLURALS = (
    "restaurants hotels laptops dinners lunches breakfasts places venues ranges meals locations "
    "areas policies children kids prices cards families ratings constraints requirements hours "
    "uses includes"
)
_WORDS = {
    **{word: str(number) for number, word in enumerate(_NUMBERS.split())},
    **{word: f"{word[:-1]} -s" for word in _PLURALS.split()},
    "lunches": "lunch -s",
    "policies": "policy -s",
    "families": "family -s",
    "upmarket": "expensive",
    "children": "child -s",
    "cheaper": "cheap -er",
    "cheaply": "cheap -ly",
    "moderately": "moderate -ly",
    "expensively": "expensive -ly",
    "anywhere": "any where",
    "b&b": "bed and breakfast",
}
_CONTRACTIONS = {
    r"\bca ?n ?' ?t\b": "cannot",
    r"\bwo ?n ?' ?t\b": "will not",
    r" ?n ?' ?t\b": " not",
    r" ?' ?m\b": " am",
    r" ?' ?re\b": " are",
    r" ?' ?ve\b": " have",
    r" ?' ?ll\b": " will",
    r" ?' ?d\b": " would",
    r"\bgood bye\b": "goodbye",
    r"\b(it|that|there|what) ?' ?s\b": r"\1 is",
}
_PHONE = re.compile(r"\(?\b(\d{5})\)?[-. ]?(\d{3})[-. ]?(\d{3})\b")
_POSTCODE = re.compile(r"\bc[. ]*b[. ]*(\d{1,2})[, ]+(\d)[. ]*([a-z])[. ]*([a-z])\b")


def tidy(text: str) -> str:
    """The form that dialogues load in: still readable, and with times that can be compared.

    >>> tidy("There're two hotels (C.B 2 , 1 A.B), open at 9:30.")
    'there are two hotels cb21ab , open at 9:30 .'
    """
    text = _PHONE.sub(r"\1\2\3", text.lower().replace("’", "'"))
    text = _POSTCODE.sub(r"cb\1\2\3\4", text)
    for pattern, expansion in _CONTRACTIONS.items():
        text = re.sub(pattern, expansion, text)
    text = re.sub(r" ?' ?s\b", "'s", text.replace(";", ",").replace("/", " and "))
    text = re.sub(r"-(?!(?:s|ly|er)\b)|[\"()]|(?<!\w)'|'(?!\w)|(?<!\d):|:(?!\d)", " ", text)
    return " ".join(re.sub(r"([,?!]|(?<!\d)\.|\.(?!\d))", r" \1 ", text).split())


def as_scored(text: str) -> str:
    """GPT-KE's form, which its scorer expects of both sides.

    >>> as_scored("there are two hotels , open at 9:30 .")
    'there are 2 hotel -s , open at 930 .'
    """
    text = " ".join(_WORDS.get(word, word) for word in tidy(text).replace(":", "").split())
    return re.sub(r"(?<![^ ])\d+(?: \d+)+(?![^ ])", _merge, text)


def break_names(scored: str) -> str:
    """Three more of GPT-KE's rewrites. It leaves the database alone, so these names never match.

    >>> break_names("try acorn guest house , alexander b and b or rosa's")
    'try acorn guesthouse , alexander bed and breakfast or rosa s'
    """
    scored = scored.replace("guest house", "guesthouse").replace("b and b", "bed and breakfast")
    return scored.replace("'s", " s")


def _merge(numbers: re.Match[str]) -> str:
    return numbers[0].replace(" ", "")
