"""Turn the codes of symbol fonts into the characters that they show: an `m` in Symbol is µ."""

import functools
import re

_PRIVATE_USE = 0xF000  # Windows stores a symbol font's code either as it is, or added to this.
_UNKNOWN = "\ufffd"
_FAMILY = re.compile(
    r"(?:[a-z]{6}\+)?(?:itc)?(symbol|wingdings[23]?|webdings|zapfdingbats)(?:mt|ps|regular)*"
)

# For each font, stretches of characters by the code of their first.
_STRETCHES = {
    "symbol": {
        0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
        0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
        0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓",
        0xE0: "◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
        0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
    },
    "wingdings": {
        0x21: "✏✂✁",
        0x28: "☎✆✉✉",
        0x3F: "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐",
        0x51: "✈☼💧❄",
        0x6C: "●❍■☐☐❑❒⬧⧫◆❖⬥☒",
        0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
        0x9E: "·•▪○○○◉◎○▪☐",
        0xAA: "✦★✶✴✹✵",
        0xD7: "⮘➢⮙⮛⮈➲⮉⮋←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳",
        0xFB: "✗✓☒☑",
    },
    "wingdings2": {0x4F: "✗✓☒☑☒☒", 0x69: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x95: "••●●○", 0xA0: "▪■■☐"},
    "wingdings3": {0x21: "←→↑↓↖↗↙↘", 0x70: "▲▼△▽◀▶◁▷"},
    "webdings": {0x33: "◀▶▲▼", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"},
    "zapfdingbats": {
        0x21: "✁✂✃✄☎✆✇✈✉☛☞✌✍✎✏✐✑✒✓✔✕✖✗✘✙✚✛✜✝✞✟✠✡✢✣✤✥✦✧★✩✪✫✬✭✮✯",
        0x50: "✰✱✲✳✴✵✶✷✸✹✺✻✼✽✾✿❀❁❂❃❄❅❆❇❈❉❊❋●❍■❏❐❑❒▲▼◆❖◗❘❙❚❛❜❝❞",
        0xA1: "❡❢❣❤❥❦❧♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩❶❷❸❹❺❻❼❽❾❿➀➁➂➃➄➅➆➇➈➉➊➋➌➍➎➏➐➑➒➓➔→↔↕",
    },
}
_USUAL_WINGDINGS = b"\xa7\xa8\xd8\xe0\xe8\xfb\xfc\xfd\xfe"


def from_symbol_font(text: str, font: str) -> str:
    """Give what `text` shows in `font`. Text in an ordinary font, or in true Unicode, stays as it is.

    A picture that has no character here becomes U+FFFD, and never the letter or digit that has its code.
    """
    characters = _characters(font)
    return text.translate(characters) if characters else text


def from_private_use(text: str) -> str:
    """Read the codes F020 to F0FF whose font is not known: as the usual marks of Wingdings, or as Symbol."""
    return text if text.isascii() else text.translate(_likeliest_characters())


def is_symbol_font(font: str) -> bool:
    return bool(_characters(font))


@functools.lru_cache(maxsize=256)
def _characters(font: str) -> dict[int, str]:
    family = _FAMILY.fullmatch(re.sub(r"[-\s'\"]", "", font.lower().partition(",")[0]))
    if not family:
        return {}
    known = {
        code: character
        for first, stretch in _STRETCHES[family[1]].items()
        for code, character in enumerate(stretch, first)
    }
    private = {_PRIVATE_USE + code: known.get(code, _UNKNOWN) for code in range(0x21, 0x100)}
    plain = {code - _PRIVATE_USE: character for code, character in private.items()}
    del plain[ord("\xa0")]  # A no-break space stays one in any font.
    return private | plain | {_PRIVATE_USE + ord(" "): " "}


@functools.cache
def _likeliest_characters() -> dict[int, str]:
    symbol = {code: character for code, character in _characters("Symbol").items() if code > _PRIVATE_USE}
    return symbol | {_PRIVATE_USE + code: _characters("Wingdings")[code] for code in _USUAL_WINGDINGS}
