import io
import itertools
import shutil
import subprocess
from xml.etree import ElementTree

import polars as pl
import pytest
from matplotlib.image import imread

import tercet
from tercet.explain import fonts, to_html
from tercet.explain.drawing.folding import fold
from tercet.explain.drawing.layout import lay_out
from tercet.explain.drawing.scene import text_width
from tercet.explain.wording import Wording


def _texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def _overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


@pytest.mark.parametrize("max_leaves", [2, 7, 16, None])
def test_nothing_overlaps_and_no_row_is_lost(fit, mixed_table, tree_learner, max_leaves):
    model = fit(tree_learner(), mixed_table(0, 150, blanks=0.05))
    words = Wording.of(model, "en")
    cards = fold(model.fitted, words, max_leaves)
    ends = [card for card in cards if not card.children]
    assert 2 <= len(ends) <= (max_leaves or 150 * 8)
    assert sum(card.weights.sum() for card in ends) == pytest.approx(150)

    scene = lay_out(cards, words)
    boxes = [(b.x, b.y, b.x + b.width, b.y + b.height) for b in scene.boxes if b.outline]
    texts = []
    for text in scene.texts:
        width = text_width(text.text, text.size, text.bold)
        left = text.x - width / 2 * text.centred
        texts.append((left, text.y - text.size, left + width, text.y))
    for areas in (boxes, texts):
        assert not any(itertools.starmap(_overlap, itertools.combinations(areas, 2)))
        assert all(0 <= a[0] < a[2] <= scene.width and a[3] <= scene.height for a in areas)


def test_a_small_tree_is_drawn_whole(fit):
    texts = _texts(fit(tercet.ID3Classifier(), "lenses").to_svg())
    assert texts.count("100% right") == 9
    assert {"tearRate", "reduced", "no lenses", "12 rows"} <= set(texts)


def test_a_test_with_many_branches_is_folded(fit):
    table = pl.DataFrame({"x": [f"v{n}" for n in range(100)] * 3, "y": [0, 1] * 150})
    assert "93 other values" in _texts(fit(tercet.ID3Classifier(), table).to_svg())


NAMES = ["<script>", 'a"b&amp;', "\\N\\", "$x^$", "是", "]]>"]


@pytest.fixture
def marked_up(fit):
    return fit(tercet.ID3Classifier(), pl.DataFrame({"<i>颜色": NAMES, "y": NAMES}))


def test_markup_stays_text_in_svg_and_html(marked_up):
    assert {*NAMES, "<i>颜色"} <= set(_texts(marked_up.to_svg()))
    for html in (to_html(marked_up), marked_up._repr_html_()):
        assert "<script" not in html and "&lt;i&gt;颜色" in html


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_the_same_words(marked_up):
    dot = marked_up.to_dot().encode()
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, check=True)
    words = [text.strip() for text in _texts(drawn.stdout)]
    assert all(words.count(name) == 2 for name in NAMES)


def test_png_has_the_svgs_layout(fit, tmp_path):
    model = fit(tercet.ID3Classifier(), pl.DataFrame({"x": ["$a^$", "b"], "y": [0, 1]}))
    model.draw(tmp_path / "tree.PNG")
    image, svg = imread(tmp_path / "tree.PNG", "png"), ElementTree.fromstring(model.to_svg())
    assert image.shape[:2] == pytest.approx(
        [2 * int(svg.get(s)) for s in ("height", "width")], abs=2
    )
    with pytest.raises(tercet.ParameterError, match="must end in"):
        model.draw(tmp_path / "tree.jpg")


@pytest.mark.filterwarnings("error:Glyph")
def test_png_draws_chinese(marked_up):
    if fonts.undrawable("颜色是", fonts.families_for("颜色是")):
        pytest.skip("no Chinese font is installed")
    assert imread(io.BytesIO(marked_up.to_png())).std() > 0


def test_png_names_the_font_to_install(marked_up, monkeypatch):
    monkeypatch.setattr(fonts, "_installed_families", list)
    with pytest.raises(tercet.TercetError, match="Noto Sans CJK"):
        marked_up.to_png()
