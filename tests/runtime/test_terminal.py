from tercet.runtime.terminal import printable, text_table


def test_control_characters_become_escapes():
    assert printable("a\x1b[2J\n\u202e是") == "a\\x1b[2J\\n\\u202e是"


def test_wide_characters_line_up():
    table = text_table(["名称", "n"], [["a", 10], ["好瓜瓜", 5]], "<>")
    assert table.splitlines() == ["名称     n", "a       10", "好瓜瓜   5"]
