"""Write the number of a list item or a footnote in one of Word's formats."""

from wsb.readers.formats.numerals import numeral
from wsb.readers.symbol_fonts import from_private_use, from_symbol_font

BULLET = "•"  # A dash before a number would read as a minus.

_LARGEST_SPELLED = 3999
_TELLING_BULLETS = frozenset("☐☑☒✓✔✗✘")
# After the last letter come the same letters doubled: z, aa, bb.
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    "chicago": "*†‡§",
}
# After the last sign come plain digits.
_SIGNS = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホ",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマ",
    "hebrew1": "אבגדהוזחטי",
}
_DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９",
    "ideographDigital": "〇一二三四五六七八九",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "hindiNumbers": "०१२३४५६७८९",
}
_PATTERNS = {
    "none": "",
    "decimalZero": "{:02}",
    "numberInDash": "- {} -",
    "decimalEnclosedParen": "({})",
    "decimalEnclosedFullstop": "{}.",
}
# The formats by their codes in RTF and in old Word files ([MS-OSHARED] 2.2.1.3).
_CODES = dict(enumerate(["decimal", "upperRoman", "lowerRoman", "upperLetter", "lowerLetter", "ordinal"]))
_CODES |= {6: "cardinalText", 7: "ordinalText", 9: "chicago", 10: "ideographDigital", 11: "japaneseCounting"}
_CODES |= {14: "decimalFullWidth", 18: "decimalEnclosedCircle", 20: "aiueoFullWidth", 22: "decimalZero"}
_CODES |= {23: "bullet", 24: "ganada", 30: "ideographTraditional", 37: "chineseCounting", 255: "none"}
_CODES |= {21: "irohaFullWidth", 25: "chosung", 33: "taiwaneseCounting", 35: "taiwaneseCountingThousand"}
_CODES |= {39: "chineseCountingThousand", 58: "russianLower", 59: "russianUpper"}
_UNITS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINAL_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "y": "ieth",
    "": "th",
}


def written_number(number: int, number_format: str) -> str:
    """A format that is not known here gives plain digits."""
    if number_format in _PATTERNS:
        return _PATTERNS[number_format].format(number)
    if number_format.startswith("00"):  # a custom format, such as "001, 002, 003, ..."
        return str(number).zfill(min(len(number_format.partition(",")[0]), 9))
    if digits := _DIGITS.get(number_format):
        return str(number).translate(str.maketrans("0123456789", digits))
    if not 0 < number <= _LARGEST_SPELLED:
        return str(number)
    if letters := _ALPHABETS.get(number_format):
        rounds, place = divmod(number - 1, len(letters))
        return letters[place] * (rounds + 1)
    match number_format:
        case "upperRoman":
            return numeral(number, "I")
        case "lowerRoman":
            return numeral(number, "i")
        case "ordinal":
            ending = (
                "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
            )
            return f"{number}{ending}"
        case "cardinalText" if number < 100:
            return _spelled(number).capitalize()
        case "ordinalText" if number < 100:
            words = _spelled(number)
            ending = next(ending for ending in _ORDINAL_ENDINGS if words.endswith(ending))
            return (words.removesuffix(ending) + _ORDINAL_ENDINGS[ending]).capitalize()
        case _ if number_format.startswith(("chineseCounting", "japaneseCounting", "taiwaneseCounting")):
            return _chinese(number, is_japanese=number_format == "japaneseCounting")
        case _:
            return _SIGNS.get(number_format, "")[number - 1 : number] or str(number)


def format_with_code(code: int) -> str:
    return _CODES.get(code, "decimal")


def bullet(character: str, font: str) -> str:
    """Give one sign for all bullets but ticks and boxes, which say something about the item."""
    shown = from_private_use(from_symbol_font(character, font))
    return shown if shown in _TELLING_BULLETS else BULLET


def list_item(label: str, text: str, depth: int) -> str:
    return f"{'  ' * depth}{label} {text.lstrip()}".rstrip() if label else text


def _spelled(number: int) -> str:
    if number < 20:
        return _UNITS.split()[number - 1]
    tens, units = divmod(number, 10)
    return _TENS.split()[tens - 2] + (f"-{_spelled(units)}" if units else "")


def _chinese(number: int, is_japanese: bool) -> str:
    text = ""
    for digit, unit in zip(f"{number:04}", ("千", "百", "十", ""), strict=True):
        if digit == "0":
            text += "" if is_japanese or text.endswith("零") else "零"
        else:
            is_implied = digit == "1" and unit and (is_japanese or number < 20)
            text += ("" if is_implied else _DIGITS["ideographDigital"][int(digit)]) + unit
    return text.strip("零")
