"""The century of a year that is written with two digits."""


def test_the_option_outranks_the_first_year_that_a_tree_saved(run):
    first, later = b"x,y\n6/17/47,a\n6/17/90,b\n", b"x\n1/15/50\n"
    run("grow - --target y --first-year 1930 --save tree.json", stdin=first)
    assert run("predict tree.json -", stdin=later).out.split()[1:] == ["a"]
    assert run("predict tree.json - --first-year 1960", stdin=later).out.split()[1:] == ["b"]
