"""Word stems: Porter's 1980 algorithm for English, and a list of endings for Russian."""

from functools import lru_cache


def _pairs(text: str) -> dict[str, str]:
    """Read words such as `old>new` into a mapping. A word without `>` maps to nothing."""
    return {old: new for old, _, new in (pair.partition(">") for pair in text.split())}


_IRREGULAR = _pairs(
    "went>go gone>go goes>go ran>run built>build wrote>write written>write chose>choose "
    "chosen>choose broke>break broken>break made>make took>take taken>take got>get gotten>get "
    "gave>give given>give found>find kept>keep sent>send bought>buy sold>sell paid>pay "
    "told>tell said>say thought>think taught>teach brought>bring began>begin begun>begin "
    "held>hold met>meet lost>lose won>win felt>feel knew>know known>know saw>see seen>see "
    "spent>spend threw>throw thrown>throw caught>catch froze>freeze frozen>freeze hid>hide "
    "hidden>hide drew>draw drawn>draw grew>grow grown>grow came>come became>become led>lead "
    "spoke>speak spoken>speak ate>eat drove>drive driven>drive flew>fly hung>hang meant>mean "
    "forgot>forget forgotten>forget heard>hear shown>show stuck>stick rebuilt>rebuild "
    "children>child people>person men>man women>woman indices>index aliases>alias "
    "statuses>status analyses>analysis uses>use used>use using>use"
)
_DOUBLE_SUFFIXES = _pairs(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e "
    "ousli>ous ization>ize isation>ize ation>ate ator>ate alism>al iveness>ive fulness>ful "
    "ousness>ous aliti>al iviti>ive biliti>ble logi>log ise>ize"
)
_SUFFIXES = _pairs("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_LAST_SUFFIXES = _pairs(
    "al ance ence er ic able ible ant ement ment ent sion>s tion>t ou ism ate iti ous ive ize"
)
# Porter's steps 2 to 4: the replacements, their keys for `endswith`, and the least measure.
_STEPS = [
    (suffixes, tuple(suffixes), least)
    for suffixes, least in ((_DOUBLE_SUFFIXES, 1), (_SUFFIXES, 1), (_LAST_SUFFIXES, 2))
]
_LONGEST_SUFFIX = 7
_ENGLISH_LENGTHS = range(3, 40)  # other words are left as they are
_SHORTEST_RUSSIAN_STEM = 3
_SHAPES = str.maketrans("aeioubcdfghjklmnpqrstvwxz", "v" * 5 + "c" * 20)
_RUSSIAN = _pairs(
    "иями ями ами ого его ому ему ыми ими ать ять еть ить ует уют ают яют ает яет ите ете ешь "
    "ах ях ам ям ов ев еи ои ии ыи ая яя ое ее ые ие ую юю ом ем ым им ых их ия ию ет ит ут ют "
    "ат ят а я о е ы и у ю ь"
)


@lru_cache(maxsize=50_000)  # paths and identifiers are made of the same few words
def stem(word: str) -> str:
    """Return the stem of a word, which must be in lower case."""
    if word.isascii():
        word = _IRREGULAR.get(word, word)
        return _english(word) if len(word) in _ENGLISH_LENGTHS and word.isalpha() else word
    if "а" <= word[-1] <= "я":
        return _russian(word)
    return word


def _russian(word: str) -> str:
    if len(word) > _SHORTEST_RUSSIAN_STEM + len("ся"):
        word = word.removesuffix("ся")
    for size in (4, 3, 2, 1):
        if word[-size:] in _RUSSIAN and len(word) - size >= _SHORTEST_RUSSIAN_STEM:
            return word[:-size]
    return word


def _shape(word: str) -> str:
    """Return a c for each consonant and a v for each vowel. A y after a consonant is a vowel."""
    return word.translate(_SHAPES).replace("cy", "cv").replace("y", "c")


def _measure(word: str) -> int:
    """Return Porter's measure, which is roughly the number of syllables."""
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    return _measure(word) == 1 and _shape(word).endswith("cvc") and word[-1] not in "wxy"


def _english(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word[-1] == "s" and not word.endswith(("ss", "us")) and len(word) > 3:
        word = word[:-1]
    word = _without_tense(word)
    if word[-1] == "y" and len(word) > 2 and word[-2] not in "aeiou":
        word = word[:-1] + "i"
    for suffixes, endings, least in _STEPS:
        if word.endswith(endings):
            word = _replace_suffix(word, suffixes, least)
    if word[-1] == "e" and _measure(word[:-1]) and not _is_short(word[:-1]) and len(word) > 3:
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _replace_suffix(word: str, suffixes: dict[str, str], least_measure: int) -> str:
    """Replace the longest of these suffixes that the word has, if enough of the word remains."""
    for size in range(min(_LONGEST_SUFFIX, len(word) - 1), 1, -1):
        replacement = suffixes.get(word[-size:])
        if replacement is None:
            continue
        base = word[:-size]
        # In the last step, the s or t that stays of "sion" or "tion" belongs to the stem.
        measured = base + replacement if suffixes is _LAST_SUFFIXES else base
        return base + replacement if _measure(measured) >= least_measure else word
    return word


def _without_tense(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    base = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if base == word or "v" not in _shape(base):
        return word
    if base.endswith(("at", "bl", "iz", "is")) or _is_short(base):
        return base + "e"
    doubled = len(base) > 3 and base[-1] == base[-2] and base[-1] not in "aeioulsz"
    return base[:-1] if doubled else base
