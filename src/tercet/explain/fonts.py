"""Fonts that can draw a table's own script."""

from contextlib import suppress
from functools import cache

USUAL_FONT = "DejaVu Sans"  # comes with Matplotlib
CHINESE_FONTS = ("PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "Source Han Sans SC")
CSS_FONTS = ", ".join(["system-ui", *(f"'{name}'" for name in CHINESE_FONTS), "sans-serif"])


def families_for(text: str) -> list[str]:
    """Matplotlib's font families that between them draw as much of `text` as can be drawn."""
    families = [USUAL_FONT]
    missing = undrawable(text, families)
    for family in _installed_families() if missing else ():
        if (still := undrawable(missing, [family])) != missing:
            families.append(family)
            missing = still
        if not missing:
            break
    return families


def undrawable(text: str, families: list[str]) -> str:
    """The distinct characters of `text` that none of the families has."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    fonts = [get_font(findfont(FontProperties(family=[family]))) for family in families]
    return "".join(
        character
        for character in dict.fromkeys(text)
        if character.isprintable() and not any(f.get_char_index(ord(character)) for f in fonts)
    )


@cache
def _installed_families() -> list[str]:
    """The best for Chinese first, and then the sans-serif ones."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    # Matplotlib lists fonts once and for all, and would miss one installed on our advice.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # not a font that it can use
            fontManager.addfont(path)
    names = {font.name for font in fontManager.ttflist if "Last Resort" not in font.name}
    return sorted(names, key=lambda name: (name not in CHINESE_FONTS, "Sans" not in name, name))
