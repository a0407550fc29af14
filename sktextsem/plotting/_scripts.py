"""The pages' own files, and their JavaScript modules joined into one script."""

import posixpath
import re
from graphlib import TopologicalSorter
from importlib.resources import files

# The only forms that the modules use: named imports, and exported declarations.
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(
    r"^export (?=(?:const|function|class) (?:(\w+)|\{ (.+?) \}))", re.MULTILINE
)


def read_asset(path: str) -> str:
    return (files(__package__) / "assets" / path).read_text(encoding="utf-8")


def join_modules(main: str) -> str:
    """Give one script that runs `main` after all it imports, each in its own scope.

    A page is one file, so it has nowhere to import from.
    """
    bodies: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    waiting = [main]
    while waiting:
        path = waiting.pop()
        if path not in bodies:
            bodies[path], imports[path] = _as_function(path)
            waiting += imports[path]
    return "const modules = {};\n" + "".join(
        f'modules["{path}"] = await (async () => {{\n{bodies[path]}}})();\n'
        for path in TopologicalSorter(imports).static_order()
    )


def _as_function(path: str) -> tuple[str, list[str]]:
    """Give a module as a function's body, and the paths of those that it imports."""
    source, imported = read_asset(path), []

    def look_up(match: re.Match[str]) -> str:
        imported.append(posixpath.normpath(f"{posixpath.dirname(path)}/{match[2]}"))
        return f'const {match[1]} = modules["{imported[-1]}"];'

    exported = ", ".join(name or names for name, names in _EXPORT.findall(source))
    body = _EXPORT.sub("", _IMPORT.sub(look_up, source))
    return f"{body}return {{ {exported} }};\n", imported
