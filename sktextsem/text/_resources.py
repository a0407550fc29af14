"""Reading the word lists and examples that this subpackage ships as INI files."""

from configparser import ConfigParser
from importlib.resources import files


def read_ini(file_name: str) -> ConfigParser:
    """Parse one of the files. The caller may change the result."""
    parser = ConfigParser()
    parser.read_string((files(__package__) / file_name).read_text("utf-8"))
    return parser
