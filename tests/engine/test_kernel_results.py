"""What `kernel` asks of the functions that it marks."""

import ast
from pathlib import Path

import treealgo as ta


def test_no_kernel_returns_a_named_tuple_since_ctrl_c_would_then_crash_the_process():
    files = Path(ta.__file__).parent.rglob("*.py")
    results = {
        node.name: {each.id for each in ast.walk(node.returns) if isinstance(each, ast.Name)}
        for file in files
        for node in ast.parse(file.read_text("utf-8")).body
        if isinstance(node, ast.FunctionDef) and "kernel" in map(ast.unparse, node.decorator_list)
    }
    plain = {"tuple", "int", "float", "bool", "Array", "Bools", "Floats", "Ints", "Summed"}
    assert len(results) > 20
    assert {name: types - plain for name, types in results.items() if types - plain} == {}
